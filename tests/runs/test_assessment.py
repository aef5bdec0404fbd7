import csv
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import taxi

import tdtui
from tdtui.cli.main import main
from tdtui.runs import assessment
from tdtui.worlds.lookup import open_world
from tests.helpers import cli_json, world_of


@pytest.mark.parametrize(("world", "gamma"), [("taxi", 0.9), ("lake", 0.93), ("windy", 1), ("maze", 0.6)])
@pytest.mark.parametrize("part", ["q", "v"])
def test_an_exact_table_gives_away_its_gamma(world, gamma, part):
    solution = tdtui.solve(world, gamma)
    scored = tdtui.score(solution.world, getattr(solution, part))
    assert (scored.best_gamma, scored.fits, scored.optimal_actions, scored.hint) == (gamma, True, 1, "")
    assert scored.largest_error == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_so_does_a_learned_one(seed):
    run = tdtui.train("cliff", gamma=0.9, seed=seed)
    assert tdtui.score("cliff", run.q).best_gamma == pytest.approx(0.9, abs=0.01)


def test_a_large_world_is_solved_for_one_gamma_only(monkeypatch):
    monkeypatch.setattr(assessment, "LARGE", 0)
    assert tdtui.score("windy-gusts", tdtui.solve("windy-gusts", 0.97).q).best_gamma == 0.97


def test_distance_is_taken_at_the_gamma_given():
    corridor = world_of("moves = 2\nS.G")
    scored = tdtui.score(corridor, [[-3, -2], [-3, -1], [7, 7]], gamma=0.5)
    errors = np.array([1.25, 0.5, 1.25, 0])
    assert (scored.best_gamma, scored.gamma) == (1, 0.5)
    assert [scored.rms_error, scored.largest_error] == pytest.approx([np.sqrt(np.mean(errors**2)), 1.25])


def test_a_blank_or_senseless_table_fits_no_gamma():
    assert tdtui.score("windy", np.zeros((70, 4))).best_gamma is None
    assert not tdtui.score("windy", np.full((70, 4), 50.0)).fits


WINDY = tdtui.solve("windy").q


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (WINDY.reshape(7, 10, 4).transpose(1, 0, 2).reshape(70, 4), "column by column: read that way, it scores -15."),
        (WINDY.reshape(7, 10, 4)[::-1].reshape(70, 4), "from the bottom"),
        (WINDY[:, [0, 2, 3, 1]], "in the order up, down, left, right"),
        (WINDY[:, [0, 2, 3, 1]].argmax(1), "in the order up, down, left, right"),
        (-WINDY, "holds costs"),
    ],
)
def test_another_numbering_is_named(table, words):
    assert words in tdtui.score("windy", table).hint


def test_the_old_taxi_map_is_named(monkeypatch):
    monkeypatch.setattr(taxi, "MAP", [*taxi.MAP[:2], "| : : : : |", *taxi.MAP[3:]])
    old = tdtui.solve(gymnasium.make("Taxi-v4"), 0.9)
    monkeypatch.undo()
    scored = tdtui.score(gymnasium.make("Taxi-v4"), old.q)
    assert scored.greedy_return < -50
    assert "Taxi-v2" in scored.hint and f"scores {old.optimal_return:.4g}," in scored.hint


def test_a_table_for_a_lake_that_does_not_slip_is_named():
    firm = tdtui.solve("FrozenLake-v1", 0.9, env_args={"is_slippery": False})
    assert "without slipping" in tdtui.score("lake", firm.q).hint


@pytest.mark.parametrize("world", ["windy", "lake", "four-by-three"])
def test_a_table_that_is_merely_poor_gets_no_hint(world):
    opened = open_world(world)
    for seed in range(3):
        for table in (
            np.random.default_rng(seed).random(opened.allowed.shape),
            tdtui.train(opened, episodes=20, seed=seed).q,
        ):
            assert tdtui.score(opened, table).hint == ""


def test_solves_own_table_scores_with_its_minus_infinities(capsys):
    Path("split.map").write_text("S.G#.")
    for world in ("split.map", "max-bias"):
        assert main(["solve", world, "--gamma", "1", "--json"]) == 0
        Path("solved.json").write_text(capsys.readouterr().out)
        np.save("q.npy", tdtui.solve(world, 1).q)
        np.savetxt("q.csv", tdtui.solve(world, 1).q, delimiter=",")
        result = cli_json(capsys, "score", world, "--q-table", "solved.json", "q.npy", "--q-table", "q.csv")
        assert [table["greedy_return"] for table in result["tables"]] == [result["optimal_return"]] * 3


def test_a_folder_of_tables_becomes_one_csv(capsys):
    Path("class").mkdir()
    np.save("class/=a.npy", WINDY)
    np.save("class/b.npy", -WINDY)
    Path("class/c.csv").write_text("1,2\n")
    for _ in range(2):
        assert main(["score", "windy", "--q-table", "class", "--csv", "class/marks.csv"]) == 2
    a, b, c = csv.DictReader(Path("class/marks.csv").read_text().splitlines())
    assert (a["greedy_return"], a["goal"], a["best_gamma"], b["loop"]) == ("-15.0", "1.0", "1.0", "1.0")
    assert "shape is (1, 2)" in c["error"] and "holds costs" in capsys.readouterr().out
    assert main(["score", "windy", "--q-table", "class", "--csv", "class/c.csv"]) == 2
    assert Path("class/c.csv").read_text() == "1,2\n"


def test_the_world_may_follow_the_table(capsys):
    np.save("q.npy", WINDY)
    assert cli_json(capsys, "score", "--q-table", "q.npy", "windy")["greedy_return"] == -15


def test_a_policy_numbers_all_its_actions_in_one_way():
    exact = tdtui.solve("gambler")
    for policy, note in ((exact.policy, "first action, 1"), ([min(s, 100 - s) for s in range(101)], "names")):
        score = tdtui.score("gambler", policy)
        assert score.greedy_return == pytest.approx(exact.optimal_return)
        assert note in score.note
    from_one = tdtui.score("windy", tdtui.solve("windy").policy + 1)
    assert from_one.greedy_return == -15
    assert "counted from 1" in from_one.note


def test_an_array_may_stop_short_of_the_states_that_never_come_up():
    q = np.zeros((22, 11, 2, 2))
    q[:20, ..., 1] = q[20:, ..., 0] = -0.5
    assert tdtui.score("blackjack", -2 * q - 0.3).greedy_return == pytest.approx(-0.350111, abs=1e-6)
    with pytest.raises(tdtui.InputError, match=r"\(32, 11, 2, 2\)"):
        tdtui.score("blackjack", q[12:, 1:])
