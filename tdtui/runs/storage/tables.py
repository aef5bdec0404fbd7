"""Reads tables and policies made elsewhere."""

import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import decode, read_bytes
from tdtui.base.text import counted
from tdtui.planning.model import model_of
from tdtui.planning.ties import among
from tdtui.runs.run import Run
from tdtui.runs.storage.table_keys import Keys, from_mapping, nulls_as_barred
from tdtui.runs.storage.table_text import from_text
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World

MAX_BYTES = 100_000_000
LARGEST_VALUE = 1e29
SAVE_AS_NPY = (
    "In your own code, save it as a plain array, numpy.save('q.npy', numpy.asarray(q, dtype=float)), "
    "or a dict as text, open('q.txt', 'w').write(str(dict(q)))."
)
KINDS = {
    "q": "action values",
    "v": "state values",
    "actions": "an action for each state",
    "chances": "the chance of each action",
}
HEADINGS = {"q": "q", "q_table": "q", "v": "v", "value": "v", "policy": "actions", "action": "actions"}
_DAMAGE = (ValueError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Table:
    kind: str
    """One of `KINDS`."""
    values: Floats
    """States by actions, with 1 for a chosen action and 0 for the rest; or one column of state values."""
    present: Flags
    """The entries that were given."""
    note: str
    """How it was read, where that is not plain."""

    def q(self, world: World, gamma: float) -> Floats:
        """Action values to act on. State values look one step ahead."""
        if self.kind != "v":
            return np.where(world.allowed, self.values, -np.inf)
        if not world.exact:
            raise InputError(f"state values give no actions without the dynamics, which {world.name} does not tell")
        return np.ascontiguousarray(model_of(world.tables).backup(self.values[:, 0], gamma))


def table_from(source: Any, world: World, kind: str | None = None) -> Table:
    """`source` is a path, an array, lists or a dict. `kind` settles what it holds."""
    if kind is not None and kind not in KINDS:
        raise unknown("kind of table", kind, KINDS)
    if not isinstance(source, str | os.PathLike):
        return _table(source, world, kind)
    data = read_bytes(source, MAX_BYTES)
    try:
        if data.startswith(b"\x80") or str(source).lower().endswith((".pkl", ".pickle")):
            raise InputError(f"this is a pickle, which can run code, so tdtui never opens one. {SAVE_AS_NPY}")
        is_numpy = data.startswith((b"\x93NUMPY", b"PK\x03"))
        return _table(_from_numpy(data) if is_numpy else from_text(decode(data, "the table"), world), world, kind)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def start_from(run: Run, source: Any) -> str:
    """Gives a run a table from elsewhere. Returns how it was read, if that needs saying."""
    world = run.world
    table = table_from(source, world)
    if run.has_actions:
        values = table.q(world, run.settings.gamma)
    elif table.kind == "v":
        values = table.values
    else:
        raise InputError(f"{run.settings.method} learns state values, so it cannot start from {KINDS[table.kind]}")
    # No update could ever move minus infinity, so an action that is allowed starts just below the rest.
    lowest = values.min(where=np.isfinite(values), initial=0)
    run.load_table(np.where(np.isinf(values), lowest - 1 + lowest / 10, values))
    return table.note


def read_policy(source: Any, world: World) -> Floats:
    """The chance of each action in each state. Action values stand for their greedy policy."""
    table = table_from(source, world)
    where = f"{source}: " if isinstance(source, str | os.PathLike) else ""
    if table.kind == "v":
        raise InputError(f"{where}this holds state values. A policy gives each state an action, or chances of actions.")
    given = table.present.any(1) & ~world.terminal
    if table.kind == "q":
        sums = np.where(world.allowed, table.values, 0).sum(1)
        off, shares = given & (np.abs(sums - 1) > 0.02), table.values[world.allowed & given[:, None]]
        if off.any() and shares.min() >= 0 and (np.ptp(sums[given]) < 1e-6 or 2 * off.sum() <= given.sum()):
            state = int(off.argmax())
            raise InputError(f"{where}the chances in {_named(world, state)} add up to {sums[state]:.4g}, not 1")
        return np.eye(world.n_actions)[among(world.allowed, table.values).argmax(1)]
    chances = np.where(given[:, None], table.values.clip(0), 1.0) * world.allowed
    if world.exact and (lacking := model_of(world.tables).visited(chances) & ~given & ~world.terminal).any():
        raise InputError(f"{where}it reaches {_named(world, int(lacking.argmax()))}, and gives no action there")
    return chances / chances.sum(1, keepdims=True)


def _from_numpy(data: bytes) -> Any:
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        names = [name for name in ("q", "v") if name in loaded] or list(loaded)
        if "tdtui" in loaded and "v" in names:
            names = ["v"]
        if len(names) == 1 and sum(member.file_size for member in loaded.zip.infolist()) <= 10 * MAX_BYTES:
            return {names[0]: loaded[names[0]]} if names[0] in HEADINGS else loaded[names[0]]
    except (*_DAMAGE, OSError, RuntimeError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"it holds pickled objects, such as a dict, which tdtui never opens. {SAVE_AS_NPY}"
            ) from None
        raise InputError(f"this file is truncated or damaged ({str(error)[:100]})") from None
    raise InputError(f"this archive is not an .npz of one table. Save a spreadsheet as CSV. {SAVE_AS_NPY}")


def _table(given: Any, world: World, kind: str | None) -> Table:
    if isinstance(given, Mapping):
        named = [key for key in given if str(key).lower() in HEADINGS and not np.isscalar(given[key])]
        if named and Keys(world).state(named[0]) is None:
            wanted = [key for key in named if HEADINGS[key.lower()] == kind] or named
            key = min(wanted, key=lambda key: list(HEADINGS).index(key.lower()))
            given, kind = given[key], kind or HEADINGS[key.lower()]
    present = None
    if isinstance(given, Mapping):
        given, present = from_mapping(given, world)
    array = _shaped(given, world)
    if array.ndim == 2:
        if kind == "v":
            raise InputError("it has a column for each action, so it does not hold state values")
        table = _by_action(_floats(array), world, None if kind == "actions" else kind)
    elif kind == "actions" or (kind != "v" and _holds_actions(array, world)):
        table = _chosen(array, world)
    else:
        table = Table("v", _floats(array)[:, None], ~world.terminal[:, None], "")
    present = table.present if present is None else table.present & present.reshape(world.n_states, -1)
    values = table.values
    if world.twins:
        # A table made on the environment has nothing in the rows of states that it could not tell from others.
        blank = (values == values[:, :1]).all(1) if table.kind == "q" else ~values.any(1) | (table.kind == "actions")
        values, present = (
            np.where(np.reshape(blank, (-1, 1)), world.as_observed(each), each) for each in (values, present)
        )
    return _checked(table.kind, values, present, world, table.note)


def _shaped(given: Any, world: World) -> Any:
    """States by actions, or one item for each state."""
    states, actions = shape = world.allowed.shape
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError("the rows of the table differ in length") from None
    if array.shape in (shape, (*world.shape, actions)) and not (actions == 1 and array.dtype.kind in "iuf"):
        return array.reshape(shape)
    if array.shape in ((states,), (states, 1), (1, states), world.shape, (*world.shape, 1)):
        return array.reshape(states)
    if world.exact and array.shape[len(world.shape) :] == (actions,) and array.dtype.kind in "iuf":
        # Such as Blackjack's, without the sums that have bust.
        padding = [(0, size - has) for size, has in zip((*world.shape, actions), array.shape, strict=True)]
        if min(after for _, after in padding) >= 0:
            covered = world.as_observed(np.pad(np.ones(array.shape, np.bool_), padding).reshape(shape))
            if covered[~world.terminal].all():
                return np.pad(array, padding).reshape(shape)
    by_parts = f" or {(*world.shape, actions)}" if len(world.shape) > 1 else ""
    hint = (
        " It looks transposed."
        if array.shape in (shape[::-1], world.shape[::-1], (*world.shape[::-1], actions))
        else ""
    )
    raise InputError(
        f"the table's shape is {array.shape}, but {world.name} needs {shape}{by_parts}: a value for each state and "
        f"action; or else one value or one action for each state.{hint}"
    )


def _floats(array: Any) -> Floats:
    try:
        if array.dtype.kind in "biufOU":
            return nulls_as_barred(array).astype(np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"the table must hold numbers: {str(error)[:100]}") from None
    raise InputError(f"the table holds {array.dtype}, not real numbers")


def _by_action(values: Floats, world: World, kind: str | None) -> Table:
    live = values[~world.terminal]
    live = np.where(np.isfinite(live), live, 0)[(live > 0).any(1)]
    # Values can lie between 0 and 1 too, but they do not add up to 1 in every state. Thirds are typed as 0.33.
    adds_up = len(live) > 1 and live.min() >= 0 and (np.abs(live.sum(1) - 1) <= 0.02).all()
    if kind == "chances" or (adds_up and kind != "q"):
        shares = np.where(np.isfinite(values), values, 0)
        return Table("chances", shares, np.broadcast_to((shares > 0).any(1, keepdims=True), shares.shape), "")
    return Table("q", values, np.ones(values.shape, np.bool_), "")


def _holds_actions(items: Any, world: World) -> bool:
    """Whole numbers that could all be actions are taken for them, unless they are the undiscounted optimal values."""
    try:
        values = _floats(items[~world.terminal])
    except InputError:
        return items.dtype.kind in "OU"
    if world.n_actions == 1 or _numbering(items, world) is None:
        return False
    if items.dtype.kind != "f" or not world.exact or not np.isfinite(items).all() or not items.any():
        return True
    return not np.allclose(model_of(world.tables).backup(items, 1.0).max(1)[~world.terminal], values)


def _numbering(items: Any, world: World) -> tuple[list[int], str] | None:
    """The number that stands for each action in all of these, and the words for that. Names come first."""
    try:
        values = _floats(items[~world.terminal])
    except InputError:
        return None
    usual, ways = list(range(world.n_actions)), []
    if all(name.isdecimal() for name in world.actions) and list(map(int, world.actions)) != usual:
        ways.append((list(map(int, world.actions)), "Its numbers are taken as the actions' names."))
    ways.append((usual, f"Its 0 is taken as the first action, {world.actions[0]}." if ways else ""))
    ways.append(([each + 1 for each in usual], "Its actions are counted from 1."))
    return next((way for way in ways if np.isin(values[np.isfinite(values)], way[0]).all()), None)


def _chosen(items: Any, world: World) -> Table:
    keys, chosen = Keys(world), np.zeros(world.allowed.shape)
    numbers, note = _numbering(items, world) or ([], "")
    for state, item in enumerate(items.tolist()):
        if world.terminal[state] or str(item) in ("None", "nan", ""):
            continue
        action = numbers.index(int(float(item))) if numbers and float(item) in numbers else keys.action(item, state)
        if action is None:
            names = ", ".join(world.actions[:10])
            raise InputError(f"{_named(world, state)} has {str(item)[:40]!r}, which is no action. They are {names}.")
        chosen[state, action] = 1
    return Table("actions", chosen, np.broadcast_to(chosen.any(1, keepdims=True), chosen.shape), note)


def _checked(kind: str, values: Floats, present: Flags, world: World, note: str) -> Table:
    """Whatever stands where nothing is decided, or for an action that is not allowed, does not matter."""
    matters = ~world.terminal[:, None] & (True if kind == "v" else world.allowed)
    if kind in ("actions", "chances") and len(barred := np.argwhere((values > 0) & ~world.allowed)):
        for state, action in barred[~world.terminal[barred[:, 0]]].tolist():
            raise InputError(f"{_named(world, state)} does not allow the action {world.action_name(state, action)}")
    sound = (np.abs(values) <= LARGEST_VALUE) | (values == -np.inf)
    for state, action in np.argwhere(matters & present & ~sound)[:1]:
        entry = f"state {state}" if kind == "v" else f"state {state}, action {action}"
        what = "NaN" if np.isnan(values[state, action]) else values[state, action]
        raise InputError(f"{entry} is {what}; every value must be minus infinity, or within 1e29 of zero")
    notes = [] if kind == "q" else [f"Read as {KINDS[kind]}. {note}".strip()]
    if missing := int((matters & ~present).sum() if kind in ("q", "v") else (matters & ~present).any(1).sum()):
        filled = "take the starting value" if kind in ("q", "v") else "take their first action"
        notes.append(f"{counted(missing, 'value' if kind in ('q', 'v') else 'state')} not given; those {filled}.")
    values = np.where(sound & (present | (kind != "v")), values, 0.0)
    return Table(kind, values, present & matters, " ".join(notes))


def _named(world: World, state: int) -> str:
    return f"state {world.label(state)}"
