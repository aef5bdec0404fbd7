"""Runs the planner's loops: as plain Python while there is little to do, and compiled after that.

A small world is scored in less time than it takes to load, let alone compile, a kernel.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from tdtui.base.kernel import Kernel

PLAIN_WORK = 250_000
"""The outcomes that a loop may visit, over all its calls, before it is compiled."""
SLICE = 20_000_000
"""The outcomes that a long loop visits between two chances for Ctrl+C."""

_work: Counter[object] = Counter()


def run(loop: Callable[..., None], work: int, *arguments: Any) -> None:
    """`work` is about how many outcomes this call visits. Arrays must be flat and contiguous."""
    _work[loop] += work
    if _work[loop] <= PLAIN_WORK:
        loop(*(each.data if isinstance(each, np.ndarray) else each for each in arguments))
    else:
        Kernel(loop, *arguments)()


def run_in_slices(loop: Callable[..., None], done: Callable[[], bool], pass_work: int, *arguments: Any) -> None:
    """For a loop that takes a budget of work first, stops after the pass that spends it, and can go on from there."""
    while not done():
        budget = SLICE if _work[loop] > PLAIN_WORK else 5_000
        run(loop, max(budget, pass_work), budget, *arguments)
