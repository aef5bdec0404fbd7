"""Judges updates that learn from several steps at once: n-step methods and Monte Carlo."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from tdtui.checking.judging import textbook
from tdtui.checking.judging.declared import check_declared
from tdtui.checking.judging.rates import ONE_OVER_N, Clues, Rates, fit_rates
from tdtui.checking.judging.reading import FEWEST, NO_RULE, PLENTY, SHAPED, TOO_FEW, Reading, Worked
from tdtui.checking.judging.slips import FORMULAS, MISCOUNTS, RIGHT, Formula, Miscount
from tdtui.checking.judging.trail import Trail, earlier_equals
from tdtui.checking.judging.variables import Variables
from tdtui.worlds.dynamics import Floats, Ints

SAMPLE_STEPS = 150
MOST_STEPS = 3_000
"""Only so many of the steps in episodes that change the table are judged: each is put to our own method in Python."""
EVERY, BACKWARDS, FIRST, LAST = "every visit", "every visit, backwards", "first visits", "last visits"
_OTHER_RETURNS = (
    r"rho|ratio\b|importance|weight|\bw\b|lambd?a_|\blam|tree|sigma|behav|expect|clip|round|bonus|shap(ed|ing)"
    r"|(^|: *)(r|rew\w*) *[-+*/]?= *(?!.*\[)|append.* if "
)
"""Code that suggests importance sampling, another kind of return, or shaped rewards."""
_OWN_VALUE_SLIPS = [formula for formula in FORMULAS if "(R + γ * X" in formula.text]
"""Those that leave the target whole."""


class Theory(NamedTuple):
    method: str
    gamma: float
    n: int | None = None
    visits: str = EVERY
    formula: Formula = RIGHT
    power: int | None = None
    """The power of gamma on the value ahead, where it is not n."""
    miscount: Miscount | None = None
    short: bool = False
    """Whether the last reward of each n-step return is left out."""

    @property
    def corrected(self) -> "Theory":
        return Theory(self.method, self.gamma, self.n, self.visits)


class Fit(NamedTuple):
    theory: Theory
    edits: Ints
    targets: Floats
    rates: Rates
    unlearned: list[int]
    """The steps that should have changed their entry and did not."""
    unexpected: int

    @property
    def misfits(self) -> int:
        return int((~self.rates.fits).sum()) + self.unexpected


class Returns:
    def __init__(self, trail: Trail, rewards: Floats) -> None:
        self.trail, self.rewards = trail, rewards
        self.variables = Variables([edit.write.variables for edit in trail.edits])
        self.changing = self.variables.changing()
        bounds = [*np.unique(trail.start).tolist(), len(trail.steps)]
        whole = len(bounds) - (1 if trail.terminal[-1] else 2)
        joined_late = trail.steps[0].state is None and trail.first_step > 0
        self.episodes = [range(*bounds[at : at + 2]) for at in range(joined_late, whole) if trail.training[bounds[at]]]
        self.real = np.flatnonzero(np.abs(trail.new - trail.old) > 1e-12 * np.abs(trail.old))
        if trail.layout.rows is not None or (trail.row < 0).any():
            # A row that no state is known to have cannot be judged.
            self.real = self.real[np.isin(trail.edit_row[self.real], trail.row)]
        self._targets: dict[tuple[object, ...], Floats] = {}

    def targets(self, theory: Theory, episode: range, bare: bool = False) -> Floats:
        """NaN where a program is free to do as it likes. `bare` leaves out the value ahead."""
        trail, key = self.trail, (theory.method, theory.gamma, episode, bare)
        if theory.miscount:
            return theory.miscount.added_up(
                lambda rewards: textbook.episode_targets(theory.method, rewards, 0 * rewards, theory.gamma, None),
                self.rewards[episode.start : episode.stop],
                theory.gamma,
            )
        if key not in self._targets:
            steps, ahead = np.array(episode), np.zeros(len(episode))
            if theory.n and not bare:
                rows = trail.values(trail.next_row[steps], trail.moment[steps])
                actions = trail.next_column[steps] if textbook.needs_next_action(theory.method) else rows.argmax(1)
                ahead = np.nan_to_num(rows[np.arange(len(steps)), actions])
            found = np.zeros(len(steps))
            if self.rewards[steps].any() or ahead.any():
                found = textbook.episode_targets(theory.method, self.rewards[steps], ahead, theory.gamma, theory.n)
            if theory.n and not trail.terminal[episode[-1]]:
                found[-theory.n :] = np.nan
            self._targets[key] = found
        if theory.short and theory.n:
            steps = np.array(episode)
            lasts = np.minimum(steps + theory.n, episode.stop) - 1
            return self._targets[key] - theory.gamma ** (lasts - steps) * self.rewards[lasts]
        if theory.power is None or bare or theory.n is None:
            return self._targets[key]
        earned = self.targets(theory, episode, bare=True)
        return earned + (self._targets[key] - earned) * theory.gamma ** (theory.power - theory.n)

    def fit(self, theory: Theory, most_steps: int) -> Fit:
        """Pairs each visit that should change an entry with that entry's next edit."""
        trail, entries = self.trail, self.trail.entry.tolist()
        pairs: list[tuple[int, float, int, int]] = []
        unlearned: list[int] = []
        counts: Counter[int] = Counter()
        all_counts: Counter[int] = Counter()
        unexpected = 0
        for episode in self.episodes:
            span = np.searchsorted(trail.edit_step[self.real], (episode.start, episode.stop))
            waiting: dict[int, deque[int]] = defaultdict(deque)
            for edit in self.real[slice(*span)].tolist():
                waiting[trail.edit_entry[edit]].append(edit)
            most_steps -= len(episode) if waiting else 0
            all_counts.update(entries[episode.start : episode.stop])
            steps = np.array(episode)
            before = trail.values(trail.row[steps], trail.moment[episode.start])[steps - steps[0], trail.column[steps]]
            now = dict(zip(entries[episode.start : episode.stop], before.tolist(), strict=True))
            targets = self.targets(theory, episode)
            for step in _in_order(episode, entries, theory):
                entry, target = entries[step], targets[step - episode.start]
                counts[entry] += 1
                if np.isnan(target) or entry < 0:
                    waiting.pop(entry, None)
                elif abs(theory.formula(0.5, 0, now[entry], target, 0) - now[entry]) <= 1e-10 * abs(now[entry]):
                    # An entry that has all but converged may still creep.
                    if waiting[entry] and abs(trail.new[waiting[entry][0]] - now[entry]) <= 1e-9 * abs(now[entry]):
                        waiting[entry].popleft()
                elif waiting[entry]:
                    pairs.append((edit := waiting[entry].popleft(), target, counts[entry], all_counts[entry]))
                    now[entry] = trail.new[edit]
                elif not abs(target - now[entry]) <= 10 * trail.precision * abs(target):
                    unlearned.append(step)
            unexpected += sum(map(len, waiting.values()))
            if most_steps <= 0 and len(pairs) + unexpected >= 3 * FEWEST:
                break
        table = np.array(sorted(pairs)).reshape(-1, 4)
        edits, targets, old = table[:, 0].astype(np.int64), table[:, 1], trail.old[table[:, 0].astype(np.int64)]
        variables, visits = [each[edits] for each in self.changing], [table[:, 2], table[:, 3]]
        visits.append(earlier_equals(trail.edit_entry[edits]) + 1)
        clues = Clues(variables, visits, trail.edit_entry[edits], trail.precision)
        base, full = (theory.formula(alpha, 0, old, targets, 0 * old) for alpha in (0.0, 1.0))
        rates = fit_rates(base, full - base, old, trail.new[edits], clues)
        return Fit(theory, edits, targets, rates, unlearned, unexpected)

    def theories(self, n: int | None) -> Iterator[list[Theory]]:
        numbers = self.variables.constants()[:5] + sorted(self.trail.record.literals)[-3:]
        gammas = list(dict.fromkeys([*numbers[:1], 1.0, *numbers]))
        methods = textbook.return_methods(bool(self.trail.layout.width), n is not None)
        orders = (EVERY, BACKWARDS) if n else (FIRST, EVERY, BACKWARDS, LAST)
        for gamma in gammas:
            yield [Theory(method, gamma, n, order) for method, order in product(methods, orders)]
        likely = [Theory(methods[0], gamma, n) for gamma in gammas[:3]]
        if n:
            yield [each._replace(power=power) for each, power in product(likely, (0, 1, n - 1, n + 1))]
            yield [each._replace(short=True) for each in likely]
        else:
            yield [each._replace(visits=order, miscount=way) for each, way, order in product(likely, MISCOUNTS, orders)]
        slips = product(likely, orders[:3], _OWN_VALUE_SLIPS)
        yield [each._replace(visits=order, formula=slip) for each, order, slip in slips]

    def search(self, n: int | None) -> tuple[Fit, list[Fit]]:
        """The best fit, and all that were tried."""
        tried: list[Fit] = []
        for theories in self.theories(n):
            fits = [self.fit(theory, SAMPLE_STEPS) for theory in theories]
            fits = [fit if fit.misfits else self.fit(fit.theory, MOST_STEPS) for fit in fits]
            tried += fits
            if any(not fit.misfits and len(fit.edits) for fit in fits):
                break
        return min(tried, key=lambda each: (each.misfits / max(1, len(each.edits)), len(each.unlearned))), tried


def _in_order(episode: range, entries: list[int], theory: Theory) -> list[int]:
    if theory.visits in (FIRST, LAST):
        steps = reversed(episode) if theory.visits == FIRST else episode
        return list({entries[step]: step for step in steps}.values())
    # Only those that are learned together, at the end, can be taken backwards.
    turn = -(theory.n or len(episode)) if theory.visits == BACKWARDS else len(episode)
    return [*episode[:turn], *reversed(episode[turn:])]


def judge_returns(reading: Reading, n: int | None) -> None:
    """`n` is None for Monte Carlo."""
    trail = reading.trail
    if len(set(trail.episode[trail.edit_step])) < 3 and not trail.reward[~trail.last].any():
        reading.doubt(*TOO_FEW)
        return
    returns = Returns(trail, trail.reward)
    fit, nearest = returns.search(n)
    noted = np.array([step.reward if step.noted_reward is None else step.noted_reward for step in trail.steps])
    if fit.misfits and (noted != trail.reward).any():
        returns = Returns(trail, noted)
        fit, nearest = returns.search(n)
        reading.remarks.append(SHAPED)
    theory, gamma = fit.theory, np.full(len(fit.edits), fit.theory.gamma)
    if len(fit.edits) < FEWEST or fit.misfits > len(fit.edits) / 3:
        cause = "Its table changes some steps later, but not as an n-step method or Monte Carlo would change it."
        edit = int(fit.edits[np.argmin(fit.rates.fits)]) if len(fit.edits) else 0
        reading.suspect(edit, "fits no rule", cause)
        reading.settled = len(trail.edits) > 5 * PLENTY
        return
    reading.method = theory.method
    reading.note_rates(fit.rates, gamma, fit.edits)
    aimed = theory._replace(power=None, miscount=None, short=False)
    right = fit if theory == aimed else returns.fit(aimed, MOST_STEPS)
    alphas = dict(zip(fit.edits.tolist(), fit.rates.alpha.tolist(), strict=True))
    for edit, target in zip(right.edits.tolist(), right.targets.tolist(), strict=True):
        if edit in alphas:
            reading.worked[edit] = Worked(trail.old[edit], alphas[edit], target, theory.gamma, None)
    if n:
        reading.settings["n"] = n
    reading.settled = len(fit.edits) >= PLENTY and len(returns.episodes) >= 3
    if n and (short := _short_and_unlearned(trail, n)):
        cause = f"An episode of fewer than {n} steps ends with no update: the last steps must be learned at its end."
        reading.blame_unlearned(short, cause, trail.edits[fit.edits[0]].write.place)
        reading.settled = True
    elif fit.misfits > (0.03 * len(fit.edits) if theory != theory.corrected and _far_from_right(nearest) else 0):
        note = reading.blame if _only_some_stray(returns, fit) else reading.suspect
        note(fit.edits[np.argmin(fit.rates.fits)], "fits no rule", NO_RULE.format(fit.misfits, len(fit.edits)))
    else:
        _judge_fit(reading, returns, fit)
    if theory.visits == FIRST and any(each.theory.visits == LAST and not each.misfits for each in nearest):
        # Only an episode that comes back to an entry, and is then paid, tells first visits from last.
        reading.settled &= len(set(zip(trail.episode, trail.entry, strict=True))) > 0.99 * len(trail.steps)
    if n and n > 2 and not reading.mistakes:
        # An episode shorter than n is a case of its own, and may be long in coming.
        reading.settled &= min(map(len, returns.episodes)) < n


def _short_and_unlearned(trail: Trail, n: int) -> int:
    """The last step of the first such episode, or 0. Evaluations are not learned from either, however long."""
    idle = np.flatnonzero(trail.terminal & ~trail.updated)
    places = {trail.steps[step].place for step in trail.edit_step}
    idle = idle[[trail.steps[step].place in places and bool(trail.reward[step]) for step in idle]]
    return int(idle[0]) if len(idle) and (idle - trail.start[idle] + 1 < n).all() else 0


def _only_some_stray(returns: Returns, fit: Fit) -> bool:
    """Most updates are exactly the rule's, and nothing in the program gives a reason why the others are not."""
    trail, strays = returns.trail, fit.edits[~fit.rates.fits]
    if trail.record.inline or trail.said(_OTHER_RETURNS) or not all(step.state for step in trail.steps):
        return False
    ended = trail.terminal[trail.last][trail.episode[trail.edit_step[strays]]]
    constant = np.ptp(fit.rates.alpha) == 0 and bool(returns.variables.declared("alpha"))
    # However visits are counted, a mean begins with the first return.
    known_rate = constant or (fit.rates.law == ONE_OVER_N and (fit.rates.alpha[~fit.rates.fits] == 1).sum() >= FEWEST)
    return known_rate and len(fit.edits) >= PLENTY and ended.sum() >= FEWEST // 2 and fit.theory == fit.theory.corrected


def _far_from_right(fits: list[Fit]) -> bool:
    right = (fit for fit in fits if fit.theory == fit.theory.corrected)
    return all(fit.misfits > len(fit.edits) / 4 for fit in right)


def _judge_fit(reading: Reading, returns: Returns, fit: Fit) -> None:
    trail, theory = reading.trail, fit.theory
    differing = (edit for edit, each in reading.worked.items() if not np.isclose(each.new, trail.new[edit], 1e-5, 0))
    edit = next(differing, fit.edits[0])
    sums = np.allclose(trail.new[fit.edits], trail.old[fit.edits] + fit.targets) and theory.formula is not RIGHT
    if sums and not (theory.n or returns.variables.declared("alpha")):
        cause = "Its table holds the sums of the returns. Dividing them by the visits is not checked."
        if trail.layout.width:
            reading.doubts.append(trail.finding_at(edit, "sums of returns", cause))
        else:
            reading.remarks.append(cause)
    elif theory.formula is not RIGHT:
        reading.blame(edit, theory.formula.kind, theory.formula.cause)
    elif theory.miscount:
        reading.blame(edit, "the wrong return", theory.miscount.cause)
    elif theory.short:
        reading.blame(edit, "the wrong return", "The sum stops one reward short. A range leaves out its upper bound.")
    elif theory.power is not None:
        cause = f"The value {theory.n} steps ahead is discounted by γ^{theory.power}; it should be by γ^{theory.n}."
        reading.blame(edit, "wrong power of gamma", cause)
    elif theory.visits == LAST:
        cause = (
            "Going backwards and skipping what was already seen keeps each entry's last visit, not its first. "
            "Those returns leave out every loop, so their mean is biased."
        )
        reading.mistakes.append(trail.finding_at(_first_repeat(trail, fit.edits), "last visit for first", cause))
    elif len(fit.unlearned) > 1 and not theory.n and _only_openings(trail, fit):
        reading.remarks.append("It leaves out each episode's first step, and learns that entry from its later visits.")
    elif len(fit.unlearned) > 1:
        which = "the last steps of an episode" if theory.n else "some steps"
        cause = f"No update is made for {which}: {len(fit.unlearned):,} were left out."
        reading.blame_unlearned(fit.unlearned[0], cause, trail.edits[edit].write.place)
    else:
        variables = Variables([trail.edits[each].write.variables for each in fit.edits])
        check_declared(reading, variables, fit.edits, fit.rates.alpha, np.full(len(fit.edits), theory.gamma))
    if theory.n is None and not reading.mistakes:
        reading.remarks.append(f"It learns from {theory.visits}.")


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
