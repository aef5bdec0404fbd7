"""A source of experience is either tables (`Dynamics`) or `Stepped`. Both open a `Stepper`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from tdtui.base.errors import InputError

Step = tuple[int, float, bool, bool]
"""The next state, the reward, whether that state is terminal, and whether the episode was cut off."""


class UnrepeatableError(InputError):
    """The environment did something else from the same seed and actions."""


class Stepper(ABC):
    """States and actions are in the table's numbering. The step limit is the caller's to keep."""

    mask: Any = None
    """A flag for each action of the current state, where the world restricts them."""
    cause = 0
    """Why the last step went where it did, as `Cause` flags."""

    @abstractmethod
    def reset(self, seed: int | None = None) -> int:
        """Starts an episode. Without a seed, the random stream goes on."""

    @abstractmethod
    def step(self, action: int) -> Step: ...

    def render(self) -> str:
        return ""

    def close(self) -> None:  # noqa: B027  Only an environment has anything to close.
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True, eq=False)
class Stepped:
    open: Callable[[], Stepper] | None
    """None in a saved run whose environment has not been named again."""
    masked: bool = False
    """Whether its steppers give a mask with each state."""
    in_turn: bool = False
    """Whether the seed is an episode's number in a recording, so that seeds must count up from 0."""
