"""Line charts. This is the only file that knows plotext."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.base.text import brief, number
from tdtui.figures.chart import Chart
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import ABOVE, BELOW, CURVE

Floats = NDArray[np.float64]
_COLOURED = re.compile(r"\x1b\[([\d;]*)m|([^\x1b]+)")
_FIRST_CODE = 16


class Curve(NamedTuple):
    x: Floats
    y: Floats
    ink: str
    joined: bool = True
    letter: str = ""
    """Drawn along the curve, so that curves can be told apart without colour."""
    sign: str = ""
    """Drawn at each point, over everything else."""


class Drawn(NamedTuple):
    left: int
    """The column at which the curves begin."""
    clipped: bool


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


def _powers(exponents: list[float]) -> list[str]:
    return [brief(10.0**power) if -3 < power < 15 else f"1e{power:.0f}" for power in exponents]


def _scaled(values: Any, log: bool) -> Floats:
    """Where values lie along an axis. On a logarithmic one, zero lies far off its end."""
    return np.log10(np.maximum(values, 1e-300)) if log else np.asarray(values, np.float64)


def _y_axis(chart: Chart, rows: int) -> tuple[float, float, list[float], list[str]]:
    low, high = _widened(*_scaled(chart.y_range, chart.log_y))
    if not chart.log_y:
        low, high, ticks = even_scale(low, high, rows)
        return low, high, ticks, _labels(ticks)
    low, high = (math.floor(low), math.ceil(high)) if high - low < 2 else (low, high)
    ticks = round_ticks(low, high, max(2, rows // 2), whole=True)
    return low, high, ticks, _powers(ticks)


def draw_curves(canvas: Canvas, chart: Chart, curves: Sequence[Curve], x_ticks: bool = True) -> Drawn:
    """Draws curves, and the chart's level, on the chart's axes."""
    import plotext

    if canvas.width < 16 or canvas.height < 4:
        return Drawn(0, False)
    left, right = _widened(*_scaled(chart.x_range, chart.log_x))
    has_floor = canvas.height > 9
    low, high, y_ticks, y_labels = _y_axis(chart, canvas.height - x_ticks - has_floor)
    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(canvas.width, canvas.height)
    figure.theme("colorless")
    figure.axes(False, side=1)
    figure.axes(has_floor, axis=0, side=0)
    ticks = list(chart.x_names) or round_ticks(left, right, max(2, canvas.width // 10), not chart.is_sweep)
    names = [canvas.look.spell(name) for name in chart.x_names.values()] or (_powers if chart.log_x else _labels)(ticks)
    figure.ruler("y").lim(low, high).alignment(lim="edge").ticks(y_ticks, y_labels)
    figure.ruler("x").lim(left, right).ticks(*((ticks, names) if x_ticks else ([], [])))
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
    placed = [
        curve._replace(x=_scaled(curve.x[kept], chart.log_x), y=_scaled(curve.y[kept], chart.log_y))
        for curve in curves
        if (kept := np.isfinite(curve.x) & np.isfinite(curve.y)).any()
    ]
    ascii_only, spell = canvas.look.ascii, canvas.look.spell
    points = min(canvas.width, 40 + canvas.width // 4)
    for curve in placed:
        if not curve.joined and not curve.sign:
            draw(*thinned(curve.x, curve.y, points), "." if ascii_only else "braille", curve.ink)
    if chart.level is not None:
        draw(np.array([left, right]), _scaled([chart.level.value] * 2, chart.log_y), spell("╌"), "good", True)
    for x, y, ink, _, letter, _ in (curve for curve in reversed(placed) if curve.joined):
        draw(*thinned(x, y, points), (letter.lower() or spell(CURVE)) if ascii_only else "braille", ink, joined=True)
        for off_scale, edge, sign in ((y < low, low, BELOW), (y > high, high, ABOVE)):
            _, spaced = np.unique(((x[off_scale] - left) / (right - left) * canvas.width) // 3, return_index=True)
            draw(x[off_scale][spaced], np.full(len(spaced), edge), spell(sign), ink)
    lettered = [curve for curve in placed if curve.letter]
    for place, (x, y, ink, _, letter, _) in enumerate(lettered):
        repeats = 2 if canvas.width < 100 or len(lettered) > 5 else 3
        at = x[0] + (x[-1] - x[0]) * (np.arange(repeats) + (place + 0.7) / (len(lettered) + 0.4)) / repeats
        draw(at, np.interp(at, x, y), letter, f"{ink} bold")
    for curve in placed:
        if curve.sign:
            draw(curve.x, curve.y, spell(curve.sign), f"{curve.ink} bold")
    _copy(figure.build().string(), canvas, inks)
    clipped = any(curve.y.min() < low or curve.y.max() > high for curve in placed if not curve.sign)
    return Drawn(max(map(len, y_labels), default=0) + 1, clipped)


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
