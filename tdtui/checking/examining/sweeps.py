"""Finds the line by which a program trains again with other settings."""

import ast
import linecache
import re
from collections.abc import Sequence

from tdtui.checking.record import Place

_COUNTS = re.compile(r".*(episod|step|bar\b|progress|\b([xt]?range|count)\()", re.I)


def sweep_of(callers: Sequence[Place]) -> Place | None:
    """`callers` are the lines that were running in training, outermost first.

    It is a loop round them that does more than count, or a later call of what the outermost line calls.
    """
    for place in callers:
        try:
            nodes = list(ast.walk(ast.parse("".join(linecache.getlines(place.file)))))
        except (SyntaxError, ValueError):
            continue
        for node in nodes:
            loops = [node] if isinstance(node, ast.For) else getattr(node, "generators", [])
            for loop in loops:
                header = f"{ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
                if _spans(node, place.line) and not _COUNTS.match(header):
                    return Place(place.file, loop.iter.lineno)
        if place != callers[-1]:
            calls = [(ast.unparse(node.func), node) for node in nodes if isinstance(node, ast.Call)]
            defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef) and _trains(node, callers)}
            called = {name for name, node in calls if _spans(node, place.line) and name.split(".")[-1] in defined}
            if later := [node.lineno for name, node in calls if name in called and node.lineno > place.line]:
                return Place(place.file, min(later))
    return None


def _spans(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", 0)


def _trains(function: ast.FunctionDef, callers: Sequence[Place]) -> bool:
    return any(_spans(function, place.line) for place in callers)
