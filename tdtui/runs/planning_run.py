"""A run that plans from the dynamics. Its steps and its episodes are both sweeps."""

from array import array
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, require
from tdtui.learning.settings import Settings
from tdtui.planning.model import model_of
from tdtui.planning.optimum import from_start
from tdtui.planning.sweeps import Sweep, sweep
from tdtui.planning.ties import near_best
from tdtui.runs.carry import state_moves
from tdtui.runs.history import MOST_KEPT
from tdtui.runs.run import Run
from tdtui.runs.truth import predicted_policy, truth
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World

SAVED_NUMBERS = ("count", "gamma", "tolerance", "change", "switched", "rounds", "evaluated_for", "settled")
SAVED_ARRAYS = ("chances", "before", "q")


class PlanningRun(Run):
    unit = "sweep"

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.sweep = self._first_sweep(world, np.full(world.n_states, settings.q0))
        self.mark_every = 1
        self._prepared_for: object = None
        self._counted: Flags = ~world.terminal
        self._policy: Floats | None = None
        self._changes = array("d")
        self._arrows: tuple[object, Flags] | None = None

    def _first_sweep(self, world: World, values: Floats) -> Sweep:
        chances = model_of(world.tables).uniform if self.settings.algorithm.evaluates else None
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
        sweep, settings = self.sweep, self.settings
        return sweep.settled and (sweep.gamma, sweep.tolerance) == (settings.gamma, settings.tolerance)

    @property
    def sweep_changes(self) -> Floats:
        """The largest change that each sweep made. NaN for the sweeps of a run saved in format 1."""
        return np.array(self._changes[: self.steps])

    @property
    def start_value(self) -> float:
        return from_start(self.world, self.sweep.v)

    @property
    def arrows(self) -> Flags:
        """States by actions: policy iteration's policy, or else every greedy action by the current values."""
        sweep = self.sweep
        if self.settings.algorithm.improves and sweep.chances is not None:
            return sweep.chances > 0
        if self._arrows is None or self._arrows[0] != self.revision:
            self._arrows = self.revision, near_best(self.q, 1e-9) & self.world.allowed
        return self._arrows[1]

    @property
    def ready(self) -> bool:
        return self._prepared_for == (self.world, self.settings.gamma)

    def prepare(self) -> None:
        world, settings = self.world, self.settings
        if not self.ready:
            try:
                # Without a discount, the values of a state with no way out never settle.
                finite = np.isfinite(truth(world, settings).table[:, 0]) if settings.gamma == 1 else True
                self._counted = finite & ~world.terminal
                self._policy = predicted_policy(world, settings) if "policy" in settings.names() else None
                self.failure = None
                self.arrows  # noqa: B018  On a large world, the first backup is compiled.
            except InputError as error:
                self.failure = error
            self._prepared_for = world, settings.gamma

    def load_table(self, table: Floats) -> None:
        self.sweep = replace(self._first_sweep(self.world, table[:, 0]), count=self.steps)
        self.start_afresh()

    def _take(self, steps: int, episodes: int) -> None:
        self.prepare()
        model, settings = model_of(self.world.tables), self.settings
        del self._changes[self.steps :]
        for _ in range(min(steps, episodes)):
            if self.finished or self.failure:
                break
            last = self.sweep if self._policy is None else replace(self.sweep, chances=self._policy)
            self.sweep = sweep(
                model, last, settings.gamma, settings.tolerance, settings.algorithm.improves, self._counted
            )
            self._changes.append(self.sweep.change)

    def pack(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """Adds its arrays to those of a saved run, and gives its numbers."""
        parts = {name: getattr(self.sweep, name) for name in SAVED_ARRAYS} | {"changes": self.sweep_changes}
        arrays |= {f"sweep_{name}": part for name, part in parts.items() if part is not None}
        return {name: getattr(self.sweep, name) for name in SAVED_NUMBERS}

    def unpack(self, numbers: dict[str, Any], arrays: dict[str, Any]) -> None:
        """The reverse of `pack`. Format 1 has no tolerance and no changes."""
        numbers, allowed = {"tolerance": 0.0} | numbers, self.world.allowed
        parts = {name: type(getattr(self.sweep, name))(numbers[name]) for name in SAVED_NUMBERS}
        for name, key in {"v": "v", **{name: f"sweep_{name}" for name in SAVED_ARRAYS}}.items():
            if key in arrays:
                part = parts[name] = arrays[key].astype(np.float64)
                used = allowed.any(1) if name in ("v", "before") else allowed
                require(part.shape == used.shape and np.isfinite(part[used]).all(), key)
                part[~used] = -np.inf if name == "q" else 0.0
        require(("before" in parts) == ("q" in parts) and 0 <= parts["count"] <= MOST_KEPT, "sweep")
        changes = arrays.get("sweep_changes", np.full(parts["count"], np.nan)).astype(np.float64)
        require(changes.shape == (parts["count"],), "sweep_changes")
        self.sweep, self._changes = replace(self.sweep, **parts), array("d", changes.tobytes())

    def _detach(self) -> None:
        self._changes = self._changes[:]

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
