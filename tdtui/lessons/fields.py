"""Takes values out of a lesson's TOML tables, and says where one is wrong."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.text import printable

Table = dict[str, Any]
_KINDS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table"}


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place[:100]}: {error}") from None


def as_table(value: Any) -> Table:
    if not isinstance(value, dict):
        raise InputError("expected a table of keys and values")
    return {key.lower(): item for key, item in value.items()}


def only(table: Mapping[str, Any], keys: Collection[str]) -> None:
    for key in table:
        if key not in keys:
            raise unknown("key", key, keys)


def take(table: Table, key: str, kind: type, default: Any = None) -> Any:
    """Removes the value. One that is missing is `default`, or else empty."""
    value = table.pop(key, kind() if default is None else default)
    if not isinstance(value, kind):
        raise InputError(f"{key} must be {_KINDS[kind]}")
    return value


def take_words(table: Table, key: str, default: str = "") -> str:
    """Text to be shown, on one line."""
    return printable(" ".join(take(table, key, str, default).split()))


def take_names(table: Table, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
    """One name, or a list of them."""
    value = table.pop(key, default)
    return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)
