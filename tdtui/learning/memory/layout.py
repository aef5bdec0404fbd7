"""What a kind of memory declares, so that the engine can allocate, save, rewind and show it without knowing it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tdtui.learning.state import Agent, record


class Sizes(NamedTuple):
    states: int
    entries: int
    window: int
    """The most steps that a target can span."""
    max_steps: int


@dataclass(frozen=True, eq=False)
class Memory:
    record: np.dtype[np.void] = field(default_factory=lambda: record(small="state action"))
    """`Q.memory` holds these, of which `Q.now.remembered` are in use."""
    capacity: Callable[[Sizes], int] = lambda _: 0
    index: Callable[[Sizes], Mapping[str, int]] = lambda _: {}
    """The names and lengths of the arrays in `Q.index`: whole numbers, at first 0, that follow from the records."""
    enter: Callable[[Agent, int], None] | None = None
    """Enters a record in the index."""
    tables: int = 0
    """How many tables of its own it keeps, interleaved in `Q.tables`. They begin as copies of the table."""
    lasts: bool = True
    """Whether it outlasts an episode."""
    strength: Callable[[Agent, Any], Any] | None = None
    """How strongly each of the records in use is remembered, for the map."""
    waits_for: str = ""
    """What must happen before it gives an update, where a step may give none."""


NOTHING = Memory()


def enter_all(Q: Agent, enter: Any) -> None:
    for place in range(Q.now.remembered):
        enter(Q, place)
