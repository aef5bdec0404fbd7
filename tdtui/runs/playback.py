"""One greedy episode, on a copy of the policy and a random stream of its own."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdtui.planning.model import model_of
from tdtui.planning.ties import among
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Flags, TableStepper

ENDLESS_STEPS = 50
"""How much is shown of a random world that has no end, where coming back to a state is nothing to remark on."""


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
        rng = np.random.default_rng([run.settings.seed, number])
        if isinstance(self.stepper, TableStepper):
            self.stepper.rng = rng
            self.state = self.stepper.state = self.stepper.reset() if start is None else start
        else:
            self.state = self.stepper.reset(int(rng.integers(2**32)))
        self.start = self.state
        # An environment may forbid the policy's action in a state that training never saw.
        self._q = run.q if self.world.source.masked and not self.world.exact else None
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
        if self._q is not None and not self.stepper.mask[action]:
            action = int(among(self.stepper.mask, self._q[state]).argmax())
        self.state, reward, terminal, truncated = self.stepper.step(action)
        self.moves.append(Move(state, action, reward, self.stepper.cause))
        self.total += reward
        if terminal:
            self.ending = "finished"
        elif stop_at_loop and self._is_stuck():
            self.ending = "loops"
            self.loop = [move.state for move in self.moves[self._seen[self.state] :]]
        elif truncated or len(self.moves) >= self.limit:
            self.ending = "timed out"
        self._seen[self.state] = len(self.moves)

    def _is_stuck(self) -> bool:
        if not self.world.exact or self.state not in self._seen or self._can_finish[self.state]:
            return False
        tables = self.world.tables
        return tables.deterministic or bool(tables.terminal.any()) or len(self.moves) >= ENDLESS_STEPS

    @cached_property
    def _can_finish(self) -> Flags:
        model = model_of(self.world.tables)
        return model.can_finish(model.soft(self.policy))
