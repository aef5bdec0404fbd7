"""A comparison: its chart, its table, what they show in words, and the command that repeats it."""

from collections.abc import Mapping
from typing import NamedTuple

from tdtui.base.text import counted
from tdtui.experiments.results import Comparison, Result
from tdtui.figures.comparison_charts import comparison_chart
from tdtui.ui.panes.charts import chart_in_frame
from tdtui.ui.panes.ranking import ranking_lines, ranking_title
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.dialogs import scrolled

LEAST_CHART = 10


class Viewing(NamedTuple):
    comparison: Comparison
    late: bool
    as_curves: bool
    selected: int
    in_lesson: bool
    """A lesson's caption takes the place of the remarks and the command."""
    charts_loaded: bool
    quoted: tuple[Result, ...]


def draw_comparison(canvas: Canvas, viewing: Viewing) -> None:
    shown, late, width = viewing.comparison, viewing.late, canvas.width - 4
    verdict = canvas.wrap([(shown.verdict(late), "good" if shown.winner(late) else "warn")], width)
    words, command = [line for line in verdict if line][:3], []
    rows = min(len(shown.results), max(2, (canvas.height - 13) // 3))
    if not viewing.in_lesson:
        command = canvas.wrap([("$ ", "faint"), (shown.command(), "dim")], width + 2)
        if len(command) > 4:  # Cut short, it would still run, and give other numbers.
            command = [[("The command is too long to show here: it is in the JSON export.", "dim")]]
        for remark in shown.remarks(late, "The greedy measure"):
            lines = canvas.wrap([(remark, "dim")], width)
            if canvas.height - rows - 3 - len(words + lines + command) > LEAST_CHART:
                words += lines
    area, below = canvas.rect.split_rows(canvas.height - len(command))
    for y, line in enumerate(command, below.y):
        canvas.line(1, y, line)
    height = area.height - rows - 3 - len(words)
    top, bottom = area.split_rows(area.height if viewing.in_lesson and height <= LEAST_CHART else max(4, height))

    chart, places = comparison_chart(shown, late, viewing.as_curves, viewing.quoted)
    if viewing.charts_loaded:
        seeds = "" if shown.planned else counted(shown.done // len(shown.results), "seed")
        chart_in_frame(canvas, top, chart, note=seeds, whole_legend=True)
    else:
        canvas.frame(top, chart.title)
    if bottom.height:
        _table(canvas, bottom, viewing, places, rows, words)


def _table(
    canvas: Canvas, rect: Rect, viewing: Viewing, curves: Mapping[Result, int], rows: int, words: list[Line]
) -> None:
    shown, inner = viewing.comparison, canvas.blank(rect.inner)
    listed = shown.listed(viewing.late)
    places = scrolled(viewing.selected, len(listed), rows)
    header, *lines = ranking_lines(inner, shown, [listed[place] for place in places], places.start, curves)
    inner.fill(inner.rect._replace(height=1), "bar")
    inner.line(0, 0, header, base="bar")
    for y, line in enumerate(lines, 1):
        inner.line(0, y, line)
    inner.put(0, 1 + viewing.selected - places.start, "▶", "key")
    for y, line in enumerate(words, rows + 1):
        inner.line(1, y, line)
    note = f"{viewing.selected + 1} of {len(listed)}" if len(listed) > len(places) else ""
    canvas.frame(rect, ranking_title(shown, viewing.late), True, note)
    canvas.paste(inner, rect.x + 1, rect.y + 1)
