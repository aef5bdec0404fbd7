"""A stretch of a program's training in a world's own numbering, as the child sends it."""

from typing import Any

import numpy as np

from tdtui.learning.state import record

STEP = record("state action next_state next_action terminal ends place", "reward alpha epsilon")
"""`place` numbers the line that updates the table after the step, or is -1 where none ran."""
EDIT = record("step twin entry", "old new alpha reward gamma ahead")
"""The last four are the rule's numbers for it, or NaN."""
SETTING = record("twin entry", "value")
"""What an entry holds when the stretch begins."""


class Reel:
    def __init__(self, first: int, message: dict[str, Any]) -> None:
        self.first = first
        """How many steps came before it."""
        self.steps, self.edits, self.settings = (
            np.array([tuple(each) for each in message[name]], kind)
            for name, kind in (("steps", STEP), ("edits", EDIT), ("settings", SETTING))
        )
        self.lines: list[str] = message["lines"]

    @property
    def end(self) -> int:
        return self.first + len(self.steps)

    def edits_of(self, start: int, stop: int) -> Any:
        return self.edits[slice(*np.searchsorted(self.edits["step"], (start, stop)))]
