"""Finds the line by which a program trains again with other settings."""

import ast
import re

from tdtui.checking.record import Place, Table, declares, syntax_of

_COUNTS = re.compile(r"(?!.*range\(len\().*(episod|step|bar\b|progress|\b([xt]?range|count)\()", re.I)


def sweep_of(table: Table, of_epsilon: bool) -> Place | None:
    """A loop round the training that does more than count, or a later call of the function that makes the table.

    With `of_epsilon`, a later call of one that is given its epsilon counts too.
    """
    for place in table.callers:
        nodes = list(ast.walk(syntax_of(place.file)))
        for node in nodes:
            loops = [node] if isinstance(node, ast.For) else getattr(node, "generators", [])
            for loop in loops:
                header = f"{ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
                if _spans(node, place.line) and not _COUNTS.match(header):
                    return Place(place.file, loop.iter.lineno)
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        makers = {each.name for each in functions if _makes(each, table.name) or (of_epsilon and _takes_epsilon(each))}
        calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) in makers]
        called = {ast.unparse(call.func) for call in calls if _spans(call, place.line)}
        if later := [call.lineno for call in calls if ast.unparse(call.func) in called and call.lineno > place.line]:
            return Place(place.file, min(later))
    return None


def _spans(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", 0)


def _takes_epsilon(function: ast.FunctionDef) -> bool:
    return any(declares(each.arg, "epsilon") for each in function.args.args)


def _makes(function: ast.FunctionDef, name: str) -> bool:
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    return any(node.id == name and isinstance(node.ctx, ast.Store) for node in names)
