"""The child's side of watching: after its verdict, the program runs on as fast as the playground asks for steps."""

import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NoReturn

from tdtui.base.errors import InputError
from tdtui.checking.examining.examination import Examination, Program
from tdtui.checking.examining.numbering import Numbering
from tdtui.checking.job import Job
from tdtui.checking.judging.judge import judge
from tdtui.checking.judging.reading import Reading
from tdtui.checking.report import Finding, Report
from tdtui.runs.archive.saved_world import pack_world
from tdtui.worlds.source import Stepper

LOOK_AHEAD_SECONDS = 2.0
"""How long after the first step the playground waits for a verdict."""
REEL_STEPS = 3_000
"""A reel ends with the first episode to end after this many steps, or at twice as many."""


class Broadcast(Examination):
    def __init__(
        self, job: Job, program: Program, conclude: Callable[[Report], NoReturn], send: Callable[[dict[str, Any]], None]
    ) -> None:
        super().__init__(job, program, conclude)
        self._send, self._wanted = send, threading.Semaphore(1)
        self._numbering: Numbering | None = None
        self._steppers: dict[int, Stepper] = {}

    def _before_step(self) -> None:
        count = len(self.record.steps)
        if self._numbering is None:
            self._deadline = min(self._deadline, time.monotonic() + LOOK_AHEAD_SECONDS)
            self._wake_by = min(self._wake_by, self._deadline)
            if self.tracer.between_episodes or self.tracer.resting or count >= self._next_look + REEL_STEPS:
                super()._before_step()
        elif count >= (REEL_STEPS if self.tracer.between_episodes else 2 * REEL_STEPS):
            self._send_reel()
            self._wanted.acquire()

    def enough(self) -> None:
        self._open(None)

    def finish(self, failure: Finding | None = None) -> NoReturn:
        if self._numbering is None:
            self._open(failure)
        else:
            self._send_reel()
        self._send({"end": asdict(self.located(failure)) if failure else None})
        while True:  # Greedy episodes are still played here.
            self._wanted.acquire()

    def _open(self, failure: Finding | None) -> None:
        report = self.report(failure)
        if not self.readings:
            self._conclude(report)
        if self.set_alarm:
            self.set_alarm(0)  # From now on it waits for the playground, so no time limit applies.
        self._main = reading = min(self.readings, key=lambda each: not each.mistakes)
        trail, self._numbering = reading.trail, Numbering(reading.trail)
        arrays: dict[str, Any] = {}
        world = pack_world(self._numbering.world, arrays)
        mistakes = [each for each in report.findings if report.verdict == "wrong" and each.step]
        first = min(mistakes, key=lambda each: each.step or 0, default=None)
        stop = first and int(trail.training[: (first.step or 0) - trail.first_step].sum())
        opening = {
            "world": world,
            "arrays": arrays,
            "has_actions": bool(trail.layout.width),
            "twins": trail.layout.twins,
        }
        self._send({"report": asdict(report), "mistake": first and asdict(first), "stop": stop, **opening})
        self._send_reel(reading)

    def _send_reel(self, first: Reading | None = None) -> None:
        assert self._numbering is not None
        main, reading = self._main, first
        if reading is None:
            names = {table.name for table in main.trail.tables}
            reading = judge(self.record, [table for table in self.record.tables if table.name in names], final=False)
            # A later stretch may say too little to be read on its own, and then only the program's numbers are shown.
            if reading and (reading.doubts or main.method not in (reading.method, *reading.also)):
                reading.worked = {}
        if reading is not None:
            message = self._numbering.message(reading, first is not None)
            self._send({"reel": message | {"open": not (self.tracer.between_episodes or self.record.finished)}})
        else:
            self._wanted.release()
        self.tracer.start_again()

    def answer(self, request: list[Any]) -> None:
        """On a thread of its own, which the tracer does not see."""
        what, *details = request
        if what == "more":
            self._wanted.release()
        elif what == "close":
            self._steppers.pop(details[0], None)
        elif self._numbering is not None:
            try:
                number, argument = details
                if number not in self._steppers:
                    self._steppers[number] = self._numbering.open()
                self._send({"answer": getattr(self._steppers[number], what)(argument)})
            except InputError as error:
                self._send({"error": str(error)})
            except Exception as error:
                self._send({"error": f"its environment failed: {type(error).__name__}: {error}"})
