"""Sees that work is on disk however the screen or a training ends, and says where."""

import shlex
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Self

from tdtui.base import stopping
from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, real_path, user_path
from tdtui.base.text import printable
from tdtui.runs.run import Run
from tdtui.runs.storage.keeping import Kept, keep_runs

MOST_UNKEPT = 10


class Guard:
    """While it is entered, `stopping.stop` or an exception keeps the work. The exception gets a note that says where.

    `work` gives the runs that would be lost now, in groups that belong together. Any thread may call it.
    """

    def __init__(self, work: Callable[[], Iterable[Sequence[Run]]], on_written: Callable[[], object] = int) -> None:
        self.latest: Kept | None = None
        self.unkept: list[list[Run]] = []
        """Copies that are not on disk yet, oldest first."""
        self.problem = ""
        """Why no folder took them."""
        self._work, self._on_written = work, on_written
        self._writing = threading.RLock()
        self._writer = ThreadPoolExecutor(1)
        self._entered = ExitStack()

    def __enter__(self) -> Self:
        self._entered.enter_context(stopping.rescuing(self.rescue))
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._entered:
            if error is not None and (words := self.rescue()):
                error.add_note(words)

    def keep(self, runs: Sequence[Run]) -> None:
        """Copies runs now and writes them in the background, which then calls `on_written`."""
        self.unkept.append([run.copy() for run in runs])
        self._writer.submit(self.flush).add_done_callback(lambda _: self._on_written())

    def flush(self) -> bool:
        """Writes what is waiting. Returns whether all of it is on disk."""
        with self._writing:
            self.problem = ""
            while self.unkept and not self.problem:
                try:
                    self.latest = keep_runs(self.unkept[0])
                    del self.unkept[0]
                except InputError as error:
                    self.problem = str(error)
                    del self.unkept[:-MOST_UNKEPT]
            return not self.problem

    def rescue(self) -> str:
        """Keeps all the work, and tells the user where it is."""
        with self._writing:
            self.unkept += [[run.copy() for run in runs] for runs in self._work()]
            if not self.flush():
                return printable(f"Your work could not be kept: {self.problem}.")
            if self.latest is None:
                return ""
            folder, problem = self.latest.paths[0].parent, self.latest.problem
            where = f"{folder} ({problem})" if problem else folder
            return printable(f"Your work is kept in {where}: tdtui --resume brings it back.")


class TrainingGuard(Guard):
    """Guards one run that trains with no screen. It is to be saved as `path`, and was opened from `source`.

    An exception also gets the run as its `run`.
    """

    def __init__(self, run: Run, path: PathLike | None = None, source: PathLike | None = None) -> None:
        super().__init__(list)
        self._run, self._path, self._first_step = run, path, run.steps
        self._goes_on = bool(path and source and real_path(path) == real_path(source))
        self._said = ""

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            error.run = self._run  # type: ignore[attr-defined]
        super().__exit__(kind, error, traceback)

    def save(self) -> None:
        assert self._path is not None
        self._run.save(self._path)
        self._said = printable(f"The run is saved in {self._path}.")

    def rescue(self) -> str:
        with self._writing:
            if not self._said and self._run.steps != self._first_step:
                self._said = printable(self._rescue(self._run.copy()))
            return self._said

    def _rescue(self, run: Run) -> str:
        subject = f"The run, at {run.unit} {run.episodes:,},"
        saved = False
        # A run that was cut short replaces no file but its own earlier self, and a broken one not even that.
        if self._path and (not user_path(self._path).exists() or (self._goes_on and not self._run.problem)):
            with suppress(InputError):
                run.save(self._path)
                saved = True
        self.unkept = [[run]]
        self.flush()
        if saved:
            return f"{subject} is saved in {self._path}."
        if self.latest is None:
            return f"{subject} could not be kept: {self.problem}."
        words = f"{subject} is kept in {shlex.quote(str(self.latest.paths[0]))}"
        if self.latest.problem:
            words += f" ({self.latest.problem})"
        return f"{words}; tdtui --resume opens it."
