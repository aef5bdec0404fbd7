"""The numbers that a caption can ask for, of a run or of a comparison."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.option import shown
from tdtui.experiments.contenders import checked_sweep
from tdtui.experiments.results import Comparison, Result
from tdtui.experiments.tally import Moments
from tdtui.learning.settings import OPTIONS, checked
from tdtui.lessons.entries import entry_named, state_named
from tdtui.planning.score import Score
from tdtui.planning.solve import solve
from tdtui.runs.corrections import stages
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.runs.truth import Truth, target_spread, truth
from tdtui.worlds.recorded import fitted_world

MOST_SAMPLES = 10_000


class Sampled(NamedTuple):
    value: float
    margin: float
    """Half the width of its 95% interval."""


def _state(run: Run, label: str) -> int:
    """The agent's own if none is named."""
    if label:
        return state_named(run.world, label)
    return int(run.world.tables.starts[0]) if run.state is None else run.state


def _score(run: Run) -> Score:
    if (score := run.score()) is None:
        raise InputError("this run has no greedy policy")
    return score


def _learner(run: Run) -> LearningRun:
    if not isinstance(run, LearningRun):
        raise InputError("a planning method has no such figure")
    return run


def _rounds(run: Run, _: str) -> int:
    if not (isinstance(run, PlanningRun) and run.settings.algorithm.improves):
        raise InputError("only a planner that improves its policy has rounds")
    return run.sweep.rounds


def _truth(run: Run) -> Truth:
    return truth(run.world, run.settings)


def _exact_q(run: Run, words: str) -> float:
    if not run.has_actions:
        raise InputError("this method learns no action values")
    return float(_truth(run).table[entry_named(run.world, words)])


def _actions(run: Run, label: str) -> str:
    """The greedy one, or all that are tied."""
    q = run.q[state := _state(run, label)].round(9)
    return " or ".join(run.world.action_name(state, action) for action in np.flatnonzero(q == q.max()).tolist())


def _tried(run: Run, words: str) -> int:
    return int(_learner(run).visits[_state(run, words)].sum())


def _wrong(run: Run, _: str) -> int:
    if (exact := _truth(run)).optimal is None:
        raise InputError("a prediction has no best actions")
    return int((exact.counted.any(1) & ~exact.optimal[np.arange(run.world.n_states), run.policy]).sum())


def _spread(run: Run, label: str) -> tuple[float, float]:
    method = run.settings.algorithm
    if method.kind != "prediction" or method.span == "steps" or run.settings.off_policy:
        raise InputError("bias and spread are for on-policy prediction from one step, or from whole returns")
    return target_spread(run.world, run.settings, run.v, _state(run, label))


def _fitted(run: Run, label: str) -> float:
    if not run.world.recording:
        raise InputError("only recorded episodes have a fitted model")
    return float(solve(fitted_world(run.world), run.settings.gamma).v[_state(run, label)])


def _errors(run: Run, _: str) -> list[float]:
    if not run.world.recording:
        raise InputError("errors are listed along a recorded episode")
    return [stage.error for stage in stages(_learner(run)) if stage.error is not None]


def _error_sums(run: Run, _: str) -> list[float]:
    sums = [0.0]
    for error in reversed(_errors(run, "")):
        sums.append(error + run.settings.gamma * sums[-1])
    return sums[:0:-1]


def _last_step(run: Run) -> Any:
    if (report := _learner(run).report) is None:
        raise InputError("no step has been taken")
    return report


def _next_step(run: Run) -> Any:
    ahead = _learner(run).copy()
    ahead.advance(1)
    return _last_step(ahead)


def _action_of(run: Run, report: Any) -> str:
    return run.world.action_name(int(report["state"]), int(report["action"]))


def _last_change(run: Run, field: str) -> float:
    if not len(changes := _learner(run).changes):
        raise InputError("the last step changed nothing")
    return float(changes[0][field])


def _count(text: str) -> int:
    return int(OPTIONS["episodes"].check(text or 100))


def _sample_return(run: Run, count: str) -> Sampled:
    """Episodes that loop count, to the step limit."""
    _score(run)
    returns = []
    for number in range(min(_count(count), MOST_SAMPLES)):
        playback = Playback(run, number)
        while not playback.ending:
            playback.step(stop_at_loop=False)
        returns.append([playback.total])
    return _column(Moments.of(np.array(returns)), 0)


def _learned(run: Run, _: str) -> int:
    moved = (run.table != run.settings.q0) & np.isfinite(run.table)
    return int(moved[~run.world.terminal].sum())


RUN_FIGURES: dict[str, Callable[[Run, str], Any]] = {
    "episode": lambda run, _: run.episodes,
    "steps": lambda run, _: run.steps,
    "rounds": _rounds,
    "state": _state,
    "label": lambda run, label: run.world.label(_state(run, label)),
    "states": lambda run, _: run.world.n_states,
    "starts": lambda run, _: len(run.world.tables.starts),
    "mean_return": lambda run, count: run.history.recent(_count(count))[1],
    "mean_length": lambda run, count: run.history.recent(_count(count))[2],
    "total_reward": lambda run, _: _learner(run).total_reward,
    "timed_out": lambda run, _: int((run.lengths == run.settings.max_steps).sum()),
    "greedy_return": lambda run, _: _score(run).greedy_return,
    "greedy_steps": lambda run, _: _score(run).greedy_steps if _score(run).finish_probability > 0.999 else math.inf,
    "greedy_path": lambda run, _: _score(run).steps_text(),
    "endings": lambda run, _: _score(run).endings_text(),
    "finish_probability": lambda run, _: _score(run).finish_probability,
    "failing_starts": lambda run, _: len(_score(run).failing_starts),
    "failing_example": lambda run, _: ", ".join(map(run.world.label, _score(run).failing_starts[:2])) or "none",
    "sample_return": _sample_return,
    "optimal_return": lambda run, _: run.optimal_return,
    "v": lambda run, label: float(run.v[_state(run, label)]),
    "q": lambda run, words: float(run.q[entry_named(run.world, words)]),
    "exact": lambda run, label: float(_truth(run).table[_state(run, label)].max()),
    "exact_q": _exact_q,
    "action": _actions,
    "tried": _tried,
    "wrong": _wrong,
    "fitted": _fitted,
    "rms": lambda run, _: float(_truth(run).rms(run.table)),
    "bias": lambda run, label: _spread(run, label)[0],
    "spread": lambda run, label: _spread(run, label)[1],
    "errors": _errors,
    "error_sums": _error_sums,
    "will_take": lambda run, _: _action_of(run, _next_step(run)),
    "took": lambda run, _: _action_of(run, _last_step(run)),
    "left": lambda run, _: run.world.label(int(_last_step(run)["state"])),
    "reward": lambda run, _: float(_last_step(run)["reward"]),
    "ratio": lambda run, _: float(_last_step(run)["ratio"]),
    "old": lambda run, _: _last_change(run, "old"),
    "target": lambda run, _: _last_change(run, "target"),
    "error": lambda run, _: _last_change(run, "error"),
    "new": lambda run, _: _last_change(run, "new"),
    "updates": lambda run, _: len(_learner(run).changes),
    "learned": _learned,
}


def result_named(comparison: Comparison, which: str, late: bool) -> Result:
    """The best result among those that match words such as `sarsa alpha=0.5`."""
    wanted: dict[str, Any] = {}
    for name, _, value in (word.rpartition("=") for word in which.split() if not word.isdecimal()):
        if name in comparison.results[0].arm.point:
            wanted[name] = checked_sweep(comparison.experiment.world, name, [value])[1][0]
        else:
            wanted |= checked({name or "method": value})
    for result in comparison.ranked(late):
        has = result.settings.as_dict() | {"method": result.method} | result.arm.point
        if result.measured and all(has[name] == value for name, value in wanted.items()):
            return result
    raise InputError(f"no result matches {' '.join(f'{name}={shown(value)}' for name, value in wanted.items())!r}")


def _column(moments: Moments, place: int) -> Sampled:
    return Sampled(float(moments.mean[place]), float(moments.margin[place]))


def _at(result: Result, which: str) -> Sampled:
    marks = [int(word[:15]) for word in which.split() if word.isdecimal()]
    if len(marks) != 1 or marks[0] not in result.marks:
        nearest = result.marks[np.abs(result.marks - sum(marks[:1])).argmin()]
        raise InputError(f"at needs an episode or a step at which the curve has a value, such as {nearest}")
    return _column(result.curve, int(result.marks.searchsorted(marks[0])))


def _settles(result: Result, _: str) -> Sampled:
    """The first episode at which the mean is within half of its final level. Its margin comes from the curve's."""
    final, margin = result.summary.mean[1], result.curve.margin
    gap = np.abs(result.curve.mean - final) - abs(final) / 2
    early, first, late = (
        int(result.marks[near.argmax() if near.any() else -1]) for near in (gap <= margin, gap <= 0, gap <= -margin)
    )
    return Sampled(first, max(first - early, late - first) if result.curve.count > 1 else math.inf)


RESULT_FIGURES: dict[str, Callable[[Result, str], Any]] = {
    "mean": lambda result, _: _column(result.summary, 0),
    "late": lambda result, _: _column(result.summary, 1),
    "final": lambda result, _: _column(result.curve, -1),
    "peak": lambda result, _: _column(result.curve, int(np.nanargmax(result.curve.mean))),
    "at": _at,
    "settles": _settles,
    "sweeps": lambda result, _: result.steps if result.arm.unit == "sweep" else None,
    "runs": lambda result, _: result.summary.count,
    "name": lambda result, _: result.settings.algorithm.title,
}
