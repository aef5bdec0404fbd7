"""A line of typed text. Textual's `Input` does the editing; it is never mounted, since the canvas shows it."""

from textual.binding import Binding
from textual.widgets import Input

from tdtui.base.text import printable
from tdtui.ui.toolkit.canvas import Canvas, Line

LONGEST = 500
_EDITS = {
    key: binding.action
    for binding in Binding.make_bindings(Input.BINDINGS)
    for key in binding.key.split(",")
    if binding.action.isidentifier() and binding.action.startswith(("cursor", "delete", "home", "end"))
}


class Entry(Input):
    def __init__(self, suggestion: str = "") -> None:
        """A suggestion starts out selected, so that typing replaces it."""
        super().__init__(suggestion)
        self.select_all()

    def _watch_value(self, value: str) -> None:
        """There is no app to tell."""

    def _watch_selection(self, selection: object) -> None:
        """Nor of this."""

    def press(self, key: str) -> bool:
        """Returns whether the key is one that edits."""
        if key in _EDITS:
            getattr(self, f"action_{_EDITS[key]}")()
        elif key == "space" or len(key) == 1:
            self.put(" " if key == "space" else key)
        else:
            return False
        return True

    def put(self, text: str) -> None:
        line = text if len(text) == 1 else "".join(text[:10_000].strip().splitlines()[:1])
        self.delete_selection()
        self.insert_text_at_cursor(printable(line)[: max(0, LONGEST - len(self.value))])

    def shown(self, canvas: Canvas, width: int, ink: str = "bold") -> Line:
        """As much as fits of the text before the cursor, the cursor, and the rest."""
        text, at = self.value, self.cursor_position
        first = next(start for start in range(at + 1) if canvas.measure(text[start:at]) < width)
        cursor = (text[at], "cursor") if at < len(text) else ("_", ink)
        return [(text[first:at], ink if self.selection.is_empty else "selected"), cursor, (text[at + 1 :], ink)]
