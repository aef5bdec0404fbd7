"""Reads a script or a notebook, and runs it as `python` would."""

import json
import linecache
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from unittest.mock import patch

from tdtui.base.errors import InputError
from tdtui.base.files import decode, read_bytes
from tdtui.worlds.oldgym.dialect import Dialect
from tdtui.worlds.oldgym.modules import old_gym

LARGEST = 100_000_000
_TIMED = re.compile(r"^(\s*)%time\s+", re.M)
_MAGIC = re.compile(r"^(\s*)([%!?].*|\w+\s*=\s*[%!].*|pip\s+install.*|[\w.]+\?+\s*)$", re.M)


def sources(path: Path) -> dict[str, str]:
    """The program's code by the name that it runs under: one file, or each code cell of a notebook."""
    data = read_bytes(path, LARGEST)
    if path.suffix.lower() != ".ipynb":
        try:
            return {str(path): decode_source(data)}
        except (SyntaxError, UnicodeDecodeError):
            return {str(path): decode(data, path.name)}
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(data)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{path.name} is not a Jupyter notebook: {type(error).__name__}: {error}") from None
    return {
        f"{path}, cell {at}": _python_of(cell)
        for at, cell in enumerate(cells, 1)
        if not re.match(r"\s*%%(?!time|capture|prun)", cell)
    }


def _python_of(cell: str) -> str:
    """Without magics and shell lines, and with every line where it was."""
    with suppress(SyntaxError, ValueError):
        compile(cell, "", "exec")
        return cell
    return _MAGIC.sub(r"\1pass", _TIMED.sub(r"\1", cell))


def run_file(
    path: Path,
    arguments: Sequence[str],
    announce: Callable[[CodeType], None],
    run: Callable[[Callable[[], None]], None],
) -> None:
    """`announce` is shown all the code first. `run` calls what it is given."""
    parts = sources(path)
    for name, source in parts.items():
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        with suppress(SyntaxError, ValueError):
            announce(compile(source, name, "exec", dont_inherit=True))
    main = ModuleType("__main__")
    main.__file__ = str(path)

    def program() -> None:
        for name, source in parts.items():
            exec(compile(source, name, "exec", dont_inherit=True), vars(main))

    before, real_main = set(sys.modules), sys.modules["__main__"]
    with (
        old_gym(Dialect.of("\n".join(parts.values()), path.parent)),
        patch.object(sys, "argv", [str(path), *arguments]),
        patch.object(sys, "path", [str(path.parent), *sys.path]),
    ):
        sys.modules["__main__"] = main
        try:
            run(program)
        finally:
            sys.modules["__main__"] = real_main
            for name in set(sys.modules) - before:
                if str(vars(sys.modules[name]).get("__file__")).startswith(str(path.parent)):
                    del sys.modules[name]
