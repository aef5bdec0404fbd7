"""Turns parsed arguments into settings, worlds, runs and experiments."""

import ast
from argparse import Namespace
from typing import Any

from tdtui import api
from tdtui.base.errors import InputError
from tdtui.cli.output import remark
from tdtui.learning.settings import OPTIONS, checked
from tdtui.runs.run import Run
from tdtui.runs.storage.keeping import open_run
from tdtui.runs.storage.loading import is_saved_run
from tdtui.worlds.lookup import open_world


def given_settings(arguments: Namespace) -> dict[str, Any]:
    return checked({name: getattr(arguments, name, None) for name in OPTIONS})


def env_args(arguments: Namespace) -> dict[str, Any]:
    values = {}
    for word in arguments.env_arg:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"--env-arg takes key=value, not {word[:60]!r}")
        try:
            values[key] = ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            values[key] = text
        if key.startswith(("is_", "fickle_passenger", "natural", "sab")) and isinstance(values[key], str):
            raise InputError(f"{key} must be true or false, not {text[:40]!r}")
        if key == "desc" and isinstance(values[key], str):
            values[key] = text.strip("[]").replace(",", " ").split()
    return values


def named_world(arguments: Namespace) -> Any:
    if is_saved_run(arguments.world):
        return open_run(arguments.world).world
    world = open_world(arguments.world, env_args(arguments))
    remark(world.note)
    return world


def named_run(arguments: Namespace) -> tuple[Run, int | None]:
    """The run that the arguments name, and for a saved one how many more episodes are asked for."""
    given = given_settings(arguments) | checked({"method": arguments.method})
    if not is_saved_run(arguments.world):
        if arguments.env:
            raise InputError("--env is for saved runs. Give an environment as WORLD.")
        run = api.new_run(named_world(arguments), given, q_table=arguments.q_table)
        run.notice = api.unused_settings(run, given, bool(arguments.q_table)) or run.notice
        return run, None
    if arguments.q_table:
        raise InputError("a saved run has its own table, so it takes no --q-table")
    saved = open_run(arguments.world, arguments.env, env_args(arguments))
    more, method = given.pop("episodes", None), given.pop("method", saved.settings.method)
    if method != saved.settings.method:
        raise InputError(f"{arguments.world} is a run of {saved.settings.method}; its method cannot change midway")
    saved.change(saved.settings.given(given))
    saved.notice = api.unused_settings(saved, given) or saved.notice
    return saved, more
