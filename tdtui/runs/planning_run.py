"""A run that plans from the dynamics. Its steps and its episodes are both sweeps."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.learning.settings import Settings
from tdtui.planning.model import model_of
from tdtui.planning.sweeps import Sweep, sweep
from tdtui.runs.carry import state_moves
from tdtui.runs.run import Run
from tdtui.runs.truth import predicted_policy, truth
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World


class PlanningRun(Run):
    unit = "sweep"

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.sweep = self._first_sweep(world, np.full(world.n_states, settings.q0))
        self.mark_every = 1
        self._prepared_for: object = None
        self._counted: Flags = ~world.terminal
        self._policy: Floats | None = None

    def _first_sweep(self, world: World, values: Floats) -> Sweep:
        offered = world.tables.allowed
        chances = None if self.settings.method == "value-iteration" else offered / offered.sum(1, keepdims=True)
        return Sweep(np.where(world.terminal, 0.0, values), chances)

    @property
    def table(self) -> Floats:
        return self.sweep.v[:, None]

    @property
    def steps(self) -> int:
        return self.sweep.count

    @property
    def episodes(self) -> int:
        return self.sweep.count

    @property
    def finished(self) -> bool:
        return self.sweep.settled and self.sweep.gamma == self.settings.gamma

    @property
    def ready(self) -> bool:
        return self._prepared_for == (self.world, self.settings.gamma)

    def prepare(self) -> None:
        world, settings = self.world, self.settings
        if not self.ready:
            try:
                self._counted = np.isfinite(truth(world, settings).table[:, 0]) & ~world.terminal
                self._policy = predicted_policy(world, settings) if settings.method == "policy-evaluation" else None
                self.failure = None
            except InputError as error:
                self.failure = error
            self._prepared_for = world, settings.gamma

    def load_table(self, table: Floats) -> None:
        self.sweep = replace(self._first_sweep(self.world, table[:, 0]), count=self.steps)
        self.start_afresh()

    def _take(self, steps: int, episodes: int) -> None:
        self.prepare()
        improves = self.settings.method == "policy-iteration"
        for _ in range(min(steps, episodes)):
            if self.finished or self.failure:
                break
            last = self.sweep if self._policy is None else replace(self.sweep, chances=self._policy)
            self.sweep = sweep(model_of(self.world.tables), last, self.settings.gamma, improves, self._counted)

    def _capture(self) -> Any:
        return self.sweep

    def _restore(self, captured: Any) -> None:
        self.sweep = captured
        self._prepared_for = None if self.failure else self._prepared_for

    def _adopt(self, world: World) -> None:
        states = state_moves(self.world, world)
        values = np.full(world.n_states, self.settings.q0)
        values[states[states >= 0]] = self.sweep.v[states >= 0]
        self.sweep = replace(self._first_sweep(world, values), count=self.steps)
