"""The greedy paths of the runs in one grid, on one map."""

from collections.abc import Sequence

from tdtui.experiments.labels import labels
from tdtui.figures.run_panels import how_it_went
from tdtui.ui.panes.overlay import sign
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect

_INKS = ("brand", "special")


class Paths:
    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots = slots
        self.moves: dict[int, dict[int, str]] = {}
        """By state: the sign of the action that each run takes there."""
        for place, slot in enumerate(slots):
            for move in slot.facts.path.moves if slot.facts.path else ():
                self.moves.setdefault(move.state, {})[place] = sign(slot.run.world.action_name(move.state, move.action))

    def _letter(self, place: int) -> str:
        return self.slots[place].letter if len(self.slots) > 1 else ""

    def draw(self, canvas: Canvas, cell: Rect, state: int, plain: str, label: str) -> None:
        """Runs that part ways in a cell each get a part of it."""
        canvas.fill(cell, plain)
        here = self.moves.get(state, {})
        parts = [(self._letter(place) + arrow, _INKS[place % 2]) for place, arrow in here.items()]
        if len(here) > 1 and len(arrows := set(here.values())) == 1:
            parts = [("".join(map(self._letter, here)) + arrows.pop(), "paused")]
        for order, (text, ink) in enumerate(parts):
            x, y, width, height = cell
            if height >= len(parts):
                y, end = (y + height * at // len(parts) for at in (order, order + 1))
                height = end - y
            else:
                x, end = (x + width * at // len(parts) for at in (order, order + 1))
                width = end - x
            canvas.fill(Rect(x, y, width, height), ink)
            canvas.put(x + max(0, (width - len(text) + 1) // 2), y + (height - 1) // 2, text[:width], ink)
        if label and canvas.chars[cell.y][cell.x] == " ":
            canvas.put(cell.x, cell.y, label, f"{canvas.inks[cell.y][cell.x]} bold")

    def legend(self, canvas: Canvas) -> Line:
        names = labels([slot.run.settings for slot in self.slots]) if len(self.slots) > 1 else ["greedy path"]
        tables = self.slots[0].run.world.tables
        if len(names) == 1 and not (tables.deterministic and len(tables.starts) == 1):
            names = ["one greedy episode"]

        def line(named: bool, ended: bool) -> Line:
            spans: Line = []
            for place, (slot, name) in enumerate(zip(self.slots, names, strict=True)):
                spans += [(f" {self._letter(place) or '→'} ", _INKS[place % 2]), (f" {name}" if named else "", "")]
                spans += [(f": {how_it_went(slot.facts.path)}" if ended and slot.facts.path else "", "dim"), ("  ", "")]
            return spans[:-1]

        return canvas.first_fitting(canvas.width, line(True, True), line(len(names) > 1, len(names) == 1))
