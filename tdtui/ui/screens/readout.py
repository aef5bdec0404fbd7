"""What the playground says around its panes: the header, the message line and the footer."""

import math

from tdtui.base.text import brief, counted, fitted, number
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.figures.overlays import overlay_of
from tdtui.learning.settings import RATES, SYMBOLS, Settings
from tdtui.runs.explain import happenings, named_entry
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.ui.panes.overlay import SIGNS, sign
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.canvas import Line
from tdtui.ui.toolkit.keys import keyed
from tdtui.ui.toolkit.view import Hint, Status

LOADING = "Loading the engine… The first time, compiling it takes a few seconds."
_ENDINGS = {"goal": (", at the goal", "good bold"), "hole": (", in a hole", "bad"), "end": ("", "bold")}
_WORDS = {"rewind": "back", "second-run": "second run", "back": "hide cursor", "until": "until changed"}
_NOT_WHILE_WATCHING = ("world", "method", "settings", "compare", "lessons", "drive", "edit", "second-run")
MOST_HINTS = 9
ROOM = 78
"""The message line of the smallest full screen."""


def rate_line(settings: Settings, name: str, value: str) -> Line:
    floor = settings[f"{name}_min"] if name in RATES and settings.falls(name) else math.inf
    falls = floor < math.inf and settings[name] > floor and value != "1/N" and float(value) > 1.1 * floor
    return [(f" {SYMBOLS.get(name, name)} ", "dim"), (value, ""), (f"⇒{number(floor, 3)}" if falls else "", "faint")]


def status(stage: Stage) -> Status:
    run, pace = stage.slot.run, stage.pace
    settings, used = run.settings, run.settings.names()
    rates = [span for name, value in run.rates.items() for span in rate_line(settings, name, value)]
    if settings.q0:
        rates += rate_line(settings, "q0", number(settings.q0, 3))
    counters: list[Line] = [
        [("sweep " if run.unit == "sweep" else "step ", "dim"), (f"{run.steps:,}", "")],
        [("speed ", "dim"), (pace.name, "")],
    ]
    details: list[Line] = [
        [(stage.mode, "key")] if stage.mode else [],
        [] if stage.place_of("map") in stage.places or run.unit == "sweep" else [(f"episode {run.episodes}", "")],
        rates,
        *(counters if pace.name == "auto" else counters[::-1]),
        [(brief(pace.rate), ""), (" sweeps/s" if run.unit == "sweep" else " steps/s", "dim")]
        if pace.goals and pace.rate > 200
        else [],
        [("seed ", "dim"), (str(settings.seed), "")] if "seed" in used else [],
    ]
    if stage.playing:
        return Status("playing", "special", details)
    return Status("training", "running", details) if stage.running else Status("paused", "paused", details)


def trouble(stage: Stage) -> Line:
    """What keeps the runs from going on."""
    for slot in (stage.slot, *stage.slots):
        if slot.run.problem and not slot.rule_error:
            return [("Stopped: ", "bad"), (slot.run.problem, "")]
        if slot.rule_error:
            return [(slot.rule_error, "bad"), (" The rule from before is still in use.", "")]
    if waiting := [slot for slot in stage.slots if not slot.run.ready]:
        return [(_waiting_message(waiting[0].run), "warn")]
    return []


def message(stage: Stage) -> Line:
    slot, run = stage.slot, stage.slot.run
    if slot.playback:
        return _playback_message(slot, slot.playback)
    if stopped := trouble(stage):
        return stopped
    if vigil := stage.pace.vigil:
        return [(f"Running until {named_entry(run, *vigil.entry)} changes…", "")]
    # A planner's update pane has the action values that its last sweep used, and these are one sweep newer.
    if (
        slot.cursor is not None
        and not (run.unit == "sweep" and "update" in stage.places)
        and (values := _under_cursor(slot, slot.cursor))
    ):
        return values
    if found := slot.facts.diagnosis:
        done = "Target reached. " if run.reached_target and not (found.failed or stage.running) else ""
        done = done if len(done + found.brief) <= ROOM else ""
        return [(done, "good"), (found.brief, "warn" if found.failed else "dim")]
    if run.finished:
        return [(f"The values settled after {counted(run.steps, 'sweep')}.", "good")]
    if not run.steps and isinstance(run, WatchedRun):
        return keyed("Press {train} to run your program, or {step} for one step.", "dim")
    if not run.steps:
        return keyed("Press {train} to watch it learn. New here? Press {lessons} for the lesson first-steps.", "dim")
    if not run.history.count:
        return [("Target reached. ", "good")] if run.reached_target else [(run.world.task, "dim")]
    if not run.reached_target or stage.pace.goals:
        return [(_recent_episodes(run), "dim")]
    return [("Target reached. ", "good"), ("" if stage.cramped else _recent_episodes(run), "dim")]


def _under_cursor(slot: Slot, state: int) -> Line:
    """The state's action values. Where they do not all fit, the lowest are left out."""
    world, data = slot.run.world, overlay_of(slot.run, "policy", [state])
    if world.terminal[state] or data.q is None or data.arrows is None:
        return []
    q, greedy = data.q[0], data.arrows[0]
    ranked = [action for action in (-q).argsort(kind="stable").tolist() if q[action] > -math.inf]

    def line(count: int, short: bool) -> Line:
        spans: Line = [(f"{world.label(state)}:", "bold")]
        for action in sorted(ranked[:count]):
            name, star = world.action_name(state, action), greedy[action] and greedy.sum() < len(ranked)
            spans.append((f" {sign(name) if name in SIGNS else name}:" if short else f"  {name} ", "dim"))
            spans.append((f"{fitted(q[action], 5)}*", "good bold") if star else (fitted(q[action], 5), ""))
        return [*spans, (f" and {len(ranked) - count} lower" if count < len(ranked) else "", "dim")]

    options = [line(len(ranked), False)] if len(ranked) < 10 else []
    options += (line(count, True) for count in range(min(9, len(ranked)), 0, -1))
    return next((each for each in options if sum(len(text) for text, _ in each) <= ROOM), options[-1])


def _recent_episodes(run: Run) -> str:
    count, mean_return, mean_length = run.history.recent()
    if count == 1:
        return f"The first episode: return {number(mean_return)}, length {number(mean_length)}."
    return f"Last {count:,} training episodes: mean return {number(mean_return)}, length {number(mean_length)}."


def hints(stage: Stage) -> list[Hint]:
    """Most useful first: the footer shows as many as fit."""
    slot = stage.slot
    if slot.is_playing_back:
        toggle = "pause" if stage.playing else "go on"
        return [("{train}", toggle), ("{step}", "step"), ("{finish}", "skip to the end"), ("{back}", "stop")]
    if stage.pace.goals:
        return [
            ("{train}", "pause"),
            ("{faster}{slower}", "speed"),
            *_named("finish overlay chart settings pane zoom play"),
        ]
    groups = (
        ("train", True),
        ("why until back", slot.cursor is not None),
        ("advice", slot.facts.diagnosis is not None),
        ("pane", stage.cramped),
        ("zoom pane", stage.zoomed),
        ("step rewind episode why backup overlay chart table", stage.stepping),
        ("play step why overlay chart reset", not stage.stepping and slot.run.episodes > 0),
        (
            "step play world method settings overlay chart pane zoom compare lessons drive edit second-run reset save",
            True,
        ),
    )
    names = " ".join(names for names, wanted in groups if wanted).split()
    unfit = _NOT_WHILE_WATCHING if isinstance(slot.run, WatchedRun) else ()
    return _named(" ".join(name for name in names if name not in unfit))[:MOST_HINTS]


def _named(commands: str) -> list[Hint]:
    return [(f"{{{name}}}", _WORDS.get(name, name)) for name in dict.fromkeys(commands.split())]


def _waiting_message(run: Run) -> str:
    if isinstance(run, LearningRun) and not run.learner.compiled:
        return LOADING
    return "Working out the exact answer…"


def _playback_message(slot: Slot, playback: Playback) -> Line:
    total, steps = number(playback.total), len(playback.moves)
    if playback.ending:
        best = slot.facts.optimum.by_state[playback.start] if slot.facts.optimum else math.nan
        certain = playback.world.exact and playback.world.tables.deterministic
        beside = f" (optimum {number(best)}{'' if certain else ' on average'})" if math.isfinite(best) else ""
        if playback.ending == "loops":
            circle = " ⇒ ".join(playback.world.label(state) for state in [*playback.loop[:3], playback.state])
            circle = circle if len(playback.loop) <= 3 else f"a circle of {len(playback.loop)} steps"
            if not playback.world.tables.terminal.any():
                return [("Greedy episode loops", "bold"), (f", since this world has no end: {circle}", "")]
            return [("Greedy episode loops", "bad"), (f" and can never finish: {circle}", "")]
        if playback.ending == "timed out":
            return [
                ("Greedy episode timed out", "bad"),
                (f" after {counted(steps, 'step')}, return {total}{beside}", ""),
            ]
        where, ink = _ENDINGS[playback.world.endings[playback.state]]
        return [(f"Greedy episode finished in {counted(steps, 'step')}{where}", ink), (f", return {total}{beside}", "")]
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
