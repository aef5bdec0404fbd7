"""Tells from a program's code which lines are updates, and where in each the parts of a step are to be found."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from tdtui.checking.record import Place, has_a_role, suggests, syntax_of
from tdtui.checking.watching.expressions import Assignment, assignment_at, indexed, name_of, pairs_in

_OF_STATES = re.compile(r"_*[vu](\d|_.*|s|al.*)?|.*_v|.*state_?val(ue)?s?|.*utilit.*", re.I)
NEXT_STATE = re.compile(
    r"(next|new|nxt)\w*(state|pos|loc|obs)\w*|(next|new|n)_?s|(state|s)_?(_|2|1|p|prime|next|new|dash)", re.I
)
_DONE = re.compile(r"(is_?)?(done|terminal|terminated|game_?over|end(ed)?|finished)", re.I)
_TOTAL = re.compile(r"(tot|sum|cum|ep).*rew|rew.*(tot|sum)", re.I)
_LOOKS_UP = re.compile(r"(?!a?max$|arg|values$)(.*(?i:max|best|val|row|look|futur).*|(.*_)?q(_.*)?|.*Q.*)")


class Update:
    """The entry that it assigns to names the state and the action. The code that leads up to it names the rest."""

    def __init__(self, written: Assignment) -> None:
        assignment, self.row = _through_row(written)
        statement, parts = assignment.statement, assignment.parts
        self.table, self.name, self.scope = assignment.table, name_of(assignment.table), assignment.scope
        self.lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
        # Double Q may keep its tables in one array, as `Q[i]` and `Q[1 - i]`.
        self._twins = len(parts) > 2 and f"[1 - {ast.unparse(parts[0])}" in ast.unparse(assignment.scope)
        self._size = len(parts) - self._twins
        self._action_first = suggests(name_of(parts[0]), "action") and not suggests(name_of(parts[-1]), "action")
        self.entry = self._in_order(parts)
        assignment = assignment._replace(parts=self.entry)
        sources = _sources(assignment)
        around = [node for node in ast.walk(assignment.scope) if isinstance(node, ast.expr | ast.arg)]
        around.sort(key=lambda node: abs(node.lineno - statement.lineno))

        rows = (at for other, at in map(indexed, _maximised(sources)) if name_of(other) == self.name)
        self.reads_a_row = any(len(at) == len(self.entry) - 1 > 0 for at in rows)
        self.of_states = not self.reads_a_row and _is_of_states(self.name, self.entry)
        self.reads, self.advances = self._reads(sources + around), _advances(assignment)
        calls = (node for node in sources if isinstance(node, ast.Call) and _LOOKS_UP.fullmatch(name_of(node)))
        asked = ([each for each in call.args if name_of(each) != self.name] for call in calls)
        self.asks = [at for at in asked if at and not self._is_own(at)]
        """The arguments of functions that may look the next state up."""
        self.reads_ahead, self.is_setter = bool(self._reads(sources) or self.asks), _is_setter(assignment)
        told = any(NEXT_STATE.fullmatch(name_of(node)) for node in around)
        self.bootstraps = bool(self.reads or self.advances or self.asks) or told or self.is_setter

        named = [node for node in sources if suggests(name_of(node), "reward") and name_of(node) != self.name]
        self.rewards = [*filter(None, map(_reward_in, sources)), *sorted(named, key=lambda node: -len(name_of(node)))]
        if self.rewards and _TOTAL.match(name_of(self.rewards[0])):
            self.rewards.insert(0, ast.Name("reward"))
        given = [name_of(node) for node in around if _is_given(node) and node.lineno < statement.lineno]
        self.ends = [ast.Name(name) for name in given if _DONE.fullmatch(name)]
        self.is_late = any(isinstance(node, ast.Subscript) and name_of(node).lower() == "rewards" for node in sources)
        """Whether it may take its rewards from a list of the steps so far."""
        self.learns = self._learns(written, sources)
        self._assignment = assignment

    @cached_property
    def terms(self) -> list[ast.expr]:
        """All that goes into its arithmetic."""
        return _outside_subscripts(_sources(self._assignment, of_the_step=False))

    @cached_property
    def near_terms(self) -> list[ast.expr]:
        """The same, but for what gamma multiplies: that is the next value, and no part of a reward."""
        return _outside_subscripts(_sources(self._assignment, of_the_step=False, walk=_undiscounted))

    def _learns(self, written: Assignment, sources: list[ast.expr]) -> bool:
        rated, names = _is_rated(written, sources), set(map(name_of, sources))
        if suggests(self.name, "tally"):
            # A running return looks ahead too, but has no step size.
            is_stepped = suggests(self.name, "table") or any(suggests(name, "alpha") for name in names)
            return rated and is_stepped and bool(self._reads(sources, own_table=True))
        builds_on_itself = isinstance(written.statement, ast.AugAssign) or self.name in names or bool(self.asks)
        signs = rated + bool(self.reads_ahead or self.advances) + bool(self.rewards)
        return self.is_setter or (signs >= 2 and (builds_on_itself or suggests(self.name, "table")))

    def _reads(self, nodes: list[Any], own_table: bool = False) -> list[list[ast.expr]]:
        """The other places in a table that these read."""
        found = ((name_of(table), self._in_order(at)) for table, at in map(indexed, nodes) if at)
        tables = (at for name, at in found if name == self.name or (not own_table and suggests(name, "table")))
        return [at for at in tables if not (self._is_own(at) or all(isinstance(part, ast.Constant) for part in at))]

    def _in_order(self, parts: list[ast.expr]) -> list[ast.expr]:
        """With the action last. A whole row has none."""
        parts = parts[self._twins :]
        return [*parts[1:], parts[0]] if self._action_first and len(parts) == self._size else parts

    def _is_own(self, parts: list[ast.expr]) -> bool:
        """Once a row is held in a variable, the same words may name the next."""
        state = self.entry if self.of_states else self.entry[:-1] or self.entry
        pairs = zip(state, parts, strict=False)
        return all(one is other if self.row else ast.dump(one) == ast.dump(other) for one, other in pairs)


def _through_row(assignment: Assignment) -> tuple[Assignment, ast.expr | None]:
    """After `row = Q[s]`, an assignment to `row[a]` is one to `Q[s, a]`. The row's variable comes second."""
    for node in ast.walk(assignment.scope) if len(assignment.parts) == 1 else ():
        for target, value in pairs_in(node) if isinstance(node, ast.Assign) else ():
            table, parts = indexed(value)
            if parts and isinstance(target, ast.Name) and target.id == getattr(assignment.table, "id", None):
                return assignment._replace(table=table, parts=parts + assignment.parts), assignment.table
    return assignment, None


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
    return named or any(ast.unparse(side) == own for node in errors for side in (node.left, node.right))


def _is_setter(assignment: Assignment) -> bool:
    """As in `def set_q(state, action, value)`, whose caller has the rest of the step."""
    given = [each.arg for each in getattr(getattr(assignment.scope, "args", None), "args", []) if each.arg != "self"]
    entry = [name_of(part) for part in assignment.parts]
    is_pair = len(entry) == 2 and suggests(entry[1], "action") and suggests(name_of(assignment.table), "table")
    return is_pair and given[:2] == entry and len(given) > 2


def _maximised(nodes: list[ast.expr]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.Call) and name_of(node) in ("max", "amax"):
            row = node.args[0] if node.args else getattr(node.func, "value", node)
            yield row.func.value if isinstance(row, ast.Call) and name_of(row) == "values" else row  # type: ignore[attr-defined]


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


def _undiscounted(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    match node:
        case ast.BinOp(gamma, ast.Mult()) if suggests(name_of(gamma), "gamma"):
            yield gamma
        case _:
            yield from (part for child in ast.iter_child_nodes(node) for part in _undiscounted(child))


def _sources(
    assignment: Assignment, of_the_step: bool = True, walk: Callable[[ast.AST], Iterator[ast.AST]] = ast.walk
) -> list[ast.expr]:
    """All that the assigned value is worked out from, back through the variables that are set before it.

    Unless `of_the_step`, it stops at a reward, an action or a setting.
    """
    found = list(walk(assignment.statement.value))
    earlier = [each for each in ast.walk(assignment.scope) if isinstance(each, ast.stmt)]
    for each in sorted(earlier, key=lambda each: -each.lineno):
        match each:
            case ast.Assign([target, *_], value) | ast.AugAssign(target, _, value):
                pass
            case ast.Expr(ast.Call(ast.Attribute(target, "append"), [value])):
                pass
            case _:
                continue
        used = set(map(name_of, _outside_subscripts(found))) - {name_of(assignment.table), ""}
        names = set(map(name_of, getattr(target, "elts", [target])))
        is_given = len(names) > 1 or any(map(has_a_role, names))
        if each.lineno < assignment.statement.lineno and used & names and (of_the_step or not is_given):
            found += walk(value)
    return [node for node in found if isinstance(node, ast.expr)]


def _outside_subscripts(nodes: list[Any]) -> list[Any]:
    indices = {id(part) for node in nodes if isinstance(node, ast.Subscript) for part in ast.walk(node.slice)}
    return [node for node in nodes if id(node) not in indices]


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
    """Beside an update, a plainer assignment to the same entry is taken for that of an end, or of a bump."""
    if (assignment := assignment_at(place)) is None:
        return None
    update, lines = Update(assignment), {getattr(node, "lineno", 0) for node in ast.walk(assignment.scope)}
    others = filter(None, (assignment_at(place._replace(line=line)) for line in lines - {place.line}))
    alike = [Update(each) for each in others if _target(each) == _target(assignment)]
    following = next((each for each in alike if each.lines.start == update.lines.stop and each.learns), None)
    if following and isinstance(getattr(assignment.statement, "op", None), ast.Mult):
        # `Q[s, a] *= 1 - alpha` is the first half of the next line's update.
        following.lines = range(update.lines.start, following.lines.stop)
        return following
    if update.reads_a_row and not update.reads_ahead and any(each.reads_ahead for each in alike):
        update.reads, update.advances = [update.entry], {}
    if update.learns or not any(each.learns for each in alike):
        return update if update.learns else None
    if not update.rewards:
        errors = (node for node in _sources(assignment) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub))
        update.rewards = [node.left for node in errors if name_of(node.right) == update.name]
        update.bootstraps = False
    return update if update.rewards else None


def _target(assignment: Assignment) -> list[str]:
    return [ast.unparse(node) for node in (assignment.table, *assignment.parts)]


def learns_in(function: Any) -> bool:
    """Whether it holds an update, or names a function that does."""
    code = getattr(function, "__code__", None)
    return code is not None and _any_updates(code.co_filename, frozenset({code.co_name, *code.co_names}))


@cache
def _any_updates(file: str, names: frozenset[str]) -> bool:
    return "learn" in names or any(
        update_at(Place(file, line))
        for node in ast.walk(syntax_of(file))
        if isinstance(node, ast.FunctionDef) and node.name in names
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    )
