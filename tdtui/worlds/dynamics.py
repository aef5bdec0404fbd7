"""A world's transitions as flat arrays."""

from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdtui.base.option import LARGEST_REWARD
from tdtui.worlds.source import Step, Stepper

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
    allowed: Flags
    """States by actions: whether the state has that action. The others have an outcome too, as filler."""
    noise: Floats
    """The standard deviation of rewards earned from each state."""
    known_idle: Flags | None = None
    """Spares `idle` its search, where the maker knows the answer."""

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
        allowed: ArrayLike | None = None,
        noise: ArrayLike | None = None,
        idle: Flags | None = None,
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
            np.ones((states, (len(first) - 1) // states), np.bool_) if allowed is None else np.array(allowed, np.bool_),
            np.zeros(states) if noise is None else np.ascontiguousarray(noise, np.float64),
            idle,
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

    @property
    def masked(self) -> bool:
        """Whether some state lacks some action."""
        return not self.allowed.all()

    @cached_property
    def idle(self) -> Flags:
        """The states in which nothing is ever decided: those that end an episode, and that none goes on from."""
        if self.known_idle is not None:
            return self.known_idle
        idle = np.zeros(self.n_states, np.bool_)
        idle[self.next_state[self.terminal]] = True
        idle[self.starts] = False
        if idle[self.next_state[~self.terminal]].any():
            idle &= ~self.visited()
        return idle

    def visited(self) -> Flags:
        """The states that an episode can be in before it ends."""
        bounds = self.first[:: self.n_actions].tolist()
        goes_on = np.where(self.terminal | ~self.allowed.ravel()[self.pair], self.starts[0], self.next_state)
        waiting = self.starts.tolist()
        seen = set(waiting)
        for state in waiting:
            new = set(goes_on[bounds[state] : bounds[state + 1]].tolist()) - seen
            seen |= new
            waiting += new
        return np.isin(np.arange(self.n_states), waiting)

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

    def open(self) -> "TableStepper":
        return TableStepper(self)


class TableStepper(Stepper):
    """Samples the tables, for episodes that are only shown. Set `state` to go on from another."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.rng, self.state = dynamics, np.random.default_rng(), int(dynamics.starts[0])

    @property
    def mask(self) -> Flags:
        return self.dynamics.allowed[self.state]

    def reset(self, seed: int | None = None) -> int:
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        starts = self.dynamics.starts
        self.state = int(starts[self._drawn(self.dynamics.start[starts])])
        return self.state

    def step(self, action: int) -> Step:
        dynamics, outcomes = self.dynamics, self.dynamics.outcomes(self.state, action)
        outcome = outcomes[self._drawn(dynamics.probability[outcomes.start : outcomes.stop])]
        reward = float(self.rng.normal(dynamics.reward[outcome], dynamics.noise[self.state]))
        self.state, self.cause = int(dynamics.next_state[outcome]), int(dynamics.cause[outcome])
        return self.state, reward, bool(dynamics.terminal[outcome]), False

    def _drawn(self, chances: Floats) -> int:
        return int(chances[:-1].cumsum().searchsorted(self.rng.random(), "right"))


def to_thresholds(cumulative: Floats) -> NDArray[np.uint32]:
    scaled = cumulative * 2**32
    np.ceil(scaled, out=scaled)
    scaled -= 1
    return scaled.clip(0, 2**32 - 1, out=scaled).astype(np.uint32)


def fault(dynamics: Dynamics, n_states: int, n_actions: int) -> str:
    """What is wrong with dynamics that came from outside, if anything. The engine does not check its indices."""
    by_outcome = (dynamics.next_state, dynamics.probability, dynamics.reward, dynamics.terminal, dynamics.cause)
    if (
        dynamics.first.shape != (n_states * n_actions + 1,)
        or (np.diff(dynamics.first) < 1).any()
        or any(array.shape != (dynamics.first[-1],) for array in by_outcome)
        or any(array.shape != (n_states,) for array in (dynamics.start, dynamics.noise))
        or dynamics.allowed.shape != (n_states, n_actions)
        or not ((dynamics.next_state >= 0) & (dynamics.next_state < n_states)).all()
        or not dynamics.allowed.any(1).all()
    ):
        return "its transitions do not fit its states and actions"
    totals = np.append(dynamics.per_pair(dynamics.probability), dynamics.start.sum())
    if dynamics.probability.min() <= 0 or dynamics.start.min() < 0 or not (np.abs(totals - 1) < 1e-8).all():
        return "its probabilities must lie between 0 and 1 and add up to 1"
    if not (np.abs(np.append(dynamics.reward, dynamics.noise)) <= LARGEST_REWARD).all():
        return f"its rewards must be numbers within {LARGEST_REWARD:,.0f} of zero"
    return ""
