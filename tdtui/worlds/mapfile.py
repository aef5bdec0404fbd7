"""Reads map files."""

import re
from collections import Counter
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import PathLike, decode, read_bytes
from tdtui.base.text import printable
from tdtui.worlds import gridmap
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, START, WALL, GridMap, Tile
from tdtui.worlds.maprows import Line, Row, read_rows, sheet_fields

MAX_BYTES = 4_000_000
SETTINGS = ("name", "step", "slip", "wind", "gusts", "moves")

_SETTING = re.compile(r"\s*([A-Za-z]\w*)\s*[=:]\s*(.*)")
_PYTHON_VALUE = re.compile(r"""[\[({]|[\w.]+\(|b?["']""")
_SHEET_SETTING = re.compile(rf"({'|'.join(SETTINGS)})\t|[a-z]\t[-+−]?[\d.,]*\d", re.IGNORECASE)
# What word processors and spreadsheets put in place of typed characters.
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "\xa0": " ", "…": "...", "\ufeff": None})


def read_map(path: PathLike) -> GridMap:
    text = decode(read_bytes(path, MAX_BYTES), path)
    try:
        return parse_map(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_map(text: str) -> GridMap:
    settings: dict[str, Any] = {}
    places: dict[str, tuple[Line, int]] = {}
    map_lines = []
    lines = re.split(r"\r\n|\r|\n", text.translate(_TYPOGRAPHY))
    gridmap.check_cells(len(lines) // 3)
    for number, content in enumerate(lines, 1):
        line = Line(number, content)
        if re.fullmatch("sep=.", content):  # Excel's note of the separator.
            continue
        if found := _setting(line):
            key, value = found
            name = key.upper() if len(key) == 1 else key.lower()
            column = content.find(key) + 1
            if name in settings:
                raise line.error(column, f"{name} is already set on line {places[name][0].number}")
            if len(name) > 1 and name not in SETTINGS:
                raise line.error(column, str(unknown("setting", key, SETTINGS)))
            places[name] = line, max(content.find(value, column + len(key)), column) + 1
            try:
                settings[name] = read_setting(name, value)
            except InputError as error:
                raise line.error(places[name][1], str(error)) from None
        elif content.strip(" "):
            map_lines.append(line)

    declared = {letter: settings.pop(letter) for letter in list(settings) if len(letter) == 1}
    if not any("\t" in line.text.strip() for line in map_lines):
        map_lines = [line for line in map_lines if line.text.strip()]
    rows = read_rows(map_lines, bool(places))
    if not any(row.cells for row in rows):
        raise InputError("there is no map in it: draw rows of cells such as S..G")
    gridmap.check_cells(sum(len(row.cells) for row in rows))
    grid = GridMap(_checked_rows(rows, "".join(declared)), declared=declared, **settings)
    for name, (line, column) in places.items():
        if rows[0].line.number < line.number < rows[-1].line.number:
            raise line.error(1, f"{name} is set in the middle of the map. Put it above or below.")
        if name == "wind" and len(grid.wind) != grid.width:
            raise line.error(column, f"wind has {len(grid.wind)} numbers, but the map has {grid.width} columns")
    return grid


def _setting(line: Line) -> tuple[str, str] | None:
    """The name and value on a line of settings, which a spreadsheet may have quoted, padded or split."""
    if not re.search(r"[=:\d]|name|gusts", line.text, re.IGNORECASE):
        return None
    text = line.text.strip(" \t,;")
    if not _SETTING.fullmatch(text):
        separator = next((each for each in "\t;," if each in text), ",")
        cells = [cell for cell in sheet_fields(line._replace(text=text or " "), separator) if cell]
        text = f"{cells[0]}={' '.join(cells[1:])}" if _SHEET_SETTING.match("\t".join(cells)) else " ".join(cells)
    found = _SETTING.fullmatch(text)
    if found is None:
        return None
    key, value = found[1], found[2].lstrip(" \t,;")
    if key.lower() not in SETTINGS and _PYTHON_VALUE.match(value):
        return None
    return key, value


def read_setting(name: str, value: str) -> Any:
    if name == "name":
        return printable(value)[:200]
    value = re.sub(r"\s+#.*", "", value).strip("\"'")
    if name == "wind":
        return tuple(gridmap.WIND.check(each) for each in re.findall(r"[^\s,;\[\]()]+", value))
    if name == "moves":
        if value not in map(str, gridmap.MOVES):
            raise InputError(f"moves must be 4, 8 or 9 (or 2, for left and right alone), not {value[:20] or 'empty'}")
        return int(value)
    if name == "gusts":
        return gridmap.GUSTS.check({"1": "yes", "on": "yes", "0": "no", "off": "no"}.get(value.lower(), value))
    if name in ("step", "slip"):
        return (gridmap.STEP if name == "step" else gridmap.SLIP).check(value)
    if name in (START, "F"):
        raise InputError(f"{name} pays what a step pays. Set step, or use another letter.")
    reward, ends = re.subn(r"[\s,;]+ends?$", "", value, flags=re.IGNORECASE)
    if ends and name == CLIFF:
        raise InputError("a cliff leads back to a start and cannot end the episode. Use H.")
    return Tile(gridmap.REWARD.check(reward), bool(ends) or name in (GOAL, HOLE))


def _checked_rows(rows: list[Row], declared: str) -> tuple[str, ...]:
    letters = f"F{START}{GOAL}{HOLE}{CLIFF}{declared}"
    stranger = re.compile(f"[^{FLOOR}{WALL}{letters}{letters.lower()}]")
    for row in rows:
        if found := stranger.search(row.cells):
            cell = found[0]
            if cell == "\0":
                advice = "Save the file as UTF-8 text."
            elif cell.isascii() and cell.isalpha():
                advice = f"Declare it with a line such as {cell.upper()} = -5, or remove the line if it is a comment."
            else:
                advice = "Cells are . S # G H C and declared letters."
            raise row.line.error(row.columns[found.start()], f"{cell!r} is not a cell. {advice}")
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.cells) != width:
            column = row.columns[width] if len(row.cells) > width else max(row.columns, default=0) + 1
            model = next(each.line.number for each in rows if len(each.cells) == width)
            raise row.line.error(column, f"this row has {len(row.cells)} cells, but line {model} has {width}")
    cells = tuple(row.cells.upper().replace("F", FLOOR) for row in rows)
    if not any(START in row for row in cells):
        raise rows[0].line.error(rows[0].columns[0], "the map has no start. Mark one with S.")
    return cells
