"""The runs on screen, and which panes show them."""

from collections.abc import Callable, Sequence
from string import digits

from tdtui.figures.chart import LETTERS
from tdtui.figures.run_panels import chart_names
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Rect
from tdtui.worlds.world import World

TALL = 31
"""From this many rows for the panes, the chart and the update pane both fit."""


def _alike(one: World, other: World) -> bool:
    """A world that is opened twice is the same world."""
    return all(
        getattr(one, part) == getattr(other, part) for part in ("name", "title", "grid", "env_args", "shape", "actions")
    )


class Arrangement:
    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots, self.current = list(slots), 0
        self.pane = "map"
        self.zoomed = False
        self.stepping = False
        """Whether a small screen gives the chart's place to the update pane."""
        self.shows_backup = False
        """Whether the backup diagram has the table's place."""
        self.only: Sequence[str] = ()
        """The panes that a lesson asks for."""
        self.cramped = self.tall = False
        self.places: dict[str, Rect] = {}
        """The panes on screen: map0, map1, table, backup, chart or update."""
        self._give_letters()

    @property
    def slot(self) -> Slot:
        return self.slots[self.current]

    @property
    def twins(self) -> list[Slot]:
        """The runs in the world in focus, in the order of their letters."""
        return [slot for slot in self.slots if _alike(slot.run.first_world, self.slot.run.first_world)]

    def _give_letters(self) -> None:
        """A run keeps its letter, and with it its side of the screen and its colour."""
        for slot in self.slots:
            if not slot.letter:
                slot.letter = next(letter for letter in LETTERS if all(each.letter != letter for each in self.slots))
        self.slots.sort(key=lambda slot: slot.letter)

    def show_update(self) -> None:
        self.stepping, self.zoomed = True, False
        if self.cramped:
            self.pane = "update"

    def cycle(self, pane: str, direction: int) -> None:
        """The next thing that a pane can show. A pane that is hidden comes forward."""
        slot = self.slot
        what, names = {
            "map": ("overlay", slot.overlays),
            "chart": ("chart", chart_names(slot.run)),
            "table": ("table_view", slot.table_views),
        }[pane]
        hidden = bool(self.places) and self.place_of(pane) not in self.places
        if not (hidden and pane == "chart"):
            setattr(slot, what, names[(names.index(getattr(slot, what)) + direction) % len(names)])
        if hidden:
            self.only, self.stepping = (), self.stepping and pane != "chart"
            self.shows_backup &= pane != "table"
            self.pane = pane if self.one_pane else self.pane

    def toggle_update(self) -> None:
        self.only, self.stepping = (), "update" not in self.places
        if self.tall or self.one_pane:
            self.pane = "update" if self.pane != "update" else "chart"

    def toggle_backup(self) -> None:
        self.only, self.shows_backup = (), "backup" not in self.places
        if self.shows_backup:
            self.stepping, self.pane = True, "backup" if self.one_pane else self.pane

    def toggle_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def fit(self, area: Rect, cramped: bool, arrange: Callable[[list[str]], dict[str, Rect]]) -> None:
        """Places the panes, and makes sure that the one in focus is among them."""
        self.cramped, self.tall = cramped, area.height >= TALL
        self.places = {self.focused: area} if self.one_pane else arrange(self._pane_names())
        if self.focused not in self.places:
            self.pane = next(iter(self.places)).rstrip(digits)

    def place_of(self, pane: str) -> str:
        return f"map{self.current}" if pane == "map" else pane

    @property
    def focused(self) -> str:
        return self.place_of(self.pane)

    @property
    def one_pane(self) -> bool:
        return self.zoomed or self.cramped

    def _maps(self) -> list[str]:
        if self.slot.overlay == "errands" or (self.slot.overlay == "paths" and len(self.twins) > 1):
            return [f"map{self.current}"]
        return [f"map{place}" for place in range(len(self.slots))]

    def _pane_names(self) -> list[str]:
        maps, beside = self._maps(), "backup" if self.shows_backup else "table"
        if self.only:
            return [name for pane in self.only for name in (maps if pane == "map" else [pane])]
        if self.tall:
            return [*maps, beside, "chart", "update"]
        if self.stepping:
            return [*(name for name in maps if name == self.place_of("map")), beside, "update"]
        return [*maps, beside, "chart"]
