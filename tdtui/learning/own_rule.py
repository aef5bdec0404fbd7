"""A rule of the user's own, as a method."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import PathLike, read_bytes, user_path
from tdtui.base.kernel import names_in
from tdtui.base.option import Named
from tdtui.learning.exploration import epsilon_in
from tdtui.learning.memory.layout import Memory
from tdtui.learning.methods import METHODS, Method
from tdtui.learning.routine import GIVEN, Routine
from tdtui.learning.state import TOO_LARGE, Agent, Halt, Step
from tdtui.learning.table import entry_of, note, rerank, step_size
from tdtui.worlds.blame import blaming

MAX_BYTES = 1_000_000
_DIVERGED, _FAILED = int(Halt.DIVERGED), int(Halt.RULE_FAILED)


class OwnRule(Routine):
    def __init__(self, name: str, update: Any, nearest: Method, path: Path | None = None) -> None:
        """`update` is None in a saved run whose rule has not been named again."""
        super().__init__(name, update, _wanted(name, update) if update else [])
        self.nearest, self.path, self.saved_at = nearest, path, _saved_at(path)

    def edited(self) -> bool:
        """Whether its file has been saved since this was last asked."""
        before, self.saved_at = self.saved_at, _saved_at(self.path) or self.saved_at
        return before != self.saved_at

    @property
    def note(self) -> str:
        """What the user should know of how it runs, once it is prepared."""
        notes = [f"{self.name} runs as plain Python, which is far slower: {self.why_plain}."] if self.why_plain else []
        if isinstance(self.update, FunctionType) and "random" in names_in(self.update.__code__):
            notes.append(f"{self.name} draws random numbers of its own, which the seed and rewinding do not repeat.")
        return " ".join(notes)


def own_method(source: PathLike | Callable[..., Any]) -> Method:
    """The method of a function, or of `update` in a file. This runs the file: only call it on what the user named."""
    if callable(source):
        name, update, path = getattr(source, "__name__", type(source).__name__), source, None
    else:
        name, path = os.fspath(source), user_path(source).absolute()
        update = _update_in(name, path)
    update = getattr(update, "py_func", update)
    wanted = _wanted(name, update)
    nearest = "sarsa" if "next_action" in wanted else "expected-sarsa" if "epsilon" in wanted else "q-learning"
    return _as_method(OwnRule(name, update, METHODS[nearest], path))


def unnamed_method(name: str, nearest: str) -> Method:
    """Stands for the rule of a saved run, which can then be looked at but not trained."""
    return _as_method(OwnRule(name, None, METHODS[nearest]))


def _as_method(own: OwnRule) -> Method:
    name, like = Named(own.name), own.nearest
    name.thing = replace(
        like,
        name=name,
        title=Path(own.name).name,
        section="",
        summary="Your own rule",
        equation=f"{Path(own.name).name}: update({', '.join(own.wanted)})" if own.update else own.name,
        rule=_beside(like.rule),
        memory=_BEFORE,
        rival=like.name,
        remark=lambda *_: "",
        own=own,
    )
    return name.thing


def _update_in(name: str, path: Path) -> Any:
    source, scope = read_bytes(name, MAX_BYTES), {"__name__": path.stem, "__file__": str(path)}
    sys.path.append(str(path.parent))
    try:
        with blaming(f"{name} cannot be loaded"):
            exec(compile(source, name, "exec"), scope)
    finally:
        sys.path.remove(str(path.parent))
    if not callable(scope.get("update")):
        raise InputError(f"{name} has no function called update. Define update(Q, state, action, reward, ...) in it.")
    return scope["update"]


def _wanted(name: str, update: Any) -> list[str]:
    """Which of the things that a rule can be given this one names."""
    known, parameters = ["Q", *GIVEN], inspect.signature(update).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return known
    for each in parameters:
        if each.name not in known and each.default is each.empty:
            raise InputError(f"{name}: {unknown('parameter', each.name, known)}")
    if "Q" not in (wanted := [each.name for each in parameters if each.name in known]):
        raise InputError(f"{name}: the rule must take Q, the table that it changes in place")
    return wanted


def _saved_at(path: Path | None) -> tuple[int, int] | None:
    with suppress(OSError):
        if path is not None:
            return path.stat().st_mtime_ns, path.stat().st_size
    return None


_BEFORE = Memory(tables=1)
"""The table as it was before a step that is watched."""


@cache
def _beside(nearest: Any) -> Callable[[Agent, Step], None]:
    def own(Q: Agent, step: Step) -> None:
        now, entry = Q.now, entry_of(Q, step.state, step.action)
        alpha = step_size(Q, entry, 1.0)
        if now.watched:
            for each in range(len(Q.values)):
                Q.tables[each] = Q.values[each]
            # The nearest built-in rule takes the step first, and is undone.
            step_size(Q, entry, -1.0)
            rerank(Q, step.next_state)
            nearest(Q, step)
            Q.report.instead, Q.values[entry], now.changed, now.halt = Q.values[entry], Q.tables[entry], 0, 0
        if not call(Q, step, alpha):
            report, now.halt = Q.report, _FAILED
            report.state, report.action, report.reward = step.state, step.action, step.reward
            report.next_state, report.next_action, report.terminal = step.next_state, step.next_action, step.terminal
        elif not abs(Q.values[entry]) < TOO_LARGE:
            now.halt = _DIVERGED
        if now.watched:
            for offset in range(len(Q.values)):
                each = (entry + offset) % len(Q.values)
                if Q.values[each] != Q.tables[each]:
                    note(Q, each, Q.tables[each], Q.values[each], Q.values[each] - Q.tables[each], 1.0, 1.0)

    return own


def call(Q: Agent, step: Step, alpha: float) -> bool:
    routine, table = Q.outside
    where = table, len(Q.ranks), Q.actions
    moved = step.state, step.action, step.reward, step.next_state, step.next_action, int(step.terminal)
    return routine(*(where + moved + (alpha, Q.now.gamma, epsilon_in(Q, step.next_state)))) == 1
