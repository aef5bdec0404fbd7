"""Steps an environment."""

import random
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from gymnasium import wrappers

from tdtui.base.errors import InputError
from tdtui.base.option import LARGEST_REWARD
from tdtui.worlds.blame import blamed, blaming
from tdtui.worlds.modern import Modern, five_values, layers_of
from tdtui.worlds.source import Step, Stepper, UnrepeatableError


class Reading(NamedTuple):
    """How an environment's observations and actions stand to the table."""

    name: str
    number: Callable[[Any], int]
    actions: Sequence[Any]
    masked: bool = False
    seeds_globally: bool = False
    """Whether a seed also goes to `random` and `np.random`, which hand-written environments often draw on."""


class _QuickGenerator(np.random.Generator):
    """Draws the same numbers. Choosing from a list takes numpy so long that it is most of a step of Blackjack."""

    def choice(self, a: Any, *more: Any, **named: Any) -> Any:
        if type(a) is list and a and not more and not named:
            return np.asarray(a)[self.integers(len(a))]
        return super().choice(a, *more, **named)


class EnvStepper(Stepper):
    """An environment on either API, in the table's numbering, whose failures are reported as its own."""

    def __init__(self, env: Any, reading: Reading, owned: bool = True) -> None:
        self.name, self._number, self._actions, self._masked, self._seeds_globally = reading
        self._close = weakref.finalize(self, close_quietly, env if owned else None)
        while owned and type(env) is wrappers.OrderEnforcing:
            env = env.env
        self._env = env if isinstance(env, Modern) else Modern(env)
        self._step = self._env.core.step
        self._known: dict[Any, int] = {}
        self._hashable = True

    def reset(self, seed: int | None = None) -> int:
        if seed is not None and self._seeds_globally:
            random.seed(seed)
            np.random.seed(seed % 2**32)
        try:
            observation, info = self._env.reset(seed=seed)
            if seed is not None:
                self._quicken()
            if self._masked:
                self._read_mask(info, False)
            return self._state_of(observation)
        except (Exception, SystemExit) as error:
            raise blamed(f"{self.name} failed in reset", error) from error

    def step(self, action: int) -> Step:
        try:
            result = self._step(self._actions[action])
            is_current = type(result) is tuple and len(result) == 5
            observation, reward, terminal, truncated, info = result if is_current else five_values(result)
            if not -LARGEST_REWARD <= reward <= LARGEST_REWARD:
                raise ValueError(f"the reward {reward!r} is not a number within {LARGEST_REWARD:,.0f} of zero")
            if self._masked:
                self._read_mask(info, terminal)
            state = self._known.get(observation) if type(observation) is int else None
            if state is None:
                state = self._state_of(observation)
            return state, float(reward), bool(terminal), bool(truncated)
        except (Exception, SystemExit) as error:
            raise blamed(f"{self.name} failed in step", error) from error

    def _quicken(self) -> None:
        core = layers_of(self._env.core)[-1]
        if type(rng := getattr(core, "_np_random", None)) is np.random.Generator:
            core._np_random = _QuickGenerator(rng.bit_generator)

    def _state_of(self, observation: Any) -> int:
        if self._hashable:
            try:
                return self._known[observation]
            except KeyError:
                if len(self._known) < 100_000:
                    return self._known.setdefault(observation, self._number(observation))
            except TypeError:
                self._hashable = False
        return self._number(observation)

    def _read_mask(self, info: Any, terminal: bool) -> None:
        given = info.get("action_mask")
        if given is None and hasattr(self._env, "action_masks"):
            given = self._env.action_masks()
        if given is None and not terminal:
            raise ValueError('--mask needs info["action_mask"], from reset and from step')
        self.mask = np.ones(len(self._actions), np.bool_) if terminal else np.array(given, np.bool_)
        if self.mask.shape != (len(self._actions),) or not np.count_nonzero(self.mask):
            raise ValueError(f"the mask must have {len(self._actions)} flags and allow an action, not {given!r:.60}")

    def render(self) -> str:
        try:
            with blaming(f"{self.name} failed in render"):
                picture = self._env.render()
                return str(picture.getvalue() if hasattr(picture, "getvalue") else picture or "")
        except InputError as error:
            return str(error)

    def close(self) -> None:
        self._close()


def close_quietly(env: Any) -> None:
    with suppress(Exception):
        env.close()


class _Turns:
    def __init__(self) -> None:
        self.lock, self.holder = threading.Lock(), object()


_turns: weakref.WeakValueDictionary[int, _Turns] = weakref.WeakValueDictionary()


class SharedStepper(EnvStepper):
    """For an object of the user's, which stays theirs to close. If another stepper has used it, this one replays."""

    def __init__(self, env: Any, reading: Reading) -> None:
        super().__init__(env, reading, owned=False)
        self._turns, self._token = _turns.setdefault(id(layers_of(env)[-1]), _Turns()), object()
        self._seed: int | None = None
        self._since_seed: list[tuple[int | None, int]] = []
        """Each action, or None for a reset, with the state that it gave."""

    def reset(self, seed: int | None = None) -> int:
        with self._turns.lock:
            if seed is not None or self._seed is None:
                self._seed, self._since_seed, self._turns.holder = seed, [], self._token
            elif self._turns.holder is not self._token:
                with suppress(UnrepeatableError):  # A new episode is right from wherever the last one stood.
                    self._replay()
                self._turns.holder = self._token
            state = super().reset(seed)
            self._since_seed.append((None, state))
            return state

    def step(self, action: int) -> Step:
        with self._turns.lock:
            if self._turns.holder is not self._token:
                self._replay()
            result = EnvStepper.step(self, action)
            self._since_seed.append((action, result[0]))
            return result

    def _replay(self) -> None:
        self._turns.holder = object()
        for place, (action, state) in enumerate(self._since_seed):
            seed = None if place else self._seed
            if state != (super().reset(seed) if action is None else super().step(action)[0]):
                raise UnrepeatableError(
                    f"{self.name} was used by something else in mid-episode, and does not repeat itself from a seed. "
                    "Give each run an environment of its own."
                )
        self._turns.holder = self._token
