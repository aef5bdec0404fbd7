"""All that is on screen. One thread drives it: input and time change it, and then it is painted."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tdtui.base.errors import InputError
from tdtui.base.vocabulary import THEMES
from tdtui.lessons.lesson import open_lesson
from tdtui.runs.run import Run
from tdtui.runs.storage.keeping import warning
from tdtui.ui.screens.compare import COMPARE
from tdtui.ui.screens.helpview import HELP, Help
from tdtui.ui.screens.lesson import LESSON, LessonView
from tdtui.ui.screens.modes import DRIVING, EDITING
from tdtui.ui.screens.playground import PLAYGROUND, Playground
from tdtui.ui.screens.shell import Opener, Page
from tdtui.ui.state.config import remember_theme
from tdtui.ui.state.keeper import Keeper
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit import chrome
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.dialogs import Choice, Picker
from tdtui.ui.toolkit.keys import Binding, Command, Keymap, Section, grouped, keyed, shown_keys
from tdtui.ui.toolkit.look import Look
from tdtui.ui.toolkit.rendering import as_svg
from tdtui.ui.toolkit.view import View

FULL = (80, 24)
"""Below this size there is one pane at a time."""
SAID_SECONDS = 5

EVERYWHERE = Section(
    "everywhere",
    (
        Command("help", "?", "Help and the manual", lambda session: session.show_help()),
        Command("palette", ": ctrl+p", "Command palette", lambda session: session.show_palette()),
        Command("theme", "T", "Dark or light theme", lambda session: session.next_theme()),
        Command("show-keys", "K", "Show each key pressed", lambda session: session.toggle_keys()),
        Command("redraw", "ctrl+l", "Redraw the screen", lambda session: session.redraw()),
        Command("quit", "q", "Quit; the work is kept", lambda session: session.quit()),
    ),
)
SECTIONS = (EVERYWHERE, PLAYGROUND, DRIVING, EDITING, COMPARE, LESSON, HELP)


class Session:
    def __init__(
        self,
        runs: Sequence[Run],
        look: Look,
        keymap: Keymap | None = None,
        first_view: Opener | None = None,
        show_keys: bool = False,
    ) -> None:
        self.look, self.keymap, self.show_keys = look, keymap or Keymap(), show_keys
        self.on_wake: Callable[[], None] = lambda: None
        self.clock: Callable[[], float] = time.monotonic
        self.size, self.redraws, self.quitting = FULL, 0, False
        self.keeper = Keeper(lambda: [stage.slots for stage in self.stages], self.wake)
        self._said: Line = []
        self._warned = self.answering = False
        self._said_at, self._ticked, self._was_busy, self._pressed = 0.0, 0.0, False, ""
        self.playground = Playground(self, [Slot(run, self.wake) for run in runs])
        self.views: list[View] = [self.playground]
        self.say(f"{warning()} {runs[0].world.note}".strip(), "warn")
        if first_view:
            self.show_view(first_view(self))

    @property
    def cramped(self) -> bool:
        return self.size[0] < FULL[0] or self.size[1] < FULL[1]

    @property
    def pages(self) -> list[Page]:
        return [view for view in self.views if isinstance(view, Page)]

    @property
    def page(self) -> Page:
        return self.pages[-1]

    @property
    def watches_files(self) -> bool:
        return any(slot.run.settings.algorithm.path for slot in (self.page.stage.slots if self.page.stage else ()))

    @property
    def stages(self) -> list[Stage]:
        return [page.stage for page in self.pages if page.stage]

    def bindings(self, view: View) -> list[Binding]:
        return self.keymap.bindings([*view.sections(), (EVERYWHERE, self)])

    def paint(self) -> Canvas:
        canvas, views = Canvas(*self.size, self.look), self.views[self.views.index(self.page) :]
        keys = shown_keys([*self.bindings(views[-1]), *self.bindings(views[0])])
        chrome.draw_frame(canvas, views, keys, self._said, self._pressed if self.show_keys else "")
        return canvas

    def screen_as_svg(self) -> str:
        canvas = Canvas(*self.size, replace(self.look, colours=256))
        chrome.draw_frame(canvas, [self.page], shown_keys(self.bindings(self.page)), [], "")
        return as_svg(canvas)

    def wake(self) -> None:
        self.on_wake()

    def press(self, key: str) -> None:
        self._said, self._pressed = [], "esc" if key == "escape" else key
        top = self.views[-1]
        if key == "ctrl+c":
            self.quit()
        elif not top.press(key):
            for binding in self.bindings(top):
                if key in binding.keys:
                    self.attempt(binding.act)

    def paste(self, text: str) -> None:
        self.views[-1].paste(text)

    def click(self, x: int, y: int) -> None:
        self.views[-1].click(x, y - chrome.BODY_TOP)

    def scroll(self, key: str) -> None:
        """The wheel moves cursors and lists, but never drives or edits."""
        if self.views[-1].is_dialog or not (self.page.stage and self.page.stage.mode):
            self.press(key)

    def resize(self, size: tuple[int, int]) -> None:
        self.size = size
        self.redraw()

    def sprint(self) -> bool:
        """Trains for a moment, if anything is training at full speed. Returns whether it is."""
        return self.page.stage is not None and self.page.stage.pace.sprint()

    def settle(self, answering: bool = False) -> None:
        """Brings everything up to the present, ready to be painted."""
        page, now, self.answering = self.page, self.clock(), answering
        self.attempt(lambda: page.tick(min(0.5, now - self._ticked) if self._was_busy else 0.0))
        if self._was_busy and now - self._said_at > SAID_SECONDS:
            self._said = []
        body = chrome.body_of(Canvas(*self.size, self.look))
        for view in self.views[self.views.index(page) :]:
            self.attempt(partial(view.settle, body))
        if news := self.keeper.news():
            self.say(news)
        self._ticked, self._was_busy = now, page.busy

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            message = str(error)
            if message.partition(" ")[0].isalpha():
                message = message[0].upper() + message[1:]
            self.say(message if message.endswith((".", "?")) else f"{message}.", "bad")

    def say(self, message: str | Line, ink: str = "") -> None:
        if message:
            self._said, self._said_at = [(message, ink)] if isinstance(message, str) else message, self.clock()

    def show_view(self, view: View) -> None:
        if not view.is_dialog:
            self.page.leave()
        self.views.append(view)

    def close_view(self, view: View) -> None:
        if view in self.views[1:]:
            view.leave()
            if isinstance(view, Page) and view.stage:
                view.stage.close()
            self.views.remove(view)

    def open_lesson(self, name: str) -> None:
        self.show_view(LessonView(self, open_lesson(name)))

    def return_to_playground(self, slots: Sequence[Slot]) -> Stage:
        for view in self.views[:0:-1]:
            self.close_view(view)
        self.playground.stage.show_runs(slots)
        return self.playground.stage

    def give_up_on(self, place: str) -> None:
        """Goes on with copies of the runs, because the user's code at `place` has not returned."""
        for stage in self.stages:
            for slot in stage.slots:
                slot.playback = None  # Closing its environment might wait as well.
                slot.take_over(slot.run.copy())
            stage.halt()
        step = self.stages[-1].slot.run.steps
        self.say(f"Stopped waiting for {place}. The run stands at step {step:,}.", "warn")

    def show_help(self) -> None:
        self.show_view(Help(self, grouped(self.bindings(self.page))))

    def show_palette(self) -> None:
        alone = [group[0] for group in grouped(self.bindings(self.page)) if len(group) == 1]
        choices = [Choice(each.command.help, f"{each.shown:<10}{each.command.name}", each.act) for each in alone]
        self.show_view(Picker(self, "Commands", choices, self.attempt))

    def next_theme(self) -> None:
        self.look = replace(self.look, theme=THEMES[(THEMES.index(self.look.theme) + 1) % len(THEMES)])
        remember_theme(self.look.theme)

    def toggle_keys(self) -> None:
        self.show_keys = not self.show_keys

    def redraw(self) -> None:
        self.redraws += 1

    def quit(self) -> None:
        """If the work cannot be kept, it asks once, while the work can still be saved."""
        for stage in self.stages:
            stage.halt()
            self.keeper.keep(stage.slots)
        self.quitting = self.keeper.guard.flush() or self._warned
        if self.quitting:
            for slot in (slot for stage in self.stages for slot in stage.slots):
                slot.run.close()
        else:
            self._warned = True
            self.keeper.news()
            advice = keyed("{save} saves it elsewhere; {quit} again quits without it.", "bad")
            self.say([(f"Your work cannot be kept ({self.keeper.guard.problem}). ", "bad"), *advice])
