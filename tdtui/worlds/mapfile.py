"""Reads map files."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Option, shown
from tdtui.base.text import printable
from tdtui.worlds import gridmap, legend
from tdtui.worlds.gridmap import CLIFF, GOAL, HOLE, OPTIONS, START, GridMap, Tile
from tdtui.worlds.lines import Line, setting_name, setting_on, text_lines, typed
from tdtui.worlds.maprows import Row, read_rows

MAX_BYTES = 4_000_000
MAX_CHANGES = 20
SETTINGS = ("name", "wind", *OPTIONS, *legend.ROLES, "rows", "after")

_AFTER = Option("after", int, "the step at which the map changes", 1, 10**12)
_PAIR = re.compile(r"\s*[\[(]?\s*(\d{1,6})[\s,;]+(\d{1,6})\s*[\])]?\s*")
_PYTHON_VALUE = re.compile(r"""[\[({]|[\w.]+\(|b?["']""")


@dataclass
class _Stage:
    """A map and its settings. Each line `after = N` begins another."""

    settings: dict[str, Any] = field(default_factory=dict)
    places: dict[str, tuple[Line, int]] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)


def is_setting(key: str) -> bool:
    return setting_name(key) in (*SETTINGS, *ascii_uppercase)


def parse_map(text: str, overrides: Mapping[str, Any] | None = None) -> GridMap:
    """`overrides` give or replace settings, in any later maps too."""
    stages = _stages(text)
    given = {setting_name(key): read_setting(_known(key), typed(value)) for key, value in (overrides or {}).items()}
    if "rows" in given:
        stages[0].settings["rows"] = given.pop("rows")
    if "after" in given:
        if len(stages) == 1:
            raise InputError("after is for a map that changes, and this one does not")
        stages[1].settings["after"] = given.pop("after")

    grids: list[tuple[int, GridMap]] = []
    settings: dict[str, Any] = {}
    rows: list[Row] = []
    for stage in stages:
        step, notes = stage.settings.pop("after", 0), list[str]()
        if grids and step <= grids[-1][0]:
            raise stage.places["after"][0].error(1, "each change must come after more steps than the one before")
        if not rows or "rows" in stage.settings or any(line.text.strip(" \t,;") for line in stage.lines):
            _drop_coordinates(stage, {"start", "goal"} <= {*stage.settings, *given}, notes)
            rows = _rows(stage, notes)
        settings |= stage.settings | given
        grids.append((step, _grid(rows, settings, {k: at for k, at in stage.places.items() if k not in given}, notes)))
        gridmap.check_cells(len(grids) * grids[0][1].width * grids[0][1].height // 2)
    later = None
    for step, grid in reversed(grids):
        later = step, replace(grid, later=later).checked()
    assert later is not None
    return later[1]


def _known(key: str) -> str:
    if not is_setting(key):
        raise unknown("setting", key, SETTINGS)
    return setting_name(key)


def _stages(text: str) -> list[_Stage]:
    stages, lines = [_Stage()], text_lines(text)
    gridmap.check_cells(len(lines) // 3)
    for line in map(Line._make, enumerate(lines, 1)):
        found = _setting(line)
        if found is None:
            if line.text.strip(" "):
                stages[-1].lines.append(line)
            continue
        key, value = found
        name, column = setting_name(key), line.text.find(key) + 1
        if name == "after":
            stages.append(_Stage())
            if len(stages) > MAX_CHANGES + 1:
                raise line.error(column, f"a map can change at most {MAX_CHANGES} times")
        stage = stages[-1]
        if name in stage.settings:
            raise line.error(column, f"{name} is already set on line {stage.places[name][0].number}")
        if not is_setting(key):
            raise line.error(column, str(unknown("setting", key, SETTINGS)))
        stage.places[name] = line, max(line.text.find(value, column + len(key)), column) + 1
        try:
            stage.settings[name] = read_setting(name, value)
        except InputError as error:
            raise line.error(stage.places[name][1], str(error)) from None
    return stages


def _setting(line: Line) -> tuple[str, str] | None:
    if (goal := re.fullmatch(r"(?i)\s*(?:end|finish|target)[\s=:]+(.*)", line.text)) and _PAIR.fullmatch(goal[1]):
        return "goal", goal[1]
    if not re.search(r"[=:]|[a-z].*\d|[a-z]{4}.*[\t,;]", line.text[:200], re.IGNORECASE):
        return None
    # In a spreadsheet, a letter and one number declare a cell. With more beside it, the letter is a cell.
    letter_and_reward = re.fullmatch(
        r'[\s,;"]*[a-z][\s,;"]+[-+−]?\d*[.,]?\d+%?([\s,;"]+(end|to).*)?[\s,;"]*', line.text[:200], re.IGNORECASE
    )
    found = setting_on(line, (*SETTINGS, *ascii_uppercase) if letter_and_reward else SETTINGS)
    if found is None or (setting_name(found[0]) not in SETTINGS and _PYTHON_VALUE.match(found[1])):
        return None
    return None if setting_name(found[0]) == "rows" and _PYTHON_VALUE.match(found[1]) else found


def read_setting(name: str, value: str) -> Any:
    if name == "name":
        return printable(value)[:200]
    if name in legend.ROLES:
        return legend.read_entry(name, value)
    if name == "rows":
        return value
    value = re.sub(r"\s+#.*", "", value).strip("\"'")
    if value.lower() == "none" and name != "after":
        return None
    if name == "wind":
        return tuple(gridmap.WIND.check(each) for each in re.findall(r"[^\s,;\[\]()]+", value))
    if name == "after":
        return _AFTER.check(value.lower().removesuffix("steps"))
    if name == "moves":
        if value not in map(str, gridmap.MOVES):
            raise InputError(f"moves must be 4, 8 or 9 (or 2, for left and right alone), not {value[:20] or 'empty'}")
        return int(value)
    if name not in OPTIONS:
        return _tile(name, value)
    if OPTIONS[name].kind is bool:
        value = {"1": "yes", "on": "yes", "0": "no", "off": "no"}.get(value.lower(), value)
    if fraction := re.fullmatch(r"(\d{1,9})\s*/\s*([1-9]\d{0,8})", value):
        return OPTIONS[name].check(int(fraction[1]) / int(fraction[2]))
    return OPTIONS[name].check(value)


def _tile(letter: str, value: str) -> Tile:
    if letter in (START, "F"):
        raise InputError(f"{letter} pays what a step pays. Set step, or use another letter.")
    if teleport := re.fullmatch(r"(.*?)[\s,;]+to\b(.*)", value, re.IGNORECASE):
        place = re.fullmatch(r"[\s(]*(\d{1,9})[\s,;]+(\d{1,9})[\s)]*", teleport[2])
        if place is None or letter in (GOAL, HOLE, CLIFF):
            raise InputError("a teleport is a letter of its own, its reward, and a row and column: A = 10 to 4,1")
        return Tile(gridmap.REWARD.check(teleport[1]), False, (int(place[1]), int(place[2])))
    reward, ends = re.subn(r"[\s,;]+ends?$", "", value, flags=re.IGNORECASE)
    if ends and letter == CLIFF:
        raise InputError("a cliff leads back to a start and cannot end the episode. Use H.")
    return Tile(gridmap.REWARD.check(reward), bool(ends) or letter in (GOAL, HOLE))


def _drop_coordinates(stage: _Stage, replaced: bool, notes: list[str]) -> None:
    """Two bare pairs of numbers beside a map are its start and goal, but do not say which number is the row."""
    pairs = {line: found for line in stage.lines[:3] + stage.lines[-2:] if (found := _PAIR.fullmatch(line.text))}
    rows = [line for line in stage.lines if line not in pairs]
    if len(pairs) < 2 or not rows or len(rows[0].text.strip()) < 4 or _PAIR.fullmatch(rows[0].text):
        return
    if "[" in rows[0].text and any("[" in line.text for line in pairs):
        return
    first, last = list(pairs)[-2:]
    both = f"lines {first.number} and {last.number}"
    if not replaced:
        options = "--set start={0[1]},{0[2]} --set goal={1[1]},{1[2]}".format(pairs[first], pairs[last])
        raise InputError(
            f"{both} look like the start and the goal. If each is a row and then a column, counted from 0, add "
            f"{options}. If the column comes first, swap the numbers."
        )
    notes.append(f"Skipped the coordinates on {both}.")
    stage.lines = [line for line in stage.lines if line not in (first, last)]


def _rows(stage: _Stage, notes: list[str]) -> list[Row]:
    drawn = stage.settings.pop("rows", None)
    lines = stage.lines if drawn is None else list(map(Line._make, enumerate(drawn.split("/"), 1)))
    rows = read_rows(lines, bool(stage.places), notes)
    if not any(row.cells for row in rows):
        raise InputError("there is no map in it: draw rows of cells such as S..G")
    gridmap.check_cells(sum(len(row.cells) for row in rows))
    for name, (line, _) in stage.places.items():
        if drawn is None and rows[0].line.number < line.number < rows[-1].line.number:
            raise line.error(1, f"{name} is set in the middle of the map. Put it above or below.")
    return rows


def _grid(rows: list[Row], settings: dict[str, Any], places: dict[str, tuple[Line, int]], notes: list[str]) -> GridMap:
    entries = {role: settings[role] for role in legend.ROLES if role in settings}
    rest = {name: value for name, value in settings.items() if name not in entries}
    declared = {name: tile for name, tile in rest.items() if len(name) == 1 and tile is not None}
    cells = legend.translated(rows, entries, declared, notes)
    _check_widths(rows)
    grid = GridMap.of(cells, rest)
    if grid.wind and len(grid.wind) != grid.width:
        problem = f"wind has {len(grid.wind)} numbers, but the map has {grid.width} columns"
        raise places["wind"][0].error(places["wind"][1], problem) if "wind" in places else InputError(problem)
    drawn = {cell.upper() for row in rows for cell in row.cells}
    if {"F", GOAL} <= drawn <= set("SFHG") and not {"rules", "step"} & rest.keys():
        notes.append(
            f"Rules assumed: a step pays {shown(grid.step)}, the goal {shown(grid.tile(GOAL).reward)}, a hole "
            f"{shown(grid.tile(HOLE).reward)}, and slip is {grid.slip:.3g}. "
            "For Gymnasium's FrozenLake, add the line rules = lake, or --set rules=lake."
        )
    if not any(grid.has(letter) for letter in (GOAL, HOLE, *declared)):
        notes.append("The map has no goal, so only the step limit ends an episode. Mark one with G, or --set goal=...")
    return replace(grid, note=" ".join(notes))


def _check_widths(rows: list[Row]) -> None:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.cells) != width:
            column = row.columns[width] if len(row.cells) > width else max(row.columns, default=0) + 1
            model = next(each.line.number for each in rows if len(each.cells) == width)
            raise row.line.error(column, f"this row has {len(row.cells)} cells, but line {model} has {width}")
