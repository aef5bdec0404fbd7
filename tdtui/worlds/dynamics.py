"""A world's transitions as flat arrays."""

from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdtui.base.option import LARGEST_REWARD

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]

MAX_OUTCOMES = 25_000_000


class Cause(IntFlag):
    """Why a step did not simply go where the action points."""

    SLIPPED = 1
    BLOWN = 2
    FELL = 4
    BLOCKED = 8


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The outcomes of pair `state * n_actions + action` are those from `first[pair]` up to `first[pair + 1]`."""

    first: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    terminal: Flags
    cause: NDArray[np.uint8]
    start: Floats
    """The chance of starting in each state."""
    choices: Ints
    """How many actions each state offers. Any others repeat its last one."""
    noise: Floats
    """The standard deviation of rewards earned from each state."""

    @classmethod
    def of(
        cls,
        counts: ArrayLike,
        next_state: ArrayLike,
        probability: ArrayLike,
        reward: ArrayLike,
        terminal: ArrayLike,
        start: ArrayLike,
        cause: ArrayLike | None = None,
        choices: ArrayLike | None = None,
        noise: ArrayLike | None = None,
    ) -> "Dynamics":
        """Dynamics in the types that the engine is compiled for, from the count of outcomes of each pair."""
        first = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        states = np.size(start)
        return cls(
            first,
            np.ascontiguousarray(next_state, np.int32),
            np.ascontiguousarray(probability, np.float64),
            np.ascontiguousarray(reward, np.float64),
            np.ascontiguousarray(terminal, np.bool_),
            np.zeros(first[-1], np.uint8) if cause is None else np.ascontiguousarray(cause, np.uint8),
            np.ascontiguousarray(start, np.float64),
            np.ascontiguousarray(np.full(states, (len(first) - 1) // states) if choices is None else choices, np.int32),
            np.zeros(states) if noise is None else np.ascontiguousarray(noise, np.float64),
        )

    @property
    def n_states(self) -> int:
        return len(self.start)

    @property
    def n_actions(self) -> int:
        return (len(self.first) - 1) // self.n_states

    @property
    def deterministic(self) -> bool:
        """Whether every pair has one outcome."""
        return len(self.next_state) == len(self.first) - 1

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(self.start).astype(np.int32)

    @cached_property
    def pair(self) -> Ints:
        """The pair that each outcome belongs to."""
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))

    @cached_property
    def expected_reward(self) -> Floats:
        """By pair."""
        return self.per_pair(self.probability * self.reward)

    @cached_property
    def allowed(self) -> Flags:
        """States by actions: whether the state has that action."""
        return np.arange(self.n_actions) < self.choices[:, None]

    @cached_property
    def thresholds(self) -> NDArray[np.uint32]:
        """A 32-bit draw picks the first outcome of its pair whose threshold it does not pass."""
        running = np.cumsum(self.probability)
        running -= np.concatenate([[0.0], running[self.first[1:-1] - 1]])[self.pair]
        return to_thresholds(running)

    def per_pair(self, by_outcome: Floats) -> Floats:
        return np.add.reduceat(by_outcome, self.first[:-1])

    def outcomes(self, state: int, action: int) -> range:
        pair = state * self.n_actions + action
        return range(self.first[pair], self.first[pair + 1])

    def sample_start(self, rng: np.random.Generator) -> int:
        return int(rng.choice(self.starts, p=self.start[self.starts]))

    def sample(self, state: int, action: int, rng: np.random.Generator) -> tuple[int, float]:
        """An outcome and its reward, for episodes that are only shown."""
        outcomes = self.outcomes(state, action)
        outcome = int(rng.choice(outcomes, p=self.probability[outcomes]))
        return outcome, float(rng.normal(self.reward[outcome], self.noise[state]))


def to_thresholds(cumulative: Floats) -> NDArray[np.uint32]:
    return np.clip(np.ceil(cumulative * 2**32) - 1, 0, 2**32 - 1).astype(np.uint32)


def fault(dynamics: Dynamics, n_states: int, n_actions: int) -> str:
    """What is wrong with dynamics that came from outside, if anything. The engine does not check its indices."""
    by_outcome = (dynamics.next_state, dynamics.probability, dynamics.reward, dynamics.terminal, dynamics.cause)
    if (
        dynamics.first.shape != (n_states * n_actions + 1,)
        or (np.diff(dynamics.first) < 1).any()
        or any(array.shape != (dynamics.first[-1],) for array in by_outcome)
        or any(array.shape != (n_states,) for array in (dynamics.start, dynamics.choices, dynamics.noise))
        or not ((dynamics.next_state >= 0) & (dynamics.next_state < n_states)).all()
        or not ((dynamics.choices >= 1) & (dynamics.choices <= n_actions)).all()
    ):
        return "its transitions do not fit its states and actions"
    totals = np.append(dynamics.per_pair(dynamics.probability), dynamics.start.sum())
    if dynamics.probability.min() <= 0 or dynamics.start.min() < 0 or not (np.abs(totals - 1) < 1e-8).all():
        return "its probabilities must lie between 0 and 1 and add up to 1"
    if not (np.abs(np.append(dynamics.reward, dynamics.noise)) <= LARGEST_REWARD).all():
        return f"its rewards must be numbers within {LARGEST_REWARD:,.0f} of zero"
    return ""
