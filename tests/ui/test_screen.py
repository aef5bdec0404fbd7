import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tdtui
from tdtui.learning.methods import METHODS
from tdtui.runs.storage.keeping import kept_work
from tdtui.ui.screens.helpview import PAGES
from tdtui.ui.state.keeper import remembered_theme
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.mapfile import read_map
from tests.helpers import RIGHT, fingerprint, run_on, world_of
from tests.ui.pilot import screen_of


async def test_the_first_screen_shows_everything_at_80x24():
    async with screen_of("windy", "taxi") as screen:
        for words in ("paused", "Windy", "Taxi", "episode 0", "Q-table", "Return per episode", "(3,0)", "↑2", "? help"):
            assert words in screen.text


async def test_the_screen_gives_the_same_table_as_the_api_at_any_speed():
    async with screen_of("windy", "taxi") as screen:
        await screen.press(".", ".", "e", "space")
        await screen.until("training")
        await screen.press("+", "+", "space", "p", "escape", ",", "f")
        await screen.until("Target reached")
        for slot in screen.app.playground.slots:
            assert fingerprint(slot.run) == fingerprint(tdtui.train(slot.run.world))
        await screen.press("p", "f")
        await screen.until("finished in 15 steps, return -15 (the best possible is -15)")


async def test_playback_can_be_paused_stepped_and_shows_a_loop():
    async with screen_of(run_on("windy", table=[[1, 0, 0, 0]] * 70)) as screen:
        # No time passes between these keys, so the episode cannot end before it is paused.
        screen.app.press_key("p")
        screen.app._frame()
        assert "playing" in screen.text
        screen.app.press_key("space")
        await screen.press(".")
        assert "paused" in screen.text and "reward -1" in screen.text
        await screen.press("space")
        await screen.until("loops")
        assert screen.run.steps == 0


async def test_the_update_pane_shows_the_real_numbers_and_rewinds():
    async with screen_of(
        run_on(
            "G = 10\nS..G",
            "q-learning",
            [[1, 2, 0, 0], [3, 4, 8, 1], [0] * 4, [0] * 4],
            alpha=0.5,
            gamma=0.9,
            epsilon=0,
        )
    ) as screen:
        await screen.press(".")
        for words in (
            "took A = right (greedy)",
            "γ max Q(S',a)",
            "2 + 0.5 × [-1 + 0.9 × 8 − 2]",
            "target 6.2",
            "TD error 4.2",
            "2 → 4.1",
        ):
            assert words in screen.text
        await screen.press(",")
        assert (screen.run.steps, screen.run.table[0, RIGHT]) == (0, 2)


async def test_driving_the_taxi():
    async with screen_of("taxi") as screen:
        await screen.press("d", "i")
        assert "pick-up (your move)" in screen.text and "R = -10" in screen.text
        await screen.press("up", "escape", "up")
        assert screen.run.steps == 2


async def test_settings_change_while_it_runs_and_bad_ones_are_refused():
    async with screen_of("cliff") as screen:
        await screen.press("space", "o")
        await screen.type("7")
        assert "alpha must be above 0" in screen.text
        await screen.type("0.25")
        assert "training" in screen.text and screen.run.now["alpha"] == 0.25


async def test_a_second_run_learns_beside_the_first_from_the_same_seed():
    async with screen_of(run_on("cliff", seed=3)) as screen:
        await screen.press("b", "f")
        await screen.settle()
        assert [
            (slot.run.settings.method, slot.run.settings.seed, slot.run.episodes)
            for slot in screen.app.playground.slots
        ] == [("q-learning", 3, 500), ("sarsa", 3, 500)]
        await screen.press("b")
        assert "Q-learning" not in screen.text


async def test_the_cursor_is_shared_and_keys_choose_the_taxi_s_fare():
    async with screen_of("taxi") as screen:
        await screen.press("home", "j", "l", "]", "[", "[")
        assert "▶(1,1) B>G" in screen.text and "at B" in screen.text
        await screen.press("tab", "end")
        assert "▶(4,4) T>B" in screen.text


async def test_leaving_a_run_keeps_it():
    async with screen_of("windy") as screen:
        await screen.press("f")
        await screen.settle()
        await screen.press("w")
        await screen.type("maze")
        assert screen.run.world.name == "maze"
        await screen.press("O", "enter")
        assert (screen.run.world.name, screen.run.episodes) == ("windy", 500)


async def test_work_that_cannot_be_written_stays_at_hand(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("file").resolve()))
    async with screen_of("windy") as screen:
        await screen.press(".", "r")
        await screen.until("kept only until you quit")
        await screen.press("O", "enter")
        assert screen.run.steps == 1


async def test_editing_updates_the_exact_answer_and_saves_a_map():
    async with screen_of("S.G\n...") as screen:
        await screen.press("f")
        await screen.settle()
        learned = screen.run.table.copy()
        await screen.press("E", "right", "#")
        await screen.until(lambda: re.search(r"best( possible)? -4", screen.text))
        assert (screen.run.table == learned).all()
        await screen.press("down", "H", "u", "]", "s")
        await screen.type("mine")
        assert (read_map("mine.map").rows, read_map("mine.map").wind) == (("S#G", "..."), (0, 1, 0))
    assert "edited map" in kept_work()[0].description


async def test_nothing_is_overwritten_without_asking():
    Path("run.npz").write_text("mine")
    async with screen_of("windy") as screen:
        await screen.press("s")
        await screen.type("run.npz")
        await screen.press("enter", "n")
        assert Path("run.npz").read_text() == "mine"
        await screen.press("s")
        await screen.type("run.npz")
        await screen.press("y")
        assert tdtui.load("run.npz").world.name == "windy"


async def test_the_screen_exports_as_svg_with_users_text_as_text():
    async with screen_of("name = <b>[red]迷路\nS.G") as screen:
        assert "<b>[red]迷路" in screen.text
        await screen.press("X")
        await screen.type("screen")
        await screen.type("shot.svg")
        assert "<b>[red]迷路" in "".join(ElementTree.parse("shot.svg").getroot().itertext())


async def test_compare_recomputes_and_opens_a_seed():
    async with screen_of("cliff") as screen:
        await screen.press("C")
        await screen.until("SARSA is ahead")
        await screen.press("]")
        await screen.until(lambda: "--alpha 0.6" in " ".join(screen.text.split()) and "compared" in screen.text)
        await screen.press("enter")
        await screen.type("42")
        await screen.settle()
        assert fingerprint(screen.run) == fingerprint(tdtui.train("cliff", "sarsa", alpha=0.6, seed=42))


async def test_a_long_comparison_shows_progress_and_cancels():
    async with screen_of("taxi") as screen:
        await screen.press("C", *"++++++")
        await screen.until("of 20,000 runs")
        await screen.press("escape")
        assert "cancelled" in screen.text


@pytest.mark.parametrize("size", [(60, 18), (80, 24), (200, 60)])
async def test_every_world_overlay_chart_and_method_draws(size):
    async with screen_of("windy", size=size, ascii=size[0] == 80) as screen:
        playground = screen.app.playground
        pairs = [
            *((world, None) for world in (*WORLDS, "Blackjack-v1", "tests.environments:Corridor-v0")),
            *(("four-by-three", method) for method in METHODS),
        ]
        for world, method in pairs:
            run = tdtui.train(world, method, episodes=20)
            playground.show_runs([type(playground.slot)(run, screen.app.wake)])
            screen.app.wake()
            await screen.settle()
            for key in "vcvcvcvcvt.vtvtvv" if size[0] < 200 else "vvct.":
                screen.app.press_key(key)
                screen.app._frame()
                assert "? help" in screen.text and (size[0] != 80 or screen.text.isascii())


async def test_resizing_to_one_pane_and_to_too_small():
    async with screen_of("windy", "taxi") as screen:
        await screen.pilot.resize_terminal(60, 18)
        await screen.until(lambda: "Q-table" not in screen.text)
        await screen.press("tab", "tab")
        assert "Q-table" in screen.text
        await screen.pilot.resize_terminal(40, 10)
        await screen.until("too small")


async def test_a_large_map_scrolls_with_the_cursor():
    async with screen_of(run_on(world_of("\n".join(["S" + "." * 59, *["." * 60] * 58, "." * 59 + "G"])))) as screen:
        assert "rows 0-" in screen.text
        await screen.press("end")
        assert "-59, columns" in screen.text and "(59,59)" in screen.text


async def test_help_the_manual_the_palette_and_the_theme():
    async with screen_of("windy") as screen:
        await screen.press("?")
        assert "One step back" in screen.text
        for _ in PAGES[1:]:
            await screen.press("right")
            await screen.until(lambda: len(screen.text.split()) > 110)
        await screen.press("escape", ":")
        await screen.type("theme")
        assert screen.app.look.theme == remembered_theme() == "light"


async def test_the_truth_stands_beside_the_estimates():
    table = [[5, 0, 0, 0], [0, 7, 0, 0], [0] * 4]
    async with screen_of(run_on("S.G", "q-learning", table)) as screen:
        assert "loops" in screen.text
        await screen.press("t")
        assert re.search(r"\(0,0\) +-3.0+ +-2.0+\*", screen.text) and "Q*" in screen.text
        await screen.press("t")
        assert re.search(r"\(0,0\) +8.0+ +2.0+ ", screen.text)
        await screen.press("t", "V", "V")
        assert "5.00!" in screen.text and "7.00*" in screen.text and "1 not optimal" in screen.text
