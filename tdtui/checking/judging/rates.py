"""Finds the step sizes that explain a list of updates, given that each is `base + alpha * slope`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdtui.base.text import number
from tdtui.worlds.dynamics import Flags, Floats, Ints

ONE_OVER_N = "1/N"


class Clues(NamedTuple):
    """What a step size could depend on, for each update."""

    variables: list[Floats]
    visits: list[Ints]
    """Ways to count the visits so far, this one included."""
    entries: Ints
    precision: float
    blur: float = 0.0

    def take(self, kept: Ints) -> "Clues":
        variables, visits = [each[kept] for each in self.variables], [each[kept] for each in self.visits]
        return Clues(variables, visits, self.entries[kept], self.precision, self.blur)


class Rates(NamedTuple):
    alpha: Floats
    law: str
    fits: Flags


def close(value: Floats, other: Floats, size: Floats, precision: float) -> Flags:
    """`size` is that of the numbers that were added up, whose rounding errors remain."""
    return np.abs(value - other) <= precision * (size + np.abs(other)) + 1e-300


def commonest(values: Floats) -> float:
    """The middle of the largest cluster of nearly equal positive values."""
    ordered = np.sort(values)
    ends = np.searchsorted(ordered, ordered * 1.0005, "right")
    start = int(np.argmax(ends - np.arange(len(ordered))))
    return float(ordered[(start + ends[start]) // 2])


def tidy(value: float) -> float:
    """A solved setting as its author is likely to have typed it."""
    return next((short for digits in (2, 3, 4) if abs((short := float(f"{value:.{digits}g}")) - value) < 3e-6), value)


def fit_rates(base: Floats, slope: Floats, old: Floats, new: Floats, clues: Clues) -> Rates:
    """The law that explains most. A law is too rigid to fit by chance, so a wrong rule cannot borrow one."""
    size, solved = np.abs(base) + np.abs(old) + clues.blur, (new - base) / slope
    clear = (np.abs(new - base) > 300 * clues.precision * size) & (solved > 0) & (solved < 1.001)
    best = Rates(np.full(len(new), np.nan), "", np.zeros(len(new), np.bool_))
    for law, alpha in _laws(solved, clear, clues):
        fits = close(base + alpha * slope, new, size + np.abs(alpha * slope), clues.precision)
        if fits.all() or fits.sum() > 1.02 * best.fits.sum():
            best = Rates(alpha, law, fits)
            if fits.all():
                break
    return best


def _laws(solved: Floats, clear: Flags, clues: Clues) -> Iterator[tuple[str, Floats]]:
    if clear.any():
        yield "", np.full(len(solved), tidy(commonest(solved[clear])))
    for visits in clues.visits:
        yield ONE_OVER_N, 1 / visits
    for values in clues.variables:
        yield "", values
    if clear.mean() > 0.5 and clear.sum() > 20:
        for law, key in (("", np.arange(len(solved))), *(("falls with visits", each) for each in clues.visits)):
            if (alpha := _falling(solved, clear, key)) is not None:
                yield law, alpha
        # An entry may have been visited before the watching began.
        unseen = np.zeros(clues.entries.max() + 1)
        unseen[clues.entries[clear][::-1]] = np.round(1 / solved - clues.visits[0])[clear][::-1].clip(0, 9)
        yield ONE_OVER_N, 1 / (clues.visits[0] + unseen[clues.entries])


def _falling(solved: Floats, clear: Flags, key: Ints) -> Floats | None:
    """The solved step sizes, if they never rise with `key`. A running median passes such a series and drops strays."""
    order = np.argsort(key, kind="stable")
    known = order[clear[order]]
    padded = np.pad(solved[known], 2, "edge")
    smooth = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 5))[:, 2]
    if (smooth[1:] > smooth[:-1] * 1.01).any():
        return None
    alpha = np.empty(len(solved))
    alpha[order] = smooth[(np.cumsum(clear[order]) - 1).clip(0)]
    # A change too small to solve well only has to be in keeping with its neighbours.
    return np.where(clear | np.isnan(solved), alpha, np.clip(solved, alpha / 2, alpha))


def decay_of(values: Floats, episodes: Ints, steps: Ints, blur: float = 1e-4) -> str:
    """How a setting changes, in words. `episodes` and `steps` say when it had each value; less than `blur` is none."""
    first, last = values[0], values[-1]
    if abs(last - first) <= blur * first:
        return ""
    moving = np.abs(values - last) > blur * last
    reach = f"{number(last, 3)} when last seen"
    for unit, times in (("episode", episodes), ("step", steps)):
        gaps, kept = np.diff(times[moving]), values[moving]
        if not (gaps > 0).any() or not np.allclose(np.diff(kept)[gaps == 0], 0, atol=blur * first / 10):
            continue
        ratios = (kept[1:] / kept[:-1])[gaps > 0] ** (1 / gaps[gaps > 0])
        changes = np.diff(kept)[gaps > 0] / gaps[gaps > 0]
        spreads = [np.std(each[1:]) / abs(np.mean(each)) if len(each) > 2 else 1 for each in (1 - ratios, changes)]
        if spreads[0] <= min(spreads[1], 1e-4):
            return f"× {number(np.median(ratios), 6)} each {unit}, {reach}"
        if spreads[1] <= 1e-4:
            return f"{np.median(changes):+.4g} each {unit}, {reach}"
    return f"{'falls' if last < first else 'rises'}, {reach}"
