"""What there is to say of a table from elsewhere: its score, its distance from the exact values, and any misreading."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from tdtui.base.plottable import Plottable
from tdtui.learning.settings import Settings
from tdtui.planning.model import model_of
from tdtui.planning.optimum import LARGE, optimal_return
from tdtui.planning.score import Score, score_policy
from tdtui.planning.solve import UnboundedError, finishing_policy, solve
from tdtui.planning.ties import among
from tdtui.runs.misreading import misreading
from tdtui.runs.scoring import falls_short, score_table
from tdtui.runs.storage.tables import Table
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World

GAMMAS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1.0)
LOOSE_FIT = 0.25
"""Values that are on average further than this share of their size from the exact ones fit no gamma."""


@dataclass(frozen=True, kw_only=True)
class Scored(Score, Plottable):
    world: World = field(repr=False, compare=False)
    q: Floats = field(repr=False, compare=False)
    """The action values that it acts on."""
    optimal_return: float | None = None
    kind: str = "q"
    best_gamma: float | None = None
    """The discount whose optimal values are nearest, over the states that the greedy policy visits."""
    fits: bool = False
    """Whether they are near enough for that to mean something."""
    gamma: float | None = None
    """The discount of the exact values that the next three compare it with."""
    rms_error: float | None = None
    largest_error: float | None = None
    optimal_actions: float | None = None
    """The share of reachable states in which its greedy action is a best one."""
    note: str = ""
    hint: str = ""
    """Another reading of the table that scores far better, if there is one."""

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().as_dict().items() if key not in ("world", "q")}


def assess(world: World, table: Table, settings: Settings, gamma: float | None = None) -> Scored:
    """`settings` has the step limit and the world's own discount. `gamma` is the table's, if the user knows it."""
    limit = settings.max_steps
    if not world.exact:
        q = table.q(world, settings.gamma)
        return Scored(**vars(score_table(world, q, limit)), kind=table.kind, note=table.note, world=world, q=q)

    model, optimum = model_of(world.tables), optimal_return(world, limit)
    best_gamma, fits = _best_gamma(world, table, settings.gamma) if table.kind in ("q", "v") else (None, False)
    if gamma is None:
        gamma = best_gamma if fits and best_gamma is not None else settings.gamma
    q = table.q(world, gamma)
    if table.kind == "v":
        policy = finishing_policy(model, q, gamma)
        score = score_policy(world, policy, limit)
    else:
        policy, score = among(world.allowed, q).argmax(1), score_table(world, q, limit)
    scored = Scored(
        **vars(score),
        optimal_return=optimum,
        kind=table.kind,
        best_gamma=best_gamma,
        fits=fits,
        note=table.note,
        world=world,
        q=q,
    )
    try:
        exact = solve(world, gamma)
    except UnboundedError:
        return scored
    live = model.reachable & ~world.terminal
    scored = replace(scored, gamma=gamma, optimal_actions=float(exact.optimal[live, policy[live]].mean()))
    if table.kind in ("q", "v"):
        truth = exact.q if table.kind == "q" else exact.v[:, None]
        compared = table.present & live[:, None] & np.isfinite(truth) & np.isfinite(table.values)
        if len(errors := np.abs(table.values[compared] - truth[compared])):
            scored = replace(scored, rms_error=float(np.sqrt(np.mean(errors**2))), largest_error=float(errors.max()))
    if falls_short(world, score.greedy_return, optimum):
        scored = replace(scored, hint=misreading(world, table, gamma, limit, optimum - score.greedy_return))
    return scored


def _best_gamma(world: World, table: Table, usual: float) -> tuple[float | None, bool]:
    """A table is at its most accurate where its greedy policy goes, so only those states' values are fitted."""
    model, states = model_of(world.tables), np.arange(world.n_states)
    q = table.q(world, usual)
    policy, values = q.argmax(1), table.values[:, 0] if table.kind == "v" else q.max(1)
    fitted = model.visited(model.soft(policy)) & table.present.any(1) & np.isfinite(values)
    if table.kind == "v":
        fitted = model.reachable & table.present[:, 0] & np.isfinite(values)
    size = np.abs(values[fitted]).sum()
    if not size:
        return None, False

    def misfit(gamma: float) -> float:
        return float(np.abs(_optimal_values(world, gamma)[fitted] - values[fitted]).sum() / size)

    if len(world.tables.next_state) > LARGE:
        # Too large to solve again and again. Each value should be its reward, plus gamma times what follows.
        ahead = model.expect(np.where(np.isfinite(values), values, 0))[states, policy]
        best = _slope((values - model.reward[states, policy]), ahead, fitted, usual)
    else:
        misfits = [misfit(gamma) for gamma in GAMMAS]
        if max(misfits) - min(misfits) < 1e-9:
            return None, False
        at = int(np.argmin(misfits))
        around = GAMMAS[max(at - 1, 0)], GAMMAS[min(at + 1, len(GAMMAS) - 1)]
        best = GAMMAS[at]
        if misfits[at] > 1e-6:
            from scipy.optimize import minimize_scalar

            tolerance = {"xatol": (around[1] - around[0]) / 500}
            best = min(best, _rounded(minimize_scalar(misfit, bounds=around, options=tolerance).x), key=misfit)
    return best, misfit(best) < LOOSE_FIT


def _slope(rises: Floats, runs: Floats, counted: Flags, otherwise: float) -> float:
    counted = counted & (runs != 0)
    return _rounded(float(np.median(rises[counted] / runs[counted]).clip(0, 1))) if counted.any() else otherwise


def _rounded(gamma: float) -> float:
    """To two digits of its distance from 1."""
    return round(1 - float(f"{1 - gamma:.2g}"), 6)


@lru_cache(maxsize=64)
def _optimal_values(world: World, gamma: float) -> Floats:
    try:
        return solve(world, gamma).v.clip(-1e100)
    except UnboundedError:
        return np.full(world.n_states, 1e100)
