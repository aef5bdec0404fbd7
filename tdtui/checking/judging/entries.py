"""Judges which entries a program changes and when, and hands the edits to the judge of their arithmetic."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.one_step import judge_steps
from tdtui.checking.judging.reading import FEWEST, PLENTY, Reading
from tdtui.checking.judging.return_search import LONGEST_WINDOW
from tdtui.checking.judging.returns import judge_returns
from tdtui.checking.judging.trail import UNKNOWN, Trail
from tdtui.checking.record import Place
from tdtui.checking.watching.shadow import LARGE_ARRAY
from tdtui.worlds.dynamics import Flags, Ints

NEVER_ADVANCED = "Every update goes to the state where the episode began: the state is never set to the next state."
_STALE = "The episode's first update goes to the state where the last one ended: what reset returns is not kept."
_WEIGHS = r"^(w|rho|weight|ratio|importance)\w* *([*/]=|= *\1\w* *[*/])"
_SETS_THE_WORLD = r"(env[\w.]*\.\w+|\.s|\.\w*(state|pos|player)\w*)(\[.*\])? *=[^=]|\.set_?\w*(state|pos|start)"
"""Code that may put the agent somewhere else after a reset."""


def judge_updates(reading: Reading) -> None:
    trail = reading.trail
    if _unfit_table(reading) or _made_anew(reading) or _stays_in_one_row(reading) or _stale_in_bins(reading):
        return
    if not trail.edits:
        _never_changed(reading)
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
        if early.any() or len(edits) < 3 or not _left_out(reading):
            judge_steps(reading, edits[own], 0)
    elif not early.any():
        judge_returns(reading, None)
    elif len(again) and again[early[1:]].mean() > 0.02:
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
            reading.settled = len(edits) > 20 * PLENTY


def _judge_delayed(reading: Reading, edits: Ints, lag: int) -> None:
    """An update that waits for one more step is 2-step, or a one-step update that was waiting for its next action."""
    trail = reading.trail
    judge_returns(reading, lag + 1)
    if lag == 1 and reading.doubts:
        late, steps = Reading(trail), trail.edit_step[edits]
        waited = (trail.edit_entry[edits] == trail.entry[steps - 1]) & (steps > 0) & np.append(True, np.diff(steps) > 0)
        judge_steps(late, edits[waited], lag)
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
    yield "state stale after reset", _STALE, (steps == start) & same_column & (left_over | (start == 0))
    if trail.record.tells_cuts and not any(place.says(_SETS_THE_WORLD) for place in trail.record.ran):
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
        if accounted.all() and (not several or "whole row" in cause):
            first, found = strays[0], reading.mistakes if len(strays) >= 3 else reading.doubts
            numbers = f"It changed {trail.edited(first)}, but the step was from {trail.taken(trail.edit_step[first])}."
            found.append(trail.finding_at(first, kind, cause, numbers))
            reading.settled = len(strays) >= 5
            return True
    return False


def _unfit_table(reading: Reading) -> bool:
    """Whether the table itself cannot hold what is learned."""
    trail, name = reading.trail, reading.trail.table.name
    if trail.table.shared_rows and trail.edits:
        cause = (
            f"Every row of {name} is the same list, as [[0] * n] * m or dict.fromkeys makes, so all states share it."
        )
        numbers = f"One update changed {len(trail.edits[0].write.changes):,} entries."
        reading.mistakes.append(trail.finding_at(0, "rows that are one list", cause, numbers))
        return True
    words = {word for place in trail.writers for word in re.findall(r"\w+", place.code)}
    rates = [
        *trail.variables.declared("alpha"),
        *trail.variables.declared("gamma"),
        *trail.variables.where(words.__contains__),
    ]
    fractions = [each for each in rates if 0 < each.first < 1]
    paid = np.flatnonzero(trail.updated & (trail.reward != 0))
    if trail.table.dtype.kind in "iu" and fractions and len(paid) and trail.writers:
        alpha = fractions[0].first
        step = paid[np.argmax(alpha * trail.reward[paid] % 1 != 0)]
        kept = trail.values(trail.row[[step]], np.searchsorted(trail.edit_step, step, "right"))[0, trail.column[step]]
        cause = f"{name} holds integers ({trail.table.dtype}), so every update loses its fraction. Make it of floats."
        given = f"a reward of {number(trail.reward[step])}, with {fractions[0].name} {number(alpha)}"
        numbers = f"After {given}, {trail.taken(step)} is {number(kept)}."
        place = next((place for place in trail.steps[step].lines if place in trail.writers), None)
        reading.mistakes.append(trail.finding("an integer table", cause, numbers, step, place))
        return True
    return False


def _made_anew(reading: Reading) -> bool:
    """Whether each episode begins with a new table, and is not meant as a run of its own."""
    trail, table = reading.trail, reading.trail.table
    lives = [
        trail.record.steps[each.since : each.until]
        for each in trail.record.tables
        if each.name == table.name and each.until and each.writes and np.array_equal(each.first, table.first)  # type: ignore[arg-type]
    ]
    ends = [life[-1].terminal or life[-1].truncated or not trail.record.tells_ends for life in lives]
    single = [life[0].episode == life[-1].episode and end for life, end in zip(lives, ends, strict=True)]
    if len(lives) < 3 or not all(single) or not table.is_likely:
        return False
    between = lives[0][-1].lines
    place = next((each for each in between if each.says(rf"\b{re.escape(table.name)}\s*=[^=]")), None)
    if place is None or any(each.says(r"\bfor .*(run|seed|trial|repe|exper)") for each in between):
        return False
    cause = f"{table.name} is made anew for each episode, so all that was learned is lost. Make it before the loop."
    reading.mistakes.append(trail.finding("table made anew", cause, "", len(trail.steps), place))
    return True


def _unchecked_habit(trail: Trail) -> tuple[str, str] | None:
    within = trail.training & ~trail.last
    idle, again = within & ~trail.updated, trail.column == trail.next_column
    if idle.mean() > 0.3 and again[idle].all() and not again[within & ~idle].all():
        return "repeated actions", "It takes each action several times, and learns from them as one step."
    taken_back = (trail.row[1:] == trail.row[:-1]) & (trail.next_row != trail.row)[:-1] & ~trail.updated[:-1]
    if (taken_back & trail.goes_on[:-1] & (trail.row[:-1] >= 0)).mean() > 0.02:
        return "moves tried out", "It asks its world about moves that it does not then make."
    near = (place._replace(line=place.line + below) for place in trail.writers for below in range(-9, 10))
    if any(place.says(_WEIGHS) for place in near):
        return "importance sampling", "It weighs its updates by importance sampling, which is not checked."
    return None


def _stays_in_one_row(reading: Reading) -> bool:
    """Where observations are put in bins, the right row is not known, but it cannot always be the same."""
    trail = reading.trail
    within = np.flatnonzero(np.diff(trail.episode[trail.edit_step]) == 0)
    if not trail.layout.groups or len(within) < 10 * PLENTY or np.diff(trail.edit_row)[within].any():
        return False
    if not trail.terminal.any():
        return False  # An agent that has yet to find its way may never have left its first bin.
    cause = (
        "All of an episode's updates go to one state, whatever is observed: the state is never set to the next state, "
        "or every observation falls in one bin."
    )
    reading.mistakes.append(trail.finding_at(within[1], "state never advanced", cause))
    return True


def _stale_in_bins(reading: Reading) -> bool:
    """Whether episodes begin in the bin where the last one ended, though that is now one and now another."""
    trail = reading.trail
    if not (trail.layout.groups and trail.record.tells_cuts):
        return False
    ends = np.flatnonzero(trail.last[:-1] & trail.updated[1:])
    starts = ends[[trail.steps[at].next_state != trail.steps[at + 1].state for at in ends]] + 1
    rows = trail.row[starts]
    stale = (rows >= 0) & ((rows == trail.row[starts - 1]) | (rows == trail.next_row[starts - 1]))
    if len(set(rows[stale])) < 4 or stale.sum() < max(FEWEST, 0.6 * len(starts)):
        return False
    edit = int(np.searchsorted(trail.edit_step, starts[stale][0]))
    reading.mistakes.append(trail.finding_at(min(edit, len(trail.edits) - 1), "state stale after reset", _STALE))
    return True


def _left_out(reading: Reading) -> bool:
    """Whether the update never runs after a step that pays, unless that is an episode's last."""
    trail = reading.trail
    paid = np.flatnonzero(trail.training & (trail.reward != 0) & ~(trail.last if trail.edits else trail.cut))
    if len(paid) < 2 or trail.updated[paid].any():
        return False
    if trail.edits:
        cause = "The update runs only after an episode's last step; it belongs inside the loop over the steps."
    else:
        cause = f"The update does not run after the steps that pay: it was left out {len(paid):,} times."
    reading.blame_unlearned(paid[0], cause, min(trail.writers & trail.record.ran))
    return True


def _never_changed(reading: Reading) -> None:
    trail, name = reading.trail, reading.trail.table.name
    paid = np.flatnonzero(trail.reward)
    lines = sorted({place for step in paid[:9] for place in trail.steps[step].lines})
    alphas = [re.escape(each.name) for each in trail.variables.declared("alpha")]
    rated = (place for alpha in alphas for place in lines if place.says(rf"{alpha} *\*"))
    stored = trail.table.until or any(
        place.says(rf"\] *[-+*]?=[^=]|\b{re.escape(name)} *[-+]?=[^=]") for place in lines
    )
    if _left_out(reading):
        return
    if len(paid) >= PLENTY and not stored and (place := next((each for each in rated if name in each.code), None)):
        reading.blame_unlearned(paid[0], f"The new value is worked out, but never stored in {name}.", place)
    elif len(paid) >= PLENTY // 3 and (place := _loses_the_reward(trail, paid)):
        reading.blame_unlearned(paid[0], f"This line runs after steps that pay, and yet {name} never changes.", place)
    elif any(step.reward for step in trail.record.steps):
        reading.doubt("table never changed", f"{name} never changed, though there were rewards. Is a copy updated?")
    else:
        reading.doubt("no reward", f"It never met a reward, so {name} never changed and there is no update to judge.")


def _loses_the_reward(trail: Trail, paid: Ints) -> Place | None:
    """An update of this very table, with a step size that is not 0."""
    alphas, first = trail.variables.declared("alpha"), trail.table.first
    is_small = isinstance(first, np.ndarray) and first.size <= LARGE_ARRAY and not first.any()
    if trail.table.until or trail.record.inline or not (is_small and alphas and all(each.first for each in alphas)):
        return None
    updates = (place for place in trail.steps[paid[0]].lines if place in trail.writers)
    return next((place for place in updates if place.says(rf"^[\w.]*\b{re.escape(trail.table.name)}\[")), None)
