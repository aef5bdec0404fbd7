"""Writes a run as one .npz file. The manual's page on files describes the format."""

import json
from typing import Any

import numpy as np

from tdtui.base.files import PathLike, replacing
from tdtui.base.option import Named
from tdtui.runs.archive.saved_world import pack_world

FORMAT_VERSION = 2

Arrays = dict[str, Any]


def pack(run: Any) -> Arrays:
    """A copy of the whole run, which can be written while the run goes on."""
    history, settings, own = run.history, run.settings, run.settings.algorithm.own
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
    if isinstance(settings.policy, Named):
        arrays["policy"] = settings.policy.thing
    about = {
        "method": settings.method,
        "nearest_method": own and own.nearest.name,
        "settings": settings.as_dict(),
        "world": pack_world(run.world, arrays),
        "bin_width": history.width,
        "mark_every": run.mark_every,
        "now": run.pack(arrays),
    }
    return arrays | {"tdtui": json.dumps(about, default=repr)}


def write(path: PathLike, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, **arrays)
