"""The lines of a world's file, and the settings among them."""

import csv
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from tdtui.base.errors import InputError

_SETTING = re.compile(r"\s*([A-Za-z]\w*(?:[- ](?i:chance))?)\s*[=:]\s*(.*)")
_WORD_AND_NUMBERS = re.compile(r"([A-Za-z-]{2,20}) +([-\d.(][-\d.,() ]*)")
# What word processors and spreadsheets put in place of typed characters.
_TYPOGRAPHY = {"“": '"', "”": '"', "‘": "'", "’": "'", "\xa0": " ", "…": "...", "\ufeff": "", "\r\n": "\n", "\r": "\n"}


class Line(NamedTuple):
    number: int
    text: str

    def error(self, column: int, message: str) -> InputError:
        return InputError(f"line {self.number}, column {column}: {message}")


def text_lines(text: str) -> list[str]:
    for found, typed in _TYPOGRAPHY.items():
        text = text.replace(found, typed)
    # Excel's note of the separator is no part of what was written.
    return re.sub(r"\Asep=.$", "", text, flags=re.MULTILINE).split("\n")


def typed(value: Any) -> str:
    """A value from Python as it would stand in a file."""
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def setting_name(key: str) -> str:
    key = key.strip()
    return key.upper() if len(key) == 1 else re.sub("[_ ]", "-", key.lower())


def setting_on(line: Line, names: Collection[str]) -> tuple[str, str] | None:
    """The key and value on a line, which a spreadsheet may have quoted or padded, or split if it is one of `names`."""
    text = line.text.strip(" \t,;")
    if (bare := _WORD_AND_NUMBERS.fullmatch(text)) and setting_name(bare[1]) in names:
        return bare[1], bare[2]
    if not _SETTING.fullmatch(text):
        separator = next((each for each in "\t;," if each in text), ",")
        key, *values = [cell for cell in sheet_fields(line._replace(text=text or " "), separator) if cell] or [""]
        text = f"{key}={' '.join(values)}" if values and setting_name(key) in names else " ".join([key, *values])
    found = _SETTING.fullmatch(text)
    return (found[1], found[2].lstrip(" \t,;")) if found else None


def sheet_fields(line: Line, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader([line.text], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise line.error(1, f"this is not a row of cells ({error})") from None
