"""The main screen: one or two runs in their panes."""

from collections.abc import Sequence
from typing import ClassVar

from tdtui.base.errors import InputError
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.ui.panes import frames as panes
from tdtui.ui.panes import layout
from tdtui.ui.panes.charts import chart_names
from tdtui.ui.screens import menus, modes, readout
from tdtui.ui.screens.view import ARROWS, VI_KEYS, Action, Command, Hint, Shell, Status, View
from tdtui.ui.state import cursor
from tdtui.ui.state.background import load_libraries
from tdtui.ui.state.pace import FRAME_WORK, Pace, walk
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect


class Playground(View):
    title = "Playground"
    commands: ClassVar[Sequence[Command]] = (
        Command("space enter", "toggle", "Train or pause"),
        Command(".", "step", "One step forward"),
        Command(",", "rewind", "One step back"),
        Command("e", "end_episode", "To the end of the episode"),
        Command("f", "finish", "Full speed to the target"),
        Command("+ =", "shift_speed", "Faster", (1,)),
        Command("- _", "shift_speed", "Slower", (-1,)),
        Command("p", "play", "Play a greedy episode"),
        Command("d", "drive", "Drive by hand"),
        Command("r", "menu", "Reset the run", (menus.reset,)),
        Command("w", "menu", "Pick the world", (menus.pick_world,)),
        Command("m", "menu", "Pick the method", (menus.pick_method,)),
        Command("o", "menu", "Settings, such as alpha", (menus.edit_settings,)),
        Command("b", "menu", "Second run, or close it", (menus.second_run,)),
        Command("x", "switch_run", "Switch to the other run"),
        Command("v", "cycle", "Next map overlay", ("overlay", 1)),
        Command("V", "cycle", "Previous map overlay", ("overlay", -1)),
        Command("c", "cycle", "Next chart", ("chart", 1)),
        Command("t", "cycle", "Table: exact, error, visits", ("table_view", 1)),
        Command("u", "toggle_update", "Update pane or chart"),
        Command("tab", "next_pane", "Next pane", (1,)),
        Command("shift+tab", "next_pane", "Previous pane", (-1,)),
        Command("z", "toggle_zoom", "Zoom the pane in focus"),
        Command("[", "next_fare", "Taxi: next passenger", ("passenger",)),
        Command("]", "next_fare", "Taxi: next destination", ("destination",)),
        Command("n", "next_failure", "Next start that fails"),
        Command("E", "edit", "Edit the map"),
        Command("C", "menu", "Compare over many seeds", (menus.compare,)),
        Command("L", "menu", "Lessons", (menus.pick_lesson,)),
        Command("s", "menu", "Save the run", (menus.save,)),
        Command("X", "menu", "Export CSV, SVG or the map", (menus.export,)),
        Command("O", "menu", "Open kept or saved work", (menus.open_kept,)),
        Command("escape", "back", "Back"),
    )

    def __init__(self, shell: Shell, slots: Sequence[Slot]) -> None:
        super().__init__(shell)
        self.slots = list(slots)
        self.current = 0
        self.pane = "map"
        self.zoomed = False
        self.stepping = False
        """Whether a small screen gives the chart's place to the update pane."""
        self.only: Sequence[str] = ()
        """The panes that a lesson asks for."""
        self.scripted = False
        """Whether a lesson is training the runs."""
        self.mode: modes.Mode | None = None
        self.pace = Pace()
        self.playing = False
        self.places: dict[str, Rect] = {}
        self._play_owed = 0.0
        self._steps_owed = 0
        self._rows = 0
        self._charts, self._table = panes.chart_caches(), panes.Cached(panes.TABLE_SECONDS)

    @property
    def slot(self) -> Slot:
        return self.slots[self.current]

    @property
    def busy(self) -> bool:
        return bool(self.pace.goals or self.playing or self._steps_owed)

    def work(self) -> Sequence[Slot]:
        return self.slots

    def leave(self) -> None:
        self.pace.stop()
        self.playing, self._steps_owed = False, 0
        for slot in self.slots:
            slot.playback = None

    def sprints(self) -> list[tuple[Run, int]]:
        return self.pace.sprints()

    def show_runs(self, slots: Sequence[Slot], current: int | None = None) -> None:
        """Replaces the runs on screen, keeping any work that would be lost."""
        if any(slot.has_unkept_work for slot in self.slots if slot not in slots):
            self.shell.keep(self.slots)
            self.shell.say("The run you left is kept: O opens it again.")
        self.leave()
        self.slots, self.mode = list(slots), None
        self.current = min(self.current if current is None else current, len(slots) - 1)
        if self.slot.run.world.note:
            self.shell.say(self.slot.run.world.note, "warn")

    def replace_run(self, slot: Slot) -> None:
        self.show_runs([slot if each is self.slot else each for each in self.slots])

    def press(self, key: str) -> bool:
        key = VI_KEYS.get(key, key)
        if self.mode is not None and self.mode.press(key):
            return True
        if key in (*ARROWS, "pageup", "pagedown", "home", "end"):
            cursor.move(
                self.slot, key, self.pane == "table", self.places["table"].height - 3 if "table" in self.places else 10
            )
            return True
        return super().press(key)

    def offered(self) -> list[tuple[Command, Action]]:
        return [*(self.mode.offered() if self.mode else ()), *super().offered()]

    def menu(self, action: "menus.Menu") -> None:
        action(self)

    def toggle(self) -> None:
        if (playback := self.slot.playback) and not playback.ending:
            self.playing = not self.playing
        elif self.pace.goals:
            self.pace.stop()
        else:
            self._prepare_to_train()
            self.pace.train(self.slots)

    def finish(self) -> None:
        if (playback := self.slot.playback) and not playback.ending:
            self.playing, self._play_owed = True, playback.limit
        else:
            self._prepare_to_train()
            self.pace.finish(self.slots)

    def _prepare_to_train(self) -> None:
        self.leave()
        self.mode = self.mode if isinstance(self.mode, modes.Editor) else None
        self.stepping = self.pace.slow

    def step(self) -> None:
        self.pace.stop()
        self.stepping, self.playing = True, False
        if (playback := self.slot.playback) and not playback.ending:
            playback.step()
        else:
            self.slot.playback = None
            self._steps_owed += 1
            self._take_owed_steps()

    def _take_owed_steps(self) -> None:
        """Steps asked for while the engine was loading are taken once it is there."""
        if self._steps_owed and self.slot.run.ready:
            steps, self._steps_owed = self._steps_owed, 0
            walk(self.slot, steps)

    def rewind(self) -> None:
        self.leave()
        self.stepping = True
        if not (self.slot.run.ready and self.slot.run.back()):
            self.shell.say("This is as far back as it goes." if self.slot.run.steps else "Nothing to undo yet.")

    def end_episode(self) -> None:
        self.leave()
        run, goal = self.slot.run, self.slot.run.episodes + 1
        if run.ready:
            run.advance(episodes=1, seconds=FRAME_WORK)
        if run.episodes < goal:
            self.pace.start({self.slot: goal}, hurrying=True)

    def shift_speed(self, direction: int) -> None:
        self.pace.shift(direction)
        self.stepping = self.pace.slow if self.pace.goals else self.stepping

    def play(self) -> None:
        slot = self.slot
        if not slot.run.has_policy:
            raise InputError("state values give no greedy policy where the dynamics are not known")
        self.leave()
        load_libraries()
        start = None if slot.cursor is None or slot.run.world.terminal[slot.cursor] else slot.cursor
        slot.playback, slot.cursor, self.mode = Playback(slot.run, slot.playbacks, start), None, None
        slot.playbacks += 1
        self.playing, self._play_owed = True, 0.0

    def drive(self) -> None:
        self.mode = modes.Driver(self)

    def edit(self) -> None:
        self.mode = modes.Editor(self)

    def switch_run(self, to: int | None = None) -> None:
        to = (self.current + 1) % len(self.slots) if to is None else to
        if to != self.current:
            self.slot.playback, self.playing, self.mode, self._steps_owed = None, False, None, 0
            self.current = to

    def cycle(self, what: str, direction: int) -> None:
        slot = self.slot
        names = {"overlay": slot.overlays, "chart": chart_names(slot.run), "table_view": slot.table_views}[what]
        pane = {"overlay": "map", "chart": "chart", "table_view": "table"}[what]
        hidden = bool(self.places) and self._name(pane) not in self.places
        if not (hidden and what == "chart"):
            setattr(slot, what, names[(names.index(getattr(slot, what)) + direction) % len(names)])
        if hidden:
            self.only, self.stepping = (), self.stepping and what != "chart"
            self.pane = pane if self._one_pane else self.pane

    def toggle_update(self) -> None:
        self.only, self.stepping = (), "update" not in self.places
        if self._rows >= layout.TALL or self._one_pane:
            self.pane = "update" if self.pane != "update" else "chart"

    def toggle_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def next_pane(self, direction: int) -> None:
        others = [name for name in ("table", "chart", "update") if self._one_pane or name in self._names()]
        order = [*self._maps(), *others]
        here = order.index(self._name(self.pane)) if self._name(self.pane) in order else 0
        self._focus(order[(here + direction) % len(order)])

    def _focus(self, name: str) -> None:
        self.pane = name.rstrip("01")
        if self.pane == "map":
            self.switch_run(int(name[3]))

    def click(self, x: int, y: int) -> None:
        for name, rect in self.places.items():
            if rect.holds(x, y):
                self._focus(name)

    def next_fare(self, part: str) -> None:
        cursor.next_fare(self.slot, part)

    def next_failure(self) -> None:
        cursor.next_failure(self.slot)
        self.shell.say("The greedy policy fails from here: p shows how.")

    def back(self) -> None:
        """Undoes the latest way of looking."""
        if self.slot.playback:
            self.leave()
        elif self.slot.cursor is not None:
            self.slot.cursor = None
        elif self.zoomed:
            self.zoomed = False
        elif self.stepping and not self.only:
            self.stepping = False

    def tick(self, seconds: float) -> None:
        self._take_owed_steps()
        if isinstance(self.mode, modes.Driver):
            self.mode.catch_up()
        self.pace.tick(seconds)
        if self.playing and (playback := self.slot.playback):
            # A long episode speeds up as it goes.
            self._play_owed += seconds * (self.pace.speed if self.pace.slow else max(6, len(playback.moves) / 3))
            self.playing = False
            for _ in range(min(int(self._play_owed), 300)):
                playback.step()
                self._play_owed -= 1
            self.playing = not playback.ending

    def _name(self, pane: str) -> str:
        return f"map{self.current}" if pane == "map" else pane

    @property
    def _one_pane(self) -> bool:
        return self.zoomed or self.shell.cramped

    def _maps(self) -> list[str]:
        pictured = len(self.slots) > 1 or self.slot.has_picture
        return [f"map{place}" for place in range(len(self.slots)) if pictured]

    def _names(self) -> list[str]:
        maps = self._maps()
        if self.only:
            return [name for pane in self.only for name in (maps if pane == "map" else [pane])] or ["table"]
        if self._rows >= layout.TALL:
            return [*maps, "table", "chart", "update"]
        if self.stepping:
            return [*maps[self.current : self.current + 1], "table", "update"]
        return [*maps, "table", "chart"]

    def paint(self, canvas: Canvas) -> None:
        running, slot = bool(self.pace.goals) or self.scripted, self.slot
        for each in self.slots:
            each.finish_edit()
            each.facts.refresh(running)
            if each.run.notice:
                self.shell.say(each.run.notice, "warn")
                each.run.notice = ""
        self._rows = canvas.height
        alone = self._one_pane
        names = self._names()
        if self.pane == "map" and not self._maps():
            self.pane = "table"
        if not alone and self._name(self.pane) not in names:
            self.pane = names[0].rstrip("01")
        self.places = (
            {self._name(self.pane): canvas.rect} if alone else layout.arrange(canvas.rect, self.slots, slot, names)
        )
        detailed = self.pace.slow if running else self.stepping or "update" in self.places
        twins = [each for each in self.slots if each is not slot and each.run.world is slot.run.world]
        for name, rect in self.places.items():
            focused = name == self._name(self.pane)
            if name == "table":
                panes.table_pane(canvas, rect, self._table, slot, focused, detailed or not running, len(self.slots) > 1)
            elif name == "update":
                panes.update_pane(canvas, rect, slot, focused)
            elif name == "chart":
                alike = [each for each in twins if each.run.unit == slot.run.unit]
                panes.chart_pane(canvas, rect, self._charts, [slot, *alike], focused, running)
            else:
                shown = self.slots[int(name[3])]
                editing = isinstance(self.mode, modes.Editor) and shown is slot
                panes.map_pane(canvas, rect, shown, focused, detailed and not editing, editing, bool(twins))

    def status(self) -> Status:
        return readout.status(self)

    def message(self) -> Line:
        return readout.message(self)

    def hints(self) -> list[Hint]:
        return readout.hints(self)
