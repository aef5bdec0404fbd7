"""A grid as its map file describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tdtui.base.errors import InputError
from tdtui.base.option import LARGEST_REWARD, Option, shown

MAX_CELLS = 250_000
FLOOR, WALL, START, GOAL, HOLE, CLIFF = ".", "#", "S", "G", "H", "C"

DIRECTIONS = {
    "up": (-1, 0),
    "right": (0, 1),
    "down": (1, 0),
    "left": (0, -1),
    "up-right": (-1, 1),
    "down-right": (1, 1),
    "down-left": (1, -1),
    "up-left": (-1, -1),
    "stay": (0, 0),
}
MOVES = {2: ("left", "right"), **{count: tuple(DIRECTIONS)[:count] for count in (4, 8, 9)}}

WIND = Option("wind", int, "cells pushed up", -99, 99)
REWARD = Option("reward", float, "paid on entering the cell, in place of step", -LARGEST_REWARD, LARGEST_REWARD)
GAMMA = Option("gamma", float, "the default discount")
OPTIONS = {
    option.name: option
    for option in (
        Option("rules", str, "lake gives FrozenLake's rewards, slip, limit and actions", choices=("plain", "lake")),
        Option("step", float, "the reward for a step", -LARGEST_REWARD, LARGEST_REWARD),
        Option("bump", float, "the reward for a move into a wall or off the map", -LARGEST_REWARD, LARGEST_REWARD),
        Option("slip", float, "the chance of moving sideways"),
        Option("wind-chance", float, "the chance that the wind blows"),
        Option("gusts", bool, "wind is one less or one more, a third of the time each"),
        Option("moves", str, "4 straight, 8 with diagonals, 9 with staying put, 2 sideways", choices=tuple("2489")),
        Option("exit", bool, "an ending cell pays when it is left, by one more step"),
        GAMMA,
    )
}
"""The settings that hold one value."""


class Tile(NamedTuple):
    reward: float
    ends: bool
    to: tuple[int, int] | None = None
    """In a teleport, the row and column to which every action leads. It pays then, not on entry."""


class Rules(NamedTuple):
    settings: dict[str, Any]
    """What a map has unless it sets them."""
    straight_moves: tuple[str, ...]
    limit: int | None


RULES = {
    "plain": Rules({}, MOVES[4], None),
    "lake": Rules(
        {"step": 0.0, "slip": 2 / 3, GOAL: Tile(1.0, True), HOLE: Tile(0.0, True)}, ("left", "down", "right", "up"), 100
    ),
}


@dataclass(frozen=True)
class GridMap:
    rows: tuple[str, ...]
    name: str = ""
    step: float = -1.0
    slip: float = 0.0
    wind: tuple[int, ...] = ()
    gusts: bool = False
    moves: int = 4
    declared: Mapping[str, Tile] = field(default_factory=dict)
    bump: float | None = None
    wind_chance: float = 1.0
    exit: bool = False
    rules: str = "plain"
    gamma: float | None = None
    later: "tuple[int, GridMap] | None" = None
    """The map that takes over after that many steps."""
    note: str = field(default="", compare=False)
    """How its file was read, where that needs saying."""

    @classmethod
    def of(cls, rows: tuple[str, ...], settings: Mapping[str, Any]) -> "GridMap":
        """From settings named as in a file. None stands for one that is not set."""
        given = {name: value for name, value in settings.items() if value is not None}
        values = RULES[given.get("rules", "plain")].settings | given
        declared = {letter: values.pop(letter) for letter in list(values) if len(letter) == 1}
        return cls(rows, declared=declared, **{name.replace("-", "_"): value for name, value in values.items()})

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def actions(self) -> tuple[str, ...]:
        return MOVES[2] if self.moves == 2 else RULES[self.rules].straight_moves + MOVES[self.moves][4:]

    def cell(self, state: int) -> str:
        return self.rows[state // self.width][state % self.width]

    def has(self, letter: str) -> bool:
        return any(letter in row for row in self.rows)

    def tile(self, letter: str) -> Tile:
        """What a cell of this letter does."""
        if letter in self.declared:
            return self.declared[letter]
        return Tile(-100.0 if letter in (HOLE, CLIFF) else self.step, letter in (GOAL, HOLE))

    def value(self, name: str) -> Any:
        """One of OPTIONS, or None where it is not set."""
        return getattr(self, name.replace("-", "_"))

    def settings(self) -> dict[str, str]:
        """Every setting as it would be typed."""
        typed = {"name": self.name, "wind": " ".join(map(str, self.wind)) or "none"}
        typed |= {name: "none" if self.value(name) is None else shown(self.value(name)) for name in OPTIONS}
        for letter, tile in sorted(self.declared.items()):
            typed[letter] = shown(tile.reward)
            if tile.to is not None:
                typed[letter] += " to {},{}".format(*tile.to)
            elif tile.ends and letter not in (GOAL, HOLE):
                typed[letter] += " end"
        return typed

    def changes_from(self, other: "GridMap") -> dict[str, str]:
        """The settings that make the other's into these."""
        own, theirs = self.settings(), other.settings()
        own |= {letter: "none" for letter in theirs if letter not in own}
        return {name: value for name, value in own.items() if value != theirs.get(name) or self.rules != other.rules}

    def text(self) -> str:
        """The map file that reads back as this grid."""
        usual = GridMap.of(self.rows, {"rules": self.rules})
        settings = ({} if self.rules == "plain" else {"rules": self.rules}) | self.changes_from(usual)
        lines, grid = [], self
        while True:
            lines += [*(f"{name} = {value}" for name, value in settings.items()), "", *grid.rows, ""]
            if grid.later is None:
                return "\n".join(lines).lstrip("\n")
            settings = {"after": str(grid.later[0])} | grid.later[1].changes_from(grid)
            grid = grid.later[1]

    def checked(self) -> "GridMap":
        """Itself, if its parts fit together."""
        for letter, tile in self.declared.items():
            if tile.to is not None and self.has(letter):
                row, column = tile.to
                if row >= self.height or column >= self.width:
                    raise InputError(f"{letter} leads to {row},{column}, which is off the map. Count from 0,0.")
                if self.rows[row][column] in (WALL, CLIFF):
                    raise InputError(f"{letter} leads to {row},{column}, which is a wall or a cliff")
        if self.later is not None:
            step, later = self.later
            if (later.height, later.width, later.actions) != (self.height, self.width, self.actions):
                raise InputError(f"the map after {step:,} steps must have the same size and moves as the one before")
        return self


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"the map has more than the limit of {MAX_CELLS:,} cells")
