from contextlib import contextmanager

import pytest

from tdtui.lessons.lesson import ORDER, open_lesson
from tdtui.ui.screens.lesson import WITHDRAWN, LessonView
from tdtui.ui.session import SECTIONS
from tdtui.ui.toolkit.keys import keyed
from tests.lessons.helpers import at_once, rehearsed, written
from tests.ui.direct import shown

OWN = """
title = "[red]Mine"
[run.a]
map = "S..G"
alpha = 1
[[step]]
episode = 50
seconds = 0
say = "It takes {a.greedy_steps} steps, and finishes {a.finish_probability%} of the time."
"""


@contextmanager
def opened(lesson, turns=0):
    lesson = at_once(open_lesson(lesson)) if isinstance(lesson, str) else lesson
    with shown("windy", first_view=lambda shell: LessonView(shell, lesson)) as screen:
        screen.press(*["enter"] * turns)
        screen.settle()
        yield screen


def sees(screen, words):
    screen.until(lambda: " ".join(words.split()) in " ".join(screen.text.replace("│", " ").split()))


@pytest.mark.parametrize("name", ORDER)
def test_each_page_of_runs_says_at_80x24_what_its_json_does(name):
    commands = {command.name for section in SECTIONS for command in section.commands}
    with opened(name) as screen:
        for step, _, said in rehearsed(name):
            assert {text for text, ink in keyed(step.hint) if ink == "command"} <= commands
            if step.routes:
                sees(screen, said.text)
                assert screen.text.splitlines()[-3].startswith("╰"), "a hint covers the caption"
            screen.session.press("enter")
        sees(screen, "end of the lesson")


def test_an_answer_is_held_back_and_a_guess_is_marked():
    with opened("first-steps", 1) as screen:
        assert screen.run.steps == 0 and "-0.5" not in screen.text
        screen.press(*"-0.57", "backspace", "enter")
        sees(screen, "You said -0.5: correct.")
        assert screen.run.steps == 1 and "2 of 7" in screen.text
        screen.press("pageup", "2", "space")
        sees(screen, "You said 2, and it is -0.5.")


def test_taking_the_step_by_hand_gives_the_answer():
    with opened("first-steps", 1) as screen:
        screen.press(".")
        sees(screen, "half way from 0 to there is -0.5")
        assert "changed" not in screen.text.splitlines()[-3]


def test_words_go_when_they_stop_being_true_and_come_back():
    with opened("cliff", 1) as screen:
        sees(screen, "hug the edge")
        screen.press(".")
        screen.settle()
        sees(screen, "hug the edge")
        screen.press("r")
        sees(screen, WITHDRAWN)
        assert "hug the edge" not in screen.words
        screen.press("R")
        sees(screen, "hug the edge")


def test_words_go_with_another_method_or_map():
    with opened("cliff", 1) as screen:
        screen.press("m")
        screen.type("expected-sarsa")
        sees(screen, WITHDRAWN)
        screen.press("R")
        screen.settle()
        screen.press("E", "up", "up", "right", "#", "escape")
        sees(screen, WITHDRAWN)


def test_closing_a_run_credits_no_other():
    with opened("cliff", 2) as screen:
        screen.press("x", "b")
        screen.settle()
        sees(screen, "there is: 13 steps. SARSA's takes 17 steps")


def test_a_comparison_that_is_changed_is_judged_again():
    with opened("cliff", 3) as screen:
        sees(screen, "SARSA does.")
        screen.session.page.inner.set("epsilon", 0)
        sees(screen, WITHDRAWN)


def test_without_claims_the_numbers_follow_and_the_words_are_doubted():
    with opened(written(OWN)) as screen:
        sees(screen, "It takes 3 steps")
        assert "[red]Mine" in screen.text and "may no longer hold" not in screen.text
        screen.press("r")
        sees(screen, "an endless loop of steps, and finishes 0% of the time")
        assert "may no longer hold" in screen.text


@pytest.mark.parametrize("command", ["One step forward", "Reset the run", "Edit the map", "Train or pause"])
def test_a_command_from_the_palette_stops_the_script(command):
    lesson = written(OWN.replace("seconds = 0", "seconds = 600"))
    with shown("windy") as screen:
        screen.session.show_view(LessonView(screen.session, lesson))
        screen.press(":")
        assert screen.stage.scripted
        screen.type(command)
        assert not screen.stage.scripted and not screen.stage.running


def test_a_quoted_point_is_on_the_chart():
    compare = '[compare.c]\nworld = "cliff"\nmethods = ["sarsa"]\nepisodes = 300\nruns = 2\nepsilon = 0.1\n'
    sweep = "sweep = { alpha = [0.2, 0.3, 0.4, 0.5, 0.6, 1.0] }\n"
    with opened(written(f'{compare}{sweep}[[step]]\nlate = true\nsay = "Down to {{c.late alpha=1}}."')) as screen:
        sees(screen, "◆ quoted")
        assert "off the chart" not in screen.text and screen.text.count("◆") == 2


def test_the_trip_s_arrows_run_from_each_prediction_to_its_target():
    with opened("driving-home", 4) as screen:
        sees(screen, "Home.")
        rows = screen.text.splitlines()
        actual, forty, thirty_five = (next(row for row in rows if mark in row) for mark in ("actual", " 40 ", " 35 "))
        assert (actual[:40].count("▲"), actual[40:].count("▲")) == (4, 1)
        assert (forty[40:].count("▲"), thirty_five[40:].count("▼"), thirty_five[:40].count("▼")) == (2, 1, 0)
        assert "+13 +3 +8 +3 0" in screen.words and "+10 -5 +5 +3 0" in screen.words
