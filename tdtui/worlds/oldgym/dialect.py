"""Which of gym's APIs a program was written for, by how it unpacks what `step` and `reset` return."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

STARRED = -1
"""In place of a count, as for `state, *_`."""


class Dialect(NamedTuple):
    five_from_step: bool = False
    two_from_reset: bool = False

    @classmethod
    def of(cls, source: str | bytes, folder: Path | None = None) -> "Dialect":
        """Modules that the source imports from `folder` count too."""
        nodes = list(_nodes(source, folder, set()))
        steps = [count for count in (_unpacked(node, "step") for node in nodes) if count in (4, 5)]
        # Beside five values, four are left over in code that no longer runs.
        if steps and 5 not in steps:
            return cls()
        pair = any(_unpacked(node, "reset") in (2, STARRED) or _first_of_reset(node) for node in nodes)
        asks = any(isinstance(node, ast.keyword) and ast.unparse(node) == "new_step_api=True" for node in nodes)
        takes_five = bool(steps) or any(_unpacked(node, "step") == STARRED for node in nodes)
        unwraps = any(re.fullmatch(r"(\w+) = \1\[0\]", ast.unparse(each)) for each in nodes if type(each) is ast.Assign)
        pair |= (takes_five or unwraps) and _indexes_a_reset_later(nodes)
        return cls(bool(steps) or pair or asks, pair)

    def stepped(self, observation: Any, reward: Any, terminal: Any, truncated: Any, info: Any) -> tuple[Any, ...]:
        if self.five_from_step:
            return observation, reward, terminal, truncated, info
        if truncated:
            info = {**info, "TimeLimit.truncated": not terminal}
        return observation, reward, terminal or truncated, info

    def begun(self, observation: Any, info: Any) -> Any:
        return (observation, info) if self.two_from_reset else observation


def _nodes(source: str | bytes, folder: Path | None, seen: set[Path]) -> Iterator[ast.AST]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # Running it will say so, with the line.
        return
    yield from nodes
    for node in nodes:
        if folder is not None and isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for module in (package, *(f"{package}.{alias.name}" for alias in node.names)):
                path = folder / (module.strip(".").replace(".", "/") + ".py")
                if path not in seen:
                    seen.add(path)
                    with suppress(OSError):
                        yield from _nodes(path.read_bytes(), folder, seen)


def _calls(node: ast.AST | None, method: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == method


def _unpacked(node: ast.AST, method: str) -> int:
    """Into how many names this statement unpacks a call of the method, or 0."""
    if (
        isinstance(node, ast.Assign)
        and _calls(node.value, method)
        and isinstance(node.targets[0], ast.Tuple | ast.List)
    ):
        names = node.targets[0].elts
        return STARRED if any(isinstance(name, ast.Starred) for name in names) else len(names)
    return 0


def _first_of_reset(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and _calls(node.value, "reset") and ast.unparse(node.slice) == "0"


def _indexes_a_reset_later(nodes: list[ast.AST]) -> bool:
    """As in `state = env.reset()` and then `state[0]`, or in a function that is handed the reset."""
    calls = (node for node in nodes if isinstance(node, ast.Call) and node.args and _calls(node.args[0], "reset"))
    handed = {ast.unparse(call.func) for call in calls}
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef) and node.name in handed)
    given = [each.arg for node in functions for each in node.args.args[:1]]
    kept = [
        ast.unparse(each.targets[0]) for each in nodes if isinstance(each, ast.Assign) and _calls(each.value, "reset")
    ]
    indexed = {ast.unparse(node) for node in nodes if isinstance(node, ast.Subscript)}
    return any(f"{name}[0]" in indexed for name in kept + [name for name in given if f"{name}[1]" not in indexed])
