"""Frames and fills the playground's panes."""

from collections.abc import Mapping, Sequence
from functools import partial

from tdtui.base.text import number, percent
from tdtui.base.vocabulary import CHARTS
from tdtui.figures import run_charts
from tdtui.runs.run import Run
from tdtui.ui.panes import maps, table
from tdtui.ui.panes.charts import chart_in_frame
from tdtui.ui.panes.update import draw_update
from tdtui.ui.state.background import charts_loaded
from tdtui.ui.state.slot import Slot, chart_names, seeks_best
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.cached import Cached
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.worlds.catalog import WORLDS

TWO_CHARTS = 110
"""A pane this wide shows the next chart as well."""


def _filled(canvas: Canvas, rect: Rect, inner: Canvas) -> None:
    canvas.paste(inner, rect.x + 1, rect.y + 1)
    canvas.bulky.append(rect.inner._replace(height=rect.height - 1))


def short_title(run: Run) -> str:
    return min(run.world.title, run.world.name.capitalize() if run.world.name in WORLDS else run.world.title, key=len)


def score_line(canvas: Canvas, slot: Slot, width: int) -> Line:
    facts, run = slot.facts, slot.run
    if not seeks_best(run):
        return [("RMS error ", "dim"), (number(float(facts.truth.rms(run.table)), 3), "bold")] if facts.truth else []
    score, best = facts.score, facts.best
    if score is None:
        return [] if best is None else [("best ", "dim"), (number(best), "bold")]
    optimal = best is not None and score.greedy_return >= best - 1e-9

    def line(greedy: str, most: str, ends: str) -> Line:
        spans = [(greedy, "dim"), (number(score.greedy_return), "good bold" if optimal else "bold")]
        spans += [(" sampled", "warn")] if best is None and score.sampled else []
        spans += [] if best is None else [(most, "dim"), (number(best), "bold")]
        return spans + ([(ends, "dim"), (percent(score.finish_probability), "bold")] if ends else [])

    return canvas.first_fitting(
        width - 4,
        line("greedy return ", " ∙ best possible ", " ∙ finishes "),
        line("greedy ", " ∙ best ", " ∙ finishes "),
        line("greedy ", " best ", " ends "),
        line("greedy ", " best ", ""),
    )


def map_pane(canvas: Canvas, rect: Rect, stage: Stage, place: int) -> None:
    slot, focused, twin = stage.slots[place], stage.focused == f"map{place}", len(stage.twins) > 1
    run, inner, editing = slot.run, canvas.blank(rect.inner), stage.mode == "editing" and slot is stage.slot
    maps.draw_map(inner, slot, stage.detailed and not editing, editing)
    count, method = f"{run.unit} {run.episodes}", run.settings.algorithm.title
    target = f" of {run.settings.episodes}" if run.unit == "episode" and run.episodes <= run.settings.episodes else ""
    edited = " (edited)" if run.world.edited else ""
    long, short = f"{run.world.title}{edited} ∙ {method}", f"{short_title(run)} ∙ {method}"
    options = (
        (long, count + target),
        (long, count),
        (short, count + target),
        (short, count),
        (method if twin else short_title(run), count),
    )
    title, note = next((pair for pair in options if canvas.measure("".join(pair)) + 7 <= rect.width), options[-1])
    canvas.frame(rect, title, focused, note, score_line(canvas, slot, rect.width))
    _filled(canvas, rect, inner)


def table_pane(canvas: Canvas, rect: Rect, stage: Stage, cache: Cached) -> None:
    slot, focused, paired = stage.slot, stage.pane == "table", len(stage.slots) > 1
    what = slot.run, slot.run.world, slot.table_view, slot.cursor, slot.table_top, slot.table_left, focused, paired
    cache.draw(
        canvas, rect, lambda pane: _table(pane, slot, focused, stage.detailed or not stage.running, paired), what
    )


def _table(canvas: Canvas, slot: Slot, focused: bool, detailed: bool, paired: bool) -> None:
    rect = canvas.rect
    inner, run = canvas.blank(rect.inner), slot.run
    states = table.draw_table(inner, slot, detailed)
    view = {
        "estimates": "",
        "exact": "exact values",
        "error": "estimate − exact",
        "wrong": "! not optimal",
        "visits": "visits",
    }[slot.table_view]
    whose = (
        f"{short_title(run)} ∙ {run.settings.algorithm.title}"
        if paired
        else f"{run.world.n_states:,} states"
        if run.has_actions
        else "state values"
    )
    key = [("<", "updated"), (" updated", "dim")]
    if run.has_actions:
        key = [("*", "good bold"), (" best  ", "dim"), *key]
    if slot.table_view in ("exact", "error") and slot.facts.truth:
        key = [(slot.facts.truth.name, "dim")]
    canvas.frame(rect, "Q-table", focused, view or whose, key)
    if len(states) < run.world.n_states:
        thumb = round(states.start / (run.world.n_states - len(states)) * (inner.height - 1))
        canvas.put(rect.x + rect.width - 1, rect.y + 1 + thumb, "█", "accent" if focused else "dim")
    _filled(canvas, rect, inner)


def update_pane(canvas: Canvas, rect: Rect, stage: Stage) -> None:
    slot, focused = stage.slot, stage.pane == "update"
    inner, run = canvas.blank(rect.inner), slot.run
    draw_update(inner, slot)
    if slot.playback:
        canvas.frame(rect, "Greedy episode", focused)
    else:
        key = (
            [(" ", "updated"), (" updated  ", "dim"), (" ", "source"), (" read", "dim")] if canvas.look.colours else []
        )
        canvas.frame(rect, "Update", focused, f"{'sweep' if run.unit == 'sweep' else 'step'} {run.steps:,}", key)
    _filled(canvas, rect, inner)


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
    data: list[object] = [(slot.run.episodes, slot.run.settings.episodes) for slot in slots]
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
        paint = partial(_chart, name=name, slots=slots, focused=focused)
        caches[name].draw(canvas, area, paint, (focused, charts_loaded.is_set(), answers))


def _chart(canvas: Canvas, name: str, slots: Sequence[Slot], focused: bool) -> None:
    rect, runs = canvas.rect, [slot.run for slot in slots]
    lacking = [slot.facts.no_truth for slot in slots if name == "rms" and slot.facts.truth is None]
    if lacking or not charts_loaded.is_set():
        inner = canvas.blank(rect.inner)
        inner.message(lacking[0] if lacking else "The chart will be drawn here.")
        canvas.frame(rect, CHARTS[name], focused)
        _filled(canvas, rect, inner)
        return
    if name == "rms":
        truths = [slot.facts.truth.name for slot in slots if slot.facts.truth]
        chart = run_charts.error_chart(runs, [slot.facts.curve(name) for slot in slots], truths)
    elif name == "greedy":
        chart = run_charts.greedy_chart(runs, [slot.facts.curve(name) for slot in slots], _shared_optimum(slots))
    else:
        chart = run_charts.history_chart(name, runs, _shared_optimum(slots))
    chart_in_frame(canvas, rect, chart, focused)


def _shared_optimum(slots: Sequence[Slot]) -> float | None:
    """Runs with different step limits may not have one."""
    optima = {slot.facts.best for slot in slots}
    return optima.pop() if len(optima) == 1 else None
