"""Chooses among likely reasons by trying each one's remedy, so that the advice is known to help."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from tdtui.base.errors import InputError
from tdtui.learning.settings import OPTIONS, SWITCHES
from tdtui.runs.diagnosis.finding import Diagnosis, Evidence
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.start import differences, settings_for

WORK = 40_000_000
"""One-step updates for all the trials together: about half a second."""
SECONDS = 3.0
"""A second bound, for steps that cost far more than their weight says, such as a batch's."""
SEEDS = 3
SETTING_UP = 300
"""A trial's work for each entry of the table, besides its steps."""
HELPS = 0.2

Gain = Callable[[LearningRun], float]
"""How much of what was missing a run has made up: 0 for none, 1 for having learned."""


def most_helpful(seen: Evidence, suspects: Iterable[Diagnosis], gain: Gain) -> Diagnosis:
    """The first whose remedy cures it, or else the one that helps most. `suspects` come likeliest first."""
    if not seen.world.exact or seen.settings.algorithm.own:
        return next(iter(suspects))
    trials = _Trials(seen, gain)
    tried: list[tuple[float | None, Diagnosis]] = []
    for suspect in _and_the_defaults(suspects, trials.given, tried):
        tried.append((trials.mean_gain(suspect.settings), suspect))
        if tried[-1][0] == 1:
            return suspect
    most = max(gained or 0 for gained, _ in tried)
    if most >= HELPS:
        return next(suspect for gained, suspect in tried if gained is not None and gained >= 0.8 * most)
    untried = (suspect for gained, suspect in tried if gained is None)
    return next(untried, None) or replace(tried[0][1], settings={})


def helps(seen: Evidence, change: dict[str, Any], gain: Gain) -> bool:
    """Or at least is not seen to fail."""
    gained = _Trials(seen, gain).mean_gain(change)
    return gained is None or gained >= HELPS


def cures(seen: Evidence, change: dict[str, Any], gain: Gain) -> bool:
    return _Trials(seen, gain).mean_gain(change) == 1


def _and_the_defaults(
    suspects: Iterable[Diagnosis], given: dict[str, Any], tried: list[tuple[float | None, Diagnosis]]
) -> Iterator[Diagnosis]:
    """Where several settings are off at once, no change to one of them helps much."""
    yield from suspects
    own = [name for name in OPTIONS if name not in ("seed", "policy", *SWITCHES)]
    if given.keys() & own and max(gained or 0 for gained, _ in tried) < 2 * HELPS:
        yield replace(tried[0][1], settings=dict.fromkeys(own))


class _Trials:
    def __init__(self, seen: Evidence, gain: Gain) -> None:
        self.seen, self.gain, self.work, self.seconds = seen, gain, WORK, SECONDS
        self.given = differences(seen.first_world, seen.settings) | {"method": seen.settings.method}

    def mean_gain(self, change: dict[str, Any]) -> float | None:
        """With the run's own seed and then others, while there is work to spare. None if one would take too long."""
        gains: list[float] = []
        allowance = self.work // 2
        for seed in range(self.seen.settings.seed, self.seen.settings.seed + SEEDS):
            before = self.work
            gained = self._trial(self.given | change | {"seed": seed % 2**63}, allowance)
            if gained is None:
                break
            gains.append(max(gained, -1.0))
            allowance -= before - self.work
            # What does nothing for this seed is not offered, whatever it does for others.
            if gains[0] < HELPS or allowance < before - self.work:
                break
        return sum(gains) / len(gains) if gains else None

    def _trial(self, given: dict[str, Any], allowance: int) -> float | None:
        world, seen = self.seen.first_world, self.seen
        try:
            settings = settings_for(world, given)
        except InputError:
            return 0.0
        method = settings.algorithm
        weight = {"step": 1, "steps": 5, "episode": 2}[method.span] + (settings.planning if method.replays else 0)
        weight *= 100 if settings.batch else 1
        steps = (allowance - SETTING_UP * world.allowed.size) // weight
        # Episodes get shorter as it learns, so it may need only a fraction of this.
        expected = min(settings.steps or 10**18, seen.steps * settings.episodes // max(1, seen.episodes))
        if steps < max(1, expected // 8) or self.seconds <= 0:
            return None
        run = LearningRun(world, settings)
        run.mark_every = settings.episodes
        run.prepare()
        began = time.monotonic()
        run.toward_target(steps=steps, seconds=self.seconds)
        self.seconds -= time.monotonic() - began
        self.work -= run.steps * weight + SETTING_UP * world.allowed.size
        if run.problem:
            return 0.0
        return self.gain(run) if run.reached_target else None
