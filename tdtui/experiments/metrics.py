"""The measures of a comparison. Each says where it applies, how it is read, and when it cannot rank."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tdtui.experiments.trials import Arm, Trials
from tdtui.planning.optimum import optimal_return
from tdtui.planning.score import expected_returns
from tdtui.runs.scoring import greedy_policy
from tdtui.runs.truth import Truth
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.world import World


class Reading(NamedTuple):
    """What a metric is read from."""

    arm: Arm
    trials: Trials
    truth: Truth | None
    state: int


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    higher_is_better: bool
    read: Callable[[Reading], Floats]
    """Its curve for each seed: a value for each episode, or for each mark."""
    applies: Callable[[Arm], bool]
    from_tables: bool = False
    """Whether it is worked out from the table and the dynamics, at the marks."""
    from_truth: bool = False
    cumulative: bool = False
    logarithmic: bool = False
    alike: tuple[str, ...] = ("max_steps",)
    """Arms that differ in one of these settings are set different tasks, and are not ranked."""
    unfair: Callable[[Arm], str] = lambda arm: ""
    """Why a better figure would not mean a better method, if it would not."""
    optimum: Callable[[Arm], float | None] = lambda arm: None
    remark: str = ""


def _by_episode(reading: Reading, values: Any) -> Floats:
    """Under a budget of steps: at each mark, the value of the latest episode to have ended."""
    return np.append(np.nan, values)[_ended(reading)] if reading.arm.unit == "step" else values


def _ended(reading: Reading) -> Any:
    return np.searchsorted(reading.trials.lengths[0].cumsum(), reading.trials.marks, "right")[None]


def _earned(reading: Reading) -> Floats:
    return reading.trials.earned if reading.arm.unit == "step" else reading.trials.returns.cumsum(1)


def _greedy(reading: Reading) -> Floats:
    world, settings, tables = reading.arm.world, reading.arm.settings, reading.trials.tables
    policies = np.array([greedy_policy(world, table, settings) for table in tables.reshape(-1, *tables.shape[2:])])
    return expected_returns(world.tables, policies, settings.max_steps).reshape(tables.shape[:2])


def _optimal_return(arm: Arm) -> float:
    return optimal_return(arm.world, arm.settings.max_steps)


def _rms(reading: Reading) -> Floats:
    assert reading.truth is not None
    return reading.truth.rms(reading.trials.tables)


def _squared_error(reading: Reading) -> Floats:
    assert reading.truth is not None
    return (reading.trials.tables[:, :, reading.state].max(-1) - reading.truth.table[reading.state].max()) ** 2


def _start_value(reading: Reading) -> Floats:
    dynamics = reading.arm.world.tables
    return reading.trials.tables[:, :, dynamics.starts, 0] @ dynamics.start[dynamics.starts]


def _learns(arm: Arm) -> bool:
    return arm.unit != "sweep"


def _plans(arm: Arm) -> bool:
    return arm.unit == "sweep"


def _known(arm: Arm) -> bool:
    """A world that changes has no one exact answer."""
    return arm.world.exact and (arm.world.later is None or _plans(arm))


def _only_predicts(arm: Arm) -> str:
    return "a prediction method does not learn how to act" if arm.settings.algorithm.kind == "prediction" else ""


def _short_may_fail(arm: Arm) -> str:
    return _only_predicts(arm) or ("" if is_race(arm.world) else "here a short episode need not be a good one")


def _idling_may_pay(arm: Arm) -> str:
    """In a fixed number of steps, where episodes cost more than they pay, the fewer of them the better."""
    world = arm.world
    if arm.unit != "step" or pays_by_the_step(world):
        return _only_predicts(arm)
    pays = world.exact and world.tables.reward.max() > 0 and _optimal_return(arm) > 0
    return _only_predicts(arm) if pays else "in a fixed number of steps, never finishing may cost the least"


def pays_by_the_step(world: World) -> bool:
    """Whether more reward in the same number of steps is plainly better: nothing costs, or nothing ends."""
    return world.exact and (world.tables.reward.min() >= 0 or not world.tables.terminal.any())


def is_race(world: World) -> bool:
    """Whether every way to end an episode reaches a goal and pays the same, with nothing to collect on the way."""
    if not world.exact:
        return False
    dynamics = world.tables
    live = (world.allowed & ~world.terminal[:, None]).ravel()[dynamics.pair]
    ends, on_the_way = live & dynamics.terminal, dynamics.reward[live & ~dynamics.terminal]
    goals = ends.any() and (world.endings[dynamics.next_state[ends]] == "goal").all()
    here = bool(goals and np.ptp(dynamics.reward[ends]) == 0 and (on_the_way <= 0).all())
    return here and (world.later is None or is_race(world.later[1]))


def pays_only_at_the_end(world: World) -> bool:
    return not world.tables.reward[~world.tables.terminal].any()


_EXPLORING = "These figures include exploring."
# fmt: off
METRICS = {metric.name: metric for metric in (
    Metric("return", "return", True, lambda it: _by_episode(it, it.trials.returns), _learns,
           unfair=_only_predicts, remark=_EXPLORING),
    Metric("length", "episode length", False, lambda it: _by_episode(it, it.trials.lengths), _learns,
           unfair=_short_may_fail, remark=_EXPLORING),
    Metric("greedy", "greedy return", True, _greedy, _known, from_tables=True, optimum=_optimal_return,
           remark="A policy that loops is scored to the step limit, so a few such can outweigh the rest."),
    Metric("rms", "RMS error", False, _rms, _known, from_tables=True, from_truth=True, alike=()),
    Metric("mse", "squared error at {state}", False, _squared_error, _known, from_tables=True, from_truth=True,
           logarithmic=True, alike=()),
    # The trap's action is the one that makes an episode longer than a step.
    Metric("left", "share of {trap}", False, lambda it: _by_episode(it, it.trials.lengths - 1.0),
           lambda arm: _learns(arm) and arm.world.trap is not None, unfair=_only_predicts, remark=_EXPLORING),
    Metric("reward", "cumulative reward", True, _earned, _learns, cumulative=True,
           unfair=_idling_may_pay, remark=_EXPLORING),
    Metric("episodes", "episodes ended", True, _ended, lambda arm: arm.unit == "step", cumulative=True,
           unfair=_short_may_fail, remark=_EXPLORING),
    Metric("value", "start value", True, _start_value, _plans, from_tables=True, alike=("gamma",)),
    Metric("sweeps", "sweeps taken", False, lambda it: it.trials.marks[None].astype(float), _plans,
           alike=("gamma",)),
    Metric("change", "largest change", False, lambda it: it.trials.changes, _plans,
           logarithmic=True, unfair=lambda arm: "each stops once its change is within the tolerance"),
)}
# fmt: on
