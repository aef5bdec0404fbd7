"""The built-in worlds that are not Gymnasium's."""

from functools import cache
from pathlib import Path

import numpy as np

from tdtui.worlds.dynamics import Dynamics
from tdtui.worlds.grid import grid_world
from tdtui.worlds.mapfile import read_map
from tdtui.worlds.world import World


@cache
def map_world(name: str) -> World:
    return grid_world(read_map(Path(__file__).with_name("maps") / f"{name}.map"), name, defaults=name)


@cache
def max_bias_world() -> World:
    """Example 6.7: from A, left leads to B, whose ten actions all lose a little on average, noisily."""
    a, b, end, actions = 0, 1, 2, 10
    next_state = np.full((3, actions), end)
    next_state[a, 0] = b
    reward = np.zeros((3, actions))
    reward[b] = -0.1
    ones = np.ones(next_state.size, np.int32)
    dynamics = Dynamics.of(
        ones,
        next_state.ravel(),
        ones,
        reward.ravel(),
        next_state.ravel() == end,
        start=[1, 0, 0],
        allowed=np.arange(actions) < np.array([[2], [actions], [1]]),
        noise=[0, 1, 0],
    )
    names = tuple(f"a{action}" for action in range(actions))
    return World(
        "max-bias",
        "Maximization bias",
        3,
        names,
        "bias",
        dynamics,
        defaults="max-bias",
        state_names=("A", "B", "end"),
        local_actions={a: ("left", "right")},
        trap=(a, 0),
    )
