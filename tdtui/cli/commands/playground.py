"""Watch a method learn, one update at a time. The word playground may be left out."""

from argparse import ArgumentParser, Namespace
from typing import NoReturn

from tdtui.base.errors import InputError
from tdtui.cli import flags

EXAMPLES = (
    "tdtui cliff --method sarsa",
    "tdtui",
    "tdtui lake --alpha 0.1 --theme light",
    "tdtui --resume",
)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_run(parser, optional=True)
    parser.add_argument("--resume", action="store_true", help="bring back the work that was last left")
    flags.add_screen(parser)


def run(arguments: Namespace) -> NoReturn:
    from tdtui.cli.arguments import env_args, given_settings, named_run
    from tdtui.cli.screen import open_screen, usual_runs
    from tdtui.learning.settings import checked
    from tdtui.runs.storage.keeping import kept_work, open_run

    given = given_settings(arguments) | checked({"method": arguments.method})
    if arguments.resume:
        if arguments.world or given or arguments.q_table:
            raise InputError("--resume takes no world or settings: it brings back the work as it was")
        if not (kept := kept_work()):
            raise InputError("there is no work to resume yet")
        runs = [open_run(path, arguments.env, env_args(arguments)) for path in kept[0].paths]
    elif arguments.world is None:
        if arguments.q_table or arguments.env_arg or arguments.env:
            raise InputError("name the world too, as in: tdtui taxi --q-table q.npy")
        runs = usual_runs(given)
    else:
        opened, more = named_run(arguments)
        if more is not None:
            opened.change(opened.settings.changed({"episodes": opened.episodes + more}))
        runs = [opened]
    open_screen(arguments, runs, None, "tdtui train")
