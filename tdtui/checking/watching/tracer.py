"""Follows a running program through Python's tracing hook, changing nothing in it."""

import linecache
import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from types import CodeType, FrameType
from typing import Any

import numpy as np

from tdtui.checking.record import Key, Place, Record, Scopes, Step, Table, Write, key_of, suggests
from tdtui.checking.watching.outcomes import outcome_of, start_of
from tdtui.checking.watching.scopes import in_sight, is_users, numbers_in, outline, users_frames
from tdtui.checking.watching.shadow import CONTAINERS, NUMBERS, Shadow, children, descent, holds_numbers, shares_rows

Hook = Callable[[FrameType, str, Any], Any]
LARGEST_TABLE = 5_000_000
LARGEST_UNNAMED = 100_000
"""Larger arrays are followed only if they are named like a table."""
MOST_REBINDINGS = 3
"""A name that is bound to new objects more often than this is a scratch variable, unless it is named like a table."""
_CALLS_STEP = re.compile(r"(?<!def )\bstep\(")
_ACTION = re.compile(r"a$|a_|.*act|move|dir", re.I)


class Tracer:
    """Fills a record. `before_step` is called whenever all that follows from the latest step has been seen."""

    def __init__(self, before_step: Callable[[], None], table_name: str | None = None) -> None:
        self.record = Record()
        self.resting = False
        """While it rests, it only waits for an update line that has not run before."""
        self.between_episodes = True
        self.following: dict[Table, Shadow] = {}
        self._before_step, self._table_name = before_step, table_name
        self._hooks: dict[CodeType, Hook | None] = {}
        self._storing: dict[FrameType, Place] = {}
        self._recent: dict[Place, None] = {}
        self._paths: dict[tuple[Place, ...], tuple[Place, ...]] = {}
        """Most steps run the same lines, so they share one tuple."""
        self._known: dict[int, Any] = {}
        """Containers that were looked at. Holding them keeps their ids from being reused."""
        self._bindings: Counter[str] = Counter()
        self._returned: Scopes = {}
        self._not_envs: set[CodeType] = set()
        self._env_names = {"step", "reset"}
        self._calls_step = False
        self._in_env, self._looked = False, False
        self._positions: dict[int, tuple[Key | None, bytes | None]] = {}
        self._stepping: Any = None
        self._episode, self._episode_over = -1, True
        self._namespaces: dict[Any, Any] = {}

    def run_watched(self, program: Callable[[], object]) -> None:
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            program()
        finally:
            sys.settrace(before)
            self.close_step(None)

    def close_step(self, frame: FrameType | None) -> None:
        if not self._looked:
            self._look(frame, None)
        if self.record.steps and not self.record.steps[-1].lines:
            lines = tuple(self._recent)
            self.record.steps[-1].lines = self._paths.setdefault(lines, lines)
        self._recent.clear()

    def announce(self, code: CodeType) -> None:
        """Notes the update lines and the numbers in some code, and in all that it defines."""
        lines, names = outline(code), code.co_varnames[: code.co_argcount]
        self._calls_step |= any(map(_CALLS_STEP.search, linecache.getlines(code.co_filename)))
        if self._calls_step:
            self._env_names = {"step", "reset"}
        elif _takes_state([name for name in names if name != "self"]):
            # Where nothing is called `step`, any function of a state and an action may be the world.
            self._env_names.add(code.co_name)
        self.record.updates.update(Place(code.co_filename, line) for line in lines.updates)
        self.record.decays.update(Place(code.co_filename, line) for line in lines.decays)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.announce(constant)
            elif type(constant) is float and 0 < constant <= 1:
                self.record.literals.add(constant)

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Hook | None:
        if self._in_env:
            return None
        code = frame.f_code
        if code.co_name in self._env_names and code not in self._not_envs:
            if self.resting:
                self._before_step()
            elif hook := self._enter_env(frame):
                frame.f_trace_lines, self._in_env = False, True
                return hook
        try:
            return self._hooks[code]
        except KeyError:
            return self._hooks.setdefault(code, self._line_hook(code) if is_users(code.co_filename) else None)

    def _line_hook(self, code: CodeType) -> Hook:
        self.announce(code)
        stores, updates, _, epsilons = outline(code)
        places = {line: Place(code.co_filename, line) for _, _, line in code.co_lines() if line is not None}
        storing, recent, unseen = self._storing, self._recent, set(places)

        def on_line(frame: FrameType, event: str, arg: Any) -> Hook:
            if storing and frame in storing:
                self._look(frame, storing.pop(frame))
            if event == "line" and (line := frame.f_lineno) in places:
                recent[places[line]] = None
                if line in unseen:
                    unseen.remove(line)
                    self.record.ran.add(places[line])
                    self.resting &= line not in updates
                if line in stores and not self.resting:
                    storing[frame] = places[line]
            elif epsilons and event == "return" and not self.resting:
                # The function that chooses actions may be the only one to know epsilon.
                own = frame.f_locals
                self._returned[code.co_name] = {name: own[name] for name in epsilons if type(own.get(name)) in NUMBERS}
            return on_line

        return on_line

    def let_go(self) -> None:
        """Leaves the program to run at its own speed."""
        self.rest()
        sys.settrace(None)

    def start_again(self) -> None:
        """Lets go of all that has been recorded. The tables are found anew at the next step."""
        self.record.steps, self.record.tables = [], []
        for seen in (self.following, self._known, self._bindings):
            seen.clear()

    def rest(self) -> None:
        self.resting, self._episode_over = True, True
        self._positions.clear()
        self._known.clear()
        for table in list(self.following):
            self.retire(table)

    def _enter_env(self, frame: FrameType) -> Hook | None:
        """The hook for the end of this call, if it is one of an environment's `reset` or `step`."""
        code, given = frame.f_code, frame.f_locals
        names = list(code.co_varnames[: code.co_argcount])
        owner = given[names[0]] if names and hasattr(type(given[names[0]]), code.co_name) else None
        if owner is not None:
            names.pop(0)
        if code.co_name == "reset":
            step = getattr(getattr(type(owner), "step", None), "__code__", None)
            is_env = step is not None and step not in self._not_envs
            return self._on_return(lambda result: self._reset(owner, result)) if is_env else None
        takes_state = _takes_state(names)
        takes_action = bool(names) and hasattr(type(owner), "reset") and (len(names) == 1 or _ACTION.match(names[0]))
        caller = next(users_frames(frame.f_back), None)
        if caller is None or not (takes_state or takes_action):
            self._not_envs.add(code)
            return None
        state, mask = self._positions.get(id(owner), (None, None))
        if takes_state:
            self._episode_over |= state != key_of(given[names[0]])
            state = key_of(given[names[0]])
        action = key_of(given[names[int(takes_state)]])
        self.close_step(caller)
        self.between_episodes = starts = self._episode_over or owner is not self._stepping
        self._before_step()
        if self.resting:
            return None
        count = len(self.record.steps)
        if starts or count & (count - 1) == 0:
            self._find_tables(caller)
        place, variables = Place(caller.f_code.co_filename, caller.f_lineno), self._variables(caller)

        def stepped(result: Any) -> None:
            outcome = outcome_of(result)
            if outcome is None or (code.co_name != "step" and not _alike(state, outcome[0])):
                self._not_envs.add(code)
                return
            next_state, reward, terminal, truncated, next_mask = outcome
            self._episode += starts
            self.record.steps.append(
                Step(
                    state, action, reward, next_state, terminal, bool(truncated),
                    self._episode, place, variables, mask, next_mask,
                )
            )  # fmt: skip
            self.record.tells_cuts |= truncated is not None or getattr(owner, "spec", None) is not None
            if self.record.env is None:
                self.record.env = owner
            self._positions[id(owner)] = next_state, next_mask
            self._stepping, self._looked = owner, False
            self._episode_over = terminal and takes_state

        return self._on_return(stepped)

    def _on_return(self, then: Callable[[Any], None]) -> Hook:
        def hook(frame: FrameType, event: str, result: Any) -> Hook:
            if event == "return":
                self._in_env = False
                then(result)
            return hook

        return hook

    def _reset(self, env: Any, result: Any) -> None:
        self._positions[id(env)] = start_of(result)
        self._episode_over = True

    def _variables(self, frame: FrameType | None) -> Scopes:
        # Finding the namespaces costs more than reading them, and they seldom change while one call lasts.
        if frame not in self._namespaces:
            if len(self._namespaces) > 8:
                self._namespaces.clear()
            self._namespaces[frame] = list(in_sight(frame))
        for caller in users_frames(frame):
            caller.f_locals  # noqa: B018  Reading it brings the function's snapshot of its variables up to date.
        return self._returned | numbers_in(self._namespaces[frame])

    def _look(self, frame: FrameType | None, place: Place | None) -> None:
        """Notes what has changed in the tables."""
        steps, variables = self.record.steps, None
        if not steps or self.resting:
            return
        self._looked = True
        for table, shadow in list(self.following.items()):
            try:
                changes = shadow.changes()
            except (TypeError, ValueError, AttributeError, LookupError):
                self.forget(table)
                continue
            if changes:
                variables = variables or self._variables(frame)
                table.writes.append(Write(len(steps) - 1, changes, place, variables))

    def forget(self, table: Table) -> None:
        self.following.pop(table, None)
        self.record.tables.remove(table)

    def retire(self, table: Table) -> None:
        if self.following.pop(table, None):
            table.until = len(self.record.steps)

    def _find_tables(self, frame: FrameType) -> None:
        self._namespaces = {frame: (namespaces := list(in_sight(frame)))}
        visible = {id(value): (name, value) for name, value in _containers(namespaces) if self._wanted(name)}
        for table, shadow in list(self.following.items()):
            if id(shadow.live) not in visible:
                (self.retire if table.writes else self.forget)(table)
        self._known = {key: value for key, value in self._known.items() if key in visible}
        new = [(name, value) for key, (name, value) in visible.items() if key not in self._known]
        for name, value in new:
            self._known[id(value)] = value
            self._bindings[name] += 1
            named = suggests(name, "table") or self._table_name is not None
            if not holds_numbers(value) or (self._bindings[name] > MOST_REBINDINGS and not named):
                continue
            too_large = isinstance(value, np.ndarray) and value.size > (LARGEST_TABLE if named else LARGEST_UNNAMED)
            if too_large or any(_is_part(value, other) for _, other in visible.values()):
                continue
            try:
                shadow = Shadow(value)
            except (TypeError, ValueError, AttributeError, LookupError):
                continue
            dtype = getattr(descent(value)[-1], "dtype", np.dtype(float))
            callers = [Place(each.f_code.co_filename, each.f_lineno) for each in users_frames(frame)][::-1]
            table = Table(name, value, len(self.record.steps), shadow.first, dtype, shares_rows(value), callers)
            self.record.tables.append(table)
            self.following[table] = shadow

    def _wanted(self, name: str) -> bool:
        if self._table_name is None:
            return not suggests(name, "tally")
        return name in re.findall(r"(\w+)\s*(?:,|$)", self._table_name)


def _takes_state(names: list[str]) -> bool:
    return len(names) == 2 and not _ACTION.match(names[0]) and bool(_ACTION.match(names[1]))


def _alike(state: Key | None, next_state: Key) -> bool:
    """A function that gives only the next row and column is not giving a state and a reward."""
    return state is not None and len(state) == len(next_state)


def _containers(namespaces: list[tuple[str, Mapping[str, Any]]]) -> list[tuple[str, Any]]:
    """Where one has several names, the last is the one most like a table's."""
    found = [
        (name, value)
        for _, variables in namespaces
        for name, value in variables.items()
        if isinstance(value, CONTAINERS) and isinstance(name, str) and not name.startswith("__")
    ]
    return sorted(found, key=lambda each: suggests(each[0], "table"))


def _is_part(value: Any, other: Any) -> bool:
    """Whether it is a row of another table, or a view of one."""
    if isinstance(other, np.ndarray):
        return isinstance(value, np.ndarray) and value.size < other.size and np.may_share_memory(value, other)
    return len(other) > 2 and holds_numbers(other) and any(row is value for row in children(other))
