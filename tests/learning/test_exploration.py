import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.learning.methods import METHODS
from tdtui.runs.explain import explain_step
from tdtui.runs.start import differences, settings_for
from tdtui.runs.truth import truth
from tests.helpers import RIGHT, run_on

ROW = np.array([1.0, 3, 3, 0])
SOFT = np.exp(ROW / 2) / np.exp(ROW / 2).sum()
# States 0 and 2 lack the first action, and every step loses something.
MASKED = {
    0: {1: [(1.0, 1, -1.0, False)], 2: [(1.0, 0, -2.0, False)]},
    1: {0: [(1.0, 2, -1.0, True)], 2: [(1.0, 0, -1.0, False)]},
    2: {1: [(1.0, 2, 0.0, True)]},
}


def frozen(method="q-learning", **settings):
    """Every episode is one step from the same row of values, which never moves."""
    return run_on("S..G", method, [ROW] * 4, alpha=1e-300, max_steps=1, gamma=1, **settings)


def words(run):
    return " ".join(text for line in explain_step(run) for text, _ in line)


@pytest.mark.parametrize(
    ("settings", "chances"),
    [
        ({"epsilon": 0.2}, [0.05, 0.45, 0.45, 0.05]),
        ({"epsilon": 0.2, "ties": "first"}, [0.05, 0.85, 0.05, 0.05]),
        ({"explore": "softmax", "temperature": 2}, SOFT),
        ({"explore": "softmax", "temperature": 1e-9}, [0, 0.5, 0.5, 0]),
    ],
)
def test_actions_are_taken_with_the_stated_chances_and_expected_sarsa_uses_them(settings, chances):
    run = frozen("expected-sarsa", **settings)
    assert run.learner.chances()[0] == pytest.approx(chances)
    run.advance(100_000)
    assert run.visits[0] / 100_000 == pytest.approx(chances, abs=0.005)
    assert run.changes["target"][0] == pytest.approx(-1 + np.dot(chances, ROW))


def test_ucb_tries_everything_once_and_then_takes_the_highest_bound():
    run, counts = frozen(explore="ucb", ucb_c=3, ties="first"), np.zeros(4)
    for step in range(200):
        run.advance(1)
        with np.errstate(divide="ignore", invalid="ignore"):
            bonus = np.where(counts > 0, 3 * np.sqrt(np.log(step + 1) / counts), np.inf)
        action = (ROW + bonus).argmax()
        assert run.report["action"] == action
        assert ("never tried" if step < 4 else f"bonus of {bonus[action]:.3g}") in words(run)
        counts[action] += 1


def test_the_update_says_why_softmax_and_first_ties_chose():
    soft, first = frozen(explore="softmax", temperature=2), frozen(epsilon=0, ties="first")
    soft.advance(1), first.advance(1)
    assert f"softmax, chance {100 * SOFT[soft.report['action']]:.1f}%" in words(soft)
    assert "tie, so the first" in words(first)


@pytest.mark.parametrize(
    ("schedule", "after"),
    [
        ({"epsilon_decay": 0.9}, lambda done: max(0.8 * 0.9**done, 0.2)),
        ({"epsilon_schedule": "linear"}, lambda done: max(0.8 - 0.6 * done / 20, 0.2)),
        ({"epsilon_schedule": "exp", "epsilon_decay": 0.05}, lambda done: 0.2 + 0.6 * np.exp(-0.05 * done)),
    ],
)
def test_schedules(schedule, after):
    run = frozen(epsilon=0.8, epsilon_min=0.2, episodes=21, **schedule)
    for done in range(30):
        assert run.now["epsilon"] == pytest.approx(after(done))
        run.advance(episodes=1)


def test_a_linear_rate_falls_over_a_budget_of_steps_and_stays_down():
    run = run_on("S..G", alpha=1, alpha_min=0.5, alpha_schedule="linear", steps=1000, max_steps=1)
    run.advance(400)
    assert run.now["alpha"] == pytest.approx(0.8)
    run.train()
    assert (run.steps, run.now["alpha"], run.reached_target) == (1000, 0.5, True)
    run.train(steps=77)
    assert (run.steps, run.now["alpha"]) == (1077, 0.5)


def test_one_over_n_averages_the_targets_and_explores_ever_less():
    run = run_on("S..G", "q-learning", [ROW] * 4, alpha_schedule="visits", gamma=1)
    targets = []
    for _ in range(4):
        run.drive(0)
        targets.append(run.changes["target"][0])
        run.learner.table[0, RIGHT] += 1
        run.learner.rank()
    assert (targets, run.table[0, 0]) == ([2, 3, 4, 5], 3.5)
    explorer = frozen(epsilon_schedule="visits")
    explorer.advance(9)
    assert explorer.learner.chances()[0, 0] == pytest.approx(0.1 / 4)


def test_a_decay_meant_for_an_exponential_is_refused():
    with pytest.raises(InputError, match="--epsilon-schedule exp"):
        run_on("taxi", epsilon=1, epsilon_decay=0.005)
    run = run_on("taxi", epsilon=1, epsilon_decay=0.005, epsilon_schedule="multiply")
    assert settings_for(run.world, differences(run.world, run.settings)) == run.settings


def test_a_schedule_with_no_decay_fits_the_episodes():
    for schedule in ("exp", "multiply"):
        run = tdtui.train("cliff", epsilon=1, epsilon_schedule=schedule, episodes=300)
        assert run.now["epsilon"] == pytest.approx(0.01, abs=0.002)


@pytest.mark.parametrize(
    "settings",
    [
        *({"method": name} for name, method in METHODS.items() if method.kind == "control"),
        {"method": "expected-sarsa", "explore": "softmax", "alpha_schedule": "linear"},
        {"method": "sarsa", "explore": "ucb", "ties": "first", "alpha_schedule": "visits"},
    ],
    ids=str,
)
def test_an_action_that_is_not_allowed_is_never_taken_or_backed_up(settings):
    run = run_on(tdtui.mdp(MASKED), **settings, alpha=0.2, epsilon=0.5, gamma=1, episodes=3000)
    run.train()
    assert not run.visits[~run.world.allowed].any()
    assert (np.isfinite(run.q) == run.world.allowed).all()
    assert run.q[0, 1] < -1.9 and run.greedy_return == -2


def test_the_exact_values_under_softmax_are_those_that_it_learns():
    run = tdtui.train("small-grid", "expected-sarsa", explore="softmax", temperature=2, alpha=0.5, episodes=20_000)
    exact = truth(run.world, run.settings)
    assert "softmax" in exact.name and exact.rms(run.table) < 1e-6
    assert exact.rms(tdtui.solve("small-grid").q) > 1


def test_a_constant_rate_is_given_as_people_would_give_it():
    run = run_on("cliff", alpha=0.5)
    assert differences(run.world, run.settings) == {"alpha": 0.5}
