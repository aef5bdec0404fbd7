"""Each episode's return and length, in bounded memory."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from tdtui.worlds.dynamics import Floats, Ints

KEPT = 1_000_000
"""Episodes kept one by one on screen. Later ones only go into the bins."""
MOST_KEPT = 50_000_000
BINS = 2048
_FOLDS = (np.add, np.minimum, np.maximum, np.add)
_EMPTY = np.array([[0], [np.inf], [-np.inf], [0]])


class Bins(NamedTuple):
    """The whole history in runs of episodes. Each field has one value for each run."""

    episodes: Floats
    """The number of the last episode in it."""
    size: Floats
    mean_return: Floats
    lowest: Floats
    highest: Floats
    mean_length: Floats
    steps: Floats
    """Steps taken by its end."""


class History:
    def __init__(self) -> None:
        self.count = 0
        self.kept = 0
        self.width = 1
        self.folded: Floats = np.repeat(_EMPTY, BINS, 1)
        """Rows: sum of returns, lowest return, highest return, sum of lengths. Each bin holds `width` episodes."""
        self._returns: Floats = np.empty(KEPT)
        self._lengths: Ints = np.empty(KEPT, np.int32)

    @property
    def returns(self) -> Floats:
        return self._returns[: self.kept]

    @property
    def lengths(self) -> Ints:
        return self._lengths[: self.kept]

    def reserve(self, episodes: int) -> None:
        if episodes > len(self._returns):
            self._returns, self._lengths = _grown(self.returns, episodes), _grown(self.lengths, episodes)

    def add(self, returns: Floats, lengths: Ints) -> None:
        if not len(returns):
            return
        if self.kept == self.count:
            room = min(len(returns), len(self._returns) - self.kept)
            self._returns[self.kept : self.kept + room] = returns[:room]
            self._lengths[self.kept : self.kept + room] = lengths[:room]
            self.kept += room
        while self.count + len(returns) > BINS * self.width:
            halves = [fold(row[::2], row[1::2]) for fold, row in zip(_FOLDS, self.folded, strict=True)]
            self.folded = np.hstack([halves, np.repeat(_EMPTY, BINS // 2, 1)])
            self.width *= 2
        first = self.count // self.width
        edges = np.maximum(np.arange(first * self.width - self.count, len(returns), self.width), 0)
        for fold, row, values in zip(_FOLDS, self.folded, (returns, returns, returns, lengths), strict=True):
            bins = row[first : first + len(edges)]
            fold(bins, fold.reduceat(values, edges), out=bins)
        self.count += len(returns)

    def bins(self) -> Bins:
        used = -(-self.count // self.width)
        total, lowest, highest, length = self.folded[:, :used].copy()
        episodes = np.minimum(np.arange(1.0, used + 1) * self.width, self.count)
        size = np.diff(episodes, prepend=0)
        return Bins(episodes, size, total / size, lowest, highest, length / size, np.cumsum(length))

    def recent(self, episodes: int = 100) -> tuple[int, float, float]:
        """How many of the latest episodes were averaged (about `episodes`), their mean return and mean length."""
        if self.kept == self.count:
            returns, lengths = self.returns[-episodes:], self.lengths[-episodes:]
            return (len(returns), float(returns.mean()), float(lengths.mean())) if self.count else (0, np.nan, np.nan)
        bins = self.bins()
        size = bins.size[-2:]
        shares = size / size.sum()
        return int(size.sum()), float(shares @ bins.mean_return[-2:]), float(shares @ bins.mean_length[-2:])

    def copy(self) -> "History":
        twin = copy(self)
        twin.folded = self.folded.copy()
        twin._returns, twin._lengths = (
            _grown(self.returns, len(self._returns)),
            _grown(self.lengths, len(self._returns)),
        )
        return twin

    def capture(self) -> tuple[int, int, Floats]:
        return self.count, self.width, self.folded.copy()

    def restore(self, captured: tuple[int, int, Floats]) -> None:
        self.count, self.width, self.folded = captured[0], captured[1], captured[2].copy()
        self.kept = min(self.kept, self.count)


def _grown(values: Any, size: int) -> Any:
    grown = np.empty(size, values.dtype)
    grown[: len(values)] = values
    return grown
