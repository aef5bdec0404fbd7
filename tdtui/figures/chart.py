"""A chart as data, which a pane and a file both draw, and the choice of its scale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LETTERS = "ABCDEFGHIJKL"
Range = tuple[float, float]
Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    x: Floats
    y: Floats
    label: str = ""
    place: int = 0
    """Gives it its letter, colour and dashes."""
    margin: Floats | None = None
    """Half of the 95% interval at each point."""
    top: Point | None = None
    """Its best point, in a sweep."""
    joined: bool = True


class Level(NamedTuple):
    """An exact value, drawn across the chart."""

    value: float
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series] = ()
    x_range: Range = (0, 1)
    y_range: Range = (0, 1)
    """A series may run off it."""
    dots: Series | None = None
    """The single values that the one series is a mean of."""
    level: Level | None = None
    notes: Sequence[str] = ()
    """What else a reader needs, the most important first."""
    x_names: Mapping[float, str] = field(default_factory=dict)
    """Ticks to use in place of round ones."""
    is_sweep: bool = False
    """Whether x is a setting, and not a count of episodes or steps."""
    log_x: bool = False
    log_y: bool = False
    pinned: Sequence[Point] = ()
    events: Sequence[Level] = ()
    """Each is drawn upright, at its x."""
    y_names: Mapping[float, str] = field(default_factory=dict)
    """Where y is a choice and not an amount. Only files draw these, and the arrows."""
    arrows: Sequence[tuple[float, float, float]] = ()
    """Each stands at an x, and points from one y to another."""

    def including(self, points: Iterable[Point]) -> "Chart":
        """This chart with these points marked, and on a scale that clips none of them."""
        pinned = (*self.pinned, *(point for point in points if np.isfinite(point).all()))
        if not pinned:
            return self
        x, y = zip(*pinned, strict=True)
        x_range = min(self.x_range[0], *x), max(self.x_range[1], *x)
        y_range = min(self.y_range[0], *y), max(self.y_range[1], *y)
        return replace(self, x_range=x_range, y_range=y_range, pinned=pinned)

    @property
    def off_scale(self) -> float | None:
        """The value that lies furthest off the chart, if any lies well off it."""
        values = finite(each.y for each in (*self.series, self.dots) if each is not None)
        if not len(values) or self.log_y:
            return None
        low, high = self.y_range
        under, over = low - values.min(), values.max() - high
        if max(under, over) <= 0.1 * (high - low):
            return None
        return float(values.min() if under > over else values.max())


def finite(curves: Iterable[Floats | Sequence[float]]) -> Floats:
    values = np.concatenate([np.zeros(0), *curves])
    return values[np.isfinite(values)]


def whole_range(curves: Iterable[Floats], including: Sequence[float] = ()) -> Range:
    values = finite([*curves, including])
    return _padded(values.min(), values.max()) if len(values) else (0, 1)


def readable_range(curves: Sequence[Floats], including: Sequence[float] = ()) -> Range:
    """A range in which the first, terrible episodes do not flatten the rest: they may run off its edge."""
    whole = finite([*curves, including])
    later = finite([*(curve[len(curve) // 5 :] for curve in curves), including])
    if not len(later):
        return 0, 1
    low, high = later.min(), later.max()
    slack = max(high - low, 0.4 * max(abs(low), abs(high))) or np.inf
    return _padded(max(whole.min(), low - slack), min(whole.max(), high + slack))


def score_range(curves: Sequence[Floats], including: Sequence[float] = ()) -> Range:
    """A policy that loops scores hundreds of times worse than any other, so the better ones set the scale."""
    scores = finite([*curves, including])
    if not len(scores):
        return 0, 1
    top, reach = scores.max(), max(3 * abs(scores.max()), 1.0)
    mostly_good = top - np.percentile(np.append(scores, top), 60) < reach
    return _padded(max(scores.min(), top - reach) if mostly_good else scores.min(), top)


def log_range(curves: Iterable[Floats], including: Sequence[float] = ()) -> Range:
    values = finite([*curves, including])
    positive = values[values > 0]
    return (float(positive.min() / 1.5), float(positive.max() * 1.5)) if len(positive) else (0.1, 1)


def _padded(low: float, high: float) -> Range:
    spare = 0.03 * (high - low)
    return float(low - spare if low else 0), float(high + spare)
