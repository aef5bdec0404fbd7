"""What the commands print for people."""

import shutil

from tdtui.base.option import shown
from tdtui.base.text import counted, number, percent, printable
from tdtui.base.vocabulary import CHARTS
from tdtui.planning.score import Score
from tdtui.runs.diagnosis import diagnose, goal_reachable
from tdtui.runs.run import Run
from tdtui.ui.panes import charts
from tdtui.ui.panes.frames import figure_pane
from tdtui.ui.panes.maps import draw_map
from tdtui.ui.screens.readout import recent_episodes
from tdtui.ui.state.slot import Slot
from tdtui.ui.terminal.printing import printed
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look
from tdtui.worlds.world import World

CHART_ROWS = 14
LISTED = 12


def printed_width() -> int:
    return max(60, min(shutil.get_terminal_size().columns, 100))


def printed_chart(title: str, figure: charts.Figure, look: Look) -> str:
    canvas = Canvas(printed_width(), CHART_ROWS, look)
    figure_pane(canvas, canvas.rect, title, figure, False, whole_legend=True)
    return printed(canvas)


def printed_map(run: Run, look: Look) -> list[str]:
    grid = run.world.grid
    if run.world.picture not in ("grid", "taxi"):
        states = [state for state in range(run.world.n_states) if not run.world.terminal[state]]
        values = run.v
        return ["Values: " + ", ".join(f"{run.world.label(state)} {number(values[state], 3)}" for state in states)] * (
            len(states) < 30
        )
    slot = Slot(run, lambda: None, {})
    slot.overlay, slot.shows_agent = "policy" if run.has_actions else "values", False
    rows, columns = (grid.height, grid.width) if grid else (6, 6)
    canvas = Canvas(min(printed_width(), max(40, 7 * columns)), min(2 * rows if rows <= 12 else rows, 30) + 2, look)
    draw_map(canvas, slot, detailed=False)
    return [printed(canvas)]


def score_lines(run: Run, score: Score | None) -> list[str]:
    if score is None:
        return []
    how = f"sampled over {counted(score.sampled, 'episode')}" if score.sampled else "exact"
    best = run.optimal_return
    optimum = "not known" if best is None else number(best, 5)
    limit = counted(run.settings.max_steps, "step")
    lines = [
        f"Greedy return {number(score.greedy_return, 5)} ({how}); the optimum is {optimum}.",
        f"Greedy episodes finish {percent(score.finish_probability)} of the time, within {limit}.",
    ]
    if failing := score.failing_starts:
        names = ", ".join(f"{state} {run.world.label(state)}" for state in failing[:LISTED])
        more = f" and {len(failing) - LISTED:,} more" * (len(failing) > LISTED)
        lines.append(
            f"It fails from {len(failing):,} of {counted(len(run.world.tables.starts), 'start state')}: {names}{more}."
        )
    return lines


def world_title(world: World) -> str:
    return printable(world.title)


def of_training(run: Run, look: Look) -> str:
    settings, known = run.settings, run.world.dynamics is not None
    rates = ("alpha", "epsilon")
    idle = {f"{rate}_{part}" for rate in rates for part in ("decay", "min") if settings[f"{rate}_decay"] == 1}
    used = [name for name in settings.names() if name not in {"episodes", *idle} and settings[name] is not False]
    done = counted(run.episodes, run.unit) + f", {counted(run.steps, 'step')}" * (run.unit == "episode")
    lines = [
        f"{settings.algorithm.title} on {world_title(run.world)}: {done}",
        ", ".join(f"{name.replace('_', '-')} {shown(settings[name])}" for name in used),
    ]
    if run.has_actions:
        lines.append(printed_chart(CHARTS["return"], charts.history_figure("return", [run], run.optimal_return), look))
    else:
        lines += printed_map(run, look)
    if run.unit == "episode":
        lines.append(recent_episodes(run))
    if "policy" in settings.names() and known:
        from tdtui.planning.solve import UnboundedError
        from tdtui.runs.truth import truth

        try:
            exact = truth(run.world, settings)
            lines.append(f"RMS error {number(float(exact.rms(run.table)), 3)} from {exact.name}.")
        except UnboundedError as error:
            lines.append(f"No exact answer: {printable(str(error))}")
    else:
        lines += score_lines(run, run.score())
    stall = diagnose(run, run.score(), run.optimal_return, not known or goal_reachable(run.world))
    return "\n".join(lines + [stall] * bool(stall))
