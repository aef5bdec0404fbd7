"""Judges updates that wait for the episode's end. Where no return explains them, their entries may show why."""

import numpy as np

from tdtui.checking.judging.one_step import judge_steps
from tdtui.checking.judging.reading import FEWEST, PLENTY, Reading
from tdtui.checking.judging.returns import judge_returns
from tdtui.checking.judging.trail import Trail, earlier_equals
from tdtui.worlds.dynamics import Ints


def judge_episodes(reading: Reading, edits: Ints) -> None:
    judge_returns(reading, None)
    trail = reading.trail
    if not any(each.kind == "fits no rule" for each in reading.doubts) or (trail.entry < 0).any():
        return
    # Each number names an entry in an episode.
    size = len(trail.rows) * len(trail.columns)
    visited, changed = trail.episode * size + trail.entry, trail.episode[trail.edit_step] * size + trail.edit_entry
    for test in (_single_steps, _noted_late, _unvisited, _unpaid):
        test(other := Reading(trail), edits, visited, changed[edits])
        if other.mistakes and not any(each.kind == "fits no rule" for each in other.mistakes):
            vars(reading).update(vars(other), settled=True)
            return


def _single_steps(reading: Reading, edits: Ints, visited: Ints, changed: Ints) -> None:
    """One-step updates may be kept until the end, and then made in order or backwards."""
    order = np.argsort(visited, kind="stable")
    first, past = (np.searchsorted(visited[order], changed, side) for side in ("left", "right"))
    earlier, later = earlier_equals(changed), earlier_equals(changed[::-1])[::-1]
    kept = earlier + later + 1 == past - first
    if kept.sum() >= max(PLENTY, len(edits) / 2) and len(set(reading.trail.new[edits[kept]])) >= FEWEST:
        is_backwards = np.mean(np.diff(order[first[kept]]) < 0) > 0.5
        judge_steps(reading, edits[kept], order[(first + (later if is_backwards else earlier))[kept]])


def _is_plain(trail: Trail) -> bool:
    """Whether the table's states are those that an environment gave."""
    return not (trail.record.inline or trail.layout.rows is not None or trail.layout.twins or trail.may_be_placed)


def _noted_late(reading: Reading, edits: Ints, visited: Ints, changed: Ints) -> None:
    trail = reading.trail
    reached, strays = visited + (trail.next_row - trail.row) * len(trail.columns), edits[~np.isin(changed, visited)]
    if _is_plain(trail) and trail.layout.width and len(strays) >= FEWEST and np.isin(changed, reached).all():
        cause = "Each action is noted with the state that it led to; it belongs to the state where it was taken."
        reading.blame(strays[0], "the wrong entry", cause)


def _unvisited(reading: Reading, edits: Ints, visited: Ints, changed: Ints) -> None:
    trail = reading.trail
    is_final = trail.edit_row[edits] == trail.next_row[trail.edit_step[edits]]
    strays = edits[~np.isin(changed, visited) & ~is_final & (np.abs(trail.new - trail.old)[edits] > 1e-6)]
    # Learning again from earlier episodes, or from mirror images, changes more than that.
    if _is_plain(trail) and FEWEST <= len(strays) < len(edits) / 3:
        reading.blame(strays[0], "the wrong entry", "The update changes an entry that this episode never visited.")


def _unpaid(reading: Reading, edits: Ints, visited: Ints, changed: Ints) -> None:
    trail, ends = reading.trail, reading.trail.edit_step[edits]
    paid = np.flatnonzero(trail.terminal & (trail.reward != 0) & np.isin(trail.episode, trail.episode[ends]))
    held = trail.values(trail.row[paid], trail.moment[paid])[np.arange(len(paid)), trail.column[paid]]
    passed = paid[~np.isin(visited[paid], changed) & (held == 0)]
    only_openings = (changed == visited[trail.start[ends]]).all()
    # Where steps cost, it may make the last one free.
    is_sure = _is_plain(trail) and trail.reward.min() >= 0 and not only_openings
    if is_sure and len(passed) >= 3 and np.isin(changed, visited).all():
        cause = f"Other steps are learned from, but not the one that pays: {len(passed):,} were left out."
        reading.blame_unlearned(passed[0], cause, trail.edits[edits[0]].write.place)
