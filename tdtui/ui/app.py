"""The Textual app: it hands keys to the view on top, and draws a frame whenever something has changed."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual import events
from textual.app import App, ComposeResult

from tdtui.base.errors import InputError
from tdtui.base.vocabulary import THEMES
from tdtui.runs.run import Run
from tdtui.ui.panes import layout
from tdtui.ui.screens import chrome
from tdtui.ui.screens.helpview import Help, key_name
from tdtui.ui.screens.playground import Playground
from tdtui.ui.screens.view import Action, Command, Shell, View, obey
from tdtui.ui.state.background import Sprinter
from tdtui.ui.state.keeper import Keeper, remember_theme
from tdtui.ui.state.slot import Slot
from tdtui.ui.terminal.driver import Terminal
from tdtui.ui.terminal.link import Link
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.dialogs import Choice, Picker
from tdtui.ui.toolkit.look import Look
from tdtui.ui.toolkit.surface import Surface, as_svg

FRAME_SECONDS = 1 / 12
KEY_FRAME_SECONDS = 0.02
"""A held-down key is drawn no more often than this."""
COMMANDS = (
    Command("?", "show_help", "Help and the manual"),
    Command(": ctrl+p", "show_palette", "Command palette"),
    Command("T", "next_theme", "Dark or light theme"),
    Command("K", "toggle_keys", "Show each key pressed"),
    Command("ctrl+l", "redraw", "Redraw the screen"),
    Command("q ctrl+c", "exit", "Quit; the work is kept"),
)


class Tdtui(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS = "Screen { overflow: hidden; }"

    def __init__(
        self,
        runs: Sequence[Run],
        look: Look,
        first_view: Callable[[Shell], View] | None = None,
        budget: float | None = None,
        show_keys: bool = False,
    ) -> None:
        super().__init__(driver_class=Terminal, ansi_color=True)
        self.look, self.show_keys = look, show_keys
        self.surface, self.link, self.sprinter, self.keeper = Surface(look), Link(budget), Sprinter(), Keeper(self.wake)
        self._events: asyncio.AbstractEventLoop | None = None
        self._next_frame: asyncio.TimerHandle | None = None
        self._ticked = self._drawn = time.monotonic()
        self._keyed, self._was_busy = True, False
        self._said: Line = []
        self._said_at = 0.0
        self._pressed, self._reported = "", ""
        self._area = (0, 0)
        self.playground = Playground(self, [Slot(run, self.wake) for run in runs])
        self.views: list[View] = [self.playground, *([first_view(self)] if first_view else [])]
        self.say(runs[0].world.note, "warn")

    def compose(self) -> ComposeResult:
        yield self.surface

    @property
    def cramped(self) -> bool:
        return self._area[0] < layout.FULL[0] or self._area[1] < layout.FULL[1]

    @property
    def visible_views(self) -> list[View]:
        """The view that fills the screen, then the dialogs over it."""
        return self.views[max(place for place, view in enumerate(self.views) if not view.is_dialog) :]

    @property
    def terminal(self) -> Terminal | None:
        return self._driver if isinstance(self._driver, Terminal) else None

    def show_view(self, view: View) -> None:
        if not view.is_dialog:
            self.visible_views[0].leave()
        self.views.append(view)

    def close_view(self, view: View) -> None:
        if view in self.views[1:]:
            view.leave()
            self.keep(view.work())
            self.views.remove(view)

    def return_to_playground(self, slots: Sequence[Slot]) -> Playground:
        for view in self.views[:0:-1]:
            self.close_view(view)
        self.playground.show_runs(slots, 0)
        return self.playground

    def say(self, message: str, ink: str = "") -> None:
        self._said, self._said_at = [(message, ink)] if message else [], time.monotonic()

    def keep(self, slots: Sequence[Slot]) -> None:
        self.keeper.keep(slots)

    def keep_everything(self) -> None:
        with self.sprinter.held():
            self.sprinter.goals = []
            for view in self.views:
                view.leave()
                self.keep(view.work())
        self.keeper.wait()

    def screen_as_svg(self) -> str:
        canvas = Canvas(*self._area, replace(self.look, colours=256))
        chrome.draw_frame(canvas, self.visible_views[:1], [], "")
        return as_svg(canvas)

    def soon(self, callback: Callable[[], None]) -> bool:
        """Calls back between two events; any thread or signal handler may ask. Returns false before the first frame."""
        if self._events is not None:
            with suppress(RuntimeError):  # The app has closed.
                self._events.call_soon_threadsafe(callback)
        return self._events is not None

    def wake(self) -> None:
        self.soon(self._woken)

    def _woken(self) -> None:
        # While frames are coming anyway, news can wait for the next, unless it is that the work is done.
        if not (self._was_busy and self.visible_views[0].busy):
            self._schedule(KEY_FRAME_SECONDS)

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, in order, so that those typed ahead reach the dialog that an earlier one opens."""
        if isinstance(event, events.Key):
            printed = event.character if event.is_printable and event.key != "space" else None
            self.act(partial(self.press_key, printed or event.key))
        elif isinstance(event, events.Paste):
            self.act(partial(self.views[-1].paste, event.text))
        elif isinstance(event, events.MouseDown):
            self.act(partial(self.views[-1].click, int(event.screen_x), int(event.screen_y) - chrome.BODY_TOP))
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            if not getattr(self.views[-1], "mode", None):
                self.act(partial(self.press_key, "down" if isinstance(event, events.MouseScrollDown) else "up"))
        elif not isinstance(event, events.MouseEvent | events.AppFocus | events.AppBlur):
            await super().on_event(event)

    def on_resize(self, event: events.Resize) -> None:
        self._events, self._area = asyncio.get_running_loop(), (event.size.width, event.size.height)
        self.redraw()
        self._frame()

    def act(self, action: Callable[[], object]) -> None:
        with self.sprinter.held():
            self._attempt(action)
            self.sprinter.goals = self.visible_views[0].sprints()
        self._keyed = True
        self._schedule(0.25 if self.link.overdrawn else KEY_FRAME_SECONDS)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            message = str(error)
            first = message.partition(" ")[0]
            self.say(
                (message[:1].upper() + message[1:] if first.isalpha() else message).rstrip(".")
                + "." * (message[-1:] != "?"),
                "bad",
            )

    def press_key(self, key: str) -> None:
        self._said, self._pressed = [], "esc" if key == "escape" else key
        top = self.views[-1]
        if key == "ctrl+c" or not top.press(key):
            obey(self, COMMANDS, key)

    def _offered(self) -> list[tuple[Command, Action]]:
        return [*self.visible_views[0].offered(), *((command, command.bound_to(self)) for command in COMMANDS)]

    def show_help(self) -> None:
        self.show_view(Help(self, [command for command, _ in self._offered()]))

    def show_palette(self) -> None:
        choices = [Choice(command.help, key_name(command), action) for command, action in self._offered()]
        self.show_view(Picker(self, "Commands", choices, self._attempt))

    def next_theme(self) -> None:
        self.look = replace(self.look, theme=THEMES[(THEMES.index(self.look.theme) + 1) % len(THEMES)])
        remember_theme(self.look.theme)

    def toggle_keys(self) -> None:
        self.show_keys = not self.show_keys

    def redraw(self) -> None:
        if self.terminal:
            self.terminal.wire.forget()
        self._keyed = True
        self.surface.refresh()

    def _schedule(self, gap: float) -> None:
        """Has a frame drawn `gap` after the last, unless one is due sooner."""
        if self._events is not None:
            due = self._events.time() + max(0.0, self._drawn + gap - time.monotonic())
            if self._next_frame is None or due < self._next_frame.when():
                if self._next_frame is not None:
                    self._next_frame.cancel()
                self._next_frame = self._events.call_at(due, self._frame)

    def _frame(self) -> None:
        if self._next_frame is not None:
            self._next_frame.cancel()
        self._next_frame, self._drawn = None, time.monotonic()
        if self._exit:
            return
        try:
            with self.sprinter.held():
                self._advance_and_draw()
        except Exception as error:
            self._handle_exception(error)

    def _advance_and_draw(self) -> None:
        base, now = self.visible_views[0], time.monotonic()
        self._attempt(partial(base.tick, min(0.5, now - self._ticked) if self._was_busy else 0.0))
        self._ticked, self.sprinter.goals = now, base.sprints()
        if self.keeper.problem != self._reported:
            self._reported = self.keeper.problem
            self.say(f"That run is kept only until you quit ({self._reported}). O opens it, s saves it.", "bad")
        if self._was_busy and now - self._said_at > 5:
            self._said = []

        terminal = self.terminal
        self.link.account(terminal.written if terminal else 0)
        waiting = (terminal is not None and terminal.backed_up) or (self.link.overdrawn and not self._keyed)
        if not waiting:
            canvas = Canvas(*self._area, self.look)
            chrome.draw_frame(canvas, self.visible_views, self._said, self._pressed if self.show_keys else "")
            self.surface.show(
                self.link.ration(self.surface.canvas, canvas) if base.busy and not self._keyed else canvas
            )
            self._keyed = False
        self._was_busy = base.busy
        if self._was_busy or waiting:
            self._schedule(FRAME_SECONDS)
