"""Turns a dict into an array, whichever way its keys name states and actions."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World

ARROWS = {"up": "↑^", "right": "→>", "down": "↓v", "left": "←<"}
TAXI_SHAPE = (5, 5, 5, 4)
COMPASS = {"up": "north", "right": "east", "down": "south", "left": "west"}


def action_words(world: World) -> dict[str, int]:
    """Each action by its name in lower case; a move also by its arrow and its initial."""
    words = {name.lower(): action for action, name in enumerate(world.actions)}
    initials = Counter(name[:1] for name in words)
    for move, arrows in ARROWS.items():
        for name in {move, COMPASS[move]} & {name.lower() for name in world.actions}:
            short = [name[0]] if initials[name[0]] == 1 else []
            words = dict.fromkeys([move, *arrows, *short], words[name]) | words
    return {word: action for word, action in words.items() if not word.isdigit()}


class Keys:
    def __init__(self, world: World) -> None:
        self.world, self.words = world, action_words(world)

    @cached_property
    def labels(self) -> dict[str, int]:
        world = self.world
        return {world.label(state).replace(" ", "").lower(): state for state in range(world.n_states)}

    @cached_property
    def named_by_numbers(self) -> bool:
        """Then a number is always a name, since it could otherwise mean two states."""
        return bool(self.world.state_names) and all(map(str.isdecimal, self.world.state_names))

    def state(self, key: Any) -> int | None:
        """By name, by number, or by its parts: row and column, or those of an observation."""
        world, parts = self.world, _atoms(key)
        name = str(parts[0] if len(parts) == 1 else key).replace(" ", "").lower()
        if (world.state_names or not all(isinstance(part, int) for part in parts)) and name in self.labels:
            return self.labels[name]
        if self.named_by_numbers:
            return None
        shape = (world.n_states,) if len(parts) == 1 else TAXI_SHAPE if world.picture == "taxi" else world.shape
        firsts = [first for first, _ in world.parts] if len(parts) == len(world.parts) else [0] * len(parts)
        with suppress(ValueError, TypeError, OverflowError):
            return int(np.ravel_multi_index([part - first for part, first in zip(parts, firsts, strict=True)], shape))
        return None

    def action(self, key: Any, state: int) -> int | None:
        parts, names = _atoms(key), self.world.actions
        if not self.world.local_actions and str(key) in names:
            return names.index(str(key))
        if len(parts) == 1 and isinstance(parts[0], int):
            if all(map(str.isdecimal, names)):
                return names.index(str(parts[0])) if str(parts[0]) in names else None
            return parts[0] if 0 <= parts[0] < len(names) else None
        word, own = str(key).strip().lower(), self.world.local_actions.get(state, ())
        return own.index(word) if word in own else self.words.get(word)

    def pair(self, key: Any) -> tuple[int, int] | None:
        parts = list(key) if isinstance(key, tuple) else _atoms(key)
        state = self.state(parts[0] if len(parts) == 2 else tuple(parts[:-1])) if len(parts) > 1 else None
        action = None if state is None else self.action(parts[-1], state)
        return None if state is None or action is None else (state, action)


def _atoms(key: Any) -> list[Any]:
    """A key's parts, flat, with whole numbers as such. JSON has only text for keys: "((2, 3), 'up')"."""
    if isinstance(key, tuple | list | np.ndarray):
        return [atom for part in key for atom in _atoms(part)]
    if not isinstance(key, str):
        return [int(key) if isinstance(key, int | float | np.number | np.bool_) and float(key).is_integer() else key]
    words = re.findall(
        r"[^][(),;:|'\"\s]+", re.sub(r"np\.\w+\(|(?<=\d)_(?=\d)|(?<=np\.True)_|(?<=np\.False)_", " ", key)
    )
    truths = {"true": 1, "false": 0, "np.true": 1, "np.false": 0}
    return [
        int(float(w)) if re.fullmatch(r"-?\d{1,15}(\.0*)?|\d(\.\d+)?[eE]\+0\d", w) else truths.get(w.lower(), w)
        for w in words
    ]


def from_mapping(given: Mapping[Any, Any], world: World) -> tuple[Any, Flags]:
    """Gives a table of states by actions, or a list with an item for each state, and which of those were there."""
    keys = Keys(world)
    if not given:
        raise InputError("the table is empty")
    states = {key: keys.state(key) for key in given}
    if any(_is_row(value) for value in given.values()):
        return _by_state(given, keys, states)
    if None in states.values():
        pairs = {key: keys.pair(key) for key in given}
        if any(pairs.values()):
            table, present = _empty(given, world)
            for key, pair in pairs.items():
                if pair is None:
                    raise _stray(key, "a state and an action", world)
                table[pair], present[pair] = _numbers(given[key], key, ()), True
            return table, present
    items, present = [None] * world.n_states, np.zeros(world.n_states, np.bool_)
    for key, state in states.items():
        if state is None:
            raise _stray(key, "a state", world)
        items[state], present[state] = given[key], True
    return items, present


def _is_row(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple) or getattr(value, "ndim", 0) > 0


def _by_state(given: Mapping[Any, Any], keys: Keys, states: dict[Any, int | None]) -> tuple[Floats, Flags]:
    world = keys.world
    table, present = _empty(given, world)
    for key, state in states.items():
        row = given[key]
        if state is None:
            raise _stray(key, "a state", world)
        if not _is_row(row):
            raise InputError(
                f"the entry for {str(key)[:40]} is {str(row)[:60]}, but the others have one for each action"
            )
        if not isinstance(row, Mapping):
            # A row may hold the state's own actions alone.
            actions = world.offered(state) if len(row) == world.allowed[state].sum() else range(world.n_actions)
            table[state, actions], present[state] = _numbers(row, key, (len(actions),)), True
            continue
        for name, value in row.items():
            if (action := keys.action(name, state)) is None:
                raise _stray(name, "an action", world)
            table[state, action], present[state, action] = _numbers(value, key, ()), True
    return table, present


def _empty(given: Mapping[Any, Any], world: World) -> tuple[Floats, Flags]:
    """What is missing is 0, or whatever the defaultdict would give."""
    table = np.zeros(world.allowed.shape)
    default: Any = given
    while getattr(default, "default_factory", None):
        default = default.default_factory()
    if not isinstance(default, Mapping):
        with suppress(ValueError, TypeError):
            table[:] = default
    return table, np.zeros(table.shape, np.bool_)


def nulls_as_barred(values: Any) -> Any:
    """JSON's null stands for minus infinity."""
    array: Any = np.asarray(values)
    return np.where(array == None, -np.inf, array) if array.dtype.kind == "O" else array  # noqa: E711


def _numbers(value: Any, key: Any, shape: tuple[int, ...]) -> Floats:
    with suppress(ValueError, TypeError, OverflowError):
        if (numbers := np.array(nulls_as_barred(value), np.float64)).shape == shape:
            return numbers
    needed = f"{shape[0]} numbers, one for each action" if shape else "a number"
    raise InputError(f"the entry for {str(key)[:40]} is {str(value)[:60]}, but it must be {needed}")


def _stray(key: Any, kind: str, world: World) -> InputError:
    example = world.label(int(np.argmin(world.terminal))) + (", the row first" if world.picture == "grid" else "")
    states = f"numbered 0 to {world.n_states - 1} or written like {example}"
    if Keys(world).named_by_numbers:
        states = f"named like {example}"
    actions = f"numbered 0 to {world.n_actions - 1} or named"
    if all(map(str.isdecimal, world.actions)):
        actions = f"named {world.actions[0]} to {world.actions[-1]}"
    return InputError(
        f"the key {str(key)[:40]} is not {kind} of {world.name}. "
        f"Its states are {states}, and its actions are {actions}."
    )
