"""The classes that the old gym's users built on."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text.utils import categorical_sample

from tdtui.worlds.modern import five_values, layers_of, two_values
from tdtui.worlds.oldgym.dialect import Dialect


class Generator(np.random.Generator):
    """With the methods of the RandomState that the old gym gave."""

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)

    def randn(self, *shape: int) -> Any:
        return self.standard_normal(shape or None)

    def seed(self, seed: int | None = None) -> None:
        self.bit_generator.state = np.random.PCG64(seed).state

    randint = np.random.Generator.integers
    random_sample = np.random.Generator.random


def np_random(seed: int | None = None) -> tuple[Generator, Any]:
    sequence = np.random.SeedSequence(None if seed is None else int(seed))
    return Generator(np.random.PCG64(sequence)), sequence.entropy


class Env(gymnasium.Env[Any, Any]):
    reward_range = (-np.inf, np.inf)

    def __init_subclass__(cls) -> None:
        # The oldest environments define _step, _reset and so on, and gym called them.
        for name in ("step", "reset", "render", "seed"):
            if f"_{name}" in vars(cls) and name not in vars(cls):
                setattr(cls, name, vars(cls)[f"_{name}"])

    def seed(self, seed: int | None = None) -> list[Any]:
        self.np_random, used = np_random(seed)
        return [used]

    def reset(self, *, seed: int | None = None, **_: Any) -> Any:
        if seed is not None:
            self.np_random = np_random(seed)[0]

    def render(self, *_: Any, **__: Any) -> Any:
        return None


class DiscreteEnv(Env):
    """An environment given by its table `P` and the chance `isd` of each start."""

    dialect = Dialect()

    def __init__(self, nS: int, nA: int, P: Any, isd: Any) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.observation_space, self.action_space = spaces.Discrete(nS), spaces.Discrete(nA)
        self.seed()
        self.s, self.lastaction = int(categorical_sample(isd, self.np_random)), None

    def reset(self, *, seed: int | None = None, **_: Any) -> Any:
        super().reset(seed=seed)
        self.s, self.lastaction = int(categorical_sample(self.isd, self.np_random)), None
        return self.dialect.begun(self.s, {})

    def step(self, action: Any) -> Any:
        outcomes = self.P[self.s][action]
        chance, state, reward, done = outcomes[categorical_sample([each[0] for each in outcomes], self.np_random)]
        self.s, self.lastaction = int(state), action
        return self.dialect.stepped(self.s, reward, done, False, {"prob": chance})


class Wrapper(Env):
    """Passes on however many values it is given, changed by whichever of the three hooks a subclass has."""

    def __init__(self, env: Any, *_: Any, **__: Any) -> None:
        self.env = env

    def __getattr__(self, name: str) -> Any:
        if name == "env" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.env, name)

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def observation(self, observation: Any) -> Any:
        return observation

    def action(self, action: Any) -> Any:
        return action

    def reward(self, reward: Any) -> Any:
        return reward

    def seed(self, seed: int | None = None) -> Any:
        return self.env.seed(seed)

    def reset(self, *, seed: int | None = None, **_: Any) -> Any:
        if seed is not None:
            self.seed(seed)
        result = self.env.reset()
        observation, info = two_values(result)
        return self.observation(result) if observation is result else (self.observation(observation), info)

    def step(self, action: Any) -> Any:
        observation, reward, *rest = self.env.step(self.action(action))
        return self.observation(observation), self.reward(reward), *rest

    def close(self) -> None:
        self.env.close()


class Made(Env):
    """What `gym.make` gives: `inner`, one of Gymnasium's, speaking the program's dialect. It never draws."""

    inner: Any
    dialect: Dialect
    _core: Any
    _timers: list[Any]

    def __init__(self, inner: Any, dialect: Dialect, limited: bool = True) -> None:
        layers = layers_of(inner)
        timers = [layer for layer in layers if isinstance(layer, gymnasium.wrappers.TimeLimit)]
        limit = timers[0]._max_episode_steps if timers and limited else None
        core = getattr(layers[-1], "core", layers[-1])
        vars(self).update(inner=inner, dialect=dialect, _timers=timers, _max_episode_steps=limit, _core=core)
        vars(self).update(spec=inner.spec, observation_space=inner.observation_space, action_space=inner.action_space)
        for owner in (inner.unwrapped, inner.action_space):
            owner._np_random = Generator(owner.np_random.bit_generator)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_core":
            raise AttributeError(name)
        if name in ("nS", "nA") and not hasattr(self._core, name):
            return int(getattr(self.observation_space if name == "nS" else self.action_space, "n"))  # noqa: B009
        if name == "isd" and not hasattr(self._core, name):
            name = "initial_state_distrib"
        if name == "s" and not hasattr(self._core, name) and hasattr(self._core, "P"):
            self.inner.reset()  # The old gym's tabular worlds were made with a state.
        return getattr(self._core, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or name in ("step", "reset"):
            vars(self)[name] = value
        else:
            setattr(self._core, name, value)

    @property
    def unwrapped(self) -> "Made":
        """The same environment without its step limit."""
        return Made(self.inner, self.dialect, limited=False)

    env = unwrapped
    np_random = property(lambda self: self._core.np_random)

    def seed(self, seed: int | None = None) -> list[Any]:
        if hasattr(self._core, "seed"):
            return self._core.seed(seed)
        return super().seed(seed)

    def reset(self, *, seed: int | None = None, return_info: bool = False, options: Any = None) -> Any:  # type: ignore[override]
        result = self.inner.reset(seed=None if seed is None else int(seed), options=options)
        return result if return_info else self.dialect.begun(*result)

    def step(self, action: Any) -> Any:
        for timer in self._timers:
            timer._max_episode_steps = self._max_episode_steps or np.inf
        return self.dialect.stepped(*five_values(self.inner.step(action)))

    def render(self, mode: str = "", **_: Any) -> Any:
        return np.zeros((1, 1, 3), np.uint8) if "rgb_array" in (mode, self.inner.render_mode) else ""

    def close(self) -> None:
        self.inner.close()


def speaking(kind: Any, dialect: Dialect) -> type:
    """One of Gymnasium's classes as the old gym had it, for programs that make or extend it directly."""

    def reset(self: Any, *, seed: int | None = None, options: Any = None) -> Any:
        return dialect.begun(*kind.reset(self, seed=seed, options=options))

    def step(self: Any, action: Any) -> Any:
        return dialect.stepped(*kind.step(self, action))

    def init(self: Any, *arguments: Any, **keywords: Any) -> None:
        # render_mode came later, and took the first place.
        kind.__init__(self, keywords.pop("render_mode", None), *arguments, **keywords)
        self.nS, self.nA = getattr(self.observation_space, "n", None), self.action_space.n

    return type(
        kind.__name__, (kind,), {"__init__": init, "reset": reset, "step": step, "seed": Env.seed, "render": Env.render}
    )
