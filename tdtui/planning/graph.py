"""The steps from state to state that some of the actions allow."""

from typing import NamedTuple

import numpy as np

from tdtui.planning import kernels
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints


class Graph(NamedTuple):
    """The edges out of a state are those from `first[state]` up to `first[state + 1]`. No edge ends an episode."""

    first: Ints
    head: Ints
    chance: Floats

    @classmethod
    def of(cls, dynamics: Dynamics, pairs: Ints, backward: bool = False) -> "Graph":
        """`pairs` are state * n_actions + action, in rising order. Backward, each edge is turned round."""
        states = dynamics.n_states
        pairs = pairs.astype(np.int32)
        most = int((dynamics.first[pairs + 1] - dynamics.first[pairs]).sum())
        first, head, chance = np.zeros(states + 2, np.int32), np.empty(most, np.int32), np.empty(most)
        tables = dynamics.first, dynamics.next_state, dynamics.probability, dynamics.terminal
        scratch = np.empty(states, np.int32), np.empty(states, np.int32)
        kernels.run(_link, 2 * most, *tables, pairs, dynamics.n_actions, int(backward), first, head, chance, *scratch)
        return cls(first[:-1], head[: first[-1]], chance[: first[-1]])

    def distances(self, sources: Flags) -> Floats:
        """The fewest edges from any source to each state; infinite where there is no way."""
        steps = np.where(sources, 0.0, np.inf)
        queue = np.argsort(~sources, kind="stable").astype(np.int32)
        kernels.run(_search, len(self.head), self.first, self.head, queue, int(sources.sum()), steps)
        return steps

    def reached(self, sources: Flags) -> Flags:
        return np.isfinite(self.distances(sources))


def _link(
    outcomes: Ints,
    next_state: Ints,
    probability: Floats,
    terminal: Flags,
    pairs: Ints,
    actions: int,
    backward: int,
    first: Ints,
    head: Ints,
    chance: Floats,
    entered_from: Ints,
    edge_into: Ints,
) -> None:
    """Counts each state's edges, then fills them in. Outcomes that join the same two states share an edge."""
    for filling in range(2):
        for state in range(len(entered_from)):
            entered_from[state] = -1
        for place in range(len(pairs)):
            pair = pairs[place]
            state = pair // actions
            for outcome in range(outcomes[pair], outcomes[pair + 1]):
                if terminal[outcome]:
                    continue
                entered = next_state[outcome]
                tail = entered if backward else state
                if entered_from[entered] != state:
                    entered_from[entered] = state
                    if filling:
                        edge = edge_into[entered] = first[tail + 1]
                        head[edge], chance[edge] = state if backward else entered, 0.0
                    first[tail + 2 - filling] += 1
                if filling:
                    chance[edge_into[entered]] += probability[outcome]
        if not filling:
            for state in range(1, len(first)):
                first[state] += first[state - 1]


def _search(first: Ints, head: Ints, queue: Ints, count: int, steps: Floats) -> None:
    """Breadth first, from the first `count` states in the queue."""
    place = 0
    while place < count:
        state = queue[place]
        place += 1
        for edge in range(first[state], first[state + 1]):
            if steps[head[edge]] > steps[state] + 1:
                steps[head[edge]] = steps[state] + 1
                queue[count] = head[edge]
                count += 1
