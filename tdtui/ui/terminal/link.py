"""Keeps the screen within a budget of bytes a second."""

import time

from tdtui.ui.toolkit.canvas import Canvas, Rect

SSH_BUDGET = 32_000
SHARE = 0.7
"""The part of the budget that is spent steadily. The rest absorbs a large pane arriving at once."""


class Link:
    def __init__(self, budget: float | None) -> None:
        self.budget = budget
        self._credit = 0.0
        self._counted = 0
        self._when = time.monotonic()
        self._sent_at: dict[Rect, float] = {}

    def account(self, written: int) -> None:
        """`written` is all that has gone to the terminal so far."""
        if self.budget:
            now = time.monotonic()
            self._credit = min(self._credit + (now - self._when) * self.budget * SHARE, self.budget * 0.1)
            self._credit -= written - self._counted
            self._when, self._counted = now, written

    def allows(self, key_is_held: bool) -> bool:
        """If not, even the agent and the counters must wait. A held key can change the whole screen each time."""
        return self.budget is None or self._credit > (0 if key_is_held else -0.25 * self.budget)

    def ration(self, shown: Canvas, wanted: Canvas) -> Canvas:
        """`wanted`, with as many of its bulky areas as the budget allows; the others stay as they are on screen."""
        if self.budget is None or shown.rect != wanted.rect or shown.bulky != wanted.bulky:
            return wanted
        frame, credit = wanted.copy(), self._credit
        self._sent_at = {rect: self._sent_at.get(rect, 0.0) for rect in wanted.bulky}
        for rect in sorted(wanted.bulky, key=self._sent_at.__getitem__):
            if credit > 0:
                credit -= _cost(shown, wanted, rect)
                self._sent_at[rect] = time.monotonic()
            else:
                frame.copy_area(shown, rect)
        # Where the agent was must be redrawn along with where it is.
        for rect in (*shown.urgent, *wanted.urgent):
            frame.copy_area(wanted, rect)
        return frame


def _cost(shown: Canvas, wanted: Canvas, rect: Rect) -> int:
    """About how many bytes an area's changes take."""
    cost, columns = 0, slice(rect.x, rect.x + rect.width)
    for y in range(rect.y, min(rect.y + rect.height, wanted.height)):
        rows = shown.chars[y][columns], shown.inks[y][columns], wanted.chars[y][columns], wanted.inks[y][columns]
        if rows[:2] != rows[2:]:
            last = None
            for old_char, old_ink, char, ink in zip(*rows, strict=True):
                if old_char != char or old_ink != ink:
                    cost, last = cost + (3 if ink == last else 20), ink
    return cost
