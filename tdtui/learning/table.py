"""Reading and writing the table: the words that rules are written in, and the speed below them."""

import math
from typing import Any

from tdtui.base.hints import seldom
from tdtui.learning.state import TOO_LARGE, Agent, Halt, Step

PACKED = 16
"""The most actions that `favourites` can list."""
_DIVERGED = int(Halt.DIVERGED)


def value(Q: Agent, state: int, action: int) -> float:
    """Q(s,a)"""
    return read(Q, Q.values[entry_of(Q, state, action)])


def state_value(V: Agent, state: int) -> float:
    """V(s)"""
    return read(V, V.values[state])


def max_value(Q: Agent, state: int) -> float:
    """max over a of Q(s,a)"""
    return read(Q, Q.ranks[state].best)


def expected_value(Q: Agent, state: int) -> float:
    """Σ π(a|s) Q(s,a), where π is how the agent acts"""
    return read(Q, Q.expect(Q, state))


def greedy_chance(Q: Agent, state: int, action: int) -> float:
    """π(a|s), where π is greedy"""
    rank = Q.ranks[state]
    if Q.uses.first_tie:
        return 1.0 if action == favourite(Q, state, 0) else 0.0
    return 1 / rank.ties if Q.preferences[state * Q.actions + action] == rank.best else 0.0


def is_greedy(Q: Agent, state: int, action: int) -> bool:
    return Q.values[entry_of(Q, state, action)] == Q.ranks[state].best


def importance(V: Agent, step: Step) -> float:
    """ρ = π(A|S) / b(A|S): how much likelier the predicted policy is to take this action than the behaviour was."""
    if not V.uses.off_policy:
        return 1.0
    ratio = V.target_policy[step.state * V.actions + step.action] / step.chance if step.chance > 0 else 0.0
    if V.now.watched:
        V.report.ratio = ratio
    return ratio


def learn(Q: Agent, step: Any, target: float) -> None:
    """Q(S,A) ← Q(S,A) + α [target − Q(S,A)]"""
    learn_weighted(Q, step, target, 1.0)


def learn_weighted(Q: Agent, step: Any, target: float, weight: float) -> None:
    """Q(S,A) ← Q(S,A) + α weight [target − Q(S,A)]"""
    entry = entry_of(Q, step.state, step.action)
    old, rate = Q.values[entry], step_size(Q, entry, weight if Q.uses.weights else 1.0)
    if seldom(Q.now.watched != 0):
        note(Q, entry, old, target, target - old, rate, weight)
    store(Q, step.state, entry, old + rate * (target - old) * weight)


def step_size(Q: Agent, entry: int, samples: float) -> float:
    """α; or 1/N, once `samples` more are counted in N."""
    if not Q.uses.averages:
        return Q.now.alpha
    Q.samples[entry] += samples
    return max(1 / Q.samples[entry], Q.now.alpha_min) if Q.samples[entry] > 0 else 0.0


def entry_of(Q: Agent, state: int, action: int) -> int:
    return state if Q.uses.predicts else state * Q.actions + action


def read(Q: Agent, estimate: float) -> float:
    """Records the first estimate that a rule reads, for the screen."""
    if seldom(Q.now.watched != 0) and not Q.report.reads:
        Q.report.estimate, Q.report.reads = estimate, 1
    return estimate


def note(Q: Agent, entry: int, old: float, target: float, error: float, rate: float, weight: float) -> None:
    """Records a change for the screen."""
    if Q.now.changed < len(Q.changes):
        change = Q.changes[Q.now.changed]
        change.entry, change.old, change.target, change.new = entry, old, target, old + rate * error * weight
        change.error, change.rate, change.weight = error, rate, weight
        Q.now.changed += 1


def store(Q: Agent, state: int, entry: int, new: float) -> None:
    """Writes one entry and keeps the state's rank up to date."""
    old = Q.values[entry]
    if new == old:
        return
    if seldom(not abs(new) < TOO_LARGE):
        Q.now.halt = _DIVERGED
        return
    Q.values[entry] = new
    if Q.uses.predicts:
        return
    rank = Q.ranks[state]
    if old < rank.best and new < rank.best:
        rank.rival = larger(rank.rival, new)
    elif old > rank.rival and new > rank.rival:
        rank.best = new
    else:
        rerank(Q, state)


def larger(one: float, other: float) -> float:
    """One instruction, where `max` takes several to care for NaN."""
    return one if one > other else other


def rerank(Q: Agent, state: int) -> None:
    actions = Q.actions
    row, best, rival, action = state * actions, -math.inf, -math.inf, 0
    while action < actions:
        preference = Q.preferences[row + action]
        rival, best = larger(rival, preference if preference < best else best), larger(best, preference)
        action += 1
    ties = favourites = 0
    while action > 0:
        action -= 1
        tied = Q.preferences[row + action] == best
        favourites = favourites << 4 | action if tied else favourites
        ties += tied
    rank = Q.ranks[state]
    rank.best, rank.rival, rank.ties, rank.favourites = best, rival, ties, favourites


def favourite(Q: Agent, state: int, skip: int) -> int:
    """The best action in a state, after `skip` others that are as good."""
    if Q.uses.many_actions:
        return nth_action(Q, state, skip, Q.ranks[state].best)
    return Q.ranks[state].favourites >> 4 * (skip & 15) & 15


def nth_action(Q: Agent, state: int, skip: int, least: float) -> int:
    """Among the actions that are preferred by `least` or more."""
    action = -1
    while skip >= 0:
        action += 1
        skip -= Q.preferences[state * Q.actions + action] >= least
    return action
