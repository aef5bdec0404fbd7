"""The parts of a figure besides charts, as data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tdtui.figures.chart import Chart, Level, Range, finite
from tdtui.figures.layouts import Layout
from tdtui.figures.overlays import Overlay
from tdtui.runs.backup import Backup
from tdtui.worlds.dynamics import Floats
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
    agent: int | None = None
    scale: Range | None = None
    """The values at the two ends of the colours, if they are not its own extremes."""

    @property
    def coloured(self) -> Floats:
        return self.overlay.sizes[self.overlay.shown & (self.layout.rows >= 0)]


@dataclass(frozen=True)
class Table:
    """Some states of an overlay, a row each."""

    title: str
    world: World
    overlay: Overlay
    states: Sequence[int]
    scale: Range | None = None

    @property
    def coloured(self) -> Floats:
        overlay = self.overlay
        return overlay.q if overlay.by_action and overlay.q is not None else overlay.values[:, None]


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


def on_one_scale(panels: Sequence[Panel]) -> list[Panel]:
    """So that a colour means the same value in maps or tables that stand together."""
    values = finite(each.coloured.ravel() for each in panels if isinstance(each, Map | Table))
    scale = (values.min(), values.max()) if len(values) else None
    return [replace(each, scale=scale) if isinstance(each, Map | Table) else each for each in panels]
