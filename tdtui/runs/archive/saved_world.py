"""The world inside a saved run. Nothing that the file says is trusted, and nothing in it names code to run."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, require
from tdtui.base.text import printable
from tdtui.learning.settings import OPTIONS
from tdtui.worlds import blackjack
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.dynamics import Dynamics, fault
from tdtui.worlds.grid import grid_world
from tdtui.worlds.gridmap import GAMMA, REWARD
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map
from tdtui.worlds.recorded import recorded_world
from tdtui.worlds.source import Stepped
from tdtui.worlds.world import TAXI_GOALS, World, names_of

# The only environments that are made on a file's word: Gymnasium's own, which are installed with tdtui.
OWN_IDS = ("Blackjack-v1", "Taxi-v4", "CartPole-v0", "CartPole-v1", "MountainCar-v0", "Acrobot-v1")

Arrays = dict[str, Any]
_TABLES = ("first", "next_state", "probability", "reward", "terminal", "start", "cause", "allowed", "noise", "idle")
_NOT_PLAIN = ("source", "behind", "grid", "later", "note", "by_name")


def pack_world(world: World, arrays: Arrays) -> dict[str, Any]:
    from_map = world.grid is not None and not world.parts
    if world.exact and not from_map:
        arrays |= {f"dynamics_{name}": getattr(world.tables, name) for name in _TABLES}
    plain = {field.name: getattr(world, field.name) for field in fields(World) if field.name not in _NOT_PLAIN}
    has_env = world.behind is not None
    return plain | {"map": world.grid.text() if world.grid else "", "from_map": from_map, "has_env": has_env}


def unpack_world(about: dict[str, Any], arrays: Arrays, named: World | None) -> World:
    about = _added_since_format_1(about) | about
    facts = _facts(about)
    grid = parse_map(about["map"]) if about["map"] else None
    if about["from_map"] and grid is not None:
        return grid_world(grid, note="", **facts)
    state_names = names_of(about["state_names"])
    if about["recording"]:
        return _recorded(facts["title"], state_names, about["recording"])

    actions = names_of(about["actions"])
    states, picture = int(about["n_states"]), about["picture"]
    world = World(
        n_states=states,
        actions=actions,
        picture=picture,
        source=Stepped(None, masked=bool(facts["opened_with"].get("mask"))),
        grid=grid,
        parts=tuple((int(first), int(size)) for first, size in about["parts"]),
        part_names=names_of(about["part_names"]),
        edges=tuple(tuple(map(float, edges)) for edges in about["edges"]),
        behind=Stepped(None) if about["has_env"] else None,
        state_names=state_names,
        goals=tuple(map(int, about["goals"])),
        local_actions={int(state): names_of(names) for state, names in about["local_actions"].items()},
        trap=about["trap"] and (int(about["trap"][0]), int(about["trap"][1])),
        twins={int(state): int(twin) for state, twin in about["twins"].items()},
        **facts,
    )
    require(_fits(world, "dynamics_first" in arrays), "world")
    if "dynamics_first" not in arrays:
        return _with_env(world, named)
    return replace(world, source=_tables(arrays, states, len(actions)))


def _added_since_format_1(about: dict[str, Any]) -> dict[str, Any]:
    added: dict[str, Any] = {
        "part_names": (),
        "edges": (),
        "goals": (),
        "local_actions": {},
        "trap": None,
        "twins": {},
        "gamma": None,
    }
    by_picture: dict[str, dict[str, Any]] = {
        "taxi": {"goals": TAXI_GOALS},
        "bias": {"local_actions": {0: ("left", "right")}, "trap": (0, 0)},
    }
    opening = {"opened_with": {}, "variables": (), "has_env": bool(about["parts"])}
    return added | opening | by_picture.get(about["picture"], {})


def _facts(about: dict[str, Any]) -> dict[str, Any]:
    """What every kind of world has."""
    facts: dict[str, Any] = {key: printable(str(about[key])) for key in ("name", "title", "defaults")}
    built_in = WORLDS.get(facts["name"])
    if task := about.get("task") or (built_in and not about["edited"] and built_in.task):
        facts["task"] = printable(str(task))
    options = about["opened_with"]
    settings = {printable(key): printable(value) for key, value in options.get("settings", {}).items()}
    opened_with = {"settings": settings, "mask": bool(options.get("mask")), "bins": printable(options.get("bins", ""))}
    return facts | {
        "limit": OPTIONS["max_steps"].check(about["limit"]),
        "edited": bool(about["edited"]),
        "env_args": dict(about["env_args"]),
        "opened_with": {key: value for key, value in opened_with.items() if value},
        "variables": names_of(about["variables"]),
        "gamma": None if about["gamma"] is None else GAMMA.check(about["gamma"]),
        "by_name": built_in is not None or facts["name"] in OWN_IDS,
    }


def _recorded(title: str, names: tuple[str, ...], recording: Any) -> World:
    episodes = tuple(
        tuple((int(state), None if reward is None else REWARD.check(reward)) for state, reward in each)
        for each in recording
    )
    require(all(0 <= state < len(names) - 1 for each in episodes for state, _ in each), "episodes")
    return recorded_world(title, names[:-1], episodes)


def _fits(world: World, exact: bool) -> bool:
    size, sizes = (world.n_states, world.n_actions), [size for _, size in world.parts]
    drawable = {
        "taxi": size == (500, 6),
        "bias": size == (3, 10) and exact,
        "grid": world.grid is not None,
        "blackjack": (world.parts, world.n_actions) == (blackjack.PARTS, 2),
        "mdp": exact,
        "parts": len(sizes) > 1,
        "ansi": True,
        "none": True,
    }
    states = (*world.goals, *world.local_actions, *world.twins, *world.twins.values(), *(world.trap or ())[:1])
    return (
        drawable[world.picture]
        and min(*size, *sizes) > 0
        and math.prod(world.shape) == math.prod(sizes or [world.n_states]) == world.n_states
        and len(world.state_names) in (0, world.n_states)
        and len(world.part_names) in (0, len(sizes))
        and all(len(edges) in (0, size + 1) for edges, size in zip(world.edges, sizes, strict=bool(world.edges)))
        and all(0 <= state < world.n_states for state in states)
        and 0 <= (world.trap or (0, 0))[1] < world.n_actions
    )


def _tables(arrays: Arrays, states: int, actions: int) -> Dynamics:
    saved = {name.removeprefix("dynamics_"): array for name, array in arrays.items() if name.startswith("dynamics_")}
    if "choices" in saved:  # Format 1.
        saved["allowed"] = np.arange(actions) < saved.pop("choices")[:, None]
        saved["next_state"] = saved.pop("following", saved.get("next_state"))
    else:
        require(saved["idle"].shape == (states,) and saved["idle"].dtype == np.bool_, "dynamics")
    dynamics = Dynamics.of(np.diff(saved.pop("first")), **saved)
    require(not fault(dynamics, states, actions), "dynamics")
    return dynamics


def _with_env(world: World, named: World | None) -> World:
    """The run goes on by stepping, as it began, even if the environment has tables that could now be used."""
    if named is None and world.by_name and (world.name in OWN_IDS or WORLDS[world.name].env_id):
        plain = {key: value for key, value in world.env_args.items() if isinstance(value, bool | int | float)}
        named = open_world(world.name, plain, mask=world.source.masked, bins=world.opened_with.get("bins"))
    if named is None:
        return world
    if named.behind is None or (named.parts, named.n_actions) != (world.parts, world.n_actions):
        raise InputError(f"it learned {world.name}, and {named.name} is a different environment")
    if named.behind.masked != world.source.masked:
        raise InputError(f"it learned {world.name} {'with' if world.source.masked else 'without'} --mask")
    return replace(named, source=named.behind, picture=world.picture if named.exact else named.picture, note="")
