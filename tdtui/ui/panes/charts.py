"""What the charts of one run, and of a comparison, show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdtui.base.option import shown
from tdtui.base.text import brief, number
from tdtui.experiments.results import Comparison, Result
from tdtui.learning.settings import SYMBOLS
from tdtui.runs.history import Bins
from tdtui.runs.run import Run
from tdtui.ui.toolkit.canvas import Line
from tdtui.ui.toolkit.look import SERIES
from tdtui.ui.toolkit.plot import Chart, Curve
from tdtui.worlds.dynamics import Floats

LETTERS = "ABCDEFGHIJKL"


class Figure(NamedTuple):
    chart: Chart
    legend: list[Line]
    """Its entries, most important first."""


def chart_names(run: Run) -> list[str]:
    known = run.world.dynamics is not None
    if run.unit == "sweep":
        return ["rms", "greedy"]
    if not run.has_actions:
        return ["rms"] * known + ["return", "length", "time"]
    return ["return", "length", "time"] + ["greedy", "rms"] * known


def readable_range(curves: Sequence[Floats], including: Sequence[float] = ()) -> tuple[float, float]:
    """A range in which the first, terrible episodes do not flatten the rest: they may run off its edge."""
    whole = np.concatenate([*curves, including])
    later = np.concatenate([*(curve[len(curve) // 5 :] for curve in curves), including])
    if not len(later):
        return 0, 1
    low, high = later.min(), later.max()
    slack = max(high - low, 0.4 * max(abs(low), abs(high))) or np.inf
    low, high = max(whole.min(), low - slack), min(whole.max(), high + slack)
    return float(low - 0.03 * (high - low) * (low != 0)), float(high + 0.03 * (high - low))


def moving_mean(bins: Bins, values: Floats) -> tuple[Floats, int]:
    """The mean over a window that grows with the history, and the window's length in episodes."""
    window = max(size for size in (1, 5, 10, 20, 50) if size <= max(1, len(values) / 20))
    totals, sizes = (np.concatenate([[0], np.cumsum(each)]) for each in (values * bins.size, bins.size))
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(ends - window, 0)
    return (totals[ends] - totals[starts]) / (sizes[ends] - sizes[starts]), window * int(bins.size[:1].sum())


def _x_range(run: Run) -> tuple[float, float]:
    """Up to the target, unless that is so far off that the curve would be lost in the corner."""
    if run.unit == "sweep":
        return 0, max(10, run.episodes)
    if not run.episodes:
        return 0, run.settings.episodes
    roomy = 4.0 ** np.ceil(np.log(max(run.episodes, 16)) / np.log(4))
    return 0, run.episodes if run.episodes > run.settings.episodes else min(run.settings.episodes, roomy)


def _best(optimum: float | None) -> list[Line]:
    return [] if optimum is None else [[("╌ ", "good"), (f"best {number(optimum)}", "dim")]]


def _off_scale(values: Floats, y_range: tuple[float, float]) -> list[Line]:
    under, over = y_range[0] - values.min(initial=np.inf), values.max(initial=-np.inf) - y_range[1]
    if max(under, over) <= 0.1 * (y_range[1] - y_range[0]):
        return []
    return [[(f"▼ to {brief(values.min())}" if under > over else f"▲ to {brief(values.max())}", "dim")]]


def _letters(runs: Sequence[Run]) -> tuple[Sequence[str], list[Line]]:
    """Each run's letter and legend entry. One run alone needs neither."""
    if len(runs) == 1:
        return [""], []
    titles = (run.settings.algorithm.title for run in runs)
    return LETTERS, [_key(place, title, "dim") for place, title in enumerate(titles)]


def _key(place: int, label: str, ink: str = "") -> Line:
    return [(f"{LETTERS[place]} ", f"{series_ink(place)} bold"), (label, ink)]


def history_figure(name: str, runs: Sequence[Run], optimum: float | None) -> Figure:
    """`runs` are the one in focus and any other in the same world."""
    run, histories = runs[0], [each.history.bins() for each in runs]
    letters, names = _letters(runs)
    if name == "time":
        curves = [
            Curve(np.append(0, bins.steps), np.append(0, bins.episodes), f"series{place}", letter=letters[place])
            for place, bins in enumerate(histories)
        ]
        ranges = (0, max(100, *(each.steps for each in runs))), (0, max(4, *(each.episodes for each in runs)))
        return Figure(Chart(curves, *ranges), names or [[("steeper means shorter episodes", "dim")]])

    level = optimum if name == "return" and run.has_actions else None
    values = [bins.mean_return if name == "return" else bins.mean_length for bins in histories]
    means = [moving_mean(bins, each) for bins, each in zip(histories, values, strict=True)]
    curves = [
        Curve(bins.episodes, mean, f"series{place}", letter=letters[place])
        for place, (bins, (mean, _)) in enumerate(zip(histories, means, strict=True))
    ]
    latest = values[0][len(values[0]) // 2 :]
    typical = np.percentile(latest, [10, 90]).tolist() if len(latest) else []
    y_range = readable_range([mean for mean, _ in means], typical + ([] if level is None else [level]))
    if not run.episodes and level is not None:
        y_range = level - max(1, 4 * abs(level)) if level < 0 else 0, level + 0.1 * abs(level)
    window = means[0][1]
    if not names and window > 1:
        curves.insert(0, Curve(histories[0].episodes, values[0], "faint", joined=False))
    key = names or [[("─ ", "series0"), (f"mean of {brief(window)}" if window > 1 else "each one", "dim")]]
    legend = key + _best(level) + _off_scale(values[0], y_range)
    return Figure(Chart(curves, _x_range(run), y_range, level), legend)


def marks_figure(
    name: str, runs: Sequence[Run], points: Sequence[tuple[Floats, Floats]], optimum: float | None, truth: str
) -> Figure:
    """`points` are each run's episodes, and its greedy return or RMS error after them."""
    letters, names = _letters(runs)
    curves = [Curve(x, y, series_ink(place), letter=letters[place]) for place, (x, y) in enumerate(points)]
    values, x_range = np.concatenate([y for _, y in points]), _x_range(runs[0])
    if name == "rms":
        now = [[(f"now {number(value, 3)}", "")] for value in values[-1:]]
        legend = names or [*now, [(f"from {truth}", "dim")]]
        return Figure(Chart(curves, x_range, (0.0, float(values.max(initial=0)) or 1.0)), legend)
    # A looping policy scores hundreds of times worse than any other, so the scale is set by the better ones.
    scores = np.append(values, [] if optimum is None else [optimum])
    top, bottom = (scores.max(), scores.min()) if len(scores) else (1.0, 0.0)
    reach = max(3 * abs(top), 1.0)
    mostly_good = top - np.percentile(np.append(scores, top), 60) < reach
    low = max(bottom, top - reach) if mostly_good else bottom
    y_range = float(low - 0.03 * (top - low)), float(top + 0.05 * (top - low))
    return Figure(Chart(curves, x_range, y_range, optimum), names + _best(optimum) + _off_scale(values, y_range))


def series_ink(place: int) -> str:
    return f"series{place % SERIES}"


def sweep_groups(comparison: Comparison) -> tuple[str, dict[str, list[Result]]]:
    """The last swept setting, and the results that differ only in it."""
    swept = list(comparison.experiment.checked_sweeps())[-1]
    groups: dict[str, list[Result]] = {}
    for result in comparison.results:
        groups.setdefault(comparison.label(result, leaving_out=swept), []).append(result)
    return swept, groups


def curves_figure(comparison: Comparison, results: Sequence[Result]) -> Figure:
    """The mean of each result over training, dotted above and below at its 95% interval."""
    bands, lines, legend = [], [], []
    episodes = comparison.episodes.astype(np.float64)
    size = -(-len(episodes) // 60)
    edges = np.arange(0, len(episodes), size)

    def smoothed(values: Floats) -> Floats:
        return np.add.reduceat(values, edges) / np.diff(edges, append=len(values))

    for place, result in enumerate(results[: len(LETTERS)]):
        legend.append(_key(place, comparison.label(result)))
        if result.measured:
            x, mean, margin = smoothed(episodes), smoothed(result.curve.mean), smoothed(result.curve.margin)
            lines.append(Curve(x, mean, series_ink(place), letter=LETTERS[place]))
            if len(results) <= 4:
                bands += [Curve(x[::2], (mean + side * margin)[::2], "faint", joined=False) for side in (-1, 1)]
    y_range = readable_range([line.y for line in lines])
    if comparison.experiment.measure().name in ("rms", "left"):
        y_range = 0.0, 1.03 * max((float(line.y.max()) for line in lines), default=1.0)
    if bands:
        legend.append([("·· ", "faint"), ("95%", "dim")])
    legend += _off_scale(np.concatenate([[], *(line.y for line in lines)]), y_range)
    return Figure(Chart([*bands, *lines], (0, episodes[-1]), y_range), legend)


def sweep_figure(comparison: Comparison, late: bool) -> Figure:
    """Each method's mean against the swept setting."""
    swept, groups = sweep_groups(comparison)
    points = comparison.experiment.checked_sweeps()[swept]
    numeric = isinstance(points[0], float) and len(points) > 1
    points = points if isinstance(points[0], str) else sorted(points)
    places = {point: float(point if numeric else place) for place, point in enumerate(points)}
    curves, legend = [], []
    for place, (label, results) in enumerate(list(groups.items())[: len(LETTERS)]):
        pairs = sorted(
            (places[each.settings[swept]], each.summary.mean[int(late)]) for each in results if each.measured
        )
        legend.append(_key(place, label))
        if pairs:
            x, y = np.array(pairs).T
            curves.append(Curve(x, y, series_ink(place), letter=LETTERS[place]))
    values = np.concatenate([[], *(curve.y for curve in curves)])
    y_range = (0.0, 1.0)
    if len(values):
        # A setting at which a method collapses runs off the edge.
        sign = 1 if comparison.experiment.measure().higher_is_better else -1
        best, middle, worst = np.percentile(sign * values, [100, 35, 0])
        reach = max(2 * (best - middle), 1.5 * abs(best) * (sign > 0))
        worst = worst if best - worst <= 1.5 * reach else best - reach
        y_range = tuple(sorted((sign * (best + 0.04 * (best - worst)), sign * worst)))
    names = {} if numeric else {place: shown(point) for point, place in places.items()}
    x_range = min(places.values()), max(places.values())
    legend += [[(f"across: {SYMBOLS.get(swept, swept)}", "dim")], *_off_scale(values, y_range)]
    return Figure(Chart(curves, x_range, y_range, x_names=names, whole_x=False), legend)


def span(comparison: Comparison, late: bool) -> str:
    return "the last fifth" if late else f"all {comparison.results[0].settings.episodes:,} episodes"


def comparison_figure(comparison: Comparison, late: bool, as_curves: bool) -> tuple[Figure, str, dict[int, int]]:
    """The figure, its title, and which curve each result that is drawn belongs to, by `id`."""
    metric = comparison.experiment.measure().title
    if comparison.experiment.sweeps and not as_curves:
        swept, groups = sweep_groups(comparison)
        curves = {id(result): place for place, group in enumerate(groups.values()) for result in group}
        return sweep_figure(comparison, late), f"Mean {metric} over {span(comparison, late)}, by {swept}", curves
    best = {id(result) for result in comparison.ranked(late)[:8]}
    drawn = [result for result in comparison.results if id(result) in best]
    curves = {id(result): place for place, result in enumerate(drawn)}
    return curves_figure(comparison, drawn), f"Mean {metric}, by episode", curves


def joined(entries: Sequence[Line], gap: str = "  ") -> Line:
    return [span for place, entry in enumerate(entries) for span in [(gap, "")][:place] + entry]
