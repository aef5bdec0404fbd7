"""Each rule against numbers worked out by hand. Driving fixes the actions."""

import numpy as np
import pytest

from tdtui.runs.start import settings_for, start
from tdtui.worlds.recorded import recorded_world
from tests.helpers import DOWN, RIGHT, UP, fingerprint, run_on

CORRIDOR = "G = 10\nS..G"
TABLE = [[1, 2, 0, 0], [3, 4, 8, 1], [0, 6, 2, 0], [0, 0, 0, 0]]


def driven(method, actions, table=TABLE, **settings):
    run = run_on(CORRIDOR, method, table, **{"alpha": 0.5, "gamma": 0.9, "epsilon": 0.2, **settings})
    for action in actions:
        run.drive(action)
    return run


def moved(run, table=TABLE):
    changed = np.argwhere(run.table != np.reshape(table, run.table.shape))
    return {(state, column): pytest.approx(run.table[state, column]) for state, column in changed.tolist()}


def test_q_learning():
    assert moved(driven("q-learning", [RIGHT])) == {(0, RIGHT): 2 + 0.5 * (-1 + 0.9 * 8 - 2)}


def test_sarsa_waits_for_the_next_action():
    assert moved(driven("sarsa", [RIGHT])) == {}
    assert moved(driven("sarsa", [RIGHT, UP])) == {(0, RIGHT): 2 + 0.5 * (-1 + 0.9 * 3 - 2)}


def test_expected_sarsa():
    assert moved(driven("expected-sarsa", [RIGHT])) == {(0, RIGHT): 2 + 0.5 * (-1 + 0.9 * (0.8 * 8 + 0.2 * 4) - 2)}


def test_double_q_picks_with_one_table_and_judges_with_the_other():
    results = {}
    for seed in range(12):
        run = driven("double-q", [], seed=seed)
        run.learner.own_tables[:, 1] = [[5, 2, 0, 0], [1, 7, 0, 0]]
        run.drive(RIGHT)
        results[int(run.report["table"])] = run.table[0, RIGHT]
    assert results == pytest.approx(
        {0: (2 + 2 + 0.5 * (-1 + 0.9 * 1 - 2)) / 2, 1: (2 + 2 + 0.5 * (-1 + 0.9 * 2 - 2)) / 2}
    )


def test_n_step_sarsa_discounts_its_bootstrap():
    assert moved(driven("n-step-sarsa", [RIGHT, RIGHT, DOWN], n=2)) == {(0, RIGHT): 2 + 0.5 * (-1 - 0.9 + 0.81 * 2 - 2)}


def test_n_step_q_makes_the_last_updates_too():
    assert moved(driven("n-step-q", [RIGHT] * 3, n=2)) == {
        (0, RIGHT): 2 + 0.5 * (-1 - 0.9 + 0.81 * 6 - 2),
        (1, RIGHT): 4 + 0.5 * (-1 + 0.9 * 10 - 4),
        (2, RIGHT): 6 + 0.5 * (10 - 6),
    }


def test_sarsa_lambda():
    first, second = -1 + 0.9 * 4 - 2, -1 + 0.9 * 2 - 4
    assert moved(driven("sarsa-lambda", [RIGHT, RIGHT, DOWN], lambda_=0.5)) == {
        (0, RIGHT): 2 + 0.5 * first + 0.5 * second * 0.45,
        (1, RIGHT): 4 + 0.5 * second,
    }


@pytest.mark.parametrize(("traces", "trace"), [("replacing", 1), ("accumulating", 1.45)])
def test_a_revisit_replaces_or_adds_to_a_trace(traces, trace):
    after_one = 1 + 0.5 * (-1 + 0.9 * 1 - 1)
    run = driven("sarsa-lambda", [UP, UP, RIGHT], lambda_=0.5, traces=traces)
    assert moved(run) == {(0, UP): after_one + 0.5 * (-1 + 0.9 * 2 - after_one) * trace}


def test_watkins_cuts_on_the_next_action_not_the_current_one():
    # UP is not greedy, but the action after it is, so UP's trace lives.
    kept = driven("q-lambda", [UP, RIGHT], lambda_=0.5)
    assert kept.table[0, UP] == pytest.approx(1 + 0.5 * (-1 + 0.9 * 2 - 1) + 0.5 * (-1 + 0.9 * 8 - 2) * 0.45)
    # The first RIGHT is greedy, but the one after it is not, so its trace is cut.
    cut = driven("q-lambda", [RIGHT, RIGHT], lambda_=0.5)
    assert moved(cut) == {(0, RIGHT): 2 + 0.5 * (-1 + 0.9 * 8 - 2), (1, RIGHT): 4 + 0.5 * (-1 + 0.9 * 6 - 4)}


RETURNS = [-1 - 0.9 - 0.81 - 0.729 + 6.561, -1 - 0.9 - 0.81 + 7.29]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (1 + 0.5 * (RETURNS[0] - 1) + RETURNS[1]) / 2),
        ({"visits": "first"}, 1 + 0.5 * (RETURNS[0] - 1)),
        ({"average": "mean"}, sum(RETURNS) / 2),
        ({"average": "mean", "visits": "first"}, RETURNS[0]),
    ],
)
def test_monte_carlo(settings, expected):
    assert moved(driven("monte-carlo", [UP, UP, RIGHT, RIGHT], **settings)) == {}
    assert driven("monte-carlo", [UP, UP, RIGHT, RIGHT, RIGHT], **settings).table[0, UP] == pytest.approx(expected)


def test_dyna_replays_what_it_remembers():
    assert moved(driven("dyna-q", [RIGHT], planning=2)) == {(0, RIGHT): 6.2 + (2 - 6.2) * 0.5**3}


def test_double_q_breaks_ties_evenly():
    run, picks = run_on(CORRIDOR, "double-q", alpha=1e-300, epsilon=1), []
    for _ in range(3000):
        run.learner.load(np.tile([0.0, 5, 5, 0], (4, 1)))
        run.advance(1)
        picks.append(int(run.report["next_action"]))
    assert np.bincount(picks, minlength=4) == pytest.approx([0, 1500, 1500, 0], abs=90)


def test_dyna_picks_a_state_and_then_an_action_taken_there():
    run = driven("dyna-q", [UP, DOWN, RIGHT, UP], planning=6000)
    entries, counts = np.unique(run.changes["entry"][1:], return_counts=True)
    assert entries.tolist() == [UP, RIGHT, DOWN, 4 + UP]
    assert counts == pytest.approx([1000, 1000, 1000, 3000], rel=0.1)


def test_tree_backup_follows_greedy_actions_and_stops_at_others():
    # In state 1 RIGHT is not greedy, and in state 2 it is.
    assert moved(driven("tree-backup", [RIGHT] * 3, n=3)) == {
        (0, RIGHT): 2 + 0.5 * (-1 + 0.9 * 8 - 2),
        (1, RIGHT): 4 + 0.5 * (-1 + 0.9 * 10 - 4),
        (2, RIGHT): 6 + 0.5 * (10 - 6),
    }
    tied = [TABLE[0], [0, 4, 4, 0], *TABLE[2:]]
    run = driven("tree-backup", [RIGHT] * 2, tied, n=2)
    assert moved(run, tied) == {(0, RIGHT): 2 + 0.5 * (-1 + 0.9 * (0.5 * 4 + 0.5 * (-1 + 0.9 * 6)) - 2)}


def test_dyna_q_plus_adds_its_bonus_in_replays_alone_and_imagines_untried_actions():
    run = driven("dyna-q-plus", [RIGHT, UP, UP, UP], planning=200, kappa=0.5, gamma=0)
    real, *replays = run.changes[["entry", "target"]].tolist()
    assert real == (4 + UP, -1)
    untried = dict.fromkeys([0, 2, 3, 5, 6, 7], 0.5 * 4**0.5)
    assert dict(replays) == pytest.approx({RIGHT: -1 + 0.5 * 3**0.5, 4 + UP: -1} | untried)


def test_prioritized_sweeping_works_backward_from_a_surprise():
    run = run_on("step = 0\nG = 10\nS..G", "prioritized-sweeping", alpha=0.5, gamma=0.9, planning=3, theta=0.01)
    for _ in range(3):
        run.drive(RIGHT)
    assert run.changes["entry"].tolist() == [8 + RIGHT, 4 + RIGHT, RIGHT]
    assert run.table[:3, RIGHT] == pytest.approx([5 * 0.45**2, 5 * 0.45, 5])


def test_prioritized_sweeping_takes_the_largest_error_first():
    run = run_on("windy", "prioritized-sweeping", alpha=0.5, epsilon=0.5, planning=1)
    for _ in range(400):
        run.advance(3)
        waiting = run.memory["priority"].max()
        slots, heap = run.learner.agent.index.queued[0], run.learner.agent.index.heap
        assert slots == np.count_nonzero(run.memory["priority"])
        assert not slots or run.memory["priority"][heap[1] - 1] == waiting
    assert slots > 20


def test_prioritized_sweeping_with_nothing_to_pass_back_is_q_learning():
    same = {"alpha": 1, "gamma": 0, "epsilon": 0.3, "max_steps": 50}
    runs = run_on("cliff", "q-learning", **same), run_on("cliff", "prioritized-sweeping", theta=0, **same)
    for run in runs:
        run.train(100)
    assert fingerprint(runs[0]) == fingerprint(runs[1])


@pytest.mark.parametrize(("average", "first"), [("weighted", 6.2), ("mean", 6.2 / 0.85**2)])
def test_off_policy_monte_carlo_control(average, first):
    table = [[0, 1, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0] * 4]
    runs = [driven("monte-carlo", [], table, off_policy=True, average=average, seed=seed) for seed in range(9)]
    for run in runs:
        run.advance(episodes=1)
    assert next(run for run in runs if run.steps == 3).table[0, RIGHT] == pytest.approx(first)


def test_weighted_importance_sampling_gives_a_return_that_was_seen():
    run = driven("mc-prediction", [], VALUES, off_policy=True, policy="optimal", average="weighted", visits="first")
    run.advance(episodes=50)
    assert run.table[:3, 0] == pytest.approx([6.2, 8, 10])


def test_exploring_starts_try_every_pair_evenly():
    run = run_on(CORRIDOR, "monte-carlo", exploring_starts=True, epsilon=0, max_steps=1)
    run.advance(12_000)
    assert run.visits[:3] == pytest.approx(np.full((3, 4), 1000), rel=0.12)


VALUES = [1, 2, 4, 0]


@pytest.mark.parametrize(
    ("method", "settings", "expected"),
    [
        ("td0", {}, [1 + 0.5 * (-1 + 1.8 - 1), 2 + 0.5 * (-1 + 3.6 - 2), 7]),
        ("n-step-td", {"n": 2}, [1 + 0.5 * (-1.9 + 0.81 * 4 - 1), 2 + 0.5 * (8 - 2), 7]),
        ("td-lambda", {"lambda_": 0.5}, [1 + 0.5 * (-0.2 + 0.6 * 0.45 + 6 * 0.45**2), 2 + 0.5 * (0.6 + 6 * 0.45), 7]),
        ("mc-prediction", {}, [1 + 0.5 * (6.2 - 1), 2 + 0.5 * (8 - 2), 7]),
    ],
)
def test_prediction(method, settings, expected):
    assert driven(method, [RIGHT] * 3, VALUES, **settings).table[:3, 0] == pytest.approx(expected)


def test_importance_ratios():
    seen = set()
    for seed in range(30):
        run = driven("td0", [], VALUES, off_policy=True, policy="random", seed=seed)
        run.advance(1)
        ratio, estimate = (0.25 / 0.85, 2) if run.report["action"] == RIGHT else (0.25 / 0.05, 1)
        assert run.table[0, 0] == pytest.approx(1 + 0.5 * ratio * (-1 + 0.9 * estimate - 1))
        seen.add(ratio)
    assert len(seen) == 2
    runs = [driven("mc-prediction", [], VALUES, off_policy=True, policy="optimal", seed=seed) for seed in range(9)]
    for run in runs:
        run.advance(episodes=1)
    direct = next(run for run in runs if run.steps == 3)
    assert direct.table[0, 0] == pytest.approx(1 + 0.5 * (6.2 / 0.85**3 - 1))


@pytest.mark.parametrize(("method", "value_of_a"), [("td0", 0.75), ("mc-prediction", 0)])
def test_batch_forms_on_the_eight_episodes(method, value_of_a):
    world = recorded_world("ab", ("A", "B"), (((0, 0), (1, 0)), *[((1, 1),)] * 6, ((1, 0),)))
    run = start(world, settings_for(world, {"method": method, "batch": True}))
    run.train()
    assert run.v[:2] == pytest.approx([value_of_a, 0.75])


@pytest.mark.parametrize(("method", "first"), [("td0", 7.5), ("mc-prediction", 8)])
def test_a_record_that_stops_unfinished_has_no_return(method, first):
    run = run_on(recorded_world("trip", ("S", "H"), (((0, 3.0), (1, None)),)), method, [8, 4.5, 0], alpha=1)
    run.advance(1)
    assert (run.table[0, 0], run.episodes, len(run.memory)) == (first, 1, 0)


def test_a_terminal_step_does_not_bootstrap():
    run = driven("q-learning", [RIGHT] * 3, [*TABLE[:3], [99] * 4])
    assert run.table[2, RIGHT] == 6 + 0.5 * (10 - 6)


@pytest.mark.parametrize(
    "method",
    [
        "q-learning",
        "sarsa",
        "expected-sarsa",
        "double-q",
        "n-step-sarsa",
        "n-step-q",
        "tree-backup",
        "sarsa-lambda",
        "q-lambda",
        "monte-carlo",
    ],
)
def test_a_time_limit_still_bootstraps_and_clears_what_is_kept(method):
    run = driven(method, [RIGHT], [[0] * 4, [8] * 4, [0] * 4, [0] * 4], max_steps=1, alpha=1)
    assert run.changes["target"].tolist() == pytest.approx([-1 + 0.9 * 8])
    assert (run.episodes, run.lengths.tolist(), len(run.memory)) == (1, [1], 0)


@pytest.mark.parametrize("method", ["n-step-q", "sarsa-lambda", "q-lambda", "monte-carlo"])
def test_the_goal_clears_what_is_kept(method):
    assert len(driven(method, [RIGHT] * 3).memory) == 0


def test_ties_are_broken_at_random():
    firsts = []
    for seed in range(400):
        run = run_on("windy", "q-learning", epsilon=0, seed=seed)
        run.advance(1)
        firsts.append(int(run.report["action"]))
    assert min(np.bincount(firsts, minlength=4)) > 70


def test_sarsa_takes_the_action_that_it_learned_from():
    run = run_on("windy", "sarsa", epsilon=0.5)
    run.advance(1)
    for _ in range(300):
        before = run.report.copy()
        run.advance(1)
        assert before["terminal"] or run.report["action"] == before["next_action"]


def test_q_learning_picks_its_next_action_after_its_update():
    run = run_on(CORRIDOR, "q-learning", [[0, -0.1, -9, -9], *TABLE[1:]], epsilon=0, alpha=1)
    run.advance(2)
    assert run.report["action"] == RIGHT


@pytest.mark.parametrize("world", ["windy", "lake"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"method": "sarsa"}, {"method": "n-step-sarsa", "n": 1}),
        ({"method": "sarsa"}, {"method": "sarsa-lambda", "lambda_": 0}),
        ({"method": "q-learning"}, {"method": "n-step-q", "n": 1}),
        ({"method": "q-learning"}, {"method": "q-lambda", "lambda_": 0}),
        ({"method": "q-learning"}, {"method": "dyna-q", "planning": 0}),
        ({"method": "q-learning"}, {"method": "tree-backup", "n": 1}),
        ({"method": "dyna-q"}, {"method": "dyna-q-plus", "kappa": 0}),
        ({"method": "monte-carlo", "average": "mean"}, {"method": "monte-carlo", "alpha_schedule": "visits"}),
        ({"method": "td0"}, {"method": "n-step-td", "n": 1}),
        ({"method": "td0"}, {"method": "td-lambda", "lambda_": 0}),
        ({"method": "monte-carlo"}, {"method": "n-step-sarsa", "n": 10**9}),
        ({"method": "mc-prediction"}, {"method": "n-step-td", "n": 10**9}),
    ],
    ids=lambda settings: settings["method"],
)
def test_one_method_reduces_to_another(world, one, other):
    runs = [
        run_on(world, **settings, alpha=0.3, epsilon=0.2, gamma=0.95, q0=0.5, max_steps=60, seed=4)
        for settings in (one, other)
    ]
    for run in runs:
        run.train(200)
    assert fingerprint(runs[0]) == fingerprint(runs[1])


@pytest.mark.parametrize("method", ["sarsa", "double-q", "sarsa-lambda", "dyna-q", "monte-carlo"])
def test_the_cached_best_actions_are_the_true_ones(method):
    run = run_on("lake", method, epsilon=0.3, alpha=0.5)
    for _ in range(200):
        run.advance(37)
        ranks, best = run.learner.agent.ranks, run.table == run.table.max(1, keepdims=True)
        assert (ranks["best"] == run.table.max(1)).all()
        assert (ranks["favourites"] == best @ [1, 2, 4, 8]).all()


def test_traces_touch_only_the_entries_that_are_alive():
    run = run_on("taxi", "sarsa-lambda", lambda_=0.5, epsilon=1)
    run.advance(150)
    assert 1 < len(run.changes) <= 21
