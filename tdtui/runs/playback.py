"""One greedy episode, on a copy of the policy and a random stream of its own."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Flags, TableStepper


class Move(NamedTuple):
    state: int
    action: int
    reward: float
    cause: int


class Playback:
    def __init__(self, run: Run, number: int = 0, start: int | None = None) -> None:
        """`number` tells one playback of a run from the next."""
        self.world, self.policy, self.limit = run.world, run.policy, run.settings.max_steps
        self.stepper = run.world.open()
        self.state = self.stepper.reset(int(np.random.default_rng([run.settings.seed, number]).integers(2**32)))
        if start is not None and isinstance(self.stepper, TableStepper):
            self.state = self.stepper.state = start
        self.start = self.state
        self.moves: list[Move] = []
        self.total = 0.0
        self.ending = ""
        """'finished', 'loops' or 'timed out', once it is over."""
        self.loop: list[int] = []
        self._seen = {self.state: 0}

    def step(self, stop_at_loop: bool = True) -> None:
        if self.ending:
            return
        state, action = self.state, int(self.policy[self.state])
        self.state, reward, terminal, truncated = self.stepper.step(action)
        self.moves.append(Move(state, action, reward, self.stepper.cause))
        self.total += reward
        if terminal:
            self.ending = "finished"
        elif stop_at_loop and self.world.exact and self.state in self._seen and not self._can_finish[self.state]:
            self.ending = "loops"
            self.loop = [move.state for move in self.moves[self._seen[self.state] :]]
        elif truncated or len(self.moves) >= self.limit:
            self.ending = "timed out"
        self._seen[self.state] = len(self.moves)

    @cached_property
    def _can_finish(self) -> Flags:
        from tdtui.planning.model import distances, model_of

        model = model_of(self.world.tables)
        chances = model.soft(self.policy)
        return np.isfinite(distances(model.chain(chances).T, (chances * model.ending).any(1)))


def sample_return(run: Run, episodes: int) -> float:
    """The mean return of some greedy episodes. Those that loop count, to the step limit."""
    returns = []
    for number in range(episodes):
        playback = Playback(run, number)
        while not playback.ending:
            playback.step(stop_at_loop=False)
        returns.append(playback.total)
    return float(np.mean(returns))
