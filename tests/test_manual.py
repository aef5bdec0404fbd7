"""The manual's examples run, and it names everything there is."""

import re
import shlex
from pathlib import Path

import pytest

from tdtui.cli.main import main
from tdtui.learning import rules
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS
from tdtui.lessons.figures import RESULT_FIGURES, RUN_FIGURES
from tdtui.lessons.lesson import ORDER, open_lesson
from tdtui.lessons.player import perform
from tdtui.ui.screens.helpview import MANUAL, PAGES
from tdtui.worlds import catalog, files
from tdtui.worlds.catalog import WORLDS
from tests import manual_tables
from tests.helpers import cli_json


def page(name):
    return (MANUAL / f"{name}.md").read_text(encoding="utf-8")


def examples(name, language=""):
    return [text for kind, text in re.findall(r"```(\w*)\n(.*?)```", page(name), re.DOTALL) if kind == language]


def example(name, language=""):
    return examples(name, language)[0]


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


def test_the_tables_of_methods_and_settings_are_current():
    assert page("methods") == manual_tables.renewed(page("methods"))


def test_the_example_of_a_rule(capsys):
    Path("my_rule.py").write_text(example("extending", "python"))
    assert cli_json(capsys, "train", "cliff", "--method", "my_rule.py")["finish_probability"] == 1


def test_the_example_of_a_built_in_method(capsys):
    try:
        exec(examples("extending", "python")[1], dict(vars(rules)))
        assert cli_json(capsys, "train", "cliff", "--method", "sarsa-max-mix")["finish_probability"] == 1
    finally:
        del METHODS["sarsa-max-mix"]


def test_the_example_of_a_built_in_world(capsys, monkeypatch):
    Path("bridge.map").write_text(example("extending", "text"))
    entry = eval(examples("extending", "python")[2], vars(catalog))
    monkeypatch.setitem(WORLDS, entry.name, entry)
    monkeypatch.setattr(files, "BUILT_IN", Path.cwd())
    built_in, from_file = (cli_json(capsys, "solve", name) for name in ("bridge", "bridge.map"))
    assert built_in["optimal_return"] == from_file["optimal_return"] < 0


def test_the_help_shows_every_page():
    assert {path.stem for path in MANUAL.glob("*.md")} == set(PAGES[1:])
