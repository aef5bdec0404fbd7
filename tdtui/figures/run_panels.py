"""A run's panels for a figure. Unlike the screen, these wait for the exact answers that they need."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.text import counted, number
from tdtui.figures import run_charts
from tdtui.figures.chart import Chart, Series, whole_range
from tdtui.figures.layouts import layout_of
from tdtui.figures.overlays import NEED_TRUTH, Overlay, overlay_names, overlay_of
from tdtui.figures.panels import Map, Panel, Route, Table, Words
from tdtui.planning.score import Score
from tdtui.runs.corrections import stages
from tdtui.runs.explain import explain_step
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.runs.scoring import score_of
from tdtui.runs.truth import Truth
from tdtui.runs.truth import truth as truth_for
from tdtui.worlds.dynamics import Ints

LONGEST_ROUTE = 2_000
MOST_ARROWS = 100
FEW_STATES = 3
TABLE_ROWS = 24
TABLE_COLUMNS = 12
SNAPSHOTS = 3
_SIGNS = str.maketrans("⇐⇒∙", "←→·")


def truth_of(run: Run) -> Truth | None:
    try:
        return truth_for(run.world, run.settings)
    except InputError:
        return None


def greedy_episode(run: Run, policy: Ints | None = None) -> Playback:
    """The first that the playground would play. `policy` replaces the run's own."""
    playback = Playback(run)
    with playback.stepper:
        playback.policy = playback.policy if policy is None else policy
        while not playback.ending and len(playback.moves) < LONGEST_ROUTE:
            playback.step()
    return playback


def how_it_went(playback: Playback) -> str:
    steps, world = counted(len(playback.moves), "step"), playback.world
    if playback.ending == "loops":
        return "loops" if world.terminal.any() else "goes round"
    if playback.ending != "finished":
        return f"not ended after {steps}"
    return f"{world.endings[playback.state]} after {steps}"


def route_of(run: Run, policy: Ints | None = None) -> Route:
    playback, world = greedy_episode(run, policy), run.world
    certain = world.exact and world.tables.deterministic and len(world.tables.starts) == 1
    states = [*(move.state for move in playback.moves), playback.state]
    return Route(states, f"{'greedy path' if certain else 'one greedy episode'}: {how_it_went(playback)}")


def world_panels(run: Run, title: str = "", name: str = "", policy: Ints | None = None) -> list[Panel]:
    """The overlay called `name`, in the form that suits the world: a map, a table, or a chart by state."""
    world, names = run.world, overlay_names(run)
    if name and name not in names:
        raise unknown("overlay", name, names)
    name, acts = name or names[0], "policy" not in run.settings.names()
    layout = layout_of(world)
    truth = truth_of(run) if name in NEED_TRUTH or (layout is None and not run.has_actions) else None
    overlay = overlay_of(run, name, np.arange(world.n_states), truth)
    if layout is not None and layout.by_action and overlay.arrows is not None:
        choices = Map(_joined(title, "Policy"), world, layout, overlay, by_action=True)
        values = replace(overlay, arrows=None)
        return [choices, Map(_joined(title, values.title), world, layout, values)]
    if layout is not None:
        played = acts and overlay.arrows is not None and overlay.shown.any() and world.can_open
        overlay = overlay if max(layout.shape) <= MOST_ARROWS else replace(overlay, arrows=None)
        return [Map(_joined(title, overlay.title), world, layout, overlay, [route_of(run, policy)] if played else [])]
    if isinstance(run, LearningRun) and len(world.recording) == 1:
        return [_corrections(run, title)]
    live = np.flatnonzero(~world.terminal)
    if len(live) <= (TABLE_ROWS if acts else FEW_STATES) and world.n_actions <= TABLE_COLUMNS:
        return [table_panel(run, title, name, truth=truth)]
    states = np.flatnonzero(overlay.shown) if len(live) > 200 else live
    values = replace(overlay, arrows=None)
    charts: list[Panel] = [_by_state(run, title, values, states, None if name in NEED_TRUTH else truth)]
    if acts and overlay.arrows is not None:
        rows, taken = np.nonzero(overlay.arrows[states] & overlay.shown[states, None])
        series = [Series(states[rows].astype(np.float64), taken.astype(np.float64), joined=False)]
        heading = _joined(title, f"{'Optimal' if name == 'exact' else 'Greedy'} actions, ties included")
        chart = Chart(heading, "State", "Action", series, y_range=(-0.6, world.n_actions - 0.4))
        charts.append(replace(_across_states(chart, run, states), y_names=dict(enumerate(world.actions))))
    return charts


def table_panel(run: Run, title: str, name: str = "", focus: int = 0, truth: Truth | None = None) -> Table:
    """As many states as can be read, around `focus`."""
    live = np.flatnonzero(~run.world.terminal)
    first = max(0, min(int(live.searchsorted(focus)) - TABLE_ROWS // 2, len(live) - TABLE_ROWS))
    states = live[first : first + TABLE_ROWS].tolist()
    overlay = overlay_of(run, name or overlay_names(run)[0], states, truth)
    if run.world.n_actions > TABLE_COLUMNS:
        overlay = replace(overlay, q=None, arrows=None)
    elif overlay.name == "values" and overlay.q is not None and "policy" not in run.settings.names():
        overlay = replace(overlay, name="actions")
    part = f", {len(states)} of {len(live):,} states" if len(states) < len(live) else ""
    heading = "Action values" if overlay.by_action else overlay.title
    return Table(_joined(title, heading + part), run.world, overlay, states)


def update_panel(run: LearningRun, title: str) -> Words:
    lines = ["".join(text for text, _ in line).translate(_SIGNS) for line in explain_step(run)]
    return Words(_joined(title, f"Update at step {run.steps:,}"), lines)


def values_by_state(run: Run) -> Chart:
    overlay = overlay_of(run, "values", np.arange(run.world.n_states), None)
    return replace(_by_state(run, "", overlay, np.flatnonzero(~run.world.terminal), None), title="Value of each state")


def _by_state(run: Run, title: str, overlay: Overlay, states: Ints, truth: Truth | None) -> Chart:
    """Estimates are shown at a few earlier times too, as in the book's Example 6.2."""
    curves = {"exact": np.where(truth.counted.any(1), truth.table.max(1), np.nan)} if truth else {}
    if overlay.name == "values" and not run.has_actions:
        earlier = [mark for mark in run.marks if 0 < mark.episode < run.episodes]
        picked = np.unique(np.geomspace(1, len(earlier), SNAPSHOTS + 1)[:-1].round()) if earlier else ()
        for mark in (earlier[int(place) - 1] for place in picked):
            curves[f"after {counted(mark.episode, run.unit)}"] = mark.table[:, 0]
    now = f"after {counted(run.episodes, run.unit)}" if curves else ""
    lines = [(now, overlay.values), *curves.items()]
    order = [*range(2 if truth else 1, len(lines)), 0, *([1] if truth else [])]
    series = [Series(states.astype(np.float64), lines[at][1][states], lines[at][0], at) for at in order]
    chart = Chart(_joined(title, overlay.title), "State", overlay.meaning.capitalize(), series)
    return replace(_across_states(chart, run, states), y_range=whole_range([each.y for each in series], [0]))


def _across_states(chart: Chart, run: Run, states: Ints) -> Chart:
    """Many states go by their numbers, and are joined only if those are their names."""
    chart = replace(chart, x_range=(float(states[0]), float(states[-1])) if len(states) else (0, 1))
    if len(states) <= TABLE_ROWS:
        return replace(chart, x_names={float(state): run.world.label(state) for state in states.tolist()})
    if all(run.world.label(state) == str(state) for state in states[:100].tolist()):
        return chart
    return replace(chart, x_label="State number", series=[replace(each, joined=False) for each in chart.series])


def _corrections(run: LearningRun, title: str) -> Chart:
    """As in Figure 6.1: the total that each stage of a recorded episode predicted, and its correction."""
    every = stages(run)
    totals = np.array([stage.total for stage in every])
    arrows = [(at, stage.total, stage.total + stage.error) for at, stage in enumerate(every) if stage.error]
    reached = totals[: sum(stage.reached for stage in every)]
    return Chart(
        _joined(title, "Predicted total"),
        "State",
        "Reward so far + estimate of the rest",
        [Series(np.arange(len(reached), dtype=np.float64), reached, "predicted")],
        (0, len(totals) - 1),
        whole_range([totals], [end for _, _, end in arrows]),
        x_names={at: run.world.label(stage.state) for at, stage in enumerate(every)},
        arrows=arrows,
    )


def chart_names(run: Run) -> list[str]:
    """The charts that this run has, the most telling first."""
    if run.unit == "sweep":
        return ["change", "rms", "greedy"]
    names = ["return", "length", "time"]
    if not run.world.exact:
        return names
    return [*names, "greedy", "rms"] if run.has_actions else ["rms", *names]


def chart_panel(runs: Sequence[Run], name: str = "") -> Chart:
    """The runs are in one world."""
    first, names = runs[0], chart_names(runs[0])
    if name and name not in names:
        raise unknown("chart", name, names)
    name = name or names[0]
    if name == "change":
        planners: Any = runs
        return run_charts.change_chart(runs, [run.sweep_changes for run in planners])
    if name not in ("greedy", "rms"):
        return run_charts.history_chart(name, runs, first.optimal_return if name == "return" else None)
    points, truths = [], [truth_of(run) if name == "rms" else None for run in runs]
    if name == "rms" and not all(truths):
        return run_charts.history_chart("return", runs)
    for run, truth in zip(runs, truths, strict=True):
        tables = {mark.episode: mark.table for mark in run.marks} | {run.episodes: run.table}
        values = [
            truth.rms(table) if truth else score_of(run.world, table, run.settings).greedy_return
            for table in tables.values()
        ]
        points.append((np.array(list(tables), np.float64), np.array(values, np.float64)))
    if name == "rms":
        return run_charts.error_chart(runs, points, [truth.name for truth in truths if truth])
    return run_charts.greedy_chart(runs, points, first.optimal_return)


def outcome(run: Run) -> str:
    """How good its policy is, or its prediction."""
    if "policy" in run.settings.names():
        truth = truth_of(run)
        return f"RMS error {number(float(truth.rms(run.table)), 3)} from {truth.name}." if truth else ""
    score = run.score() if run.world.can_open else None
    return "" if score is None else scored(score, run.optimal_return)


def scored(score: Score, optimum: float | None) -> str:
    how = f"sampled over {counted(score.sampled, 'episode')}" if score.sampled else "exact, undiscounted"
    best = "" if optimum is None else f"; the optimum is {number(optimum)}"
    if score.endless:
        return f"Over {number(score.greedy_steps)} steps the greedy policy earns {score.return_text()} ({how}){best}."
    return f"Greedy return {score.return_text()} ({how}){best}. Greedy episodes: {score.endings_text()}."


def _joined(title: str, what: str) -> str:
    return f"{title}: {what[0].lower()}{what[1:]}" if title else what
