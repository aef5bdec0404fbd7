"""A lesson as slides: one for each page, and one more for each answer."""

from collections.abc import Sequence

from tdtui.figures.overlays import overlay_names
from tdtui.figures.run_panels import chart_names
from tdtui.figures.sheet import Sheet
from tdtui.figures.sheets import page_sheet
from tdtui.lessons.player import Shown
from tdtui.lessons.script import Lesson
from tdtui.runs.run import Run

_ON_PAPER = {"paths": "plain", "errands": "policy"}


def slides_of(lesson: Lesson, steps: Sequence[Shown]) -> list[Sheet]:
    return [_slide(lesson, shown) for shown in steps]


def _slide(lesson: Lesson, shown: Shown) -> Sheet:
    step, sources, said = shown
    runs = [source for source in sources.values() if isinstance(source, Run)]
    overlay = _ON_PAPER.get(step.overlay, step.overlay)
    return page_sheet(
        f"{lesson.title}, {step.page} of {lesson.pages}",
        said.text,
        list(sources.values()),
        said.quoted,
        panes=step.panes,
        # As on screen, one that a run does not have gives way to the usual one.
        overlay=overlay if all(overlay in overlay_names(run) for run in runs) else "",
        chart=step.chart if all(step.chart in chart_names(run) for run in runs) else "",
        cursor=step.cursor,
        late=step.late,
        curves=step.curves,
    )
