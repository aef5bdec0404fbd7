"""How a run moves: forward in bursts, back through checkpoints, and into other settings or worlds."""

import threading
import time
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

from tdtui.base.errors import InputError
from tdtui.learning.routine import RuleError
from tdtui.learning.settings import OPTIONS, RATES, Settings
from tdtui.learning.state import FOREVER
from tdtui.runs.history import History
from tdtui.runs.timeline import Timeline
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.world import World

BURST_SECONDS = 0.004
CHECKPOINT_SECONDS = 0.008
NEAR = 2_000
"""Rewinding leaves a checkpoint this many steps before where it stops."""
STUCK_SECONDS = 0.1
MOST_MARKS = 128
MARK_MEMORY = 24_000_000


@dataclass(eq=False)
class Mark:
    """The table after some episodes. Whoever draws a curve from it fills in its scores."""

    episode: int
    table: Floats
    greedy_return: float | None = None


class Rewindable(ABC):
    unit = "episode"

    def __init__(self, world: World, settings: Settings) -> None:
        self.world, self.settings = world, settings
        self.first_world = world
        """The world as it began, where it changes by itself."""
        self.history = History()
        self.marks: tuple[Mark, ...] = ()
        self.mark_every = min(max(1, planned_episodes(settings) // 64), 1_000)
        self.revision = 0
        """Goes up whenever anything changes."""
        self.failure: InputError | None = None
        self.notice = ""
        """Something that happened which the user should hear of."""
        self._timeline: Timeline | None = None
        self._burst, self._unsaved_work, self._capture_cost = 1, 0.0, 0.0
        self._lock = threading.RLock()
        """Held while the run is not whole."""

    @property
    @abstractmethod
    def table(self) -> Floats:
        """The live estimates: states by actions, or one column of state values."""

    @property
    @abstractmethod
    def steps(self) -> int: ...

    @property
    @abstractmethod
    def episodes(self) -> int: ...

    @property
    @abstractmethod
    def ready(self) -> bool:
        """Whether `prepare` has nothing left to do."""

    @abstractmethod
    def prepare(self) -> None:
        """Does the slow work that the first step needs. It may run on another thread while the run is drawn."""

    @abstractmethod
    def _take(self, steps: int, episodes: int) -> None: ...

    @abstractmethod
    def _capture(self) -> Any: ...

    @abstractmethod
    def _restore(self, captured: Any) -> None: ...

    @abstractmethod
    def _adopt(self, world: World) -> None: ...

    def _detach(self) -> None:  # noqa: B027
        """Gives a copy its own of whatever it would otherwise share and change."""

    def _apply(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def problem(self) -> str:
        """Why the run cannot go on, if it cannot."""
        return str(self.failure or "")

    @property
    def finished(self) -> bool:
        """Whether more steps would change nothing."""
        return False

    def advance(self, steps: int = FOREVER, episodes: int = FOREVER, seconds: float = float("inf")) -> None:
        """Goes on until `steps` or `episodes` more are done, or about `seconds` have passed."""
        self.prepare()
        last_step, last_episode = self.steps + steps, self.episodes + episodes
        deadline = time.perf_counter() + seconds
        burst_seconds = min(max(BURST_SECONDS, seconds / 5), 5 * BURST_SECONDS)
        while self.steps < last_step and self.episodes < last_episode and not self.problem and not self.finished:
            with self._lock:
                self._leave_checkpoint()
                began, before = time.perf_counter(), self.steps
                try:
                    self._one_burst(min(self._burst, last_step - before), last_episode)
                except (RuleError, KeyboardInterrupt) as error:
                    self._retreat(before, error)
            spent = time.perf_counter() - began
            self._unsaved_work += spent
            if self.steps - before == self._burst or spent > burst_seconds:
                self._burst = max(1, min(16 * self._burst, int((self.steps - before) * burst_seconds / spent)))
            if began + spent > deadline:
                break

    def _leave_checkpoint(self) -> None:
        timeline, began = self.timeline, time.perf_counter()
        # If a user's rule gets stuck, the latest checkpoint is all that can be kept.
        eager = self.settings.algorithm.own and self._capture_cost < CHECKPOINT_SECONDS / 8
        if self._unsaved_work > (0 if eager else CHECKPOINT_SECONDS + 20 * self._capture_cost):
            timeline.add(self.steps, self._checkpoint())
            self._unsaved_work, self._capture_cost = 0.0, time.perf_counter() - began

    def _one_burst(self, steps: int, last_episode: int) -> None:
        next_mark = (self.episodes // self.mark_every + 1) * self.mark_every
        later = self.world.later if self.unit == "episode" else None
        if later:
            steps = max(0, min(steps, later[0] - self.steps))
        self._take(self.timeline.steps_to_event(self.steps, steps), min(last_episode, next_mark) - self.episodes)
        self.revision += 1
        if later and self.steps >= later[0]:
            # The earlier tables would be scored in a world that they were not learned in.
            self._adopt(later[1])
            self.world, self.marks = later[1], ()
        if self.episodes == next_mark or not self.marks:
            self._mark()
        self._replay_changes()

    def _retreat(self, burst_began: int, error: BaseException) -> None:
        """Makes the run whole again after a burst broke off in the middle of a step."""
        whole = max(burst_began, self.steps - 1) if getattr(error, "in_last_step", True) else burst_began
        self.back(self.steps - whole)
        if not isinstance(error, RuleError):
            raise error
        self.failure = error

    def copy(self) -> Self:
        """A whole run of its own. Any thread may ask, even while this one is stuck in a user's code."""
        still = self._lock.acquire(timeout=STUCK_SECONDS)
        try:
            twin = copy(self)
            twin._lock, twin.history = threading.RLock(), self.history.copy()
            twin._timeline = self._timeline and self._timeline.copy()
            twin._detach()
            steps = twin.steps
        finally:
            if still:
                self._lock.release()
        if not still and twin._timeline is not None:
            twin._return_to(twin._timeline.back_to(steps))
            # What an environment did is on tape, but a user's rule might get stuck again.
            if not self.settings.algorithm.own:
                twin._replay_changes()
                twin.advance(steps - twin.steps)
        return twin

    def back(self, steps: int = 1) -> bool:
        """Undoes steps exactly. Returns whether it could."""
        target = self.steps - steps
        if self._timeline is None or target < self._timeline.earliest:
            return False
        with self._lock:
            self._return_to(self._timeline.back_to(target))
            self._replay_changes()
        if target - self.steps > 2 * NEAR:
            # The next step back is then a short replay.
            self.advance(target - self.steps - NEAR)
            self.timeline.add(self.steps, self._checkpoint())
        self.advance(target - self.steps)
        return True

    def change(self, settings: Settings) -> None:
        """Goes on under other settings, from this step."""
        if fixed := restart_needed(self.settings, settings):
            raise InputError(f"{fixed.replace('_', '-')} cannot change in the middle of a run")
        with self._lock:
            if self._timeline is not None and self._with_target(settings) != self.settings:
                self._timeline.branch(self.steps)
                self._timeline.changes.setdefault(self.steps, []).append(settings)
            self._apply(settings)
            if self._timeline is not None and not self.steps:
                # A linear schedule is laid out by the target that a run sets out with.
                self._timeline.changes.pop(0, None)
                self._timeline.add(0, self._checkpoint())
            self.revision += 1

    def _with_target(self, settings: Settings) -> Settings:
        """The target is no part of a run's history, so it stays as it is."""
        return replace(settings, episodes=self.settings.episodes, steps=self.settings.steps)

    def move_to(self, world: World) -> None:
        """Goes on in an edited world, keeping what was learned."""
        with self._lock:
            self._adopt(world)
            self.world = self.first_world = world
            self.failure = None
            self.start_afresh()

    def start_afresh(self) -> None:
        """Makes this the earliest point that rewinding and the curves of scores reach."""
        self._timeline, self.marks = None, ()
        self.revision += 1

    @property
    def timeline(self) -> Timeline:
        if self._timeline is None:
            if not self.marks:
                self._mark()
            self._timeline = Timeline(self.steps, self._checkpoint(), 5 * self.table.nbytes + 100_000)
        return self._timeline

    def _mark(self) -> None:
        self.marks = (*self.marks, Mark(self.episodes, self.table.copy()))
        while len(self.marks) > min(MOST_MARKS, max(4, MARK_MEMORY // self.table.nbytes)):
            self.mark_every *= 2
            self.marks = (self.marks[0], *(mark for mark in self.marks[1:] if mark.episode % self.mark_every == 0))

    def _checkpoint(self) -> Any:
        return self._capture(), self.history.capture(), self.settings, self.world, self.marks, self.mark_every

    def _return_to(self, checkpoint: Any) -> None:
        captured, history, settings, self.world, self.marks, self.mark_every = checkpoint
        self._restore(captured)
        self.history.restore(history)
        self.settings = self._with_target(settings)
        self.failure, self._unsaved_work = None, 0.0
        self.revision += 1

    def _replay_changes(self) -> None:
        for settings in self.timeline.changes.get(self.steps, ()):
            targeted = self._with_target(settings)
            self._apply(settings)
            self.settings = targeted


def restart_needed(before: Settings, after: Settings) -> str:
    """The first changed setting that a run cannot take on midway, if there is one."""
    fixed = ["method", *(name for name, option in OPTIONS.items() if not option.live)]
    # Counts of visits must go back to the start.
    schedules = [f"{rate}_schedule" for rate in RATES]
    fixed += [name for name in schedules if "visits" in (before[name], after[name])]
    return next((name for name in fixed if before[name] != after[name]), "")


def planned_episodes(settings: Settings) -> int:
    """0 where only a budget of steps says how long it trains."""
    return 0 if 0 < settings.steps <= settings.episodes else settings.episodes
