"""A recorded episode as in Figure 6.1: the total predicted at each stage, with its correction as an arrow."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from tdtui.base.text import fitted, number
from tdtui.runs.corrections import Stage, stages
from tdtui.runs.learning_run import LearningRun
from tdtui.ui.toolkit.canvas import Canvas

MARGIN = 7
"""Columns for the names of the rows."""
NARROWEST, WIDEST = 5, 14
BELOW = 5
"""Rows for the stages' names, on two lines, and for their numbers."""
TALLEST = 20


def draw_trip(canvas: Canvas, run: LearningRun) -> None:
    every = stages(run)
    here = sum(stage.reached for stage in every) - 1
    count = max(1, min(len(every), (canvas.width - MARGIN) // NARROWEST))
    first = max(0, min(here - count + 2, len(every) - count))
    shown, wide = every[first : first + count], max(1, min((canvas.width - MARGIN) // count, WIDEST))
    left = (canvas.width - MARGIN - wide * count) // 2
    columns = [left + MARGIN + place * wide + (wide - 1) // 2 for place in range(count)]
    rows = max(1, min(canvas.height - BELOW - 1, TALLEST))
    top = max(0, (canvas.height - BELOW - 1 - rows) // 2)
    heights = [stage.total + error for stage in every for error in (0, stage.error or 0)]
    low, high = min(heights), max(heights)

    def row_of(total: float) -> int:
        return top + 1 + (round((high - total) / (high - low) * (rows - 1)) if high > low else rows // 2)

    legend = [("·· ", "accent"), ("predicted total  ", "dim"), ("▲▼ ", "key"), ("error", "dim")]
    if every[-1].reached and run.world.terminal[every[-1].state]:
        canvas.put(left + MARGIN, row_of(every[-1].total), "╌" * (wide * count), "good")
        canvas.put(left, row_of(every[-1].total), "actual", "good")
    canvas.centre(top, legend)
    _draw_totals(canvas, [pair for pair in zip(columns, shown, strict=True) if pair[1].reached], row_of)
    y = top + 1 + rows
    _draw_names(canvas, y, columns, [run.world.label(stage.state) for stage in shown], wide, here - first)
    for row, name in enumerate(("so far", "to go", "error"), y + 2):
        canvas.put(left, row, name, "dim")
    for x, stage in zip(columns, shown, strict=True):
        error = "" if stage.error is None else ("+" if stage.error > 0 else "") + _short(stage.error, wide - 2)
        cells = (
            (_short(stage.so_far, wide - 1) if stage.reached else "", ""),
            (_short(stage.guess, wide - 1), ""),
            (error, "key"),
        )
        for row, (text, ink) in enumerate(cells, y + 2):
            canvas.put(x - (len(text) - 1) // 2, row, text, ink)


def _short(value: float, width: int) -> str:
    text = number(round(value, 9), 3)
    return text if len(text) <= width + (value < 0) else fitted(value, width + (value < 0))


def _draw_totals(canvas: Canvas, reached: Sequence[tuple[int, Stage]], row_of: Callable[[float], int]) -> None:
    for (x, stage), (next_x, following) in pairwise(reached):
        for between in range(x + 1, next_x):
            share = (between - x) / (next_x - x)
            canvas.put(between, row_of(stage.total + share * (following.total - stage.total)), "·", "accent")
    for x, stage in reached:
        y, tip = row_of(stage.total), row_of(stage.total + (stage.error or 0))
        for between in range(min(y, tip), max(y, tip)):
            canvas.put(x, between, "│", "key")
        if tip != y:
            canvas.put(x, tip, "▲" if tip < y else "▼", "key")
        canvas.put(x - 1, y, f" {_short(stage.total, 3)} ", "accent bold")


def _draw_names(canvas: Canvas, y: int, columns: Sequence[int], names: Sequence[str], wide: int, here: int) -> None:
    """On alternate lines, if they do not fit on one."""
    staggered = any(canvas.measure(name) >= wide for name in names)
    room = 2 * wide - 1 if staggered else wide - 1
    for place, (x, name) in enumerate(zip(columns, names, strict=True)):
        size = min(canvas.measure(name), room)
        start = min(x - (size - 1) // 2, canvas.width - size)
        canvas.put(start, y + (place % 2 if staggered else 1), name, "agent" if place == here else "", start + size)
