import numpy as np
import pytest

import tdtui
from tdtui.learning.methods import METHODS
from tdtui.runs.defaults import MOST_STEPS, UNTIL_STEPS
from tdtui.runs.start import differences, settings_for
from tdtui.runs.survey import survey
from tdtui.runs.truth import truth
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.lookup import open_world
from tests.helpers import world_of
from tests.random_maps import (
    LAKE_REWARDS,
    STEP_COSTS,
    has_learned,
    lake_rows,
    map_text,
    maze_rows,
    share_of_optimum,
)

THREE = ["sarsa", "q-learning", "expected-sarsa"]
CONTROL = [name for name, method in METHODS.items() if method.kind == "control"]
ICE = map_text(lake_rows(8, 1), LAKE_REWARDS, 2 / 3)


def chosen(world, **given):
    return settings_for(open_world(world) if world in WORLDS else world_of(world), given)


@pytest.mark.parametrize("method", ["sarsa", "q-learning"])
@pytest.mark.parametrize("world", WORLDS)
def test_default_settings_learn_every_world(world, method):
    """The worlds that take long get all hundred seeds in the benchmark."""
    seeds = 100 if chosen(world, method=method).episodes <= 2_000 else 20
    assert sum(has_learned(tdtui.train(world, method, seed=seed)) for seed in range(seeds)) >= 0.95 * seeds


@pytest.mark.parametrize("method", CONTROL)
def test_every_method_finishes(method):
    for world in ("windy", "cliff", "maze", "four-by-three", "small-grid", "random-walk-19"):
        assert tdtui.train(world, method).finish_probability > 0.99, world


def test_dyna_learns_the_lake_with_a_model_that_knows_no_chance():
    assert sum(share_of_optimum(tdtui.train("lake", "dyna-q", seed=seed)) > 0.9 for seed in range(10)) >= 8


def test_only_the_bonus_finds_the_shortcut():
    def last_lengths(method):
        return np.median(
            [np.median(tdtui.train("shortcut-maze", method, seed=seed).lengths[-30:]) for seed in range(9)]
        )

    assert last_lengths("dyna-q-plus") < 14 < 16 <= last_lengths("dyna-q")


@pytest.mark.parametrize("method", THREE)
@pytest.mark.parametrize("rewards", [LAKE_REWARDS, STEP_COSTS], ids=["goal-pays", "steps-cost"])
def test_random_maps_are_learned(method, rewards):
    maps = [map_text(lake_rows(size, size), rewards) for size in (8, 14, 20)]
    maps += [map_text(maze_rows(31, 1), rewards), map_text(lake_rows(8, 2), rewards, 2 / 3)]
    assert min(share_of_optimum(tdtui.train(world_of(text), method)) for text in maps) >= 0.9


@pytest.mark.parametrize("slippery", [False, True])
def test_gymnasiums_lake_with_a_map_of_ones_own_is_learned_within_its_limit(slippery):
    run = tdtui.train("FrozenLake-v1", env_args={"desc": lake_rows(12, 3, 0.9), "is_slippery": slippery})
    assert share_of_optimum(run) >= 0.9


@pytest.mark.parametrize(
    ("world", "method", "given"),
    [
        ("cliff", "td0", {"off_policy": True}),
        ("small-grid", "mc-prediction", {"off_policy": True}),
        ("four-by-three", "td0", {}),
        ("random-walk", "td0", {}),
        ("random-walk", "mc-prediction", {}),
        ("random-walk-19", "n-step-td", {}),
        ("random-walk-19", "td-lambda", {}),
        ("taxi", "td0", {"policy": "optimal"}),
    ],
)
def test_predictions_converge(world, method, given):
    run = tdtui.train(world, method, **given)
    exact = truth(run.world, run.settings)
    assert exact.rms(run.table) < 0.07 * exact.rms(np.zeros_like(run.table))


def test_the_survey_leaves_out_walls_and_ends():
    seen = survey(world_of("step = -2\nslip = 0.2\nG = 5\n\nS#G\n...\nH.."))
    assert (seen.ends, seen.luck, seen.cost, seen.best, seen.worst) == (True, 0.2, 2, 5, -100)
    assert not survey(world_of("S#.\n...")).ends


@pytest.mark.parametrize(
    ("text", "gamma", "q0"),
    [
        ("S.G", 1, 0),
        ("G = 10\n\nS.G", 1, 10),
        ("step = 0\nG = 3\n\nS.G", 0.99, 3),
        ("M = 2\n\nSMG", 0.99, 200),
        ("gamma = 0.5\nM = 2\n\nSMG", 0.5, 4),
        ("S..", 0.99, 0),
        (ICE, 0.9998, 1),
    ],
)
def test_the_discount_and_the_start_follow_the_rewards(text, gamma, q0):
    assert (chosen(text).gamma, chosen(text).q0) == (gamma, q0)
    assert chosen(text, method="value-iteration").gamma == gamma


def test_a_short_limit_brings_a_stronger_discount():
    assert chosen(ICE, max_steps=100).gamma == 0.98


def test_values_start_at_zero_on_built_in_worlds_and_under_a_given_rate():
    assert {chosen(world, method=method).q0 for world in WORLDS for method in METHODS} == {0}
    with_alpha, with_epsilon = chosen(ICE, alpha=0.3), chosen(ICE, epsilon=0.2)
    assert with_alpha.q0 == with_epsilon.q0 == 0
    assert (with_alpha.falls("alpha"), with_alpha.falls("epsilon"), with_alpha.epsilon) == (False, True, 1)
    assert (with_epsilon.falls("alpha"), with_epsilon.falls("epsilon")) == (True, False)


@pytest.mark.parametrize("length", [{"episodes": 1_000}, {"episodes": 30_000}, {"steps": 50_000}])
def test_schedules_fit_the_training_asked_for(length):
    run = tdtui.train("taxi", **length)
    assert float(run.rates["epsilon"]) == pytest.approx(0.03, abs=0.005)
    assert {"episodes": run.episodes, "steps": run.steps}.items() >= length.items()


def test_a_short_run_keeps_alpha_up():
    assert (
        np.median([share_of_optimum(tdtui.train("lake", "sarsa", episodes=1_000, seed=seed)) for seed in range(9)])
        > 0.7
    )
    assert share_of_optimum(tdtui.train(world_of(map_text(lake_rows(8, 1))), episodes=500)) == 1


def test_a_small_alpha_gets_more_episodes():
    assert [chosen("windy", alpha=alpha).episodes for alpha in (0.5, 0.1, 0.02, 1e-9)] == [500, 500, 2_500, 5_000]


def test_a_huge_map_has_a_bounded_budget():
    world = world_of("\n".join(["S" + "." * 299, *["." * 300] * 298, "." * 299 + "G"]))
    for name, method in METHODS.items():
        if method.kind != "planning":
            assert 0 < settings_for(world, {"method": name}).steps <= MOST_STEPS


def test_settings_in_units_of_reward_scale_with_it():
    small, large = chosen("S.G"), chosen("step = -1000\n\nS.G")
    for name in ("temperature", "ucb_c", "kappa", "theta"):
        assert large[name] == pytest.approx(1000 * small[name])


@pytest.mark.parametrize("world", ["lake", "gridworld", "blocking-maze", ICE, "SG", "S", "step = 0\n\nS.G"])
def test_any_length_gives_valid_settings_that_can_be_typed_again(world):
    opened = open_world(world) if world in WORLDS else world_of(world)
    for method in METHODS:
        for given in ({}, {"episodes": 1}, {"episodes": UNTIL_STEPS}, {"steps": 1}, {"gamma": 1}, {"max_steps": 1}):
            settings = settings_for(opened, {"method": method, **given})
            again = settings_for(opened, {"method": method, **differences(opened, settings)})
            assert [again[name] for name in settings.names()] == [settings[name] for name in settings.names()]


def test_cartpole_visibly_learns():
    run = tdtui.train(open_world("CartPole-v1", bins=6), steps=80_000)
    assert run.returns[-50:].mean() > 4 * run.returns[:50].mean()
