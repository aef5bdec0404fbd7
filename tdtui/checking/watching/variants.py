"""Finds where a program's methods part ways, if they share one line that updates."""

import ast
import re
from functools import cache

from tdtui.checking.record import Place, syntax_of

_METHOD = re.compile(r"(?!.*(plot|print|test|eval|show|run|train)).*(sarsa|expect|q.?learn)", re.I)
_VALUES = re.compile(r"\w\[|max\(|sum\(|dot\(|@")


@cache
def variants_in(file: str) -> set[Place]:
    """The lines that work out a value in a function, a class or a branch that is named after a method."""
    found = set()
    for node in ast.walk(syntax_of(file)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.If):
            title = ast.unparse(node.test) if isinstance(node, ast.If) else node.name
            inner = list(ast.walk(node)) if _METHOD.match(title) else []
            if not any(isinstance(each, ast.While) for each in inner):
                values = (each for each in inner if isinstance(each, ast.Return | ast.Assign) and each.value)
                found |= {Place(file, each.lineno) for each in values if _VALUES.search(ast.unparse(each.value))}  # type: ignore[arg-type]
    return found
