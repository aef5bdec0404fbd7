"""A copy of a container of numbers, which tells what has changed in the original."""

from collections.abc import Iterable, Iterator
from itertools import compress, count, islice
from operator import is_not, ne
from typing import Any, NamedTuple

import numpy as np

from tdtui.checking.record import Change, Contents, Key, key_of

NUMBERS = frozenset({int, float, np.float64, np.float32, np.float16, np.int64, np.int32})
CONTAINERS = (np.ndarray, dict, list)
LARGE_ARRAY, LARGE_DICT = 50_000, 1_000


def is_container(value: Any) -> bool:
    return isinstance(value, CONTAINERS) or _is_frame(value)


def _is_frame(value: Any) -> bool:
    return type(value).__name__ == "DataFrame"


class Means(NamedTuple):
    """The table that lists of returns stand for, where a program averages them only at its end."""

    samples: Any


def _means(samples: Any) -> Any:
    if isinstance(samples, dict):
        return {key: _means(each) for key, each in samples.items()}
    return sum(samples) / (len(samples) or 1)


def _plain(value: Any) -> Any:
    """A table in pandas, as a dict of dicts."""
    if isinstance(value, Means):
        return _means(value.samples)
    if not _is_frame(value):
        return value
    columns, rows = value.columns.tolist(), zip(value.index.tolist(), value.to_numpy().tolist(), strict=True)
    return {name: dict(zip(columns, row, strict=True)) for name, row in rows}


def children(container: Any) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container


def descent(value: Any) -> list[Any]:
    """A container, its first child, the first child of that, and so on to a number, an array or an empty one."""
    path = [_plain(value)]
    while isinstance(path[-1], dict | list) and path[-1] and len(path) < 8:
        path.append(next(iter(children(path[-1]))))
    return path


def dtype_of(table: Any) -> np.dtype[Any]:
    return getattr(table.to_numpy() if _is_frame(table) else descent(table)[-1], "dtype", np.dtype(float))


def holds_numbers(value: Any) -> bool:
    """Whether it could be a table. An empty dict may become one; a list that grows is a log."""
    last = descent(value)[-1]
    if isinstance(last, np.ndarray):
        return last.dtype.kind in "fiu" and (last.size > 1 or isinstance(value, dict))
    return isinstance(last, dict) or type(last) in NUMBERS


def shares_rows(table: Any) -> bool:
    """Whether one list is several of its rows, as in `[[0] * 4] * 16`."""
    for container in descent(table)[:-1]:
        rows = [id(row) for row in children(container) if isinstance(row, CONTAINERS)]
        if len(set(rows)) < len(rows):
            return True
    return False


class Shadow:
    """Raises TypeError or ValueError once the original turns out to be no table."""

    def __init__(self, live: Any) -> None:
        self.live = live
        self._copy: Any
        self.first: Contents
        if isinstance(live, np.ndarray):
            self._copy, self.first = bytearray(np.ascontiguousarray(live).data), live.copy()
        elif isinstance(live, dict) and len(live) > LARGE_ARRAY and _all_zero(live):
            # It may have millions of entries, and one that is not listed is taken to be 0.
            self._copy, self.first = dict(live), {key_of(next(iter(live))): 0.0}
        else:
            self._copy = _empty(_plain(live))
            self.first = {at: new for at, _, new in self.changes()}

    @property
    def large(self) -> bool:
        live = self.live
        return (
            live.size > LARGE_ARRAY
            if isinstance(live, np.ndarray)
            else isinstance(live, dict) and len(live) > LARGE_DICT
        )

    def changes(self, at: Any = None) -> list[Change]:
        """`at` is an array's address or a dict's key, if nothing else can have been assigned to."""
        live, found = _plain(self.live), list[Change]()
        if isinstance(live, np.ndarray) and at and len(at) == live.ndim:
            copy = np.frombuffer(self._copy, live.dtype).reshape(live.shape)
            at = tuple(index % size for index, size in zip(at, live.shape, strict=True))
            copy[at] = _compare(live[at], copy[at], at, found)
        elif isinstance(live, np.ndarray):
            self._copy[:] = _compare(live, self._copy, (), found)
        elif isinstance(live, dict) and at in live and len(live) >= len(self._copy):
            for key in (*list(islice(reversed(live), len(live) - len(self._copy)))[::-1], at):
                self._copy[key] = _compare(live[key], self._copy.get(key), key_of(key), found)
        else:
            self._copy = _compare(live, self._copy, (), found)
        return found


def _all_zero(live: dict[Any, Any]) -> bool:
    return set(map(type, live.values())) <= NUMBERS and not any(live.values())


def _empty(live: Any) -> Any:
    return {} if isinstance(live, dict) else []


def _compare(live: Any, copy: Any, address: Key, found: list[Change]) -> Any:
    """Adds the differences to `found`, and returns the copy brought up to date. An array's copy is its bytes."""
    if isinstance(live, np.ndarray):
        now = live.tobytes()
        if now != copy:
            found += _array_changes(live, now, copy, address)
        return now
    if not isinstance(live, dict | list):
        new, old = float(live), None if copy is None else float(copy)
        if new != old and (new == new or old == old):
            found.append(Change(address, old, new))
        return live
    if copy is None or len(live) < len(copy):
        copy = _empty(live)
    if isinstance(live, list):
        if copy and len(live) != len(copy):
            raise ValueError("a list that grows is no table")
        if not copy:
            return [_compare(child, None, (*address, at), found) for at, child in enumerate(live)]
    suspects = [*_suspects(live, copy), *range(len(copy), len(live))]
    keys: Any = list(live) if suspects and isinstance(live, dict) else range(len(live))
    for key in map(keys.__getitem__, suspects):
        before = copy.get(key) if isinstance(live, dict) else copy[key]
        copy[key] = _compare(live[key], before, address + key_of(key), found)
    return copy


def _suspects(live: Any, copy: Any) -> Iterable[int]:
    """The positions of the children that may have changed, found without a loop in Python."""
    _, *below = descent(live)
    if not below or not isinstance(below[0], CONTAINERS):
        return compress(count(), map(is_not, children(live), children(copy)))
    if isinstance(below[0], np.ndarray):
        return compress(count(), map(ne, map(np.ndarray.tobytes, children(live)), children(copy)))
    if isinstance(below[-1], np.ndarray):
        return range(len(copy))
    return compress(count(), map(ne, children(live), children(copy)))


def _array_changes(live: np.ndarray, now: bytes, copy: bytes | None, address: Key) -> Iterator[Change]:
    values, bits = np.frombuffer(now, live.dtype), f"u{live.itemsize}"
    before = None if copy is None else np.frombuffer(copy, live.dtype)
    differing = range(live.size) if before is None else (values.view(bits) != before.view(bits)).nonzero()[0].tolist()
    for flat in differing:
        index, rest = [], flat
        for size in reversed(live.shape):
            rest, at = divmod(rest, size)
            index.append(at)
        old, new = None if before is None else float(before[flat]), float(values[flat])
        if old != new:
            yield Change((*address, *reversed(index)), old, new)
