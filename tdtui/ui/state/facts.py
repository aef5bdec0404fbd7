"""The exact answers that stand beside a run on screen. Other threads work them out from copies, and hand them over."""

import gc
import time
import weakref
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdtui.figures.run_panels import greedy_episode
from tdtui.learning.settings import Settings
from tdtui.planning.score import Score
from tdtui.runs.diagnosis import Diagnosis, Evidence, diagnose
from tdtui.runs.playback import Playback
from tdtui.runs.run import Mark, Run
from tdtui.runs.scoring import score_of
from tdtui.ui.state.background import Later, libraries_loaded
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.world import World

if TYPE_CHECKING:
    from tdtui.runs.truth import Truth

LARGE = 10_000
EDIT_PAUSE = 0.7
"""Edits to a large map come in runs, and solving each would only delay the last."""
SCORE_SECONDS = 0.3
"""A run that is training is scored this often. Each time takes the interpreter from the keys for a moment."""


class Optimum(NamedTuple):
    best: float
    by_state: Floats


class Facts:
    def __init__(self, run: Run, notify: Callable[[], None]) -> None:
        self.run = run
        self.optimum: Optimum | None = None
        self.truth: Truth | None = None
        self.score: Score | None = None
        """It may be a moment behind a run that is training."""
        self.diagnosis: Diagnosis | None = None
        self.path: Playback | None = None
        """A whole greedy episode."""
        self.settled = False
        """Whether all of these are up to date."""
        self._engine: Later[None] = Later(notify)
        self._optimum: Later[Optimum] = Later(notify)
        self._truth: Later[Truth] = Later(notify)
        self._score: Later[Score] = Later(notify)
        self._diagnosis: Later[Diagnosis | None] = Later(notify)
        self._path: Later[Playback] = Later(notify)
        self._marks: Later[dict[Mark, float]] = Later(notify)
        self._scored_at = 0.0
        self._errors: dict[Mark, float] = {}
        self._errors_from: Truth | None = None
        self._world, self._world_since = weakref.ref(run.world), 0.0

    @property
    def best(self) -> float | None:
        return self.optimum and self.optimum.best

    @property
    def no_truth(self) -> str:
        """Why there is no truth to show."""
        if not self.run.world.exact:
            return "No exact answer: this world's dynamics are not known."
        error = self._optimum.error or self._truth.error
        return f"No exact answer: {error}" if error else "Working out the exact answer…"

    @property
    def pausing(self) -> bool:
        return self.run.world.n_states > LARGE and time.monotonic() < self._world_since + EDIT_PAUSE

    def refresh(self, running: bool, wanted: Collection[str] = ()) -> None:
        """Takes in what has been worked out, and asks for what is missing. `wanted` names what is on screen."""
        run, world = self.run, self.run.world
        if self._world() is not world:
            # Weak, so that an answer that is out of date does not keep its world in memory.
            self._world, self._world_since = weakref.ref(world), time.monotonic()
        self._engine.collect()
        if not (run.ready and libraries_loaded.is_set()):
            self._engine.ask(object(), lambda: partial(_prepare, run))
        known = not world.exact or self._refresh_truth()
        now = time.monotonic()
        due = not running or now > self._scored_at + SCORE_SECONDS
        self._scored_at = now if due else self._scored_at
        self.settled = self._refresh_score(running, due) and known and run.ready
        if due and world.exact and run.ready and ("greedy" in wanted or (run.has_actions and world.n_states <= 1000)):
            self._score_marks()
        if "rms" in wanted and (truth := self.truth):
            errors = self._errors if self._errors_from is truth else {}
            self._errors = {mark: errors.get(mark) or float(truth.rms(mark.table)) for mark in run.marks}
            self._errors_from = truth
        if "advice" in wanted:
            self._refresh_advice(running)
        self._path.collect()
        if due and "paths" in wanted and run.ready:
            self.settled &= self._path.ask((self._world, run.revision), lambda: partial(greedy_episode, run.copy()))
        self.path = self._path.value if self._path.value and self._path.value.world is world else None

    def _refresh_advice(self, running: bool) -> None:
        """While a run trains, it is looked at each time its steps have doubled."""
        run, score = self.run, None if running else self.score
        key = self._world, running, run.steps.bit_length() if running else run.revision
        asking = self.settled or (running and not self._optimum.busy)
        known = asking and self._diagnosis.ask(key, lambda: partial(diagnose, Evidence.of(run), score))
        if known or not running:
            self.diagnosis = self._diagnosis.value if known else None
        self.settled &= known

    def _refresh_truth(self) -> bool:
        world, settings = self.run.world, self.run.settings
        self.optimum = self.truth = None
        # The two take turns: on a large map each needs much memory.
        if self._optimum.key is not self._world and (self._truth.busy or self.pausing):
            return False
        if not self._optimum.ask(self._world, lambda: partial(_optimum, world, settings.max_steps)):
            return False
        self.optimum = self._optimum.value
        if known := self._truth.ask((self._world, settings.aim), lambda: partial(_truth, world, settings)):
            self.truth = self._truth.value
        return known

    def _refresh_score(self, running: bool, due: bool) -> bool:
        run, world, current = self.run, self.run.world, due
        self._score.collect()
        # Sampling a score steps Python code, which would halve the speed of training.
        if due and run.ready and run.has_policy and (world.exact or (world.can_open and run.steps and not running)):
            current = self._score.ask(
                (self._world, run.revision), lambda: partial(score_of, world, run.table.copy(), run.settings)
            )
        asked = self._score.key
        usable = isinstance(asked, tuple) and asked[0] is self._world and (world.exact or asked[1] == run.revision)
        self.score = self._score.value if usable else None
        return current

    def _score_marks(self) -> None:
        run = self.run
        self._marks.collect()
        for mark, greedy_return in (self._marks.value or {}).items():
            mark.greedy_return = greedy_return
        if waiting := [mark for mark in run.marks if mark.greedy_return is None]:
            self._marks.ask(waiting, lambda: partial(_greedy_returns, run.world, run.settings, waiting))

    def curve(self, name: str) -> tuple[Floats, Floats]:
        """The greedy return or the RMS error at each mark so far, and now."""
        run = self.run
        points: dict[int, float] = {}
        if name == "greedy":
            points = {mark.episode: mark.greedy_return for mark in run.marks if mark.greedy_return is not None}
            if self.score and self.settled:
                points[run.episodes] = self.score.greedy_return
        elif self.truth is not None:
            points = {mark.episode: error for mark, error in self._errors.items()}
            points[run.episodes] = float(self.truth.rms(run.table))
        return np.array(list(points), np.float64), np.array(list(points.values()), np.float64)


def _prepare(run: Run) -> None:
    run.prepare()
    gc.freeze()


def _optimum(world: World, limit: int) -> Optimum:
    from tdtui.planning.optimum import optimal_return, optimal_returns

    return Optimum(optimal_return(world, limit), optimal_returns(world, limit))


def _truth(world: World, settings: Settings) -> "Truth":
    from tdtui.runs.truth import truth

    return truth(world, settings)


def _greedy_returns(world: World, settings: Settings, marks: list[Mark]) -> dict[Mark, float]:
    return {mark: score_of(world, mark.table, settings).greedy_return for mark in marks}
