"""The built-in worlds against values computed independently."""

import gymnasium
import numpy as np
import pytest

import tdtui
from tdtui.worlds.blackjack import state_of
from tdtui.worlds.lookup import open_world


def values(world, chances, gamma):
    """A policy's values, by plain sweeps."""
    tables, v = world.tables, np.zeros(world.n_states)
    for _ in range(300):
        q = tables.per_pair(
            tables.probability * (tables.reward + gamma * np.where(tables.terminal, 0, v[tables.next_state]))
        )
        v = (chances * q.reshape(chances.shape)).sum(1)
    return v


@pytest.mark.parametrize(
    ("name", "random", "optimal"),
    [
        ("gridworld", [3.3090, 8.7893, 4.4276, 5.3224, 1.4922], [21.9775, 24.4194, 21.9775, 19.4194, 17.4775]),
        ("robot", [17.836066, 15.431694], [25.423729, 22.881356]),
    ],
)
def test_worlds_without_an_end(name, random, optimal):
    world = open_world(name)
    chances = world.allowed / world.allowed.sum(1, keepdims=True)
    assert values(world, chances, world.gamma)[:5] == pytest.approx(random, abs=5e-5)
    assert tdtui.solve(name).v[:5] == pytest.approx(optimal, abs=5e-5)


def test_the_robot_recharges_only_when_low():
    robot = open_world("robot")
    assert [robot.actions[action] for action in tdtui.solve(robot).policy] == ["search", "recharge"]
    assert robot.allowed.tolist() == [[True, True, False], [True, True, True]]


def test_the_gambler():
    assert tdtui.solve("gambler").v[[25, 50, 75, 99]] == pytest.approx([0.16, 0.4, 0.64, 0.964333], abs=1e-6)
    assert open_world("gambler").allowed[[1, 25, 50, 99]].sum(1).tolist() == [1, 25, 50, 1]
    fair = open_world("gambler", settings={"heads": 0.5, "goal": 4})
    assert tdtui.solve(fair).v == pytest.approx([0, 0.25, 0.5, 0.75, 0])


@pytest.mark.parametrize(("arguments", "best"), [({}, -0.043113), ({"sab": False}, -0.046556)])
def test_blackjack_s_optimum(arguments, best):
    assert tdtui.solve(open_world("blackjack", arguments)).optimal_return == pytest.approx(best, abs=1e-6)


def test_sticking_on_20_or_21():
    world = open_world("blackjack")
    v = values(world, np.eye(2)[(np.arange(704) // 22 < 20).astype(int)], 1)
    assert (world.tables.start @ v, v[state_of(13, 2, True)]) == pytest.approx((-0.350111, -0.277204), abs=1e-6)


def test_blackjack_from_one_hand():
    world = open_world("blackjack", settings={"start": "13,2,1"})
    stick_on_20 = np.eye(2)[(np.arange(704) // 22 < 20).astype(int)]
    assert tdtui.score(world, stick_on_20).greedy_return == pytest.approx(-0.277204, abs=1e-6)


def test_blackjack_deals_as_gymnasium_does():
    world, env = open_world("blackjack"), gymnasium.make("Blackjack-v1")
    tables, state = world.tables, world.observed(env.reset(seed=0)[0])
    for step in range(1500):
        observation, reward, done, *_ = env.step(action := int(step % 3 > 0))
        either = [state, *(twin for twin, shown in world.twins.items() if shown == state)]
        possible = [
            (tables.next_state[each], tables.reward[each], tables.terminal[each])
            for one in either
            for each in tables.outcomes(one, action)
        ]
        assert (world.observed(observation), reward, done) in possible
        state = world.observed(env.reset()[0] if done else observation)


def test_a_table_from_gymnasium_plays_a_natural_as_any_soft_21():
    policy = open_world("blackjack").as_observed(np.arange(704))
    assert policy[state_of(31, 5, True)] == state_of(21, 5, True)


def test_four_by_three_with_berkeley_s_exits():
    world = open_world("four-by-three", settings={"exit": "yes", "step": 0, "gamma": 0.9})
    assert tdtui.solve(world).v[[8, 2, 3, 7]] == pytest.approx([0.490684, 0.847766, 1, -1], abs=1e-6)


def test_the_lake_s_rules_give_gymnasium_s_lake():
    own, theirs = (
        open_world("small-grid", settings={"rows": "SFFF/FHFH/FFFH/HFFG", "rules": "lake"}),
        open_world("lake"),
    )
    assert (own.actions, own.limit) == (theirs.actions, 100)
    assert tdtui.solve(own, gamma=0.99).q == pytest.approx(tdtui.solve(theirs, gamma=0.99).q)
    assert tdtui.solve(own, gamma=0.99).optimal_return == pytest.approx(0.7442, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "step", "lengths"), [("blocking-maze", 1000, (10, 16)), ("shortcut-maze", 3000, (16, 10))]
)
def test_the_changing_mazes(name, step, lengths):
    first = open_world(name)
    assert (first.later[0], first.later[1].later) == (step, None)
    for world, length in zip((first, first.later[1]), lengths, strict=True):
        assert tdtui.solve(world).start_value == pytest.approx(0.95 ** (length - 1))
