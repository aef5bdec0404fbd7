"""tdtui lesson"""

from argparse import Namespace
from collections.abc import Mapping

from tdtui.cli.headless import Output


def run(arguments: Namespace) -> Output:
    from tdtui.lessons.lesson import built_in, open_lesson
    from tdtui.lessons.player import perform

    if not arguments.name:
        return lambda: {"lessons": built_in()}, lambda _: of_lessons(built_in())
    figures = perform(open_lesson(arguments.name))
    return lambda: figures, lambda _: ""


def of_lessons(lessons: Mapping[str, str]) -> str:
    return "\n".join(
        ["Open one with: tdtui lesson NAME", "", *(f"  {name:<14}{summary}" for name, summary in lessons.items())]
    )
