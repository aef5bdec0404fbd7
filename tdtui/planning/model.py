"""The dynamics as sparse matrices: backups, reachability and exact policy evaluation."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints

_models: WeakKeyDictionary[Dynamics, "Model"] = WeakKeyDictionary()


def model_of(dynamics: Dynamics) -> "Model":
    if dynamics not in _models:
        _models[dynamics] = Model(dynamics)
    return _models[dynamics]


class Model:
    """Tables are states by actions, stored action by action so that a max over actions is fast."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.shape = states, actions = dynamics.n_states, dynamics.n_actions
        self.start = dynamics.start
        self.allowed = dynamics.allowed
        self.reward = np.asfortranarray(dynamics.expected_reward.reshape(self.shape))
        self.ending = dynamics.per_pair(dynamics.probability * dynamics.terminal).reshape(self.shape)
        # Nothing follows a terminal step, whatever the dynamics list for the state that it enters.
        onward = sparse.csr_array(
            (dynamics.probability * ~dynamics.terminal, dynamics.next_state, dynamics.first), (states * actions, states)
        )[np.arange(states * actions).reshape(self.shape).T.ravel()]
        onward.eliminate_zeros()
        self.onward = onward
        self.uniform = self.allowed / self.allowed.sum(1, keepdims=True)

    def expect(self, values: Any) -> Floats:
        """For each state and action, the mean of `values` over where it leads. An ended episode counts as 0."""
        expected: Floats = self.onward @ values
        return expected.reshape(self.shape[::-1]).T

    def backup(self, values: Floats, gamma: float) -> Floats:
        """4.1: q(s,a) = Σ p(s',r|s,a) [r + γ v(s')]"""
        q = self.expect(values if gamma == 1 else gamma * values)
        q += self.reward
        return q

    def soft(self, policy: Ints, epsilon: float = 0.0) -> Floats:
        """The chance of each action when `policy` is followed epsilon-greedily."""
        return epsilon * self.uniform + (1 - epsilon) * (np.arange(self.shape[1]) == policy[:, None])

    def chain(self, chances: Any) -> Any:
        """The sparse graph of steps from state to state, with each action weighted by `chances`."""
        states, actions = np.nonzero(chances)
        weights = np.asarray(chances[states, actions], np.float64)
        picks = sparse.csr_array((weights, (states, actions * self.shape[0] + states)), self.onward.shape[::-1])
        return picks @ self.onward

    def visited(self, chances: Any) -> Flags:
        """The states in which a policy may have to act."""
        return np.isfinite(distances(self.chain(chances), self.start > 0))

    @cached_property
    def reachable(self) -> Flags:
        return self.visited(self.allowed)

    def evaluate(self, chances: Floats, gamma: float, reward: Floats | None = None) -> Floats:
        """A policy's exact values. They are NaN where, at gamma 1, it may collect rewards for ever."""
        earned = (chances * (self.reward if reward is None else reward)).sum(1)
        chain = self.chain(chances)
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
            endless = np.isfinite(distances(chain.T, closed & (earned != 0)))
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


def distances(graph: Any, sources: Any) -> Floats:
    """The fewest edges from any source to each node; infinite where there is no way."""
    if not sources.any():
        return np.full(len(sources), np.inf)
    return csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True)
