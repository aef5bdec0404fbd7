"""A lesson on screen: a caption under the real panes."""

from collections.abc import Sequence
from typing import ClassVar

from tdtui.experiments.results import Comparison
from tdtui.lessons.figures import Caption, caption
from tdtui.lessons.lesson import Lesson, Step
from tdtui.lessons.player import bring, new_run
from tdtui.runs.run import Run
from tdtui.ui.panes.charts import chart_names
from tdtui.ui.screens.compare import Compare
from tdtui.ui.screens.playground import Playground
from tdtui.ui.screens.view import Action, Command, Hint, Shell, Status, View
from tdtui.ui.state.background import libraries_loaded, load_libraries
from tdtui.ui.state.pace import FRAME_WORK, walk
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line

ROOMY = 26


class LessonView(View):
    title = "Lesson"
    commands: ClassVar[Sequence[Command]] = (
        Command("space pagedown", "turn", "Next caption", (1,)),
        Command("pageup backspace", "turn", "Previous caption", (-1,)),
    )

    def __init__(self, shell: Shell, lesson: Lesson) -> None:
        super().__init__(shell)
        self.lesson, self.page = lesson, 0
        self.inner: Playground | Compare
        self._slots: dict[str, Slot] = {}
        self._comparisons: dict[str, Compare] = {}
        self._progress = 1.0
        """How much of this page's training has been shown."""
        self._caption: tuple[object, Caption] | None = None
        self._show()

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.page]

    def turn(self, direction: int) -> None:
        if self.page + direction == len(self.lesson.steps):
            self.shell.say("That is the end of the lesson. Try things here, or press esc to leave.", "good")
        elif self.page + direction >= 0:
            self.leave()
            self.shell.keep(self.work())
            self.page += direction
            self._show()

    def _show(self) -> None:
        lesson, step = self.lesson, self.step
        self._progress, self._caption, self._slots = 1.0, None, {}
        if step.show[0] in lesson.experiments:
            name = step.show[0]
            known = self._comparisons.get(name)
            if known is None or not known.complete or known.experiment is not lesson.experiments[name]:
                known = self._comparisons[name] = Compare(self.shell, lesson.experiments[name], in_lesson=True)
            known.late, known.as_curves, self.inner = step.late, step.curves, known
            return
        if any(lesson.runs[name].settings.algorithm.kind == "planning" for name in step.show):
            load_libraries()
        for name in step.show:
            slot = self._slots[name] = Slot(new_run(lesson, name), self.shell.wake, lesson.runs[name].given)
            slot.overlay = step.overlay if step.overlay in slot.overlays else slot.overlay
            slot.chart = step.chart if step.chart in chart_names(slot.run) else slot.chart
            slot.cursor = step.cursor
        self.inner = Playground(self.shell, list(self._slots.values()))
        self.inner.only, self.inner.stepping, self._progress = step.panes, "update" in step.panes, 0.0

    def _scripted(self, seconds: float) -> None:
        """Trains a little more of the way to where this page leaves each run."""
        if not all(slot.run.ready for slot in self._slots.values()):
            return
        share = min(1.0, self._progress + seconds / max(self.step.seconds, 1e-9))
        arrived = True
        for name, slot in self._slots.items():
            begins, ends = self.step.route[name]
            there = bring(slot.run, begins, FRAME_WORK)
            goal = begins.toward(ends, slot.run, share)
            if there and goal.steps:
                walk(slot, goal.steps - slot.run.steps, seconds=FRAME_WORK)
            arrived &= there and bring(slot.run, goal, FRAME_WORK)
            slot.kept_revision = slot.run.revision
        self._progress = share if arrived else min(share, 0.999)
        if self._progress == 1 and self.step.play and isinstance(self.inner, Playground):
            self.inner.play()

    def press(self, key: str) -> bool:
        inner = self.inner
        in_mode = isinstance(inner, Playground) and inner.mode is not None
        if not in_mode and super().press(key):
            return True
        if key == "escape" and not in_mode and not (isinstance(inner, Playground) and inner.zoomed):
            self.close()
            return True
        if key in ("enter", ".", ",", "e", "f", "p", "d", "r", "w", "m", "b", "o", "E", "O"):
            # The person takes over from the script.
            self._progress = 1.0
        return inner.press(key)

    def offered(self) -> list[tuple[Command, Action]]:
        return [*super().offered(), *self.inner.offered()]

    def click(self, x: int, y: int) -> None:
        self.inner.click(x, y)

    @property
    def busy(self) -> bool:
        return self._progress < 1 or self.inner.busy

    def tick(self, seconds: float) -> None:
        if self._progress < 1:
            self._scripted(seconds)
        self.inner.tick(seconds)

    def sprints(self) -> list[tuple[Run, int]]:
        return self.inner.sprints()

    def work(self) -> Sequence[Slot]:
        return self.inner.work()

    def leave(self) -> None:
        self._progress = 1.0
        self.inner.leave()

    def _sources(self) -> dict[str, Run | Comparison] | None:
        """What the caption's numbers come from: the very runs on screen. None while they are changing."""
        inner = self.inner
        if isinstance(inner, Compare):
            return {self.step.show[0]: inner.runner.latest} if inner.complete else None
        still = self._progress == 1 and not inner.pace.goals and libraries_loaded.is_set()
        settled = still and all(slot.facts.settled for slot in inner.slots)
        return dict(zip(self.step.show, (slot.run for slot in inner.slots), strict=False)) if settled else None

    def _words(self) -> Line:
        sources = self._sources()
        key = sources and [(source, getattr(source, "revision", 0)) for source in sources.values()]
        if self._caption is None or self._caption[0] != key:
            self._caption = key, caption(self.step.say, sources, strict=False)
        return [(text, "key" if is_figure else "") for text, is_figure in self._caption[1].pieces]

    def _panes(self, rows: int) -> tuple[str, ...]:
        """Those that the step asks for, and one more where maps alone would leave the screen mostly empty."""
        if self.step.panes != ("map",) or rows < ROOMY:
            return self.step.panes
        charted = all(ends.episodes >= 20 for _, ends in self.step.route.values())
        return "map", "chart" if charted else "update"

    def paint(self, canvas: Canvas) -> None:
        width = min(canvas.width - 4, 130)
        # Room is set aside for the numbers, so that the panes do not jump when they arrive.
        rows = max(3, len(canvas.wrap(caption(self.step.say, None, waiting="0" * 6).text, width)))
        rows = max(rows, len(canvas.wrap(self._words(), width)))
        top, bottom = canvas.rect.split_rows(max(5, canvas.height - rows - 2))
        panes = canvas.blank(top)
        if isinstance(self.inner, Playground):
            if self.inner.only:
                self.inner.only = self._panes(top.height)
            self.inner.scripted = self._progress < 1 and self.step.seconds > 0
        self.inner.paint(panes)
        canvas.paste(panes, 0, 0)
        canvas.frame(bottom, self.lesson.title, False, f"{self.page + 1} of {len(self.lesson.steps)}")
        for y, line in enumerate(canvas.wrap(self._words(), width)[: bottom.height - 2], bottom.y + 1):
            canvas.line(2, y, line)

    def status(self) -> Status:
        status = self.inner.status()
        return status._replace(word="training", ink="running") if self._progress < 1 and self.step.seconds else status

    def message(self) -> Line:
        inner = self.inner
        if isinstance(inner, Playground):
            slot = inner.slot
            # The caption takes the place of the playground's advice on how to begin.
            if slot.run.ready and not (slot.run.steps or slot.playback or inner.mode):
                return []
        return inner.message()

    def hints(self) -> list[Hint]:
        inner = self.inner
        if isinstance(inner, Playground) and inner.mode:
            return inner.hints()
        turns = [("space", "next")] * (self.page + 1 < len(self.lesson.steps)) + [("pgup", "back")] * (self.page > 0)
        own = [
            ("enter", "pause" if inner.busy else "train"),
            (".", "step"),
            ("o", "settings"),
            ("v", "overlay"),
            ("p", "play"),
        ]
        return [*turns, ("esc", "leave"), *(own if isinstance(inner, Playground) else inner.hints()[1:])]
