"""Ends the process in good order on a signal, whatever the main thread is doing.

Python runs a signal's handler only when the main thread is between two bytecodes, and compiled code or a blocked
environment can put that off for ever. So a thread that the signal wakes does the work.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NoReturn, TypeVar

from tdtui.base.files import discard_drafts

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU", "SIGUSR1", "SIGUSR2")
SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
RESCUE_SECONDS = 60.0
TIDY_SECONDS = 0.25

_rescues: list[Callable[[], str]] = []
_tidiers: list[Callable[[], object]] = []
_stopping = threading.RLock()
Step = TypeVar("Step")


@contextmanager
def _listed(steps: list[Step], step: Step) -> Iterator[None]:
    steps.append(step)
    try:
        yield
    finally:
        steps.remove(step)


def rescuing(rescue: Callable[[], str]) -> AbstractContextManager[None]:
    """While this is entered, `stop` calls `rescue`, which writes work to disk and gives a sentence about it."""
    return _listed(_rescues, rescue)


def tidying(tidy: Callable[[], object]) -> AbstractContextManager[None]:
    """While this is entered, `stop` first calls `tidy`, perhaps from another thread."""
    return _listed(_tidiers, tidy)


def stop(status: int, reason: str = "") -> NoReturn:
    """Tidies, rescues the work, says what happened and exits, without waiting for any other thread."""
    rescues, tidiers, said = list(_rescues), list(_tidiers), [reason]
    with _stopping:
        try:
            # A busy thread would otherwise hold up each write by 5 ms.
            sys.setswitchinterval(0.0001)
            for tidy in reversed(tidiers):
                _within(TIDY_SECONDS, tidy)
            _within(RESCUE_SECONDS, lambda: said.extend(rescue() for rescue in rescues))
            if words := " ".join(filter(None, said)):
                line = f"tdtui: {words}\n" if reason else f"{words}\n"
                _within(TIDY_SECONDS, lambda: _say(2 if reason or status else 1, line))
            discard_drafts()
        finally:
            os._exit(status)


@contextmanager
def watching() -> Iterator[None]:
    """While this is entered, a signal that would have killed the process calls `stop`."""
    if threading.current_thread() is not threading.main_thread() or _is_watched():
        yield
        return
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    watchdog = threading.Thread(target=_watch, args=(woken,), name="watchdog", daemon=True)
    watchdog.start()
    usual_waker = signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
    usual = {number: signal.signal(number, _leave_to_watchdog) for number in SIGNALS if not _under_nohup(number)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler or signal.SIG_DFL)
        signal.set_wakeup_fd(usual_waker)
        waker.send(b"\0")
        watchdog.join()
        waker.close()


def _watch(woken: socket.socket) -> None:
    with woken:
        while number := woken.recv(1)[0]:
            if number in SIGNALS:
                reason = "interrupted." if number == signal.SIGINT else f"stopped by {signal.Signals(number).name}."
                stop(128 + number, reason)


def _leave_to_watchdog(_number: int, _frame: object) -> None:
    # Some C code, such as a regular expression, lets no other thread run unless a signal's handler does.
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, _make_way)
        signal.setitimer(signal.ITIMER_REAL, 0.1)


def _make_way(_number: int, _frame: object) -> None:
    """In short naps, since the main thread may hold a lock that the watchdog needs."""
    time.sleep(0.05)
    signal.setitimer(signal.ITIMER_REAL, 0.005)


def _is_watched() -> bool:
    return signal.getsignal(signal.SIGTERM) is _leave_to_watchdog


def _under_nohup(number: signal.Signals) -> bool:
    return number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN


def _within(seconds: float, step: Callable[[], object]) -> None:
    """A step that fails or hangs must not hold up those after it."""
    thread = threading.Thread(target=step, daemon=True)
    thread.start()
    thread.join(seconds)


def _say(descriptor: int, line: str) -> None:
    # Another thread may be stuck holding the lock of sys.stderr.
    with suppress(OSError):
        os.write(descriptor, line.encode(sys.stderr.encoding or "ascii", "backslashreplace"))


def _unwatch_child() -> None:
    """A forked child would otherwise pass its own signals on to the parent's watchdog."""
    if _is_watched():
        signal.set_wakeup_fd(-1)
        for number in SIGNALS:
            if not _under_nohup(number):
                signal.signal(number, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unwatch_child)
