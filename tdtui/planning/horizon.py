"""Follows a policy's probabilities to the step limit."""

import numpy as np

from tdtui.planning import kernels
from tdtui.planning.graph import Graph
from tdtui.worlds.dynamics import Floats, Ints

NEGLIGIBLE = 1e-22
SAME = 1e-14
TIME, OCCUPIED, SAVED_AT, PERIOD, WEIGHT = range(5)


def spread(graph: Graph, initial: Floats, limit: int) -> tuple[Floats, Floats]:
    """Moves chances along the edges `limit` times. Gives their sum by state before each move, and where they end."""
    states = len(initial)
    mass, (ahead, visits, saved) = initial.astype(np.float64), np.zeros((3, states + 1))
    occupied, entered = np.empty((2, states), np.int32)
    count = np.count_nonzero(mass)
    occupied[:count] = np.flatnonzero(mass)
    clock = np.array([0, count, 0, 0, 1], np.int64)

    def done() -> bool:
        return bool(clock[TIME] >= limit or not clock[OCCUPIED])

    work = mass, ahead, visits, saved, occupied, entered
    kernels.run_in_slices(_spread, done, len(graph.head), *graph, limit, clock, *work)
    return visits[:-1], mass


def _spread(
    budget: int,
    first: Ints,
    head: Ints,
    chance: Floats,
    limit: int,
    clock: Ints,
    mass: Floats,
    ahead: Floats,
    visits: Floats,
    saved: Floats,
    occupied: Ints,
    entered: Ints,
) -> None:
    """Once the chances repeat they will for ever, and the remaining whole cycles are added in one go.

    `saved` holds the chances of an earlier time, to see that by, and then their total.
    """
    states = len(mass)
    while budget > 0 and clock[TIME] < limit and clock[OCCUPIED]:
        count, weight = 0, clock[WEIGHT]
        for place in range(clock[OCCUPIED]):
            state = occupied[place]
            here, mass[state] = mass[state], 0.0
            visits[state] += weight * here
            budget -= 4 + first[state + 1] - first[state]
            for edge in range(first[state], first[state + 1]):
                flow, target = here * chance[edge], head[edge]
                if flow > NEGLIGIBLE:
                    if ahead[target] == 0:
                        entered[count] = target
                        count += 1
                    ahead[target] += flow
        total, apart = 0.0, 0.0
        for place in range(count):
            state = occupied[place] = entered[place]
            mass[state], ahead[state] = ahead[state], 0.0
            total += mass[state]
            apart += abs(mass[state] - saved[state])
        time = clock[TIME] + 1
        if weight > 1 and time == clock[SAVED_AT] + clock[PERIOD]:
            time, clock[WEIGHT] = time + (weight - 1) * clock[PERIOD], 1
        elif not clock[PERIOD] and apart + abs(total - saved[states]) < SAME * total:
            clock[PERIOD] = time - clock[SAVED_AT]
            clock[SAVED_AT], clock[WEIGHT] = time, max(1, (limit - time) // clock[PERIOD])
        elif not clock[PERIOD] and time >= 2 * clock[SAVED_AT]:
            clock[SAVED_AT], saved[states] = time, total
            for state in range(states):
                saved[state] = mass[state]
        clock[TIME], clock[OCCUPIED] = time, count
