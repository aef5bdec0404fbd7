"""Draws the Q-table: only the rows in view."""

import numpy as np
from rich.cells import cell_len

from tdtui.base.text import fitted
from tdtui.runs.last_step import Touched
from tdtui.runs.run import Run
from tdtui.ui.panes.overlay import SIGNS, sign
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Rect
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.gridmap import WALL
from tdtui.worlds.world import World

NARROWEST = 5


def label_width(world: World) -> int:
    names = [world.label(state) for state in (*range(0, world.n_states, world.n_states // 16 + 1), world.n_states - 1)]
    return min(18, max(5, *map(cell_len, names)))


def _column_width(slot: Slot, columns: int) -> int:
    if columns > 4:
        return 6 if columns <= 6 else NARROWEST
    names = [name for name in slot.run.world.actions if slot.run.has_actions]
    return min(10, max(7, *(len(name) + 1 for name in (*names, ""))))


def wanted_width(slot: Slot) -> int:
    columns = slot.run.world.n_actions if slot.run.has_actions else 3
    return label_width(slot.run.world) + 3 + min(columns, 10) * _column_width(slot, columns)


def _shape(slot: Slot, width: int) -> tuple[int, int, int]:
    """Where the columns begin, how wide each is, and how many are in view."""
    run, left = slot.run, label_width(slot.run.world) + 1
    count = run.world.n_actions if run.has_actions else max(1, min(len(_value_columns(slot)), (width - left) // 7))
    wide = max(NARROWEST, min(14, (width - left) // count))
    return left, wide, max(1, min(count, (width - left) // wide))


def scrolled(slot: Slot, area: Rect, detailed: bool) -> tuple[int, int]:
    """The top row and first column that keep the state in focus in view, and with `detailed` the last update."""
    focus, top, first, rows = slot.focus_state, slot.table_top, slot.table_left, max(1, area.height - 1)
    shown = _shape(slot, area.width)[2]
    if not top <= focus < top + rows:
        top = focus if focus == top - 1 else focus - rows + 1 if focus == top + rows else focus - rows // 2
    if detailed and slot.cursor is None and (updated := slot.touched().updated):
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


def _mark(touched: Touched, run: Run, state: int, column: int) -> str:
    """A sweep reads the column of values before it, and updates the first."""
    if run.unit == "sweep" and column == 1:
        return "source" if (state, 0) in touched.read else ""
    mark = touched.ink(state, column) if run.has_actions or not column else ""
    return "" if run.unit == "sweep" and mark == "source" else mark


def draw_table(canvas: Canvas, slot: Slot, detailed: bool) -> range:
    """Returns the states in view."""
    run, world, truth = slot.run, slot.run.world, slot.facts.truth
    optimal = truth.optimal if truth and slot.table_view == "wrong" else None
    states = range(slot.table_top, min(slot.table_top + max(1, canvas.height - 1), world.n_states))
    if slot.table_view in ("exact", "error", "wrong") and truth is None:
        canvas.message(slot.facts.no_truth)
        return states
    names, values = _columns(slot, states)
    touched = slot.touched() if detailed or run.unit != "sweep" else Touched()
    left, wide, shown = _shape(slot, canvas.width)
    columns = range(slot.table_left, min(slot.table_left + shown, len(names)))

    canvas.fill(Rect(0, 0, canvas.width, 1), "bar")
    canvas.put(1, 0, "state", "bar dim")
    headings = _headings(names, wide - 1)
    for place, column in enumerate(columns, 1):
        canvas.put(left + place * wide - len(headings[column]) - 1, 0, headings[column], "bar bold")
    if shown < len(names) and run.has_actions:
        canvas.put(canvas.width - 1, 0, "▶" if columns.stop < len(names) else "◀", "bar accent")

    for y, (state, row) in enumerate(zip(states, values.tolist(), strict=True), 1):
        base = "bar" if state == slot.focus_state else ""
        canvas.fill(Rect(0, y, canvas.width, 1), base)
        canvas.put(0, y, "▶" if state == slot.cursor else "@" if state == slot.agent else "", f"{base} trail")
        canvas.put(1, y, world.label(state), f"{base} {'faint' if world.terminal[state] else 'dim'}", left)
        if world.terminal[state]:
            canvas.put(left + 2, y, _why_idle(world, state), f"{base} faint")
            continue
        allowed = world.offered(state) if run.has_actions else range(len(row))
        allowed = [column for column in allowed if not run.has_actions or run.table[state, column] > -np.inf]
        offered = [row[column] for column in allowed]
        ranked = run.has_actions and slot.table_view in ("estimates", "exact", "wrong") and len(set(offered)) > 1
        for place, column in enumerate(columns, 1):
            if column not in allowed:
                continue
            value, mark = row[column], _mark(touched, run, state, column)
            counts = "visits" in (slot.table_view, names[column])
            text = (
                fitted(value, wide - 1).partition(".")[0]
                if counts
                else ""
                if np.isnan(value)
                else fitted(value, min(wide - 1 - (wide > 5), 8))
            )
            best = ranked and value == max(offered)
            ink = mark or f"{base} {'good bold' if best else 'faint' if value == 0 else ''}"
            suffix = "<" if mark == "updated" and not best else "*" if best else " "
            if best and optimal is not None and not optimal[state, column]:
                ink, suffix = "hazard", "!"
            canvas.put(left + place * wide - len(text) - 1, y, text + suffix, ink)
    return states
