"""List the lessons, or open one."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from tdtui.cli import flags
from tdtui.cli.output import Output, entries

EXAMPLES = ("tdtui lesson cliff", "tdtui lesson", "tdtui lesson ab --json")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a built-in lesson or a lesson file")
    flags.add_output(parser)
    flags.add_screen(parser)


def run(arguments: Namespace) -> Output:
    from tdtui.lessons.lesson import built_in, open_lesson
    from tdtui.lessons.player import perform

    if not arguments.name:
        return Output(lambda: {"lessons": built_in()}, lambda _: of_lessons(built_in()))
    lesson = open_lesson(arguments.name)
    if not arguments.json:
        from tdtui.cli.screen import open_screen, usual_runs
        from tdtui.ui.screens.lesson import LessonView

        open_screen(arguments, usual_runs({}), lambda shell: LessonView(shell, lesson), "tdtui lesson NAME --json")
    return Output(lambda: perform(lesson), lambda _: "")


def of_lessons(lessons: Mapping[str, str]) -> str:
    return "\n".join(["Open one with: tdtui lesson NAME", "", *entries(lessons)])
