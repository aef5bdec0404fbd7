"""A lesson on screen: a caption under the real panes."""

import re

from tdtui.experiments.experiment import Experiment
from tdtui.lessons.captions import Sources, caption
from tdtui.lessons.script import Lesson, Step
from tdtui.ui.panes.caption import Said, areas, draw_caption
from tdtui.ui.screens.compare import Compare
from tdtui.ui.screens.playground import Playground
from tdtui.ui.screens.readout import trouble
from tdtui.ui.screens.shell import Page, Shell
from tdtui.ui.state.background import libraries_loaded, load_libraries
from tdtui.ui.state.script import Script
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.speech import Speech
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.keys import Command, Section, keyed
from tdtui.ui.toolkit.view import Hint, Status

ROOMY = 26
LESSON = Section(
    "lesson",
    (
        Command("next", "space enter pagedown", "Next caption", lambda page: page.turn(1)),
        Command("previous", "pageup backspace", "Previous caption", lambda page: page.turn(-1)),
        Command("train", "g", "Train or pause, in a lesson", lambda page: page.toggle()),
        Command("restore", "R", "Put this page back as written", lambda page: page.turn(0)),
        Command("leave", "escape", "Leave the lesson", lambda page: page.back()),
    ),
)
WITHDRAWN = "This page's words were not written for what is on screen now, so they are put away."
DOUBTED = "changed: the numbers are yours, but the words may no longer hold"
_GUESS = re.compile(r"-?(\d{1,9}(\.\d{0,9})?)?|-\.\d{0,9}")


class LessonView(Page):
    title = "Lesson"

    def __init__(self, shell: Shell, lesson: Lesson) -> None:
        super().__init__(shell)
        self.lesson, self.place = lesson, 0
        self.inner: Playground | Compare
        self._script: Script | None = None
        self._comparisons: dict[int, Compare] = {}
        self._speech = Speech(self.step, shell.wake)
        self._question: Line = []
        """With the numbers that it had when it was asked."""
        self._show()

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.place]

    def turn(self, direction: int) -> None:
        if self.place + direction == len(self.lesson.steps):
            self.shell.say(keyed("That is the end of the lesson. Try things here, or press {leave} to leave.", "good"))
        elif self.place + direction >= 0:
            self.leave()
            if self.stage:
                self.stage.close()
            self._go_to(self.place + direction)
            self._show()

    def _go_to(self, place: int) -> None:
        asked = self._speech if place == self.place + 1 and self.step.asks else None
        shown = asked and asked.has_figures and asked.standing == "true"
        self._question = [(asked.caption.text, "dim")] if asked and shown else []
        self.place = place
        self._speech = Speech(self.step, self.shell.wake, asked.guess if asked else "")

    def _show(self) -> None:
        step, self._script, self.stage = self.step, None, None
        if step.experiment:
            known = self._comparisons.get(id(step.experiment))
            if known is None or not known.complete or known.experiment is not step.experiment:
                known = self._comparisons[id(step.experiment)] = Compare(self.shell, step.experiment, in_lesson=True)
            known.late, known.as_curves, self.inner = step.late, step.curves, known
            return
        if any(route.setups[0].settings.algorithm.kind == "planning" for route in step.routes.values()):
            load_libraries()
        self._script = Script(step, self.shell.wake)
        self.inner = Playground(self.shell, list(self._script.slots.values()))
        self.stage = self.inner.stage
        self.stage.only, self.stage.stepping, self.stage.scripted = step.panes, "update" in step.panes, True

    def toggle(self) -> None:
        (self.inner if isinstance(self.inner, Compare) else self.inner.stage).toggle()

    def back(self) -> None:
        if self.stage and self.stage.zoomed:
            self.stage.toggle_zoom()
        else:
            self.close()

    def sections(self) -> list[tuple[Section, object]]:
        return self.inner.sections() if self._in_mode else [(LESSON, self), *self.inner.sections()]

    @property
    def _in_mode(self) -> bool:
        return bool(self.stage and self.stage.mode)

    def press(self, key: str) -> bool:
        """A question that asks for a number takes one as it is typed."""
        if not (self.step.asks and self.step.guess) or self._in_mode:
            return self.inner.press(key)
        guess = self._speech.guess
        typed = guess[:-1] if key == "backspace" else guess + key
        if not _GUESS.fullmatch(typed):
            return self.inner.press(key)
        self._speech.guess = typed
        return True

    def click(self, x: int, y: int) -> None:
        self.inner.click(x, y)

    @property
    def busy(self) -> bool:
        return self.inner.busy or bool(self.stage and self.stage.scripted)

    def tick(self, seconds: float) -> None:
        stage, script = self.stage, self._script
        if stage and script and stage.scripted and script.go_on(seconds):
            stage.scripted = False
            if self.step.play:
                stage.play()
        self.inner.tick(seconds)
        waiting = stage and self.step.asks and not (stage.running or stage.mode) and self._same_subject()
        if waiting and script and script.adopt(self.lesson.steps[self.place + 1]):
            self._go_to(self.place + 1)

    def leave(self) -> None:
        self.inner.leave()

    @property
    def _changed(self) -> bool:
        """Whether the viewer has made the runs or the comparison other than the page leaves them."""
        if isinstance(self.inner, Compare):
            return self.inner.experiment is not self.step.experiment
        assert self._script is not None
        stage, own = self.inner.stage, self._script.slots.values()
        return not stage.scripted and not (self._script.as_written and all(slot in own for slot in self._speaking()))

    def _speaking(self) -> list[Slot]:
        """The runs that the caption speaks of: those that now have their letters, or any that has been closed."""
        assert self._script is not None and self.stage is not None
        by_letter = {slot.letter: slot for slot in self.stage.slots}
        return [by_letter.get(slot.letter, slot) for slot in self._script.slots.values()]

    def _same_subject(self) -> bool:
        """Whether it is still the same methods in the same worlds. Claims are about one map, and one measure."""
        strictly = bool(self.step.claims)
        if isinstance(self.inner, Compare):
            assert self.step.experiment is not None
            return _subject(self.inner.experiment, strictly) == _subject(self.step.experiment, strictly)
        setups = [route.setups[-1] for route in self.step.routes.values()]
        return all(
            (run.settings.method, run.world.name) == (setup.settings.method, setup.world.name)
            and (not strictly or run.first_world.grid == setup.world.grid)
            for run, setup in zip((slot.run for slot in self._speaking()), setups, strict=True)
        )

    def _sources(self) -> Sources | None:
        """What the caption's numbers come from: the very runs on screen. None while they are changing."""
        if isinstance(self.inner, Compare):
            return {self.step.show[0]: self.inner.latest} if self.inner.complete else None
        stage = self.inner.stage
        if stage.running or not libraries_loaded.is_set() or not all(slot.facts.settled for slot in stage.slots):
            return None
        return {name: slot.run for name, slot in zip(self.step.show, self._speaking(), strict=True)}

    @property
    def _said(self) -> Said:
        speech = self._speech
        if speech.standing == "false":
            return Said([(WITHDRAWN, "dim")], [], [])
        ink = "dim" if speech.standing == "unsure" else ""
        words = [(text, "key" if is_figure else ink) for text, is_figure in speech.caption.pieces]
        foot = [("± is the 95% interval", "dim")] if "±" in speech.caption.text and speech.caption.margins else []
        return Said(words, self._question, [(DOUBTED, "warn")] if speech.standing == "unsure" else foot)

    @property
    def _page(self) -> list[Step]:
        """This step, with its question or its answer."""
        near = self.lesson.steps[max(0, self.place - 1) : self.place + 2]
        return [step for step in near if step.page == self.step.page]

    def _panes(self, rows: int) -> tuple[str, ...]:
        """Those that the step asks for, and one more where maps alone would leave the screen mostly empty."""
        routes = self._page[-1].routes.values()
        if self.step.panes != ("map",) or rows < ROOMY:
            return self.step.panes
        if all(route.ends.episodes >= 20 or route.ends.steps >= 100 for route in routes):
            return "map", "chart"
        # The update pane marks the map too, and the marks of a sweep or of replays would hide its values.
        methods = [route.setups[-1].settings.algorithm for route in routes]
        return ("map",) if any(each.kind == "planning" or each.replays for each in methods) else ("map", "update")

    def _areas(self, canvas: Canvas) -> tuple[Rect, Rect]:
        """Room is set aside for the numbers and for any answer, so that nothing jumps when they arrive."""
        return areas(canvas, self._said, *(Said(_roomy(step.say), _roomy(step.question), []) for step in self._page))

    def settle(self, canvas: Canvas) -> None:
        top = self._settle_panes(canvas)
        changed = self._changed
        self._speech.refresh(self._sources(), changed, not changed or self._same_subject(), self.inner.busy)
        if isinstance(self.inner, Compare):
            self.inner.quoted = self._speech.caption.quoted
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
        draw_caption(canvas, bottom, self.lesson.title, f"{self.step.page} of {self.lesson.pages}", self._said)

    def status(self) -> Status:
        status = self.inner.status()
        still = self.stage and self.stage.scripted and not any(any(route.ends) for route in self.step.routes.values())
        return status._replace(word="paused", ink="paused") if still else status

    def message(self) -> Line:
        stage, step, speech = self.stage, self.step, self._speech
        if stage and (stage.mode or stage.slot.playback or trouble(stage)):
            return self.inner.message()
        if step.asks and step.guess:
            typed = [("Your guess: ", ""), (f"{speech.guess}▌", "key")]
            return [*typed, *keyed("  Type a number, then press {next}.", "dim")]
        if speech.standing == "false" and not step.hint:
            return keyed("{restore} puts the page back as it was written.")
        if speech.marked and not self._changed:
            if speech.marked.right:
                return [(f"You said {speech.guess}: correct.", "good")]
            return [(f"You said {speech.guess}, and it is {speech.marked.answer}.", "warn")]
        pointing = stage is not None and stage.slot.cursor not in (None, step.cursor)
        if step.hint and not (self.busy or pointing):
            return keyed(step.hint, "accent")
        # The caption takes the place of the playground's advice, and a question is not to be given away.
        return self.inner.message() if stage is None or pointing or (self._changed and stage.slot.run.steps) else []

    def hints(self) -> list[Hint]:
        if self._in_mode:
            return self.inner.hints()
        hints = [("{next}", "answer" if self.step.asks else "next")] if self.place + 1 < len(self.lesson.steps) else []
        if self.place:
            hints.append(("{previous}", "back"))
        if self._changed:
            hints.append(("{restore}", "restore"))
        hints.append(("{leave}", "leave"))
        if self.stage is None:
            return hints + self.inner.hints()
        own = [(f"{{{name}}}", name) for name in ("step", "settings", "overlay", "play")]
        return [*hints, ("{train}", "pause" if self.busy else "train"), *own]


def _roomy(text: str) -> Line:
    return [(caption(text, None, waiting="0" * 6).text, "")] if text else []


def _subject(experiment: Experiment, strictly: bool) -> object:
    methods = {arm.settings.method for arm in experiment.arms()}
    details = (experiment.world.grid, experiment.sweeps) if strictly else ()
    return experiment.world.name, methods, experiment.measure().name, details
