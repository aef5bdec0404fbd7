import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import tdtui
from tdtui import InputError
from tdtui.api import new_run
from tdtui.worlds import trial
from tdtui.worlds.lookup import open_world
from tests.environments import Corridor, GenerousLake, Unseeded, stepped
from tests.helpers import LEARNERS, fingerprint

pytestmark = pytest.mark.filterwarnings("ignore:The environment's table P")


@pytest.mark.parametrize(
    "env",
    [
        lambda: gymnasium.make("Taxi-v4", fickle_passenger=True),
        lambda: gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: reward - 1),
        GenerousLake,
        Corridor,
    ],
)
def test_p_is_not_trusted_where_step_may_do_something_else(env):
    run = tdtui.train(env(), episodes=5, max_steps=50)
    assert run.optimal_return is None
    assert run.score().sampled
    with pytest.raises(InputError, match="not known"):
        tdtui.solve(env())


def test_a_wrapper_s_rewards_are_the_ones_learned():
    run = tdtui.train(GenerousLake(), episodes=20)
    assert (run.returns >= run.lengths).all()


def test_a_plain_environment_object_gets_the_fast_tables():
    assert tdtui.solve(gymnasium.make("FrozenLake-v1", max_episode_steps=5)).optimal_return == 0
    world = open_world("FrozenLake-v1", {"desc": ["SFH", "FFG"], "is_slippery": False})
    assert (world.grid.rows, tdtui.train(world).greedy_return) == (("S.H", "..G"), 1)


def test_spaces_need_not_start_at_zero():
    run = tdtui.train(Corridor(), episodes=200)
    assert (run.q.shape, run.world.label(0), run.world.actions, run.greedy_return) == ((5, 2), "10", ("a-1", "a0"), 2)


def test_stepping_deals_the_cards_that_the_environment_deals_alone():
    world, env = open_world("Blackjack-v1"), gymnasium.make("Blackjack-v1")
    with world.open() as stepper:
        for seed in (7, *[None] * 200):
            assert stepper.reset(seed) == world.observed(env.reset(seed=seed)[0])
            assert stepper.step(0)[1] == env.step(0)[1]


def test_blackjack_learns_to_stick_on_20():
    run = tdtui.train("Blackjack-v1", episodes=5000)
    assert run.q.shape == (32 * 11 * 2, 2)
    assert (run.q.reshape(32, 11, 2, 2)[20, 2:, 0].argmax(1) == 0).all()


@pytest.mark.parametrize("method", ["q-learning", "sarsa", "sarsa-lambda", "n-step-q", "td0"])
def test_stepping_the_environment_uses_the_same_rules(method):
    def lake():
        return gymnasium.make("FrozenLake-v1", is_slippery=False)

    given = {"episodes": 150, "q0": 0, "max_steps": 12, "alpha": 0.5, "gamma": 0.9}
    if method != "td0":
        given["epsilon"] = 0.5
    runs = [tdtui.train(world, method, **given) for world in (lake(), stepped(open_world(lake())))]
    assert [run.world.exact for run in runs] == [True, False]
    assert fingerprint(runs[0]) == fingerprint(runs[1])


@pytest.mark.parametrize("method", LEARNERS)
def test_such_a_run_rewinds_and_saves_exactly(method):
    run, witness = (new_run(Corridor(slip=0.3), {"method": method, "max_steps": 20}) for _ in range(2))
    run.advance(300)
    run.back(77)
    run.save("run.npz")
    opened = tdtui.load("run.npz", Corridor(slip=0.3))
    for each in (run, opened, witness):
        each.advance(400 - each.steps)
    assert fingerprint(run) == fingerprint(opened) == fingerprint(witness)


def test_an_environment_that_ignores_its_seed_starts_the_episode_again():
    run = new_run(Unseeded(), {"method": "td0"})
    for _ in range(300):
        run.advance(5)
        run.feed.close()
    assert "does not repeat itself" in run.notice
    assert run.steps == 1500 and np.isfinite(run.table).all()


def test_a_failing_environment_is_blamed():
    with pytest.raises(InputError, match="Corridor failed in step: RuntimeError: the floor gave way"):
        tdtui.train(Corridor(fails_at=13))


@pytest.mark.parametrize(
    ("old", "new"), [("Taxi-v3", "Taxi-v4"), ("CliffWalking-v0", "CliffWalking-v1"), ("FrozenLake-v0", "FrozenLake-v1")]
)
def test_ids_from_tutorials_open_the_current_version(old, new):
    world = open_world(old)
    assert (world.name, world.exact) == (new, True)
    assert old in world.note and new in world.note


def test_cartpole_is_explained():
    with pytest.raises(InputError, match=r"no Q-table: its observations are continuous.*--bins 6"):
        open_world("CartPole-v1")


def test_a_table_past_the_limit_is_refused():
    env = Corridor()
    env.observation_space = gymnasium.spaces.Discrete(10**12)
    with pytest.raises(InputError, match="limit"):
        open_world(env)


class Bandit(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(40)

    def reset(self, *, seed=None, options=None):
        self.taken = getattr(self, "taken", [])
        return 0, {}

    def step(self, action):
        self.taken.append(action)
        return 0, float(action in (3, 37)), True, False, {}


def test_many_actions_and_ties_among_them():
    env = Bandit()
    tdtui.train(env, q0=2, alpha=1, epsilon=0, episodes=140)
    assert sorted(env.taken[:40]) == list(range(40))
    assert set(env.taken[40:]) == {3, 37}


class Echo(gymnasium.Env):
    """Observes its last action."""

    def __init__(self, space):
        self.observation_space = self.action_space = space

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return action, 0, False, False, {}


@pytest.mark.parametrize(
    ("space", "shape"),
    [
        (spaces.MultiDiscrete([[2, 3], [1, 2]], start=[[5, 0], [0, -1]]), (2, 3, 1, 2)),
        (spaces.MultiBinary(3), (2, 2, 2)),
        (spaces.Box(-1, 1, (2,), np.int8), (3, 3)),
        (spaces.Dict(row=spaces.Discrete(3), key=spaces.MultiBinary(1)), (2, 3)),
        (spaces.Tuple((spaces.Tuple((spaces.Discrete(2), spaces.Discrete(3))), spaces.Discrete(4))), (2, 3, 4)),
    ],
)
def test_any_finite_space_is_numbered_one_to_one(space, shape):
    world = open_world(Echo(space))
    with world.open() as stepper:
        stepper.reset(0)
        assert [stepper.step(action)[0] for action in range(world.n_actions)] == list(range(np.prod(shape)))
    assert world.shape == shape


def test_bins_divide_each_number_evenly_and_the_outermost_take_the_rest():
    car = open_world("MountainCar-v0", bins="3,2")
    observations = ([-9, -9], [-0.61, 0.01], [-0.59, -0.01], [0.6, 0.07])
    assert [car.observed(np.array(each)) for each in observations] == [0, 1, 2, 5]
    assert (car.label(0), car.part_names, car.limit) == ("(-0.9,-0.035)", ("position", "speed"), 200)


def test_a_box_without_bounds_is_bounded_by_what_it_shows():
    env = Echo(spaces.Discrete(3))
    env.observation_space, env.reset = spaces.Box(-np.inf, np.inf, ()), lambda seed=None: (1.0, {})
    assert open_world(env, bins=2).edges == ((0, 1, 2),)


@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.Wrapper])
def test_the_best_masked_taxi_scores_the_optimum(wrap, monkeypatch):
    monkeypatch.setattr(trial, "MOST_STEPS", 15_000)
    monkeypatch.setattr(trial, "SECONDS", 60)
    world = open_world(wrap(gymnasium.make("Taxi-v4")), mask=True)
    table = np.where(world.allowed, tdtui.solve(world, gamma=0.99).q - 100, 0)
    assert tdtui.score(world, table).greedy_return == pytest.approx(7.93)


def test_a_stepped_run_takes_only_what_the_mask_allows():
    run = tdtui.train(stepped(open_world("taxi", mask=True)), episodes=5)
    assert (run.returns >= -run.lengths).all()  # An action that is not allowed would cost 10.


def test_two_runs_on_one_object_are_each_as_they_would_be_alone():
    shared = Corridor(slip=0.3)
    runs = [new_run(env, {"seed": seed}) for env, seed in ((shared, 1), (shared, 2), (Corridor(slip=0.3), 1))]
    for _ in range(40):
        for run in runs:
            run.advance(7)
    assert fingerprint(runs[0]) == fingerprint(runs[2])


def test_environments_that_tdtui_makes_are_closed_and_the_user_s_are_not():
    still_open = []

    class Counted(Corridor):
        def __init__(self, **_):
            super().__init__()
            still_open.append(self)

        def close(self):
            still_open.remove(self)

    run = tdtui.train(Counted, episodes=3)
    assert run.score().sampled
    run.close()
    assert still_open == []
    tdtui.train(own := Counted(), episodes=3).close()
    assert still_open == [own]


@pytest.mark.parametrize("imports", ["tdtui, gymnasium", "gymnasium, tdtui", "gymnasium"])
def test_our_environments_are_registered_in_any_order(imports):
    program = f"import {imports}; print(gymnasium.make('tdtui:tdtui/Windy-v0').reset()[0])"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "30\n"
