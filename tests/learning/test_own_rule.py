import threading
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.learning.own_rule import own_method
from tdtui.runs.explain import explain_step
from tests.helpers import RIGHT, fingerprint, run_on

Q_LEARNING = """
def best(row):
    return row.max()

def update(Q, state, action, reward, next_state, done, alpha, gamma):
    target = reward if done else reward + gamma * best(Q[next_state])
    Q[state, action] += alpha * (target - Q[state, action])
"""
UNCOMPILABLE = {}


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    path = tmp_path_factory.mktemp("rule") / "mine.py"
    path.write_text(Q_LEARNING)
    return own_method(path)


def plain_sarsa(Q, state, action, reward, next_state, next_action, done, alpha, gamma):
    UNCOMPILABLE[state] = True
    Q[state, action] += alpha * (reward + (0 if done else gamma * Q[next_state, next_action]) - Q[state, action])


def words(run):
    return "".join(text for line in explain_step(run) for text, _ in line)


@pytest.mark.parametrize("world", ["taxi", "max-bias", "Blackjack-v1"])
def test_it_is_compiled_and_gives_the_table_of_the_rule_that_it_copies(mine, world):
    run, built_in = (tdtui.train(world, method, episodes=2000) for method in (mine, "q-learning"))
    assert (fingerprint(run), run.notice) == (fingerprint(built_in), "")
    assert "Q-learning would give" in words(run) and ": the same" in words(run)
    assert run.back(700) and built_in.back(700)
    assert fingerprint(run) == fingerprint(built_in)


def test_in_a_comparison(mine):
    ours, built_in = tdtui.compare("cliff", [mine, "q-learning"], 6, episodes=50).results
    assert (ours.mean_returns == built_in.mean_returns).all()


def test_what_numba_refuses_runs_as_plain_python_and_says_so():
    run, built_in = (tdtui.train("cliff", method, episodes=50) for method in (plain_sarsa, "sarsa"))
    assert fingerprint(run) == fingerprint(built_in)
    assert "plain Python" in run.notice and "UNCOMPILABLE" in run.notice


def test_it_may_write_anywhere_and_the_pane_shows_that_beside_the_nearest_rule():
    def push(Q, state, action):
        UNCOMPILABLE.clear()
        Q[state, action] -= 3
        Q[2, RIGHT] += 1

    run = run_on("S..G", own_method(push), alpha=0.5, epsilon=0)
    run.drive(RIGHT)
    assert run.changes[["entry", "old", "new"]].tolist() == [(RIGHT, 0, -3), (8 + RIGHT, 0, 1)]
    assert "0 ⇒ -3  and 1 other change" in words(run) and "would give -0.5: not the same" in words(run)
    run.drive(RIGHT)
    run.advance(1)
    assert run.report["action"] == RIGHT


def test_an_index_out_of_range_in_machine_code_gives_the_line_and_loses_nothing():
    Path("bad.py").write_text(Q_LEARNING + "    if done:\n        Q[state, 10**9] = 1\n")
    run, witness = run_on("windy", own_method("bad.py")), run_on("windy", "q-learning")
    with pytest.raises(InputError, match=r"(?s)IndexError.*bad.py, line 9"):
        run.train()
    witness.advance(episodes=1)
    witness.back()
    assert (fingerprint(run), run.settings.algorithm.own.why_plain) == (fingerprint(witness), "")

    assert not run.settings.algorithm.own.edited()
    Path("bad.py").write_text(Q_LEARNING + "UNCOMPILABLE = {}\nbest = lambda row: UNCOMPILABLE.get(0, row.max())")
    assert run.settings.algorithm.own.edited()
    run.use_rule(own_method("bad.py"))
    run.train(), witness.train()
    assert fingerprint(run) == fingerprint(witness)


@pytest.mark.parametrize("entry", [None, (0, 0)])
def test_a_rule_that_diverges_is_stopped_with_finite_values(entry):
    def doubling(Q, state, action):
        UNCOMPILABLE.clear()
        Q[entry or (state, action)] = 2 * Q[entry or (state, action)] + 1

    run = run_on("windy", own_method(doubling))
    with np.errstate(all="ignore"), pytest.raises(InputError, match="doubling made the values diverge"):
        run.train()
    assert run.steps > 0 and np.isfinite(run.table).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def update(Q, nxt_state): pass", "Did you mean next_state"),
        ("def update(state): pass", "must take Q"),
        ("def learn(Q): pass", "no function called update"),
        ("x = 1\ndef update(Q) pass", "rule.py, line 2"),
        ("\n\nimport nothing_of_the_kind", "rule.py, line 3"),
        ("raise SystemExit", "rule.py, line 1"),
    ],
)
def test_a_bad_file_gets_a_message(text, message):
    Path("rule.py").write_text(text)
    with pytest.raises(InputError, match=message):
        own_method("rule.py")


def test_a_saved_run_never_imports_it(mine):
    Path("loud.py").write_text("open('ran', 'w').close()\nNAMES = {}\ndef update(Q): NAMES.clear()")
    tdtui.train("cliff", "loud.py", episodes=1, max_steps=5).save("run.npz")
    Path("ran").unlink()
    run = tdtui.load("run.npz")
    with pytest.raises(InputError, match="--method"):
        run.train(1)
    run.save("again.npz")
    assert not Path("ran").exists()
    run = tdtui.load("again.npz", method=mine)
    run.train(1)
    assert run.episodes == 2


def test_a_run_can_be_copied_whole_while_its_rule_is_stuck():
    stuck, release, calls = threading.Event(), threading.Event(), []

    def blocking(Q, state, action):
        Q[state, action] -= 1
        calls.append(state)
        if len(calls) == 30_000:
            stuck.set()
            release.wait()

    run = run_on("windy", own_method(blocking))
    worker = threading.Thread(target=run.advance, args=(30_000,))
    worker.start()
    stuck.wait()
    twin = run.copy()
    release.set()
    worker.join()
    assert 0 < twin.steps == -twin.table.sum() == twin.lengths.sum() + twin.position[1] < 30_000
