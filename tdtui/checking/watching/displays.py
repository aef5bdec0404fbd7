"""Stand-ins for the libraries that draw: plots, windows and progress bars."""

import ast
import dis
import importlib.util
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from importlib.machinery import ModuleSpec
from itertools import count
from types import ModuleType
from typing import Any

import numpy as np

from tdtui.checking.record import Place, syntax_of
from tdtui.checking.watching.updates import learns_in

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


class Module(ModuleType):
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
        if name == "animation":
            return Module(name)
        return _animate if name == "FuncAnimation" else getattr(Nothing(), name)


def _animate(fig: Any, func: Any, frames: Any = None, init_func: Any = None, fargs: Any = None, **_: Any) -> Nothing:
    """Its frames are drawn only if they learn."""
    if learns_in(func):
        shown = count() if frames is None else range(frames) if isinstance(frames, int) else frames
        for frame in shown() if callable(shown) else shown:
            func(frame, *fargs or ())
    return Nothing()


class Finder:
    def __init__(self) -> None:
        self.names = DISPLAYS | {name for name in OPTIONAL if importlib.util.find_spec(name) is None}

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in self.names else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass

    def take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in self.names}
