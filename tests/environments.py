"""Environments such as a student might write."""

import random
from dataclasses import replace
from typing import ClassVar

import gymnasium
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv


class Corridor(gymnasium.Env):
    """States 10 to 14, actions -1 and 0; the right end pays."""

    metadata: ClassVar = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(self, render_mode=None, slip=0.0, fails_at=None):
        self.observation_space, self.action_space = spaces.Discrete(5, start=10), spaces.Discrete(2, start=-1)
        self.render_mode, self.slip, self.fails_at, self.state = render_mode, slip, fails_at, 10

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 10
        return self.state, {}

    def slips(self):
        return self.np_random.random() < self.slip

    def step(self, action):
        assert action in (-1, 0)
        self.state = max(10, self.state + (1 if (action == 0) != self.slips() else -1))
        if self.state == self.fails_at:
            raise RuntimeError("the floor gave way")
        return self.state, 5.0 if self.state == 14 else -1.0, self.state == 14, False, {}

    def render(self):
        return f"\x1b[2J[bold]corridor[/bold] \x1b[41m{self.state}\x1b[0m"


class Unseeded(Corridor):
    def slips(self):
        return random.random() < 0.5


class GenerousLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward + 1, *rest


def stepped(world):
    """The same world, learned through its environment in place of its tables."""
    return replace(world, source=world.behind)


gymnasium.register("Corridor-v0", Corridor)
