"""Edits to the map of a run. What was learned carries over, and each edit can be undone."""

import weakref
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tdtui.base.errors import InputError
from tdtui.runs.run import Run
from tdtui.ui.state.background import Later
from tdtui.worlds.grid import edited_world
from tdtui.worlds.gridmap import GridMap
from tdtui.worlds.world import World

QUICK_CELLS = 2_500
"""A larger map is rebuilt in the background after each edit."""
UNDO_ENTRIES = 1_200_000
"""The copies of the run that undo holds have about this many table entries between them."""


class Before(NamedTuple):
    grid: GridMap
    run: Run | None
    """None where undo brings back the map alone, and the table carries over."""
    revision: int = -1
    lossy: bool = False
    """Whether the edit changed the size or the moves, and so may have dropped part of the table."""


class Edits:
    def __init__(self, notify: Callable[[], None]) -> None:
        self.draft: GridMap | None = None
        """An edit whose world is still being built."""
        self.history: list[Before] = []
        self._builder: Later[World] = Later(notify)

    def change(self, run: Run, grid: GridMap) -> None:
        old = self.draft or run.world.grid
        assert old is not None
        if grid == old:
            return
        last = self.history[-1] if self.history else None
        copy = last.run if last and last.run and last.revision == run.revision else run.copy()
        lossy = (grid.height, grid.width, grid.actions) != (old.height, old.width, old.actions)
        self.history.append(Before(old, copy, run.revision, lossy))
        self.draft = grid
        copies = list(dict.fromkeys(before.run for before in self.history if before.run and not before.lossy))
        for surplus in copies[1 : -max(2, UNDO_ENTRIES // run.table.size)]:
            self.history = [
                Before(each.grid, None) if each.run is surplus and not each.lossy else each for each in self.history
            ]

    def undo(self, run: Run) -> Run:
        """The run as it was before the last edit."""
        if not self.history:
            raise InputError("there is no edit to undo")
        before = self.history.pop()
        restored = before.run.copy() if before.run else run
        self.history = [each._replace(revision=-1) for each in self.history]
        self.draft = None if before.grid == restored.world.grid else before.grid
        return restored

    def applied_to(self, run: Run) -> Run:
        """The run, or a copy of it with the draft made."""
        if (grid := self.draft) is not None:
            run = run.copy()
            run.move_to(edited_world(run.world, grid))
        return run

    def built(self, old: World, wait: bool) -> World | None:
        """The world of the draft, once it is ready."""
        grid = self.draft
        if grid is None:
            return None
        if wait or grid.width * grid.height <= QUICK_CELLS:
            self.draft = None
            return edited_world(old, grid)
        if not self._builder.ask((grid, weakref.ref(old)), lambda: partial(edited_world, old, grid)):
            return None
        self.draft = None
        if self._builder.value is None:
            raise InputError(self._builder.error)
        return self._builder.value
