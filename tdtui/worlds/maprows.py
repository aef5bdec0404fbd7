"""The rows of a map, whether typed, pasted from Python or saved from a spreadsheet."""

import re
from itertools import pairwise
from typing import NamedTuple

from tdtui.worlds.gridmap import FLOOR, check_cells
from tdtui.worlds.lines import Line, sheet_fields

BLANK = " "


class Row(NamedTuple):
    line: Line
    cells: list[str]
    """Characters, or whole numbers such as -1."""
    columns: list[int]
    """Where each cell stands in its line, counted from 1."""


_QUOTED = re.compile(r"""b?(["'])([^"']*)\1""")
_PYTHON_LIST = re.compile(r"[\[(]\s*(?:$|[\[(]|b?[\"'])|\[\s*-?\d")
_NUMBER = re.compile(r"(-\d+|\d)(?:\.0*)?")
_SIZE = re.compile(r'[\s"]*(\d{1,6})(?:[\s,;"xX×]+(\d{1,6}))?[\s,;"]*')


def read_rows(lines: list[Line], has_settings: bool, notes: list[str]) -> list[Row]:
    """What was assumed goes into `notes`."""
    if not any("\t" in line.text.strip() for line in lines):
        lines = [line for line in lines if line.text.strip()]
    lines = [line for line in lines if not re.fullmatch(r"\s*(\w+\s*=\s*)?(\"{3}|'{3}|`{3})\\?\w*\s*", line.text)]
    sizes = [_SIZE.fullmatch(line.text) for line in lines[:2]]
    if len(lines) > 1 and sizes[0]:
        for count in (2, 1) if sizes[1] and not (sizes[0][2] or sizes[1][2]) else (1,):
            said = [int(number) for size in sizes[:count] if size for number in size.groups() if number]
            trial_notes = [f"Read {' by '.join(map(str, said))}, on top, as the map's size."]
            rows = _rows(lines[count:], has_settings, trial_notes)
            if rows and _is_size(said, rows, len(_rows(lines[:1], False, [])[0].cells)):
                notes += trial_notes
                return rows
        if rows and not any(cell.isdigit() for row in rows for cell in row.cells):
            raise lines[0].error(1, f"this is not the size of the map, which is {len(rows)} by {len(rows[0].cells)}")
    return _rows(lines, has_settings, notes)


def _is_size(said: list[int], rows: list[Row], cells_if_a_row: int) -> bool:
    height, width = len(rows), len(rows[0].cells)
    if cells_if_a_row == width and any(cell.isdigit() for cell in rows[0].cells):
        return False
    # Where walls are drawn between the rooms, a size may count the rooms.
    sizes: list[set[float]] = [{height, width}, *({(height - 1) / 2, (width - 1) / room} for room in (2, 3, 4))]
    return any(set(said) == size or (len(said) == 1 and said[0] in size) for size in sizes)


def _rows(lines: list[Line], has_settings: bool, notes: list[str]) -> list[Row]:
    if any(_PYTHON_LIST.search(line.text) for line in lines) or _all_quoted_rows(lines):
        rows = _python_rows(lines)
        return _separated(rows) or rows
    for separator in ",;\t":
        if any(separator in line.text.strip() for line in lines):
            return _sheet_rows(lines, separator, has_settings, notes)
    return _typed([_row(line, line.text, 0) for line in lines], notes)


def _all_quoted_rows(lines: list[Line]) -> bool:
    """Whether these are the strings of a list whose brackets were left behind."""
    return all(re.fullmatch(r"""(\s*b?(["'])[^"',;]{2,}\2\s*,?)+\s*""", line.text) for line in lines)


def _row(line: Line, text: str, offset: int) -> Row:
    check_cells(max(len(text) - text.count(" ") - text.count("\t"), len(text) // 4))
    return Row(line, list(text.replace("\t", BLANK)), list(range(offset + 1, offset + 1 + len(text))))


def _separated(rows: list[Row]) -> list[Row] | None:
    """Blanks only separate cells when no two cells touch."""
    separated = []
    for row in rows:
        if BLANK not in row.cells and len(row.cells) > 1:
            return None
        words = list(re.finditer(r"\S+", "".join(row.cells)))
        if any(len(word[0]) > 1 and not _NUMBER.fullmatch(word[0]) for word in words):
            return None
        columns = [row.columns[min(word.start(), len(row.columns) - 1)] for word in words]
        separated.append(Row(row.line, [_cell(word[0]) for word in words], columns))
    return separated


def _cell(text: str) -> str:
    number = _NUMBER.fullmatch(text)
    return number[1] if number else text


def _typed(rows: list[Row], notes: list[str]) -> list[Row]:
    """Blanks at the ends of a row are floor where that lines the rows up, and are otherwise only margins."""
    check_cells(sum(len(row.cells) - row.cells.count(BLANK) for row in rows))
    if (separated := _separated(rows)) is not None:
        return separated
    texts = ["".join(row.cells) for row in rows]
    margins = [text[: len(text) - len(text.lstrip())] for text in texts]
    left, right = min(map(len, margins)), max(len(text.rstrip()) for text in texts)
    even = len({len(text.strip()) for text in texts}) == 1
    lined_up = len(set(map(len, texts))) == 1 or len({len(text.rstrip()) for text in texts}) == 1
    blank_floor = any(BLANK in text.strip() for text in texts) and not any(FLOOR in text for text in texts)
    if lined_up or (blank_floor and not (even and len(set(margins[1:])) == 1)):
        if min(map(len, texts)) < right:
            notes.append("Filled the ends of short rows with floor.")
        check_cells(len(rows) * (right - left))
        return [
            _row(row.line, text.ljust(right)[left:right], row.columns[0] - 1 + left)
            for row, text in zip(rows, texts, strict=True)
        ]
    if even and len(set(margins)) > 1:
        notes.append("Ignored the uneven blanks in front of the rows. Write . where floor is meant.")
    return [
        _row(row.line, text.strip(), row.columns[0] - 1 + len(margin))
        for row, text, margin in zip(rows, texts, margins, strict=True)
    ]


def _python_rows(lines: list[Line]) -> list[Row]:
    """The strings inside brackets: a row each, or a row for each inner list of single cells."""
    groups: list[list[Row]] = [[]]
    bracketed = any("[" in line.text for line in lines)
    check_cells(sum(line.text.count(",") for line in lines) // 2)
    depth = 0
    for line in lines:
        for token in re.finditer(rf"{_QUOTED.pattern}|#.*|-?\d[\d.]*|\w+|\S", line.text):
            if token[2] is not None:
                if depth > 0 or not bracketed:
                    groups[-1].append(_row(line, token[2], token.start(2)))
            elif token[0] in "[]":
                depth += 1 if token[0] == "[" else -1
                groups.append([])
            elif token[0] in "\"'":
                raise line.error(token.start() + 1, "this quote is never closed")
            elif token[0] in ("is_slippery", "success_rate", "reward_schedule"):
                raise line.error(token.start() + 1, f"{token[0]} is not part of a map. Use rules = lake, and slip.")
            elif depth > 0 and _NUMBER.fullmatch(token[0]):
                groups[-1].append(Row(line, [_cell(token[0])], [token.start() + 1]))
            elif depth > 0 and token[0][0] not in ",#()":
                raise line.error(token.start() + 1, f"expected a digit or a row in quotes, found {token[0][:20]!r}")
    groups = [group for group in groups if group]
    if len(groups) > 1 and all(len(row.cells) == 1 for group in groups for row in group):
        return [
            Row(group[0].line, [row.cells[0] for row in group], [row.columns[0] for row in group]) for group in groups
        ]
    if len(groups) > 1:
        row = groups[1][0]
        raise row.line.error(row.columns[0] if row.columns else 1, "a second list starts here; a file holds one map")
    return groups[0] if groups else []


def _sheet_rows(lines: list[Line], separator: str, has_settings: bool, notes: list[str]) -> list[Row]:
    check_cells(sum(line.text.count(separator) for line in lines) // 2)
    table = [(line, sheet_fields(line, separator)) for line in lines]
    filled = [[at for at, field in enumerate(fields) if field] for _, fields in table]
    used = [index for index, columns in enumerate(filled) if columns]
    if not used:
        return []
    left, right = min(filled[index][0] for index in used), max(filled[index][-1] for index in used)
    if left == right:
        return _typed(
            [_row(line, fields[left], max(0, line.text.find(fields[left]))) for line, fields in table if any(fields)],
            notes,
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
            if len(cell) > 1 and not _NUMBER.fullmatch(cell):
                raise line.error(column, f"a cell is one character, not {cell[:20]!r}")
        rows.append(Row(line, [_cell(cell) or BLANK for cell in cells], columns))
    return rows
