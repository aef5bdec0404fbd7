"""The parts of a figure besides charts, as data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tdtui.figures.chart import Chart, Level
from tdtui.figures.layouts import Layout
from tdtui.figures.overlays import Overlay
from tdtui.runs.backup import Backup
from tdtui.worlds.world import World


class Route(NamedTuple):
    """The states that one episode passed through."""

    states: Sequence[int]
    label: str
    place: int = 0


@dataclass(frozen=True)
class Map:
    """An overlay of every state, each in its place in the world."""

    title: str
    world: World
    layout: Layout
    overlay: Overlay
    routes: Sequence[Route] = ()
    by_action: bool = False
    """Whether the colours stand for the chosen action, and not for the value."""


@dataclass(frozen=True)
class Table:
    """Some states of an overlay, a row each."""

    title: str
    world: World
    overlay: Overlay
    states: Sequence[int]


class Bars(NamedTuple):
    title: str
    x_label: str
    bars: Sequence[tuple[str, float, str]]
    """Each one's name, its length, and the text at its end."""
    level: Level | None = None


class Diagram(NamedTuple):
    title: str
    backup: Backup


class Words(NamedTuple):
    title: str
    lines: Sequence[str]


Panel = Chart | Map | Table | Bars | Diagram | Words
