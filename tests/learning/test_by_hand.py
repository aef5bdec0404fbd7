import numpy as np
import pytest

from tdtui.learning.by_hand import ByHand
from tdtui.learning.table import favourite, ties_in
from tests.helpers import run_on


@pytest.mark.parametrize("method", ["sarsa", "expected-sarsa", "n-step-q", "q-lambda", "monte-carlo", "td0"])
def test_plain_python_gives_the_table_of_the_compiled_loop(method):
    settings = {"alpha": 0.3, "epsilon": 0.2, "gamma": 0.9, "max_steps": 20}
    run, by_hand = run_on("four-by-three", method, **settings), ByHand(method, 12, 4, **settings)
    for _ in range(200):
        run.advance(1)
        by_hand.learn(
            *run.report[["state", "action", "reward", "next_state", "next_action", "terminal", "timed_out"]].item()
        )
    assert (by_hand.table == run.table).all() and run.table.any()


@pytest.mark.parametrize("actions", [3, 16, 17, 40])
def test_the_best_of_any_number_of_actions_are_found(actions):
    rng, by_hand = np.random.default_rng(actions), ByHand("q-learning", 2, actions)
    for ones in (0, 1, 1, 1, 2, 2, 5, actions):
        row = np.isin(np.arange(actions), rng.choice(actions, ones)).astype(float)
        by_hand.set_row(0, row)
        Q, best = by_hand._agent, np.flatnonzero(row == row.max()).tolist()
        for rank_afresh in (lambda: None, by_hand.rank):
            rank_afresh()
            assert [favourite(Q, 0, skip) for skip in range(ties_in(Q, 0))] == best
