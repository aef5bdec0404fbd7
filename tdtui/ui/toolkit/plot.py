"""Line charts. This is the only file that knows plotext."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdtui.base.text import brief, number
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.worlds.dynamics import Floats

_COLOURED = re.compile(r"\x1b\[([\d;]*)m|([^\x1b]+)")
_FIRST_CODE = 16


@dataclass(frozen=True)
class Curve:
    x: Floats
    y: Floats
    ink: str
    joined: bool = True
    letter: str = ""
    """Drawn along the curve, so that curves can be told apart without colour."""


@dataclass(frozen=True)
class Chart:
    curves: Sequence[Curve] = ()
    x_range: tuple[float, float] = (0, 1)
    y_range: tuple[float, float] = (0, 1)
    """Where a line is outside it, small arrows along the edge say so."""
    level: float | None = None
    """A dashed line across the chart."""
    x_names: dict[float, str] = field(default_factory=dict)
    """Ticks to use in place of round ones."""
    whole_x: bool = True


def round_ticks(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten: as many as fit, and at least two."""
    power = 10.0 ** math.floor(math.log10((high - low) / max(2, most)))
    ticks: list[float] = []
    for factor in (0.5, 1, 2, 5, 10, 20):
        step = max(1.0, power * factor) if whole else power * factor
        spaced = [count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        if len(spaced) < 2 <= len(ticks):
            break
        ticks = spaced
        if len(ticks) <= most:
            break
    return ticks


def even_scale(low: float, high: float, rows: int) -> tuple[float, float, list[float]]:
    """A range around `low` to `high` in which round ticks are a whole number of rows apart, and those ticks."""
    finest = (high - low) / (rows - 1)
    power = 10.0 ** math.floor(math.log10(finest))
    steps = [power * factor for factor in (1, 2, 2.5, 5, 10, 20, 25, 50, 100)]
    spacings = [(step, apart) for step in steps if (apart := int(step / finest + 1e-9)) >= 1 + (rows > 5)]

    def drawback(spacing: tuple[float, int]) -> float:
        """Wasted height, and ticks that are too few or too many."""
        return spacing[0] / spacing[1] / finest + 0.4 * abs(math.log(spacing[1] / max(2, rows / 5)))

    step, apart = min(spacings, key=drawback)
    row = step / apart
    # What is spare goes to the side away from zero.
    if abs(low) < abs(high):
        low = (math.floor(low / row + 0.5) - 0.5) * row
    else:
        low = (math.ceil(high / row - 0.5) + 0.5 - rows) * row
    high = low + rows * row
    return low, high, [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def thinned(x: Floats, y: Floats, columns: int) -> tuple[Floats, Floats]:
    """At most two points for each column: its lowest and its highest."""
    if len(x) <= 2 * columns:
        return x, y
    size = -(-len(x) // columns)
    groups = np.pad(y, (0, -len(y) % size), mode="edge").reshape(-1, size)
    offsets = np.arange(len(groups)) * size
    kept = np.unique(np.concatenate([offsets + groups.argmin(1), offsets + groups.argmax(1), [0, len(x) - 1]]))
    return x[kept], y[kept]


def _with_crossings(x: Floats, y: Floats, edges: tuple[float, float]) -> tuple[Floats, Floats]:
    """The line with a point wherever it crosses an edge, so that it leaves the chart at its true slope."""
    for edge in edges:
        at = np.flatnonzero((y[:-1] < edge) != (y[1:] < edge))
        crossings = x[at] + (x[at + 1] - x[at]) * (edge - y[at]) / (y[at + 1] - y[at])
        x, y = np.insert(x, at + 1, crossings), np.insert(y, at + 1, edge)
    return x, y


def _labels(ticks: list[float]) -> list[str]:
    short = [brief(tick) if abs(tick) >= 1000 else number(round(tick, 12), 4) for tick in ticks]
    return short if len(set(short)) == len(short) else [number(round(tick, 12), 8) for tick in ticks]


def _widened(low: float, high: float) -> tuple[float, float]:
    if not (math.isfinite(low) and math.isfinite(high)):
        return 0, 1
    margin = max(abs(high) * 0.1, 0.5) if high - low <= 1e-6 * max(abs(low), abs(high), 1e-3) else 0
    return low - margin, high + margin


def draw_chart(canvas: Canvas, chart: Chart) -> None:
    import plotext

    if canvas.width < 16 or canvas.height < 4:
        return
    (left, right), (low, high) = _widened(*chart.x_range), _widened(*chart.y_range)
    has_floor = canvas.height > 9
    rows = canvas.height - 1 - has_floor
    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(canvas.width, canvas.height)
    figure.theme("colorless")
    figure.axes(False, side=1)
    figure.axes(has_floor, axis=0, side=0)
    low, high, y_ticks = even_scale(low, high, rows)
    x_ticks = list(chart.x_names) or round_ticks(left, right, max(2, canvas.width // 10), chart.whole_x)
    figure.ruler("y").lim(low, high).alignment(lim="edge").ticks(y_ticks, _labels(y_ticks))
    figure.ruler("x").lim(left, right).ticks(x_ticks, list(chart.x_names.values()) or _labels(x_ticks))
    inks: list[str] = []

    def draw(x: Any, y: Any, symbol: str, ink: str, joined: bool = False) -> None:
        if ink not in inks:
            inks.append(ink)
        if joined:
            x, y = _with_crossings(x, y, (low, high))
        inside = np.flatnonzero((low <= y) & (y <= high))
        if len(inside):
            marker = plotext.marker(symbol, plotext.pixel(foreground=_FIRST_CODE + inks.index(ink)))
            signal = figure.signal(x[inside].tolist(), y[inside].tolist(), marker=marker).lines(joined)
            for before_gap in np.flatnonzero(np.diff(inside) > 1).tolist() if joined else ():
                signal.line(before_gap + 1, False)
            figure.draw(signal)

    # plotext aborts the whole process on a NaN.
    finite = [(curve, np.isfinite(curve.x) & np.isfinite(curve.y)) for curve in chart.curves]
    curves = [(curve, curve.x[kept], curve.y[kept]) for curve, kept in finite if kept.any()]
    ascii_only = canvas.look.ascii
    points = min(canvas.width, 40 + canvas.width // 4)
    for curve, x, y in (each for each in curves if not each[0].joined):
        draw(*thinned(x, y, points), "." if ascii_only else "braille", curve.ink)
    if chart.level is not None and low <= chart.level <= high:
        draw(np.array([left, right]), np.full(2, chart.level), "-" if ascii_only else "╌", "good", True)
    for curve, x, y in (each for each in reversed(curves) if each[0].joined):
        symbol = (curve.letter.lower() or "*") if ascii_only else "braille"
        draw(*thinned(x, y, points), symbol, curve.ink, joined=True)
        for off_scale, edge, sign in ((y < low, low, "▼"), (y > high, high, "▲")):
            _, spaced = np.unique(((x[off_scale] - left) / (right - left) * canvas.width) // 3, return_index=True)
            if len(spaced):
                draw(x[off_scale][spaced], np.full(len(spaced), edge), canvas.look.spell(sign), curve.ink)
    lettered = [each for each in curves if each[0].letter]
    for place, (curve, x, y) in enumerate(lettered):
        repeats = 2 if canvas.width < 100 or len(lettered) > 5 else 3
        at = x[0] + (x[-1] - x[0]) * (np.arange(repeats) + (place + 0.7) / (len(lettered) + 0.4)) / repeats
        draw(at, np.interp(at, x, y), curve.letter, f"{curve.ink} bold")
    _copy(figure.build().string(), canvas, inks)


def _copy(picture: str, canvas: Canvas, inks: list[str]) -> None:
    """plotext was given a colour number for each ink; this turns them back."""
    for y, row in enumerate(picture.splitlines()):
        x, ink = 0, ""
        for code, text in _COLOURED.findall(row):
            if not text:
                ink = inks[int(code.split(";")[2]) - _FIRST_CODE] if code.startswith("38;5;") else ""
            elif ink:
                x = canvas.put(x, y, text, ink)
            else:
                for label, rule, blank in re.findall(r"([^\s\u2500-\u257f]+)|([\u2500-\u257f]+)|(\s+)", text):
                    x = canvas.put(x, y, label or rule or blank, "dim" if label else "faint" if rule else "")
