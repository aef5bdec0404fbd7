import numpy as np
import pytest

from tdtui.figures.chart import Chart, Series, readable_range
from tdtui.ui.panes.charts import chart_in_frame
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look
from tdtui.ui.toolkit.plot import even_scale, round_ticks, thinned


def drawn(chart, width=80, height=17):
    canvas = Canvas(width, height, Look(ascii=True))
    chart_in_frame(canvas, canvas.rect, chart, whole_legend=True)
    return canvas.text()


def test_a_chart_survives_values_that_are_not_finite():
    text = drawn(Chart("", "", "", [Series(np.arange(4.0), np.array([0, np.nan, np.inf, 1]))], (0, 3), (0, 1)))
    assert "0+ooo" in text and "ooo|" in text and text.isascii()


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


@pytest.mark.parametrize("rows", [3, 4, 7, 11, 30])
def test_ticks_are_evenly_spaced_rows_and_the_range_holds_the_data(rows):
    rng = np.random.default_rng(rows)
    for wanted in np.sort(rng.normal(size=(200, 2)) * 10.0 ** rng.integers(-3, 6, (200, 1))):
        low, high, ticks = even_scale(*wanted, rows)
        assert low <= wanted[0] and wanted[1] <= high and high - low < 3 * np.ptp(wanted)
        assert len(ticks) >= 1
        assert (np.subtract(ticks, low) / (high - low) * rows) % 1 == pytest.approx(0.5)


def valleys(count):
    x = np.linspace(0, 1, 11)
    curves = [(x - place / 10) ** 2 + 0.25 + place / 100 for place in range(count)]
    series = [Series(x, y, f"n={2**place}", place, top=(x[place], y.min())) for place, y in enumerate(curves)]
    return Chart("", "α", "", series, (0, 1), (0.2, 1.3), is_sweep=True)


def test_ten_curves_of_a_sweep_stand_side_by_side_over_their_best_points():
    names, lowest, at = (line.strip("|").split() for line in drawn(valleys(10)).splitlines()[-4:-1])
    assert names == [f"n={2**place}" for place in range(10)]
    assert list(map(float, lowest[1:])) == pytest.approx([0.25 + place / 100 for place in range(10)])
    assert list(map(float, at[1:])) == pytest.approx([place / 10 for place in range(10)])


def test_what_is_off_the_chart_is_said_in_words_unless_it_is_asked_for():
    chart = Chart("", "", "", [Series(np.arange(3.0), np.array([-5000, -20, -15]))], (0, 2), (-30, -10))
    assert "off the chart, down to -5k" in drawn(chart)
    assert "off the chart" not in drawn(chart.including([(0, -5000)]))


def test_a_log_axis_is_labelled_in_values_and_survives_zero():
    series = [Series(np.arange(1.0, 5), np.array([1, 1e-2, 1e-4, 0]))]
    text = drawn(Chart("", "", "", series, (0, 4), (5e-5, 2), log_y=True))
    assert "0.01" in text and "1e-4" in text and "log scale" in text
