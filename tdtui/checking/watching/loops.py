"""Finds a program's loop over episodes."""

import ast
from functools import cache
from typing import NamedTuple

from tdtui.checking.record import Place, syntax_of
from tdtui.checking.watching.expressions import statements_in


class Loop(NamedTuple):
    head: Place
    following: int | None
    """The line that runs after it, if one does in the same function."""
    last: int
    preceding: int | None
    """The line of the statement before it."""

    def says(self, pattern: str) -> bool:
        return any(self.head._replace(line=line).says(pattern) for line in range(self.head.line, self.last + 1))

    def is_followed_by(self, place: Place) -> bool:
        """In its own function, and in no other loop."""
        scopes = {Place(self.head.file, each.lineno): scope for each, scope in statements_in(self.head.file)}
        return place.line > self.last and scopes.get(place) is scopes[self.head]


def episode_loop(callers: list[Place]) -> Loop | None:
    """The one round the loop over steps. `callers` are the lines that lead to a step, outermost first."""
    loops = _loops_of(callers)
    return loops[1] if len(loops) > 1 else None


def episode_heads(callers: list[Place]) -> set[Place]:
    """The lines that show a new episode: the head of its loop, and the way into the loop over steps."""
    loops = _loops_of(callers)
    entries = {loop.head._replace(line=loop.preceding) for loop in loops[:1] if loop.preceding}
    return entries | {loop.head for loop in loops[1:2]}


def repeatable_loop(callers: list[Place]) -> Loop | None:
    """That one, or else a lone loop over steps that no end breaks off."""
    return episode_loop(callers) or next((loop for loop in _loops_of(callers) if not loop.says(r"\bbreak\b")), None)


def _loops_of(callers: list[Place]) -> list[Loop]:
    return [loop for place in reversed(callers) for loop in loops_round(place)]


@cache
def loops_round(place: Place) -> list[Loop]:
    """Within its function and innermost first."""
    loops: list[Loop] = []
    node: ast.AST | None = syntax_of(place.file)
    following = preceding = None
    while node is not None:
        blocks, node = [getattr(node, name, []) for name in ("body", "orelse")], None
        for block in blocks:
            for at, each in enumerate(block):
                if each.lineno <= place.line <= each.end_lineno:
                    node, following = each, block[at + 1].lineno if block[at + 1 :] else following
                    preceding = block[at - 1].lineno if at else None
        if isinstance(node, ast.For | ast.While):
            loops.insert(0, Loop(Place(place.file, node.lineno), following, node.end_lineno or 0, preceding))
            following = node.lineno
        elif isinstance(node, ast.FunctionDef):
            loops, following = [], None
    return loops
