"""Everything that the compiled loop reads and writes. This file does not import numba."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.worlds.dynamics import Dynamics, Floats, Ints, to_thresholds

PACKED = 16


class Why(IntEnum):
    """Why an action was taken."""

    GREEDY = 0
    TIE = 1
    EXPLORED = 2
    DRIVEN = 3


class Halt(IntEnum):
    NONE = 0
    DIVERGED = 1
    MEMORY_FULL = 2


def _record(ints: str, floats: str = "", unsigned: str = "") -> np.dtype[np.void]:
    kinds = ((ints, np.int64), (floats, np.float64), (unsigned, np.uint64))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()])


NOW = _record(
    # Where the agent is. `action` is the one it will take next, or -1 if that is not chosen yet.
    "state action why length steps episodes halt "
    # A person's choice for the action after this one, or -1; how much of `memory` and `changes` is in use.
    "driven remembered changed "
    # The shape of the table, then the settings.
    "actions columns limit n planning accumulating first_visit sample_mean off_policy random_target",
    "total alpha alpha_decay alpha_min gamma epsilon epsilon_decay epsilon_min lambda_",
    # Two random streams: one for acting and the world, one for the rule.
    "stream rule_stream",
)

REPORT = _record(
    "step state action why outcome following next_action terminal timed_out length "
    # How many rewards the first target sums; Double Q's table; whether Watkins's traces were cut.
    "span table cut",
    # The first target is `earned + discount * estimate`; `mean` and `best` are parts of an expected estimate.
    "reward total earned discount estimate mean best ratio gamma epsilon",
)
"""The last step, as the engine took it."""

CHANGE = _record("entry", "old target error rate weight new")
"""One write to the table: new = old + rate * error * weight."""

MEMO = np.dtype(
    [*((name, np.int32) for name in ("entry", "state", "following", "link")), ("reward", "f8"), ("weight", "f8")]
)
"""A step in an n-step window, a live trace, or a remembered transition."""


class Agent(NamedTuple):
    now: Any
    report: Any
    q: Floats
    """The table, flat: entry `state * columns + action`. A prediction method has one column."""
    visits: Ints
    best: Floats
    """Each state's highest value."""
    rival: Floats
    """No less than its second highest. While the best action stays above this, the others need no look."""
    ties: Ints
    """How many actions each state's policy picks among."""
    favourites: Ints
    """Those actions, in four bits each from the lowest up, where there are at most PACKED to choose from."""
    choices: Ints
    twins: Floats
    """Double Q's two tables, interleaved. `q` is their mean."""
    samples: Ints
    """How many returns each sample mean is made of."""
    place: Ints
    """For each entry, one more than its place in `memory`, or 0."""
    memory: Any
    changes: Any


class Task(NamedTuple):
    """The dynamics as the loop samples them."""

    first: Ints
    following: Ints
    thresholds: NDArray[np.uint32]
    reward: Floats
    terminal: NDArray[np.uint8]
    noise: Floats
    starts: Ints
    start_thresholds: NDArray[np.uint32]
    n_starts: int
    branching: bool
    noisy: bool

    @classmethod
    def of(cls, dynamics: Dynamics) -> "Task":
        start_thresholds = to_thresholds(np.cumsum(dynamics.start[dynamics.starts]))
        start_thresholds[-1] = 2**32 - 1
        return cls(
            dynamics.first,
            dynamics.next_state,
            np.zeros(1, np.uint32) if dynamics.deterministic else dynamics.thresholds,
            dynamics.reward,
            dynamics.terminal.view(np.uint8),
            dynamics.noise,
            dynamics.starts,
            start_thresholds,
            len(dynamics.starts),
            not dynamics.deterministic,
            bool(dynamics.noise.any()),
        )


class Log(NamedTuple):
    """Where the loop writes each episode's statistics, run after run."""

    returns: Floats
    lengths: Ints
    marks: Ints
    """The episodes after which to copy the table into `tables`, ending with -1."""
    tables: Floats
    cancelled: NDArray[np.uint8]


class Series(NamedTuple):
    """Runs to make one after another, each from a blank agent. With no runs, the agent goes on from where it is."""

    words: Ints
    """The agent's memory."""
    blank: Ints
    streams: NDArray[np.uint64]
    states: Ints
    steps: Ints


_WORDS = np.zeros(0, np.int64)
GO_ON = Series(_WORDS, _WORDS, np.zeros(0, np.uint64), _WORDS, _WORDS)
NO_MARKS = np.full(1, -1, np.int64)
