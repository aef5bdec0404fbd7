"""The best return there is within a step limit."""

from weakref import WeakKeyDictionary

import numpy as np

from tdtui.planning import kernels
from tdtui.planning.model import Model, model_of
from tdtui.worlds.dynamics import Flags, Floats, Ints
from tdtui.worlds.world import World

ROUNDING = 4e-15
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
    # A discount makes far-off values tiny, and they still tell the way.
    floor = 1e-3 * float(np.abs(model.reward).max()) if gamma == 1 else 0.0
    values, fresh, gain, told = np.zeros((4, states))
    awake, clock = np.ones(states, np.bool_), np.array([steps, states], np.int64)
    kernels.run_in_slices(
        _sweep_awake,
        lambda: not clock.all(),
        len(dynamics.next_state),
        *(dynamics.first, dynamics.next_state, dynamics.probability, dynamics.terminal, reward.ravel("C")),
        *(before.first, before.head, gamma, floor, clock, values, fresh, gain, told, awake),
    )
    left = int(clock[LEFT])
    return values + gain * (left if gamma == 1 else gamma * (1 - gamma**left) / (1 - gamma))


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
    floor: float,
    clock: Ints,
    values: Floats,
    fresh: Floats,
    gain: Floats,
    told: Floats,
    awake: Flags,
) -> None:
    """4.4, without the backups whose result is known.

    If every state that can come next gained the same in the last sweep, a state gains gamma times that in this one.
    It sleeps until one of them gains other than it `told`. On a large map only a narrow band is awake.
    """
    states = len(values)
    actions = len(reward) // states
    while budget > 0 and clock[LEFT] and clock[AWAKE]:
        budget -= states
        for state in range(states):
            if not awake[state]:
                fresh[state] = values[state] + gamma * gain[state]
                continue
            best, pair = -np.inf, state * actions
            for action in range(pair, pair + actions):
                ahead = 0.0
                for outcome in range(first[action], first[action + 1]):
                    if not terminal[outcome]:
                        ahead += probability[outcome] * values[next_state[outcome]]
                best = max(best, reward[action] + gamma * ahead)
            fresh[state] = best
            budget -= first[pair + actions] - first[pair]
            if clock[LEFT] % 4 == 0:
                gained, noise = best - values[state], ROUNDING * (abs(best) + floor)
                awake[state] = False
                for outcome in range(first[pair], first[pair + actions]):
                    if abs(gained - (0.0 if terminal[outcome] else gamma * gain[next_state[outcome]])) > noise:
                        awake[state] = True
                        break
        for state in range(states):
            noise = ROUNDING * (abs(fresh[state]) + floor)
            gained, values[state] = fresh[state] - values[state], fresh[state]
            if not awake[state] and abs(gained - gamma * gain[state]) <= noise:
                gained = gamma * gain[state]
            gain[state] = gained if abs(gained) > noise else 0.0
            told[state] *= gamma
            if abs(gain[state] - told[state]) > noise:
                told[state] = gain[state]
                for edge in range(first_before[state], first_before[state + 1]):
                    awake[before[edge]] = True
        count = 0
        for state in range(states):
            count += awake[state]
        clock[LEFT], clock[AWAKE] = clock[LEFT] - 1, count
