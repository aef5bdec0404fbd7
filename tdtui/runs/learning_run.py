"""A run that learns from experience."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.option import Named
from tdtui.base.text import number
from tdtui.learning.learner import Learner
from tdtui.learning.mind import NOW
from tdtui.learning.settings import RATES, Settings
from tdtui.learning.state import Why
from tdtui.runs.archive.saved_learner import pack_learner, unpack_learner
from tdtui.runs.carry import carried_over
from tdtui.runs.feed import Feed, Transition
from tdtui.runs.run import Run
from tdtui.runs.truth import predicted_policy
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.source import UnrepeatableError
from tdtui.worlds.world import World

_STATE, _ACTION, _HALT, _LIMIT = (NOW.names.index(name) for name in ("state", "action", "halt", "max_steps"))  # type: ignore[union-attr]


class LearningRun(Run):
    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.learner = Learner(world, settings)
        self.feed = None if world.exact else Feed(world, settings.seed, settings.max_steps)
        self.held: Any = None
        """The report of a driven step that is shown but not yet learned from: its rule needs the next action."""
        self._guided_for: object = None
        self._masks: dict[int, bytes] = {}
        if self.feed is not None and world.can_open:
            self._begin_episode(self.feed)

    @property
    def now(self) -> Any:
        return self.learner.now

    @property
    def table(self) -> Floats:
        return self.learner.table

    @property
    def steps(self) -> int:
        return int(self.now["steps"])

    @property
    def episodes(self) -> int:
        return int(self.now["episodes"])

    @property
    def state(self) -> int:
        return int(self.now["state"] if self.held is None else self.held["next_state"])

    @property
    def position(self) -> tuple[int, int]:
        """The state that the next update is about, and the steps of this episode so far."""
        return int(self.now["state"]), int(self.now["length"])

    @property
    def total_reward(self) -> float:
        """Over all episodes, the one under way included."""
        return float(self.history.folded[0].sum() + self.now["total"])

    @property
    def visits(self) -> Ints:
        return self.learner.agent.visits.reshape(self.learner.shape)

    @property
    def endings(self) -> Ints:
        """How many episodes have ended in each state. A run saved in format 1 counts them from when it was opened."""
        return self.learner.agent.endings

    @property
    def rates(self) -> dict[str, str]:
        shown, used = super().rates, self.settings.names()
        for rate in RATES:
            if self.settings[f"{rate}_schedule"] == "visits" and f"{rate}_schedule" in used:
                shown[rate] = "1/N"
            elif rate in shown and self.now[rate] != self.settings[rate]:
                shown[rate] = number(self.now[rate], 3)
        return shown

    @property
    def problem(self) -> str:
        return super().problem or self.learner.problem

    @property
    def report(self) -> Any:
        """The engine's record of the last step, or None if there is none."""
        report = self.learner.agent.report
        return report if self.steps and report["step"] == self.steps else None

    @property
    def changes(self) -> Any:
        """The engine's record of each write that the last step made."""
        return self.learner.agent.changes[: 0 if self.report is None else self.now["changed"]]

    @property
    def memory(self) -> Any:
        return self.learner.remembered

    @property
    def ready(self) -> bool:
        return bool(self.failure) or (self.learner.compiled and self._guided_for == self._guide_key())

    def prepare(self) -> None:
        if not self.ready:
            key, own = self._guide_key(), self.settings.algorithm.own
            try:
                self.learner.compile()
                if self._guided_for != key:
                    guide(self.learner, self.world, self.settings)
                self.notice = own.note if own else self.notice
            except InputError as error:
                self.failure = error
            self._guided_for = key

    def _guide_key(self) -> object:
        return (self.world, self.settings.gamma) if _is_guided(self.settings) else None

    def load_table(self, table: Floats) -> None:
        with self._lock:
            self.learner.load(table)
            self.start_afresh()

    def use_rule(self, method: Any) -> None:
        """Goes on from this table under a user's rule that has been edited."""
        with self._lock:
            self.settings, self.failure, self.held = replace(self.settings, method=method.name), None, None
            self.learner.fit(self.world, self.settings)
            self.now["halt"] = self.learner.agent.report["step"] = 0
            self._timeline = None
            self.revision += 1

    def drive(self, action: int) -> None:
        """Takes a person's action, and learns from it."""
        if self.settings.off_policy:
            raise InputError("importance sampling needs the chance of each action, which a person's moves do not have")
        preferences = self.learner.preferences[self.state]
        if not 0 <= action < len(preferences) or preferences[action] == -np.inf:
            raise InputError(f"{self.world.label(self.state)} has no action {action}")
        self.prepare()
        timeline = self.timeline
        timeline.branch(self.steps)
        looks_ahead = self.settings.algorithm.looks_ahead
        # The step before must learn from this action. If it has already learned from another, it is taken again.
        if self.held is not None or (looks_ahead and self.now["length"] and not self.problem and self.back()):
            timeline.moves[self.steps] = timeline.moves.get(self.steps, (-1, -1))[0], action
            self.advance(1)
        timeline.moves[self.steps] = action, -1
        if looks_ahead and not self.problem:
            with self._lock:
                checkpoint = self._checkpoint()
                self.advance(1)
                peeked = self.learner.agent.report.copy()
                if self.failure or self._timeline is not timeline or peeked["terminal"] or peeked["timed_out"]:
                    return
                self._return_to(checkpoint)
                self.now["action"], self.now["why"], self.held = action, Why.DRIVEN, peeked
        else:
            self.advance(1)

    def back(self, steps: int = 1) -> bool:
        return super().back(steps - (self.held is not None))

    def close(self) -> None:
        if self.feed is not None:
            self.feed.close()

    def _take(self, steps: int, episodes: int) -> None:
        self.prepare()
        learner, now, before = self.learner, self.now, self.episodes
        self.held = None
        if move := self.timeline.moves.get(self.steps):
            now["driven"] = move[1]
            if move[0] >= 0:
                now["action"], now["why"] = move[0], Why.DRIVEN
        if self.failure:
            return
        if self.feed is not None:
            self._take_from_feed(self.feed, steps, episodes)
        else:
            learner.advance(steps, episodes)
            ended = self.episodes - before
            self.history.add(learner.log.returns[:ended], learner.log.lengths[:ended])
        learner.check_own_rule()

    def _take_from_feed(self, feed: Feed, steps: int, episodes: int) -> None:
        """The same compiled loop takes each step, once its outcome has been written where the loop reads it."""
        learner, task, limit = self.learner, self.learner.task, self.settings.max_steps
        returns: list[float] = []
        lengths: list[int] = []
        # These are several times quicker to reach one by one than numpy's arrays.
        arrays: Any = learner.words, task.next_state, task.reward, task.terminal, task.starts, learner.log.returns
        now, next_state, reward, terminal, start, logged = (array.data for array in arrays)
        order: Any = np.asarray(learner.order).reshape(1).view(np.int64).data
        try:
            feed.forget_before(self.timeline.earliest)
            learner.advance(0, 1)
            take_one, order[0] = learner.compile(), 1
            episode, length, last = self.episodes, int(self.now["length"]), self.steps + steps - 1
            last_episode = episode + episodes
            for step in range(self.steps, last + 1):
                seen = feed.outcome(step, episode, length, now[_STATE], now[_ACTION])
                _, _, next_state[0], reward[0], ends, truncated, start[0], masks = seen
                terminal[0], length = ends, length + 1
                if masks:
                    self._obey(seen)
                if not (ends or truncated):
                    order[2] = step == last
                    take_one()
                else:
                    order[2], now[_LIMIT] = step == last or episode + 1 == last_episode, length
                    take_one()
                    returns.append(logged[0])
                    lengths.append(length)
                    episode, length, now[_LIMIT] = episode + 1, 0, limit
                if episode == last_episode or now[_HALT]:
                    break
        except UnrepeatableError:
            feed.resume(self.steps, self.episodes, [])
            self._begin_episode(feed)
            self._timeline = None
            self.notice = f"{self.world.name} does not repeat itself from a seed, so the episode starts again."
        except InputError as error:
            self.failure = error
        finally:
            self.history.add(np.array(returns), np.array(lengths))

    def _begin_episode(self, feed: Feed) -> None:
        state = feed.begin(self.steps, self.episodes)
        self.learner.begin_episode(state)
        if feed.stepper.mask is not None:
            self._restrict(state, np.asarray(feed.stepper.mask, np.bool_).tobytes())

    def _obey(self, seen: Transition) -> None:
        _, _, next_state, _, terminal, truncated, next_start, masks = seen
        if not terminal:
            self._restrict(next_state, masks[0])
        if terminal or truncated:
            self._restrict(next_start, masks[1])

    def _restrict(self, state: int, mask: bytes) -> None:
        if state not in self._masks:
            self._masks[state] = mask
            self.learner.restrict([state], np.frombuffer(mask, np.bool_))
        elif self._masks[state] != mask:
            raise InputError(
                f"{self.world.name} gave state {self.world.label(state)} another action mask than before. "
                "A table needs the same each time: put what the mask depends on into the observation."
            )

    def _apply(self, settings: Settings) -> None:
        self.learner.tune(settings, self.settings)
        if settings.gamma != self.settings.gamma:
            self.failure = None
        super()._apply(settings)

    def _capture(self) -> Any:
        return self.learner.capture(), self._guided_for, self.world

    def _restore(self, captured: Any) -> None:
        words, self._guided_for, world = captured
        if self.learner.world is not world:
            self.learner.fit(world, self.settings)
        self.learner.restore(words)
        self.held, self._masks = None, {}

    def _detach(self) -> None:
        self.learner = self.learner.copy(self.settings)
        self.feed, self._masks = self.feed and self.feed.copy(), {}

    def _adopt(self, world: World) -> None:
        self.learner = carried_over(self.learner, self.world, world, self.settings)
        self.held = self.feed = None

    def pack(self, arrays: dict[str, Any]) -> dict[str, Any]:
        return pack_learner(self.learner, self.feed, arrays)

    def unpack(self, numbers: dict[str, Any], arrays: dict[str, Any]) -> None:
        unpack_learner(self.learner, self.feed, numbers, arrays)
        self._masks = {}


def needs_optimal_policy(settings: Settings) -> bool:
    return settings.algorithm.kind == "prediction" and (settings.off_policy or settings.policy == "optimal")


def _is_guided(settings: Settings) -> bool:
    given = settings.algorithm.kind == "prediction" and isinstance(settings.policy, Named)
    return given or needs_optimal_policy(settings)


def guide(learner: Learner, world: World, settings: Settings) -> None:
    """Gives a prediction method the policy that it acts on, unless that is the random one."""
    if needs_optimal_policy(settings):
        optimal = predicted_policy(world, replace(settings, policy="optimal"))
        target = predicted_policy(world, settings) if settings.off_policy else None
        learner.follow(np.where(world.allowed, optimal, -np.inf), target)
    elif _is_guided(settings):
        chances = np.maximum(predicted_policy(world, settings), 1e-300)
        learner.follow(np.where(world.allowed, np.log(chances), -np.inf))
