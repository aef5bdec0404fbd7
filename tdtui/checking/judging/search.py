"""Searches for the formula, the next value and the settings that explain a program's one-step updates."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from tdtui.checking.judging import textbook
from tdtui.checking.judging.rates import Clues, Rates, close, commonest, fit_rates, tidy
from tdtui.checking.judging.slips import (
    FORMULAS,
    MISREADINGS,
    MISWEIGHINGS,
    RIGHT,
    TWIN_MISREADINGS,
    Formula,
    Misreading,
)
from tdtui.checking.judging.trail import Trail, earlier_equals
from tdtui.checking.judging.variables import Variables
from tdtui.checking.record import suggests
from tdtui.checking.watching.expressions import name_of
from tdtui.worlds.dynamics import Flags, Floats, Ints

SAMPLE = 150
MOST_CONSTANTS = 12


class Ahead(NamedTuple):
    """A way to value the next state: a method's own, or a misreading."""

    method: str
    masked: bool = False
    epsilon: Floats | None = None
    misreading: Misreading | None = None


class Theory(NamedTuple):
    formula: Formula
    ahead: Ahead
    gamma: Floats
    reward: Floats | None = None
    """What takes the place of the environment's reward."""


class Fit(NamedTuple):
    theory: Theory
    rates: Rates
    past_end: Flags
    """The updates that fit only if they value the state after the end."""

    @property
    def misfits(self) -> int:
        return int((~self.rates.fits).sum())


class Updates:
    """Edits that each belong to one step. An edit may be made in several statements, ending at `last`."""

    def __init__(self, trail: Trail, edits: Ints, last: Ints, steps: Ints) -> None:
        self.trail, self.edits, self.steps = trail, last, steps
        self.old, self.new, self.reward = trail.old[edits], trail.new[last], trail.reward[steps]
        self.terminal, twin = trail.terminal[steps], trail.edit_twin[edits]
        self.here = trail.values(trail.row[steps], edits, twin)
        self.next = trail.values(trail.next_row[steps], edits, twin)
        self.other = trail.values(trail.next_row[steps], edits, 1 - twin) if trail.layout.twins else None
        self.ahead_rows = self.next if self.other is None else np.hstack([self.next, self.other])
        self.variables = Variables([trail.edits[edit].write.variables for edit in last])
        learned = np.where(trail.updated, trail.entry, -1), np.where(trail.updated, trail.row, -1)
        visits = [earlier_equals(keys)[steps] + 1 for keys in learned]
        if trail.layout.twins:
            visits.append(earlier_equals(2 * trail.edit_entry + trail.edit_twin)[edits] + 1)
        self.clues = Clues(self.variables.step_sizes(), visits, trail.edit_entry[edits], trail.precision, trail.blur)
        self.all = np.arange(len(edits))
        self.misreadings = MISREADINGS if self.other is None else (*MISREADINGS, *TWIN_MISREADINGS)
        self._masked = (False, True) if trail.masks else (False,)
        self._asked: dict[tuple[str, bool, float], Floats] = {}

    def sample(self) -> Ints:
        ends = np.flatnonzero(self.terminal)
        parts = [self.all[: SAMPLE // 3], self.all[:: 1 + len(self.all) // SAMPLE], ends[:: 1 + len(ends) // 20]]
        return np.unique(np.concatenate(parts))

    def _ask(self, method: str, masked: bool, epsilon: float) -> Floats:
        if (method, masked, epsilon) not in self._asked:
            rows, masks = self.next, self.trail.masks
            if masked and masks is not None:
                rows = np.where(masks[1][self.steps], rows, -np.inf)
            actions = self.trail.next_column[self.steps] if textbook.needs_next_action(method) else None
            answers = textbook.estimates(method, rows, actions, epsilon, self.other)
            if self.other is not None:
                # Any of several tied actions may be picked, so such an update says nothing unless they agree.
                picked = np.ma.masked_array(self.other, rows < rows.max(1, keepdims=True))
                answers[picked.max(1) != picked.min(1)] = np.nan
            self._asked[method, masked, epsilon] = answers
        return self._asked[method, masked, epsilon]

    def valued(self, ahead: Ahead, at: Ints) -> Floats:
        """What each next state is worth in this way, even where the episode has ended."""
        if ahead.misreading is not None:
            steps = self.steps[at]
            columns = self.trail.column[steps], self.trail.next_column[steps], self.here[at].argmax(1)
            here = self.here[at] if self.other is None or ahead.misreading in MISREADINGS else self.other[at]
            return ahead.misreading.read(self.next[at], here, columns if ahead.epsilon is None else ahead.epsilon[at])
        if ahead.epsilon is None:
            return self._ask(ahead.method, ahead.masked, 0.0)[at]
        greedy, uniform = (self._ask(ahead.method, ahead.masked, epsilon)[at] for epsilon in (0.0, 1.0))
        return greedy + ahead.epsilon[at] * (uniform - greedy)

    def ruled(self, ahead: Ahead) -> Floats:
        """What the method itself takes each next state to be worth."""
        return np.where(self.terminal, 0.0, self.valued(ahead._replace(misreading=None), self.all))

    def rewards(self, theory: Theory) -> Floats:
        return self.reward if theory.reward is None else theory.reward

    def fit(self, theory: Theory, at: Ints) -> Fit:
        """An update whose next value is not known counts as fitting."""
        old, new, terminal = self.old[at], self.new[at], self.terminal[at]
        beyond = self.valued(theory.ahead, at)
        ahead = np.where(terminal, 0.0, beyond)

        def result(alpha: Floats | float, ahead: Floats) -> Floats:
            return theory.formula(alpha, theory.gamma[at], old, self.rewards(theory)[at], ahead)

        def attempt(heeded: Flags) -> Fit:
            """With the step sizes that suit these updates."""
            rates = fit_rates(np.where(heeded, base, new), np.where(heeded, slope, 0), np.nan_to_num(old), new, clues)
            size, precision = np.abs(old) + np.abs(base) + clues.blur, self.trail.precision
            fits = np.where(heeded == known, rates.fits, close(base + rates.alpha * slope, new, size, precision))
            if theory.formula is not RIGHT and terminal.any():
                # The last step may have a line of its own, without the slip.
                fits |= terminal & close(RIGHT(rates.alpha, 0, old, self.rewards(theory)[at], 0), new, size, precision)
            past_end = terminal & ~fits
            if past_end.any():
                # The program chose a next action there that it never took, so any value in the row will do.
                rows = self.ahead_rows[at]
                rows = rows if theory.ahead.misreading is None else np.hstack([rows, self.here[at]])
                edges = (np.where(np.isnan(beyond), edge.reduce(rows, 1), beyond) for edge in (np.fmin, np.fmax))
                ends = [result(rates.alpha, edge) for edge in edges]
                past_end &= close(np.clip(new, np.minimum(*ends), np.maximum(*ends)), new, size, precision)
            return Fit(theory, rates._replace(fits=fits | past_end), past_end)

        base, known, clues = result(0.0, ahead), ~np.isnan(ahead + old), self.clues.take(at)
        slope = result(1.0, ahead) - base
        fit = attempt(known)
        if fit.misfits and fit.past_end.any() and fit.rates.alpha.min() < fit.rates.alpha.max():
            # Updates that bootstrap past the end may have passed for a changing step size.
            return min(fit, attempt(known & ~terminal), key=lambda each: each.misfits)
        return fit

    @cached_property
    def constants(self) -> list[float]:
        values = self.variables.constants() + sorted(self.trail.record.literals, reverse=True)
        return list(dict.fromkeys(values))[:MOST_CONSTANTS]

    def gammas(self, at: Ints) -> list[Floats]:
        """The discounts worth trying: the program's own numbers, 1, and what the updates themselves suggest."""
        solved = [gamma for ahead in self.plain_methods if (gamma := self._solved_gamma(ahead, at))]
        solved = [gamma for gamma in solved if not np.isclose(gamma, [1, *self.constants], 1e-4, 0).any()]
        declared = [each for role in ("gamma", "alpha") for each in self.variables.declared(role)]
        constant = [np.full(len(self.all), value) for value in dict.fromkeys([*self.constants, 1.0, *solved])]
        myopic = [each.values for each in self.variables.declared("gamma") if not each.values.any()]
        return constant + [each.values for each in declared if not each.constant] + myopic

    def _solved_gamma(self, ahead: Ahead, at: Ints) -> float | None:
        """Two updates with one alpha and one gamma give two equations."""
        change, error = (self.new - self.old)[at], (self.reward - self.old)[at]
        value = np.where(self.terminal[at], 0.0, self.valued(ahead, at))
        gammas = (change[1:] * error[:-1] - change[:-1] * error[1:]) / (
            change[:-1] * value[1:] - change[1:] * value[:-1]
        )
        gammas = gammas[(gammas > 0.01) & (gammas < 1.001)]
        return tidy(commonest(gammas)) if len(gammas) > 3 else None

    @cached_property
    def plain_methods(self) -> list[Ahead]:
        names = textbook.one_step_methods(bool(self.trail.layout.width), self.trail.layout.twins)
        return [Ahead(name, masked) for name, masked in product(names, self._masked)]

    @cached_property
    def averaging_methods(self) -> list[Ahead]:
        """Expected SARSA under each epsilon that the program might mean, shared among all actions or the others."""
        width = self.next.shape[1]
        if width < 2 or self.other is not None:
            return []
        named = [each.values for each in self.variables.where(lambda name: suggests(name, "epsilon"))]
        values = (named or self.variables.changing()[:3]) + [np.full(len(self.all), each) for each in self.constants]
        shares = list({each.tobytes(): each for each in values}.values())
        shares += [share for each in shares[:3] for share in (each * width / (width - 1), 1 - each)]
        shares.append(np.ones(len(self.all)))
        return [Ahead(textbook.AVERAGING, masked, each) for each, masked in product(shares, self._masked)]

    def _own_rewards(self) -> list[Floats]:
        """The variables that are named like a reward, or that are set from the step and go into the update."""
        given = self.trail.given_by_steps & {name_of(node) for node in self.trail.terms}
        named = self.variables.where(lambda name: suggests(name, "reward") or name in given, -np.inf, np.inf)
        return [each.values for each in named]

    def theories(self, at: Ints) -> Iterator[list[Theory]]:
        """In rounds, the right ones first: an innocent explanation is always preferred."""
        gammas, plain = self.gammas(at), self.plain_methods
        yield [Theory(RIGHT, ahead, gamma) for ahead, gamma in product(plain, gammas)]
        yield [Theory(RIGHT, ahead, gamma) for ahead, gamma in product(self.averaging_methods, gammas)]
        methods = plain + self.averaging_methods[:2]
        rewards = [each for each in self._own_rewards() if not np.array_equal(each, self.reward)]
        rewards += [-self.reward] if self.trail.said("cost|penalt|loss|dist") else []
        yield [Theory(RIGHT, *each) for each in product(methods, gammas, rewards)]
        misread = [plain[0]._replace(misreading=each) for each in self.misreadings]
        misweighed = [ahead._replace(misreading=each) for ahead, each in product(methods[len(plain) :], MISWEIGHINGS)]
        yield [Theory(RIGHT, ahead, gamma) for ahead, gamma in product(misread + misweighed, gammas)]
        yield [Theory(*each) for each in product(FORMULAS, methods, gammas[:4])]
        yield [Theory(*each) for each in product(FORMULAS, plain, gammas[4:])]
        yield [Theory(*each) for each in product(FORMULAS, misread[:1], gammas[:4])]
        yield [Theory(*each) for each in product(FORMULAS, misread[1:], gammas[:1])]
        yield [Theory(RIGHT, *each) for each in product(misread, gammas[:2], rewards[:2])]
        yield [Theory(*each) for each in product(FORMULAS, plain + misread[:1], gammas[:2], rewards[:2])]

    def search(self) -> list[Fit]:
        """The theories of the first round that explains every update; or else the best of each round.

        One that needs other settings than the program declares gives way to a later one that does not.
        """
        at = self.sample()
        nearest: list[Fit] = []
        found: list[Fit] = []
        for theories in self.theories(at):
            tried = [each for each in theories if not found or self._is_declared("gamma", each.gamma)]
            fits = sorted((self.fit(theory, at) for theory in tried), key=lambda fit: fit.misfits)
            best = [
                self.fit(fit.theory, self.all) for fit in fits[:1] + [each for each in fits[1:6] if not each.misfits]
            ]
            perfect = [fit for fit in best if not fit.misfits]
            meant = [fit for fit in perfect if self._is_declared("gamma", fit.theory.gamma)]
            if meant and (not found or self._is_declared("alpha", meant[0].rates.alpha)):
                return meant
            found = found or perfect
            nearest += sorted(best, key=lambda fit: fit.misfits)[:1]
        return found or nearest

    def _is_declared(self, role: str, values: Floats) -> bool:
        declared = self.variables.declared(role)
        return not declared or any(np.allclose(each.values, values, 1e-4, 0) for each in declared)
