"""Opens a saved run. The engine does not check its indices, so everything in the file is checked here."""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, user_path
from tdtui.learning.learner import TRACE_RULES, WINDOW_RULES
from tdtui.learning.settings import Settings
from tdtui.runs.feed import Transition
from tdtui.runs.history import BINS
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Mark, Run
from tdtui.runs.start import start
from tdtui.runs.storage.saved_world import require, unpack_world
from tdtui.runs.storage.saving import COUNTERS, FORMAT_VERSION, RATES, STREAMS, SWEEP_ARRAYS, SWEEP_NUMBERS, Arrays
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


def load_run(path: PathLike, env: Any = None, env_args: Mapping[str, Any] | None = None) -> Run:
    """`env` is the environment to go on in, for a run that learned one of the user's own."""
    arrays = _read(path)
    named = None if env is None else open_world(env, env_args)
    try:
        return unpack(arrays, named)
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


def unpack(arrays: Arrays, named: World | None = None) -> Run:
    about = json.loads(str(arrays["tdtui"]))
    world = unpack_world(about["world"], arrays, named)
    run = start(world, Settings().changed({"method": about["method"], **about["settings"]}))
    run.load_table(
        _array(arrays, "q", run.table.shape) if run.has_actions else _array(arrays, "v", (world.n_states,))[:, None]
    )
    if isinstance(run, LearningRun):
        _restore_learner(run, about["now"], arrays)
    else:
        _restore_sweep(run, about["now"], arrays)

    history, kept = run.history, len(arrays["returns"])
    history.reserve(kept)
    history.add(_array(arrays, "returns", (kept,)), _array(arrays, "lengths", (kept,)).astype(np.int32))
    episodes, width = run.episodes if isinstance(run, LearningRun) else 0, int(about["bin_width"])
    require(kept <= episodes <= BINS * width and 1 <= width < 2**50, "history")
    if kept < episodes:
        history.restore((episodes, width, arrays["bins"].astype(np.float64).reshape(4, BINS)))
        require(np.isfinite(history.bins()).all(), "history")
    marked = _array(arrays, "mark_episodes", arrays["mark_episodes"].shape[:1]).astype(np.int64).tolist()
    require(marked == sorted(set(marked)), "marks")
    run.marks = tuple(map(Mark, marked, _array(arrays, "mark_tables", (len(marked), *run.table.shape))))
    run.mark_every = max(1, int(about["mark_every"]))
    return run


def _array(arrays: Arrays, name: str, shape: tuple[int, ...]) -> Any:
    array = arrays[name]
    require(array.shape == shape and array.dtype.kind in "iuf" and np.isfinite(array).all(), name)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


def _within(values: Any, low: int, end: int) -> bool:
    return bool(np.all((values >= low) & (values < end)))


def _records(saved: Any, like: Any) -> Any:
    records = np.zeros(saved.shape, like.dtype)
    for name in like.dtype.names:
        records[name] = saved[name]
    return records


def _restore_learner(run: LearningRun, saved: dict[str, Any], arrays: Arrays) -> None:
    learner, now, world = run.learner, run.now, run.world
    agent, (states, columns) = learner.agent, learner.shape
    for name in (*COUNTERS, *RATES, *STREAMS):
        now[name] = saved[name]
    learner.tune(run.settings, run.settings)
    length, remembered = int(now["length"]), int(now["remembered"])
    require(0 <= now["state"] < states and -1 <= now["action"] < world.choices(now["state"]), "position")
    require(0 <= length < run.settings.max_steps and length <= now["steps"] < 2**61, "step count")
    require(0 <= now["episodes"] <= now["steps"] and 0 <= now["why"] < 4 and 0 <= now["halt"] < 3, "episode count")
    require(0 <= now["alpha"] <= 1 and 0 <= now["epsilon"] <= 1 and math.isfinite(now["total"]), "rates")
    for name in ("visits", "twins", "samples"):
        getattr(agent, name)[:] = _array(arrays, name, getattr(agent, name).shape)

    memos = _records(arrays["memory"], agent.memory)
    require(memos.shape == (min(remembered, len(agent.memory)),), "memory")
    require(_within(memos["entry"], 0, len(agent.q)) and (memos["entry"] // columns == memos["state"]).all(), "memory")
    require(
        _within(memos["following"], -1, states) and _within(memos["link"] - np.arange(len(memos)), -(2**31), 1),
        "memory",
    )
    require((memos["link"] >= 0).all() and np.isfinite([memos["reward"], memos["weight"]]).all(), "memory")
    if learner.rule in WINDOW_RULES:
        require(remembered == length, "window")
    else:
        require(remembered == len(memos) and (learner.rule not in TRACE_RULES or remembered <= length), "memory")
        require(learner.rule == "batch_td0" or len(np.unique(memos["entry"])) == len(memos), "memory")
    learner.recall(memos, remembered)

    changes, report = _records(arrays["changes"], agent.changes), _records(arrays["report"], agent.report)
    require(_within(changes["entry"], 0, len(agent.q)), "last update")
    outcomes = len(learner.task.following)
    ends = {"state": states, "following": states, "action": world.n_actions, "next_action": world.n_actions}
    require(
        all(_within(report[name], 0, end) for name, end in {**ends, "why": 4, "outcome": outcomes}.items()), "report"
    )
    agent.changes[: len(changes)], now["changed"] = changes, len(changes)
    for name in report.dtype.names:
        agent.report[name] = report[name]

    if world.dynamics is None:
        run.saved_episode = arrays["episode"].reshape(length, 3).astype(np.int64)
        require(_within(run.saved_episode[:, 1], 0, world.n_actions), "episode")
        if run.feed is not None:
            run.feed.tape = [Transition(*step) for step in run.saved_episode.tolist()]
            run.feed.first_step, run.feed.in_step = run.steps - length, False


def _restore_sweep(run: Any, saved: dict[str, Any], arrays: Arrays) -> None:
    states, actions = run.world.n_states, run.world.n_actions
    parts = {name: type(getattr(run.sweep, name))(saved[name]) for name in SWEEP_NUMBERS}
    for name in SWEEP_ARRAYS:
        if f"sweep_{name}" in arrays:
            parts[name] = _array(arrays, f"sweep_{name}", (states,) if name == "before" else (states, actions))
    require(("before" in parts) == ("q" in parts) and parts["count"] >= 0, "sweep")
    run.sweep = replace(run.sweep, v=arrays["v"].astype(np.float64), **parts)
