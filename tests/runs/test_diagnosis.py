import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.runs.diagnosis import Evidence, diagnose
from tdtui.runs.diagnosis.limits import on_the_optimum
from tdtui.runs.truth import truth
from tdtui.worlds.lookup import open_world
from tests.helpers import run_on, world_of
from tests.runs.test_scoring import stepped

DECOY = "step = 0\nG = 10\nA = 1 end\nAS..............G"


def trained(world, **settings):
    run = run_on(world, **settings)
    run.train()
    return run


def found(run):
    return diagnose(Evidence.of(run), run.score())


def shortfall(run):
    if run.has_actions:
        return tdtui.solve(run.world).optimal_return - run.greedy_return
    return truth(run.world, run.settings).rms(run.table)


@pytest.mark.parametrize(
    ("world", "settings", "cause"),
    [
        ("windy", {"episodes": 20}, "too few episodes"),
        ("lake", {"alpha": 0.9, "epsilon": 0.3, "episodes": 5000}, "alpha is too large"),
        ("windy", {"alpha": 0.001, "episodes": 300}, "alpha is too small"),
        (DECOY, {"epsilon": 0.1, "alpha": 0.5, "episodes": 500}, "it never saw the goal"),
        ("step = 0\nG = 10\nA = 1 end\nAS..G", {"gamma": 0.2}, "the discount is the cause"),
        ("windy", {"max_steps": 10}, "the step limit is too short"),
        ("lake", {"epsilon": 0, "alpha": 0.1}, "no exploration"),
        ("random-walk-19", {"method": "q-learning", "gamma": 1, "alpha": 1}, "gamma 1 gives it no hurry"),
        (
            "lake",
            {"method": "dyna-q", "alpha": 0.1, "epsilon": 0.3, "episodes": 5000, "planning": 5},
            "its model is wrong",
        ),
        ("windy", {"method": "monte-carlo", "alpha": 0.5, "episodes": 300}, "episodes that never end"),
        ("small-grid", {"method": "monte-carlo", "off_policy": True}, "untried actions keep looking best"),
        ("blocking-maze", {"method": "prioritized-sweeping"}, "the map changed"),
        ("random-walk", {"method": "td0", "alpha": 0.9}, "alpha is too large"),
        ("small-grid", {"method": "td0", "episodes": 30}, "too few episodes"),
        (
            "random-walk-19",
            {"method": "mc-prediction", "off_policy": True, "epsilon": 0.3, "episodes": 3000},
            "importance ratios of huge variance",
        ),
    ],
)
def test_the_cause_is_named_and_the_advice_helps_other_seeds_too(world, settings, cause):
    world = world_of(world) if "S" in world else open_world(world)
    runs = [trained(world, **settings, seed=seed) for seed in range(8)]
    findings = [each for run in runs[:3] if (each := found(run))]
    assert 2 * [each.cause for each in findings].count(cause) > len(findings) > 1
    advice = next(each.settings for each in findings if each.cause == cause)
    assert len(advice) == 1
    advised = [trained(world, **settings | advice, seed=seed) for seed in range(100, 108)]
    if "max_steps" in advice:
        assert np.mean([run.finish_probability for run in advised]) > 0.8
    else:
        assert np.median([shortfall(run) for run in advised]) < 0.6 * np.median([shortfall(run) for run in runs])


@pytest.mark.parametrize("world", ["windy", "cliff", "lake", "maze", "max-bias", "random-walk", "robot"])
def test_a_good_run_gets_no_advice(world):
    assert sum(found(trained(world, seed=seed)) is not None for seed in range(8)) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_sarsas_safe_path_is_no_failure(seed):
    finding = found(trained("cliff", method="sarsa", seed=seed))
    assert (finding.cause, finding.failed) == ("it takes a safer way", False)
    assert len(finding.brief) <= 78


def test_a_run_under_way_is_not_judged():
    run = run_on("taxi")
    run.advance(episodes=50)
    assert found(run) is None


def test_but_it_is_told_when_it_has_nothing_to_learn_from():
    run = run_on("lake-8x8")
    run.advance(episodes=20)
    assert (found(run).brief, found(run).failed) == ("Nothing learned yet: it never saw the goal.", False)


@pytest.mark.parametrize("text", ["S#G", "HS#G"])
def test_a_goal_that_is_walled_off(text):
    assert found(run_on(text)).cause == "the goal cannot be reached"


def test_without_the_dynamics_a_loop_is_still_a_failure():
    finding = found(trained(stepped(open_world("windy")), episodes=2, max_steps=100))
    assert finding.failed and finding.settings == {"episodes": 20}


@pytest.mark.parametrize(
    ("settings", "cause", "advice"),
    [
        ({}, "the step limit is the cause", {}),
        ({"gamma": 0.9}, "the discount is the cause", {"gamma": 0.99}),
        ({"tolerance": 0.1}, "the tolerance is loose", {"tolerance": 0}),
        ({"episodes": 3}, "too few sweeps", {"episodes": 100_000}),
    ],
)
def test_what_parts_a_planner_from_the_optimum(settings, cause, advice):
    finding = found(trained("lake", method="value-iteration", **settings))
    assert (finding.cause, finding.settings) == (cause, advice)


def test_what_the_limit_does_to_the_optimum():
    assert "holds the optimum down: with 10,000 the optimum is 0.82353" in on_the_optimum(open_world("lake"), 100)
    assert "cuts costs short" in on_the_optimum(open_world("windy"), 5)
    assert "has no end" in on_the_optimum(open_world("robot"), 100)
    assert on_the_optimum(open_world("taxi"), 200) == ""


def test_policy_iteration_is_told_when_never_ending_is_better():
    world = world_of("step = 0\nslip = 0.3\nH = -2\nC = -4\nS.CC..\n..H..#\nH.....\n#.....\n.#H..H")
    run = trained(world, method="policy-iteration", gamma=1)
    assert run.greedy_return == pytest.approx(-2)
    assert trained(world, **found(run).settings, gamma=1).greedy_return == 0


def test_without_the_dynamics_running_out_of_time_is_remarked_on():
    finding = found(trained(stepped(open_world("windy-gusts")), episodes=2, max_steps=6))
    assert (finding.cause, finding.failed) == ("no episode has finished", False)


def test_a_wrong_rule_is_blamed_only_where_a_right_one_would_learn():
    def mean_for_max(Q, state, action, reward, next_state, done, alpha):
        Q[state, action] += alpha * (reward + (0.0 if done else Q[next_state].mean()) - Q[state, action])

    assert tdtui.diagnose(tdtui.train("cliff", mean_for_max)).cause == "the rule is the likely cause"
    assert tdtui.diagnose(tdtui.train("cliff", mean_for_max, episodes=2)).cause == "too few episodes"


def test_wandering_at_gamma_one_is_not_blamed_on_monte_carlo():
    assert found(trained("maze", method="monte-carlo", gamma=1)).cause == "gamma 1 gives it no hurry"


def test_a_long_way_with_the_best_return_is_set_beside_the_shortest(capsys):
    assert main(["train", "shortcut-maze", "--method", "dyna-q"]) == 0
    assert "They take 16 steps. The shortest way takes 10." in capsys.readouterr().out
