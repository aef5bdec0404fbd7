"""Finds the world that a user names, and names it again."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import user_path
from tdtui.worlds import editing
from tdtui.worlds.builtin import MAKERS
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.dynamics import Dynamics
from tdtui.worlds.files import BUILT_IN, map_world, read_world
from tdtui.worlds.grid import edited_world
from tdtui.worlds.gridmap import GAMMA
from tdtui.worlds.legend import ROLES
from tdtui.worlds.lines import setting_name, typed
from tdtui.worlds.mapfile import is_setting, parse_map
from tdtui.worlds.world import World

Values = Mapping[str, Any]
_OF_ANY_WORLD = ("gamma", "start")


def open_world(
    source: Any, env_args: Values | None = None, settings: Values | None = None, mask: bool = False, bins: Any = None
) -> World:
    """A built-in name, a file, a Gymnasium id or an environment object, as a world."""
    given = {setting_name(key): typed(value) for key, value in (settings or {}).items()}
    options: dict[str, Any] = {
        key: value for key, value in {"mask": mask, "bins": None if bins is None else typed(bins)}.items() if value
    }
    if isinstance(source, World):
        _refuse_env_options(source.name, env_args or {}, options)
        world, options = _with_settings(source, given), dict(source.opened_with)
        given = options.pop("settings", {}) | given
    elif isinstance(source, str | os.PathLike):
        world = _named(str(os.fspath(source)), env_args or {}, given, options)
        if not world.by_name:
            world = _with_facts(world, by_name=True)
    else:
        from tdtui.worlds.gym import object_world

        world = _with_settings(object_world(source, **options), given)
    return (
        _with_facts(world, opened_with={"settings": given, **options})
        if (given or options) and world is not source
        else world
    )


def _named(name: str, env_args: Values, settings: Values, options: Values) -> World:
    if not name.strip():
        raise unknown("world", name, WORLDS)
    is_file = os.path.exists(user_path(name))  # noqa: PTH110  Path.exists raises on a name that is too long.
    if name in WORLDS or (name.lower() in WORLDS and not is_file):
        return _builtin(name.lower(), env_args, settings, options)
    if program := re.fullmatch(r"(.+\.py)(?::(\w+))?", name):
        from tdtui.worlds.envfile import file_world

        return _with_settings(file_world(name, program[1], program[2] or "", env_args, **options), settings)
    if is_file or (":" not in name and user_path(name).suffix):
        _refuse_env_options(name, env_args, options)
        return read_world(name, name, settings)
    from tdtui.worlds.gym import registered_world

    return _with_settings(registered_world(name, env_args, **options), settings)


def _builtin(name: str, env_args: Values, settings: Values, options: Values) -> World:
    entry = WORLDS[name]
    if entry.env_id and (env_args or options):
        world = _named(entry.env_id, {**entry.env_args, **env_args}, settings, options)
        return world if env_args else replace(world, name=name, title=entry.title, env_args={})
    if name in MAKERS:
        _refuse_env_options(name, {}, options)
        return _with_settings(_unchanged(name), {**env_args, **settings}, env_args=dict(env_args))
    _refuse_env_options(name, env_args, options)
    return _with_settings(_unchanged(name), settings)


@cache
def _unchanged(name: str) -> World:
    entry = WORLDS[name]
    if entry.env_id:
        world = _named(entry.env_id, entry.env_args, {}, {})
    elif name in MAKERS:
        world = MAKERS[name][0]()
    elif (BUILT_IN / f"{name}.mdp").exists():
        world = read_world(BUILT_IN / f"{name}.mdp", name, {})
    else:
        return _with_facts(map_world(name), by_name=True)
    return replace(world, by_name=True, name=name, title=entry.title, task=entry.task, defaults=name, env_args={})


def _refuse_env_options(name: str, env_args: Values, options: Values) -> None:
    if env_args or options:
        raise InputError(
            f"--{'env-arg' if env_args else next(iter(options))} is for environments, and {name} is not one"
        )


def _with_settings(world: World, settings: Values, **facts: Any) -> World:
    if not settings:
        return world
    if world.grid is not None and world.exact:
        _refuse_env_arguments(world, [key for key in settings if not is_setting(key)])
        return edited_world(world, parse_map(world.grid.text(), settings))
    rest = {key: value for key, value in settings.items() if key not in _OF_ANY_WORLD}
    if rest and world.defaults == world.name and world.name in WORLDS and not WORLDS[world.name].env_id:
        settings = {**world.env_args, **world.opened_with.get("settings", {}), **settings}
        made = _remade(world.name, {key: value for key, value in settings.items() if key not in _OF_ANY_WORLD})
        world = replace(made, defaults=world.defaults, edited=True)
    elif rest:
        _refuse_env_arguments(world, list(rest))
        takes = f". Its own arguments go in --env-arg: {', '.join(world.variables)}" if world.variables else ""
        raise InputError(f"{world.name} is not a map or an MDP file, so --set can give it only gamma or start{takes}")
    if "gamma" in settings:
        facts["gamma"] = GAMMA.check(settings["gamma"])
    if "start" in settings:
        facts |= {"source": _starting_in(world, settings["start"]), "edited": True}
    return replace(world, **facts)


def _starting_in(world: World, names: str) -> Dynamics:
    """Each name is a state's label or number."""
    tables = world.tables
    live = np.flatnonzero(~world.terminal).tolist()
    states = {str(state): state for state in live} | {
        re.sub(r"[()\s]", "", world.label(state)): state for state in live
    }
    whole = re.sub(r"[()\s]", "", names)
    start = np.zeros(world.n_states)
    for name in [whole] if whole in states else re.split(r"[\s,]+", names.strip()):
        if name not in states:
            raise InputError(
                f"{world.name} has no state {names[:60]!r} to start in. One that it has is {world.label(live[-1])}."
            )
        start[states[name]] = 1
    return replace(tables, start=start / start.sum(), known_idle=tables.idle)


def _refuse_env_arguments(world: World, keys: list[str]) -> None:
    for key in (key.replace("-", "_") for key in keys):
        if key in world.variables and world.behind is not None:
            raise InputError(f"{key} is an argument of the environment: give it as --env-arg {key}=...")


def _remade(name: str, settings: Values) -> World:
    if name not in MAKERS:
        return replace(read_world(BUILT_IN / f"{name}.mdp", name, settings), task=WORLDS[name].task)
    make, options = MAKERS[name][0], {option.name: option for option in MAKERS[name][1]}
    if stranger := next((key for key in settings if key not in options), None):
        raise unknown(f"setting of {name}", stranger, [*options, *_OF_ANY_WORLD])
    return make(**{key: options[key].check(value) for key, value in settings.items()})


def _with_facts(world: World, **facts: Any) -> World:
    return replace(world, later=world.later and (world.later[0], _with_facts(world.later[1], **facts)), **facts)


def can_vary(world: World, key: str) -> bool:
    """Whether `varied` takes this map setting or environment argument."""
    takes = (*world.variables, *world.env_args) if world.by_name else ()
    return _is_map_setting(world, key) or key.replace("-", "_") in takes


def _is_map_setting(world: World, key: str) -> bool:
    return world.grid is not None and world.exact and is_setting(key) and key not in world.variables


def varied(world: World, key: str, value: Any) -> World:
    """The world with one map setting, MDP setting or environment argument changed."""
    options = dict(world.opened_with)
    settings = dict(options.pop("settings", {}))
    if _is_map_setting(world, key):
        assert world.grid is not None
        changed = edited_world(world, editing.with_setting(world.grid, key, value))
        return _with_facts(changed, opened_with={**options, "settings": settings | {setting_name(key): typed(value)}})
    if not can_vary(world, key):
        raise unknown(f"setting of {world.name}", key, world.variables or ["none"])
    if world.behind is None and key not in world.env_args:
        return open_world(world.name, world.env_args, settings | {key: value}, **options)
    return open_world(world.name, {**world.env_args, key.replace("-", "_"): value}, settings, **options)


def reopening(world: World) -> list[str] | None:
    """The words that open it on the command line, or None if it was made in Python or its file has gone."""
    options = dict(world.opened_with)
    settings = dict(options.pop("settings", {}))
    if not world.by_name:
        return None
    if world.edited and world.grid is not None:
        try:
            base = open_world(world.name, world.env_args, settings, **options).grid
        except InputError:
            return None
        if base is None or (base.later and base.later[1].rows) != (world.grid.later and world.grid.later[1].rows):
            return None
        if base.rows != world.grid.rows:
            settings = {key: value for key, value in settings.items() if key not in ROLES}
            settings["rows"] = "/".join(world.grid.rows)
        settings |= world.grid.changes_from(base)
    words = [world.name]
    for key, value in world.env_args.items():
        words += ["--env-arg", f"{key}={value!r}"]
    for key, value in settings.items():
        words += ["--set", f"{key}={value}"]
    if options.get("mask"):
        words.append("--mask")
    return [*words, "--bins", options["bins"]] if "bins" in options else words
