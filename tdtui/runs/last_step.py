"""What the last step of a run read and changed, and what the run remembers."""

from typing import NamedTuple

import numpy as np

from tdtui.learning.learner import TRACE_RULES, WINDOW_RULES
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Floats


class Touched(NamedTuple):
    """The table entries, as state and column, that the last update involved."""

    updated: tuple[int, int] | None = None
    changed: frozenset[tuple[int, int]] = frozenset()
    read: frozenset[tuple[int, int]] = frozenset()

    def ink(self, state: int, column: int) -> str:
        entry = state, column
        return (
            "updated"
            if entry == self.updated
            else "changed"
            if entry in self.changed
            else "source" * (entry in self.read)
        )


def touched(run: Run, focus: int) -> Touched:
    """`focus` is the state to explain, where a sweep changes them all."""
    world = run.world
    if not isinstance(run, LearningRun):
        state, dynamics = focus, world.tables
        if not run.steps or world.terminal[state]:
            return Touched()
        outcomes = [each for action in range(world.n_actions) for each in dynamics.outcomes(state, action)]
        return Touched((state, 0), read=frozenset((int(dynamics.next_state[each]), 0) for each in outcomes))
    report, columns = run.report, run.table.shape[1]
    if report is None or not len(run.changes):
        return Touched()
    entries = [divmod(entry, columns) for entry in run.changes["entry"].tolist()]
    following, method = int(report["following"]), run.settings.algorithm
    one = not run.has_actions or method.looks_ahead or method.name == "double-q"
    read = [int(report["next_action"])] if one else range(world.choices(following))
    sources = () if report["terminal"] else ((following, column) for column in read)
    return Touched(entries[0], frozenset(entries), frozenset(sources))


def traces(run: LearningRun) -> Floats:
    """By state: its largest trace, how far back in the window it is, or whether Dyna remembers it."""
    memos, weights = run.memory, np.zeros(run.world.n_states)
    if run.learner.rule in WINDOW_RULES:
        count = int(run.now["remembered"])
        age = np.arange(min(count, int(run.now["n"]) - 1))
        np.maximum.at(
            weights, memos["state"][(count - 1 - age) % len(run.learner.agent.memory)], run.settings.gamma**age
        )
    elif run.learner.rule in TRACE_RULES:
        np.maximum.at(weights, memos["state"], memos["weight"])
    else:
        np.add.at(weights, memos["state"], 1)
    return weights


def has_traces(run: Run) -> bool:
    return isinstance(run, LearningRun) and run.learner.rule in (*TRACE_RULES, *WINDOW_RULES, "dyna_q")
