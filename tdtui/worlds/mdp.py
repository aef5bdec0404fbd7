"""Worlds from a table `P` in Gymnasium's form, or from arrays in pymdptoolbox's."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import MAX_OUTCOMES, Dynamics, Floats
from tdtui.worlds.gridmap import GAMMA
from tdtui.worlds.outcomes import TOLERANCE, Outcomes, tabulated
from tdtui.worlds.world import World, check_size, names_of

_FORM = "(probability, next_state, reward, done)"


def mdp(P: Any, R: Any = None, start: Any = 0, *, gamma: float | None = None, name: str = "mdp") -> World:
    """A world from `P[state][action] = [(probability, next_state, reward, done), ...]`, or from arrays.

    With `R`, `P` is actions x states x states, and `R` is states x actions, states, or the shape of `P`.
    `start` is a state, or the chance of starting in each.
    """
    states, actions, dynamics = _from_table(P, start) if R is None else _from_arrays(P, R, start)
    return World(
        name,
        name,
        len(states),
        names_of(f"a{action}" if isinstance(action, Integral) else action for action in actions),
        "mdp",
        dynamics,
        state_names=names_of(states),
        gamma=None if gamma is None else GAMMA.check(gamma),
    )


def listed(
    P: Any, state_number: Callable[[Any], int], action_number: Callable[[Any], int]
) -> tuple[Outcomes, Callable[[int], str]]:
    """The outcomes in a table, and what names each one's place in it."""
    rows, places = [], []
    for state, by_action in _entries(P, "P"):
        for action, outcomes in _entries(by_action, f"P[{state}]"):
            try:
                pair = state_number(state), action_number(action)
                for probability, next_state, reward, *done in outcomes:
                    rows.append((*pair, state_number(next_state), float(probability), float(reward), any(done[:1])))
                    places.append((state, action))
            except KeyError as error:
                raise InputError(
                    f"P[{state}][{action}]: {error.args[0]!r:.60} is not one of its states or actions"
                ) from None
            except (TypeError, ValueError) as error:
                raise InputError(f"P[{state}][{action}] must be a list of {_FORM} ({error})") from None
    if not rows:
        raise InputError(f"P lists no outcomes: P[state][action] is a list of {_FORM}")
    return Outcomes.of(rows), lambda row: "P[{}][{}]".format(*places[row])


def _entries(table: Any, name: str) -> Iterable[tuple[Any, Any]]:
    if isinstance(table, Mapping):
        return table.items()
    if isinstance(table, list | tuple):
        return enumerate(table)
    raise InputError(f"{name} must be a dict or a list, not {type(table).__name__}. For arrays, give R too.")


def _numbered(keys: Iterable[Any]) -> dict[Any, int]:
    """Whole numbers from 0 keep their number. Anything else is numbered as it first appears."""
    distinct = list(dict.fromkeys(keys))
    if set(distinct) == set(range(len(distinct))):
        distinct.sort()
    return {key: number for number, key in enumerate(distinct)}


def _from_table(P: Any, start: Any) -> tuple[list[Any], list[Any], Dynamics]:
    tables = {state: dict(_entries(by_action, f"P[{state}]")) for state, by_action in _entries(P, "P")}
    ends: dict[Any, None] = {}
    with suppress(TypeError, LookupError):  # `listed` says what is wrong, and where.
        every = (outcome for table in tables.values() for outcomes in table.values() for outcome in outcomes)
        ends = {outcome[1]: None for outcome in every if len(outcome) > 3 and outcome[3]}
    states, actions = _numbered([*tables, *ends]), _numbered(action for table in tables.values() for action in table)
    check_size("P", len(states), len(actions))
    outcomes, place = listed(tables, states.__getitem__, actions.__getitem__)
    without_actions = np.bincount(outcomes.state, minlength=len(states)) == 0
    outcomes = outcomes._replace(terminal=outcomes.terminal | without_actions[outcomes.next_state])
    return list(states), list(actions), tabulated(outcomes, len(actions), start_chances(start, states), place)


def _from_arrays(P: Any, R: Any, start: Any) -> tuple[list[Any], list[Any], Dynamics]:
    chances, rewards = _array(P, "P"), _array(R, "R")
    if chances.ndim != 3 or chances.shape[1] != chances.shape[2] or not chances.size:
        swapped = chances.ndim == 3 and chances.shape[0] == chances.shape[2]
        advice = " If it is states x actions x states, pass P.transpose(1, 0, 2)." if swapped else ""
        raise InputError(f"P has shape {chances.shape}, and must be actions x states x states.{advice}")
    n_actions, n_states, _ = chances.shape
    check_size("P", n_states, n_actions)
    if np.count_nonzero(chances) > MAX_OUTCOMES:
        raise InputError(f"P has more than the limit of {MAX_OUTCOMES:,} transitions")
    action, state, next_state = np.nonzero(chances)
    by_shape = {
        (n_states,): (state,),
        (n_states, n_actions): (state, action),
        chances.shape: (action, state, next_state),
    }
    if rewards.shape not in by_shape:
        shapes = " or ".join(map(str, by_shape))
        raise InputError(
            f"R has shape {rewards.shape}. For {n_states} states and {n_actions} actions it must be {shapes}."
        )
    outcomes = Outcomes(
        state, action, next_state, chances[action, state, next_state], rewards[by_shape[rewards.shape]], state < 0
    )
    outcomes = outcomes._replace(terminal=outcomes.absorbing(n_states)[next_state])
    starts = start_chances(start, _numbered(range(n_states)))
    dynamics = tabulated(outcomes, n_actions, starts, lambda row: f"action {action[row]} in state {state[row]}")
    return list(range(n_states)), list(range(n_actions)), dynamics


def _array(given: Any, name: str) -> Floats:
    try:
        if len(given) and hasattr(next(iter(given)), "toarray"):
            if sum(np.prod(each.shape, dtype=float) for each in given) > 4 * MAX_OUTCOMES:
                raise InputError(f"{name} is past the limit of {4 * MAX_OUTCOMES:,} entries. Give it as a table.")
            given = [each.toarray() for each in given]
        return np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as an array of numbers: {error}") from None


def start_chances(start: Any, states: Mapping[Any, int]) -> Floats:
    chances = np.zeros(len(states))
    with suppress(TypeError, KeyError):
        chances[0 if isinstance(start, int) and start == 0 and 0 not in states else states[start]] = 1
        return chances
    with suppress(TypeError, ValueError, KeyError):
        if isinstance(start, Mapping):
            chances[[states[state] for state in start]] = list(start.values())
        else:
            chances = np.array(start, np.float64).reshape(len(states))
        if chances.min() >= 0 and abs(chances.sum() - 1) <= TOLERANCE:
            return chances if abs(chances.sum() - 1) < 1e-12 else chances / chances.sum()
    raise InputError(f"start must be a state, or {len(states):,} chances that add up to 1, not {start!r:.60}")
