"""Makes a run from what the user gives, on the command line or in Python: settings, a rule, a policy, a table."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from tdtui.base.files import PathLike
from tdtui.base.option import Named
from tdtui.learning.methods import Method, find_method
from tdtui.learning.own_rule import own_method
from tdtui.learning.settings import OPTIONS, RATES, option_name
from tdtui.runs.run import Run
from tdtui.runs.start import settings_for, start
from tdtui.runs.storage.tables import read_policy, start_from
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World

MethodLike: TypeAlias = PathLike | Method | Callable[..., object]
TableLike: TypeAlias = PathLike | ArrayLike | Mapping[Any, Any]


def new_run(
    world: Any, given: Mapping[str, Any], env_args: Mapping[str, Any] | None = None, q_table: TableLike | None = None
) -> Run:
    """A run that has not taken a step. Its notice says how the table was read, and which settings are idle."""
    opened = open_world(world, env_args)
    chosen = with_policy(given, opened)
    if chosen.get("method") is not None:
        chosen["method"] = method_of(chosen["method"])
    run = start(opened, settings_for(opened, chosen))
    reading = "" if q_table is None else start_from(run, q_table)
    run.notice = " ".join(filter(None, [reading, idle_settings(run, given, q_table is not None)]))
    return run


def method_of(method: MethodLike) -> Method:
    """A function or a .py file is run as the user's own rule, so no text from a file may come here."""
    if isinstance(method, Method | Named):
        return find_method(method)
    if callable(method) or isinstance(method, os.PathLike) or str(method).lower().endswith(".py"):
        return own_method(method)
    return find_method(method)


def is_own_policy(policy: object) -> bool:
    """A bare word that is no file is taken for a misspelt choice."""
    if not isinstance(policy, str):
        return policy is not None
    if isinstance(policy, Named) or policy.strip().lower() in OPTIONS["policy"].choices:
        return False
    return not policy.isalpha() or os.path.exists(policy)  # noqa: PTH110  Path.exists raises on a long name.


def with_policy(given: Mapping[str, Any], world: World) -> dict[str, Any]:
    """The given settings, with a policy of the user's own read."""
    if not is_own_policy(policy := given.get("policy")):
        return dict(given)
    name = os.fspath(policy) if isinstance(policy, str | os.PathLike) else "own"
    return {**given, "policy": Named(name, read_policy(policy, world))}


def idle_settings(run: Run, given: Mapping[str, Any], has_table: bool = False) -> str:
    """A sentence on those of the given settings that make no difference to the run, if there are any."""
    used = {"method", *run.settings.names()} - {f"{rate}_min" for rate in RATES if not run.settings.falls(rate)}
    if has_table:
        used.discard("q0")
    named = [option_name(name) for name, value in given.items() if value is not None]
    idle = [OPTIONS[name].flag[2:] for name in named if name not in used]
    verb = "has" if len(idle) == 1 else "have"
    return f"{', '.join(idle)} {verb} no effect on this run of {run.settings.method}." if idle else ""
