import random

import numpy as np
import pyte
import pytest

from tdtui.base.text import fitted, percent
from tdtui.ui.panes.charts import readable_range
from tdtui.ui.terminal.wire import Wire
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look
from tdtui.ui.toolkit.plot import Chart, Curve, draw_chart, even_scale, round_ticks, thinned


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


def test_a_chart_survives_values_that_are_not_finite():
    canvas = Canvas(40, 10, Look(ascii=True))
    draw_chart(canvas, Chart([Curve(np.arange(4.0), np.array([0, np.nan, np.inf, 1]), "series0")], (0, 3), (0, 1)))
    assert "*" in canvas.text() and canvas.text().isascii()


def test_ticks_are_round():
    assert round_ticks(0, 17_300, 5) == [0, 5000, 10_000, 15_000]
    assert round_ticks(-25.8, -12.1, 4) == [-25, -20, -15]


def test_thinning_keeps_the_extremes():
    values = np.random.default_rng(0).normal(size=100_000)
    _, kept = thinned(np.arange(100_000.0), values, 50)
    assert (len(kept) <= 102, kept.min(), kept.max()) == (True, values.min(), values.max())


def test_terrible_first_episodes_do_not_set_the_scale():
    low, high = readable_range([np.array([-5000, -900, *np.linspace(-40, -17, 50)])], [-15])
    assert -100 < low < -40 and high > -15


@pytest.mark.parametrize(
    ("value", "width", "text"),
    [(-13.94, 5, "-13.9"), (-13.94, 3, "-14"), (0.542, 3, ".54"), (-12_345, 4, "-12k"), (-150, 3, "###")],
)
def test_numbers_are_never_cut_into_wrong_ones(value, width, text):
    assert fitted(value, width) == text


def test_nearly_always_is_not_always():
    assert [percent(share) for share in (1, 0.99999, 0.5, 1e-5, 0)] == ["100%", ">99.9%", "50%", "<0.1%", "0%"]


@pytest.mark.parametrize("rows", [3, 4, 7, 11, 30])
def test_ticks_are_evenly_spaced_rows_and_the_range_holds_the_data(rows):
    rng = np.random.default_rng(rows)
    for wanted in np.sort(rng.normal(size=(200, 2)) * 10.0 ** rng.integers(-3, 6, (200, 1))):
        low, high, ticks = even_scale(*wanted, rows)
        assert low <= wanted[0] and wanted[1] <= high and high - low < 3 * np.ptp(wanted)
        assert len(ticks) >= 1
        assert (np.subtract(ticks, low) / (high - low) * rows) % 1 == pytest.approx(0.5)
