"""The Textual app: it hands input to the worker, and sends the frames that come back as fast as the link allows."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from textual import events
from textual.app import App

from tdtui.ui.session import Session
from tdtui.ui.terminal.cast import Cast
from tdtui.ui.terminal.driver import Terminal
from tdtui.ui.terminal.link import Link
from tdtui.ui.toolkit import chrome
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.keys import shown_keys
from tdtui.ui.worker import FRAME_SECONDS, Frame, Worker

PATIENCE = 0.4
"""Once the worker has been at one thing for this long, the app answers for it."""
HELD_SECONDS = 0.15
"""Input that comes this soon after the last is rationed. If it repeats, it is held down and may not overdraw."""


class Tdtui(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, session: Session, budget: float | None = None, cast: Cast | None = None) -> None:
        super().__init__(driver_class=Terminal, ansi_color=True)
        self.session, self.shown, self.link = session, Canvas(0, 0, session.look), Link(budget)
        self.worker = Worker(session, partial(self._soon, self._receive), partial(self._soon, self._end))
        self._quit_key = shown_keys(session.bindings(session.playground)).get("quit", "ctrl+c")
        self.cast = cast
        self.crash: BaseException | None = None
        self.frame: Frame | None = None
        self._events: asyncio.AbstractEventLoop | None = None
        self._timers_by_job: dict[Callable[[], None], asyncio.TimerHandle] = {}
        self._last_key, self._key_at, self._whole, self._redraws = "", 0.0, True, 0
        self._hurried = self._held = False

    @property
    def terminal(self) -> Terminal | None:
        return self._driver if isinstance(self._driver, Terminal) else None

    def halt(self) -> None:
        """Gives the terminal back and stops training. Any thread may call it."""
        if self.terminal:
            self.terminal.restore_at_once()
        self.worker.stop()

    def _soon(self, callback: Callable[..., None], value: object) -> None:
        assert self._events is not None
        with suppress(RuntimeError):  # The app has closed.
            self._events.call_soon_threadsafe(self._guarded, partial(callback, value))

    def _later(self, seconds: float, job: Callable[[], None]) -> None:
        if waiting := self._timers_by_job.get(job):
            waiting.cancel()
        self._timers_by_job[job] = asyncio.get_running_loop().call_later(seconds, self._guarded, job)

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._end(error)

    def _end(self, crash: BaseException | None) -> None:
        self.crash = self.crash or crash
        self.exit()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            printed = event.character if event.is_printable and event.key != "space" else None
            self._key(printed or event.key)
        elif isinstance(event, events.Paste):
            self._send(partial(self.session.paste, event.text))
        elif isinstance(event, events.MouseDown):
            self._send(partial(self.session.click, int(event.screen_x), int(event.screen_y)))
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            self._send(partial(self.session.scroll, "down" if isinstance(event, events.MouseScrollDown) else "up"))
        elif not isinstance(event, events.MouseEvent | events.AppFocus | events.AppBlur):
            await super().on_event(event)

    def on_resize(self, event: events.Resize) -> None:
        self._send(partial(self.session.resize, (event.size.width, event.size.height)))
        if self._events is None:
            self._events = asyncio.get_running_loop()
            self.worker.start()

    def _key(self, key: str) -> None:
        if key == "ctrl+z":
            if self.terminal:
                os.killpg(0, signal.SIGTSTP)
        else:
            repeats, self._last_key = key == self._last_key, key
            self._send(partial(self.session.press, key), repeats)
            self._watch()

    def _send(self, action: Callable[[], object], repeats: bool = True) -> None:
        now = time.monotonic()
        self._hurried, self._key_at = now - self._key_at < HELD_SECONDS, now
        self._held = self._hurried and repeats
        self.worker.send(action)
        self._later(PATIENCE, self._watch)

    def _receive(self, frame: Frame) -> None:
        if self.frame and frame.answered > self.frame.answered and not self._hurried:
            self._whole = True
        self.frame = frame
        if frame.redraws != self._redraws:
            self._redraws, self._whole = frame.redraws, True
            if self.terminal:
                self.terminal.shown = None
        self._show()
        self._later(PATIENCE + FRAME_SECONDS, self._watch)

    def _show(self) -> None:
        assert self.frame is not None
        terminal, wanted = self.terminal, self.frame.canvas
        self.link.account(terminal.written if terminal else 0)
        holding = self._held and time.monotonic() < self._key_at + HELD_SECONDS
        if not (terminal and terminal.backed_up) and (self._whole or self.link.allows(holding)):
            self._put(wanted if self._whole else self.link.ration(self.shown, wanted))
            self._whole = False
        if (self.shown.chars, self.shown.inks) != (wanted.chars, wanted.inks):
            self._later(FRAME_SECONDS * 1.2, self._show)

    def _put(self, canvas: Canvas) -> None:
        self.shown = canvas
        if self.terminal:
            self.terminal.cast = self.cast
            self.terminal.show(canvas)

    def _watch(self) -> None:
        """While the worker is held up, says by what, and answers the keys that must always work."""
        since, frame = self.worker.working_since, self.frame
        if since is None:
            return
        self._later(0.1, self._watch)
        if (waited := time.monotonic() - since) < PATIENCE:
            return
        place, unanswered = self.worker.users_place(), self._last_key if self.worker.done < self.worker.sent else ""
        if unanswered in (self._quit_key, "ctrl+c"):
            self.session.quitting = True
            self.exit()
        elif unanswered == "escape" and place:
            self._last_key = ""
            self.worker.give_up()
        elif frame is not None:
            canvas = frame.canvas.copy()
            what = f"Waiting for {place}" if place else "Working"
            chrome.draw_message(canvas, [(f"{what}: {waited:.0f} s so far." if waited > 1 else f"{what}…", "warn")])
            hints = [("esc", "stop waiting")] if place else []
            chrome.draw_footer(canvas, hints, [("{quit}", "quit")], {"quit": self._quit_key})
            self._put(canvas)
