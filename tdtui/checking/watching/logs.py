"""Reads a program's steps from the list in which it notes an episode down, to learn from at its end."""

import ast
import re
from functools import cache
from numbers import Real
from types import FrameType

from tdtui.checking.record import key_of, suggests
from tdtui.checking.watching.expressions import name_of, statements_in, value_of
from tdtui.checking.watching.inline import UNTOLD, Moved

_TOTAL = re.compile(r"tot|sum|cum|ep|all|av|mean|s$", re.I)


class Log:
    """A statement such as `episode.append((state, action, reward))` or `rewards.append(reward)`."""

    def __init__(self, call: ast.Call, parts: list[ast.expr], reward: ast.expr, loop: ast.AST) -> None:
        self.lines = range(call.lineno, (call.end_lineno or 0) + 1)
        self._list, self._state, self._reward = getattr(call.func, "value", call), parts[0], reward
        actions = [each for each in parts[1:] if suggests(name_of(each), "action")][:1]
        self._action = ast.Tuple(actions or [ast.Constant(0)])
        stores = [node for node in ast.walk(loop) if isinstance(getattr(node, "ctx", None), ast.Store)]
        set_at = {name_of(node): line for node in stores if (line := getattr(node, "lineno", 0)) < call.lineno}
        # Some programs note a reward beside the state that it was paid on reaching.
        paid_at = set_at.get(name_of(reward), 0)
        self.is_whole = all(set_at.get(name_of(each), 0) < paid_at for each in (self._state, *actions))

    def reward(self, frame: FrameType) -> float | None:
        return float(paid) if isinstance(paid := value_of(self._reward, frame), Real) else None

    def step(self, frame: FrameType) -> Moved | None:
        if not self.is_whole or (reward := self.reward(frame)) is None:
            return None
        so_far, state, action = (value_of(node, frame) for node in (self._list, self._state, self._action))
        return Moved(key_of(state), key_of(action), reward, UNTOLD, done=False, first=not so_far)


@cache
def logs_in(file: str) -> dict[int, Log]:
    """By line."""
    logs = {}
    for statement, scope in statements_in(file):
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="append"), [noted]) as call):
                parts = getattr(noted, "elts", [noted])
                paid = [
                    each for each in parts if suggests(name_of(each), "reward") and not _TOTAL.search(name_of(each))
                ]
                if paid:
                    logs[statement.lineno] = Log(call, parts, paid[-1], scope)
    return logs
