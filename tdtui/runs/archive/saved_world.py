"""The world inside a saved run."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import printable
from tdtui.learning.settings import OPTIONS
from tdtui.worlds.dynamics import Dynamics, fault
from tdtui.worlds.grid import grid_world
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map
from tdtui.worlds.recorded import recorded_world
from tdtui.worlds.source import Stepped
from tdtui.worlds.world import World

# The only environments that are made on a file's word: Gymnasium's own, which are installed with tdtui.
OWN_IDS = ("Blackjack-v1", "Taxi-v4")

Arrays = dict[str, Any]


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def pack_world(world: World, arrays: Arrays) -> dict[str, Any]:
    from_map = world.grid is not None and not world.parts
    if world.dynamics is not None and not from_map:
        arrays |= {f"dynamics_{field.name}": getattr(world.dynamics, field.name) for field in fields(Dynamics)[:-1]}
    plain = {field.name: getattr(world, field.name) for field in fields(World)}
    del plain["source"], plain["later"], plain["note"], plain["grid"]
    return plain | {"map": world.grid.text() if world.grid else "", "from_map": from_map}


def unpack_world(about: dict[str, Any], arrays: Arrays, named: World | None) -> World:
    name, title, defaults = (printable(str(about[key])) for key in ("name", "title", "defaults"))
    actions, state_names = (tuple(map(printable, about[key])) for key in ("actions", "state_names"))
    grid = parse_map(about["map"]) if about["map"] else None
    limit, states = OPTIONS["max_steps"].check(about["limit"]), int(about["n_states"])
    if about["from_map"] and grid is not None:
        world = replace(grid_world(grid, name, defaults, bool(about["edited"])), title=title, limit=limit)
    elif about["recording"]:
        episodes = tuple(tuple((int(state), float(reward)) for state, reward in each) for each in about["recording"])
        require(
            all(each and all(0 <= state < len(state_names) - 1 for state, _ in each) for each in episodes), "episodes"
        )
        world = recorded_world(title, state_names[:-1], episodes)
    else:
        parts = tuple((int(first), int(size)) for first, size in about["parts"])
        picture, size = about["picture"], (states, len(actions))
        fits = {"taxi": size == (500, 6), "bias": size == (3, 10), "grid": grid is not None, "ansi": True, "none": True}
        require(fits[picture] and min(size) > 0 and len(state_names) in (0, states), "world")
        require(grid is None or grid.width * grid.height == states, "map")
        require(not parts or (math.prod(size for _, size in parts) == states and min(s for _, s in parts) > 0), "world")
        world = World(
            name, title, states, actions, picture, Stepped(None), limit, grid, defaults, dict(about["env_args"])
        )
        world = replace(world, parts=parts, state_names=state_names)
        if "dynamics_first" not in arrays:
            return _with_env(world, named)
        arrays["dynamics_next_state"] = arrays.get("dynamics_following", arrays.get("dynamics_next_state"))
        if "dynamics_choices" in arrays:
            arrays["dynamics_allowed"] = np.arange(size[1]) < arrays["dynamics_choices"][:, None]
        first, *rest = (arrays[f"dynamics_{field.name}"] for field in fields(Dynamics)[:-1])
        following, probability, reward, terminal, cause, *by_state = rest
        dynamics = Dynamics.of(
            np.diff(first), following, probability, reward, terminal, by_state[0], cause, *by_state[1:]
        )
        require(not fault(dynamics, *size), "dynamics")
        world = replace(world, source=dynamics)
    return world


def _with_env(world: World, named: World | None) -> World:
    if named is None and world.name in OWN_IDS:
        plain = {key: value for key, value in world.env_args.items() if isinstance(value, bool | int | float)}
        named = open_world(world.name, plain)
    if named is None:
        return world
    if (named.parts, named.n_actions) != (world.parts, world.n_actions) or named.make_env is None:
        raise InputError(f"it learned {world.name}, and {named.name} is a different environment")
    return named
