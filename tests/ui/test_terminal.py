import re
import signal
import sys

import pytest

import tdtui
from tdtui.runs.storage.keeping import kept_work
from tests.terminal import Pty

FULL_SPEED = "+" * 6


def test_train_play_quit_and_resume():
    with Pty() as pty:
        pty.expect("Q-table")
        pty.send("f")
        pty.expect("Target reached")
        pty.send("pf")
        pty.expect("finished in 15 steps")
        pty.send("q")
        assert pty.exit_code() == 0 and pty.restored
    with Pty("--resume") as pty:
        pty.expect(r"episode 500.*episode 15000")
        pty.send("\x03")
        assert pty.exit_code() == 0


@pytest.mark.parametrize("how", ["signal", "drop"])
def test_a_signal_or_a_lost_connection_ends_it_with_the_work_kept(how):
    with Pty("taxi", "--episodes", "1e9") as pty:
        pty.expect("Q-table")
        pty.send(FULL_SPEED + " ")
        pty.expect(r"episode \d{5}")
        pty.process.send_signal(signal.SIGTERM) if how == "signal" else pty.drop()
        assert pty.exit_code() not in (None, 0)
        assert how == "drop" or pty.restored
    assert tdtui.load(kept_work()[0].paths[0]).episodes >= 10_000


def test_two_copies_keep_their_own_work():
    with Pty("windy") as one, Pty("cliff") as other:
        for pty in (one, other):
            pty.expect("Q-table")
            pty.send("f")
            pty.expect("Target reached")
        one.send("q"), other.send("q")
        assert (one.exit_code(), other.exit_code()) == (0, 0)
    assert {tdtui.load(kept.paths[0]).world.name for kept in kept_work()} == {"windy", "cliff"}


@pytest.mark.parametrize(
    ("words", "variables"), [(["--ascii"], {}), ([], {"LC_ALL": "C"}), ([], {"TERM": "linux"})], ids=str
)
def test_ascii_only(words, variables):
    with Pty(*words, **variables) as pty:
        pty.expect("Q-table")
        pty.send("f")
        pty.expect("Target reached")
        pty.send(".?l")
        pty.expect("The playground")
        assert pty.received.isascii()
        assert "TERM" not in variables or b"38;5;" not in pty.received


def test_no_color_stray_bytes_pastes_and_resizes():
    with Pty(NO_COLOR="1") as pty:
        pty.expect("Press space")
        pty.send(b"\xff\xc3\x1b[200~qqq rrr\x1b[201~" + b"." * 300)
        pty.expect("step 300 ")
        pty.resize((30, 8))
        pty.expect("too small")
        pty.resize((140, 40))
        pty.expect("Return per episode")
        codes = {code for found in re.findall(rb"\x1b\[([\d;]*)m", pty.received) for code in found.split(b";")}
        assert codes <= {b"", b"0", b"1", b"4", b"7", b"39", b"49"}


def test_over_ssh_it_keeps_to_its_budget_and_is_silent_when_paused():
    with Pty("--budget", "6", "--episodes", "1e9", "--epsilon", "1", SSH_CONNECTION="here") as pty:
        pty.expect("Press space")
        pty.send("v" + FULL_SPEED + " ")
        pty.expect("training")
        pty.listen(1)
        assert 0 < pty.listen(3) <= 3 * 6000
        pty.send(" ")
        pty.expect("paused")
        while pty.listen(0.7):
            pass
        assert pty.listen(1) == 0


def test_a_crash_restores_the_terminal_and_exits_non_zero():
    program = "from tdtui.ui.state.stage import Stage; Stage.play = None; from tdtui.cli.main import main; main([])"
    with Pty(program=[sys.executable, "-c", program]) as pty:
        pty.expect("Press space")
        pty.send(".p")
        assert pty.exit_code() == 1 and pty.restored
    assert tdtui.load(kept_work()[0].paths[0]).steps == 1


def test_a_long_train_shows_progress_and_ctrl_c_keeps_it():
    with Pty("train", "windy", "--epsilon", "1", "--episodes", "1e7") as pty:
        pty.expect("of 10,000,000 episodes")
        pty.send("\x03")
        assert pty.exit_code() == 130
    assert tdtui.load(kept_work()[0].paths[0]).episodes > 0
