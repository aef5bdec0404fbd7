"""The agent inside a saved run."""

from typing import Any

import numpy as np

from tdtui.base.errors import require
from tdtui.learning.learner import Learner
from tdtui.learning.state import PROGRESS, Halt, Why
from tdtui.runs.feed import Feed

Arrays = dict[str, Any]
PLAIN = ("visits", "samples", "endings", "tables")


def pack_learner(learner: Learner, feed: Feed | None, arrays: Arrays) -> dict[str, Any]:
    agent, now = learner.agent, learner.now
    arrays |= {name: getattr(agent, name).copy() for name in PLAIN}
    changes = agent.changes[: now["changed"]]
    arrays |= {"memory": learner.remembered.copy(), "changes": changes.copy(), "report": np.array(agent.report)}
    saved = {name: now[name].item() for name in PROGRESS.names or ()}
    if feed is not None:
        _, saved["seeded_episode"], taken = feed.since_seed(saved["steps"])
        arrays["tape"] = np.array([(*step[:3], *step[4:6]) for step in taken], np.int64)
        arrays["allowed"], saved["seed_gap"] = learner.preferences > -np.inf, feed.gap
    return saved


def unpack_learner(learner: Learner, feed: Feed | None, saved: dict[str, Any], arrays: Arrays) -> None:
    agent, now, (states, actions) = learner.agent, learner.now, learner.preferences.shape
    if feed is not None:
        require(arrays["allowed"].shape == (states, actions) and arrays["allowed"].any(1).all(), "allowed actions")
        learner.restrict(slice(None), arrays["allowed"])
    table = numbers(arrays, "v", (states,))[:, None] if learner.predicts else numbers(arrays, "q", learner.shape, True)
    learner.load(table)
    for name in PLAIN:
        getattr(agent, name)[:] = numbers(arrays, name, getattr(agent, name).shape, name == "tables")
    learner.own_tables[:, learner.table == -np.inf] = -np.inf

    for name in PROGRESS.names or ():
        now[name] = saved[name]
    length, remembered = int(now["length"]), int(now["remembered"])
    require(0 <= now["state"] < states and -1 <= now["action"] < actions, "position")
    require(0 <= length < now["max_steps"] and length <= now["steps"] < 2**61, "step count")
    require(0 <= now["episodes"] <= now["steps"] and 0 <= now["why"] < len(Why), "episode count")
    require(0 <= now["halt"] < Halt.RULE_FAILED and min(now["last_episode"], now["last_step"]) > 0, "target")
    require(0 <= now["alpha"] <= 1 and 0 <= now["epsilon"] <= 1 and np.isfinite(now["total"]), "rates")

    ends = {"state": states, "next_state": states, "action": actions, "next_action": actions, "why": len(Why)}
    ends |= {"entry": learner.table.size, "outcome": len(learner.task.next_state), "table": 2}
    records, changes, report = (_records(arrays, name, agent, ends) for name in ("memory", "changes", "report"))
    require(records.shape == (min(remembered, len(agent.memory)),), "memory")
    require(remembered <= (len(records) if learner.method.memory.lasts else length), "memory")
    learner.recall(records, remembered)
    agent.changes[: len(changes)], now["changed"] = changes, len(changes)
    np.asarray(agent.report)[...] = report

    if feed is not None:
        tape = arrays["tape"].reshape(-1, 5).astype(np.int64)
        require(_within(tape[:, 1], actions) and length <= len(tape) <= now["steps"], "tape")
        taken: list[Any] = [(*step, 0.0, bool(ends), bool(cut), 0, None) for *step, ends, cut in tape.tolist()]
        feed.resume(int(now["steps"]) - len(tape), int(saved["seeded_episode"]), taken)
        feed.gap = int(saved["seed_gap"])


def numbers(arrays: Arrays, name: str, shape: tuple[int, ...], barring: bool = False) -> Any:
    """With `barring`, minus infinity may stand for an action that is not allowed."""
    array = arrays[name]
    require(array.shape == shape and array.dtype.kind in "iuf", name)
    require((np.isfinite(array) | (barring & (array == -np.inf))).all(), name)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


def _within(values: Any, end: int) -> bool:
    return bool(np.all((values >= 0) & (values < end)))


def _records(arrays: Arrays, name: str, agent: Any, ends: dict[str, int]) -> Any:
    saved = arrays[name]
    records = np.zeros(saved.shape, getattr(agent, name).dtype)
    for field in set(records.dtype.names or ()) & set(saved.dtype.names):
        records[field] = saved[field]
        require(field not in ends or _within(records[field], ends[field]), name)
        require(name != "memory" or np.isfinite(records[field]).all(), name)
    return records
