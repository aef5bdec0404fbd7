"""The rules of movement on a grid."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import MAX_OUTCOMES, Cause, Dynamics, Flags, Floats, Ints
from tdtui.worlds.gridmap import CLIFF, DIRECTIONS, FLOOR, GOAL, HOLE, RULES, START, WALL, GridMap
from tdtui.worlds.world import DEFAULT_LIMIT, World


def grid_world(grid: GridMap, name: str, defaults: str = "", edited: bool = False, **facts: Any) -> World:
    """`facts` are fields of the world, and of any that come later."""
    is_walk = grid.moves == 2 and grid.height == 1 and 2 < grid.width <= 28 and not grid.exit
    lettered = is_walk and grid.tile(grid.rows[0][0]).ends and grid.tile(grid.rows[0][-1]).ends
    world = World(
        name,
        grid.name or name,
        grid.width * grid.height,
        grid.actions,
        "walk" if lettered else "grid",
        grid_dynamics(grid.checked()),
        RULES[grid.rules].limit or DEFAULT_LIMIT,
        grid=grid,
        defaults=defaults,
        state_names=("left", *(chr(65 + k) for k in range(grid.width - 2)), "right") if lettered else (),
        edited=edited,
        note=grid.note,
        task=grid_task(grid),
        gamma=grid.gamma,
        later=grid.later and (grid.later[0], grid_world(grid.later[1], name, defaults, edited, **facts)),
    )
    return replace(world, **facts)


def edited_world(old: World, grid: GridMap) -> World:
    """The world that `old` becomes with another map."""
    facts: dict[str, Any] = {
        "title": grid.name or old.title,
        "env_args": old.env_args,
        "opened_with": old.opened_with,
        "by_name": old.by_name,
    }
    same_rules = old.grid is not None and old.grid.rules == grid.rules
    return grid_world(grid, old.name, old.defaults, True, **facts, **({"limit": old.limit} if same_rules else {}))


def grid_task(grid: GridMap) -> str:
    if not grid.has(GOAL):
        return "Collect as much reward as you can."
    dangers = [name for letter, name in ((HOLE, "the holes"), (CLIFF, "the cliff")) if grid.has(letter)]
    haste = " in as few steps as you can" if grid.step < 0 else ""
    return f"Reach the goal{haste}" + (f", avoiding {' and '.join(dangers)}." if dangers else ".")


def grid_dynamics(grid: GridMap) -> Dynamics:
    cells = np.frombuffer("".join(grid.rows).encode(), np.uint8)
    here = np.arange(len(cells), dtype=np.int32)
    tiles = [grid.tile(chr(code)) for code in range(128)]
    pays = np.array([tile.reward for tile in tiles])[cells]
    ends = np.array([tile.ends for tile in tiles])[cells]
    leads_to = np.array([tile.to[0] * grid.width + tile.to[1] if tile.to else -1 for tile in tiles])[cells]
    wall = cells == ord(WALL)
    exits = ends & grid.exit
    idle = wall | (ends & ~exits)
    pays_on_leaving = exits | (leads_to >= 0)
    fixed = idle | pays_on_leaving
    fixed_landing = np.where(leads_to >= 0, leads_to, here)

    branches = _branches(grid)
    shape = (len(cells), grid.moves, len(branches))
    landing, cause, chance = np.empty(shape, np.int32), np.empty(shape, np.uint8), np.empty((shape[0], 1, shape[2]))
    for branch, (turn, wind, branch_chance) in enumerate(branches):
        chance[:, 0, branch] = np.where(fixed, branch == 0, branch_chance)
        for action, name in enumerate(grid.actions):
            down, right = DIRECTIONS[name]
            landed, blocked = _land(grid, wall, (right * turn, -down * turn) if turn else (down, right), wind)
            slipped = Cause.SLIPPED.value if turn and name != "stay" else 0
            why = slipped + np.where(wind, Cause.BLOWN.value, 0) + np.where(blocked, Cause.BLOCKED.value, 0)
            landing[:, action, branch] = np.where(fixed, fixed_landing, landed)
            cause[:, action, branch] = np.where(fixed, 0, why)

    # A fall is one outcome for each start that it can lead back to.
    starts = np.flatnonzero(cells == ord(START))
    cliff = cells == ord(CLIFF)
    copies = np.where(chance > 0, np.where(cliff, len(starts), 1).astype(np.int32)[landing], np.int32(0))
    if (total := int(copies.sum())) > MAX_OUTCOMES:
        raise InputError(f"the map has {total:,} transitions; the limit is {MAX_OUTCOMES:,}. Use fewer starts.")
    counts, possible = copies.sum(2), copies > 0
    repeats = copies[possible] if copies.max() > 1 else None
    del copies
    next_state, probability, causes = landing[possible], np.broadcast_to(chance, shape)[possible], cause[possible]
    if repeats is not None:
        next_state, probability, causes = (
            next_state.repeat(repeats),
            probability.repeat(repeats),
            causes.repeat(repeats),
        )
    del landing, cause, possible, repeats

    source, fell = np.repeat(here, counts.sum(1)), cliff[next_state]
    reward = np.where(pays_on_leaving, grid.step, pays)[next_state]
    stayed = (next_state == source) & ~fell
    reward[stayed] = grid.step
    if grid.bump is not None:
        plain = np.isin(cells, (ord(FLOOR), ord(START))) | pays_on_leaving
        reward[(causes & Cause.BLOCKED.value > 0) & (plain[next_state] | stayed)] = grid.bump
    leaving = fixed[source]
    reward[leaving] = np.where(idle, 0, pays)[source[leaving]]
    terminal = idle[next_state] | exits[source]
    next_state[fell] = np.resize(starts, np.count_nonzero(fell))
    probability[fell] /= len(starts)
    causes[fell] |= Cause.FELL.value
    start = (cells == ord(START)) / len(starts)
    return Dynamics.of(counts.ravel(), next_state, probability, reward, terminal, start, causes, idle=idle)


def _branches(grid: GridMap) -> list[tuple[int, Ints, Floats]]:
    """Each way that a move can go: its turn, and by cell the wind that blows and the chance of it all."""
    wind = np.tile(np.array(grid.wind or [0] * grid.width, np.int32), grid.height)
    windy, blows = wind != 0, grid.wind_chance
    usual = blows / 3 if grid.gusts else blows
    winds = [(wind, np.where(windy, usual, 1.0))]
    if grid.gusts:
        winds += [(wind + gust, np.where(windy, usual, 0.0)) for gust in (-1, 1)]
    if blows < 1:
        winds.append((np.zeros_like(wind), np.where(windy, 1 - blows, 0.0)))
    slips = [(0, 1 - grid.slip), (1, grid.slip / 2), (-1, grid.slip / 2)] if grid.slip else [(0, 1.0)]
    return [(turn, push, turn_chance * chance) for turn, turn_chance in slips for push, chance in winds]


def _land(grid: GridMap, wall: Flags, move: tuple[int, int], wind: Ints) -> tuple[Ints, Flags]:
    """Where one move and then the wind take an agent from each cell, and whether the move was blocked."""
    here = np.arange(len(wall), dtype=np.int32)
    from_row, from_column = np.divmod(here, np.int32(grid.width))
    row, column = from_row + move[0], from_column + move[1]

    def nearest(rows: Ints) -> Ints:
        return rows.clip(0, grid.height - 1) * grid.width + column.clip(0, grid.width - 1)

    # In wind the edge holds the sum of move and wind, as in the book's Windy Gridworld.
    off_the_map = (
        (column < 0) | (column >= grid.width) | ((row < 0) & (wind >= 0)) | ((row >= grid.height) & (wind <= 0))
    )
    stopped = wall[nearest(row)] if any(grid.wind) else wall[nearest(row)] | off_the_map
    row, column = np.where(stopped, from_row, row), np.where(stopped, from_column, column)
    for pushed in range(int(np.abs(wind).max())):
        further = np.where(np.abs(wind) > pushed, row - np.sign(wind), row)
        row = np.where(wall[nearest(further)], row, further)
    return nearest(row), stopped | off_the_map
