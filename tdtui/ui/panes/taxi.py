"""The taxi's town: one errand at full size, or all sixteen as small maps."""

from itertools import product

from tdtui.figures.layouts import STOP_CELLS, TAXI_WALLS
from tdtui.ui.panes.overlay import Overlay, cell_size
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.worlds.world import ABOARD, TAXI_STOPS, TaxiState

PASSENGER = "&"
_CELLS = list(product(range(5), repeat=2))
_ERRANDS = [pair for pair in product(range(ABOARD + 1), range(ABOARD)) if pair[0] != pair[1]]
_SQUEEZED = (0, 2, 4, 6, 7)
"""The columns of the smallest map: no wall stands between the last two."""


def draw_taxi(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    if slot.overlay == "errands" and canvas.width >= 72 and canvas.height >= 13:
        _errands(canvas, slot, detailed)
    else:
        _town(canvas, slot, detailed)


def _town(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    shown = TaxiState.of(slot.focus_state)
    legends = min(2, max(0, canvas.height - 7))
    wide, tall = cell_size(canvas.width - 6, canvas.height - 2 - legends, 5, 5, slot.overlay == "actions")
    x0, y0 = (canvas.width - 5 * wide - 6) // 2, max(0, (canvas.height - legends - 5 * tall - 2) // 2)
    bottom = y0 + 5 * tall + 1
    states = {cell: shown._replace(row=cell[0], column=cell[1]).number for cell in _CELLS}
    overlay = Overlay(slot, list(states.values()), detailed)
    if slot.playback:
        overlay.trail = {states[TaxiState.of(state)[:2]] for state in overlay.trail}
    for y, row, (first, joint, last) in ((y0, 0, "┌╥┐"), (bottom, 4, "└╨┘")):
        joints = [first, *(joint if (row, column) in TAXI_WALLS else "─" for column in range(1, 5))]
        canvas.put(x0, y, "".join(each + "─" * wide for each in joints) + last, "dim")
    canvas.fill(Rect(x0 + 5 * wide + 5, y0 + 1, 1, 5 * tall), "dim", "│")
    taxi = f"@{PASSENGER}" if shown.passenger == ABOARD else "@"
    for (row, column), state in states.items():
        cell = Rect(x0 + 1 + column * (wide + 1), y0 + 1 + row * tall, wide, tall)
        plain, gap = "tile" if (row + column) % 2 else "", Rect(cell.x - 1, cell.y, 1, tall)
        overlay.draw(canvas, cell, state, plain, agent=taxi)
        if column == 0 or (row, column) in TAXI_WALLS:
            canvas.fill(gap, "title" if column else "dim", "║" if column else "│")
        else:
            canvas.fill(gap, overlay.ink(state, plain))
            if not canvas.look.colours:
                canvas.put(gap.x, gap.y + (tall - 1) // 2, ":", "faint")
    for stop, (row, column) in enumerate(STOP_CELLS):
        # Every stop is by the top or bottom edge, where its sign leaves the cell free for the overlay.
        sign: Line = [("to " if stop == shown.destination else "", "key"), (TAXI_STOPS[stop], TAXI_STOPS[stop])]
        sign.append((PASSENGER if stop == shown.passenger else "", "key"))
        padded = canvas.first_fitting(wide + 1, [(" ", ""), *sign, (" ", "")], sign)
        x = x0 + 1 + column * (wide + 1) + (wide - canvas.measure(padded) + 1) // 2
        canvas.line(x, y0 if row == 0 else bottom, padded)
    if legends:
        where = "aboard" if shown.passenger == ABOARD else f"at {TAXI_STOPS[shown.passenger]}"
        where = "arrived" if shown.passenger == shown.destination else where
        keys: list[Line] = [
            [("@", "agent"), (" taxi  ", "dim"), (PASSENGER, "key"), (f" passenger {where}{rest}", "dim")]
            for rest in (f", going to {TAXI_STOPS[shown.destination]}", "")
        ]
        canvas.centre(canvas.height - legends, canvas.first_fitting(canvas.width, *keys, keys[-1][2:]))
    if legends > 1:
        legend = overlay.legend(canvas, Rect(0, 0, wide, tall))
        canvas.centre(canvas.height - 1, [("no room for every errand", "dim")] if slot.overlay == "errands" else legend)


def _errands(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    def pitch(rows: int) -> int:
        across = -(-len(_ERRANDS) // rows)
        return min(((canvas.width + 1) // across - 1) // 5, 5) if 6 * rows < canvas.height else 0

    rows = max((4, 3, 2), key=pitch)
    wide, across = pitch(rows), -(-len(_ERRANDS) // rows)
    columns = [wide * column + wide // 2 for column in range(5)] if wide > 1 else _SQUEEZED
    pane_width, pane_height = min(canvas.width // across, columns[-1] + 7), min((canvas.height - 1) // rows, 7)
    # Three to a column, each stop has its own. Otherwise each destination has.
    errands = _ERRANDS if rows == 3 else sorted(_ERRANDS, key=lambda errand: errand[::-1])
    overlay = Overlay(slot, range(slot.run.world.n_states), detailed)
    x0, y0 = (canvas.width - across * pane_width + 2) // 2, (canvas.height - 1 - rows * pane_height) // 2
    for place, (passenger, destination) in enumerate(errands):
        x, y = x0 + place // rows * pane_width, y0 + place % rows * pane_height
        source, goal = "aboard" if passenger == ABOARD else TAXI_STOPS[passenger], TAXI_STOPS[destination]
        source = "in" if passenger == ABOARD and pane_width < 13 else source
        canvas.line(x, y, [(source, "bold" if passenger == ABOARD else source), (" to ", "dim"), (goal, goal)])
        for row, column in _CELLS:
            state, at = TaxiState(row, column, passenger, destination).number, x + columns[column]
            left = x + columns[column - 1] + 1 if column else x
            ink = overlay.ink(state, "tile")
            canvas.fill(Rect(left, y + 1 + row, at - left + 1 + (column == 4 and wide > 2), 1), ink)
            if (row, column) in TAXI_WALLS:
                canvas.put(at - max(1, wide // 2), y + 1 + row, "║", f"{ink} bold")
            text = "@" if state == slot.agent else overlay.arrows(state, 1) or "·"
            ink = "agent" if state == slot.agent else "special" if text.isalpha() else ink
            canvas.put(at, y + 1 + row, text, "cursor" if state == slot.cursor else ink)
    key: Line = [("P", "special"), (" pick up  ", "dim"), ("D", "special"), (" drop off  ", "dim")]
    canvas.centre(
        canvas.height - 1, [*key, *overlay.legend(canvas.blank(Rect(0, 0, canvas.width - 24, 1)), canvas.rect)]
    )
