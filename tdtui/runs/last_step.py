"""What the last step of a run read and changed, and what the run remembers."""

from typing import NamedTuple

import numpy as np

from tdtui.learning.methods import Reads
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
        if entry == self.updated:
            return "updated"
        return "changed" if entry in self.changed else "source" if entry in self.read else ""


def touched(run: Run, focus: int) -> Touched:
    """`focus` is the state to explain, where a sweep changes them all."""
    world = run.world
    if not isinstance(run, LearningRun):
        if not run.steps or world.terminal[focus]:
            return Touched()
        tables = world.tables
        outcomes = [each for action in world.offered(focus) for each in tables.outcomes(focus, action)]
        onward = (int(tables.next_state[each]) for each in outcomes if not tables.terminal[each])
        return Touched((focus, 0), read=frozenset((state, 0) for state in onward))
    report, method = run.report, run.settings.algorithm
    if report is None or not len(run.changes):
        return Touched()
    changes = run.changes
    moved = changes["entry"][changes["old"] != changes["new"]].tolist()
    entries = [divmod(entry, run.table.shape[1]) for entry in (int(changes[0]["entry"]), *moved)]
    next_state = int(report["next_state"])
    read = np.flatnonzero(np.isfinite(run.table[next_state])).tolist()
    if method.reads in (Reads.NEXT_ACTION, Reads.OTHER_TABLE):
        read = [int(report["next_action"])]
    # What a user's rule reads is not known.
    sources = () if report["terminal"] or method.own else ((next_state, column) for column in read)
    return Touched(entries[0], frozenset(entries), frozenset(sources))


def has_traces(run: Run) -> bool:
    return run.settings.algorithm.memory.strength is not None


def traces(run: LearningRun) -> Floats:
    """By state: its largest trace, how far back in the window it is, or how many actions the model remembers."""
    records, weights, strength = run.memory, np.zeros(run.world.n_states), run.settings.algorithm.memory.strength
    if strength:
        np.maximum.at(weights, records["state"], strength(run.learner.agent, records))
    return weights
