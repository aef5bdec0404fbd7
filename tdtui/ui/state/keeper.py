"""Hands the work that leaves the screen to the guard, and tells the user when it could not be kept."""

from collections.abc import Callable, Iterable, Sequence

from tdtui.runs.run import Run
from tdtui.runs.storage.guard import Guard
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Line
from tdtui.ui.toolkit.keys import keyed


class Keeper:
    def __init__(self, on_screen: Callable[[], Iterable[Sequence[Slot]]], notify: Callable[[], None]) -> None:
        self.guard = Guard(lambda: filter(None, map(_unkept, on_screen())), notify)
        self._told = ""

    def keep(self, slots: Sequence[Slot]) -> None:
        if runs := _unkept(slots):
            self.guard.keep(runs)
            self._told = ""
            for slot in slots:
                slot.kept = slot.version

    def news(self) -> Line:
        problem, told = self.guard.problem, self._told
        self._told = problem
        if problem in ("", told):
            return []
        advice = keyed("{open} opens it, {save} saves it.", "bad")
        return [(f"That run is kept only until you quit ({problem}). ", "bad"), *advice]


def _unkept(slots: Sequence[Slot]) -> list[Run]:
    """Runs that are on screen together are kept together. It changes nothing, so any thread may ask."""
    return [slot.edits.applied_to(slot.run) for slot in slots] if any(slot.has_unkept_work for slot in slots) else []
