"""A whole frame: the header, the views, the message line and the footer."""

from collections.abc import Sequence

from tdtui.ui.panes.layout import SMALLEST
from tdtui.ui.screens.view import View
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect

BODY_TOP = 1


def draw_frame(canvas: Canvas, views: Sequence[View], said: Line, pressed: str) -> None:
    """`views` are the one that fills the screen and the dialogs over it. `pressed` is a key to show the audience."""
    if canvas.width < SMALLEST[0] or canvas.height < SMALLEST[1]:
        canvas.message(
            f"The terminal is too small: {canvas.width}x{canvas.height}. tdtui needs {SMALLEST[0]}x{SMALLEST[1]}.",
            "warn",
        )
        return
    base, top = views[0], views[-1]
    body = canvas.blank(Rect(0, 0, canvas.width, canvas.height - 3))
    for view in views:
        view.paint(body)
    canvas.paste(body, 0, BODY_TOP)
    _header(canvas, base, pressed)
    _message(canvas, said or base.message())
    _footer(canvas, top)


def _header(canvas: Canvas, view: View, pressed: str) -> None:
    word, ink, details = view.status()
    canvas.fill(Rect(0, 0, canvas.width, 1), "bar")
    x = canvas.line(0, 0, [(" tdtui ", "brand"), (f" {word:<8} ", ink)])
    end = canvas.width - (canvas.measure(pressed) + 3 if pressed else 0)
    for detail in filter(None, details):
        if x + 2 + canvas.measure(detail) <= end:
            x = canvas.line(x + 2 - detail[0][0].startswith(" "), 0, detail, base="bar")
    if pressed:
        canvas.put(end + 1, 0, f" {pressed} ", "agent")


def _message(canvas: Canvas, message: Line) -> None:
    """A long message grows upward over the panes, so that its end is never lost."""
    lines = canvas.wrap(message, canvas.width - 2)[:4]
    area = Rect(0, canvas.height - 1 - len(lines), canvas.width, len(lines))
    canvas.fill(area)
    canvas.urgent.append(area)
    for y, line in enumerate(lines, area.y):
        canvas.line(1, y, line)


def _footer(canvas: Canvas, view: View) -> None:
    y = canvas.height - 1
    canvas.fill(Rect(0, y, canvas.width, 1), "bar")
    always: Line = [] if view.is_dialog else [("?", "key"), (" help  ", ""), ("q", "key"), (" quit ", "")]
    end = canvas.width - canvas.measure(always)
    canvas.line(end, y, always, base="bar")
    x = 1
    for key, word in view.hints():
        hint = [(key, "key"), (f" {word}", "")]
        if x + canvas.measure(hint) < end:
            x = canvas.line(x, y, hint, base="bar") + 2
