"""The main screen: one or two runs in their panes."""

import time
from collections.abc import Sequence
from functools import partial

from tdtui.base.vocabulary import CHARTS
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.ui.panes import frames, layout, maps, table
from tdtui.ui.panes.chart_pane import chart_data, chart_pane, charts_shown
from tdtui.ui.screens import menus, modes, readout, storing
from tdtui.ui.screens.shell import Shell, StagePage
from tdtui.ui.screens.why import Why
from tdtui.ui.state import cursor
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.cached import Cached
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.keys import Command, Section
from tdtui.ui.toolkit.view import Hint, Status

CHART_SECONDS = 0.4
TABLE_SECONDS = 0.25
"""At speed, these two are drawn this often: they cost the most, and could not be read any faster."""
LONG_WAIT = 3
FOLLOW_SECONDS = 1.0
"""At speed the table catches up with the agent this often, so that it can be read."""


def _until_changed(page: StagePage) -> None:
    page.stage.until_changed(cursor.pin(page.stage.slot))


PLAYGROUND = Section(
    "playground",
    (
        Command("train", "space enter", "Train or pause", lambda page: page.stage.toggle()),
        Command("step", ".", "One step forward", lambda page: page.stage.step()),
        Command("rewind", ",", "One step back", lambda page: page.stage.rewind()),
        Command("episode", "e", "To the end of the episode", lambda page: page.stage.end_episode()),
        Command("finish", "f", "Full speed to the target", lambda page: page.stage.finish()),
        Command("faster", "+ =", "Faster", lambda page: page.stage.shift_speed(1)),
        Command("slower", "- _", "Slower", lambda page: page.stage.shift_speed(-1)),
        Command("play", "p", "Play a greedy episode", lambda page: page.stage.play()),
        Command("drive", "d", "Drive by hand", lambda page: page.stage.start_driving()),
        Command("reset", "r", "Reset the run", menus.reset),
        Command("world", "w", "Pick the world", menus.pick_world),
        Command("method", "m", "Pick the method", menus.pick_method),
        Command("settings", "o", "Settings, such as alpha", menus.edit_settings),
        Command("second-run", "b", "Second run, or close it", menus.second_run),
        Command("switch-run", "x", "Switch to the other run", lambda page: page.stage.switch_run()),
        Command("overlay", "v", "Next map overlay", lambda page: page.stage.cycle("map", 1)),
        Command("previous-overlay", "V", "Previous map overlay", lambda page: page.stage.cycle("map", -1)),
        Command("chart", "c", "Next chart", lambda page: page.stage.cycle("chart", 1)),
        Command("table", "t", "Table: exact, error, visits", lambda page: page.stage.cycle("table", 1)),
        Command("update", "u", "Update pane or chart", lambda page: page.stage.toggle_update()),
        Command("backup", "B", "Backup diagram or table", lambda page: page.stage.toggle_backup()),
        Command("pane", "tab", "Next pane", lambda page: page.stage.next_pane(1)),
        Command("previous-pane", "shift+tab", "Previous pane", lambda page: page.stage.next_pane(-1)),
        Command("zoom", "z", "Zoom the pane in focus", lambda page: page.stage.toggle_zoom()),
        Command("left", "left h", "Move the cursor", lambda page: cursor.move(page.stage, 0, -1)),
        Command("up", "up k", "Move the cursor", lambda page: cursor.move(page.stage, -1, 0)),
        Command("down", "down j", "Move the cursor", lambda page: cursor.move(page.stage, 1, 0)),
        Command("right", "right l", "Move the cursor", lambda page: cursor.move(page.stage, 0, 1)),
        Command("page-up", "pageup", "A page of the table", lambda page: cursor.jump(page.stage, -1)),
        Command("page-down", "pagedown", "A page of the table", lambda page: cursor.jump(page.stage, 1)),
        Command("first", "home", "First or last state", lambda page: cursor.jump(page.stage, -(10**9))),
        Command("last", "end", "First or last state", lambda page: cursor.jump(page.stage, 10**9)),
        Command("slice", "[", "Next passenger or slice", lambda page: cursor.next_slice(page.stage, 0)),
        Command("other-slice", "]", "Next destination or slice", lambda page: cursor.next_slice(page.stage, -1)),
        Command("failure", "n", "Next start that fails", menus.next_failure),
        Command("why", "y", "Why is it that number?", lambda page: page.shell.show_view(Why(page))),
        Command("until", "Y", "Until that entry changes", _until_changed),
        Command("advice", "W", "Advice, if short of optimum", menus.explain_shortfall),
        Command("edit", "E", "Edit the map", lambda page: page.stage.start_editing()),
        Command("compare", "C", "Compare over many seeds", menus.compare),
        Command("lessons", "L", "Lessons", menus.pick_lesson),
        Command("save", "s", "Save the run", storing.save),
        Command("export", "X", "Export data or a picture", storing.export),
        Command("open", "O", "Open kept or saved work", storing.open_kept),
        Command("back", "escape", "Back", lambda page: page.stage.back()),
    ),
)


class Playground(StagePage):
    title = "Playground"

    def __init__(self, shell: Shell, slots: Sequence[Slot]) -> None:
        super().__init__(shell)
        self.stage = Stage(slots, shell, shell.keeper)
        self._table, self._followed = Cached(TABLE_SECONDS), 0.0
        self._charts = {name: Cached(CHART_SECONDS) for name in CHARTS}

    def sections(self) -> list[tuple[Section, object]]:
        mode = [modes.MODES[self.stage.mode].section] if self.stage.mode else []
        return [(section, self) for section in (*mode, PLAYGROUND)]

    def click(self, x: int, y: int) -> None:
        for name, rect in self.stage.places.items():
            if rect.holds(x, y):
                self.stage.focus(name)

    def leave(self) -> None:
        self.stage.halt()

    @property
    def busy(self) -> bool:
        return self.stage.busy

    def tick(self, seconds: float) -> None:
        self.stage.tick(seconds)

    def settle(self, canvas: Canvas) -> None:
        stage, slot = self.stage, self.stage.slot
        for each in stage.slots:
            each.finish_edit()
        stage.reload_rules()
        stage.fit(canvas.rect, self.shell.cramped, partial(layout.arrange, canvas.rect, stage.slots, slot))
        charts = charts_shown(stage)
        for place, each in enumerate(stage.slots):
            # Advice is tried out on our own method, which a watched program may not be.
            advice = "" if isinstance(each.run, WatchedRun) else "advice"
            shared = slot.overlay if each in stage.twins else ""
            each.facts.refresh(stage.running, [*charts, shared, each.overlay, advice])
            if each.run.notice:
                self.shell.say(each.run.notice, "warn")
                each.run.notice = ""
            if rect := stage.places.get(f"map{place}"):
                each.map_corner = maps.scrolled(each, rect.inner)
        # In training a frame draws one costly pane, or none if it answers a key, unless they have waited long.
        patience = LONG_WAIT if self.shell.answering else 1
        for name in charts:
            if self._charts[name].expire(chart_data(stage, name), patience if stage.running else 0):
                patience = LONG_WAIT
        if rect := stage.places.get("table"):
            at_speed, top = stage.running and not stage.detailed, slot.table_top
            if not at_speed or slot.cursor is not None or time.monotonic() > self._followed + FOLLOW_SECONDS:
                slot.table_top, slot.table_left = table.scrolled(slot, rect.inner, not at_speed)
            if slot.table_top != top:
                self._followed = time.monotonic()
            self._table.expire(object(), patience if at_speed else 0)
        for each in stage.slots:
            if maps.picture_of(each.run.world).drawn_by_env:
                each.render()

    def paint(self, canvas: Canvas) -> None:
        stage = self.stage
        for name, rect in stage.places.items():
            if name == "table":
                frames.table_pane(canvas, rect, stage, self._table)
            elif name == "update":
                frames.update_pane(canvas, rect, stage)
            elif name == "backup":
                frames.backup_pane(canvas, rect, stage)
            elif name == "chart":
                chart_pane(canvas, rect, stage, self._charts)
            else:
                frames.map_pane(canvas, rect, stage, int(name[3]))

    def status(self) -> Status:
        return readout.status(self.stage)

    def message(self) -> Line:
        stage = self.stage
        if stage.mode:
            return readout.trouble(stage) or modes.MODES[stage.mode].message(stage.slot)
        return readout.message(stage)

    def hints(self) -> list[Hint]:
        return modes.MODES[self.stage.mode].hints(self.stage) if self.stage.mode else readout.hints(self.stage)
