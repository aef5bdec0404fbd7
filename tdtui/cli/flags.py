"""The groups of arguments that commands share. Nothing slow is imported here, so that --help answers at once."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterable

from tdtui.learning.settings import OPTIONS

WORLD = "a built-in name, a Gymnasium id, a map, an MDP file, FILE.py[:Class] or a saved run"
WORLD_OPTIONS = ("set", "env_arg", "mask", "bins")


def add_world(parser: ArgumentParser, optional: bool = False) -> None:
    """What `arguments.named_world` reads."""
    parser.add_argument("world", metavar="WORLD", nargs="?" if optional else None, help=WORLD)
    add = parser.add_argument_group("world").add_argument
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of the map or MDP file: slip=0.2")
    add("--env-arg", action="append", default=[], metavar="KEY=VALUE", help="passed to the environment")
    add("--mask", action="store_true", help='take only the actions that info["action_mask"] allows')
    add("--bins", metavar="N[,N...]", help="cut each number of a continuous observation into N ranges")


def add_run(parser: ArgumentParser, optional: bool = False) -> None:
    """What `arguments.named_run` reads."""
    add_world(parser, optional)
    parser.add_argument("--method", help="a name from tdtui list, or FILE.py with a rule of your own")
    parser.add_argument("--q-table", metavar="FILE", help="start from this table")
    parser.add_argument("--env", metavar="WORLD", help="the environment of a saved run that learned your own")
    add_settings(parser)


def add_settings(parser: ArgumentParser, names: Iterable[str] = OPTIONS) -> None:
    """What `arguments.given_settings` reads."""
    add = parser.add_argument_group("settings (each world has defaults that learn it)").add_argument
    for option in (OPTIONS[name] for name in names):
        choices = [*option.choices, "FILE"] if option.name == "policy" else option.choices
        if option.kind is bool:
            add(option.flag, action="store_const", const=True, help=option.help.replace("%", "%%"))
        else:
            add(
                option.flag,
                metavar="|".join(choices) or ("N" if option.kind is int else "X"),
                help=option.help.replace("%", "%%"),
            )


def add_output(parser: ArgumentParser, plot: bool = False) -> None:
    """A command that takes --plot gives an `Output` with a `plot`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
    if plot:
        parser.add_argument(
            "--plot", metavar="FILE", help="write a figure: .png, .svg or .pdf; for a run, .gif plays it"
        )


def add_screen(parser: ArgumentParser) -> None:
    """What `screen.open_screen` reads."""
    add = parser.add_argument_group("screen").add_argument
    add("--show-keys", action="store_true", help="show each key pressed, for an audience")
    add("--budget", metavar="KB", help="most kilobytes to write a second; 32 over SSH, 0 for no limit")
    add("--record", metavar="FILE", help="record the screen, for asciinema to play")


def add_display(parser: ArgumentParser) -> None:
    """These go before a command or after it, so neither place may set a default over the other's value."""
    add = parser.add_argument_group("display", argument_default=SUPPRESS).add_argument
    add("--ascii", action="store_true", help="write ASCII only")
    add("--theme", metavar="dark|light", help="remembered for next time; light suits projectors")
    add("--no-mouse", action="store_true", help="leave the mouse to the terminal")
