"""The series and overlays that panes and files share."""

import numpy as np
import pytest

import tdtui
from tdtui.figures.comparison_charts import comparison_chart
from tdtui.figures.overlays import overlay_of
from tdtui.figures.run_charts import entry_chart, history_chart
from tdtui.figures.run_panels import chart_panel, route_of, truth_of, world_panels
from tests.helpers import DOWN, LEFT, RIGHT, UP, run_on


def test_two_runs_are_named_by_what_differs_and_smoothed_alike():
    short, long = (tdtui.train("cliff", "sarsa", alpha=a, epsilon=0.1, episodes=n) for a, n in ((0.1, 30), (0.5, 400)))
    chart = history_chart("return", [short, long], -13)
    assert [(each.place, each.label) for each in chart.series] == [(0, "α=0.1"), (1, "α=0.5")]
    assert [each.y[-1] for each in chart.series] == pytest.approx([run.returns[-20:].mean() for run in (short, long)])
    assert chart.x_range == (0, 400) and chart.level.label == "optimum -13"


def test_an_entry_is_charted_beside_its_exact_value():
    run = tdtui.train("cliff", "q-learning", episodes=64)
    chart = entry_chart([run], 36, UP, -13)
    (series,) = chart.series
    assert (series.y[0], series.y[-1], series.x[-1]) == (0, run.q[36, UP], 64)
    assert chart.title.startswith("Q((3,0), up)") and chart.y_range[0] < chart.level.value == -13


def test_a_planners_largest_change_shrinks_by_gamma():
    (series,) = chart_panel([tdtui.train(run_on("S...G").world, "value-iteration", gamma=0.5)]).series
    assert series.y[:5].tolist() == [1, 0.5, 0.25, 0.125, 0]


def test_overlays_of_a_known_table():
    run = run_on("S.G", "q-learning", [[-3, -2, -3, -2], [-4, -1.5, -4, -4], [0, 0, 0, 0]], q0=0, gamma=1)
    truth, states = truth_of(run), [0, 1, 2]
    policy, error, wrong = (overlay_of(run, name, states, truth) for name in ("policy", "error", "wrong"))
    assert policy.shown.tolist() == [True, True, False] and policy.scale == (-2, -1.5)
    assert [np.flatnonzero(row).tolist() for row in policy.arrows[:2]] == [[RIGHT, LEFT], [RIGHT]]
    assert error.values[:2].tolist() == [0, -0.5] and error.heat[:2].tolist() == [0, 1]
    assert wrong.wrong.tolist() == [True, False, False]
    assert not overlay_of(run, "error", states).shown.any()


def test_a_planners_arrows_are_those_of_figure_4_1():
    run = tdtui.train("small-grid", "policy-evaluation", episodes=3)
    assert np.flatnonzero(overlay_of(run, "values", [3]).arrows[0]).tolist() == [DOWN, LEFT]


def test_a_route_says_how_it_ends():
    def label(best):
        return route_of(run_on("HSG", "q-learning", np.eye(4)[[0, best, 0]])).label

    assert [label(best) for best in (RIGHT, LEFT, UP)] == [
        "greedy path: goal after 1 step",
        "greedy path: hole after 1 step",
        "greedy path: loops",
    ]


def test_the_taxi_has_a_town_for_each_errand():
    (panel,) = world_panels(run_on("taxi"))
    layout = panel.layout
    drawn = layout.rows >= 0
    assert len(layout.tiles) == 16 and len({*zip(layout.rows[drawn], layout.columns[drawn], strict=True)}) == 400
    assert layout.describe(layout.tile_of(2 * 100 + 3 * 20 + 1 * 4 + 3)) == "passenger at G, destination B"


def test_a_point_that_a_caption_quotes_is_never_clipped():
    comparison = tdtui.compare(
        "cliff", "sarsa", 3, episodes=300, epsilon=0.1, sweep={"alpha": [0.001, 0.3, 0.4, 0.5, 0.6]}
    )
    worst = comparison.ranked()[-1]
    assert comparison_chart(comparison).chart.y_range[0] > worst.summary.mean[0]
    assert comparison_chart(comparison, quoted=[worst]).chart.y_range[0] <= worst.summary.mean[0]
