"""SplitMix64, whose whole state is one integer. These run under numpy and in the compiled loop alike."""

import math
from typing import Any

import numpy as np

STRIDE = np.uint64(0x9E3779B97F4A7C15)


def mix(stream: Any) -> Any:
    stream = (stream ^ (stream >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    stream = (stream ^ (stream >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return stream ^ (stream >> np.uint64(31))


def draw(stream: Any) -> tuple[Any, Any, Any]:
    """The stream moved on, and two independent 32-bit numbers."""
    stream = stream + STRIDE
    bits = mix(stream)
    return stream, np.int64(bits >> np.uint64(32)), np.int64(bits & np.uint64(0xFFFFFFFF))


def in_bits(chance: float) -> int:
    """The number that 32 random bits are less than with this chance."""
    return math.ceil(chance * 2.0**32)


def below(count: Any, bits: Any) -> Any:
    """A number from 0 to `count - 1`, from 32 random bits."""
    return (bits * count) >> 32
