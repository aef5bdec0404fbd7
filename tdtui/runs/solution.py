"""The exact answer of a world, with the sweeps that a planner takes to get there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tdtui.base.plottable import Plottable
from tdtui.planning.optimum import from_start, optimal_return
from tdtui.planning.score import Score, score_policy
from tdtui.planning.solve import solve
from tdtui.runs.planning_run import PlanningRun
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.world import World

COUNTING_WORK = 1_200_000_000
"""The most outcomes visited only to count sweeps."""
SWEEP_OVERHEAD = 30_000
FEWEST_SWEEPS = 400
"""A world too large for this many would need more, so its sweeps are not counted at all."""


@dataclass(frozen=True)
class Solution(Plottable):
    world: World
    gamma: float
    v: Floats
    """Minus infinity in states where, at gamma 1, the episode can never be ended."""
    q: Floats
    """Minus infinity also where the action is not allowed."""
    policy: Ints
    start_value: float
    optimal_return: float
    score: Score
    """That of `policy`."""
    _planner: PlanningRun

    def __repr__(self) -> str:
        return f"<The exact answer for {self.world.title} at gamma {self.gamma:g}: start value {self.start_value:.6g}>"

    @cached_property
    def run(self) -> PlanningRun:
        """The planner, where its sweeps stop. They are made only when asked for: the answer does not need them."""
        world, planner = self.world, self._planner
        # A sweep that follows a policy weighs every action once more.
        passes = 4 if planner.settings.algorithm.evaluates else 1
        affordable = COUNTING_WORK // (len(world.tables.next_state) + passes * world.allowed.size + SWEEP_OVERHEAD)
        planner.advance(affordable if affordable >= FEWEST_SWEEPS else 0)
        return planner

    @property
    def iterations(self) -> int:
        """The sweeps that `train` takes with the same method, or as many as were counted if not `settled`."""
        return self.run.steps

    @property
    def settled(self) -> bool:
        return self.run.finished

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        names = ("gamma", "v", "q", "policy", "start_value", "optimal_return", "iterations", "settled")
        return {
            "world": self.world.name,
            "method": self.run.settings.method,
            **{name: getattr(self, name) for name in names},
            "sweep_changes": self.run.sweep_changes,
            **self.score.as_dict(),
        }


def solution_of(run: PlanningRun) -> Solution:
    """`run` is a planner that has taken no sweep."""
    world, gamma, limit = run.world, run.settings.gamma, run.settings.max_steps
    exact, optimum = solve(world, gamma), optimal_return(world, limit)
    v, q, policy = exact.v.copy(), exact.q.copy(), exact.policy.copy()
    return Solution(world, gamma, v, q, policy, from_start(world, v), optimum, score_policy(world, policy, limit), run)
