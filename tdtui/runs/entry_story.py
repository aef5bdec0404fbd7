"""Why an entry is the number that it is. Training keeps no record of this, so a copy of the run is replayed."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import counted, number, term
from tdtui.runs.explain import arithmetic
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.runs.start import start
from tdtui.runs.timeline import REACH

Entry = tuple[int, int]
"""A state and a column of the table."""
Stretch = tuple[int, int]
"""The steps after the first, up to the second."""

MOST = 30
ENOUGH = 5
"""With fewer updates than this in rewind's reach, even a long run is replayed from its start."""
SHORT_RUN = 5_000_000
PARTS = 32
SECONDS = 30.0
PATIENCE = 100_000
"""How many steps a vigil takes one at a time before it gives up: a settled entry may never change again."""


class Update(NamedTuple):
    step: int
    episode: int
    old: float
    target: float
    new: float
    source: str
    """Where its target came from."""
    sums: str = ""


class Story(NamedTuple):
    updates: list[Update]
    """The latest first."""
    since: int
    """No update after this step is missing, unless there are MOST."""


class _GaveUpError(Exception):
    pass


def story_of(run: Run, entry: Entry, unwanted: Callable[[], bool] = lambda: False) -> Story:
    """As far back as rewinding reaches. `run` is a copy, which is used up."""

    def origin() -> Run:
        twin = run.copy()
        rewind_to(twin, run.timeline.earliest)
        return twin

    return _attempt(origin, run, entry, unwanted) or Story([], run.steps)


def is_thin(run: Run, entry: Entry, story: Story) -> bool:
    """Whether `whole_story` is worth its time, and could work."""
    too_few = len(story.updates) < (MOST if run.steps <= SHORT_RUN else ENOUGH)
    untouched = run.visits is not None and not run.visits[entry] and run.table[entry] == run.settings.q0
    return too_few and not untouched and story.since > 0 and run.world.exact and not run.settings.algorithm.own


def whole_story(run: Run, entry: Entry, unwanted: Callable[[], bool] = lambda: False) -> Story | None:
    """From the first step. None if that takes too long, or if anyone changed the run on the way."""
    return _attempt(lambda: start(run.first_world, run.settings), run, entry, unwanted)


def _attempt(origin: Callable[[], Run], run: Run, entry: Entry, unwanted: Callable[[], bool]) -> Story | None:
    deadline = time.monotonic() + SECONDS

    def go(twin: Run, step: int) -> None:
        while twin.steps < step:
            before = twin.steps
            twin.advance(step - before, seconds=0.05)
            if twin.steps == before or unwanted() or time.monotonic() > deadline:
                raise _GaveUpError

    try:
        return _replayed(origin(), run, entry, go)
    except (_GaveUpError, InputError):
        return None


def rewind_to(run: Run, step: int) -> bool:
    held = isinstance(run, LearningRun) and run.held is not None
    return run.back(run.steps - step + held)


def _replayed(origin: Run, run: Run, entry: Entry, go: Callable[[Run, int], None]) -> Story:
    """Each pass replays the stretches in which something happened to the entry, cut finer than before."""
    since, stretches = origin.steps, [(origin.steps, run.steps)]
    checked = False
    while stretches and (not checked or any(last - first > PARTS for first, last in stretches)):
        go(origin, stretches[0][0])
        eventful, parts = [], PARTS if checked else PARTS**2
        with closing(origin.copy()) as twin:
            for first, last in stretches:
                go(twin, first)
                for end in np.unique(np.linspace(first, last, parts + 1).round().astype(np.int64))[1:].tolist():
                    begun, before = twin.steps, _signs(twin, entry)
                    go(twin, end)
                    if _signs(twin, entry) != before:
                        eventful.append((begun, end))
            if not (checked or np.array_equal(twin.table, run.table)):
                raise _GaveUpError
        # The latest visits may still be waiting for their updates.
        stretches, checked = eventful[-2 * MOST :], True
    with closing(origin):
        return Story(_updates(origin, stretches, run.steps, entry, go)[::-1][:MOST], since)


def _signs(run: Run, entry: Entry) -> object:
    """Something that differs after an update, even one that left the number as it was."""
    return run.steps if run.visits is None else (run.table[entry], run.visits[entry])


def _updates(
    run: Run, stretches: list[Stretch], end: int, entry: Entry, go: Callable[[Run, int], None]
) -> list[Update]:
    updates: list[Update] = []
    for first, last in stretches:
        go(run, first)
        due = 0
        while run.steps < last or run.steps < min(due, end):
            episode, visits, old = run.episodes + 1, None if run.visits is None else run.visits[entry], run.table[entry]
            go(run, run.steps + 1)
            updates += _last_updates(run, entry, episode, float(old))
            # An n-step method learns from a visit later, and Monte Carlo when the episode ends.
            if run.episodes == episode:
                due = 0
            elif run.visits is not None and run.visits[entry] != visits and run.settings.algorithm.memory.waits_for:
                due = run.steps + (run.settings.n if "n" in run.settings.names() else run.settings.max_steps)
    return updates


def _last_updates(run: Run, entry: Entry, episode: int, old: float) -> list[Update]:
    new = float(run.table[entry])
    if isinstance(run, PlanningRun):
        assert run.sweep.q is not None
        best = run.world.action_name(entry[0], int(run.sweep.q[entry[0]].argmax()))
        source = f"the backup of {best}" if run.sweep.chances is None else "the mean backup under the policy"
        return [Update(run.steps, run.steps, old, math.nan, new, source)]
    assert isinstance(run, LearningRun)
    report, changes = run.report, run.changes
    places = np.flatnonzero(changes["entry"] == entry[0] * run.table.shape[1] + entry[1]).tolist()
    if report is None or run.settings.algorithm.own or run.settings.batch or not places:
        source, counts = "the whole batch, gone over again" if run.settings.batch else "", places or new != old
        if report is not None and run.settings.algorithm.own:
            source = f"your rule, on R = {number(report['reward'])} and S' = {run.world.label(report['next_state'])}"
            counts = counts or (report["state"], report["action"]) == entry
        return [Update(run.steps, episode, old, math.nan, new, source)] if counts else []
    updates = []
    for at in places:
        _, was, target, error, rate, weight, became = changes[at].tolist()
        # A program that is being watched may have got its sums wrong.
        sums = arithmetic(run, report, changes[at]) if math.isclose(was + rate * error * weight, became) else ""
        updates.append(Update(run.steps, episode, was, target, became, _source(run, at), sums))
    return updates


def _source(run: LearningRun, place: int) -> str:
    report, change, method = run.report, run.changes[place], run.settings.algorithm
    if "lambda" in run.settings.names() and place:
        return f"error at {run.world.label(int(report['state']))}, trace {number(change['weight'], 3)}"
    if method.span == "episode":
        return "the return from that visit on"
    reward, discount, estimate = (float(report[name]) for name in ("earned", "discount", "estimate"))
    is_this_step = change["entry"] // run.table.shape[1] == report["state"]
    if (
        place
        or not math.isclose(reward + discount * estimate, change["target"])
        or (method.replays and not is_this_step)
    ):
        weighted = "the step, weighted by its importance" if method.span == "step" else "the rewards that followed"
        return "a step replayed from memory" if method.replays else weighted
    twin = f"Q{report['table'] + 1}: " if method.memory.tables > 1 else ""
    read = "the end" if report["terminal"] else run.world.label(int(report["next_state"]))
    if report["span"] > 1:
        return f"{counted(int(report['span']), 'reward')}, then {read}"
    if report["terminal"]:
        return f"{twin}{number(reward)}, and the end"
    return f"{twin}{number(reward)} + {number(discount)} × {term(estimate)} from {read}"


class Vigil:
    """Trains a run until one entry changes, and stops it on that very step.

    A value can change and change back, so no stride may pass over an update of the entry.
    """

    def __init__(self, run: Run, entry: Entry) -> None:
        self.run, self.entry, self.old, self.began = run, entry, float(run.table[entry]), run.steps
        self.last_step = run.steps + max(run.steps, PATIENCE)
        self._stride, self._narrowing, self._single_steps, self._quiet_since = 1, False, 0, run.steps

    @property
    def changed(self) -> bool:
        return self.run.table[self.entry] != self.old

    @property
    def over(self) -> bool:
        return self.changed or self.run.steps >= self.last_step or self._single_steps >= PATIENCE

    def advance(self, seconds: float) -> None:
        deadline, strides = time.monotonic() + seconds, _updates_only_on_a_visit(self.run)
        while not self.over and self._take_stride(seconds, strides) and time.monotonic() < deadline:
            pass

    def _take_stride(self, seconds: float, strides: bool) -> bool:
        """Returns whether the run moved."""
        run, before, signs = self.run, self.run.steps, _signs(self.run, self.entry)
        run.advance(min(self._stride, self.last_step - before), seconds=seconds)
        taken, updated = run.steps - before, _signs(run, self.entry) != signs
        if taken == 1:
            self._single_steps += 1
        if updated and taken > 1 and run.back(taken):
            self._stride, self._narrowing = max(1, taken // PARTS), True
        elif updated:
            self._stride, self._narrowing, self._quiet_since = 1, False, run.steps
        elif strides and not self._narrowing:
            self._stride = min(REACH // 2, 1 + (run.steps - self._quiet_since) // 16)
        return taken > 0


def _updates_only_on_a_visit(run: Run) -> bool:
    method = run.settings.algorithm
    return run.visits is not None and method.span == "step" and not (method.replays or method.own or run.settings.batch)
