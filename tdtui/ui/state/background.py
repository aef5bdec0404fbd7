"""Slow work, kept off the thread that answers keys."""

import gc
import os
import sys
import threading
from _thread import start_new_thread
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from typing import Generic, TypeVar

from tdtui.base.errors import InputError

Value = TypeVar("Value")

_LIBRARIES = ("plotext", "scipy.special", "scipy.sparse.csgraph")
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


class Later(Generic[Value]):
    """A value that is worked out on a thread of its own, one request at a time. The thread only hands it over."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self.value: Value | None = None
        self.error = ""
        self.key: object = _NOTHING
        """What `value` answers."""
        self._notify = notify
        self._asked: tuple[object, Future[Value]] | None = None

    @property
    def busy(self) -> bool:
        return self._asked is not None and not self._asked[1].done()

    def collect(self) -> None:
        """Takes the answer, if it has come."""
        if self._asked is not None and not self.busy:
            (self.key, answer), self._asked = self._asked, None
            try:
                self.value, self.error = answer.result(), ""
            except InputError as error:
                self.value, self.error = None, str(error)

    def ask(self, key: object, prepare: Callable[[], Callable[[], Value]]) -> bool:
        """Whether `value` answers `key`. If not, `prepare` is called here to copy what it needs and return the job."""
        self.collect()
        if self.key != key and self._asked is None:
            job, self._asked = prepare(), (key, Future())
            # threading.Thread would wait for it to begin, and a key with it.
            start_new_thread(_work, (job, self._asked[1], self._notify))
        return self.key == key


def _work(job: Callable[[], Value], answer: Future[Value], notify: Callable[[], None]) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(5)  # On Linux this applies to the calling thread alone, and lets keys go first.
    try:
        load_libraries(notify)
        answer.set_result(job())
    except BaseException as error:
        answer.set_exception(error)
    notify()
