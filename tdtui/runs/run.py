"""What every run can do, whether it learns or plans: advance, rewind, change settings, and be scored."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tdtui.base.errors import DivergedError, InputError
from tdtui.base.files import PathLike
from tdtui.learning.learner import FOREVER
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.planning.score import Score
from tdtui.runs.history import MOST_KEPT, History
from tdtui.runs.scoring import action_values, greedy_policy, score_of
from tdtui.runs.timeline import Timeline
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.world import World

BURST_SECONDS = 0.004
CHECKPOINT_SECONDS = 0.008
NEAR = 2_000
"""Rewinding leaves a checkpoint this many steps before where it stops."""
MOST_MARKS = 128
MARK_MEMORY = 24_000_000


@dataclass(eq=False)
class Mark:
    """The table after some episodes. Whoever draws a curve from it fills in its scores."""

    episode: int
    table: Floats
    greedy_return: float | None = None


class Run(ABC):
    unit = "episode"

    def __init__(self, world: World, settings: Settings) -> None:
        self.world, self.settings = world, settings
        self.history = History()
        self.marks: tuple[Mark, ...] = ()
        self.mark_every = min(max(1, settings.episodes // 64), 1_000)
        self.revision = 0
        """Goes up whenever anything changes."""
        self.failure: InputError | None = None
        self.notice = ""
        """Something that happened which the user should hear of."""
        self._timeline: Timeline | None = None
        self._burst, self._unsaved_work, self._capture_cost = 1, 0.0, 0.0
        self._score: tuple[int, Score] | None = None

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
    def load_table(self, table: Floats) -> None: ...

    @abstractmethod
    def _take(self, steps: int, episodes: int) -> None: ...

    @abstractmethod
    def _capture(self) -> Any: ...

    @abstractmethod
    def _restore(self, captured: Any) -> None: ...

    @abstractmethod
    def _adopt(self, world: World) -> None: ...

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

    @property
    def has_actions(self) -> bool:
        return self.settings.algorithm.kind == "control"

    @property
    def state(self) -> int | None:
        """Where the agent stands."""
        return None

    @property
    def visits(self) -> Ints | None:
        return None

    @property
    def q(self) -> Floats:
        """A copy of the action values, states by actions. For V, they are one step of look-ahead."""
        return action_values(self.world, self.table.copy(), self.settings)

    @property
    def v(self) -> Floats:
        return (self.q if self.has_actions else self.table).max(1)

    @property
    def policy(self) -> Ints:
        """The greedy action in each state: the lowest among ties."""
        return greedy_policy(self.world, self.table, self.settings)

    @property
    def returns(self) -> Floats:
        return self.history.returns.copy()

    @property
    def lengths(self) -> Ints:
        return self.history.lengths.copy()

    @property
    def has_policy(self) -> bool:
        return self.has_actions or self.world.dynamics is not None

    def score(self) -> Score | None:
        if self.has_policy and (self._score is None or self._score[0] != self.revision):
            self._score = self.revision, score_of(self.world, self.table, self.settings)
        return self._score and self._score[1]

    @property
    def greedy_return(self) -> float | None:
        return score.greedy_return if (score := self.score()) else None

    @property
    def finish_probability(self) -> float | None:
        return score.finish_probability if (score := self.score()) else None

    @property
    def optimal_return(self) -> float | None:
        from tdtui.planning.optimum import optimal_return

        return None if self.world.dynamics is None else optimal_return(self.world, self.settings.max_steps)

    def train(self, episodes: int | None = None, progress: Callable[[int, int], None] | None = None) -> None:
        """Trains for `episodes` more. By default: to the target, or as many again once that is reached."""
        target, done = self.settings.episodes, self.episodes
        more = OPTIONS["episodes"].check(episodes) if episodes is not None else target - done * (done < target)
        goal = done + more
        if self.unit == "episode":
            if goal > MOST_KEPT:
                raise InputError(f"without a screen every episode is kept, so the limit is {MOST_KEPT:,} episodes")
            self.history.reserve(goal)
            if not done:
                self.mark_every = max(1, goal // 32)
        self.settings = replace(self.settings, episodes=goal)
        while self.episodes < goal and not self.problem and not self.finished:
            self.advance(episodes=goal - self.episodes, seconds=0.1)
            if progress:
                progress(self.episodes - done, more)
        if self.problem:
            raise self.failure or DivergedError(self.problem)

    def save(self, path: PathLike) -> None:
        from tdtui.runs.storage.saving import pack, write

        write(path, pack(self))

    def advance(self, steps: int = FOREVER, episodes: int = FOREVER, seconds: float = float("inf")) -> None:
        """Goes on until `steps` or `episodes` more are done, or about `seconds` have passed."""
        self.prepare()
        last_step, last_episode = self.steps + steps, self.episodes + episodes
        timeline, deadline = self.timeline, time.perf_counter() + seconds
        burst_seconds = min(max(BURST_SECONDS, seconds / 5), 5 * BURST_SECONDS)
        while self.steps < last_step and self.episodes < last_episode and not self.problem and not self.finished:
            began, before = time.perf_counter(), self.steps
            if self._unsaved_work > CHECKPOINT_SECONDS + 20 * self._capture_cost:
                timeline.add(before, self._checkpoint())
                self._unsaved_work, self._capture_cost = 0.0, time.perf_counter() - began
                began += self._capture_cost
            next_mark = (self.episodes // self.mark_every + 1) * self.mark_every
            burst = timeline.steps_to_event(before, min(self._burst, last_step - before))
            self._take(burst, min(last_episode, next_mark) - self.episodes)
            self.revision += 1
            if self.episodes == next_mark:
                self._mark()
            self._replay_changes()
            spent = time.perf_counter() - began
            self._unsaved_work += spent
            if self.steps - before == self._burst or spent > burst_seconds:
                self._burst = max(1, min(16 * self._burst, int((self.steps - before) * burst_seconds / spent)))
            if began + spent > deadline:
                break

    def back(self, steps: int = 1) -> bool:
        """Undoes steps exactly. Returns whether it could."""
        target = self.steps - steps
        if self._timeline is None or target < self._timeline.earliest:
            return False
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
        if self._timeline is not None and replace(settings, episodes=self.settings.episodes) != self.settings:
            self._timeline.branch(self.steps)
            self._timeline.changes.setdefault(self.steps, []).append(settings)
        self._apply(settings)
        self.revision += 1

    def move_to(self, world: World) -> None:
        """Goes on in an edited world, keeping what was learned."""
        self._adopt(world)
        self.world, self.failure = world, None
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
        return self._capture(), self.history.capture(), self.settings, self.marks, self.mark_every

    def _return_to(self, checkpoint: Any) -> None:
        captured, history, settings, self.marks, self.mark_every = checkpoint
        self._restore(captured)
        self.history.restore(history)
        self.settings = replace(settings, episodes=self.settings.episodes)
        self.failure, self._unsaved_work = None, 0.0
        self.revision += 1

    def _replay_changes(self) -> None:
        for settings in self.timeline.changes.get(self.steps, ()):
            self._apply(replace(settings, episodes=self.settings.episodes))


def restart_needed(before: Settings, after: Settings) -> str:
    """The first changed setting that a run cannot take on midway, if there is one."""
    fixed = ["method", *(name for name, option in OPTIONS.items() if not option.live)]
    return next((name for name in fixed if before[name] != after[name]), "")
