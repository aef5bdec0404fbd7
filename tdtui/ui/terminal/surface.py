"""The Textual widget that shows a canvas, refreshing only the rows that changed."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look
from tdtui.ui.toolkit.rendering import segments


class Surface(Widget):
    DEFAULT_CSS = "Surface { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.canvas = Canvas(0, 0, look)

    def show(self, canvas: Canvas) -> None:
        old, self.canvas = self.canvas, canvas
        if (old.rect, old.look) != (canvas.rect, canvas.look):
            self.refresh()
        elif rows := [
            y for y in range(canvas.height) if old.chars[y] != canvas.chars[y] or old.inks[y] != canvas.inks[y]
        ]:
            self.refresh(*(Region(0, y, canvas.width, 1) for y in rows))

    def render_lines(self, crop: Region) -> list[Strip]:
        # The canvas is in its final styles, so Textual's borders, padding and filters would only cost time.
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        canvas, width = self.canvas, self.size.width
        if y >= canvas.height:
            return Strip.blank(width, canvas.look.style(""))
        strip = Strip(segments(canvas, y), canvas.width)
        return strip if canvas.width == width else strip.adjust_cell_length(width, canvas.look.style(""))
