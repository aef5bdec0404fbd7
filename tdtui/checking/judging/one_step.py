"""Judges updates that each learn from one step."""

from collections import Counter

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.declared import check_declared
from tdtui.checking.judging.rates import close
from tdtui.checking.judging.reading import FEWEST, PAST_END, PLENTY, SHAPED, TOO_FEW, Reading
from tdtui.checking.judging.search import SAMPLE, Ahead, Fit, Theory, Updates
from tdtui.checking.judging.slips import RIGHT
from tdtui.checking.judging.trail import Trail, earlier_equals
from tdtui.checking.judging.unexplained import explain_leftovers, find_shaping
from tdtui.checking.watching.expressions import assignment_at, name_of
from tdtui.checking.watching.loops import episode_loop
from tdtui.worlds.dynamics import Floats, Ints


def judge_steps(reading: Reading, edits: Ints, steps: Ints) -> None:
    """Each edit changes the entry of its step, at once or later."""
    trail = reading.trail
    starts = np.append(True, np.diff(steps) != 0)
    first, last, steps = edits[starts], edits[np.roll(starts, -1)], steps[starts]
    # An update in two statements that returns to its own state reads a half-made value.
    kept = ~trail.cut[steps] & ((first == last) | (trail.row[steps] != trail.next_row[steps]))
    kept &= np.isfinite(trail.new[last]) & (np.abs(trail.new[last]) < 1e30)
    if kept.sum() < 3:
        reading.doubt(*TOO_FEW)
        return
    updates = Updates(trail, first[kept], last[kept], steps[kept])
    fits = updates.search()
    fit = min(fits, key=lambda each: each.misfits)
    if fit.misfits:
        right = min((each for each in fits if _is_right(each.theory)), key=lambda each: each.misfits)
        if _is_right(fit.theory) or fit.misfits > min(0.03 * len(updates.all), right.misfits / 5):
            shaped = find_shaping(updates, right)
            fit = right if shaped is None else updates.fit(shaped, updates.all)
            fits = [fit]
    _work(reading, updates, fit)
    if not _is_right(fit.theory):
        _blame_slip(reading, updates, fit)
        return
    if fit.misfits and not explain_leftovers(reading, updates, fit):
        if any(each.kind == "fits no rule" for each in reading.doubts + reading.mistakes):
            _blame_one_line(reading, updates, first[kept])
        return
    if not fit.misfits:
        reading.also = sorted({each.theory.ahead.method for each in fits} - {fit.theory.ahead.method})
    _note_rivals(reading, updates, fit)
    if (shares := fit.theory.ahead.epsilon) is not None and (shares == 1).all() and not trail.nudged_at:
        reading.takes_mean = reading.parts_from.get("q-learning") if not reading.also else None
    _check_reward(reading, updates, fit)
    if trail.blur:
        reading.remarks.append("It rounds its values, so learning stops once the changes are too small to keep.")
    check_declared(reading, updates.variables, updates.edits, fit.rates.alpha, fit.theory.gamma)
    _check_ends(reading, updates, fit)
    if (steps == trail.edit_step[last]).all():
        _check_skipped(reading, updates, fit)
    _check_cuts(reading, last[trail.cut[steps]], fit.rates.alpha[-1])
    _weigh_evidence(reading, updates, fit)


def _blame_one_line(reading: Reading, updates: Updates, first: Ints) -> None:
    """Where several lines update, as in Double Q, a slip may be in one of them alone."""
    places = [updates.trail.edits[edit].write.place for edit in updates.edits.tolist()]
    for place, count in Counter(places).items():
        if PLENTY <= count < len(places) and (first == updates.edits).all():
            own = np.array([each == place for each in places])
            part = Updates(updates.trail, first[own], updates.edits[own], updates.steps[own])
            fit = min(part.search(), key=lambda each: each.misfits)
            # A line with no next value may be for an end that the program alone knows of.
            if (
                not fit.misfits
                and not _is_right(fit.theory)
                and np.nan_to_num(part.valued(fit.theory.ahead, part.all)).any()
            ):
                reading.doubts, reading.mistakes = [], []
                _work(reading, part, fit)
                _blame_slip(reading, part, fit)
                return


def _is_right(theory: Theory) -> bool:
    return theory.formula is RIGHT and theory.ahead.misreading is None


def _work(reading: Reading, updates: Updates, fit: Fit) -> None:
    theory = fit.theory
    reading.method = theory.ahead.method
    if np.isfinite(fit.rates.alpha).all():
        reading.note_rates(fit.rates, theory.gamma, updates.edits)
        parts = updates.old, fit.rates.alpha, updates.rewards(theory), theory.gamma, updates.ruled(theory.ahead)
        reading.work(updates.edits, *parts)


def _differing(reading: Reading, updates: Updates) -> Ints:
    """The updates that the rule would have made otherwise."""
    right = np.array([each.new if (each := reading.worked.get(edit)) else np.nan for edit in updates.edits.tolist()])
    return np.flatnonzero(
        ~close(right, updates.new, np.abs(updates.old), 10 * updates.trail.precision) & ~np.isnan(right)
    )


def _blame_slip(reading: Reading, updates: Updates, fit: Fit) -> None:
    theory, misreading = fit.theory, fit.theory.ahead.misreading
    differing = _differing(reading, updates)
    if len(differing) < 3 or len(updates.all) < FEWEST:
        reading.doubt(*TOO_FEW)
        return
    reading.settled = len(updates.all) >= PLENTY
    if theory.formula is not RIGHT:
        own = "Q" if updates.trail.layout.width else "V"
        formula, right = (each.written(own, f"{own}'") for each in (theory.formula, RIGHT))
        cause = f"{theory.formula.cause} It computes {formula}, and the rule is {right}."
        # With no environment, a return that was misread as a reward can pass for a slip.
        is_bare = updates.trail.record.inline and updates.terminal.all()
        (reading.suspect if is_bare else reading.blame)(updates.edits[differing[0]], theory.formula.kind, cause)
    if misreading is not None:
        used, values = updates.valued(theory.ahead, differing), updates.ruled(theory.ahead)[differing]
        at = int(np.argmax(np.abs(used - values) > 0))
        cause = misreading.cause.format(used=number(used[at]), right=number(values[at]))
        # Double Q looks the same until its other table has had a turn.
        too_soon = not used.any() and _has_idle_twin(updates.trail)
        reading.settled &= not too_soon
        note = (
            reading.suspect
            if too_soon or (misreading.excuse and updates.trail.said(misreading.excuse))
            else reading.blame
        )
        note(updates.edits[differing[at]], misreading.kind, cause)


def _has_idle_twin(trail: Trail) -> bool:
    idle = (table for table in trail.record.tables if not table.writes and table.is_likely)
    return bool(trail.record.updates_to_come) and any(table.since == trail.table.since for table in idle)


def _note_rivals(reading: Reading, updates: Updates, fit: Fit) -> None:
    at = updates.all[:SAMPLE]
    own = updates.valued(fit.theory.ahead, at)
    for rival in updates.plain_methods + updates.averaging_methods[:1]:
        differs = (np.abs(updates.valued(rival, at) - own) > 1e-9) & ~updates.terminal[at]
        if differs.any():
            reading.parts_from[rival.method] = updates.edits[differs.argmax()]


def _check_reward(reading: Reading, updates: Updates, fit: Fit) -> None:
    used, trail = fit.theory.reward, reading.trail
    if used is None:
        return
    so_far = np.cumsum(trail.reward)
    so_far = (so_far - (so_far - trail.reward)[trail.start])[updates.steps]
    if any(np.allclose(used, total) for total in (so_far, so_far - updates.reward)):
        at = int(np.argmax(used != updates.reward))
        for edit, reward in zip(updates.edits.tolist(), updates.reward.tolist(), strict=True):
            if edit in reading.worked:
                reading.worked[edit] = reading.worked[edit]._replace(reward=reward)
        cause = "You learned from the episode's total so far where this step's reward belongs."
        reading.blame(updates.edits[at], "total for reward", cause)
    elif not trail.record.inline:
        reading.remarks.append(SHAPED)


def _check_ends(reading: Reading, updates: Updates, fit: Fit) -> None:
    trail = reading.trail
    # A flag from a world of its own may mean something else, such as a bump.
    # With no loop over episodes, it may mark the goal of an endless task that starts again by itself.
    goes_on = trail.goes_on | (episode_loop(trail.table.callers) is None)
    stays = np.append(goes_on[:-1] & (trail.row[1:] == trail.next_row[:-1]), True)
    stays &= not getattr(trail.record.env, "spec", None)
    # In a matrix of rewards between rooms, a goal that pays for staying in it is no end, though runs stop there.
    by_room = all(step.action == step.next_state for step in trail.steps)
    restarts = np.isin(trail.next_row, trail.row[(trail.row == trail.next_row) & (trail.reward > 0) & by_room])
    past_end = np.flatnonzero(fit.past_end & ~(stays | restarts)[updates.steps])
    if not trail.record.tells_cuts:
        # Such an environment may call its time limit the end. A true end is one every time that it is reached.
        moves = trail.entry * len(trail.rows) + trail.next_row
        again = moves[earlier_equals(moves) > 1]
        sure = np.isin(moves, again) & ~np.isin(moves, moves[:-1][~trail.terminal[:-1]])
        at_true_ends = past_end[sure[updates.steps[past_end]]]
        if len(past_end) and not len(at_true_ends):
            reading.settled = False
            reading.remarks.append(
                "It bootstraps at ends in states that are not always final. That is right only for a time limit."
            )
        past_end = at_true_ends
    if len(past_end) and _finals_are_set(trail):
        reading.remarks.append("Its final states have values of their own, in place of a last reward.")
    elif len(past_end) and trail.layout.groups and len(past_end) < max(3, updates.terminal.sum() / 4):
        reading.remarks.append("Now and then a final observation shares a bin with others, whose value is then added.")
        reading.settled &= updates.terminal.sum() >= PLENTY
    elif len(past_end):
        reading.blame(updates.edits[past_end[0]], "bootstrap past the end", PAST_END)


def _finals_are_set(trail: Trail) -> bool:
    """Whether they hold a prize that is not paid as well: they are never learned, and start apart from the others."""
    rows, paid = trail.next_row[trail.terminal], trail.reward[trail.terminal]
    if np.isin(rows, trail.row).any() or ((trail.values(rows, 0)[:, 0] == paid) & (paid != 0)).any():
        return False
    others, finals = (trail.values(np.unique(each), 0) for each in (trail.row, rows))
    return bool(np.ptp(others) == 0 and ((finals != others.flat[0]) | (finals == 0)).all())


def _unchanged(updates: Updates, fit: Fit) -> tuple[Ints, Floats, Floats]:
    """The steps that changed nothing, their entries' values, and their errors under each next action.

    A program may start learning late, or stop early. In between, every step counts.
    """
    trail, unchanged = updates.trail, np.ones(len(updates.trail.steps), np.bool_)
    unchanged[trail.edit_step] = False
    steps = np.flatnonzero(unchanged & trail.chosen & ~trail.cut & (trail.entry >= 0))
    steps = steps[(steps > trail.updated.argmax()) & (steps < np.flatnonzero(trail.updated)[-1])]
    old = trail.values(trail.row[steps], trail.moment[steps])[np.arange(len(steps)), trail.column[steps]]
    ahead = np.where(trail.terminal[steps, None], 0.0, trail.values(trail.next_row[steps], trail.moment[steps]))
    return steps, old, trail.reward[steps, None] + fit.theory.gamma[0] * ahead - old[:, None]


def _check_skipped(reading: Reading, updates: Updates, fit: Fit) -> None:
    trail, (steps, old, errors) = reading.trail, _unchanged(updates, fit)
    never_made = np.isnan(old) & trail.terminal[steps] & (trail.reward[steps] != 0)
    skipped = ~trail.updated[steps] & ((np.abs(errors).max(1) > 1e-9) | never_made)
    if fit.theory.reward is None and not (fit.misfits or trail.layout.twins):
        # The line may run and yet assign nothing, as `if done: Q[s, a] += ...` does.
        margin = 100 * trail.precision * (np.abs(old) + trail.blur) / fit.rates.alpha.min()
        learning = np.isin(trail.episode[steps], trail.episode[trail.edit_step])
        skipped |= learning & ~trail.terminal[steps] & ((errors.min(1) > margin) | (errors.max(1) < -margin))
    if trail.said(r"^if .*abs\(.*[<>]"):
        skipped &= np.abs(errors).min(1) > 0.1  # It may leave out the errors that it finds too small to matter.
    if (trail.row == trail.next_row)[steps[skipped]].all() and not trail.record.tells_cuts:
        skipped &= trail.terminal[steps]  # A move into a wall may be drawn again.
    left_out = np.union1d(steps[skipped], _unlearned_ends(trail))
    if len(left_out) < 2:
        reading.settled &= not len(left_out)
        return
    which = "the step that ends an episode" if trail.terminal[left_out].all() else "some steps"
    cause = f"The update does not run after {which}: it was left out {len(left_out):,} times."
    reading.blame_unlearned(left_out[0], cause, trail.edits[updates.edits[0]].write.place)


def _unlearned_ends(trail: Trail) -> Ints:
    """Where observations are put in bins, a step that is never learned from has no entry that is known."""
    ends = np.flatnonzero((trail.terminal & trail.chosen)[:-1] & trail.record.tells_cuts & trail.layout.groups)
    lines = {place for step in ends for place in trail.steps[step].lines}
    stores = any(name_of(each.table) == trail.table.name for each in map(assignment_at, lines) if each)
    return ends[:0] if stores or trail.updated[ends].any() else ends


def _check_cuts(reading: Reading, edits: Ints, alpha: float) -> None:
    trail = reading.trail
    steps, old = trail.edit_step[edits], trail.old[edits]
    as_end = close(old + alpha * (trail.reward[steps] - old), trail.new[edits], np.abs(old), trail.precision)
    ahead = np.abs(trail.values(trail.next_row[steps], edits)).min(1)
    if (as_end & (ahead > 0) & np.isfinite(ahead)).any():
        reading.remarks.append(
            "It treats the time limit as the end. That is common; bootstrapping there is more exact."
        )


def _weigh_evidence(reading: Reading, updates: Updates, fit: Fit) -> None:
    ahead = updates.ruled(fit.theory.ahead)
    telling = int(((np.abs(ahead) > 0) & (np.abs(updates.old) > 0)).sum())
    if (fit.rates.alpha == 1).all() and (np.abs(ahead) > 0).sum() >= 3:
        # With a step size of 1 an entry may reach its target at once. An update that then leaves it there tells too.
        steps, old, errors = _unchanged(updates, fit)
        telling += int((updates.trail.updated[steps] & (old != 0) & (np.abs(errors).min(1) < 1e-9)).sum())
    if updates.trail.terminal.all():
        telling = int((updates.old != 0).sum())
    if telling < FEWEST and not reading.mistakes:
        reading.doubt(
            "too few updates", "Too few of its updates had both an old value and a next value to tell the rule."
        )
    going_on = np.flatnonzero(~updates.terminal)
    if len(going_on) and updates.next.shape[1] > 1:
        slips = (Ahead(fit.theory.ahead.method, misreading=each) for each in updates.misreadings if not each.excuse)
        shown = min((np.abs(updates.valued(each, going_on) - ahead[going_on]) > 0).sum() for each in slips)
        reading.is_vague = shown < 3 or not updates.reward.any()
        # While two tables agree on the best actions, one alone would give the same targets.
        reading.settled &= updates.other is None or shown >= FEWEST
    if updates.trail.record.tells_cuts and not updates.trail.terminal.any():
        reading.remarks.append("No episode came to its end while it was watched, so the last update was not checked.")
    seen_ends = updates.trail.terminal[updates.trail.training].sum() >= 2 and updates.trail.episode[-1] >= 3
    reading.settled &= bool(reading.mistakes) or (telling >= PLENTY and not reading.also and bool(seen_ends))
