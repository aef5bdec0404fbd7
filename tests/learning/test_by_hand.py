import pytest

from tdtui.learning.by_hand import ByHand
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
