"""Finds where a program's methods part ways, if they share one line that updates."""

import ast
import re
from functools import cache

from tdtui.checking.record import Place, syntax_of

_METHOD = re.compile(r"(?!.*(plot|print|test|eval|show)).*(sarsa|expect|q.?learn)", re.I)
_VALUES = re.compile(r"\w\[|max\(|sum\(|dot\(|@")


@cache
def variants_in(file: str) -> set[Place]:
    """In a function, a class or a branch that is named after a method, the lines that make or pass on a target."""
    found = set()
    for node in ast.walk(syntax_of(file)):
        title = ast.unparse(node.test) if isinstance(node, ast.If) else getattr(node, "name", None)
        inner = list(ast.walk(node)) if title and _METHOD.match(title) else []
        loops = any(isinstance(each, ast.While | ast.For) for each in inner)
        for each in inner:
            match each:
                case ast.Expr(ast.Call(ast.Attribute(), [_, _, _, _, *_])):
                    found.add(Place(file, each.lineno))
                case ast.Return(ast.expr() as value) | ast.Assign(_, value) if not loops:
                    found |= {Place(file, each.lineno)} if _VALUES.search(ast.unparse(value)) else set()
    return found
