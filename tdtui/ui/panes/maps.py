"""Draws a world: a grid, the taxi's town, or one of the small diagrams."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from tdtui.base.text import fitted, number, percent
from tdtui.figures.layouts import STOP_CELLS, TAXI_WALLS
from tdtui.ui.panes import diagrams, mdp, planes
from tdtui.ui.panes.overlay import Overlay
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, START, WALL, GridMap
from tdtui.worlds.world import ABOARD, TAXI_STOPS, TaxiState


class Picture(NamedTuple):
    draw: Callable[[Canvas, Slot, bool], None]
    width: int = 40
    """The pane that shows it comfortably on a small screen."""
    height: int = 11


def draw_map(canvas: Canvas, slot: Slot, detailed: bool = True, editing: bool = False) -> None:
    if editing:
        _grid(canvas, slot, detailed, editing)
    else:
        PICTURES[slot.run.world.picture].draw(canvas, slot, detailed)


def wanted_size(slot: Slot) -> tuple[int, int]:
    _, width, height = PICTURES[slot.run.world.picture]
    if slot.grid is not None:
        width = max(34, slot.grid.width * (4 if slot.grid.width <= 12 else 3) + 2)
    return width, height


def _cell_size(width: int, height: int, columns: int, rows: int, stretch: bool) -> tuple[int, int]:
    """The largest cells that fit and look roughly square, or as wide as possible with `stretch`."""
    tall = min(max(1, height // rows), 9)
    wide = max(2, min(width // columns, 24 if stretch else 3 * tall + 3))
    return wide, min(tall, max(1, (wide + 1) // 2))


def _in_view(corner: int, focus: int, shown: int, size: int) -> int:
    """Scrolls only when the focus nears the edge, and then by half a pane."""
    margin = shown // 8
    if not corner + margin <= focus < corner + shown - margin:
        corner = focus - shown // 2
    return max(0, min(corner, size - shown))


class _Fit(NamedTuple):
    wide: int
    tall: int
    columns: int
    rows: int
    room: int
    """The height that is left for cells."""


def _fit(slot: Slot, grid: GridMap, area: Rect) -> _Fit:
    room = area.height - any(grid.wind)
    if room != grid.height:
        room -= 1  # For the legend, unless the map would then have to scroll.
    wide, tall = _cell_size(area.width, room, grid.width, grid.height, slot.overlay == "actions")
    if grid.width * 2 > area.width:
        wide = 2 if slot.overlay in ("policy", "wrong", "plain") else 4
    return _Fit(wide, tall, min(grid.width, area.width // wide), min(grid.height, max(1, room // tall)), room)


def scrolled(slot: Slot, area: Rect) -> tuple[int, int]:
    """The top row and left column that keep the state in focus in view."""
    if slot.grid is None or slot.run.world.grid is None:
        return 0, 0
    fit, (top, left) = _fit(slot, slot.grid, area), slot.map_corner
    row, column = divmod(slot.focus_state, slot.run.world.grid.width)
    return _in_view(top, row, fit.rows, slot.grid.height), _in_view(left, column, fit.columns, slot.grid.width)


def _grid(canvas: Canvas, slot: Slot, detailed: bool, editing: bool = False) -> None:
    world, grid = slot.run.world, slot.grid
    assert grid is not None and world.grid is not None
    windy, (top, left) = any(grid.wind), slot.map_corner
    wide, tall, columns, rows, room = _fit(slot, grid, canvas.rect)
    x0, y0 = (canvas.width - columns * wide) // 2, max(0, (room - rows * tall) // 2)
    cells = list(product(range(top, top + rows), range(left, left + columns)))
    # While an edit is being built, the run still has the old shape.
    states = {(r, c): r * world.grid.width + c for r, c in cells if r < world.grid.height and c < world.grid.width}
    overlay = Overlay(slot, list(states.values()), detailed)
    # Where every cell is a start, saying so in each would only be clutter.
    crowded = not editing and world.exact and len(world.tables.starts) > len(cells) / 2
    unmarked = FLOOR + START if crowded else FLOOR
    landings = {tile.to: letter.lower() for letter, tile in grid.declared.items() if tile.to and grid.has(letter)}
    for row, column in cells:
        letter, state = grid.rows[row][column], states.get((row, column))
        cell = Rect(x0 + (column - left) * wide, y0 + (row - top) * tall, wide, tall)
        plain = "tile" if (row + column) % 2 else ""
        if state is not None and (letter in (FLOOR, START) or not (letter in (WALL, CLIFF) or grid.tile(letter).ends)):
            overlay.draw(canvas, cell, state, plain, letter.strip(unmarked) or landings.get((row, column), ""))
            middle = cell.y + (tall - 1) // 2
            if canvas.chars[middle][cell.x : cell.x + wide].count(" ") == wide and not (
                tall > 1 and overlay.value(state, wide)
            ):
                canvas.put(cell.x + wide // 2, middle, "·", f"{canvas.inks[middle][cell.x]} faint")
        else:
            # Where an ending cell is left by one more step, it has a value like any other.
            value = overlay.value(state, wide - 1) if grid.exit and state is not None else ""
            _landmark(canvas, cell, grid, letter, slot, state, value)
    if windy:
        for column in range(left, left + columns):
            push = grid.wind[column]
            text = f"{'↑' if push > 0 else '↓'}{abs(push)}" if push else "0"
            text += "±1" if push and grid.gusts and wide > 4 else ""
            at = x0 + (column - left) * wide + (wide - len(text) + 1) // 2
            canvas.put(at, y0 + rows * tall, text, "accent" if push else "faint")
    if room + windy < canvas.height:
        legend = overlay.legend(canvas, Rect(0, 0, wide, tall))
        if (rows, columns) != (grid.height, grid.width):
            place = [(f"  rows {top}-{top + rows - 1}, columns {left}-{left + columns - 1}", "dim")]
            legend = canvas.first_fitting(canvas.width, legend + place, place)
        for rule in _rules(grid):
            legend = canvas.first_fitting(canvas.width, [*legend, (f"  {rule}", "dim")], legend)
        canvas.centre(canvas.height - 1, legend)


def _rules(grid: GridMap) -> list[str]:
    """What the cells alone do not show, in a few words each."""
    rules = [
        f"{letter}⇒{letter.lower()} {tile.reward:+g}"
        for letter, tile in grid.declared.items()
        if tile.to and grid.has(letter)
    ]
    if grid.slip:
        rules.append(f"slip {percent(grid.slip)}")
    if any(grid.wind):
        rules.append("↑ wind" if grid.wind_chance == 1 else f"↑ wind {percent(grid.wind_chance)}")
    if grid.bump is not None:
        rules.append(f"bump {grid.bump:+g}")
    if grid.exit:
        rules.append("ends pay on exit")
    if grid.later:
        rules.append(f"changes at step {grid.later[0]:,}")
    return rules


def _landmark(
    canvas: Canvas, cell: Rect, grid: GridMap, letter: str, slot: Slot, state: int | None, value: str
) -> None:
    """A wall, a cliff, or a cell that ends the episode."""
    tile = grid.tile(letter)
    good = letter == GOAL or (letter not in "HC" and tile.reward > 0)
    ink = "wall" if letter == WALL else "" if letter == FLOOR else "goal" if good else "hazard"
    if state is not None and state in (slot.cursor, slot.agent):
        ink = "cursor" if state == slot.cursor else "agent"
    canvas.fill(
        cell, ink, "#" if letter == WALL and (canvas.look.ascii or canvas.look.colours < 256 or ink != "wall") else " "
    )
    if letter == WALL:
        if not canvas.look.ascii and canvas.look.colours == 256:
            canvas.put(cell.x + cell.width // 2, cell.y + (cell.height - 1) // 2, WALL, ink)
        return
    middle = cell.y + (cell.height - 1) // 2
    text = f"@{letter}" if state is not None and state == slot.agent else letter
    if cell.height == 1 and len(text + value) < cell.width:
        text = f"{text} {value}".strip()
    canvas.put(cell.x + (cell.width - len(text) + 1) // 2, middle, text, ink)
    if cell.height > 1 and value:
        canvas.put(cell.x + (cell.width - len(value) + 1) // 2, middle + 1, value, ink)
    elif cell.height > 1 and cell.width > 3 and letter != FLOOR and tile.reward != grid.step:
        pays = f"{tile.reward:+g}" if tile.reward else "0"
        pays = pays if len(pays) <= cell.width else fitted(tile.reward, cell.width)
        canvas.put(cell.x + (cell.width - len(pays) + 1) // 2, middle + 1, pays, ink)


def _taxi(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    shown = TaxiState.of(slot.focus_state)
    legends = min(2, max(0, canvas.height - 7))
    wide, tall = _cell_size(canvas.width - 6, canvas.height - 2 - legends, 5, 5, slot.overlay == "actions")
    x0, y0 = (canvas.width - 5 * wide - 6) // 2, max(0, (canvas.height - legends - 5 * tall - 2) // 2)
    bottom = y0 + 5 * tall + 1
    states = {cell: shown._replace(row=cell[0], column=cell[1]).number for cell in product(range(5), repeat=2)}
    overlay = Overlay(slot, list(states.values()), detailed)
    if slot.playback:
        overlay.trail = {states[TaxiState.of(state)[:2]] for state in overlay.trail}
    for y, row, (first, joint, last) in ((y0, 0, "┌╥┐"), (bottom, 4, "└╨┘")):
        joints = [first, *(joint if (row, column) in TAXI_WALLS else "─" for column in range(1, 5))]
        canvas.put(x0, y, "".join(each + "─" * wide for each in joints) + last, "dim")
    canvas.fill(Rect(x0 + 5 * wide + 5, y0 + 1, 1, 5 * tall), "dim", "│")
    taxi = "[@]" if shown.passenger == ABOARD else "[ ]"
    for (row, column), state in states.items():
        cell = Rect(x0 + 1 + column * (wide + 1), y0 + 1 + row * tall, wide, tall)
        walled = column == 0 or (row, column) in TAXI_WALLS
        overlay.draw(canvas, cell, state, "tile" if (row + column) % 2 else "", agent=taxi)
        gap = Rect(cell.x - 1, cell.y, 1, tall)
        if walled:
            canvas.fill(gap, "title" if column else "dim", "║" if column else "│")
        else:
            canvas.fill(gap, overlay.ink(state, "tile" if (row + column) % 2 else ""))
            if not canvas.look.colours:
                canvas.put(gap.x, gap.y + (tall - 1) // 2, ":", "faint")
    for stop, (row, column) in enumerate(STOP_CELLS):
        # Every stop is by the top or bottom edge, where its sign leaves the cell free for the overlay.
        signs = "".join(sign for sign, at in (("@", shown.passenger), ("*", shown.destination)) if at == stop)
        sign: Line = [(TAXI_STOPS[stop], TAXI_STOPS[stop]), (signs, "key")]
        padded = [(" ", ""), *sign, (" ", "")] if wide > 3 else sign
        canvas.line(
            x0 + 1 + column * (wide + 1) + (wide - canvas.measure(padded) + 1) // 2, y0 if row == 0 else bottom, padded
        )
    if legends:
        where = "aboard" if shown.passenger == ABOARD else f"at {TAXI_STOPS[shown.passenger]}"
        where = "arrived" if shown.passenger == shown.destination else where
        goal = TAXI_STOPS[shown.destination]

        def key(taxi_word: str, passenger: str, destination: str) -> Line:
            return [
                (taxi, "agent"),
                (taxi_word, "dim"),
                ("@", "key"),
                (passenger, "dim"),
                ("*", "key"),
                (destination, "dim"),
            ]

        load = "carrying" if shown.passenger == ABOARD else "empty"
        lengths = (
            key(f" {load}  ", f" passenger {where}  ", f" destination {goal}"),
            key(f" {load}  ", f" {where}  ", f" to {goal}"),
        )
        canvas.centre(
            canvas.height - legends, canvas.first_fitting(canvas.width, *lengths, key(" ", f" {where} ", f" to {goal}"))
        )
    if legends > 1:
        canvas.centre(canvas.height - 1, overlay.legend(canvas, Rect(0, 0, wide, tall)))


def describe_cell(grid: GridMap, state: int) -> str:
    letter = grid.cell(state)
    tile = grid.tile(letter)
    kind = {FLOOR: "floor", WALL: "wall", START: "start", GOAL: "goal", "H": "hole", CLIFF: "cliff"}.get(letter, letter)
    if letter == WALL:
        return kind if grid.bump is None else f"{kind}, a bump pays {number(grid.bump)}"
    if tile.to is not None:
        return "{}, pays {} and leads to ({},{})".format(kind, number(tile.reward), *tile.to)
    ending = " on exit" if grid.exit else " and ends"
    return f"{kind}, pays {number(tile.reward)}{ending if tile.ends else ''}"


PICTURES = {
    "grid": Picture(_grid),
    "taxi": Picture(_taxi, 32),
    "mdp": Picture(mdp.draw_mdp, 52, 13),
    "blackjack": Picture(planes.draw_blackjack, 80, 15),
    "parts": Picture(planes.draw_parts, 48, 13),
    "walk": Picture(diagrams.walk),
    "bias": Picture(diagrams.bias),
    "recorded": Picture(diagrams.recorded),
    "ansi": Picture(diagrams.ansi),
    "none": Picture(diagrams.nothing),
}
