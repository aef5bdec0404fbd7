"""Writes a run as one .npz file. The manual's page on files describes the format."""

import json
from typing import Any

import numpy as np

from tdtui.base.files import PathLike, replacing
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.runs.storage.saved_world import pack_world

FORMAT_VERSION = 1
COUNTERS = ("state", "action", "why", "length", "steps", "episodes", "halt", "remembered")
RATES = ("total", "alpha", "epsilon")
STREAMS = ("stream", "rule_stream")
SWEEP_NUMBERS = ("count", "gamma", "change", "switched", "rounds", "evaluated_for", "settled")
SWEEP_ARRAYS = ("chances", "before", "q")

Arrays = dict[str, Any]


def pack(run: Run) -> Arrays:
    """A copy of the whole run, which can be written while the run goes on."""
    history = run.history
    arrays: Arrays = {
        "format_version": FORMAT_VERSION,
        "q": run.q if run.has_policy else run.table.copy(),
        "returns": run.returns,
        "lengths": run.lengths,
        "bins": history.folded.copy(),
        "mark_episodes": np.array([mark.episode for mark in run.marks], np.int64),
        "mark_tables": np.reshape([mark.table for mark in run.marks], (-1, *run.table.shape)),
    }
    if not run.has_actions:
        arrays["v"] = run.v
    about = {
        "method": run.settings.method,
        "settings": run.settings.as_dict(),
        "world": pack_world(run.world, arrays),
        "bin_width": history.width,
        "mark_every": run.mark_every,
        "now": _pack_learner(run, arrays) if isinstance(run, LearningRun) else _pack_sweep(run, arrays),
    }
    return arrays | {"tdtui": json.dumps(about, default=repr)}


def write(path: PathLike, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, **arrays)


def _pack_learner(run: LearningRun, arrays: Arrays) -> dict[str, Any]:
    agent = run.learner.agent
    arrays |= {name: getattr(agent, name).copy() for name in ("visits", "twins", "samples")}
    arrays |= {"memory": run.memory.copy(), "changes": run.changes.copy(), "report": np.array(agent.report)}
    if run.feed is not None:
        end = run.steps - run.feed.first_step
        arrays["episode"] = np.array([step[:3] for step in run.feed.tape[end - run.now["length"] : end]], np.int64)
    elif run.world.dynamics is None:
        arrays["episode"] = run.saved_episode
    return {name: run.now[name].item() for name in (*COUNTERS, *RATES, *STREAMS)}


def _pack_sweep(run: Any, arrays: Arrays) -> dict[str, Any]:
    arrays |= {f"sweep_{name}": array for name in SWEEP_ARRAYS if (array := getattr(run.sweep, name)) is not None}
    return {name: getattr(run.sweep, name) for name in SWEEP_NUMBERS}
