"""Cuts Textual's output down to the cells that really change.

Textual resends whole rows, each piece with its full style. This keeps a model of the terminal and sends the difference.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tdtui.ui.toolkit.canvas import cells_of

_MOVE = re.compile(r"\x1b\[(\d+);(\d+)H")
_PIECE = re.compile(r"(?:\x1b\[([\d;]*)m)*([^\x1b]+)")
_COLOUR = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
RESEND = 4
"""Up to this many unchanged cells are cheaper to write again than to jump over."""


@dataclass
class _Row:
    chars: list[str | None] = field(default_factory=list)
    styles: list[str] = field(default_factory=list)
    pieces: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The style and text last drawn from each column on. Most come again unchanged, and need no closer look."""


class Wire:
    def __init__(self) -> None:
        self._rows: defaultdict[int, _Row] = defaultdict(_Row)
        self._out: list[str] = []
        self._pen = ""
        self._cursor = (0, 0)

    def forget(self) -> None:
        """The terminal may now hold anything."""
        self._rows.clear()

    def draws(self, data: str) -> bool:
        return bool(_MOVE.match(data))

    def filter(self, data: str) -> str:
        if not self.draws(data):
            return data
        self._out, self._pen, self._cursor = [], "", (0, 0)
        parts = _MOVE.split(data)
        for row, column, block in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            for below, line in enumerate(block.split("\n")):
                if pieces := _PIECE.findall(line.removesuffix("\x1b[0m")):
                    self._draw(int(row) + below, 0 if below else int(column) - 1, pieces)
        return "".join(self._out) + ("\x1b[0m" if self._pen else "")

    def _draw(self, y: int, x: int, pieces: list[tuple[str, str]]) -> None:
        row = self._rows[y]
        before, row.pieces = row.pieces, {}
        for piece in pieces:
            row.pieces[x] = piece
            cells = piece[1] if piece[1].isascii() else cells_of(piece[1])
            if before.get(x) != piece:
                self._compare(row, y, x, cells, "" if piece[0] == "0" else piece[0])
            x += len(cells)

    def _compare(self, row: _Row, y: int, first: int, cells: Sequence[str], style: str) -> None:
        end = first + len(cells)
        if (missing := end - len(row.chars)) > 0:
            row.chars += [None] * missing
            row.styles += [""] * missing
        old = zip(row.chars[first:end], row.styles[first:end], cells, strict=True)
        changed = [at for at, (old_char, old_style, char) in enumerate(old) if old_char != char or old_style != style]
        row.chars[first:end], row.styles[first:end] = cells, [style] * len(cells)
        start = 0
        for place, at in enumerate(changed):
            if place + 1 == len(changed) or changed[place + 1] - at > RESEND + 1:
                # Wide characters are written whole.
                left = changed[start] - (not cells[changed[start]])
                right = at + 1 + (at + 1 < len(cells) and not cells[at + 1])
                if self._cursor != (y, first + left):
                    self._out.append(f"\x1b[{y};{first + left + 1}H")
                if style != self._pen:
                    self._out.append(_switch(self._pen, style))
                self._out += cells[left:right]
                self._pen, self._cursor, start = style, (y, first + right), place + 1


@lru_cache(maxsize=4096)
def _switch(old: str, new: str) -> str:
    """The shortest code from one style to another: often the background stays."""

    def kind(code: str) -> str:
        first = code.partition(";")[0]
        return first if len(first) == 1 else "ink" if first[0] in "39" else "paper"

    before, after = ({kind(code): code for code in _COLOUR.findall(style)} for style in (old, new))
    if before.keys() - after.keys():
        return f"\x1b[0;{new}m" if new else "\x1b[0m"
    return f"\x1b[{';'.join(code for key, code in after.items() if before.get(key) != code)}m"
