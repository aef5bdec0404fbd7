"""Moves the cursor, which the map and the table share."""

import math

import numpy as np

from tdtui.base.errors import InputError
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.worlds.world import ABOARD, TaxiState, World


def _within(index: int, count: int) -> int:
    return max(0, min(index, count - 1))


def axes(world: World) -> tuple[int, int]:
    """The parts of a state that a picture has going up and across: the two largest."""
    if world.picture == "blackjack":
        return 0, 1
    across, up = sorted(sorted(range(len(world.shape)), key=lambda part: -world.shape[part])[:2])
    return up, across


def _shifted(world: World, state: int, part: int, by: int) -> int:
    stride = math.prod(world.shape[part + 1 :])
    index = state // stride % world.shape[part]
    return state + (_within(index + by, world.shape[part]) - index) * stride


def move(stage: Stage, down: int, right: int) -> None:
    slot = stage.slot
    world, state = slot.run.world, slot.focus_state
    if stage.pane == "table":
        next_action(slot, right)
        slot.cursor = _within(state + down, world.n_states)
        return
    slot.column = None
    if world.picture == "taxi":
        taxi = TaxiState.of(state)
        state = taxi._replace(row=_within(taxi.row + down, 5), column=_within(taxi.column + right, 5)).number
    elif grid := world.grid:
        row, column = divmod(state, grid.width)
        state = _within(row + down, grid.height) * grid.width + _within(column + right, grid.width)
    elif world.picture in ("blackjack", "parts"):
        up, across = axes(world)
        moved = _shifted(world, _shifted(world, state, up, -down), across, right)
        state = world.twins.get(state, state) if world.terminal[moved] and not world.terminal[state] else moved
    else:
        state += down or right
    slot.cursor = _within(state, world.n_states)


def next_action(slot: Slot, by: int) -> None:
    state, column = slot.entry
    allowed = np.flatnonzero(slot.run.table[state] > -np.inf).tolist()
    slot.column = allowed[_within(allowed.index(column) + by, len(allowed))]


def pin(slot: Slot) -> tuple[int, int]:
    """The entry that a question is about. With the cursor away, it comes out on the last update."""
    if slot.cursor is None:
        slot.cursor, slot.column = slot.touched().updated or slot.entry
    state, slot.column = slot.entry
    if slot.run.world.terminal[state]:
        raise InputError(f"nothing is decided in {slot.run.world.label(state)}, so nothing is learned there")
    return slot.entry


def jump(stage: Stage, pages: int) -> None:
    rows = stage.places["table"].height - 3 if "table" in stage.places else 10
    stage.slot.cursor = _within(stage.slot.focus_state + pages * rows, stage.slot.run.world.n_states)


def next_slice(stage: Stage, which: int) -> None:
    """Steps the first or the last of the parts of a state that its picture holds still."""
    slot, world = stage.slot, stage.slot.run.world
    if world.picture in ("blackjack", "parts") and len(world.shape) > 2:
        held = [part for part in range(len(world.shape)) if part not in axes(world)][which]
        further = _shifted(world, slot.focus_state, held, 1)
        slot.cursor = _shifted(world, further, held, -world.shape[held]) if further == slot.focus_state else further
    elif world.picture == "taxi":
        part = ("passenger", "destination")[which]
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
    slot.stop_playback()
    slot.cursor = next((state for state in failing if slot.cursor is None or state > slot.cursor), failing[0])
