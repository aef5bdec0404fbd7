"""The one thread that changes the session. Users' code runs here, so it can never hold up the terminal."""

import ctypes
import math
import queue
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tdtui.runs.run import Run
from tdtui.ui.session import Session
from tdtui.ui.toolkit.canvas import Canvas

FRAME_SECONDS = 1 / 12
KEY_FRAME_SECONDS = 0.02
"""A held-down key is drawn no more often than this."""
WATCH_SECONDS = 0.5
_NOT_THE_USERS = ("<", str(Path(__file__).parents[1]) + "/", *map(sysconfig.get_path, ("stdlib", "purelib")))

Input = Callable[[], object]


class Frame(NamedTuple):
    canvas: Canvas
    answered: int
    """How many inputs it shows the effect of."""
    redraws: int


class _Abandoned(BaseException):
    """Ends a thread that was given up on, should it ever come back from the user's code."""


class Worker:
    def __init__(
        self, session: Session, on_frame: Callable[[Frame], None], on_end: Callable[[BaseException | None], None]
    ) -> None:
        self.session, self._on_frame, self._on_end = session, on_frame, on_end
        self.working_since: float | None = None
        self.sent = self.done = 0
        """How many inputs there have been, and how many of them have had their effect."""
        self._inbox: queue.SimpleQueue[Input | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        session.on_wake = lambda: self._inbox.put(None)

    def start(self) -> None:
        self._thread.start()

    def send(self, action: Input) -> None:
        self.sent += 1
        self._inbox.put(action)

    def stop(self) -> None:
        """Waits a moment for the thread to end, so that no run is training while it is kept."""
        self.session.quitting = True
        self._inbox.put(None)
        if self._thread.is_alive():
            self._thread.join(0.1)

    def users_place(self) -> str:
        """The file and line of the user's code that the thread is in, if it is in any."""
        frame = sys._current_frames().get(self._thread.ident or 0)
        for each, line in traceback.walk_stack(frame) if frame else ():
            if not each.f_code.co_filename.startswith(_NOT_THE_USERS):
                return f"{Path(each.f_code.co_filename).name}, line {line}"
            # A rule that was compiled has no frame of its own.
            if (
                each.f_code is Run.advance.__code__
                and (run := each.f_locals["self"]).settings.algorithm.own
                and run.ready
            ):
                return str(run.settings.algorithm.title)
        return ""

    def give_up(self) -> None:
        """Leaves the thread to the user's code that holds it, and goes on with another."""
        if place := self.users_place():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(_Abandoned)
            )
            self._inbox, self.done = queue.SimpleQueue(), self.sent
            self.send(lambda: self.session.give_up_on(place))
            self._thread = threading.Thread(target=self._work, daemon=True)
            self.start()

    def _work(self) -> None:
        try:
            self._loop()
        except BaseException as error:
            if threading.current_thread() is self._thread:
                self._on_end(error)
        else:
            self._on_end(None)

    def _loop(self) -> None:
        session, inbox = self.session, self._inbox
        drawn, due, busy, sprinting = 0.0, math.inf, False, False
        answered, answered_at = self.done, 0.0
        while not session.quitting:
            wait = 0.0 if sprinting else max(0.0, min(due - time.monotonic(), 3600))
            self.working_since = None
            with suppress(queue.Empty):
                action = inbox.get(timeout=wait)
                self.working_since = time.monotonic()
                if action is not None:
                    action()
                    self.done += 1
                    due = min(due, answered_at + KEY_FRAME_SECONDS)
                elif not busy:  # While frames are coming anyway, news from another thread can wait for the next.
                    due = min(due, drawn + KEY_FRAME_SECONDS)
            self.working_since = now = time.monotonic()
            if now >= due:
                session.settle(answering=self.done > answered)
                if self.done > answered:
                    answered, answered_at = self.done, now
                busy = session.page.busy
                self._on_frame(Frame(session.paint(), self.done, session.redraws))
                drawn, due = (
                    now,
                    now + (FRAME_SECONDS if busy else WATCH_SECONDS if session.watches_files else math.inf),
                )
                self.working_since = time.monotonic()
            if inbox.empty() and not session.quitting:
                sprinting = session.sprint()
