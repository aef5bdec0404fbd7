"""Frames and fills the playground's panes."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tdtui.base.text import number, percent
from tdtui.base.vocabulary import CHARTS
from tdtui.runs.run import Run
from tdtui.ui.panes import charts, maps, table
from tdtui.ui.panes.update import draw_update
from tdtui.ui.state.background import charts_loaded
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.plot import draw_chart
from tdtui.worlds.catalog import WORLDS

CHART_SECONDS = 0.4
TABLE_SECONDS = 0.25
"""At speed, these two are drawn this often: they cost the most, and could not be read any faster."""


class Cached:
    """A pane that is drawn again when `what` it shows is another thing, or when its `data` changes and it is due."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._drawn: Canvas | None = None
        self._what: object = None
        self._data: object = None
        self._when = 0.0

    def draw(
        self, canvas: Canvas, rect: Rect, paint: Callable[[Canvas], None], what: object, data: object, patient: bool
    ) -> None:
        what, now = (what, rect.width, rect.height, canvas.look), time.monotonic()
        due = data != self._data and (not patient or now > self._when + self._seconds)
        if self._drawn is None or what != self._what or due:
            self._drawn, self._what, self._data, self._when = canvas.blank(rect), what, data, now
            paint(self._drawn)
        canvas.paste(self._drawn, rect.x, rect.y)


def _filled(canvas: Canvas, rect: Rect, inner: Canvas) -> None:
    canvas.paste(inner, rect.x + 1, rect.y + 1)
    canvas.bulky.append(rect.inner._replace(height=rect.height - 1))


def short_title(run: Run) -> str:
    return min(run.world.title, run.world.name.capitalize() if run.world.name in WORLDS else run.world.title, key=len)


def score_line(canvas: Canvas, slot: Slot, width: int) -> Line:
    facts, run = slot.facts, slot.run
    if not run.has_actions and run.settings.method not in ("value-iteration", "policy-iteration"):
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


def map_pane(canvas: Canvas, rect: Rect, slot: Slot, focused: bool, detailed: bool, editing: bool, twin: bool) -> None:
    """`twin` is whether the other run has the same world, so that the method is what tells them apart."""
    run, inner = slot.run, canvas.blank(rect.inner)
    maps.draw_map(inner, slot, detailed, editing)
    count, method = f"{run.unit} {run.episodes}", run.settings.algorithm.title
    target = f" of {run.settings.episodes}" if run.unit == "episode" and run.episodes <= run.settings.episodes else ""
    edited = " (edited)" * run.world.edited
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


def table_pane(
    canvas: Canvas, rect: Rect, cache: Cached, slot: Slot, focused: bool, detailed: bool, paired: bool
) -> None:
    """`paired` is whether there is another run that it could be taken for."""
    what = slot, slot.run.world, slot.table_view, slot.cursor, slot.table_left, focused, paired
    cache.draw(canvas, rect, lambda pane: _table(pane, slot, focused, detailed, paired), what, object(), not detailed)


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
    key = [("*", "good bold"), (" best  ", "dim")] * run.has_actions + [("<", "updated"), (" updated", "dim")]
    if slot.table_view in ("exact", "error") and slot.facts.truth:
        key = [(slot.facts.truth.name, "dim")]
    canvas.frame(rect, "Q-table", focused, view or whose, key)
    if len(states) < run.world.n_states:
        thumb = round(states.start / (run.world.n_states - len(states)) * (inner.height - 1))
        canvas.put(rect.x + rect.width - 1, rect.y + 1 + thumb, "█", "accent" if focused else "dim")
    _filled(canvas, rect, inner)


def update_pane(canvas: Canvas, rect: Rect, slot: Slot, focused: bool) -> None:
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


def figure_pane(
    canvas: Canvas,
    rect: Rect,
    title: str,
    figure: charts.Figure,
    focused: bool,
    note: str = "",
    whole_legend: bool = False,
) -> None:
    """A chart with as much of its legend as fits along the bottom, or with extra rows for all of it."""
    rows: list[list[Line]] = [[]]
    for entry in figure.legend:
        if canvas.measure(charts.joined([*rows[-1], entry])) <= rect.width - 4:
            rows[-1].append(entry)
        elif whole_legend and len(rows) < 3:
            rows.append([entry])
    inner = canvas.blank(rect.inner)
    plot = canvas.blank(inner.rect._replace(height=inner.height - len(rows) + 1))
    draw_chart(plot, figure.chart)
    inner.paste(plot, 0, 0)
    for y, row in enumerate(rows[:-1], plot.height):
        inner.line(1, y, charts.joined(row))
    canvas.frame(rect, title, focused, note, charts.joined(rows[-1]))
    _filled(canvas, rect, inner)


def chart_pane(
    canvas: Canvas, rect: Rect, caches: Mapping[str, Cached], slots: Sequence[Slot], focused: bool, running: bool
) -> None:
    """`slots` are the one in focus and any other to draw with it. A wide pane shows the next chart as well."""
    names, count = charts.chart_names(slots[0].run), 1 + (rect.width >= 110)
    answers = [(slot, id(slot.facts.truth), slot.facts.best) for slot in slots]
    for place in range(count):
        name = names[(names.index(slots[0].chart) + place) % len(names)]
        data: list[object] = [(slot.run.episodes, slot.run.settings.episodes) for slot in slots]
        for slot in slots if name in ("greedy", "rms", "time") else ():
            scored = sum(mark.greedy_return is not None for mark in slot.run.marks)
            data.append((slot.run.revision, scored, slot.facts.settled))
        # Equal widths let a chart move from the right to the left without being drawn again.
        width = rect.width // count
        area = rect._replace(x=rect.x + place * (rect.width - width), width=width)
        paint = partial(_chart, name=name, slots=slots, focused=focused and not place)
        caches[name].draw(canvas, area, paint, (focused and not place, charts_loaded.is_set(), answers), data, running)


def chart_caches() -> dict[str, Cached]:
    """Each has a slightly different period, so that two charts are seldom drawn in one frame."""
    return {name: Cached(CHART_SECONDS + 0.09 * (place % 2)) for place, name in enumerate(CHARTS)}


def _chart(canvas: Canvas, name: str, slots: Sequence[Slot], focused: bool) -> None:
    rect = canvas.rect
    facts, runs, title = slots[0].facts, [slot.run for slot in slots], CHARTS[name]
    if not charts_loaded.is_set() or (name == "rms" and facts.truth is None):
        inner = canvas.blank(rect.inner)
        inner.message(facts.no_truth if name == "rms" else "Rewards will be charted here.")
        canvas.frame(rect, title, focused)
        _filled(canvas, rect, inner)
    elif name in ("greedy", "rms"):
        points = [slot.facts.curve(name) for slot in slots]
        figure = charts.marks_figure(name, runs, points, facts.best, facts.truth.name if facts.truth else "")
        figure_pane(canvas, rect, title, figure, focused)
    else:
        figure_pane(canvas, rect, title, charts.history_figure(name, runs, facts.best), focused)
