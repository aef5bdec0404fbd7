"""The optimal values and a policy that attains them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tdtui.base.errors import InputError
from tdtui.planning.model import Model, model_of
from tdtui.planning.optimum import LARGE, best_within
from tdtui.planning.ties import PRECISION, near_best, route
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints
from tdtui.worlds.world import DEFAULT_LIMIT, World

MAX_SWEEPS = 3_000
HASTENING_ROUNDS = 8
LONGEST = 1e12
"""Where episodes take more steps than this on average, rounding swamps the equations."""
ADVICE = "Use a gamma below 1."

_solutions: WeakKeyDictionary[Dynamics, dict[float, "Exact"]] = WeakKeyDictionary()


class UnboundedError(InputError):
    """At gamma 1, the values are not finite."""


@dataclass(frozen=True)
class Exact:
    v: Floats
    """Minus infinity where, at gamma 1, the episode can never be ended."""
    q: Floats
    """Minus infinity also where the action is not allowed."""
    policy: Ints

    @cached_property
    def optimal(self) -> Flags:
        """States by actions: whether the action is as good as the best."""
        return near_best(self.q, 1e-9)


def solve(world: World, gamma: float) -> Exact:
    """Value iteration, then policy iteration with exact evaluation, so that no stopping threshold shows."""
    known = _solutions.setdefault(world.tables, {})
    if (found := known.get(gamma)) is None:
        if len(known) > 3:
            known.clear()
        found = known[gamma] = _solve(world, gamma)
    return found


def _solve(world: World, gamma: float) -> Exact:
    model = model_of(world.tables)
    resting = _resting(model) if gamma == 1 else np.zeros(model.shape, np.bool_)
    safe = _safe(model, resting.any(1)) if gamma == 1 else model.allowed
    doomed = np.asarray(~safe.any(1))
    paying = model.allowed & (model.reward > 0) & (model.ending == 0)
    if (cycle := doomed & model.reachable & paying.any(1)).any():
        raise _rewarding_cycle(world, cycle)
    if (lost := doomed & (model.start > 0)).any():
        raise UnboundedError(
            f"the values of {world.name} are unbounded at gamma 1: from {world.label(int(lost.argmax()))} "
            f"no policy is sure to end the episode, so the costs add up for ever. {ADVICE}"
        )

    q = np.where(safe, model.backup(_estimate(model, gamma, doomed), gamma), -np.inf)
    policy = np.where(doomed, model.allowed.argmax(1), q.argmax(1))
    if gamma == 1:
        # Policy iteration must start from a policy whose values are finite.
        settled = route(model, near_best(q) & safe, policy)
        rests = resting.any(1) & ~settled
        policy[rests] = resting.argmax(1)[rests]
        route(model, safe, policy, settled | rests)
    values, q, _ = improve(model, gamma, policy, safe, resting=resting)
    if ((cycle := np.isinf(values) & ~doomed) & paying.any(1)).any():
        raise _rewarding_cycle(world, cycle)
    if gamma == 1 and (lost := (np.abs(values) > LONGEST * np.abs(model.reward).max()) & ~doomed).any():
        raise UnboundedError(
            f"the values of {world.name} are too large to work out at gamma 1: from {world.label(int(lost.argmax()))} "
            f"even the best policy all but never ends the episode. {ADVICE}"
        )
    best = (q >= q.max(1, keepdims=True) - _tolerance(model, values, gamma)[:, None]) & safe
    finish(model, best, policy, dawdling=resting.any(1))
    return Exact(values, np.ascontiguousarray(q), policy)


def finishing_policy(model: Model, q: Floats, gamma: float) -> Ints:
    """A planner's policy: greedy, with ties broken so as to finish. Sweeps leave tied values a little apart."""
    best = near_best(q, 1e-7) & model.allowed
    policy = q.argmax(1)
    finish(model, best, policy, dawdling=(best.sum(1) > 1) & (q.max(1) > 0) & (gamma == 1))
    return policy


def finish(model: Model, best: Flags, policy: Ints, dawdling: Any) -> None:
    """Makes `policy` finish wherever the `best` actions can; by the quickest way, if there is free `dawdling`."""
    routed = route(model, best, policy)
    if (dawdling & routed).any():
        cost = -np.outer(routed, np.ones(model.shape[1]))
        improve(model, 1.0, policy, best & routed[:, None], reward=cost, rounds=HASTENING_ROUNDS)


def _rewarding_cycle(world: World, states: Flags) -> UnboundedError:
    paying = states & (model_of(world.tables).reward > 0).any(1)
    return UnboundedError(
        f"the values of {world.name} are unbounded at gamma 1: a cycle near {world.label(int(paying.argmax()))} "
        f"can collect rewards for ever. {ADVICE}"
    )


def _estimate(model: Model, gamma: float, doomed: Flags) -> Floats:
    """4.4: v(s) = max q(s,a), until it settles. A large world repays compiling the quicker way."""
    if len(model.dynamics.next_state) > LARGE:
        return best_within(model, gamma, DEFAULT_LIMIT)
    values, watched = np.where(doomed, -np.inf, 0.0), np.flatnonzero(~doomed & model.reachable)
    for _ in range(MAX_SWEEPS):
        before, values = values[watched], model.backup(values, gamma).max(1)
        if (np.abs(values[watched] - before) <= PRECISION * np.abs(before)).all():
            break
    return values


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
        q[~model.allowed] = -np.inf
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
    local: Floats = (model.expect(sizes) + np.abs(model.reward)).max(1, where=model.allowed, initial=0)
    return PRECISION * (np.full_like(local, sizes.max()) + local if gamma == 1 else local)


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
        hopeful = model.graph(safe, backward=True).reached(havens | (model.ending * safe).any(1))
        kept: Flags = safe & hopeful[:, None] & (model.expect(1.0 - hopeful) == 0)
        if np.array_equal(kept, safe):
            return safe
        safe = kept
