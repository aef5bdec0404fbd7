"""Sorts the lines of an MDP file into settings and a table, whether typed or saved from a spreadsheet."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.base.errors import InputError, unknown
from tdtui.base.text import read_number
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.lines import Line, setting_name, setting_on
from tdtui.worlds.outcomes import TOLERANCE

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
_LABELS = ("transition", "outcome")
_BLANKS = ""
_NAMED = ("state", "action", "next")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "": 0.0}
_CHUNK = 500
_SHORT_ROW = re.compile(r"(?=.*[^\W\d]\w|.*\d\.\d)(?=.*[^\W\d])\s*(\w+[\s,;]+){2,3}[-\d./]+\s*")


class Table(NamedTuple):
    settings: dict[str, tuple[str, str]]
    """Each one's value, and where it was given."""
    names: dict[str, list[str]]
    """For each column of names, those in it, as they first appear."""
    columns: dict[str, NDArray[Any]]
    """Numbers, or indices into the names. The column "line" says where each row is."""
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
    label: str = ""
    """The word that every row begins with, if there is one."""


def number_in(text: str) -> float:
    """A number or a fraction."""
    above, slash, below = text.partition("/")
    if not slash or not re.search(r"\d", above):
        return read_number(text)
    if not read_number(below):
        raise ValueError(f"{text[:40]!r} divides by zero")
    return read_number(above) / read_number(below)


def looks_like_one(lines: list[str]) -> bool:
    """Whether these are the first lines of an MDP file, and not of a map."""
    layout = _layout(lines)
    if layout is None:
        rows = [line for line in lines[:50] if line.strip() and "=" not in line]
        return len(rows) > 1 and all(map(_SHORT_ROW.fullmatch, rows))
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
            label = fields[0] if len(filled) == 6 and fields[0].lower() in _LABELS else ""
            if len(filled) == (6 if label else 5) and all(re.search(r"\d", fields[place]) for place in filled[-2:]):
                places = dict(zip(COLUMNS, filled[-5:], strict=False))
                return _Layout(index, False, separator, places, len(fields), filled, label)
    return None


def read_table(lines: list[str]) -> Table:
    layout = _layout(lines)
    if layout is None:
        raise InputError(
            "there are no outcomes in it. A row is: state action next probability reward. "
            "For fewer columns, name them in a header, such as: state action next reward"
        )
    if "reward" not in layout.places:
        raise InputError(
            f"line {layout.first_line}: there is no reward column. Head one reward, with what each outcome pays: "
            "0 for nothing, and a cost as a negative number."
        )
    table = Table({}, {}, {}, [])
    for line in map(Line._make, enumerate(lines[: layout.first_line], 1)):
        is_header = line.number == layout.first_line and layout.header
        if not (is_header or _take_unless_a_row(line, table)):
            if not (layout.header or layout.label):
                raise InputError(
                    f"line {line.number}: without a header, a row is: state action next probability reward"
                )
            table.notes.append(f"Line {line.number} is no row or setting, and was skipped.")

    codes: dict[str, dict[str, int]] = {name: defaultdict(count().__next__) for name in _NAMED if name in layout.places}
    pieces = []
    for first in range(layout.first_line, len(lines), _CHUNK):
        piece = _piece(lines[first : first + _CHUNK], first + 1, layout, table)
        pieces.append(piece | {name: np.fromiter(map(codes[name].__getitem__, piece[name]), int) for name in codes})
    if not codes["state"]:
        raise InputError("there are no outcomes under its header")
    table.columns.update({name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]})
    for name, words_seen in codes.items():
        tidy: dict[str, int] = {}
        merged = np.array([tidy.setdefault(word.strip().strip('"'), len(tidy)) for word in words_seen])
        table.names[name], table.columns[name] = list(tidy), merged[table.columns[name]]
        if "" in tidy:
            raise InputError(
                f"line {table.columns['line'][(table.columns[name] == tidy['']).argmax()]}: the {name} is missing"
            )
    if not layout.header and not _adds_up(table, "probability") and _adds_up(table, "reward"):
        table.columns.update(probability=table.columns["reward"], reward=table.columns["probability"])
        table.notes.append("Read the last column as the probability, and the one before as the reward.")
    return table


def _adds_up(table: Table, column: str) -> bool:
    """Whether the column could be the chances of each state and action's outcomes."""
    pairs = table.columns["state"] * len(table.names["action"]) + table.columns["action"]
    totals = np.bincount(np.unique(pairs, return_inverse=True)[1], table.columns[column])
    return bool(table.columns[column].min() >= 0 and np.abs(totals - 1).max() <= TOLERANCE)


def _piece(lines: list[str], first_number: int, layout: _Layout, table: Table) -> dict[str, Any]:
    """The columns of the rows among these lines. Where all are plain rows, they are split at once."""
    joined = "".join(lines)
    if not any(mark in joined for mark in ("#", "//", "= ", ": ")):
        with suppress(InputError, csv.Error):
            rows = list(_split(lines, layout.separator))
            if len(rows) == len(lines) and set(map(len, rows)) == {layout.width}:
                return _columns(rows, range(first_number, first_number + len(lines)), layout)
    tidied = {at: _tidied(Line(at, text), layout, table) for at, text in enumerate(lines, first_number) if text}
    return _columns(list(filter(None, tidied.values())), [at for at, row in tidied.items() if row], layout)


def _columns(rows: list[list[str]], lines: Sequence[int], layout: _Layout) -> dict[str, Any]:
    words = list(zip(*rows, strict=False)) or [()] * layout.width
    columns = {
        name: words[at] if name in _NAMED else _read(name, words[at], lines) for name, at in layout.places.items()
    }
    return columns | {"line": np.array(lines, int)}


def _read(column: str, words: Sequence[str], lines: Sequence[int]) -> Floats:
    with suppress(ValueError):
        return np.fromiter(map(float, words), float)
    values = {}
    for word in dict.fromkeys(words):
        text = word.strip().strip('"')
        try:
            values[word] = _TRUTH[text.lower()] if column == "done" and text.lower() in _TRUTH else number_in(text)
        except ValueError as error:
            raise InputError(
                f"line {lines[words.index(word)]}: the {column} {error if text else 'is missing'}"
            ) from None
    return np.fromiter(map(values.__getitem__, words), float)


def _tidied(line: Line, layout: _Layout, table: Table) -> list[str]:
    """The line's fields in the layout's places, or none if it is no row."""
    if len(line.text) > 100_000 or line.text.count('"') % 2:
        if _take_unless_a_row(line, table):
            return []
        raise InputError(f"line {line.number}: this is too long for a row, or a quote in it is never closed")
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
    if layout.label and fields[0] != layout.label:
        table.notes.append(f"Line {line.number} is no row or setting, and was skipped.")
        return []
    if not fits:
        raise InputError(
            f"line {line.number}: this row has {len(filled)} values, where {len(layout.filled)} belong: "
            f"{' '.join(sorted(layout.places, key=layout.places.__getitem__))}"
        )
    return fields


def _take_unless_a_row(line: Line, table: Table) -> bool:
    """Whether the line is empty, a comment or a setting, which is then added to the table's."""
    if re.match(r"""[\s,;"]*(#|//|```)|[-:|+=\s,;"]*$""", line.text):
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
