"""Gymnasium's spaces as the rows and columns of a table."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdtui.base.errors import InputError
from tdtui.base.option import Option
from tdtui.worlds.lines import typed
from tdtui.worlds.numbering import Edges, Parts
from tdtui.worlds.world import MAX_ENTRIES, check_size

_BINS = Option("bins", int, "", 1, MAX_ENTRIES)
_MAX_PARTS = 1000
_COUNTS = {
    "observation": ("nS", "n_states", "num_states", "state_size"),
    "action": ("nA", "n_actions", "num_actions", "action_size", "actions"),
}
_REMEDIES = {
    "observation": "set self.n_states = 16 if states are numbers from 0 to 15, or self.observation_space = "
    "gymnasium.spaces.MultiDiscrete([4, 5]) if they are (row, column) on 4 rows of 5.",
    "action": 'set self.n_actions = 4 if actions are numbers from 0 to 3, or list them: self.actions = ["up", "down"]',
}


class Part(NamedTuple):
    name: str
    low: float
    high: float
    whole: bool = True
    in_box: bool = False


def space_of(env: Any, kind: str, name: str) -> Any:
    """The observation or action space, which a class that never heard of gym may give as a count or a list."""
    for attribute in (f"{kind}_space", *_COUNTS[kind]):
        space = getattr(env, attribute, None)
        if isinstance(space, int | np.integer) and space > 0:
            return spaces.Discrete(space)
        if isinstance(space, spaces.Space) or (kind == "action" and isinstance(space, list | tuple | range) and space):
            return space
    raise InputError(
        f"{name} has no {kind}_space, so the size of its table is not known. In __init__, {_REMEDIES[kind]}"
    )


def parts_of(space: Any, owner: str, name: str = "") -> list[Part]:
    if isinstance(space, spaces.Tuple):
        return [part for inner in space.spaces for part in parts_of(inner, owner, name)]
    if isinstance(space, spaces.Dict):
        return [part for key in sorted(space.spaces, key=str) for part in parts_of(space[key], owner, str(key))]
    if isinstance(space, spaces.Discrete):
        return [Part(name, int(space.start), int(space.start) + int(space.n) - 1)]
    if not isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary | spaces.Box):
        raise InputError(f"{owner} has no Q-table: a {type(space).__name__} is not a finite set of numbers")
    if (size := math.prod(space.shape)) > _MAX_PARTS:
        raise InputError(f"{owner} has no Q-table: its space has {size:,} parts, and the limit is {_MAX_PARTS:,}")
    if isinstance(space, spaces.Box):
        whole = np.dtype(space.dtype).kind in "iub" and space.is_bounded()
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        return [Part(name, low, high, whole, in_box=True) for low, high in bounds]
    if isinstance(space, spaces.MultiBinary):
        return [Part(name, 0, 1)] * size
    firsts, sizes = space.start.ravel().tolist(), space.nvec.ravel().tolist()
    return [Part(name, first, first + size - 1) for first, size in zip(firsts, sizes, strict=True)]


def numbered(
    parts: list[Part], bins: Any, owner: str, sample: Callable[[], list[list[float]]], usual_bins: str
) -> tuple[Parts, Edges]:
    """`bins` divide each part of a Box evenly. One without bounds is bounded by what `sample` sees of it."""
    if bins is None:
        if loose := [part for part in parts if not part.whole]:
            spans = [part.high - part.low for part in parts if part.in_box]
            like_cells = all(span in range(2, 50) for span in spans) and all(part.low == 0 for part in loose)
            advice = usual_bins or (",".join(f"{span + 1:.0f}" for span in spans) if like_cells else "6")
            raise InputError(
                f"{owner} has no Q-table: its observations are continuous numbers (a Box), and a table needs one row "
                f"for each of a finite set of states. Divide each number into ranges, as in --bins {advice}"
            )
        return tuple((int(part.low), int(part.high) - int(part.low) + 1) for part in parts), ()
    counts = [_BINS.check(each) for each in re.split(r"[\s,x]+", typed(bins).strip(" []()"))]
    boxed = [place for place, part in enumerate(parts) if part.in_box]
    if not boxed:
        raise InputError(f"--bins is for observations in a Box, and those of {owner} are already a finite set")
    if len(counts) not in (1, len(boxed)):
        raise InputError(f"{owner} observes {len(boxed)} numbers, so --bins takes one count or {len(boxed)}")
    by_place = dict(zip(boxed, counts * len(boxed), strict=False))
    check_size(owner, math.prod(by_place.values()), 1)
    unbounded = [place for place in boxed if not parts[place].high - parts[place].low < 1e30]
    seen = np.percentile(sample(), [1, 99], axis=0) if unbounded else np.zeros((2, 0))
    sizes, edges = [], []
    for place, part in enumerate(parts):
        low, high = seen[:, place] if place in unbounded else (part.low, part.high)
        sizes.append((0, by_place[place]) if part.in_box else (int(low), int(high - low) + 1))
        edges.append(tuple(np.linspace(low, high, by_place[place] + 1).tolist()) if part.in_box else ())
    return tuple(sizes), tuple(edges)


def actions_of(space: Any, owner: str) -> tuple[list[Any], list[str]]:
    """Every action as the environment takes it, and its name. The last part changes fastest."""
    if not isinstance(space, spaces.Space):
        return list(space), [f"a{each}" if isinstance(each, int) else str(each) for each in space]
    parts = parts_of(space, owner)
    if not all(part.whole for part in parts):
        raise InputError(f"{owner} has no Q-table: its actions are {space}, and a table needs a finite set of them")
    check_size(owner, 1, math.prod(int(part.high) - int(part.low) + 1 for part in parts))
    values = list(product(*(range(int(part.low), int(part.high) + 1) for part in parts)))
    return [_built(space, iter(each)) for each in values], ["a" + ",".join(map(str, each)) for each in values]


def _built(space: Any, values: Iterator[int]) -> Any:
    if isinstance(space, spaces.Tuple):
        return tuple([_built(inner, values) for inner in space.spaces])
    if isinstance(space, spaces.Dict):
        return {key: _built(space[key], values) for key in sorted(space.spaces, key=str)}
    if isinstance(space, spaces.Discrete):
        return next(values)
    return np.array([next(values) for _ in range(math.prod(space.shape))], space.dtype).reshape(space.shape)
