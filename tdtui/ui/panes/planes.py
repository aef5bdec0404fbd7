"""Worlds whose state has several parts, as grids of one part against another."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tdtui.base.text import number
from tdtui.ui.panes.overlay import Overlay, action_ink, sign
from tdtui.ui.state.shapes import shape_of
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.worlds.dynamics import Ints

_DEALER = ("A", *map(str, range(2, 11)))


def draw_blackjack(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    """Figures 5.1 and 5.2: the player's sum against the dealer's card, with and without a usable ace."""
    world = slot.run.world
    numbers = np.arange(world.n_states).reshape(world.shape)
    focus = int(np.unravel_index(slot.focus_state, world.shape)[0])
    count = max(1, min(canvas.height - 2, 10))
    tall = max(1, (canvas.height - 3) // count)
    top = min(21, max(focus + count - 1, 3 + count)) if count < 10 or (slot.cursor is not None and focus < 12) else 21
    sums = list(range(top, top - count, -1))
    overlay = Overlay(slot, numbers[sums, 1:].ravel().tolist(), detailed)
    half = canvas.width // 2
    wide = max(1, min((half - 4) // 10, 8))
    y, unit = max(0, (canvas.height - 3 - count * tall) // 2), _unit(overlay, wide)
    for side, (ace, title) in enumerate(((1, "usable ace"), (0, "no usable ace"))):
        grid = Rect(side * half + (half - 10 * wide + 3) // 2, y + 1, wide, tall)
        canvas.put(grid.x - 3, y, "sum" if wide > 1 and not side else "", "dim")
        canvas.put(grid.x + (10 * wide - len(title)) // 2, y, title, "bold")
        dealer = _DEALER if wide > 2 else (*_DEALER[:-1], "T")
        _plane(canvas, grid, overlay, numbers[sums, 1:, ace], [str(each) for each in sums], dealer, unit)
    legend = _legend(canvas, overlay, unit)
    if slot.agent is not None and slot.agent not in numbers[sums, 1:] and not world.terminal[slot.agent]:
        legend = [("@", "agent"), (f" {world.label(slot.agent)}  ", "dim"), *legend]
    across = [*legend, ("  across: dealer's card", "dim")]
    if canvas.height > count + 2:
        canvas.centre(canvas.height - 1, canvas.first_fitting(canvas.width, across, legend))
    else:
        name = [(overlay.name, "accent"), ("" if unit == 1 else f" unit {number(unit)}", "key")]
        canvas.centre(
            0,
            canvas.first_fitting(half - 14, _legend(canvas, overlay, unit)[:4], name)
            if unit == 1 and overlay.name == "policy"
            else name,
        )


def draw_parts(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    """The two largest parts, with any others held where the state in focus has them."""
    world = slot.run.world
    up, across = shape_of(world).axes(world)
    here = [int(index) for index in np.unravel_index(slot.focus_state, world.shape)]
    left = 1 + max(canvas.measure(world.part_label(up, index)) for index in (0, here[up], world.shape[up] - 1))
    room = max(1, canvas.width - left - 1), max(1, canvas.height - 3)
    wide, tall = max(1, min(room[0] // world.shape[across], 9)), max(1, min(room[1] // world.shape[up], 3))
    rows = _window(here[up], room[1] // tall, world.shape[up])[::-1]
    columns = _window(here[across], room[0] // wide, world.shape[across])
    indices: list[Any] = list(here)
    indices[up], indices[across] = np.meshgrid(rows, columns, indexing="ij")
    states = np.asarray(np.ravel_multi_index(indices, world.shape))
    overlay = Overlay(slot, states.ravel().tolist(), detailed)
    unit = _unit(overlay, wide)
    grid = Rect((canvas.width + left - wide * len(columns)) // 2, 1 + (room[1] - tall * len(rows)) // 2, wide, tall)
    row_names, column_names = (
        [world.part_label(part, at) for at in ats] for part, ats in ((up, rows), (across, columns))
    )
    _plane(canvas, grid, overlay, states, row_names, column_names, unit)
    given = dict(enumerate(world.part_names))
    names = [given.get(part) or f"part {part}" for part in range(len(here))]
    title = f"↑ {names[up]}  → {names[across]}"
    held = ", ".join(
        f"{names[part]} {world.part_label(part, at)}" for part, at in enumerate(here) if part not in (up, across)
    )
    canvas.centre(0, [(title, "bold"), (f"  at {held}" if held else "", "dim")])
    canvas.centre(canvas.height - 1, _legend(canvas, overlay, unit))


def _window(focus: int, shown: int, size: int) -> range:
    """Pages, so that it moves seldom."""
    first = max(0, min(focus // shown * shown, size - shown))
    return range(first, min(size, first + shown))


def _unit(overlay: Overlay, wide: int) -> float:
    """What numbers are counted in where cells are too narrow for decimals."""
    largest = max(map(abs, overlay.data.scale))
    if wide not in (3, 4) or not largest or overlay.name in ("policy", "wrong", "actions", "plain"):
        return 1.0
    return 10.0 ** (math.ceil(math.log10(largest) - 1e-9) - wide + 2)


def _plane(
    canvas: Canvas, cell: Rect, overlay: Overlay, states: Ints, rows: Sequence[str], columns: Sequence[str], unit: float
) -> None:
    """`cell` is the one at the top left."""
    slot, (x0, y0, wide, tall) = overlay.slot, cell
    for row, (name, line) in enumerate(zip(rows, states.tolist(), strict=True)):
        y = y0 + row * tall
        canvas.put(x0 - 1 - canvas.measure(name), y + (tall - 1) // 2, name, "dim")
        for column, state in enumerate(line):
            here = Rect(x0 + column * wide, y, wide, tall)
            ink = "cursor" if state == slot.cursor else "agent" if state == slot.agent else overlay.ink(state, "tile")
            if overlay.name in ("policy", "wrong", "actions"):
                text = (overlay.mark(state) + overlay.arrows(state, 1))[:wide]
                ink = overlay.action_ink(state) if ink.startswith("heat") else ink
            else:
                text = (
                    "@" if state == slot.agent else overlay.value(state, max(1, wide - 1), unit if wide < 5 else None)
                )
                text = text.rjust(min(wide - 1, 6))
            canvas.fill(here, ink)
            canvas.put(here.x + (wide - len(text)) // 2, y + (tall - 1) // 2, text, ink)
            overlay.enclose(canvas, here, state)
            if state == slot.agent:
                canvas.urgent.append(here)
    free = 0
    for column, name in enumerate(columns):
        x = x0 + column * wide + (wide - len(name)) // 2
        if x >= free:
            free = canvas.put(x, y0 + len(rows) * tall, name, "dim") + (wide > 1 or len(name) > 1)


def _legend(canvas: Canvas, overlay: Overlay, unit: float) -> Line:
    actions = overlay.world.actions
    if overlay.name in ("policy", "actions") and len(actions) <= 4 and not overlay.slot.playback:
        keys = [
            [(f" {sign(name)} ", action_ink(at, len(actions))), (f" {name} ", "dim")] for at, name in enumerate(actions)
        ]
        return [*(span for key in keys for span in key), (" + tie", "dim")]
    legend = overlay.legend(canvas, Rect(0, 0, 1, 1))
    return legend if unit == 1 else [(f"unit {number(unit)}  ", "key"), *legend]
