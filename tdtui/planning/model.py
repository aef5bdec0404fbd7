"""The dynamics as matrices: backups, reachability and exact policy evaluation.

Loading scipy takes longer than scoring a small world does, so it is left to the work that needs it.
"""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary, proxy

import numpy as np

from tdtui.planning.graph import Graph
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints

SMALL = 10_000
"""Up to this many outcomes, numpy alone does a backup quickly enough."""

_models: WeakKeyDictionary[Dynamics, "Model"] = WeakKeyDictionary()


def model_of(dynamics: Dynamics) -> "Model":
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
        self.ending = ending.reshape(self.shape)
        """The chance that each action ends the episode."""

    @cached_property
    def uniform(self) -> Floats:
        return self.allowed / self.allowed.sum(1, keepdims=True)

    @cached_property
    def onward(self) -> Any:
        """A sparse row for each action and state. Nothing follows a terminal step, whatever the dynamics list."""
        from scipy import sparse

        dynamics, (states, actions) = self.dynamics, self.shape
        rows = np.arange(states * actions, dtype=np.int32).reshape(self.shape).T.ravel()
        tables = (states * actions, states)
        onward = sparse.csr_array((dynamics.probability, dynamics.next_state, dynamics.first), tables)[rows]
        places = np.argsort(rows)[self.end_pairs]
        onward.data[onward.indptr[places] + self.ends - dynamics.first[self.end_pairs]] = 0
        onward.eliminate_zeros()
        return onward

    @cached_property
    def _small_onward(self) -> tuple[Ints, Ints, Floats]:
        going = ~self.dynamics.terminal
        states, actions = np.divmod(self.dynamics.pair[going].astype(np.intp), self.shape[1])
        targets = self.dynamics.next_state[going].astype(np.intp)
        return actions * self.shape[0] + states, targets, self.dynamics.probability[going]

    def expect(self, values: Any) -> Floats:
        """For each state and action, the mean of `values` over where it leads. An ended episode counts as 0."""
        if len(self.dynamics.next_state) > SMALL:
            expected = self.onward @ values
        else:
            rows, targets, chances = self._small_onward
            expected = np.bincount(rows, chances * values[targets], self.allowed.size).astype(np.float64, copy=False)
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

    def chain(self, used: Any) -> Any:
        from types import SimpleNamespace

        return SimpleNamespace(T=self.graph(used, backward=True))

    def visited(self, used: Any) -> Flags:
        """The states in which a policy may have to act."""
        return self.graph(used).reached(self.start > 0)

    def can_finish(self, used: Any) -> Flags:
        """The states from which those actions may end the episode."""
        return self.graph(used, backward=True).reached((used * self.ending).any(1))

    @cached_property
    def reachable(self) -> Flags:
        return self.visited(self.allowed)

    @cached_property
    def possible_ends(self) -> Ints:
        """The states in which some episode can end."""
        possible = (self.allowed & self.reachable[:, None]).ravel()[self.end_pairs]
        return np.unique(self.dynamics.next_state[self.ends[possible]])

    def evaluate(self, chances: Floats, gamma: float, reward: Floats | None = None) -> Floats:
        """A policy's exact values. They are NaN where, at gamma 1, it may collect rewards for ever."""
        from scipy import sparse
        from scipy.sparse import csgraph, linalg

        earned = (chances * (self.reward if reward is None else reward)).sum(1)
        states, actions = np.nonzero(chances)
        places = states.astype(np.int32), (actions * self.shape[0] + states).astype(np.int32)
        chain = sparse.csr_array((chances[states, actions], places), self.onward.shape[::-1]) @ self.onward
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
            try:
                # The system is diagonally dominant, so it needs no pivoting and keeps its sparse ordering.
                factors = linalg.splu(
                    system.T, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
                )
                values[unknown] = factors.solve(earned[unknown], trans="T")
            except RuntimeError:  # Singular: finishing is too unlikely to tell from never.
                values[unknown] = np.nan
        return values + 0.0


def weighted(chances: Floats, q: Floats) -> Floats:
    """Σ π(a|s) q(s,a), in which an action that is never taken counts for nothing, even at minus infinity."""
    return (chances * np.where(chances > 0, q, 0.0)).sum(1)


def distances(graph: Graph, sources: Any) -> Floats:
    return graph.distances(sources)
