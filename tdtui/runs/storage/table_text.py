"""Reads a table from text: JSON, a printed Python object, or rows as a spreadsheet or numpy saves them."""

import ast
import csv
import json
import math
import re
from contextlib import suppress
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import read_number
from tdtui.runs.storage.table_keys import Keys, action_words
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.world import World

MAX_PRINTED = 10_000_000
KEY_HEADINGS = ("state", "label")
Row = tuple[int, tuple[str, ...]]

_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)|sep=|```|//)")
_WRAPPER = re.compile(r"defaultdict\(<.*?>,(?=\s*\{)|\b(?:np\.\w+|array|tensor)\(")
_NOT_FINITE = {"-inf": -math.inf, "-infinity": -math.inf, "nan": math.nan, "": math.nan}


def from_text(text: str, world: World) -> Any:
    """An array, or lists and dicts. A lone column of values or of actions comes under its heading, as in JSON."""
    # numpy.savetxt puts a # before its header, and Excel may name the separator on a line of its own.
    if any(mark in text for mark in ("#", "sep=", "```", "//")):
        text = "\n".join("" if _COMMENT.match(line) else line for line in text.splitlines())
    if text.lstrip().startswith(("[", "{", "array(", "defaultdict(")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if "..." in text:
            raise InputError("parts of it were left out as '...' when it was printed. Save it with numpy.save.")
        if "," in text or "{" in text:
            return _printed(text)
        text = re.sub(r"[][']", " ", re.sub(r"\s+", " ", text).replace("]", "\n"))
    rows = _rows(text, world)
    return _by_headings(rows) or _named_actions(rows, world) or _numbers(rows, world)


def _by_headings(rows: list[Row]) -> dict[Any, Any] | None:
    """Columns headed state and action are a policy; with one headed value too, a row for each entry of Q."""
    for place, (_, heading) in enumerate(rows[:10]):
        names = [cell.lower() for cell in heading]
        if {"state", "action"} <= set(names) and (body := rows[place + 1 :]):
            state, action = names.index("state"), names.index("action")
            value = next((names.index(name) for name in ("value", "q", "q_value") if name in names), None)
            if value is not None:
                return {(cells[state], cells[action]): _value(cells[value], line, value) for line, cells in body}
            policy = {cells[state]: cells[action] for _, cells in body}
            if len(policy) < len(body):
                raise InputError("a state has two rows. For a table of Q, head its column of numbers 'value'.")
            return {"policy": policy}
    return None


def _printed(text: str) -> Any:
    """Only literals are read: nothing in the text is run."""
    if len(text) > MAX_PRINTED:
        raise InputError("it is not JSON, and too large to read as printed Python. Save it with numpy.save.")
    plain = re.sub(r"\binf\b", "1e999", re.sub(r",\s*dtype=\w+", "", _WRAPPER.sub("(", text.strip())))
    try:
        return ast.literal_eval(re.sub(r"\b(nan|null)\b", "None", plain))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        where = f"line {error.lineno}: {error.msg}. " if isinstance(error, SyntaxError) else ""
        raise InputError(f"{where}It is neither JSON nor a printed list or dict, or it is cut short") from None


def _rows(text: str, world: World) -> list[Row]:
    """All are as wide as the widest, and no column at the end is empty."""
    lines = text.splitlines()
    if len(lines) > 2 * world.allowed.size + 10_000:
        raise InputError(f"it has far more rows than {world.name} has states ({world.n_states:,})")
    filled = [line for line in lines[-10_000:] if line.strip()]
    last = next((line for line in reversed(filled) if re.search(r"\d", line)), "".join(filled[-1:]))
    separator = next((each for each in ";\t|," if each in re.sub(r"\(.*?\)", "", last.strip())), None)
    if separator == ";":
        lines = [re.sub(r"(?<![^;])([-−+ \d]*),(?=[-+\deE ]+(;|$))", r"\1.", line) for line in lines]
    reader = csv.reader(lines, delimiter=separator or " ", skipinitialspace=True)
    try:
        split = ((reader.line_num, cells) for cells in reader) if separator else enumerate(map(str.split, lines), 1)
        if separator and any(blank in text for blank in " \t\xa0"):
            split = ((line, list(map(str.strip, cells))) for line, cells in split)
        rows = [(line, tuple(cells)) for line, cells in split if any(cells)]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    width = max((len(cells) for _, cells in rows), default=0)
    while width and not any(any(cells[width - 1 : width]) for _, cells in rows):
        width -= 1
    return [row if len(row[1]) == width else (row[0], (*row[1], *[""] * width)[:width]) for row in rows]


def _named_actions(rows: list[Row], world: World) -> dict[str, Any] | None:
    """A policy in words or arrows: laid out as the map, or as a list, or with a row for each state that it names."""
    words = action_words(world)
    if len(rows) == 1 and len(rows[0][1]) != world.n_states:
        return None
    if 2 * sum(any(cell.lower() in words for cell in cells) for _, cells in rows[-20:]) <= len(rows[-20:]):
        return None
    cells = [cells for _, cells in rows]
    if len(cells[0]) == 1:
        return {"policy": [cell for (cell,) in cells[-world.n_states :]]}
    if (len(cells), len(cells[0])) in (world.shape, (1, world.n_states)):
        return {"policy": cells}
    first = next((at for at, row in enumerate(cells[:10]) if Keys(world).state(row[0]) is not None), 0)
    return {"policy": {row[0]: row[-1] for row in cells[first:]}}


def _numbers(rows: list[Row], world: World) -> Any:
    header: tuple[str, ...] = ()
    while rows and _is_heading(rows[0][1], len(rows) - world.n_states, world.n_actions, sum(map(bool, rows[-1][1]))):
        header = max(rows.pop(0)[1], header, key=lambda cells: sum(map(bool, cells)))
    if not rows:
        raise InputError("there are no rows of numbers in it")
    by_column = [[cells[at] for _, cells in rows] for at in range(len(rows[0][1]))]
    names = [name.lower().removeprefix("'") for name in header] or [""] * len(by_column)
    # A column that is empty all the way down is padding, unless it has a heading.
    columns = [at for at, cells in enumerate(by_column) if any(cells) or names[at]]
    actions = [action.lower() for action in world.actions]
    if set(actions) <= set(names):
        # Named columns may come in any order, among any others.
        keys = [at for at in columns if names[at] not in actions]
        columns = [names.index(action) for action in actions]
    elif "value" in names:
        keys, columns = [at for at in columns if names[at] != "value"], [names.index("value")]
    elif set(names) <= set(KEY_HEADINGS):
        raise InputError("it has a column of states, and none of values or actions")
    else:
        keys = []
        while len(columns) > 1 and _is_key(names[columns[0]], by_column[columns[0]], len(columns), world):
            keys.append(columns.pop(0))
    if world.state_names:
        # Names may be numbers, and then an index beside them could pass for them.
        keys.sort(key=lambda at: names[at] != "label")
    order = next(filter(None, (_states(by_column[at], world) for at in keys)), list(range(len(rows))))
    table = np.empty((len(rows), len(columns)))
    for place, at in enumerate(columns):
        table[order, place] = _column(by_column[at], rows, at)
    fits = table.shape == world.allowed.shape
    needed = (world.allowed & ~world.terminal[:, None])[order] if fits else np.full(table.shape, keys == [])
    if table.shape != world.shape and len(missing := np.argwhere(np.isnan(table[order]) & needed)):
        (line, cells), at = rows[missing[0, 0]], columns[missing[0, 1]]
        raise InputError(f"line {line}, column {at + 1}: {'the value is NaN' if cells[at] else 'the cell is empty'}")
    return {names[columns[0]]: table} if len(columns) == 1 and names[columns[0]] in ("value", "action") else table


def _column(cells: list[str], rows: list[Row], at: int) -> Floats:
    with suppress(ValueError):  # Plain numbers are read in one go. Otherwise each cell is looked at.
        return np.fromiter(map(float, cells), np.float64)
    return np.array([_value(cell, line, at) for cell, (line, _) in zip(cells, rows, strict=True)])


def _is_heading(cells: tuple[str, ...], surplus_rows: int, actions: int, width: int) -> bool:
    named = [cell for cell in cells if cell]
    if not any(map(_is_number, named)):
        return True
    # pandas names its columns 0, 1, 2..., and leaves the corner above its index empty.
    counts = [[f"{first + action}{point}" for action in range(actions)] for first in (0, 1) for point in ("", ".0")]
    if surplus_rows > 0:
        cornered = not cells[0] and len(named) in (1, actions) and len(named) < width
        return named[-actions:] in counts or (surplus_rows == 1 and (cornered or named == ["0"]))
    return actions > 2 and named[-actions:] in counts[::2]


def _is_number(cell: str) -> bool:
    try:
        _value(cell, 0, 0)
    except InputError:
        return False
    return True


def _is_key(heading: str, cells: list[str], columns: int, world: World) -> bool:
    """Whether a leading column names the rows. In a tiny table, values could pass for state numbers."""
    if heading in KEY_HEADINGS or not any(map(_is_number, filter(None, cells[:100]))):
        return True
    return len(cells) > (1 if columns > world.n_actions else 4) and bool(_states(cells, world))


def _states(cells: list[str], world: World) -> list[int]:
    """The states that a column stands for, by label or counted from 0 or 1, in any order; else nothing."""
    if len(cells) == world.n_states and (world.state_names or not _is_number(cells[0])):
        labels = {world.label(state).replace(" ", ""): state for state in range(world.n_states)}
        named = [cell.replace(" ", "").removeprefix("'") for cell in cells]
        if labels.keys() == set(named):
            return [labels[name] for name in named]
    try:
        numbers = np.fromiter(map(float, cells), np.float64)
    except ValueError:
        return []
    first = numbers.min()
    is_index = first in (0, 1) and np.array_equal(np.sort(numbers), first + np.arange(len(cells)))
    return (numbers - first).astype(int).tolist() if is_index else []


def _value(cell: str, line: int, column: int) -> float:
    if (plain := cell.lower().replace("−", "-")) in _NOT_FINITE:
        return _NOT_FINITE[plain]
    try:
        return read_number(cell)
    except ValueError as error:
        raise InputError(f"line {line}, column {column + 1}: {error}") from None
