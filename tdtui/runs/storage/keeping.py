"""Keeps work in the user's state folder, so that leaving a run never loses it."""

import os
import re
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, check_writable, real_path
from tdtui.learning.methods import Method
from tdtui.runs.archive.saving import pack, write
from tdtui.runs.run import Run
from tdtui.runs.storage.loading import load_run
from tdtui.worlds.world import World

MOST_KEPT = 50
MOST_BYTES = 1_000_000_000
EDITED = "edited map"


@dataclass(frozen=True)
class Kept:
    """The runs that were on screen together. Each file is named `time_process_place_description.npz`."""

    paths: tuple[Path, ...]
    problem: str = ""
    """Why they were not written to the state folder."""

    @property
    def when(self) -> datetime:
        return datetime.fromtimestamp(int(self.paths[0].name.split("_")[0]) / 1e9)

    @property
    def description(self) -> str:
        return " + ".join(path.stem.split("_", 3)[3] for path in self.paths)


def folders() -> list[Path]:
    """Where work is kept: the state folder, then those to fall back on."""
    usual = user_state_path("tdtui") / "kept"
    spares = []
    with suppress(OSError):  # There may be no temporary folder that can be written, and no current one.
        spares.append(Path(tempfile.gettempdir(), f"tdtui-kept-{zlib.crc32(bytes(usual)):08x}"))
    with suppress(OSError):
        spares.append(Path.cwd() / "tdtui-kept")
    return [usual, *spares]


def describe(run: Run) -> str:
    title, method = (
        re.sub("[^a-zA-Z0-9]", "-", Path(name).stem[:24]) for name in (run.world.name, run.settings.method)
    )
    description = f"{title} {method}, {run.unit} {run.episodes}"
    return f"{description}, {EDITED}" if run.world.edited else description


def keep_runs(runs: Sequence[Run]) -> Kept:
    """Writes runs that nothing is changing into the first folder that takes them."""
    stamp = f"{time.time_ns():019d}_{os.getpid()}"
    files = {f"{stamp}_{place}_{describe(run)}.npz": pack(run) for place, run in enumerate(runs)}

    def write_all(folder: Path) -> None:
        for name, arrays in files.items():
            write(folder / name, arrays)

    folder, problem = _first_that_works(write_all)
    _tidy(folder)
    return Kept(tuple(folder / name for name in files), problem)


def warning() -> str:
    """What the user should know before starting work, if the state folder cannot be written."""
    try:
        folder, problem = _first_that_works(lambda folder: check_writable(folder / "trial"))
    except InputError as error:
        return f"Work cannot be kept ({error}). Save it yourself."
    return f"Work will be kept in {folder} ({problem})." if problem else ""


def kept_work() -> list[Kept]:
    """Newest first."""
    found = [kept for folder in set(folders()) for kept in _kept_in(folder)]
    return sorted(found, key=lambda kept: kept.paths[0].name, reverse=True)


def open_run(path: PathLike, env: World | None = None, method: Method | None = None) -> Run:
    """Loads a saved run. One that was kept becomes the last to be tidied away."""
    if real_path(path).parent in map(real_path, folders()):
        with suppress(OSError):
            os.utime(real_path(path))
    return load_run(path, env, None, method)


def _first_that_works(attempt: Callable[[Path], None]) -> tuple[Path, str]:
    """The folder, and what was wrong with the state folder if it is another."""
    problem = ""
    for folder in folders():
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if problem and not _is_own(folder):
                continue
            attempt(folder)
        except (OSError, InputError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error).rpartition(": ")[2]
            problem = problem or f"cannot write {folder}: {cause}"
            with suppress(OSError):
                folder.rmdir()
        else:
            return folder, problem
    raise InputError(problem)


def _is_own(folder: Path) -> bool:
    """Anyone can make a folder of the expected name among the temporary files."""
    return not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()


def _kept_in(folder: Path) -> list[Kept]:
    groups: dict[tuple[str, ...], list[Path]] = {}
    with suppress(OSError):
        if folder == folders()[0] or _is_own(folder):
            for path in sorted(folder.glob("[0-9]" * 19 + "_*_?_*.npz")):
                groups.setdefault(tuple(path.name.split("_")[:2]), []).append(path)
    return [Kept(tuple(paths[:2])) for paths in groups.values()]


def _tidy(folder: Path) -> None:
    """Removes what has gone unused the longest, once there is too much."""

    def last_used(kept: Kept) -> tuple[int, str]:
        return max(path.stat().st_mtime_ns for path in kept.paths), kept.paths[0].name

    size = 0
    with suppress(OSError):  # Another copy of tdtui may be tidying too.
        for age, kept in enumerate(sorted(_kept_in(folder), key=last_used, reverse=True)):
            size += sum(path.stat().st_size for path in kept.paths)
            if age > 1 and (age >= MOST_KEPT or size > MOST_BYTES) and EDITED not in kept.description:
                for path in kept.paths:
                    path.unlink()
