"""The commands that open the screen."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from tdtui import api
from tdtui.base.errors import InputError, unknown
from tdtui.base.files import user_path
from tdtui.base.option import Option
from tdtui.cli.arguments import env_args, given_settings, named_run
from tdtui.cli.commands.compare import named_experiment
from tdtui.cli.parser import COMMANDS
from tdtui.learning.settings import checked
from tdtui.runs.run import Run
from tdtui.runs.storage.keeping import kept_work
from tdtui.runs.storage.loading import load_run
from tdtui.worlds.catalog import WORLDS

if TYPE_CHECKING:
    from tdtui.ui.screens.view import Shell, View

BUDGET = Option("budget", float, "", 0, 1_000_000)


def run(command: str, arguments: Namespace) -> None:
    if command:
        _lesson_or_comparison(command, arguments)
    else:
        _playground(arguments)


def _usual_runs(given: dict[str, Any]) -> list[Run]:
    return [api.new_run(name, given) for name in ("windy", "taxi")]


def _playground(arguments: Namespace) -> None:
    given = given_settings(arguments) | checked({"method": arguments.method})
    if arguments.resume:
        if arguments.world or given or arguments.q_table:
            raise InputError("--resume takes no world or settings: it brings back the work as it was")
        if not (kept := kept_work()):
            raise InputError("there is no work to resume yet")
        runs = [load_run(path, arguments.env, env_args(arguments)) for path in kept[0].paths]
    elif arguments.world is None:
        if arguments.q_table or arguments.env_arg or arguments.env:
            raise InputError("name the world too, as in: tdtui taxi --q-table q.npy")
        runs = _usual_runs(given)
    else:
        _check_for_misspelt_command(arguments.world)
        opened, more = named_run(arguments)
        if more is not None:
            opened.change(opened.settings.changed({"episodes": opened.episodes + more}))
        runs = [opened]
    _launch(arguments, runs, None, "tdtui train")


def _check_for_misspelt_command(word: str) -> None:
    nearest = get_close_matches(word, [*COMMANDS, *WORLDS], n=1, cutoff=0.75)
    if nearest and nearest[0] in COMMANDS and word.isalpha() and not user_path(word).exists():
        raise unknown("command", word, COMMANDS)


def _lesson_or_comparison(command: str, arguments: Namespace) -> None:
    if command == "lesson":
        from tdtui.lessons.lesson import open_lesson
        from tdtui.ui.screens.lesson import LessonView

        lesson = open_lesson(arguments.name)
        _launch(arguments, _usual_runs({}), lambda shell: LessonView(shell, lesson), "tdtui lesson NAME --json")
    else:
        from tdtui.ui.screens.compare import Compare

        if arguments.json or arguments.csv:
            raise InputError("--screen does not go with --json or --csv: export from the screen with s")
        experiment = named_experiment(arguments)
        experiment.arms(), experiment.measure()
        _launch(
            arguments, [api.new_run(experiment.world, {})], lambda shell: Compare(shell, experiment), "tdtui compare"
        )


def _launch(arguments: Namespace, runs: list[Run], first_view: "Callable[[Shell], View] | None", instead: str) -> None:
    budget = None if arguments.budget is None else BUDGET.check(arguments.budget)
    if os.name != "posix":
        raise InputError(f"the screen runs on Linux, macOS and WSL. Here, use {instead}")
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(f"the screen needs a terminal. Over SSH, use ssh -t; or work without one: {instead}")

    from tdtui.ui.launch import launch

    launch(runs, first_view, arguments.ascii, arguments.theme, not arguments.no_mouse, arguments.show_keys, budget)
