"""The optimal values and a policy that attains them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tdtui.base.errors import InputError
from tdtui.planning.model import Model, distances, model_of
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints
from tdtui.worlds.world import World

MAX_SWEEPS = 3_000
HASTENING_ROUNDS = 8
PRECISION = 1e-11
ADVICE = "Use a gamma below 1."

_solutions: WeakKeyDictionary[Dynamics, dict[tuple[float, str], "Exact"]] = WeakKeyDictionary()


class UnboundedError(InputError):
    """At gamma 1, the values are not finite."""


@dataclass(frozen=True)
class Exact:
    v: Floats
    """Minus infinity where, at gamma 1, the episode can never be ended."""
    q: Floats
    policy: Ints
    iterations: int
    """Sweeps of value iteration, or rounds of policy iteration."""

    @cached_property
    def optimal(self) -> Flags:
        """States by actions: whether the action is as good as the best."""
        return near_best(self.q, 1e-9)


def near_best(q: Floats, precision: float = PRECISION) -> Flags:
    best = q.max(1, keepdims=True)
    return q >= best - precision * np.abs(best)


def solve(world: World, gamma: float, method: str = "value-iteration") -> Exact:
    """Both methods end in exact policy evaluation, so neither's answer depends on a stopping threshold."""
    known = _solutions.setdefault(world.tables, {})
    if (found := known.get((gamma, method))) is None:
        if len(known) > 3:
            known.clear()
        found = known[gamma, method] = _solve(world, gamma, method)
    return found


def _solve(world: World, gamma: float, method: str) -> Exact:
    model = model_of(world.tables)
    resting = _resting(model) if gamma == 1 else np.zeros(model.shape, np.bool_)
    safe = _safe(model, resting.any(1)) if gamma == 1 else model.allowed
    doomed = ~safe.any(1)
    if (cycle := doomed & model.reachable & ((model.reward > 0) & (model.ending == 0)).any(1)).any():
        raise _rewarding_cycle(world, cycle)
    if (lost := doomed & (model.start > 0)).any():
        raise UnboundedError(
            f"the values of {world.name} are unbounded at gamma 1: from {world.label(int(lost.argmax()))} "
            f"no policy is sure to end the episode, so the costs add up for ever. {ADVICE}"
        )

    sweeps = 0
    if method == "value-iteration":
        values, sweeps = _sweep(model, gamma, np.where(doomed, -np.inf, 0.0))
    else:
        values = np.nan_to_num(model.evaluate(safe / safe.sum(1, keepdims=True).clip(1), gamma))
    q = np.where(safe, model.backup(values, gamma), -np.inf)
    policy = q.argmax(1)
    if gamma == 1:
        # Policy iteration must start from a policy whose values are finite.
        settled = _route(model, near_best(q) & safe, policy, np.zeros_like(doomed))
        rests = resting.any(1) & ~settled
        policy[rests] = resting.argmax(1)[rests]
        _route(model, safe, policy, settled | rests)
    values, q, rounds = improve(model, gamma, policy, safe, resting=resting)
    if (cycle := np.isinf(values) & ~doomed).any():
        raise _rewarding_cycle(world, cycle)

    # Among equally good actions some may only put off the end for ever.
    best = (q >= q.max(1, keepdims=True) - _tolerance(model, values, gamma)[:, None]) & safe
    routed = _route(model, best, policy, np.zeros_like(doomed))
    if (resting.any(1) & routed).any():
        # Dawdling is free here, so look for the quickest of the best.
        cost = -np.outer(routed, np.ones(model.shape[1]))
        improve(model, 1.0, policy, best & routed[:, None], reward=cost, rounds=HASTENING_ROUNDS)
    return Exact(values, np.ascontiguousarray(q), policy, sweeps or rounds)


def _rewarding_cycle(world: World, states: Flags) -> UnboundedError:
    paying = states & (model_of(world.tables).reward > 0).any(1)
    return UnboundedError(
        f"the values of {world.name} are unbounded at gamma 1: a cycle near {world.label(int(paying.argmax()))} "
        f"can collect rewards for ever. {ADVICE}"
    )


def _sweep(model: Model, gamma: float, values: Floats) -> tuple[Floats, int]:
    """4.4: v(s) = max q(s,a), until it settles"""
    watched = np.flatnonzero(np.isfinite(values) & model.reachable)
    sweeps, settled = 0, False
    while not settled and sweeps < MAX_SWEEPS:
        before, values = values[watched], model.backup(values, gamma).max(1)
        sweeps += 1
        settled = bool((np.abs(values[watched] - before) <= PRECISION * np.abs(before)).all())
    return values, sweeps


def improve(
    model: Model,
    gamma: float,
    policy: Ints,
    allowed: Flags,
    epsilon: float = 0.0,
    reward: Floats | None = None,
    resting: Flags | None = None,
    rounds: int | None = None,
) -> tuple[Floats, Floats, int]:
    """4.3: policy iteration on `policy`, in place. An action gives way only to a better one, never to a tie."""
    states = np.arange(len(policy))
    tried: set[int] = set()
    while True:
        tried.add(hash(policy.tobytes()))
        values = np.nan_to_num(model.evaluate(model.soft(policy, epsilon), gamma, reward), nan=-np.inf, neginf=-np.inf)
        q = model.expect(gamma * values) + (model.reward if reward is None else reward)
        tolerance = _tolerance(model, values, gamma)
        options = np.where(allowed, q, -np.inf)
        better = np.where(options.max(1) > q[states, policy] + tolerance, options.argmax(1), policy)
        if resting is not None:
            # Staying for ever at no cost is worth 0, which a one-step look ahead cannot see.
            better = np.where(resting.any(1) & (values < -tolerance), resting.argmax(1), better)
        rewarding_cycle = epsilon == 0 and np.isinf(values[allowed.any(1)]).any()
        if rewarding_cycle or len(tried) == rounds or hash(better.tobytes()) in tried:
            return values, q, len(tried)
        policy[:] = better


def _tolerance(model: Model, values: Floats, gamma: float) -> Floats:
    """How far apart two of a state's action values can be through rounding alone."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    local: Floats = (model.expect(sizes) + np.abs(model.reward)).max(1)
    return PRECISION * (np.full_like(local, sizes.max()) + local if gamma == 1 else local)


def _route(model: Model, allowed: Flags, policy: Ints, settled: Flags) -> Flags:
    """Points `policy` along allowed actions toward an end or a settled state, where it can. Returns where."""
    ends = (model.ending * allowed).any(1)
    steps = distances(model.chain(allowed).T, settled | ends)
    steps[settled] = -1
    onward: Any = model.onward
    rows = np.repeat(np.arange(onward.shape[0], dtype=np.int32), np.diff(onward.indptr))
    nearer = onward.data * (steps[onward.indices] < steps[rows % len(steps)])
    progress = (np.bincount(rows, nearer, onward.shape[0]).reshape(model.shape[::-1]).T + model.ending) * allowed
    routed: Flags = np.isfinite(steps) & ~settled
    policy[routed] = progress.argmax(1)[routed]
    return routed


def _resting(model: Model) -> Flags:
    """The actions with which an agent can go on for ever at no cost."""
    resting: Flags = model.allowed & (model.reward == 0) & (model.ending == 0)
    while not np.array_equal(kept := resting & (model.expect(1.0 - resting.any(1)) == 0), resting):
        resting = kept
    return resting


def _safe(model: Model, havens: Any) -> Flags:
    """The actions after which the agent can still be sure to reach an end or a haven."""
    safe = model.allowed
    while True:
        hopeful = np.isfinite(distances(model.chain(safe).T, havens | (model.ending * safe).any(1)))
        kept: Flags = safe & hopeful[:, None] & (model.expect(1.0 - hopeful) == 0)
        if np.array_equal(kept, safe):
            return safe
        safe = kept
