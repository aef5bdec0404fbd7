import gymnasium
import numpy as np
import pytest

import tdtui
from tdtui import DivergedError, InputError
from tdtui.runs import history
from tdtui.runs.playback import Playback
from tdtui.worlds import editing
from tdtui.worlds.grid import grid_world
from tdtui.worlds.lookup import open_world
from tests.helpers import DOWN, LEFT, RIGHT, UP, VARIANTS, fingerprint, run_on, variant_name, world_of

each_variant = pytest.mark.parametrize("settings", VARIANTS, ids=variant_name)


@each_variant
def test_single_steps_equal_a_bulk_run(settings):
    single, bulk = (run_on("four-by-three", **settings, max_steps=30, seed=3) for _ in range(2))
    for _ in range(700):
        single.advance(1)
    bulk.advance(700)
    assert fingerprint(single) == fingerprint(bulk)


@each_variant
def test_rewinding_is_exact_and_the_same_history_follows(settings):
    run, seen = run_on("four-by-three", **settings), []
    for _ in range(25):
        seen.append(fingerprint(run))
        run.advance(1)
    end = fingerprint(run)
    for expected in reversed(seen):
        assert run.back()
        assert fingerprint(run) == expected
    assert not run.back()
    run.advance(25)
    assert fingerprint(run) == end


def test_rewinding_reaches_10000_steps_after_a_burst():
    run, witness = run_on("taxi"), run_on("taxi")
    run.advance(8_000_000)
    witness.advance(8_000_000 - 10_000)
    for steps in (1, 1, 4998, 5000):
        assert run.back(steps)
    assert fingerprint(run) == fingerprint(witness)
    assert run.report == witness.report
    assert len(run.timeline.checkpoints) < 6


@pytest.mark.parametrize("method", ["sarsa", "q-learning"])
def test_changed_settings_and_driven_moves_are_part_of_the_history(method):
    run = run_on("windy-gusts", method)
    run.advance(50)
    run.change(run.settings.given({"alpha": 0.9}))
    for action in (UP, RIGHT, RIGHT, DOWN):
        run.drive(action)
    run.advance(100 - run.steps)
    end = fingerprint(run)
    run.back(80)
    assert run.settings.alpha == 0.1
    run.advance(80)
    assert (fingerprint(run), run.settings.alpha) == (end, 0.9)


def test_a_driven_move_that_waits_can_be_undone():
    run = run_on("windy", "sarsa")
    run.drive(RIGHT)
    assert run.state == 31
    assert run.back()
    assert (run.state, run.steps) == (30, 0)


def test_q_learning_finds_the_best_path_from_poor_driving():
    run, rng = run_on("S..\n...\n..G", "q-learning", alpha=1), np.random.default_rng(0)
    for action in rng.integers(4, size=600):
        run.drive(int(action))
    assert run.lengths.mean() > 12
    assert run.greedy_return == -4


def test_rates_decay_by_episode_to_their_floor():
    run = tdtui.train("cliff", alpha=0.8, alpha_decay=0.5, epsilon=0.4, epsilon_decay=0.5, epsilon_min=0.15, episodes=3)
    assert (run.now["alpha"], run.now["epsilon"]) == (0.1, 0.15)


def test_a_given_rate_stays_constant():
    run = tdtui.train("taxi", alpha=0.3, epsilon=0.2, episodes=50)
    assert (run.now["alpha"], run.now["epsilon"]) == (0.3, 0.2)


def test_divergence_stops_the_run_with_finite_values():
    run = run_on("random-walk-19", "td-lambda", traces="accumulating", lambda_=1, alpha=1)
    with pytest.raises(DivergedError, match="diverged"):
        run.train(10_000)
    assert np.isfinite(run.table).all()


def test_history_is_bounded_and_its_bins_stay_true(monkeypatch):
    monkeypatch.setattr(history, "KEPT", 1000)
    kept, rng = history.History(), np.random.default_rng(0)
    returns = rng.normal(size=50_001)
    for part in np.array_split(returns, 77):
        kept.add(part, np.full(len(part), 3, np.int32))
    bins = kept.bins()
    assert (kept.count, len(kept.returns), bins.steps[-1], bins.lowest.min()) == (50_001, 1000, 150_003, returns.min())
    assert bins.mean_return[5] == pytest.approx(returns[5 * kept.width : 6 * kept.width].mean())


def test_playback_finishes_and_leaves_training_untouched():
    run, witness = tdtui.train("taxi"), tdtui.train("taxi")
    playback = Playback(run)
    while not playback.ending:
        playback.step()
    assert (playback.ending, playback.total) == ("finished", 21 - len(playback.moves))
    run.advance(500), witness.advance(500)
    assert fingerprint(run) == fingerprint(witness)


def played(run, number=0):
    playback = Playback(run, number)
    while not playback.ending:
        playback.step()
    return playback


def test_playback_shows_a_loop_as_soon_as_it_is_certain():
    playback = played(run_on("S..G", table=np.eye(4)[[RIGHT, RIGHT, LEFT, UP]]))
    assert (playback.ending, playback.loop, len(playback.moves)) == ("loops", [1, 2], 3)
    slippery = run_on("slip = 0.5\nS..G", table=np.eye(4)[[RIGHT] * 4])
    assert {played(slippery, number).ending for number in range(20)} == {"finished"}
    assert played(run_on("S..G", table=np.eye(4)[[RIGHT] * 4], max_steps=2)).ending == "timed out"


@pytest.mark.parametrize("method", ["q-learning", "double-q", "dyna-q", "sarsa-lambda", "value-iteration"])
def test_an_edit_keeps_what_was_learned(method):
    run = run_on("S..G\n....", method, epsilon=0.3, alpha=0.2)
    run.train(300)
    before = run.table.copy()
    run.move_to(grid_world(editing.resized(editing.painted(run.world.grid, 0, 2, "#"), 3, 5), "test"))
    assert (run.table[[0, 1, 5, 6]] == before[[0, 1, 4, 5]]).all()
    run.train(3000)
    assert run.greedy_return == run.optimal_return == -5


def test_editing_a_lake_renumbers_its_actions():
    run = tdtui.train("lake")
    before = run.greedy_return
    run.move_to(world_of(f"step = 0\nG = 1\nH = 0\nslip = {2 / 3}\nS...\n.H.H\n...H\nH..G"))
    assert run.world.actions[0] == "up"
    assert run.greedy_return == pytest.approx(before)


def test_some_settings_cannot_change_midway():
    run = run_on(world_of("SG"), "n-step-q")
    with pytest.raises(InputError, match="n cannot change"):
        run.change(run.settings.given({"n": 9}))


def test_giving_the_first_alpha_again_ends_its_decay():
    run = tdtui.train("cliff")
    run.change(run.settings.given({"alpha": run.settings.alpha}))
    run.train(5)
    assert run.now["alpha"] == run.settings.alpha


def test_sarsa_learns_from_the_driver_s_action_when_they_take_over():
    for action in range(4):
        run = run_on("S...G", "sarsa", [[0, 9, 0, 0], [1, 2, 3, 4], *[[0] * 4] * 3], alpha=1, epsilon=0)
        run.advance(1)
        run.drive(action)
        assert run.table[0, RIGHT] == -1 + (action + 1)


@pytest.mark.parametrize("world", ["lake", "Blackjack-v1"])
def test_a_copy_is_a_run_of_its_own_that_can_still_rewind(world):
    run = run_on(world, "sarsa-lambda")
    run.advance(1001)
    twin, then = run.copy(), fingerprint(run)
    run.advance(500)
    assert fingerprint(twin) == then
    assert twin.back(300)
    twin.advance(800)
    assert fingerprint(twin) == fingerprint(run)


def test_ctrl_c_between_two_lines_leaves_the_run_whole(monkeypatch):
    run, witness, add = run_on("taxi"), run_on("taxi"), history.History.add
    run.advance(5000)

    def interrupted(*_):
        monkeypatch.setattr(history.History, "add", add)
        raise KeyboardInterrupt

    monkeypatch.setattr(history.History, "add", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.train()
    witness.advance(run.steps)
    assert run.steps >= 5000 and fingerprint(run) == fingerprint(witness)


def test_a_map_changes_at_its_step_and_rewinding_changes_it_back():
    run, witness = run_on("blocking-maze"), run_on("blocking-maze")
    first, (step, later) = run.world, run.world.later
    run.advance(step - 1)
    assert run.world is first
    run.advance(300)
    assert (run.world, run.first_world) == (later, first)
    run.back(400)
    assert run.world is first
    run.train(), witness.train()
    assert fingerprint(run) == fingerprint(witness)


def test_endings_count_where_episodes_ended():
    run = tdtui.train("lake", episodes=3000)
    assert run.endings[15] == run.returns.sum() > 0
    assert (run.lengths < 100).sum() <= run.endings.sum() < 3000


class Moody(gymnasium.Env):
    """One state, whose mask changes after ten steps."""

    observation_space, action_space, steps = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(3), 0

    def reset(self, *, seed=None, options=None):
        return 0, {"action_mask": [0, 1, 1]}

    def step(self, action):
        self.steps += 1
        return 0, -1, False, False, {"action_mask": [self.steps > 10, 1, 1]}


def test_a_mask_is_obeyed_and_one_that_changes_is_refused():
    run = run_on(open_world(Moody(), mask=True), "dyna-q", epsilon=1)
    with pytest.raises(InputError, match="another action mask"):
        run.train()
    assert (run.visits[0, 0], run.visits.sum(), run.q[0, 0]) == (0, run.steps, -np.inf) and run.steps > 5
