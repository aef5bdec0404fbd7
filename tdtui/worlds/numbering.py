"""An observation, however it is nested, as the number of a row of the table."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np

Parts = tuple[tuple[int, int], ...]
"""The first value and the size of each part."""
Edges = tuple[tuple[float, ...], ...]
"""For each part, the edges of its bins from the lowest to the highest, or none if it is a whole number."""

_NUMBERS = (int, float, np.number, np.bool_)


def flattened(observation: Any) -> list[Any]:
    """Its numbers in order. A dict's come in the order of its keys."""
    if isinstance(observation, np.ndarray):
        return observation.ravel().tolist()
    if isinstance(observation, tuple | list):
        return [value for part in observation for value in flattened(part)]
    if isinstance(observation, Mapping):
        return [value for key in sorted(observation, key=str) for value in flattened(observation[key])]
    return [observation]


def state_number(parts: Parts, edges: Edges, observation: Any) -> int:
    """The last part changes fastest. A value beyond the bins falls in the outermost."""
    state, values = 0, flattened(observation)
    if len(values) == len(parts):
        for (first, size), bins, value in zip(parts, edges or [()] * len(parts), values, strict=False):
            if bins and value == value:
                state = state * size + bisect_right(bins, value, 1, size) - 1
            elif isinstance(value, _NUMBERS) and first <= value < first + size and value == int(value):
                state = state * size + int(value) - first
            else:
                break
        else:
            return state
    raise ValueError(f"the observation {observation!r:.80} is outside its observation_space")
