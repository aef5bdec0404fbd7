"""A named value with its type and range, which checks what is typed for it."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.text import read_number

LARGEST_REWARD = 1e9


@dataclass(frozen=True)
class Option:
    name: str
    kind: type
    help: str
    low: float = 0
    high: float = 1
    above_low: bool = False
    choices: tuple[str, ...] = ()
    live: bool = False
    """Whether it can change in the middle of a run."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def allowed(self) -> str:
        if self.choices:
            return f"{', '.join(self.choices[:-1])} or {self.choices[-1]}".removeprefix(" or ")
        if self.kind is bool:
            return "true or false"
        if self.above_low:
            return f"above {self.low:g} and at most {int(self.high):,}"
        return f"{'a whole number ' if self.kind is int else ''}from {int(self.low):,} to {int(self.high):,}"

    def check(self, given: object) -> Any:
        """The value that `given`, typed or passed, stands for."""
        if isinstance(given, Named):
            return given
        value = self._read(given.strip().lower()) if isinstance(given, str) else given
        if self.choices:
            if value in self.choices:
                return value
        elif self.kind is bool:
            if isinstance(value, bool):
                return value
        elif isinstance(value, Real) and not isinstance(value, bool):
            amount: Any = value
            inside = self.low <= amount <= self.high and not (self.above_low and amount == self.low)
            if inside and (self.kind is float or amount == math.floor(amount)):
                return self.kind(amount)
        raise InputError(f"{self.flag[2:]} must be {self.allowed}, not {str(given)[:40] or 'empty'}")

    def _read(self, text: str) -> object:
        if self.kind is bool:
            return {"true": True, "yes": True, "false": False, "no": False}.get(text)
        if self.kind is int and re.fullmatch(r"\d{1,30}|\d{1,3}(,\d{3}){1,9}", text):
            return int(text.replace(",", ""))
        with suppress(ValueError):
            return read_number(text)
        return text


def shown(value: object) -> str:
    """A setting as it would be typed."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


class Named(str):
    """The name of a rule or policy of the user's own, which carries it along. No text from a file can become one."""

    thing: Any

    def __new__(cls, name: str, thing: Any = None) -> "Named":
        named = super().__new__(cls, name)
        named.thing = thing
        return named

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and getattr(other, "thing", self.thing) is self.thing

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
