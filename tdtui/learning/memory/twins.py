"""Double Q's two tables, numbered 0 and 1. The table that the agent acts on and shows is their mean."""

import math

from tdtui.learning.chance import below, draw
from tdtui.learning.memory.layout import Memory
from tdtui.learning.state import Agent, Step
from tdtui.learning.table import entry_of, larger, note, read, step_size, store


def toss(Q: Agent) -> tuple[int, int]:
    """The two tables, in random order."""
    Q.now.rule_stream, coin, _ = draw(Q.now.rule_stream)
    return coin & 1, 1 - (coin & 1)


def place_in(Q: Agent, table: int, state: int, action: int) -> int:
    return 2 * entry_of(Q, state, action) + table


def value_in(Q: Agent, table: int, state: int, action: int) -> float:
    if Q.now.watched:
        Q.report.next_action = action
    return read(Q, Q.tables[place_in(Q, table, state, action)])


def argmax_in(Q: Agent, table: int, state: int) -> int:
    row, best, ties, action = place_in(Q, table, state, 0), -math.inf, 0, 0
    while action < Q.actions:
        estimate = Q.tables[row + 2 * action]
        best, ties, action = larger(best, estimate), 1 if estimate > best else ties + (estimate == best), action + 1
    Q.now.rule_stream, pick, _ = draw(Q.now.rule_stream)
    skip, seen, chosen = 0 if Q.uses.first_tie else below(ties, pick), 0, 0
    # With no early exit, the processor has no branch to guess.
    for action in range(Q.actions):
        seen += Q.tables[row + 2 * action] == best
        chosen += seen <= skip
    return chosen


def learn_in(Q: Agent, table: int, step: Step, target: float) -> None:
    entry, own = entry_of(Q, step.state, step.action), place_in(Q, table, step.state, step.action)
    # N counts each table's share of the visits.
    old, rate = Q.tables[own], min(1.0, step_size(Q, entry, 0.5))
    Q.tables[own] = old + rate * (target - old)
    if Q.now.watched:
        Q.report.table = table
        note(Q, entry, old, target, target - old, rate, 1.0)
    store(Q, step.state, entry, (Q.tables[2 * entry] + Q.tables[2 * entry + 1]) / 2)


TWINS = Memory(tables=2)
