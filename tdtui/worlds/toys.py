"""What is known of Gymnasium's own environments: their pictures and names, and which follow their tables."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.envs.toy_text.frozen_lake import MAPS

from tdtui.base.errors import InputError
from tdtui.worlds import blackjack
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.dynamics import Cause, Dynamics
from tdtui.worlds.envs import GridEnv
from tdtui.worlds.grid import grid_task
from tdtui.worlds.gridmap import GridMap, Tile
from tdtui.worlds.mdp import listed
from tdtui.worlds.outcomes import tabulated
from tdtui.worlds.spaces import Part
from tdtui.worlds.world import TAXI_GOALS, World

_TABULAR = (TaxiEnv, FrozenLakeEnv, CliffWalkingEnv, GridEnv)
_LAKES = {("lake", 100): MAPS["4x4"], ("lake-8x8", 200): MAPS["8x8"]}

# By the name of the class, since importing classic_control would slow every other world.
CONTINUOUS: dict[str, tuple[dict[str, tuple[float, float]], str, dict[str, Any]]] = {
    "CartPoleEnv": (
        {"position": (-2.4, 2.4), "speed": (-2, 2), "angle": (-0.21, 0.21), "spin": (-2, 2)},
        "6",
        {"actions": ("left", "right"), "task": "Push the cart so that the pole stays up."},
    ),
    "MountainCarEnv": (
        {"position": (-1.2, 0.6), "speed": (-0.07, 0.07)},
        "20",
        {"actions": ("left", "coast", "right"), "task": "Rock the car up the right hill."},
    ),
}
"""The range that matters of each number observed, bins that suit them, and facts for the world."""


def known_ranges(core: Any, parts: list[Part]) -> tuple[list[Part], str, dict[str, Any]]:
    ranges, bins, facts = CONTINUOUS.get(type(core).__name__, ({}, "", {}))
    if len(ranges) != len(parts) or not type(core).__module__.startswith("gymnasium."):
        return parts, "", {}
    return [Part(name, *span, whole=False, in_box=True) for name, span in ranges.items()], bins, facts


def recognised(world: World, core: Any) -> World:
    """The world with the picture, action names and defaults of its kind, if that is one of ours."""
    size = (world.n_states, world.n_actions)
    if isinstance(core, TaxiEnv) and size == (500, 6):
        actions = ("south", "north", "east", "west", "pick-up", "drop-off")
        usual = {(1, True): "taxi", (3, True): "taxi-rainy"}.get((len(core.P[0][0]), core.rainy_probability == 0.8), "")
        defaults = "" if core.fickle_passenger or world.source.masked else usual
        return replace(
            world, picture="taxi", actions=actions, defaults=defaults, goals=TAXI_GOALS, task=WORLDS["taxi"].task
        )
    if isinstance(core, BlackjackEnv) and (world.parts, world.n_actions) == (blackjack.PARTS, 2):
        facts: dict[str, Any] = {"defaults": "blackjack", "task": WORLDS["blackjack"].task, "gamma": 1.0}
        return replace(world, picture="blackjack", actions=blackjack.ACTIONS, part_names=blackjack.PART_NAMES, **facts)
    if isinstance(core, GridEnv) and size == (core.world.n_states, core.world.n_actions) and core.world.grid:
        return _on_grid(world, core.world.grid, core.world.defaults)
    if isinstance(core, CliffWalkingEnv) and size == (48, 4):
        grid = GridMap((*["." * 12] * 3, f"S{'C' * 10}G"), slip=2 / 3 if core.is_slippery else 0.0)
        return _on_grid(world, grid, "" if core.is_slippery else "cliff")
    if isinstance(core, FrozenLakeEnv) and size == (core.nrow * core.ncol, 4):
        grid = _lake_grid(core)
        for (name, limit), rows in _LAKES.items():
            if (grid, world.limit) == (
                GridMap.of(tuple(row.replace("F", ".") for row in rows), {"rules": "lake"}),
                limit,
            ):
                return _on_grid(world, grid, name)
        return _on_grid(world, grid, "")
    return world


def _on_grid(world: World, grid: GridMap, defaults: str) -> World:
    return replace(world, picture="grid", grid=grid, actions=grid.actions, defaults=defaults, task=grid_task(grid))


def _lake_grid(lake: Any) -> GridMap:
    cells = [letter if (letter := cell.decode()) in "SGH" else "." for cell in lake.desc.ravel()]
    if "S" not in cells:
        raise InputError("the lake has no start. Mark one with S.")
    moves = [outcomes for state, cell in enumerate(cells) if cell in "S." for outcomes in lake.P[state].values()]
    pays = {cells[next_state]: float(reward) for outcomes in moves for _, next_state, reward, _ in outcomes}
    slip = 1 - moves[0][1][0] if len(moves[0]) == 3 else 0.0
    return GridMap(
        tuple("".join(cells[at : at + lake.ncol]) for at in range(0, len(cells), lake.ncol)),
        step=pays.get(".", pays.get("S", 0.0)),
        slip=2 / 3 if abs(slip - 2 / 3) < 1e-12 else round(slip, 12),
        declared={"G": Tile(pays.get("G", 1.0), True), "H": Tile(pays.get("H", 0.0), True)},
        rules="lake",
    )


def follows_its_table(core: Any) -> bool:
    """Whether the `step` and `reset` that run are ones known to follow `P`."""
    if getattr(core, "fickle_passenger", False) or {"step", "reset"} & getattr(core, "__dict__", {}).keys():
        return False
    return any(type(core).step is kind.step and type(core).reset is kind.reset for kind in _TABULAR)


def own_tables(core: Any, world: World) -> Dynamics:
    if isinstance(core, GridEnv):
        return core.dynamics
    states, actions = (dict(enumerate(range(size))) for size in (world.n_states, world.n_actions))
    outcomes, place = listed(core.P, states.__getitem__, actions.__getitem__)
    intended = 0 if isinstance(core, TaxiEnv) else 1
    branches = [branch for by_action in core.P.values() for each in by_action.values() for branch in range(len(each))]
    of_three = np.bincount(pair := outcomes.state * world.n_actions + outcomes.action)[pair] == 3
    cause = np.where(of_three & (np.array(branches) != intended), Cause.SLIPPED.value, 0)
    if isinstance(core, CliffWalkingEnv):
        cause[outcomes.reward == -100] |= Cause.FELL.value
    tables = tabulated(outcomes, world.n_actions, core.initial_state_distrib, place, cause)
    if world.source.masked:
        return replace(tables, allowed=np.array([core.action_mask(state) for state in states], np.bool_))
    return tables
