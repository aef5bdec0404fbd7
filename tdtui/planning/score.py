"""The exact score of a policy within the step limit."""

from dataclasses import dataclass

import numpy as np

from tdtui.worlds.dynamics import Dynamics, Floats, Ints


@dataclass(frozen=True)
class Score:
    greedy_return: float
    finish_probability: float
    greedy_steps: float
    """The expected length of an episode."""
    failing_starts: tuple[int, ...] = ()
    """The start states from which an episode is more likely to time out than to finish."""
    sampled: int = 0
    """How many episodes the figures were sampled from, or 0 where they are exact."""


def score_policy(dynamics: Dynamics, policy: Ints, limit: int) -> Score:
    returns, unfinished, steps = _by_start(dynamics, policy, limit)
    weights = dynamics.start[dynamics.starts]
    return Score(
        round(float(weights @ returns), 12) + 0.0,
        round(float(np.clip(1 - weights @ unfinished, 0, 1)), 12),
        round(float(weights @ steps), 10),
        tuple(dynamics.starts[unfinished > 0.5].tolist()),
    )


def expected_returns(dynamics: Dynamics, policies: Ints, limit: int) -> Floats:
    """The greedy return of each in a stack of policies. Those that repeat are scored once."""
    weights = dynamics.start[dynamics.starts]
    known: dict[bytes, float] = {}
    returns = []
    for policy in policies.reshape(-1, dynamics.n_states):
        key = policy.tobytes()
        if key not in known:
            known[key] = weights @ _by_start(dynamics, policy, limit)[0]
        returns.append(known[key])
    return np.reshape(returns, policies.shape[:-1])


def _by_start(dynamics: Dynamics, policy: Ints, limit: int) -> Floats:
    from tdtui.planning.horizon import follow

    work = np.zeros((8, dynamics.n_states))
    follow(
        dynamics.first,
        dynamics.next_state,
        dynamics.probability,
        dynamics.terminal,
        dynamics.expected_reward,
        dynamics.starts,
        np.arange(dynamics.n_states) * dynamics.n_actions + policy,
        limit,
        np.zeros((2, dynamics.n_states), np.int64),
        work,
    )
    return work[[0, 4, 1], : len(dynamics.starts)]
