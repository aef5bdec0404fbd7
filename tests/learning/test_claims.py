"""Claims about learning, each over many seeds."""

import numpy as np
import pytest

import tdtui
from tdtui.runs.truth import truth


def trained(world, method, seeds, **settings):
    return [tdtui.train(world, method, seed=seed, **settings) for seed in range(seeds)]


def means(comparison, part):
    return [float(result.summary.mean[part]) for result in comparison.results]


def test_taxi_with_the_published_settings():
    sarsa = trained("taxi", "sarsa", 40, alpha=0.2, gamma=0.9, epsilon=0.01, episodes=3000)
    q = trained("taxi", "q-learning", 60, alpha=0.1, gamma=0.9, epsilon=0.01, episodes=4000)
    assert np.median([run.greedy_return for run in sarsa]) == pytest.approx(7.6, abs=0.4)
    # One looping start scores 7.25 and two score 6.58; the median seed lies right between them.
    assert np.median([run.greedy_return for run in q]) == pytest.approx(6.9, abs=0.4)
    assert np.mean([run.finish_probability < 1 for run in q]) == pytest.approx(0.8, abs=0.12)


def test_windy():
    book = {"alpha": 0.5, "epsilon": 0.1, "episodes": 200}
    assert {run.greedy_return for run in trained("windy", "q-learning", 50, **book)} == {-15}
    sarsa = trained("windy", "sarsa", 100, **book)
    assert np.mean([(run.lengths.cumsum() <= 8000).sum() for run in sarsa]) == pytest.approx(165, abs=8)
    assert np.mean([run.finish_probability == 0 for run in sarsa]) == pytest.approx(0.4, abs=0.15)


THREE = ["sarsa", "q-learning", "expected-sarsa"]


def test_cliff():
    late = tdtui.compare("cliff", THREE, 200, alpha=0.5, epsilon=0.1, episodes=500)
    assert means(late, 1) == pytest.approx([-26.9, -50.2, -20.8], rel=0.05)
    early = tdtui.compare("cliff", THREE, 200, sweep={"alpha": [0.1, 0.5, 1]}, epsilon=0.1, episodes=100)
    assert means(early, 0) == pytest.approx([-139, -72, -72, -150, -81, -75, -134, -56, -44], rel=0.05)


def test_random_walks():
    short = tdtui.compare("random-walk", ["td0:alpha=0.05", "mc-prediction:alpha=0.02"], 1000, q0=0.5, episodes=100)
    assert [result.curve.mean[-1] for result in short.results] == pytest.approx([0.035, 0.082], rel=0.08)
    td, mc = tdtui.compare("random-walk", ["td0", "mc-prediction"], 200, batch=True, q0=0.5, episodes=100).results
    assert (td.curve.mean[5:] < mc.curve.mean[5:]).all()
    methods = ["n-step-td:n=1,alpha=0.85", "n-step-td:n=4,alpha=0.35", "n-step-td:n=64,alpha=0.05"]
    long = tdtui.compare(
        "random-walk-19", [*methods, "td-lambda:lambda=0.8,alpha=0.3,traces=accumulating"], 500, episodes=10
    )
    assert means(long, 0) == pytest.approx([0.345, 0.262, 0.413, 0.264], rel=0.04)


def test_maximization_bias():
    q, double = tdtui.compare(
        "max-bias", ["q-learning", "double-q"], 5000, alpha=0.1, epsilon=0.1, episodes=300
    ).results
    assert [q.curve.mean.max(), q.curve.mean[-5:].mean(), double.curve.mean[-5:].mean()] == pytest.approx(
        [0.94, 0.12, 0.065], abs=0.015
    )


def test_planning_steps_shorten_learning_on_the_maze():
    dyna = tdtui.compare(
        "maze", "dyna-q", 100, sweep={"planning": [0, 5, 50]}, metric="length", alpha=0.1, epsilon=0.1, episodes=50
    )
    assert [int((result.curve.mean < 26).argmax()) + 1 for result in dyna.results] == pytest.approx(
        [25, 5, 3], rel=0.25
    )


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {"method": name}
            for name in ("q-learning", "sarsa", "expected-sarsa", "double-q", "sarsa-lambda", "q-lambda")
        ),
        {"method": "n-step-q", "n": 2},
        {"method": "n-step-sarsa"},
        {"method": "monte-carlo"},
        {"method": "td0"},
        {"method": "td-lambda", "policy": "optimal"},
        {"method": "td0", "off_policy": True, "policy": "optimal"},
        {"method": "td0", "off_policy": True, "policy": "random"},
        {"method": "mc-prediction", "off_policy": True, "policy": "optimal", "average": "mean"},
    ],
    ids=str,
)
def test_each_method_converges_to_the_truth_that_it_is_shown(settings):
    runs = trained(
        "small-grid", seeds=4, **settings, gamma=0.9, epsilon=0.5, alpha=0.1, alpha_decay=0.9999, episodes=50_000
    )
    exact = truth(runs[0].world, runs[0].settings)
    assert exact.rms(np.mean([run.table for run in runs], 0)) < 0.04


def test_the_truths_differ_where_they_should():
    runs = [
        tdtui.train("small-grid", method, gamma=0.9, epsilon=0.5, n=2, episodes=1)
        for method in ("q-learning", "n-step-q", "sarsa")
    ]
    optimal, uncorrected, exploring = (truth(run.world, run.settings).table[5, 0] for run in runs)
    assert optimal > uncorrected + 0.1 > exploring + 0.2
