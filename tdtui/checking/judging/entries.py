"""Judges which entries a program changes and when, and hands the edits to the judge of their arithmetic."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tdtui.checking.judging.episodes import judge_episodes
from tdtui.checking.judging.one_step import judge_steps
from tdtui.checking.judging.reading import PLENTY, Reading
from tdtui.checking.judging.return_search import LONGEST_WINDOW
from tdtui.checking.judging.returns import judge_returns
from tdtui.checking.judging.trail import UNKNOWN, Trail
from tdtui.checking.judging.whole_table import (
    STALE,
    indexes_by_a_tuple,
    left_out,
    made_anew,
    never_changed,
    notes_one_state,
    stale_in_bins,
    stays_in_one_row,
    steps_twice,
    unfit_table,
)
from tdtui.worlds.dynamics import Flags, Ints

NEVER_ADVANCED = "Every update goes to the state where the episode began: the state is never set to the next state."
_WEIGHS = r"^(w|rho|weight|ratio|importance)\w* *([*/]=|= *\1\w* *[*/])"


def judge_updates(reading: Reading) -> None:
    trail = reading.trail
    tests = unfit_table, indexes_by_a_tuple, made_anew, stays_in_one_row, notes_one_state, stale_in_bins, steps_twice
    if any(test(reading) for test in tests):
        return
    if not trail.edits:
        never_changed(reading)
        return
    _judge_edits(reading)
    if (reading.mistakes or reading.doubts) and (unchecked := _unchecked_habit(trail)):
        vars(reading).update(vars(Reading(trail).doubt(*unchecked)), settled=len(trail.edits) >= PLENTY)


def _judge_edits(reading: Reading) -> None:
    trail, edits = reading.trail, _learning_edits(reading)
    steps, entries = trail.edit_step[edits], trail.edit_entry[edits]
    own = entries == trail.entry[steps]
    places = [trail.edits[edit].write.place for edit in edits.tolist()]
    again = (np.diff(steps) == 0) & (~(own[1:] & own[:-1]) | np.array([a == b for a, b in pairwise(places)], np.bool_))
    early, unknown = ~trail.last[steps], trail.entry[steps] == UNKNOWN
    if _wrong_entry(reading, edits, own, bool(again.any())):
        return
    if not again.any() and (own | unknown).all():
        if early.any() or len(edits) < 3 or not left_out(reading):
            judge_steps(reading, edits[own], steps[own])
    elif not early.any():
        judge_episodes(reading, edits)
    elif len(again) and (again[early[1:]].mean() > 0.02 or (again.any() and (own | unknown)[early].all())):
        cause = "One step changes several entries, as with traces, replay or planning. Those methods are not checked."
        reading.doubts.append(trail.finding_at(edits[np.argmax(again)], "several entries a step", cause))
        reading.settled = len(edits) > 20 * PLENTY
    else:
        lags = np.arange(LONGEST_WINDOW)
        hits = entries[early, None] == trail.entry[(steps[early, None] - lags).clip(0)]
        lag = int(hits.mean(0).argmax())
        if lag and hits[~unknown[early], lag].mean() > 0.95:
            _judge_delayed(reading, edits, lag)
        elif not _wrong_entry(reading, edits[early], own[early], False):
            # The last steps are left out, since an n-step method catches up there.
            at = edits[np.argmin(own | unknown)]
            cause = f"It changes {trail.edited(at)}, and not the entry of the step, for no reason that is checked."
            reading.doubts.append(trail.finding_at(at, "fits no rule", cause))
            reading.settled = len(edits) > 20 * PLENTY and (~own & ~unknown).sum() >= 5


def _judge_delayed(reading: Reading, edits: Ints, lag: int) -> None:
    """An update that waits for one more step is 2-step, or a one-step update that was waiting for its next action."""
    trail = reading.trail
    judge_returns(reading, lag + 1)
    if lag == 1 and reading.doubts:
        late, steps = Reading(trail), trail.edit_step[edits]
        waited = (trail.edit_entry[edits] == trail.entry[steps - 1]) & (steps > 0) & np.append(True, np.diff(steps) > 0)
        judge_steps(late, edits[waited], steps[waited] - 1)
        if not late.doubts:
            vars(reading).update(vars(late))


def _learning_edits(reading: Reading) -> Ints:
    """Leaves out what resets a whole table, sets a final state's own values, or bars a move."""
    trail = reading.trail
    steps = trail.edit_step
    sizes = np.array([len(edit.write.changes) for edit in trail.edits])
    resets = (sizes > len(trail.columns)) & trail.last[steps] & (trail.new == 0)
    final = trail.terminal[steps] & (trail.edit_row == trail.next_row[steps]) & (trail.edit_row != trail.row[steps])
    fixed = {place for place in trail.writers if place.says(r"\] *= *-?([\d.e]+|[\w.(']*inf\W*) *$")}
    barred = np.array([edit.write.place in fixed for edit in trail.edits]) & ~trail.terminal[steps] & (trail.new < 0)
    learners = {edit.write.place for edit, sets in zip(trail.edits, final | resets | barred, strict=True) if not sets}
    apart = np.array([edit.write.place not in learners for edit in trail.edits]) & bool(learners)
    if (final & apart).any():
        reading.remarks.append("It sets the values of final states itself.")
    return np.flatnonzero(~apart)


def _mix_ups(trail: Trail, edits: Ints) -> Iterator[tuple[str, str, Flags]]:
    """Each way to change the wrong entry, with the edits that it would account for."""
    steps, row, column = trail.edit_step[edits], trail.edit_row[edits], trail.edit_column[edits]
    start, same_row, same_column = trail.start[steps], row == trail.row[steps], column == trail.column[steps]
    left_over = (row == trail.next_row[start - 1]) | (row == trail.row[start - 1])
    yield "state stale after reset", STALE, (steps == start) & same_column & (left_over | (start == 0))
    if trail.record.tells_cuts and not trail.may_be_placed:
        cause = "The episode's first update goes to a state that is not the one that reset returned."
        yield "state stale after reset", cause, (steps == start) & same_column
    cause = "The update goes to the state of the step before: that step's next state was not kept."
    if trail.layout.width:  # In a table of V, an update that only waits for one more step would look the same.
        yield "the wrong entry", cause, same_column & (steps > start) & (row == trail.row[steps - 1])
    if not trail.last[steps].all():
        yield "state never advanced", NEVER_ADVANCED, same_column & ((row == trail.row[start]) | (row == trail.row[0]))
    reached, follows = row == trail.next_row[steps], (column == trail.next_column[steps]) | trail.last[steps]
    best, best_next = (column == trail.values(rows[steps], edits).argmax(1) for rows in (trail.row, trail.next_row))
    whole = np.array([len(trail.edits[edit].write.changes) > 1 for edit in edits.tolist()])
    for does, accounted in {
        "goes to the state that was reached; it belongs to the state that was left": reached & same_column,
        "goes to the next state and action; it belongs to those of the step just taken": reached & follows,
        "goes to the next action; it belongs to the action just taken": same_row & follows,
        "goes to the best action; it belongs to the action that was taken": same_row & best,
        "goes to the next state's best action; it belongs to the action that was taken": same_row & best_next,
        "always goes to one action, whichever was taken": same_row & (column == column[0]),
        "changes the state's whole row, not only the action that was taken": same_row & whole,
    }.items():
        yield "the wrong entry", f"The update {does}.", accounted


def _wrong_entry(reading: Reading, edits: Ints, own: Flags, several: bool) -> bool:
    trail = reading.trail
    strays = edits[~own & (trail.entry[trail.edit_step[edits]] != UNKNOWN)]
    if len(strays) < 2:
        return False
    for kind, cause, accounted in _mix_ups(trail, strays):
        if accounted.all() and (not several or "whole row" in cause or ("was reached" in cause and not own.any())):
            # A program that makes its own moves slip learns for the action that it meant.
            may_slip = "to the best" in cause and (len(strays) < PLENTY // 3 or trail.said("slip|wind|gust|actual"))
            is_sure = len(strays) >= 3 and not may_slip
            first, found = strays[0], reading.mistakes if is_sure else reading.doubts
            numbers = f"It changed {trail.edited(first)}, but the step was from {trail.taken(trail.edit_step[first])}."
            found.append(trail.finding_at(first, kind, cause, numbers))
            reading.settled = len(strays) >= (5 if is_sure else PLENTY // 3)
            return True
    return False


def _unchecked_habit(trail: Trail) -> tuple[str, str] | None:
    within = trail.training & ~trail.last
    idle, again = within & ~trail.updated, trail.column == trail.next_column
    if idle.mean() > 0.3 and again[idle].all() and not again[within & ~idle].all():
        return "repeated actions", "It takes each action several times, and learns from them as one step."
    others = trail.record.updates - trail.writers
    if np.mean([not others.isdisjoint(trail.steps[at].lines) for at in np.flatnonzero(idle)] or 0) > 0.9:
        return "too few updates", "It takes turns with another table, which has changed too few times to judge."
    taken_back = (trail.row[1:] == trail.row[:-1]) & (trail.next_row != trail.row)[:-1] & ~trail.updated[:-1]
    if (taken_back & trail.goes_on[:-1] & (trail.row[:-1] >= 0)).mean() > 0.02:
        return "moves tried out", "It asks its world about moves that it does not then make."
    near = (place._replace(line=place.line + below) for place in trail.writers for below in range(-9, 10))
    if any(place.says(_WEIGHS) for place in near):
        return "importance sampling", "It weighs its updates by importance sampling, which is not checked."
    return None
