"""Finds a program's epsilon, and holds its choices to it."""

import re

import numpy as np

from tdtui.checking.judging.picks import COIN, ENOUGH_DRAWS, GRADED, GREEDY, Choices, branches, compared
from tdtui.checking.judging.rates import decay_of
from tdtui.checking.judging.surprise import PROOF, STRONG, surprise
from tdtui.checking.judging.trail import Trail
from tdtui.checking.judging.variables import Variable
from tdtui.checking.record import Place
from tdtui.checking.watching.loops import loops_round

BALANCED = 0.4


def find_telling_epsilon(choices: Choices) -> None:
    """An agent may never leave its first action, and so meet no reward; or be too random to show its greedy choice."""
    trail, reading = choices.trail, choices.reading
    if not choices.declared or not 0 < (own := choices.declared[0].values[choices.own_steps][-1]) <= 1:
        return
    if own == 1 and not is_changing(choices):
        return  # Another epsilon would show choices that it never makes.
    if reading.is_starved:
        chosen = trail.column[choices.own_steps].clip(0)
        is_chance_of_greedy = own >= 0.5 and np.bincount(chosen).max() > 0.8 * len(chosen)
        reading.telling_epsilon = 0.01 if is_chance_of_greedy else 1.0
    elif trail.nudged_at or (choices.exploits < STRONG and is_changing(choices)):
        reading.telling_epsilon = BALANCED


def is_changing(choices: Choices) -> bool:
    """Whether its epsilon has changed, or yet may."""
    trail, record = choices.trail, choices.trail.record
    moves = any(not each.constant and choices.misfit(each.values) < STRONG for each in choices.related)
    # A line that left it as it was may change it later, but only if something else in that line changes.
    names = {name for place in record.decays & trail.lines_between_steps for name in place.words}
    used = trail.variables.where(names.__contains__, -np.inf, np.inf)
    scheduled = record.decays - record.ran - _too_late(trail) or not all(each.constant for each in used)
    return moves or bool(trail.nudged_at) or (bool(scheduled) and not record.finished)


def _too_late(trail: Trail) -> set[Place]:
    """The decays that come after all its training, as one does that is indented too little."""
    loops = [loop for place in trail.table.callers for loop in loops_round(place)[::-1]]
    return {place for place in trail.record.decays if loops and loops[0].is_followed_by(place) and place.says("[-*/]")}


def note_epsilon(choices: Choices) -> None:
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
        adopt_epsilon(choices, fitting)
    elif trail.said(GRADED) and not trail.said(COIN):
        reading.remarks.append("It explores by softmax, by noise or by a bonus, so it has no epsilon.")
    elif len(choices.share) >= ENOUGH_DRAWS and not choices.masked:
        reading.settings["epsilon"] = float(f"{choices.measured:.2g}")
        reading.decays["epsilon"] = "measured from its choices"


def adopt_epsilon(choices: Choices, epsilon: Variable | None) -> None:
    reading, steps = choices.reading, np.flatnonzero(choices.trail.training[choices.own_steps])
    if epsilon is not None and len(steps) and (choices.trail.nudged_at or np.inf) > choices.trail.first_step:
        reading.epsilons, reading.settings["epsilon"] = epsilon.values, float(f"{epsilon.values[steps[0]]:.6g}")
        reading.decays.pop("epsilon", None)
        if decay := decay_of(epsilon.values[steps], choices.trail.episode[steps], steps, 1e-12):
            reading.decays["epsilon"] = decay


def is_reversed(choices: Choices) -> bool:
    if not choices.declared or not len(choices.explored):
        return False
    epsilon = choices.declared[0]
    ways = [branches(place, epsilon.name) for place in choices.trail.said(COIN)]
    if any(way[0] == "draws" for way in ways) or not choices.trail.said(rf"\b{re.escape(epsilon.name)}\b"):
        return False
    # Code that is plainly the wrong way round needs no proof from its choices, only that they agree.
    is_steady = choices.trail.episode[-1] >= 2 and not is_changing(choices)
    is_plain = ("greedy", "draws") in ways and epsilon.first < 0.5 and is_steady
    if not is_plain and (choices.masked or any(choices.misfit(each.values) < PROOF for each in choices.declared)):
        return False
    if not choices.keeps_to(1 - epsilon.values) or not (choices.explored.any() or choices.trail.said(COIN)):
        return False
    last = epsilon.values[choices.own_steps][-1]
    to_come = choices.trail.record.decays - choices.trail.record.ran
    is_raised = any(place.says(r"^(?!.*(max\(|-=|decay)).*([+*]|min\()") for place in to_come)
    if last > epsilon.first or (last == epsilon.first and is_raised) or last == epsilon.first >= 0.5:
        choices.reading.remarks.append(f"Its {epsilon.name} is the chance of the greedy action, not of a random one.")
        return False
    if choices.exploits < STRONG and not is_plain:
        return False
    wrong_way = choices.explored if epsilon.first < 0.5 else ~choices.explored
    name = epsilon.name
    cause = f"It explores with chance 1 - {name}, and is greedy with chance {name}: the test is the wrong way round."
    clues = f"^(?=.*({COIN})).*({compared(name)})", compared(name), re.escape(name)
    choices.blame_epsilon("epsilon the wrong way round", cause, wrong_way, *clues)
    return True


def odd_coin(choices: Choices) -> bool:
    """Epsilon is compared with a number that is not uniform between 0 and 1."""
    if not choices.declared or choices.masked:
        return False
    epsilon = choices.declared[0]
    draw = r"(randn|randint|normal)\([^()]*\)"
    held = [place.code.partition("=")[0].strip() for place in choices.trail.said(rf"^\w+ *= *[\w.]*{draw} *$")]
    clue = rf"\b({'|'.join([draw, *held])})\s*[<>]=?\s*[\w.]*\b{re.escape(epsilon.name)}\b"
    if not choices.trail.said(clue):
        return False
    if not choices.proved(choices.misfit(epsilon.values)):
        choices.reading.settled, choices.reading.telling_epsilon = False, choices.reading.telling_epsilon or BALANCED
        return False
    cause = f"{epsilon.name} is compared with a draw that is not uniform from 0 to 1, so it is no probability."
    choices.blame_epsilon("epsilon against the wrong draw", cause, choices.explored, clue)
    return True


def strays_from_epsilon(choices: Choices) -> None:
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
