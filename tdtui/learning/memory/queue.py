"""Prioritized sweeping's additions to the model: which steps lead to each state, and a queue of steps by priority.

Places in the index count from 1, so that 0 is none. The queue is a binary heap.
"""

from dataclasses import replace

from tdtui.learning.memory.model import MODEL, enter_in_model, model_index, place_of, recalled, remember
from tdtui.learning.state import Agent, Step
from tdtui.learning.table import entry_of


def link(Q: Agent, place: int) -> None:
    """Puts a step first in the list of those that lead to its next state."""
    index, outcome = Q.index, Q.memory[place - 1]
    if not outcome.terminal:
        index.next_way[place], index.way_in[outcome.next_state] = index.way_in[outcome.next_state], place


def unlink(Q: Agent, place: int) -> None:
    index, outcome = Q.index, Q.memory[place - 1]
    if not outcome.terminal:
        before = index.way_in[outcome.next_state]
        if before == place:
            index.way_in[outcome.next_state] = index.next_way[place]
        else:
            while index.next_way[before] != place:
                before = index.next_way[before]
            index.next_way[before] = index.next_way[place]


def remember_with_way_back(Q: Agent, step: Step) -> None:
    known = Q.index.place[entry_of(Q, step.state, step.action)]
    if known:
        unlink(Q, known)
    remember(Q, step)
    link(Q, place_of(Q, step.state, step.action) + 1)


def comes_before(Q: Agent, one: int, other: int) -> bool:
    """Equal priorities go by age, so that the order never depends on how the heap was built."""
    mine, theirs = Q.memory[one - 1].priority, Q.memory[other - 1].priority
    return mine > theirs or (mine == theirs and one < other)


def rise(Q: Agent, place: int) -> None:
    index = Q.index
    if not index.slot[place]:
        index.queued[0] += 1
        index.slot[place] = index.queued[0]
    slot = index.slot[place]
    while slot > 1 and comes_before(Q, place, index.heap[slot // 2]):
        index.heap[slot] = index.heap[slot // 2]
        index.slot[index.heap[slot]], slot = slot, slot // 2
    index.heap[slot], index.slot[place] = place, slot


def enqueue(Q: Agent, step: Step, priority: float) -> None:
    """A step that is already waiting keeps the higher of its priorities."""
    place = place_of(Q, step.state, step.action)
    if priority > Q.memory[place].priority:
        Q.memory[place].priority = priority
        rise(Q, place + 1)


def most_urgent(Q: Agent) -> Step:
    """Takes it off the queue."""
    index = Q.index
    first, last, slot = index.heap[1], index.heap[index.queued[0]], 1
    index.queued[0] -= 1
    while 2 * slot <= index.queued[0]:
        child = 2 * slot
        child += child < index.queued[0] and comes_before(Q, index.heap[child + 1], index.heap[child])
        if comes_before(Q, last, index.heap[child]):
            break
        index.heap[slot] = index.heap[child]
        index.slot[index.heap[slot]], slot = slot, child
    index.heap[slot], index.slot[last] = last, slot
    index.slot[first], Q.memory[first - 1].priority = 0, 0.0
    return recalled(Q, first - 1)


def enter(Q: Agent, place: int) -> None:
    enter_in_model(Q, place)
    link(Q, place + 1)
    if Q.memory[place].priority > 0:
        rise(Q, place + 1)


QUEUE = replace(
    MODEL,
    index=lambda size: (
        model_index(size)
        | {"way_in": size.states, "queued": 1}
        | dict.fromkeys(("next_way", "heap", "slot"), size.entries + 1)
    ),
    enter=enter,
    waits_for="an error is larger than theta",
)
