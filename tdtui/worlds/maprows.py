"""The rows of a map, whether typed, pasted from Python or saved from a spreadsheet."""

import csv
import re
from itertools import pairwise
from typing import NamedTuple

from tdtui.base.errors import InputError
from tdtui.worlds.gridmap import FLOOR, check_cells


class Line(NamedTuple):
    number: int
    text: str

    def error(self, column: int, message: str) -> InputError:
        return InputError(f"line {self.number}, column {column}: {message}")


class Row(NamedTuple):
    line: Line
    cells: str
    columns: list[int]
    """Where each cell stands in its line, counted from 1."""


_QUOTED = re.compile(r"""b?(["'])([^"']*)\1""")
_PYTHON_LIST = re.compile(r"[\[(]\s*(?:$|[\[(]|b?[\"'])")


def read_rows(lines: list[Line], has_settings: bool) -> list[Row]:
    lines = [line for line in lines if not re.fullmatch(r"\s*(\w+\s*=\s*)?(\"{3}|'{3}|`{3})\\?\w*\s*", line.text)]
    if any(_PYTHON_LIST.search(line.text) for line in lines) or _all_quoted_rows(lines):
        return _spaced(_python_rows(lines))
    for separator in ",;\t":
        if any(separator in line.text.strip() for line in lines):
            return _sheet_rows(lines, separator, has_settings)
    return _spaced([_row(line, line.text, 0) for line in lines])


def _all_quoted_rows(lines: list[Line]) -> bool:
    """Whether these are the strings of a list whose brackets were left behind."""
    return all(re.fullmatch(r"""(\s*b?(["'])[^"',;]{2,}\2\s*,?)+\s*""", line.text) for line in lines)


def _row(line: Line, text: str, offset: int) -> Row:
    check_cells(len(text) - text.count(" ") - text.count("\t"))
    first = offset + len(text) - len(text.lstrip()) + 1
    return Row(line, text.strip(), list(range(first, first + len(text.strip()))))


def _spaced(rows: list[Row]) -> list[Row]:
    """Blanks separate cells when no two cells touch, and are floor otherwise."""
    if any(re.search(r"\S\S", row.cells) for row in rows):
        return [row._replace(cells=row.cells.replace(" ", FLOOR)) for row in rows]
    return [
        Row(line, "".join(cells.split()), [at for cell, at in zip(cells, columns, strict=True) if not cell.isspace()])
        for line, cells, columns in rows
    ]


def _python_rows(lines: list[Line]) -> list[Row]:
    """The strings inside brackets: a row each, or a row for each inner list of single cells."""
    groups: list[list[Row]] = [[]]
    bracketed = any("[" in line.text for line in lines)
    depth = 0
    for line in lines:
        for token in re.finditer(rf"{_QUOTED.pattern}|#.*|\w+|\S", line.text):
            inside = depth > 0 or not bracketed
            if token[2] is not None:
                if inside:
                    start = token.start(2) + 1
                    groups[-1].append(Row(line, token[2], list(range(start, start + len(token[2])))))
            elif token[0] in "[]":
                depth += 1 if token[0] == "[" else -1
                groups.append([])
            elif token[0] in "\"'":
                raise line.error(token.start() + 1, "this quote is never closed")
            elif token[0] in ("is_slippery", "success_rate", "reward_schedule"):
                raise line.error(token.start() + 1, f"{token[0]} is not part of a map. Use slip, step, G and H.")
            elif depth > 0 and token[0][0] not in ",#()":
                raise line.error(token.start() + 1, f"expected a row in quotes, found {token[0][:20]!r}")
    groups = [group for group in groups if group]
    if len(groups) > 1 and all(len(row.cells) == 1 for group in groups for row in group):
        return [
            Row(group[0].line, "".join(row.cells for row in group), [row.columns[0] for row in group])
            for group in groups
        ]
    if len(groups) > 1:
        row = groups[1][0]
        raise row.line.error(row.columns[0] if row.columns else 1, "a second list starts here; a file holds one map")
    return groups[0] if groups else []


def sheet_fields(line: Line, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader([line.text], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise line.error(1, f"this is not a row of cells ({error})") from None


def _sheet_rows(lines: list[Line], separator: str, has_settings: bool) -> list[Row]:
    check_cells(sum(line.text.count(separator) for line in lines) // 2)
    table = [(line, sheet_fields(line, separator)) for line in lines]
    filled = [[at for at, field in enumerate(fields) if field] for _, fields in table]
    used = [index for index, columns in enumerate(filled) if columns]
    if not used:
        return []
    left, right = min(filled[index][0] for index in used), max(filled[index][-1] for index in used)
    if left == right:
        return _spaced(
            [_row(line, fields[left], line.text.find(fields[left])) for line, fields in table if any(fields)]
        )
    floor_is_empty = any(not all(table[index][1][left : right + 1]) for index in used)
    if not floor_is_empty:
        table = [table[index] for index in used]
    elif has_settings:
        # Empty rows and columns around the map are the spreadsheet's padding.
        table = table[used[0] : used[-1] + 1]
    else:
        left, right = 0, max(len(fields) for _, fields in table) - 1
    rows = []
    for line, fields in table:
        marks = [0, *(match.end() for match in re.finditer(separator, line.text)), len(line.text)]
        columns = [start + 1 for start, _ in pairwise(marks)][left : right + 1]
        cells = fields[left : right + 1]
        for cell, column in zip(cells, columns, strict=False):
            if len(cell) > 1:
                raise line.error(column, f"a cell is one character, not {cell[:20]!r}")
        rows.append(Row(line, "".join(cell or FLOOR for cell in cells), columns))
    return rows
