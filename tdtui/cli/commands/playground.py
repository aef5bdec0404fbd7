"""Watch a method learn, one update at a time. The word playground may be left out."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, NoReturn

from tdtui.base.errors import InputError
from tdtui.cli import flags

if TYPE_CHECKING:
    from tdtui.runs.run import Run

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
    from tdtui.cli.arguments import given_settings, named_method, named_run
    from tdtui.cli.screen import open_screen, usual_runs

    if arguments.resume:
        if arguments.world or given_settings(arguments) or arguments.q_table:
            raise InputError("--resume takes no world or settings: it brings back the work as it was")
        runs = _resumed(arguments)
    elif arguments.world is None:
        if any(getattr(arguments, name) for name in ("q_table", "env", *flags.WORLD_OPTIONS)):
            raise InputError("name the world too, as in: tdtui taxi --q-table q.npy")
        runs = usual_runs(given_settings(arguments) | {"method": named_method(arguments)})
    else:
        runs = [named_run(arguments)]
    open_screen(arguments, runs, None, "tdtui train")


def _resumed(arguments: Namespace) -> list[Run]:
    """Of two runs side by side, only one may need the environment or the rule that is named again."""
    from tdtui.cli.arguments import named_env, named_method
    from tdtui.runs.storage.keeping import kept_work, open_run

    if not (kept := kept_work()):
        raise InputError("there is no work to resume yet")
    env, method, runs = named_env(arguments), named_method(arguments), []
    if method and not method.own:
        raise InputError("--resume takes --method only to name your own rule again")
    for path in kept[0].paths:
        run = open_run(path)
        needs = None if run.world.can_open else env, method if run.settings.algorithm.own else None
        runs.append(open_run(path, *needs) if any(needs) else run)
    return runs
