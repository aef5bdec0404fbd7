"""What came of an experiment, and what can be said of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdtui.base.files import PathLike, csv_text, write_csv
from tdtui.base.option import shown
from tdtui.base.plottable import Plottable
from tdtui.base.text import counted, number, percent
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.tally import Result
from tdtui.learning.settings import OPTIONS
from tdtui.planning.score import TIME_LIMIT, ending_names
from tdtui.worlds.dynamics import Ints

__all__ = ["Comparison", "Result"]

MOST_ENDINGS = 4
FEWEST = 4
"""Fewer seeds than this may all agree by luck, so that an interval of no width proves nothing."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Plottable):
    experiment: Experiment
    results: tuple[Result, ...]
    done: int = 0
    """Runs finished so far, over all results."""

    def __repr__(self) -> str:
        return f"<Comparison of {self.headline}. {self.verdict()}>"

    @property
    def total(self) -> int:
        return self.experiment.seeds * len(self.results)

    @property
    def steps(self) -> int:
        return sum(result.steps for result in self.results)

    @property
    def planned(self) -> bool:
        return self.experiment.unit == "sweep"

    @cached_property
    def episodes(self) -> Ints:
        """The episodes, or the steps, at which each learner's curve has its values."""
        return self.experiment.marks()

    @property
    def headline(self) -> str:
        experiment, arm = self.experiment, self.results[0].arm
        alone = f"{arm.settings.algorithm.title} on " if experiment.naming.one_method else ""
        size = f"{counted(experiment.runs, 'seed')} of {counted(arm.budget, arm.unit)} each"
        return f"{alone}{experiment.world.full_title}: {counted(len(self.results), 'plan') if self.planned else size}"

    def span(self, late: bool = False) -> str:
        """What a result's figure is taken over."""
        arm = self.results[0].arm
        return (
            "the last sweep" if self.planned else "the last fifth" if late else f"all {counted(arm.budget, arm.unit)}"
        )

    def label(self, result: Result) -> str:
        return self.experiment.naming.labels[result.arm]

    def other_settings(self, result: Result) -> str:
        """Those in which it differs from some other result, and that its label leaves out."""
        return self.experiment.naming.others[result.arm]

    @cached_property
    def distinct(self) -> list[Result]:
        return [result for result in self.results if result.arm in self.experiment.naming.distinct]

    @property
    def headings(self) -> tuple[str, str]:
        return ("at the end", "sweeps") if self.planned else (f"all {self.experiment.unit}s", "last fifth")

    def figures(self, result: Result) -> list[tuple[str, str]]:
        """Under each heading: a figure, and its 95% interval where it has one."""
        if not result.measured:
            missing = "diverged" if result.problem else "no episode ended" if result.summary.count else ""
            return [(missing, ""), ("", "")]
        summary = result.summary
        if self.planned:
            return [(number(summary.mean[0]), ""), (f"{result.steps:,}", "")]
        return [
            (number(mean, _digits_known(mean, margin)), f" ± {number(margin, 2)}" if summary.count > 1 else "")
            for mean, margin in zip(summary.mean, summary.margin, strict=True)
        ]

    def ranked(self, late: bool = False) -> list[Result]:
        """Best first, by the figure over all of training or over its last fifth."""
        sign = -1 if self.experiment.measure().higher_is_better else 1
        return sorted(self.distinct, key=lambda each: sign * each.summary.mean[int(late)] if each.measured else np.inf)

    def listed(self, late: bool = False) -> list[Result]:
        """Ranked, where the measure can rank them."""
        return self.distinct if self.objection else self.ranked(late)

    @cached_property
    def objection(self) -> str:
        """Why the best figure need not belong to the best method, if it need not."""
        if self.experiment.objection:
            return self.experiment.objection
        truths = [each.table[each.counted] for each in {id(it.truth): it.truth for it in self.results}.values() if each]
        if any(each.shape != truths[0].shape or not np.allclose(each, truths[0]) for each in truths):
            return "they converge to different values"
        return ""

    def _leaders(self, late: bool) -> list[Result]:
        """The best result and those that cannot be told from it. Empty where there is nothing to decide."""
        ranked, at = [result for result in self.ranked(late) if result.measured], int(late)
        if len(ranked) < 2 or self.done < self.total or self.objection:
            return []

        def apart(other: Result) -> bool:
            best, rival = ranked[0].summary, other.summary
            reach = 0.0 if self.planned else best.margin[at] + rival.margin[at]
            enough = self.planned or reach > 0 or best.count >= FEWEST
            return enough and abs(best.mean[at] - rival.mean[at]) > reach + 1e-9 * abs(best.mean[at])

        return [ranked[0], *(other for other in ranked[1:] if not apart(other))]

    def winner(self, late: bool = False) -> Result | None:
        """The best result, unless its 95% interval overlaps another's or the measure cannot rank them."""
        leaders = self._leaders(late)
        return leaders[0] if len(leaders) == 1 else None

    def verdict(self, late: bool = False) -> str:
        leaders, metric = self._leaders(late), self.experiment.measure().title
        if not leaders:
            settled = self.done == self.total and len(self.distinct) > 1
            return f"No winner by {metric}: {self.objection}." if settled and self.objection else ""
        if len(leaders) == 1:
            reason = f"in {metric}" if self.planned else f"over {self.span(late)}: its 95% interval overlaps no other"
            return f"{self.label(leaders[0])} is ahead {reason}."
        tied = "they" if len(leaders) == len(self.distinct) else f"the first {len(leaders)}"
        if self.planned:
            return f"No winner: {tied} have the same {metric}."
        if self.experiment.runs == 1:
            return "One seed cannot tell them apart."
        if any(each.summary.margin[int(late)] for each in leaders):
            methods = [{each.method for each in results} for results in (leaders, self.results)]
            if len(methods[0]) == 1 < len(methods[1]):
                return f"{leaders[0].settings.algorithm.title} is ahead, but its best settings' 95% intervals overlap."
            whose = "their" if len(leaders) == len(self.distinct) else "the leading"
            return f"Too close to call over {self.span(late)}: {whose} 95% intervals overlap."
        if self.experiment.runs < FEWEST:
            return "So few seeds cannot tell them apart."
        return f"No winner: {tied} have the same {metric} in every seed."

    def remarks(self, late: bool = False, to_score: str = "--metric greedy") -> list[str]:
        """What a reader of the verdict should also know."""
        remarks, other = [], self.winner(not late)
        if other is not self.winner(late):
            remarks.append(f"Over {self.span(not late)}, {self.label(other) if other else 'none'} is clearly ahead.")
        if diverged := [result for result in self.distinct if result.problem]:
            others = f", as did {len(diverged) - 1} more" if len(diverged) > 1 else ""
            remarks.append(f"{self.label(diverged[0])} diverged in a seed{others}. {diverged[0].problem}")
        if endings := self._endings(late):
            remarks.append(endings)
        metric = self.experiment.measure()
        if metric.remark and not (self.planned or self.objection):
            scores = not metric.from_tables and "greedy" in self.experiment.metrics()
            remarks.append(f"{metric.remark} {to_score} scores what was learned." if scores else metric.remark)
        return remarks

    def _endings(self, late: bool) -> str:
        """Nothing where all episodes end alike and well. Of many results, the first and the last listed."""
        results = [result for result in self.listed(late) if result.ended]
        ways = {way for result in results for way, share in result.endings.items() if share > 0.005}
        if ways in (set(), {"goal"}, {"end"}):
            return ""
        limit = " or ".join(sorted({counted(result.settings.max_steps, "step") for result in results}))
        if all(result.endings.keys() == {TIME_LIMIT} for result in results):
            return f"Every episode lasted to the limit of {limit}."
        names = ending_names(bool(ways & {"goal", "hole"}))

        def said(result: Result) -> str:
            shares = (f"{names.get(way, way)} {percent(share)}" for way, share in result.endings.items())
            return f"{self.label(result)}: {', '.join(shares)}."

        chosen = results if len(results) <= MOST_ENDINGS else [results[0], results[-1]]
        return " ".join(["How the training episodes ended.", *map(said, chosen)])

    def command(self) -> str:
        return self.experiment.command()

    def as_json(self) -> dict[str, Any]:
        winner = self.winner()
        return {
            "world": self.experiment.world.name,
            "runs": self.experiment.seeds,
            "steps": self.steps,
            "metric": self.experiment.measure().name,
            "unit": self.experiment.unit,
            "metric_episodes": None if self.planned else self.episodes,
            "winner": winner and self.label(winner),
            "verdict": self.verdict(),
            "command": self.command(),
            "results": [self._entry(result) for result in self.results],
        }

    def _entry(self, result: Result) -> dict[str, Any]:
        summary = result.summary
        figures = [{"mean": mean, "margin": margin} for mean, margin in zip(summary.mean, summary.margin, strict=True)]
        return {
            "method": result.method,
            "label": self.label(result),
            "settings": result.settings.as_dict(),
            "sweep": result.arm.point,
            "runs": summary.count,
            "steps": result.steps,
            "mean_returns": result.mean_returns,
            "stderr": result.stderr,
            "metric_mean": result.curve.mean,
            "metric_stderr": result.curve.stderr,
            **({"metric_sweeps": result.marks} if self.planned else {}),
            "overall": figures[0] if result.measured else None,
            "late": figures[1] if result.measured else None,
            "endings": result.endings,
            "diverged": result.problem or None,
        }

    def write_csv(self, path: PathLike) -> None:
        """A row for each result and episode, or for each mark where training is not counted in episodes."""
        metric, unit = self.experiment.measure().name, self.experiment.unit
        by_episode = unit == "episode"
        extra = [] if metric == "return" and by_episode else [f"mean_{metric}", f"stderr_{metric}"]
        names = [name for name in OPTIONS if len({arm.settings[name] for arm in self.experiment.arms()}) > 1]
        of_world = [name for name in self.results[0].arm.point if name not in OPTIONS]

        def rows(result: Result) -> Iterator[list[Any]]:
            own = [*(result.settings[name] for name in names), *(result.arm.point[name] for name in of_world)]
            lead = [*map(_cell, [result.method, *own]), result.summary.count]
            values = zip(result.curve.mean.tolist(), result.curve.stderr.tolist(), strict=True)
            curve = {
                mark: pair for mark, pair in zip(result.marks.tolist(), values, strict=True) if np.isfinite(pair[0])
            }
            if not by_episode:
                yield from ([*lead, mark, *pair] for mark, pair in curve.items())
                return
            for episode, returns in enumerate(zip(result.mean_returns, result.stderr, strict=True), 1):
                yield [*lead, episode, *returns, *curve.get(episode, ("", ""))[: len(extra)]]

        returns = ["mean_return", "stderr"] if by_episode else []
        header = ["method", *names, *map(csv_text, of_world), "runs", unit, *returns, *extra]
        write_csv(path, header, (row for result in self.results for row in rows(result)))


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float) else csv_text(shown(value))


def _digits_known(mean: float, margin: float) -> int:
    """Enough to reach the margin's first digit, so that two means which it parts never print alike."""
    return (
        int(np.clip(np.floor(np.log10(abs(mean))) - np.floor(np.log10(margin)) + 1, 4, 8))
        if mean and 0 < margin < np.inf
        else 4
    )
