"""Judges a program that seems never to explore, or never to exploit."""

import ast
import linecache
import re

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.epsilon import is_changing
from tdtui.checking.judging.picks import CHANCE, COIN, DRAW, ENOUGH_DRAWS, GRADED, GREEDY, NOISE, Choices, compared
from tdtui.checking.judging.surprise import PROOF, STRONG, surprise
from tdtui.checking.judging.trail import Trail
from tdtui.checking.judging.variables import Variable
from tdtui.checking.record import syntax_of
from tdtui.checking.watching.expressions import name_of
from tdtui.learning.definition import Aim
from tdtui.learning.methods import find_method

FEW_EPISODES, MANY_EPISODES = 10, 200
LEAST_EPSILON = 1e-3
"""A smaller one may be a tolerance."""


def _is_fixed(choices: Choices) -> bool:
    """Whether a coin decides by one constant alone, with no warm-up and no schedule."""
    is_plain = not any(place.says(r"\bor\b|[<>].*[\[/(]") for place in choices.trail.said(COIN))
    return is_plain and any(each.constant for each in choices.declared[:1])


def may_be_anothers_epsilon(trail: Trail) -> bool:
    """Whether this learner tosses no coin, and the program has another."""
    return bool(trail.record.updates - trail.writers) and not trail.ever_said(COIN)


def _has_stalled(choices: Choices) -> bool:
    """Whether its epsilon, worked out each episode from itself and constants, has come to rest near 1."""
    trail, late = choices.trail, slice(len(choices.trail.steps) // 2, None)
    decays = trail.record.decays & trail.lines_between_steps
    if len(decays) != 1 or trail.record.decays - trail.record.ran or trail.nudged_at or not choices.declared:
        return False
    epsilon, decay = choices.declared[0], decays.pop()
    used = trail.variables.where(decay.words.__contains__, -np.inf, np.inf)
    is_closed = decay.says(rf"=.*\b{epsilon.name}\b") and not decay.says(r"(?<!exp|max|min)\b\(|\[|\bif\b")
    runs = {step.episode for step in trail.steps[late] if decay in step.lines}
    rests = len(runs) >= FEW_EPISODES and all(np.ptp(each.values[late]) < 1e-12 for each in used)
    is_high = epsilon.values[-1] > 0.9 and choices.keeps_to(epsilon.values)
    return is_closed and rests and is_high and not epsilon.constant


def never_explores(choices: Choices) -> bool:
    picks, trail, reading = choices.all, choices.trail, choices.reading
    never = "It never takes a random action"
    promised = [each for each in choices.declared if np.median(each.values) > 0]
    # A dict that grows has only the actions that were taken.
    if picks.open.sum(1).max() == 1 and not (promised and trail.grows):
        return True
    if choices.explored.any():
        # Exploring starts are a method of their own, unless an epsilon promises more.
        picks = picks.keep(picks.steps != trail.start[picks.steps])
        never += " after an episode's first"
        if not (promised and trail.ever_said(COIN) and picks.among(picks.best).all()):
            return False
    always_first = bool((picks.chosen == picks.values.argmax(1)).all())
    share = 1 - 1 / picks.open.sum(1) if always_first else 1 - picks.best.sum(1) / picks.open.sum(1)
    if promised:
        # Epsilon may also be the chance of the greedy action.
        flipped = [1 - each.values for each in promised if each.constant and each.first < 1]
        least = np.min([each.values for each in promised] + flipped, 0)
        if not choices.proved(surprise(np.ones(len(share), np.bool_), 1 - least[picks.steps] * share)):
            reading.settled = False
            return False
        cause = f"{never}, though {promised[0].name} is {number(promised[0].first)}."
    elif len(picks.steps) < 10 * ENOUGH_DRAWS or (trail.ever_said(CHANCE) and not (trail.edits or always_first)):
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


def _is_never_read(epsilon: Variable, trail: Trail) -> bool:
    nodes = (node for file in {place.file for place in trail.record.ran} for node in ast.walk(syntax_of(file)))
    read = {
        node.value if isinstance(node, ast.Constant) else name_of(node)
        for node in nodes
        if isinstance(getattr(node, "ctx", node), ast.Load | ast.Constant)
    }
    return LEAST_EPSILON <= epsilon.first < 1 and epsilon.name.isidentifier() and epsilon.name not in read


def never_exploits(choices: Choices, final: bool) -> None:
    trail, reading, picks = choices.trail, choices.reading, choices.telling
    graded = bool(trail.said(GRADED))
    # The evidence that it is greedy less than one time in ten.
    evidence = surprise(choices.explored, 0.9 * choices.share)
    off_policy = reading.method is not None and find_method(reading.method).converges_to is Aim.OPTIMAL
    # A coin may be the world's, another learner's or an evaluation's.
    code = linecache.getlines(trail.steps[0].place.file)
    draws = "".join(line for line in code if re.search(r"rand|uniform|\bp\b", line))
    tossed = any(re.search(compared(each.name), draws) for each in choices.named if each.first >= LEAST_EPSILON)
    evaluating = {place for at in np.flatnonzero(~trail.training) for place in trail.steps[at].lines}
    tossed &= not (may_be_anothers_epsilon(trail) or any(place.says(COIN) for place in evaluating))
    improves = trail.ever_said(rf"^(?!print\(|[\w.]+\.append\().*({GREEDY})") - trail.writers
    means_to = graded or tossed or (trail.said(COIN) and (choices.named or (improves and not trail.record.inline)))
    is_unused = off_policy and any(_is_never_read(each, trail) for each in choices.declared)
    if is_unused and evidence > STRONG and not (means_to or choices.looks_up or reading.doubts):
        cause = f"No line reads {choices.declared[0].name}, and it never looks for the best action: it only draws."
        choices.blame_epsilon("never exploiting", cause, choices.explored, DRAW)
        reading.settled = True
        return
    if not means_to and (not improves or (off_policy and evidence > STRONG)):
        learns = "the best values all the same" if off_policy else "the values of doing so"
        reading.remarks.append(f"It acts without regard to its values, and its method learns {learns}.")
        return
    reading.settled &= bool(reading.doubts)
    # Epsilon mostly falls by episodes, and the first of those can be very long.
    whole = trail.record.ended or trail.table.until or (trail.episode[-1] >= MANY_EPISODES and _is_fixed(choices))
    stays_at_one = any(each.values.min() >= 1 and choices.keeps_to(each.values) for each in choices.declared[:1])
    stalled = _has_stalled(choices)
    proved = evidence > PROOF or ((stays_at_one or stalled) and choices.explored.sum() >= ENOUGH_DRAWS // 4)
    by_policy = trail.said(COIN) and not (choices.looks_up or stays_at_one) and choices.declared
    excused = reading.doubts or graded or choices.masked or by_policy
    is_trial = trail.episode[-1] < FEW_EPISODES and len(trail.record.decays) > 1
    is_over = final and whole and not (is_changing(choices) or is_trial)
    if (is_over or stalled) and proved and not excused:
        reading.settled = True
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
