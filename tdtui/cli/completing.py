"""Answers a shell that asks how a command line might go on."""

import os
from argparse import Action, ArgumentParser
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from typing import Any

import argcomplete
from argcomplete.completers import FilesCompleter

from tdtui.learning.methods import METHODS
from tdtui.worlds.catalog import WORLDS


def complete(root: ArgumentParser, commands: Mapping[str, ArgumentParser], default: ArgumentParser) -> None:
    """Writes the answer and exits."""
    typed = os.environ["COMP_LINE"][: int(os.environ["COMP_POINT"])]
    finished = typed.rpartition(" ")[0].split()[1:]
    has_command = any(word in commands for word in finished)
    lessons = [path.name.removesuffix(".toml") for path in (files("tdtui.lessons") / "builtin").iterdir()]
    names = {"world": [*WORLDS], "name": lessons, "method": [*METHODS], "expect": [*METHODS]}
    if not has_command:
        names["world"] += commands
    for parser in commands.values():
        for action in parser._actions:
            if not action.choices:
                action.completer = _completer(action, names.get(action.dest, ()))  # type: ignore[attr-defined]
    argcomplete.autocomplete(root if has_command else default, always_complete_options=False)


def _completer(action: Action, names: Iterable[str]) -> Callable[..., list[str]]:
    kinds = str(action.metavar or "").split("|")
    choices = [kind for kind in kinds if kind.islower()]
    endings = (".py",) if action.dest == "method" else ()
    takes_file = action.dest == "method" or any(kind.startswith(("FILE", "RUN", "WORLD")) for kind in kinds)

    def words(prefix: str, **_: Any) -> list[str]:
        paths = FilesCompleter(endings)(prefix) if takes_file or not action.option_strings else []
        return [*names, *choices, *paths]

    return words
