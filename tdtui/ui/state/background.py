"""Slow work, kept off the thread that answers keys."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Generic, TypeVar

from tdtui.base.errors import InputError
from tdtui.runs.run import Run

Value = TypeVar("Value")

_LIBRARIES = ("plotext", "tdtui.learning.loop", "tdtui.planning.horizon", "tdtui.runs.planning_run", "scipy.special")
_loading = threading.Lock()
_NOTHING = object()
charts_loaded = threading.Event()
libraries_loaded = threading.Event()


def load_libraries(on_charts: Callable[[], None] = lambda: None) -> None:
    """Imports the slow libraries on one thread at a time: their circular imports break when threads interleave."""
    with _loading:
        if not libraries_loaded.is_set():
            for name in _LIBRARIES:
                import_module(name)
                if not charts_loaded.is_set():
                    charts_loaded.set()
                    on_charts()
                # A full collection over these libraries' objects would hold up a key.
                gc.freeze()
            libraries_loaded.set()


def _give_way() -> None:
    """Lets the thread that answers keys go first when there are more threads than cores."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(5)  # On Linux this applies to the calling thread alone.


class Later(Generic[Value]):
    """A value that is worked out on a thread of its own, one request at a time."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self.value: Value | None = None
        self.error = ""
        self.key: object = _NOTHING
        """What `value` answers."""
        self.busy = False
        self._notify = notify
        self._crash: BaseException | None = None

    def ask(self, key: object, prepare: Callable[[], Callable[[], Value]]) -> bool:
        """Whether `value` answers `key`. If not, `prepare` is called here to copy what it needs and return the job."""
        if self._crash is not None:
            raise self._crash
        if self.key != key and not self.busy:
            self.busy = True
            threading.Thread(target=self._work, args=(key, prepare()), daemon=True).start()
        return self.key == key

    def _work(self, key: object, job: Callable[[], Value]) -> None:
        _give_way()
        try:
            load_libraries(self._notify)
            self.value, self.error = job(), ""
        except InputError as error:
            self.value, self.error = None, str(error)
        except BaseException as error:
            self._crash = error
        self.key, self.busy = key, False
        self._notify()


class Sprinter:
    """Trains at full speed on a thread of its own. The screen holds it still whenever it touches a run."""

    SLICE_SECONDS = 0.004

    def __init__(self) -> None:
        self.goals: list[tuple[Run, int]] = []
        """Runs, and the episode at which each stops."""
        self._go, self._lock = threading.Event(), threading.RLock()
        self._thread: threading.Thread | None = None
        self._crash: BaseException | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        self._go.clear()
        with self._lock:
            if crash := self._crash:
                self._crash = None
                raise crash
            yield
        if self.goals:
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()
            self._go.set()

    def _work(self) -> None:
        _give_way()
        turn = 0
        while self._go.wait():
            with self._lock:
                self.goals = [(run, goal) for run, goal in self.goals if can_go_on(run, goal)]
                if not self.goals:
                    self._go.clear()
                elif self._go.is_set():
                    turn += 1
                    run, goal = self.goals[turn % len(self.goals)]
                    try:
                        run.advance(episodes=goal - run.episodes, seconds=self.SLICE_SECONDS)
                    except BaseException as error:
                        self._crash, self.goals = error, []


def can_go_on(run: Run, goal: int) -> bool:
    return run.episodes < goal and not run.problem and not run.finished
