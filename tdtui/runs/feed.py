"""Steps an environment whose dynamics are not known, and remembers what it did so that it can be rewound."""

from typing import Any, NamedTuple

import numpy as np

from tdtui.errors import InputError
from tdtui.planning.score import Score
from tdtui.settings import LARGEST_REWARD
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.world import World

SAMPLE_EPISODES = 1_000
SAMPLE_STEPS = 50_000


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


class Stepper:
    """An environment in the table's numbering, whose failures are reported as its own."""

    def __init__(self, world: World) -> None:
        if world.make_env is None:
            raise InputError(
                f"this run learned {world.name}, which is code that a saved run never opens by itself. "
                "To go on, name it with --env, or pass it to tdtui.load."
            )
        self.world, self.env = world, world.make_env()
        self._first_action = int(getattr(getattr(self.env, "action_space", None), "start", 0))

    def reset(self, seed: int) -> int:
        try:
            return self.world.observed(self.env.reset(seed=seed)[0])
        except Exception as error:
            raise self._blame("reset", error) from error

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        try:
            observation, reward, terminal, truncated, _ = self.env.step(self._first_action + action)
            if not abs(reward) <= LARGEST_REWARD:
                raise ValueError(f"the reward {reward!r} is not a number within {LARGEST_REWARD:,.0f} of zero")
            return self.world.observed(observation), float(reward), bool(terminal), bool(truncated)
        except Exception as error:
            raise self._blame("step", error) from error

    def render(self) -> str:
        try:
            picture: Any = self.env.render()
            return str(picture.getvalue() if hasattr(picture, "getvalue") else picture or "")
        except Exception as error:
            return str(self._blame("render", error))

    def _blame(self, call: str, error: Exception) -> InputError:
        return InputError(f"{self.world.name} failed in {call}: {type(error).__name__}: {str(error)[:300]}")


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


def sampled_score(world: World, policy: Ints, limit: int) -> Score:
    """The mean over greedy episodes, those that time out included."""
    stepper, actions = Stepper(world), policy.tolist()
    total, finished, steps, episodes = 0.0, 0, 0, 0
    while episodes < SAMPLE_EPISODES and steps < SAMPLE_STEPS:
        state = stepper.reset(episodes)
        episodes += 1
        for _ in range(limit):
            state, reward, terminal, truncated = stepper.step(actions[state])
            total += reward
            steps += 1
            finished += terminal
            if terminal or truncated:
                break
    return Score(total / episodes, finished / episodes, steps / episodes, sampled=episodes)
