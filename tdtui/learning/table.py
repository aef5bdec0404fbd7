"""Reading, writing and acting on the table, inside the compiled loop."""

from typing import Any, NamedTuple

from tdtui.base.compiled import inlined
from tdtui.learning import chance
from tdtui.learning.state import PACKED, Agent, Halt, Why

mix, draw, below = inlined(chance.mix), inlined(chance.draw), inlined(chance.below)

TOO_LARGE = 1e30
_GREEDY, _TIE, _EXPLORED, _DIVERGED = int(Why.GREEDY), int(Why.TIE), int(Why.EXPLORED), int(Halt.DIVERGED)


class Step(NamedTuple):
    """What a rule learns from."""

    state: int
    action: int
    entry: int
    reward: float
    following: int
    next_entry: int
    terminal: bool
    ended: bool
    """Terminal, or cut off by the step limit."""
    predicts: bool
    watched: bool
    """Whether to record what is done. Only the last step of a burst is."""


@inlined
def choose(agent: Agent, state: int, stream: Any) -> tuple[int, int, Any]:
    """An epsilon-greedy action with ties broken at random, why it was taken, and the stream moved on."""
    stream, coin, pick = draw(stream)
    if coin < agent.now.epsilon * 2.0**32:
        return below(agent.choices[state], pick), _EXPLORED, stream
    ties = agent.ties[state]
    skip = below(ties, pick)
    action = agent.favourites[state] >> 4 * (skip & 15) & 15
    if agent.now.actions > PACKED:
        action = _nth_favourite(agent, state, skip)
    return action, _TIE if ties > 1 else _GREEDY, stream


@inlined
def _nth_favourite(agent: Agent, state: int, skip: int) -> int:
    """For worlds with too many actions to pack."""
    if agent.ties[state] == agent.choices[state]:
        return skip
    if agent.now.columns == 1:
        return int(agent.favourites[state])
    action = -1
    while skip >= 0:
        action += 1
        skip -= agent.q[state * agent.now.actions + action] == agent.best[state]
    return action


@inlined
def store(agent: Agent, state: int, entry: int, new: float, predicts: bool) -> None:
    """Writes one entry and keeps the state's best value and best actions up to date."""
    old = agent.q[entry]
    if new == old:
        return
    if not abs(new) < TOO_LARGE:
        agent.now.halt = _DIVERGED
        return
    agent.q[entry] = new
    if predicts:
        return
    best, rival = agent.best[state], agent.rival[state]
    if old < best and new < best:
        agent.rival[state] = larger(rival, new)
    elif old > rival and new > rival:
        agent.best[state] = new
    else:
        _rank(agent, state)


@inlined
def larger(one: float, other: float) -> float:
    """One instruction, where `max` takes several to care for NaN."""
    return one if one > other else other


@inlined
def _rank(agent: Agent, state: int) -> None:
    row, choices = state * agent.now.actions, agent.choices[state]
    best, rival, action = agent.q[row], -TOO_LARGE, 1
    while action < choices:
        value = agent.q[row + action]
        rival, best = larger(rival, value if value < best else best), larger(best, value)
        action += 1
    ties = favourites = 0
    while action > 0:
        action -= 1
        tied = agent.q[row + action] == best
        favourites = favourites << 4 | action if tied else favourites
        ties += tied
    agent.best[state], agent.rival[state], agent.ties[state], agent.favourites[state] = best, rival, ties, favourites


@inlined
def note(agent: Agent, entry: int, old: float, target: float, error: float, rate: float, weight: float) -> None:
    """Records a change for the screen."""
    if agent.now.changed < len(agent.changes):
        change = agent.changes[agent.now.changed]
        change.entry, change.old, change.target, change.new = entry, old, target, old + rate * error * weight
        change.error, change.rate, change.weight = error, rate, weight
        agent.now.changed += 1


@inlined
def nudge(agent: Agent, step: Step, state: int, entry: int, target: float, rate: float, weight: float) -> None:
    """Moves an entry part of the way to its target."""
    old = agent.q[entry]
    if step.watched:
        note(agent, entry, old, target, target - old, rate, weight)
    store(agent, state, entry, old + rate * (target - old) * weight, step.predicts)


@inlined
def one_step_target(agent: Agent, step: Step, estimate: float) -> float:
    """R + γ * estimate. A terminal state is worth nothing; a step cut off by the limit still bootstraps."""
    if step.terminal:
        estimate = 0.0
    if step.watched:
        agent.report.span, agent.report.earned = 1, step.reward
        agent.report.discount, agent.report.estimate = agent.now.gamma, estimate
    return float(step.reward + agent.now.gamma * estimate)


@inlined
def importance(agent: Agent, step: Step) -> float:
    """How much likelier the predicted policy is to take this action than the behaviour was."""
    now = agent.now
    ratio = 1.0
    if now.off_policy:
        uniform = 1.0 / agent.choices[step.state]
        optimal = 1.0 if step.action == agent.favourites[step.state] else 0.0
        behaviour = now.epsilon * uniform + (1 - now.epsilon) * optimal
        ratio = (uniform if now.random_target else optimal) / behaviour if behaviour > 0 else 0.0
    if step.watched:
        agent.report.ratio = ratio
    return ratio
