"""Says why learning has stalled, where the run shows it."""

import numpy as np

from tdtui.base.text import counted
from tdtui.planning.score import Score
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.worlds.gridmap import GOAL
from tdtui.worlds.world import World

PATIENCE = 20
"""Episodes to wait before calling anything a stall."""


def goal_reachable(world: World) -> bool:
    """Whether a G can be entered or, in a world without one, whether an episode can end at all."""
    from tdtui.planning.model import model_of

    dynamics = world.tables
    ends = dynamics.terminal & model_of(dynamics).reachable[dynamics.pair // world.n_actions]
    if world.grid is None or not any(GOAL in row for row in world.grid.rows):
        return bool(ends.any())
    return any(world.grid.cell(state) == GOAL for state in np.unique(dynamics.next_state[ends]))


def diagnose(run: Run, score: Score | None, optimum: float | None, reachable: bool = True) -> str:
    if not reachable:
        return "The goal cannot be reached: no path leads to it from the start."
    if not isinstance(run, LearningRun):
        return ""
    _, lowest, highest, _ = run.history.folded
    unrewarded = lowest.min() >= 0 >= highest.max() and run.now["total"] == 0 and not run.world.recording
    if unrewarded and (run.episodes >= PATIENCE or run.steps >= 100 * PATIENCE):
        return f"No reward seen yet in {counted(run.steps, 'step')}, so there is nothing to learn from."
    if score is None or not run.has_actions or not _stalled(run):
        return ""
    short = optimum is not None and score.greedy_return < optimum - 0.02 * abs(optimum) - 1e-9
    if run.steps and run.now["epsilon"] < 1e-4 and (short or score.failing_starts):
        return "No exploration: with epsilon 0 it never tries actions that look worse."
    if score.failing_starts and optimum is not None and score.greedy_return < optimum - 1e-9:
        starts = len(run.world.tables.starts)
        where = f" from {len(score.failing_starts):,} of {starts:,} starts" if starts > 1 else ""
        return f"The greedy policy loops{where}: it circles until the step limit."
    return ""


def _stalled(run: Run) -> bool:
    """Loaded as it is, at the target, or with a greedy return that has stood still for the last third of training."""
    recent = [mark.greedy_return for mark in run.marks if mark.episode >= run.episodes * 2 / 3]
    still = len(recent) >= 5 and None not in recent and len(set(recent)) == 1
    loaded = not run.steps and bool((run.table != run.settings.q0)[~run.world.terminal].any())
    return (
        loaded
        or run.episodes >= run.settings.episodes
        or (still and run.episodes >= max(PATIENCE, run.settings.episodes / 2))
    )
