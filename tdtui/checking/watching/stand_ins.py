"""Stand-ins for whatever would hold a program up: plots, windows, progress bars, sleeps and questions."""

import ast
import builtins
import concurrent.futures
import dis
import importlib.util
import multiprocessing
import os
import random
import sys
import time
import tracemalloc
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.machinery import ModuleSpec
from itertools import count
from types import FunctionType, ModuleType
from typing import Any
from unittest.mock import patch

import gymnasium
import numpy as np

from tdtui.checking.record import Place, syntax_of
from tdtui.checking.watching.pools import InlinePool
from tdtui.checking.watching.updates import learns_in
from tdtui.worlds.modern import current_id

DISPLAYS = {
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "bokeh", "IPython", "ipywidgets", "tqdm"),
    *("pygame", "pyglet", "tkinter", "turtle", "cv2", "imageio", "pyvirtualdisplay", "wandb", "tensorboardX"),
}
OPTIONAL = {"pandas", "PIL", "colorama", "termcolor", "tabulate", "prettytable"}
"""These are stood in for only where they are not installed: most programs use them for their reports alone."""
MOST_PANELS = 16


class Nothing:
    """Takes any call, and does nothing."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return {"after": _after, "mainloop": _main_loop}.get(name) or Nothing()

    def __iter__(self) -> Iterator[Any]:
        """As many as are being unpacked, as in `figure, (left, right) = plt.subplots(1, 2)`."""
        frame = sys._getframe(1)
        operation, size = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        if dis.opname[operation] != "UNPACK_SEQUENCE":
            # Panels are paired with the runs that they are to show.
            size = MOST_PANELS if Place(frame.f_code.co_filename, frame.f_lineno).says(r"\bzip\(") else 0
        return iter([Nothing() for _ in range(size)])

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (Nothing,)

    def __format__(self, _: str) -> str:
        return ""

    def __index__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        return False

    def _itself(self, *_: Any, **keywords: Any) -> "Nothing":
        if "valinit" in keywords:  # A slider stays where it starts.
            self.val = keywords["valinit"]
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __exit__ = __and__ = __or__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __lt__ = __gt__ = _itself


_waiting: deque[Callable[[], object]] = deque()


def _after(_: int, function: Any = None, *arguments: Any) -> None:
    """Of what a window is to do later, only what learns is done."""
    if learns_in(function):
        _waiting.append(partial(function, *arguments))


def _main_loop(*_: Any) -> None:
    while _waiting:
        _waiting.popleft()()


class Bar(Nothing):
    """A progress bar that only passes its items on."""

    write = staticmethod(print)

    def __init__(self, iterable: Any = (), *_: Any, **__: Any) -> None:
        self.iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        return iter(self.iterable)


class _Module(ModuleType):
    @property
    def __all__(self) -> list[str]:
        """For `from ... import *`: whatever the importing file uses and has from nowhere else."""
        frame = sys._getframe(1)
        names = [node for node in ast.walk(syntax_of(frame.f_code.co_filename)) if isinstance(node, ast.Name)]
        stored = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        had = {name for name, value in frame.f_globals.items() if not isinstance(value, Nothing)}
        return list({node.id for node in names} - stored - had - frame.f_builtins.keys())

    def __getattr__(self, name: str) -> Any:
        if self.__name__ == "pylab" and (
            home := next((each for each in (np, np.random) if name in each.__all__), None)
        ):
            return getattr(home, name)
        if self.__name__.startswith("tqdm"):
            if name.endswith("range"):
                return lambda *limits, **_: Bar(range(*limits))
            return (
                Bar if name.startswith("tqdm") else self if name in ("auto", "notebook") else getattr(Nothing(), name)
            )
        return (
            _animate if name == "FuncAnimation" else _Module(name) if name == "animation" else getattr(Nothing(), name)
        )


def _animate(fig: Any, func: Any, frames: Any = None, init_func: Any = None, fargs: Any = None, **_: Any) -> Nothing:
    """Its frames are drawn only if they learn."""
    if learns_in(func):
        shown = count() if frames is None else range(frames) if isinstance(frames, int) else frames
        for frame in shown() if callable(shown) else shown:
            func(frame, *fargs or ())
    return Nothing()


class _Finder:
    def __init__(self) -> None:
        self.names = DISPLAYS | {name for name in OPTIONAL if importlib.util.find_spec(name) is None}

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in self.names else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass

    def take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in self.names}


def _inner_attribute(wrapper: Any, name: str) -> Any:
    """Before Gymnasium 1.0, `env.P` reached through the wrappers."""
    if name.startswith("_") or name == "env":
        raise AttributeError(name)
    return getattr(wrapper.env, name)


class _Single(np.ndarray):
    """NumPy once let `int` take an array of one element, and older programs pick their actions so."""

    def __int__(self) -> int:
        return int(self.item())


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


def _no_input(*_: Any) -> str:
    raise EOFError("it waits for someone to type something")


@contextmanager
def standing_in(seed: int, imported: dict[str, Any]) -> Iterator[None]:
    """`imported` are the globals of a function whose imports are already made.

    It also seeds what the program leaves unseeded, so that checking it again gives the same report.
    """
    finder, make = _Finder(), gymnasium.make

    def make_quietly(id: Any, *more: Any, **keywords: Any) -> Any:
        if keywords.get("render_mode") != "ansi":
            keywords.pop("render_mode", None)
        env = make((isinstance(id, str) and current_id(id)) or id, *more, **keywords | {"disable_env_checker": True})
        env.render = lambda *_, **__: ""  # type: ignore[method-assign]
        return env

    for name, value in list(imported.items()):
        if isinstance(value, ModuleType | type | FunctionType):
            home = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
            if home.partition(".")[0] in DISPLAYS:
                imported[name] = (
                    _Module(home) if isinstance(value, ModuleType) else getattr(_Module(home), value.__name__)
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
