"""Judges how a program chooses its actions.

Every sound way to explore takes the best action at least as often as any other. The tests rest on that, and on
the epsilon that the program declares.
"""

import linecache
import re
from itertools import product

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.picks import (
    CHANCE,
    COIN,
    COUNTS,
    DRAW,
    ENOUGH_DRAWS,
    GRADED,
    GREEDY,
    NOISE,
    Choices,
    compared,
    draws_below,
)
from tdtui.checking.judging.rates import decay_of
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.surprise import HINT, PROOF, STRONG, surprise
from tdtui.checking.judging.variables import Variable
from tdtui.checking.report import Finding
from tdtui.learning.definition import Aim
from tdtui.learning.methods import find_method

MANY_EPISODES = 200
BALANCED = 0.4


def judge_choices(reading: Reading, final: bool) -> None:
    """`final` says that no more will be seen: a program may begin with a long spell of random actions."""
    choices = Choices(reading)
    if not len(choices.all.steps):
        return
    _note_epsilon(choices)
    tests = (_by_argmin, _on_wrong_state, _reversed, _never_explores, _undrawn_action, _odd_coin)
    known = len(reading.mistakes)
    _find_telling_epsilon(choices)
    if any(test(choices) for test in tests):
        if len(reading.mistakes) > known:
            reading.settled = True
            _adopt_epsilon(choices, next(iter(choices.declared), None))
        return
    if choices.exploits < STRONG and not reading.mistakes:
        _never_exploits(choices, final)
    elif not (reading.mistakes or reading.doubts):
        _strays_from_epsilon(choices)
        _expects_another_policy(choices)
    reading.settled &= bool(reading.mistakes) or choices.explored.sum() >= ENOUGH_DRAWS


def _find_telling_epsilon(choices: Choices) -> None:
    """An agent may never leave its first action, and so meet no reward; or be too random to show its greedy choice."""
    trail, reading = choices.trail, choices.reading
    if not choices.declared or not 0 < (own := choices.declared[0].values[choices.own_steps][-1]) <= 1:
        return
    if reading.is_starved:
        chosen = trail.column[choices.own_steps].clip(0)
        is_chance_of_greedy = own >= 0.5 and np.bincount(chosen).max() > 0.8 * len(chosen)
        reading.telling_epsilon = 0.01 if is_chance_of_greedy else 1.0
    elif trail.nudged_at or (choices.exploits < STRONG and _is_changing(choices)):
        reading.telling_epsilon = BALANCED


def _is_changing(choices: Choices) -> bool:
    """Whether its epsilon has changed, or yet may."""
    trail, record = choices.trail, choices.trail.record
    moves = any(not each.constant and choices.misfit(each.values) < STRONG for each in choices.related)
    # A line that left it as it was may change it later, but only if something else in that line changes.
    counters = {each.name for each in trail.variables.where(lambda _: True, -np.inf, np.inf) if not each.constant}
    idle = record.decays & trail.lines_between_steps
    scheduled = record.decays - record.ran or any(counters & set(re.findall(r"\w+", place.code)) for place in idle)
    return moves or bool(trail.nudged_at) or (bool(scheduled) and not record.finished)


def _is_fixed(choices: Choices) -> bool:
    """Whether a coin decides by one constant alone, with no warm-up and no schedule."""
    is_plain = not any(place.says(r"\bor\b|[<>].*[\[/(]") for place in choices.trail.said(COIN))
    return is_plain and any(each.constant for each in choices.declared[:1])


def _proved(choices: Choices, evidence: float) -> bool:
    choices.reading.settled &= not HINT < evidence <= PROOF or bool(choices.reading.mistakes)
    return evidence > PROOF


def _note_epsilon(choices: Choices) -> None:
    reading, trail = choices.reading, choices.trail
    literals = [Variable("", np.full(len(trail.steps), each)) for each in trail.record.literals]
    candidates = choices.declared + choices.related
    if trail.said(COIN) and choices.explored.any():
        candidates += sorted(literals, key=lambda each: abs(each.first - choices.measured))[:1]
    flipped = [each._replace(values=1 - each.values) for each in candidates if trail.said(COIN)]
    fitting = next((each for each in candidates + flipped if choices.misfit(each.values) < STRONG), None)
    if choices.declared and (choices.masked or not len(choices.share)):
        fitting = choices.declared[0]
    if fitting is not None:
        _adopt_epsilon(choices, fitting)
    elif trail.said(GRADED) and not trail.said(COIN):
        reading.remarks.append("It explores by softmax, by noise or by a bonus, so it has no epsilon.")
    elif len(choices.share) >= ENOUGH_DRAWS and not choices.masked:
        reading.settings["epsilon"] = float(f"{choices.measured:.2g}")
        reading.decays["epsilon"] = "measured from its choices"


def _adopt_epsilon(choices: Choices, epsilon: Variable | None) -> None:
    reading, steps = choices.reading, np.flatnonzero(choices.trail.training[choices.own_steps])
    if epsilon is not None and len(steps) and (choices.trail.nudged_at or np.inf) > choices.trail.first_step:
        reading.epsilons, reading.settings["epsilon"] = epsilon.values, float(f"{epsilon.values[steps[0]]:.6g}")
        reading.decays.pop("epsilon", None)
        if decay := decay_of(epsilon.values[steps], choices.trail.episode[steps], steps, 1e-12):
            reading.decays["epsilon"] = decay


def _by_argmin(choices: Choices) -> bool:
    picks = choices.tried
    worst = picks.values == np.where(picks.open, picks.values, np.inf).min(1, keepdims=True)
    clue = rf"^(?!.*({COUNTS})).*(argmin|min\(|argmax\(\s*-|sort)"
    if not _proved(choices, picks.favours(worst, picks.best)) or not choices.trail.said(clue):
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
    costs = bool(reading.trail.said("cost"))
    kinds = {each.kind for each in reading.mistakes + reading.doubts}
    if not (costs or "min for max" in kinds or ("fits no rule" in kinds and len(reading.trail.said(r"min\(")) > 1)):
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
        if ahead and _proved(choices, picks.favours(theirs, picks.best)):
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
    theirs = (before == before.max(1, keepdims=True)) & ~choices.all.best
    choices.reading.settled &= bool(choices.reading.mistakes) or choices.all.favours(choices.all.best, theirs) > STRONG
    return False


def _reversed(choices: Choices) -> bool:
    if not choices.declared or choices.masked or any(choices.misfit(each.values) < PROOF for each in choices.declared):
        return False
    epsilon = choices.declared[0]
    if not choices.keeps_to(1 - epsilon.values) or not (choices.explored.any() or choices.trail.said(COIN)):
        return False
    last = epsilon.values[choices.own_steps][-1]
    to_come = choices.trail.record.decays - choices.trail.record.ran
    is_raised = any(place.says(r"^(?!.*(max\(|-=|decay)).*([+*]|min\()") for place in to_come)
    if last > epsilon.first or (last == epsilon.first and is_raised) or last == epsilon.first >= 0.5:
        choices.reading.remarks.append(f"Its {epsilon.name} is the chance of the greedy action, not of a random one.")
        return False
    if choices.exploits < STRONG or any(draws_below(place, epsilon.name) for place in choices.trail.said(COIN)):
        return False
    wrong_way = choices.explored if epsilon.first < 0.5 else ~choices.explored
    name = epsilon.name
    cause = f"It explores with chance 1 - {name}, and is greedy with chance {name}: the test is the wrong way round."
    clues = f"^(?=.*({COIN})).*({compared(name)})", compared(name), re.escape(name)
    choices.blame_epsilon("epsilon the wrong way round", cause, wrong_way, *clues)
    return True


def _never_explores(choices: Choices) -> bool:
    picks, trail, reading = choices.all, choices.trail, choices.reading
    never = "It never takes a random action"
    promised = [each for each in choices.declared if np.median(each.values) > 0]
    if choices.explored.any():
        # Exploring starts are a method of their own, unless an epsilon promises more.
        picks = picks.keep(picks.steps != trail.start[picks.steps])
        never += " after an episode's first"
        tosses = any(place.says(COIN) for place in trail.lines_between_steps)
        if not (promised and tosses and picks.among(picks.best).all()):
            return False
    always_first = bool((picks.chosen == picks.values.argmax(1)).all())
    share = 1 - 1 / picks.open.sum(1) if always_first else 1 - picks.best.sum(1) / picks.open.sum(1)
    if promised:
        # Epsilon may also be the chance of the greedy action.
        flipped = [1 - each.values for each in promised if each.constant and each.first < 1]
        least = np.min([each.values for each in promised] + flipped, 0)
        if not _proved(choices, surprise(np.ones(len(share), np.bool_), 1 - least[picks.steps] * share)):
            reading.settled = False
            return False
        cause = f"{never}, though {promised[0].name} is {number(promised[0].first)}."
    elif len(picks.steps) < 10 * ENOUGH_DRAWS or (trail.said(CHANCE) and not (trail.edits or always_first)):
        return False
    elif always_first and trail.said(NOISE) and (picks.best.sum(1) > 1).sum() >= ENOUGH_DRAWS:
        cause = "Its noise never even breaks a tie: one number is added to every action. Each needs its own."
    elif trail.said(GRADED):
        return True
    elif trail.edits and (_is_optimistic(choices) or not (always_first or choices.declared)):
        reading.remarks.append("It is always greedy, so only its starting values and its ties make it explore.")
        return True
    else:
        cause = f"{never}, so it keeps to whatever first looked best."
    numbers = f"All {len(picks.steps):,} choices were greedy."
    choices.blame("never exploring", cause, numbers, picks.steps[0], COIN, GREEDY)
    return True


def _is_optimistic(choices: Choices) -> bool:
    """Whether trying an action lowers its value, so that a greedy agent tries the others.

    Starting at 0 can do that by accident, and excuses only a program that has no epsilon to switch off.
    """
    trail = choices.trail
    firsts = np.unique(trail.edit_entry, return_index=True)[1]
    # What a dict's `get` gave is not known, but the first value written is near it.
    new = trail.new[firsts]
    old = np.where(np.isnan(trail.old[firsts]), new, trail.old[firsts])
    meant = bool(old.any()) or not choices.declared
    return len(firsts) > 0 and meant and bool(np.median(old) > 0 or np.mean(new < old) > 0.6)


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
            if _proved(choices, surprise(np.ones(draws.sum(), np.bool_), 1 - 1 / lesser[draws].sum(1))):
                name = trail.action(action)
                cause = f"Exploring never draws action {name}. The upper bound of numpy's randint is not included."
                numbers = f"It came up in none of {draws.sum():,} random choices."
                choices.blame("an action never drawn", cause, numbers, picks.steps[np.argmax(draws)], DRAW)
                return True
            choices.reading.settled = False
    return False


def _odd_coin(choices: Choices) -> bool:
    """Epsilon is compared with a number that is not uniform between 0 and 1."""
    if not choices.declared or choices.masked:
        return False
    epsilon = choices.declared[0]
    draw = r"(randn|randint|normal)\([^()]*\)"
    held = [place.code.partition("=")[0].strip() for place in choices.trail.said(rf"^\w+ *= *[\w.]*{draw} *$")]
    clue = rf"\b({'|'.join([draw, *held])})\s*[<>]=?\s*[\w.]*\b{re.escape(epsilon.name)}\b"
    if not choices.trail.said(clue):
        return False
    if not _proved(choices, choices.misfit(epsilon.values)):
        choices.reading.settled, choices.reading.telling_epsilon = False, choices.reading.telling_epsilon or BALANCED
        return False
    cause = f"{epsilon.name} is compared with a draw that is not uniform from 0 to 1, so it is no probability."
    choices.blame_epsilon("epsilon against the wrong draw", cause, choices.explored, clue)
    return True


def _strays_from_epsilon(choices: Choices) -> None:
    """It has lately been far less greedy than its epsilon allows, in no way that is checked."""
    trail = choices.trail
    if not choices.declared or choices.masked or trail.said(GRADED) or trail.layout.twins or not trail.said(COIN):
        return
    if not choices.looks_up:
        return
    most = np.max([each.values for each in choices.declared], 0)
    for picks in (choices.all, choices.tried):
        late = picks.keep(picks.steps > 0.75 * len(trail.steps))
        if surprise(~late.among(late.best), 2 * most[late.steps] + 0.1) < PROOF:
            return
    cause = f"Its updates are right, but it leaves the best action more often than {choices.declared[0].name} allows."
    choices.blame_epsilon("not greedy enough", cause, choices.explored, GREEDY)
    choices.reading.doubts.append(choices.reading.mistakes.pop())
    choices.reading.settled = False


def _expects_another_policy(choices: Choices) -> None:
    """The plain mean of the next values is what only an agent that acts at random can expect."""
    reading, epsilons = choices.reading, choices.reading.epsilons
    if reading.takes_mean is None or not _proved(choices, choices.exploits):
        return
    cause = "You took the plain mean of the next values. Each should count by the chance that its action is chosen."
    numbers = "" if epsilons is None else f"The best is chosen more often, with epsilon {number(epsilons[-1])}."
    reading.mistakes.append(choices.trail.finding_at(reading.takes_mean, "the wrong expectation", cause, numbers))


def _never_exploits(choices: Choices, final: bool) -> None:
    trail, reading, picks = choices.trail, choices.reading, choices.telling
    graded = bool(trail.said(GRADED))
    # The evidence that it is greedy less than one time in ten.
    evidence = surprise(choices.explored, 0.9 * choices.share)
    off_policy = reading.method is not None and find_method(reading.method).converges_to is Aim.OPTIMAL
    # A coin may be the world's, and an epsilon a tolerance.
    code = linecache.getlines(trail.steps[0].place.file)
    draws = "".join(line for line in code if re.search(r"rand|uniform|\bp\b", line))
    tossed = any(re.search(compared(each.name), draws) for each in choices.named if each.first >= 1e-3)
    means_to = graded or tossed or (trail.said(COIN) and (choices.named or not trail.record.inline))
    improves = any(place.says(GREEDY) for place in trail.lines_between_steps - trail.writers)
    if not means_to and (not improves or (off_policy and evidence > STRONG)):
        learns = "the best values all the same" if off_policy else "the values of doing so"
        reading.remarks.append(f"It acts without regard to its values, and its method learns {learns}.")
        return
    reading.settled &= bool(reading.doubts)
    # Epsilon mostly falls by episodes, and the first of those can be very long.
    whole = trail.record.finished or trail.table.until or (trail.episode[-1] >= MANY_EPISODES and _is_fixed(choices))
    stays_at_one = any(each.values.min() >= 1 and choices.keeps_to(each.values) for each in choices.declared[:1])
    proved = evidence > PROOF or (stays_at_one and choices.explored.sum() >= ENOUGH_DRAWS // 4)
    by_policy = trail.said(COIN) and not (choices.looks_up or stays_at_one) and choices.declared
    excused = reading.doubts or _is_changing(choices) or graded or choices.masked or by_policy
    if final and whole and proved and not excused:
        cause = "It takes the best action no more often than any other, so it never uses what it has learned."
        if choices.declared:
            cause += f" {choices.declared[0].name} is {number(choices.declared[0].values[-1])} to the end."
        numbers = f"It took a worse action in {choices.explored.sum():,} of {len(picks.steps):,} choices."
        choices.blame("never exploiting", cause, numbers, picks.steps[np.argmax(choices.explored)], COIN, DRAW)
    elif graded:
        reading.remarks.append("Its values were too close together to show that it prefers the larger ones.")
    elif not reading.doubts:
        cause = "Its updates are right, but its choices were still too random to check the greedy one."
        reading.doubt("greedy choice not seen", cause)
