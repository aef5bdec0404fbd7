"""Default settings. Those of the built-in worlds are tested to learn them over many seeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tdtui.methods import METHODS
from tdtui.worlds.world import World

Values = dict[str, Any]


def _rates(episodes: int, alpha: tuple[float, float], epsilon: tuple[float, float]) -> Values:
    """Settings under which each rate decays from its first value to about its second by the last episode."""
    values: Values = {"episodes": episodes}
    for name, (first, last) in (("alpha", alpha), ("epsilon", epsilon)):
        fall = 1 - (last / first) ** (1 / episodes)
        values |= {
            name: first,
            f"{name}_decay": round(1 - float(f"{fall:.2g}"), 12),
            f"{name}_min": last if fall else 0,
        }
    return values


_GAMMA = {"taxi": 0.99, "taxi-rainy": 0.99, "lake": 0.99, "lake-8x8": 0.99, "maze": 0.95}

_CONTROL: dict[str, Values] = {}

_BY_METHOD: dict[tuple[str, str], Values] = {}

_PREDICTION: dict[str, Values] = {
    "random-walk": {"episodes": 200, "alpha": 0.05},
    "random-walk-19": {"episodes": 300, "alpha": 0.1},
    "recorded": {"alpha": 1.0},
}


def default_method(world: World) -> str:
    if world.defaults.startswith(("random-walk", "recorded")):
        return "td0"
    return "sarsa" if world.defaults.startswith("windy") else "q-learning"


def defaults(world: World, method: str, given: Mapping[str, Any]) -> Values:
    values: Values = {"gamma": _GAMMA.get(world.defaults, 1.0) if world.defaults else _own_gamma(world)}
    kind = METHODS[method].kind
    if kind == "planning":
        return values | {"episodes": 1_000_000}
    if kind == "control":
        return values | (
            _BY_METHOD.get((world.defaults, method)) or _CONTROL.get(world.defaults) or _own_control(world)
        )
    values |= _PREDICTION.get(world.defaults) or _rates(max(5_000, 20 * world.n_states), (0.2, 0.005), (0.5, 0.5))
    if world.recording:
        values["episodes"] = len(world.recording)
    elif method == "mc-prediction":
        # A whole return is a far noisier target than one step.
        values |= {"alpha": values["alpha"] / 10, "alpha_min": values.get("alpha_min", 0) / 10}
    if given.get("batch"):
        values["episodes"] = min(values["episodes"], 200)
    return values | {"epsilon": 0.5}


def _own_gamma(world: World) -> float:
    """No discount where every step costs something and an episode can end; else one, to keep the values finite."""
    dynamics = world.dynamics
    if dynamics is None or not world.terminal.any():
        return 0.99
    going_on = dynamics.reward[~dynamics.terminal]
    return (
        1.0
        if (going_on < 0).all() and np.any(dynamics.terminal & (dynamics.reward != 0) | (going_on.size > 0))
        else 0.99
    )


def _own_control(world: World) -> Values:
    return _rates(1000, (0.5, 0.1), (0.1, 0.1))
