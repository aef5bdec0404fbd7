"""Stand-ins for whatever would hold a program up or make it differ from run to run."""

import builtins
import concurrent.futures
import multiprocessing
import os
import random
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FunctionType, ModuleType
from typing import Any
from unittest.mock import patch

import gymnasium
import numpy as np

from tdtui.checking.watching.displays import DISPLAYS, Finder, Module, Nothing
from tdtui.checking.watching.pools import InlinePool
from tdtui.worlds.modern import current_id


def _inner_attribute(wrapper: Any, name: str) -> Any:
    """Before Gymnasium 1.0, `env.P` reached through the wrappers."""
    if name.startswith("_") or name == "env":
        raise AttributeError(name)
    return getattr(wrapper.env, name)


class _Single(np.ndarray):
    """NumPy once let `int` take an array of one element, and older programs pick their actions so."""

    def __int__(self) -> int:
        return int(self.item())


# An error must name the type that the program knows.
_Single.__name__ = "ndarray"


def _single(result: Any) -> Any:
    if type(result) is tuple:
        return tuple(map(_single, result))
    return result.view(_Single) if type(result) is np.ndarray and result.shape == (1,) else result


def _picking(pick: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **keywords: _single(pick(*arguments, **keywords))


def _print_to_files(*parts: Any, _print: Callable[..., None] = print, **keywords: Any) -> None:
    """Nobody sees the rest, and formatting a table at every step takes longer than all else."""
    if keywords.get("file"):
        _print(*parts, **keywords)


def _no_picture(*_: Any, **__: Any) -> str:
    """No lambda, since a program may pickle its environment along with its agent."""
    return ""


def _no_input(*_: Any) -> str:
    raise EOFError("it waits for someone to type something")


@contextmanager
def standing_in(seed: int, imported: dict[str, Any]) -> Iterator[None]:
    """`imported` are the globals of a function whose imports are already made.

    It also seeds what the program leaves unseeded, so that checking it again gives the same report.
    """
    finder, make = Finder(), gymnasium.make

    def make_quietly(id: Any, *more: Any, **keywords: Any) -> Any:
        if keywords.get("render_mode") != "ansi":
            keywords.pop("render_mode", None)
        env = make((isinstance(id, str) and current_id(id)) or id, *more, **keywords | {"disable_env_checker": True})
        env.render = _no_picture  # type: ignore[method-assign]
        return env

    for name, value in list(imported.items()):
        if isinstance(value, ModuleType | type | FunctionType):
            home = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
            if home.partition(".")[0] in DISPLAYS:
                imported[name] = (
                    Module(home) if isinstance(value, ModuleType) else getattr(Module(home), value.__name__)
                )
        elif value is time.sleep:
            imported[name] = Nothing()
    random.seed(seed)
    np.random.seed(seed)
    with ExitStack() as stack:
        stack.callback(sys.modules.update, finder.take_modules())
        stack.callback(finder.take_modules)
        stack.enter_context(patch.object(sys, "meta_path", [finder, *sys.meta_path]))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for owner, name, stand_in in (
            (gymnasium, "make", make_quietly),
            (gymnasium.wrappers, "RecordVideo", lambda env, *_, **__: env),
            (gymnasium.Wrapper, "__getattr__", _inner_attribute),
            (gymnasium.envs.registration.EnvSpec, "timestep_limit", property(lambda spec: spec.max_episode_steps)),
            (multiprocessing, "Pool", InlinePool),
            (concurrent.futures, "ProcessPoolExecutor", InlinePool),
            (concurrent.futures, "ThreadPoolExecutor", InlinePool),
            (np.random, "randint", _picking(np.random.randint)),
            (np.random, "choice", _picking(np.random.choice)),
            (np, "where", _picking(np.where)),
            (np.random.bit_generator, "randbits", random.Random(seed).getrandbits),
            (time, "sleep", Nothing()),
            (tracemalloc, "start", Nothing()),
            (os, "system", lambda _: 0),
            (builtins, "input", _no_input),
            (builtins, "print", _print_to_files),
            (builtins, "display", Nothing()),
            (builtins, "get_ipython", Nothing()),
        ):
            stack.enter_context(patch.object(owner, name, stand_in, create=True))
        yield
