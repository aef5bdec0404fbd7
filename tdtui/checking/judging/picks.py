"""A program's choices of action, each with the values that it was made from."""

import ast
import re
from typing import Any, NamedTuple

import numpy as np

from tdtui.base.text import number, percent
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.surprise import HINT, PROOF, STRONG, surprise
from tdtui.checking.record import Place, declares, suggests, syntax_of
from tdtui.worlds.dynamics import Flags, Floats, Ints

# Code that a finding points at, or that gives a program the benefit of the doubt.
COIN = r"^(?!def ).*((rand|uniform).*[<>]|[<>].*(rand|uniform)|binomial)"
GREEDY = r"arg(max|min)|\bmax\(|\bmin\(|idxmax|amax"
DRAW = r"randint|randrange|choice|sample|integers"
CHANCE = f"rand|uniform|rng|shuffle|{DRAW}"
NOISE = r"argmax\(.*\+.*rand"
GRADED = rf"exp\(|softmax|boltz|randn|normal\(|noise|sqrt|ucb|argmax\(.*(where\(|/ *\(?\w+\[)|{NOISE}"
COUNTS = r"\bn\w*\[|count|visit"
ENOUGH_DRAWS = 40


def compared(name: str) -> str:
    name = re.escape(name)
    return rf"[<>].*\b{name}\b|\b{name}\b.*[<>]"


def branches(place: Place, name: str) -> tuple[str, str]:
    """What the code does with that chance, and otherwise, as far as it is plain: "draws", "greedy" or ""."""

    def kind(branch: Any) -> str:
        code = ast.unparse(branch)
        return "greedy" if re.search(f"{GREEDY}|best|greedy|max", code) else "draws" if re.search(DRAW, code) else ""

    for node in ast.walk(syntax_of(place.file)):
        match node:
            case ast.If(ast.Compare(left, [sign], [right])) | ast.IfExp(ast.Compare(left, [sign], [right])):
                sides = [ast.unparse(each).rpartition(".")[2] == name for each in (left, right)]
                if node.test.lineno == place.line and any(sides):
                    kinds = kind(node.body), kind(node.orelse)
                    return kinds if sides[1] == isinstance(sign, ast.Lt | ast.LtE) else kinds[::-1]
    return "", ""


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
        nudged_at = trail.nudged_at
        self.own_steps = slice(nudged_at and max(1, nudged_at - trail.first_step))
        """Those taken with the program's own epsilon."""
        steps = np.flatnonzero(trail.chosen & (trail.entry >= 0))
        is_learning = np.all([each.values > 0 for each in trail.variables.declared("alpha")], 0)
        steps = steps[(steps > 0) & np.broadcast_to(is_learning, len(trail.steps))[steps]]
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
        self._take(picks.keep(clear))
        self.masked = not trail.masks and (trail.masked or self._keeps_from_actions())
        if self.masked and (free := clear & tried.all(1)).sum() >= 10 * ENOUGH_DRAWS:
            # Where every action has been taken, none is ruled out.
            self._take(picks.keep(free))
            self.masked = False
        self.exploits = max(each.favours(each.best, each.open & ~each.best) for each in (self.all, self.tried))
        tossed = {name for place in trail.said(COIN) for name in place.words}
        named = trail.variables.where(lambda name: suggests(name, "epsilon") or name in tossed, -0.5, 1.5)
        # The random number that epsilon is compared with goes up and down.
        steady = (each for each in named if min((np.diff(each.values) * way > 0).mean() for way in (1, -1)) < 0.05)
        self.related = [each._replace(values=each.values.clip(0, 1)) for each in steady]
        self.named = [each for each in self.related if suggests(each.name, "epsilon")]
        self.declared = [each for each in self.related if declares(f"{each.name}_epsilon", "epsilon")]
        self.looks_up = any(place not in trail.writers for place in trail.said(rf"{GREEDY}|sort|best|>=? *\w*max"))
        self.looks_up &= not trail.said(rf"argmin\(.*({COUNTS})")
        """Whether it seems to search for the best action as it goes, and for no other."""
        if trail.said(GRADED):
            # A program that explores by softmax or by noise may have an epsilon left over from before.
            self.declared = [each for each in self.declared if trail.said(compared(each.name))]
        self.declared.sort(key=lambda each: (each.name not in tossed, each.constant))

    def _take(self, picks: Picks) -> None:
        self.all, self.telling = picks, picks.keep((picks.open & ~picks.best).sum(1) > 0)
        self.explored = ~self.telling.among(self.telling.best)
        self.share = 1 - self.telling.best.sum(1) / self.telling.open.sum(1)
        """The chance that a random action is not a best one."""

    def _keeps_from_actions(self) -> bool:
        """Whether some state's many random actions leave out one that is drawn in others."""
        trail, drawn = self.trail, self.telling.keep(self.explored)
        draws, tries = np.zeros((2, len(trail.rows), len(trail.columns)))
        np.add.at(draws, (trail.row[drawn.steps], drawn.chosen), 1)
        np.add.at(tries, (trail.row, trail.column), 1)
        return bool(((tries[draws.sum(1) > 10 * len(trail.columns)] == 0) & draws.any(0)).any())

    def proved(self, evidence: float) -> bool:
        """A hint that falls short of proof keeps the program watched."""
        self.reading.settled &= not HINT < evidence <= PROOF or bool(self.reading.mistakes)
        return evidence > PROOF

    def blame(self, kind: str, cause: str, numbers: str, step: int, *clues: str) -> None:
        """Points at the last line before the step that looks like the culprit."""
        trail = self.trail
        paths = [trail.steps[at].lines for at in (step - 1, *self.all.steps - 1) if at >= 0]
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
        trail, step = self.trail, picks.steps[at]
        values = ", ".join(number(value, 3) for value in trail.summed(trail.row[[step]], trail.moment[step])[0, :9])
        return f"With values [{values}] it took action {trail.action(picks.chosen[at])}."

    def blame_epsilon(self, kind: str, cause: str, showing: Flags, *clues: str) -> None:
        """Sets the declared epsilon beside the measured one. `showing` are the telling choices that are suspect."""
        epsilon, steps = self.declared[0], self.telling.steps
        declared, measured = number(epsilon.values[steps].mean(), 2), percent(round(self.measured, 2))
        numbers = f"With {epsilon.name} about {declared}, {measured} of its choices looked random."
        self.blame(kind, cause, numbers, steps[np.argmax(showing)], *clues)
