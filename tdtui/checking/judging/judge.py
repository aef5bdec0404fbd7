"""Picks out a program's tables, and judges each."""

from itertools import combinations

import numpy as np

from tdtui.checking.judging.choices import judge_choices
from tdtui.checking.judging.entries import judge_updates
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Record, Table, suggests

MOST_TRIED = 4


def judge(record: Record, tables: list[Table], final: bool) -> Reading | None:
    """The reading of the likeliest of these tables, or None where none of them has entries for the states."""
    with np.errstate(all="ignore"):
        readings = [reading for each in _candidates(tables)[:MOST_TRIED] if (reading := _read(record, each))]
        if not readings:
            return None
        # A table that is named as one is not passed over for a mistake in something else, such as a sum of returns.
        best = min(readings, key=lambda each: (not _is_right(each), not _is_named(each.trail.table), not each.mistakes))
        if not _is_named(best.trail.table) and best.mistakes and len(readings) > 1 and not best.worked:
            names = " or ".join(each.trail.table.name for each in readings)
            return Reading(best.trail).doubt("which table", f"Its table could be {names}. Name it with --table.")
        if best.trail.layout.width and (best.method or not best.trail.edits):
            judge_choices(best, final)
        return best


def _is_named(table: Table) -> bool:
    return suggests(table.name, "table")


def _is_right(reading: Reading) -> bool:
    return reading.method is not None and not reading.mistakes and not reading.doubts


def _read(record: Record, tables: tuple[Table, ...]) -> Reading | None:
    reading = None
    for trust_blanks in (True, False):
        trail = Trail(record, tables, trust_blanks)
        if not trail.found:
            break
        judge_updates(attempt := Reading(trail))
        if reading is None or _is_right(attempt):
            reading = attempt
        if _is_right(reading) or not trail.guessed_blanks:
            break
    return reading


def _counts(table: Table) -> bool:
    changes = [change for write in table.writes[:200] for change in write.changes]
    return all(change.new - (change.old or 0) in (0, 1) for change in changes) and not _is_named(table)


def _candidates(tables: list[Table]) -> list[tuple[Table, ...]]:
    written = [table for table in tables if table.writes and not _counts(table)]
    written.sort(key=lambda table: (not _is_named(table), table.since, -len(table.writes)))
    for pair in combinations(written[:MOST_TRIED], 2):
        if _take_turns(*pair):
            return [tuple(sorted(pair, key=lambda table: table.name))]
    unchanged = [table for table in tables if _is_named(table) and not table.writes]
    if any(map(_is_named, written)):
        return [(table,) for table in written if _is_named(table)]
    return [(table,) for table in written + unchanged]


def _take_turns(one: Table, other: Table) -> bool:
    """Whether each step updates one or the other, as in Double Q."""
    steps = [
        {write.step for write in table.writes if any(change.old is not None for change in write.changes)}
        for table in (one, other)
    ]
    alike = type(one.first) is type(other.first) and one.since == other.since
    balanced = min(map(len, steps)) > max(map(len, steps)) / 4
    interleaved = sum(step + 1 in steps[1] for step in steps[0]) > len(steps[0]) / 20
    return alike and balanced and interleaved and not steps[0] & steps[1]
