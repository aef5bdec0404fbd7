"""Brings a learner that was saved in format 1 up to format 2."""

from typing import Any

import numpy as np

from tdtui.learning.learner import Learner


def from_format_1(saved: dict[str, Any], arrays: dict[str, Any], learner: Learner) -> None:
    # Its memory numbered entries, not actions, and wrote -1 for the state after an end.
    memory, report = arrays["memory"], arrays["report"]
    arrays["memory"] = _with_fields(
        memory,
        action=memory["entry"] - memory["state"] * learner.shape[1],
        next_state=np.maximum(memory["following"], 0),
        terminal=memory["following"] < 0,
    )
    arrays["report"] = _with_fields(
        report, next_state=report["following"], outcome=report["outcome"] * (not learner.task.fed)
    )
    arrays |= {"tables": arrays["twins"], "endings": np.zeros(learner.shape[0], np.int64)}
    saved |= {name: learner.now[name] for name in ("evidence", "last_episode", "last_step")}
    if "episode" in arrays:
        # It seeded every episode of an environment, and had no masks.
        arrays["tape"] = np.pad(arrays["episode"].reshape(-1, 3), ((0, 0), (0, 2)))
        arrays["allowed"] = np.ones(learner.preferences.shape, np.bool_)
        saved |= {"seeded_episode": saved["episodes"], "seed_gap": 0}


def _with_fields(records: Any, **fields: Any) -> Any:
    fields = {name: records[name] for name in records.dtype.names} | fields
    wider = np.zeros(records.shape, [(name, np.asarray(values).dtype) for name, values in fields.items()])
    for name, values in fields.items():
        wider[name] = values
    return wider
