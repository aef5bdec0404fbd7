"""Picks out a program's table, and judges it."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from tdtui.checking.judging.choices import judge_choices
from tdtui.checking.judging.entries import NEVER_ADVANCED, judge_updates
from tdtui.checking.judging.nearest import note_nearest_rule
from tdtui.checking.judging.picks import CHANCE
from tdtui.checking.judging.reading import PATIENCE, Reading
from tdtui.checking.judging.slips import FORMULAS, MISREADINGS
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Record, Table, suggests

MOST_TRIED = 5
MISREAD = "But it has no environment, and its steps do not follow on from each other, so they may have been misread."


def judge(record: Record, tables: list[Table], final: bool) -> Reading | None:
    """The reading of the likeliest of these tables, or None where none of them has entries for the states."""
    with np.errstate(all="ignore"):
        best = _likeliest(record, tables)
        if best and best.trail.layout.width and (best.method or _is_blank(best.trail) or _is_acted_on(best)):
            is_over = best.settled and (bool(best.mistakes) or len(best.trail.steps) >= PATIENCE)
            judge_choices(best, final)
            best.settled |= is_over and (bool(best.mistakes) or not _is_sound(best))
        if best and best.mistakes and not best.method:
            note_nearest_rule(best)
        if best and _never_advances(best.trail):
            best.mistakes = [best.trail.finding("state never advanced", NEVER_ADVANCED, "", 1, None)]
            best.doubts, best.settled = [], True
        elif best and best.trail.scattered:
            _weigh_scattered(best)
        return best


def _never_advances(trail: Trail) -> bool:
    """Where the program tells the world its state, each step then seems to be an episode of its own."""
    goes_on = trail.goes_on[:-1] & bool(trail.record.episode_heads)
    moves = np.flatnonzero(goes_on & (trail.next_row != trail.row)[:-1] & (trail.next_row[:-1] >= 0))
    if len(moves) < 300 or trail.updated.mean() < 0.9 or np.diff(trail.row)[goes_on].any() or trail.layout.groups:
        return False
    # A sweep over the actions stays in one state too, but draws none of them.
    return any(place.says(CHANCE) for place in trail.steps[moves[0]].lines)


def _weigh_scattered(reading: Reading) -> None:
    """Wrong arithmetic that fits every update is no misreading. The other mistakes may be."""
    trail = reading.trail
    explained = _is_sound(reading) and len(reading.worked) > 0.9 * len(trail.edits) and not reading.remarks
    if explained and np.ptp(trail.row) and (trail.next_row == trail.row).all():
        cause = "In every update the state is the next state too. Are the two one list, or is one set too soon?"
        reading.mistakes = [trail.finding_at(0, "next value from the wrong state", cause)]
        reading.settled = True
        return
    sure = {MISREADINGS[0].kind, *(each.kind for each in FORMULAS)}
    sure |= {"an integer table"} if trail.writers <= trail.record.updates else set()
    reading.doubts += [
        replace(each, cause=f"{each.cause} {MISREAD}") for each in reading.mistakes if each.kind not in sure
    ]
    reading.mistakes = [each for each in reading.mistakes if each.kind in sure]


def _is_sound(reading: Reading) -> bool:
    return not any(each.kind in ("fits no rule", "too few updates") for each in reading.doubts)


def _likeliest(record: Record, tables: list[Table]) -> Reading | None:
    """One that is right is the table, whatever it is called: nothing else would follow a rule by chance."""
    readings = []
    for candidate in _candidates(tables)[:MOST_TRIED]:
        if reading := _read(record, candidate):
            if _is_right(reading):
                return reading
            readings.append(reading)
    unnamed = [each for each in readings if each.trail.edits and not each.trail.table.is_likely]
    if len(unnamed) > 1 and readings[0] is unnamed[0] and not (unnamed[0].worked and unnamed[0].mistakes):
        names = " or ".join(dict.fromkeys(each.trail.table.name for each in unnamed))
        return Reading(unnamed[0].trail).doubt("which table", f"Its table could be {names}. Name it with --table.")
    return readings[0] if readings else None


def _is_acted_on(reading: Reading) -> bool:
    """Its choices can be judged even if its updates follow no rule that is known."""
    return reading.trail.table.is_likely and not _is_sound(reading)


def _is_blank(trail: Trail) -> bool:
    """A table that never changes may not be the one that is acted on, unless that makes no difference."""
    values = trail.summed(np.arange(len(trail.rows)), 0)
    return not trail.edits and not (values != values[:, :1]).any()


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
    return all(change.new - (change.old or 0) in (0, 1) for change in changes) and not table.is_likely


def _candidates(tables: list[Table]) -> list[tuple[Table, ...]]:
    """The likeliest first."""
    written = [table for table in tables if table.writes and not _counts(table)]
    # Sums of returns are the table only where nothing is worked out from them until the end.
    written = [table for table in written if not suggests(table.name, "sums")] or written
    written.sort(key=lambda table: (not table.is_likely, table.since, -len(table.writes)))
    unchanged = [table for table in tables if table.is_likely and not table.writes]
    singles: list[tuple[Table, ...]] = [
        (table,) for table in written + ([] if any(table.is_likely for table in written) else unchanged)
    ]
    for pair in combinations(written[:MOST_TRIED], 2):
        if turns := _turns(*pair):
            # Two that change over only between episodes may as well be two agents.
            singles.insert(0 if turns > 0.1 else 1, tuple(sorted(pair, key=lambda table: table.name)))
            break
    return singles


def _turns(one: Table, other: Table) -> float:
    """How often the updates pass from one to the other, as in Double Q; or 0 if they are no such pair."""
    steps = [
        {write.step for write in table.writes if any(change.old is not None for change in write.changes)}
        for table in (one, other)
    ]
    alike = type(one.first) is type(other.first) and one.since == other.since
    if not alike or min(map(len, steps)) <= max(map(len, steps)) / 8 or steps[0] & steps[1]:
        return 0.0
    whose = [step in steps[0] for step in sorted(steps[0] | steps[1])]
    return float(np.mean(np.diff(whose)))
