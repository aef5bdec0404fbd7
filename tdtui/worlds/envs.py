"""The windy worlds as Gymnasium environments."""

from typing import Any

import gymnasium
from gymnasium import spaces

from tdtui.worlds.files import map_world


class GridEnv(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, world: str = "windy", render_mode: str | None = None) -> None:
        self.world = map_world(world)
        self.dynamics = self.world.tables
        self.render_mode = render_mode
        self.observation_space = spaces.Discrete(self.world.n_states)
        self.action_space = spaces.Discrete(self.world.n_actions)
        self.stepper = self.dynamics.open()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.stepper.rng = self.np_random
        return self.stepper.reset(), {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"the action must be in {self.action_space}, not {action!r}")
        return *self.stepper.step(int(action)), {}

    def render(self) -> Any:
        grid = self.world.grid
        if self.render_mode != "ansi" or grid is None:
            return None
        rows = [list(row) for row in grid.rows]
        rows[self.stepper.state // grid.width][self.stepper.state % grid.width] = "@"
        return "\n".join(" ".join(row) for row in [*rows, map(str, grid.wind)]) + "\n"
