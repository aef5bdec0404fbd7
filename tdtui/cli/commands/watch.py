"""Open the playground on your own TD program as it runs."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import replace
from typing import NoReturn

from tdtui.base.stopping import tidying
from tdtui.cli import flags
from tdtui.cli.commands.check import add_program_flags

EXAMPLES = ("tdtui watch my_sarsa.py", "tdtui watch my_sarsa.py --expect sarsa")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("program", metavar="PROGRAM", help="a .py or .ipynb file. It is run: this is no sandbox")
    add_program_flags(parser)
    flags.add_screen(parser)


def run(arguments: Namespace) -> NoReturn:
    from tdtui.checking.marking import job_for, require_program
    from tdtui.checking.process import Child

    require_program(arguments.program)
    job = job_for(arguments.program, arguments.expect, arguments.table, tuple(arguments.passed), seed=arguments.seed)
    with closing(Child(replace(job, streams=True))) as child, tidying(child.kill):
        if sys.stderr.isatty():
            print("Running the program ahead, to learn its rule...", file=sys.stderr)
        from tdtui.checking.showing.stream import Stream
        from tdtui.checking.showing.watched_run import WatchedRun
        from tdtui.cli.screen import open_screen

        open_screen(arguments, [WatchedRun(Stream(job, child))], None, "tdtui check")
