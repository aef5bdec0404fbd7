"""Opens the environment in a Python file that the user named."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import read_bytes, user_path
from tdtui.worlds.blame import blaming
from tdtui.worlds.gym import made_world, object_world
from tdtui.worlds.oldgym.classes import Wrapper
from tdtui.worlds.oldgym.dialect import Dialect
from tdtui.worlds.oldgym.modules import old_gym
from tdtui.worlds.world import World

MAX_BYTES = 20_000_000


def file_world(name: str, path: str, wanted: str, env_args: Mapping[str, Any], **options: Any) -> World:
    """`wanted` is a class, a function or an object in the file. Without it, the file must hold just one."""
    source, file = read_bytes(path, MAX_BYTES), user_path(path)
    folder = file.resolve().parent
    running = partial(old_gym, Dialect.of(source, folder))
    # It is not `__main__`, so a script's own training under that guard does not run. Its folder is its package.
    package = ModuleType(f"_tdtui_{abs(hash(folder))}")
    module = ModuleType(f"{package.__name__}.{file.stem}")
    package.__path__, module.__package__, module.__file__ = [str(folder)], package.__name__, str(file)
    sys.modules.update({package.__name__: package, module.__name__: module})
    sys.path += [each for each in dict.fromkeys(map(str, (folder, Path.cwd()))) if each not in sys.path]
    before = dict(gymnasium.registry)
    with blaming(f"{path} failed"), running():
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))

    found = _found(module, path)
    if wanted and not hasattr(module, wanted):
        raise unknown(f"environment in {path}", wanted, found)
    if not wanted and len(found) > 1:
        raise InputError(
            f"{path} has {len(found)} environments. Name one: {', '.join(f'{path}:{each}' for each in found)}"
        )
    wanted = wanted or found[0]
    maker = getattr(module, wanted)
    if not inspect.isclass(maker) and not inspect.isfunction(maker):
        if env_args:
            raise InputError(f"{wanted} in {path} is already made, so it takes no --env-arg")
        return object_world(maker, name, seeds_globally=True, **options)

    specs = [spec for key, spec in gymnasium.registry.items() if spec is not before.get(key)]
    spec = specs[0] if len(specs) == len(found) == 1 else None
    arguments = {**(spec.kwargs if spec else {}), **env_args}
    limit = spec.max_episode_steps if spec else None
    if "max_episode_steps" not in inspect.signature(maker).parameters:
        limit = arguments.pop("max_episode_steps", limit)
    try:
        inspect.signature(maker).bind(**arguments)
    except TypeError as error:
        raise InputError(
            f"{wanted}{inspect.signature(maker)}: {error}. Give arguments as --env-arg key=value."
        ) from None

    def make(**extra: Any) -> Any:
        with blaming(f"{wanted} failed"), running():
            return maker(**{**arguments, **extra})

    return replace(made_world(name, make, env_args, limit, seeds_globally=True, **options), title=wanted)


def _found(module: ModuleType, path: str) -> list[str]:
    """The file's own classes that can be stepped, but for wrappers and bases; or else such objects."""
    steps = {name: each for name, each in vars(module).items() if hasattr(each, "reset") and hasattr(each, "step")}
    classes = {
        name: each for name, each in steps.items() if inspect.isclass(each) and each.__module__ == module.__name__
    }
    own = [
        name
        for name, each in classes.items()
        if not issubclass(each, gymnasium.Wrapper | Wrapper)
        and not any(each in other.__mro__[1:] for other in classes.values())
    ]
    found = own or [name for name, each in steps.items() if not inspect.isclass(each)]
    makers = [name for name, each in vars(module).items() if inspect.isfunction(each) and "env" in name.lower()]
    if not found and not makers:
        raise InputError(f"{path} has no environment: that is a class with the methods reset and step")
    return found or makers
