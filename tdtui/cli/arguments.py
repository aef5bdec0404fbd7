"""Turns parsed arguments into settings, worlds, runs and experiments."""

import ast
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from tdtui.base.errors import InputError
from tdtui.cli.flags import WORLD_OPTIONS
from tdtui.cli.output import remark
from tdtui.learning.methods import Method
from tdtui.learning.settings import OPTIONS, checked
from tdtui.runs.given import idle_settings, is_own_policy, method_of, new_run, with_policy
from tdtui.runs.run import Run
from tdtui.runs.storage.keeping import open_run
from tdtui.runs.storage.loading import is_saved_run
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World


def given_settings(arguments: Namespace) -> dict[str, Any]:
    """Each is checked, but for a file of a policy, which can only be read once the world is open."""
    typed = {name: getattr(arguments, name, None) for name in OPTIONS}
    unread = {"policy": typed.pop("policy")} if is_own_policy(typed["policy"]) else {}
    return checked(typed) | unread


def named_method(arguments: Namespace) -> Method | None:
    return None if arguments.method is None else method_of(arguments.method)


def _pairs(words: list[str], flag: str) -> Iterator[tuple[str, str]]:
    for word in words:
        key, equals, text = word.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{flag} takes key=value, not {word[:60]!r}")
        yield key.strip(), text.strip()


def env_args(arguments: Namespace) -> dict[str, Any]:
    values = {}
    for key, text in _pairs(arguments.env_arg, "--env-arg"):
        try:
            values[key] = ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            values[key] = text
        if key.startswith(("is_", "fickle_passenger", "natural", "sab")) and isinstance(values[key], str):
            raise InputError(f"{key} must be true or false, not {text[:40]!r}")
        if key == "desc" and isinstance(values[key], str):
            values[key] = text.strip("[]").replace(",", " ").split()
    return values


def named_world(arguments: Namespace) -> World:
    if not is_saved_run(arguments.world):
        return _opened(arguments.world, arguments)
    _remark_on_world_options(arguments)
    return open_run(arguments.world).world


def _remark_on_world_options(arguments: Namespace) -> None:
    for name in WORLD_OPTIONS:
        if getattr(arguments, name):
            remark(f"--{name.replace('_', '-')} has no effect: a saved run holds its own world")


def named_run(arguments: Namespace) -> Run:
    """The run that the arguments name. For a saved one, --episodes and --steps say how many more."""
    given, method = given_settings(arguments), named_method(arguments)
    if not is_saved_run(arguments.world):
        if arguments.env:
            raise InputError("--env is for saved runs. Give an environment as WORLD.")
        return new_run(named_world(arguments), given | {"method": method}, q_table=arguments.q_table)
    if arguments.q_table:
        raise InputError("a saved run has its own table, so it takes no --q-table")
    run = open_run(arguments.world, named_env(arguments), method)
    further = {name: given[name] for name in ("episodes", "steps") if given.get(name)}
    run.change(run.settings.given(with_policy({name: given[name] for name in given.keys() - further}, run.world)))
    if further:
        run.extend(**further)
    run.notice = idle_settings(run, given)
    return run


def named_env(arguments: Namespace) -> World | None:
    """The environment in which a saved run is to go on."""
    if arguments.env:
        return _opened(arguments.env, arguments)
    _remark_on_world_options(arguments)
    return None


def _opened(name: str, arguments: Namespace) -> World:
    world = open_world(name, env_args(arguments), dict(_pairs(arguments.set, "--set")), arguments.mask, arguments.bins)
    remark(world.note)
    return world
