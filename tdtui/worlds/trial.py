"""Tests an environment's table `P` against what its `reset` and `step` do, before it is trusted."""

import math
import time
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.text import counted, number
from tdtui.worlds.dynamics import Dynamics, Floats
from tdtui.worlds.source import Stepper
from tdtui.worlds.world import World

STEPS, MOST_STEPS, FEWEST_STEPS = 20_000, 200_000, 2_000
SECONDS = 3.0
SURPRISE = 25.0
"""A count is at odds with its chance when luck would give it less than once in e to this power."""

Outcome = tuple[int, float, bool]


class DisagreementError(Exception):
    """Why `P` is not used."""


def sampled_start(stepper: Stepper, world: World, declared: Floats | None) -> Floats:
    """The chance of each start: as declared, or else the same for each that is seen."""
    seen, deadline = Counter([stepper.reset(0)]), time.monotonic() + SECONDS
    resets = 1
    while resets < FEWEST_STEPS or (declared is None and resets < min(30 * len(seen), MOST_STEPS)):
        if time.monotonic() > deadline:
            raise DisagreementError("it is too slow to test")
        seen[stepper.reset()] += 1
        resets += 1
    start = np.isin(np.arange(world.n_states), list(seen)) / len(seen) if declared is None else declared
    for state in {*seen, *np.flatnonzero(start).tolist()}:
        if _surprise(seen[state], resets, start[state]) > SURPRISE:
            said = f"{world.label(state)} was the start {seen[state]:,} times in {resets:,}"
            if declared is None:
                raise DisagreementError(
                    f"{said}, so the starts are not equally likely, and no `isd` lists their chances"
                )
            raise DisagreementError(f"{said}, where its stated chance is {number(start[state])}")
    return start


def _surprise(count: int, trials: int, chance: float) -> float:
    """Chernoff's exponent for so many successes."""
    total = 0.0
    for got, expected in ((count, trials * chance), (trials - count, trials * (1 - chance))):
        if got:
            total += got * math.log(got / expected) if expected > 0 else math.inf
    return total


def tested(stepper: Stepper, world: World, tables: Dynamics) -> World:
    """The world with these tables as its source, if a walk that heads for what is least tried agrees with them."""
    trial = _Trial(world, tables)
    steps = trial.walk(stepper, min(max(STEPS, 30 * tables.allowed.size), MOST_STEPS))
    trial.check_chances()
    if stepper.mask is not None:
        tables = trial.masked()
    visited = tables.visited()
    tried = f"{len(trial.counts):,} of {int(tables.allowed[visited].sum()):,}"
    note = (
        f"The environment's table P was tested: it agreed with {counted(steps, 'step')}, "
        f"which tried {tried} state-action pairs."
    )
    return replace(world, source=tables, limit=trial.limit, note=note)


class _Trial:
    def __init__(self, world: World, tables: Dynamics) -> None:
        self.world, self.tables, self.limit = world, tables, world.limit
        self.stated: dict[tuple[int, int], dict[Outcome, float]] = {}
        self.counts: defaultdict[tuple[int, int], Counter[Outcome]] = defaultdict(Counter)
        self.masks: dict[int, Any] = {}
        self.wear: dict[int, dict[int, int]] = {}
        """For each action of each state seen, roughly how long the way through it to anything less tried is."""

    def walk(self, stepper: Stepper, budget: int) -> int:
        deadline, longest, cut_at = time.monotonic() + SECONDS, 0, set()
        state, length = self._met(stepper.reset(1), stepper), 0
        for step in range(1, budget + 1):
            wear = self.wear[state]
            action = min(wear, key=wear.__getitem__)
            next_state, reward, terminal, truncated = stepper.step(action)
            self._check(state, action, (next_state, reward, terminal))
            length += 1
            if truncated and not terminal:
                cut_at.add(length)
            elif not terminal:
                longest = max(longest, length)
            if terminal or truncated or length >= self.world.limit:
                next_state, length = stepper.reset(), 0
            state = self._met(next_state, stepper)
            wear[action] = 1 + max(wear[action], min(self.wear[state].values()))
            if time.monotonic() > deadline:
                if step < FEWEST_STEPS:
                    raise DisagreementError("it is too slow to test")
                break
        if cut_at and (len(cut_at) > 1 or longest >= min(cut_at)):
            raise DisagreementError("step cuts episodes off by a rule other than their length")
        self.limit = min(cut_at, default=self.limit)
        return step

    def _met(self, state: int, stepper: Stepper) -> int:
        if stepper.mask is not None and not np.array_equal(self.masks.setdefault(state, stepper.mask), stepper.mask):
            raise DisagreementError(f"state {self.world.label(state)} does not always have the same mask")
        if state not in self.wear:
            allowed = self.tables.allowed[state] & self.masks.get(state, True)
            if not allowed.any():
                raise DisagreementError(f"P lists no action that the mask allows in state {self.world.label(state)}")
            self.wear[state] = dict.fromkeys(np.flatnonzero(allowed).tolist(), 0)
        return state

    def _check(self, state: int, action: int, got: Outcome) -> None:
        tables, pair = self.tables, (state, action)
        if pair not in self.stated:
            self.stated[pair] = defaultdict(float)
            for each in tables.outcomes(state, action):
                outcome = int(tables.next_state[each]), float(tables.reward[each]), bool(tables.terminal[each])
                self.stated[pair][outcome] += float(tables.probability[each])
        stated = self.stated[pair]
        if got not in stated:
            # A reward may have passed through float32 on its way.
            near = [each for each in stated if each[::2] == got[::2] and math.isclose(each[1], got[1], rel_tol=1e-6)]
            if not near:
                listed = " or ".join(map(self._said, list(stated)[:4]))
                raise DisagreementError(f"{self._place(pair)}, step gave {self._said(got)}, but P lists {listed}")
            got = near[0]
        self.counts[pair][got] += 1

    def check_chances(self) -> None:
        """Outcomes with the same stated chance are also counted together, which shows a smaller error."""
        pools: defaultdict[float, list[tuple[float, int, int, tuple[int, int], Outcome]]] = defaultdict(list)
        for pair, counts in self.counts.items():
            trials = counts.total()
            for outcome, chance in self.stated[pair].items():
                surprise = _surprise(counts[outcome], trials, min(chance, 1))
                pools[round(chance, 9)].append((surprise, counts[outcome], trials, pair, outcome))
        for chance, pool in pools.items():
            worst, count, trials, pair, outcome = max(pool)
            together, all_trials = sum(each[1] for each in pool), sum(each[2] for each in pool)
            if worst > SURPRISE:
                said = f"{self._place(pair)}, step gave {self._said(outcome)} {count:,} times in {trials:,}"
                raise DisagreementError(f"{said}, but P gives that a chance of {number(chance)}")
            if _surprise(together, all_trials, chance) > SURPRISE:
                raise DisagreementError(
                    f"the outcomes to which P gives a chance of {number(chance)} came {together:,} times in "
                    f"{all_trials:,}, such as {self._said(outcome)} {self._place(pair)}"
                )

    def masked(self) -> Dynamics:
        allowed = self.tables.allowed.copy()
        allowed[list(self.masks)] &= np.array(list(self.masks.values()))
        tables = replace(self.tables, allowed=allowed)
        if not set(np.flatnonzero(tables.visited()).tolist()) <= self.masks.keys():
            raise DisagreementError("the test did not see the mask of every state")
        return tables

    def _place(self, pair: tuple[int, int]) -> str:
        return f"in state {self.world.label(pair[0])} with action {self.world.actions[pair[1]]}"

    def _said(self, outcome: Outcome) -> str:
        return f"(next {self.world.label(outcome[0])}, reward {outcome[1]:g}, done {outcome[2]})"
