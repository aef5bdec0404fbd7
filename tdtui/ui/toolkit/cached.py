"""Spares the costly panes from being painted in every frame."""

import time
from collections.abc import Callable

from tdtui.ui.toolkit.canvas import Canvas, Rect


class Cached:
    """A pane that is painted again when `what` it shows is another thing, or when `expire` has found it stale."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._data: object = None
        self._when = 0.0
        self.memo: tuple[object, Canvas] | None = None

    def expire(self, data: object, patience: int) -> bool:
        """New data waits until the pane has been up for `patience` times its period. Returns whether it expired."""
        now = time.monotonic()
        if data != self._data and now >= self._when + patience * self._seconds:
            self._data, self._when, self.memo = data, now, None
        return self.memo is None

    def draw(self, canvas: Canvas, rect: Rect, paint: Callable[[Canvas], None], what: object) -> None:
        what = what, rect.width, rect.height, canvas.look
        if self.memo is None or self.memo[0] != what:
            pane = canvas.blank(rect)
            paint(pane)
            self.memo = what, pane
        canvas.paste(self.memo[1], rect.x, rect.y)
