"""Draws a world: a grid, the taxi's town, or one of the small diagrams."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from tdtui.base.text import fitted, number, percent
from tdtui.ui.panes import diagrams, mdp, planes, taxi
from tdtui.ui.panes.overlay import Overlay, cell_size
from tdtui.ui.panes.paths import Paths
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Rect
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, START, WALL, GridMap
from tdtui.worlds.world import World

Size = tuple[int, int]


class Picture(NamedTuple):
    draw: Callable[[Canvas, Slot, bool], None]
    size: Callable[[World], Size] = lambda world: (40, 11)
    """The pane that shows it comfortably on a small screen."""
    printed: Callable[[World], Size] | None = None
    """The room that it takes in a summary, if it is shown there."""
    drawn_by_env: bool = False


def picture_of(world: World) -> Picture:
    return PICTURES[world.picture]


def draw_map(
    canvas: Canvas, slot: Slot, detailed: bool = True, editing: bool = False, twins: Sequence[Slot] = ()
) -> None:
    """`twins` are all the runs in its world."""
    if editing:
        _grid(canvas, slot, detailed, editing)
    elif slot.overlay == "paths" and not slot.playback:
        _grid(canvas, slot, detailed, paths=Paths(twins or [slot]))
    else:
        picture_of(slot.run.world).draw(canvas, slot, detailed)


def wanted_size(slot: Slot) -> Size:
    if slot.overlay == "errands":
        return 110, 21
    width, height = picture_of(slot.run.world).size(slot.run.world)
    if slot.grid is not None:
        width = max(34, slot.grid.width * (4 if slot.grid.width <= 12 else 3) + 2)
    return width, height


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
    wide, tall = cell_size(area.width, room, grid.width, grid.height, slot.overlay == "actions")
    if grid.width * 2 > area.width:
        wide = 2 if slot.overlay in ("policy", "wrong", "paths", "plain") else 4
    return _Fit(wide, tall, min(grid.width, area.width // wide), min(grid.height, max(1, room // tall)), room)


def scrolled(slot: Slot, area: Rect) -> tuple[int, int]:
    """The top row and left column that keep the state in focus in view."""
    if slot.grid is None or slot.run.world.grid is None:
        return 0, 0
    fit, (top, left) = _fit(slot, slot.grid, area), slot.map_corner
    row, column = divmod(slot.focus_state, slot.run.world.grid.width)
    return _in_view(top, row, fit.rows, slot.grid.height), _in_view(left, column, fit.columns, slot.grid.width)


def _grid(canvas: Canvas, slot: Slot, detailed: bool, editing: bool = False, paths: Paths | None = None) -> None:
    world, grid = slot.run.world, slot.grid
    assert grid is not None and world.grid is not None
    windy, (top, left) = any(grid.wind), slot.map_corner
    wide, tall, columns, rows, room = _fit(slot, grid, canvas.rect)
    x0, y0 = (canvas.width - columns * wide) // 2, max(0, (room - rows * tall + 1) // 2)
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
            label = letter.strip(unmarked) or landings.get((row, column), "")
            (paths if paths and state != slot.cursor else overlay).draw(canvas, cell, state, plain, label)
            middle = cell.y + (tall - 1) // 2
            if canvas.chars[middle][cell.x : cell.x + wide].count(" ") == wide and not (
                tall > 1 and (state in paths.moves if paths else overlay.value(state, wide))
            ):
                canvas.put(cell.x + wide // 2, middle, "·", f"{canvas.inks[middle][cell.x]} faint")
        else:
            # Where an ending cell is left by one more step, it has a value like any other.
            value = overlay.value(state, wide - 1) if grid.exit and state is not None else ""
            _landmark(canvas, cell, grid, letter, slot, state, value)
            if state is not None:
                overlay.enclose(canvas, cell, state)
    if windy:
        _wind(canvas, Rect(x0, y0 + rows * tall, wide, 1), grid.wind[left : left + columns], bool(grid.gusts))
    if room + windy < canvas.height:
        legend = paths.legend(canvas) if paths else overlay.legend(canvas, Rect(0, 0, wide, tall))
        if (rows, columns) != (grid.height, grid.width):
            place = [(f"  rows {top}-{top + rows - 1}, columns {left}-{left + columns - 1}", "dim")]
            legend = canvas.first_fitting(canvas.width, legend + place, place)
        keypad = ["1 3 7 9: keypad diagonals"] if canvas.look.ascii and world.n_actions > 4 else []
        for rule in (*keypad, *rules_of(grid)):
            legend = canvas.first_fitting(canvas.width, [*legend, (f"  {rule}", "dim")], legend)
        canvas.centre(canvas.height - 1, legend)


def _wind(canvas: Canvas, first: Rect, pushes: Sequence[int], gusts: bool) -> None:
    """The push under each windy column, and the word for it where calm columns or the margin leave room."""
    free = canvas.width
    for column, push in enumerate(pushes):
        if push:
            text = f"{'↑' if push > 0 else '↓'}{abs(push)}{'±1' if gusts and first.width > 4 else ''}"
            at = first.x + column * first.width + (first.width - len(text) + 1) // 2
            canvas.put(at, first.y, text, "accent")
            free = min(free, at)
    if len("wind ") <= free < canvas.width:
        canvas.put(free - len("wind "), first.y, "wind", "dim")


def rules_of(grid: GridMap) -> list[str]:
    """What the cells alone do not show, in a few words each."""
    rules = [
        f"{letter}⇒{letter.lower()} {tile.reward:+g}"
        for letter, tile in grid.declared.items()
        if tile.to and grid.has(letter)
    ]
    if grid.slip:
        rules.append(f"slip {percent(grid.slip)}")
    if any(grid.wind) and (grid.wind_chance < 1 or grid.wind[0]):
        rules.append("↑1 is wind" if grid.wind_chance == 1 else f"wind blows {percent(grid.wind_chance)}")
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


def _printed_grid(world: World) -> Size:
    grid = world.grid
    assert grid is not None
    legend = 40 + sum(len(rule) + 2 for rule in rules_of(grid))
    return max(legend, 7 * grid.width), min(2 * grid.height if grid.height <= 12 else grid.height, 30) + 2


PICTURES = {
    "grid": Picture(_grid, printed=_printed_grid),
    "taxi": Picture(taxi.draw_taxi, lambda world: (32, 11), lambda world: (42, 14)),
    "mdp": Picture(mdp.draw_mdp, lambda world: (64, 14) if world.n_states > mdp.MOST_TILES else (52, 13)),
    "blackjack": Picture(planes.draw_blackjack, lambda world: (80, 15), lambda world: (80, 13)),
    "parts": Picture(planes.draw_parts, lambda world: (48, 13)),
    "walk": Picture(diagrams.walk),
    "bias": Picture(diagrams.bias, lambda world: (34, 11)),
    "recorded": Picture(diagrams.recorded),
    "ansi": Picture(diagrams.ansi, drawn_by_env=True),
    "none": Picture(mdp.draw_mdp, lambda world: (44, 11)),
}
