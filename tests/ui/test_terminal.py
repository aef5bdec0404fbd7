import json
import os
import re
import select
import shlex
import signal
import sys
import time
from pathlib import Path

import pyte
import pytest

import tdtui
from tdtui.runs.storage.keeping import kept_work
from tdtui.ui.terminal.driver import Keyboard
from tdtui.ui.terminal.printing import terminal_look
from tests.terminal import TDTUI, Pty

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


def test_two_copies_keep_their_own_work_and_write_only_ascii_where_that_is_all_there_is():
    with Pty("windy", LC_ALL="C") as one, Pty("cliff", TERM="linux") as console:
        for pty in (one, console):
            pty.expect("Q-table")
            pty.send("f")
        for pty in (one, console):
            pty.expect("Target reached")
            pty.send(".?l")
            pty.expect("ten-minute")
            assert pty.received.isascii()
        assert b"38;5;" not in console.received
        one.send("\x03"), console.send("\x03")
        assert (one.exit_code(), console.exit_code()) == (0, 0)
    assert {tdtui.load(kept.paths[0]).world.name for kept in kept_work()} == {"windy", "cliff"}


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
        began, before = time.monotonic(), len(pty.received)

        def keeps_to_it():
            """A busy machine may hand over at once what was written earlier, which a longer wait evens out."""
            seconds = time.monotonic() - began
            return seconds > 2 and 0 < len(pty.received) - before <= 6000 * seconds

        pty.until(keeps_to_it, seconds=20)
        pty.send(" ")
        pty.expect("paused")
        # The last answers arrive when they will. A screen that kept redrawing would never be silent for this long.
        pty.until(lambda: not select.select([pty.master], [], [], 2)[0])


def test_a_crash_restores_the_terminal_and_exits_non_zero():
    program = "from tdtui.ui.state.stage import Stage; Stage.play = None; from tdtui.cli.main import main; main([])"
    with Pty(program=[sys.executable, "-c", program]) as pty:
        pty.expect("Press space")
        pty.send(".p")
        assert pty.exit_code() == 1 and pty.restored
    assert tdtui.load(kept_work()[0].paths[0]).steps == 1


BLOCKING = """
import time
from tests.environments import Corridor, gymnasium

class Blocking(Corridor):
    steps = 0

    def step(self, action):
        self.steps += 1
        if self.steps == 3:
            time.sleep(1000)
        return super().step(action)

gymnasium.register("Blocking-v0", Blocking)
"""


@pytest.mark.parametrize("how", ["q", "signal", "escape"])
def test_an_environment_that_blocks_holds_up_nothing(how):
    Path("blocking.py").write_text(BLOCKING)
    with Pty("blocking:Blocking-v0", PYTHONPATH=os.pathsep.join([".", *sys.path])) as pty:
        pty.expect("Press space")
        pty.send("...")
        pty.expect("Waiting for blocking.py, line 11")
        if how == "escape":
            pty.send("\x1b")
            pty.expect("Stopped waiting")
            pty.send("?")
            pty.expect("One step back")
            how = "\x03"
        pty.process.terminate() if how == "signal" else pty.send(how)
        assert pty.exit_code() == (143 if how == "signal" else 0) and pty.restored
    assert tdtui.load(kept_work()[0].paths[0]).steps == 2


def test_a_compiled_rule_that_never_returns_holds_up_nothing():
    rule = "def update(Q):\n    Q[0, 0] += 1\n    while Q[0, 0] > 1:\n        Q[1, 0] = 0\n"
    Path("stuck.py").write_text(rule)
    with Pty("windy", "--method", "stuck.py") as pty:
        pty.expect("Press space")
        pty.send("..")
        pty.expect("Waiting for stuck.py")
        pty.send("\x1b")
        pty.expect("Stopped waiting")
        pty.send("q")
        assert pty.exit_code() == 0 and pty.restored


def test_ctrl_z_and_stop_give_the_terminal_back_and_take_it_again():
    with Pty(program=["bash", "--norc", "-i"], PS1="shell> ") as pty:
        pty.expect("shell>")
        pty.send(f"{shlex.join(TDTUI)} windy\r")
        pty.expect("Press space")
        pty.send("\x1a")
        pty.expect("Stopped")
        assert pty.received.rfind(b"\x1b[?1049l") > pty.received.rfind(b"\x1b[?1049h")
        pty.send("clear; fg\r")
        pty.until(lambda: pty.received.count(b"\x1b[?1049h") == 2)
        pty.send(".")
        pty.expect("step 1 ")
        job = os.tcgetpgrp(pty.master)
        os.kill(job, signal.SIGSTOP)
        pty.until(lambda: os.tcgetpgrp(pty.master) != job)
        pty.send("clear; fg; stty -a | grep -o ' -*echo '; echo ended\r")
        pty.until(lambda: pty.received.count(b"\x1b[?1049h") == 3)
        pty.send(".")
        pty.expect("step 2 ")
        pty.send("q")
        pty.expect(r"\n echo .*\nended")


def test_odd_reports_and_exported_sizes_do_no_harm_and_it_records():
    with Pty("windy", "--record", "demo.cast", COLUMNS="70", LINES="20", TERM="vte-256color") as pty:
        pty.expect("Press space")
        assert b"38;5;" in pty.received and "quit" in pty.screen.display[23]
        pty.send(b"\x1b[MC\x90\x26\x1b[48;24;80;0;0t\x1b[<35;10;10M\x1b[48;0;0;0;0t\x1b[<35;9;9M.")
        pty.expect("step 1 ")
        pty.resize((100, 30))
        pty.until(lambda: "quit" in pty.text.splitlines()[29])
        pty.send("q")
        assert pty.exit_code() == 0 and pty.restored
    header, *events = map(json.loads, Path("demo.cast").read_text().splitlines())
    assert (header["version"], header["width"], header["height"]) == (2, 80, 24)
    assert [data for _, kind, data in events if kind == "r"] == ["100x30"]
    replay = pyte.Screen(100, 30)
    pyte.Stream(replay).feed("".join(data for _, kind, data in events if kind == "o"))
    live = pyte.Screen(100, 31)  # With a row for the newline that is written on leaving.
    pyte.ByteStream(live).feed(pty.received[: pty.received.rfind(b"\x1b[?1049l")])
    assert replay.display == live.display[:30] and "quit" in replay.display[29]
    assert not replay.cursor.hidden


def test_old_mouse_reports_are_never_keys_however_they_are_split():
    data = b"\x1b[MC\x90\x26\x1b[M q\xff."
    for cut in range(1, len(data)):
        keyboard = Keyboard()
        moved, clicked, key = keyboard.events(data[:cut]) + keyboard.events(data[cut:])
        assert (moved.x, moved.y, clicked.x, key.character) == (111, 5, 80, ".")


@pytest.mark.parametrize(
    ("variables", "is_terminal", "colours"),
    [
        ({"TERM": "vte-256color"}, True, 256),
        ({"TERM": "vt100"}, True, 0),
        ({"TERM": "dumb"}, True, 0),
        ({"TERM": "xterm"}, False, 0),
        ({"TERM": "xterm", "FORCE_COLOR": "1"}, False, 16),
        ({"TERM": "xterm", "FORCE_COLOR": "0"}, False, 0),
        ({"TERM": "xterm", "FORCE_COLOR": "1", "NO_COLOR": "1"}, True, 0),
    ],
)
def test_colours_follow_the_environment(monkeypatch, variables, is_terminal, colours):
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    assert terminal_look().colours == colours


def test_a_terminal_that_cannot_move_its_cursor_is_refused():
    with Pty("windy", TERM="dumb") as pty:
        pty.expect("TERM is dumb")
        assert pty.process.wait() == 2


def test_a_notebook_s_cell_is_refused_the_screen():
    with Pty("cliff", JPY_PARENT_PID="1") as terminal:
        assert terminal.process.wait(30) == 2
        assert b"notebook's cell" in os.read(terminal.master, 1000)
