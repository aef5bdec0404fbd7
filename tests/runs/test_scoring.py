import itertools
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import tdtui
from tdtui.runs import scoring
from tdtui.runs.scoring import score_table
from tdtui.worlds.lookup import open_world
from tdtui.worlds.source import Stepped
from tests.helpers import LEFT, RIGHT, UP, world_of


def stepped(world):
    return replace(world, source=Stepped(world.tables.open))


def always(world, *actions):
    return np.eye(world.n_actions)[np.resize(actions, world.n_states)]


def test_a_hole_is_not_called_a_success():
    world = world_of("HS.SG")
    score = score_table(world, always(world, UP, LEFT, UP, RIGHT), 100)
    assert (score.finish_probability, score.endings) == (1, {"goal": 0.5, "hole": 0.5})
    assert (score.endings_text(), score.steps_text()) == ("goal 50%, hole 50%", "1 step")


def test_a_loop_is_told_from_a_slow_way():
    world = world_of("S...G")
    loop, slow = (score_table(world, always(world, action), 3) for action in (LEFT, RIGHT))
    assert (loop.endings_text(), loop.steps_text(), loop.loops_by_tie) == ("loops", "loops", False)
    assert (slow.endings_text(), slow.steps_text()) == ("time limit 100%", "does not finish")


def test_the_length_of_those_that_finish_leaves_out_the_loops():
    world = world_of("G.S.S")
    score = score_table(world, always(world, UP, LEFT, LEFT, UP, UP), 10_000)
    assert (score.greedy_steps, score.steps_text()) == (5001, "2 steps when it finishes")


def test_a_loop_through_ties_is_named():
    world = open_world("random-walk")
    assert score_table(world, tdtui.solve(world).q, 100).loops_by_tie


def test_a_world_without_an_end_has_no_loops_and_no_failing_starts():
    score = tdtui.solve("gridworld").score
    assert (score.endings, score.failing_starts, score.endings_text()) == ({"time limit": 1}, (), "no end to reach")


def test_a_sampled_interval_holds_the_exact_score_19_times_in_20(monkeypatch):
    world, seeds = world_of("step = 0\nG = 1\nH = 0\nslip = 0.5\n.H.\nS.G"), itertools.count()
    table, play = always(world, RIGHT), scoring._play
    exact = score_table(world, table, 100)
    monkeypatch.setattr(scoring, "SAMPLE_EPISODES", 60)
    monkeypatch.setattr(scoring, "_play", lambda *given: play(*given[:4], next(seeds), *given[5:]))
    samples = [score_table(stepped(world), table, 100) for _ in range(60)]
    assert np.mean([abs(each.greedy_return - exact.greedy_return) <= each.margin for each in samples]) >= 0.85
    assert np.mean([each.margin for each in samples]) == pytest.approx(
        2 * np.std([s.greedy_return for s in samples]), 0.3
    )
    assert samples[0].share_interval(1.0) == pytest.approx((60 / (60 + 1.96**2), 1), abs=1e-4)


def test_sampling_is_bounded_by_time_and_says_how_many_it_played(monkeypatch):
    world = world_of("S...G")
    monkeypatch.setattr(scoring, "time", type("Clock", (), {"monotonic": itertools.count(0, 0.1).__next__}))
    quick = score_table(stepped(world), always(world, RIGHT), 10_000)
    assert (quick.sampled, quick.return_text()) == (3, "-4 ± 0")
    endless = score_table(stepped(world), always(world, LEFT), 10_000)
    assert (endless.sampled, endless.endings) == (1, {"stopped": 1}) and endless.return_text().endswith("± ?")


def test_a_sampled_loop_is_called_one():
    world = world_of("S...G")
    assert score_table(stepped(world), always(world, RIGHT, LEFT), 60).endings_text() == "loops"


def test_sampling_keeps_to_the_environments_mask(monkeypatch):
    monkeypatch.setattr(scoring, "SAMPLE_EPISODES", 20)
    env = gymnasium.make("Taxi-v4")
    table = tdtui.solve("taxi").q
    table[[not env.unwrapped.action_mask(state)[4] for state in range(500)], 4] = 100
    masked, bare = (open_world("Taxi-v4", {"fickle_passenger": True}, mask=mask) for mask in (True, False))
    assert score_table(masked, table, 200).greedy_return > 0 > score_table(bare, table, 200).greedy_return
