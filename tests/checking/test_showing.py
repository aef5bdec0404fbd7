import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

import tdtui
from tdtui.base.errors import InputError
from tdtui.checking.job import Job
from tdtui.checking.process import Child
from tdtui.checking.showing.stream import Stream
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.runs.playback import Playback
from tests.checking import methods
from tests.checking.cases import MISTAKES
from tests.checking.programs import program


@contextmanager
def watched(folder, text):
    (folder / "student.py").write_text(text)
    job = Job(str(folder / "student.py"), streams=True)
    with closing(Child(job)) as child:
        yield WatchedRun(Stream(job, child))


def run_on(run):
    deadline = time.monotonic() + 30
    while not run.problem and time.monotonic() < deadline:
        run.advance(seconds=0.1)
        time.sleep(0.01)


def said(run):
    return "\n".join("".join(text for text, _ in line) for line in run.account())


def test_it_follows_a_program_to_its_end_and_plays_in_its_environment(tmp_path):
    saved = tmp_path / "final.npz"
    changes = [("2000", "700"), ("pass", "lengths.append(t + 1)"), ("S, A =", "lengths = []\nS, A =")]
    text = program(changes=changes) + f"np.savez({str(saved)!r}, q=Q, lengths=lengths)\n"
    # States as a row and a column are drawn as a map.
    text = text.replace("return 0", "return 0, 0").replace("return state,", "return divmod(state, 4),")
    text = text.replace("(S, A)", "(4, 4, A)").replace("Q[s, a]", "Q[s][a]")
    with watched(tmp_path, text) as run:
        assert (run.world.grid.rows, run.world.actions) == (
            ("S...", "....", "....", "...G"),
            ("up", "right", "down", "left"),
        )
        run.advance(1)
        assert "0 + 0.3 × [-1 + 0.9 × 0 − 0] = -0.3: the same" in said(run)
        run_on(run)
        final = np.load(saved)
        assert run.problem == "The program has ended." and len(run.stream.reels) > 1
        assert np.array_equal(run.table, final["q"].reshape(16, 4)) and np.array_equal(run.lengths, final["lengths"])

        assert run.back(2_000) and not np.array_equal(run.table, final["q"].reshape(16, 4))
        run_on(run)
        assert np.array_equal(run.table, final["q"].reshape(16, 4))

        playback = Playback(run, 0, None)
        while not playback.ending:
            playback.step()
        assert playback.state == 15
        run.save(tmp_path / "run.npz")
        assert np.array_equal(tdtui.load(tmp_path / "run.npz").table, run.table)
        with pytest.raises(InputError, match="your own program"):
            run.change(run.settings.changed({"alpha": 0.9}))


def test_it_stops_at_the_first_mistake_and_can_go_on(tmp_path):
    with watched(tmp_path, program(world="cliff", changes=MISTAKES["argmax"][-1])) as run:
        run_on(run)
        finding = run.stream.report.findings[0]
        assert (run.steps, run.problem) == (finding.step, f"line {finding.line}: argmax for max.")
        assert "not the same" in said(run) and "You added the number of the best action" in said(run)
        assert run.optimal_return == -13
        run.go_on()
        run.advance(5)
        assert (run.steps, run.problem) == (finding.step + 5, "")
        run.save(tmp_path / "run.npz")
        assert np.array_equal(tdtui.load(tmp_path / "run.npz").table, run.table)


def test_a_program_with_no_environment_is_drawn_as_its_map(tmp_path):
    with watched(tmp_path, methods.variant(methods.NO_ENVIRONMENT, [])) as run:
        assert run.world.grid.rows == ("S...", "....", "....", "...G")
        run.advance(1)
        assert "0 + 0.2 × [-1 + 0.9 × 0 − 0] = -0.2: the same" in said(run)
        assert run.stream.reels[0].lines[0].endswith("alpha * (prize[down, across] + gamma * best - Q[r, c, a])")


def test_states_that_are_numbered_in_rows_are_drawn_as_a_map(tmp_path):
    with watched(tmp_path, methods.variant(methods.PLAIN, [])) as run:
        assert (run.world.grid.rows, run.world.actions[:2]) == (("S...", "....", "....", "...G"), ("up", "right"))
