"""Numbers and users' text, as they are read and shown."""

import math
import re
from unicodedata import category

_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
# Joiners, the Mongolian vowel separator and the tags of flags. Marks that turn the direction of text are not here.
_JOINERS = re.compile("[\u180e\u200b-\u200d\u2060\U000e0020-\U000e007f]")


def read_number(text: str) -> float:
    """A finite number as people type it: with a typographic minus, a decimal comma or a percent sign."""
    typed = text.strip().replace("−", "-").replace("–", "-")
    if _THOUSANDS.fullmatch(typed):
        raise ValueError(f"{text.strip()!r} could be thousands or a decimal: write it without the comma")
    if _DECIMAL_COMMA.fullmatch(typed):
        typed = typed.replace(",", ".")
    try:
        value = float(typed[:-1]) / 100 if typed.endswith("%") else float(typed)
    except ValueError:
        raise ValueError(f"{text.strip()[:40]!r} is not a number") from None
    if not math.isfinite(value):
        raise ValueError(f"{text.strip()[:40]!r} is not a finite number")
    return value


def number(value: float, digits: int = 4) -> str:
    """A value to about `digits` significant digits, with no trailing zeros."""
    if math.isnan(value):
        return "n/a"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def term(value: float) -> str:
    """A number that follows an operator."""
    return f"({number(value)})" if value < 0 else number(value)


def fitted(value: float, width: int) -> str:
    """A value in at most `width` characters, or a row of '#' where it cannot be told in so few."""
    if math.isnan(value):
        return "n/a"[:width]
    if value == 0:
        return "0"
    for decimals in range(min(width - 1, 1 if abs(value) >= 100 else 2 if abs(value) >= 1 else 3), -1, -1):
        text = f"{value:z.{decimals}f}"
        if len(text) > width and abs(value) < 1:
            text = text.replace("0.", ".", 1)
        if len(text) <= width:
            return text
    for text in (f"{value / 1e3:.0f}k", f"{value / 1e6:.0f}M", f"{value:.0e}".replace("e+", "e")):
        if len(text) <= width and not text.lstrip("-").startswith("0"):
            return text
    return "#" * width


def brief(count: float) -> str:
    """A count in a few characters: 950, 12k, 3.4M."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size * 0.9995 <= abs(count) < 1e15:
            return f"{count / size:.3g}{suffix}"
    return f"{count + 0.0:.3g}"


def percent(share: float) -> str:
    """A share that reads 0% or 100% only when it is."""
    if 1e-9 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-9:
        return ">99.9%"
    return f"{round(share * 100, 1):g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Text with nothing in it that a terminal would obey, and with all that any script needs."""
    return text if text.isprintable() else "".join(char if _is_harmless(char) else "?" for char in text)


def _is_harmless(char: str) -> bool:
    # Letters newer than Python's tables count as unassigned.
    return char.isprintable() or category(char) in ("Zs", "Cn") or bool(_JOINERS.match(char))
