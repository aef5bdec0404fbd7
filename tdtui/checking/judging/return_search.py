"""Searches for the returns that explain updates which are made some steps later."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from tdtui.checking.judging import textbook
from tdtui.checking.judging.rates import Clues, Rates, fit_rates
from tdtui.checking.judging.reading import FEWEST
from tdtui.checking.judging.slips import MISCOUNTS, MISDISCOUNTS, OWN_VALUE_SLIPS, RIGHT, Formula, Miscount, Misdiscount
from tdtui.checking.judging.trail import Trail, earlier_equals
from tdtui.checking.judging.variables import Variables
from tdtui.checking.watching.updates import update_at
from tdtui.worlds.dynamics import Floats, Ints

SAMPLE_STEPS = 150
LONGEST_WINDOW = 64
MOST_STEPS = 3_000
"""Only so many of the steps in episodes that change the table are judged: each is put to our own method in Python."""
LITTER = 1e-200
"""What `np.empty` leaves behind is mostly smaller than this."""
EVERY, BACKWARDS, FIRST, LAST = "every visit", "every visit, backwards", "first visits", "last visits"
TOGETHER, OPENING = "every visit, an episode's all at once", "each episode's first step alone"


class Theory(NamedTuple):
    method: str
    gamma: float
    n: int | None = None
    visits: str = EVERY
    formula: Formula = RIGHT
    power: int | None = None
    """The power of gamma on the value ahead, where it is not n."""
    miscount: Miscount | None = None
    misdiscount: Misdiscount | None = None
    late: bool = False
    """Whether n-step updates wait for the episode's end, and take the values ahead as they then are."""

    @property
    def corrected(self) -> "Theory":
        return Theory(self.method, self.gamma, self.n, self.visits, late=self.late)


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
        self.step_sizes = self.variables.step_sizes()
        bounds = [*np.unique(trail.start).tolist(), len(trail.steps)]
        # A task that never ends has only the one episode.
        whole = len(bounds) - (1 if trail.terminal[-1] or len(bounds) == 2 else 2)
        joined_late = trail.steps[0].state is None and trail.first_step > 0
        self.episodes = [range(*bounds[at : at + 2]) for at in range(joined_late, whole) if trail.training[bounds[at]]]
        self.real = np.flatnonzero(np.abs(trail.new - trail.old) > 1e-12 * np.abs(trail.old) + LITTER)
        if trail.layout.rows is not None or (trail.row < 0).any():
            # A row that no state is known to have cannot be judged.
            self.real = self.real[np.isin(trail.edit_row[self.real], trail.row)]
        self._made: dict[int, list[int]] = defaultdict(list)
        """The edits of each episode, by its first step."""
        for edit, start in zip(self.real.tolist(), trail.start[trail.edit_step[self.real]].tolist(), strict=True):
            self._made[start].append(edit)
        before = trail.values(trail.row, trail.moment[trail.start])[np.arange(len(trail.row)), trail.column]
        self._before: list[float] = before.tolist()
        self._at_stake = set(trail.start[(before != 0) | (rewards != 0)].tolist())
        """The first steps of the episodes with any reward or value."""
        self._targets: dict[tuple[object, ...], Floats] = {}

    def _ahead(self, theory: Theory, steps: Ints, moments: Ints | int) -> Floats:
        rows = self.trail.values(self.trail.next_row[steps], moments)
        actions = self.trail.next_column[steps] if textbook.needs_next_action(theory.method) else rows.argmax(1)
        return np.nan_to_num(rows[np.arange(len(steps)), actions])

    def targets(self, theory: Theory, episode: range, bare: bool = False) -> Floats:
        """NaN where a program is free to do as it likes. `bare` leaves out the value ahead."""
        trail, key = self.trail, (theory.method, theory.gamma, theory.n, episode, bare)
        if theory.miscount:
            return theory.miscount.added_up(
                lambda rewards: textbook.episode_targets(theory.method, rewards, 0 * rewards, theory.gamma, None),
                self.rewards[episode.start : episode.stop],
                theory.gamma,
            )
        if key not in self._targets:
            steps, ahead = np.array(episode), np.zeros(len(episode))
            if theory.n and not bare:
                ahead = self._ahead(theory, steps, trail.moment[steps])
            found = np.zeros(len(steps))
            if self.rewards[steps].any() or ahead.any():
                found = textbook.episode_targets(theory.method, self.rewards[steps], ahead, theory.gamma, theory.n)
            if theory.n and not trail.terminal[episode[-1]]:
                found[-theory.n :] = np.nan
            self._targets[key] = found
        if (slip := theory.misdiscount) and theory.n:
            windows = [self.rewards[step : min(step + theory.n, episode.stop)] for step in episode]
            powers = theory.gamma ** np.arange(theory.n, dtype=float)
            summed = [each @ slip.weights(powers[: len(each)], theory.gamma) for each in windows]
            return self._targets[key] - self.targets(theory.corrected, episode, bare=True) + summed
        if theory.power is None or bare or theory.n is None:
            return self._targets[key]
        earned = self.targets(theory, episode, bare=True)
        return earned + (self._targets[key] - earned) * theory.gamma ** (theory.power - theory.n)

    def fit(self, theory: Theory, most_steps: int) -> Fit:
        """Pairs each visit that should change an entry with that entry's next edit."""
        trail, entries = self.trail, self.trail.entry.tolist()
        pairs: list[tuple[int, float, int, float]] = []
        unlearned: list[int] = []
        counts: Counter[int] = Counter()
        all_counts: Counter[int] = Counter()
        unexpected, discount = 0, theory.gamma ** ((theory.n or 0) if theory.power is None else theory.power)
        for episode in self.episodes:
            if theory.late and theory.visits == BACKWARDS and not trail.terminal[episode[-1]]:
                continue
            made, visited = self._made[episode.start], entries[episode.start : episode.stop]
            all_counts.update(visited)
            if not (made or theory.n or episode.start in self._at_stake):
                counts.update(entries[step] for step in _in_order(episode, entries, theory))
                continue
            waiting: dict[int, deque[int]] = defaultdict(deque)
            for edit in made:
                waiting[trail.edit_entry[edit]].append(edit)
            most_steps -= len(episode) if waiting else 0
            steps, now = np.array(episode), dict(zip(visited, self._before[episode.start : episode.stop], strict=True))
            targets, moment = self.targets(theory, episode, theory.late), trail.moment[episode.start]
            for step in _in_order(episode, entries, theory):
                entry, target = entries[step], targets[step - episode.start]
                if theory.late and theory.n and step + theory.n < episode.stop:
                    target += discount * self._ahead(theory, np.array([step + theory.n - 1]), moment)[0]
                alike = targets[trail.entry[steps] == entry] if theory.visits == TOGETHER else [target]
                target = sum(alike) / len(alike)
                counts[entry] += 1
                if np.isnan(target) or entry < 0:
                    waiting.pop(entry, None)
                elif (
                    abs(theory.formula(0.5, 0, now[entry], target, 0) - now[entry]) <= 1e-10 * abs(now[entry]) + LITTER
                ):
                    # An entry that has all but converged may still creep.
                    if waiting[entry] and abs(trail.new[waiting[entry][0]] - now[entry]) <= 1e-9 * abs(now[entry]):
                        waiting[entry].popleft()
                elif waiting[entry]:
                    pairs.append(
                        (edit := waiting[entry].popleft(), target, counts[entry], all_counts[entry] / len(alike))
                    )
                    now[entry], moment = trail.new[edit], edit + 1
                elif not abs(target - now[entry]) <= 10 * trail.precision * abs(target):
                    unlearned.append(step)
            unexpected += sum(map(len, waiting.values()))
            if most_steps <= 0 and len(pairs) + unexpected >= 3 * FEWEST:
                break
        table = np.array(sorted(pairs)).reshape(-1, 4)
        edits, targets, old = table[:, 0].astype(np.int64), table[:, 1], trail.old[table[:, 0].astype(np.int64)]
        variables, visits = [each[edits] for each in self.step_sizes], [table[:, 2], table[:, 3]]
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
        if not n:
            yield [Theory(methods[0], gamma, n, order) for gamma, order in product(gammas[:3], (TOGETHER, OPENING))]
        if not n and bootstraps(self.trail):
            counts = [each.first for each in self.variables.where(lambda _: True, 2, LONGEST_WINDOW) if each.constant]
            lengths = [1, *dict.fromkeys(int(each) for each in counts if each.is_integer())]
            late = textbook.return_methods(bool(self.trail.layout.width), True)
            for gamma in gammas[:3]:
                kinds = product(late, lengths[:6], (EVERY, BACKWARDS))
                yield [Theory(method, gamma, length, order, late=True) for method, length, order in kinds]
            yield [Theory(late[0], gammas[0], length, power=1, late=True) for length in lengths[1:6]]
        likely = [Theory(methods[0], gamma, n) for gamma in gammas[:3]]
        if n:
            yield [each._replace(power=power) for each, power in product(likely, (0, 1, n - 1, n + 1))]
            yield [each._replace(misdiscount=slip) for each, slip in product(likely, MISDISCOUNTS)]
        else:
            yield [each._replace(visits=order, miscount=way) for each, way, order in product(likely, MISCOUNTS, orders)]
        slips = product(likely, orders[:3], OWN_VALUE_SLIPS)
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
        telling = [fit for fit in tried if len(fit.edits)] or tried
        return min(telling, key=lambda each: (each.misfits / max(1, len(each.edits)), len(each.unlearned))), tried


def bootstraps(trail: Trail) -> bool:
    """Whether its update seems to read another entry of the table."""
    return any(update.reads_ahead for place in trail.writers if (update := update_at(place)))


def _in_order(episode: range, entries: list[int], theory: Theory) -> list[int]:
    if theory.visits == OPENING:
        return [episode[0]]
    if theory.visits in (FIRST, LAST, TOGETHER):
        steps = reversed(episode) if theory.visits == FIRST else episode
        return list({entries[step]: step for step in steps}.values())
    # Only those that are learned together, at the end, can be taken backwards.
    turn = -(len(episode) if theory.late else theory.n or len(episode)) if theory.visits == BACKWARDS else len(episode)
    return [*episode[:turn], *reversed(episode[turn:])]
