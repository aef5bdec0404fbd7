"""What a comparison says must be true, and hard to misread."""

import threading

import numpy as np
import pytest
from scipy import stats

import tdtui
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.runner import Runner
from tdtui.figures.comparison_charts import comparison_chart
from tdtui.worlds.lookup import open_world
from tests.environments import Corridor
from tests.helpers import run_on, world_of


@pytest.mark.parametrize(
    ("world", "options", "metric"),
    [
        (open_world("maze"), {}, "length"),
        (world_of("step = 0\nG = 1\nH = 0\nH.S.G"), {}, "return"),
        (open_world("cliff"), {}, "return"),
        (open_world("random-walk"), {}, "rms"),
        (open_world("random-walk"), {"state": "A"}, "mse"),
        (open_world("max-bias"), {}, "left"),
        (open_world("maze"), {"given": {"steps": 9}}, "reward"),
        (open_world("windy"), {"given": {"steps": 9}}, "episodes"),
        (open_world("four-by-three"), {"given": {"steps": 9}}, "return"),
        (open_world("lake"), {"methods": ("value-iteration",)}, "greedy"),
        (open_world("lake"), {"methods": ("policy-evaluation",)}, "value"),
    ],
)
def test_the_default_metric_can_tell_methods_apart(world, options, metric):
    assert Experiment(world, **options).measure().name == metric


def test_planning_wins_the_maze_by_default():
    comparison = tdtui.compare("maze", ["q-learning", "dyna-q"], 10, episodes=30, alpha=0.1, epsilon=0.1)
    assert comparison.winner().method == "dyna-q"


@pytest.mark.parametrize(
    ("world", "methods", "options", "reason"),
    [
        (world_of("HS...G"), ["sarsa:epsilon=1", "sarsa:epsilon=0"], {"metric": "length"}, "short episode"),
        (world_of("A = 9 end\nGS...A"), ["sarsa:epsilon=1", "sarsa:epsilon=0"], {"metric": "length"}, "short episode"),
        ("cliff", ["sarsa", "q-learning"], {"metric": "reward", "steps": 99, "episodes": None}, "never finishing"),
        ("windy", ["sarsa"], {"sweep": {"max_steps": [5, 500]}}, "max-steps"),
        ("random-walk", ["td0"], {"sweep": {"gamma": [0.1, 1]}}, "different values"),
        ("cliff", ["sarsa", "q-learning"], {"metric": "rms", "epsilon": 0.3}, "different values"),
        ("random-walk", ["td0", "sarsa"], {"metric": "return"}, "does not learn how to act"),
    ],
)
def test_no_winner_by_a_measure_that_rewards_failing_or_an_easier_task(world, methods, options, reason):
    comparison = tdtui.compare(world, methods, 8, **{"episodes": 20} | options)
    assert comparison.winner() is None and comparison.winner(late=True) is None
    assert comparison.verdict().startswith("No winner") and reason in comparison.verdict()
    assert comparison.listed() == list(comparison.results)


def test_a_few_seeds_that_agree_prove_nothing():
    def verdict(runs):
        methods = ["q-learning:epsilon=1,alpha=1", "q-learning:epsilon=1,alpha=1,gamma=0"]
        return tdtui.compare(world_of("S...G"), methods, runs, episodes=50, metric="greedy").verdict(late=True)

    assert "few seeds" in verdict(3) and "γ=1 is ahead" in verdict(4)


def test_equal_figures_are_called_equal():
    comparison = tdtui.compare("maze", runs=4, episodes=5, metric="return")
    assert comparison.verdict() == "No winner: they have the same return in every seed."


def test_the_interval_drawn_is_that_of_the_smoothed_curve():
    settings = {"alpha": 0.5, "epsilon": 0.1, "episodes": 500}
    (series,) = comparison_chart(tdtui.compare("cliff", "q-learning", 12, **settings)).chart.series
    returns = np.array([tdtui.train("cliff", "q-learning", seed=seed, **settings).returns for seed in range(12)])
    means = returns.reshape(12, 100, 5).mean(2)
    assert series.x == pytest.approx(np.arange(3, 500, 5))
    assert series.y == pytest.approx(means.mean(0))
    assert series.margin == pytest.approx(stats.t.ppf(0.975, 11) * stats.sem(means))


def test_every_setting_that_differs_is_shown():
    methods = ["sarsa:alpha_decay=0.9,alpha_min=0.01", "n-step-sarsa:alpha=0.2,n=3", "sarsa-lambda:traces=accumulating"]
    comparison = tdtui.compare("cliff", methods, 1, episodes=1, alpha=0.5, epsilon=0.1, lambda_=0.5)
    said = [set(f"{comparison.label(each)} {comparison.other_settings(each)}".split()) for each in comparison.results]
    assert said == [
        {"SARSA", "α=0.5", "α-decay=0.9", "α-min=0.01"},
        {"n-step", "SARSA", "α=0.2", "n=3"},
        {"SARSA(λ)", "α=0.5", "λ=0.5", "traces=accumulating"},
    ]
    assert "ε=0.1" in comparison.experiment.naming.shared


def test_a_method_without_the_swept_setting_does_not_tie_with_itself():
    comparison = tdtui.compare("maze", ["dyna-q", "sarsa"], 2, episodes=2, sweep={"planning": [0, 5]})
    assert (len(comparison.results), len(comparison.ranked())) == (4, 3)


def test_a_change_of_lead_is_mentioned():
    comparison = tdtui.compare("random-walk", "td0", 30, episodes=250, q0=0, sweep={"alpha": [0.05, 0.2]})
    assert comparison.label(comparison.winner()) == "α=0.2"
    assert "Over the last fifth, α=0.05 is clearly ahead." in comparison.remarks()


@pytest.mark.parametrize(
    ("world", "wishes"),
    [
        ("random-walk", [{"method": "td0", "batch": True}, {"method": "mc-prediction", "batch": True}]),
        ("random-walk", [{"method": "td0", "batch": True, "episodes": 7}, {"method": "td0", "episodes": 7}]),
        ("windy", [{"method": "sarsa", "alpha": 0.1}, {"method": "sarsa", "gamma": 0.9, "seed": 4}]),
        ("taxi", [{"method": "sarsa", "episodes": 30}, {"method": "n-step-q", "episodes": 30}]),
    ],
)
def test_an_experiment_holds_exactly_the_runs_on_screen(world, wishes):
    runs = [run_on(world, **wish) for wish in wishes]
    assert [arm.settings for arm in Experiment.of_runs(runs).arms()] == [run.settings for run in runs]


def test_a_setting_for_all_replaces_each_methods_own():
    experiment = Experiment(open_world("cliff"), ("sarsa:alpha=0.3,gamma=0.9", "sarsa"), sweeps={"alpha": [0.1, 1]})
    arms = experiment.with_setting("alpha", 0.7).arms()
    assert [(arm.settings.alpha, arm.settings.gamma) for arm in arms] == [(0.7, 0.9), (0.7, 1)]


def test_cancelling_does_not_wait_for_an_environment_that_blocks():
    released = threading.Event()

    class Stuck(Corridor):
        def step(self, action):
            runner.cancel()
            released.wait()
            return super().step(action)

    runner = Runner(Experiment(open_world(Stuck()), runs=2))
    try:
        assert runner.finish().done == 0
    finally:
        released.set()


def test_gamma_can_be_swept_for_the_planners():
    comparison = tdtui.compare("four-by-three", "value-iteration", sweep={"gamma": [0.5, 1]})
    runs = [tdtui.train("four-by-three", "value-iteration", gamma=gamma) for gamma in (0.5, 1)]
    assert [each.summary.mean[0] for each in comparison.results] == pytest.approx([run.greedy_return for run in runs])
    assert [each.steps for each in comparison.results] == [run.steps for run in runs]
    assert comparison.verdict() == "γ=1 is ahead in greedy return."
    values = tdtui.compare("four-by-three", "value-iteration", sweep={"gamma": [0.5, 1]}, metric="value")
    assert values.results[1].summary.mean[0] == pytest.approx(0.7453, abs=1e-4) and values.winner() is None


def test_the_squared_error_of_a_sample_mean_falls_as_one_over_n():
    """From the middle of the walk a return is 0 or 1, evenly, so the mean of n has a squared error of 1/(4n)."""
    methods = ("mc-prediction:average=mean,visits=first",)
    comparison = Runner(Experiment(open_world("random-walk"), methods, 800, {}, {"episodes": 200}, state="C")).finish()
    chart = comparison_chart(comparison).chart
    assert chart.log_x and chart.log_y and chart.series[0].x[:3].tolist() == [1, 2, 3]
    assert chart.series[0].y == pytest.approx(0.25 / chart.series[0].x, rel=0.2)
