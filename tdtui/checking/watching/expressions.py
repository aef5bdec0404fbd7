"""Takes a program's assignments apart, and works their parts out again where that changes nothing."""

import ast
import re
from contextlib import suppress
from functools import cache
from itertools import takewhile
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from tdtui.checking.record import Key, Place, key_of, syntax_of

_HAS_EFFECTS = re.compile(r".*(rand|choice|choose|select|sample|policy|step|reset|move|take|pop|next$|append)", re.I)


class Assignment(NamedTuple):
    """To an item, as in `table[part, part] = ...`."""

    statement: ast.Assign | ast.AugAssign
    target: ast.Subscript
    table: ast.expr
    parts: list[ast.expr]
    first_key: ast.expr
    scope: ast.AST
    """The innermost loop or function that holds it."""


@cache
def statements_in(file: str) -> list[tuple[ast.stmt, ast.AST]]:
    """Each with the innermost loop or function that holds it."""
    waiting: list[tuple[ast.AST, ast.AST]] = [(tree := syntax_of(file), tree)]
    for node, scope in waiting:
        inner = node if isinstance(node, ast.For | ast.While | ast.FunctionDef) else scope
        waiting += [(child, inner) for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return [(node, scope) for node, scope in waiting if isinstance(node, ast.stmt)]


@cache
def calls_step(file: str) -> bool:
    return any(isinstance(node, ast.Call) and name_of(node) == "step" for node in ast.walk(syntax_of(file)))


@cache
def assignment_at(place: Place) -> Assignment | None:
    for node, scope in statements_in(place.file):
        if isinstance(node, ast.Assign | ast.AugAssign) and node.lineno == place.line:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            table, parts = indexed(target)
            if parts and isinstance(target, ast.Subscript):
                keys = (each for each in ast.walk(target) if isinstance(each, ast.Subscript) and each.value is table)
                return Assignment(node, target, table, parts, next((each.slice for each in keys), parts[0]), scope)
    return None


def pairs_in(statement: ast.Assign) -> list[tuple[ast.expr, ast.expr]]:
    """Each target with its value, also in `s, a = s2, a2`."""
    match statement.targets[0], statement.value:
        case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
            return list(zip(targets, values, strict=True))
    return [(statement.targets[0], statement.value)]


def indexed(node: Any) -> tuple[Any, list[ast.expr]]:
    """`Q[s][a]`, `Q[s, a]`, `Q[s + (a,)]`, `Q.loc[s, a]` and `Q.get((s, a))` all give Q and [s, a]."""
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("get", "setdefault") and node.args:
        node = ast.Subscript(node.func.value, node.args[0])  # type: ignore[attr-defined]
    if isinstance(node, ast.Attribute) and node.attr in ("loc", "iloc", "at", "iat"):
        return indexed(node.value)
    if not isinstance(node, ast.Subscript):
        return node, []
    table, parts = indexed(node.value)
    return table, parts + _parts(node.slice)


def _parts(index: ast.expr) -> list[ast.expr]:
    if isinstance(index, ast.Tuple):
        return [part for each in index.elts for part in _parts(each)]
    if isinstance(index, ast.BinOp) and isinstance(index.right, ast.Tuple):
        return _parts(index.left) + _parts(index.right)
    if isinstance(index, ast.Starred):
        return _parts(index.value)
    return [] if isinstance(index, ast.Slice) else [index]


def name_of(node: Any) -> str:
    """Of a variable or an attribute, or of what is indexed or called."""
    if isinstance(node, ast.Subscript | ast.Call):
        return name_of(table if (table := indexed(node)[0]) is not node else getattr(node, "func", None))
    return getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", None) or ""


@cache
def _compiled(node: ast.AST) -> CodeType | None:
    if any(isinstance(each, ast.Call) and _HAS_EFFECTS.match(name_of(each)) for each in ast.walk(node)):
        return None
    return compile(ast.unparse(node), "<string>", "eval")


def value_of(node: ast.AST, frame: FrameType, changed: dict[str, Any] | None = None) -> Any:
    """None where it cannot be worked out, or where doing so might change the program's course."""
    with suppress(Exception):
        return (code := _compiled(node)) and eval(
            code, frame.f_globals, {**frame.f_locals, **changed} if changed else frame.f_locals
        )
    return None


def keys_of(parts: list[ast.expr], frame: FrameType, changed: dict[str, Any] | None = None) -> list[Key]:
    """As far as they can be worked out: the variable of a comprehension over the actions cannot."""
    values = (value_of(part, frame, changed) for part in parts)
    return [key_of(value) for value in takewhile(lambda value: value is not None, values)]


def row_address(table: Any, row: Any) -> Key | None:
    """Where in a table a row of it is."""
    if isinstance(table, np.ndarray) and isinstance(row, np.ndarray) and np.may_share_memory(table, row):
        return key_of(np.unravel_index((row.ctypes.data - table.ctypes.data) // table.itemsize, table.shape)[:-1])
    rows = table.items() if isinstance(table, dict) else enumerate(table if isinstance(table, list) else ())
    return next((key_of(key) for key, each in rows if each is row), None)


def from_the_front(address: Key, table: Any) -> Key:
    """An array counts a negative index from its end."""
    sizes = getattr(table, "shape", ())[: len(address)]
    is_plain = (
        isinstance(table, np.ndarray) and len(sizes) == len(address) and all(type(part) is int for part in address)
    )
    return tuple(part % size for part, size in zip(address, sizes, strict=True)) if is_plain else address


def address_of(parts: list[ast.expr], frame: FrameType, changed: dict[str, Any] | None = None) -> Key:
    return sum(keys_of(parts, frame, changed), ())
