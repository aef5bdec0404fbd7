import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.learning.methods import METHODS
from tdtui.worlds.catalog import WORLDS
from tests.helpers import cli_error, cli_json

SCORES = {"greedy_return", "finish_probability", "optimal_return"}
RULE = """
open("ran", "w").close()

def update(Q, state, action, reward, next_state, done, alpha, gamma):
    target = reward if done else reward + gamma * Q[next_state].max()
    Q[state, action] += alpha * (target - Q[state, action])
"""


@pytest.mark.parametrize("method", METHODS)
def test_train_gives_json_and_a_summary_for_every_method(capsys, method):
    result = cli_json(capsys, "train", "four-by-three", "--method", method, "--episodes", 30)
    kind = METHODS[method].kind
    assert result.keys() >= {"world", "method", "settings", "steps", "returns", "lengths", *SCORES}
    assert np.shape(result["v" if kind == "prediction" else "q"]) == ((12,) if kind == "prediction" else (12, 4))
    assert kind == "planning" or (len(result["returns"]), sum(result["lengths"])) == (30, result["steps"])
    assert main(["train", "four-by-three", "--method", method, "--episodes", "30", "--ascii"]) == 0
    assert (summary := capsys.readouterr().out).isascii() and "Four by three" in summary


@pytest.mark.parametrize("world", WORLDS)
def test_solve_prints_every_world(capsys, world):
    assert main(["solve", world]) == 0
    assert "Optimal return" in capsys.readouterr().out
    assert cli_json(capsys, "solve", world).keys() >= {"v", "q", "policy", "start_value", "optimal_return"}


RULE = """
open("ran", "w").close()

def update(Q, state, action, reward, next_state, done, alpha, gamma):
    target = reward if done else reward + gamma * Q[next_state].max()
    Q[state, action] += alpha * (target - Q[state, action])
"""


def test_the_command_line_and_the_api_agree(capsys):
    result = cli_json(capsys, "train", "taxi", "--method", "sarsa", "--episodes", 99, "--seed", 7, "--q0", "-1e1")
    assert result["q"] == tdtui.train("taxi", method="sarsa", episodes=99, seed=7, q0=-10).q.tolist()


@pytest.mark.parametrize("target", ["episodes", "steps"])
def test_a_saved_run_goes_on_for_more(capsys, target):
    rates = "--alpha", 0.3, "--epsilon", 0.2, "--gamma", 0.9
    cli_json(capsys, "train", "lake", *rates, f"--{target}", 40, "--save", "run.npz")
    resumed = cli_json(capsys, "train", "run.npz", f"--{target}", 60, "--save", "run.npz")
    whole = cli_json(capsys, "train", "lake", *rates, f"--{target}", 100)
    assert (len(resumed["returns"]) if target == "episodes" else resumed["steps"]) == 100
    assert [resumed[key] for key in ("q", "returns", "steps")] == [whole[key] for key in ("q", "returns", "steps")]
    assert "cannot change" in cli_error(capsys, "train", "run.npz", "--seed", 3)
    assert "cannot change" in cli_error(capsys, "train", "run.npz", "--method", "double-q")


def test_a_rule_of_ones_own_runs_only_when_it_is_named(capsys):
    Path("rule.py").write_text(RULE)
    rates = "--alpha", 0.5, "--epsilon", 0.1, "--gamma", 1
    cli_json(capsys, "train", "cliff", "--method", "rule.py", *rates, "--episodes", 20, "--save", "run.npz")
    Path("ran").unlink()
    assert "--method" in cli_error(capsys, "train", "run.npz") and not Path("ran").exists()
    resumed = cli_json(capsys, "train", "run.npz", "--method", "rule.py", "--episodes", 10)
    built_in = cli_json(capsys, "train", "cliff", "--method", "q-learning", *rates, "--episodes", 30)
    assert resumed["method"] == "rule.py" and np.allclose(resumed["q"], built_in["q"])


def test_the_api_takes_a_function_and_says_if_it_is_slow():
    seen = []

    def update(Q, state, action, reward):
        seen.append(state)
        Q[state, action] = reward

    with pytest.warns(UserWarning, match="plain Python"):
        run = tdtui.train("windy", update, steps=25, q0=0)
    assert run.steps == 25 and set(np.nonzero(run.q)[0]) == set(seen)
    run.save("run.npz")
    again = tdtui.load("run.npz", method=update)
    again.train(steps=5)
    assert again.steps == 30


@pytest.mark.parametrize(
    ("words", "remark"),
    [
        ("train windy --method sarsa --lambda 0.5", "lambda has no effect"),
        ("train windy --method value-iteration --alpha 0.5 --seed 1", "alpha, seed have no effect"),
        ("train windy --explore softmax --epsilon 0.5 --episodes 1", "epsilon has no effect"),
        ("train windy --alpha 0.5 --alpha-min 0.1", "alpha-min has no effect"),
        ("lesson --show-keys", "--show-keys has no effect"),
        ("train windy --method sarsa-lambda --lambda 0.5 --alpha 0.5 --seed 1", ""),
    ],
)
def test_an_option_that_does_nothing_is_pointed_out(capsys, words, remark):
    assert main(words.split()) == 0
    said = capsys.readouterr().err
    assert remark in said and bool(said) == bool(remark)


@pytest.mark.parametrize("suffix", ["", ".map", ".npz", ".py", ".png"])
@pytest.mark.parametrize(
    "words",
    [
        "{}",
        "train {}",
        "train windy --method {}",
        "train windy --q-table {}",
        "train windy --save {}",
        "train windy --plot {}",
        "solve {}",
        "score windy --q-table {}",
        "compare windy --method {}",
        "compare windy --csv {}",
        "lesson {}",
    ],
)
def test_a_name_that_is_too_long_gets_a_message(capsys, words, suffix):
    assert cli_error(capsys, *words.format("x" * 300 + suffix).split()).startswith("tdtui: ")


def test_score_names_the_starts_that_fail(capsys):
    table = tdtui.solve("taxi").q
    table[1] = [0, 9, 0, 0, 0, 0]
    np.save("q.npy", table)
    assert cli_json(capsys, "score", "taxi", "--q-table", "q.npy")["finish_probability"] == pytest.approx(275 / 300)
    main(["score", "taxi", "--q-table", "q.npy"])
    assert "fails from 25 of 300 start states: 1 (0,0) R>G" in capsys.readouterr().out


def test_values_that_are_not_finite_are_null(capsys):
    Path("a.map").write_text("S.G#.")
    assert cli_json(capsys, "solve", "a.map", "--gamma", 1)["v"] == [-2, -1, 0, 0, None]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train taxxi", "Did you mean taxi?"),
        ("trian", "Did you mean train?"),
        ("train taxi --method qlearning", "Did you mean q-learning?"),
        ("train taxi --alpha 0", "alpha must be above 0"),
        ("train taxi --gamma nan", "gamma must be"),
        ("train taxi --epsilon -0.1", "epsilon must be"),
        ("train taxi --q0 -inf", "q0 must be"),
        ("train taxi --episodes 1.5", "whole number"),
        ("train taxi --episodes 1e11", "limit"),
        ("train taxi --batch", "is for td0"),
        ("train /dev/zero", "larger than the limit"),
        ("train missing.map", "No such file"),
        ("train taxi --save nowhere/run.npz", "no folder"),
        ("train taxi --csv a --save a", "would overwrite"),
        ("train windy --env-arg a=1", "is for environments"),
        ("train FrozenLake-v1 --env-arg colour=red", "colour"),
        ("train FrozenLake-v1 --env-arg is_slippery=nope", "true or false"),
        ("train nomodule:A-v0", "No module named"),
        ("solve taxi --method sarsa", "unknown method for solve"),
        ("compare cliff --sweep alpha", "such as alpha=0.1,0.5"),
        ("lesson clif", "Did you mean cliff?"),
        ("--resume", "no work to resume"),
        ("--theme pink", "unknown theme"),
        ("taxi", "ssh -t"),
        ("taxi --save run.npz", "--save is for train"),
        ("train taxi --episode 5", "did you mean --episodes?"),
        ("train taxi --save=", "needs the name of a file"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(capsys, words, message):
    assert message in cli_error(capsys, *words.split())


def test_an_output_never_replaces_the_map_it_came_from(capsys):
    Path("a.map").write_text("S.G")
    cli_error(capsys, "train", "a.map", "--csv", "a.map")
    assert Path("a.map").read_text() == "S.G"


def test_users_text_cannot_command_the_terminal(capsys):
    Path("a.map").write_text("name = \x1b[2J[bold]x\nS.G")
    main(["train", "a.map"])
    assert "\x1b" not in (out := capsys.readouterr().out) and "[bold]x" in out


def test_list_names_everything(capsys):
    main(["list"])
    assert {*WORLDS, *METHODS} <= set(capsys.readouterr().out.split())


def test_a_closed_pipe_ends_quietly():
    done = subprocess.run(
        f"{sys.executable} -m tdtui train taxi --json | head -c 5", shell=True, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ('{"wor', "")
