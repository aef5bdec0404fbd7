"""Keeps work in the user's state folder, so that leaving a run never loses it."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path

from tdtui.base.errors import InputError
from tdtui.runs.run import Run
from tdtui.runs.storage.saving import Arrays, pack, write

MOST_KEPT = 50
MOST_BYTES = 1_000_000_000
EDITED = "edited map"


@dataclass(frozen=True)
class Kept:
    """The runs that were on screen together. Each file is named `time_process_place_description.npz`."""

    paths: tuple[Path, ...]

    @property
    def when(self) -> datetime:
        return datetime.fromtimestamp(int(self.paths[0].name.split("_")[0]) / 1e9)

    @property
    def description(self) -> str:
        return " + ".join(path.stem.split("_", 3)[3] for path in self.paths)


def state_folder() -> Path:
    return user_state_path("tdtui")


def packed_for_keeping(runs: Sequence[Run]) -> dict[str, Arrays]:
    """File names and contents. No two processes choose the same names."""
    stamp = f"{time.time_ns():019d}_{os.getpid()}"
    return {f"{stamp}_{place}_{describe(run)}.npz": pack(run) for place, run in enumerate(runs)}


def describe(run: Run) -> str:
    title = "".join(char if char.isascii() and char.isalnum() else "-" for char in Path(run.world.name).stem[:24])
    return f"{title} {run.settings.method}, {run.unit} {run.episodes}{f', {EDITED}' * run.world.edited}"


def keep(files: dict[str, Arrays]) -> None:
    folder = state_folder() / "kept"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    for name, arrays in files.items():
        write(folder / name, arrays)
    size = 0
    for age, kept in enumerate(kept_work()):
        with suppress(OSError):  # Another copy of tdtui may be tidying too.
            size += sum(path.stat().st_size for path in kept.paths)
            if age and (age >= MOST_KEPT or size > MOST_BYTES) and EDITED not in kept.description:
                for path in kept.paths:
                    path.unlink()


def kept_work() -> list[Kept]:
    """Newest first."""
    groups: dict[tuple[str, ...], list[Path]] = {}
    with suppress(OSError):
        for path in sorted((state_folder() / "kept").glob("[0-9]" * 19 + "_*_?_*.npz")):
            groups.setdefault(tuple(path.name.split("_")[:2]), []).append(path)
    return [Kept(tuple(paths[:2])) for paths in reversed(groups.values())]
