"""The playground's side of watching: the reels that have come from the child, and greedy steps taken there."""

import threading
from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.checking.job import Job
from tdtui.checking.marking import first_message
from tdtui.checking.process import Child
from tdtui.checking.report import Finding, Report
from tdtui.checking.showing.reel import Reel
from tdtui.runs.archive.saved_world import unpack_world
from tdtui.worlds.source import Step, Stepped, Stepper

MOST_STEPS = 1_000_000
AHEAD = 3_000
"""More is asked for once fewer steps than this are left."""
ANSWER_SECONDS = 5.0


class Stream:
    def __init__(self, job: Job, child: Child) -> None:
        self._child = child
        opening = first_message(child)
        self.report = Report.read(opening["report"])
        if "world" not in opening:
            reason = self.report.findings[0]
            raise InputError(
                f"{job.file} cannot be watched. {reason.where(job.file) + ': ' if reason.line else ''}{reason.cause}"
            )
        self.has_actions, self.twins = opening["has_actions"], opening["twins"]
        self.mistake = opening["mistake"] and Finding(**opening["mistake"])
        self.stop: int | None = opening["stop"]
        """How many steps it takes to show the mistake."""
        self.world = unpack_world(
            opening["world"], {name: np.array(each) for name, each in opening["arrays"].items()}, None
        )
        if not self.world.exact:
            numbers = count()
            self.world = replace(self.world, source=Stepped(lambda: _Remote(self, next(numbers))))
        self.reels: list[Reel] = []
        self.ending = ""
        """Why no more will come, once that is so."""
        self._asked, self._answers, self._asking = False, SimpleQueue[dict[str, Any]](), threading.Lock()
        self._take(child.receive(60) or {})
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def length(self) -> int:
        return self.reels[-1].end if self.reels else 0

    def reel_at(self, step: int) -> Reel:
        return self.reels[bisect_right(self.reels, step, key=lambda reel: reel.first) - 1]

    def prefetch(self, step: int) -> None:
        if self.length - step < AHEAD and not (self._asked or self.ending):
            self._asked = True
            self._child.ask("more")

    def _listen(self) -> None:
        with suppress(EOFError, OSError, ValueError):
            while True:
                self._take(self._child.receive(60) or {})
        self.ending = self.ending or "The program's process has ended."

    def _take(self, message: dict[str, Any]) -> None:
        if "reel" in message:
            reel = Reel(self.length, message["reel"])
            if len(reel.steps):
                reel.steps["ends"][-1] &= not message["reel"]["open"]
                self.reels.append(reel)
            self._asked = False
            if self.length >= MOST_STEPS:
                self.ending = f"Only the first {MOST_STEPS:,} steps or so are shown."
        elif "end" in message:
            failure = message["end"] and Finding(**message["end"])
            self.ending = f"{failure.where(self.report.file)}: {failure.cause}" if failure else "The program has ended."
        elif message:
            self._answers.put(message)

    def call(self, what: str, stepper: int, argument: int | None = None) -> Any:
        with self._asking:
            self._child.ask(what, stepper, argument)
            if what == "close":
                return None
            try:
                answer = self._answers.get(timeout=ANSWER_SECONDS)
            except Empty:
                self._child.kill()
                raise InputError("the program's environment does not answer") from None
        if "error" in answer:
            raise InputError(answer["error"])
        return answer["answer"]


class _Remote(Stepper):
    """Steps a copy of the program's environment, in the program's process."""

    def __init__(self, stream: Stream, number: int) -> None:
        self._stream, self._number = stream, number

    def reset(self, seed: int | None = None) -> int:
        return self._stream.call("reset", self._number, seed)

    def step(self, action: int) -> Step:
        return tuple(self._stream.call("step", self._number, int(action)))

    def close(self) -> None:
        self._stream.call("close", self._number)
