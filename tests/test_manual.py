"""The manual does what it says, leads where it points, and names only what there is."""

import re
import shlex
from pathlib import Path

import pytest

from tdtui.cli.parser import make_parser, parse
from tdtui.learning import rules
from tdtui.learning.methods import METHODS
from tdtui.lessons.figures import RESULT_FIGURES, RUN_FIGURES
from tdtui.lessons.lesson import ORDER
from tdtui.ui.screens import helpview
from tdtui.worlds import catalog, files
from tdtui.worlds.catalog import WORLDS
from tests import manual_tables
from tests.helpers import cli_json
from tests.manual_reader import MANUAL, PAGES, Reader, blocks_of, commands_in_prose, links_of, prose_of, text_of


def given(name):
    return next(block.text for block in blocks_of("extending") if block.file == name)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_a_reader_gets_what_the_page_says(page):
    Reader().read(page)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        assert (PAGES[page].parent / name).exists(), link
        assert not anchor or anchor in anchors_of(Path(name).stem or page), link


def test_commands_within_sentences_are_well_formed():
    commands = [command for page in PAGES for command in commands_in_prose(page) if "--help" not in command]
    assert commands
    for command in commands:
        parse(shlex.split(command)[1:])


def test_every_page_and_picture_can_be_found():
    pages = {path.stem for path in MANUAL.glob("*.md")}
    assert pages == set(helpview.PAGES[1:]) == set(re.findall(r"(?m)^\| \[.*/(\w+)\.md\)", text_of("README")))
    shown = {link for page in pages for link in links_of(page) if link.endswith(".svg")}
    assert shown == {path.name for path in MANUAL.glob("*.svg")}


def test_the_options_in_the_manual_exist():
    real = {flag for parser in make_parser()[1].values() for flag in parser._option_string_actions} - {"-h", "--help"}
    text = "".join(text_of(page) for page in PAGES if page != "changelog")
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text)) - real <= {"--help", "--version"}


def test_every_figure_of_a_lesson_is_named():
    assert [
        word for word in (*RUN_FIGURES, *RESULT_FIGURES) if not re.search(rf"`{word}[` ]", text_of("lessons"))
    ] == []


def test_the_lessons_that_the_methods_point_to_exist():
    named = re.findall(r"`(.*?)`", "".join(re.findall(r"See the lesson.*", text_of("methods"))))
    assert named and set(named) <= set(ORDER)


def test_the_counts_and_tables_are_current():
    assert f"{len(ORDER)} lessons" in text_of("README") and f"{len(METHODS)} methods" in text_of("README")
    assert text_of("methods") == manual_tables.renewed(text_of("methods"))


def test_the_example_of_a_built_in_method(capsys):
    try:
        exec(given("tdtui/learning/rules.py"), dict(vars(rules)))
        assert cli_json(capsys, "train", "cliff", "--method", "sarsa-max-mix")["finish_probability"] == 1
    finally:
        del METHODS["sarsa-max-mix"]


def test_the_example_of_a_built_in_world(capsys, monkeypatch):
    Path("bridge.map").write_text(given("bridge.map"))
    entry = eval(given("tdtui/worlds/catalog.py"), vars(catalog))
    monkeypatch.setitem(WORLDS, entry.name, entry)
    monkeypatch.setattr(files, "BUILT_IN", Path.cwd())
    built_in, from_file = (cli_json(capsys, "solve", name) for name in ("bridge", "bridge.map"))
    assert built_in["optimal_return"] == from_file["optimal_return"] < 0
