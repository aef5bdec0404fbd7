import random

import pyte
import pytest

from tdtui.base.text import fitted, percent
from tdtui.ui.terminal.wire import Wire
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look


def test_the_wire_leaves_the_terminal_as_the_full_output_would():
    rng, wire = random.Random(0), Wire()
    full, lean = pyte.Screen(30, 4), pyte.Screen(30, 4)
    styles = ["38;5;1;48;5;233", "1;38;5;81;48;5;233", "38;5;81;48;5;17", "7", "1;4", "31;42", "97"]
    for _ in range(300):
        data = ""
        for row in sorted(rng.sample(range(1, 4), 2)):
            pieces = (
                f"\x1b[{rng.choice(styles[: rng.choice([1, 1, 7])])}m{rng.choice(['  ', '  ', 'a→', '迷'])}\x1b[0m"
                for _ in range(14)
            )
            data += f"\x1b[{row};1H{''.join(pieces)}\n"
        pyte.Stream(full).feed(data)
        pyte.Stream(lean).feed(wire.filter(data))
        assert lean.buffer == full.buffer
    assert wire.filter(data) == ""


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
    assert name in Wire().filter("\x1b[1;1H" + "".join(text for text, _ in canvas.runs(0)))
