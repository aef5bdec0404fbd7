"""Where each state of a world lies on a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tdtui.base.text import number
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, START, WALL
from tdtui.worlds.world import ABOARD, TAXI_STOPS, TaxiState, World

Cell = tuple[float, float]
"""A row, counted downward, and a column."""
STOP_CELLS = ((0, 0), (0, 4), (4, 0), (4, 3))
TAXI_WALLS = ((0, 2), (1, 2), (3, 1), (4, 1), (3, 3), (4, 3))
"""The cells with a wall on their left."""


class Tile(NamedTuple):
    """One framed grid of a layout."""

    top: int
    left: int
    rows: int
    columns: int
    title: str = ""

    def holds(self, row: float, column: float) -> bool:
        return 0 <= row - self.top < self.rows and 0 <= column - self.left < self.columns


class Axis(NamedTuple):
    label: str
    ticks: Mapping[int, str] = {}
    """Empty where the cells' own numbers will do."""


@dataclass(frozen=True)
class Layout:
    rows: Ints
    """Each state's row, or -1 if it is not drawn."""
    columns: Ints
    tiles: Sequence[Tile]
    down: Axis
    across: Axis
    above: Axis | None = None
    blocks: Mapping[str, Ints] = field(default_factory=dict)
    """The states that are a "wall", a "goal" or a "hazard"."""
    signs: Mapping[Cell, str] = field(default_factory=dict)
    fences: Sequence[Cell] = ()
    """The cells with a wall on their left."""
    by_action: bool = False
    """Whether actions are no moves on it, so that a policy is drawn as regions and there are no paths."""

    @property
    def shape(self) -> tuple[int, int]:
        return max(tile.top + tile.rows for tile in self.tiles), max(tile.left + tile.columns for tile in self.tiles)

    def tile_of(self, state: int) -> Tile:
        return next(tile for tile in self.tiles if tile.holds(self.rows[state], self.columns[state]))

    def describe(self, tile: Tile) -> str:
        """What sets one of several tiles apart: the names that stand beside it."""
        sides = (self.across, tile.left + tile.columns // 2), (self.down, tile.top + tile.rows // 2)
        return ", ".join(f"{axis.label.lower()} {axis.ticks[at]}" for axis, at in sides if at in axis.ticks)

    def only(self, tile: Tile) -> "Layout":
        if len(self.tiles) == 1:
            return self
        inside = np.array([tile.holds(*cell) for cell in zip(self.rows, self.columns, strict=True)])

        def moved(cell: Cell) -> Cell:
            return cell[0] - tile.top, cell[1] - tile.left

        rows, columns = np.where(inside, self.rows - tile.top, -1), self.columns - tile.left
        signs = {moved(cell): sign for cell, sign in self.signs.items() if tile.holds(*cell)}
        fences = [moved(cell) for cell in self.fences if tile.holds(*cell)]
        tiles = [tile._replace(top=0, left=0)]
        return Layout(rows, columns, tiles, Axis("Row"), Axis("Column"), signs=signs, fences=fences)


def layout_of(world: World) -> Layout | None:
    """None for a world whose states have no places."""
    place = _LAYOUTS.get(world.picture, _plane)
    return place(world)


def grid_layout(world: World) -> Layout:
    grid = world.grid
    assert grid is not None
    rows, columns = np.divmod(np.arange(world.n_states), grid.width)
    letters = np.array(grid.rows).view("U1")
    kinds = np.full(world.n_states, "", "U6")
    signs: dict[Cell, str] = {}
    for letter in sorted(set("".join(grid.rows)) - {FLOOR}):
        tile, states = grid.tile(letter), np.flatnonzero(letters == letter)
        if letter == WALL:
            kinds[states] = "wall"
            continue
        if tile.ends or letter == CLIFF:
            kinds[states] = "goal" if letter == GOAL or (letter not in (HOLE, CLIFF) and tile.reward > 0) else "hazard"
        pays = f"\n{'+' if tile.reward > 0 else ''}{number(tile.reward)}" if tile.reward != grid.step else ""
        if letter != START or len(states) <= world.n_states / 2:
            signs |= dict.fromkeys((divmod(state, grid.width) for state in states.tolist()), letter + pays)
        if tile.to:
            signs.setdefault(tile.to, letter.lower())
    blocks = {kind: np.flatnonzero(kinds == kind) for kind in ("wall", "goal", "hazard")}
    wind = Axis("Wind, upward", dict(enumerate(map(str, grid.wind)))) if any(grid.wind) else None
    tiles = [Tile(0, 0, grid.height, grid.width)]
    return Layout(rows, columns, tiles, Axis("Row"), Axis("Column"), wind, blocks, signs)


def _taxi(world: World) -> Layout:
    """A small town for each place of the passenger and each destination."""
    taxis = [TaxiState.of(state) for state in range(world.n_states)]
    rows = np.array([-1 if it.passenger == it.destination else 6 * it.destination + it.row for it in taxis])
    columns = np.array([6 * it.passenger + it.column for it in taxis])
    places = [*(f"at {stop}" for stop in TAXI_STOPS), "aboard"]
    tiles = [Tile(6 * to, 6 * at, 5, 5, "") for to in range(len(TAXI_STOPS)) for at in range(ABOARD + 1) if at != to]
    signs: dict[Cell, str] = {
        (tile.top + row, tile.left + column): stop
        for tile in tiles
        for stop, (row, column) in zip(TAXI_STOPS, STOP_CELLS, strict=True)
    }
    fences = [(tile.top + row, tile.left + column) for tile in tiles for row, column in TAXI_WALLS]
    down = Axis("Destination", {6 * to + 2: stop for to, stop in enumerate(TAXI_STOPS)})
    across = Axis("Passenger", {6 * at + 2: place for at, place in enumerate(places)})
    return Layout(rows, columns, tiles, down, across, signs=signs, fences=fences)


def _blackjack(world: World) -> Layout:
    """The book's two grids. Below 11, hitting is always right."""
    total, dealer, usable = np.unravel_index(np.arange(world.n_states), world.shape)
    drawn = (total >= 11 + usable) & (total <= 21) & (dealer >= 1)
    tiles = [Tile(0, 0, 11, 10, "Usable ace"), Tile(0, 11, 11, 10, "No usable ace")]
    cards = ["A", *map(str, range(2, 11))]
    across = Axis("Dealer showing", {tile.left + at: card for tile in tiles for at, card in enumerate(cards)})
    down = Axis("Player's sum", {row: str(21 - row) for row in range(11)})
    return Layout(np.where(drawn, 21 - total, -1), dealer - 1 + 11 * (1 - usable), tiles, down, across, by_action=True)


def _plane(world: World) -> Layout | None:
    """An observation of two parts is a grid of its own."""
    if world.grid is not None or len(world.shape) != 2 or max(world.shape) > 1_000:
        return None
    rows, columns = np.divmod(np.arange(world.n_states), world.shape[1])
    names = [*world.part_names, "", ""]
    down, across = (
        Axis(names[part] or f"Part {part + 1} of the state", {at: world.part_label(part, at) for at in range(size)})
        for part, size in enumerate(world.shape)
    )
    return Layout(rows, columns, [Tile(0, 0, world.shape[0], world.shape[1])], down, across, by_action=True)


_LAYOUTS: dict[str, Callable[[World], Layout | None]] = {"grid": grid_layout, "taxi": _taxi, "blackjack": _blackjack}
