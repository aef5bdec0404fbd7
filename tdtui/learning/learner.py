"""An agent's memory, set up for a method, and the way into the compiled loop."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdtui.learning import chance
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.learning.state import CHANGE, GO_ON, MEMO, NO_MARKS, NOW, PACKED, REPORT, Agent, Halt, Log, Series, Task
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints
from tdtui.worlds.world import World

FOREVER = 2**62
SMALLEST_RATE = 1e-30
"""Decay stops here, short of the subnormal numbers that processors are slow at."""
WINDOW_RULES = ("n_step_sarsa", "n_step_q", "monte_carlo")
TRACE_RULES = ("sarsa_lambda", "q_lambda")

_loops: dict[tuple[str, bool, bool], Callable[..., None]] = {}
_compiling = threading.Lock()


class Learner:
    """All of an agent's state lies in `words`, so that copying or restoring it is one operation."""

    def __init__(self, world: World, settings: Settings) -> None:
        self.key = _loop_key(settings)
        self.rule, _, self.predicts = self.key
        self.shape = (world.n_states, 1 if self.predicts else world.n_actions)
        self.task = Task.of(world.dynamics or _blank_dynamics(world))
        self._allocate(world, settings)

        agent, now = self.agent, self.agent.now
        agent.choices[:] = world.n_actions if world.dynamics is None else world.dynamics.choices
        now["actions"], now["columns"], now["limit"] = world.n_actions, self.shape[1], settings.max_steps
        now["action"] = now["driven"] = -1
        now["n"] = FOREVER if self.rule == "monte_carlo" else settings.n
        now["first_visit"] = self.rule == "monte_carlo" and settings.visits == "first"
        now["sample_mean"] = settings.averages
        now["off_policy"], now["random_target"] = settings.off_policy, settings.policy == "random"
        streams, states = self.beginnings(settings.seed, 1)
        now["stream"], now["rule_stream"], now["state"] = streams[0], chance.mix(streams)[0], states[0]
        self.tune(settings)
        self.load(np.where(world.terminal[:, None], 0.0, np.full(self.shape, settings.q0)))
        if self.predicts:
            self.follow(None)

    def _allocate(self, world: World, settings: Settings) -> None:
        states, entries = world.n_states, self.shape[0] * self.shape[1]
        memos, changes = 0, 1
        if self.rule in WINDOW_RULES:
            changes = settings.max_steps if self.rule == "monte_carlo" else min(settings.n, settings.max_steps)
            memos = 1 << (changes - 1).bit_length()
        elif self.rule in TRACE_RULES:
            memos = changes = min(entries, settings.max_steps)
        elif self.rule == "dyna_q":
            memos, changes = entries, int(OPTIONS["planning"].high) + 1
        elif self.rule == "batch_td0":
            memos, changes = min(states * (states + 1), max(200_000, 16 * states)), states
        layout: list[tuple[DTypeLike, int]] = [
            (NOW, 1),
            (REPORT, 1),
            (np.float64, entries),
            (np.int64, entries),
            (np.float64, states),
            (np.float64, states),
            (np.int32, states),
            (np.int64, states),
            (np.int32, states),
            (np.float64, 2 * entries if self.rule == "double_q" else 0),
            (np.int64, entries if settings.averages else 0),
            (np.int32, entries if memos else 0),
            (MEMO, memos),
            (CHANGE, changes),
        ]
        ends = np.cumsum([-(-np.dtype(kind).itemsize * count // 8) for kind, count in layout]).tolist()
        self.words = np.zeros(ends[-1], np.int64)
        self._scratch_from = ends[-3]
        views: list[Any] = [
            np.ndarray(count, kind, self.words, 8 * start)
            for (kind, count), start in zip(layout, [0, *ends], strict=False)
        ]
        self.agent = Agent(views[0][0], views[1][0], *views[2:])

    @property
    def table(self) -> Floats:
        return self.agent.q.reshape(self.shape)

    def beginnings(self, seed: int, count: int) -> tuple[NDArray[np.uint64], Ints]:
        """The random stream and the first state of `count` seeds in a row."""
        streams, bits, _ = chance.draw(chance.mix(np.arange(count, dtype=np.uint64) + np.uint64(seed)))
        return streams, self.task.starts[np.searchsorted(self.task.start_thresholds, bits)].astype(np.int64)

    def tune(self, settings: Settings, before: Settings | None = None) -> None:
        """Applies the settings that can change during a run. A rate that was not changed keeps its decay so far."""
        now = self.agent.now
        for rate in ("alpha", "epsilon") if settings.explores else ("alpha",):
            made_constant = before is not None and before[f"{rate}_decay"] < settings[f"{rate}_decay"] == 1
            if before is None or before[rate] != settings[rate] or made_constant:
                now[rate] = settings[rate]
            now[f"{rate}_decay"] = settings[f"{rate}_decay"]
            now[f"{rate}_min"] = min(now[rate], max(settings[f"{rate}_min"], SMALLEST_RATE))
        now["gamma"], now["lambda_"], now["planning"] = settings.gamma, settings.lambda_, settings.planning
        now["accumulating"] = settings.traces == "accumulating"

    def load(self, table: Floats) -> None:
        self.table[:] = table
        if len(self.agent.twins):
            self.agent.twins[:] = np.repeat(self.agent.q, 2)
        self.rank()

    def rank(self) -> None:
        """Works out each state's best value and actions, which the loop then keeps up to date."""
        if self.predicts:
            return
        offered = np.where(self._offered(), self.table, -np.inf)
        self.agent.best[:] = self.agent.rival[:] = offered.max(1)
        self._favour(offered == self.agent.best[:, None])

    def follow(self, policy: Ints | None) -> None:
        """Fixes how a prediction method acts: by an action for each state, or at random."""
        if policy is None:
            self._favour(self._offered())
        else:
            self.agent.ties[:], self.agent.favourites[:] = 1, policy

    def _offered(self) -> Flags:
        return np.arange(self.agent.now["actions"]) < self.agent.choices[:, None]

    def _favour(self, actions: Flags) -> None:
        self.agent.ties[:] = actions.sum(1)
        packed = actions[:, :PACKED]
        self.agent.favourites[:] = (packed * np.arange(packed.shape[1]) << 4 * (packed.cumsum(1) - packed)).sum(1)

    def recall(self, memos: Any, remembered: int) -> None:
        """Puts back what the rule keeps between steps."""
        self.agent.memory[: len(memos)] = memos
        self.agent.now["remembered"] = remembered
        if self.rule not in WINDOW_RULES:
            np.maximum.at(self.agent.place, memos["entry"], np.arange(1, len(memos) + 1, dtype=np.int32))

    def begin_episode(self, state: int) -> None:
        """Abandons the episode under way."""
        now = self.agent.now
        now["state"], now["action"], now["driven"], now["length"], now["total"] = state, -1, -1, 0, 0.0
        if self.rule in WINDOW_RULES + TRACE_RULES:
            now["remembered"] = 0
            self.agent.place[:] = 0

    @property
    def problem(self) -> str:
        """Why the loop will not go on, if it will not."""
        now = self.agent.now
        if now["halt"] == Halt.MEMORY_FULL:
            return f"The batch is full: it holds {len(self.agent.memory):,} different transitions."
        if now["halt"] == Halt.DIVERGED:
            remedy = "use replacing traces" if now["accumulating"] else "raise epsilon"
            return f"The values diverged at step {now['steps']:,}. Lower alpha, or {remedy}."
        return ""

    @property
    def compiled(self) -> bool:
        return self.key in _loops

    def compile(self) -> Callable[..., None]:
        if self.key not in _loops:
            with _compiling:
                if self.key not in _loops:
                    from tdtui.base.compiled import entry_point
                    from tdtui.learning.loop import build

                    _loops[self.key] = entry_point(build(*self.key), self.task, self.agent, new_log(1), GO_ON, 0, 0)
        return _loops[self.key]

    def advance(self, log: Log, steps: int, episodes: int) -> None:
        """Takes up to `steps` steps, stopping early once `episodes` have ended. `log` must have room for them."""
        self.compile()(self.task, self.agent, log, GO_ON, steps, episodes)

    def run_seeds(self, log: Log, seed: int, runs: int, episodes: int) -> int:
        """Trains this untrained agent afresh for each of `runs` seeds. Returns the steps taken."""
        steps = np.zeros(runs, np.int64)
        series = Series(self.words, self.words[: self._scratch_from].copy(), *self.beginnings(seed, runs), steps)
        self.compile()(self.task, self.agent, log, series, FOREVER, episodes)
        return int(steps.sum())


def _loop_key(settings: Settings) -> tuple[str, bool, bool]:
    method = settings.algorithm
    rule = "batch_td0" if settings.batch and method.rule == "td0" else method.rule
    return rule, method.looks_ahead, method.kind == "prediction"


def is_compiled(settings: Settings) -> bool:
    return _loop_key(settings) in _loops


def new_log(episodes: int) -> Log:
    return Log(np.zeros(episodes), np.zeros(episodes, np.int32), NO_MARKS, np.zeros(0), np.zeros(1, np.uint8))


def _blank_dynamics(world: World) -> Dynamics:
    """Room for one outcome of each pair, to be filled in from the environment just before each step."""
    pairs = world.n_states * world.n_actions
    ones, start = np.ones(pairs, np.int32), np.arange(world.n_states) == 0
    return Dynamics.of(ones, np.zeros(pairs), ones, np.zeros(pairs), np.zeros(pairs), start)
