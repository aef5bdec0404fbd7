import subprocess
import sys

import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.cli.main import main
from tdtui.planning import kernels, optimum
from tdtui.planning.model import model_of
from tdtui.planning.optimum import best_within
from tdtui.planning.score import score_policy
from tdtui.planning.solve import solve
from tdtui.runs.truth import target_spread
from tdtui.worlds.lookup import open_world
from tests.helpers import LEFT, RIGHT, run_on, world_of

SOLVERS = ["value-iteration", "policy-iteration"]
EXACT = {
    "windy": (-15, -13.994165),
    "windy-king": (-7, -6.793465),
    "windy-gusts": (-10.9646, -10.288393),
    "taxi": (7.93, 6.327464),
    "taxi-rainy": (3.9546, 2.247629),
    "cliff": (-13, -12.247898),
    "lake": (0.7442, 0.542026),
    "lake-8x8": (0.9132, 0.414640),
}


@pytest.mark.parametrize("method", SOLVERS)
@pytest.mark.parametrize("world", EXACT)
def test_known_answers(world, method):
    solution = tdtui.solve(world, 0.99, method)
    assert solution.optimal_return == pytest.approx(EXACT[world][0], abs=5e-5)
    assert solution.start_value == pytest.approx(EXACT[world][1], abs=1e-6)


@pytest.mark.parametrize("method", SOLVERS)
@pytest.mark.parametrize(
    ("world", "value"), [("taxi", 7.93), ("four-by-three", 0.7453), ("lake", 14 / 17), ("lake-8x8", 1), ("maze", 1)]
)
def test_at_gamma_1_the_policy_finishes_and_earns_the_value(world, value, method):
    solution = tdtui.solve(world, 1, method)
    score = score_policy(solution.world, solution.policy, 100_000)
    assert [solution.start_value, score.greedy_return, score.finish_probability] == pytest.approx(
        [value, value, 1], abs=1e-4
    )


@pytest.mark.parametrize("method", SOLVERS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [("M = 5\nS.M.G", "collect rewards"), ("step = 0.001\nS.G", "collect rewards"), ("S#G", "no policy is sure")],
)
def test_unbounded_values_are_named(text, cause, method):
    with pytest.raises(InputError, match=f"unbounded.*{cause}"):
        tdtui.solve(world_of(text), 1, method)
    assert np.isfinite(tdtui.solve(world_of(text), 0.9, method).v).all()


def test_a_walled_off_cell_does_not_spoil_the_rest():
    assert tdtui.solve(world_of("S.G#."), 1).v.tolist() == [-2, -1, 0, 0, -np.inf]


def test_staying_for_ever_is_best_where_it_is_free_and_ending_is_not():
    assert tdtui.solve(world_of("step = 0\nS.H"), 1).start_value == 0


def random_world(rng):
    cells = rng.choice(list("....#HCMG"), (4, 5))
    cells[0, 0] = "S"
    head = (
        f"step={rng.choice([-1, 0])}\nslip={rng.choice([0, 0.3])}\nM=-3\nG=5\nH=-2\nC=-4\nmoves={rng.choice([4, 8])}\n"
    )
    return world_of(head + "\n".join(map("".join, cells)))


def dense(world):
    dynamics = world.tables
    onward = np.zeros((world.n_states * world.n_actions, world.n_states))
    np.add.at(onward, (dynamics.pair, dynamics.next_state), dynamics.probability * ~dynamics.terminal)
    return onward.reshape(world.n_states, world.n_actions, -1), dynamics.expected_reward.reshape(world.n_states, -1)


@pytest.mark.parametrize("seed", range(40))
def test_against_plain_dense_arithmetic(seed):
    rng = np.random.default_rng(seed)
    world = random_world(rng)
    onward, reward = dense(world)
    values = np.zeros(world.n_states)
    for _ in range(400):
        values = (reward + 0.9 * onward @ values).max(1)
    for method in SOLVERS:
        assert tdtui.solve(world, 0.9, method).v == pytest.approx(values, abs=1e-9)

    policy, limit, states = (
        rng.integers(world.n_actions, size=world.n_states),
        int(rng.integers(1, 700)),
        np.arange(world.n_states),
    )
    where, total, steps = world.tables.start, 0, 0
    for _ in range(limit):
        total, steps = total + where @ reward[states, policy], steps + where.sum()
        where = where @ onward[states, policy]
    score = score_policy(world, policy, limit)
    assert [score.greedy_return, score.finish_probability, score.greedy_steps] == pytest.approx(
        [total, 1 - where.sum(), steps], abs=1e-8
    )


@pytest.mark.parametrize("seed", range(40))
def test_both_solvers_agree_at_gamma_1(seed):
    world, answers = random_world(np.random.default_rng(seed)), []
    for method in SOLVERS:
        try:
            solution = tdtui.solve(world, 1, method)
        except InputError:
            answers.append(-1e9)
        else:
            answers.append(solution.start_value)
            assert score_policy(world, solution.policy, 10**6).greedy_return == pytest.approx(answers[-1], abs=1e-4)
    assert answers[0] == pytest.approx(answers[1], abs=1e-7)


def test_looping_episodes_count_to_the_limit():
    table = np.zeros((5, 4))
    table[1, LEFT] = table[3, LEFT] = table[2, RIGHT] = 1
    score = tdtui.score(world_of("GS.S."), table, max_steps=101)
    assert (score.greedy_return, score.finish_probability, score.failing_starts) == (-51, 0.5, (3,))


def test_policy_evaluation_of_the_random_policy():
    run = run_on("small-grid", "policy-evaluation")
    run.advance(2)
    assert run.v[:4].tolist() == [0, -1.75, -2, -2]
    run.train()
    assert run.v[:8] == pytest.approx([0, -14, -20, -22, -14, -18, -20, -20])


@pytest.mark.parametrize("method", SOLVERS)
@pytest.mark.parametrize("world", ["windy", "taxi", "cliff", "lake", "four-by-three"])
def test_sweeps_settle_on_the_exact_answer(world, method):
    run = tdtui.train(world, method)
    assert run.finished
    assert run.v == pytest.approx(tdtui.solve(world).v, abs=1e-6)


def test_bias_and_spread_of_targets():
    td, mc = run_on("random-walk", "td0", q0=0.5), run_on("random-walk", "mc-prediction")
    assert target_spread(td.world, td.settings, td.v, 5) == pytest.approx((0.75 - 5 / 6, 0.25))
    assert target_spread(mc.world, mc.settings, mc.v, 3) == pytest.approx((0, 0.5))


def test_the_step_limit_bounds_the_optimum():
    assert tdtui.solve(open_world("windy"), max_steps=5).optimal_return == -5


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_skipping_backups_changes_no_optimum(seed, compiled, monkeypatch):
    monkeypatch.setattr(kernels, "PLAIN_WORK", 0 if compiled else 10**12)
    rng = np.random.default_rng(seed)
    world, steps, gamma = random_world(rng), int(rng.integers(1, 60)), rng.choice([0.9, 1])
    onward, reward = dense(world)
    values = np.zeros(world.n_states)
    for _ in range(steps):
        values = (reward + gamma * onward @ values).max(1)
    assert best_within(model_of(world.tables), gamma, steps) == pytest.approx(values, abs=1e-10)


@pytest.mark.parametrize("seed", range(10))
def test_the_ways_for_large_worlds_give_the_same_answer(seed, monkeypatch):
    small = tdtui.solve(random_world(np.random.default_rng(seed)), 0.95)
    monkeypatch.setattr("tdtui.planning.model.SMALL", 0)
    monkeypatch.setattr("tdtui.planning.solve.LARGE", 0)
    large = tdtui.solve(random_world(np.random.default_rng(seed)), 0.95)
    assert large.q == pytest.approx(small.q, abs=1e-9)
    assert large.run.v.tolist() == small.run.v.tolist()


def test_a_small_world_is_scored_without_scipy_or_a_kernel():
    program = (
        "import sys, tdtui; from tdtui.planning import kernels; kernels.Kernel = None; "
        "run = tdtui.train('taxi'); print(run.greedy_return, tdtui.diagnose(run), 'scipy.sparse' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["7.93", "None", "False"]


def against_the_wind(rows, columns=3):
    cells = ["S" + "." * (columns - 1), *["." * columns] * (rows - 2), "." * (columns - 1) + "G"]
    return world_of("\n".join(["moves = 8", "slip = 0.3", "gusts = yes", "wind =" + " 1" * columns, *cells]))


def test_values_that_rounding_would_swamp_are_refused_with_the_true_cause():
    with pytest.raises(InputError, match=r"too large to work out at gamma 1.*all but never ends"):
        tdtui.solve(against_the_wind(80), gamma=1)


@pytest.mark.parametrize("gamma", [1.0, 0.999])
def test_values_that_gain_steadily_are_carried_to_the_limit(monkeypatch, gamma):
    monkeypatch.setattr(optimum, "LARGE", 0)
    carried, extrapolated = [], optimum._extrapolated
    monkeypatch.setattr(optimum, "_extrapolated", lambda *given: carried.append(extrapolated(*given)) or carried[-1])
    world = against_the_wind(70)
    model = model_of(world.tables)
    values = np.zeros(model.shape[0])
    for _ in range(2_000):
        values = model.backup(values, gamma).max(1)
    assert optimum.best_within(model, gamma, 2_000) == pytest.approx(values, rel=1e-8)
    assert carried[0] is None
    assert carried[-1] is not None


def test_a_steady_gain_is_not_carried_past_a_change_of_plan(monkeypatch):
    """Paying 1,000 to earn 2 a step in place of 1 is worth it only with more than 1,000 steps to go."""
    monkeypatch.setattr(optimum, "LARGE", 0)
    world = tdtui.mdp({0: {0: [(1, 0, 1, False)], 1: [(1, 1, -1000, False)]}, 1: {0: [(1, 1, 2, False)]}})
    assert optimum.optimal_return(world, 3_000) == pytest.approx(-1000 + 2 * 2_999)


def test_a_planner_without_a_discount_is_refused_in_a_world_with_no_end():
    with pytest.raises(InputError, match="collect rewards for ever"):
        tdtui.solve("gridworld", gamma=1)


def test_a_large_world_whose_states_lead_anywhere_is_solved_without_factoring(monkeypatch):
    monkeypatch.delattr("scipy.sparse.linalg.splu")
    rng, states = np.random.default_rng(0), 12_000
    ahead, pays = rng.integers(states, size=(states, 2, 3)), rng.random((states, 2))
    P = [[[(1 / 3, to, pays[s, a], False) for to in ahead[s, a].tolist()] for a in (0, 1)] for s in range(states)]
    values = np.zeros(states)
    for _ in range(300):
        values = (pays + 0.9 * values[ahead].mean(2)).max(1)
    assert solve(tdtui.mdp(P), 0.9).v == pytest.approx(values, rel=1e-10)


def test_a_summary_names_the_variant(capsys):
    assert main(["solve", "four-by-three", "--set", "step=-0.4"]) == 0
    assert "on Four by three (step=-0.4):" in capsys.readouterr().out
