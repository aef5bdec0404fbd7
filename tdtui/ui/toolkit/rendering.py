"""Between Rich and the canvas, both ways."""

import io
import re

from rich.console import Console, RenderableType
from rich.progress_bar import ProgressBar
from rich.segment import Segment, Segments
from rich.style import Style

from tdtui.ui.toolkit.canvas import Canvas, Line


def rich_lines(renderable: RenderableType, width: int) -> list[Line]:
    """Rich's colours become the accent, so that they suit the theme."""
    console = Console(width=width, color_system=None, legacy_windows=False)
    return [[(text, _ink(style)) for text, style, _ in line] for line in console.render_lines(renderable, pad=False)]


def _ink(style: Style | None) -> str:
    if style and style.color:
        return "accent"
    return "title" if style and style.bold else ""


def progress_bar(done: int, total: int, width: int = 20) -> Line:
    bar = "".join(text for line in rich_lines(ProgressBar(total, done, width), width) for text, _ in line)
    return [(bar, "accent"), ("·" * (width - len(bar)), "faint")]


def as_svg(canvas: Canvas) -> str:
    console = Console(width=canvas.width, height=canvas.height, file=io.StringIO(), record=True, force_terminal=True)
    for y in range(canvas.height):
        row = [Segment(text, canvas.look.style(ink)) for text, ink in canvas.runs(y)]
        console.print(Segments([*row, Segment.line()]), end="")
    # Rich's template would fetch a font from the web each time the picture is opened.
    return re.sub(r"@font-face \{.*?\}", "", console.export_svg(title="tdtui"), count=2, flags=re.DOTALL)
