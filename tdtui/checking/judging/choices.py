"""Judges how a program chooses its actions.

Every sound way to explore takes the best action at least as often as any other. The tests rest on that, and on
the epsilon that the program declares.
"""

from itertools import product

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.epsilon import (
    adopt_epsilon,
    find_telling_epsilon,
    is_reversed,
    note_epsilon,
    odd_coin,
    strays_from_epsilon,
)
from tdtui.checking.judging.extremes import never_exploits, never_explores
from tdtui.checking.judging.picks import CHANCE, COUNTS, DRAW, ENOUGH_DRAWS, GREEDY, Choices
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.surprise import HINT, STRONG, surprise
from tdtui.checking.report import Finding


def judge_choices(reading: Reading, final: bool) -> None:
    """`final` says that no more will be seen: a program may begin with a long spell of random actions."""
    choices = Choices(reading)
    if not len(choices.all.steps):
        return
    note_epsilon(choices)
    tests = (_by_argmin, _on_wrong_state, is_reversed, never_explores, _undrawn_action, odd_coin)
    known = len(reading.mistakes)
    find_telling_epsilon(choices)
    if any(test(choices) for test in tests):
        if len(reading.mistakes) > known:
            reading.settled = True
            adopt_epsilon(choices, next(iter(choices.declared), None))
        return
    if choices.exploits < STRONG and not reading.mistakes:
        never_exploits(choices, final)
    elif not (reading.mistakes or reading.doubts):
        strays_from_epsilon(choices)
        _expects_another_policy(choices)
    reading.settled &= bool(reading.mistakes) or choices.explored.sum() >= ENOUGH_DRAWS


def _by_argmin(choices: Choices) -> bool:
    picks = choices.tried
    worst = picks.values == np.where(picks.open, picks.values, np.inf).min(1, keepdims=True)
    clue = rf"^(?!.*({COUNTS})).*(argmin|min\(|argmax\(\s*-|sort(?!.*(\[:|\[-1|revers)))"
    if not choices.proved(picks.favours(worst, picks.best)) or not choices.trail.said(clue):
        return False
    if _minimises(choices.reading):
        return True
    shows = picks.among(worst & ~picks.best)
    numbers = f"{choices.shown(picks, at := int(np.argmax(shows)))} It took the worst {shows.sum():,} times."
    cause = "The greedy choice takes the action with the smallest value; it should take the largest."
    choices.blame("argmin for argmax", cause, numbers, picks.steps[at], r"argmin|argmax\(\s*-", GREEDY)
    return True


def _minimises(reading: Reading) -> bool:
    """Whether it may mean to: the smallest values are the best where they are costs."""
    trail, kinds = reading.trail, {each.kind for each in reading.mistakes + reading.doubts}
    costs, all_paid = (
        bool(trail.said(r"cost|\bloss\b")),
        (trail.reward > 0).all() and not getattr(trail.record.env, "spec", None),
    )
    aims_low = "min for max" in kinds or ("fits no rule" in kinds and len(trail.said(r"min\(")) > 1)
    if not (costs or all_paid or aims_low):
        return False
    for findings in (reading.mistakes, reading.doubts):
        findings[:] = [
            each for each in findings if each.kind != "min for max" and "The reward is subtracted" not in each.cause
        ]
    cause = "It seeks the smallest values throughout, which is right where they are costs."
    reading.worked = {}
    if costs:
        reading.remarks.append(cause)
    else:
        reading.doubts.append(Finding("costs or rewards", cause))
    return True


def _on_wrong_state(choices: Choices) -> bool:
    trail, picks = choices.trail, choices.tried
    steps, actions = picks.steps, np.arange(len(trail.columns))
    rivals = {
        "the state before": trail.row[steps - 1],
        "the episode's first state": trail.row[trail.start[steps]],
        "one fixed state": np.full(len(steps), trail.rows.get((0,), trail.row[0])),
    }
    # A program may act by a policy or a copy that it brings up to date only now and then.
    earlier = actions == trail.summed(trail.row[steps], trail.moment[trail.start[steps]]).argmax(1)[:, None]
    explained = max(picks.among(picks.best).sum(), picks.among(earlier).sum())
    for (name, rows), back in product(rivals.items(), (1, 0)) if choices.looks_up else ():
        theirs = actions == trail.summed(rows, trail.moment[steps - back]).argmax(1)[:, None]
        ahead = picks.among(theirs).sum() > explained
        # One that explores among the other actions alone takes any of them more often than the best.
        stands_out = len(actions) < 3 or picks.favours(theirs & ~picks.best, picks.open & ~theirs & ~picks.best) > HINT
        if ahead and stands_out and choices.proved(picks.favours(theirs, picks.best)):
            at = int(np.argmax(picks.among(theirs & ~picks.best)))
            cause = f"The greedy choice looks at the values of {name}, not at those of the state that the agent is in."
            if (theirs == theirs[0]).all():
                cause = (
                    f"The greedy choice is always action {trail.action(theirs[0].argmax())}, whatever the values are."
                )
            choices.blame("greedy on the wrong state", cause, choices.shown(picks, at), steps[at], GREEDY)
            return True
    # Where neighbouring states have the same best action, it takes longer to see which state is looked at.
    before = trail.summed(trail.row[choices.all.steps - 1], trail.moment[choices.all.steps])
    theirs = (actions == before.argmax(1)[:, None]) & ~choices.all.best
    if not choices.reading.mistakes and choices.all.favours(choices.all.best, theirs) <= STRONG:
        choices.reading.settled = False
        choices.reading.is_vague |= choices.looks_up
    return False


def _undrawn_action(choices: Choices) -> bool:
    """An action that is worth as much as another is drawn at least as often."""
    trail, picks = choices.trail, choices.tried if choices.masked else choices.all
    if not trail.said(CHANCE):
        return False
    actions = np.arange(len(trail.columns))
    for greedy in (picks.best, actions == picks.values.argmax(1)[:, None]):
        for action in actions[: getattr(getattr(trail.record.env, "action_space", None), "n", None)]:
            lesser = picks.open & ~greedy & (picks.values <= picks.values[:, [action]])
            draws = picks.among(lesser) & lesser[:, action]
            if (picks.chosen[draws] == action).any() or not draws.any():
                continue
            if choices.proved(surprise(np.ones(draws.sum(), np.bool_), 1 - 1 / lesser[draws].sum(1))):
                name = trail.action(action)
                cause = f"Exploring never draws action {name}. The upper bound of numpy's randint is not included."
                numbers = f"It came up in none of {draws.sum():,} random choices."
                choices.blame("an action never drawn", cause, numbers, picks.steps[np.argmax(draws)], DRAW)
                return True
            choices.reading.settled = False
    return False


def _expects_another_policy(choices: Choices) -> None:
    """The plain mean of the next values is what only an agent that acts at random can expect."""
    reading, epsilons = choices.reading, choices.reading.epsilons
    if reading.takes_mean is None or not choices.proved(choices.exploits):
        return
    cause = "You took the plain mean of the next values. Each should count by the chance that its action is chosen."
    numbers = "" if epsilons is None else f"The best is chosen more often, with epsilon {number(epsilons[-1])}."
    reading.mistakes.append(choices.trail.finding_at(reading.takes_mean, "the wrong expectation", cause, numbers))
