"""The app on a real pseudo-terminal."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

TDTUI = [sys.executable, "-m", "tdtui"]
_TAKE_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execvp(sys.argv[1], sys.argv[1:])"
)


class Pty:
    def __init__(self, *words, size=(80, 24), program=TDTUI, **variables):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(*size)
        self.resize(size)
        self.modes = termios.tcgetattr(self.slave)
        self.received, self._shown, self._stream = b"", 0, pyte.ByteStream(self.screen)
        inherited = {
            name: value for name, value in os.environ.items() if not re.match("LC_|COL|LINES|NO_COLOR|SSH_", name)
        }
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _TAKE_TERMINAL, *program, *words],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            env=inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | variables,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.drop()
        os.close(self.slave)

    def resize(self, size):
        self.screen.resize(size[1], size[0])
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))

    def drop(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def send(self, keys):
        os.write(self.master, keys if isinstance(keys, bytes) else keys.encode())

    def read(self, seconds):
        """Waits up to `seconds` for one piece of output."""
        if self.master is None:
            time.sleep(seconds)
        elif select.select([self.master], [], [], seconds)[0]:
            self.received += os.read(self.master, 65536)

    def listen(self, seconds):
        """Returns how many bytes arrived."""
        before, deadline = len(self.received), time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read(left)
        return len(self.received) - before

    @property
    def text(self):
        self._stream.feed(self.received[self._shown :])
        self._shown = len(self.received)
        return "\n".join(self.screen.display)

    def until(self, holds, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := holds()):
            assert time.monotonic() < deadline, f"waited in vain at\n{self.text}"
            self.read(0.05)
        return found

    def expect(self, pattern, seconds=60):
        return self.until(lambda: re.search(pattern, self.text), seconds)

    def exit_code(self, seconds=30):
        deadline = time.monotonic() + seconds
        while self.process.poll() is None and time.monotonic() < deadline:
            self.read(0.01)
        self.listen(0.05)
        return self.process.poll()

    @property
    def restored(self):
        left_screen = self.received.rfind(b"\x1b[?1049l") > self.received.rfind(b"\x1b[?1049h")
        return left_screen and b"\x1b[?25h" in self.received and termios.tcgetattr(self.slave) == self.modes
