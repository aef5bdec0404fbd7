"""Default settings. Those of the built-in worlds are tested to learn them over many seeds."""

from collections.abc import Mapping
from typing import Any

from tdtui.learning.methods import METHODS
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

_CONTROL: dict[str, Values] = {
    "windy": _rates(500, (0.5, 0.1), (0.1, 0.01)),
    "windy-king": _rates(1_000, (0.5, 0.1), (0.3, 0.03)),
    "windy-gusts": _rates(10_000, (0.1, 0.003), (0.3, 0.03)),
    "taxi": _rates(15_000, (0.5, 0.1), (1, 0.03)),
    "taxi-rainy": _rates(30_000, (0.3, 0.01), (0.3, 0.01)),
    "cliff": _rates(500, (0.5, 0.05), (0.1, 0.1)),
    "lake": _rates(10_000, (0.5, 0.01), (0.3, 0.01)),
    "lake-8x8": _rates(50_000, (0.2, 0.005), (1, 0.02)),
    "maze": _rates(300, (0.5, 0.1), (0.1, 0.1)),
    "four-by-three": _rates(2_000, (0.5, 0.01), (1, 0.1)),
    "small-grid": _rates(1_000, (0.5, 0.1), (0.3, 0.03)),
    "random-walk": _rates(200, (0.1, 0.1), (0.1, 0.1)),
    "random-walk-19": _rates(200, (0.5, 0.5), (1, 0.01)),
    "max-bias": _rates(2_000, (0.1, 0.01), (0.1, 0.1)),
    "blackjack": _rates(50_000, (0.1, 0.01), (1, 0.1)),
}

# Longer targets are noisier, so they need smaller steps and more episodes.
_BY_METHOD: dict[tuple[str, str], Values] = {
    (world, method): _rates(episodes, alpha, epsilon)
    for worlds, methods, episodes, alpha, epsilon in (
        ("windy", "double-q", 2_000, (0.5, 0.5), (1, 0.1)),
        ("windy", "n-step-sarsa sarsa-lambda", 20_000, (0.05, 0.003), (0.1, 0.1)),
        ("windy", "n-step-q", 20_000, (0.5, 0.02), (1, 0.1)),
        ("windy windy-king cliff", "q-lambda", 500, (0.5, 0.5), (1, 0.1)),
        ("windy windy-king windy-gusts", "monte-carlo", 20_000, (0.005, 0.001), (0.5, 0.1)),
        ("windy-king", "double-q", 5_000, (0.2, 0.01), (0.1, 0.1)),
        ("windy-king", "n-step-sarsa sarsa-lambda", 20_000, (0.02, 0.001), (1, 0.1)),
        ("windy-king", "n-step-q", 20_000, (0.2, 0.01), (1, 0.1)),
        ("windy-gusts", "double-q dyna-q", 10_000, (0.1, 0.003), (1, 0.1)),
        ("windy-gusts", "n-step-sarsa sarsa-lambda", 40_000, (0.005, 0.001), (0.5, 0.1)),
        ("windy-gusts", "n-step-q", 80_000, (0.2, 0.01), (1, 0.1)),
        ("taxi taxi-rainy", "n-step-sarsa n-step-q", 15_000, (0.03, 0.003), (1, 0.1)),
        ("taxi taxi-rainy lake lake-8x8", "monte-carlo", 100_000, (0.005, 0.001), (0.5, 0.1)),
        ("taxi-rainy", "double-q sarsa-lambda q-lambda", 20_000, (0.3, 0.02), (1, 0.1)),
        ("cliff", "double-q", 500, (1, 0.1), (1, 0.1)),
        ("cliff", "monte-carlo", 1_000, (0.5, 0.02), (0.3, 0.03)),
        ("four-by-three", "monte-carlo", 2_000, (0.03, 0.003), (1, 0.1)),
        ("small-grid", "double-q", 1_000, (0.5, 0.02), (1, 0.1)),
        ("small-grid", "n-step-sarsa sarsa-lambda", 1_000, (0.2, 0.01), (0.3, 0.03)),
        ("small-grid", "monte-carlo", 5_000, (0.5, 0.1), (0.3, 0.03)),
        ("random-walk", "monte-carlo", 200, (0.5, 0.1), (1, 0.1)),
        ("random-walk-19", "dyna-q", 200, (0.5, 0.1), (0.1, 0.1)),
    )
    for world in worlds.split()
    for method in methods.split()
}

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
    """No discount where every step costs something. Elsewhere one keeps the values finite and the paths short."""
    dynamics, grid = world.dynamics, world.grid
    if dynamics is None or grid is None:
        return 0.99
    has_end = any(grid.tile(letter).ends for letter in set("".join(grid.rows)))
    return 1.0 if has_end and (dynamics.reward[~dynamics.terminal] < 0).all() else 0.99


def _own_control(world: World) -> Values:
    def episodes(per_state: int, least: int, most: int) -> int:
        return int(float(f"{min(max(least, per_state * world.n_states), most):.1g}"))

    if world.dynamics is None:
        return _rates(episodes(20, 2_000, 20_000), (0.5, 0.02), (1, 0.05))
    if world.dynamics.deterministic:
        return _rates(episodes(25, 2_000, 1_000_000), (0.5, 0.2), (0.5, 0.03))
    return _rates(episodes(100, 10_000, 1_000_000), (0.3, 0.01), (1, 0.03))
