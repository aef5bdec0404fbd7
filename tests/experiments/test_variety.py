"""Budgets of steps, users' rules, and sweeps of the world."""

import csv
import shlex
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.base.jsonout import to_json
from tdtui.experiments.contenders import load_rules
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.runner import Runner
from tdtui.figures.comparison_charts import comparison_chart
from tdtui.worlds import editing
from tdtui.worlds.grid import edited_world
from tdtui.worlds.lookup import open_world
from tests.helpers import cli_error, cli_json, run_on, world_of

RULE = """
def update(Q, state, action, reward, next_state, done, alpha, gamma):
    target = reward if done else reward + gamma * Q[next_state].max()
    Q[state, action] += alpha * (target - Q[state, action])
"""


def repeated(capsys, comparison):
    again = cli_json(capsys, *shlex.split(comparison.command())[1:])
    return to_json(again["results"]) == to_json(comparison.as_json()["results"])


def test_a_budget_of_steps_counts_the_episode_under_way():
    comparison = tdtui.compare("windy", "sarsa", 3, steps=1000, metric="reward")
    (result,), runs = comparison.results, [tdtui.train("windy", "sarsa", steps=1000, seed=seed) for seed in range(3)]
    assert result.curve.mean.tolist() == list(range(-10, -1001, -10)) and result.summary.mean.tolist() == [-1000, -200]
    finished = min(run.episodes for run in runs)
    assert result.mean_returns == pytest.approx(np.mean([run.returns[:finished] for run in runs], 0))
    (ended,) = tdtui.compare("windy", "sarsa", 3, steps=1000, metric="episodes").results
    assert ended.curve.mean[-1] == pytest.approx(np.mean([run.episodes for run in runs]))
    comparison.write_csv("steps.csv")
    *_, last = csv.DictReader(Path("steps.csv").read_text().splitlines())
    assert (last["step"], last["mean_reward"]) == ("1000", "-1000.0")


def test_no_return_is_made_up_before_an_episode_has_ended():
    comparison = tdtui.compare("windy", runs=2, steps=10, metric="return")
    assert comparison.figures(comparison.results[0])[0][0] == "no episode ended" and comparison.winner() is None


def test_dyna_q_plus_finds_the_shortcut():
    comparison = tdtui.compare("shortcut-maze", runs=8)
    assert comparison.winner(late=True).method == "dyna-q-plus"
    chart = comparison_chart(comparison).chart
    assert (chart.x_label, chart.y_label, chart.events[0].value) == ("Time steps", "Mean cumulative reward", 3000)


def test_a_users_rule_competes_and_the_command_names_it():
    Path("mine.py").write_text(RULE)
    comparison = tdtui.compare("cliff", ["q-learning", "mine.py", "mine.py:alpha=0.1"], 3, episodes=20, alpha=0.5)
    built_in, own, slower = (result.mean_returns.tolist() for result in comparison.results)
    assert built_in == own != slower
    assert "--method mine.py --method mine.py:alpha=0.1" in comparison.command()
    with pytest.raises(InputError, match="is code"):
        Experiment(open_world("cliff"), ("mine.py",)).arms()


def test_functions_of_one_name_are_told_apart():
    def rule(value):
        def update(Q, state, action):
            Q[state, action] = value

        return update

    methods, rules = load_rules([rule(1), rule(2)])
    experiment = Experiment(open_world("cliff"), methods, rules=rules)
    assert list(experiment.naming.labels.values()) == ["update", "update-2"]
    assert experiment.command().startswith("# No command")


@pytest.mark.parametrize(
    ("world", "name", "values", "keyword"),
    [("four-by-three", "slip", [0, 0.4], "set"), ("FrozenLake-v1", "is_slippery", [True, False], "env_args")],
)
def test_a_sweep_of_the_world_changes_nothing_else(capsys, world, name, values, keyword):
    comparison = tdtui.compare(world, "sarsa", 1, episodes=40, sweep={name: values})
    assert comparison.results[0].settings == comparison.results[1].settings
    for result, value in zip(comparison.results, values, strict=True):
        settings = {each: result.settings[each] for each in result.settings.in_effect()}
        run = tdtui.train(world, "sarsa", **{keyword: {name: value}}, **settings)
        assert result.mean_returns.tolist() == run.returns.tolist() and result.steps == run.steps
    assert "different worlds" in comparison.verdict() and repeated(capsys, comparison)


def test_the_command_repeats_a_comparison_on_an_edited_map(capsys):
    windy = open_world("windy")
    world = edited_world(windy, editing.with_setting(editing.painted(windy.grid, 0, 4, "#"), "slip", 0.1))
    runs = [run_on(world, "sarsa", episodes=9, q0=-1e-5), run_on(world, "sarsa", episodes=9, q0=-1e-5, explore="ucb")]
    assert repeated(capsys, Runner(Experiment.of_runs(runs, 2)).finish())


def test_defaults_that_take_seconds_a_seed_are_shortened():
    arms = Experiment(world_of("slip = 0.3\n" + "\n".join(["S" + "." * 14, *["." * 15] * 13, "." * 14 + "G"]))).arms()
    assert {(arm.unit, arm.budget, arm.settings.steps) for arm in arms} == {("episode", 10_000, 0)}


def test_cancelling_ends_the_work_inside_an_endless_episode():
    given = {"planning": 10_000, "max_steps": 1_000_000, "episodes": 1}
    Runner(Experiment(world_of("SG"), ("dyna-q",), 1, given=given)).finish()
    before, runner = set(threading.enumerate()), Runner(Experiment(world_of("S.#G"), ("dyna-q",), 1, given=given))
    waiting = threading.Thread(target=runner.finish)
    waiting.start()
    time.sleep(0.1)
    runner.cancel()
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--sweep slp=0,1", "Did you mean slip"),
        ("--sweep slip=0,2", "slip must be"),
        ("--sweep temperature=1,2", "--explore softmax"),
        ("--sweep alpha=0.1 --sweep Alpha=0.2", "swept twice"),
        ("--steps 10 --episodes 10", "only one"),
        ("--metric episodes", "It has return"),
        ("--state 9,9", "unknown state"),
        ("--state 3,7", "never acts"),
    ],
)
def test_mistakes_are_named(capsys, words, message):
    assert message in cli_error(capsys, "compare", "windy", *words.split())


@pytest.mark.parametrize("length", [{"episodes": 50}, {"steps": 400}])
def test_a_comparison_says_how_episodes_ended(length):
    given = {"alpha": 0.5, "epsilon": 0.5, "max_steps": 12, **length}
    comparison = tdtui.compare("lake", ["sarsa"], runs=3, **given)
    runs = [tdtui.train("lake", "sarsa", seed=seed, **given) for seed in range(3)]
    goals, holes = sum(run.returns.sum() for run in runs), sum(run.endings[[5, 7, 11, 12]].sum() for run in runs)
    episodes = sum(run.episodes for run in runs)
    counts = {"goal": goals, "hole": holes, "time limit": episodes - goals - holes}
    shares = {way: count / episodes for way, count in counts.items() if count}
    assert comparison.as_json()["results"][0]["endings"] == pytest.approx(shares)
    assert any("SARSA: hole " in remark for remark in comparison.remarks())


def test_an_environment_argument_named_like_a_setting_can_be_swept():
    Path("line.py").write_text(
        "class Line:\n"
        "    nS, nA = 9, 1\n"
        "    def __init__(self, n=1): self.n = n\n"
        "    def reset(self): self.at = 0; return 0\n"
        "    def step(self, action): self.at += 1; return self.at, -1, self.at == self.n\n"
    )
    with pytest.raises(InputError, match=r"sweep env\.n"):
        tdtui.compare("line.py", ["sarsa"], runs=1, episodes=2, sweep={"n": [2, 5]})
    comparison = tdtui.compare("line.py", ["sarsa"], runs=1, episodes=2, sweep={"env.n": [2, 5]})
    assert [result.mean_returns[0] for result in comparison.results] == [-2, -5]
