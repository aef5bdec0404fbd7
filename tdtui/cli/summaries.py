"""What the commands print for people."""

import textwrap
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from rich.cells import cell_len, set_cell_size

from tdtui.base.errors import InputError
from tdtui.base.option import shown
from tdtui.base.text import counted, number, printable
from tdtui.figures.run_charts import change_chart, history_chart
from tdtui.figures.run_panels import values_by_state
from tdtui.learning.settings import Settings
from tdtui.planning.model import model_of
from tdtui.planning.optimum import optimal_return
from tdtui.planning.score import TIME_LIMIT, Score, Z
from tdtui.runs.diagnosis import Evidence, diagnose
from tdtui.runs.diagnosis.limits import on_the_optimum
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.runs.start import start
from tdtui.runs.truth import truth
from tdtui.ui.printing import Look, printed_chart, printed_map, printed_width
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.world import World

LISTED = 12
LISTED_STARTS = 8
LISTED_VALUES = 30
FEWEST_FOR_INTERVAL = 30


def world_title(world: World) -> str:
    return printable(world.full_title)


def paragraphs(texts: Iterable[str]) -> list[str]:
    """Wrapped between words, with those that are empty left out."""
    width = printed_width()
    return [
        textwrap.fill(printable(text), width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
        for text in texts
        if text
    ]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]


def picture(run: Run, look: Look, policy: Ints | None = None) -> list[str]:
    """Its map; for a small world that has none, each state's value, with the action of `policy` if one is given."""
    world, values = run.world, run.v
    if world.picture != "walk" and (drawn := printed_map(run, look)):
        return [drawn]
    states = np.flatnonzero(~world.terminal).tolist()
    if len(states) > LISTED_VALUES:
        return [printed_chart(values_by_state(run), look)] if world.picture == "mdp" else []
    actions = {state: "" if policy is None else f" ({world.action_name(state, policy[state])})" for state in states}
    entries = (f"{world.label(state)} {number(values[state])}{actions[state]}" for state in states)
    return paragraphs([f"Values: {', '.join(entries)}"])


def policy_picture(world: World, q: Floats, look: Look, policy: Ints | None = None) -> list[str]:
    """Of action values that no run learned."""
    run = start(world, Settings(q0=1e9))
    run.load_table(q.round(10).clip(-1e29))
    return picture(run, look, run.policy if policy is None else policy)


def score_lines(world: World, score: Score, limit: int) -> list[str]:
    """The return beside the optimum, how episodes end, and where they fail."""
    if score.sampled:
        how = f"95% interval over {counted(score.sampled, 'sampled episode')}"
        lines = [f"Greedy return {score.return_text(5)} ({how}). The optimum is not known."]
        if world.picture == "blackjack":
            lines[0] += " The built-in world blackjack has exact answers."
    else:
        optimum = number(optimal_return(world, limit), 5)
        lines = [f"Greedy return {score.return_text(5)} (exact, undiscounted); the optimum is {optimum}."]
    return [*lines, *ending_lines(world, score, limit)]


def ending_lines(world: World, score: Score, limit: int) -> list[str]:
    about_limit = on_the_optimum(world, limit) if world.exact else ""
    if score.endless:
        return [about_limit]
    loops = score.endings_text() == "loops"
    lines = ["The greedy policy loops, and never finishes." if loops else f"Greedy episodes: {score.endings_text()}."]
    if score.finished_steps is not None:
        alike = world.exact and world.tables.deterministic and len(world.tables.starts) == 1
        who = "They" if score.finish_probability == 1 else "Those that finish"
        length = "1 step" if score.finished_steps == 1 else f"{number(score.finished_steps, 3)} steps"
        lines[0] += f" {who} take {length}{'' if alike else ' on average'}."
        if alike and score.share("goal") == 1:
            # Where only the goal pays, a long way has the same return as a short one.
            fewest = model_of(world.tables).fewest_steps[world.endings == "goal"].min()
            lines[0] += f" The shortest way takes {fewest:,.0f}." if fewest < score.finished_steps else ""
    if score.greedy_return == score.greedy_steps > 1:
        lines[0] += " Here every step pays, so longer is better."
    if score.share("loop"):
        lines[0] += f" A loop counts up to the limit of {counted(limit, 'step')}."
    elif score.share(TIME_LIMIT) and not about_limit:
        lines[0] += f" The limit is {counted(limit, 'step')}."
    if score.loops_by_tie:
        lines.append(
            "It loops only through ties: among equal values it takes the lowest action, and another would finish."
        )
    if (failing := score.failing_starts) and (starts := len(world.tables.starts)) > 1:
        names = "; ".join(f"{state} {world.label(state)}" for state in failing[:LISTED_STARTS])
        more = f" and {len(failing) - LISTED_STARTS:,} more" if len(failing) > LISTED_STARTS else ""
        lines.append(f"It fails from {len(failing):,} of {starts:,} start states: {names}{more}.")
    return [*lines, about_limit]


def settings_lines(settings: Settings, names: Iterable[str], given: Collection[str] | None) -> list[str]:
    """`given` are those that the user named; None for a saved run, where that is not known."""
    names = list(names)
    groups = {"Settings": names}
    if given is not None:
        groups = {"Given": [name for name in names if name in given]}
        groups["Chosen for you"] = [name for name in names if name not in given]

    def worded(name: str) -> str:
        # The blank within a pair must not break a line.
        value = "" if settings[name] is True else f"\N{SYMBOL FOR SPACE}{shown(settings[name])}"
        return name.replace("_", "-") + value

    lines = paragraphs(f"{title}: {', '.join(map(worded, group))}" for title, group in groups.items() if group)
    return [line.replace("\N{SYMBOL FOR SPACE}", " ") for line in lines]


def sweeps_text(run: PlanningRun) -> str:
    rounds = (
        f", with {counted(run.sweep.rounds, 'improvement')} of the policy" if run.settings.algorithm.improves else ""
    )
    return counted(run.steps, "sweep") + rounds


def of_training(run: Run, look: Look, given: Collection[str] | None = None) -> str:
    world, settings = run.world, run.settings
    # Of the two targets, one that can never be the first reached says nothing.
    unreachable = isinstance(run, PlanningRun) or 0 < settings.steps <= settings.episodes
    names = [name for name in settings.in_effect() if name != "episodes" or not unreachable or name in (given or ())]
    if isinstance(run, PlanningRun):
        done, facts = sweeps_text(run), [_settling(run)]
        shown_ = [printed_chart(change_chart([run], [run.sweep_changes]), look)]
        shown_ += picture(run, look, None if "policy" in names else run.policy)
    else:
        done, facts = f"{counted(run.episodes, 'episode')}, {counted(run.steps, 'step')}", [_while_training(run)]
        charted = run.has_actions and run.episodes
        shown_ = (
            [printed_chart(history_chart("return", [run], run.optimal_return), look)] if charted else picture(run, look)
        )
    score = None if "policy" in names else run.score()
    facts += score_lines(world, score, settings.max_steps) if score else [_error(run)]
    finding = diagnose(Evidence.of(run), score)
    title = f"{printable(settings.algorithm.title)} on {world_title(world)}: {done}"
    said = paragraphs([*facts, finding.text if finding else ""])
    return "\n".join([title, *settings_lines(settings, names, given), *shown_, *said])


def _settling(run: PlanningRun) -> str:
    start_value = f"Start value {number(run.start_value, 6)} at gamma {shown(run.settings.gamma)}."
    return f"{start_value} The last sweep's largest change was {number(run.sweep.change, 2)}."


def _while_training(run: Run) -> str:
    """Episodes that explore, and that the step limit may cut off, are not what the greedy score measures."""
    count, mean_return, mean_length = run.history.recent()
    if not count:
        return "No episode has ended yet."
    cut = int((run.history.lengths[-count:] >= run.settings.max_steps).sum()) if run.history.kept == run.episodes else 0
    under_way = run.steps - int(run.history.folded[3].sum())
    stuck = f" Since then, one episode has gone on for {under_way:,} steps." if under_way > 10 * mean_length else ""
    # Luck can carry a few episodes' mean above the optimum.
    latest = run.history.returns[-count:] if run.history.kept == run.episodes else np.zeros(0)
    margin = Z * latest.std(ddof=1) / np.sqrt(count) if len(latest) >= FEWEST_FOR_INTERVAL else 0
    interval = f" ± {number(margin, 2)}" if margin > 1e-9 * abs(mean_return) else ""
    exploring = ", exploring included" if run.settings.explores else ""
    at_limit = f"; {cut:,} ran to the step limit" if cut else ""
    return (
        f"Last {counted(count, 'training episode')}{exploring}: "
        f"mean return {number(mean_return)}{interval}, mean length {number(mean_length)}{at_limit}.{stuck}"
    )


def _error(run: Run) -> str:
    if not run.world.exact:
        return "The true values are not known, so neither is the error."
    try:
        exact = truth(run.world, run.settings)
    except InputError as error:
        return f"No exact answer: {error}"
    return f"RMS error {number(round(float(exact.rms(run.table)), 12), 3)} from {exact.name}."
