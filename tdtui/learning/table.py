"""Reading and writing the table: the words that rules are written in, and the speed below them."""

from typing import Any

from tdtui.base.hints import WIDEST, bit_count, lowest_bit, seldom, write_and_rank
from tdtui.learning.state import TOO_LARGE, Agent, Halt, Step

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
    if Q.uses.first_tie:
        return 1.0 if action == favourite(Q, state, 0) else 0.0
    return 1 / ties_in(Q, state) if Q.preferences[state * Q.actions + action] == Q.ranks[state].best else 0.0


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
    if new == Q.values[entry]:
        return
    if seldom(not abs(new) < TOO_LARGE):
        Q.now.halt = _DIVERGED
    elif Q.uses.predicts:
        Q.values[entry] = new
    else:
        write(Q, state, entry, new)


def rerank(Q: Agent, state: int) -> None:
    write(Q, state, -1, 0.0)


def write(Q: Agent, state: int, entry: int, new: float) -> None:
    """Ranks all of a state's actions afresh, which is quicker than a branch on whether that is needed."""
    row, rank, start = state * Q.actions, Q.ranks[state], WIDEST
    best, favourites = write_and_rank(Q.values, row, min(WIDEST, Q.actions), entry, new)
    ties = bit_count(favourites)
    while start < Q.actions:
        top, tied = write_and_rank(Q.values, row + start, min(WIDEST, Q.actions - start), entry, new)
        if top > best:
            best, favourites, ties = top, start << WIDEST | tied, 0
        ties += bit_count(tied) if top == best else 0
        start += WIDEST
    rank.best, rank.favourites = best, favourites
    if Q.actions > WIDEST:
        rank.ties = ties


def ties_in(Q: Agent, state: int) -> int:
    """How many actions are best."""
    return Q.ranks[state].ties if Q.actions > WIDEST else bit_count(Q.ranks[state].favourites)


def favourite(Q: Agent, state: int, skip: int) -> int:
    """The best action in a state, after `skip` others that are as good."""
    favourites, skipped = int(Q.ranks[state].favourites), 1
    if Q.actions > WIDEST:
        first = (favourites >> WIDEST) + lowest_bit(favourites)
        return nth_action(Q, state, skip, Q.ranks[state].best) if skip else first
    while skipped < Q.actions:
        favourites &= favourites - (skipped <= skip)
        skipped += 1
    return lowest_bit(favourites)


def nth_action(Q: Agent, state: int, skip: int, least: float) -> int:
    """Among the actions that are preferred by `least` or more."""
    action = -1
    while skip >= 0:
        action += 1
        skip -= Q.preferences[state * Q.actions + action] >= least
    return action
