import random

import pyte
import pytest

from tdtui.base.text import fitted, percent
from tdtui.ui.terminal.wire import changes
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look


def test_the_changes_leave_the_terminal_showing_the_canvas():
    rng, canvas, old = random.Random(0), Canvas(30, 4, Look()), None
    lean = pyte.Screen(30, 4)
    for _ in range(200):
        canvas = canvas.copy()
        for _ in range(3):
            ink = rng.choice(["", "", "bold", "heat1", "heat2 bold", "accent", "cursor"])
            canvas.put(rng.randrange(-1, 30), rng.randrange(4), rng.choice(["   ", "a→", "迷路", "x"]), ink)
        whole = pyte.Screen(30, 4)
        pyte.Stream(whole).feed(changes(None, canvas))
        pyte.Stream(lean).feed(changes(old, canvas))
        assert [row.rstrip() for row in lean.display] == canvas.text().split("\n")
        assert all(cell == whole.buffer[y][x] for y in range(4) for x, cell in lean.buffer[y].items() if cell.data)
        old = canvas
    assert changes(old, canvas) == ""


@pytest.mark.parametrize(
    ("value", "width", "text"),
    [(-13.94, 5, "-13.9"), (-13.94, 3, "-14"), (0.542, 3, ".54"), (-12_345, 4, "-12k"), (-150, 3, "###")],
)
def test_numbers_are_never_cut_into_wrong_ones(value, width, text):
    assert fitted(value, width) == text


def test_nearly_always_is_not_always():
    assert [percent(share) for share in (1, 0.99999, 0.5, 1e-5, 0)] == ["100%", ">99.9%", "50%", "<0.1%", "0%"]


@pytest.mark.parametrize("name", ["cafe\u0301 au\xa0lait", "می\u200cخواهم", "क्षत्रिय", "迷\u0301路", "👩\u200d🔬 lab"])
def test_names_in_any_script_show_as_typed(name):
    canvas = Canvas(20, 1, Look())
    canvas.put(0, 0, name)
    assert canvas.text() == name
    assert name in changes(None, canvas)
