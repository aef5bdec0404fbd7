"""A world: its states and actions, its dynamics where they are known, and what is needed to draw it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.base.errors import InputError
from tdtui.base.text import number, printable
from tdtui.worlds.dynamics import Dynamics, Flags
from tdtui.worlds.gridmap import GOAL, HOLE, GridMap
from tdtui.worlds.numbering import Edges, Parts, state_number
from tdtui.worlds.source import Stepped, Stepper

DEFAULT_LIMIT = 10_000
MAX_ENTRIES = 2_250_000
MAX_ACTIONS = 1_000
TAXI_STOPS = "RGYB"
ABOARD = 4
TAXI_GOALS = (0, 85, 410, 475)

Picture = Literal["grid", "walk", "taxi", "bias", "mdp", "blackjack", "parts", "recorded", "ansi", "none"]
Episode = tuple[tuple[int, float | None], ...]
"""Each state, with the reward that followed it. A last state with None is where the record stops unfinished."""


class TaxiState(NamedTuple):
    row: int
    column: int
    passenger: int
    destination: int

    @classmethod
    def of(cls, state: int) -> "TaxiState":
        return cls(state // 100, state // 20 % 5, state // 4 % 5, state % 4)

    @property
    def number(self) -> int:
        return self.row * 100 + self.column * 20 + self.passenger * 4 + self.destination


@dataclass(frozen=True, eq=False)
class World:
    name: str
    """What opens it: a built-in name, a Gymnasium id or a file."""
    title: str
    n_states: int
    actions: tuple[str, ...]
    picture: Picture
    source: Dynamics | Stepped
    limit: int = DEFAULT_LIMIT
    grid: GridMap | None = None
    defaults: str = ""
    """The built-in world whose default settings suit it."""
    env_args: dict[str, Any] = field(default_factory=dict)
    parts: Parts = ()
    """Of an environment's observation."""
    part_names: tuple[str, ...] = ()
    """Empty where a part has no name."""
    edges: Edges = ()
    behind: Stepped | None = None
    """The environment itself, which is stepped only where its tables are not the source."""
    state_names: tuple[str, ...] = ()
    recording: tuple[Episode, ...] = ()
    edited: bool = False
    by_name: bool = False
    """Whether `name` opens it, as opposed to one made in Python."""
    opened_with: dict[str, Any] = field(default_factory=dict)
    """The other keywords that `open_world` was given."""
    variables: tuple[str, ...] = ()
    """The settings or environment arguments that it takes, besides a map's."""
    note: str = ""
    """Something to tell the user on opening it."""
    task: str = "Collect as much reward as you can."
    gamma: float | None = None
    """Its own default discount."""
    goals: tuple[int, ...] = ()
    """The states in which an episode ends well. A grid's own goals count too."""
    local_actions: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """The names of a state's first actions, where it has its own."""
    trap: tuple[int, int] | None = None
    """A state and an action that looks better than it is, in a world made to show that."""
    twins: dict[int, int] = field(default_factory=dict)
    """States that only the exact dynamics tell apart, each with the state that the environment shows for it."""
    later: "tuple[int, World] | None" = None
    """The world that takes over once a run has taken that many steps in all."""

    def __post_init__(self) -> None:
        check_size(self.name, self.n_states, len(self.actions))

    def __repr__(self) -> str:
        return f"<World {self.full_title}, with a table of {self.n_states:,} by {self.n_actions:,}>"

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def full_title(self) -> str:
        """With what it was opened with, so that a result tells two variants apart."""
        given = {**self.env_args, **self.opened_with.get("settings", {})}
        said = ", ".join(f"{key}={value}" for key, value in given.items() if len(str(value)) <= 20 and key != "name")
        return printable(f"{self.title} ({said})") if said else self.title

    @property
    def exact(self) -> bool:
        """Whether its dynamics are known."""
        return isinstance(self.source, Dynamics)

    @property
    def tables(self) -> Dynamics:
        if not isinstance(self.source, Dynamics):
            raise InputError(f"the dynamics of {self.name} are not known, so it has no exact answer to plan with")
        return self.source

    @property
    def can_open(self) -> bool:
        """False in a saved run whose environment has not been named again."""
        return self.source.open is not None

    def open(self) -> Stepper:
        """A stepper that no other disturbs. Close it when done."""
        if self.source.open is None:
            raise InputError(
                f"this run learned {self.name}, which is code that a saved run never opens by itself. "
                "To go on, name it with --env, or pass it to tdtui.load."
            )
        return self.source.open()

    @cached_property
    def terminal(self) -> Flags:
        """The states in which nothing is ever decided: ends of episodes, and walls."""
        if self.exact:
            return self.tables.idle
        terminal = np.zeros(self.n_states, np.bool_)
        terminal[-1] = bool(self.recording)
        return terminal

    @cached_property
    def allowed(self) -> Flags:
        """States by actions: whether the state has that action. A stepped world tells only as it goes."""
        return self.tables.allowed if self.exact else np.ones((self.n_states, self.n_actions), np.bool_)

    @cached_property
    def endings(self) -> NDArray[np.str_]:
        """For each state, how an episode that ends there has ended: "goal", "hole" or "end"."""
        endings = np.full(self.n_states, "end", "U4")
        if self.grid is not None:
            cells = np.array(self.grid.rows).view("U1")
            endings[cells == GOAL] = "goal"
            if not self.state_names:  # A walk's left exit is drawn as H, and is no hole.
                endings[cells == HOLE] = "hole"
        endings[list(self.goals)] = "goal"
        return endings

    @property
    def shape(self) -> tuple[int, ...]:
        """The sizes of the parts of a state's number, the last changing fastest."""
        if self.grid is not None:
            return self.grid.height, self.grid.width
        return tuple(size for _, size in self.parts) or (self.n_states,)

    def as_observed(self, table: NDArray[Any]) -> NDArray[Any]:
        """A table or policy made elsewhere, with the rows of the states that its maker could not tell apart."""
        table = table.copy()
        table[list(self.twins)] = table[list(self.twins.values())]
        return table

    def offered(self, state: int) -> list[int]:
        """The actions that a state allows."""
        return np.flatnonzero(self.allowed[state]).tolist()

    def action_name(self, state: int, action: int) -> str:
        own = self.local_actions.get(state, ())
        return own[action] if action < len(own) else self.actions[action]

    def label(self, state: int) -> str:
        """A state as people think of it."""
        if self.state_names:
            return self.state_names[state]
        if self.picture == "taxi":
            taxi = TaxiState.of(state)
            return f"({taxi.row},{taxi.column}) {(TAXI_STOPS + 'T')[taxi.passenger]}>{TAXI_STOPS[taxi.destination]}"
        if self.grid is not None:
            return "({},{})".format(*divmod(state, self.grid.width))
        indices = np.unravel_index(state, self.shape)
        values = [self.part_label(part, int(index)) for part, index in enumerate(indices)]
        return values[0] if len(values) == 1 else f"({','.join(values)})"

    def part_label(self, part: int, index: int) -> str:
        """One value of one part of the state. A bin goes by its middle."""
        if self.edges and self.edges[part]:
            return number(round(sum(self.edges[part][index : index + 2]) / 2, 9), 2)
        return str(index + (self.parts[part][0] if self.parts else 0))

    def observed(self, observation: Any) -> int:
        """The number of an observation, or a ValueError."""
        return state_number(self.parts, self.edges, observation)


def names_of(things: Iterable[Any]) -> tuple[str, ...]:
    """Users' names for states or actions, safe to show."""
    return tuple(printable(str(thing)[:200]) for thing in things)


def check_size(name: str, states: int, actions: int) -> None:
    if states * actions > MAX_ENTRIES or actions > MAX_ACTIONS:
        raise InputError(
            f"{name} has {_count(states)} states and {_count(actions)} actions. "
            f"The limit is {MAX_ENTRIES:,} table entries and {MAX_ACTIONS:,} actions."
        )


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 1e{math.log10(count):.0f}"
