"""What the playground says around its panes: the header, the message line and the footer."""

import math
from typing import TYPE_CHECKING

from tdtui.base.text import brief, counted, number
from tdtui.learning.settings import SYMBOLS
from tdtui.runs.diagnosis import diagnose
from tdtui.runs.explain import happenings
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.ui.screens.view import Hint, Status
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Line

if TYPE_CHECKING:
    from tdtui.ui.screens.playground import Playground

LOADING = "Loading the engine… The first time, compiling it takes a few seconds."
# fmt: off
_WORDS = {
    "space": "train", ".": "step", ",": "back", "e": "episode", "f": "finish", "+-": "speed", "p": "play",
    "w": "world", "m": "method", "o": "settings", "r": "reset", "v": "overlay", "c": "chart", "t": "table",
    "tab": "pane", "z": "zoom", "C": "compare", "L": "lessons", "d": "drive", "E": "edit", "s": "save",
    "b": "second run", "esc": "follow the agent",
}
# fmt: on


def status(playground: "Playground") -> Status:
    run, pace = playground.slot.run, playground.pace
    settings, used = run.settings, run.settings.names()
    rates: Line = []
    for name in ("alpha", "gamma", "epsilon", "n", "lambda", "planning"):
        if name in used:
            value = run.now[name] if isinstance(run, LearningRun) and name in ("alpha", "epsilon") else settings[name]
            rates += [(f" {SYMBOLS.get(name, name)} ", "dim"), (number(value, 3 if value != settings[name] else 5), "")]
    details: list[Line] = [
        [(playground.mode.title, "key")] if playground.mode else [],
        rates,
        [("speed ", "dim"), (pace.name, "")],
        [("sweep " if run.unit == "sweep" else "step ", "dim"), (f"{run.steps:,}", "")],
        [(brief(pace.rate), ""), (" steps/s", "dim")] if pace.goals and pace.rate > 200 else [],
        [("seed ", "dim"), (str(settings.seed), "")] if "seed" in used else [],
    ]
    if playground.playing:
        return Status("playing", "special", details)
    return Status("training", "running", details) if pace.goals else Status("paused", "paused", details)


def message(playground: "Playground") -> Line:
    slot = playground.slot
    run, facts = slot.run, slot.facts
    if slot.playback:
        return _playback_message(slot, slot.playback)
    for each in (slot, *playground.slots):
        if each.run.problem:
            return [("Stopped: ", "bad"), (each.run.problem, "")]
    if waiting := [each for each in playground.slots if not each.run.ready]:
        return [(_waiting_message(waiting[0].run), "warn")]
    if playground.mode:
        return playground.mode.message()
    if run.steps:
        facts.score_marks(when_cheap=True)
    if stall := diagnose(run, facts.score, facts.best, facts.optimum is None or facts.optimum.goal_reachable):
        return [(stall, "warn")]
    if run.finished:
        return [(f"The values settled after {counted(run.steps, 'sweep')}.", "good")]
    if not run.history.count:
        advice = [("Press ", "dim"), ("space", "key"), (" to watch it learn, ", "dim"), (".", "key")]
        return [] if run.steps else [*advice, (" for one update, or ", "dim"), ("L", "key"), (" for a lesson.", "dim")]
    reached = run.episodes == run.settings.episodes and not playground.pace.goals
    recent = recent_episodes(run) * (not (reached and playground.shell.cramped))
    return [("Target reached. " * reached, "good"), (recent, "dim")]


def recent_episodes(run: Run) -> str:
    count, mean_return, mean_length = run.history.recent()
    if count == 1:
        return f"The first episode: return {number(mean_return)}, length {number(mean_length)}."
    return f"Last {count:,} episodes: mean return {number(mean_return)}, mean length {number(mean_length)}."


def hints(playground: "Playground") -> list[Hint]:
    """Most useful first: the footer shows as many as fit."""
    slot = playground.slot
    if playground.mode:
        return playground.mode.hints()
    if slot.playback and not slot.playback.ending:
        toggle = "pause" if playground.playing else "go on"
        return [("space", toggle), (".", "step"), ("f", "skip to the end"), ("esc", "stop")]
    if playground.pace.goals:
        return [("space", "pause"), *((key, _WORDS[key]) for key in ("+-", "f", "v", "c", "o", "tab", "z", "p"))]
    keys = (
        "space" + " esc" * (slot.cursor is not None) + " tab" * playground.shell.cramped + " z tab" * playground.zoomed
    )
    if playground.stepping:
        keys += " . , e v c t"
    elif slot.run.episodes:
        keys += " p . v c r"
    keys += " . p w m o v c tab z C L d E b r s"
    return [(key, _WORDS[key]) for key in dict.fromkeys(keys.split())]


def _waiting_message(run: Run) -> str:
    if isinstance(run, LearningRun) and not run.learner.compiled:
        return LOADING
    return "Working out the exact answer…"


def _playback_message(slot: Slot, playback: Playback) -> Line:
    total, steps = number(playback.total), len(playback.moves)
    if playback.ending:
        best = slot.facts.optimum.by_state[playback.start] if slot.facts.optimum else math.nan
        certain = playback.world.dynamics is not None and playback.world.dynamics.deterministic
        beside = (
            f" (the best {'possible' if certain else 'on average'} is {number(best)})" if math.isfinite(best) else ""
        )
        if playback.ending == "loops":
            circle = " ⇒ ".join(playback.world.label(state) for state in [*playback.loop[:3], playback.state])
            circle = circle if len(playback.loop) <= 3 else f"a circle of {len(playback.loop)} steps"
            return [("Greedy episode loops", "bad"), (f" and can never finish: {circle}", "")]
        if playback.ending == "timed out":
            return [("Greedy episode timed out", "bad"), (f" after {steps} steps, return {total}{beside}", "")]
        return [(f"Greedy episode finished in {steps} steps", "good bold"), (f", return {total}{beside}", "")]
    if not steps:
        return [(f"Greedy episode from {playback.world.label(playback.start)}", "")]
    move = playback.moves[-1]
    action = playback.world.action_name(move.state, move.action)
    events = "".join(f", {word}" for word in happenings(move.cause))
    return [
        (f"Greedy step {steps}: ", "dim"),
        (action, "bold"),
        (f", reward {number(move.reward)}{events}; return {total}", ""),
    ]
