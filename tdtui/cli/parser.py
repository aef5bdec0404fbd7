"""Puts the commands together, and reads a command line."""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from tdtui import __version__
from tdtui.base.errors import InputError, unknown
from tdtui.base.vocabulary import THEMES
from tdtui.cli.flags import add_display

DEFAULT = "playground"
COMMANDS = {
    name: import_module(f"tdtui.cli.commands.{name}")
    for name in (DEFAULT, "train", "solve", "score", "compare", "check", "watch", "lesson", "list", "completion")
}
ABOUT = """A terminal playground for temporal-difference learning.

With no command it opens the playground, whose settings are in: tdtui playground --help"""


class Parser(argparse.ArgumentParser):
    def __init__(self, examples: Sequence[str] = (), **options: Any) -> None:
        epilog = "\n  ".join(["examples:", *examples])
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(epilog=epilog, formatter_class=layout, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def make_parser() -> tuple[Parser, dict[str, Parser]]:
    """The whole parser, and each command's own."""
    root = Parser(
        [command.EXAMPLES[0] for command in COMMANDS.values()],
        prog="tdtui",
        usage="tdtui [WORLD] [options]\n       tdtui COMMAND [options]",
        description=ABOUT,
    )
    root.add_argument("--version", action="version", version=f"tdtui {__version__}")
    root.set_defaults(ascii=False, theme=None, no_mouse=False, json=False, plot=None)
    subparsers = root.add_subparsers(title="commands, each with its own --help", metavar="COMMAND", prog="tdtui")
    add_display(root)
    for name, command in COMMANDS.items():
        about = command.__doc__ or ""
        line = about.splitlines()[0].replace("%", "%%")
        parser = subparsers.add_parser(name, help=line, description=about, examples=command.EXAMPLES)
        parser.set_defaults(run=command.run)
        command.add_arguments(parser)
        add_display(parser)
        parser.usage = parser.usage or _usage(parser)
    return root, dict(subparsers.choices)


def parse(words: Sequence[str]) -> argparse.Namespace:
    root, parsers = make_parser()
    if "_ARGCOMPLETE" in os.environ:
        from tdtui.cli.completing import complete

        complete(root, parsers, parsers[DEFAULT])
    end = words.index("--") if "--" in words else len(words)
    own, rest = _joined(words[:end]), list(words[end:])
    if own[:1] == ["help"] and not Path("help").exists():
        own = [*own[1:], "--help"]
    name = _first_word(own)
    if name not in (*COMMANDS, "-h", "--help", "--version"):
        _refuse_misspelt_command(name)
        name, own = DEFAULT, [DEFAULT, *own]
    # A command with a default for `passed` hands the words after -- to someone else.
    passes = name in parsers and parsers[name].get_default("passed") is not None
    arguments, unread = root.parse_known_args(own if passes else own + rest)
    if unread:
        parsers[name].error(f"unrecognized arguments: {' '.join(unread)[:200]}{_hint(unread[0], name, parsers)}")
    if passes:
        arguments.passed = rest[1:]
    if arguments.theme not in (None, *THEMES):
        raise unknown("theme", arguments.theme, THEMES)
    return arguments


def _usage(parser: Parser) -> str:
    """argparse's own would list every setting twice."""
    layout = argparse.HelpFormatter(parser.prog, width=200)
    layout.add_usage(
        None, [action for action in parser._actions if action.required or not action.option_strings], [], ""
    )
    return f"{layout.format_help().strip()} [options]"


def _hint(word: str, name: str, parsers: Mapping[str, Parser]) -> str:
    flag = word.partition("=")[0]
    if others := [other for other, parser in parsers.items() if flag in parser._option_string_actions]:
        return f". {flag} is for {', '.join(others)}"
    nearest = get_close_matches(flag, parsers[name]._option_string_actions, n=1, cutoff=0.75)
    return f" (did you mean {nearest[0]}?)" if nearest and flag.startswith("-") else ""


def _first_word(words: list[str]) -> str:
    display = Parser(prog="tdtui", add_help=False)
    add_display(display)
    return next(iter(display.parse_known_args(words)[1]), "")


def _refuse_misspelt_command(word: str) -> None:
    from tdtui.worlds.catalog import WORLDS

    if word.isalpha() and word not in WORLDS:
        nearest = get_close_matches(word, [*COMMANDS, *WORLDS], n=1, cutoff=0.75)
        if nearest and nearest[0] in COMMANDS and not Path(word).exists():
            raise unknown("command", word, COMMANDS)


def _joined(words: Sequence[str]) -> list[str]:
    """Joins values such as -1e3 and -inf to their option, or argparse would take them for options themselves."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-([\d.]|inf|nan)", word, re.IGNORECASE):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
