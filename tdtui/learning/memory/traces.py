"""Eligibility traces. Only those that are alive are kept."""

from tdtui.base.hints import seldom
from tdtui.learning.memory.layout import Memory
from tdtui.learning.state import Agent, Step, record
from tdtui.learning.table import entry_of, note, step_size, store

FADED = 1e-6
"""A trace below this is dropped."""


def enter(Q: Agent, place: int) -> None:
    Q.index.place[entry_of(Q, Q.memory[place].state, Q.memory[place].action)] = place + 1


def learn_along_traces(Q: Agent, step: Step, target: float) -> None:
    """δ = target − Q(S,A), and z(S,A) = 1 or grows by 1. Then everywhere Q ← Q + α δ z, and z ← γ λ z."""
    now, own = Q.now, entry_of(Q, step.state, step.action)
    error = target - Q.values[own]
    if not Q.index.place[own]:
        trace = Q.memory[now.remembered]
        trace.state, trace.action, trace.weight = step.state, step.action, 0.0
        enter(Q, now.remembered)
        now.remembered += 1
    trace, rate = Q.memory[Q.index.place[own] - 1], step_size(Q, own, 1.0)
    trace.weight = trace.weight + 1 if now.traces_accumulating else 1.0
    if seldom(now.watched != 0):
        note(Q, own, Q.values[own], target, error, rate, trace.weight)

    fade, place, watched = 0.0 if step.ended else now.gamma * now.lambda_, now.remembered, now.watched != 0
    while place > 0:
        place -= 1
        trace = Q.memory[place]
        entry = entry_of(Q, trace.state, trace.action)
        if Q.uses.averages:
            rate = step_size(Q, entry, 0.0)
        if seldom(watched) and entry != own:
            note(Q, entry, Q.values[entry], target, error, rate, trace.weight)
        store(Q, trace.state, entry, Q.values[entry] + rate * error * trace.weight)
        trace.weight *= fade
        if trace.weight < FADED:
            now.remembered -= 1
            last = Q.memory[now.remembered]
            trace.state, trace.action, trace.weight = last.state, last.action, last.weight
            enter(Q, place)
            Q.index.place[entry] = 0


def cut_traces(Q: Agent, cut: bool) -> None:
    if seldom(Q.now.watched != 0):
        Q.report.cut = cut
    while cut and Q.now.remembered > 0:
        Q.now.remembered -= 1
        trace = Q.memory[Q.now.remembered]
        Q.index.place[entry_of(Q, trace.state, trace.action)] = 0


TRACES = Memory(
    record(floats="weight", small="state action"),
    capacity=lambda size: min(size.entries, size.max_steps),
    index=lambda size: {"place": size.entries},
    enter=enter,
    lasts=False,
    strength=lambda _, traces: traces["weight"],
)
