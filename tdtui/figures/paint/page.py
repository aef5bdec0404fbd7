"""Lays panels out under a title, and writes the figure."""

import io
from collections.abc import Iterable, Sequence
from textwrap import fill, wrap
from typing import IO, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tdtui.figures.chart import Chart
from tdtui.figures.paint.backups import paint_backup
from tdtui.figures.paint.charts import paint_bars, paint_chart
from tdtui.figures.paint.maps import paint_map, paint_table
from tdtui.figures.paint.style import GREY, INK, styled
from tdtui.figures.panels import Bars, Diagram, Map, Panel, Table, Words

COLUMN, ALONE = 6.0, 8.5
"""Inches across, for one of several panels in a row and for a page of one column."""
LINE = 0.19
UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Page(Figure):
    def write(self, file: IO[bytes], kind: str, dpi: int = 200) -> None:
        with styled():
            self.savefig(file, format=kind, dpi=dpi, metadata=UNDATED[kind])

    def _repr_png_(self) -> bytes:
        """A notebook shows it even where pyplot has never been imported."""
        self.write(file := io.BytesIO(), "png", 90)
        return file.getvalue()


class _Layout(ConstrainedLayoutEngine):
    """Measures each map as if it filled its place. The slack round square cells would be taken for room for labels."""

    def execute(self, fig: Figure) -> None:
        aspects = {axes: axes.get_aspect() for axes in fig.axes}
        for axes in aspects:
            axes.set_aspect("auto")
        super().execute(fig)
        for axes, aspect in aspects.items():
            axes.set_aspect(aspect)


def paint_page(title: str, settings: Sequence[str], rows: Sequence[Sequence[Panel]], caption: Sequence[str]) -> Page:
    width = max(ALONE, COLUMN * min(2, max(map(len, rows))))
    head = wrap(title, int(8.5 * width))
    under = [line for text in settings for line in wrap(text, int(14 * width), break_on_hyphens=False)]
    foot = [line for text in caption for line in wrap(text, int(12.5 * width), break_on_hyphens=False)]
    heights = [max(_height(panel, width / len(row)) for panel in row) for row in rows]
    top, bottom = 0.28 + 0.25 * len(head) + 0.165 * len(under), 0.15 + LINE * len(foot)
    height = top + sum(heights) + bottom
    with styled():
        room = 0.01, bottom / height, 0.98, sum(heights) / height
        page = Page((width, height), layout=_Layout(rect=room, h_pad=0.08))
        left = 0.15 / width
        page.text(left, 1 - 0.12 / height, "\n".join(head), size=13, weight="bold", va="top", color=INK)
        page.text(left, 1 - (0.15 + 0.25 * len(head)) / height, "\n".join(under), size=9, va="top", color=GREY)
        page.text(left, 0.1 / height, "\n".join(foot), size=10, va="bottom", color=INK, linespacing=1.3)
        bands = page.subfigures(len(rows), squeeze=False, height_ratios=heights)
        for (band,), row in zip(bands, rows, strict=True):
            for part, panel in zip(band.subfigures(1, len(row), squeeze=False)[0], row, strict=True):
                part.set_facecolor("none")
                _paint(part.subplots(), panel, width / len(row))
    return page


def _cells(panel: Map, width: float) -> tuple[float, float]:
    """The inches across and down that a map's cells take."""
    rows, columns = panel.layout.shape
    side = min(0.85, (width - 1.6) / columns, 0.8 * width / rows)
    return side * columns, side * rows


def _height(panel: Panel, width: float) -> float:
    if isinstance(panel, Map):
        return max(_cells(panel, width)[1], 1.0) + (2.0 if panel.layout.above else 1.6) + 0.2 * len(panel.routes)
    if isinstance(panel, Table):
        return 1.3 + min(5.5, 0.4 * len(panel.states) + 0.4)
    if isinstance(panel, Bars):
        return 1.2 + 0.32 * len(panel.bars)
    if isinstance(panel, Diagram):
        return 4.5
    if isinstance(panel, Words):
        return 0.6 + LINE * _wrapped(panel, width).count("\n")
    return max(4.3, 0.8 + 0.23 * len(panel.series)) if width > COLUMN else 4.2 + 0.1 * len(panel.series)


def _wrapped(panel: Words, width: float) -> str:
    return "\n".join(
        fill(line, int(12.5 * width), subsequent_indent=line.removesuffix(line.lstrip())) for line in panel.lines
    )


def _paint(axes: Axes, panel: Panel, width: float) -> None:
    if isinstance(panel, Chart):
        paint_chart(axes, panel, width > COLUMN)
    elif isinstance(panel, Map):
        paint_map(axes, panel, (max(_cells(panel, width)[0], 0.1), _cells(panel, width)[1]))
    elif isinstance(panel, Table):
        paint_table(axes, panel)
    elif isinstance(panel, Bars):
        paint_bars(axes, panel)
    elif isinstance(panel, Diagram):
        paint_backup(axes, panel)
    else:
        axes.set_axis_off()
        axes.set_title(panel.title, loc="left")
        axes.text(0, 1, _wrapped(panel, width), size=9, va="top", family="DejaVu Sans Mono", in_layout=False)


def write_book(file: IO[bytes], pages: Iterable[Page]) -> None:
    from matplotlib.backends.backend_pdf import PdfPages

    with styled(), PdfPages(file, metadata=UNDATED["pdf"]) as book:
        for page in pages:
            book.savefig(page, dpi=200)
