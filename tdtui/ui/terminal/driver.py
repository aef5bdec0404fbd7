"""The terminal's quirks: stray bytes, a slow or lost connection, and output that must be small."""

import codecs
import os
import select
import signal
import termios
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from tdtui.ui.terminal.wire import Wire

RESTORE = "\x1b[0m\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h"


class _Output:
    """Standard output, on which a write to a lost terminal is dropped: Textual's writer would die and block the app."""

    def write(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        with suppress(OSError):
            while data:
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
        self.wire = Wire()
        self.written = 0

    @property
    def backed_up(self) -> bool:
        """Whether output is waiting. More would soon fill Textual's queue and block the app."""
        return self._writer_thread is not None and self._writer_thread._queue.qsize() > 6

    def write(self, data: str) -> None:
        if data := self.wire.filter(data):
            self.written += len(data.encode(errors="replace"))
            super().write(data)

    def start_application_mode(self) -> None:
        self.wire.forget()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        parser = XTermParser(False)
        decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        wait = 0.1
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], wait)[0]:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 4096)
                if not data:
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
                for event in parser.feed(text) if (text := decode(data)) else ():
                    self.process_message(event)
                wait = 0.005
            else:
                # Just after input, look often: a lone escape is known only by the silence that follows it.
                wait = min(0.1, wait * 1.3)
            for event in parser.tick():
                self.process_message(event)

    def restore_at_once(self) -> None:
        """For when the orderly way out is stuck."""
        with suppress(OSError, termios.error):
            if self.attrs_before is not None:
                termios.tcsetattr(self.fileno, termios.TCSANOW, self.attrs_before)
            if select.select([], [1], [], 0)[1]:
                os.write(1, RESTORE.encode())
