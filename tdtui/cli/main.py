"""The entry point: runs a command, and turns errors into messages and exit codes."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tdtui.base.errors import DivergedError, InputError
from tdtui.base.stopping import watching
from tdtui.base.text import printable
from tdtui.cli.output import keep_stderr_ascii, perform
from tdtui.cli.parser import parse


def main(argv: Sequence[str] | None = None) -> int:
    # The arrays here are small, and OpenBLAS's idle threads would spin on the cores that training needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # It was closed, and the next file to be opened would take its place.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    with watching():
        status = _status(sys.argv[1:] if argv is None else argv)
    if argv is None:
        # What an environment prints as the process exits must not follow the JSON.
        os.dup2(2, 1)
        # The last collection takes a seventh of a short command, and only a user's code can have left a file open.
        if not any(".py" in word.lower() or ":" in word for word in sys.argv[1:]):
            gc.freeze()
    return status


def _report(message: str, error: BaseException) -> None:
    lines = [*message.split("\n"), *getattr(error, "__notes__", ())]
    with suppress(OSError):
        print("tdtui:", "\n".join(map(printable, lines)), file=sys.stderr)


def _status(words: Sequence[str]) -> int:
    if "--ascii" in words:
        keep_stderr_ascii()
    arguments = None
    try:
        arguments = parse(words)
        return perform(arguments)
    except (InputError, DivergedError) as error:
        _report(str(error), error)
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError as error:
        # A script that reads only the start of the output expects silence.
        if hasattr(error, "__notes__") and sys.stderr.isatty():
            _report("the output was closed.", error)
        return 0
    except KeyboardInterrupt as error:
        _report("interrupted.", error)
        return 130
    except SystemExit as error:
        if arguments is None:
            raise
        _report(f"your code called exit({error.code!r}).", error)
        return 1
