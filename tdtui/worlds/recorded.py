"""A world that only plays back recorded episodes, such as one trip home."""

from collections import Counter
from itertools import pairwise

import numpy as np

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import Dynamics
from tdtui.worlds.source import Step, Stepped, Stepper
from tdtui.worlds.world import Episode, World


class Recording(Stepper):
    """Its one action is to go on. An episode whose record stops unfinished is cut off there."""

    def __init__(self, episodes: tuple[Episode, ...], end: int) -> None:
        self.episodes, self.end, self.number = episodes, end, -1
        self.left: list[tuple[int, float, int]] = []

    def reset(self, seed: int | None = None) -> int:
        self.number = self.number + 1 if seed is None else seed
        self.left = _steps(self.episodes[self.number % len(self.episodes)], self.end)
        return self.left[0][0]

    def step(self, action: int) -> Step:
        _, reward, next_state = self.left.pop(0)
        return next_state, reward, next_state == self.end, not self.left and next_state != self.end


def _steps(episode: Episode, end: int) -> list[tuple[int, float, int]]:
    return [
        (state, reward, next_state)
        for (state, reward), (next_state, _) in pairwise([*episode, (end, None)])
        if reward is not None
    ]


def recorded_world(title: str, names: tuple[str, ...], episodes: tuple[Episode, ...]) -> World:
    """The episodes are played in turn, for ever. A last state, `end`, is added."""
    if not episodes or any(
        not each or each[0][1] is None or None in [reward for _, reward in each[:-1]] for each in episodes
    ):
        raise InputError("a recorded episode needs a step, and only its last state may lack a reward")
    return World(
        title,
        title,
        len(names) + 1,
        ("go on",),
        "recorded",
        Stepped(lambda: Recording(episodes, len(names)), in_turn=True),
        defaults="recorded",
        task="Predict, from each stage, the total reward still to come.",
        parts=((0, len(names) + 1),),
        state_names=(*names, "end"),
        recording=episodes,
    )


def fitted_world(world: World) -> World:
    """The world under which the recording is likeliest: each step's chance is the share of times it was seen."""
    end = world.n_states - 1
    seen: list[Counter[tuple[int, float]]] = [Counter() for _ in range(world.n_states)]
    for episode in world.recording:
        for state, reward, next_state in _steps(episode, end):
            seen[state][next_state, reward] += 1
    seen = [steps or Counter({(end, 0.0): 1}) for steps in seen]
    next_states, rewards, chances = np.array(
        [(*step, count / steps.total()) for steps in seen for step, count in steps.items()]
    ).T
    start = np.bincount([episode[0][0] for episode in world.recording], minlength=world.n_states) / len(world.recording)
    dynamics = Dynamics.of(list(map(len, seen)), next_states, chances, rewards, next_states == end, start)
    return World(
        world.name, world.title, world.n_states, world.actions, "none", dynamics, state_names=world.state_names
    )
