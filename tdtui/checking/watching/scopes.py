"""Tells the user's code from libraries, and reads the variables that are in sight of it."""

import argparse
import dis
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FrameType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from tdtui.checking.record import Place, Scopes, declares, suggests
from tdtui.checking.watching.shadow import NUMBERS

_LIBRARIES = (
    "<frozen",
    f"{Path(__file__).parents[2]}/",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
Namespaces = list[tuple[str, Mapping[str, Any]]]
NOTES_RETURN = r"(return|sample|gain|retorno)\w*\[.*\]\.append"
DEEPEST = 3
"""How many attributes deep a variable is looked for."""
LARGEST_SETTINGS = 40


@cache
def is_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES) and "-packages/" not in file


class Outline(NamedTuple):
    """What can be told of some code without running it."""

    stores: frozenset[int]
    """The lines that assign to an item, or add a return to its list."""
    updates: frozenset[int]
    """Those of them that also mention a step size or a discount."""
    decays: frozenset[int]
    """The lines that assign to an epsilon."""
    coins: frozenset[int]
    """The lines that read one."""
    epsilons: tuple[str, ...]


def outline(code: CodeType) -> Outline:
    stores, rated, decays, coins = (set[int]() for _ in range(4))
    for instruction in dis.get_instructions(code):
        line, operation = instruction.positions and instruction.positions.lineno, instruction.opname
        if not line:
            continue
        arguments = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
        names = [each for each in arguments if isinstance(each, str) and each.isidentifier()]
        if operation in ("STORE_SUBSCR", "STORE_SLICE") or (
            "append" in names and Place(code.co_filename, line).says(NOTES_RETURN)
        ):
            stores.add(line)
        elif any(declares(name, "epsilon") for name in names):
            (decays if operation.startswith("STORE") else coins).add(line)
        if operation.startswith("LOAD") and any(suggests(name, "alpha") or suggests(name, "gamma") for name in names):
            rated.add(line)
    epsilons = tuple(name for name in (*code.co_varnames, *code.co_freevars) if suggests(name, "epsilon"))
    return Outline(frozenset(stores), frozenset(stores & rated), frozenset(decays), frozenset(coins), epsilons)


@cache
def _may_hold_variables(kind: Any) -> bool:
    if kind in (dict, type, ModuleType, argparse.Namespace, SimpleNamespace):
        return True
    return kind.__dictoffset__ != 0 and not issubclass(kind, dict | list) and _made_by_user(kind)


@cache
def _made_by_user(thing: Any) -> bool:
    name = thing.__module__ if isinstance(thing, type) else thing.__name__
    file = vars(sys.modules[name]).get("__file__") if name in sys.modules else None
    return is_users(file) if file else name == "__main__" or name not in sys.modules


def _variables_of(holder: Any) -> Mapping[str, Any] | None:
    if type(holder) is dict:
        is_settings = 0 < len(holder) <= LARGEST_SETTINGS and type(next(iter(holder))) is str
        return holder if is_settings else None
    if isinstance(holder, type | ModuleType) and not _made_by_user(holder):
        return None
    return vars(holder)


def users_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """The program's own calls that are under way, innermost first."""
    while frame is not None and frame.f_code.co_name != "run_watched":
        if is_users(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def callers_of(frame: FrameType) -> list[Place]:
    """The program's lines that are running, outermost first."""
    return [Place(each.f_code.co_filename, each.f_lineno) for each in users_frames(frame)][::-1]


def in_sight(frame: FrameType | None) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each namespace that the running code can reach, innermost first, with a name for it."""
    waiting: list[tuple[str, Mapping[str, Any], int]] = []
    for each in users_frames(frame):
        waiting += [(each.f_code.co_name, each.f_locals, 0), (each.f_code.co_filename, each.f_globals, 0)]
    seen: set[int] = set()
    for label, variables, depth in waiting:
        if id(variables) in seen:
            continue
        seen.add(id(variables))
        yield label, variables
        if depth < DEEPEST:
            for name, value in variables.items():
                kind: Any = type(value)
                if _may_hold_variables(kind) and id(value) not in seen and str(name)[:2] != "__":
                    if (inner := _variables_of(value)) is not None:
                        waiting.append((f"{label}.{name}", inner, depth + 1))
                    if inner is not value:
                        seen.add(id(value))


def numbers_in(namespaces: Namespaces) -> Scopes:
    return {
        label: {name: value for name, value in variables.items() if type(value) in NUMBERS}
        for label, variables in namespaces
    }
