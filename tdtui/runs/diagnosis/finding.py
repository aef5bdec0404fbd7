"""What a diagnosis is made from, and what it says."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdtui.learning.settings import OPTIONS, Settings, as_flags
from tdtui.runs.history import MOST_KEPT
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.world import World

PATIENCE = 20
"""Episodes to wait before calling anything a stall."""
NOT_LEARNED = "Not learned"


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    """In a few words."""
    reason: str
    settings: dict[str, Any] = field(default_factory=dict)
    """The one thing to try. None stands for leaving a setting at its default."""
    verdict: str = NOT_LEARNED
    failed: bool = True
    """False for a remark on a run that did what its method and settings ask."""

    @property
    def advice(self) -> str:
        if not self.settings:
            return ""
        if None in self.settings.values():
            return "Try the default settings."
        words = ["--method", self.settings["method"]] if "method" in self.settings else as_flags(self.settings)
        return f"Try {' '.join(words)}."

    @property
    def text(self) -> str:
        return f"{self.verdict}: {self.cause}. {self.reason} {self.advice}".strip()

    @property
    def brief(self) -> str:
        """One line for the screen, where settings are fields and not flags."""
        return f"{self.verdict}: {self.cause}. {self.advice.replace('--', '')}".strip()

    def as_dict(self) -> dict[str, Any]:
        return {"failed": self.failed, "cause": self.cause, "message": self.text, "try": self.settings}


@dataclass(frozen=True)
class Evidence:
    """A run as it stood at one moment, so that another thread can study it."""

    world: World
    first_world: World
    """Another, once a map has changed by itself."""
    settings: Settings
    table: Floats
    steps: int
    episodes: int
    due: bool
    """Whether it is time to judge it: a run that is still getting better is not failing."""
    settled: bool
    visits: Ints
    endings: Ints
    """Episodes by the state that they ended in."""
    alpha: float = 0.0
    """As it is now, like `epsilon`."""
    epsilon: float = 0.0
    rewarded: bool = True
    cut_off: float = 0.0
    """The share of recent episodes that ran to the step limit."""

    @classmethod
    def of(cls, run: Run) -> "Evidence":
        due = run.reached_target or run.finished or _is_loaded(run) or _stands_still(run)
        common = run.world, run.first_world, run.settings, run.table.copy(), run.steps, run.episodes, due, run.finished
        if not isinstance(run, LearningRun):
            return cls(*common, np.zeros(0, np.int64), np.zeros(0, np.int64))
        _, lowest, highest, _ = run.history.folded
        recent = run.history.lengths[-1_000:]
        return cls(
            *common,
            run.visits.copy(),
            run.endings.copy(),
            0.0 if run.settings.averages else float(run.now["alpha"]),
            float(run.now["epsilon"]),
            bool(lowest.min() < 0 or highest.max() > 0 or run.now["total"]),
            float(np.mean(recent >= run.settings.max_steps)) if len(recent) else 0.0,
        )

    def longer(self, times: int = 10) -> dict[str, Any]:
        """More training, in the unit that ends it."""
        name = "steps" if 0 < self.settings.steps <= self.steps else "episodes"
        return {name: min(times * self.settings[name], MOST_KEPT if name == "episodes" else int(OPTIONS[name].high))}

    @property
    def random_world(self) -> bool:
        return not self.world.exact or not self.world.tables.deterministic or bool(self.world.tables.noise.any())


def _is_loaded(run: Run) -> bool:
    table = run.table[~run.world.terminal]
    return not run.steps and bool((np.isfinite(table) & (table != run.settings.q0)).any())


def _stands_still(run: Run) -> bool:
    """Half way to its target, with a greedy return that has not moved in the last third of its training."""
    recent = [mark.greedy_return for mark in run.marks if mark.episode >= run.episodes * 2 / 3]
    still = len(recent) >= 5 and None not in recent and len(set(recent)) == 1
    return still and run.episodes >= PATIENCE and run.progress >= 0.5
