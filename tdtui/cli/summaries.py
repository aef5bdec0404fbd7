"""What the commands print for people."""

import shutil
from collections.abc import Mapping

from tdtui.api import Solution, new_run
from tdtui.experiments.results import Comparison
from tdtui.methods import METHODS
from tdtui.planning.score import Score
from tdtui.runs.diagnosis import diagnose, goal_reachable
from tdtui.runs.run import Run
from tdtui.settings import shown
from tdtui.text import counted, number, percent, printable
from tdtui.ui import charts
from tdtui.ui.canvas import Canvas
from tdtui.ui.look import Look
from tdtui.ui.maps import draw_map
from tdtui.ui.panes import figure_pane
from tdtui.ui.printing import printed
from tdtui.ui.ranking import ranking_lines
from tdtui.ui.readout import recent_episodes
from tdtui.ui.slot import Slot
from tdtui.vocabulary import CHARTS
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.world import World

CHART_ROWS = 14
LISTED = 12


def _width() -> int:
    return max(60, min(shutil.get_terminal_size().columns, 100))


def _chart(title: str, figure: charts.Figure, look: Look) -> str:
    canvas = Canvas(_width(), CHART_ROWS, look)
    figure_pane(canvas, canvas.rect, title, figure, False, whole_legend=True)
    return printed(canvas)


def _map(run: Run, look: Look) -> list[str]:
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
    canvas = Canvas(min(_width(), max(40, 7 * columns)), min(2 * rows if rows <= 12 else rows, 30) + 2, look)
    draw_map(canvas, slot, detailed=False)
    return [printed(canvas)]


def _scores(run: Run, score: Score | None) -> list[str]:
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
            f"It fails from {len(failing):,} of {counted(len(run.world.known.starts), 'start state')}: {names}{more}."
        )
    return lines


def _title(world: World) -> str:
    return printable(world.title)


def of_training(run: Run, look: Look) -> str:
    settings, known = run.settings, run.world.dynamics is not None
    rates = ("alpha", "epsilon")
    idle = {f"{rate}_{part}" for rate in rates for part in ("decay", "min") if settings[f"{rate}_decay"] == 1}
    used = [name for name in settings.names() if name not in {"episodes", *idle} and settings[name] is not False]
    done = counted(run.episodes, run.unit) + f", {counted(run.steps, 'step')}" * (run.unit == "episode")
    lines = [
        f"{settings.algorithm.title} on {_title(run.world)}: {done}",
        ", ".join(f"{name.replace('_', '-')} {shown(settings[name])}" for name in used),
    ]
    if run.has_actions:
        lines.append(_chart(CHARTS["return"], charts.history_figure("return", [run], run.optimal_return), look))
    else:
        lines += _map(run, look)
    if run.unit == "episode":
        lines.append(recent_episodes(run))
    if "policy" in settings.names() and known:
        from tdtui.planning.solve import UnboundedError
        from tdtui.planning.truth import truth

        try:
            exact = truth(run.world, settings)
            lines.append(f"RMS error {number(float(exact.rms(run.table)), 3)} from {exact.name}.")
        except UnboundedError as error:
            lines.append(f"No exact answer: {printable(str(error))}")
    else:
        lines += _scores(run, run.score())
    stall = diagnose(run, run.score(), run.optimal_return, not known or goal_reachable(run.world))
    return "\n".join(lines + [stall] * bool(stall))


def of_table(run: Run, look: Look) -> str:
    return "\n".join(
        [f"The table's greedy policy on {_title(run.world)}", *_map(run, look), *_scores(run, run.score())]
    )


def of_solution(solution: Solution, method: str, look: Look) -> str:
    run = new_run(solution.world, {"method": "q-learning", "q0": 1e9})
    run.load_table(solution.q.round(10).clip(-1e29))
    work = counted(solution.iterations, "sweep" if method == "value-iteration" else "round")
    return "\n".join(
        [
            f"{METHODS[method].title} on {_title(solution.world)}, gamma {shown(solution.gamma)}: {work}",
            *_map(run, look),
            f"Start value {number(solution.start_value, 8)} (discounted).",
            f"Optimal return {number(solution.optimal_return, 6)} (undiscounted, within the step limit).",
        ]
    )


def of_comparison(comparison: Comparison, look: Look) -> str:
    experiment, results = comparison.experiment, comparison.results
    figure, title, letters = charts.comparison_figure(comparison, late=False, as_curves=False)
    ranked = comparison.ranked()[:LISTED]
    table = Canvas(_width(), len(ranked) + 1, look)
    for y, line in enumerate(ranking_lines(table, comparison, ranked, 0, letters)):
        table.line(0, y, line)
    size = f"{counted(experiment.runs, 'seed')} of {counted(results[0].settings.episodes, 'episode')} each"
    lines = [
        f"{_title(experiment.world)}: {size}, {counted(comparison.steps, 'step')} in all",
        _chart(title, figure, look),
        printed(table),
        f"...and {len(results) - LISTED} more, which --json and --csv list." * (len(results) > LISTED),
        comparison.verdict(),
    ]
    return "\n".join(filter(None, lines))


def of_lessons(lessons: Mapping[str, str]) -> str:
    return "\n".join(
        ["Open one with: tdtui lesson NAME", "", *(f"  {name:<14}{summary}" for name, summary in lessons.items())]
    )


def of_registries() -> str:
    lines = ["Worlds", *(f"  {each.name:<19}{each.summary}" for each in WORLDS.values())]
    lines.append("  ...or a map file, or a Gymnasium id with discrete states and actions")
    for kind in ("control", "prediction", "planning"):
        lines += ["", f"Methods for {kind}, with their sections in Sutton and Barto"]
        lines += [f"  {each.name:<19}{each.summary} ({each.section})" for each in METHODS.values() if each.kind == kind]
    return "\n".join(lines)
