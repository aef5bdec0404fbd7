"""A lesson as slides: one for each page, and one more for each answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tdtui.base.text import counted, number
from tdtui.figures.overlays import overlay_names
from tdtui.figures.panels import Words
from tdtui.figures.run_panels import chart_names
from tdtui.figures.sheet import Sheet
from tdtui.figures.sheets import page_sheet
from tdtui.lessons.player import Shown
from tdtui.lessons.script import Lesson
from tdtui.runs.run import Run
from tdtui.worlds.world import World

MOST_EPISODES = 12
_ON_PAPER = {"paths": "plain", "errands": "policy"}


def slides_of(lesson: Lesson, steps: Sequence[Shown]) -> list[Sheet]:
    return [_slide(lesson, shown) for shown in steps]


def _slide(lesson: Lesson, shown: Shown) -> Sheet:
    step, sources, said = shown
    runs = [source for source in sources.values() if isinstance(source, Run)]
    overlay = _ON_PAPER.get(step.overlay, step.overlay)
    sheet = page_sheet(
        f"{lesson.title} ({step.page} of {lesson.pages})",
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
    if runs and len(runs[0].world.recording) > 1:
        return replace(sheet, rows=[[_episodes(runs[0].world)], *sheet.rows])
    return sheet


def _episodes(world: World) -> Words:
    lines = [
        ", ".join(f"{world.label(state)}, {'…' if reward is None else number(reward)}" for state, reward in episode)
        + f"  ({counted(count, 'time')})"
        for episode, count in Counter(world.recording).most_common(MOST_EPISODES)
    ]
    return Words("Recorded episodes", lines)
