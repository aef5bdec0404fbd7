"""One arm's means over seeds, and their uncertainty, in memory that does not grow with the seeds."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tdtui.experiments.experiment import MARKS
from tdtui.experiments.metrics import Metric, Reading
from tdtui.experiments.trials import Arm
from tdtui.learning.settings import Settings
from tdtui.planning.score import ENDS, TIME_LIMIT
from tdtui.runs.truth import Truth
from tdtui.worlds.dynamics import Floats, Ints


@dataclass(frozen=True)
class Moments:
    """The mean and spread of each column of the rows seen so far."""

    count: int = 0
    mean: Floats = field(default_factory=lambda: np.zeros(0))
    squares: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, rows: Any) -> "Moments":
        mean = rows.mean(0)
        deviations = rows - mean
        return cls(len(rows), mean, np.einsum("i...,i...->...", deviations, deviations))

    def __add__(self, other: "Moments") -> "Moments":
        """Only the columns that both have are kept."""
        if not self.count:
            return other
        both = slice(min(len(self.mean), len(other.mean)))
        count, gap = self.count + other.count, other.mean[both] - self.mean[both]
        squares = self.squares[both] + other.squares[both] + gap**2 * (self.count * other.count / count)
        return Moments(count, self.mean[both] + gap * (other.count / count), squares)

    @property
    def stderr(self) -> Floats:
        """Zero with one row, whose spread is not known."""
        return np.sqrt(self.squares / max(1, self.count - 1) / max(1, self.count))

    @property
    def margin(self) -> Floats:
        """Half of Student's 95% interval for the mean. A spread that is only rounding counts as none."""
        if self.count < 2:
            return self.mean + np.inf
        from scipy.special import stdtrit

        stderr = self.stderr
        return np.where(stderr <= 1e-12 * np.abs(self.mean), 0, stderr) * stdtrit(self.count - 1, 0.975)


@dataclass(frozen=True, eq=False)
class Result:
    """One method at one point of the sweeps."""

    arm: Arm
    returns: Moments = field(default_factory=Moments)
    marks: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    curve: Moments = field(default_factory=Moments)
    """The metric at each of `marks`."""
    smooth: Moments = field(default_factory=Moments)
    """Each seed's curve as it is drawn: averaged down to at most MARKS points."""
    summary: Moments = field(default_factory=Moments)
    """Each seed's figure over all of training, and over its last fifth."""
    steps: int = 0
    ended: Counter[str] = field(default_factory=Counter)
    """How many of its training episodes ended in each way."""
    truth: Truth | None = None
    optimum: float | None = None
    problem: str = ""
    """Why it has no figures: one of its seeds diverged."""

    @classmethod
    def of(cls, metric: Metric, reading: Reading) -> "Result":
        arm, trials, curves = reading.arm, reading.trials, metric.read(reading)
        returns = Moments.of(trials.returns)
        curve = returns if curves is trials.returns else Moments.of(curves)
        smooth = curve if len(trials.marks) <= MARKS or arm.unit == "sweep" else Moments.of(_smoothed(curves))
        summary = Moments.of(np.stack(_summary(metric, arm, trials.marks, curves), 1))
        ended = Counter[str]()
        if trials.endings is not None:
            ended.update({way: int(trials.endings[arm.world.endings == way].sum()) for way in ENDS})
            ended[TIME_LIMIT] = trials.lengths.size - ended.total()
        exact = reading.truth, metric.optimum(arm)
        return cls(arm, returns, trials.marks, curve, smooth, summary, trials.steps, +ended, *exact)

    def __repr__(self) -> str:
        swept = "".join(f" {name}={value}" for name, value in self.arm.point.items())
        return f"<Result of {self.arm.contender}{swept}>"

    @property
    def settings(self) -> Settings:
        return self.arm.settings

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def mean_returns(self) -> Floats:
        return self.returns.mean

    @property
    def stderr(self) -> Floats:
        return self.returns.stderr

    @property
    def endings(self) -> dict[str, float]:
        """The share of its training episodes that ended in each way, the commonest first."""
        return {way: count / self.ended.total() for way, count in self.ended.most_common()}

    @property
    def measured(self) -> bool:
        return self.summary.count > 0 and bool(np.isfinite(self.summary.mean).all())

    @property
    def smooth_marks(self) -> Floats:
        """Where `smooth` has its values."""
        return (
            self.marks.astype(np.float64)
            if len(self.smooth.mean) == len(self.marks)
            else _smoothed(self.marks[None])[0]
        )

    def __add__(self, other: "Result") -> "Result":
        if self.problem or other.problem:
            return Result(self.arm, steps=self.steps + other.steps, problem=self.problem or other.problem)
        names = "returns", "smooth", "summary", "steps", "ended"
        added = {name: getattr(self, name) + getattr(other, name) for name in names}
        curve = added["returns"] if other.curve is other.returns else self.curve + other.curve
        return replace(other, curve=curve, **added)


def window(marks: int) -> int:
    """How many neighbouring values of a curve are drawn as one."""
    return -(-marks // MARKS)


def _smoothed(curves: Any) -> Floats:
    edges = np.arange(0, curves.shape[1], window(curves.shape[1]))
    return np.add.reduceat(curves, edges, 1, np.float64) / np.diff(edges, append=curves.shape[1])


def _summary(metric: Metric, arm: Arm, marks: Ints, curves: Floats) -> tuple[Floats, Floats]:
    if arm.unit == "sweep":
        return curves[:, -1], curves[:, -1]
    late = int(np.searchsorted(marks, marks[-1] - max(1, marks[-1] // 5), "right"))
    if metric.cumulative:
        return curves[:, -1] + 0.0, curves[:, -1] - (curves[:, late - 1] if late else 0.0)
    if arm.unit == "episode" and len(marks) == arm.budget:
        return curves.mean(1), curves[:, late:].mean(1)
    # Each mark stands for the training since the one before. There is no value until an episode has ended.
    weights = np.diff(marks, prepend=0) * ~np.isnan(curves)
    weighted = np.nan_to_num(curves) * weights
    with np.errstate(invalid="ignore"):
        return weighted.sum(1) / weights.sum(1), weighted[:, late:].sum(1) / weights[:, late:].sum(1)
