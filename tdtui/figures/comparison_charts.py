"""The charts of a comparison: its curves over training, or its sweep."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tdtui.base.option import shown
from tdtui.experiments.labels import symbol
from tdtui.experiments.results import Comparison, Result
from tdtui.figures.chart import LETTERS, Chart, Point, Range, Series, finite, readable_range


class Drawn(NamedTuple):
    chart: Chart
    places: dict[int, int]
    """The series of each result that is drawn, by the result's `id`."""


def span(comparison: Comparison, late: bool) -> str:
    return "the last fifth" if late else f"all {comparison.results[0].settings.episodes:,} episodes"


def comparison_chart(
    comparison: Comparison, late: bool = False, as_curves: bool = False, quoted: Iterable[Result] = ()
) -> Drawn:
    """`quoted` are results that a caption speaks of: they are always drawn, and in a sweep never clipped."""
    metric = comparison.experiment.measure().title
    swept = list(comparison.experiment.checked_sweeps())[-1] if comparison.experiment.sweeps else ""
    if swept and not as_curves:
        groups: dict[str, list[Result]] = {}
        for result in comparison.results:
            groups.setdefault(comparison.label(result, leaving_out=swept), []).append(result)
        points = comparison.experiment.checked_sweeps()[swept]
        numeric = isinstance(points[0], float) and len(points) > 1
        points = points if isinstance(points[0], str) else sorted(points)
        places = {point: float(point if numeric else place) for place, point in enumerate(points)}
        sign = 1 if comparison.experiment.measure().higher_is_better else -1

        def point(result: Result) -> Point:
            return places[result.settings[swept]], float(result.summary.mean[int(late)])

        series = []
        for place, (label, results) in enumerate(list(groups.items())[: len(LETTERS)]):
            pairs = sorted(point(each) for each in results if each.measured)
            x, y = np.reshape(pairs, (-1, 2)).T
            series.append(Series(x, y, label, place, top=max(pairs, key=lambda each: sign * each[1], default=None)))
        chart = Chart(
            f"Mean {metric} over {span(comparison, late)}, by {swept}",
            symbol(swept),
            f"Mean {metric}",
            series,
            (min(places.values()), max(places.values())),
            _sweep_range(series, sign),
            x_names={} if numeric else {place: shown(point) for point, place in places.items()},
            is_sweep=True,
        )
        drawn = {id(result): place for place, group in enumerate(groups.values()) for result in group}
        return Drawn(chart.including(map(point, quoted)), drawn)
    best = {id(result) for result in [*comparison.ranked(late)[:8], *quoted]}
    results = [result for result in comparison.results if id(result) in best][: len(LETTERS)]
    episodes = comparison.episodes.astype(np.float64)
    edges = np.arange(0, len(episodes), -(-len(episodes) // 60))
    sizes = np.diff(edges, append=len(episodes))
    series = [
        Series(
            np.add.reduceat(episodes, edges) / sizes,
            np.add.reduceat(each.curve.mean, edges) / sizes,
            comparison.label(each),
            place,
        )
        for place, each in enumerate(results)
        if each.measured
    ]
    ranges = (0, episodes[-1]), readable_range([each.y for each in series])
    chart = Chart(f"Mean {metric}, by episode", "Episode", f"Mean {metric}", series, *ranges)
    return Drawn(chart, {id(result): place for place, result in enumerate(results)})


def _sweep_range(series: Sequence[Series], sign: int) -> Range:
    """A setting at which a method collapses runs off the edge, but never a curve's best point."""
    values = sign * finite(each.y for each in series)
    if not len(values):
        return 0, 1
    best, middle, worst = np.percentile(values, [100, 35, 0])
    reach = max(2 * (best - middle), 1.5 * abs(best) if sign > 0 else 0)
    if best - worst > 1.5 * reach:
        worst = min(best - reach, *(sign * each.top[1] for each in series if each.top))
    low, high = sorted((sign * (best + 0.04 * (best - worst)), sign * (worst - 0.02 * (best - worst))))
    return low, high
