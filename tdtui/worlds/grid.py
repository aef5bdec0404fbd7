"""The rules of movement on a grid."""

import numpy as np

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import MAX_OUTCOMES, Cause, Dynamics, Flags, Ints
from tdtui.worlds.gridmap import CLIFF, DIRECTIONS, MOVES, START, WALL, GridMap
from tdtui.worlds.world import World


def grid_world(grid: GridMap, name: str, defaults: str = "", edited: bool = False) -> World:
    is_walk = grid.moves == 2 and grid.height == 1 and 2 < grid.width <= 28
    lettered = is_walk and grid.tile(grid.rows[0][0]).ends and grid.tile(grid.rows[0][-1]).ends
    return World(
        name,
        grid.name or name,
        grid.width * grid.height,
        MOVES[grid.moves],
        "walk" if lettered else "grid",
        grid_dynamics(grid),
        grid=grid,
        defaults=defaults,
        state_names=("left", *(chr(65 + k) for k in range(grid.width - 2)), "right") if lettered else (),
        edited=edited,
    )


def grid_dynamics(grid: GridMap) -> Dynamics:
    cells = np.frombuffer("".join(grid.rows).encode(), np.uint8)
    tiles = [grid.tile(chr(code)) for code in range(128)]
    pays = np.array([tile.reward for tile in tiles])[cells]
    ends = np.array([tile.ends for tile in tiles])[cells]
    wall = cells == ord(WALL)
    idle = wall | ends
    here = np.arange(len(cells), dtype=np.int32)
    wind = np.array(grid.wind or [0] * grid.width, np.int32)[here % grid.width]

    slips = [(0, 1 - grid.slip), (1, grid.slip / 2), (-1, grid.slip / 2)] if grid.slip else [(0, 1.0)]
    gusts = [(0, np.where(wind == 0, 1, 1 / 3)), (-1, (wind != 0) / 3), (1, (wind != 0) / 3)]
    branches = [
        (turn, gust, turn_chance * gust_chance)
        for turn, turn_chance in slips
        for gust, gust_chance in (gusts if grid.gusts else [(0, np.ones(len(cells)))])
    ]
    shape = (len(cells), grid.moves, len(branches))
    landing, chance, cause = np.empty(shape, np.int32), np.empty(shape), np.empty(shape, np.uint8)
    for action, name in enumerate(MOVES[grid.moves]):
        down, right = DIRECTIONS[name]
        for branch, (turn, gust, branch_chance) in enumerate(branches):
            move = (right * turn, -down * turn) if turn else (down, right)
            landed, blocked = _land(grid, wall, move, wind + gust)
            landing[:, action, branch] = np.where(idle, here, landed)
            chance[:, action, branch] = np.where(idle, branch == 0, branch_chance)
            slipped = Cause.SLIPPED.value if turn and name != "stay" else 0
            cause[:, action, branch] = slipped + (wind + gust != 0) * Cause.BLOWN.value + blocked * Cause.BLOCKED.value

    # A fall is one outcome for each start that it can lead back to.
    starts = np.flatnonzero(cells == ord(START))
    falls = (cells == ord(CLIFF))[landing]
    copies = np.where(falls, np.int32(len(starts)), np.int32(1)) * (chance > 0)
    if (total := int(copies.sum())) > MAX_OUTCOMES:
        raise InputError(f"the map has {total:,} transitions; the limit is {MAX_OUTCOMES:,}. Use fewer starts.")
    source = np.repeat(here, copies.sum((1, 2)))
    next_state, probability, causes, fell = (
        np.repeat(each.ravel(), copies.ravel()) for each in (landing, chance, cause, falls)
    )
    reward = np.where((next_state == source) & ~fell, grid.step, pays[next_state])
    reward[idle[source]] = 0
    terminal = idle[next_state]
    next_state[fell] = np.resize(starts, np.count_nonzero(fell))
    probability[fell] /= len(starts)
    causes[fell] |= Cause.FELL.value
    return Dynamics.of(
        copies.sum(2).ravel(),
        next_state,
        probability,
        reward,
        terminal,
        (cells == ord(START)) / len(starts),
        causes,
        idle=idle,
    )


def _land(grid: GridMap, wall: Flags, move: tuple[int, int], wind: Ints) -> tuple[Ints, Flags]:
    """Where one move and then the wind take an agent from each cell, and whether the move was blocked."""
    here = np.arange(len(wall), dtype=np.int32)
    from_row, from_column = np.divmod(here, np.int32(grid.width))
    row, column = from_row + move[0], from_column + move[1]

    def nearest(rows: Ints) -> Ints:
        return rows.clip(0, grid.height - 1) * grid.width + column.clip(0, grid.width - 1)

    blocked = wall[nearest(row)]
    if not any(grid.wind):
        # In wind the edge holds the sum of move and wind instead, as in the book's Windy Gridworld.
        blocked |= (row < 0) | (row >= grid.height) | (column < 0) | (column >= grid.width)
    row, column = np.where(blocked, from_row, row), np.where(blocked, from_column, column)
    for pushed in range(int(np.abs(wind).max())):
        further = row - np.sign(wind) * (np.abs(wind) > pushed)
        row = np.where(wall[nearest(further)], row, further)
    landed = nearest(row)
    return landed, blocked | ((landed == here) & (wind == 0) & (move != (0, 0)))
