"""The ranked table of a comparison, for the screen and the command line."""

from collections.abc import Mapping, Sequence

from tdtui.base.text import number
from tdtui.experiments.results import Comparison, Result
from tdtui.figures.chart import LETTERS
from tdtui.ui.panes.charts import series_ink
from tdtui.ui.toolkit.canvas import Canvas, Line


def ranking_lines(
    canvas: Canvas, comparison: Comparison, results: Sequence[Result], first: int, letters: Mapping[int, int]
) -> list[Line]:
    """A header and a line for each result. `letters` gives the curve, by `id`, of those that are drawn."""
    wide = 19 if canvas.width >= 70 else 16
    room = min(
        max(canvas.measure(comparison.label(result)) for result in comparison.results) + 2, canvas.width - 2 * wide - 8
    )
    room = max(room, 8)
    lines: list[Line] = [[(f"{'':<8}{'method':<{room}}{'all episodes':>{wide}}{'last fifth':>{wide}}", "dim")]]
    if canvas.width > room + 2 * wide + 26:
        lines[0].append(("  ± 95% interval", "dim"))
    for rank, result in enumerate(results, first + 1):
        curve = letters.get(id(result), len(LETTERS))
        label = canvas.look.spell(comparison.label(result))[: room - 1]
        line = [
            (f"{rank:>4}. ", "dim"),
            (f"{LETTERS[curve : curve + 1]:<2}", f"{series_ink(curve)} bold"),
            (f"{label:<{room}}", ""),
        ]
        if result.measured:
            for mean, margin in zip(result.summary.mean, result.summary.margin, strict=True):
                spread = canvas.look.spell(f" ± {number(margin, 2)}" if result.summary.count > 1 else "")
                line += [(f"{number(mean):>{wide - len(spread)}}", "bold"), (spread, "dim")]
        else:
            line.append((f"{'diverged' if result.problem else '':>{wide}}", "bad"))
        lines.append(line)
    return lines
