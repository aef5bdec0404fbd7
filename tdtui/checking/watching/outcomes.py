"""Reads what an environment's `reset` and `step` return, in whichever of the usual forms."""

from numbers import Real
from typing import Any

import numpy as np

from tdtui.checking.record import Key, key_of
from tdtui.worlds.modern import two_values


def start_of(result: Any) -> tuple[Key | None, bytes | None]:
    """The first state, if it is told, and its mask."""
    state, info = two_values(result)
    return None if state is None else key_of(state), _mask(info)


def _mask(info: Any) -> bytes | None:
    mask = info.get("action_mask") if isinstance(info, dict) else None
    return None if mask is None else np.asarray(mask, np.bool_).tobytes()


def outcome_of(result: Any) -> tuple[Key, float, bool | None, bool | None, bytes | None] | None:
    """Next state, reward, terminal and truncated (each None where it is not told), and mask."""
    if not isinstance(result, tuple | list) or not 2 <= len(result) <= 5:
        return None
    info = result[-1] if isinstance(result[-1], dict) else {}
    flags = [bool(each) for each in result[1:] if isinstance(each, bool | np.bool_)]
    rest = [result[0], *(each for each in result[1:] if not isinstance(each, bool | np.bool_))]
    if not flags and len(rest) > 2 and type(rest[2]) is int:
        flags = [rest[2] == 1]
    if len(rest) < 2:
        return None
    state, reward = rest[:2]
    if not isinstance(reward, Real) or (type(state) is float and type(rest[1]) is int):
        state, reward = reward, state
    if not isinstance(reward, Real):
        return None
    done = flags[0] if flags else None
    if len(flags) > 1:
        return key_of(state), float(reward), done, flags[1], _mask(info)
    truncated = info.get("TimeLimit.truncated")
    return key_of(state), float(reward), done and not truncated, truncated, _mask(info)
