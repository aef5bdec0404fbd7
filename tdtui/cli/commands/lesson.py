"""List the lessons, or open one."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from tdtui.base.errors import InputError
from tdtui.base.text import counted, printable
from tdtui.cli import flags
from tdtui.cli.output import Output, entries

if TYPE_CHECKING:
    from tdtui.lessons.player import Shown
    from tdtui.lessons.script import Lesson

EXAMPLES = (
    "tdtui lesson first-steps",
    "tdtui lesson",
    "tdtui lesson ab --json",
    "tdtui lesson road-trip --plot slides.pdf",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a built-in lesson or a lesson file")
    flags.add_output(parser)
    parser.add_argument("--plot", metavar="FILE", help="draw each page: one .pdf, or numbered .png or .svg files")
    flags.add_screen(parser)


def run(arguments: Namespace) -> Output:
    from tdtui.figures.film import check_plot
    from tdtui.lessons.lesson import built_in, open_lesson
    from tdtui.lessons.player import as_json, rehearse

    if arguments.name is None:
        if arguments.plot:
            raise InputError("--plot needs a lesson to draw, as in: tdtui lesson cliff --plot cliff.pdf")
        return Output(lambda: {"lessons": built_in()}, lambda _: of_lessons(built_in()))
    lesson = open_lesson(arguments.name)
    if arguments.plot:
        check_plot(arguments.plot)
    elif not arguments.json:
        from tdtui.cli.screen import open_screen, usual_runs
        from tdtui.ui.screens.lesson import LessonView

        open_screen(arguments, usual_runs({}), lambda shell: LessonView(shell, lesson), "tdtui lesson NAME --json")
    steps, files = rehearse(lesson), list[Path]()
    return Output(
        lambda: as_json(lesson, steps),
        lambda _: _drawn(lesson, len(steps), files),
        lambda path: files.extend(_plot(path, lesson, steps)),
    )


def of_lessons(lessons: Mapping[str, str]) -> str:
    return "\n".join(["Open one with: tdtui lesson NAME", "", *entries(lessons)])


def _plot(path: str, lesson: "Lesson", steps: "list[Shown]") -> list[Path]:
    from tdtui.figures.sheets import write_pages
    from tdtui.figures.slides import slides_of

    return write_pages(path, slides_of(lesson, steps))


def _drawn(lesson: "Lesson", count: int, files: list[Path]) -> str:
    where = str(files[0]) if len(files) == 1 else f"{files[0]} to {files[-1]}"
    return printable(f"{lesson.title}: {counted(count, 'slide')} in {where}")
