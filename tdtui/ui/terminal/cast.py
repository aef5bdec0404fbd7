"""Records what is sent to the terminal, in asciinema's format (version 2)."""

import json
import os
import time

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, user_path


class Cast:
    """Each event is written at once, so the file is whole however the screen ends."""

    def __init__(self, path: PathLike, size: tuple[int, int]) -> None:
        try:
            self._file = user_path(path).open("wb", buffering=0)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        self.problem, self._size, self._began = "", size, time.monotonic()
        env = {"TERM": os.environ.get("TERM", "xterm-256color")}
        self._write({"version": 2, "width": size[0], "height": size[1], "timestamp": int(time.time()), "env": env})
        self.output("\x1b[?25l\x1b[2J", size)

    def output(self, text: str, size: tuple[int, int]) -> None:
        if size != self._size:
            self._size = size
            self._event("r", f"{size[0]}x{size[1]}")
        self._event("o", text)

    def end(self) -> None:
        """Gives whoever plays it their cursor back, on the last row."""
        self._event("o", f"\x1b[0m\x1b[{self._size[1]};1H\x1b[?25h")

    def _event(self, kind: str, data: str) -> None:
        self._write([round(time.monotonic() - self._began, 4), kind, data])

    def _write(self, value: object) -> None:
        try:
            if not self.problem:
                self._file.write(json.dumps(value).encode() + b"\n")
        except OSError as error:
            self.problem = f"The recording stopped early: {error.strerror}."
