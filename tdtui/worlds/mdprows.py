"""Sorts the lines of an MDP file into settings and a table, whether typed or saved from a spreadsheet."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.text import read_number
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.lines import Line, setting_name, setting_on

SETTINGS = ("name", "gamma", "start", "end")
ALIASES = {"discount": "gamma", "terminal": "end", "ends": "end", "terminals": "end"}
COLUMNS = {
    "state": "state s from fromstate statefrom idstatefrom currentstate source",
    "action": "action a idaction",
    "next": "next nextstate s' sprime snext s2 to tostate stateto idstateto newstate successor",
    "probability": "probability prob p proba chance transitionprobability",
    "reward": "reward r rewards",
    "done": "done terminal terminated",
}
_TITLES = {title: column for column, titles in COLUMNS.items() for title in titles.split()}
_KEYS = (*SETTINGS, *ALIASES)
_BLANKS = ""
# A line that may be something other than a row: a comment, a rule under a header, or a setting.
_UNUSUAL = re.compile(rf"""[\s,;"|]*(?:#|//|$|[-:|+=\s]+$|(?i:{"|".join(_KEYS)})\b)""")


class Table(NamedTuple):
    settings: dict[str, tuple[str, str]]
    """Each one's value, and where it was given."""
    words: list[str]
    columns: dict[str, Ints]
    """Of indices into `words`."""
    lines: Ints
    notes: list[str]


class _Layout(NamedTuple):
    first_line: int
    """The index of the first line that may be a row."""
    header: bool
    separator: str
    places: dict[str, int]
    width: int
    filled: list[int]
    """The places that are not empty in the first line."""


def number_in(text: str) -> float:
    """A number or a fraction."""
    above, slash, below = text.partition("/")
    if not slash:
        return read_number(text)
    if not read_number(below):
        raise ValueError(f"{text[:40]!r} divides by zero")
    return read_number(above) / read_number(below)


def looks_like_one(lines: list[str]) -> bool:
    """Whether these are the first lines of an MDP file, and not of a map."""
    layout = _layout(lines)
    if layout is None:
        return False
    first_row = "" if layout.header else lines[layout.first_line]
    return layout.header or bool(re.search(r"[^\W\d]\w|\d[./]\d*[1-9]", first_row) and "[" not in first_row)


def _split(lines: list[str], separator: str) -> Iterator[list[str]]:
    if separator != _BLANKS:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return (re.findall(r'"[^"]*"|\S+', line) if '"' in line else line.split() for line in lines)


def _header(line: str, separator: str) -> list[str] | None:
    if separator == _BLANKS and line.lower().count("state") > 1:
        line = re.sub(r"(?i)\b(next|new|current) (?=state\b)", r"\1", line)
    titles = [re.sub(r"[^\w']|_", "", field.lower().replace("′", "'")) for field in next(_split([line], separator))]
    names = [_TITLES.get(title, title) for title in titles]
    return names if {"state", "next"} <= set(names) and not any(map(str.isdigit, names)) else None


def _layout(lines: list[str]) -> _Layout | None:
    """By the header, or else by the first line that is a row in the usual order."""
    for index, line in enumerate(lines[:1000]):
        if len(line) > 2000 or re.match(r"\s*(#|//|\w+\s*=\s)", line):
            continue
        for separator in (*(each for each in "\t;,|" if each in line), _BLANKS):
            header = _header(line, separator)
            fields = header or next(_split([re.sub(r"\s#.*", "", line)], separator))
            filled = [place for place, field in enumerate(fields) if field.strip()]
            if header:
                if twice := next((name for name in COLUMNS if header.count(name) > 1), None):
                    raise InputError(f"line {index + 1}: two columns are the {twice}")
                places = {name: header.index(name) for name in COLUMNS if name in header}
                return _Layout(index + 1, True, separator, places, len(header), filled)
            if len(filled) == 5 and all(re.search(r"\d", fields[place]) for place in filled[3:]):
                return _Layout(index, False, separator, dict(zip(COLUMNS, filled, strict=False)), len(fields), filled)
    return None


def read_table(lines: list[str]) -> Table:
    layout = _layout(lines)
    if layout is None:
        raise InputError(
            "there are no outcomes in it. Give a row for each, under: state action next probability reward"
        )
    if "reward" not in layout.places:
        raise InputError(f"line {layout.first_line}: there is no reward column")
    table = Table({}, [], {}, np.zeros(0, int), [])
    for line in map(Line._make, enumerate(lines[: layout.first_line], 1)):
        is_header = line.number == layout.first_line and layout.header
        if not (is_header or _take_unless_a_row(line, table)):
            if not layout.header:
                raise InputError(
                    f"line {line.number}: without a header, a row is: state action next probability reward"
                )
            table.notes.append(f"Line {line.number}, above the header, was skipped.")

    codes: defaultdict[str, int] = defaultdict(count().__next__)
    code, pick, cells, numbers = codes.__getitem__, itemgetter(*layout.places.values()), array("i"), array("i")
    body, number = lines[layout.first_line :], layout.first_line
    try:
        for text, fields in zip(body, _split(body, layout.separator), strict=False):
            number += 1
            if text.count('"') % 2 and layout.separator != _BLANKS:
                raise InputError(f"line {number}: this quote is never closed")
            if len(fields) != layout.width or _UNUSUAL.match(text) or "#" in text:
                fields = _tidied(Line(number, text), layout, table)
            if fields:
                cells.extend(map(code, pick(fields)))
                numbers.append(number)
    except csv.Error as error:
        raise InputError(f"line {number + 1}: {error}") from None
    if not numbers:
        raise InputError("there are no outcomes under its header")
    columns = dict(zip(layout.places, np.array(cells).reshape(len(numbers), -1).T, strict=True))
    return table._replace(words=[word.strip().strip('"') for word in codes], columns=columns, lines=np.array(numbers))


def _tidied(line: Line, layout: _Layout, table: Table) -> list[str]:
    """The line's fields in the layout's places, or none if it is no row."""
    fields = next(_split([re.sub(r"\s#(\s.*|$)", "", line.text)], layout.separator), [])
    filled = [field for field in fields if field.strip()]
    if layout.separator == "\t" and len(fields) != layout.width and len(filled) == len(layout.filled):
        # Tabs that only line the columns up.
        by_place = dict(zip(layout.filled, filled, strict=True))
        fields = [by_place.get(place, "") for place in range(layout.width)]
    fits = max(layout.places.values()) < len(fields) and not any(map(str.strip, fields[layout.width :]))
    shaped = (
        fits
        and re.search(r"\d", fields[layout.places["reward"]])
        and not re.match(r"\W*(#|//|\w+\s*(=\s|:\s))", line.text)
    )
    if not shaped and _take_unless_a_row(line, table):
        return []
    if not fits:
        raise InputError(
            f"line {line.number}: this row has {len(filled)} values, where {len(layout.filled)} belong: "
            f"{' '.join(sorted(layout.places, key=layout.places.__getitem__))}"
        )
    return fields


def _take_unless_a_row(line: Line, table: Table) -> bool:
    """Whether the line is empty, a comment or a setting, which is then added to the table's."""
    if re.match(r"""[\s,;"]*(#|//)|[-:|+=\s,;"]*$""", line.text):
        return True
    found = setting_on(line, _KEYS)
    if found is None:
        return False
    key, value = found
    try:
        name = known_setting(key)
    except InputError as error:
        raise InputError(f"line {line.number}: {error}") from None
    if name in table.settings:
        raise InputError(f"line {line.number}: {name} is already set on {table.settings[name][1]}")
    table.settings[name] = re.sub(r"\s+#\s.*", "", value).strip(), f"line {line.number}"
    return True


def known_setting(key: str) -> str:
    name = ALIASES.get(setting_name(key), setting_name(key))
    if name not in SETTINGS:
        raise unknown("setting", key, SETTINGS)
    return name
