"""Colours and characters: what each role on screen looks like on this terminal."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Literal

from rich.style import Style

from tdtui.base.vocabulary import THEMES

HEAT_LEVELS = 9
SERIES = 6
CURVE = "⎯"
"""Stands for a curve that has no letter."""
ABOVE, BELOW, CURSOR_ROW = "⯅⯆⯈"
"""A curve that runs off its chart, and the table's cursor. In ASCII, ^ v and > would be taken for moves."""

# An ink is a list of these roles. Columns: dark and light in 256 colours, dark and light in 16, and no colour.
# fmt: off
_ROLES = {
    "text":     ("253 on 233",      "16 on 231",       "7 on 0",              "0 on 15",             ""),
    "dim":      ("246",            "239",             "7",                   "0",                   ""),
    "faint":    ("240",             "245",             "7",                   "0",                   ""),
    "bold":     ("bold",           "bold",            "bold",                "bold",                "bold"),
    "title":    ("bold 231",        "bold 16",         "bold 15",             "bold",                "bold"),
    "accent":   ("81",             "20",              "14",                  "4",                   ""),
    "key":      ("bold 215",       "bold 124",        "bold 11",             "bold 1",              "bold"),
    "good":     ("114",            "22",              "10",                  "2",                   ""),
    "warn":     ("221",            "94",              "11",                  "5",                   "bold"),
    "bad":      ("bold 203",       "bold 160",        "bold 9",              "bold 1",              "bold"),
    "bar":      ("on 236",         "on 254",          "",                    "",                    ""),
    "tile":     ("on 234",         "on 255",          "",                    "",                    ""),
    "brand":    ("bold 16 on 81",  "bold 231 on 20",  "0 on 6",              "bold 15 on 4",        "bold"),
    "paused":   ("bold 16 on 250", "bold 231 on 240", "0 on 7",              "bold 15 on 0",        "reverse"),
    "running":  ("bold 16 on 114", "bold 231 on 22",  "0 on 2",              "bold 15 on 2",        "reverse"),
    "special":  ("bold 16 on 215", "bold 231 on 124", "0 on 3",              "bold 15 on 1",        "reverse"),
    "selected": ("bold 231 on 24", "bold 231 on 20",  "bold 15 on 4",        "bold 15 on 4",        "reverse"),
    "agent":    ("bold 16 on 220", "bold 16 on 214",  "0 on 11",             "bold 0 on 11",        "bold reverse"),
    "trail":    ("bold 220",       "bold 166",        "bold 11",             "bold 1",              "bold"),
    "updated":  ("bold 16 on 213", "bold 231 on 127", "bold 15 on 5",        "bold 15 on 5",        "bold underline"),
    "changed":  ("231 on 96",      "16 on 219",       "underline 15 on 5",   "underline 15 on 5",   "underline"),
    "source":   ("bold 16 on 209", "bold 16 on 228",  "0 on 3",              "0 on 3",              "underline"),
    "cursor":   ("bold 231 on 93", "bold 231 on 16",  "0 on 15",             "15 on 0",             "reverse"),
    "wall":     ("243 on 239",      "244 on 240",      "bold 7",              "bold 0",              ""),
    "goal":     ("bold 16 on 77" , "bold 231 on 28",  "0 on 10",             "0 on 10",             "bold"),
    "hazard":   ("bold 217 on 52", "bold 88 on 217",  "bold 15 on 1",        "bold 15 on 1",        "bold"),
    "R":        ("bold 203",       "bold 160",        "bold 9",              "bold 1",              "bold"),
    "G":        ("bold 84",        "bold 28",         "bold 10",             "bold 2",              "bold"),
    "Y":        ("bold 227",       "bold 136",        "bold 11",             "bold 3",              "bold"),
    "B":        ("bold 75",         "bold 21",         "bold 14",             "bold 4",              "bold"),
    "series0":  ("81",             "20",              "14",                  "4",                   ""),
    "series1":  ("215",            "166",             "11",                  "1",                   ""),
    "series2":  ("114",            "28",              "10",                  "2",                   ""),
    "series3":  ("213",            "127",             "13",                  "5",                   ""),
    "series4":  ("229",            "16",              "15",                  "0",                   ""),
    "series5":  ("141",             "30",              "9",                   "6",                   ""),
    # The heat ramps change steadily in lightness, so they read without telling hues apart.
    "heat0":    ("252 on 17",      "231 on 18",       "15 on 4",             "15 on 4",             ""),
    "heat1":    ("254 on 18",      "231 on 19",       "15 on 4",             "15 on 4",             ""),
    "heat2":    ("231 on 24",      "231 on 25",       "15 on 4",             "15 on 4",             ""),
    "heat3":    ("231 on 25",      "231 on 32",       "0 on 6",              "0 on 6",              ""),
    "heat4":    ("231 on 31",      "16 on 74",        "0 on 6",              "0 on 6",              ""),
    "heat5":    ("16 on 74",       "16 on 111",       "0 on 6",              "0 on 6",              ""),
    "heat6":    ("16 on 110",      "16 on 117",       "0 on 7",              "0 on 7",              ""),
    "heat7":    ("16 on 153",      "16 on 153",       "0 on 7",              "0 on 7",              ""),
    "heat8":    ("16 on 195",      "16 on 195",       "0 on 7",              "0 on 7",              ""),
}
# fmt: on

_ASCII = str.maketrans(
    dict(zip("─━╸│┃║", "-=-|||", strict=True))
    | dict.fromkeys("╭╮╰╯┌┐└┘├┤┬┴┼┏┓┗┛╥╨", "+")
    | dict(zip("↑→↓←↗↘↙↖↔↕▲▼▶◀", "^>v<9317-|^v><", strict=True))
    | dict(zip("·•◆○●■█▓▒░▁▂▃▄▅▆▇┊╌−×’▌", ".~*OoX#%;:__===##:--x'|", strict=True))
    | {
        "α": "alpha",
        "γ": "gamma",
        "ε": "eps",
        "λ": "lambda",
        "δ": "delta",
        "ρ": "rho",
        "π": "pi",
        "τ": "tau",
        "κ": "kappa",
        "θ": "theta",
        "Σ": "sum",
    }
    | {"…": "..", "±": "+-", "⇐": "<-", "⇒": "->", "∙": "|", "≈": "~", "∞": "inf", "√": "sqrt", "≥": ">=", "≤": "<="}
    | {CURVE: "o", ABOVE: "!", BELOW: "!", CURSOR_ROW: " "}
)
# Signs that stand for a word in ASCII and are drawn with a more common character otherwise.
_UNICODE = str.maketrans(f"⇐⇒∙{CURVE}{ABOVE}{BELOW}{CURSOR_ROW}", "←→·─▲▼▶")
_BRACKETS = {"cursor": "[]", "updated": "{}", "changed": "{}", "source": "()"}


@dataclass(frozen=True)
class Look:
    theme: str = "dark"
    colours: Literal[0, 16, 256] = 256
    ascii: bool = False

    def spell(self, text: str) -> str:
        """The text in characters that this terminal has."""
        if text.isascii():
            return text
        if not self.ascii:
            return text.translate(_UNICODE)
        letters = unicodedata.normalize("NFKD", text.translate(_ASCII))
        return "".join(char for char in letters if not unicodedata.combining(char)).encode("ascii", "replace").decode()

    def brackets(self, ink: str) -> tuple[str, ...]:
        """The pair that encloses a cell of this ink, if any does. The cursor has its pair in colour too."""
        return tuple(_BRACKETS.get(ink, "")) if ink == "cursor" or not self.colours else ()

    def style(self, ink: str, on_page: bool = True) -> Style:
        """`on_page` is false for text printed on the terminal's own background."""
        theme = THEMES.index(self.theme)
        column = {256: theme, 16: 2 + theme, 0: 4}[self.colours]
        return _style(f"text {ink}" if on_page else ink, column)


@cache
def _style(ink: str, column: int) -> Style:
    style = Style()
    for role in ink.split():
        words = _ROLES[role][column].split()
        style += Style.parse(" ".join(f"color({word})" if word.isdigit() else word for word in words))
    return style
