"""Steps an environment."""

from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.option import LARGEST_REWARD
from tdtui.worlds.world import World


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
