"""Which character of a map stands for what: as its settings say, or by the one sensible reading."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from tdtui.base.errors import InputError
from tdtui.base.text import printable
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, START, WALL, Tile
from tdtui.worlds.maprows import BLANK, Row

ROLES = {"wall": WALL, "floor": FLOOR, "start": START, "goal": GOAL, "hole": HOLE}

_PLACE = r"[\[(]?\s*(-?\d{1,9})\s*[,; ]\s*(-?\d{1,9})\s*[\])]?[\s,;]*"
_DRAWN_LINES = re.compile(r"[-+|_─-▟]")
_SOLID = "%*XxWw@■⬛"


class Entry(NamedTuple):
    symbols: tuple[str, ...] = ()
    places: tuple[tuple[int, int], ...] = ()


def read_entry(role: str, value: str) -> Entry:
    value = re.sub(r"\s+#\s+\w.*", "", value.strip())
    if role in ("start", "goal") and re.fullmatch(f"(?>{_PLACE})+", value):
        return Entry(places=tuple((int(row), int(column)) for row, column in re.findall(_PLACE, value)))
    if quoted := re.fullmatch(r"""(["'])(.+)\1""", value):
        return Entry(tuple(quoted[2]))
    if not value:
        raise InputError(f"{role} needs the character that stands for it, such as {role} = X")
    words = re.split(r"[\s,]+", value) if len(value) > 1 else [value]
    return Entry(tuple(each for word in words for each in ([word] if re.fullmatch(r"-\d+", word) else word)))


def translated(
    rows: list[Row], entries: Mapping[str, Entry], declared: Mapping[str, Tile], notes: list[str]
) -> tuple[str, ...]:
    """The rows in tdtui's own characters. What was assumed goes into `notes`."""
    reading = _Reading(rows, entries, declared)
    reading.assume_the_evident()
    if reading.strangers() or not reading.has("start"):
        raise reading.complaint()
    if reading.assumed:
        notes.append(f"Read {', '.join(reading.assumed)}.")
    cells = [[reading.meaning[cell] for cell in row.cells] for row in rows]
    for role, entry in entries.items():
        if entry.places:
            cells = [[FLOOR if cell == ROLES[role] else cell for cell in row] for row in cells]
    for role, entry in entries.items():
        for row, column in entry.places:
            if not (-len(cells) <= row < len(cells) and -len(cells[row]) <= column < len(cells[row])):
                raise InputError(f"{role} = {row},{column} is off the map. Rows and columns count from 0.")
            if cells[row][column] == WALL:
                raise InputError(f"{role} = {row},{column} is in a wall. The row comes first, and both count from 0.")
            cells[row][column] = ROLES[role]
    if not any(START in row for row in cells):
        raise InputError("the goal is on the only start")
    return tuple(map("".join, cells))


class _Reading:
    def __init__(self, rows: list[Row], entries: Mapping[str, Entry], declared: Mapping[str, Tile]) -> None:
        self.rows, self.entries, self.declared = rows, entries, declared
        self.counts = Counter(cell for row in rows for cell in row.cells)
        self.assumed: list[str] = []
        own = {letter: letter for letter in (FLOOR, WALL, START, GOAL, HOLE, CLIFF, *declared)}
        own |= {"F": FLOOR, BLANK: FLOOR}
        given: dict[str, str] = {}
        for role, entry in entries.items():
            for symbol in entry.symbols:
                if given.setdefault(symbol, ROLES[role]) != ROLES[role]:
                    raise InputError(f"{symbol!r} cannot be the {role} as well as something else")
        self.given = {symbol.swapcase(): cell for symbol, cell in given.items()} | given
        self.meaning = {letter.lower(): cell for letter, cell in own.items()} | own | self.given

    def strangers(self) -> list[str]:
        """The symbols with no meaning, commonest first."""
        return [symbol for symbol, _ in self.counts.most_common() if symbol not in self.meaning]

    def has(self, role: str) -> bool:
        placed = bool(self.entries.get(role, Entry()).places)
        return placed or any(self.meaning.get(symbol) == ROLES[role] for symbol in self.counts)

    def _assume(self, role: str, symbols: list[str]) -> None:
        if symbols:
            self.meaning |= dict.fromkeys(symbols, ROLES[role])
            self.assumed.append(
                f"{printable(' '.join(sorted(symbols)))} as {'the ' if role in ('start', 'goal') else ''}{role}"
            )

    def _among(self, letters: str) -> list[str]:
        return [symbol for symbol in self.strangers() if symbol.upper() in letters]

    def assume_the_evident(self) -> None:
        lines = [symbol for symbol in self.strangers() if _DRAWN_LINES.fullmatch(symbol)]
        if "wall" not in self.entries and not self.has("wall") and self.has("floor"):
            if set(lines) - set("-+_"):
                self._assume("wall", lines)
            elif (edge := self._edge()) in self.strangers() and edge in _SOLID:
                self._assume("wall", [edge])
        common = [symbol for symbol in self.strangers() if self.counts[symbol] > 1]
        if self.has("wall") and not self.has("floor") and len(common) == 1:
            self._assume("floor", common)
        if not self.has("start") and not self.has("goal") and self._among("A") and self._among("B"):
            self._assume("start", self._among("A"))
            self._assume("goal", self._among("B"))
        if self.has("start") and not self.has("goal") and not any(tile.ends for tile in self.declared.values()):
            self._assume("goal", self._among("E") or self._lone_letter() or self._finish())
        if self.has("goal") and not self.has("start"):
            self._assume("start", self._lone_letter())

    def _edge(self) -> str:
        """The symbol that makes up most of the border, if one does."""
        sides = [cell for row in self.rows[1:-1] for cell in (*row.cells[:1], *row.cells[-1:])]
        border = Counter([*self.rows[0].cells, *self.rows[-1].cells, *sides])
        return next((symbol for symbol, count in border.items() if count > 0.7 * border.total()), "")

    def _lone_letter(self) -> list[str]:
        strangers = self.strangers()
        is_lone = len(strangers) == 1 and self.counts[strangers[0]] == 1 and strangers[0].isalpha()
        return strangers if is_lone else []

    def _finish(self) -> list[str]:
        """F is floor on a lake. Where the floor is drawn otherwise and nothing else ends, one F is the finish."""
        marks = [symbol for symbol in "Ff" if self.counts[symbol] and symbol not in self.given]
        if not marks or not any(self.counts[symbol] for symbol in (FLOOR, BLANK, WALL)):
            return []
        if sum(self.counts[symbol] for symbol in marks) == 1:
            return marks
        if self.counts[FLOOR] or self.counts[BLANK]:
            raise self._at(marks[0], "F could be floor or the finish. Add --set floor=F or --set goal=F.")
        return []

    def _at(self, symbol: str, message: str) -> InputError:
        row = next(row for row in self.rows if symbol in row.cells)
        return row.line.error(row.columns[row.cells.index(symbol)], message)

    def complaint(self) -> InputError:
        strangers = self.strangers()
        if not strangers:
            first = self.rows[0]
            advice = f"Mark one with S, or give its row and column: {self._options({})}"
            return first.line.error(min(first.columns, default=1), f"the map has no start. {advice}")
        symbol = next(each for each in self.counts if each in strangers)
        return self._at(symbol, f"{symbol!r} is not a cell. {self._advice(symbol, strangers)}")

    def _advice(self, symbol: str, strangers: list[str]) -> str:
        if "\0" in strangers:
            return "Save the file as UTF-8 text."
        if len(strangers) > 6:
            return "Cells are . S # G H C and declared letters. Remove the line if it is a title or a comment."
        lacking = [role for role in ("wall", "floor") if not self.has(role)]
        common = [each for each in strangers if self.counts[each] > 1]
        if len(lacking) == 2 and len(common) >= 2:
            one, other = sorted(common[:2], reverse=True)
            first, second = self._options({"wall": one, "floor": other}), self._options({"wall": other, "floor": one})
            return f"If {printable(one)} is the wall, add {first}\nIf {printable(other)} is the wall, add {second}"
        if self.has("start") and self.has("goal"):
            wall, floor, hole = (_flag(role, " ".join(sorted(strangers))) for role in ("wall", "floor", "hole"))
            advice = f"Say what it is, with {wall}, {floor} or {hole}"
            if symbol.isascii() and symbol.isalpha():
                advice += f", or declare it with a line such as {symbol.upper()} = -5"
            return advice + ". Remove the line if it is a comment."
        return f"If this reading is right, add {self._options(dict(zip(lacking[::-1], common, strict=False)))}"

    def _options(self, guessed: dict[str, str]) -> str:
        """The guesses as options. A start or goal that is lacking is a rare symbol, or the outermost floor."""
        rare = sorted(
            (each for each in self.strangers() if each not in guessed.values()),
            key=lambda each: (self.counts[each], each),
        )
        if self.counts[BLANK] and self.counts[FLOOR] and FLOOR not in self.given:
            rare.append(FLOOR)
        floor = [
            f"{down},{across}"
            for down, row in enumerate(self.rows)
            for across, cell in enumerate(row.cells)
            if self.meaning.get(cell) == FLOOR or cell == guessed.get("floor")
        ] or ["0,0"]
        for role, place in (("start", floor[0]), ("goal", floor[-1])):
            if not self.has(role):
                guessed[role] = rare.pop(0) if rare else place
        if left := [each for each in rare if each != FLOOR]:
            guessed["floor"] = " ".join([guessed.get("floor", ""), *left]).strip()
        return " ".join(_flag(role, value) for role, value in guessed.items())


def _flag(role: str, value: str) -> str:
    return f"--set {shlex.quote(printable(f'{role}={value}'))}"
