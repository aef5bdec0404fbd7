"""What a newcomer needs from the screen."""

import re

import pytest

import tdtui
from tdtui.ui.panes.backup import draw_backup
from tdtui.ui.panes.bellman import worked_sweep
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look
from tests.helpers import VARIANTS, run_on
from tests.ui.direct import shown

TABLE = [[1, 2, 0, 0], [3, 4, 8, 1], [0] * 4, [0] * 4]


def corridor():
    return run_on("G = 10\nS..G", "q-learning", TABLE, alpha=0.5, gamma=0.9, epsilon=0)


def test_the_cursor_and_the_entries_changed_and_read_show_without_colour():
    with shown(corridor(), colours=0, ascii=True) as screen:
        screen.press(".")
        assert re.search(r"\{4\.10*\*?\}", screen.text) and re.search(r"\(8\.0+\*?\)", screen.text)
        assert re.search(r"\{ +~?> +\}\( +@v +\)", screen.text)
        screen.press("left")
        assert re.search(r"\[ +~?> +\]", screen.text)
        assert "(0,0): up 1.00 right 4.10* down 0 left 0" in screen.words


def test_in_ascii_a_lone_curve_has_a_sign_of_its_own():
    with shown(tdtui.train("cliff"), colours=0, ascii=True) as screen:
        screen.press("tab", "tab", "z")
        assert "ooo" in screen.text and "o mean of" in screen.text and "*" not in screen.text


def test_the_word_wind_covers_no_column_s_number():
    with shown("windy", "taxi") as screen:
        assert "wind ↑1 ↑1 ↑1 ↑2 ↑2 ↑1" in screen.words


def test_why_lists_an_entry_s_updates_and_rewinds_to_one():
    with shown(corridor()) as screen:
        screen.press(*"...", "home", "y")
        screen.until("-1 + 0.9 × 8 from (0,1)")
        assert "Why Q[(0,0), right] is 4.1" in screen.text and "exact 6.2" in screen.text
        screen.press("left")
        screen.until("never taken this action")
        screen.press("right")
        screen.until("rewind to it")
        screen.press("enter")
        assert screen.run.steps == 1 and "2 + 0.5 × [-1 + 0.9 × 8 − 2]" in screen.text


def test_it_runs_until_the_entry_under_the_cursor_changes():
    with shown("windy") as screen:
        screen.press("home", "tab", "right", "Y")
        screen.until("Q[(0,0), right] changed by")
        assert screen.run.changes[0]["entry"] == 1 and screen.run.visits[0, 1] == 1 and "paused" in screen.text


@pytest.mark.parametrize("world", ["lake", "taxi", "gambler", "blackjack", "windy-gusts"])
@pytest.mark.parametrize("method", ["value-iteration", "policy-evaluation"])
def test_a_bellman_backup_is_whole_and_adds_up_in_any_room(world, method):
    run = run_on(world, method)
    run.advance(6)
    state = int(run.world.tables.starts[len(run.world.tables.starts) // 3])
    for size in ((78, 6), (42, 8), (58, 13)):
        canvas = Canvas(*size, Look())
        lines = worked_sweep(canvas, run, state)
        assert len(lines) <= size[1] and max(map(canvas.measure, lines)) <= size[0] - 2
        text = " ".join("".join(text for text, _ in line) for line in lines)
        text = re.sub(r" from \d+ more outcomes?", "", text).translate(str.maketrans("[]×", "()*"))
        sums = re.findall(r"(\S+) = ([-+*()\d.e ]+)", re.sub(r"\S+( \(\S+%\))?: ", ";", text).replace(";", "; "))
        assert sums
        for value, terms in sums:
            assert eval(re.sub(r"(\d) +\(", r"\1*(", terms)) == pytest.approx(float(value), rel=0.01, abs=1e-3)


def test_numbers_never_touch():
    for run in (tdtui.train("max-bias", episodes=300), tdtui.train("windy-king"), tdtui.train("taxi", episodes=50)):
        with shown(run) as screen:
            for keys in ("", "v", "v", "tt"):
                screen.press(*keys)
                assert not re.search(r"[\d*]-\.?\d|\.\d+\.\d|\*[\d.]", screen.text)


def test_every_method_s_backup_diagram_fits_a_third_of_the_screen():
    for settings in VARIANTS:
        slot = Slot(run_on("four-by-three", **settings), lambda: None, {})
        for steps, episodes in ((0, 0), (3, 9), (10**6, 1)):
            slot.run.advance(steps, episodes)
            canvas = Canvas(24, 12, Look())
            draw_backup(canvas, slot)
            assert "…" not in canvas.text() and "●" in canvas.text(), canvas.text()


def test_the_backup_diagram_has_the_last_update_s_numbers():
    with shown(corridor()) as screen:
        screen.press(".", "B")
        assert re.search(r"R = -1.*max ○ \(0,1\).*3\.00 +4\.00 +8\.00 +1\.00.*target 6\.2", screen.words)


def test_two_runs_share_one_map_of_their_greedy_paths():
    with shown(tdtui.train("cliff", "sarsa"), tdtui.train("cliff", "q-learning")) as screen:
        screen.press("V", "V")
        screen.settle()
        assert screen.text.count("B→") == 11 and screen.text.count("A→") == 11 and "A -17  B -13" in screen.text


def test_the_taxi_s_whole_policy_fits_80x24():
    with shown(tdtui.train("taxi", "value-iteration")) as screen:
        screen.press("V", "V")
        maps = "".join(screen.text.splitlines()[2:14])
        assert (maps.count(" to "), maps.count("P"), maps.count("D")) == (16, 12, 4)


def test_the_first_chart_of_a_maze_is_the_one_that_moves():
    with shown(tdtui.train("maze", episodes=5)) as screen:
        assert "Episode length" in screen.text


def test_both_of_double_q_s_tables_are_shown():
    run = run_on("G = 10\nSG", "double-q", [[0, 1, 0, 0], [0] * 4], alpha=0.5, epsilon=0)
    with shown(run) as screen:
        screen.press(".")
        rows = re.findall(r"Q[12] +0 +([\d.]+)\*", screen.text)
        assert sorted(map(float, rows)) == [1, 5.5]
        screen.press("t")
        assert "mean of Q1 and Q2" in screen.text and "3.25" in screen.text


def test_the_task_stays_on_a_map_that_has_a_row_to_spare():
    with shown(tdtui.train("cliff", episodes=3), size=(140, 40)) as screen:
        assert screen.run.world.task in screen.text


def test_a_small_cell_keeps_its_letter_and_the_mark_of_the_update():
    with shown("cliff") as screen:
        screen.press(*"....")
        canvas = screen.session.paint()
        y, x = next((y, row.index("@")) for y, row in enumerate(canvas.chars) if "@" in row[:40])
        assert canvas.inks[y][x - 1 : x + 2] == ["source", "agent", "source"]
        assert "".join(canvas.chars[y + 2][x - 1 : x + 1]) == "S←"


def test_a_tall_update_pane_adds_the_exact_value_and_the_updates_before():
    with shown(corridor(), size=(140, 40)) as screen:
        screen.press(".", ".")
        assert "exact Q[(0,1), down] = 6.2 (Q*)" in screen.words  # -1 + 0.9 × (-1 + 0.9 × 10) is 6.2.
        assert "before step 1 R = -1 Q[(0,0), right] 2 → 4.1" in screen.words
        screen.press(",")
        assert "before step" not in screen.words
