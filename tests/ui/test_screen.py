import re
from pathlib import Path
from xml.etree import ElementTree

import tdtui
from tdtui.learning.methods import METHODS
from tdtui.runs.storage import keeping
from tdtui.runs.storage.keeping import kept_work
from tdtui.ui.screens.helpview import PAGES
from tdtui.ui.state.config import remembered_theme
from tdtui.ui.state.slot import Slot
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.lookup import open_world
from tests.helpers import RIGHT, fingerprint, run_on, world_of
from tests.ui.direct import shown


def test_the_first_screen_shows_everything_at_80x24():
    with shown("windy", "taxi") as screen:
        for words in (
            "paused",
            "Windy",
            "Taxi",
            "episode 0",
            "Q-table",
            "Reach G",
            "first-steps",
            "(3,0)",
            "↑2",
            "? help",
        ):
            assert words in screen.text


def test_the_screen_gives_the_same_table_as_the_api_at_any_speed():
    with shown("windy", "taxi") as screen:
        screen.press(".", ".", "e")
        screen.settle()
        screen.press("space")
        screen.until("training")
        screen.press("+", "+", "space", "p", "escape", ",", "f")
        screen.until("Target reached")
        for slot in screen.stage.slots:
            assert fingerprint(slot.run) == fingerprint(tdtui.train(slot.run.world))
        screen.press("p", "f")
        screen.until("finished in 15 steps, at the goal, return -15 (optimum -15)")


def test_playback_can_be_paused_stepped_and_shows_a_loop():
    with shown(run_on("windy", table=[[1, 0, 0, 0]] * 70)) as screen:
        screen.press("p")
        assert "playing" in screen.text
        screen.press("space")
        screen.press(".")
        assert "paused" in screen.text and "reward -1" in screen.text
        screen.press("space")
        screen.until("loops")
        assert screen.run.steps == 0


def test_the_update_pane_shows_the_real_numbers_and_rewinds():
    with shown(
        run_on(
            "G = 10\nS..G",
            "q-learning",
            [[1, 2, 0, 0], [3, 4, 8, 1], [0] * 4, [0] * 4],
            alpha=0.5,
            gamma=0.9,
            epsilon=0,
        )
    ) as screen:
        screen.press(".")
        for words in (
            "took A = right (greedy)",
            "γ max Q(S',a)",
            "2 + 0.5 × [-1 + 0.9 × 8 − 2]",
            "target 6.2",
            "TD error 4.2",
            "2 → 4.1",
        ):
            assert words in screen.text
        screen.press(",")
        assert (screen.run.steps, screen.run.table[0, RIGHT]) == (0, 2)


def test_driving_the_taxi():
    with shown("taxi") as screen:
        screen.press("d", "i")
        assert "pick-up (your move)" in screen.text and "R = -10" in screen.text
        screen.press("up", "escape", "up")
        assert screen.run.steps == 2


def test_settings_change_while_it_runs_and_bad_ones_are_refused():
    with shown("cliff") as screen:
        screen.press("space", "o")
        screen.type("7")
        assert "alpha must be above 0" in screen.text
        screen.type("0.25")
        assert "training" in screen.text and screen.run.now["alpha"] == 0.25


def test_a_second_run_learns_beside_the_first_from_the_same_seed():
    with shown(run_on("cliff", seed=3)) as screen:
        screen.press("b", "f")
        screen.settle()
        assert [
            (slot.run.settings.method, slot.run.settings.seed, slot.run.episodes) for slot in screen.stage.slots
        ] == [("q-learning", 3, 500), ("sarsa", 3, 500)]
        screen.press("b")
        assert "Q-learning" not in screen.text


def test_the_cursor_is_shared_and_keys_choose_the_taxi_s_fare():
    with shown("taxi") as screen:
        screen.press("home", "j", "l", "]", "[", "[")
        assert "▶(1,1) B>G" in screen.text and "at B" in screen.text
        screen.press("tab", "end")
        assert "▶(4,4) T>B" in screen.text


def test_leaving_a_run_keeps_it():
    with shown("windy") as screen:
        screen.press("f")
        screen.settle()
        screen.press("w")
        screen.type("maze")
        assert screen.run.world.name == "maze"
        screen.press("O", "enter")
        assert (screen.run.world.name, screen.run.episodes) == ("windy", 500)


def test_work_that_cannot_be_written_stays_at_hand(monkeypatch):
    Path("file").touch()
    monkeypatch.setattr(keeping, "folders", lambda: [Path("file/kept")])
    with shown("windy") as screen:
        assert "Work cannot be kept" in screen.text
        screen.press(".", "r")
        screen.until("kept only until you quit")
        screen.press("O", "enter")
        assert screen.run.steps == 1
        screen.press("ctrl+c")
        assert not screen.session.quitting and "s saves it elsewhere" in screen.words
        screen.press("s", "enter", "q")
        assert screen.session.quitting and tdtui.load("windy-sarsa.npz").steps == 1


def test_editing_updates_the_exact_answer_and_saves_a_map():
    with shown("S.G\n...") as screen:
        screen.press("f")
        screen.settle()
        learned = screen.run.table.copy()
        screen.press("E", "right", "#")
        screen.until(lambda: re.search("optimum -4", screen.text))
        assert (screen.run.table == learned).all()
        screen.press("down", "H", "u", "]", "s")
        screen.type("mine")
        saved = open_world("mine.map").grid
        assert (saved.rows, saved.wind) == (("S#G", "..."), (0, 1, 0))
    assert "edited map" in kept_work()[0].description


def test_nothing_is_overwritten_without_asking():
    Path("run.npz").write_text("mine")
    with shown("windy") as screen:
        screen.press("s")
        screen.type("run.npz")
        screen.press("enter", "n")
        assert Path("run.npz").read_text() == "mine"
        screen.press("s")
        screen.type("run.npz")
        screen.press("y")
        assert tdtui.load("run.npz").world.name == "windy"


def test_the_screen_exports_as_svg_with_users_text_as_text():
    with shown("name = <b>[red]迷路\nS.G") as screen:
        assert "<b>[red]迷路" in screen.text
        screen.press("X")
        screen.type("screen")
        screen.type("shot.svg")
        assert "<b>[red]迷路" in "".join(ElementTree.parse("shot.svg").getroot().itertext())


def test_compare_recomputes_and_opens_a_seed():
    with shown("cliff") as screen:
        screen.press("C")
        screen.until("SARSA is ahead")
        screen.press("]")
        screen.until(lambda: "--alpha 0.6" in " ".join(screen.text.split()) and "compared" in screen.text)
        screen.press("enter")
        screen.type("42")
        screen.settle()
        assert fingerprint(screen.run) == fingerprint(tdtui.train("cliff", "sarsa", alpha=0.6, seed=42))


def test_a_long_comparison_shows_progress_and_cancels():
    with shown("taxi") as screen:
        screen.press("C", *"++++++")
        screen.until("of 20,000 runs")
        screen.press("escape")
        assert "cancelled" in screen.text


def test_every_world_overlay_chart_and_method_draws():
    pairs = [
        *((world, None) for world in (*WORLDS, "Blackjack-v1", "tests.environments:Corridor-v0")),
        *(("four-by-three", method) for method in METHODS),
    ]
    with shown("windy", ascii=True) as screen:
        for world, method in pairs:
            screen.stage.show_runs([Slot(tdtui.train(world, method, episodes=20), screen.session.wake)])
            screen.settle()
            for turn, keys in enumerate(["vc", "vt", "vc.", "vt", "vc", "vt", "vc.", "vt", "vc"]):
                screen.session.resize([(80, 24), (60, 18), (80, 24), (60, 18), (140, 40)][turn % 5])
                screen.press(*keys)
                assert "? help" in screen.text and screen.text.isascii()


def test_resizing_to_one_pane_and_to_too_small():
    with shown("windy", "taxi") as screen:
        screen.resize(60, 18)
        screen.until(lambda: "Q-table" not in screen.text)
        screen.press("tab", "tab")
        assert "Q-table" in screen.text
        screen.resize(40, 10)
        screen.until("too small")


def test_a_large_map_scrolls_with_the_cursor():
    with shown(run_on(world_of("\n".join(["S" + "." * 59, *["." * 60] * 58, "." * 59 + "G"])))) as screen:
        assert "rows 0-" in screen.text
        screen.press("end")
        assert "-59, columns" in screen.text and "(59,59)" in screen.text


def test_help_the_manual_the_palette_and_the_theme():
    with shown("windy") as screen:
        screen.press("?")
        assert "One step back" in screen.text
        for _ in PAGES[1:]:
            screen.press("right")
            screen.until(lambda: len(screen.text.split()) > 55)
        screen.press("escape", ":")
        screen.type("theme")
        assert screen.session.look.theme == remembered_theme() == "light"


def test_the_truth_stands_beside_the_estimates():
    table = [[5, 0, 0, 0], [0, 7, 0, 0], [0] * 4]
    with shown(run_on("S.G", "q-learning", table)) as screen:
        assert "loops" in screen.text
        screen.press("t")
        assert re.search(r"\(0,0\) +-3.0+ +-2.0+\*", screen.text) and "Q*" in screen.text
        screen.press("t")
        assert re.search(r"\(0,0\) +8.0+ +2.0+ ", screen.text)
        screen.press("t", *"VVV")
        assert "5.00!" in screen.text and "7.00*" in screen.text and "! 1 of these 2" in screen.text
