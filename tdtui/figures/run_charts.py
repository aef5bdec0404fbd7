"""The charts of one run, or of two in the same world. Runs are always given in the same order: A, then B."""

from collections.abc import Sequence

import numpy as np

from tdtui.base.text import brief, number
from tdtui.base.vocabulary import CHARTS
from tdtui.experiments.labels import labels
from tdtui.figures.chart import Chart, Level, Range, Series, log_range, readable_range, score_range, whole_range
from tdtui.runs.history import Bins
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Floats

Points = tuple[Floats, Floats]


def moving_mean(bins: Bins, values: Floats, episodes: int) -> Floats:
    """The mean over about so many episodes, up to each bin."""
    window = max(1, round(episodes / bins.size[0])) if len(values) else 1
    totals, sizes = (np.concatenate([[0], np.cumsum(each)]) for each in (values * bins.size, bins.size))
    ends = np.arange(1, len(values) + 1)
    starts = np.maximum(ends - window, 0)
    return (totals[ends] - totals[starts]) / (sizes[ends] - sizes[starts])


def history_chart(name: str, runs: Sequence[Run], optimum: float | None = None) -> Chart:
    """The chart called `return`, `length` or `time`."""
    histories = [run.history.bins() for run in runs]
    if name == "time":
        points = [(np.append(0, bins.steps), np.append(0, bins.episodes)) for bins in histories]
        ranges = (0, max(100, *(run.steps for run in runs))), (0, max(4, *(run.episodes for run in runs)))
        notes = ["steeper means shorter episodes"]
        return Chart(CHARTS[name], "Time steps", "Episodes ended", _series(runs, points), *ranges, notes=notes)

    level = _optimum(optimum) if name == "return" and all(run.has_actions for run in runs) else None
    values = [bins.mean_return if name == "return" else bins.mean_length for bins in histories]
    longest = max(histories, key=lambda bins: bins.size.sum())
    width = max(1, int(longest.size[:1].sum()))
    window = width * max(size for size in (1, 5, 10, 20, 50) if size <= max(1, len(longest.size) / 20))
    means = [moving_mean(bins, each, window) for bins, each in zip(histories, values, strict=True)]
    typical = [end for each in values if len(each) for end in np.percentile(each[len(each) // 2 :], [10, 90])]
    y_range = readable_range(means, typical if level is None else [*typical, level.value])
    if level is not None and not typical:
        y_range = whole_range([], [level.value, 5 * level.value if level.value < 0 else 0])
    averaged = f"mean of {brief(window)} episodes" if window > 1 else "each episode"
    series = _series(runs, [(bins.episodes, mean) for bins, mean in zip(histories, means, strict=True)], averaged)
    dots = None
    if len(runs) == 1 and window > 1:
        dots = Series(longest.episodes, values[0], "each episode" if width == 1 else f"means of {brief(width)}")
    y_label = "Return while training" if name == "return" else "Steps in the episode"
    notes = [averaged] if len(runs) > 1 and window > 1 else []
    return Chart(CHARTS[name], "Episode", y_label, series, _x_range(runs), y_range, dots, level, notes)


def greedy_chart(runs: Sequence[Run], points: Sequence[Points], optimum: float | None) -> Chart:
    """`points` are each run's episodes, and its greedy return after them."""
    y_range = score_range([y for _, y in points], [] if optimum is None else [optimum])
    series, level = _series(runs, points), _optimum(optimum)
    return Chart(CHARTS["greedy"], _unit(runs), "Greedy return", series, _x_range(runs), y_range, level=level)


def error_chart(runs: Sequence[Run], points: Sequence[Points], truths: Sequence[str]) -> Chart:
    """`points` are each run's episodes and its RMS error after them; `truths` name what each is measured from."""
    notes = [f"from {truths[0]}" if len(set(truths)) == 1 else "each from what it converges to"]
    if len(runs) == 1 and len(points[0][1]):
        notes.insert(0, f"now {number(points[0][1][-1], 3)}")
    y_range = whole_range([y for _, y in points], [0])
    return Chart(CHARTS["rms"], _unit(runs), "RMS error", _series(runs, points), _x_range(runs), y_range, notes=notes)


def change_chart(runs: Sequence[Run], changes: Sequence[Floats]) -> Chart:
    """`changes` are each planner's largest change in each of its sweeps."""
    series = _series(runs, [(np.arange(1.0, len(each) + 1), each) for each in changes])
    notes = [f"now {number(changes[0][-1], 3)}"] if len(runs) == 1 and len(changes[0]) else []
    ranges = _x_range(runs), log_range(changes)
    return Chart("Largest change in each sweep", "Sweep", "Largest change", series, *ranges, notes=notes, log_y=True)


def entry_chart(runs: Sequence[Run], state: int, column: int, exact: float | None) -> Chart:
    """One entry of the table over training, beside its exact value. It is read from the runs' marks."""
    world, points = runs[0].world, []
    for run in runs:
        values = {mark.episode: mark.table[state, column] for mark in run.marks}
        values[run.episodes] = run.table[state, column]
        points.append((np.array(list(values), np.float64), np.array(list(values.values()))))
    name = world.label(state)
    entry = f"Q({name}, {world.action_name(state, column)})" if runs[0].has_actions else f"V({name})"
    level = Level(exact, f"exact {number(exact)}") if exact is not None and np.isfinite(exact) else None
    y_range = whole_range([y for _, y in points], [level.value] if level else [])
    series = _series(runs, points, f"now {number(points[0][1][-1])}")
    return Chart(f"{entry} over training", _unit(runs), entry, series, _x_range(runs), y_range, level=level)


def _series(runs: Sequence[Run], points: Sequence[Points], alone: str = "") -> list[Series]:
    names = labels([run.settings for run in runs]) if len(runs) > 1 else [alone]
    return [Series(x, y, names[place], place) for place, (x, y) in enumerate(points)]


def _optimum(optimum: float | None) -> Level | None:
    return None if optimum is None else Level(optimum, f"optimum {number(optimum)}")


def _unit(runs: Sequence[Run]) -> str:
    return " or ".join(dict.fromkeys(run.unit for run in runs)).capitalize()


def _x_range(runs: Sequence[Run]) -> Range:
    return 0, max(map(_x_end, runs))


def _x_end(run: Run) -> float:
    """The target, unless that is so far off that the curve would be lost in the corner."""
    done, target = run.episodes, run.settings.episodes
    if run.unit == "sweep":
        return max(10, done)
    if done >= target or run.reached_target:
        return done
    if not done and not run.settings.steps:
        return target
    return min(target, 4.0 ** np.ceil(np.log(max(done, 16)) / np.log(4)))
