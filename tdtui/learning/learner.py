"""An agent in a world: the way into the compiled loop."""

from collections.abc import Callable
from copy import copy

import numpy as np
from numpy.typing import NDArray

from tdtui.base.kernel import Kernel
from tdtui.learning import chance
from tdtui.learning.loop import train
from tdtui.learning.mind import Mind
from tdtui.learning.routine import RuleError
from tdtui.learning.settings import Settings
from tdtui.learning.state import FOREVER, ORDER, TOO_LARGE, Halt, Log, Series, Task, new_log
from tdtui.worlds.dynamics import Ints, to_thresholds
from tdtui.worlds.world import World

LOG_EPISODES = 1 << 15


class Learner(Mind):
    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(settings, world.allowed, world.terminal)
        self.log, self.order = new_log(LOG_EPISODES), np.zeros(1, ORDER)[0]
        self.fit(world, settings)
        streams, states = self.beginnings(settings.seed, 1)
        self.now["stream"], self.now["rule_stream"], self.now["state"] = streams[0], chance.mix(streams)[0], states[0]

    def fit(self, world: World, settings: Settings) -> None:
        """Takes up a world with the same states and actions as before, or a user's rule that has been edited."""
        self.world, self.method, self.task = world, settings.algorithm, task_of(world, settings.exploring_starts)
        self.now["needs_an_end"] = bool(world.recording) and self.method.span == "episode"
        self._loop: Kernel | None = None

    def copy(self, settings: Settings) -> "Learner":
        twin = copy(self)
        twin._allocate(settings, *self.preferences.shape)
        twin.restore(self.in_use())
        twin.log, twin.order, twin._loop = new_log(LOG_EPISODES), np.zeros(1, ORDER)[0], None
        if self.task.fed:
            twin.task = task_of(self.world)
        return twin

    def _kernel(self, log: Log, series: Series) -> Kernel:
        method = self.method
        uses = self.agent.uses._replace(next_action=method.looks_ahead)
        agent = self.agent._replace(uses=uses, outside=method.own.handle(self.agent) if method.own else ())
        return Kernel(train, method.rule, self.task, agent, log, series, self.order)

    @property
    def compiled(self) -> bool:
        return (not self.method.own or self.method.own.prepared) and self._bound().compiled

    def _bound(self) -> Kernel:
        self._loop = self._loop or self._kernel(self.log, Series())
        return self._loop

    def compile(self) -> Callable[[], None]:
        """The loop, which goes as far as `order` says."""
        if self.method.own:
            self.method.own.prepare()
        return self._bound().compile()

    def beginnings(self, seed: int, count: int) -> tuple[NDArray[np.uint64], Ints]:
        """The random stream and the first state of `count` seeds in a row."""
        streams, bits, _ = chance.draw(chance.mix(np.arange(count, dtype=np.uint64) + np.uint64(seed)))
        return streams, self.task.starts[np.searchsorted(self.task.start_thresholds, bits)].astype(np.int64)

    def advance(self, steps: int, episodes: int) -> None:
        """Takes up to `steps` steps, stopping early once `episodes` have ended, or as many as `log` has room for."""
        loop, order = self.compile(), self.order
        order["steps"], order["episodes"], order["watch"] = steps, min(episodes, LOG_EPISODES), True
        loop()

    def run_seeds(self, log: Log, seed: int, runs: int, episodes: int) -> int:
        """Trains this untrained agent afresh for each of `runs` seeds. Returns the steps taken."""
        if self.method.own:
            self.method.own.prepare()
        steps, order = np.zeros(runs, np.int64), self.order
        order["steps"], order["episodes"], order["watch"] = FOREVER, episodes, False
        self._kernel(log, Series(self.words, self.blank(), *self.beginnings(seed, runs), steps))()
        self.check_own_rule()
        return int(steps.sum())

    def check_own_rule(self) -> None:
        """Raises what has gone wrong in a user's rule, which leaves the agent in the middle of a step."""
        if own := self.method.own:
            if self.now["halt"] == Halt.RULE_FAILED:
                raise own.failure(self.agent)
            sound = (np.abs(self.table) < TOO_LARGE).sum(1) == self.agent.ranks["choices"]
            if self.now["halt"] == Halt.DIVERGED or not sound.all():
                error = RuleError(
                    f"{own.name} made the values diverge by step {self.now['steps']:,}, or gave one to an action that "
                    "is not allowed. Look for a wrong sign, or lower alpha."
                )
                error.in_last_step = bool(self.now["halt"])
                raise error

    @property
    def problem(self) -> str:
        """Why the loop will not go on, if it will not."""
        now = self.now
        if not now["halt"]:
            return ""
        if now["halt"] == Halt.MEMORY_FULL:
            return f"The batch is full: it holds {len(self.agent.memory):,} different transitions."
        remedies = {"traces_accumulating": ", or use replacing traces", "off_policy": ", or raise epsilon"}
        remedy = next((words for name, words in remedies.items() if now[name]), "")
        return f"The values diverged at step {now['steps']:,}. Lower alpha{remedy}."


def task_of(world: World, exploring_starts: bool = False) -> Task:
    def one(kind: type) -> Ints:
        return np.zeros(1, kind)

    if not world.exact:
        starts, sure = one(np.int32), np.full(1, 2**32 - 1, np.uint32)
        outcome = one(np.int32), sure, np.zeros(1), np.zeros(1, np.uint8)
        return Task(starts, *outcome, np.zeros(0), starts, sure, branching=1, fed=1, certain=False)
    tables = world.tables
    start = ~world.terminal / np.count_nonzero(~world.terminal) if exploring_starts else tables.start
    starts = np.flatnonzero(start).astype(np.int32)
    start_thresholds = to_thresholds(np.cumsum(start[starts]))
    start_thresholds[-1] = 2**32 - 1
    return Task(
        tables.first,
        tables.next_state,
        start_thresholds if tables.deterministic else tables.thresholds,
        tables.reward,
        tables.terminal.view(np.uint8),
        tables.noise if tables.noise.any() else np.zeros(0),
        starts,
        start_thresholds,
        branching=int(not tables.deterministic),
        fed=0,
        certain=tables.deterministic and not tables.noise.any(),
    )
