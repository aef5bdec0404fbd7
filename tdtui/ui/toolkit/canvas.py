"""A grid of characters and inks that panes draw on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, get_character_cell_size

from tdtui.base.text import printable
from tdtui.ui.toolkit.look import Look

Span = tuple[str, str]
"""Text and its ink."""
Line = list[Span]

_DOTS = (0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08)
"""Braille's two columns, from the bottom up."""
_NARROW = re.compile(
    r"[ -~\xa1-\xac\u0391-\u03c9\u2019\u2022\u2026\u2190-\u2199\u2212\u2500-\u25cf\u2800-\u28ff\xb1\xb7\xd7]*"
)


def _cells_of(text: str) -> Sequence[str]:
    """What each column holds. Marks and joiners share their letter's cell; a wide letter's second cell is empty."""
    cells: list[str] = []
    for char in text:
        if size := get_character_cell_size(char):
            cells += [char, ""][:size]
        elif cells:
            cells[-1 if cells[-1] else -2] += char
    return cells


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def inner(self) -> "Rect":
        return Rect(self.x + 1, self.y + 1, max(0, self.width - 2), max(0, self.height - 2))

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def split_columns(self, left: int) -> tuple["Rect", "Rect"]:
        return self._replace(width=left), self._replace(x=self.x + left, width=self.width - left)

    def split_rows(self, top: int) -> tuple["Rect", "Rect"]:
        return self._replace(height=top), self._replace(y=self.y + top, height=self.height - top)


class Canvas:
    def __init__(self, width: int, height: int, look: Look) -> None:
        self.width, self.height, self.look = max(0, width), max(0, height), look
        self.chars = [[" "] * self.width for _ in range(self.height)]
        self.inks = [[""] * self.width for _ in range(self.height)]
        self.bulky: list[Rect] = []
        """Areas whose changes can wait when the link is slow."""
        self.urgent: list[Rect] = []
        """Areas within those that cannot."""

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    def blank(self, rect: Rect) -> "Canvas":
        return Canvas(rect.width, rect.height, self.look)

    def cells(self, text: str) -> Sequence[str]:
        if text.isascii() and text.isprintable():
            return text
        text = self.look.spell(text)
        return text if _NARROW.fullmatch(text) else _cells_of(printable(text))

    def measure(self, line: str | Iterable[Span]) -> int:
        return len(self.cells(line if isinstance(line, str) else "".join(text for text, _ in line)))

    def put(self, x: int, y: int, text: str, ink: str = "", end: int | None = None) -> int:
        """Writes text, clipped to the canvas and cut short with an ellipsis at `end`. Returns the next column."""
        cells = self.cells(text)
        if end is not None and x + len(cells) > end:
            dots = self.cells("…")
            cells = [*cells[: max(0, end - x - len(dots))], *dots][: max(0, end - x)]
        self._write(x, y, cells, [ink] * len(cells))
        return x + len(cells)

    def _write(self, x: int, y: int, cells: Sequence[str], inks: list[str]) -> None:
        end = x + len(cells)
        if x < 0 or end > self.width:
            first = max(0, -x)
            last = max(first, min(len(cells), self.width - x))
            cells, inks, x, end = cells[first:last], inks[first:last], x + first, x + last
        if 0 <= y < self.height and x < end:
            self.chars[y][x:end] = cells
            self.inks[y][x:end] = inks

    def line(self, x: int, y: int, spans: Iterable[Span], end: int | None = None, base: str = "") -> int:
        for text, ink in spans:
            x = self.put(x, y, text, f"{base} {ink}" if base else ink, self.width if end is None else end)
        return x

    def centre(self, y: int, line: str | Line, ink: str = "") -> None:
        spans = [(line, ink)] if isinstance(line, str) else line
        self.line(max(0, (self.width - self.measure(spans)) // 2), y, spans)

    def fill(self, rect: Rect, ink: str = "", char: str = " ") -> None:
        x, end = max(0, rect.x), min(self.width, rect.x + rect.width)
        cells, inks = [self.look.spell(char)] * (end - x), [ink] * (end - x)
        for y in range(max(0, rect.y), min(self.height, rect.y + rect.height)) if x < end else ():
            self.chars[y][x:end], self.inks[y][x:end] = cells, inks

    def enclose(self, cell: Rect, ink: str) -> None:
        """Marks a cell in a way that needs no colour, on those of its edges that are free."""
        y = cell.y + (cell.height - 1) // 2
        for x, char in zip((cell.x, cell.x + cell.width - 1), self.look.brackets(ink), strict=False):
            if self.rect.holds(x, y) and self.chars[y][x] == " ":
                self.chars[y][x] = char

    def bar(self, rect: Rect, share: float | Sequence[float], ink: str) -> None:
        """A column that stands `share` of the way up `rect`. Two shares stand side by side, in dots."""
        shares = share if isinstance(share, Sequence) else [share]
        for row in range(rect.height):
            filled = [max(0.0, min(1.0, each * rect.height - row)) for each in shares]
            char = " ▁▂▃▄▅▆▇█"[round(filled[0] * 8)]
            if len(filled) > 1:
                char = chr(0x2800 + sum(sum(dots[: round(part * 4)]) for dots, part in zip(_DOTS, filled, strict=True)))
            self.fill(rect._replace(y=rect.y + rect.height - 1 - row, height=1), ink, char)

    def paste(self, other: "Canvas", x: int, y: int) -> None:
        for row, (chars, inks) in enumerate(zip(other.chars, other.inks, strict=True)):
            self._write(x, y + row, chars, inks)
        self.bulky += [rect._replace(x=rect.x + x, y=rect.y + y) for rect in other.bulky]
        self.urgent += [rect._replace(x=rect.x + x, y=rect.y + y) for rect in other.urgent]

    def copy(self) -> "Canvas":
        copy = self.blank(self.rect)
        copy.paste(self, 0, 0)
        return copy

    def copy_area(self, other: "Canvas", rect: Rect) -> None:
        x, end = max(0, rect.x), rect.x + rect.width
        for y in range(max(0, rect.y), min(rect.y + rect.height, other.height)):
            self._write(x, y, other.chars[y][x:end], other.inks[y][x:end])

    def frame(
        self, rect: Rect, title: str | Line, focused: bool = False, note: str = "", foot: Line | None = None
    ) -> None:
        """A border with a title and a note along its top. Focus shows as a heavier line as well as a colour."""
        corners, across, down = ("┏┓┗┛", "━", "┃") if focused else ("╭╮╰╯", "─", "│")
        x, y, width, height = rect
        ink = "accent" if focused else "faint"
        self.put(x, y, corners[0] + across * (width - 2) + corners[1], ink)
        self.put(x, y + height - 1, corners[2] + across * (width - 2) + corners[3], ink)
        self.fill(Rect(x, y + 1, 1, height - 2), ink, down)
        self.fill(Rect(x + width - 1, y + 1, 1, height - 2), ink, down)
        end = x + width - 1
        if note and self.measure(note) + 12 < width:
            end -= self.measure(note) + 2
            self.put(end, y, f" {note} ", "dim")
        self.line(x + 1, y, [(" ", ""), *([(title, "title")] if isinstance(title, str) else title), (" ", "")], end)
        if foot:
            self.line(x + 1, y + height - 1, [(" ", ""), *foot, (" ", "")], x + width - 1)

    def first_fitting(self, width: int, *options: Line) -> Line:
        return next((option for option in options if self.measure(option) <= width), options[-1])

    def wrap(self, spans: str | Line, width: int) -> list[Line]:
        lines: list[Line] = [[]]
        used, width = 0, max(width, 2)
        for text, ink in [(spans, "")] if isinstance(spans, str) else spans:
            for word in re.findall(r"\n|[\S\xa0\u202f]+|[^\S\n]+", self.look.spell(text)):
                for piece in chop_cells(word, width) if len(word) > width // 2 else [word]:
                    size = self.measure(piece)
                    if piece == "\n" or used + size > width:
                        # Punctuation in an ink of its own stays with the word before it.
                        glued = lines[-1] and not piece.isspace() and not lines[-1][-1][0].isspace()
                        carried = [lines[-1].pop()] if glued and self.measure(lines[-1][-1:]) + size <= width else []
                        lines.append(carried)
                        used = self.measure(carried)
                        if piece.isspace():
                            continue
                    lines[-1].append((piece, ink))
                    used += size
        return lines

    def message(self, text: str, ink: str = "dim") -> None:
        """Fills an otherwise empty pane."""
        lines = self.wrap([(text, ink)], self.width - 2)
        for y, line in enumerate(lines, max(0, (self.height - len(lines)) // 2)):
            self.centre(y, line)

    def runs(self, y: int) -> Iterator[Span]:
        chars, x = mended(self.chars[y]), 0
        for ink, same in groupby(self.inks[y]):
            end = x + len(list(same))
            yield "".join(chars[x:end]), ink
            x = end

    def text(self) -> str:
        return "\n".join("".join(mended(row)).rstrip() for row in self.chars)


def mended(chars: list[str]) -> list[str]:
    """The row with blanks for wide characters of which one half was drawn over."""
    if _NARROW.fullmatch(text := "".join(chars)) and len(text) == len(chars):
        return chars
    return [
        char if ((cell_len(char[0]) == 1 or not after) if char else cell_len(before[:1]) == 2) else " "
        for before, char, after in zip([" ", *chars], chars, [*chars[1:], " "], strict=False)
    ]
