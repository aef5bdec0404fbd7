"""Opens a saved run. The engine does not check its indices, so everything in the file is checked here."""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from tokenize import TokenError
from typing import Any

import numpy as np

from tdtui.errors import InputError
from tdtui.files import PathLike, user_path
from tdtui.learning.learner import TRACE_RULES, WINDOW_RULES
from tdtui.runs.feed import Transition
from tdtui.runs.history import BINS
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Mark, Run
from tdtui.runs.saving import COUNTERS, FORMAT_VERSION, RATES, STREAMS, SWEEP_ARRAYS, SWEEP_NUMBERS, Arrays
from tdtui.runs.start import start
from tdtui.settings import OPTIONS, Settings
from tdtui.text import printable
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.dynamics import Dynamics, fault
from tdtui.worlds.grid import grid_world
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map
from tdtui.worlds.recorded import recorded_world
from tdtui.worlds.world import World

MAX_UNPACKED = 1_000_000_000
# The only environments that are made on a file's word: Gymnasium's own, which are installed with tdtui.
OWN_IDS = ("Blackjack-v1", "Taxi-v4")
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
    world = _world(about["world"], arrays, named)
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
    _require(kept <= episodes <= BINS * width and 1 <= width < 2**50, "history")
    if kept < episodes:
        history.restore((episodes, width, arrays["bins"].astype(np.float64).reshape(4, BINS)))
        _require(np.isfinite(history.bins()).all(), "history")
    marked = _array(arrays, "mark_episodes", arrays["mark_episodes"].shape[:1]).astype(np.int64).tolist()
    _require(marked == sorted(set(marked)), "marks")
    run.marks = tuple(map(Mark, marked, _array(arrays, "mark_tables", (len(marked), *run.table.shape))))
    run.mark_every = max(1, int(about["mark_every"]))
    return run


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def _array(arrays: Arrays, name: str, shape: tuple[int, ...]) -> Any:
    array = arrays[name]
    _require(array.shape == shape and array.dtype.kind in "iuf" and np.isfinite(array).all(), name)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


def _within(values: Any, low: int, end: int) -> bool:
    return bool(np.all((values >= low) & (values < end)))


def _world(about: dict[str, Any], arrays: Arrays, named: World | None) -> World:
    name, title, defaults = (printable(str(about[key])) for key in ("name", "title", "defaults"))
    actions, state_names = (tuple(map(printable, about[key])) for key in ("actions", "state_names"))
    grid = parse_map(about["map"]) if about["map"] else None
    limit, states = OPTIONS["max_steps"].check(about["limit"]), int(about["n_states"])
    if about["from_map"] and grid is not None:
        world = replace(grid_world(grid, name, defaults, bool(about["edited"])), title=title, limit=limit)
    elif about["recording"]:
        episodes = tuple(tuple((int(state), float(reward)) for state, reward in each) for each in about["recording"])
        _require(
            all(each and all(0 <= state < len(state_names) - 1 for state, _ in each) for each in episodes), "episodes"
        )
        world = recorded_world(title, state_names[:-1], episodes)
    else:
        parts = tuple((int(first), int(size)) for first, size in about["parts"])
        picture, size = about["picture"], (states, len(actions))
        fits = {"taxi": size == (500, 6), "bias": size == (3, 10), "grid": grid is not None, "ansi": True, "none": True}
        _require(fits[picture] and min(size) > 0 and len(state_names) in (0, states), "world")
        _require(grid is None or grid.width * grid.height == states, "map")
        _require(
            not parts or (math.prod(size for _, size in parts) == states and min(s for _, s in parts) > 0), "world"
        )
        world = World(name, title, states, actions, picture, None, limit, grid, defaults, dict(about["env_args"]))
        world = replace(world, parts=parts, state_names=state_names)
        if "dynamics_first" not in arrays:
            return _with_env(world, named)
        first, *rest = (arrays[f"dynamics_{field.name}"] for field in fields(Dynamics))
        following, probability, reward, terminal, cause, *by_state = rest
        dynamics = Dynamics.of(
            np.diff(first), following, probability, reward, terminal, by_state[0], cause, *by_state[1:]
        )
        _require(not fault(dynamics, *size), "dynamics")
        world = replace(world, dynamics=dynamics)
    return world


def _with_env(world: World, named: World | None) -> World:
    if named is None and world.name in OWN_IDS:
        plain = {key: value for key, value in world.env_args.items() if isinstance(value, bool | int | float)}
        named = open_world(world.name, plain)
    if named is None:
        return world
    if (named.parts, named.n_actions) != (world.parts, world.n_actions) or named.make_env is None:
        raise InputError(f"it learned {world.name}, and {named.name} is a different environment")
    return named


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
    _require(0 <= now["state"] < states and -1 <= now["action"] < world.choices(now["state"]), "position")
    _require(0 <= length < run.settings.max_steps and length <= now["steps"] < 2**61, "step count")
    _require(0 <= now["episodes"] <= now["steps"] and 0 <= now["why"] < 4 and 0 <= now["halt"] < 3, "episode count")
    _require(0 <= now["alpha"] <= 1 and 0 <= now["epsilon"] <= 1 and math.isfinite(now["total"]), "rates")
    for name in ("visits", "twins", "samples"):
        getattr(agent, name)[:] = _array(arrays, name, getattr(agent, name).shape)

    memos = _records(arrays["memory"], agent.memory)
    _require(memos.shape == (min(remembered, len(agent.memory)),), "memory")
    _require(_within(memos["entry"], 0, len(agent.q)) and (memos["entry"] // columns == memos["state"]).all(), "memory")
    _require(
        _within(memos["following"], -1, states) and _within(memos["link"] - np.arange(len(memos)), -(2**31), 1),
        "memory",
    )
    _require((memos["link"] >= 0).all() and np.isfinite([memos["reward"], memos["weight"]]).all(), "memory")
    if learner.rule in WINDOW_RULES:
        _require(remembered == length, "window")
    else:
        _require(remembered == len(memos) and (learner.rule not in TRACE_RULES or remembered <= length), "memory")
        _require(learner.rule == "batch_td0" or len(np.unique(memos["entry"])) == len(memos), "memory")
    learner.recall(memos, remembered)

    changes, report = _records(arrays["changes"], agent.changes), _records(arrays["report"], agent.report)
    _require(_within(changes["entry"], 0, len(agent.q)), "last update")
    outcomes = len(learner.task.following)
    ends = {"state": states, "following": states, "action": world.n_actions, "next_action": world.n_actions}
    _require(
        all(_within(report[name], 0, end) for name, end in {**ends, "why": 4, "outcome": outcomes}.items()), "report"
    )
    agent.changes[: len(changes)], now["changed"] = changes, len(changes)
    for name in report.dtype.names:
        agent.report[name] = report[name]

    if world.dynamics is None:
        run.saved_episode = arrays["episode"].reshape(length, 3).astype(np.int64)
        _require(_within(run.saved_episode[:, 1], 0, world.n_actions), "episode")
        if run.feed is not None:
            run.feed.tape = [Transition(*step) for step in run.saved_episode.tolist()]
            run.feed.first_step, run.feed.in_step = run.steps - length, False


def _restore_sweep(run: Any, saved: dict[str, Any], arrays: Arrays) -> None:
    states, actions = run.world.n_states, run.world.n_actions
    parts = {name: type(getattr(run.sweep, name))(saved[name]) for name in SWEEP_NUMBERS}
    for name in SWEEP_ARRAYS:
        if f"sweep_{name}" in arrays:
            parts[name] = _array(arrays, f"sweep_{name}", (states,) if name == "before" else (states, actions))
    _require(("before" in parts) == ("q" in parts) and parts["count"] >= 0, "sweep")
    run.sweep = replace(run.sweep, v=arrays["v"].astype(np.float64), **parts)
