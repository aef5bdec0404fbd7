"""A terminal playground for temporal-difference learning."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tdtui.base.errors import DivergedError, InputError

if TYPE_CHECKING:
    from tdtui.api import compare, load, score, solve, train

__version__ = "0.1.0"
__all__ = ["DivergedError", "InputError", "compare", "load", "score", "solve", "train"]

# Importing Gymnasium here would cost `tdtui --help` a fifth of a second.
if "gymnasium" in sys.modules:
    import_module("tdtui.worlds.envs")


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("tdtui.api"), name)
    raise AttributeError(f"module 'tdtui' has no attribute {name!r}")
