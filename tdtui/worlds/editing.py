"""Changes to a grid. Each gives a new grid that is still a valid map."""

from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.option import Option
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, OPTIONS, START, WALL, WIND, GridMap, Tile, check_cells
from tdtui.worlds.mapfile import parse_map


def settings(grid: GridMap) -> list[tuple[Option, Any]]:
    """What a form lists, with each one's value. Any of them goes to `with_setting`."""
    typed = grid.settings()
    free = {"bump": "; none for that of a step", "gamma": "; none to have it chosen"}
    listed: list[tuple[Option, Any]] = []
    for name, option in OPTIONS.items():
        if name in free:
            option = Option(name, str, option.help + free[name])
        listed.append((option, typed[name] if option.kind is str else grid.value(name)))
    return [*listed, (Option("name", str, "the title"), grid.name)]


def with_setting(grid: GridMap, name: str, value: Any) -> GridMap:
    """With one setting, named as in a map file, given or replaced."""
    return parse_map(grid.text(), {name: value})


def painted(grid: GridMap, row: int, column: int, letter: str) -> GridMap:
    rows = list(grid.rows)
    rows[row] = rows[row][:column] + letter + rows[row][column + 1 :]
    if not any(START in each for each in rows):
        raise InputError("a map needs a start: place another one first")
    return replace(grid, rows=tuple(rows)).checked()


def rewarded(grid: GridMap, row: int, column: int, tile: Tile) -> GridMap:
    """One cell with a reward of its own, under a letter that it shares only with cells that pay the same."""
    letter, cells = grid.rows[row][column], "".join(grid.rows)
    if tile.to is None and (letter == CLIFF or (letter in (GOAL, HOLE) and cells.count(letter) == 1)):
        return replace(grid, declared={**grid.declared, letter: Tile(tile.reward, letter != CLIFF)})
    if letter in (WALL, START):
        raise InputError("walls and starts have no reward of their own")
    if tile.to is None and letter in (GOAL, HOLE):
        tile = tile._replace(ends=True)
    spare = [each for each in ascii_uppercase if each not in f"F{START}{GOAL}{HOLE}{CLIFF}"]
    same = [each for each in spare if grid.declared.get(each) == tile]
    unused = [each for each in spare if cells.count(each) == (each == letter)]
    if not same + unused:
        raise InputError(f"a map can hold {len(spare)} different rewards, and this one already does")
    chosen = (same + unused)[0]
    return painted(replace(grid, declared={**grid.declared, chosen: tile}), row, column, chosen)


def blown(grid: GridMap, column: int, change: int) -> GridMap:
    wind = list(grid.wind or [0] * grid.width)
    wind[column] = WIND.check(wind[column] + change)
    return replace(grid, wind=tuple(wind) if any(wind) else ())


def resized(grid: GridMap, height: int, width: int) -> GridMap:
    """Rows come and go at the bottom, and columns at the right."""
    check_cells(height * width)
    rows = tuple(row[:width].ljust(width, FLOOR) for row in (*grid.rows, *[""] * height)[:height])
    if not any(START in row for row in rows):
        raise InputError("that would cut off the only start: move it first")
    wind = (*grid.wind, *[0] * width)[:width] if grid.wind else ()
    later = grid.later and (grid.later[0], resized(grid.later[1], height, width))
    return replace(grid, rows=rows, wind=wind, later=later).checked()
