"""Moves the cursor, which the map and the table share."""

import numpy as np

from tdtui.base.errors import InputError
from tdtui.ui.state.shapes import shape_of, within
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage


def move(stage: Stage, down: int, right: int) -> None:
    slot = stage.slot
    world, state = slot.run.world, slot.focus_state
    if stage.pane == "table":
        next_action(slot, right)
        slot.cursor = within(state + down, world.n_states)
    else:
        slot.cursor, slot.column = shape_of(world).neighbour(world, state, down, right), None


def next_action(slot: Slot, by: int) -> None:
    state, column = slot.entry
    allowed = np.flatnonzero(slot.run.table[state] > -np.inf).tolist()
    slot.column = allowed[within(allowed.index(column) + by, len(allowed))]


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
    stage.slot.cursor = within(stage.slot.focus_state + pages * rows, stage.slot.run.world.n_states)


def next_slice(stage: Stage, which: int) -> None:
    """Steps the first or the last of the parts of a state that its picture holds still."""
    slot, world = stage.slot, stage.slot.run.world
    if (state := shape_of(world).next_slice(world, slot.focus_state, which)) is not None:
        slot.cursor = state


def next_failure(slot: Slot) -> None:
    failing = slot.facts.score.failing_starts if slot.facts.score else ()
    if not failing:
        raise InputError("no start is known to fail")
    slot.stop_playback()
    slot.cursor = next((state for state in failing if slot.cursor is None or state > slot.cursor), failing[0])
