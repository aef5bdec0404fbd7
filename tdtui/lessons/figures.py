"""The numbers that a caption can ask for, as `{name.figure}` or `{name.figure which}`."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.text import number, percent
from tdtui.experiments.results import Comparison, Result
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS, checked
from tdtui.planning.score import Score
from tdtui.runs.corrections import corrections
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import sample_return
from tdtui.runs.run import Run
from tdtui.worlds.recorded import fitted_world

_PLACEHOLDER = re.compile(r"\{([\w-]+)\.(\w+)(%?)(?: ([^{}]*))?\}")


class Caption(NamedTuple):
    pieces: list[tuple[str, bool]]
    """Text, and whether it is a figure."""
    figures: dict[str, Any]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def _state(run: Run, label: str) -> int:
    """A state by its label or number; the agent's own if none is named."""
    world = run.world
    if not label:
        return int(world.tables.starts[0]) if run.state is None else run.state
    labels = [world.label(state) for state in range(min(world.n_states, 10_000))]
    if label in labels:
        return labels.index(label)
    if label.isdecimal() and int(label) < world.n_states:
        return int(label)
    raise unknown("state", label, labels[:30])


def _score(run: Run) -> Score:
    if (score := run.score()) is None:
        raise InputError("this run has no greedy policy")
    return score


def _learner(run: Run) -> LearningRun:
    if not isinstance(run, LearningRun):
        raise InputError("a planning method has no such figure")
    return run


def _truth(run: Run) -> Any:
    from tdtui.runs.truth import truth

    return truth(run.world, run.settings)


def _spread(run: Run, label: str) -> tuple[float, float]:
    from tdtui.runs.truth import target_spread

    if run.settings.method not in ("td0", "mc-prediction") or run.settings.off_policy:
        raise InputError("bias and spread are for on-policy td0 and mc-prediction")
    return target_spread(run.world, run.settings, run.v, _state(run, label))


def _fitted(run: Run, label: str) -> float:
    from tdtui.planning.solve import solve

    if not run.world.recording:
        raise InputError("only recorded episodes have a fitted model")
    return float(solve(fitted_world(run.world), run.settings.gamma).v[_state(run, label)])


def _errors(run: Run) -> list[float]:
    return [error for _, error in corrections(_learner(run)).values()]


def _last_change(run: Run, field: str) -> float:
    if not len(changes := _learner(run).changes):
        raise InputError("the last step changed nothing")
    return float(changes[0][field])


def _recent(run: Run, count: str) -> tuple[int, float, float]:
    return run.history.recent(OPTIONS["episodes"].check(count or 100))


RUN_FIGURES: dict[str, Callable[[Run, str], Any]] = {
    "episode": lambda run, _: run.episodes,
    "steps": lambda run, _: run.steps,
    "state": lambda run, label: _state(run, label),
    "label": lambda run, label: run.world.label(_state(run, label)),
    "states": lambda run, _: run.world.n_states,
    "starts": lambda run, _: len(run.world.tables.starts),
    "mean_return": lambda run, count: _recent(run, count)[1],
    "mean_length": lambda run, count: _recent(run, count)[2],
    "timed_out": lambda run, _: int((run.lengths == run.settings.max_steps).sum()),
    "greedy_return": lambda run, _: _score(run).greedy_return,
    "greedy_steps": lambda run, _: _score(run).greedy_steps,
    "finish_probability": lambda run, _: _score(run).finish_probability,
    "failing_starts": lambda run, _: len(_score(run).failing_starts),
    "failing_example": lambda run, _: ", ".join(map(run.world.label, _score(run).failing_starts[:2])) or "none",
    "sample_return": lambda run, count: sample_return(run, min(10_000, OPTIONS["episodes"].check(count or 100))),
    "optimal_return": lambda run, _: run.optimal_return,
    "v": lambda run, label: float(run.v[_state(run, label)]),
    "exact": lambda run, label: float(_truth(run).table[_state(run, label)].max()),
    "fitted": _fitted,
    "rms": lambda run, _: float(_truth(run).rms(run.table)),
    "bias": lambda run, label: _spread(run, label)[0],
    "spread": lambda run, label: _spread(run, label)[1],
    "errors": lambda run, _: _errors(run),
    "error_sums": lambda run, _: np.cumsum(_errors(run)[::-1])[::-1].tolist(),
    "target": lambda run, _: _last_change(run, "target"),
    "updates": lambda run, _: len(_learner(run).changes),
    "learned": lambda run, _: int(((run.table != run.settings.q0) & ~run.world.terminal[:, None]).sum()),
}


def _result(comparison: Comparison, which: str, late: bool) -> Result:
    """The best result among those that match words such as `sarsa alpha=0.5`."""
    words = (word.rpartition("=") for word in which.split())
    wanted = checked({name or "method": value for name, _, value in words})
    for result in comparison.ranked(late):
        if result.measured and all(result.settings[name] == value for name, value in wanted.items()):
            return result
    raise InputError(f"no result matches {which!r}")


def _reached(comparison: Comparison, result: Result) -> int:
    """The first episode at which the mean is within half of its final level."""
    final = result.summary.mean[1]
    return int(comparison.episodes[(np.abs(result.curve.mean - final) <= abs(final) / 2).argmax()])


RESULT_FIGURES: dict[str, Callable[[Comparison, Result], Any]] = {
    "mean": lambda _, result: float(result.summary.mean[0]),
    "late": lambda _, result: float(result.summary.mean[1]),
    "final": lambda _, result: float(result.curve.mean[-1]),
    "peak": lambda _, result: float(result.curve.mean.max()),
    "settles": _reached,
    "runs": lambda comparison, _: comparison.experiment.runs,
    "name": lambda _, result: METHODS[result.method].title,
}


def check_placeholders(text: str, is_run: Mapping[str, bool]) -> None:
    for name, figure, _, _ in _PLACEHOLDER.findall(text):
        if name not in is_run:
            raise InputError(f"the caption asks about {name}, which this step does not show")
        known = [*(RUN_FIGURES if is_run[name] else RESULT_FIGURES), *OPTIONS]
        if figure not in known:
            raise unknown("figure", figure, known)


def _figure(source: Run | Comparison | None, figure: str, which: str) -> Any:
    if source is None:
        raise InputError("it is not on screen")
    if isinstance(source, Run):
        return source.settings[figure] if figure in OPTIONS else RUN_FIGURES[figure](source, which)
    result = _result(source, which, late=figure in ("late", "final"))
    return result.settings[figure] if figure in OPTIONS else RESULT_FIGURES[figure](source, result)


def _spoken(value: Any, as_share: bool) -> str:
    if isinstance(value, list):
        return ", ".join(_spoken(item, as_share) for item in value)
    if isinstance(value, float):
        return percent(value) if as_share else number(round(value, 9), 3)
    return f"{value:,}" if isinstance(value, int) else "n/a" if value is None else str(value)


def caption(
    text: str, sources: Mapping[str, Run | Comparison] | None, strict: bool = True, waiting: str = "…"
) -> Caption:
    """With no sources, `waiting` stands for each figure. Unless `strict`, one that does not apply reads n/a."""
    pieces, figures, end = [], {}, 0
    for match in _PLACEHOLDER.finditer(text):
        name, figure, share, which = match.groups("")
        spoken = waiting
        if sources is not None:
            key = f"{name}.{figure} {which}".strip()
            try:
                figures[key] = _figure(sources.get(name), figure, which.strip())
            except InputError as error:
                if strict:
                    raise InputError(f"{match[0]}: {error}") from None
            spoken = _spoken(figures.get(key), bool(share))
        pieces += [(text[end : match.start()], False), (spoken, True)]
        end = match.end()
    return Caption([*pieces, (text[end:], False)], figures)
