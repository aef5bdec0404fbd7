import csv
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.base.jsonout import to_json
from tdtui.base.text import number
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.results import _digits_known
from tdtui.experiments.runner import Runner
from tdtui.worlds.lookup import open_world
from tests.environments import Corridor
from tests.helpers import VARIANTS, cli_json, variant_name


@pytest.mark.parametrize(
    "settings",
    [each for each in VARIANTS if "-iter" not in each["method"] and "eval" not in each["method"]],
    ids=variant_name,
)
def test_each_seed_is_exactly_that_run(settings):
    rest = {name: value for name, value in settings.items() if name != "method"} | {"episodes": 20}
    comparison = tdtui.compare("lake", settings["method"], 34, seed=5, metric="length", **rest)
    runs = [tdtui.train("lake", settings["method"], seed=seed, **rest) for seed in range(5, 39)]
    (result,), returns = comparison.results, np.array([run.returns for run in runs])
    assert comparison.steps == sum(run.steps for run in runs)
    assert result.mean_returns == pytest.approx(returns.mean(0))
    assert result.stderr == pytest.approx(returns.std(0, ddof=1) / 34**0.5)
    assert result.curve.mean == pytest.approx(np.mean([run.lengths for run in runs], 0))


def test_the_greedy_curve_is_the_exact_score():
    (result,) = tdtui.compare("taxi", "sarsa", 3, metric="greedy", episodes=730).results
    assert result.curve.mean[-1] == pytest.approx(
        np.mean([tdtui.train("taxi", "sarsa", seed=seed, episodes=730).greedy_return for seed in range(3)])
    )


def test_an_environment_without_tables_can_be_compared():
    (result,) = tdtui.compare(Corridor(slip=0.2), "sarsa", 2, episodes=9).results
    assert result.mean_returns == pytest.approx(
        np.mean([tdtui.train(Corridor(slip=0.2), "sarsa", seed=seed, episodes=9).returns for seed in (0, 1)], 0)
    )


def test_the_result_does_not_depend_on_the_cores():
    assert (
        len({to_json(tdtui.compare("lake", runs=90, episodes=200, threads=count).as_json()) for count in (1, 2, 7)})
        == 1
    )


def test_memory_does_not_grow_with_seeds():
    peaks = []
    for runs in (6000, 6000, 24_000):
        tracemalloc.start()
        tdtui.compare("max-bias", "q-learning", runs, episodes=600, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_no_winner_is_named_when_intervals_overlap():
    same = tdtui.compare("cliff", ["q-learning", "dyna-q:planning=0"], 20, alpha=0.5, epsilon=0.1, episodes=200)
    assert same.winner() is None and "overlap" in same.verdict()
    assert tdtui.compare("cliff", runs=1).winner() is None
    assert tdtui.compare("cliff", runs=20).winner().method == "sarsa"


def test_cancelling_keeps_what_is_done():
    runner = Runner(Experiment(open_world("taxi"), runs=100_000))
    for _ in runner.stream():
        runner.cancel()
    assert 0 < runner.latest.done < 100
    assert runner.latest.verdict() == ""


def test_a_setting_that_diverges_is_marked_and_the_rest_stand():
    calm, wild = tdtui.compare(
        "random-walk-19", "td-lambda", 20, sweep={"alpha": [0.01, 1]}, lambda_=1, traces="accumulating"
    ).results
    assert calm.measured and not wild.measured and "diverged" in wild.problem


def test_the_command_shown_reproduces_the_results(capsys):
    comparison = tdtui.compare(
        "FrozenLake-v1",
        ["sarsa:epsilon=0.3", "q-lambda"],
        4,
        sweep={"alpha": [0.1, 0.5]},
        lambda_=0.3,
        episodes=60,
        env_args={"map_name": "8x8"},
        metric="length",
    )
    again = cli_json(capsys, *shlex.split(comparison.command())[1:], "--csv", "out.csv")
    assert to_json(again["results"]) == to_json(comparison.as_json()["results"])
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [float(row["mean_length"]) for row in rows[-60:]] == comparison.results[-1].curve.mean.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "runs must be"),
        ({"sweep": {"n": [1, 2]}}, "none of these methods uses n"),
        ({"sweep": {"alpha": [2]}}, "alpha must be"),
        ({"methods": ["value-iteration", "sarsa"]}, "no seeds"),
        ({"metric": "retrun"}, "Did you mean return"),
        ({"episodes": 10**7}, "limited"),
    ],
)
def test_bad_experiments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        tdtui.compare("cliff", **options)


def test_means_that_their_intervals_part_never_print_alike():
    assert [number(mean, _digits_known(mean, 0.0013)) for mean in (-103.8121, -103.8173)] == ["-103.812", "-103.817"]
    assert number(-26.9172, _digits_known(-26.9172, 1.2)) == "-26.92"
