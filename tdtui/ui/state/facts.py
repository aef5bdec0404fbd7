"""The exact answers that stand beside a run on screen. They arrive in the background."""

import gc
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdtui.planning.score import Score
from tdtui.runs.diagnosis import goal_reachable
from tdtui.runs.run import Mark, Run
from tdtui.runs.scoring import score_of
from tdtui.ui.state.background import Later, libraries_loaded
from tdtui.worlds.dynamics import Floats

if TYPE_CHECKING:
    from tdtui.runs.truth import Truth

LARGE = 10_000


class Optimum(NamedTuple):
    best: float
    by_state: Floats
    goal_reachable: bool


class Facts:
    def __init__(self, run: Run, notify: Callable[[], None]) -> None:
        self.run = run
        self._engine: Later[None] = Later(notify)
        self._optimum: Later[Optimum | None] = Later(notify)
        self._truth: Later[Truth] = Later(notify)
        self._score: Later[Score] = Later(notify)
        self._marks: Later[None] = Later(notify)
        self._errors: tuple[object, dict[Mark, float]] = (None, {})
        self.optimum: Optimum | None = None
        self.truth: Truth | None = None
        self.score: Score | None = None
        """It may be a moment behind a run that is training."""
        self.settled = False
        """Whether all of these are up to date."""

    @property
    def best(self) -> float | None:
        return self.optimum and self.optimum.best

    @property
    def no_truth(self) -> str:
        """Why there is no truth to show."""
        if self.run.world.dynamics is None:
            return "No exact answer: this world's dynamics are not known."
        return f"No exact answer: {self._truth.error}" if self._truth.error else "Working out the exact answer…"

    def refresh(self, running: bool) -> None:
        run, world, settings = self.run, self.run.world, self.run.settings
        # An answer that is out of date must not keep its world in memory.
        this = weakref.ref(world)

        def prepare() -> None:
            run.prepare()
            gc.freeze()

        def optimum() -> Optimum | None:
            from tdtui.planning.optimum import optimal_return, optimal_returns

            if world.edited and world.n_states > LARGE:
                # Edits come in runs, and solving each would only delay the last.
                time.sleep(0.7)
                if run.world is not world:
                    return None
            limit = settings.max_steps
            return Optimum(optimal_return(world, limit), optimal_returns(world, limit), goal_reachable(world))

        def truth() -> "Truth":
            from tdtui.runs.truth import truth

            return truth(world, settings)

        def score() -> Callable[[], Score]:
            table = run.table.copy()
            return lambda: score_of(world, table, settings)

        if not (run.ready and libraries_loaded.is_set()):
            self._engine.ask(object(), lambda: prepare)
        self.optimum = self.truth = None
        self.settled = run.ready
        if world.dynamics is not None:
            # The two take turns: on a large map each needs much memory.
            if self._optimum.key is this or (not self._truth.busy and self._optimum.ask(this, lambda: optimum)):
                self.optimum = self._optimum.value
            known = self.optimum is not None and self._truth.ask((this, settings.aim), lambda: truth)
            self.truth = self._truth.value if known else None
            self.settled &= known
        # Sampling a score steps Python code, which would halve the speed of training.
        sampled = world.dynamics is None
        if run.ready and run.has_policy and not (sampled and (running or world.make_env is None or not run.steps)):
            self.settled &= self._score.ask((this, run.revision), score)
        asked = self._score.key
        current = isinstance(asked, tuple) and asked[0] is this and not (sampled and asked[1] != run.revision)
        self.score = self._score.value if current else None

    def curve(self, name: str) -> tuple[Floats, Floats]:
        """The greedy return or the RMS error at each mark so far, and now."""
        run = self.run
        now: float | None
        if name == "rms":
            if self.truth is None:
                return np.zeros(0), np.zeros(0)
            known = self._errors[1] if self._errors[0] is self.truth else {}
            errors = {mark: known[mark] if mark in known else float(self.truth.rms(mark.table)) for mark in run.marks}
            self._errors = self.truth, errors
            points, now = {mark.episode: error for mark, error in errors.items()}, float(self.truth.rms(run.table))
        else:
            self.score_marks()
            points = {mark.episode: mark.greedy_return for mark in run.marks if mark.greedy_return is not None}
            now = self.score.greedy_return if self.score and self.settled else None
        if now is not None:
            points[run.episodes] = now
        return np.array(list(points), np.float64), np.array(list(points.values()), np.float64)

    def score_marks(self, when_cheap: bool = False) -> None:
        if when_cheap and (self.run.world.n_states > 1000 or not self.run.has_actions):
            return
        world, settings = self.run.world, self.run.settings
        waiting = [mark for mark in self.run.marks if mark.greedy_return is None]

        def score() -> None:
            for mark in waiting:
                mark.greedy_return = score_of(world, mark.table, settings).greedy_return

        if waiting and self.run.ready and world.dynamics is not None:
            self._marks.ask(object(), lambda: score)
