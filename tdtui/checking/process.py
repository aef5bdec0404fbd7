"""Starts a program in a child process and a scratch folder, and leaves nothing of either behind."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.files import user_path
from tdtui.checking.job import Job

MOST_FILES = 3_000
MOST_BYTES = 200_000_000
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from tdtui.checking.examining.child import main; "
    "del sys.path[0]; main()"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def copy_beside(folder: Path, into: Path) -> None:
    """Copies the nearest files first, and the smallest of those, as far as the limits allow."""
    files, size, waiting = MOST_FILES, MOST_BYTES, [Path()]
    for part in waiting:
        with suppress(OSError):
            (into / part).mkdir(parents=True, exist_ok=True)
            entries = [each for each in os.scandir(folder / part) if not each.name.startswith((".", "__pycache__"))]
            if part.name and any(each.name in ("pyvenv.cfg", "conda-meta") for each in entries):
                continue
            below = [part / each.name for each in entries if each.is_dir()]
            waiting += [each for each in below if not into.is_relative_to(folder / each)]
            files -= len(below)
            for length, name in sorted((each.stat().st_size, each.name) for each in entries if each.is_file()):
                if files > 0 and length <= size:
                    files, size = files - 1, size - length
                    with suppress(OSError):
                        shutil.copyfile(folder / part / name, into / part / name)
        if files <= 0:
            return


class Child:
    """A function is reached by forking, since it cannot be sent; a file gets a fresh interpreter."""

    def __init__(self, job: Job, function: Callable[[], object] | None = None) -> None:
        if os.name != "posix":
            raise InputError("checking a program needs Linux, macOS or WSL")
        self.job, self._received = job, b""
        self._scratch = Path(tempfile.mkdtemp(prefix="tdtui-check-")).resolve()
        self._process: subprocess.Popen[bytes] | None = None
        self._pid = 0
        self.status: int | None = None
        lifeline, self._holding = os.pipe()
        self._answers, answers = os.pipe()
        try:
            if function is None:
                self._start_file(user_path(job.file).absolute(), lifeline, answers)
            else:
                self._start_function(function, lifeline, answers)
        except BaseException:
            self.close()
            raise
        finally:
            os.close(lifeline)
            os.close(answers)

    def _start_file(self, path: Path, lifeline: int, answers: int) -> None:
        folder = self._scratch / "in" / "folder"
        copy_beside(path.parent, folder)
        try:
            shutil.copyfile(path, folder / path.name)
        except OSError as error:
            raise InputError(f"cannot read {self.job.file}: {error.strerror or error}") from None
        task = json.dumps([asdict(self.job), str(folder / path.name), str(self._scratch)])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2]), task],
            stdin=lifeline,
            stdout=answers,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
            start_new_session=True,
        )
        self._pid = self._process.pid

    def _start_function(self, function: Callable[[], object], lifeline: int, answers: int) -> None:
        from tdtui.checking.examining.child import serve

        folder = self._scratch / "in" / "folder"
        copy_beside(Path.cwd(), folder)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if not self._pid:
            try:
                os.setsid()
                os.close(self._holding)
                os.chdir(folder)
                serve(self.job, function, self._scratch, lifeline, answers)
            finally:
                os._exit(1)

    def ask(self, *request: object) -> None:
        with suppress(OSError):
            os.write(self._holding, f"{json.dumps(request)}\n".encode())

    def receive(self, seconds: float) -> dict[str, Any] | None:
        """The next message, or None if none comes in time. Raises EOFError if the child has ended without one."""
        deadline = time.monotonic() + seconds
        while b"\n" not in self._received:
            ended = self._has_ended()
            if select.select([self._answers], [], [], min(0.2, max(0, deadline - time.monotonic())))[0]:
                data = os.read(self._answers, 1 << 20)
                if not data:
                    raise EOFError
                self._received += data
            elif ended:
                raise EOFError
            elif time.monotonic() >= deadline:
                return None
        line, _, self._received = self._received.partition(b"\n")
        return json.loads(line)

    def _has_ended(self, wait: bool = False) -> bool:
        if self.status is None and self._process is not None:
            self.status = self._process.wait() if wait else self._process.poll()
        elif self.status is None and self._pid:
            with suppress(ChildProcessError):
                pid, status = os.waitpid(self._pid, 0 if wait else os.WNOHANG)
                self.status = os.waitstatus_to_exitcode(status) if pid else None
        return self.status is not None

    def kill(self) -> None:
        """Safe from any thread."""
        if self._pid:
            for kill in (os.killpg, os.kill)[: 1 + (self.status is None)]:
                with suppress(OSError):
                    kill(self._pid, signal.SIGKILL)
        # A process that the program put in a session of its own is known by still being in the scratch folder.
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (folder / "cwd").readlink().is_relative_to(self._scratch):
                    os.kill(int(folder.name), signal.SIGKILL)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def close(self) -> None:
        if self._answers >= 0:
            self.kill()
            self._has_ended(wait=True)
            os.close(self._holding)
            os.close(self._answers)
            self._answers = self._holding = -1
