"""Steps an environment."""

from collections.abc import Callable, Sequence
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.option import LARGEST_REWARD
from tdtui.worlds.source import Step, Stepper


class EnvStepper(Stepper):
    """An environment in the table's numbering, whose failures are reported as its own."""

    def __init__(self, name: str, env: Any, number: Callable[[Any], int], actions: Sequence[Any]) -> None:
        self.name, self.env, self._number, self._actions = name, env, number, actions

    def reset(self, seed: int | None = None) -> int:
        try:
            return self._number(self.env.reset(seed=seed)[0])
        except Exception as error:
            raise self._blame("reset", error) from error

    def step(self, action: int) -> Step:
        try:
            observation, reward, terminal, truncated, _ = self.env.step(self._actions[action])
            if not abs(reward) <= LARGEST_REWARD:
                raise ValueError(f"the reward {reward!r} is not a number within {LARGEST_REWARD:,.0f} of zero")
            return self._number(observation), float(reward), bool(terminal), bool(truncated)
        except Exception as error:
            raise self._blame("step", error) from error

    def render(self) -> str:
        try:
            picture: Any = self.env.render()
            return str(picture.getvalue() if hasattr(picture, "getvalue") else picture or "")
        except Exception as error:
            return str(self._blame("render", error))

    def _blame(self, call: str, error: Exception) -> InputError:
        return InputError(f"{self.name} failed in {call}: {type(error).__name__}: {str(error)[:300]}")
