"""Everything that the compiled loop reads and writes."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.worlds.dynamics import Floats, Ints

FOREVER = 2**62
TOO_LARGE = 1e30


class Why(IntEnum):
    """Why an action was taken."""

    GREEDY = 0
    TIE = 1
    EXPLORED = 2
    DRIVEN = 3
    STARTED = 4


class Halt(IntEnum):
    NONE = 0
    DIVERGED = 1
    MEMORY_FULL = 2
    RULE_FAILED = 3


def record(ints: str = "", floats: str = "", small: str = "", unsigned: str = "") -> np.dtype[np.void]:
    kinds = ((ints, np.int64), (floats, np.float64), (unsigned, np.uint64), (small, np.int32))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


PROGRESS = record(
    # `action` is the one that the agent will take next, or -1 if that is not chosen yet.
    "state action why length steps episodes halt remembered "
    # Where a linear schedule ends.
    "last_episode last_step",
    # `evidence` is the number behind `why`, such as the action's chance.
    "evidence total alpha epsilon",
    # Two random streams: one for acting and the world, one for the rule.
    unsigned="stream rule_stream",
)
"""How far a run has come: the part of `now` that is saved."""

REPORT = record(
    "step state action why outcome next_state next_action terminal timed_out length "
    # How many estimates were read; how many rewards the first target sums; Double Q's table; whether traces were cut.
    "reads span table cut",
    # The first target is `earned + discount * estimate`; `mean` and `best` are parts of an expected estimate.
    # `instead` is what the nearest built-in rule would have made of the entry that a user's rule learned.
    "evidence reward total earned discount estimate mean best ratio epsilon instead",
)
"""The last step, as the engine took it."""

CHANGE = record("entry", "old target error rate weight new")
"""One write to the table: new = old + rate * error * weight."""

RANK = np.dtype([("best", np.float64), ("favourites", np.uint32), ("ties", np.uint16), ("choices", np.uint16)])
"""A state's `best` preference, a bit in `favourites` for each action that has it, and its `choices` of action.
With more than sixteen actions, `ties` counts the best. `favourites` then has the bits of the first sixteen to include
one, and above these bits, where those sixteen start."""


class Step(NamedTuple):
    """What a rule learns from."""

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    """Only for a method that looks ahead."""
    discount: float
    """Gamma, or 0 if the next state is terminal. A step that is cut off by the limit still bootstraps."""
    terminal: bool
    ended: bool
    """Terminal, or cut off."""
    chance: float
    """Off-policy: b(A|S), the chance with which the action was chosen."""


class Uses(NamedTuple):
    """These are compiled in, so that what a run does not use costs it nothing."""

    predicts: bool
    next_action: bool
    off_policy: bool
    averages: bool
    weights: bool
    first_tie: bool
    epsilon_by_visits: bool
    exploring_starts: bool


class Agent(NamedTuple):
    """What a rule calls Q, or V: the table, and all that goes with it."""

    now: Any
    """The settings as they stand, and `PROGRESS`."""
    report: Any
    values: Floats
    """The table, flat. An action that is not allowed has minus infinity."""
    preferences: Floats
    """What actions are chosen by: the table itself, or for prediction a fixed one."""
    ranks: Any
    visits: Ints
    samples: Floats
    """How much each mean is made of, where the step size is 1/N."""
    endings: Ints
    """How many episodes have ended in each state."""
    target_policy: Floats
    """Off-policy prediction: the chance of each action under the policy that is predicted."""
    tables: Floats
    index: Any
    memory: Any
    """These three are the method's `Memory`."""
    changes: Any
    actions: int
    uses: Uses
    choose: Any
    chance: Any
    expect: Any
    """These three are its `Exploration`."""
    outside: Any
    """A rule of the user's own: its routine and the table's address. Otherwise empty."""


class Task(NamedTuple):
    """The dynamics as the loop samples them."""

    first: Ints
    next_state: Ints
    thresholds: NDArray[np.uint32]
    reward: Floats
    terminal: NDArray[np.uint8]
    noise: Floats
    starts: Ints
    start_thresholds: NDArray[np.uint32]
    branching: int
    fed: int
    """Whether there is one outcome, which is filled in from an environment just before each step."""
    certain: bool
    """Whether no step needs a random number. This is compiled in."""


ORDER = record("steps episodes watch")
"""How far the loop is to go, and whether to record its last step."""


class Log(NamedTuple):
    """Where the loop writes each episode's statistics, run after run."""

    returns: Floats
    lengths: Ints
    marks: Ints
    """The episodes after which to copy the table into `tables`, ending with -1."""
    tables: Floats
    cancelled: NDArray[np.uint8]


def new_log(episodes: int) -> Log:
    marks = np.full(1, -1, np.int64)
    return Log(np.empty(episodes), np.empty(episodes, np.int32), marks, np.zeros(0), np.zeros(1, np.uint8))


class Series(NamedTuple):
    """Runs to make one after another, each from a blank agent. With no runs, the agent goes on from where it is."""

    words: Ints = np.zeros(0, np.int64)
    """The agent's memory."""
    blank: Ints = words
    streams: NDArray[np.uint64] = np.zeros(0, np.uint64)
    states: Ints = words
    steps: Ints = words
