"""Dynamics from a list of outcomes, however it was written down."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdtui.base.errors import InputError
from tdtui.base.option import LARGEST_REWARD
from tdtui.worlds.dynamics import Dynamics, Flags, Floats, Ints

TOLERANCE = 1e-5
"""How far from 1 probabilities may add up, for having been rounded."""


class Outcomes(NamedTuple):
    state: Ints
    action: Ints
    next_state: Ints
    probability: Floats
    reward: Floats
    terminal: Flags

    @classmethod
    def of(cls, rows: Sequence[tuple[int, int, int, float, float, bool]]) -> "Outcomes":
        state, action, next_state, probability, reward, terminal = np.array(rows, np.float64).reshape(-1, 6).T
        return cls(state.astype(int), action.astype(int), next_state.astype(int), probability, reward, terminal != 0)

    def where(self, wanted: Flags | Ints) -> "Outcomes":
        return Outcomes._make(column[wanted] for column in self)

    def absorbing(self, n_states: int) -> Flags:
        """The states that nothing leaves and that pay nothing."""
        matters = (self.probability != 0) & ((self.next_state != self.state) | (self.reward != 0))
        return np.bincount(self.state[matters], minlength=n_states) == 0


def tabulated(
    outcomes: Outcomes,
    n_actions: int,
    start: ArrayLike,
    place: Callable[[int], str] = str,
    cause: Ints | None = None,
    idle: Flags | None = None,
) -> Dynamics:
    """A state allows the actions that it lists, and with none it is an end. `place` names an outcome in an error."""
    n_states = np.size(start)
    pair = outcomes.state * n_actions + outcomes.action
    chance = outcomes.probability
    totals = np.bincount(pair, chance, n_states * n_actions)[pair]
    for fine, problem in (
        ((chance >= 0) & (chance <= 1 + TOLERANCE), "a probability is from 0 to 1, not {chance:g}"),
        (np.abs(totals - 1) <= TOLERANCE, "the probabilities add up to {total:.6g}, not 1"),
        (np.abs(outcomes.reward) <= LARGEST_REWARD, f"a reward is a number within {LARGEST_REWARD:,.0f} of zero"),
    ):
        if not fine.all():
            row = int(fine.argmin())
            raise InputError(f"{place(row)}: {problem.format(chance=chance[row], total=totals[row])}")
    outcomes = outcomes._replace(probability=np.where(np.abs(totals - 1) > 1e-12, chance / totals, chance))

    kept = np.flatnonzero(chance > 0)
    ends = np.flatnonzero(np.bincount(outcomes.state, minlength=n_states) == 0)
    staying = Outcomes(ends, np.zeros_like(ends), ends, np.ones(len(ends)), np.zeros(len(ends)), ends >= 0)
    outcomes = Outcomes._make(map(np.append, outcomes.where(kept), staying))
    causes = np.append(np.zeros_like(kept) if cause is None else cause[kept], np.zeros_like(ends))
    pair = outcomes.state * n_actions + outcomes.action
    counts = np.bincount(pair, minlength=n_states * n_actions)
    listed = (counts > 0).reshape(n_states, n_actions)

    # The filler of an action that is not listed is one of the state's own outcomes, so it adds no path or reward.
    missing = np.flatnonzero(counts == 0)
    one_of = np.zeros(n_states, int)
    one_of[outcomes.state] = np.arange(len(pair))
    order = np.argsort(np.append(pair, missing), kind="stable")
    rows = np.append(np.arange(len(pair)), one_of[missing // n_actions])[order]
    listed[ends] = True
    _, _, next_state, probability, reward, terminal = outcomes.where(rows)
    probability[order >= len(pair)] = 1
    return Dynamics.of(
        np.maximum(counts, 1), next_state, probability, reward, terminal, start, causes[rows], listed, idle=idle
    )
