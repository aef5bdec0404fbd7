"""The table of a comparison's results, for the screen and the command line."""

from collections.abc import Mapping, Sequence

from tdtui.experiments.results import Comparison, Result
from tdtui.figures.chart import LETTERS
from tdtui.figures.comparison_charts import measure
from tdtui.ui.panes.charts import series_ink
from tdtui.ui.toolkit.canvas import Canvas, Line

LEAD = 8
"""The columns before a label: a cursor, the rank and the curve's letter."""


def ranking_title(comparison: Comparison, late: bool) -> str:
    return "Not ranked" if comparison.objection else f"Ranked by {comparison.span(late)}"


def ranking_lines(
    canvas: Canvas, comparison: Comparison, results: Sequence[Result], first: int, places: Mapping[Result, int]
) -> list[Line]:
    """A header and a line for each result. `places` gives the curve of those that are drawn."""
    headings = comparison.headings
    cells = {result: comparison.figures(result) for result in results}
    for at in range(len(headings)):
        spread = max(len(row[at][1]) for row in cells.values())
        for row in cells.values():
            row[at] = row[at][0], row[at][1].ljust(spread)
    widths = [
        2 + max(canvas.measure(text) for text in [heading, *("".join(row[at]) for row in cells.values())])
        for at, heading in enumerate(headings)
    ]
    longest = max(canvas.measure(text) for text in [measure(comparison), *map(comparison.label, comparison.distinct)])
    room = max(8, min(longest, canvas.width - LEAD - sum(widths)))

    def laid_out(lead: Line, label: str, figures: Sequence[tuple[str, str]], ink: str, strong: str) -> Line:
        text = "".join(canvas.cells(label))
        text = text if canvas.measure(text) <= room else "".join(canvas.cells(label)[: room - 2]) + ".."
        line = [*lead, (text + " " * (room - canvas.measure(text)), ink)]
        for (value, spread), width in zip(figures, widths, strict=True):
            line += [(value.rjust(width - canvas.measure(spread)), strong), (spread, "dim")]
        return line

    header = laid_out([(" " * LEAD, "")], measure(comparison), [(heading, "") for heading in headings], "dim", "dim")
    if comparison.experiment.seeds > 1:
        header = canvas.first_fitting(canvas.width, [*header, ("  ± 95% interval", "dim")], header)
    lines = [header]
    for rank, result in enumerate(results, first + 1):
        place = places.get(result, len(LETTERS))
        lead = [
            (" " * 6 if comparison.objection or not result.measured else f"{rank:>4}. ", "dim"),
            (f"{LETTERS[place : place + 1]:<2}", f"{series_ink(place)} bold"),
        ]
        lines.append(laid_out(lead, comparison.label(result), cells[result], "", "bad" if result.problem else "bold"))
    return lines
