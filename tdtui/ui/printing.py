"""Maps and charts as text, for commands that have no screen."""

import shutil

from tdtui.figures.chart import Chart
from tdtui.runs.run import Run
from tdtui.ui.panes.charts import chart_in_frame
from tdtui.ui.panes.maps import draw_map, picture_of, scrolled
from tdtui.ui.state.slot import Slot
from tdtui.ui.terminal.printing import printed, terminal_look
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look

__all__ = ["Look", "printed", "printed_chart", "printed_map", "printed_width", "terminal_look"]

CHART_ROWS = 14


def printed_width() -> int:
    return max(60, min(shutil.get_terminal_size().columns, 100))


def printed_chart(chart: Chart, look: Look) -> str:
    canvas = Canvas(printed_width(), CHART_ROWS, look)
    chart_in_frame(canvas, canvas.rect, chart, whole_legend=True)
    return printed(canvas)


def printed_map(run: Run, look: Look) -> str:
    """The run's policy or values on its world's map. Empty for a world that has no map."""
    if (size := picture_of(run.world).printed) is None:
        return ""
    slot = Slot(run, lambda: None, {})
    slot.overlay, slot.shows_agent = "policy" if run.has_actions else "values", False
    width, height = size(run.world)
    canvas = Canvas(min(printed_width(), width), height, look)
    slot.map_corner = scrolled(slot, canvas.rect)
    draw_map(canvas, slot, detailed=False)
    return printed(canvas)
