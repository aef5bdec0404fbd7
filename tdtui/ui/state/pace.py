"""How fast the runs on screen train, and where they stop."""

from collections.abc import Sequence
from dataclasses import replace

from tdtui.base.text import brief
from tdtui.learning.learner import FOREVER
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


def can_go_on(run: Run, goal: int) -> bool:
    return run.episodes < goal and not run.problem and not run.finished


class Pace:
    def __init__(self) -> None:
        self.speed: float = AUTO
        self.goals: dict[Slot, int] = {}
        """The runs that are training, and the episode at which each stops."""
        self.hurrying = False
        """At full speed for these goals alone."""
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

    def start(self, goals: dict[Slot, int], hurrying: bool = False) -> None:
        self.goals, self.hurrying, self.rate, self._owed = goals, hurrying, 0.0, 0.9
        self._steps = sum(slot.run.steps for slot in goals)

    def train(self, slots: Sequence[Slot]) -> None:
        """To the target; or without end, once every run has reached it."""
        short = [slot for slot in slots if can_go_on(slot.run, slot.run.settings.episodes)]
        self.start({slot: slot.run.settings.episodes if short else FOREVER for slot in short or slots})

    def finish(self, slots: Sequence[Slot]) -> None:
        """At full speed to the target, which doubles if it has been reached."""
        if not any(can_go_on(slot.run, slot.run.settings.episodes) for slot in slots):
            for run in (slot.run for slot in slots if slot.run.episodes >= slot.run.settings.episodes):
                run.change(replace(run.settings, episodes=min(2 * run.episodes, 10**12)))
        self.start({slot: slot.run.settings.episodes for slot in slots}, hurrying=True)

    def end_episode(self, slot: Slot) -> None:
        self.start({slot: slot.run.episodes + 1}, hurrying=True)

    def stop(self) -> None:
        self.goals, self.hurrying = {}, False

    def shift(self, direction: int) -> None:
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
        run.advance(episodes=goal - run.episodes, seconds=seconds)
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


def _gather_pace(slot: Slot, goal: int, seconds: float, budget: float) -> int:
    """Keeps the count of episodes growing as the cube of time. Returns the extra steps for this frame."""
    run = slot.run
    target = run.settings.episodes if run.unit == "episode" else AUTO_SWEEP_TARGET
    if abs(target * slot.auto_clock**3 - run.episodes) > 3 + 0.05 * max(target, run.episodes):
        slot.auto_clock = (run.episodes / target) ** (1 / 3)
    slot.auto_clock += seconds / AUTO_SECONDS
    behind = min(target * slot.auto_clock**3, goal) - run.episodes
    if behind > 2:
        run.advance(episodes=int(behind) - 1, seconds=budget)
    if behind < -1 or run.unit == "sweep":
        return 0
    # Steps, not whole episodes, so that the agent is seen on its way.
    length = max(run.history.recent(5)[2] if run.episodes else 0, run.steps / (run.episodes + 1) / 2)
    return int(length * 3 * target * slot.auto_clock**2 * seconds / AUTO_SECONDS)


def walk(slot: Slot, steps: int, goal: int = FOREVER, seconds: float = FULL) -> None:
    """Takes steps, the last few one at a time so that they leave a trail."""
    run = slot.run
    singly = min(steps, TRAIL if run.unit == "episode" and run.world.exact else 2)
    if steps > singly:
        run.advance(steps - singly, goal - run.episodes, seconds)
    for _ in range(singly):
        slot.note_position()
        run.advance(1, goal - run.episodes)
