"""Reads Q-tables made elsewhere, and exports tables and histories as CSV."""

import csv
import io
import re
from contextlib import suppress
from tokenize import TokenError

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, csv_text, decode, read_bytes, write_csv
from tdtui.base.text import read_number
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.world import World

MAX_BYTES = 100_000_000
LARGEST_VALUE = 1e29
SAVE_AS_NPY = "In your own code, save it as a plain array: numpy.save('q.npy', numpy.asarray(q, dtype=float))."

Row = tuple[int, list[str]]


def read_table(path: PathLike, world: World) -> Floats:
    data = read_bytes(path, MAX_BYTES)
    try:
        if data.startswith(b"\x80") or str(path).lower().endswith((".pkl", ".pickle")):
            raise InputError(f"this is a pickle, which can run code, so tdtui never opens one. {SAVE_AS_NPY}")
        if data.startswith(b"PK"):
            raise InputError(f"this is an archive (.npz or .xlsx), not .npy or CSV. {SAVE_AS_NPY}")
        table = _from_npy(data) if data.startswith(b"\x93NUMPY") else _from_csv(decode(data, "the table"), world)
        return checked_table(table, world)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def checked_table(given: object, world: World) -> Floats:
    try:
        table = np.asarray(given)
    except ValueError:
        raise InputError("the rows of the table differ in length") from None
    if table.dtype.kind not in "biuf":
        raise InputError(f"the table holds {table.dtype}, not real numbers")
    shape = (world.n_states, world.n_actions)
    by_parts = (world.grid.height, world.grid.width) if world.grid else tuple(size for _, size in world.parts)
    if table.shape not in (shape, (*by_parts, world.n_actions)):
        hint = " It looks transposed." if table.shape == shape[::-1] else ""
        raise InputError(
            f"the table's shape is {table.shape}, but {world.name} needs {shape}: "
            f"a row for each state and a column for each action.{hint}"
        )
    table = table.reshape(shape).astype(np.float64)
    if len(bad := np.argwhere(~(np.abs(table) <= LARGEST_VALUE))):
        state, action = bad[0]
        what = "NaN" if np.isnan(table[state, action]) else table[state, action]
        raise InputError(f"state {state}, action {action} is {what}; every value must be finite and below 1e29")
    return table


def _from_npy(data: bytes) -> Floats:
    try:
        table: Floats = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"it holds pickled objects, such as a dict, which tdtui never opens. {SAVE_AS_NPY}"
            ) from None
        raise InputError(f"this .npy file is truncated or damaged ({str(error)[:100]})") from None
    return table


def _from_csv(text: str, world: World) -> Floats:
    rows = _rows(text, world)
    header: list[str] = []
    while rows and _is_heading(rows[0][1], len(rows) - world.n_states, world.n_actions, sum(map(bool, rows[-1][1]))):
        header = max(rows.pop(0)[1], header, key=lambda cells: sum(map(bool, cells)))
    if not rows:
        raise InputError("there are no rows of numbers in it")
    width = max(len(cells) for _, cells in rows)
    rows = [(line, cells + [""] * (width - len(cells))) for line, cells in rows]
    columns = [at for at in range(width) if any(cells[at] for _, cells in rows)]
    # A column that is empty all the way down is padding, unless it has a heading.
    columns = sorted({*columns, *(at for at, name in enumerate(header[:width]) if name and len(header) >= width)})

    names = [header[at].lower() if len(header) >= width else "" for at in range(width)]
    if set(world.actions) <= set(names):
        # Named columns may come in any order, among any others.
        keys = [at for at in columns if names[at] not in world.actions]
        columns = [names.index(action) for action in world.actions]
    else:
        keys = []
        while columns and _is_key([cells[columns[0]] for _, cells in rows], len(columns) > world.n_actions, world):
            keys.append(columns.pop(0))
    orders = (_states([cells[at] for _, cells in rows], world) for at in keys)
    order = next(filter(None, orders), list(range(len(rows))))
    table = np.empty((len(rows), len(columns)))
    with suppress(ValueError):  # Plain numbers are read in one go. Otherwise each cell is looked at.
        table[order] = [[cells[at] for at in columns] for _, cells in rows]
        if np.isfinite(table).all():
            return table
    for state, (line, cells) in zip(order, rows, strict=True):
        table[state] = [_value(cells[at], line, at) for at in columns]
    return table


def _rows(text: str, world: World) -> list[Row]:
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=2 * world.n_states + 10_000)
    if "\n" in lines[-1].strip():
        raise InputError(f"it has far more rows than {world.name} has states ({world.n_states:,})")
    # numpy.savetxt puts a # before its header, and Excel may name the separator on a line of its own.
    numbered = [
        (at, line) for at, line in enumerate(lines, 1) if not re.match(r"\s*(#(?![A-Z/0]+[!?]|N/A)|sep=|```)", line)
    ]
    last = next((line.strip() for _, line in reversed(numbered) if re.search(r"\d", line)), "")
    separator = next((each for each in ";\t|," if each in last), " ")
    rows = []
    for at, line in numbered:
        try:
            cells = (
                line.split()
                if separator == " "
                else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            )
        except csv.Error as error:
            raise InputError(f"line {at}: {error}") from None
        cells = [cell.strip() for cell in cells]
        if separator == ";":
            cells = [cell if "." in cell or cell.startswith("(") else cell.replace(",", ".") for cell in cells]
        if any(cells):
            rows.append((at, cells))
    return rows


def _is_heading(cells: list[str], surplus_rows: int, actions: int, width: int) -> bool:
    named = [cell for cell in cells if cell]
    if not any(_is_number(cell) or cell.lower() in ("nan", "inf", "-inf") for cell in named):
        return True
    # pandas names its columns 0, 1, 2..., and leaves the corner above its index empty.
    counts = [[f"{first + action}{point}" for action in range(actions)] for first in (0, 1) for point in ("", ".0")]
    if surplus_rows > 0:
        return named[-actions:] in counts or (surplus_rows == 1 and not cells[0] and len(named) == actions < width)
    return actions > 2 and named[-actions:] in counts[::2]


def _is_number(cell: str) -> bool:
    try:
        read_number(cell)
    except ValueError:
        return False
    return True


def _is_key(cells: list[str], spare: bool, world: World) -> bool:
    """Whether a leading column names the rows. In a tiny table, values could pass for state numbers."""
    return (spare and not any(map(_is_number, cells))) or ((spare or len(cells) > 4) and bool(_states(cells, world)))


def _states(cells: list[str], world: World) -> list[int]:
    """The states that a column stands for, by label or counted from 0 or 1, in any order; else nothing."""
    try:
        numbers = np.array(cells, np.float64)
    except ValueError:
        labels = {world.label(state): state for state in range(world.n_states)} if len(cells) == world.n_states else {}
        return [labels[cell] for cell in cells] if labels.keys() == set(cells) else []
    first = numbers.min()
    is_index = first in (0, 1) and np.array_equal(np.sort(numbers), first + np.arange(len(cells)))
    return [int(number - first) for number in numbers] if is_index else []


def _value(cell: str, line: int, column: int) -> float:
    try:
        return read_number(cell)
    except ValueError as error:
        problem = "the cell is empty" if not cell else "the value is NaN" if cell.lower() == "nan" else error
        raise InputError(f"line {line}, column {column + 1}: {problem}") from None


def export_table(path: PathLike, run: Run) -> None:
    world = run.world
    names, table = (world.actions, run.q) if run.has_actions else (("value",), run.table)
    rows = ([state, csv_text(world.label(state)), *values] for state, values in enumerate(table.tolist()))
    write_csv(path, ["state", "label", *map(csv_text, names)], rows)


def export_history(path: PathLike, run: Run) -> None:
    returns, lengths = run.history.returns, run.history.lengths
    write_csv(path, ["episode", "return", "length"], zip(range(1, len(returns) + 1), returns, lengths, strict=True))
