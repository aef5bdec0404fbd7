"""What a command gives back, and how that and its progress are printed."""

from __future__ import annotations

import io
import os
import re
import shutil
import sys
import textwrap
import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Any, NamedTuple

from tdtui.base.errors import InputError, Remark
from tdtui.base.files import check_writable, real_path
from tdtui.base.stopping import tidying
from tdtui.base.text import printable
from tdtui.base.vocabulary import THEMES

if TYPE_CHECKING:
    from tdtui.ui.toolkit.look import Look
    from tdtui.worlds.world import World

PATIENCE_SECONDS = 0.7
# The arguments, of any command, that may name a file.
INPUTS = ("world", "q_table", "method", "policy", "env", "name", "programs")
OUTPUTS = ("save", "csv", "q_csv", "plot", "record")
SCREEN_ONLY = ("show_keys", "budget", "record")


class Output(NamedTuple):
    """Each part is made only if it is wanted."""

    json: Callable[[], dict[str, Any]]
    summary: Callable[[Look], str]
    plot: Callable[[str], object] | None = None
    """Writes the figure to the path that --plot names."""
    status: int = 0


def names_of(world: World) -> dict[str, Any]:
    """The keys of a command's JSON that name its world, its actions, and its states if they have names."""
    names = {"world": world.name, "actions": world.actions}
    return names | {"states": world.state_names} if world.state_names else names


def entries(summaries: Mapping[str, str]) -> list[str]:
    """A name and its summary to each line, in two columns that fit the terminal."""
    indent, width = max(map(len, summaries)) + 4, max(60, shutil.get_terminal_size().columns)
    return [
        textwrap.fill(summary, width, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent)
        for name, summary in summaries.items()
    ]


def remark(text: str) -> None:
    """Tells the user something that is no part of the result."""
    if text:
        print(f"tdtui: {printable(text)}", file=sys.stderr)


def keep_stderr_ascii() -> None:
    """Rich's progress bars follow the encoding too."""
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="ascii", errors="backslashreplace")


def perform(arguments: Namespace) -> int:
    """Runs a command and prints what it gives. Returns the exit code."""
    from tdtui.base.jsonout import to_json
    from tdtui.ui.terminal.printing import terminal_look

    look = terminal_look(arguments.ascii, arguments.theme or THEMES[0])
    if look.ascii:
        keep_stderr_ascii()
    check_outputs(arguments)
    # What a command enters in `until_printed` lasts until its output is out.
    with _remarks_printed(), ExitStack() as arguments.until_printed:
        with _stdout_reserved() if arguments.json else nullcontext():
            output: Output = arguments.run(arguments)
            for name in SCREEN_ONLY:
                if getattr(arguments, name, None):
                    remark(f"--{name.replace('_', '-')} has no effect without the screen")
            if arguments.plot and output.plot:
                output.plot(arguments.plot)
            text = to_json(output.json()) if arguments.json else look.spell(output.summary(look))
        _print(text)
    return output.status


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"cannot write the output: {error.strerror}") from None


@contextmanager
def _remarks_printed() -> Iterator[None]:
    """What the API gives as a warning, a command says plainly."""
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if category is Remark:
            remark(str(message))
        else:
            usual(message, category, *where, **more)

    with warnings.catch_warnings(action="always", category=Remark):
        warnings.showwarning = show
        yield


@contextmanager
def _stdout_reserved() -> Iterator[None]:
    """Sends to stderr whatever an environment prints, from Python, from C or from a child process."""
    real = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        if os.name == "posix":
            import ctypes

            ctypes.CDLL(None).fflush(None)
        os.dup2(real, 1)
        os.close(real)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). A bar appears on a terminal once the work proves long."""
    due = time.monotonic() + PATIENCE_SECONDS
    bar: Any = None

    def show(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > due and sys.stderr.isatty():
            bar = stack.enter_context(_rich_bar(unit))
            stack.enter_context(tidying(bar.stop))
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield show


def _rich_bar(unit: str) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    count = f"{{task.completed:,}} of {{task.total:,}} {unit}s"
    console = Console(stderr=True)
    bar = Progress(BarColumn(), count, TimeRemainingColumn(), console=console, transient=True, redirect_stdout=False)
    bar.add_task("")
    return bar


def check_outputs(arguments: Namespace) -> None:
    """Refuses, before the work, an output that cannot be written or that would replace an input."""
    from tdtui.runs.storage.loading import is_saved_run
    from tdtui.worlds.catalog import WORLDS

    sources = [path for name in INPUTS for path in _listed(getattr(arguments, name, None))]
    # A program may be followed by a class or by settings.
    used = {real_path(re.sub(r"(?<=\.py):.*", "", path)): path for path in sources if path not in WORLDS}
    for name in OUTPUTS:
        flag = name.replace("_", "-")
        if (path := getattr(arguments, name, None)) == "":
            raise InputError(f"--{flag} needs the name of a file, and was given an empty one")
        if path:
            check_writable(path)
            target = real_path(path)
            goes_on = name == "save" and is_saved_run(path) and target.exists()
            if target in used and not goes_on:
                raise InputError(f"--{flag} would overwrite {used[target]}, which this command also uses")
            used[target] = path


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []
