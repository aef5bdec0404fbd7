"""One run on screen, with how it is being looked at."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.text import number
from tdtui.experiments.metrics import is_race, pays_only_at_the_end
from tdtui.figures.overlays import overlay_names
from tdtui.figures.run_panels import chart_names
from tdtui.learning.definition import Aim
from tdtui.runs.explain import Line, entry_name, moved
from tdtui.runs.last_step import Touched, touched
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.playback import Playback
from tdtui.runs.run import Run
from tdtui.runs.start import differences
from tdtui.ui.state.editor import Edits
from tdtui.ui.state.facts import Facts
from tdtui.ui.state.shapes import shape_of
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.gridmap import GridMap
from tdtui.worlds.world import World

TRAIL = 12
TABLE_VIEWS = ("both", "estimates", "exact", "error", "wrong", "visits")


def seeks_best(run: Run) -> bool:
    """Whether the method looks for the best policy, and not for the values of a given one."""
    return run.settings.algorithm.converges_to is not Aim.POLICY


def _first_chart(run: Run) -> str:
    """Where every episode returns the same, only its length shows any learning."""
    first, world = chart_names(run)[0], run.world
    return "length" if first == "return" and world.exact and pays_only_at_the_end(world) and is_race(world) else first


def _lone_update(run: LearningRun) -> Line:
    if len(run.changes) != 1:
        return []
    entry, old, *_, new = run.changes[0].tolist()
    step = f"step {run.steps:,}  R = {number(run.report['reward'])}"
    return [(f"{step}  {entry_name(run, entry)} {moved(old, new)}", "dim")]


class Slot:
    def __init__(self, run: Run, notify: Callable[[], None], given: Mapping[str, Any] | None = None) -> None:
        self.run, self._notify = run, notify
        self.given = differences(run.world, run.settings) if given is None else dict(given)
        """The settings that the user chose, which outlast a change of method."""
        self.letter = ""
        self.facts, self.edits = Facts(run, notify), Edits(notify)
        self.overlay, self.chart, self.table_view = self.overlays[0], _first_chart(run), self.table_views[0]
        self.shows_agent = True
        self.cursor: int | None = None
        self.column: int | None = None
        """The action under the cursor, if one has been picked."""
        self.playback: Playback | None = None
        self.playbacks = 0
        self.kept: object = self.version
        """The version that is safe on disk, or that is not worth keeping."""
        self.auto_clock = 0.0
        """How far through its time the default speed is, from 0 to 1."""
        self.table_top, self.table_left, self.map_corner = 0, 0, (0, 0)
        self.rule_error = ""
        """Why the file of the user's rule could not be read again."""
        self.rendering: str | None = None
        """The environment's own drawing of where the agent is."""
        self._trail: deque[tuple[int, int, Line]] = deque(maxlen=200)
        """After each step that was taken singly: the steps so far, the agent's state, and the update in a line."""

    @property
    def overlays(self) -> list[str]:
        world = self.run.world
        own = shape_of(world).overlay if seeks_best(self.run) else ""
        suits = {"paths": own == "paths" and world.exact, "errands": own == "errands"}
        return [name for name in overlay_names(self.run) if suits.get(name, True)]

    @property
    def table_views(self) -> list[str]:
        # A table of state values shows all of these side by side.
        had = {"estimates", *(self.overlays if self.run.has_actions else ())}
        if self.run.settings.algorithm.memory.tables > 1:
            had.add("both")
        return [view for view in TABLE_VIEWS if view in had]

    @property
    def grid(self) -> GridMap | None:
        return self.edits.draft or self.run.world.grid

    @property
    def agent(self) -> int | None:
        if self.playback:
            return self.playback.state
        return self.run.state if self.shows_agent else None

    @property
    def focus_state(self) -> int:
        """The state that the table and a large map keep in view."""
        if self.cursor is not None:
            return self.cursor
        return int(self.run.world.tables.starts[0]) if self.agent is None else self.agent

    @property
    def entry(self) -> tuple[int, int]:
        """The state in focus, and its action: the one that was picked, or else the greedy one."""
        row = self.run.table[self.focus_state]
        picked = self.column is not None and self.column < len(row) and row[self.column] > -math.inf
        return self.focus_state, self.column or 0 if picked else int(row.argmax())

    @property
    def is_playing_back(self) -> bool:
        return self.playback is not None and not self.playback.ending

    @property
    def has_unkept_work(self) -> bool:
        return self.version != self.kept and (self.run.steps > 0 or self.run.world.edited or bool(self.edits.draft))

    @property
    def version(self) -> object:
        return self.run.revision, self.edits.draft

    @property
    def values_read(self) -> Floats | None:
        """A planner's values as they were before its last sweep."""
        return self.run.sweep.before if isinstance(self.run, PlanningRun) else None

    def trail(self) -> set[int]:
        if self.playback:
            return {move.state for move in self.playback.moves}
        if not isinstance(self.run, LearningRun):
            return set()
        first = self.run.steps - min(TRAIL, self.run.position[1])
        return {state for step, state, _ in self._trail if first <= step <= self.run.steps}

    def earlier_updates(self) -> list[Line]:
        """Of the few steps before the last, the latest first."""
        now = self.run.steps
        return [line for step, _, line in reversed(self._trail) if line and now - TRAIL <= step < now]

    def touched(self) -> Touched:
        return Touched() if self.playback else touched(self.run, self.focus_state)

    def note_position(self) -> None:
        """Adds the agent's place to its trail, before it moves."""
        if isinstance(self.run, LearningRun):
            self.cut_trail()
            self._trail.append((self.run.steps, self.run.position[0], _lone_update(self.run)))

    def cut_trail(self) -> None:
        """Steps that were undone may go another way next time."""
        while self._trail and self._trail[-1][0] >= self.run.steps:
            self._trail.pop()

    def drive(self, action: int) -> None:
        assert isinstance(self.run, LearningRun)
        self.note_position()
        self.run.drive(action)

    def stop_playback(self) -> None:
        playback, self.playback = self.playback, None
        if playback:
            playback.stepper.close()

    def settled_world(self) -> World:
        """The run's world as it began, with every edit in it."""
        self.finish_edit(wait=True)
        return self.run.first_world

    def edit(self, grid: GridMap) -> None:
        self.edits.change(self.run, grid)
        self.finish_edit()

    def finish_edit(self, wait: bool = False) -> None:
        """Moves the run into the edited grid, once its world is built."""
        old = self.run.world
        try:
            world = self.edits.built(old, wait)
        except InputError as error:
            self.run.notice = f"The edit was not made: {error}"
            return
        if world is not None:
            self.run.move_to(world)
            self._moved_from(old)

    def take_over(self, run: Run) -> None:
        """Goes on with a copy in place of the run."""
        old, self.run, self.kept = self.run.world, run, None
        self.facts = Facts(run, self._notify)
        self._moved_from(old)

    def _moved_from(self, old: World) -> None:
        if self.cursor is not None and old.grid and (grid := self.run.world.grid):
            row, column = divmod(self.cursor, old.grid.width)
            self.cursor = min(row, grid.height - 1) * grid.width + min(column, grid.width - 1)
        self.stop_playback()
        self._trail.clear()

    def render(self) -> None:
        """Has the environment draw itself, if it stands where the agent is shown."""
        run, stepper = self.run, self.playback.stepper if self.playback else None
        if stepper is None and isinstance(run, LearningRun) and run.feed:
            stepper = run.feed.stepper if run.feed.shows(run.steps + (run.held is not None)) else None
        self.rendering = None
        if stepper is not None:
            self.rendering = stepper.render()[:50_000].rstrip()
