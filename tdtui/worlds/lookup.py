"""Finds the world that a user names."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import user_path
from tdtui.worlds.builtin import map_world, max_bias_world
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.grid import grid_world
from tdtui.worlds.mapfile import read_map
from tdtui.worlds.world import World


def open_world(source: Any, env_args: Mapping[str, Any] | None = None) -> World:
    """A built-in name, a map file, a Gymnasium id or an environment object, as a world."""
    if isinstance(source, World):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_object(source)
    name = str(os.fspath(source))
    if not name.strip():
        raise unknown("world", name, WORLDS)
    entry = WORLDS.get(name.lower())
    if entry and entry.env_id and env_args:
        return _registered(entry.env_id, {**entry.env_args, **env_args})
    is_file = os.path.exists(user_path(name))  # noqa: PTH110  Path.exists raises on a name that is too long.
    if (entry or is_file) and env_args:
        raise InputError(f"--env-arg is for Gymnasium environments, and {name} is not one")
    if entry and (name in WORLDS or not is_file):
        return _builtin(entry.name)
    if is_file or (":" not in name and user_path(name).suffix):
        grid = read_map(name)
        return replace(grid_world(grid, name), title=grid.name or user_path(name).stem)
    return _registered(name, env_args or {})


@cache
def _builtin(name: str) -> World:
    entry = WORLDS[name]
    if entry.env_id:
        return replace(_registered(entry.env_id, entry.env_args), name=name, title=entry.title, env_args={})
    return max_bias_world() if name == "max-bias" else map_world(name)


def _registered(name: str, env_args: Mapping[str, Any]) -> World:
    import gymnasium

    from tdtui.worlds import gym

    env_id = gym.current_id(name)
    if env_id is None:
        tabular = [key for key, spec in gymnasium.registry.items() if "gymnasium." not in str(spec.entry_point)]
        tabular += [key for key, spec in gymnasium.registry.items() if "toy_text" in str(spec.entry_point)]
        raise unknown("world", name, [*WORLDS, *tabular])
    return gym.registered_world(name, env_id, env_args)


def _from_object(env: Any) -> World:
    import gymnasium

    from tdtui.worlds import gym

    if not isinstance(env, gymnasium.Env):
        raise InputError(f"a world is a name, a path or a Gymnasium environment, not {type(env).__name__}")
    return gym.env_world(env, type(env.unwrapped).__name__, lambda: env)
