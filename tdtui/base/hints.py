"""What plain functions can tell the compiler. Under plain Python each means just what is written here."""

from typing import Any

WIDEST = 16
"""The most numbers that `write_and_rank` takes."""


class Fixed(int):
    """A number that is compiled in, so that loops over it unroll. Each value gets machine code of its own."""


def seldom(holds: bool) -> bool:
    """Tells the compiler that a condition is rarely true, so that it keeps its registers for the usual way."""
    return holds


def fetch(values: Any, place: int) -> None:
    """Tells the processor that `values[place]` is about to be read. The place need not exist."""


def bit_count(bits: int) -> int:
    return int(bits).bit_count()


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set. There must be one."""
    return (int(bits) & -int(bits)).bit_length() - 1


def write_and_rank(values: Any, first: int, count: int, place: int, new: float) -> tuple[float, int]:
    """Of `count` values from `first`, makes `values[place]` new if it is one. Returns their largest, and a bit for
    each of them that is no smaller. It compiles to a few vector instructions, with no branch to guess wrong."""
    if first <= place < first + count:
        values[place] = new
    row = values[first : first + count].tolist()
    best = max(row)
    return best, sum(1 << bit for bit, each in enumerate(row) if not each < best)
