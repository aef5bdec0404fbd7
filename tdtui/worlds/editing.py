"""Changes to a grid. Each gives a new grid that is still a valid map."""

from dataclasses import replace
from string import ascii_uppercase

from tdtui.base.errors import InputError
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, START, WALL, WIND, GridMap, Tile, check_cells


def painted(grid: GridMap, row: int, column: int, letter: str) -> GridMap:
    rows = list(grid.rows)
    rows[row] = rows[row][:column] + letter + rows[row][column + 1 :]
    if not any(START in each for each in rows):
        raise InputError("a map needs a start: place another one first")
    return replace(grid, rows=tuple(rows))


def rewarded(grid: GridMap, row: int, column: int, tile: Tile) -> GridMap:
    """One cell with a reward of its own, under a letter that it shares only with cells that pay the same."""
    letter, cells = grid.rows[row][column], "".join(grid.rows)
    if letter == CLIFF or (letter in (GOAL, HOLE) and cells.count(letter) == 1):
        return replace(grid, declared={**grid.declared, letter: Tile(tile.reward, letter != CLIFF)})
    if letter in (WALL, START):
        raise InputError("walls and starts have no reward of their own")
    tile = Tile(tile.reward, tile.ends or letter in (GOAL, HOLE))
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
    return replace(grid, rows=rows, wind=(*grid.wind, *[0] * width)[:width] if grid.wind else ())
