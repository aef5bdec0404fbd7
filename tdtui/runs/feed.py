"""Steps an environment whose dynamics are not known, and remembers what it did so that it can be rewound."""

from typing import NamedTuple

import numpy as np

from tdtui.worlds.stepper import Stepper
from tdtui.worlds.world import World


class UnrepeatableError(Exception):
    """The environment did something else from the same seed and actions."""


class Transition(NamedTuple):
    state: int
    action: int
    following: int
    reward: float = 0.0
    terminal: bool = False
    truncated: bool = False
    next_start: int = 0


class Feed:
    """Each episode has a seed of its own, so its actions alone bring the environment back to any point in it."""

    def __init__(self, world: World, seed: int, limit: int) -> None:
        self.stepper = Stepper(world)
        self.tape: list[Transition] = []
        self.first_step = 0
        self.in_step = False
        """Whether the environment stands at the end of the tape."""
        self._limit = limit
        self._first_seed = 0 if world.recording else int(np.random.SeedSequence(seed).generate_state(1)[0])

    def begin(self, episode: int) -> int:
        state = self.stepper.reset((self._first_seed + episode) % 2**32)
        self.in_step = True
        return state

    def outcome(self, step: int, episode: int, length: int, state: int, action: int) -> Transition:
        at = step - self.first_step
        if at < len(self.tape) and self.tape[at][:2] == (state, action):
            return self.tape[at]
        if at < len(self.tape) or not self.in_step:
            del self.tape[at:]
            reached = self.begin(episode)
            for taken in self.tape[at - length :]:
                reached, _, terminal, truncated = self.stepper.step(taken.action)
                if reached != taken.following or terminal or truncated:
                    raise UnrepeatableError
            if reached != state:
                raise UnrepeatableError
        self.in_step = False
        following, reward, terminal, truncated = self.stepper.step(action)
        truncated = truncated or length + 1 >= self._limit
        next_start = self.begin(episode + 1) if terminal or truncated else 0
        self.in_step = True
        self.tape.append(Transition(state, action, following, reward, terminal, truncated, next_start))
        return self.tape[-1]

    def shows(self, step: int) -> bool:
        """Whether the environment stands where the run does after `step` steps."""
        return self.in_step and step == self.first_step + len(self.tape)

    def forget_before(self, step: int) -> None:
        """Keeps enough to replay the episode that `step` is in."""
        if (surplus := step - self._limit - self.first_step) > 0:
            del self.tape[:surplus]
            self.first_step += surplus
