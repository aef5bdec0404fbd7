"""The best return there is within a step limit."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from tdtui.planning import kernels
from tdtui.planning.model import Model, model_of
from tdtui.worlds.dynamics import Flags, Floats, Ints
from tdtui.worlds.world import World

ROUNDING = 1e-14
LARGE = 250_000
"""A world with more outcomes than this is checked, every STRIDE sweeps, for values that gain steadily."""
STRIDE, STEADY = 200, 1e-11
LEFT, AWAKE = range(2)

_known: WeakKeyDictionary[Model, dict[tuple[float, int], Floats]] = WeakKeyDictionary()


def optimal_return(world: World, limit: int) -> float:
    return round(from_start(world, best_within(model_of(world.tables), 1.0, limit)), 12) + 0.0


def optimal_returns(world: World, limit: int) -> Floats:
    """The most that any behaviour can expect from each state within the step limit. NaN where unreachable."""
    model = model_of(world.tables)
    return np.where(model.reachable, best_within(model, 1.0, limit), np.nan)


def from_start(world: World, values: Floats) -> float:
    """The mean of `values` over where episodes start."""
    starts = world.tables.starts
    return float(world.tables.start[starts] @ values[starts])


def best_within(model: Model, gamma: float, steps: int) -> Floats:
    """The optimal values with `steps` to go, by backward induction."""
    known = _known.setdefault(model, {})
    if (values := known.get((gamma, steps))) is None:
        if len(known) > 7:
            known.clear()
        values = known[gamma, steps] = _induct(model, float(gamma), steps)
    return values


def _induct(model: Model, gamma: float, steps: int) -> Floats:
    dynamics, states = model.dynamics, model.shape[0]
    before, reward = model.graph(model.allowed, backward=True), np.where(model.allowed, model.reward, -np.inf)
    cost = min(float(np.sort(reward.max(1))[states // 2]), 0.0)
    awake = (reward.max(1) != cost) | (model.ending * model.allowed).any(1)
    # With a discount, far-off values are tiny and still tell the way.
    floor = 1e-3 * float(np.abs(model.reward).max()) if gamma == 1 else 0.0
    values, fresh, told = np.zeros(states), np.zeros(states), np.full(states, np.inf if cost else 0.0)
    clock, far = np.array([0, 1], np.int64), np.zeros(1)
    tables = dynamics.first, dynamics.next_state, dynamics.probability, dynamics.terminal, reward.ravel("C")
    work = before.first, before.head, gamma, cost, floor, clock, far, values, fresh, told, awake
    stride = STRIDE if len(dynamics.next_state) > LARGE else max(steps, 1)
    for done in range(0, steps, stride):
        earlier, clock[LEFT] = values.copy(), min(stride, steps - done)
        kernels.run_in_slices(_sweep_awake, lambda: not clock.all(), len(dynamics.next_state), *tables, *work)
        if not clock[AWAKE] or done + stride >= steps:
            break
        if (last := _extrapolated(model, gamma, floor, earlier, values, steps - done)) is not None:
            return last
    values[np.isinf(told)] = cost * _horizon(gamma, steps)
    return values


def _horizon(gamma: float, steps: int) -> float:
    """The return of a reward of 1 at each step."""
    return steps if gamma == 1 else (1 - gamma**steps) / (1 - gamma)


def _extrapolated(model: Model, gamma: float, floor: float, earlier: Floats, now: Floats, steps: int) -> Floats | None:
    """The values `steps` sweeps after `earlier`, if each gains at a steady rate, as it did for the last STRIDE.

    A backup is convex in the values, so if it keeps to a line at both ends and in the middle, it does all along.
    """
    gain = (now - earlier) / _horizon(gamma, STRIDE)
    last = earlier + gain * _horizon(gamma, steps)
    for horizon in np.linspace(_horizon(gamma, STRIDE), _horizon(gamma, steps), 3):
        backed_up = model.backup(earlier + gain * horizon, gamma).max(1)
        if (np.abs(backed_up - earlier - gain * (1 + gamma * horizon)) > STEADY * (np.abs(last) + floor)).any():
            return None
    return last


def _sweep_awake(
    budget: int,
    first: Ints,
    next_state: Ints,
    probability: Floats,
    terminal: Flags,
    reward: Floats,
    first_before: Ints,
    before: Ints,
    gamma: float,
    cost: float,
    floor: float,
    clock: Ints,
    far: Floats,
    values: Floats,
    fresh: Floats,
    told: Floats,
    awake: Flags,
) -> None:
    """4.4, without the backups whose result is known.

    A state sleeps until one that can follow it moves from the value it last `told`. Those that have told nothing
    yet are too `far` from any end to do anything but pay the usual `cost` at each step.
    """
    states = len(values)
    actions = len(reward) // states
    while budget > 0 and clock[LEFT] and clock[AWAKE]:
        budget -= states
        far[0] = cost + gamma * far[0]
        for state in range(states):
            if awake[state]:
                best, outcome = -math.inf, first[state * actions]
                budget -= first[(state + 1) * actions] - outcome
                for pair in range(state * actions, (state + 1) * actions):
                    ahead, end = 0.0, first[pair + 1]
                    while outcome < end:
                        if not terminal[outcome]:
                            ahead += probability[outcome] * values[next_state[outcome]]
                        outcome += 1
                    best = max(best, reward[pair] + gamma * ahead)
                fresh[state], awake[state] = best, told[state] == math.inf
            else:
                fresh[state] = far[0] if told[state] == math.inf else values[state]
        stirred = 0
        for state in range(states):
            value = values[state] = fresh[state]
            expected = far[0] if told[state] == math.inf else told[state]
            if abs(value - expected) > ROUNDING * (abs(value) + floor):
                told[state], awake[state] = value, True
                for edge in range(first_before[state], first_before[state + 1]):
                    awake[before[edge]] = True
            stirred += awake[state]
        clock[LEFT], clock[AWAKE] = clock[LEFT] - 1, stirred
