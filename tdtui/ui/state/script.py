"""A lesson's runs on their way to where a page leaves them."""

from collections.abc import Callable

from tdtui.figures.run_panels import chart_names
from tdtui.lessons.player import Follower
from tdtui.lessons.script import Step
from tdtui.runs.run import Run
from tdtui.ui.state.pace import FRAME_WORK, walk
from tdtui.ui.state.slot import Slot


class Script:
    def __init__(self, step: Step, notify: Callable[[], None]) -> None:
        self.step = step
        self._followers = {name: Follower(route) for name, route in step.routes.items()}
        self.slots: dict[str, Slot] = {}
        for name, follower in self._followers.items():
            slot = self.slots[name] = Slot(follower.run, notify, step.routes[name].setups[-1].given)
            slot.overlay = step.overlay if step.overlay in slot.overlays else slot.overlay
            slot.chart = step.chart if step.chart in chart_names(slot.run) else slot.chart
            slot.cursor = step.cursor
        self._progress = 0.0
        self._arrived: object = None
        """The runs as the page left them."""

    def go_on(self, seconds: float) -> bool:
        """Trains a little more of the way. Returns whether the runs have arrived."""
        if not all(slot.run.ready for slot in self.slots.values()):
            return False
        share = min(1.0, self._progress + seconds / self.step.seconds) if self.step.seconds else 1.0
        begun = arrived = True
        for name, slot in self.slots.items():
            route, follower = self.step.routes[name], self._followers[name]
            goal = route.begins.toward(route.ends, share)
            there = follower.bring(route.begins, FRAME_WORK)
            if there and goal.steps > slot.run.steps:
                walk(slot, goal.steps - slot.run.steps, seconds=FRAME_WORK)
            begun &= there
            arrived &= there and follower.bring(goal, FRAME_WORK)
            slot.kept = slot.version
        self._progress = share if begun else 0.0
        if arrived and share == 1:
            self._arrived = self._now()
        return self._arrived is not None

    def _now(self) -> object:
        return [(slot.run, slot.version) for slot in self.slots.values()]

    @property
    def as_written(self) -> bool:
        return self._arrived == self._now()

    def adopt(self, answer: Step) -> bool:
        """Whether the viewer has by hand done just what `answer` would do. If so, it becomes this script's step."""
        moves = any(route.ends != route.begins for route in answer.routes.values())
        if not (moves and all(self._stands_at(answer, name, slot.run) for name, slot in self.slots.items())):
            return False
        self.step, self._arrived = answer, self._now()
        for slot in self.slots.values():
            slot.kept = slot.version
        return True

    def _stands_at(self, answer: Step, name: str, run: Run) -> bool:
        route = answer.routes[name]
        if route.setups != self.step.routes[name].setups or not run.steps or run.timeline.moves:
            return False
        setup, ends = route.setups[-1], route.ends
        there = run.steps == ends.steps if ends.steps else run.episodes == ends.episodes and not _under_way(run)
        return there and (run.first_world, run.settings) == (setup.world, setup.settings)


def _under_way(run: Run) -> bool:
    return run.unit == "episode" and run.steps > run.lengths.sum()
