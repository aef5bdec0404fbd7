"""A world to show for an environment that does not describe itself, made from what was seen of it."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from tdtui.checking.examining.score import env_name
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Key
from tdtui.worlds.gridmap import DIRECTIONS, GOAL, HOLE, MOVES, GridMap, Tile
from tdtui.worlds.source import Stepped
from tdtui.worlds.world import World, names_of


def _name(key: Key) -> str:
    return str(key[0]) if len(key) == 1 else f"({','.join(map(str, key))})"


def own_world(trail: Trail, rows: list[Key], moves: list[Key]) -> tuple[World, dict[Key, int]]:
    """The world, and the number of each row in it. `moves` are the program's names for its actions."""
    title = env_name(trail.record.env)
    # After its number, a name such as "up" is not drawn as an arrow that may point another way than is meant.
    actions = names_of(name if name[:1].isdigit() else f"{at}:{name}" for at, name in enumerate(map(_name, moves)))
    world = World(f"your {title}", title, len(rows) + 1, actions, "none", Stepped(None))
    if len(set(map(len, rows))) == 1 and all(isinstance(part, int) for row in rows for part in row):
        low = np.min(rows, 0)
        sizes = (np.max(rows, 0) - low + 1).tolist()
        if math.prod(sizes) <= max(10 * len(rows), 1_000):
            states = {tuple((low + at).tolist()): state for state, at in enumerate(np.ndindex(*sizes))}
            world = replace(world, n_states=len(states), parts=tuple(zip(map(int, low), sizes, strict=True)))
            world = replace(world, picture="parts" if len(sizes) > 1 else "none")
            return _as_grid(world, trail, moves, states) or world, states
    names = names_of([*map(_name, rows), "others"])
    return replace(world, state_names=names), {row: at for at, row in enumerate(rows)}


def _as_grid(world: World, trail: Trail, moves: list[Key], states: dict[Key, int]) -> World | None:
    """Where states are cells, by row and column or numbered in rows, and each action has a direction of its own."""
    if [first for first, _ in world.parts] not in ([0], [0, 0]) or trail.layout.rows is not None:
        return None
    jumps: dict[Key, Counter[int]] = {move: Counter() for move in moves}
    cells, pays = ["."] * world.n_states, {}
    usual = float(np.median(trail.reward))
    for step, start, final in zip(trail.steps, trail.start == np.arange(len(trail.steps)), trail.terminal, strict=True):
        if step.state not in states or step.next_state not in states:
            continue
        if jump := states[step.next_state] - states[step.state]:
            jumps[trail.layout.column(step.action) or step.action][jump] += 1
        if start:
            cells[states[step.state]] = "S"
        elif final:
            cells[states[step.next_state]] = letter = GOAL if step.reward >= usual else HOLE
            pays[letter] = Tile(step.reward, True)
    commonest = [each.most_common(1)[0][0] if each else 0 for each in jumps.values()]
    width = world.parts[1][1] if len(world.parts) > 1 else max(1, *commonest)
    by_shift = {shift: name for name, shift in DIRECTIONS.items()}
    by_jump = {down * width + across: name for (down, across), name in reversed(by_shift.items())}
    names = [by_shift.get(move) or by_jump.get(jump, "") for move, jump in zip(moves, commonest, strict=True)]
    if len(names) < 4 or sorted(names) != sorted(MOVES.get(len(names), ())) or "S" not in cells or len(cells) % width:
        return None
    if any(
        isinstance(move[0], str) and move[0][:1].lower() != name[0] for move, name in zip(moves, names, strict=True)
    ):
        return None
    rows = tuple("".join(cells[at : at + width]) for at in range(0, len(cells), width))
    return replace(
        world, picture="grid", actions=tuple(names), grid=GridMap(rows, moves=len(names), step=usual, declared=pays)
    )
