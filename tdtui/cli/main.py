"""The entry point: runs a command, and turns errors into messages and exit codes."""

import os
import re
import sys
from collections.abc import Sequence

from tdtui.base.errors import DivergedError, InputError, unknown
from tdtui.base.text import printable
from tdtui.base.vocabulary import THEMES
from tdtui.cli.parser import COMMANDS, parser_for


def main(argv: Sequence[str] | None = None) -> int:
    # The arrays here are small, and OpenBLAS's idle threads would spin on the cores that training needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    words = _joined(sys.argv[1:] if argv is None else argv)
    flags = next((at for at, word in enumerate(words) if word not in ("--ascii", "--no-mouse")), 0)
    command = words.pop(flags) if words[flags:] and words[flags] in COMMANDS else ""
    try:
        arguments = parser_for(command).parse_args(words)
        if arguments.theme not in (None, *THEMES):
            raise unknown("theme", arguments.theme, THEMES)
        opens_lesson = command == "lesson" and arguments.name and not arguments.json
        if not command or opens_lesson or getattr(arguments, "screen", False):
            from tdtui.cli.screen import run
        else:
            from tdtui.cli.headless import run

        run(command, arguments)
        sys.stdout.flush()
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


def _joined(words: Sequence[str]) -> list[str]:
    """Joins values such as -1e3 and -inf to their option, or argparse would take them for options themselves."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-([\d.]|inf|nan)", word, re.IGNORECASE):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
