"""What rewinding needs: checkpoints to replay from, and what people did along the way."""

from copy import copy
from typing import Any

from tdtui.learning.settings import Settings

REACH = 10_000
"""Steps that can always be undone."""
MEMORY = 64_000_000


class Timeline:
    def __init__(self, step: int, state: Any, size: int) -> None:
        self.checkpoints: dict[int, Any] = {step: state}
        self.changes: dict[int, list[Settings]] = {}
        self.moves: dict[int, tuple[int, int]] = {}
        """The action driven at a step and the one driven after it; -1 where the agent chose."""
        self._most = min(64, max(3, MEMORY // size))

    @property
    def earliest(self) -> int:
        return next(iter(self.checkpoints))

    def add(self, step: int, state: Any) -> None:
        self.checkpoints[step] = state
        steps = list(self.checkpoints)
        while len(steps) > 1 and steps[1] <= step - REACH:
            del self.checkpoints[steps.pop(0)]
        if len(steps) > self._most:
            _, crowded = min(
                (after - before, at) for before, at, after in zip(steps, steps[1:], steps[2:], strict=False)
            )
            del self.checkpoints[crowded]
        self._keep(steps[0], float("inf"))

    def back_to(self, step: int) -> Any:
        """The latest checkpoint at or before `step`. Later ones are dropped."""
        self.checkpoints = {at: state for at, state in self.checkpoints.items() if at <= step}
        return self.checkpoints[max(self.checkpoints)]

    def copy(self) -> "Timeline":
        twin = copy(self)
        twin.checkpoints, twin.moves = dict(self.checkpoints), dict(self.moves)
        twin.changes = {at: list(changes) for at, changes in list(self.changes.items())}
        return twin

    def branch(self, step: int) -> None:
        """Forgets the future that was undone: something else happens now."""
        self._keep(0, step)

    def steps_to_event(self, step: int, most: int) -> int:
        return min((at - step for at in (*self.changes, *self.moves) if step < at < step + most), default=most)

    def _keep(self, first: int, last: float) -> None:
        self.changes = {at: change for at, change in self.changes.items() if first <= at <= last}
        self.moves = {at: move for at, move in self.moves.items() if first <= at <= last}
