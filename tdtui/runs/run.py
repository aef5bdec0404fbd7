"""What every run offers, whether it learns or plans: a target to train to, a table, scores and a saved form."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from tdtui.base.errors import DivergedError, InputError
from tdtui.base.files import PathLike
from tdtui.base.plottable import Plottable
from tdtui.base.text import counted, number
from tdtui.learning.settings import OPTIONS
from tdtui.learning.state import FOREVER
from tdtui.planning.score import Score
from tdtui.runs.archive.saving import pack, write
from tdtui.runs.history import MOST_KEPT
from tdtui.runs.rewindable import Mark, Rewindable, planned_episodes, restart_needed
from tdtui.runs.scoring import action_values, greedy_policy, score_of
from tdtui.worlds.dynamics import Floats, Ints

__all__ = ["Mark", "Run", "restart_needed"]


class Run(Plottable, Rewindable):
    _score: tuple[int, Score] | None = None

    def __repr__(self) -> str:
        return f"<{self.settings.algorithm.title} on {self.world.title}, {counted(self.episodes, self.unit)}>"

    @abstractmethod
    def load_table(self, table: Floats) -> None: ...

    @abstractmethod
    def pack(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """Adds its arrays to those of a saved run, and gives its numbers."""

    @abstractmethod
    def unpack(self, numbers: dict[str, Any], arrays: dict[str, Any]) -> None: ...

    def close(self) -> None:
        """Closes its environment. One is opened again if it trains on."""

    @property
    def reached_target(self) -> bool:
        """Whether it has trained for its episodes, or spent its budget of steps."""
        return self.progress >= 1

    @property
    def progress(self) -> float:
        """The share of the way to the target."""
        return max(self.episodes / self.settings.episodes, self.steps / (self._budget or FOREVER))

    @property
    def _budget(self) -> int:
        return self.settings.steps if "steps" in self.settings.names() else 0

    @property
    def rates(self) -> dict[str, str]:
        """The headline settings as they stand now, to be shown."""
        return {name: number(self.settings[name], 5) for name in self.settings.rates}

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
        """The greedy action in each state. Among ties a learner takes the lowest, and a planner one that finishes."""
        return greedy_policy(self.world, self.table, self.settings)

    @property
    def returns(self) -> Floats:
        return self.history.returns.copy()

    @property
    def lengths(self) -> Ints:
        return self.history.lengths.copy()

    @property
    def has_policy(self) -> bool:
        return self.has_actions or self.world.exact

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

        return optimal_return(self.world, self.settings.max_steps) if self.world.exact else None

    def extend(self, episodes: int | None = None, steps: int | None = None) -> None:
        """Sets the target this much further on. By default, one that has been reached moves as far again."""
        if episodes is None and steps is None:
            if not self.reached_target:
                return
            episodes, steps = self.settings.episodes, self._budget
        episodes = FOREVER if episodes is None else OPTIONS["episodes"].check(episodes)
        steps = OPTIONS["steps"].check(steps or 0)
        most = int(OPTIONS["episodes"].high)
        target = {"episodes": min(self.episodes + episodes, most), "steps": steps and min(self.steps + steps, most)}
        self.change(self.settings.changed(target))

    def train(
        self, episodes: int | None = None, progress: Callable[[int, int], None] | None = None, steps: int | None = None
    ) -> None:
        """Trains for so many more. By default: to the target, or as many again once that is reached."""
        settings, done = self.settings, self.episodes
        self.extend(episodes, steps)
        more, begun = planned_episodes(self.settings) - done, self.steps
        if self.unit == "episode":
            if self.settings.episodes > MOST_KEPT and not self._budget:
                self.change(settings)
                raise InputError(f"without a screen every episode is kept, so the limit is {MOST_KEPT:,} episodes")
            self.history.reserve(min(self.settings.episodes, done + (self._budget or FOREVER), MOST_KEPT))
            if not done:
                self.mark_every = max(1, more // 32)
        while not (self.reached_target or self.problem or self.finished):
            self.toward_target(0.1)
            if progress:
                progress(*((self.episodes - done, more) if more > 0 else (self.steps - begun, self._budget - begun)))
        if self.problem:
            raise self.failure or DivergedError(self.problem)

    def toward_target(self, seconds: float = float("inf"), steps: int = FOREVER) -> None:
        self.advance(
            min(steps, (self._budget or FOREVER) - self.steps), self.settings.episodes - self.episodes, seconds
        )

    def save(self, path: PathLike) -> None:
        write(path, pack(self))
