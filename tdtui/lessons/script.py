"""A lesson as data: its pages, and where each leaves the runs that it shows."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tdtui.experiments.experiment import Experiment
from tdtui.learning.settings import Settings
from tdtui.worlds.world import World


class Position(NamedTuple):
    """A point in a run: after so many episodes, or so many steps."""

    episodes: int = 0
    steps: int = 0

    def toward(self, end: "Position", share: float) -> "Position":
        """Part of the way from here to `end`, lingering at first, where most changes."""
        if share >= 1:
            return end
        return Position(
            *(int(min(here, there) + max(0, there - here) * share**2) for here, there in zip(self, end, strict=True))
        )


class Setup(NamedTuple):
    """What a run is given, from some point on."""

    world: World
    settings: Settings
    given: dict[str, Any]
    at: Position = Position()


class Route(NamedTuple):
    """How to bring a run to a page, from nothing, so that pages can be opened in any order."""

    setups: tuple[Setup, ...]
    values: dict[int, float]
    """Estimates to start from, by state."""
    begins: Position = Position()
    ends: Position = Position()


@dataclass(frozen=True)
class Step:
    """What one press of a key shows: a page, or the question or the answer on a page."""

    say: str
    page: int
    show: tuple[str, ...]
    routes: dict[str, Route] = field(default_factory=dict)
    experiment: Experiment | None = None
    panes: tuple[str, ...] = ("map", "chart")
    claims: tuple[str, ...] | None = None
    """What must be so for its words to be true. None where the lesson does not say."""
    asks: bool = False
    question: str = ""
    """What it answers."""
    guess: str = ""
    """The figure that the viewer is asked to predict."""
    hint: str = ""
    seconds: float = 0.0
    cursor: int | None = None
    overlay: str = ""
    chart: str = ""
    play: bool = False
    late: bool = False
    curves: bool = False


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    steps: tuple[Step, ...]

    @property
    def pages(self) -> int:
        return self.steps[-1].page
