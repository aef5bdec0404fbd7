"""A lesson on screen: a caption under the real panes."""

from tdtui.experiments.results import Comparison
from tdtui.figures.run_panels import chart_names
from tdtui.lessons.figures import caption
from tdtui.lessons.lesson import Lesson, Step
from tdtui.lessons.player import bring, new_run
from tdtui.runs.run import Run
from tdtui.ui.screens.compare import Compare
from tdtui.ui.screens.playground import Playground
from tdtui.ui.screens.shell import Page, Shell
from tdtui.ui.state.background import libraries_loaded, load_libraries
from tdtui.ui.state.pace import FRAME_WORK, walk
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.keys import Command, Section, keyed
from tdtui.ui.toolkit.view import Hint, Status

ROOMY = 26
LESSON = Section(
    "lesson",
    (
        Command("next", "space pagedown", "Next caption", lambda page: page.turn(1)),
        Command("previous", "pageup backspace", "Previous caption", lambda page: page.turn(-1)),
        Command("leave", "escape", "Leave the lesson", lambda page: page.back()),
    ),
)


class LessonView(Page):
    title = "Lesson"

    def __init__(self, shell: Shell, lesson: Lesson) -> None:
        super().__init__(shell)
        self.lesson, self.page = lesson, 0
        self.inner: Playground | Compare
        self._slots: dict[str, Slot] = {}
        self._comparisons: dict[str, Compare] = {}
        self._progress = 0.0
        """How much of this page's training has been shown."""
        self._quoted: object = None
        self._words: Line = []
        self._show()

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.page]

    def turn(self, direction: int) -> None:
        if self.page + direction == len(self.lesson.steps):
            self.shell.say(keyed("That is the end of the lesson. Try things here, or press {leave} to leave.", "good"))
        elif self.page + direction >= 0:
            self.leave()
            if self.stage:
                self.stage.close()
            self.page += direction
            self._show()

    def _show(self) -> None:
        lesson, step = self.lesson, self.step
        self._progress, self._words, self._slots, self.stage = 0.0, [], {}, None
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
        self.stage = self.inner.stage
        self.stage.only, self.stage.stepping, self.stage.scripted = step.panes, "update" in step.panes, True

    def _scripted(self, stage: Stage, seconds: float) -> None:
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
            slot.kept = slot.version
        self._progress = share if arrived else min(share, 0.999)
        if self._progress == 1:
            stage.scripted = False
            if self.step.play:
                stage.play()

    def back(self) -> None:
        if self.stage and self.stage.zoomed:
            self.stage.toggle_zoom()
        else:
            self.close()

    def sections(self) -> list[tuple[Section, object]]:
        return self.inner.sections() if self.stage and self.stage.mode else [(LESSON, self), *self.inner.sections()]

    def click(self, x: int, y: int) -> None:
        self.inner.click(x, y)

    @property
    def busy(self) -> bool:
        return self.inner.busy or bool(self.stage and self.stage.scripted)

    def tick(self, seconds: float) -> None:
        if self.stage and self.stage.scripted:
            self._scripted(self.stage, seconds)
        self.inner.tick(seconds)

    def leave(self) -> None:
        self.inner.leave()

    def _sources(self) -> dict[str, Run | Comparison] | None:
        """What the caption's numbers come from: the very runs on screen. None while they are changing or gone."""
        if isinstance(self.inner, Compare):
            return {self.step.show[0]: self.inner.latest} if self.inner.complete else None
        stage = self.inner.stage
        if stage.running or not libraries_loaded.is_set() or not all(slot.facts.settled for slot in stage.slots):
            return None
        by_letter = {slot.letter: slot.run for slot in stage.slots}
        runs = {name: by_letter.get(slot.letter, slot.run) for name, slot in self._slots.items()}
        # A caption speaks of its own method in its own world, and must never be given another's numbers.
        same = all(
            (run.settings.algorithm, run.world.name) == (slot.run.settings.algorithm, slot.run.world.name)
            for run, slot in zip(runs.values(), self._slots.values(), strict=True)
        )
        return dict(runs) if same else {name: slot.run for name, slot in self._slots.items()}

    def _panes(self, rows: int) -> tuple[str, ...]:
        """Those that the step asks for, and one more where maps alone would leave the screen mostly empty."""
        if self.step.panes != ("map",) or rows < ROOMY:
            return self.step.panes
        charted = all(ends.episodes >= 20 for _, ends in self.step.route.values())
        return "map", "chart" if charted else "update"

    def _areas(self, canvas: Canvas) -> tuple[Rect, Rect]:
        """For the panes and the caption. Room is set aside for the numbers, so that nothing jumps when they arrive."""
        roomy = caption(self.step.say, None, waiting="0" * 6).text
        rows = max(3, *(len(canvas.wrap(words, _text_width(canvas))) for words in (roomy, self._words)))
        return canvas.rect.split_rows(max(5, canvas.height - rows - 2))

    def settle(self, canvas: Canvas) -> None:
        top = self._settle_panes(canvas)
        sources = self._sources()
        quoted = sources and [(source, getattr(source, "revision", 0)) for source in sources.values()]
        if not self._words or quoted != self._quoted:
            pieces = caption(self.step.say, sources, strict=False).pieces
            self._quoted, self._words = quoted, [(text, "key" if is_figure else "") for text, is_figure in pieces]
            if self._areas(canvas)[0] != top:
                self._settle_panes(canvas)

    def _settle_panes(self, canvas: Canvas) -> Rect:
        top = self._areas(canvas)[0]
        if self.stage and self.stage.only:
            self.stage.only = self._panes(top.height)
        self.inner.settle(canvas.blank(top))
        return top

    def paint(self, canvas: Canvas) -> None:
        top, bottom = self._areas(canvas)
        panes = canvas.blank(top)
        self.inner.paint(panes)
        canvas.paste(panes, 0, 0)
        canvas.frame(bottom, self.lesson.title, False, f"{self.page + 1} of {len(self.lesson.steps)}")
        for y, line in enumerate(canvas.wrap(self._words, _text_width(canvas))[: bottom.height - 2], bottom.y + 1):
            canvas.line(2, y, line)

    def status(self) -> Status:
        return self.inner.status()

    def message(self) -> Line:
        # The caption takes the place of the playground's advice on how to begin.
        if (
            (stage := self.stage)
            and stage.slot.run.ready
            and not (stage.slot.run.steps or stage.slot.playback or stage.mode)
        ):
            return []
        return self.inner.message()

    def hints(self) -> list[Hint]:
        if self.stage and self.stage.mode:
            return self.inner.hints()
        hints = [("{next}", "next")] if self.page + 1 < len(self.lesson.steps) else []
        if self.page:
            hints.append(("{previous}", "back"))
        hints.append(("{leave}", "leave"))
        if self.stage is None:
            return hints + self.inner.hints()
        own = [(f"{{{name}}}", name) for name in ("step", "settings", "overlay", "play")]
        return [*hints, ("{train}", "pause" if self.busy else "train"), *own]


def _text_width(canvas: Canvas) -> int:
    return min(canvas.width - 4, 130)
