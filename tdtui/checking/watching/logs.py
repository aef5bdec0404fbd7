"""Reads a program's steps from the lists in which it notes an episode down, to learn from later."""

import ast
import re
from collections.abc import Mapping
from functools import cache
from numbers import Real
from types import FrameType
from typing import NamedTuple

from tdtui.checking.record import Place, key_of, suggests
from tdtui.checking.watching.expressions import assignment_at, calls_step, name_of, pairs_in, statements_in, value_of
from tdtui.checking.watching.inline import UNTOLD, Moved
from tdtui.checking.watching.loops import loops_round
from tdtui.checking.watching.scopes import NOTES_RETURN
from tdtui.checking.watching.updates import update_at

_TOTAL = re.compile(r"tot|sum|cum|ep|all|av|mean|s$", re.I)
_VISITS = re.compile(r"episod\w*|traj\w*|history|\w*states|visited\w*|seen|(state|s)_?a(ction)?\w*", re.I)
_ADDS_UP = r"^(g|r|ret|\w*reward\w*) *([-+]=|=.*\b\1\b|=.*sum\()"


class Log:
    """A statement such as `episode.append((state, action, reward))` or `rewards.append(reward)`."""

    def __init__(self, call: ast.Call, reward: ast.expr, loop: ast.AST, file: str) -> None:
        self.lines = range(call.lineno, (call.end_lineno or 0) + 1)
        self._list, self._reward, parts = _list_of(call), reward, _parts(call)
        self.keeps = name_of(self._list).lower()
        self._before = _first_length(self._list, call.lineno, file)
        state, actions = parts[0], [each for each in parts[1:] if suggests(name_of(each), "action")][:1]
        stores = [node for node in ast.walk(loop) if isinstance(getattr(node, "ctx", None), ast.Store)]
        set_at = {name_of(node): line for node in stores if (line := getattr(node, "lineno", 0)) < call.lineno}
        # Some programs note a reward beside the state that it was paid on reaching.
        paid_at = set_at.get(name_of(reward), 0)
        fixed = not isinstance(reward, ast.Call | ast.Subscript) and name_of(reward) not in map(name_of, stores)
        self.is_whole = len(parts) > 1 and (
            fixed or all(set_at.get(name_of(each), 0) < paid_at for each in (state, *actions))
        )
        appends = [node for node in ast.walk(loop) if isinstance(node, ast.Call) and name_of(node) == "append"]
        beside = [_list_of(each) for each in appends]
        pairs = [each for each in appends if len(_parts(each)) == 2 and suggests(name_of(_parts(each)[1]), "action")]
        # Where the rewards have a list of their own, its length tells how far along the others the step is.
        at = ast.parse(f"len({ast.unparse(self._list)}) - {self._before}", mode="eval").body
        if len(parts) == 1 and pairs:
            pair = ast.Subscript(_list_of(pairs[0]), at)
            state, actions = ast.Subscript(pair, ast.Constant(0)), [ast.Subscript(pair, ast.Constant(1))]
            self.is_whole = True
        elif len(parts) == 1 and (states := [each for each in beside if "state" in name_of(each).lower()]):
            lists = [states[0], *[each for each in beside if suggests(name_of(each), "action")][:1]]
            items: list[ast.expr] = [ast.Subscript(each, at) for each in lists]
            state, actions, self.is_whole = items[0], items[1:], True
        self._state, self._action = state, ast.Tuple(actions or [ast.Constant(0)])

    def reward(self, frame: FrameType) -> float | None:
        return float(paid) if isinstance(paid := value_of(self._reward, frame), Real) else None

    def step(self, frame: FrameType) -> Moved | None:
        if not self.is_whole or (reward := self.reward(frame)) is None:
            return None
        so_far, state, action = (value_of(node, frame) for node in (self._list, self._state, self._action))
        if state is None or action is None:
            return None
        return Moved(key_of(state), key_of(action), reward, UNTOLD, done=False, first=len(so_far or ()) == self._before)


class Visit(Log):
    """As `episode.append((state, action))`, in a game that pays only at its end."""

    def __init__(self, call: ast.Call, loop: ast.AST, file: str) -> None:
        super().__init__(call, ast.Constant(0), loop, file)
        self._state = ast.Tuple([each for each in _parts(call) if each not in self._action.elts])
        # Where it chooses, and the action cannot be told from the state, half of it would go unchecked.
        chooses = any(Place(file, each.lineno).says("argmax|key=|epsilon|explor") for each, _ in statements_in(file))
        self.is_whole = len(self._state.elts) < len(_parts(call)) or not chooses


class Payout(NamedTuple):
    """A statement that credits such a game's outcome to one of its visits."""

    line: int
    outcome: ast.expr
    loop: ast.For


def _list_of(call: ast.Call) -> ast.expr:
    return getattr(call.func, "value", call)


def _parts(call: ast.Call) -> list[ast.expr]:
    match call.args[0]:
        case ast.Tuple(parts) | ast.List(parts) | ast.Dict(_, parts) | ast.Call(_, [_, _, *_] as parts):
            return parts
    return call.args


def _first_length(noted: ast.expr, line: int, file: str) -> int:
    """1 after `rewards = [0]`, which stands for the reward before the first step."""
    made = {
        (statement.lineno, len(value.elts))
        for statement, _ in statements_in(file)
        if isinstance(statement, ast.Assign) and statement.lineno < line
        for target, value in pairs_in(statement)
        if name_of(target) == name_of(noted) and isinstance(value, ast.List)
    }
    return max(made, default=(0, 0))[1]


def _reward_among(parts: list[ast.expr]) -> ast.expr | None:
    names = [name_of(getattr(each, "left", each)) for each in parts]
    paid = [
        each for each, name in zip(parts, names, strict=True) if suggests(name, "reward") and not _TOTAL.search(name)
    ]
    if not paid and len(parts) > 2 and suggests(name_of(parts[1]), "action"):
        paid = [each for each in parts[2:3] if isinstance(each, ast.Constant | ast.UnaryOp)]
    return paid[-1] if paid else None


@cache
def logs_in(file: str) -> Mapping[int, Log | Payout]:
    """By line."""
    calls = []
    for statement, scope in statements_in(file):
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="append"), [_]) as call):
                calls.append((call, scope, (scope, name_of(_list_of(call)), len(_parts(call)))))
    # A branch that notes a prize by another name puts it in the same place.
    places = {kind: _parts(call).index(paid) for call, _, kind in calls if (paid := _reward_among(_parts(call)))}
    logs = {
        call.lineno: Log(call, _reward_among(_parts(call)) or _parts(call)[places[kind]], scope, file)
        for call, scope, kind in calls
        if kind in places
    }
    if any(log.is_whole for log in logs.values()) or not _pays_once(file):
        return logs
    payouts = [payout for statement, scope in statements_in(file) if (payout := _payout(statement, scope, file))]
    gone_through = {name_of(node) for payout in payouts for node in ast.walk(payout.loop.iter)}
    visits = {
        call.lineno: Visit(call, scope, file)
        for call, scope, (_, name, _) in calls
        if name in gone_through or (payouts and _VISITS.fullmatch(name))
    }
    return visits | {payout.line: payout for payout in payouts} if visits else logs


def _pays_once(file: str) -> bool:
    """Whether it has no environment, adds up no rewards, and does not bootstrap."""
    places = [
        Place(file, each.lineno) for each, _ in statements_in(file) if isinstance(each, ast.Assign | ast.AugAssign)
    ]
    bootstraps = any(update.reads_ahead for place in places if (update := update_at(place)))
    return not (calls_step(file) or bootstraps or any(place.says(_ADDS_UP) for place in places))


def _payout(statement: ast.stmt, loop: ast.AST, file: str) -> Payout | None:
    """Its outcome is the one plain variable in it that is the same for every visit."""
    place = Place(file, statement.lineno)
    if not (isinstance(loop, ast.For) and (assignment_at(place) or place.says(NOTES_RETURN))):
        return None
    given = {name_of(node) for node in ast.walk(loop) if isinstance(getattr(node, "ctx", None), ast.Store)}
    given |= set(re.findall(r"(\w+)[\[(.]", place.statement))
    names = [node for node in ast.walk(getattr(statement, "value", loop)) if isinstance(node, ast.Name)]
    outcomes = [node for node in names if node.id not in given and not suggests(node.id, "alpha")]
    goes_back = any(_VISITS.fullmatch(name_of(node)) for node in ast.walk(loop.iter)) or isinstance(loop.iter, ast.Name)
    return Payout(place.line, outcomes[0], loop) if len(outcomes) == 1 and goes_back else None


@cache
def averages_in(file: str) -> set[Place]:
    """The lines that set an entry to the mean of its returns while it trains."""
    places = (Place(file, each.lineno) for each, _ in statements_in(file) if not averages_later(file))
    return {
        place
        for place in places
        if (each := assignment_at(place)) and suggests(name_of(each.table), "table") and loops_round(place)[1:]
        if any(suggests(word, role) for word in place.words for role in ("samples", "sums"))
    }


@cache
def averages_later(file: str) -> bool:
    """Whether it adds returns to lists, and takes their means only outside the loop over episodes."""
    places = (Place(file, each.lineno) for each, _ in statements_in(file))
    loops = [loop for place in places if place.says(NOTES_RETURN) for loop in loops_round(place)[1:2]]
    return bool(loops) and not any(loop.says(r"\] *[-+]?=[^=]") for loop in loops)
