"""Opens a saved run, checking everything in it."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from tokenize import TokenError
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, require
from tdtui.base.files import PathLike, user_path
from tdtui.base.option import Named
from tdtui.base.text import printable
from tdtui.learning.methods import Method, find_method
from tdtui.learning.own_rule import unnamed_method
from tdtui.learning.settings import Settings
from tdtui.runs.archive.format_1 import from_format_1
from tdtui.runs.archive.saved_learner import numbers
from tdtui.runs.archive.saved_world import unpack_world
from tdtui.runs.archive.saving import FORMAT_VERSION, Arrays
from tdtui.runs.history import BINS
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Mark, Run
from tdtui.runs.start import start
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World

MAX_UNPACKED = 1_000_000_000
_DAMAGE = (KeyError, ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError)
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError, SyntaxError, TokenError)


def is_saved_run(name: str) -> bool:
    if name in WORLDS:
        return False
    path = user_path(name)
    with suppress(OSError):
        return path.suffix.lower() == ".npz" or (path.is_file() and zipfile.is_zipfile(path))
    return False


def load_run(
    path: PathLike, env: Any = None, env_args: Mapping[str, Any] | None = None, method: Method | None = None
) -> Run:
    """`env` and `method` are what to go on with, for a run that learned by an environment or rule of the user's own."""
    arrays = _read(path)
    named = None if env is None else open_world(env, env_args)
    try:
        return unpack(arrays, named, method)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {str(error)[:100]}") from None


def _read(path: PathLike) -> Arrays:
    try:
        file = user_path(path).open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        if file.read(2) != b"PK":
            raise InputError(f"{path} is not a saved run: it is not an .npz archive")
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as archive:
                if sum(member.file_size for member in archive.zip.infolist()) > MAX_UNPACKED:
                    raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED // 10**6:,} MB")
                if "format_version" in archive and (version := int(archive["format_version"])) > FORMAT_VERSION:
                    raise InputError(
                        f"{path} was saved by a newer tdtui (format {version}; this one reads up to "
                        f"{FORMAT_VERSION}). Upgrade tdtui to open it."
                    )
                if "tdtui" not in archive or "format_version" not in archive:
                    raise InputError(f"{path} is not a run saved by tdtui. For a bare table, use --q-table with .npy.")
                return dict(archive)
        except InputError:
            raise
        except (*_UNREADABLE, *_DAMAGE) as error:
            raise InputError(f"{path} is truncated or damaged ({str(error)[:100]})") from None


def unpack(arrays: Arrays, named: World | None = None, method: Method | None = None) -> Run:
    about = json.loads(str(arrays["tdtui"]))
    world = unpack_world(about["world"], arrays, named)
    run = start(world, _settings(about, arrays, world, method))
    if arrays["format_version"] == 1 and isinstance(run, LearningRun):
        from_format_1(about["now"], arrays, run.learner)
    run.unpack(about["now"], arrays)

    history, kept = run.history, len(arrays["returns"])
    history.reserve(kept)
    history.add(numbers(arrays, "returns", (kept,)), numbers(arrays, "lengths", (kept,)).astype(np.int32))
    episodes, width = run.episodes if isinstance(run, LearningRun) else 0, int(about["bin_width"])
    require(kept <= episodes <= BINS * width and 1 <= width < 2**50, "history")
    if kept < episodes:
        history.restore((episodes, width, arrays["bins"].astype(np.float64).reshape(4, BINS)))
        require(np.isfinite(history.bins()).all(), "history")
    marked = numbers(arrays, "mark_episodes", arrays["mark_episodes"].shape[:1]).astype(np.int64).tolist()
    require(marked == sorted(set(marked)), "marks")
    tables = numbers(arrays, "mark_tables", (len(marked), *run.table.shape), barring=True)
    run.marks = tuple(map(Mark, marked, np.where(run.table > -np.inf, tables, -np.inf)))
    run.mark_every = max(1, int(about["mark_every"]))
    return run


def _settings(about: dict[str, Any], arrays: Arrays, world: World, method: Method | None) -> Settings:
    saved, name = dict(about["settings"]), printable(str(about["method"]))
    if "policy" in arrays:
        saved["policy"] = Named(printable(str(saved["policy"])), numbers(arrays, "policy", world.allowed.shape))
    nearest = about.get("nearest_method")
    usual = unnamed_method(name, nearest) if nearest else find_method(name)
    if method is not None and method.name != usual.name and not (method.own and usual.own):
        raise InputError(f"it is a run of {name}, and its method cannot change midway")
    return Settings().changed({**saved, "method": method or usual})
