"""An agent's memory, set up for a method and its settings."""

from collections import namedtuple
from functools import cache, lru_cache
from typing import Any

import numpy as np

from tdtui.base.hints import WIDEST, Fixed
from tdtui.base.kernel import Kernel
from tdtui.learning.exploration import write_chances
from tdtui.learning.memory.layout import Sizes, enter_all
from tdtui.learning.settings import OPTIONS, RATES, Settings
from tdtui.learning.state import CHANGE, FOREVER, PROGRESS, RANK, REPORT, TOO_LARGE, Agent, Uses
from tdtui.worlds.dynamics import Flags, Floats

MOST_CHANGES = 10_001
_USUAL = Settings()


@lru_cache(maxsize=16)
def _as_numbers(settings: Settings) -> dict[str, Any]:
    """The settings as rules see them in `Q.now`: `ties = first` is the flag `ties_first`. Unused ones are as usual."""
    numbers: dict[str, Any] = {}
    used = settings.names()
    for name, option in OPTIONS.items():
        value = (settings if name in used else _USUAL)[name]
        if option.choices:
            numbers |= {f"{name}_{choice}": value == choice for choice in option.choices}
        elif name not in ("episodes", "steps"):
            numbers[{"lambda": "lambda_", **{rate: f"first_{rate}" for rate in RATES}}.get(name, name)] = value
    numbers["rates_fall"] = any(map(settings.falls, RATES))
    if "epsilon" not in used:
        numbers["first_epsilon"] = 0.0
    if settings.algorithm.span == "episode":
        numbers["n"] = FOREVER
    return numbers


def uses_of(settings: Settings) -> Uses:
    method, numbers = settings.algorithm, _as_numbers(settings)
    return Uses(
        predicts=method.kind == "prediction",
        next_action=method.looks_ahead,
        off_policy=settings.off_policy,
        averages=settings.averages,
        weights=numbers["average_weighted"],
        first_tie=numbers["ties_first"],
        epsilon_by_visits=numbers["epsilon_schedule_visits"],
        exploring_starts=settings.exploring_starts and method.kind == "control",
    )


NOW = np.dtype(
    [
        *PROGRESS.descr,
        # A person's choice for the action after this one, or -1; whether this step is recorded; its changes.
        *((name, np.int64) for name in ("driven", "watched", "changed")),
        # Whole numbers are quicker to compare. The loop works this out before each stretch of steps.
        ("epsilon_in_bits", np.int64),
        # Whether an episode that is cut off has no return at all, as when its record stops.
        ("needs_an_end", np.int64),
        *((name, np.float64 if type(value) is float else np.int64) for name, value in _as_numbers(_USUAL).items()),
    ]
)


@cache
def _index_type(*names: str) -> Any:
    return namedtuple("Index", names)


class Mind:
    """All that it knows lies in `words`, so that copying or restoring it is one operation."""

    def __init__(self, settings: Settings, allowed: Flags, idle: Flags) -> None:
        """`idle` marks the states that are worth nothing because nothing follows them."""
        self.method, self.predicts = settings.algorithm, settings.algorithm.kind == "prediction"
        self.shape = (len(allowed), 1) if self.predicts else allowed.shape
        self._q0 = settings.q0
        self._allocate(settings, *allowed.shape)
        self.now["action"] = self.now["driven"] = -1
        self.preferences[:] = np.where(allowed, 0.0, -np.inf)
        self.tune(settings)
        self.load(np.where(idle[:, None], 0.0, np.full(self.shape, settings.q0)))

    def _allocate(self, settings: Settings, states: int, actions: int) -> None:
        memory, entries = self.method.memory, self.shape[0] * self.shape[1]
        window = settings.max_steps if self.method.span == "episode" else min(settings.n, settings.max_steps)
        sizes = Sizes(states, entries, window, settings.max_steps)
        fixed, index = states * actions if self.predicts else 0, memory.index(sizes)
        layout: dict[str, tuple[Any, int]] = {
            "now": (NOW, 1),
            "report": (REPORT, 1),
            "ranks": (RANK, states),
            "values": (np.float64, entries),
            "visits": (np.int64, entries),
            "samples": (np.float64, entries if settings.averages else 0),
            "endings": (np.int64, states),
            "preferences": (np.float64, fixed),
            "target_policy": (np.float64, fixed if settings.off_policy else 0),
            "tables": (np.float64, memory.tables * entries),
            **{f"index.{name}": (np.int32, length) for name, length in index.items()},
            # What these last two hold matters only as far as they are in use.
            "memory": (memory.record, memory.capacity(sizes)),
            "changes": (CHANGE, MOST_CHANGES),
        }
        # Each part starts on a line of the processor's cache, of 8 words, so that few rows lie across two.
        ends = np.cumsum([-(-np.dtype(kind).itemsize * count // 64) * 8 for kind, count in layout.values()]).tolist()
        words = np.zeros(ends[-1] + 8, np.int64)
        self.words = words[-words.ctypes.data % 64 // 8 :][: ends[-1]]
        self._memory_from = ends[-3]
        views: dict[str, Any] = {
            name: np.ndarray(count, kind, self.words, 8 * start)
            for (name, (kind, count)), start in zip(layout.items(), [0, *ends], strict=False)
        }
        views["index"] = _index_type(*index)(*(views.pop(f"index.{name}") for name in index))
        views["now"], views["report"] = views["now"][0], views["report"][0]
        views["preferences"] = views["preferences" if self.predicts else "values"]
        way, uses = settings.exploration, uses_of(settings)
        self.agent = Agent(
            **views,
            actions=actions if self.predicts else Fixed(actions),
            uses=uses,
            choose=way.choose,
            chance=way.chance,
            expect=way.expect,
            outside=(),
        )
        self.now, self.table = self.agent.now, self.agent.values.reshape(self.shape)
        self.preferences = self.agent.preferences.reshape(states, actions)

    def tune(self, settings: Settings, before: Settings | None = None) -> None:
        """Applies the settings that can change during a run. A rate that was not changed keeps its fall so far."""
        now, numbers = self.now, _as_numbers(settings)
        for name, value in numbers.items():
            now[name] = value
        for rate in RATES:
            if before is None or before[rate] != settings[rate] or (before.falls(rate) and not settings.falls(rate)):
                now[rate] = numbers[f"first_{rate}"]
        rescheduled = before is None or any(
            before[f"{rate}_schedule"] != settings[f"{rate}_schedule"] for rate in RATES
        )
        if rescheduled or not now["steps"]:
            now["last_episode"], now["last_step"] = max(1, settings.episodes - 1), settings.steps or FOREVER

    def load(self, table: Floats) -> None:
        """Replaces the estimates. An action stays allowed, or not, whatever the table gives for it."""
        self.table[:] = np.where(self.table > -np.inf, np.maximum(table, -TOO_LARGE / 10), -np.inf)
        self.agent.tables[:] = np.repeat(self.agent.values, self.method.memory.tables)
        self.rank()

    def rank(self, states: Any = slice(None)) -> None:
        """Works out each state's best value and actions, which the loop then keeps up to date."""
        ranks, preferences = self.agent.ranks, self.preferences[states]
        ranks["best"][states] = best = preferences.max(1)
        tied = preferences == best[:, None]
        ranks["ties"][states], ranks["choices"][states] = tied.sum(1), (preferences > -np.inf).sum(1)
        actions, start = np.arange(tied.shape[1]), tied.argmax(1) // WIDEST * WIDEST
        bits = (tied & (actions < start[:, None] + WIDEST)) @ (1 << actions % WIDEST)
        ranks["favourites"][states] = start << WIDEST | bits

    def restrict(self, states: Any, allowed: Flags) -> None:
        """Changes which actions some states allow. One that is newly allowed gets the starting value."""
        for table in (self.preferences, *self.own_tables):
            known = table[states]
            first = 0.0 if self.predicts else self._q0
            table[states] = np.where(allowed, np.where(known > -np.inf, known, first), -np.inf)
        self.rank(states)

    def follow(self, preferences: Floats, target_policy: Floats | None = None) -> None:
        """Fixes what a prediction method chooses actions by, and if that differs, the policy that it predicts."""
        self.preferences[:] = preferences
        self.agent.target_policy[:] = () if target_policy is None else target_policy.ravel()
        self.rank()

    def chances(self) -> Floats:
        """Of each action in each state, as it would act now."""
        chances = np.empty(self.preferences.shape)
        Kernel(write_chances, self.agent, chances)()
        return chances

    @property
    def own_tables(self) -> Floats:
        """Those of its memory, such as Double Q's two."""
        return np.moveaxis(self.agent.tables.reshape(*self.shape, self.method.memory.tables), -1, 0)

    @property
    def remembered(self) -> Any:
        """The records of its memory that are in use."""
        return self.agent.memory[: self.now["remembered"]]

    def recall(self, records: Any, count: int) -> None:
        """Replaces them. `count` is more than their number where the memory is a ring that has come round."""
        self.agent.memory[: len(records)], self.now["remembered"] = records, count
        for array in self.agent.index:
            array[:] = 0
        if count and self.method.memory.enter:
            Kernel(enter_all, self.agent, self.method.memory.enter)()

    def begin_episode(self, state: int) -> None:
        """Abandons the episode under way."""
        now = self.now
        now["state"], now["action"], now["driven"], now["length"], now["total"] = state, -1, -1, 0, 0.0
        if not self.method.memory.lasts:
            self.recall(self.remembered[:0], 0)

    def blank(self) -> Any:
        """All that a new agent must be given."""
        return self.words[: self._memory_from].copy()

    def in_use(self) -> tuple[Any, ...]:
        return self.words[: self._memory_from], self.remembered, self.agent.changes[: self.now["changed"]]

    def capture(self) -> tuple[Any, ...]:
        return tuple(part.copy() for part in self.in_use())

    def restore(self, captured: tuple[Any, ...]) -> None:
        for part, array in zip(captured, (self.words, self.agent.memory, self.agent.changes), strict=True):
            array[: len(part)] = part
