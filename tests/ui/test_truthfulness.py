"""What the screen says is what a student takes it to mean."""

import re
from pathlib import Path

import pytest

import tdtui
from tdtui.lessons.lesson import open_lesson
from tdtui.runs.storage.keeping import kept_work
from tdtui.ui.screens.lesson import LessonView
from tests.helpers import fingerprint, run_on
from tests.ui.direct import shown


@pytest.mark.parametrize("keys", [["left"], ["down", "left", "left"], [*["down"] * 2, "MOVES"]], ids=str)
def test_undo_brings_back_the_whole_run(keys):
    with shown(tdtui.train("windy", episodes=50)) as screen:
        before = fingerprint(screen.run)
        screen.press("E", "m")
        if "MOVES" in keys:
            form = screen.session.views[-1]
            form.selected, keys = [field.option.name for field in form.fields()].index("moves"), ["left"]
        screen.press(*keys, "escape")
        assert screen.run.table.size < 280 and screen.run.table.any()
        screen.press(*"u" * keys.count("left"))
        assert fingerprint(screen.run) == before
        screen.press("e")
        screen.settle()
        assert screen.run.episodes == 51


def test_undo_keeps_what_was_learned_since_the_edit():
    with shown(run_on("S..\n..G", episodes=30)) as screen:
        screen.press("E", "right", "#", "f")
        screen.settle()
        screen.press("u")
        assert screen.run.episodes == 0 and "is kept" in screen.words
    assert 30 in [tdtui.load(kept.paths[0]).episodes for kept in kept_work()]


def test_two_runs_keep_their_letters_show_what_differs_and_are_compared_as_they_are():
    with shown(*(run_on("cliff", "sarsa", alpha=alpha, episodes=20) for alpha in (0.1, 0.5))) as screen:
        for _ in range(2):
            screen.press("x")
            screen.until(
                lambda: re.search(r"A .*SARSA α=0.1 .* B .*SARSA α=0.5 ", screen.text) and "A α=0.1" in screen.text
            )
        screen.press("C")
        assert screen.session.page.runner.arms == [slot.run.settings for slot in screen.stage.slots]
        screen.settle()
        screen.press("escape", "x", "b", "b")
        assert re.search(r"A .*Q-learning.* B .*SARSA", screen.text.splitlines()[1])


def test_batch_is_compared_as_batch():
    with shown(run_on("random-walk", "td0", batch=True, episodes=5)) as screen:
        screen.press("C")
        assert [arm.batch for arm in screen.session.page.runner.arms] == [True, True]


def test_a_caption_never_credits_the_wrong_run():
    runs = '[run.a]\nmap = "S.G"\nepisodes = 9\n[run.b]\nmap = "S...G"\nepisodes = 9\n'
    step = '[[step]]\nshow = ["a", "b"]\nsay = "First {a.optimal_return}, second {b.optimal_return}."'
    Path("two.toml").write_text(f'title = "Two"\n{runs}{step}')
    with shown("windy", first_view=lambda shell: LessonView(shell, open_lesson("two.toml"))) as screen:
        screen.press("x", "b")
        screen.settle()
        assert "First -2, second -4." in screen.text


def test_a_planner_shows_the_values_that_it_read_and_arrows_from_those_it_has():
    with shown(run_on("small-grid", "policy-evaluation")) as screen:
        screen.press(*"...", "home", "right", "right")
        slot = screen.stage.slot
        # Figure 4.1: after three sweeps the top row is -2.4, -2.9, -3.0; the sweep read -1.75, -2, -2.
        assert re.search(r"-1.75 +-2.94 +-2.00", screen.text) and "as before this sweep" in screen.text
        assert re.search(r"\(0,1\) +-2.4\d* +-1.75", screen.text)
        slot.overlay, slot.cursor = "policy", None
        screen.press("escape", "z")
        assert re.search("↓←|←↓", next(line for line in screen.text.splitlines() if "←" in line).rstrip(" ┃")[-3:])


@pytest.mark.parametrize(
    ("row", "score", "ending"),
    [
        ([0, 1, 0, 0], "goal 100%", "finished in 2 steps, at the goal"),
        ([0, 0, 1, 0], "hole 100%", "finished in 1 step, in a hole"),
        ([1, 0, 0, 0], "greedy loops", "episode loops"),
    ],
)
def test_it_says_how_episodes_end(row, score, ending):
    with shown(run_on("S.G\nH..", table=[row] * 6)) as screen:
        assert score in screen.text and "10,000" not in screen.text.splitlines()[11]
        screen.press("p", "f")
        screen.until(ending)


def test_nothing_is_called_off_the_chart_that_is_on_it():
    with shown(tdtui.train("lake")) as screen:
        assert "mean of 400 episodes" in screen.text
        assert screen.text.count("▲") != 1, "it is in the legend alone"
    with shown(tdtui.train("windy")) as screen:
        assert "▼ off the chart" in screen.text and screen.text.count("▼") > 1


def test_a_narrow_title_names_the_method():
    with shown(run_on("max-bias", "double-q")) as screen:
        screen.press(".")
        assert "Double Q" in screen.text.splitlines()[1]


def test_a_sampled_score_has_its_margin():
    with shown(tdtui.train("tests.environments:Corridor-v0", env_args={"slip": 0.3}, episodes=50), "windy") as screen:
        assert re.search(r"greedy \S+ ± \S+ sampled", screen.text)


def test_the_map_is_exported_as_a_picture():
    with shown(tdtui.train("four-by-three", episodes=50)) as screen:
        screen.press("X")
        screen.type("picture")
        screen.press("enter")
        assert Path("four-by-three-q-learning-policy.png").read_bytes().startswith(b"\x89PNG")


def test_a_greedy_episode_is_exported_as_a_gif():
    with shown(run_on("S.G", table=[[0, 1, 0, 0]] * 3)) as screen:
        screen.press("X")
        screen.type("gif")
        screen.type("walk.gif")
        assert Path("walk.gif").read_bytes().startswith(b"GIF8")
