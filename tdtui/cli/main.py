"""The entry point: runs a command, and turns errors into messages and exit codes."""

import os
import sys
from collections.abc import Sequence

from tdtui.base.errors import DivergedError, InputError
from tdtui.base.text import printable
from tdtui.cli.output import perform
from tdtui.cli.parser import parse


def main(argv: Sequence[str] | None = None) -> int:
    # The arrays here are small, and OpenBLAS's idle threads would spin on the cores that training needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    words = sys.argv[1:] if argv is None else argv
    try:
        return perform(parse(words))
    except (InputError, DivergedError) as error:
        message = f"tdtui: {printable(str(error))}"
        print(message.encode("ascii", "backslashreplace").decode() if "--ascii" in words else message, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt as interrupt:
        print(f"tdtui: interrupted{interrupt}", file=sys.stderr)
        return 130
    return 0
