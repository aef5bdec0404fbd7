"""A run that learns from experience."""

from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.learning.learner import Learner, new_log
from tdtui.learning.settings import Settings
from tdtui.learning.state import Why
from tdtui.planning.score import Score
from tdtui.runs.carry import carried_over
from tdtui.runs.feed import Feed, UnrepeatableError
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.world import World

LOG_EPISODES = 1 << 15


class LearningRun(Run):
    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.learner = Learner(world, settings)
        self.feed: Feed | None = None
        self.held: Any = None
        """The report of a driven step that is shown but not yet learned from: its rule needs the next action."""
        self.saved_episode: Ints = np.zeros((0, 3), np.int64)
        """The episode under way when the run was saved, kept for while its environment is not at hand."""
        self._log = new_log(LOG_EPISODES)
        self._guided_for: object = None
        if world.make_env is not None:
            self.feed = Feed(world, settings.seed, settings.max_steps)
            self.now["state"] = self.feed.begin(0)

    @property
    def now(self) -> Any:
        return self.learner.agent.now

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
        return int(self.now["state"] if self.held is None else self.held["following"])

    @property
    def visits(self) -> Ints:
        return self.learner.agent.visits.reshape(self.learner.shape)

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
        return self.learner.agent.memory[: self.now["remembered"]]

    @property
    def ready(self) -> bool:
        return self.learner.compiled and self._guided_for == self._guide_key()

    def prepare(self) -> None:
        self.learner.compile()
        if self._guided_for != (key := self._guide_key()):
            try:
                guide(self.learner, self.world, self.settings)
            except InputError as error:
                self.failure = error
            self._guided_for = key

    def _guide_key(self) -> object:
        return (self.world, self.settings.gamma) if needs_optimal_policy(self.settings) else None

    def load_table(self, table: Floats) -> None:
        self.learner.load(table)
        self.start_afresh()

    def score(self) -> Score | None:
        if self.feed is not None:
            # An environment object is shared with the sampling.
            self.feed.in_step = False
        return super().score()

    def drive(self, action: int) -> None:
        """Takes a person's action, and learns from it."""
        if self.settings.off_policy:
            raise InputError("importance sampling needs the chance of each action, which a person's moves do not have")
        if not 0 <= action < self.world.choices(self.state):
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
            checkpoint = self._checkpoint()
            self._take(1, 1)
            peeked = self.learner.agent.report.copy()
            if self.failure or self._timeline is not timeline:
                return
            self._return_to(checkpoint)
            if not (peeked["terminal"] or peeked["timed_out"]):
                self.now["action"], self.now["why"], self.held = action, Why.DRIVEN, peeked
                return
        self.advance(1)

    def back(self, steps: int = 1) -> bool:
        return super().back(steps - (self.held is not None))

    def _take(self, steps: int, episodes: int) -> None:
        self.prepare()
        now, log, before = self.now, self._log, self.episodes
        self.held = None
        if move := self.timeline.moves.get(self.steps):
            now["driven"] = move[1]
            if move[0] >= 0:
                now["action"], now["why"] = move[0], Why.DRIVEN
        if self.world.dynamics is None:
            self._take_from_feed(steps, episodes)
        elif not self.failure:
            self.learner.advance(log, steps, min(episodes, LOG_EPISODES))
            self.history.add(log.returns[: self.episodes - before], log.lengths[: self.episodes - before])

    def _take_from_feed(self, steps: int, episodes: int) -> None:
        """The same compiled loop takes each step, from a table into which the outcome has just been written."""
        now, log, task, actions = self.now, self._log, self.learner.task, self.world.n_actions
        ended: list[tuple[float, int]] = []
        try:
            feed = self.feed = self.feed or Feed(self.world, self.settings.seed, self.settings.max_steps)
            feed.forget_before(self.timeline.earliest)
            self.learner.advance(log, 0, 1)
            first_step, first_episode, length = self.steps, self.episodes, int(now["length"])
            for step in range(first_step, first_step + steps):
                state, action = int(now["state"]), int(now["action"])
                seen = feed.outcome(step, first_episode + len(ended), length, state, action)
                pair, length = state * actions + action, length + 1
                task.following[pair], task.reward[pair], task.terminal[pair] = (
                    seen.following,
                    seen.reward,
                    seen.terminal,
                )
                task.starts[0], now["limit"] = seen.next_start, length if seen.truncated else self.settings.max_steps
                self.learner.advance(log, 1, 1)
                if seen.terminal or seen.truncated:
                    ended.append((log.returns[0], length))
                    length = 0
                if len(ended) == episodes or now["halt"]:
                    break
        except UnrepeatableError:
            self.learner.begin_episode(feed.begin(self.episodes))
            self._timeline = None
            self.notice = f"{self.world.name} does not repeat itself from a seed, so the episode starts again."
        except InputError as error:
            self.failure = error
        finally:
            if ended:
                returns, lengths = zip(*ended, strict=True)
                self.history.add(np.array(returns), np.array(lengths))

    def _apply(self, settings: Settings) -> None:
        self.learner.tune(settings, self.settings)
        if settings.gamma != self.settings.gamma:
            self.failure = None
        super()._apply(settings)

    def _capture(self) -> Any:
        return self.learner.words.copy(), self._guided_for

    def _restore(self, captured: Any) -> None:
        self.learner.words[:], self._guided_for = captured
        self.held = None

    def _adopt(self, world: World) -> None:
        self.learner = carried_over(self.learner, self.world, world, self.settings)
        self.held = self.feed = None


def needs_optimal_policy(settings: Settings) -> bool:
    return settings.algorithm.kind == "prediction" and (settings.off_policy or settings.policy == "optimal")


def guide(learner: Learner, world: World, settings: Settings) -> None:
    """Gives a prediction method the optimal policy, if that is what it acts on."""
    if needs_optimal_policy(settings):
        from tdtui.planning.solve import solve

        learner.follow(solve(world, settings.gamma).policy)
