import re
from pathlib import Path

import pytest

from tdtui import InputError
from tdtui.lessons.lesson import ORDER, open_lesson
from tdtui.lessons.player import perform
from tdtui.ui.screens.lesson import LessonView
from tests.ui.pilot import screen_of


def figures(name):
    return {key: value for step in perform(open_lesson(name))["steps"] for key, value in step["figures"].items()}


@pytest.mark.parametrize("name", ORDER)
async def test_a_lesson_runs_to_its_end_at_80x24_with_the_figures_of_its_json(name):
    lesson = open_lesson(name)
    for step in lesson.steps:
        object.__setattr__(step, "seconds", 0.05)
        object.__setattr__(step, "play", False)
    async with screen_of("windy", first_view=lambda shell: LessonView(shell, lesson)) as screen:
        for step in perform(lesson)["steps"]:
            await screen.until(
                lambda caption=step["caption"]: caption in " ".join(screen.text.replace("│", " ").split())
            )
            await screen.press("pagedown")
        assert "end of the lesson" in screen.text
        await screen.press("pageup")
        assert f"{len(lesson.steps) - 1} of {len(lesson.steps)}" in screen.text


def test_what_the_captions_claim_is_what_happens():
    home, ab, taxi = figures("driving-home"), figures("ab"), figures("taxi")
    assert (home["mc.errors"], home["td.errors"], home["td.error_sums"]) == (
        [13, 3, 8, 3, 0],
        [10, -5, 5, 3, 0],
        [13, 3, 8, 3, 0],
    )
    assert [ab["mc.v A"], ab["td.v A"], ab["td.fitted A"], ab["td.v B"]] == pytest.approx([0, 0.75, 0.75, 0.75])
    assert taxi["sarsa.sample_return 100"] > taxi["sarsa.optimal_return"] and taxi["q.failing_starts"] > 0
    windy, cliff = figures("windy"), figures("cliff")
    assert (round(windy["patient.mean_length 2000"]), windy["patient.greedy_steps"]) == (17, 15) and windy[
        "mc.timed_out"
    ] > 0
    assert (cliff["q.greedy_steps"], cliff["sarsa.greedy_steps"]) == (13, 17)
    assert (figures("n-step")["figure.n"], figures("traces")["walk.lambda"]) == (4, 0.8)


OWN = '''
title = "[red]Mine"
[run.a]
map = """
S..G
"""
alpha = 1
[[step]]
episode = 50
say = "It takes {a.greedy_steps} steps, and finishes {a.finish_probability%} of the time."
'''


def test_a_lecturer_s_own_lesson():
    Path("mine.toml").write_bytes(b"\xef\xbb\xbf" + OWN.replace("\n", "\r\n").encode())
    assert (
        perform(open_lesson("mine.toml"))["steps"][0]["caption"] == "It takes 3 steps, and finishes 100% of the time."
    )


async def test_taking_over_changes_the_caption():
    Path("mine.toml").write_text(OWN)
    async with screen_of("windy", first_view=lambda shell: LessonView(shell, open_lesson("mine.toml"))) as screen:
        await screen.until("It takes 3 steps")
        assert "[red]Mine" in screen.text
        await screen.press("r")
        await screen.until("finishes 0% of the time")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{a.greedy_steps}", "{a.__class__}", "step 1: unknown figure"),
        ("{a.greedy_steps}", "{b.steps}", "does not show"),
        ('map = """\nS..G\n"""', 'world = "os:system"', "built-in worlds and map files only"),
        ("alpha = 1", "alpah = 1", "run.a: unknown setting 'alpah'. Did you mean alpha"),
        ("episode = 50", "episode = fifty", "line 9"),
        ("episode = 50", "overlay = 3", "overlay must be"),
        ("[[step]]", "[step]", "step must be a list"),
    ],
)
def test_a_faulty_lesson_is_refused_with_its_place(old, new, message):
    Path("mine.toml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=re.escape(message)):
        open_lesson("mine.toml")
