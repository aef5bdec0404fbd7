"""The manual's examples run, and it names everything there is."""

import re
import shlex
from pathlib import Path

import pytest

from tdtui.cli.main import main
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS
from tdtui.lessons.figures import RESULT_FIGURES, RUN_FIGURES
from tdtui.lessons.lesson import ORDER, open_lesson
from tdtui.lessons.player import perform
from tdtui.ui.screens.helpview import MANUAL, PAGES
from tdtui.worlds.catalog import WORLDS


def page(name):
    return (MANUAL / f"{name}.md").read_text(encoding="utf-8")


def example(name, language=""):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def test_the_python_example(capsys):
    exec(example("python", "python"), {})
    assert "SARSA is ahead" in capsys.readouterr().out


def test_the_lesson_example():
    Path("mine.toml").write_text(example("lessons", "toml"))
    assert perform(open_lesson("mine.toml"))["steps"][0]["caption"].startswith("SARSA takes 17 steps")


@pytest.mark.parametrize("line", example("compare").splitlines())
def test_the_compare_examples(line):
    assert main(shlex.split(line)[1:]) == 0


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("methods", [*METHODS, *(option.flag[2:] for option in OPTIONS.values())]),
        ("worlds", WORLDS),
        ("lessons", [*ORDER, *RUN_FIGURES, *RESULT_FIGURES]),
    ],
)
def test_everything_is_named(name, words):
    assert [word for word in words if not re.search(rf"`(--)?{word}[` ]", page(name))] == []


def test_the_help_shows_every_page():
    assert {path.stem for path in MANUAL.glob("*.md")} == set(PAGES[1:])
