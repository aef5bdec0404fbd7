"""A world that only plays back recorded episodes, such as one trip home."""

from collections import Counter
from typing import Any

import numpy as np

from tdtui.worlds.dynamics import Dynamics
from tdtui.worlds.world import Episode, World


class Recording:
    """Steps like a Gymnasium environment whose one action is to go on."""

    def __init__(self, episodes: tuple[Episode, ...], end: int) -> None:
        self.episodes, self.end = episodes, end
        self.left: list[tuple[int, float]] = []

    def reset(self, seed: int) -> tuple[int, dict[str, Any]]:
        self.left = list(self.episodes[seed % len(self.episodes)])
        return self.left[0][0], {}

    def step(self, _action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        _, reward = self.left.pop(0)
        return self.left[0][0] if self.left else self.end, reward, not self.left, False, {}


def recorded_world(title: str, names: tuple[str, ...], episodes: tuple[Episode, ...]) -> World:
    """The episodes are played in turn, for ever. A last state, `end`, is added."""
    return World(
        title,
        title,
        len(names) + 1,
        ("go on",),
        "recorded",
        defaults="recorded",
        make_env=lambda: Recording(episodes, len(names)),
        parts=((0, len(names) + 1),),
        state_names=(*names, "end"),
        recording=episodes,
    )


def fitted_world(world: World) -> World:
    """The world under which the recording is likeliest: each step's chance is the share of times it was seen."""
    end = world.n_states - 1
    seen: list[Counter[tuple[int, float]]] = [Counter() for _ in range(world.n_states)]
    for episode in world.recording:
        for (state, reward), (following, _) in zip(episode, [*episode[1:], (end, 0.0)], strict=True):
            seen[state][following, reward] += 1
    seen = [steps or Counter({(end, 0.0): 1}) for steps in seen]
    following_states, rewards, chances = np.array(
        [(*step, count / steps.total()) for steps in seen for step, count in steps.items()]
    ).T
    start = np.bincount([episode[0][0] for episode in world.recording], minlength=world.n_states) / len(world.recording)
    dynamics = Dynamics.of(list(map(len, seen)), following_states, chances, rewards, following_states == end, start)
    return World(
        world.name, world.title, world.n_states, world.actions, "none", dynamics, state_names=world.state_names
    )
