"""Finds where a program trains again with other settings, to compare the runs."""

import ast
import re
from dataclasses import replace

from tdtui.checking.judging.extremes import may_be_anothers_epsilon
from tdtui.checking.judging.reading import Reading
from tdtui.checking.record import Place, declares, syntax_of
from tdtui.checking.watching.expressions import name_of

EXTREMES = ("never exploring", "never exploiting")
_COUNTS = re.compile(r"(?!.*range\(len\().*(episod|step|bar\b|progress|\b([xt]?range|count)\()", re.I)


def excuse_extremes(reading: Reading, earlier: list[Reading]) -> None:
    """Never exploring or never exploiting may be meant, where other runs are there to be compared with."""
    trail, table = reading.trail, reading.trail.table
    ends = [each for each in reading.mistakes if each.kind in EXTREMES]
    if not ends or not (earlier or may_be_anothers_epsilon(trail) or sweep_of(reading)):
        return
    reading.mistakes = [each for each in reading.mistakes if each not in ends]
    names = " ".join([table.name, *(place.code for place in table.callers)])
    is_baseline = re.search(r"(?<![a-z][_-])greedy|random|baseline", names, re.I)
    # A trained table may go on learning while it is tested.
    if not (earlier and (is_baseline or any(each.trail.table.live is table.live for each in earlier))):
        reading.doubts += [replace(each, cause=f"{each.cause} That may be meant, for comparison.") for each in ends]


def sweep_of(reading: Reading) -> Place | None:
    """A loop round the training that does more than count, or a later call of the function that makes the table.

    Where it does not mix exploring with exploiting, another call of what is given its epsilon counts too.
    """
    table, epsilon = reading.trail.table, reading.settings.get("epsilon")
    of_epsilon = epsilon in (0, 1) and "epsilon" not in reading.decays
    of_epsilon |= any(each.kind in EXTREMES for each in reading.mistakes + reading.doubts)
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
        agents = {node.name for node in nodes if isinstance(node, ast.ClassDef) and of_epsilon and _takes_epsilon(node)}
        made = [node for node in nodes if isinstance(node, ast.Call) and name_of(node) in agents]
        if len(set(map(ast.unparse, made))) > 1:
            return Place(place.file, max(call.lineno for call in made))
    return None


def _spans(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", 0)


def _takes_epsilon(definition: ast.AST) -> bool:
    return any(isinstance(each, ast.arg) and declares(each.arg, "epsilon") for each in ast.walk(definition))


def _makes(function: ast.FunctionDef, name: str) -> bool:
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    return any(node.id == name and isinstance(node.ctx, ast.Store) for node in names)
