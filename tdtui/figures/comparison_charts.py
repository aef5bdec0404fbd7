"""The charts of a comparison: its curves over training, or its sweep."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdtui.base.option import shown
from tdtui.base.text import number
from tdtui.experiments.labels import symbol
from tdtui.experiments.results import Comparison, Result
from tdtui.experiments.tally import Moments, window
from tdtui.figures.chart import (
    LETTERS,
    Chart,
    Level,
    Point,
    Range,
    Series,
    finite,
    log_range,
    readable_range,
    score_range,
    whole_range,
)
from tdtui.learning.settings import OPTIONS, SYMBOLS
from tdtui.worlds.dynamics import Floats

MOST_CURVES = 8
_X_LABELS = {"episode": "Episode", "step": "Time steps", "sweep": "Sweep"}


class Drawn(NamedTuple):
    chart: Chart
    places: dict[Result, int]
    """The series of each result that is drawn."""


def comparison_chart(
    comparison: Comparison, late: bool = False, as_curves: bool = False, quoted: Collection[Result] = ()
) -> Drawn:
    """`quoted` are results that a caption speaks of: they are always drawn, and in a sweep never clipped."""
    # A planner's last change says nothing: it is how the changes shrink that counts.
    shrinking = comparison.planned and comparison.experiment.measure().logarithmic
    if comparison.experiment.sweeps and not (as_curves or shrinking):
        return _sweep(comparison, late, quoted)
    return _curves(comparison, late, quoted)


def measure(comparison: Comparison) -> str:
    """What the figures are, as a heading."""
    title = comparison.experiment.measure().title
    return f"Mean {title}" if comparison.experiment.seeds > 1 else title[0].upper() + title[1:]


def _curves(comparison: Comparison, late: bool, quoted: Collection[Result]) -> Drawn:
    metric, unit = comparison.experiment.measure(), comparison.experiment.unit
    chosen = list(dict.fromkeys([*quoted, *comparison.listed(late)]))[: max(MOST_CURVES, len(quoted))][: len(LETTERS)]
    places = {result: place for place, result in enumerate(each for each in comparison.results if each in chosen)}
    series = [
        Series(result.smooth_marks, result.smooth.mean, comparison.label(result), place, _margin(result.smooth))
        for result, place in places.items()
    ]
    notes = _left_out(len(series), len(comparison.distinct))
    if not comparison.planned and (size := window(len(comparison.episodes))) > 1:
        notes.append(f"means of {size:,} episodes")
    curves, level = [each.y for each in series], _optimum(comparison)
    if metric.logarithmic:
        y_range = log_range(curves)
    elif level:
        y_range = score_range(curves, [level.value])
    elif metric.cumulative or metric.from_truth or comparison.planned or np.abs(finite(curves)).max(initial=0) <= 1:
        y_range = whole_range(curves, [0])
    else:
        y_range = readable_range(curves, [0] if finite(curves).min() >= 0 else [])
    log_x = metric.logarithmic and not comparison.planned
    end = max(1, *(each.steps for each in places)) if comparison.planned else comparison.results[0].arm.budget
    title = f"{measure(comparison)}, by {_X_LABELS[unit].lower()}"
    chart = Chart(title, _X_LABELS[unit], measure(comparison), series, (int(log_x), end), y_range, None, level, notes)
    return Drawn(replace(chart, log_x=log_x, log_y=metric.logarithmic, events=_changes(comparison)), places)


def _sweep(comparison: Comparison, late: bool, quoted: Collection[Result]) -> Drawn:
    """A curve for each set of results that differ only in the last swept setting."""
    metric, at = comparison.experiment.measure(), int(late)
    *_, (swept, values) = comparison.experiment.checked_sweeps().items()
    across = _positions(values)
    groups: dict[object, list[Result]] = {}
    for result in sorted(comparison.results, key=lambda each: across[each.arm.point[swept]]):
        groups.setdefault((result.arm.contender, *[*result.arm.point.values()][:-1]), []).append(result)
    kept = sorted(groups.values(), key=lambda group: not any(result in quoted for result in group))[: len(LETTERS)]
    drawn = [group for group in groups.values() if group in kept]
    sign = 1 if metric.higher_is_better else -1

    def point(result: Result) -> Point:
        return across[result.arm.point[swept]], float(result.summary.mean[at]) if result.measured else np.nan

    series = []
    for place, group in enumerate(drawn):
        measured = [result for result in group if result.measured]
        x, y = np.reshape([point(result) for result in measured], (-1, 2)).T
        margin = np.array([each.summary.margin[at] for each in measured]) if comparison.experiment.seeds > 1 else None
        best = point(measured[(sign * y).argmax()]) if measured and not comparison.objection else None
        label = comparison.experiment.naming.of_group([result.arm for result in group], swept)
        series.append(Series(x, y, label, place, margin, best))
    curves, level = [each.y for each in series], _optimum(comparison)
    y_range = log_range(curves) if metric.logarithmic else _sweep_range(series, sign, level)
    notes = _left_out(len(drawn), len(groups))
    if diverged := sum(bool(result.problem) for group in drawn for result in group):
        notes.append(f"{diverged} diverged and are not drawn" if diverged > 1 else "1 diverged and is not drawn")
    heading = measure(comparison) if comparison.planned else f"{measure(comparison)} over {comparison.span(late)}"
    chart = Chart(
        f"{heading}, by {swept.replace('_', '-') if swept in OPTIONS else swept}",
        _axis_name(swept),
        heading,
        series,
        (min(across.values()), max(across.values())),
        y_range,
        level=level,
        notes=notes,
        x_names={} if _is_scale(values) else {place: shown(value) for value, place in across.items()},
        is_sweep=True,
        log_y=metric.logarithmic,
    )
    places = {result: place for place, group in enumerate(drawn) for result in group}
    return Drawn(chart.including(map(point, quoted)), places)


def _axis_name(setting: str) -> str:
    if setting not in SYMBOLS:
        return symbol(setting) if setting in OPTIONS else setting
    meaning = OPTIONS[setting].help
    return f"{SYMBOLS[setting]} ({meaning if len(meaning) <= 24 else setting.replace('_', '-')})"


def _is_scale(values: Sequence[Any]) -> bool:
    """Whether the values are best drawn at their own distances, and not evenly, as 0.001, 0.01, 0.1 and 1 are."""
    if len(values) < 2 or not {float} <= {*map(type, values)} <= {int, float}:
        return False
    ordered = np.sort(values)
    return not (len(values) > 2 and ordered[0] > 0 and (ordered[1:] > 1.9 * ordered[:-1]).all())


def _positions(values: Sequence[Any]) -> dict[Any, float]:
    if _is_scale(values):
        return {value: value for value in values}
    numbers = all(isinstance(value, int | float) for value in values)
    return {value: float(place) for place, value in enumerate(sorted(values) if numbers else values)}


def _sweep_range(series: Sequence[Series], sign: int, level: Level | None) -> Range:
    """A setting at which a method collapses runs off the edge, but never a curve's best point."""
    scores = sign * finite(each.y for each in series)
    if not len(scores):
        return 0, 1
    best, middle, worst = np.percentile(scores, [100, 35, 0])
    reach = max(2 * (best - middle), 1.5 * abs(best) if sign > 0 else 0)
    if 0 < 2.5 * reach < best - worst:
        worst = min(best - reach, *((sign * each.y).max() for each in series if len(each.y)))
    return whole_range([], [sign * best, sign * worst, *([level.value] if level else [])])


def _changes(comparison: Comparison) -> list[Level]:
    """The step at which the world changes, if that is the same for all."""
    arms = comparison.experiment.arms()
    steps = {arm.world.later[0] if arm.world.later and arm.unit == "step" else 0 for arm in arms}
    return [Level(step, "the map changes") for step in steps if len(steps) == 1 and 0 < step < arms[0].budget]


def _optimum(comparison: Comparison) -> Level | None:
    optima = {result.optimum for result in comparison.results if result.measured}
    if len(optima) == 1 and (optimum := optima.pop()) is not None:
        return Level(optimum, f"optimum {number(optimum)}")
    return None


def _margin(moments: Moments) -> Floats | None:
    return moments.margin if moments.count > 1 else None


def _left_out(drawn: int, curves: int) -> list[str]:
    return [f"{drawn} of {curves:,} curves"] if drawn < curves else []
