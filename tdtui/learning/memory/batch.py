"""Every step ever taken. Steps between the same two states share a record, and a state's records form a list."""

from tdtui.learning.memory.layout import Memory
from tdtui.learning.state import Agent, Halt, Step, record
from tdtui.learning.table import note, store

TOLERANCE = 1e-10
MOST_WORK = 4_000_000
"""The most records that are replayed after one episode. The next episode goes on from there."""
_MEMORY_FULL = int(Halt.MEMORY_FULL)


def enter(V: Agent, place: int) -> None:
    state = V.memory[place].state
    V.index.earlier[place], V.index.latest[state] = V.index.latest[state], place + 1


def tally(V: Agent, step: Step, weight: float) -> None:
    if weight == 0:
        return
    next_state, place = 0 if step.terminal else step.next_state, V.index.latest[step.state]
    while place and (V.memory[place - 1].next_state != next_state or V.memory[place - 1].terminal != step.terminal):
        place = V.index.earlier[place - 1]
    if place == 0:
        if V.now.remembered == len(V.memory):
            V.now.halt = _MEMORY_FULL
            return
        new = V.memory[V.now.remembered]
        new.state, new.next_state, new.terminal, new.reward, new.weight = step.state, next_state, step.terminal, 0, 0
        enter(V, V.now.remembered)
        place = V.now.remembered = V.now.remembered + 1
    V.memory[place - 1].reward += weight * step.reward
    V.memory[place - 1].weight += weight


def mean_target(V: Agent, state: int) -> float:
    """Of R + γ V(S') over all the steps from a state."""
    total, count, place = 0.0, 0.0, V.index.latest[state]
    while place:
        steps = V.memory[place - 1]
        total += steps.reward + (0.0 if steps.terminal else V.now.gamma * steps.weight * V.values[steps.next_state])
        count += steps.weight
        place = V.index.earlier[place - 1]
    return total / count


def learn_until_settled(V: Agent) -> None:
    """Moves each state to the mean of its targets, until its TD errors add up to nothing."""
    now = V.now
    for place in range(now.remembered if now.watched else 0):
        state = V.memory[place].state
        if V.index.latest[state] == place + 1:
            note(V, state, V.values[state], 0.0, 0.0, 1.0, 1.0)
    work, settled = 0, False
    while not settled and work < MOST_WORK:
        settled, work = True, work + now.remembered
        for place in range(now.remembered, 0, -1):
            state = V.memory[place - 1].state
            if V.index.latest[state] == place:
                target = mean_target(V, state)
                settled &= abs(target - V.values[state]) <= TOLERANCE * (1 + abs(V.values[state]))
                store(V, state, state, target)
    for place in range(now.changed if now.watched else 0):
        change = V.changes[place]
        change.new = change.target = V.values[change.entry]
        change.error = change.new - change.old


def _capacity(states: int) -> int:
    return min(states * (states + 1), max(200_000, 16 * states))


BATCH = Memory(
    record(floats="reward weight", small="state next_state terminal"),
    capacity=lambda size: _capacity(size.states),
    index=lambda size: {"latest": size.states, "earlier": _capacity(size.states)},
    enter=enter,
    waits_for="the episode ends",
)
