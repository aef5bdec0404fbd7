"""Starts the episodes of Gymnasium's worlds near the goal, for a program that would take too long to find it."""

from contextlib import AbstractContextManager
from types import MethodType
from typing import Any
from unittest.mock import patch

import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tdtui.worlds.modern import two_values
from tdtui.worlds.oldgym.classes import Made


def head_start(env: Any) -> AbstractContextManager[Any] | None:
    """Every start is a state that an episode could come to by itself, and the moves stay as they are."""
    inner = getattr(env, "unwrapped", None)
    inner = inner.inner.unwrapped if isinstance(inner, Made) else inner
    if isinstance(inner, MountainCarEnv):
        return patch.object(inner, "reset", MethodType(reset, inner))
    if not isinstance(inner, CliffWalkingEnv | FrozenLakeEnv | TaxiEnv):
        return None
    moves = [(state, *outcome) for state, row in inner.P.items() for each in row.values() for outcome in each]
    ends = [(reward, state, final) for state, chance, final, reward, done in moves if done and chance]
    best, finals = max(ends, default=(0,))[0], {final for _, _, final in ends}
    reached = {final for state, _, final, _, _ in moves if final != state}
    last = {state for reward, state, _ in ends if reward == best} & reached - finals
    before = {state for state, chance, final, _, _ in moves if chance and final in last} & reached - finals
    near = np.isin(list(inner.P), list(last | before))
    return patch.object(inner, "initial_state_distrib", near / near.sum()) if near.any() else None


def reset(car: Any, **keywords: Any) -> Any:
    """On the last slope, and fast enough to get up it. The tracer knows a reset by its name."""
    result = type(car).reset(car, **keywords)
    car.state = two_values(result)[0][:] = car.np_random.uniform((0.3, 0.02), (0.4, 0.035))
    return result
