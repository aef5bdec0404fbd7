"""Draws the Q-table: only the rows in view."""

import math
from collections.abc import Iterator

import numpy as np
from rich.cells import cell_len

from tdtui.base.text import fitted
from tdtui.runs.last_step import Touched
from tdtui.runs.learning_run import LearningRun
from tdtui.ui.panes.overlay import SIGNS, sign
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Rect
from tdtui.ui.toolkit.look import CURSOR_ROW
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.gridmap import WALL
from tdtui.worlds.world import World

NARROWEST = 6
"""A number, with a mark or a gap on each side."""


def label_width(world: World) -> int:
    names = [world.label(state) for state in (*range(0, world.n_states, world.n_states // 16 + 1), world.n_states - 1)]
    return min(18, max(5, *map(cell_len, names)))


def _column_width(slot: Slot, columns: int) -> int:
    if columns > 4:
        return NARROWEST
    names = [name for name in slot.run.world.actions if slot.run.has_actions]
    return min(10, max(7, *(len(name) + 1 for name in (*names, ""))))


def _layers(slot: Slot) -> int:
    """The rows that each state has."""
    return 2 if slot.table_view == "both" else 1


def _left(slot: Slot) -> int:
    return label_width(slot.run.world) + (4 if _layers(slot) > 1 else 1)


def wanted_width(slot: Slot) -> int:
    columns = slot.run.world.n_actions if slot.run.has_actions else 3
    return _left(slot) + 2 + min(columns, 10) * _column_width(slot, columns)


def _shape(slot: Slot, width: int) -> tuple[int, int, int]:
    """Where the columns begin, how wide each is, and how many are in view."""
    run, left = slot.run, _left(slot)
    count = run.world.n_actions if run.has_actions else max(1, min(len(_value_columns(slot)), (width - left) // 7))
    wide = max(NARROWEST, min(14, (width - left) // count))
    if wide > 7 and left + count * wide == width:
        wide -= 1  # For the last column's closing bracket.
    return left, wide, max(1, min(count, (width - left) // wide))


def scrolled(slot: Slot, area: Rect, detailed: bool) -> tuple[int, int]:
    """The top row and first column that keep the entry in focus in view, and with `detailed` the last update."""
    (focus, column), top, first = slot.entry, slot.table_top, slot.table_left
    rows, shown = max(1, (area.height - 1) // _layers(slot)), _shape(slot, area.width)[2]
    if not top <= focus < top + rows:
        top = focus if focus == top - 1 else focus - rows + 1 if focus == top + rows else focus - rows // 2
    if slot.cursor is not None:
        first = min(column, max(first, column - shown + 1))
    elif detailed and (updated := slot.touched().updated):
        low, high = sorted((updated[0], focus))
        if not (top <= low and high < top + rows):
            # If both do not fit, the updated row matters more.
            top = (low + high + 1 - rows) // 2 if high - low < rows else updated[0] - rows // 2
        first = updated[1] - shown // 2
    return max(0, min(top, slot.run.world.n_states - rows)), max(0, min(first, slot.run.table.shape[1] - shown))


def _value_columns(slot: Slot) -> list[str]:
    first = ["estimates", "before"] if slot.run.unit == "sweep" else ["estimates"]
    return [*first, *(name for name in ("exact", "error", "visits") if name in slot.overlays)]


def _columns(slot: Slot, states: range) -> tuple[list[str], Floats]:
    run, truth, view = slot.run, slot.facts.truth, slot.table_view
    rows = slice(states.start, states.stop)
    estimates = run.table[rows]
    exact = (
        np.full(estimates.shape, np.nan) if truth is None else np.where(truth.counted[rows], truth.table[rows], np.nan)
    )
    views = {"estimates": estimates, "exact": exact, "error": (estimates - exact).round(6)}
    views["before"] = np.full(estimates.shape, np.nan) if slot.values_read is None else slot.values_read[rows, None]
    if run.visits is not None:
        views["visits"] = run.visits[rows].astype(np.float64)
    if view == "both" and isinstance(run, LearningRun):
        views[view] = np.moveaxis(run.learner.own_tables[:, rows], 0, 1).reshape(-1, estimates.shape[1])
    if run.has_actions:
        return list(run.world.actions), views.get(view, estimates)
    names = _value_columns(slot)
    return ["V", *names[1:]], np.hstack([views[name] for name in names])


def _headings(names: list[str], width: int) -> list[str]:
    short = [{"pick-up": "pick", "drop-off": "drop"}.get(name, name) for name in names]
    arrowed = [f"{sign(name)} {name}" if name in SIGNS and not sign(name).isalpha() else name for name in names]
    signs = [sign(name) if name in SIGNS else name[:width] for name in names]
    return next(option for option in (arrowed, names, short, signs) if max(map(len, option)) <= width)


def _why_idle(world: World, state: int) -> str:
    if world.grid and world.grid.cell(state) == WALL:
        return "wall"
    # Among all the combinations of a state's parts, there are many that never come about.
    return "-" if len(world.parts) > 1 else "end"


def _mark(slot: Slot, touched: Touched, state: int, column: int, layer: int) -> str:
    run = slot.run
    if run.unit == "sweep" and column == 1:
        # A sweep reads the column of values before it, and updates the first.
        return "source" if (state, 0) in touched.read else ""
    if _layers(slot) > 1 and isinstance(run, LearningRun) and run.report is not None:
        # Double Q writes to one table and reads the other.
        touched = touched._replace(read=frozenset()) if layer == run.report["table"] else Touched(read=touched.read)
    mark = touched.ink(state, column) if run.has_actions or not column else ""
    return "" if run.unit == "sweep" and mark == "source" else mark


def draw_table(canvas: Canvas, slot: Slot, detailed: bool) -> tuple[range, range]:
    """Returns the states and the columns in view."""
    run, world, layers = slot.run, slot.run.world, _layers(slot)
    states = range(slot.table_top, min(slot.table_top + max(1, (canvas.height - 1) // layers), world.n_states))
    if slot.table_view in ("exact", "error", "wrong") and slot.facts.truth is None:
        canvas.message(slot.facts.no_truth)
        return states, range(world.n_actions)
    names, values = _columns(slot, states)
    touched = slot.touched() if detailed or run.unit != "sweep" else Touched()
    left, wide, shown = _shape(slot, canvas.width)
    columns = range(slot.table_left, min(slot.table_left + shown, len(names)))

    canvas.fill(Rect(0, 0, canvas.width, 1), "bar")
    canvas.put(1, 0, "state", "bar dim")
    headings = _headings(names, wide - 1)
    for place, column in enumerate(columns, 1):
        canvas.put(left + place * wide - len(headings[column]) - 1, 0, headings[column], "bar bold")

    for place, row in enumerate(values.tolist()):
        state, layer, y = states[place // layers], place % layers, place + 1
        base = "bar" if state == slot.focus_state else ""
        canvas.fill(Rect(0, y, canvas.width, 1), base)
        if not layer:
            pointer = CURSOR_ROW if state == slot.cursor else "@" if state == slot.agent else ""
            canvas.put(0, y, pointer, f"{base} trail")
            ink = f"{base} {'faint' if world.terminal[state] else 'dim'}"
            canvas.put(1, y, world.label(state), ink, left - 3 * (layers - 1))
        if world.terminal[state]:
            canvas.put(left + 2, y, "" if layer else _why_idle(world, state), f"{base} faint")
            continue
        if layers > 1:
            canvas.put(left - 2, y, f"Q{layer + 1}", f"{base} series{layer}")
        for at, column, text, ink, suffix in _cells(slot, state, row, columns, names, wide):
            mark = "cursor" if slot.cursor == state and column == slot.entry[1] else ""
            marked = _mark(slot, touched, state, column, layer)
            opening, closing = canvas.look.brackets(mark or marked) or ("", "")
            if closing and suffix and len(text) + 3 > wide:
                suffix, marked = "", f"{marked or mark} bold"
            text = f"{opening}{text}{suffix}{closing}" if suffix or closing else f"{text} "
            x = left + at * wide - len(text)
            canvas.put(x, y, text, marked or mark or f"{base} {ink}")
    return states, columns


def _cells(
    slot: Slot, state: int, row: list[float], columns: range, names: list[str], wide: int
) -> Iterator[tuple[int, int, str, str, str]]:
    """Each one's place, column, number, ink and sign."""
    run, truth, view = slot.run, slot.facts.truth, slot.table_view
    allowed = (run.table[state] > -np.inf).tolist() if run.has_actions else [True] * len(row)
    offered = {value for value, has in zip(row, allowed, strict=True) if has}
    best = max(offered) if run.has_actions and view not in ("error", "visits") and len(offered) > 1 else None
    for place, column in enumerate(columns, 1):
        value = row[column]
        if not allowed[column] or math.isnan(value):
            continue
        text = fitted(value, min(wide - 2, 8))
        text = text.partition(".")[0] if "visits" in (view, names[column]) else text
        if value != best:
            yield place, column, text, "faint" if value == 0 else "", ""
        elif view == "wrong" and truth and truth.optimal is not None and not truth.optimal[state, column]:
            yield place, column, text, "hazard", "!"
        else:
            yield place, column, text, "good bold", "*"
