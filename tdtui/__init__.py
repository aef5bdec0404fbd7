"""A terminal playground for temporal-difference learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tdtui.base.errors import DivergedError, InputError, Remark
from tdtui.worlds.registering import register

if TYPE_CHECKING:
    from tdtui.api import compare, diagnose, load, mdp, score, solve, train
    from tdtui.checking.marking import check

__version__ = "0.3.3"
__all__ = [
    "DivergedError",
    "InputError",
    "Remark",
    "check",
    "compare",
    "diagnose",
    "load",
    "mdp",
    "score",
    "solve",
    "train",
]

register()


def __getattr__(name: str) -> Any:
    if name == "check":
        import_module("tdtui.figures.marks")  # This gives a report its plot(), as the API does every other result.
        return import_module("tdtui.checking.marking").check
    if name in __all__:
        return getattr(import_module("tdtui.api"), name)
    raise AttributeError(f"module 'tdtui' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
