from pathlib import Path

import numpy as np
import pytest

import tdtui
from tests.helpers import DOWN, LEFT, cli_json, run_on

SOLVERS = ["value-iteration", "policy-iteration"]


@pytest.mark.parametrize("method", SOLVERS)
@pytest.mark.parametrize("world", ["random-walk", "random-walk-19", "maze", "gambler"])
def test_a_planners_policy_finishes_through_ties(world, method):
    run = tdtui.train(world, method, gamma=1)
    assert (run.greedy_return, run.finish_probability) == pytest.approx((run.optimal_return, 1))


def test_arrows_come_from_the_current_values():
    run = tdtui.train("small-grid", "policy-evaluation", episodes=3)
    assert np.flatnonzero(run.arrows[3]).tolist() == [DOWN, LEFT]


@pytest.mark.parametrize("method", SOLVERS)
@pytest.mark.parametrize("more", [[], ["--tolerance", 0.001]])
def test_solve_and_train_count_the_same_sweeps(capsys, method, more):
    words = ["lake", "--gamma", 0.9, "--method", method, *more]
    solved = cli_json(capsys, "solve", *words, "--csv", "solved.csv")
    trained = cli_json(capsys, "train", *words, "--csv", "trained.csv")
    assert solved["iterations"] == trained["steps"] == len(solved["sweep_changes"])
    assert Path("solved.csv").read_text() == Path("trained.csv").read_text()
    assert np.loadtxt("solved.csv", delimiter=",", skiprows=1)[:, 1].tolist() == trained["sweep_changes"]
    assert solved["start_value"] == pytest.approx(0.068890905)


def test_sweeps_stop_at_the_first_change_below_the_tolerance():
    run = tdtui.train(tdtui.mdp({0: {0: [(1, 0, 1, False)]}}), "value-iteration", gamma=0.5, tolerance=0.25)
    assert run.sweep_changes.tolist() == [1, 0.5, 0.25, 0.125]
    run.change(run.settings.changed({"tolerance": 0.1}))
    run.train()
    assert run.steps == 5


def test_the_changes_follow_a_rewind_and_a_copy_keeps_its_own():
    run = run_on("lake", "value-iteration")
    run.advance(6)
    twin, changes = run.copy(), run.sweep_changes.tolist()
    run.back(3)
    assert run.sweep_changes.tolist() == changes[:3]
    run.change(run.settings.changed({"gamma": 0.5}))
    run.advance(3)
    assert run.sweep_changes.tolist() != changes == twin.sweep_changes.tolist()


@pytest.mark.parametrize("method", SOLVERS)
def test_an_action_that_is_not_allowed_is_never_planned_with(capsys, method):
    Path("m.mdp").write_text(
        "state action next probability reward\na cheap b 1 -5\nb dear end 1 -7\nb dearer end 1 -9\n"
    )
    for command in ("solve", "train"):
        assert cli_json(capsys, command, "m.mdp", "--method", method, "--gamma", 1)["q"][:2] == [
            [-12, None, None],
            [None, -7, -9],
        ]
