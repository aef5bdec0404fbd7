"""What a map shows in each state: a number, the arrows, and the scale of the colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdtui.base.vocabulary import OVERLAYS
from tdtui.runs.last_step import has_traces, traces
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.runs.scoring import action_values
from tdtui.runs.truth import Truth
from tdtui.worlds.dynamics import Flags, Floats, Ints

NEED_TRUTH = ("exact", "error", "wrong")
_MEANINGS = {"visits": "visits", "traces": "trace", "exact": "exact value", "error": "estimate − exact"}
_BLANKS = {"traces": "no trace", "exact": "no exact value", "error": "no exact value"}
_TITLES = {"visits": "Visits", "traces": "Traces", "exact": "Exact values", "error": "Errors", "plain": "Map"}


@dataclass(frozen=True)
class Overlay:
    """Each array has a row for each of the states that were asked for, in their order."""

    name: str
    values: Floats
    shown: Flags
    """Whether the state has anything to show: it is no wall or end, and it has been visited."""
    unlearned: Flags
    """Visited, but with every value as it began."""
    q: Floats | None
    """The action values, where there are any. Minus infinity for an action that is not allowed."""
    arrows: Flags | None
    """The actions to point out, ties included."""
    wrong: Flags
    """Where an arrow is not an optimal action. Only the overlay `wrong` works this out."""

    @property
    def meaning(self) -> str:
        """What the numbers are, for a legend."""
        return _MEANINGS.get(self.name, "state value")

    @property
    def colour_meaning(self) -> str:
        return "Size of the error" if self.name == "error" else self.meaning.capitalize()

    @property
    def blank_meaning(self) -> str:
        """Why a state that the agent can act in shows nothing."""
        return _BLANKS.get(self.name, "not visited")

    @property
    def title(self) -> str:
        values = _TITLES.get(self.name, "State values")
        return (
            values if self.arrows is None else f"{values} and {'optimal' if self.name == 'exact' else 'greedy'} actions"
        )

    @property
    def logarithmic(self) -> bool:
        return self.name == "visits"

    @property
    def by_action(self) -> bool:
        """Whether a table of it has a column for each action."""
        return self.q is not None and self.name in ("policy", "actions", "exact")

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The values at the two ends of the colours. An error is coloured by its size."""
        sizes = self.sizes[self.shown]
        return (float(sizes.min()), float(sizes.max())) if len(sizes) else (0.0, 0.0)

    @cached_property
    def heat(self) -> Floats:
        """How far along the scale each state is, from 0 to 1. Visits are on a logarithmic one."""
        squash: Any = np.log1p if self.logarithmic else np.asarray
        low, high = squash(self.scale)
        return (squash(np.where(self.shown, self.sizes, self.scale[0])) - low) / (high - low or np.inf)

    @property
    def sizes(self) -> Floats:
        return np.abs(self.values) if self.name == "error" else self.values


def overlay_names(run: Run) -> list[str]:
    """The overlays that this run has, the most telling first."""
    left_out: set[str] = set()
    if run.settings.algorithm.kind == "prediction":
        left_out |= {"policy", "actions"}
    if "policy" in run.settings.names():
        left_out.add("wrong")
    if run.visits is None:
        left_out.add("visits")
    if not has_traces(run):
        left_out.add("traces")
    if not run.world.exact:
        left_out.update(NEED_TRUTH)
    names = [name for name in OVERLAYS if name not in left_out]
    return names if run.has_actions else sorted(names, key=lambda name: name != "values")


def overlay_of(run: Run, name: str, states: Sequence[int] | Ints, truth: Truth | None = None) -> Overlay:
    """It costs no more on a large map than on a small one. Without `truth`, those of NEED_TRUTH show nothing."""
    at = np.asarray(states, np.int64)
    nowhere: Flags = np.zeros(len(at), np.bool_)
    table = run.table[at]
    moved = ((table != run.settings.q0) & np.isfinite(table)).any(1)
    visits = np.zeros(len(at)) if run.visits is None else run.visits[at].sum(1).astype(np.float64)
    shown = ~nowhere if run.visits is None else moved | (visits > 0)
    q, arrows = _choices(run, at)
    values, wrong = q.max(1) if run.has_actions and q is not None else table[:, 0], nowhere

    if name == "visits":
        values, arrows = visits, None
    elif name == "traces" and isinstance(run, LearningRun):
        values, arrows = traces(run)[at], None
        shown = values > 0
    elif name == "plain" or (name in NEED_TRUTH and truth is None):
        shown = nowhere
    elif truth is not None and name in ("exact", "error"):
        exact, shown = truth.table[at].max(1), truth.counted[at].any(1)
        values = exact if name == "exact" else values - np.where(shown, exact, 0)
        arrows = truth.optimal[at] if truth.optimal is not None and name == "exact" else None
        if name == "exact" and q is not None:
            q = action_values(run.world, truth.table, run.settings)[at]
    elif truth is not None and truth.optimal is not None and arrows is not None and name == "wrong":
        wrong = np.any(arrows & ~truth.optimal[at], 1)
    shown = shown & ~run.world.terminal[at] & np.isfinite(values)
    unlearned = ~moved if name == "policy" and run.has_actions else nowhere
    return Overlay(name, values, shown, unlearned, q, arrows, wrong & shown)


def _choices(run: Run, at: Ints) -> tuple[Floats | None, Flags | None]:
    """The action values of these states, and the actions that the method would take in them."""
    if run.has_actions:
        q = run.table[at]
        return q, q == q.max(1, keepdims=True)
    if run.unit == "sweep" and run.steps:
        planner: Any = run
        return run.q[at].round(10), planner.arrows[at]
    return None, None
