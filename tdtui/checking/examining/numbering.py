"""The world to show a program in, and the program's rows and columns as its states and actions."""

import math
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.checking.examining.own_world import own_world
from tdtui.checking.examining.score import action_numbers, entries_of, env_world, state_numbers
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Key, key_of
from tdtui.checking.watching.outcomes import outcome_of, start_of
from tdtui.worlds.source import Step, Stepper


class Numbering:
    def __init__(self, trail: Trail) -> None:
        self._layout, self._env = trail.layout, None
        self._entries = entries_of(trail, (table.first for table in trail.tables))
        self._rows = list(dict.fromkeys([*(row for _, row, _ in self._entries), *trail.rows]))
        self._actions = list(dict.fromkeys(step.action for step in trail.steps))
        self.own = True
        """Whether the world is made from the table, since the environment does not describe itself."""
        # The environment is the program's own code, and may fail in any way on being copied or looked into.
        with suppress(Exception):
            self._env = deepcopy(trail.record.env)
            self.world = env_world(trail)
            self.states, self.columns = state_numbers(self.world, trail, self._rows), action_numbers(self.world, trail)
            self.own = trail.layout.groups or not all(row in self.states for row in trail.rows)
        if self.own:
            self.columns = dict(trail.columns)
            moves = trail.column_names if trail.layout.width else self._actions
            self.world, self.states = own_world(trail, self._rows, moves)

    def state(self, row: Key | None) -> int:
        return self.states.get(row, self.world.n_states - 1)  # type: ignore[arg-type]

    def message(self, reading: Reading, first: bool) -> dict[str, Any]:
        """Its training steps, for a `Reel`."""
        trail = reading.trail
        if not self.own:
            self.states |= state_numbers(self.world, trail, trail.rows)
        width = self.world.n_actions if trail.layout.width else 1
        states = np.array([self.state(row) for row in trail.row_names])
        columns = np.array([self.columns.get(column, 0) for column in trail.column_names])
        moves = columns[trail.column]
        if not trail.layout.width:
            known = self._actions if self.own else [(each,) for each in range(self.world.n_actions)]
            moves = np.array([known.index(step.action) if step.action in known else 0 for step in trail.steps])
        here = np.where(trail.row < 0, trail.next_row, trail.row)
        ahead = np.where(trail.next_row < 0, here, trail.next_row)
        lines = sorted(trail.writers)
        paths = {
            path: next((at for at, line in enumerate(lines) if line in path), -1)
            for path in {step.lines for step in trail.steps}
        }
        alpha = np.full(len(trail.steps), np.nan)
        alpha[trail.edit_step[list(reading.worked)]] = [each.alpha for each in reading.worked.values()]
        places = np.array([paths[step.lines] for step in trail.steps])
        epsilons = np.broadcast_to(np.nan if reading.epsilons is None else reading.epsilons, len(trail.steps))
        moved = states[here], moves, states[ahead], np.where(trail.last, 0, np.roll(moves, -1))
        steps = _rows(*moved, trail.terminal, trail.last, places, trail.reward, alpha, epsilons)
        shown = np.cumsum(trail.training) - 1
        entries = states[trail.edit_row] * width + columns[trail.edit_column]
        edits = _rows(shown[trail.edit_step], trail.edit_twin, entries, trail.old, trail.new)
        return {
            "steps": [step for step, training in zip(steps, trail.training, strict=True) if training],
            "edits": [(*edit, *_rule_numbers(reading, at)) for at, edit in enumerate(edits)],
            "settings": self._settings(trail, width, first),
            "lines": [f"{place.line}: {place.statement}" for place in lines],
        }

    def _settings(self, trail: Trail, width: int, first: bool) -> list[tuple[int, int, float]]:
        values = dict(self._entries) if first else {}
        for twin in range(1 + trail.layout.twins):
            for (row, column), value in np.ndenumerate(trail.values(np.arange(len(trail.rows)), 0, twin)):
                values[twin, trail.row_names[row], trail.column_names[column]] = float(value)
        return [
            (twin, self.states[row] * width + self.columns[column], value)
            for (twin, row, column), value in values.items()
            if row in self.states and column in self.columns and math.isfinite(value)
        ]

    def open(self) -> Stepper:
        if not self.own:
            return self.world.open()
        if self._layout.groups or not hasattr(self._env, "reset"):
            raise InputError("only the program itself can play in this environment")
        by_column = {self._layout.column(action): action for action in self._actions}
        actions = [by_column.get(column, column) for column in self.columns] if self._layout.width else self._actions
        return _OwnStepper(deepcopy(self._env), actions, lambda state: self.state(self._layout.row(state)))


def _rows(*columns: np.ndarray) -> Iterator[tuple[Any, ...]]:
    return zip(*(each.tolist() for each in columns), strict=True)


def _rule_numbers(reading: Reading, edit: int) -> tuple[float, ...]:
    if (worked := reading.worked.get(edit)) is None:
        return (math.nan,) * 4
    return worked.alpha, worked.reward, worked.gamma, math.nan if worked.ahead is None else worked.ahead


class _OwnStepper(Stepper):
    def __init__(self, env: Any, actions: list[Key], number: Any) -> None:
        self._env, self._actions, self._number = env, actions, number

    def reset(self, seed: int | None = None) -> int:
        return self._number(start_of(self._env.reset())[0])

    def step(self, action: int) -> Step:
        key = self._actions[action]
        outcome = outcome_of(self._env.step(key[0] if len(key) == 1 else key))
        assert outcome is not None
        state, reward, terminal, truncated, _ = outcome
        return self._number(key_of(state)), reward, bool(terminal), bool(truncated)
