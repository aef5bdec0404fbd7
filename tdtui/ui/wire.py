"""Cuts Textual's output down to the cells that really change.

Textual resends whole rows, each piece with its full style. This keeps a model of the terminal and sends the difference.
"""

import re
from functools import lru_cache

from rich.cells import cell_len, get_character_cell_size

_TOKEN = re.compile(r"\x1b\[(\d+);(\d+)H|\x1b\[([\d;]*)m|([^\x1b]+)")
_FRAME = re.compile(r"\x1b\[\d+;\d+H")
_COLOUR = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
RESEND = 4
"""Up to this many unchanged cells are cheaper to write again than to jump over."""


class Wire:
    def __init__(self) -> None:
        self._rows: dict[int, tuple[list[str | None], list[str]]] = {}

    def forget(self) -> None:
        """The terminal may now hold anything."""
        self._rows.clear()

    def filter(self, data: str) -> str:
        if not _FRAME.match(data):
            return data
        drawn: list[tuple[int, int, list[str], list[str]]] = []
        style = ""
        for row, column, code, text in _TOKEN.findall(data.replace("\n", "\x1b[0;0H")):
            if row:
                drawn.append((int(row) or drawn[-1][0] + 1, int(column) or 1, [], []))
            elif text:
                cells = _cells(text)
                drawn[-1][2].extend(cells)
                drawn[-1][3].extend([style] * len(cells))
            else:
                style = "" if code == "0" else code
        out: list[str] = []
        pen = ""
        for row_number, first, chars, styles in drawn:
            pen = self._difference(row_number, first - 1, chars, styles, pen, out)
        return "".join(out) + "\x1b[0m" * bool(pen)

    def _difference(self, row: int, first: int, chars: list[str], styles: list[str], pen: str, out: list[str]) -> str:
        known_chars, known_styles = self._rows.setdefault(row, ([], []))
        missing = first + len(chars) - len(known_chars)
        known_chars += [None] * missing
        known_styles += [""] * missing
        area = slice(first, first + len(chars))
        cells = zip(known_chars[area], known_styles[area], chars, styles, strict=True)
        changed = [
            at for at, (old_char, old_style, char, style) in enumerate(cells) if old_char != char or old_style != style
        ]
        cursor = -RESEND - 1
        for at in changed:
            if at < cursor:
                continue
            if at - cursor <= RESEND and all(style == pen for style in styles[cursor:at]):
                out += chars[cursor:at]
            else:
                at -= at > 0 and not chars[at]
                out.append(f"\x1b[{row};{first + at + 1}H")
            if styles[at] != pen:
                out.append(_switch(pen, styles[at]))
                pen = styles[at]
            out.append(chars[at])
            cursor = at + 1 + (chars[at + 1 : at + 2] == [""])
        known_chars[area], known_styles[area] = chars, styles
        return pen


def _cells(text: str) -> list[str]:
    if text.isascii() or cell_len(text) == len(text):
        return list(text)
    return [cell for char in text for cell in [char, ""][: get_character_cell_size(char)]]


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
