"""Judges how a program chooses its actions.

Every sound way to explore takes the best action at least as often as any other. The tests rest on that, and on
the epsilon that the program declares.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdtui.base.text import number, percent
from tdtui.checking.judging.rates import decay_of
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.surprise import HINT, PROOF, STRONG, surprise
from tdtui.checking.judging.trail import Trail
from tdtui.checking.judging.variables import Variable
from tdtui.checking.record import declares, suggests
from tdtui.worlds.dynamics import Flags, Floats, Ints

# Code that a finding points at, or that gives a program the benefit of the doubt.
COIN = r"(rand|uniform).*[<>]|[<>].*(rand|uniform)|binomial"
GREEDY = r"arg(max|min)|\bmax\(|\bmin\(|idxmax|amax"
DRAW = r"randint|randrange|choice|sample|integers"
GRADED = r"exp\(|softmax|boltz|randn|normal\(|noise|sqrt|ucb"
ENOUGH_DRAWS = 40


class Picks(NamedTuple):
    """Choices, each among the actions that are open to it."""

    steps: Ints
    values: Floats
    """Minus infinity where an action is not open."""
    chosen: Ints

    @property
    def open(self) -> Flags:
        return self.values > -np.inf

    @property
    def best(self) -> Flags:
        return self.values == self.values.max(1, keepdims=True)

    def among(self, actions: Flags) -> Flags:
        return actions[np.arange(len(self.chosen)), self.chosen]

    def keep(self, kept: Flags) -> "Picks":
        return Picks(self.steps[kept], self.values[kept], self.chosen[kept])

    def favours(self, these: Flags, those: Flags) -> float:
        """The evidence that one of these actions is taken more often than one of those."""
        these = these & ~those & self.open
        kept = self.among(these | those) & these.any(1) & those.any(1)
        return surprise(self.among(these)[kept], (these.sum(1) / (these | those).sum(1))[kept])


class Choices:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.trail = trail = reading.trail
        steps = np.flatnonzero(trail.training & (trail.entry >= 0))
        steps = steps[steps > 0]
        # An action may be chosen before the last update or after it. Only choices that this cannot affect count.
        values, before = (trail.summed(trail.row[steps], trail.moment[steps - back]) for back in (0, 1))
        if trail.masks:
            values, before = (np.where(trail.masks[0][steps], each, -np.inf) for each in (values, before))
        picks = Picks(steps, values, trail.column[steps])
        clear = (picks.best == picks._replace(values=before).best).all(1) & np.isfinite(values.max(1))
        first_try = np.full(len(trail.rows) * len(trail.columns), len(trail.steps))
        np.minimum.at(first_try, trail.entry[steps], steps)
        tried = first_try.reshape(len(trail.rows), -1)[trail.row[steps]] < steps[:, None]
        self.tried = picks._replace(values=np.where(tried, values, -np.inf)).keep(clear & picks.among(tried))
        """Choices among actions already taken in that state. No mask of the program's own can distort these."""
        self.masked = trail.masked and not trail.masks
        self.all = picks.keep(clear)
        self.telling = self.all.keep((self.all.open & ~self.all.best).sum(1) > 0)
        self.explored = ~self.telling.among(self.telling.best)
        self.share = 1 - self.telling.best.sum(1) / self.telling.open.sum(1)
        """The chance that a random action is not a best one."""
        self.exploits = max(each.favours(each.best, each.open & ~each.best) for each in (self.all, self.tried))
        tossed = {name for place in trail.said(COIN) for name in re.findall(r"\w+", place.code)}
        self.related = trail.variables.where(lambda name: suggests(name, "epsilon") or name in tossed)
        self.declared = trail.variables.where(
            lambda name: declares(name, "epsilon") or (name in tossed and declares(f"{name}_epsilon", "epsilon"))
        )
        self.declared.sort(key=lambda each: (each.name not in tossed, each.constant))

    def blame(self, kind: str, cause: str, numbers: str, step: int, *clues: str) -> None:
        """Points at the last line before the step that looks like the culprit."""
        trail = self.trail
        paths = [trail.steps[at].lines for at in (step - 1, *self.all.steps[:2000] - 1) if at >= 0]
        lines = [place for path in dict.fromkeys(paths) for place in reversed(path) if place not in trail.writers]
        place = next((place for clue in clues for place in lines if place.says(clue)), None)
        self.reading.mistakes.append(trail.finding(kind, cause, numbers, step, place))

    def misfit(self, epsilon: Floats) -> float:
        """The evidence against this epsilon. Some programs explore among all actions, and some among the others."""
        epsilon = epsilon[self.telling.steps]
        return max(surprise(self.explored, epsilon), surprise(~self.explored, 1 - epsilon * self.share))

    def keeps_to(self, epsilon: Floats) -> bool:
        """Whether it explores just so often, late as well as early."""
        epsilon, explored = epsilon[self.telling.steps], self.explored
        return any(
            all(
                max(surprise(explored[::way], chance[::way]), surprise(~explored[::way], 1 - chance[::way])) < STRONG
                for way in (1, -1)
            )
            for chance in (epsilon * self.share, epsilon)
        )

    @property
    def measured(self) -> float:
        return min(1.0, float(self.explored.sum() / self.share.sum())) if len(self.share) else 0.0

    def shown(self, picks: Picks, at: int) -> str:
        values = ", ".join(
            number(value, 3)
            for value in self.trail.summed(
                self.trail.row[picks.steps[at : at + 1]], self.trail.moment[picks.steps[at]]
            )[0][:9]
        )
        return (
            f"With values [{values}] it took action {', '.join(map(str, self.trail.column_names[picks.chosen[at]]))}."
        )


def judge_choices(reading: Reading, final: bool) -> None:
    """`final` says that no more will be seen: a program may begin with a long spell of random actions."""
    choices = Choices(reading)
    if not len(choices.all.steps):
        return
    _note_epsilon(choices)
    tests = (_by_argmin, _on_wrong_state, _reversed, _never_explores, _undrawn_action, _odd_coin)
    known = len(reading.mistakes)
    if any(test(choices) for test in tests):
        reading.settled |= len(reading.mistakes) > known
        return
    if choices.exploits < STRONG and not reading.mistakes:
        _never_exploits(choices, final)
    elif not (reading.mistakes or reading.doubts):
        _strays_from_epsilon(choices)
    reading.settled &= bool(reading.mistakes) or choices.explored.sum() >= ENOUGH_DRAWS


def _proved(choices: Choices, evidence: float) -> bool:
    choices.reading.settled &= not HINT < evidence <= PROOF or bool(choices.reading.mistakes)
    return evidence > PROOF


def _note_epsilon(choices: Choices) -> None:
    reading, trail = choices.reading, choices.trail
    steps = np.flatnonzero(trail.training)
    literals = [Variable("", np.full(len(trail.steps), each)) for each in trail.record.literals]
    candidates = choices.declared + choices.related
    if trail.said(COIN) and choices.explored.any():
        candidates += sorted(literals, key=lambda each: abs(each.first - choices.measured))[:1]
    flipped = [each._replace(values=1 - each.values) for each in candidates if trail.said(COIN)]
    fitting = next((each for each in candidates + flipped if choices.misfit(each.values) < STRONG), None)
    if choices.declared and (choices.masked or not len(choices.share)):
        fitting = choices.declared[0]
    if fitting is not None:
        reading.epsilons = fitting.values
        reading.settings["epsilon"] = float(f"{fitting.values[steps[0]]:.6g}")
        if decay := decay_of(fitting.values[steps], trail.episode[steps], steps):
            reading.decays["epsilon"] = decay
    elif trail.said(GRADED) and not trail.said(COIN):
        reading.remarks.append("It explores by softmax, by noise or by a bonus, so it has no epsilon.")
    elif len(choices.share) >= ENOUGH_DRAWS and not choices.masked:
        reading.settings["epsilon"] = float(f"{choices.measured:.2g}")
        reading.decays["epsilon"] = "measured from its choices"


def _by_argmin(choices: Choices) -> bool:
    picks = choices.tried
    worst = picks.values == np.where(picks.open, picks.values, np.inf).min(1, keepdims=True)
    if not _proved(choices, picks.favours(worst, picks.best)) or not choices.trail.said(
        r"argmin|min\(|argmax\(\s*-|sort"
    ):
        return False
    shows = picks.among(worst & ~picks.best)
    numbers = f"{choices.shown(picks, at := int(np.argmax(shows)))} It took the worst {shows.sum():,} times."
    cause = "The greedy choice takes the action with the smallest value; it should take the largest."
    choices.blame("argmin for argmax", cause, numbers, picks.steps[at], r"argmin|argmax\(\s*-", GREEDY)
    return True


def _on_wrong_state(choices: Choices) -> bool:
    trail, picks = choices.trail, choices.tried
    steps = picks.steps
    rivals = {
        "the state before": trail.row[steps - 1],
        "the episode's first state": trail.row[trail.start[steps]],
        "one fixed state": np.full(len(steps), trail.rows.get((0,), trail.row[0])),
    }
    for name, rows in rivals.items():
        for back in (1, 0):
            favourite = trail.summed(rows, trail.moment[steps - back]).argmax(1)
            theirs = np.arange(len(trail.columns)) == favourite[:, None]
            if picks.among(theirs).sum() > picks.among(picks.best).sum() and _proved(
                choices, picks.favours(theirs, picks.best)
            ):
                at = int(np.argmax(picks.among(theirs & ~picks.best)))
                cause = (
                    f"The greedy choice looks at the values of {name}, not at those of the state that the agent is in."
                )
                choices.blame("greedy on the wrong state", cause, choices.shown(picks, at), steps[at], GREEDY)
                return True
    return False


def _reversed(choices: Choices) -> bool:
    if not choices.declared or choices.masked or any(choices.misfit(each.values) < PROOF for each in choices.declared):
        return False
    epsilon = choices.declared[0]
    if not choices.keeps_to(1 - epsilon.values) or not (choices.explored.any() or choices.trail.said(COIN)):
        return False
    if epsilon.first >= 0.5 and epsilon.values[-1] >= epsilon.first:
        choices.reading.remarks.append(f"Its {epsilon.name} is the chance of the greedy action, not of a random one.")
        return False
    if choices.exploits < STRONG:
        return False
    wrong_way = choices.explored if epsilon.first < 0.5 else ~choices.explored
    step = choices.telling.steps[np.argmax(wrong_way)]
    cause = (
        f"It explores with chance 1 - {epsilon.name}, and is greedy with chance {epsilon.name}: "
        "the test is the wrong way round."
    )
    mean = epsilon.values[choices.telling.steps].mean()
    numbers = (
        f"With {epsilon.name} about {number(mean, 2)}, "
        f"{percent(round(choices.measured, 2))} of its choices were random."
    )
    choices.blame(
        "epsilon the wrong way round",
        cause,
        numbers,
        step,
        rf"[<>].*\b{epsilon.name}\b|\b{epsilon.name}\b.*[<>]",
        epsilon.name,
    )
    return True


def _never_explores(choices: Choices) -> bool:
    picks, trail, reading = choices.all, choices.trail, choices.reading
    if choices.explored.any():
        return False
    always_first = bool((picks.chosen == picks.values.argmax(1)).all())
    share = 1 - 1 / picks.open.sum(1) if always_first else 1 - picks.best.sum(1) / picks.open.sum(1)
    numbers = f"All {len(picks.steps):,} choices were greedy."
    promised = [each for each in choices.declared if each.values.any() and each.first < 1.01]
    if promised:
        # Epsilon may also be the chance of the greedy action.
        least = np.min(
            [
                np.minimum(each.values, 1 - each.values) if each.constant and each.first < 1 else each.values
                for each in promised
            ],
            0,
        )
        if not _proved(choices, surprise(np.ones(len(share), np.bool_), 1 - least[picks.steps] * share)):
            reading.settled = False
            return False
        cause = f"It never takes a random action, though {promised[0].name} is {number(promised[0].first)}."
    elif len(picks.steps) < 10 * ENOUGH_DRAWS:
        return False
    elif _starts_high(trail) or not always_first or trail.said(GRADED):
        reading.remarks.append("It is always greedy, so only its starting values and its ties make it explore.")
        return True
    else:
        cause = "It never takes a random action, so it keeps to whatever first looked best."
    choices.blame("never exploring", cause, numbers, picks.steps[0], COIN, GREEDY)
    if not choices.declared and len(set(picks.chosen.tolist())) == len(trail.columns) and trail.reward.mean() < 0:
        doubt = reading.mistakes.pop()
        reading.doubts.append(
            replace(doubt, cause=f"{cause} That may be meant: with negative rewards, starting at 0 is optimistic.")
        )
    return True


def _starts_high(trail: Trail) -> bool:
    return bool(np.nanmedian(trail.values(trail.row, 0)) > 0)


def _undrawn_action(choices: Choices) -> bool:
    """An action that is worth as much as another is drawn at least as often."""
    trail, picks = choices.trail, choices.tried if choices.masked else choices.all
    actions = np.arange(len(trail.columns))
    for greedy in (picks.best, actions == picks.values.argmax(1)[:, None]):
        for action in actions[: getattr(getattr(trail.record.env, "action_space", None), "n", None)]:
            lesser = picks.open & ~greedy & (picks.values <= picks.values[:, [action]])
            draws = picks.among(lesser) & lesser[:, action]
            if (picks.chosen[draws] == action).any() or len(set(picks.chosen[draws].tolist())) == 0:
                continue
            if _proved(choices, surprise(np.ones(draws.sum(), np.bool_), 1 - 1 / lesser[draws].sum(1))):
                name = ", ".join(map(str, trail.column_names[action]))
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
    clue = rf"(randn|randint|normal)\([^()]*\)\s*[<>]=?\s*[\w.]*\b{epsilon.name}\b"
    if not choices.trail.said(clue) or not _proved(choices, choices.misfit(epsilon.values)):
        return False
    cause = (
        f"{epsilon.name} is compared with a draw that is not uniform between 0 and 1, "
        "so it is not the chance of exploring."
    )
    numbers = (
        f"With {epsilon.name} {number(epsilon.first)}, "
        f"{percent(round(choices.measured, 2))} of its choices were random."
    )
    choices.blame(
        "epsilon against the wrong draw", cause, numbers, choices.telling.steps[np.argmax(choices.explored)], clue
    )
    return True


def _strays_from_epsilon(choices: Choices) -> None:
    """It has lately been far less greedy than its epsilon allows, in no way that is checked."""
    trail = choices.trail
    if not choices.declared or choices.masked or trail.said(GRADED) or trail.layout.twins or not trail.said(COIN):
        return
    most = np.max([each.values for each in choices.declared], 0)
    for picks in (choices.all, choices.tried):
        late = picks.keep(picks.steps > 0.75 * len(trail.steps))
        if surprise(~late.among(late.best), 2 * most[late.steps] + 0.1) < PROOF:
            return
    epsilon = choices.declared[0]
    cause = f"Its updates are right, but it leaves the best action far more often than {epsilon.name} allows."
    numbers = (
        f"With {epsilon.name} {number(epsilon.first)}, "
        f"{percent(round(choices.measured, 2))} of its choices looked random."
    )
    choices.blame("not greedy enough", cause, numbers, choices.telling.steps[np.argmax(choices.explored)], GREEDY)
    choices.reading.doubts.append(choices.reading.mistakes.pop())
    choices.reading.settled = False


def _never_exploits(choices: Choices, final: bool) -> None:
    trail, reading, picks = choices.trail, choices.reading, choices.telling
    reading.settled = False
    falling = any(each.values[-1] < each.first and choices.misfit(each.values) < STRONG for each in choices.related)
    falling |= bool(trail.record.decays - trail.record.ran) and not trail.record.finished
    graded = bool(trail.said(GRADED))
    # The evidence that it is greedy less than one time in ten.
    evidence = surprise(choices.explored, 0.9 * choices.share)
    if final and evidence > PROOF and not (falling or graded or choices.masked):
        cause = "It takes the best action no more often than any other, so it never uses what it has learned."
        if choices.declared:
            cause += f" {choices.declared[0].name} is {number(choices.declared[0].values[-1])} to the end."
        numbers = f"It took a worse action in {choices.explored.sum():,} of {len(picks.steps):,} choices."
        choices.blame("never exploiting", cause, numbers, picks.steps[np.argmax(choices.explored)], COIN, DRAW)
    elif graded:
        reading.remarks.append("Its values were too close together to show that it prefers the larger ones.")
    elif not reading.doubts:
        reading.doubt(
            "greedy choice not seen",
            "Its updates are right, but its choices were still too random to check the greedy one.",
        )
