"""A lesson's caption, in its frame under the panes."""

from typing import NamedTuple

from tdtui.ui.toolkit.canvas import Canvas, Line, Rect

LEAST_ROWS = 3
ROOMY = 30
"""From this many rows, a question stays above its answer."""


class Said(NamedTuple):
    words: Line
    question: Line
    foot: Line


def _lines(canvas: Canvas, said: Said) -> list[Line]:
    width = min(canvas.width - 4, 130)
    above = canvas.wrap(said.question, width) if said.question and canvas.height >= ROOMY else []
    return above + canvas.wrap(said.words, width)


def areas(canvas: Canvas, *candidates: Said) -> tuple[Rect, Rect]:
    """For the panes, and for the longest of the candidates."""
    rows = max(LEAST_ROWS, *(len(_lines(canvas, said)) for said in candidates))
    return canvas.rect.split_rows(max(5, canvas.height - rows - 2))


def draw_caption(canvas: Canvas, rect: Rect, title: str, note: str, said: Said) -> None:
    canvas.frame(rect, title, False, note, said.foot)
    for y, line in enumerate(_lines(canvas, said)[: rect.height - 2], rect.y + 1):
        canvas.line(2, y, line)
