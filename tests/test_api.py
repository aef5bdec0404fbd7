"""The API and the command line take the same things and give the same numbers."""

from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.planning.solve import UnboundedError
from tdtui.runs.solution import solution_of
from tests.helpers import cli_error, cli_json

MDP = "start = home\nstate action next reward probability\nhome walk park -1 1\nhome nap end 1 1\npark play end 5 1"
ENVIRONMENT = """
import gymnasium, numpy as np

class Dial(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(0, 1, (1,)), gymnasium.spaces.Discrete(2)

    def __init__(self, prize=1):
        self.prize = prize

    def reset(self, seed=None, options=None):
        return np.float32([0.1]), {"action_mask": [1, 0]}

    def step(self, action):
        return np.float32([0.9]), self.prize + 10 * action, True, False, {"action_mask": [1, 1]}
"""


def greedy(Q, state, action, reward, next_state, done, alpha, gamma):
    Q[state, action] += alpha * ((reward if done else reward + gamma * Q[next_state].max()) - Q[state, action])


def test_a_map_setting_is_given_or_replaced(capsys):
    Path("a.map").write_text("step = -1\nS..G")
    assert cli_json(capsys, "solve", "a.map", "--set", "step=-2")["optimal_return"] == -6
    assert tdtui.solve("a.map", set={"step": -2}).optimal_return == -6
    assert "key=value" in cli_error(capsys, "solve", "a.map", "--set", "step")


def test_an_environment_in_a_file_takes_arguments_bins_and_a_mask(capsys):
    Path("dial.py").write_text(ENVIRONMENT)
    words = "dial.py:Dial", "--env-arg", "prize=3", "--bins", 4, "--mask"
    result = cli_json(capsys, "train", *words, "--alpha", 1, "--episodes", 9, "--save", "run.npz")
    assert (len(result["q"]), result["q"][0], result["greedy_return"]) == (4, [3, None], 3)
    options = {"env_args": {"prize": 3}, "bins": 4, "mask": True}
    assert tdtui.train("dial.py", alpha=1, episodes=9, **options).q[0].tolist() == [3, -np.inf]
    assert cli_json(capsys, "train", "run.npz", "--env", *words, "--episodes", 1)["returns"] == [3] * 10
    again = tdtui.load("run.npz", "dial.py", **options)
    again.train(1)
    assert again.returns.tolist() == [3] * 10
    assert "would overwrite" in cli_error(capsys, "train", *words, "--csv", "dial.py")


@pytest.mark.parametrize("command", ["train", "solve", "compare"])
def test_json_names_the_states_and_actions(capsys, command):
    Path("day.mdp").write_text(MDP)
    result = cli_json(capsys, command, "day.mdp")
    assert (result["states"], result["actions"]) == (["home", "park", "end"], ["walk", "nap", "play"])


def test_an_mdp_from_a_table():
    world = tdtui.mdp({0: {0: [(1, 0, 1, False)], 1: [(1, 1, 3, True)]}, 1: {0: [(1, 1, 0, True)]}})
    assert [tdtui.solve(world, gamma).start_value for gamma in (0.5, 0.9)] == pytest.approx([3, 10])


def test_a_policy_of_ones_own_is_evaluated(capsys):
    Path("a.map").write_text("S..G")
    Path("right.json").write_text("[1, 1, 1, 1]")
    rates = "--gamma", 1, "--policy", "right.json"
    assert cli_json(capsys, "train", "a.map", "--method", "policy-evaluation", *rates)["v"] == [-3, -2, -1, 0]
    assert cli_json(capsys, "train", "a.map", "--method", "td0", "--alpha", 1, *rates)["v"] == [-3, -2, -1, 0]
    assert tdtui.train("a.map", "td0", policy=np.ones(4, int), alpha=1, gamma=1).v.tolist() == [-3, -2, -1, 0]
    assert tdtui.compare("a.map", "td0", 2, policy=[1] * 4).results[0].mean_returns[0] == -3
    assert "random or optimal" in cli_error(capsys, "train", "a.map", "--method", "td0", "--policy", "optimum")


def test_a_function_is_compared_beside_a_method():
    ours, theirs = tdtui.compare("cliff", ["q-learning", greedy], 2, episodes=20, alpha=0.5, epsilon=0.1).results
    assert theirs.method == "greedy" and np.array_equal(ours.mean_returns, theirs.mean_returns)


def test_an_idle_setting_is_a_warning_at_the_users_line():
    with pytest.warns(tdtui.Remark, match="lambda has no effect") as remarks:
        tdtui.train("windy", "sarsa", lambda_=0.5, episodes=1)
    assert remarks[0].filename == __file__


def test_a_run_that_falls_short_is_diagnosed(capsys):
    found = tdtui.diagnose(tdtui.train("taxi", episodes=5))
    assert found.failed and cli_json(capsys, "train", "taxi", "--episodes", 5)["diagnosis"] == found.as_dict()
    assert tdtui.diagnose(tdtui.train("cliff", "value-iteration")) is None


def test_solve_gives_up_a_gamma_that_nobody_chose_and_says_so(capsys, monkeypatch):
    def bounded(run):
        if run.settings.gamma == 1:
            raise UnboundedError("too large")
        return solution_of(run)

    monkeypatch.setattr("tdtui.api.solution_of", bounded)
    assert main(["solve", "cliff", "--json"]) == 0
    out, err = capsys.readouterr()
    assert '"gamma": 0.99' in out and err.startswith("tdtui: at gamma 1 ")
    assert "too large" in cli_error(capsys, "solve", "cliff", "--gamma", 1)
