"""Carries what an agent has learned into a changed world."""

import numpy as np

from tdtui.learning.learner import Learner
from tdtui.learning.settings import Settings
from tdtui.learning.state import PROGRESS
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.world import World


def state_moves(old: World, new: World) -> Ints:
    """The new number of each old cell, or -1 where it was cut off."""
    if old.grid is None or new.grid is None:
        return np.arange(old.n_states)
    rows, columns = np.divmod(np.arange(old.n_states), old.grid.width)
    return np.where((rows < new.grid.height) & (columns < new.grid.width), rows * new.grid.width + columns, -1)


def carried_over(before: Learner, old: World, new: World, settings: Settings) -> Learner:
    states = state_moves(old, new)
    state = int(states[before.now["state"]])
    same_numbers = old.actions == new.actions and np.array_equal(states, np.arange(new.n_states))
    if in_place := same_numbers and np.array_equal(old.allowed, new.allowed):
        after = before
        after.fit(new, settings)
    else:
        after = Learner(new, settings)
        actions = np.array([new.actions.index(name) if name in new.actions else -1 for name in old.actions])
        _renumber(before, after, states, actions)
    after.agent.report["step"] = 0
    if not in_place or new.terminal[state] or not before.now["length"]:
        after.begin_episode(state if state in after.task.starts else int(after.task.starts[0]))
    return after


def _renumber(before: Learner, after: Learner, states: Ints, actions: Ints) -> None:
    columns = np.zeros(1, np.int64) if before.predicts else actions
    entries = np.where((states[:, None] >= 0) & (columns >= 0), states[:, None] * after.shape[1] + columns, -1).ravel()
    kept = (entries >= 0) & np.isfinite(before.agent.values) & np.isfinite(after.agent.values[entries])
    for name in ("values", "visits", "samples", "tables"):
        source, target = getattr(before.agent, name), getattr(after.agent, name)
        if len(source):
            target.reshape(after.table.size, -1)[entries[kept]] = source.reshape(len(entries), -1)[kept]
    after.agent.endings[states[states >= 0]] = before.agent.endings[states >= 0]
    after.rank()
    for name in PROGRESS.names or ():
        after.now[name] = before.now[name]

    records = before.remembered.copy()
    valid = np.full(len(records), before.method.memory.lasts)
    for field, numbers in (("state", states), ("next_state", states), ("action", actions)):
        if field in records.dtype.names:
            records[field] = numbers[records[field]]
            valid &= records[field] >= 0
    if not before.predicts:
        valid &= np.isfinite(after.table[records["state"], records["action"]])
    records = records[valid][: len(after.agent.memory)]
    after.recall(records, len(records))
