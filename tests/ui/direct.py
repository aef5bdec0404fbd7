"""The screen's session, driven directly: no Textual, and no thread but those that work out exact answers.

Its clock moves with each frame, and not with the time that a frame takes, so a busy machine sees the same screens.
"""

import threading
from contextlib import contextmanager
from time import monotonic
from unittest.mock import patch

from tdtui.ui.session import Session
from tdtui.ui.state import background
from tdtui.ui.toolkit.look import Look
from tests.helpers import run_on

KEY_SECONDS, FRAME_SECONDS = 0.01, 0.1


def session_of(runs, look, **options):
    return Session([run_on(run) if isinstance(run, str) else run for run in runs], Look(**look), **options)


class Screen:
    def __init__(self, session):
        self.session, self._woken = session, threading.Event()
        self.now, self._jobs, self._start_thread = 0.0, [], background.start_new_thread
        session.on_wake, session.clock = self._woken.set, lambda: self.now

    def start_job(self, work, arguments):
        _, answer, _ = arguments
        self._jobs.append(answer)
        self._start_thread(work, arguments)

    @property
    def stage(self):
        return self.session.stages[-1]

    @property
    def run(self):
        return self.stage.slot.run

    @property
    def words(self):
        return " ".join(self.text.split())

    @property
    def text(self):
        self._paint()
        return self._text

    def _paint(self):
        """A frame on the way to another is painted only if it is read."""
        if self._text is None:
            self._text = self.session.paint().text()

    def frame(self):
        self._advance()
        self._paint()

    def _advance(self):
        # A job that ends during the frame stays listed, since the frame may have missed its answer.
        self._jobs = [job for job in self._jobs if not job.done()]
        self.session.settle()
        self._text = None

    def press(self, *keys):
        for key in keys:
            self.now += KEY_SECONDS
            self.session.press(key)
            self.session.settle()
        self.frame()

    def type(self, text):
        self.press(*("space" if key == " " else key for key in text), "enter")

    def resize(self, *size):
        self.session.resize(size)
        self.frame()

    def until(self, wanted, seconds=120):
        deadline = monotonic() + seconds
        self._advance()
        while not (wanted() if callable(wanted) else wanted in self.words):
            assert monotonic() < deadline, f"never saw {wanted!r} in\n{self.text}"
            sprinted = any([self.session.sprint() for _ in range(10)])  # noqa: C419  Each call trains.
            if not (sprinted or (self.session.page.stage and self.session.page.busy and not self._jobs)):
                self._woken.wait(0.05)
            self.now += FRAME_SECONDS
            self._woken.clear()
            self._advance()
        self._paint()

    def settle(self):
        """Until nothing is running, and every answer that was asked for is on screen."""
        self.until(self._is_still)

    def _is_still(self):
        page = self.session.page
        slots = page.stage.slots if page.stage else ()
        return not (page.busy or self._jobs) and all(slot.facts.settled for slot in slots)


@contextmanager
def shown(*runs, size=(80, 24), first_view=None, keymap=None, **look):
    screen = Screen(session_of(runs, look, first_view=first_view, keymap=keymap))
    with patch.object(background, "start_new_thread", screen.start_job):
        screen.resize(*size)
        screen.settle()
        try:
            yield screen
        finally:
            screen.session.quit()
