"""Means over seeds, their uncertainty, and what can be said of them."""

import shlex
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tdtui.base.files import PathLike, write_csv
from tdtui.base.option import shown
from tdtui.experiments.experiment import Experiment
from tdtui.learning.settings import OPTIONS, SYMBOLS, Settings, as_flags, checked
from tdtui.worlds.dynamics import Floats, Ints


@dataclass(frozen=True)
class Moments:
    """The mean and spread of the rows seen so far, in memory that does not grow with them."""

    count: int = 0
    mean: Floats = field(default_factory=lambda: np.zeros(0))
    squares: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, rows: Any) -> "Moments":
        mean = rows.mean(0)
        deviations = rows - mean
        return cls(len(rows), mean, np.einsum("i...,i...->...", deviations, deviations))

    def __add__(self, other: "Moments") -> "Moments":
        if not self.count:
            return other
        count, gap = self.count + other.count, other.mean - self.mean
        squares = self.squares + other.squares + gap**2 * (self.count * other.count / count)
        return Moments(count, self.mean + gap * (other.count / count), squares)

    @property
    def stderr(self) -> Floats:
        """Zero with one row, whose spread is not known."""
        return np.sqrt(self.squares / max(1, self.count - 1) / max(1, self.count))

    @property
    def margin(self) -> Floats:
        """Half of Student's 95% interval for the mean."""
        from scipy.special import stdtrit

        return self.stderr * stdtrit(self.count - 1, 0.975) if self.count > 1 else self.mean + np.inf


@dataclass(frozen=True)
class Result:
    """One method at one point of the sweeps."""

    settings: Settings
    returns: Moments = field(default_factory=Moments)
    curve: Moments = field(default_factory=Moments)
    """The metric over training."""
    summary: Moments = field(default_factory=Moments)
    """Each run's mean of the metric: over all of training, and over its last fifth."""
    steps: int = 0
    problem: str = ""
    """Why it has no figures: one of its seeds diverged."""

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
    def measured(self) -> bool:
        return self.summary.count > 0 and not self.problem

    def __add__(self, other: "Result") -> "Result":
        if self.problem or other.problem:
            return Result(self.settings, steps=self.steps + other.steps, problem=self.problem or other.problem)
        returns, curve, summary = self.returns + other.returns, self.curve + other.curve, self.summary + other.summary
        return Result(self.settings, returns, curve, summary, self.steps + other.steps)


@dataclass(frozen=True, eq=False)
class Comparison:
    experiment: Experiment
    results: tuple[Result, ...]
    done: int = 0
    """Runs finished so far, over all results."""

    @property
    def total(self) -> int:
        return self.experiment.runs * len(self.results)

    @property
    def steps(self) -> int:
        return sum(result.steps for result in self.results)

    @cached_property
    def episodes(self) -> Ints:
        """Where each result's curve has its values."""
        return self.experiment.measured_after(self.results[0].settings.episodes)

    @cached_property
    def varied(self) -> list[str]:
        """The settings in which the results differ. Decays are named only where nothing else tells two apart."""
        arms = [result.settings for result in self.results]
        names = [name for name in OPTIONS if len({arm[name] for arm in arms if name in arm.names()}) > 1]
        plain = [name for name in names if not name.endswith(("_decay", "_min"))]
        return plain if len({(arm.method, *(arm[name] for name in plain)) for arm in arms}) == len(arms) else names

    def label(self, result: Result, leaving_out: str = "") -> str:
        settings = result.settings
        words = [
            f"{SYMBOLS.get(name, name)}={shown(settings[name])}"
            for name in self.varied
            if name != leaving_out and name in settings.names()
        ]
        alone = words and len({each.method for each in self.results}) == 1
        return " ".join(words if alone else [settings.algorithm.title, *words])

    def ranked(self, late: bool = False) -> list[Result]:
        """Best first, by the mean over all of training or over its last fifth."""
        sign = -1 if self.experiment.measure().higher_is_better else 1
        return sorted(self.results, key=lambda each: sign * each.summary.mean[int(late)] if each.measured else np.inf)

    def winner(self, late: bool = False) -> Result | None:
        """The best result, unless its 95% interval overlaps another's."""
        ranked, at = [result.summary for result in self.ranked(late) if result.measured], int(late)
        if len(ranked) < 2 or self.done < self.total:
            return None
        best = ranked[0]
        apart = all(abs(best.mean[at] - other.mean[at]) > best.margin[at] + other.margin[at] for other in ranked[1:])
        return self.ranked(late)[0] if apart else None

    def verdict(self, late: bool = False) -> str:
        if winner := self.winner(late):
            return f"{self.label(winner)} is ahead: its 95% interval overlaps no other."
        if sum(result.measured for result in self.results) < 2 or self.done < self.total:
            return ""
        return (
            "One seed cannot tell them apart."
            if self.experiment.runs == 1
            else "Too close to call: the 95% intervals overlap."
        )

    def command(self) -> str:
        """The command line that gives these results."""
        experiment, world = self.experiment, self.experiment.world
        words = ["tdtui", "compare", "EDITED.map" if world.edited else world.name]
        for key, value in world.env_args.items():
            words += ["--env-arg", f"{key}={value!r}"]
        for method in experiment.contenders():
            words += ["--method", method]
        words += ["--runs", str(experiment.runs), *as_flags(dict(sorted(checked(experiment.given).items())))]
        for name, values in experiment.checked_sweeps().items():
            words += ["--sweep", f"{name}={','.join(map(shown, values))}"]
        return shlex.join([*words, "--metric", experiment.metric] if experiment.metric else words)

    def as_json(self) -> dict[str, Any]:
        winner = self.winner()
        return {
            "world": self.experiment.world.name,
            "runs": self.experiment.runs,
            "steps": self.steps,
            "metric": self.experiment.measure().name,
            "metric_episodes": self.episodes,
            "winner": winner and self.label(winner),
            "command": self.command(),
            "results": [
                {
                    "method": result.method,
                    "label": self.label(result),
                    "settings": result.settings.as_dict(),
                    "runs": result.returns.count,
                    "mean_returns": result.mean_returns,
                    "stderr": result.stderr,
                    "metric_mean": result.curve.mean,
                    "metric_stderr": result.curve.stderr,
                    **{
                        name: {"mean": result.summary.mean[at], "margin": result.summary.margin[at]}
                        if result.measured
                        else None
                        for at, name in enumerate(("overall", "late"))
                    },
                    "diverged": result.problem or None,
                }
                for result in self.results
            ],
        }

    def write_csv(self, path: PathLike) -> None:
        metric = self.experiment.measure().name
        extra = [] if metric == "return" else [f"mean_{metric}", f"stderr_{metric}"]
        names = [name for name in OPTIONS if len({result.settings[name] for result in self.results}) > 1]

        def rows(result: Result) -> Any:
            curve = dict(
                zip(self.episodes.tolist(), zip(result.curve.mean, result.curve.stderr, strict=True), strict=False)
            )
            for episode, values in enumerate(zip(result.mean_returns, result.stderr, strict=True), 1):
                measured = curve.get(episode, ("", "")) if extra else ()
                own = (result.settings[name] for name in names)
                yield [result.method, *own, result.returns.count, episode, *values, *measured]

        header = ["method", *names, "runs", "episode", "mean_return", "stderr", *extra]
        write_csv(path, header, (row for result in self.results for row in rows(result)))
