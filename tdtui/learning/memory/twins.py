"""Double Q's two tables, numbered 0 and 1. The table that the agent acts on and shows is their mean."""

import math

from tdtui.base.hints import seldom
from tdtui.learning.chance import below, draw
from tdtui.learning.memory.layout import Memory
from tdtui.learning.state import Agent, Step
from tdtui.learning.table import entry_of, note, read, step_size, store


def toss(Q: Agent) -> tuple[int, int]:
    """The two tables, in random order."""
    Q.now.rule_stream, coin, _ = draw(Q.now.rule_stream)
    return coin & 1, 1 - (coin & 1)


def place_in(Q: Agent, table: int, state: int, action: int) -> int:
    return 2 * entry_of(Q, state, action) + table


def value_in(Q: Agent, table: int, state: int, action: int) -> float:
    if seldom(Q.now.watched != 0):
        Q.report.next_action = action
    return read(Q, Q.tables[place_in(Q, table, state, action)])


def argmax_in(Q: Agent, table: int, state: int) -> int:
    row, best, chosen, ties = place_in(Q, table, state, 0), -math.inf, 0, 0
    for action in range(Q.actions):
        estimate = Q.tables[row + 2 * action]
        chosen, ties = (action, 1) if estimate > best else (chosen, ties + (estimate == best))
        best = estimate if estimate > best else best
    Q.now.rule_stream, pick, _ = draw(Q.now.rule_stream)
    skip = below(ties, pick) if ties > 1 and not Q.uses.first_tie else 0
    while skip > 0:
        chosen += 1
        skip -= Q.tables[row + 2 * chosen] == best
    return chosen


def learn_in(Q: Agent, table: int, step: Step, target: float) -> None:
    entry, own = entry_of(Q, step.state, step.action), place_in(Q, table, step.state, step.action)
    # N counts each table's share of the visits.
    old, rate = Q.tables[own], min(1.0, step_size(Q, entry, 0.5))
    Q.tables[own] = old + rate * (target - old)
    if seldom(Q.now.watched != 0):
        Q.report.table = table
        note(Q, entry, old, target, target - old, rate, 1.0)
    store(Q, step.state, entry, (Q.tables[2 * entry] + Q.tables[2 * entry + 1]) / 2)


TWINS = Memory(tables=2)
