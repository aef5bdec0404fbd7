"""One run on screen, with how it is being looked at."""

import weakref
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.vocabulary import OVERLAYS
from tdtui.learning.state import Task
from tdtui.runs.last_step import Touched, has_traces, touched
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.runs.start import differences
from tdtui.ui.panes.charts import chart_names
from tdtui.ui.state.background import Later
from tdtui.ui.state.facts import Facts
from tdtui.worlds.grid import grid_world
from tdtui.worlds.gridmap import GridMap
from tdtui.worlds.world import World

TRAIL = 12
QUICK_CELLS = 2_500
"""A larger map is rebuilt in the background after each edit."""
TABLE_VIEWS = ("estimates", "exact", "error", "wrong", "visits")


class Slot:
    def __init__(self, run: Run, notify: Callable[[], None], given: Mapping[str, Any] | None = None) -> None:
        self.run = run
        self.given = differences(run.world, run.settings) if given is None else dict(given)
        """The settings that the user chose, which outlast a change of method."""
        self.facts = Facts(run, notify)
        self.overlay, self.chart, self.table_view = self.overlays[0], chart_names(run)[0], TABLE_VIEWS[0]
        self.shows_agent = True
        self.cursor: int | None = None
        self.playback: Playback | None = None
        self.playbacks = 0
        self.draft: GridMap | None = None
        """An edit whose world is still being built."""
        self.undo: list[GridMap] = []
        self.kept_revision = run.revision
        self.auto_clock = 0.0
        """How far through its time the default speed is, from 0 to 1."""
        self.table_top, self.table_left, self.table_scrolled, self.map_corner = 0, 0, 0.0, (0, 0)
        self._builder: Later[World] = Later(notify)
        self._trail: deque[tuple[int, int]] = deque(maxlen=200)

    @cached_property
    def overlays(self) -> list[str]:
        run, left_out = self.run, set()
        if run.settings.algorithm.kind == "prediction":
            left_out |= {"policy", "actions", "wrong"}
        if run.settings.method == "policy-evaluation":
            left_out.add("wrong")
        if not isinstance(run, LearningRun):
            left_out |= {"visits", "traces"}
        elif not has_traces(run):
            left_out.add("traces")
        if run.world.dynamics is None:
            left_out |= {"exact", "error", "wrong"}
        names = [name for name in OVERLAYS if name not in left_out]
        return names if run.has_actions else sorted(names, key=lambda name: name != "values")

    @property
    def table_views(self) -> list[str]:
        # A table of state values shows all of these side by side.
        return [view for view in TABLE_VIEWS if view == "estimates" or (self.run.has_actions and view in self.overlays)]

    @property
    def grid(self) -> GridMap | None:
        return self.draft or self.run.world.grid

    @property
    def agent(self) -> int | None:
        return self.playback.state if self.playback else self.run.state if self.shows_agent else None

    @property
    def focus_state(self) -> int:
        """The state that the table and a large map keep in view."""
        if self.cursor is not None:
            return self.cursor
        return int(self.run.world.tables.starts[0]) if self.agent is None else self.agent

    @property
    def has_unkept_work(self) -> bool:
        return self.draft is not None or (
            self.run.revision != self.kept_revision and (self.run.steps > 0 or self.run.world.edited)
        )

    @property
    def has_picture(self) -> bool:
        return self.run.world.picture != "none"

    @property
    def world(self) -> World:
        """The run's world with every edit in it."""
        return self.settled_run().world

    def settled_run(self) -> Run:
        self.finish_edit(wait=True)
        return self.run

    def finish_edit(self, wait: bool = False) -> None:
        """Moves the run into the edited grid, once its world is built."""
        grid, old = self.draft, self.run.world
        if grid is None or old.grid is None:
            return

        def build() -> World:
            built = grid_world(grid, old.name, old.defaults, edited=True)
            built = replace(built, title=grid.name or old.title, limit=old.limit)
            # Both are cached, so that the thread that answers keys need not work them out.
            _ = built.terminal, Task.of(built.tables)
            return built

        try:
            if wait or grid.width * grid.height <= QUICK_CELLS:
                world = build()
            elif not self._builder.ask((grid, weakref.ref(old)), lambda: build):
                return
            elif self._builder.value is None:
                raise InputError(self._builder.error)
            else:
                world = self._builder.value
        except InputError as error:
            self.draft, self.run.notice = None, f"The edit was not made: {error}"
            return
        if self.cursor is not None:
            row, column = divmod(self.cursor, old.grid.width)
            self.cursor = min(row, grid.height - 1) * grid.width + min(column, grid.width - 1)
        self.run.move_to(world)
        self.draft = self.playback = None
        self._trail.clear()

    def note_position(self) -> None:
        """Adds the agent's place to its trail, before it moves."""
        if isinstance(self.run, LearningRun):
            while self._trail and self._trail[-1][0] >= self.run.steps:
                self._trail.pop()
            self._trail.append((self.run.steps, int(self.run.now["state"])))

    def trail(self) -> set[int]:
        if self.playback:
            return {move.state for move in self.playback.moves}
        if not isinstance(self.run, LearningRun):
            return set()
        first = self.run.steps - min(TRAIL, int(self.run.now["length"]))
        return {state for step, state in self._trail if first <= step <= self.run.steps}

    def touched(self) -> Touched:
        return Touched() if self.playback else touched(self.run, self.focus_state)
