"""Dyna's model: where each action led, and what it paid, the last time that it was taken."""

import numpy as np

from tdtui.learning.chance import below, draw
from tdtui.learning.exploration import allowed
from tdtui.learning.memory.layout import Memory, Sizes
from tdtui.learning.state import Agent, Step, record
from tdtui.learning.table import entry_of

OUTCOME = record("when", "reward priority", "state action next_state terminal")


def enter_in_model(Q: Agent, place: int) -> None:
    """Each state gets the next row when it is first seen. A row lists the places of the actions tried there."""
    index, outcome = Q.index, Q.memory[place]
    index.place[entry_of(Q, outcome.state, outcome.action)] = place + 1
    if not index.row[outcome.state]:
        index.row[outcome.state] = index.seen[0] = index.seen[0] + 1
    row = index.row[outcome.state] - 1
    index.by_row[entry_of(Q, row, index.tried[row])] = place
    index.tried[row] += 1


def place_of(Q: Agent, state: int, action: int) -> int:
    """An action that is new to the model is taken to lead back to its state and pay nothing."""
    if not Q.index.place[entry_of(Q, state, action)]:
        outcome = Q.memory[Q.now.remembered]
        outcome.state, outcome.action, outcome.next_state, outcome.terminal = state, action, state, 0
        outcome.reward, outcome.priority, outcome.when = 0.0, 0.0, 0
        enter_in_model(Q, Q.now.remembered)
        Q.now.remembered += 1
    return Q.index.place[entry_of(Q, state, action)] - 1


def remember(Q: Agent, step: Step) -> None:
    """Model(S,A) ← R, S'"""
    outcome = Q.memory[place_of(Q, step.state, step.action)]
    outcome.reward, outcome.next_state, outcome.terminal = step.reward, step.next_state, step.terminal
    outcome.when = Q.now.steps


def imagine_the_untried(Q: Agent, state: int) -> None:
    if Q.index.tried[Q.index.row[state] - 1] < Q.ranks[state].choices:
        for action in range(Q.actions):
            if allowed(Q, state, action):
                place_of(Q, state, action)


def recalled(Q: Agent, place: int) -> Step:
    past = Q.memory[place]
    ends = past.terminal != 0
    discount = 0.0 if ends else Q.now.gamma
    return Step(past.state, past.action, past.reward, past.next_state, 0, discount, ends, ends, 1.0)


def random_step(Q: Agent) -> Step:
    """From a random state seen before, by a random action taken there."""
    Q.now.rule_stream, which_state, which_action = draw(Q.now.rule_stream)
    row = below(Q.index.seen[0], which_state)
    return recalled(Q, Q.index.by_row[entry_of(Q, row, below(Q.index.tried[row], which_action))])


def steps_since(Q: Agent, step: Step) -> int:
    """Since that action was last really taken."""
    return Q.now.steps - Q.memory[place_of(Q, step.state, step.action)].when


def model_index(size: Sizes) -> dict[str, int]:
    return {"place": size.entries, "by_row": size.entries, "tried": size.states, "row": size.states, "seen": 1}


MODEL = Memory(
    OUTCOME,
    capacity=lambda size: size.entries,
    index=model_index,
    enter=enter_in_model,
    strength=lambda Q, outcomes: Q.index.tried[Q.index.row[outcomes["state"]] - 1].astype(np.float64),
)
