"""Runs a program under the tracer, and judges it now and then until enough has been seen."""

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from tdtui.checking.examining.failures import at_last_line, failure_of, is_ours
from tdtui.checking.examining.sweeps import excuse_extremes
from tdtui.checking.examining.verdict import report_of
from tdtui.checking.job import Job
from tdtui.checking.judging.judge import judge
from tdtui.checking.judging.reading import PATIENCE, Reading
from tdtui.checking.record import Place
from tdtui.checking.report import Finding, Report
from tdtui.checking.watching.loops import episode_loop
from tdtui.checking.watching.program import run_file
from tdtui.checking.watching.scopes import callers_of
from tdtui.checking.watching.stand_ins import standing_in
from tdtui.checking.watching.tracer import Tracer

Program = Path | Callable[[], object]
FIRST_LOOK = 1_500
MOST_STEPS = 150_000
MOST_TABLES = 20
"""A program of many short runs is given up on once so many have told nothing."""
MOST_REPEATS = 3
"""And it is moved on once so many were learned by lines that have been judged."""
MOST_NOTED = 5
AFTERWARDS = ("hangs", "cannot be run here")
"""Once it has trained, these are of its windows and its playback, and do not change the verdict."""
UNCHECKED = ("several entries a step", "importance sampling", "moves tried out")
_OWN_START = r"^(_\b.*= *)?[\w.]*\.reset\(|^(s|\w*(state|obs|pos)\w*)(, *\w+)* *= *(\d|start|init)"
STEP_SECONDS = 1.0
REST_SECONDS = 3.0
"""How long a judged program runs on, in case it comes to another method's update."""


def _needs_head_start(reading: Reading) -> bool:
    """Not where it drops what `reset` returns, since it would then go on from the usual start."""
    trail = reading.trail
    is_lost = reading.is_starved or not trail.terminal.any()
    between = {place for at in np.flatnonzero(trail.last)[:9] for place in trail.steps[at].lines}
    return is_lost and bool(between) and not any(place.says(_OWN_START) for place in between)


def _long_evaluation(reading: Reading) -> list[Place]:
    """The lines that are running, if they are in a loop of episodes that leaves little room for training."""
    trail, callers = reading.trail, callers_of(sys._getframe())
    loop, learners = episode_loop(callers), [*trail.table.callers, *trail.writers]
    is_apart = loop and not any(loop.head.line <= place.line <= loop.last for place in learners)
    return callers if is_apart and trail.edits and trail.training.mean() < 0.2 and not trail.training[-1] else []


def _casts_doubt(reading: Reading) -> bool:
    """Beside a method that was judged, a table that tells nothing earns a note and leaves the verdict alone."""
    kinds = {each.kind for each in reading.doubts}.difference(UNCHECKED)
    trail = reading.trail
    # Statistics may be named like a table, but they are added up whole.
    is_tally = trail.writers.isdisjoint(trail.record.updates) and all(
        len(write.changes) > 2 for write in trail.table.writes
    )
    is_learner = trail.table.is_likely and not (trail.edits and is_tally)
    return is_learner and bool(kinds) and (reading.settled or "fits no rule" in kinds)


class Examination:
    """`conclude` is given the report, perhaps in the middle of the program, and does not return."""

    def __init__(self, job: Job, program: Program, conclude: Callable[[Report], NoReturn]) -> None:
        self.job, self.program, self._conclude = job, program, conclude
        self.tracer = Tracer(self._before_step, job)
        self.record = self.tracer.record
        self.readings: list[Reading] = []
        self._judging = False
        """Whether the time is being spent by the judge, and not by the program."""
        self.set_alarm: Callable[[float], object] | None = None
        """Has `out_of_time` called in so many seconds, whatever the program is doing."""
        self._running_on, self._cut_short, self._closed, self._repeats = False, False, 0, 0
        self._starved = False
        """Whether little had been learned at the last look. Once a rare reward is met, the next is not put off."""
        self._undecided: Reading | None = None
        self._awaited: set[Place] = set()
        """The updates that had not run when it last rested, and have not been judged since."""
        self._since, self._paced_from, self._next_look = 0, 0, min(FIRST_LOOK, job.nudge_after)
        self._began = self._stepped = time.monotonic()
        self._deadline = self._wake_by = self._began + job.seconds

    def run(self) -> NoReturn:
        try:
            failure = self._run_program()
            self.record.ended = failure is None
            self.finish(failure)
        except Exception as error:
            cause = f"The fault is tdtui's, not the program's: {type(error).__name__}: {str(error)[:300]}"
            self._conclude(Report(self.job.file, "unsure", findings=[Finding("could not be judged", cause)]))

    def _run_program(self) -> Finding | None:
        """How it failed, if it did."""
        try:
            with standing_in(self.job.seed, getattr(self.program, "__globals__", {})):
                if isinstance(self.program, Path):
                    run_file(self.program, self.job.arguments, self.tracer.announce, self.tracer.run_watched)
                else:
                    self.tracer.run_watched(partial(self.program, *self.job.arguments))
        except SystemExit as error:
            return None if error.code in (None, 0) else failure_of(error, self.job, self._failing_step)
        except Exception as error:
            if is_ours(error):
                raise
            return failure_of(error, self.job, self._failing_step)
        return None

    @property
    def _failing_step(self) -> int | None:
        return None if self._running_on else len(self.record.steps) or None

    def finish(self, failure: Finding | None = None) -> NoReturn:
        self._conclude(self.report(failure))

    def enough(self) -> None:
        """Called in the middle of the program, once there is no more to be learned from it."""
        left = (self._deadline if self.job.whole else self._began + self.job.run_on) - time.monotonic()
        has_score = self.job.whole or (hasattr(self.record.env, "P") and not self.record.steered)
        if not (self.readings and self.set_alarm and has_score and left > 0):
            self.finish()
        self._running_on = True
        self.tracer.let_go()
        self.set_alarm(left)

    def report(self, failure: Finding | None) -> Report:
        self._judging = True
        self.tracer.steering.restore()
        self._close_tables(final=True)
        if self._undecided and not self.readings:
            self.readings.append(self._undecided)
        elif self._is_decided and not (self.readings[0].is_decided or _casts_doubt(self.readings[0])):
            self._undecided = self.readings.pop(0)
        failure = None if self.record.steered and self.readings else failure
        # Whether it gets as far as a later crash depends on the machine's speed, and a verdict must not.
        is_late = self._running_on and not self.job.whole
        late = failure if failure and (is_late or (failure.kind in AFTERWARDS and self._is_decided)) else None
        report = report_of(self.job, self.record, self.readings, None if late else failure)
        if late:
            where = self.located(late).where(self.job.file)
            report.remarks.append(f"After it was judged, it failed at {where}. {late.cause}")
        if report.verdict == "right":
            unjudged = self._unjudged()
            report.unjudged = [place.line for place in unjudged]
            report.remarks += [f"Line {place.line} {why}" for place, why in unjudged.items()][:MOST_NOTED]
        report.findings = [self.located(finding) for finding in report.findings]
        return report

    def _unjudged(self) -> dict[Place, str]:
        record, other, found = self.record, self._undecided, dict[Place, str]()
        unseen = record.updates_to_come if self._running_on or not record.finished else set()
        for places, why in ((unseen, "not seen to run"), (self._awaited & record.ran, "not judged")):
            found |= {place: f"looks like another update, but was {why}: {place.code}" for place in sorted(places)}
        if other and other.trail.edits and other.trail.table.is_likely and other not in self.readings:
            name = other.trail.table.name
            found[min(other.trail.writers)] = f"also changes a table, {name}, which could not be judged."
        return found

    @property
    def _is_decided(self) -> bool:
        return any(each.is_decided for each in self.readings)

    def located(self, finding: Finding) -> Finding:
        """With its file named from the program's own folder."""
        folder = f"{self.program.parent}/" if isinstance(self.program, Path) else ""
        return replace(finding, file=finding.file.removeprefix(folder))

    @property
    def is_stuck(self) -> bool:
        """If not, an alarm can wait: the next step will find that time is up."""
        return not self._judging and (self._running_on or time.monotonic() > self._stepped + STEP_SECONDS)

    def out_of_time(self, stack: list[traceback.FrameSummary]) -> NoReturn:
        cause = f"It was still running after {self.job.seconds:g} seconds, and no environment was being stepped."
        self.finish(None if self.readings else at_last_line(Finding("hangs", cause, step=self._failing_step), stack))

    def _before_step(self) -> None:
        now, count, self._judging = time.monotonic(), len(self.record.steps), True
        if now > (self._wake_by if self.tracer.resting else self._deadline):
            self.enough()
        elif self.tracer.resting:
            if self.readings and self._may_steer and now > self._began + self.job.run_on and not self._cut_short:
                self.tracer.steering.cut_short(self.readings[-1].trail.table.callers)
                self.record.steered = self._cut_short = True
        elif count - self._since >= MOST_STEPS:
            self._close_tables(final=True)
            self.enough()
        elif count >= self._next_look or (self._starved and count % 100 == 0 and self._writes > FIRST_LOOK):
            self._starved = self._writes < FIRST_LOOK // 3
            self._next_look = count + max(FIRST_LOOK, count - self._paced_from)
            if self._close_tables(final=False):
                self._move_on()
            elif self._has_yet_to_train:
                self._rest(self._deadline)
        # In this order, since an alarm may go off between the two.
        self._stepped = time.monotonic()
        self._judging = False

    def _close_tables(self, final: bool) -> bool:
        """Returns whether it closed any."""
        before = self._closed
        while self._closed < MOST_TABLES and self._look(final):
            self._closed += 1
        return self._closed > before

    def _look(self, final: bool) -> bool:
        """Judges the likeliest table that is still open. Returns whether that closed it."""
        reading = judge(self.record, self.record.tables, final)
        if reading is None:
            return False
        trail = reading.trail
        if trail.table.until is not None and not final:
            reading = judge(self.record, list(trail.tables), True) or reading
        excuse_extremes(reading, self.readings)
        decided, over = reading.is_decided, final or trail.table.until is not None
        # One that ignores the time limit may be long in coming to its next start.
        awaits_start = trail.helped_at and not trail.last[trail.helped_at - trail.first_step : -1].any()
        if not (over or reading.settled or (decided and len(trail.steps) >= PATIENCE and not awaits_start)):
            self._nudge(reading)
            return False
        is_idle = not trail.edits and (self.readings or (self._undecided and self._undecided.trail.edits))
        if is_idle or any(trail.rule_lines <= each.trail.rule_lines for each in self.readings):
            self._repeats += 1
        elif decided or (_casts_doubt(reading) if self.readings else reading.settled):
            self.readings.append(reading)
        else:
            self._undecided = self._undecided or reading
        self._awaited -= trail.writers if trail.edits else set()
        # What changed alongside it, such as counts, a policy or a copy, is not another learner.
        learned = set((np.flatnonzero(trail.updated) + trail.first_step).tolist())
        judged = set().union(*(each.trail.rule_lines for each in self.readings))
        for table in list(self.record.tables):
            same_lines = table.writes and {table.writes[-1].place} | self.record.variants & self.record.ran <= judged
            if table in trail.tables or same_lines or any(write.step in learned for write in table.writes[:99]):
                self.tracer.tables.forget(table)
        return True

    def _nudge(self, reading: Reading) -> None:
        count, wanted, steering = len(self.record.steps), reading.telling_epsilon, self.tracer.steering
        if count - self._since < self.job.nudge_after or not self._may_steer:
            return
        if steering.cut_short(_long_evaluation(reading)):
            self._since, self.record.hastened = count, True
        elif (
            not self.record.helped_at and _needs_head_start(reading) and steering.start_near_goal(self.tracer.stepping)
        ):
            self.record.helped_at = count
        elif wanted not in (None, steering.epsilon):
            self.record.nudged_at, steering.epsilon = self.record.nudged_at or count, wanted
        else:
            return
        self.record.steered, self._paced_from = True, count
        self._next_look = count + min(FIRST_LOOK // 3, self.job.nudge_after)

    @property
    def _may_steer(self) -> bool:
        """A run that is to be scored or shown is left alone."""
        return not (self.job.whole or self.job.streams)

    def _move_on(self) -> None:
        kinds = {each.kind for each in self._undecided.doubts} if self._undecided and not self.readings else set()
        if "moves tried out" in kinds and self.record.updates_to_come:
            # It works out the exact answer by sweeps before it learns.
            self._closed, self._undecided = 0, None
            self._rest(self._deadline)
            return
        if self._closed >= MOST_TABLES or any(each.mistakes for each in self.readings):
            self.enough()
        is_new = self._awaited & self.record.ran and len(self.record.steps) - self._since < 2 * PATIENCE
        if not self.readings or is_new or (self._writes and self._repeats < MOST_REPEATS):
            return
        if (self.record.updates_to_come or self.record.variants - self.record.ran) and not self.job.streams:
            self._rest(self._deadline if self.job.whole else min(self._deadline, time.monotonic() + REST_SECONDS))
        else:
            self.enough()

    @property
    def _has_yet_to_train(self) -> bool:
        record = self.record
        return (
            bool(record.updates_to_come)
            and record.ran.isdisjoint(record.updates | record.averages)
            and not self._writes
        )

    @property
    def _writes(self) -> int:
        return sum(len(table.writes) for table in self.record.tables)

    def _rest(self, until: float) -> None:
        self.tracer.rest()
        self._cut_short, self._awaited = False, self.record.updates_to_come
        self._since = self._paced_from = len(self.record.steps)
        self._next_look, self._wake_by = self._since + FIRST_LOOK, until
