"""How fast the runs on screen train, and where they stop."""

from collections.abc import Sequence

from tdtui.base.text import brief
from tdtui.learning.state import FOREVER
from tdtui.runs.entry_story import Entry, Vigil
from tdtui.runs.run import Run
from tdtui.ui.state.slot import TRAIL, Slot

AUTO, FULL = 0.0, float("inf")
SPEEDS = (1, 2, 5, 10, 30, 100, AUTO, 1e3, 1e4, 1e5, 1e6, FULL)
"""In steps a second."""
AUTO_SECONDS = 25.0
"""The default speed starts slowly enough to follow, then gathers pace to reach the target in this time."""
AUTO_STEPS = 15
AUTO_SWEEPS = 3
AUTO_SWEEP_TARGET = 500
FRAME_WORK = 0.012
"""The most seconds of training between two frames, below full speed."""
SLICE_SECONDS = 0.003
"""At full speed, keys are looked for this often."""


Goal = int | None
"""The episode at which a run stops, or None for the target in its settings."""


def _left(run: Run, goal: Goal) -> tuple[int, int]:
    """The steps and the episodes that it may still take."""
    if goal is not None:
        return FOREVER, goal - run.episodes
    return (_budget(run) or FOREVER) - run.steps, run.settings.episodes - run.episodes


def _budget(run: Run) -> int:
    return run.settings.steps if "steps" in run.settings.names() else 0


def can_go_on(run: Run, goal: Goal) -> bool:
    return min(_left(run, goal)) > 0 and not run.problem and not run.finished


class Pace:
    def __init__(self) -> None:
        self.speed: float = AUTO
        self.goals: dict[Slot, Goal] = {}
        """The runs that are training."""
        self.hurrying = False
        """At full speed for these goals alone."""
        self.vigil: Vigil | None = None
        """What ends the goal early."""
        self.rate = 0.0
        """Steps a second, as measured."""
        self._owed = 0.0
        self._steps = self._turn = 0

    @property
    def name(self) -> str:
        return "full" if self.sprinting else "auto" if self.speed == AUTO else f"{brief(self.speed)}/s"

    @property
    def sprinting(self) -> bool:
        return self.hurrying or self.speed == FULL

    @property
    def slow(self) -> bool:
        """Whether single steps can be followed."""
        return not self.sprinting and 0 < self.speed <= 5

    def start(self, goals: dict[Slot, Goal], hurrying: bool = False) -> None:
        self.goals, self.hurrying, self.rate, self._owed = goals, hurrying, 0.0, 0.9
        self.vigil = None
        self._steps = sum(slot.run.steps for slot in goals)

    def train(self, slots: Sequence[Slot]) -> None:
        """To the target; or without end, once every run has reached it."""
        short = [slot for slot in slots if can_go_on(slot.run, None)]
        self.start(dict.fromkeys(short) or dict.fromkeys(slots, FOREVER))

    def finish(self, slots: Sequence[Slot]) -> None:
        """At full speed to the target, which moves as far again if it has been reached."""
        if not any(can_go_on(slot.run, None) for slot in slots):
            for slot in slots:
                slot.run.extend()
        self.start(dict.fromkeys(slots), hurrying=True)

    def end_episode(self, slot: Slot) -> None:
        self.start({slot: slot.run.episodes + 1}, hurrying=True)

    def until_changed(self, slot: Slot, entry: Entry) -> None:
        self.start({slot: FOREVER}, hurrying=True)
        self.vigil = Vigil(slot.run, entry)

    def stop(self) -> None:
        self.goals, self.hurrying, self.vigil = {}, False, None

    def shift(self, direction: int) -> None:
        if self.vigil:
            return
        if self.hurrying:
            self.speed, self.hurrying = FULL, False
        place = SPEEDS.index(self.speed) + direction
        self.speed = SPEEDS[max(0, min(place, len(SPEEDS) - 1))]

    def sprint(self, seconds: float = SLICE_SECONDS) -> bool:
        """At full speed, gives the next run a turn. Returns whether there was one."""
        able = [(slot.run, goal) for slot, goal in self.goals.items() if slot.run.ready and can_go_on(slot.run, goal)]
        if not (self.sprinting and able):
            return False
        self._turn += 1
        run, goal = able[self._turn % len(able)]
        if self.vigil is None:
            run.advance(*_left(run, goal), seconds)
        elif self.vigil.over:
            self.goals = {}
        else:
            self.vigil.advance(seconds)
        return True

    def tick(self, seconds: float) -> None:
        steps = sum(slot.run.steps for slot in self.goals)
        if steps >= self._steps and seconds > 0:
            self.rate += ((steps - self._steps) / seconds - self.rate) * (min(1, 2 * seconds) if self.rate else 1)
        ready = [slot for slot in self.goals if slot.run.ready]
        if not self.sprinting and ready:
            sweeps = all(slot.run.unit == "sweep" for slot in ready)
            self._owed += seconds * (self.speed or (AUTO_SWEEPS if sweeps else AUTO_STEPS))
            due, self._owed = int(self._owed), self._owed % 1
            for slot in ready:
                goal, budget = self.goals[slot], FRAME_WORK / len(ready)
                walk(slot, due + (_gather_pace(slot, goal, seconds, budget) if self.speed == AUTO else 0), goal, budget)
        self.goals = {slot: goal for slot, goal in self.goals.items() if can_go_on(slot.run, goal)}
        self._steps = steps
        self.hurrying &= bool(self.goals)


def _gather_pace(slot: Slot, goal: Goal, seconds: float, budget: float) -> int:
    """Keeps the progress growing as the cube of time. Returns the extra steps for this frame."""
    run = slot.run
    by_steps = 0 < _budget(run) <= run.settings.episodes
    done, target = (run.steps, _budget(run)) if by_steps else (run.episodes, run.settings.episodes)
    if run.unit == "sweep":
        target = AUTO_SWEEP_TARGET
    if abs(target * slot.auto_clock**3 - done) > 3 + 0.05 * max(target, done):
        slot.auto_clock = (done / target) ** (1 / 3)
    slot.auto_clock += seconds / AUTO_SECONDS
    (steps, episodes), behind = _left(run, goal), target * slot.auto_clock**3 - done
    if by_steps:
        return max(0, int(behind))
    if behind > 2:
        run.advance(steps, min(episodes, int(behind) - 1), budget)
    if behind < -1 or run.unit == "sweep":
        return 0
    # Steps, not whole episodes, so that the agent is seen on its way.
    length = max(run.history.recent(5)[2] if run.episodes else 0, run.steps / (run.episodes + 1) / 2)
    return int(length * 3 * target * slot.auto_clock**2 * seconds / AUTO_SECONDS)


def walk(slot: Slot, steps: int, goal: Goal = FOREVER, seconds: float = FULL) -> None:
    """Takes steps, the last few one at a time so that they leave a trail."""
    run = slot.run
    steps = min(steps, _left(run, goal)[0])
    singly = min(steps, TRAIL if run.unit == "episode" and run.world.exact else 2)
    if steps > singly:
        run.advance(steps - singly, _left(run, goal)[1], seconds)
    for _ in range(singly):
        slot.note_position()
        run.advance(1, _left(run, goal)[1])
