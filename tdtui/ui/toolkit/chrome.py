"""A whole frame: the header, the views, the message line and the footer."""

from collections.abc import Mapping, Sequence

from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.keys import keyed, spelled
from tdtui.ui.toolkit.view import Hint, View

SMALLEST = (60, 18)
BODY_TOP = 1


def body_of(canvas: Canvas) -> Canvas:
    """A blank of the size that views are painted on."""
    return canvas.blank(Rect(0, 0, max(canvas.width, SMALLEST[0]), max(canvas.height, SMALLEST[1]) - 3))


def draw_frame(canvas: Canvas, views: Sequence[View], keys: Mapping[str, str], said: Line, pressed: str) -> None:
    """`views` are the one that fills the screen and the dialogs over it. `pressed` is a key to show the audience."""
    if canvas.width < SMALLEST[0] or canvas.height < SMALLEST[1]:
        canvas.message(
            f"The terminal is too small: {canvas.width}x{canvas.height}. tdtui needs {SMALLEST[0]}x{SMALLEST[1]}.",
            "warn",
        )
        return
    base, top, body = views[0], views[-1], body_of(canvas)
    for view in views[-1:] if top.hides_page else views:
        view.paint(body)
    canvas.paste(body, 0, BODY_TOP)
    _header(canvas, base, pressed)
    draw_message(canvas, spelled(said or (top if top.hides_page else base).message(), keys))
    draw_footer(canvas, top.hints(), [] if top.is_dialog else [("{help}", "help"), ("{quit}", "quit")], keys)


def _header(canvas: Canvas, view: View, pressed: str) -> None:
    word, ink, details = view.status()
    canvas.fill(Rect(0, 0, canvas.width, 1), "bar")
    x = canvas.line(0, 0, [(" tdtui ", "brand"), (f" {word:<8} ", ink)])
    end = canvas.width - (canvas.measure(pressed) + 3 if pressed else 0)
    details = list(filter(None, details))
    if x + sum(canvas.measure(detail) + 2 for detail in details[:3]) > end + 1:
        details = [[span for span in detail if span[1] != "faint"] for detail in details]
    for detail in details:
        if x + 2 + canvas.measure(detail) <= end:
            x = canvas.line(x + 2 - detail[0][0].startswith(" "), 0, detail, base="bar")
    if pressed:
        canvas.put(end + 1, 0, f" {pressed} ", "agent")


def draw_message(canvas: Canvas, message: Line) -> None:
    """A long message grows upward over the panes, so that its end is never lost."""
    lines = canvas.wrap(message, canvas.width - 2)[:6]
    area = Rect(0, canvas.height - 1 - len(lines), canvas.width, len(lines))
    canvas.fill(area)
    canvas.urgent.append(area)
    for y, line in enumerate(lines, area.y):
        canvas.line(1, y, line)


def draw_footer(canvas: Canvas, hints: Sequence[Hint], always: Sequence[Hint], keys: Mapping[str, str]) -> None:
    """As many of `hints` as fit, then `always` at the right."""
    y = canvas.height - 1
    canvas.fill(Rect(0, y, canvas.width, 1), "bar")
    right = [span for hint in _working(always, keys) for span in (*hint, ("  ", ""))]
    end = canvas.width + 1 - canvas.measure(right)
    canvas.line(end, y, right[:-1], base="bar")
    x = 1
    for hint in _working(hints, keys):
        if x + canvas.measure(hint) < end - 1:
            x = canvas.line(x, y, hint, base="bar") + 2


def _working(hints: Sequence[Hint], keys: Mapping[str, str]) -> list[Line]:
    lines = [[*keyed(template, "key"), (f" {word}", "")] for template, word in hints]
    return [spelled(line, keys) for line in lines if all(text in keys for text, ink in line if ink == "command")]
