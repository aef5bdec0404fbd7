"""Reads the steps of a program that has no environment to watch, from the code around its update."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from numbers import Real
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from tdtui.checking.record import Key, Place, key_of, suggests
from tdtui.checking.watching.expressions import (
    Assignment,
    address_of,
    assignment_at,
    indexed,
    keys_of,
    name_of,
    pairs_in,
    value_of,
)
from tdtui.checking.watching.scopes import in_sight

_OF_STATES = re.compile(r"_*[vu](\d|_.*|s|al.*)?|.*_v|.*state_?val(ue)?s?|.*utilit.*", re.I)
_NEXT_STATE = re.compile(
    r"(next|new|nxt)\w*(state|pos|loc|obs)\w*|(next|new|n)_?s|(state|s)_?(_|2|1|p|prime|next|new|dash)", re.I
)
_DONE = re.compile(r"(is_?)?(done|terminal|terminated|game_?over|end(ed)?|finished)", re.I)
UNTOLD = ("end",)
"""The next state of a step until another step follows it."""
ENDED = ("ended",)


class Moved(NamedTuple):
    state: Key
    action: Key
    reward: float
    next_state: Key
    done: bool
    first: bool = False


class Update:
    """The entry that it assigns to names the state and the action. The code that leads up to it names the rest."""

    def __init__(self, assignment: Assignment) -> None:
        first, last = (suggests(name_of(assignment.parts[at]), "action") for at in (0, -1))
        self._action_first, self._size = first and not last, len(assignment.parts)
        assignment = assignment._replace(parts=self._in_order(assignment.parts))
        statement, self._entry, table = assignment.statement, assignment.parts, name_of(assignment.table)
        self.lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
        around = [node for node in ast.walk(assignment.scope) if isinstance(node, ast.expr | ast.arg)]
        around.sort(key=lambda node: abs(node.lineno - statement.lineno))
        sources = _sources(assignment)
        rows = (parts for other, parts in map(indexed, _maximised(sources)) if name_of(other) == table)
        self._reads_a_row = any(len(parts) == len(self._entry) - 1 > 0 for parts in rows)
        self._of_states = not self._reads_a_row and _is_of_states(table, self._entry)

        def reads(nodes: list[Any]) -> list[list[ast.expr]]:
            tables = ((name_of(other), self._in_order(parts)) for other, parts in map(indexed, nodes) if parts)
            return [at for name, at in tables if (name == table or suggests(name, "table")) and not self._is_own(at)]

        self._reads, self._advances = reads(sources + around), _advances(assignment)
        named = [node for node in sources if suggests(name_of(node), "reward") and name_of(node) != table]
        self.rewards = [*filter(None, map(_reward_in, sources)), *sorted(named, key=lambda node: -len(name_of(node)))]
        given = [name_of(node) for node in around if _is_given(node) and node.lineno < statement.lineno]
        self._ends = [ast.Name(name) for name in given if _DONE.fullmatch(name)]
        told = any(_NEXT_STATE.fullmatch(name_of(node)) for node in around)
        self._is_setter = _is_setter(assignment)
        self._bootstraps = bool(self._reads or self._advances) or told or self._is_setter
        self.is_late = any(isinstance(node, ast.Subscript) and name_of(node).lower() == "rewards" for node in sources)
        """Whether it may take its rewards from a list of the steps so far."""
        signs = _is_rated(assignment, sources), bool(reads(sources) or self._advances), bool(self.rewards)
        # A running return has every sign too, but no step size.
        is_stepped = suggests(table, "table") or any(suggests(name_of(node), "alpha") for node in sources)
        is_tally = suggests(table, "tally") and not (all(signs) and is_stepped)
        self.learns = (sum(signs) >= 2 or self._is_setter) and not is_tally
        self.table = table

    def _in_order(self, parts: list[ast.expr]) -> list[ast.expr]:
        """With the action last. A whole row has none."""
        return [*parts[1:], parts[0]] if self._action_first and len(parts) == self._size else parts

    def _is_own(self, parts: list[ast.expr]) -> bool:
        state = self._entry if self._of_states else self._entry[:-1] or self._entry
        return all(ast.dump(one) == ast.dump(other) for one, other in zip(state, parts, strict=False))

    def step(self, frame: FrameType, goes_on: bool = False) -> Moved | None:
        """What it is about to learn from, if that can be told.

        `goes_on` says that the last step was read from an update too. One with no next state then ends the episode.
        """
        keys = keys_of(self._entry, frame)
        entry = sum(keys, ())
        # An action may be a pair of numbers too.
        width = sum(map(len, keys[: self._size - 1])) or len(entry) - 1
        state, action = (entry, (0,)) if self._of_states or len(entry) == 1 else (entry[:width], entry[width:])
        ahead = (key[: len(state)] for key in self._next_states(frame) if _is_like(key[: len(state)], state))
        next_state = next(ahead, None) if self._bootstraps else UNTOLD if self._reads_a_row else None
        if not entry or (next_state is None and not (goes_on and self.rewards)):
            return None
        callers = in_sight(frame) if self._is_setter else ()
        rewards = chain((value_of(node, frame) for node in self.rewards), (each.get("reward") for _, each in callers))
        reward = next((each for each in rewards if isinstance(each, Real)), 0.0)
        done = any(isinstance(flag := value_of(node, frame), bool | np.bool_) and flag for node in self._ends)
        return Moved(state, action, float(reward), next_state or ENDED, done or next_state is None)

    def _next_states(self, frame: FrameType) -> Iterator[Key]:
        if self._advances:
            ahead = {name: value_of(node, frame) for name, node in self._advances.items()}
            yield address_of(self._entry, frame, ahead)
        for parts in self._reads:
            yield address_of(parts, frame)
        for _, variables in in_sight(frame):
            named = [str(name) for name in variables if _NEXT_STATE.fullmatch(str(name))]
            # s1 is the next state after s0, but not beside s2.
            later = (variables[name] for name in named if name[-1] != "1" or f"{name[:-1]}2" not in named)
            yield from (key_of(value) for value in later if not callable(value))


def _is_of_states(table: str, entry: list[ast.expr]) -> bool:
    """Whether it holds V, also where a state is given in parts, as in `grid[s[0]][s[1]]`."""
    first, last = name_of(entry[0]), name_of(entry[-1])
    in_parts = len(entry) > 1 and first == last and "q" not in table.lower()
    return (in_parts or bool(_OF_STATES.fullmatch(table))) and not suggests(last, "action")


def _is_rated(assignment: Assignment, sources: list[ast.expr]) -> bool:
    """Whether it names a step size or a discount, or takes the entry's own value from something."""
    own = ast.unparse(getattr(assignment.statement, "target", assignment.table))
    errors = (node for node in sources if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub))
    named = any(suggests(name_of(node), role) for node in sources for role in ("alpha", "gamma"))
    return named or any(ast.unparse(node.right) == own for node in errors)


def _is_setter(assignment: Assignment) -> bool:
    """As in `def set_q(state, action, value)`, whose caller has the rest of the step."""
    given = [each.arg for each in getattr(getattr(assignment.scope, "args", None), "args", []) if each.arg != "self"]
    entry = [name_of(part) for part in assignment.parts]
    is_pair = len(entry) == 2 and suggests(entry[1], "action") and suggests(name_of(assignment.table), "table")
    return is_pair and given[:2] == entry and len(given) > 2


def _maximised(nodes: list[ast.expr]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.Call) and name_of(node) in ("max", "amax"):
            yield node.args[0] if node.args else getattr(node.func, "value", node)


def _is_like(one: Key, other: Key) -> bool:
    """An observation's floats are not the numbers of its bins."""
    return [isinstance(part, float) for part in one] == [isinstance(part, float) for part in other]


def _advances(assignment: Assignment) -> dict[str, ast.expr]:
    """What the variables that name the state are set to after it, as by `s, a = s2, a2`."""
    state = assignment.parts[:-1] or assignment.parts
    names = {node.id for part in state for node in ast.walk(part) if isinstance(node, ast.Name)}
    found: dict[str, ast.expr] = {}
    for each in getattr(assignment.scope, "body", []):
        if isinstance(each, ast.Assign) and each.lineno > assignment.statement.lineno:
            plain = (pair for pair in pairs_in(each) if isinstance(pair[1], ast.Name | ast.Subscript))
            found |= {ast.unparse(target): value for target, value in plain}
    return found if names & found.keys() else {}


def _sources(assignment: Assignment) -> list[ast.expr]:
    """All that the assigned value is worked out from, back through the variables that are set before it."""
    found = list(ast.walk(assignment.statement.value))
    earlier = [each for each in ast.walk(assignment.scope) if isinstance(each, ast.stmt)]
    for each in sorted(earlier, key=lambda each: -each.lineno):
        match each:
            case ast.Assign([target, *_], value) | ast.AugAssign(target, _, value):
                pass
            case ast.Expr(ast.Call(ast.Attribute(target, "append"), [value])):
                pass
            case _:
                continue
        indices = {id(part) for node in found if isinstance(node, ast.Subscript) for part in ast.walk(node.slice)}
        used = {name_of(node) for node in found if id(node) not in indices} - {name_of(assignment.table), ""}
        if each.lineno < assignment.statement.lineno and used & set(map(name_of, getattr(target, "elts", [target]))):
            found += ast.walk(value)
    return [node for node in found if isinstance(node, ast.expr)]


def _reward_in(node: ast.expr) -> ast.expr | None:
    """The R of `R + gamma * ...`, whatever it is called."""
    match node:
        case ast.BinOp(reward, ast.Add(), ast.BinOp(op=ast.Mult()) as product):
            factors = [product.left, product.right, getattr(product.left, "left", None)]
            is_plain = not any(suggests(name_of(each), "alpha") for each in ast.walk(reward))
            return reward if is_plain and any(suggests(name_of(each), "gamma") for each in factors) else None
    return None


def _is_given(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store)


@cache
def update_at(place: Place) -> Update | None:
    """One that only sets a reward counts too, as the last step's may, beside another of the same entry."""
    assignment = assignment_at(place)
    if assignment is None or (update := Update(assignment)).learns:
        return assignment and update
    lines = {getattr(node, "lineno", 0) for node in ast.walk(assignment.scope)}
    others = (assignment_at(place._replace(line=line)) for line in lines if update.rewards)
    alike = (each for each in others if each and _target(each) == _target(assignment))
    return update if any(Update(each).learns for each in alike) else None


def _target(assignment: Assignment) -> list[str]:
    return [ast.unparse(node) for node in (assignment.table, *assignment.parts)]
