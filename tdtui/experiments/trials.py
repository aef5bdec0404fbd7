"""Trains some seeds of one arm of an experiment, and records what a metric needs."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.learning.learner import Learner
from tdtui.learning.settings import Settings
from tdtui.learning.state import new_log
from tdtui.runs.learning_run import LearningRun, guide
from tdtui.runs.run import Run
from tdtui.runs.start import start
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.world import World

Flag = NDArray[np.uint8]
"""One byte that the compiled loop can read: it is set to cancel."""
LOOK_UP_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Arm:
    """One contender at one point of the sweeps."""

    world: World
    settings: Settings
    contender: str
    point: dict[str, Any]

    @property
    def unit(self) -> str:
        """What its training is counted in."""
        if self.settings.algorithm.kind == "planning":
            return "sweep"
        return "step" if 0 < self.settings.steps <= self.settings.episodes else "episode"

    @property
    def budget(self) -> int:
        return self.settings["steps" if self.unit == "step" else "episodes"]

    @property
    def in_bulk(self) -> bool:
        """Whether one compiled call can train many seeds."""
        return self.unit == "episode" and self.world.exact and self.world.later is None


class Trials(NamedTuple):
    """Each array but `marks` has a row for each seed."""

    steps: int
    problem: str = ""
    returns: Floats = np.zeros((0, 0))
    lengths: Ints = np.zeros((0, 0), np.int32)
    marks: Ints = np.zeros(0, np.int64)
    """The episodes, steps or sweeps after which the following were recorded."""
    tables: Floats = np.zeros(0)
    earned: Floats = np.zeros(0)
    """All the reward so far, under a budget of steps."""
    changes: Floats = np.zeros(0)
    """A planner's largest change in the sweep."""
    endings: Ints | None = None
    """How many episodes ended in each state, over all the seeds."""


def train(arm: Arm, first: int, count: int, marks: Ints, with_tables: bool, cancelled: Flag) -> Trials:
    """Seeds `first` to `first + count` of the arm. Only an arm that trains in bulk takes more than one."""
    seed = arm.settings.seed + first
    if arm.in_bulk:
        return _in_bulk(arm, seed, count, marks, with_tables, cancelled)
    with closing(start(arm.world, replace(arm.settings, seed=seed))) as run:
        if isinstance(run, LearningRun):
            return _learned(arm, run, marks, with_tables, cancelled)
        return _planned(run, with_tables, cancelled)


def _learned(arm: Arm, run: LearningRun, marks: Ints, with_tables: bool, cancelled: Flag) -> Trials:
    # Each of the run's own marks would interrupt the compiled loop.
    run.mark_every = arm.budget
    run.history.reserve(arm.budget)
    tables, earned = [], []
    for mark in marks.tolist() if with_tables or arm.unit == "step" else [arm.budget]:
        _advance(run, f"{arm.unit}s", mark, cancelled)
        if with_tables:
            tables.append(run.table.copy())
        earned.append(run.total_reward)
    returns, lengths = run.returns[None], run.lengths[None]
    recorded = marks, np.array([tables]), np.array([earned])
    return Trials(run.steps, run.problem, returns, lengths, *recorded, endings=run.endings)


def _advance(run: Run, counter: str, goal: int, cancelled: Flag) -> None:
    while (left := goal - getattr(run, counter)) > 0 and not (run.problem or run.finished or cancelled[0]):
        run.advance(**{counter: left}, seconds=LOOK_UP_SECONDS)
    if run.failure:
        raise run.failure


def _in_bulk(arm: Arm, seed: int, count: int, marks: Ints, with_tables: bool, cancelled: Flag) -> Trials:
    world, settings = arm.world, arm.settings
    learner, log = Learner(world, settings), new_log(count * settings.episodes)._replace(cancelled=cancelled)
    guide(learner, world, settings)
    tables = np.empty((count, len(marks) if with_tables else 0, *learner.shape))
    if with_tables:
        log = log._replace(marks=np.append(marks, -1), tables=tables.reshape(-1))
    # The agent's own counts are wiped for each seed.
    endings = np.zeros(world.n_states, np.int64)
    learner.agent = learner.agent._replace(endings=endings)
    steps = learner.run_seeds(log, seed, count, settings.episodes)
    returns, lengths = log.returns.reshape(count, -1), log.lengths.reshape(count, -1)
    return Trials(steps, learner.problem, returns, lengths, marks, tables, endings=endings)


def _planned(run: Any, with_tables: bool, cancelled: Flag) -> Trials:
    _advance(run, "episodes", run.settings.episodes, cancelled)
    tables = {mark.episode: mark.table for mark in run.marks if mark.episode} | {run.episodes: run.table}
    marks = np.array(list(tables)) if with_tables else np.arange(1, run.episodes + 1)
    trials = Trials(run.steps, run.problem, np.zeros((1, 0)), np.zeros((1, 0), np.int32), marks)
    return trials._replace(tables=np.array([[*tables.values()]]), changes=run.sweep_changes[None])
