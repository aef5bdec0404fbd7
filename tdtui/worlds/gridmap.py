"""A grid as its map file describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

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

STEP = Option("step", float, "the reward for a step", -LARGEST_REWARD, LARGEST_REWARD)
SLIP = Option("slip", float, "the chance of moving sideways")
WIND = Option("wind", int, "cells pushed up", -99, 99)
GUSTS = Option("gusts", bool, "wind is one less or one more, a third of the time each")
REWARD = Option("reward", float, "paid on entering the cell, in place of step", -LARGEST_REWARD, LARGEST_REWARD)


class Tile(NamedTuple):
    reward: float
    ends: bool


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

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def cell(self, state: int) -> str:
        return self.rows[state // self.width][state % self.width]

    def tile(self, letter: str) -> Tile:
        """What entering a cell of this letter does."""
        if letter in self.declared:
            return self.declared[letter]
        return Tile(-100.0 if letter in (HOLE, CLIFF) else self.step, letter in (GOAL, HOLE))

    def text(self) -> str:
        """The map file that reads back as this grid."""
        lines = [f"name = {self.name}"] if self.name else []
        lines.append(f"step = {shown(self.step)}")
        if self.slip:
            lines.append(f"slip = {shown(self.slip)}")
        if self.wind:
            lines.append(f"wind = {' '.join(map(str, self.wind))}")
        if self.gusts:
            lines.append("gusts = yes")
        if self.moves != 4:
            lines.append(f"moves = {self.moves}")
        for letter, tile in sorted(self.declared.items()):
            ending = " end" if tile.ends and letter not in (GOAL, HOLE) else ""
            lines.append(f"{letter} = {shown(tile.reward)}{ending}")
        return "\n".join([*lines, "", *self.rows, ""])


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"the map has more than the limit of {MAX_CELLS:,} cells")
