"""Opens the screen."""

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any, NoReturn

from tdtui.base.errors import InputError
from tdtui.base.option import Option
from tdtui.runs.given import new_run
from tdtui.runs.run import Run

if TYPE_CHECKING:
    from tdtui.ui.screens.shell import Opener

BUDGET = Option("budget", float, "", 0, 1_000_000)


def usual_runs(given: dict[str, Any]) -> list[Run]:
    runs = [new_run(name, given) for name in ("windy", "taxi")]
    if not all(run.notice for run in runs):
        # A setting that one of them uses is not idle.
        for run in runs:
            run.notice = ""
    return runs


def open_screen(arguments: Namespace, runs: list[Run], first_view: "Opener | None", instead: str) -> NoReturn:
    """`instead` is the command to suggest where there is no terminal."""
    budget = None if arguments.budget is None else BUDGET.check(arguments.budget)
    if os.name != "posix":
        raise InputError(f"the screen runs on Linux, macOS and WSL. Here, use {instead}")
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(f"the screen needs a terminal. Over SSH, use ssh -t; or work without one: {instead}")
    if "JPY_PARENT_PID" in os.environ:
        # Jupyter gives a cell's commands a terminal that no key can reach.
        raise InputError(f"the screen cannot run in a notebook's cell. Open it in a terminal, or use {instead}")

    from tdtui.ui.launch import launch

    display = arguments.ascii, arguments.theme, not arguments.no_mouse, arguments.show_keys
    launch(runs, first_view, *display, budget, arguments.record)
