"""The commands that work without a screen."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import Any

from tdtui import api
from tdtui.base.errors import InputError
from tdtui.base.files import check_writable, user_path
from tdtui.base.jsonout import to_json
from tdtui.base.vocabulary import THEMES
from tdtui.runs.storage.loading import is_saved_run
from tdtui.ui.terminal.printing import terminal_look
from tdtui.ui.toolkit.look import Look
from tdtui.worlds.catalog import WORLDS

Output = tuple[Callable[[], dict[str, Any]], Callable[[Look], str]]
"""The JSON object and the summary. Only the one that is wanted gets made."""


def run(command: str, arguments: Namespace) -> None:
    # Whatever an environment prints must not get into the JSON.
    with redirect_stdout(sys.stderr):
        result, summary = import_module(f"tdtui.cli.commands.{command}").run(arguments)
    look = terminal_look(arguments.ascii, arguments.theme or THEMES[0])
    print(to_json(result()) if arguments.json else look.spell(summary(look)))


@contextmanager
def progress_bar(unit: str) -> Iterator[api.Progress]:
    began = shown = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if sys.stderr.isatty() and (now := time.monotonic()) > max(began + 0.7, shown + 0.1):
            filled, shown = 30 * done // total, now
            print(f"\r[{'#' * filled:.<30}] {done:,} of {total:,} {unit}s", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown != began:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def check_outputs(arguments: Namespace, *names: str) -> None:
    """Refuses, before the work, an output that cannot be written or that would replace an input."""
    sources = [getattr(arguments, name, None) for name in ("world", "q_table")]
    inputs = {user_path(path).resolve(): path for path in sources if path and path not in WORLDS}
    for name in names:
        if path := getattr(arguments, name):
            check_writable(path)
            target = user_path(path).resolve()
            if target in inputs and not (name == "save" and is_saved_run(path) and target.exists()):
                raise InputError(
                    f"--{name.replace('_', '-')} would overwrite {inputs[target]}, which this command also uses"
                )
            inputs[target] = path
