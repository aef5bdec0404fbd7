"""Judges updates that learn from several steps at once: n-step methods and Monte Carlo."""

import re

import numpy as np

from tdtui.checking.judging import textbook
from tdtui.checking.judging.declared import check_declared
from tdtui.checking.judging.picks import GREEDY
from tdtui.checking.judging.reading import FEWEST, NO_RULE, PLENTY, SHAPED, TOO_FEW, Reading, Worked
from tdtui.checking.judging.return_search import FIRST, LAST, MOST_STEPS, Fit, Returns
from tdtui.checking.judging.slips import RIGHT
from tdtui.checking.judging.trail import Trail
from tdtui.checking.judging.variables import Variables
from tdtui.checking.record import suggests
from tdtui.checking.watching.shadow import Means
from tdtui.worlds.dynamics import Floats, Ints


def judge_returns(reading: Reading, n: int | None) -> None:
    """`n` is None for Monte Carlo."""
    trail = reading.trail
    if len(set(trail.episode[trail.edit_step])) < 3 and not trail.reward[~trail.last].any():
        reading.doubt(*TOO_FEW)
        return
    returns = Returns(trail, trail.reward * trail.last if _notes_outcomes(trail) else trail.reward)
    fit, nearest = returns.search(n)
    if fit.misfits and (own := _own_rewards(trail)) is not None:
        returns = Returns(trail, own)
        fit, nearest = returns.search(n)
        reading.remarks.append(SHAPED)
    theory, gamma = fit.theory, np.full(len(fit.edits), fit.theory.gamma)
    if len(fit.edits) < FEWEST or fit.misfits > len(fit.edits) / 3:
        cause = "Its table changes some steps later, but not as an n-step method or Monte Carlo would change it."
        edit = int(fit.edits[np.argmin(fit.rates.fits)]) if len(fit.edits) else 0
        reading.suspect(edit, "fits no rule", cause)
        reading.settled = len(trail.edits) > 5 * PLENTY
        return
    reading.method = textbook.ONE_STEP[theory.method] if theory.n == 1 else theory.method
    reading.note_rates(fit.rates, gamma, fit.edits)
    aimed = theory._replace(power=None, miscount=None, misdiscount=None)
    right = fit if theory == aimed else returns.fit(aimed, MOST_STEPS)
    alphas = dict(zip(fit.edits.tolist(), fit.rates.alpha.tolist(), strict=True))
    for edit, target in zip(right.edits.tolist(), right.targets.tolist(), strict=True):
        if edit in alphas:
            reading.worked[edit] = Worked(trail.old[edit], alphas[edit], target, theory.gamma, None)
    if theory.n and theory.n > 1:
        reading.settings["n"] = theory.n
    if isinstance(trail.table.live, Means):
        reading.remarks.append("Its lists of returns were judged by their means. How it averages them is not checked.")
    if theory.late:
        reading.remarks.append("It makes its updates once the episode is over.")
    reading.settled = len(fit.edits) >= PLENTY and len(returns.episodes) >= 3
    if n and (short := _short_and_unlearned(trail, n)):
        cause = f"An episode of fewer than {n} steps ends with no update: the last steps must be learned at its end."
        reading.blame_unlearned(short, cause, trail.edits[fit.edits[0]].write.place)
        reading.settled = True
    elif fit.misfits > (0.03 * len(fit.edits) if theory != theory.corrected and _far_from_right(nearest) else 0):
        reading.suspect(
            fit.edits[np.argmin(fit.rates.fits)], "fits no rule", NO_RULE.format(fit.misfits, len(fit.edits))
        )
    else:
        _judge_fit(reading, returns, fit)
    if theory.visits == FIRST and any(each.theory.visits == LAST and not each.misfits for each in nearest):
        # Only an episode that comes back to an entry, and is then paid, tells first visits from last.
        reading.settled &= _first_visits(trail) > 0.99 * len(trail.steps)
    if n and n > 2 and not reading.mistakes:
        # An episode shorter than n is a case of its own, and may be long in coming.
        reading.settled &= min(map(len, returns.episodes)) < n


def _notes_outcomes(trail: Trail) -> bool:
    """With no environment, a reward that changes only from one episode to the next is the game's outcome."""
    return trail.record.inline and (trail.reward == trail.reward[trail.start]).all() and np.ptp(trail.reward) > 0


def _own_rewards(trail: Trail) -> Floats | None:
    """As it noted them down, or as the variable that took the environment's was left by the next step."""
    found = [np.array([step.reward if step.noted_reward is None else step.noted_reward for step in trail.steps])]
    if not trail.record.inline and all(step.noted_reward is None for step in trail.steps):
        names = {name for name in trail.given_by_steps if suggests(name, "reward")}
        held = (np.roll(each.values, -1) for each in trail.variables.where(names.__contains__, -np.inf, np.inf))
        # It may be reused between episodes, or be lost with the function that plays one.
        found = [each for each in held if (each != trail.reward)[~trail.last].any()]
    return next((each for each in found if (each != trail.reward).any()), None)


def _first_visits(trail: Trail) -> int:
    return len(set(zip(trail.episode, trail.entry, strict=True)))


def _short_and_unlearned(trail: Trail, n: int) -> int:
    """The last step of the first such episode, or 0. Evaluations are not learned from either, however long."""
    idle = np.flatnonzero(trail.terminal & ~trail.updated)
    places = {trail.steps[step].place for step in trail.edit_step}
    idle = idle[[trail.steps[step].place in places and bool(trail.reward[step]) for step in idle]]
    return int(idle[0]) if len(idle) and (idle - trail.start[idle] + 1 < n).all() else 0


def _far_from_right(fits: list[Fit]) -> bool:
    right = (fit for fit in fits if fit.theory == fit.theory.corrected)
    return all(fit.misfits > len(fit.edits) / 4 for fit in right)


def _judge_fit(reading: Reading, returns: Returns, fit: Fit) -> None:
    trail, theory = reading.trail, fit.theory
    differing = (edit for edit, each in reading.worked.items() if not np.isclose(each.new, trail.new[edit], 1e-5, 0))
    edit = next(differing, fit.edits[0])
    sums = np.allclose(trail.new[fit.edits], trail.old[fit.edits] + fit.targets) and theory.formula is not RIGHT
    # With no environment to say what its states are, it may note some that it keeps no values for.
    unlearned = [step for step in fit.unlearned if not trail.record.inline or trail.row[step] in trail.edit_row]
    if sums and not (theory.n or returns.variables.declared("alpha")):
        _judge_sums(reading, edit)
    elif theory.formula is not RIGHT:
        reading.blame(edit, theory.formula.kind, theory.formula.cause)
    elif theory.miscount and theory.miscount.shifts and trail.record.inline:
        # With no environment, a noted reward may be that for reaching the state, as in the book.
        if not trail.ever_said(r"\+ *1\]"):
            reading.suspect(edit, "the wrong return", f"{theory.miscount.cause} Or it notes each a step late.")
        reading.worked = {}
    elif slip := theory.miscount or theory.misdiscount:
        reading.blame(edit, "the wrong return", slip.cause)
    elif theory.power is not None:
        cause = f"The value {theory.n} steps ahead is discounted by γ^{theory.power}; it should be by γ^{theory.n}."
        reading.blame(edit, "wrong power of gamma", cause)
    elif theory.visits == LAST:
        cause = (
            "Going backwards and skipping what was already seen keeps each entry's last visit, not its first. "
            "Those returns leave out every loop, so their mean is biased."
        )
        reading.mistakes.append(trail.finding_at(_first_repeat(trail, fit.edits), "last visit for first", cause))
    elif len(unlearned) > 1 and not theory.n and _only_openings(trail, fit):
        reading.remarks.append("It leaves out each episode's first step, and learns that entry from its later visits.")
    elif len(unlearned) > 1:
        which = "the last steps of an episode" if theory.n else "some steps"
        cause = f"No update is made for {which}: {len(unlearned):,} were left out."
        reading.blame_unlearned(unlearned[0], cause, trail.edits[edit].write.place)
    else:
        variables = Variables([trail.edits[each].write.variables for each in fit.edits])
        check_declared(reading, variables, fit.edits, fit.rates.alpha, np.full(len(fit.edits), theory.gamma))
    # First visits are told from every visit only by an episode that comes back to an entry.
    is_told = theory.visits != FIRST or _first_visits(trail) < len(trail.steps)
    if theory.n is None and not reading.mistakes and is_told:
        reading.remarks.append(f"It learns from {theory.visits}.")


def _judge_sums(reading: Reading, edit: int) -> None:
    trail, name = reading.trail, reading.trail.table.name
    cause = "Its table holds the sums of the returns. Dividing them by the visits is not checked."
    if not (trail.layout.width and trail.said(GREEDY)):
        reading.remarks.append(cause)
    elif (
        suggests(name, "sums")
        or trail.ever_said(r"\] */|/ *\(?\w+\[")
        or not trail.said(rf"max\(.*\b{re.escape(name)}\b")
    ):
        reading.doubts.append(trail.finding_at(edit, "sums of returns", cause))
    else:
        reading.blame(edit, "sums of returns", "It chooses by the sums of the returns, where their means belong.")


def _only_openings(trail: Trail, fit: Fit) -> bool:
    """Whether all that is left out is one visit an episode to a fixed start, whose other returns are as good."""
    entry, once = trail.entry[fit.unlearned[0]], len(set(trail.episode[fit.unlearned])) == len(fit.unlearned)
    return once and set(trail.entry[[*fit.unlearned, trail.start[-1]]]) == {entry} and entry in trail.edit_entry


def _first_repeat(trail: Trail, edits: Ints) -> int:
    """The first edit of an entry that its episode visited more than once."""
    for edit in edits.tolist():
        step = trail.edit_step[edit]
        if (trail.entry[trail.start[step] : step + 1] == trail.edit_entry[edit]).sum() > 1:
            return edit
    return int(edits[0])
