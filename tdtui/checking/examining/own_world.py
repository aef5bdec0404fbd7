"""A world to show for an environment that does not describe itself, made from what was seen of it."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from tdtui.checking.examining.score import env_name
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Key
from tdtui.worlds.gridmap import GOAL, HOLE, GridMap, Tile
from tdtui.worlds.source import Stepped
from tdtui.worlds.world import World, names_of

_DIRECTIONS: dict[Key, str] = {(-1, 0): "up", (0, 1): "right", (1, 0): "down", (0, -1): "left"}


def _name(key: Key) -> str:
    return str(key[0]) if len(key) == 1 else f"({','.join(map(str, key))})"


def own_world(trail: Trail, rows: list[Key], moves: list[Key]) -> tuple[World, dict[Key, int]]:
    """The world, and the number of each row in it. `moves` are the program's names for its actions."""
    title = env_name(trail.record.env)
    # After its number, a name such as "up" is not drawn as an arrow that may point another way than is meant.
    actions = names_of(f"{at}:{each[0]}" if isinstance(each[0], str) else _name(each) for at, each in enumerate(moves))
    world = World(f"your {title}", title, len(rows) + 1, actions, "none", Stepped(None))
    if len(set(map(len, rows))) == 1 and all(isinstance(part, int) for row in rows for part in row):
        low = np.min(rows, 0)
        sizes = (np.max(rows, 0) - low + 1).tolist()
        if math.prod(sizes) <= max(10 * len(rows), 1_000):
            states = {tuple((low + at).tolist()): state for state, at in enumerate(np.ndindex(*sizes))}
            world = replace(world, n_states=len(states), parts=tuple(zip(map(int, low), sizes, strict=True)))
            if len(sizes) > 1:
                world = _as_grid(world, trail, moves, states) or replace(world, picture="parts")
            return world, states
    names = names_of([*map(_name, rows), "others"])
    return replace(world, state_names=names), {row: at for at, row in enumerate(rows)}


def _as_grid(world: World, trail: Trail, moves: list[Key], states: dict[Key, int]) -> World | None:
    """Where states are a row and a column from 0, and each action mostly moves one cell in a way of its own."""
    if [first for first, _ in world.parts] != [0, 0] or trail.layout.rows is not None:
        return None
    shifts: dict[Key, Counter[Key]] = {move: Counter() for move in moves}
    cells, pays = ["."] * world.n_states, {}
    usual = float(np.median(trail.reward))
    for step, start, final in zip(trail.steps, trail.start == np.arange(len(trail.steps)), trail.terminal, strict=True):
        if step.state not in states or step.next_state not in states:
            continue
        if step.state != step.next_state:
            shift = tuple(np.subtract(step.next_state, step.state).tolist())
            shifts[trail.layout.column(step.action) or step.action][shift] += 1
        if start:
            cells[states[step.state]] = "S"
        elif final:
            cells[states[step.next_state]] = letter = GOAL if step.reward >= usual else HOLE
            pays[letter] = Tile(step.reward, True)
    names = [_DIRECTIONS.get(each.most_common(1)[0][0], "") if each else "" for each in shifts.values()]
    if sorted(names) != sorted(_DIRECTIONS.values()) or "S" not in cells:
        return None
    if any(
        isinstance(move[0], str) and move[0][:1].lower() != name[0] for move, name in zip(moves, names, strict=True)
    ):
        return None
    width = world.parts[1][1]
    rows = tuple("".join(cells[at : at + width]) for at in range(0, len(cells), width))
    return replace(world, picture="grid", actions=tuple(names), grid=GridMap(rows, step=usual, declared=pays))
