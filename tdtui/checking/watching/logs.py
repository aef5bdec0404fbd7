"""Reads the steps of a program that has no environment from the list in which it notes an episode down."""

import ast
from functools import cache
from numbers import Real
from types import FrameType

from tdtui.checking.record import key_of, suggests
from tdtui.checking.watching.expressions import name_of, statements_in, value_of
from tdtui.checking.watching.inline import Moved

UNTOLD = ("end",)
"""The next state of a step until another step follows it."""


class Log:
    """A statement such as `episode.append((state, action, reward))`."""

    def __init__(self, call: ast.Call, state: ast.expr, actions: list[ast.expr], reward: ast.expr) -> None:
        self.lines = range(call.lineno, (call.end_lineno or 0) + 1)
        self._parts = call.func.value, state, ast.Tuple(actions or [ast.Constant(0)]), reward  # type: ignore[attr-defined]

    def step(self, frame: FrameType) -> Moved | None:
        so_far, state, action, reward = (value_of(node, frame) for node in self._parts)
        if not isinstance(so_far, list) or not isinstance(reward, Real):
            return None
        return Moved(key_of(state), key_of(action), float(reward), UNTOLD, done=False, first=not so_far)


@cache
def logs_in(file: str) -> dict[int, Log]:
    """By line."""
    logs = {}
    for statement, scope in statements_in(file):
        match statement:
            case ast.Expr(
                ast.Call(ast.Attribute(attr="append"), [ast.Tuple([state, *rest]) | ast.List([state, *rest])]) as call
            ):
                actions, rewards = (
                    [each for each in rest if suggests(name_of(each), role)] for role in ("action", "reward")
                )
                if rewards and _is_of_one_step(statement, scope, [state, *actions[:1]], rewards[0]):
                    logs[statement.lineno] = Log(call, state, actions[:1], rewards[0])
    return logs


def _is_of_one_step(statement: ast.stmt, loop: ast.AST, causes: list[ast.expr], reward: ast.expr) -> bool:
    """Some programs note a reward beside the state that it was paid on reaching. Those are not read."""
    stores = [node for node in ast.walk(loop) if isinstance(getattr(node, "ctx", None), ast.Store)]
    lines = {name_of(node): node.lineno for node in stores if node.lineno < statement.lineno}  # type: ignore[attr-defined]
    paid = lines.get(name_of(reward))
    return paid is not None and all(lines.get(name_of(each), 0) < paid for each in causes)
