"""The terminal's quirks: stray bytes, a slow or lost connection, and output that must be small."""

import codecs
import os
import re
import select
import signal
import termios
from contextlib import suppress
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from tdtui.ui.terminal.cast import Cast
from tdtui.ui.terminal.wire import changes
from tdtui.ui.toolkit.canvas import Canvas

RESTORE = "\x1b[0m\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h"
_DRAWING = re.compile(r"\x1b\[\d+;\d+H")
_OLD_MOUSE = re.compile(rb"\x1b\[M(.)(.)(.)", re.DOTALL)
_UNFINISHED_MOUSE = re.compile(rb"(\x1b(\[(M.{0,2})?)?)?\Z", re.DOTALL)


class Keyboard(XTermParser):
    """Bytes from the terminal, as events."""

    def __init__(self) -> None:
        super().__init__()
        self._decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        self._held = b""

    def events(self, data: bytes) -> list[Message]:
        """No `data` means a moment of silence."""
        # The oldest mouse reports are three raw bytes, which are not UTF-8: they are rewritten in the modern form.
        whole = _OLD_MOUSE.sub(
            lambda report: b"\x1b[<%d;%d;%dM" % tuple(max(0, byte - 32) for byte in report[0][3:]), self._held + data
        )
        unfinished = _UNFINISHED_MOUSE.search(whole)
        end = unfinished.start() if unfinished and (data or len(unfinished[0]) > 2) else len(whole)
        text, self._held = self._decode(whole[:end]), whole[end:]
        found = [*(self.feed(text) if text else ()), *self.tick()]
        return [event for event in found if not isinstance(event, events.Resize) or event.size.area]

    def parse_mouse_code(self, code: str) -> Message | None:
        # Reports in pixels are never asked for, but Textual expects them after any resize that gives pixels.
        self.mouse_pixels = False
        return super().parse_mouse_code(code)


class _Output:
    """Standard output, on which a write to a lost terminal is dropped: Textual's writer would die and block the app."""

    closed = False

    def write(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        with suppress(OSError):
            while data and not self.closed:
                select.select([], [1], [])
                data = data[os.write(1, data) :]

    def flush(self) -> None:
        pass

    def fileno(self) -> int:
        return 1


class Terminal(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file: Any = _Output()
        self.shown: Canvas | None = None
        self.written = 0
        self.cast: Cast | None = None
        self._active = False

    @property
    def backed_up(self) -> bool:
        """Whether output is waiting. More would soon fill Textual's queue and block the app."""
        return self._writer_thread is not None and self._writer_thread._queue.qsize() > 6

    def write(self, data: str) -> None:
        """Only Textual's modes and queries go through: its own screen is empty."""
        if not _DRAWING.match(data):
            super().write(data)

    def show(self, canvas: Canvas) -> None:
        if self._active and (data := changes(self.shown, canvas)):
            self.written += len(data.encode(errors="replace"))
            if self.cast:
                self.cast.output(data, (canvas.width, canvas.height))
            super().write(data)
        self.shown = canvas

    def start_application_mode(self) -> None:
        self.shown = None
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._active = True

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        self._active = False

    def _sigtstp_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._step_aside, True)

    def _sigcont_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._step_aside, False)

    def _step_aside(self, stop: bool) -> None:
        """Gives the terminal back, stops if asked to, and takes it afresh: a shell may have changed it meanwhile."""
        if not self._active:
            return
        handlers = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGTSTP, signal.SIGCONT)}
        self.suspend_application_mode()
        if stop:
            # Unlike SIGSTOP, this does nothing where there is no shell to come back from, as under ssh -t.
            signal.raise_signal(signal.SIGTSTP)
        with suppress(termios.error):
            termios.tcdrain(self.fileno)  # A job in the background stops here until it is in front again.
        self.resume_application_mode()
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def run_input_thread(self) -> None:
        keyboard, wait = Keyboard(), 0.1
        while not self.exit_event.is_set():
            data = b""
            if select.select([self.fileno], [], [], wait)[0]:
                with suppress(OSError):
                    data = os.read(self.fileno, 4096)
                if not data:
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
            # Just after input, look often: a lone escape is known only by the silence that follows it.
            wait = 0.005 if data else min(0.1, wait * 1.3)
            for event in keyboard.events(data):
                self.process_message(event)

    def restore_at_once(self) -> None:
        """For when there is no time for the orderly way out. Any thread may call it."""
        if not self._active:
            return
        self._file.closed = True
        with suppress(OSError, termios.error):
            if self.attrs_before is not None:
                termios.tcsetattr(self.fileno, termios.TCSANOW, self.attrs_before)
            os.write(1, RESTORE.encode())
            termios.tcflush(self.fileno, termios.TCIFLUSH)
