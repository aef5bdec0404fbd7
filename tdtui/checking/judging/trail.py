"""One table's life as arrays: the steps in its own rows and columns, its changes, and its values at any moment."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdtui.checking.judging.layout import Layout, find_layout
from tdtui.checking.judging.variables import Variables
from tdtui.checking.record import Change, Key, Place, Record, Table, Write
from tdtui.checking.report import Finding
from tdtui.checking.watching.updates import update_at
from tdtui.worlds.dynamics import Flags, Floats, Ints

UNKNOWN = -1
_SETS_THE_WORLD = r"(env[\w.]*\.\w+|\.s|\.\w*(state|pos|player)\w*)(\[.*\])? *=[^=]|\.set_?\w*(state|pos|start)"


class Edit(NamedTuple):
    address: Key
    old: float
    new: float
    write: Write


def earlier_equals(keys: Ints) -> Ints:
    """For each key, how many before it are the same."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


class Trail:
    """`layout` is None where the table's entries could not be matched to states, and then nothing else is set.

    A moment is a number of edits made. `trust_blanks` takes an entry that a dict lacks to be 0, as it mostly is.
    """

    def __init__(self, record: Record, tables: tuple[Table, ...], trust_blanks: bool = True) -> None:
        self.record, self.tables, self.table = record, tables, tables[0]
        self.first_step = self.table.since
        self.steps = record.steps[self.first_step : self.table.until]
        end = self.first_step + len(self.steps)
        self.nudged_at, self.helped_at = (
            at if at and at < end else None for at in (record.nudged_at, record.helped_at)
        )
        self.precision = max(1e-6, 8 * float(np.finfo(np.result_type(self.table.dtype, np.float16)).eps))
        self._read_edits(trust_blanks)
        written = [(record.steps[edit.write.step], edit.address) for edit in self.edits if len(edit.write.changes) < 99]
        first = self._made or self.table.first
        layout = find_layout(self.steps, written, first, len(tables) > 1) if self.steps else None
        self.found = layout is not None
        if layout is not None:
            self.layout: Layout = layout
            self._number_steps()
            self._number_edits()
            self._index_values()

    def _read_edits(self, trust_blanks: bool) -> None:
        """Tells an entry that a dict made on being read from one that was written."""
        changes: list[tuple[Change, Write]] = []
        for twin, table in enumerate(self.tables):
            prefix = (twin,) if len(self.tables) > 1 else ()
            changes += [
                (Change(prefix + at, old, new), write) for write in table.writes for at, old, new in write.changes
            ]
        changes.sort(key=lambda each: each[1].step)
        changing = {write.place for change, write in changes if change.old is not None} | self.record.updates
        made = Counter(
            change.new
            for change, write in changes
            if change.old is None and (len(write.changes) > 1 or write.place not in changing or write.place is None)
        )
        self.blank = 0.0 if trust_blanks else np.nan
        if made:
            usual, count = made.most_common(1)[0]
            self.blank = usual if count > 0.4 * made.total() else np.nan
        self.edits: list[Edit] = []
        self._made: dict[Key, float] = {}
        self.guessed_blanks = False
        for (address, old, new), write in changes:
            if old is None and (new == self.blank or (made and np.isnan(self.blank))):
                self._made[address] = new
            else:
                self.guessed_blanks |= old is None and not made
                self.edits.append(Edit(address, self.blank if old is None else old, new, write))

    def _number_steps(self) -> None:
        steps, layout, first = self.steps, self.layout, self.table.first
        self.rows: dict[Key, int] = {}
        names = {layout.split(edit.address)[2] for edit in self.edits}
        names |= {name for step in steps if (name := layout.column(step.action)) is not None}
        prefix = (0,) if len(self.tables) > 1 else ()
        if isinstance(first, np.ndarray):
            names |= set(np.ndindex(layout.split(prefix + first.shape)[2]))
        else:
            names |= {layout.split(address)[2] for address in (*(prefix + each for each in first), *self._made)}
        self.columns = {name: at for at, name in enumerate(sorted(names, key=_natural))}
        self.row = self._rows(layout.row(step.state) for step in steps)
        self.next_row = self._rows(map(layout.next_row, steps))
        self.column = np.array([self.columns.get(layout.column(step.action), UNKNOWN) for step in steps])  # type: ignore[arg-type]
        self.reward = np.array([step.reward for step in steps])
        self.terminal = np.array([step.terminal for step in steps])
        self.episode = np.array([step.episode for step in steps]) - steps[0].episode
        self.start = np.searchsorted(self.episode, self.episode)
        """The index of the first step of each step's episode."""
        self.last = np.append(np.diff(self.episode) != 0, True)
        if not self.record.tells_ends:
            # Then a final state is known by never being left.
            self.terminal[:-1] |= (self.last & (self.next_row >= 0) & ~np.isin(self.next_row, self.row))[:-1]
            self.terminal |= self._always_ends(self.next_row) | self._always_ends(self.row)
        elif not self.record.tells_cuts:
            self.terminal &= ~self._at_time_limit()
        self.cut = ~self.terminal & (self.last | np.array([step.truncated for step in steps]))
        """Whether the episode stopped here without ending. A program may bootstrap there, or not, or not learn."""
        self.scattered = self.record.inline and (self.cut.mean() > 0.4 or self.last.mean() > 0.9)
        """Whether most steps do not go on from the last: each state is drawn afresh, or they have been misread."""
        self.cut &= not self.scattered
        self.next_column = np.where(self.last, UNKNOWN, np.roll(self.column, -1))
        self.entry = self.row * len(self.columns) + self.column
        self.entry[(self.row == UNKNOWN) | (self.column == UNKNOWN)] = UNKNOWN

    def _at_time_limit(self) -> Flags:
        """The ends of the longest episodes, if they keep coming at one length and in states that are not final."""
        lengths = np.arange(len(self.steps)) - self.start + 1
        longest = self.terminal & (lengths == max(3, lengths.max())) & np.isin(self.next_row, self.row)
        return longest & (longest.sum() >= 2)

    def _always_ends(self, rows: Ints) -> Flags:
        """The steps whose row has ended every episode in which it came, after so many lengths that no limit did."""
        ends = np.flatnonzero(self.last & (rows != UNKNOWN) & ~np.isin(rows, rows[~self.last]))
        lengths = Counter(row for row, _ in set(zip(rows[ends], ends - self.start[ends], strict=True)))
        return np.isin(rows, [row for row, count in lengths.items() if count >= 5])

    def _rows(self, names: Iterable[Key | None]) -> Ints:
        rows = self.rows
        return np.array([UNKNOWN if name is None else rows.setdefault(name, len(rows)) for name in names], np.int64)

    def _number_edits(self) -> None:
        parts = [self.layout.split(edit.address) for edit in self.edits]
        self.edit_twin = np.array([twin for twin, _, _ in parts], np.int64)
        self.edit_row = self._rows(row for _, row, _ in parts)
        self.edit_column = np.array([self.columns[column] for _, _, column in parts], np.int64)
        self.edit_entry = self.edit_row * len(self.columns) + self.edit_column
        if str(getattr(getattr(self.record.env, "spec", None), "id", "")).startswith("Blackjack"):
            # Below 12 there is nothing to decide, and the book keeps no values there.
            low = np.array([step.state is not None and step.state[0] in range(4, 12) for step in self.steps])
            self.entry[low & ~np.isin(self.row[low], self.edit_row).any()] = UNKNOWN
        self.edit_step = np.array([edit.write.step for edit in self.edits], np.int64) - self.first_step
        self.edit_step = self.edit_step.clip(0, len(self.steps) - 1)
        self.old = np.array([edit.old for edit in self.edits])
        self.new = np.array([edit.new for edit in self.edits])
        self.moment = np.searchsorted(self.edit_step, np.arange(len(self.steps)))
        """When each step was taken."""
        self.writers = {edit.write.place for edit in self.edits if edit.write.place} or self.record.updates
        others = [table for table in self.record.tables if table.is_likely and table not in self.tables]
        theirs = {write.place for table in others for write in table.writes[:9]}
        # One branch may so far have changed nothing where another has.
        ran = self.record.updates & self.lines_between_steps
        names = {place: getattr(update_at(place), "name", "") for place in ran - (theirs - self.writers)}
        own = {self.table.name, *(names.get(place) for place in self.writers)} - {""}
        self.writers = self.writers | {place for place, name in names.items() if name in own or self.layout.twins}
        runs = {lines: not self.writers.isdisjoint(lines) for lines in {step.lines for step in self.steps}}
        self.updated = np.array([runs[step.lines] for step in self.steps])
        """Whether a line that updates the table ran after each step, even if it changed nothing."""
        self.updated[self.edit_step] = True
        self.training = np.isin(self.episode, self.episode[self.updated])
        """Episodes in which no update runs are evaluations."""
        if theirs & self.writers:
            # The same lines train another agent in the other episodes.
            self.training = np.isin(self.episode, self.episode[self.edit_step])
            self.updated &= self.training

    def _index_values(self) -> None:
        twins, self.row_names, self.column_names = 1 + self.layout.twins, list(self.rows), list(self.columns)
        places = [(twin, row, column) for twin in range(twins) for row in self.rows for column in self.columns]
        first = np.array([self._first_value(self.layout.join(*place)) for place in places])
        self._period = len(self.edits) + 1
        edited = (self.edit_twin * len(self.rows) * len(self.columns) + self.edit_entry) * self._period
        keys = np.concatenate([np.arange(len(first)) * self._period, edited + np.arange(1, self._period)])
        order = np.argsort(keys)
        self._keys, self._values = keys[order], np.concatenate([first, self.new])[order]

    def _first_value(self, address: Key) -> float:
        if address in self._made:
            return self._made[address]
        first = self.table.first
        if len(self.tables) > 1:
            first, address = self.tables[address[0]].first, address[1:]
        if isinstance(first, dict):
            # A dict that is filled in beforehand lists only the actions that a state has.
            return first.get(address, -np.inf if len(first) > len(self.columns) and not self.grows else self.blank)
        try:
            # Some programs mark the actions that a state lacks with NaN.
            return float(np.fmax(first[address], -np.inf))
        except (IndexError, TypeError):
            return np.nan

    @cached_property
    def grows(self) -> bool:
        return any(change.old is None for write in self.table.writes for change in write.changes)

    def values(self, rows: Ints, moments: Any, twins: Any = 0) -> Floats:
        """Each row as it was at its moment, with NaN for what is not known."""
        entries = ((twins * len(self.rows) + rows.clip(0)) * len(self.columns))[:, None] + np.arange(len(self.columns))
        at = np.searchsorted(self._keys, entries * self._period + np.reshape(moments, (-1, 1)), "right") - 1
        return np.where(rows[:, None] == UNKNOWN, np.nan, self._values[at])

    def summed(self, rows: Ints, moments: Any) -> Floats:
        return sum(self.values(rows, moments, twin) for twin in range(1 + self.layout.twins))  # type: ignore[return-value]

    @cached_property
    def masks(self) -> tuple[Flags, Flags] | None:
        """The environment's masks for each step's state and next state, if the program keeps to them."""
        width = len(self.columns)
        if not any(step.mask and len(step.mask) == width for step in self.steps[:9]):
            return None
        pairs = b"".join(mask or b"\1" * width for step in self.steps for mask in (step.mask, step.next_mask))
        here, ahead = np.frombuffer(pairs, np.bool_).reshape(-1, 2, width).swapaxes(0, 1)
        return (here, ahead) if here[np.arange(len(here)), self.column][self.training].all() else None

    @cached_property
    def masked(self) -> bool:
        """Whether its code, or the rows that it makes, suggest that it rules out some actions."""
        widths = Counter(self.layout.split(address)[:2] for address in self._made).values()
        partial = sum(1 < width < len(self.columns) for width in widths) > len(widths) / 2
        return partial or bool(
            self.said(r"mask|legal|valid|allow|avail|possible|\bcontinue\b|argmax\(.*\[.*(\w *:|: *\w)")
        )

    @cached_property
    def may_be_placed(self) -> bool:
        """Whether its code may put the agent somewhere else after a reset."""
        return any(place.says(_SETS_THE_WORLD) for place in self.record.ran)

    @cached_property
    def blur(self) -> float:
        """Where the program rounds its values, how large a number would have as large a rounding error."""
        places = next((each for each in range(2, 9) if (np.round(self.new, each) == self.new).all()), None)
        return 0.51 * 10.0**-places / self.precision if places and self.said(r"\bround\(") else 0.0

    @cached_property
    def variables(self) -> Variables:
        """The program's variables at each step."""
        return Variables([step.variables for step in self.steps])

    @cached_property
    def terms(self) -> list[ast.expr]:
        """All that goes into the arithmetic of its updates, as far as their code shows it."""
        return [node for place in self.writers if (update := update_at(place)) for node in update.terms]

    @cached_property
    def given_by_steps(self) -> set[str]:
        """The names that take what the environment returns."""
        lines = {step.place for step in self.steps}
        return {name for place in lines for name in re.findall(r"\w+", place.code.partition("=")[0])}

    @cached_property
    def goes_on(self) -> Flags:
        """Whether the program's own loop went straight on to another step, whatever its world said."""
        heads = self.record.episode_heads
        return np.array([heads.isdisjoint(step.lines) for step in self.steps]) if heads else ~self.last

    @cached_property
    def chosen(self) -> Flags:
        """The steps of training, but for those of a line that is never learned from, such as a forced opening."""
        learned = {self.steps[at].place for at in np.flatnonzero(self.updated).tolist()}
        return self.training & np.array([self.record.inline or step.place in learned for step in self.steps])

    @cached_property
    def rule_lines(self) -> set[Place]:
        """Those that make its method what it is."""
        return self.writers | self.record.variants.intersection(self._training_lines)

    def name(self, row: int, column: int, twin: int = 0) -> str:
        address = self.layout.join(twin, self.row_names[row], self.column_names[column])
        table, address = (self.tables[twin], address[1:]) if len(self.tables) > 1 else (self.table, address)
        return f"{table.name}[{', '.join(map(repr, address))}]"

    def action(self, column: int) -> str:
        return ", ".join(map(str, self.column_names[column]))

    def taken(self, step: int) -> str:
        return self.name(self.row[step], self.column[step])

    def edited(self, edit: int) -> str:
        return self.name(self.edit_row[edit], self.edit_column[edit], self.edit_twin[edit])

    def finding(self, kind: str, cause: str, numbers: str, step: int | None, place: Place | None) -> Finding:
        number = None if step is None else self.first_step + int(step) + 1
        place = place or self.steps[step or 0].place
        return Finding(kind, cause, numbers, number, place.line, place.file, place.statement)

    def finding_at(self, edit: int, kind: str, cause: str, numbers: str = "") -> Finding:
        return self.finding(kind, cause, numbers, self.edit_step[edit], self.edits[edit].write.place)

    def said(self, pattern: str) -> list[Place]:
        """The lines that ran in training and match a pattern."""
        return [place for place in self._training_lines if place.says(pattern)]

    def ever_said(self, pattern: str) -> set[Place]:
        """The same, with those between episodes and in evaluations."""
        return {place for place in self.lines_between_steps if place.says(pattern)}

    @cached_property
    def lines_between_steps(self) -> set[Place]:
        return set().union(*{step.lines for step in self.steps[:-1]})

    @cached_property
    def _training_lines(self) -> list[Place]:
        paths = {self.steps[at].lines for at in np.flatnonzero(self.training & (~self.last | self.scattered)).tolist()}
        return sorted({place for lines in paths for place in lines})


def _natural(name: Key) -> list[tuple[bool, Any]]:
    return [(isinstance(part, str), part) for part in name]
