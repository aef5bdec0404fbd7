"""A chart in its frame, with its legend."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdtui.base.text import brief, fitted, number
from tdtui.figures.chart import LETTERS, Chart, Series
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.look import ABOVE, BELOW, CURVE, SERIES
from tdtui.ui.toolkit.plot import Curve, Drawn, draw_curves

UNTANGLED = 4
"""More curves than this get no intervals, and in a sweep they stand side by side."""
LEGEND_ROWS = 3


def series_ink(place: int) -> str:
    return f"series{place % SERIES}"


def chart_in_frame(
    canvas: Canvas, rect: Rect, chart: Chart, focused: bool = False, note: str = "", whole_legend: bool = False
) -> None:
    """With as much of its legend as fits along the bottom, or with extra rows for all of it."""
    inner = canvas.blank(rect.inner)
    apart = chart.is_sweep and UNTANGLED < len(chart.series) <= (inner.width - 6) // 5 and inner.height > 7
    entries, most = _strip_legend(inner, chart) if apart else _legend(chart), LEGEND_ROWS if whole_legend else 1
    rows = _in_rows(inner, entries + _remarks(chart, True), most)
    plot = canvas.blank(inner.rect._replace(height=inner.height - len(rows) + 1))
    drawn = _draw_strips(plot, chart) if apart else draw_curves(plot, chart, _curves(chart))
    rows = _in_rows(inner, entries + _remarks(chart, drawn.clipped), len(rows))
    inner.paste(plot, 0, 0)
    for y, row in enumerate(rows[:-1], plot.height):
        inner.line(1, y, row)
    canvas.frame(rect, chart.title, focused, note, rows[-1])
    canvas.paste(inner, rect.x + 1, rect.y + 1)
    canvas.bulky.append(rect.inner._replace(height=rect.height - 1))


def _in_rows(canvas: Canvas, entries: list[Line], most: int) -> list[Line]:
    """Those that fit."""
    rows: list[Line] = [[]]
    for entry in entries:
        longer = [*rows[-1], ("  ", ""), *entry] if rows[-1] else entry
        if canvas.measure(longer) <= canvas.width - 2 or not rows[-1]:
            rows[-1] = longer
        elif len(rows) < most:
            rows.append(entry)
    return rows


def _curves(chart: Chart) -> list[Curve]:
    curves = [] if chart.dots is None else [Curve(chart.dots.x, chart.dots.y, "faint", joined=False)]
    curves += [Curve(np.full(30, x), np.linspace(*chart.y_range, 30), "dim", False, sign="┊") for x, _ in chart.events]
    for each in chart.series:
        letter = LETTERS[each.place] if len(chart.series) > 1 else ""
        curves.append(Curve(each.x, each.y, series_ink(each.place), letter=letter))
        if each.margin is not None and _has_intervals(chart):
            every = max(1, len(each.x) // 30)
            edges = (each.y - each.margin, each.y + each.margin)
            curves += [Curve(each.x[::every], edge[::every], "faint", joined=False) for edge in edges]
    return [*curves, _signs(chart.pinned, "key")]


def _signs(points: Sequence[tuple[float, float]], ink: str) -> Curve:
    x, y = np.reshape(points, (-1, 2)).T
    return Curve(x, y, ink, joined=False, sign="◆")


def _has_intervals(chart: Chart) -> bool:
    return len(chart.series) <= UNTANGLED and any(each.margin is not None for each in chart.series)


def _key(series: Series, lettered: bool = True) -> Line:
    return [
        (f"{LETTERS[series.place] if lettered else CURVE} ", f"{series_ink(series.place)} bold"),
        (series.label, ""),
    ]


def _legend(chart: Chart) -> list[Line]:
    """Its entries, the most important first."""
    entries = [_key(each, len(chart.series) > 1) for each in chart.series if each.label]
    if chart.level:
        entries.append([("╌ ", "good"), (chart.level.label, "dim")])
    entries += [[(f"┊ {label}", "dim")] for _, label in chart.events]
    if chart.is_sweep:
        entries.append([(f"across: {chart.x_label}", "dim")])
    if _has_intervals(chart):
        entries.append([("·· ", "faint"), ("95% interval", "dim")])
    if chart.pinned:
        entries.append([("◆ ", "key"), ("quoted", "dim")])
    return entries


def _remarks(chart: Chart, clipped: bool) -> list[Line]:
    """An axis is widened to round numbers, and may then hold what the chart's own range does not."""
    remarks = list(chart.notes)
    if clipped and (furthest := chart.off_scale) is not None:
        sign, way = (BELOW, "down") if furthest < chart.y_range[0] else (ABOVE, "up")
        remarks.append(f"{sign} off the chart, {way} to {brief(furthest)}")
    if chart.log_y:
        remarks.append("log scales" if chart.log_x else "log scale")
    return [[(remark, "dim")] for remark in remarks]


def _named_below(canvas: Canvas, chart: Chart) -> bool:
    return all(canvas.measure(each.label) < (canvas.width - 6) // len(chart.series) for each in chart.series)


def _strip_legend(canvas: Canvas, chart: Chart) -> list[Line]:
    first, last = (chart.x_names.get(end) or number(end) for end in chart.x_range)
    entries: list[Line] = [] if _named_below(canvas, chart) else [_key(each) for each in chart.series]
    entries.append([(f"in each, {chart.x_label} runs from {first} to {last}", "dim")])
    if tops := [each.top[1] == each.y.min() for each in chart.series if each.top]:
        entries.append([("◆ ", "bold"), (f"its {'lowest' if all(tops) else 'highest'} point", "dim")])
    return entries


def _draw_strips(canvas: Canvas, chart: Chart) -> Drawn:
    """Each curve of a sweep in a strip of its own, all on one scale, over its name and its best point."""
    (first, last), count = chart.x_range, len(chart.series)
    curves = []
    for place, each in enumerate(chart.series):
        x = place + 0.12 + 0.76 * (each.x - first) / (last - first or 1)
        curves.append(Curve(x, each.y, series_ink(each.place)))
        if each.top:
            curves.append(_signs([(x[each.x == each.top[0]][0], each.top[1])], series_ink(each.place)))
    plot = canvas.blank(canvas.rect._replace(height=canvas.height - 3))
    drawn = draw_curves(plot, replace(chart, x_range=(0, count), x_names={}), curves, x_ticks=False)
    canvas.paste(plot, 0, 0)
    wide = (canvas.width - drawn.left) / count
    for place, each in enumerate(chart.series):
        texts = [(each.label if _named_below(canvas, chart) else LETTERS[each.place], f"{series_ink(each.place)} bold")]
        if each.top:
            at = chart.x_names.get(each.top[0]) or number(each.top[0])
            texts += [(fitted(each.top[1], int(wide) - 1), "bold"), (at[: int(wide) - 1], "dim")]
        for y, (text, ink) in enumerate(texts, plot.height):
            canvas.put(drawn.left + round((place + 0.5) * wide - canvas.measure(text) / 2), y, text, ink)
    if any(each.top for each in chart.series):
        canvas.put(0, plot.height + 1, "◆", "bold")
        canvas.put(0, plot.height + 2, "at", "dim")
    return drawn
