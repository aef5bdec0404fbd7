"""Carries what an agent has learned into an edited grid."""

import numpy as np

from tdtui.learning.learner import Learner
from tdtui.learning.settings import Settings
from tdtui.learning.state import Task
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.world import World


def state_moves(old: World, new: World) -> Ints:
    """The new number of each old cell, or -1 where it was cut off."""
    assert old.grid is not None and new.grid is not None
    rows, columns = np.divmod(np.arange(old.n_states), old.grid.width)
    return np.where((rows < new.grid.height) & (columns < new.grid.width), rows * new.grid.width + columns, -1)


def carried_over(before: Learner, old: World, new: World, settings: Settings) -> Learner:
    states = state_moves(old, new)
    state = int(states[before.agent.now["state"]])
    same_numbers = old.actions == new.actions and np.array_equal(states, np.arange(new.n_states))
    after = before if same_numbers else Learner(new, settings)
    if same_numbers:
        after.task = Task.of(new.tables)
    else:
        _renumber(before, after, states, old, new)
    after.agent.report["step"] = 0
    if not same_numbers or new.terminal[state] or not before.agent.now["length"]:
        after.begin_episode(state if state in new.tables.starts else int(new.tables.starts[0]))
    return after


def _renumber(before: Learner, after: Learner, states: Ints, old: World, new: World) -> None:
    actions = np.array([new.actions.index(name) if name in new.actions else -1 for name in old.actions])
    columns = np.zeros(1, np.int64) if before.predicts else actions
    entries = np.where((states[:, None] >= 0) & (columns >= 0), states[:, None] * after.shape[1] + columns, -1).ravel()
    kept = entries >= 0
    for name in ("q", "visits", "samples", "twins"):
        source, target = getattr(before.agent, name), getattr(after.agent, name)
        if len(source):
            target.reshape(len(after.agent.q), -1)[entries[kept]] = source.reshape(len(entries), -1)[kept]
    after.rank()
    for name in ("steps", "episodes", "alpha", "alpha_min", "epsilon", "epsilon_min", "stream", "rule_stream"):
        after.agent.now[name] = before.agent.now[name]
    if before.rule == "dyna_q":
        model = before.agent.memory[: before.agent.now["remembered"]]
        model = model[kept[model["entry"]] & ((model["following"] < 0) | (states[model["following"]] >= 0))]
        model["entry"], model["state"] = entries[model["entry"]], states[model["state"]]
        model["following"] = np.where(model["following"] < 0, -1, states[model["following"]])
        after.recall(model, len(model))
