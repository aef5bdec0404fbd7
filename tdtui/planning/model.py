"""The dynamics as matrices: backups, reachability and exact policy evaluation.

Loading scipy takes longer than scoring a small world does, so it is left to the work that needs it.
"""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary, proxy

import numpy as np

from tdtui.base.kernel import Kernel
from tdtui.planning.graph import Graph
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints

SMALL = 20_000
"""Up to this many outcomes, numpy alone does a backup quickly enough."""
NEAR = 700
"""How far apart, on average, the numbers of a state and the next can be in a world that is laid out like a map."""

_models: WeakKeyDictionary[Dynamics, "Model"] = WeakKeyDictionary()


def model_of(dynamics: Dynamics) -> "Model":
    """It lasts as long as the dynamics do, and does not keep them in memory itself."""
    if dynamics not in _models:
        _models[dynamics] = Model(proxy(dynamics))
    return _models[dynamics]


class Model:
    """Tables are states by actions, stored action by action so that a max over actions is fast."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.shape = dynamics.n_states, dynamics.n_actions
        self.start, self.allowed, self.masked = dynamics.start, dynamics.allowed, dynamics.masked
        self.reward = np.asfortranarray(dynamics.expected_reward.reshape(self.shape))
        self.ends = np.flatnonzero(dynamics.terminal)
        """The outcomes that end an episode."""
        self.end_pairs = np.searchsorted(dynamics.first, self.ends, "right") - 1
        ending = np.bincount(self.end_pairs, dynamics.probability[self.ends], self.allowed.size)
        self.ending = ending.astype(np.float64, copy=False).reshape(self.shape)  # With no ends, bincount gives ints.
        """The chance that each action ends the episode."""

    @cached_property
    def uniform(self) -> Floats:
        return self.allowed / self.allowed.sum(1, keepdims=True)

    def onward(self, pairs: Ints) -> tuple[Ints, Ints, Floats]:
        """The outcomes of `pairs` that go on: each one's place in `pairs`, next state and chance.

        Nothing follows a terminal step, whatever the dynamics list for the state that it enters.
        """
        dynamics = self.dynamics
        counts = dynamics.first[pairs + 1] - dynamics.first[pairs]
        places = np.repeat(np.arange(len(pairs), dtype=np.int32), counts)
        outcomes = np.arange(len(places)) + (dynamics.first[pairs + 1] - counts.cumsum())[places]
        going = ~dynamics.terminal[outcomes]
        return places[going], dynamics.next_state[outcomes[going]], dynamics.probability[outcomes[going]]

    @cached_property
    def _all_onward(self) -> tuple[Ints, Ints, Floats]:
        places, targets, chances = self.onward(np.arange(self.allowed.size).reshape(self.shape).T.ravel())
        return places.astype(np.intp), targets.astype(np.intp), chances

    def expect(self, values: Any) -> Floats:
        """For each state and action, the mean of `values` over where it leads. An ended episode counts as 0."""
        dynamics = self.dynamics
        if len(dynamics.next_state) > SMALL:
            expected = np.empty(self.allowed.size)
            tables = dynamics.first, dynamics.next_state, dynamics.probability, dynamics.terminal
            Kernel(_expect, *tables, np.ascontiguousarray(values, np.float64), expected)()
        else:
            places, targets, chances = self._all_onward
            expected = np.bincount(places, chances * values[targets], self.allowed.size).astype(np.float64, copy=False)
        return expected.reshape(self.shape[::-1]).T

    def backup(self, values: Floats, gamma: float) -> Floats:
        """4.1: q(s,a) = Σ p(s',r|s,a) [r + γ v(s')]. Minus infinity where the action is not allowed."""
        q = self.expect(values if gamma == 1 else gamma * values)
        q += self.reward
        if self.masked:
            q[~self.allowed] = -np.inf
        return q

    def soft(self, policy: Ints, epsilon: float = 0.0) -> Floats:
        """The chance of each action when `policy` is followed epsilon-greedily."""
        return epsilon * self.uniform + (1 - epsilon) * (np.arange(self.shape[1]) == policy[:, None])

    def graph(self, used: Any, backward: bool = False) -> Graph:
        """The steps that can be taken with the actions for which `used` is not zero."""
        return Graph.of(self.dynamics, np.flatnonzero(used), backward)

    def visited(self, used: Any) -> Flags:
        """The states in which a policy may have to act."""
        return self.graph(used).reached(self.start > 0)

    def can_finish(self, used: Any) -> Flags:
        """The states from which those actions may end the episode."""
        return self.graph(used, backward=True).reached((used * self.ending).any(1))

    @cached_property
    def _steps_to_act(self) -> Floats:
        return self.graph(self.allowed).distances(self.start > 0)

    @cached_property
    def reachable(self) -> Flags:
        return np.isfinite(self._steps_to_act)

    @cached_property
    def fewest_steps(self) -> Floats:
        """The length of the shortest episode that ends in each state; infinite where none does."""
        possible = self.allowed.ravel()[self.end_pairs]
        steps, before = np.full(self.shape[0], np.inf), self._steps_to_act[self.end_pairs[possible] // self.shape[1]]
        np.minimum.at(steps, self.dynamics.next_state[self.ends[possible]], before + 1)
        return steps

    @cached_property
    def endless(self) -> bool:
        """Whether no action ends an episode, anywhere."""
        return not (self.ending * self.allowed)[~self.dynamics.idle].any()

    def _chain(self, chances: Floats) -> Any:
        """The sparse matrix of a policy's steps from state to state."""
        from scipy import sparse

        pairs, states = np.flatnonzero(chances), self.shape[0]
        places, targets, odds = self.onward(pairs)
        rows = np.arange(len(pairs) + 1, dtype=np.int32)
        steps = sparse.csr_array((odds, targets, places.searchsorted(rows).astype(np.int32)), (len(pairs), states))
        sources = (pairs // self.shape[1]).astype(np.int32)
        return sparse.csr_array((chances.ravel()[pairs], (sources, rows[:-1])), (states, len(pairs))) @ steps

    def evaluate(self, chances: Floats, gamma: float, reward: Floats | None = None) -> Floats:
        """A policy's exact values. They are NaN where, at gamma 1, it may collect rewards for ever."""
        from scipy import sparse
        from scipy.sparse import csgraph

        earned = (chances * (self.reward if reward is None else reward)).sum(1)
        chain = self._chain(chances)
        values = np.zeros(self.shape[0])
        unknown = np.ones(self.shape[0], np.bool_)
        if gamma == 1:
            # A closed class is a set of states that the policy never leaves and never finishes from.
            count, classes = csgraph.connected_components(chain, connection="strong")
            leaky = np.zeros(count, np.bool_)
            sources, targets = chain.nonzero()
            leaky[classes[sources[classes[sources] != classes[targets]]]] = True
            leaky[classes[(chances * self.ending).any(1)]] = True
            closed = ~leaky[classes]
            endless = self.graph(chances, backward=True).reached(closed & (earned != 0))
            values[endless] = np.nan
            unknown = ~closed & ~endless
            chain = chain[unknown][:, unknown]
        if unknown.any():
            system = sparse.identity(chain.shape[0], format="csr") - gamma * chain
            del chain
            values[unknown] = _solved(system, earned[unknown])
        return values + 0.0


def _solved(system: Any, earned: Floats) -> Any:
    from scipy.sparse import linalg

    if _tangled(system):
        values, unfinished = linalg.bicgstab(system, earned, rtol=1e-14, maxiter=1_000)
        if not unfinished:
            return values
    try:
        # The system is diagonally dominant, so it needs no pivoting and keeps its sparse ordering.
        # Narrow panels take less memory.
        factors = linalg.splu(system.T, "MMD_AT_PLUS_A", 0, panel_size=4, options={"SymmetricMode": True})
    except RuntimeError:  # Singular: finishing is too unlikely to tell from never.
        return np.nan
    return factors.solve(earned, trans="T")


def _tangled(system: Any) -> bool:
    """Whether states lead all over the place. Factoring then takes hours, but they mix fast, so iterating is quick."""
    from scipy.sparse import csgraph

    sources, targets = system.nonzero()
    if np.abs(sources - targets).sum() <= NEAR * len(sources):
        return False
    place = np.argsort(csgraph.reverse_cuthill_mckee(system))
    return bool(np.abs(place[sources] - place[targets]).mean() > NEAR)


def _expect(first: Ints, next_state: Ints, chance: Floats, terminal: Flags, values: Floats, expected: Floats) -> None:
    states = len(values)
    actions = len(expected) // states
    for state in range(states):
        for action in range(actions):
            pair, total = state * actions + action, 0.0
            for outcome in range(first[pair], first[pair + 1]):
                if not terminal[outcome]:
                    total += chance[outcome] * values[next_state[outcome]]
            expected[action * states + state] = total


def weighted(chances: Floats, q: Floats) -> Floats:
    """Σ π(a|s) q(s,a), in which an action that is never taken counts for nothing, even at minus infinity."""
    return (chances * np.where(chances > 0, q, 0.0)).sum(1)
