"""A world: its states and actions, its dynamics where they are known, and what is needed to draw it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import Dynamics, Flags
from tdtui.worlds.gridmap import GridMap

DEFAULT_LIMIT = 10_000
MAX_ENTRIES = 2_250_000
MAX_ACTIONS = 1_000
TAXI_STOPS = "RGYB"
ABOARD = 4

Picture = Literal["grid", "walk", "taxi", "bias", "recorded", "ansi", "none"]
Episode = tuple[tuple[int, float], ...]
"""A recorded episode: each state, with the reward that followed it."""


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
    dynamics: Dynamics | None = None
    limit: int = DEFAULT_LIMIT
    grid: GridMap | None = None
    defaults: str = ""
    """The built-in world whose default settings suit it."""
    env_args: dict[str, Any] = field(default_factory=dict)
    make_env: Callable[[], Any] | None = None
    """Where there are no dynamics: gives the environment to step, with states and actions numbered from 0."""
    parts: tuple[tuple[int, int], ...] = ()
    """The first value and the size of each part of a Gymnasium observation."""
    state_names: tuple[str, ...] = ()
    recording: tuple[Episode, ...] = ()
    edited: bool = False
    note: str = ""
    """Something to tell the user on opening it."""

    def __post_init__(self) -> None:
        check_size(self.name, self.n_states, len(self.actions))

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def tables(self) -> Dynamics:
        if self.dynamics is None:
            raise InputError(f"the dynamics of {self.name} are not known, so it has no exact answer to plan with")
        return self.dynamics

    @cached_property
    def terminal(self) -> Flags:
        """The states in which nothing is ever decided: ends of episodes, and walls."""
        terminal = np.zeros(self.n_states, np.bool_)
        if self.dynamics is not None:
            terminal[self.dynamics.next_state[self.dynamics.terminal]] = True
            terminal[self.dynamics.starts] = False
        elif self.recording:
            terminal[-1] = True
        return terminal

    @cached_property
    def allowed(self) -> Flags:
        """States by actions: whether the state has that action."""
        return np.ones((self.n_states, self.n_actions), np.bool_) if self.dynamics is None else self.dynamics.allowed

    def choices(self, state: int) -> int:
        return self.n_actions if self.dynamics is None else int(self.dynamics.choices[state])

    def action_name(self, state: int, action: int) -> str:
        if self.picture == "bias" and state == 0:
            return ("left", "right")[min(action, 1)]
        return self.actions[action]

    def label(self, state: int) -> str:
        """A state as people think of it."""
        if self.state_names:
            return self.state_names[state]
        if self.picture == "taxi":
            taxi = TaxiState.of(state)
            return f"({taxi.row},{taxi.column}) {(TAXI_STOPS + 'T')[taxi.passenger]}>{TAXI_STOPS[taxi.destination]}"
        if self.grid is not None:
            return "({},{})".format(*divmod(state, self.grid.width))
        indices = np.unravel_index(state, [size for _, size in self.parts] or self.n_states)
        values = [str(first + index) for (first, _), index in zip(self.parts or [(0, 0)], indices, strict=True)]
        return values[0] if len(values) == 1 else f"({','.join(values)})"

    def observed(self, observation: Any) -> int:
        """The number of a Gymnasium observation."""
        state = 0
        values = observation if isinstance(observation, tuple | list) else (observation,)
        for (first, size), value in zip(self.parts, values, strict=True):
            if not first <= value < first + size or value != math.floor(value):
                raise ValueError(f"the observation {observation!r} is outside its observation_space")
            state = state * size + int(value) - first
        return state


def check_size(name: str, states: int, actions: int) -> None:
    if states * actions > MAX_ENTRIES or actions > MAX_ACTIONS:
        raise InputError(
            f"{name} has {states:,} states and {actions:,} actions. "
            f"The limit is {MAX_ENTRIES:,} table entries and {MAX_ACTIONS:,} actions."
        )
