"""Draws a chart."""

from textwrap import fill, wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter

from tdtui.base.text import brief, number
from tdtui.figures.chart import Chart, Range, finite
from tdtui.figures.paint.style import GREY, INK, colour, line
from tdtui.figures.panels import Bars

MARKED_POINTS = 30
BANDED_CURVES = 6
BAND_ROOM = 0.15
NAMED_TICKS = 25


def paint_chart(axes: Axes, chart: Chart, wide: bool) -> None:
    """The legend stands beside a `wide` chart and below any other, so that it never hides a curve."""
    key: list[tuple[Any, str]] = []
    banded = len(chart.series) <= BANDED_CURVES and any(each.margin is not None for each in chart.series)
    for each in chart.series:
        marked = len(each.x) <= MARKED_POINTS or chart.is_sweep or not each.joined
        style = line(each.place, marked or len(chart.series) > 3)
        if not each.joined:
            style["linestyle"] = "none"
        (drawn,) = axes.plot(each.x, each.y, markevery=None if marked else 0.12, **style)
        key += [(drawn, each.label)] if each.label else []
        if banded and each.margin is not None:
            low, high = each.y - each.margin, each.y + each.margin
            # Far off the chart, an interval can be wide enough to cover all of it.
            near = np.abs(each.y - np.mean(chart.y_range)) <= 1.5 * np.ptp(chart.y_range)
            axes.fill_between(each.x, low, high, near, color=colour(each.place), alpha=0.2, linewidth=0)
    if chart.dots is not None:
        dots = axes.scatter(chart.dots.x, chart.dots.y, 4, "#aaaaaa", linewidths=0, zorder=1)
        key.append((dots, chart.dots.label))
    if banded:
        key.append((Patch(color=GREY, alpha=0.25, linewidth=0), "95% interval"))
    if chart.level:
        key.append((axes.axhline(chart.level.value, color=GREY, linewidth=1, dashes=(8, 3)), chart.level.label))
    key += [(axes.axvline(x, color=GREY, linewidth=1, dashes=(1, 2)), label) for x, label in chart.events]
    if chart.pinned:
        x, y = np.transpose(chart.pinned)
        key.append((axes.scatter(x, y, 110, "none", edgecolors=INK, zorder=3, clip_on=False), "in the caption"))
    for x, start, end in chart.arrows:
        axes.annotate("", (x, end), (x, start), arrowprops={"arrowstyle": "-|>", "color": colour(5), "shrinkB": 0})
    if chart.arrows:
        key.append((Line2D([], [], color=colour(5), marker="^", linestyle="none"), "correction"))
    _scales(axes, chart)
    if banded and not chart.log_y:
        axes.set_ylim(_with_bands(chart, *axes.get_ylim()))
    notes = list(chart.notes)
    if (furthest := chart.off_scale) is not None:
        way = "down" if furthest < chart.y_range[0] else "up"
        notes.append(f"runs off the chart, {way} to {number(furthest, 3)}")
    under = wrap("; ".join(notes), 90 if wide else 75)
    axes.annotate(
        "\n".join(under), (0.5, 1), (0, 4), "axes fraction", "offset points", ha="center", size=8.5, color=GREY
    )
    axes.set_title(fill(chart.title, 70 if wide else 50), pad=6 + 11 * len(under))
    axes.set(xlabel=chart.x_label, ylabel=fill(chart.y_label, 42))
    if key:
        handles, labels = [handle for handle, _ in key], [fill(label, 30 if wide else 28) for _, label in key]
        if wide:
            axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1))
        else:
            axes.figure.legend(handles, labels, loc="outside lower center", ncols=2)


def _with_bands(chart: Chart, low: float, high: float) -> Range:
    """A little wider, for the intervals of the points that are on the chart."""
    ends = finite(
        (each.y + side * each.margin)[(low <= each.y) & (each.y <= high)]
        for each in chart.series
        if each.margin is not None
        for side in (-1, 1)
    )
    ends = ends.clip(low - BAND_ROOM * (high - low), high + BAND_ROOM * (high - low))
    return ends.min(initial=low), ends.max(initial=high)


def paint_bars(axes: Axes, panel: Bars) -> None:
    names, lengths, texts = zip(*panel.bars, strict=True)
    places = range(len(names))
    axes.barh(places, lengths, 0.7, color=colour(6))
    axes.set_yticks(places, [fill(name, 40, max_lines=2) for name in names], size=9)
    axes.secondary_yaxis("right").set_yticks(places, texts, size=9)
    axes.set(title=panel.title, xlabel=panel.x_label, ylim=(len(names) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=all(isinstance(each, int) for each in lengths)))
    if panel.level:
        level = axes.axvline(panel.level.value, color=GREY, linewidth=1, dashes=(8, 3))
        axes.legend([level], [panel.level.label], loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)


def _scales(axes: Axes, chart: Chart) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    for axis, names in ((axes.xaxis, chart.x_names), (axes.yaxis, chart.y_names)):
        axis.set_major_formatter(lambda value, _: _tick(value))
        axis.set_minor_formatter(NullFormatter())
        if names:
            every = -(-len(names) // NAMED_TICKS)
            axis.set_ticks(list(names)[::every], [fill(name, 12, max_lines=3) for name in names.values()][::every])
    names_across = [len(each.get_text().partition("\n")[0]) for each in axes.get_xticklabels()] if chart.x_names else []
    if len(names_across) * max(names_across, default=0) > 60:
        for name in axes.get_xticklabels():
            name.set(rotation=25, ha="right", rotation_mode="anchor", size=9)
    if not (chart.x_names or chart.log_x or chart.is_sweep):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if not (chart.y_names or chart.log_y):
        axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    (left, right), (low, high) = chart.x_range, chart.y_range
    spare = 0.03 * (right - left) if chart.is_sweep or chart.x_names else 0
    if left < right:
        axes.set_xlim(left - spare, right + spare)
    if low < high:
        axes.set_ylim(low, high)


def _tick(value: float) -> str:
    return brief(value) if abs(value) >= 1e5 and float(f"{value:.3g}") == value else number(round(value, 14), 4)
