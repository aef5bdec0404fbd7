"""How states lie in each kind of picture, for the cursor to move through them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tdtui.worlds.world import ABOARD, TaxiState, World


def within(index: int, count: int) -> int:
    return max(0, min(index, count - 1))


def _in_order(world: World, state: int, down: int, right: int) -> int:
    return within(state + (down or right), world.n_states)


def _on_grid(world: World, state: int, down: int, right: int) -> int:
    assert world.grid is not None
    row, column = divmod(state, world.grid.width)
    return within(row + down, world.grid.height) * world.grid.width + within(column + right, world.grid.width)


def _in_town(world: World, state: int, down: int, right: int) -> int:
    taxi = TaxiState.of(state)
    return taxi._replace(row=within(taxi.row + down, 5), column=within(taxi.column + right, 5)).number


def _next_fare(world: World, state: int, which: int) -> int:
    part, count = (("passenger", ABOARD + 1), ("destination", ABOARD))[which]
    taxi = TaxiState.of(state)
    while True:
        taxi = taxi._replace(**{part: (getattr(taxi, part) + 1) % count})
        if taxi.passenger != taxi.destination:
            return taxi.number


def _two_largest(world: World) -> tuple[int, int]:
    across, up = sorted(sorted(range(len(world.shape)), key=lambda part: -world.shape[part])[:2])
    return up, across


def _shifted(world: World, state: int, part: int, by: int) -> int:
    stride = math.prod(world.shape[part + 1 :])
    index = state // stride % world.shape[part]
    return state + (within(index + by, world.shape[part]) - index) * stride


def _on_plane(world: World, state: int, down: int, right: int) -> int:
    up, across = shape_of(world).axes(world)
    moved = _shifted(world, _shifted(world, state, up, -down), across, right)
    stays = world.terminal[moved] and not world.terminal[state]
    return within(world.twins.get(state, state) if stays else moved, world.n_states)


def _next_plane(world: World, state: int, which: int) -> int | None:
    if len(world.shape) <= 2:
        return None
    held = [part for part in range(len(world.shape)) if part not in shape_of(world).axes(world)][which]
    further = _shifted(world, state, held, 1)
    return _shifted(world, further, held, -world.shape[held]) if further == state else further


class Shape(NamedTuple):
    neighbour: Callable[[World, int, int, int], int] = _in_order
    next_slice: Callable[[World, int, int], int | None] = lambda world, state, which: None
    axes: Callable[[World], tuple[int, int]] = _two_largest
    """The parts of a state that a plane has going up and across."""
    overlay: str = ""
    """The overlay of greedy policies that this picture alone has."""


_SHAPES = {
    "grid": Shape(_on_grid, overlay="paths"),
    "taxi": Shape(_in_town, _next_fare, overlay="errands"),
    "blackjack": Shape(_on_plane, _next_plane, lambda world: (0, 1)),
    "parts": Shape(_on_plane, _next_plane),
}


def shape_of(world: World) -> Shape:
    return _SHAPES.get(world.picture) or Shape(_on_grid if world.grid else _in_order)
