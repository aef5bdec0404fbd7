"""Moves the cursor, which the map and the table share."""

from tdtui.base.errors import InputError
from tdtui.ui.screens.view import ARROWS
from tdtui.ui.state.slot import Slot
from tdtui.worlds.world import ABOARD, TaxiState


def _within(index: int, count: int) -> int:
    return max(0, min(index, count - 1))


def move(slot: Slot, key: str, in_table: bool, page: int) -> None:
    world, state = slot.run.world, slot.focus_state
    down, right = ARROWS.get(key, (0, 0))
    on_map = key in ARROWS and not in_table
    if on_map and world.picture == "taxi":
        taxi = TaxiState.of(state)
        state = taxi._replace(row=_within(taxi.row + down, 5), column=_within(taxi.column + right, 5)).number
    elif on_map and (grid := world.grid):
        row, column = divmod(state, grid.width)
        state = _within(row + down, grid.height) * grid.width + _within(column + right, grid.width)
    elif right and in_table:
        slot.table_left = max(0, slot.table_left + right)
    else:
        state += {"pageup": -page, "pagedown": page, "home": -state, "end": world.n_states}.get(key, down or right)
    slot.cursor = _within(state, world.n_states)


def next_fare(slot: Slot, part: str) -> None:
    """Shows the taxi's next passenger or destination, passing over those already delivered."""
    if slot.run.world.picture == "taxi":
        taxi = TaxiState.of(slot.focus_state)
        while True:
            taxi = taxi._replace(**{part: (getattr(taxi, part) + 1) % (ABOARD + (part == "passenger"))})
            if taxi.passenger != taxi.destination:
                break
        slot.cursor = taxi.number


def next_failure(slot: Slot) -> None:
    failing = slot.facts.score.failing_starts if slot.facts.score else ()
    if not failing:
        raise InputError("no start is known to fail")
    slot.playback = None
    slot.cursor = next((state for state in failing if slot.cursor is None or state > slot.cursor), failing[0])
