"""Finds whatever could be a program's table, and follows it."""

import re
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from tdtui.checking.record import Change, Place, Record, Scopes, Table, Write, suggests
from tdtui.checking.watching.expressions import address_of, assignment_at, value_of
from tdtui.checking.watching.logs import averages_later
from tdtui.checking.watching.scopes import Namespaces, callers_of
from tdtui.checking.watching.shadow import Means, Shadow, children, dtype_of, holds_numbers, is_container, shares_rows
from tdtui.checking.watching.updates import update_at

LARGEST_TABLE = 60_000_000
LARGEST_UNNAMED = 100_000
"""Larger arrays are followed only if they are named like a table."""
MOST_REBINDINGS = 3
"""A name that is bound to new objects more often than this is a scratch variable, unless it is named like a table."""
_NO_TABLE = (TypeError, ValueError, AttributeError, LookupError)


class Tables:
    def __init__(self, record: Record, named: str | None) -> None:
        self._record, self._named = record, named
        self._following: dict[Table, Shadow] = {}
        self._known: dict[int, Any] = {}
        """Containers that were looked at. Holding them keeps their ids from being reused."""
        self._bindings: Counter[str] = Counter()

    def afresh(self) -> "Tables":
        return Tables(self._record, self._named)

    def note_changes(
        self, frame: FrameType | None, place: Place | None, read_variables: Callable[[FrameType | None], Scopes]
    ) -> None:
        """`place` is the line that has just assigned to an item, if one has."""
        variables = None
        for table, shadow in list(self._following.items()):
            try:
                changes = _aimed_changes(shadow, frame, place) if shadow.large else shadow.changes()
            except _NO_TABLE:
                self.forget(table)
                continue
            if changes:
                variables = variables or read_variables(frame)
                table.writes.append(Write(len(self._record.steps) - 1, changes, place, variables))

    def forget(self, table: Table) -> None:
        self._following.pop(table, None)
        self._record.tables.remove(table)

    def _retire(self, table: Table) -> None:
        del self._following[table]
        table.until = len(self._record.steps)

    def retire_all(self) -> None:
        self._known.clear()
        for table in list(self._following):
            self._retire(table)

    def find(self, frame: FrameType, namespaces: Namespaces) -> None:
        learned = {update.name for place in self._record.updates if (update := update_at(place))}
        found = sorted(_containers(namespaces), key=lambda each: (suggests(each[0], "table"), each[0] in learned))
        # Where one has several names, the last is the one most like a table's.
        visible = {id(value): (name, value) for name, value in found if self._wanted(name, learned)}
        names = (name for name, _ in visible.values())
        has_table = any(suggests(name, "table") or suggests(name, "sums") or name in learned for name in names)
        if not has_table or averages_later(frame.f_code.co_filename):
            samples = ((name, each) for name, each in found if suggests(name, "samples") and isinstance(each, dict))
            visible |= {id(each): (name, Means(each)) for name, each in samples if self._named in (None, name)}
        for table, shadow in list(self._following.items()):
            if id(getattr(shadow.live, "samples", shadow.live)) not in visible:
                (self._retire if table.writes else self.forget)(table)
        self._known = {key: value for key, value in self._known.items() if key in visible}
        new = [(key, *each) for key, each in visible.items() if key not in self._known]
        for key, name, value in new:
            self._known[key] = value
            self._bindings[name] += 1
            named = suggests(name, "table") or name in learned or self._named is not None
            if self._bindings[name] > MOST_REBINDINGS and not named:
                continue
            too_large = isinstance(value, np.ndarray) and value.size > (LARGEST_TABLE if named else LARGEST_UNNAMED)
            if too_large or any(_is_part(value, other) for _, other in visible.values()):
                continue
            try:
                if not holds_numbers(value):
                    continue
                shadow = Shadow(value)
            except _NO_TABLE:
                continue
            since, callers = len(self._record.steps), callers_of(frame)
            table = Table(name, value, since, shadow.first, dtype_of(value), shares_rows(value), callers, named)
            self._record.tables.append(table)
            self._following[table] = shadow

    def _wanted(self, name: str, learned: set[str]) -> bool:
        if self._named is None:
            return name in learned or not suggests(name, "tally") or suggests(name, "sums")
        return name in re.findall(r"(\w+)\s*(?:,|$)", self._named)


def _aimed_changes(shadow: Shadow, frame: FrameType | None, place: Place | None) -> list[Change]:
    """A large table takes too long to compare whole, so it is compared where the line's own subscripts point."""
    if frame is None or place is None:
        return []
    assignment = assignment_at(place)
    target = assignment and value_of(assignment.table, frame)
    if assignment and target is shadow.live:
        is_array = isinstance(target, np.ndarray)
        return shadow.changes(
            address_of(assignment.parts, frame) if is_array else value_of(assignment.first_key, frame)
        )
    return shadow.changes() if target is None or _is_part(target, shadow.live) else []


def _containers(namespaces: Namespaces) -> list[tuple[str, Any]]:
    return [
        (name, value)
        for _, variables in namespaces
        for name, value in variables.items()
        if is_container(value) and isinstance(name, str) and not name.startswith("__")
    ]


def _is_part(value: Any, other: Any) -> bool:
    """Whether it is a row of another table, or a view of one."""
    if isinstance(other, np.ndarray):
        return isinstance(value, np.ndarray) and value.size < other.size and np.may_share_memory(value, other)
    rows = children(other) if isinstance(other, dict | list) and len(other) > 2 else [None]
    return type(value) is type(next(iter(rows))) and holds_numbers(other) and id(value) in map(id, rows)
