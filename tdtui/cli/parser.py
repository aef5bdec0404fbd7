"""The command line's words. Nothing slow is imported here, so that --help answers at once."""

import argparse
from typing import NoReturn

from tdtui import __version__
from tdtui.base.errors import InputError
from tdtui.learning.settings import OPTIONS

COMMANDS = {
    "train": "train with no screen",
    "solve": "the exact answer",
    "score": "the exact score of a Q-table made elsewhere",
    "compare": "many seeds, with 95% intervals",
    "lesson": "list the lessons, or open one",
    "list": "worlds and methods",
}
ABOUT = "A terminal playground for temporal-difference learning."
WORLD = "a built-in name, a Gymnasium id (module:Id too) or a map file"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def parser_for(command: str) -> Parser:
    """`command` is empty for the playground."""
    listing = "\n".join(f"  tdtui {name:<9}{summary}" for name, summary in COMMANDS.items())
    parser = Parser(
        prog=f"tdtui {command}".strip(),
        usage=f"%(prog)s {_OPERANDS.get(command, 'WORLD ')}[options]",
        description=COMMANDS[command].capitalize() + "."
        if command
        else f"{ABOUT}\n\nother commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    if command in ("", "train"):
        add("world", metavar="WORLD", nargs="?" if not command else None, help=f"{WORLD}, or a saved run")
        add("--method", help="see tdtui list")
        add("--q-table", metavar="FILE", help="start from this table (.npy or CSV)")
        add("--env", metavar="ID", help="the environment of a saved run that learned your own")
    elif command in ("solve", "score", "compare"):
        add("world", metavar="WORLD", help=WORLD)
    if command not in ("lesson", "list"):
        add("--env-arg", action="append", default=[], metavar="KEY=VALUE", help="passed to gymnasium.make")

    if command == "":
        add("--resume", action="store_true", help="bring back the work that was last left")
        add("--version", action="version", version=f"tdtui {__version__}")
    elif command == "train":
        add("--save", metavar="RUN.npz", help="save the run")
        add("--csv", metavar="FILE", help="write each episode's return and length")
        add("--q-csv", metavar="FILE", help="write the table")
    elif command == "solve":
        add("--method", default="value-iteration", help="value-iteration (the default) or policy-iteration")
    elif command == "score":
        add("--q-table", metavar="FILE", required=True, help=".npy or CSV, states by actions")
    elif command == "compare":
        add(
            "--method", action="append", default=[], help="once for each, with any settings of its own: sarsa:alpha=0.5"
        )
        add("--runs", default="100", metavar="N", help="seeds for each method (100)")
        add("--sweep", action="append", default=[], metavar="NAME=A,B", help="try each of these values")
        add("--metric", default="", help="return, length, greedy or rms")
        add("--csv", metavar="FILE", help="write the mean curves")
        add("--threads", metavar="N", help="every core, unless given; the result is the same")
        add("--screen", action="store_true", help="open the comparison on screen")
    elif command == "lesson":
        add("name", metavar="NAME", nargs="?", help="a built-in lesson or a lesson file")
    if command:
        add("--json", action="store_true", help="print one JSON object and nothing else")

    names = {"solve": ["gamma", "max_steps"], "score": ["max_steps"], "lesson": [], "list": []}.get(
        command, list(OPTIONS)
    )
    settings = parser.add_argument_group("settings (each world has defaults that learn it)")
    for option in map(OPTIONS.__getitem__, names):
        if option.kind is bool:
            settings.add_argument(option.flag, action="store_const", const=True, help=option.help)
        else:
            metavar = "|".join(option.choices) or ("N" if option.kind is int else "X")
            settings.add_argument(option.flag, metavar=metavar, help=option.help)

    display = parser.add_argument_group("display").add_argument
    display("--ascii", action="store_true", help="write ASCII only")
    display("--theme", metavar="dark|light", help="remembered for next time; light suits projectors")
    display("--no-mouse", action="store_true", help="leave the mouse to the terminal")
    if command in ("", "compare", "lesson"):
        display("--show-keys", action="store_true", help="show each key pressed, for an audience")
        display("--budget", metavar="KB", help="most kilobytes to write a second; 32 over SSH, 0 for no limit")
    return parser


_OPERANDS = {"": "[WORLD] ", "lesson": "[NAME] ", "list": "", "score": "WORLD --q-table FILE "}
