"""The playground's chart pane. Until there is anything to chart, it states the task."""

from collections.abc import Mapping, Sequence
from functools import partial

from tdtui.base.vocabulary import CHARTS
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.experiments.labels import worded
from tdtui.figures import run_charts
from tdtui.figures.run_panels import chart_names
from tdtui.runs.planning_run import PlanningRun
from tdtui.ui.panes.charts import chart_in_frame
from tdtui.ui.panes.frames import fill_frame, short_title
from tdtui.ui.state.background import charts_loaded
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.cached import Cached
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect

TWO_CHARTS = 110
"""A pane this wide shows the next chart as well."""


def charts_shown(stage: Stage) -> list[str]:
    if "chart" not in stage.places:
        return []
    names = chart_names(stage.slot.run)
    first, count = names.index(stage.slot.chart), 2 if stage.places["chart"].width >= TWO_CHARTS else 1
    return [names[(first + place) % len(names)] for place in range(count)]


def _charted(stage: Stage) -> list[Slot]:
    return [slot for slot in stage.twins if slot.run.unit == stage.slot.run.unit]


def chart_data(stage: Stage, name: str) -> object:
    """Something that changes whenever the chart's data does."""
    slots = _charted(stage)
    data: list[object] = [(slot.run.episodes, slot.run.settings) for slot in slots]
    if name not in ("return", "length"):
        for slot in slots:
            scored = sum(mark.greedy_return is not None for mark in slot.run.marks)
            data.append((slot.run.revision, scored, slot.facts.settled))
    return data


def chart_pane(canvas: Canvas, rect: Rect, stage: Stage, caches: Mapping[str, Cached]) -> None:
    names, slots = charts_shown(stage), _charted(stage)
    answers = [(slot.run, id(slot.facts.truth), slot.facts.best) for slot in slots]
    # Equal widths let a chart move from the right to the left without being drawn again.
    width = rect.width // len(names)
    for place, name in enumerate(names):
        area, focused = (
            rect._replace(x=rect.x + place * (rect.width - width), width=width),
            stage.pane == "chart" and not place,
        )
        if not place and not any(slot.run.steps for slot in slots):
            _plan(canvas, area, stage, focused)
            continue
        paint = partial(_chart, name=name, slots=slots, focused=focused)
        caches[name].draw(canvas, area, paint, (focused, charts_loaded.is_set(), answers))


def _plan(canvas: Canvas, rect: Rect, stage: Stage, focused: bool) -> None:
    """Until there is anything to chart: the task, then the settings and which of them were chosen for the user."""
    slot = stage.slot
    settings, inner = slot.run.settings, canvas.blank(rect.inner)
    names = [name for name in settings.in_effect() if name != "episodes" or not 0 < settings.steps <= settings.episodes]
    lines: list[Line] = []
    whose = "this world" if len(stage.twins) == len(stage.slots) else short_title(slot.run)
    for heading, given in (("You set", True), (f"Chosen for {whose}:", False)):
        if said := [worded(name, settings[name]) for name in names if (name in slot.given) == given]:
            lines += canvas.wrap([(f"{heading} ", "dim"), ("  ".join(said), "")], min(inner.width - 2, 70))
    if isinstance(slot.run, WatchedRun):
        lines = [line for said in slot.run.introduction() for line in canvas.wrap(said, min(inner.width - 2, 70))]
    tasks = {short_title(each.run): each.run.world.task for each in stage.slots}
    told = [
        line
        for name, task in tasks.items()
        for line in canvas.wrap([(f"{name}: " if len(tasks) > 1 else "", "bold"), (task, "")], min(inner.width - 2, 76))
    ]
    # The header has the settings that matter most, so these give way.
    if len(tasks) == 1 or inner.height > 2 * len(told + lines):
        told += [[], *lines] if len(told + lines) < inner.height else lines if len(told + lines) == inner.height else []
    lines = lines if isinstance(slot.run, WatchedRun) else told
    x = max(1, (inner.width - max(map(canvas.measure, lines))) // 2)
    for y, line in enumerate(lines, max(0, (inner.height - len(lines)) // 2)):
        inner.line(x, y, line)
    canvas.frame(rect, "The task" if len(tasks) == 1 else "The tasks", focused)
    fill_frame(canvas, rect, inner)


def _chart(canvas: Canvas, name: str, slots: Sequence[Slot], focused: bool) -> None:
    rect, runs = canvas.rect, [slot.run for slot in slots]
    lacking = [slot.facts.no_truth for slot in slots if name == "rms" and slot.facts.truth is None]
    if lacking or not charts_loaded.is_set():
        inner = canvas.blank(rect.inner)
        inner.message(lacking[0] if lacking else "The chart will be drawn here.")
        canvas.frame(rect, CHARTS[name], focused)
        fill_frame(canvas, rect, inner)
        return
    if name == "rms":
        truths = [slot.facts.truth.name for slot in slots if slot.facts.truth]
        chart = run_charts.error_chart(runs, [slot.facts.curve(name) for slot in slots], truths)
    elif name == "change":
        chart = run_charts.change_chart(runs, [run.sweep_changes for run in runs if isinstance(run, PlanningRun)])
    elif name == "greedy":
        chart = run_charts.greedy_chart(runs, [slot.facts.curve(name) for slot in slots], _shared_optimum(slots))
    else:
        chart = run_charts.history_chart(name, runs, _shared_optimum(slots))
    chart_in_frame(canvas, rect, chart, focused)


def _shared_optimum(slots: Sequence[Slot]) -> float | None:
    """Runs with different step limits may not have one."""
    optima = {slot.facts.best for slot in slots}
    return optima.pop() if len(optima) == 1 else None
