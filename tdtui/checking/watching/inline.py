"""Reads the steps of a program that has no environment to watch, from the variables of its update."""

from collections.abc import Iterator
from itertools import chain
from numbers import Real
from types import FrameType
from typing import NamedTuple

import numpy as np

from tdtui.checking.record import Key, key_of
from tdtui.checking.watching.expressions import address_of, keys_of, row_address, value_of
from tdtui.checking.watching.scopes import in_sight
from tdtui.checking.watching.updates import NEXT_STATE, Update

UNTOLD = ("end",)
"""The next state of a step until another step follows it."""
ENDED = ("ended",)


class Moved(NamedTuple):
    state: Key
    action: Key
    reward: float
    next_state: Key
    done: bool
    first: bool = False


def step_of(update: Update, frame: FrameType, last: Update | None = None) -> Moved | None:
    """What it is about to learn from, if that can be told.

    `last` is the update that the last step was read from. One of its learner's with no next state ends the episode.
    """
    goes_on = last is not None and (last.name == update.name or last.scope is update.scope)
    keys = keys_of(update.entry, frame)
    entry = sum(keys, ())
    # An action may be a pair of numbers too.
    width = sum(map(len, keys[: len(update.entry) - 1])) or len(entry) - 1
    state, action = (entry, (0,)) if update.of_states or len(entry) == 1 else (entry[:width], entry[width:])
    if update.row:
        # The variables that named the row may since have moved on.
        state = row_address(value_of(update.table, frame), value_of(update.row, frame)) or state
    ahead = (key[: len(state)] for key in _next_states(update, frame) if _is_like(key[: len(state)], state))
    next_state = next(ahead, None) if update.bootstraps else UNTOLD if update.reads_a_row else None
    if not entry or (next_state is None and not (goes_on and update.rewards)):
        return None
    callers = in_sight(frame) if update.is_setter else ()
    rewards = chain((value_of(node, frame) for node in update.rewards), (each.get("reward") for _, each in callers))
    reward = next((each for each in rewards if isinstance(each, Real)), 0.0)
    done = any(isinstance(flag := value_of(node, frame), bool | np.bool_) and flag for node in update.ends)
    return Moved(state, action, float(reward), next_state or ENDED, done or next_state is None)


def _next_states(update: Update, frame: FrameType) -> Iterator[Key]:
    if update.advances:
        ahead = {name: value_of(node, frame) for name, node in update.advances.items()}
        yield address_of(update.entry, frame, ahead)
    for parts in update.reads:
        yield address_of(parts, frame)
    for _, variables in in_sight(frame):
        named = [str(name) for name in variables if NEXT_STATE.fullmatch(str(name))]
        # s1 is the next state after s0, but not beside s2.
        later = (variables[name] for name in named if name[-1] != "1" or f"{name[:-1]}2" not in named)
        yield from (key_of(value) for value in later if not callable(value))
    for parts in update.asks:
        yield address_of(parts, frame)


def _is_like(one: Key, other: Key) -> bool:
    """An observation's floats are not the numbers of its bins."""
    return [isinstance(part, float) for part in one] == [isinstance(part, float) for part in other]
