"""The screen's session, driven directly: no Textual, and no thread but those that work out exact answers."""

import threading
from contextlib import contextmanager
from time import monotonic

from tdtui.ui.session import Session
from tdtui.ui.toolkit.look import Look
from tests.helpers import run_on


def session_of(runs, look, **options):
    return Session([run_on(run) if isinstance(run, str) else run for run in runs], Look(**look), **options)


def is_still(session):
    slots = session.page.stage.slots if session.page.stage else ()
    return not session.page.busy and all(slot.facts.settled for slot in slots)


class Screen:
    def __init__(self, session):
        self.session, self._woken = session, threading.Event()
        session.on_wake = self._woken.set

    @property
    def stage(self):
        return self.session.stages[-1]

    @property
    def run(self):
        return self.stage.slot.run

    @property
    def words(self):
        return " ".join(self.text.split())

    def frame(self):
        self.session.settle()
        self.text = self.session.paint().text()

    def press(self, *keys):
        for key in keys:
            self.session.press(key)
            self.session.settle()
        self.frame()

    def type(self, text):
        self.press(*("space" if key == " " else key for key in text), "enter")

    def resize(self, *size):
        self.session.resize(size)
        self.frame()

    def until(self, wanted, seconds=30):
        deadline = monotonic() + seconds
        self.frame()
        while not (wanted() if callable(wanted) else wanted in self.words):
            assert monotonic() < deadline, f"never saw {wanted!r} in\n{self.text}"
            if not any([self.session.sprint() for _ in range(10)]):  # noqa: C419  Each call trains.
                self._woken.wait(0.05)
            self._woken.clear()
            self.frame()

    def settle(self):
        self.until(lambda: is_still(self.session))


@contextmanager
def shown(*runs, size=(80, 24), first_view=None, keymap=None, **look):
    screen = Screen(session_of(runs, look, first_view=first_view, keymap=keymap))
    screen.resize(*size)
    screen.settle()
    try:
        yield screen
    finally:
        screen.session.quit()
