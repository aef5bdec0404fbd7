"""However training ends, the run is on disk and the user is told where."""

import errno
import json
import os
import pty
import resource
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.runs.storage.keeping import kept_work
from tests.cli.process import finish, hall, start, start_unprivileged
from tests.helpers import cli_error, cli_json

HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


def kept_run(message):
    """The one run that is kept, which the message must name."""
    [[path]] = [kept.paths for kept in kept_work()]
    assert str(path) in message
    return tdtui.load(path)


def blocked(*words, **options):
    process = start(*words, **options)
    assert "blocked\n" in iter(process.stderr.readline, "")
    return process


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("hall", None)
    sys.modules["gymnasium"].registry.pop("Hall-v0", None)


@pytest.mark.parametrize(
    ("number", "trouble"),
    [(signal.SIGINT, "block()"), (signal.SIGTERM, "hog()"), (signal.SIGHUP, "block()"), (signal.SIGQUIT, "spin()")],
)
def test_a_signal_keeps_the_run_though_the_environment_is_stuck(number, trouble):
    Path("run.npz").write_text("a better run")
    process = blocked("train", *hall(trouble), "--episodes", 50, "--save", "run.npz")
    process.send_signal(number)
    process.send_signal(number)
    status, out, err = finish(process)
    assert (status, out) == (128 + number, "")
    run = kept_run(err)
    assert 15 <= run.episodes <= 20 and run.lengths.tolist() == [5] * run.episodes
    assert Path("run.npz").read_text() == "a better run"


def test_an_interrupt_while_scoring_keeps_the_finished_run_and_nohup_is_respected():
    process = blocked(
        "train", *hall("block()"), "--episodes", 10, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    process.send_signal(signal.SIGHUP)
    process.send_signal(signal.SIGTERM)
    status, _, err = finish(process)
    assert (status, kept_run(err).episodes) == (128 + signal.SIGTERM, 10)


def test_a_long_training_shows_progress_and_is_kept_exactly_as_it_stood():
    settings = {"method": "dyna-q", "alpha": 0.5, "epsilon": 0.1, "gamma": 0.9, "planning": 200}
    watcher, terminal = pty.openpty()
    flags = [f"--{name}={value}" for name, value in settings.items()]
    process = start("train", "windy", *flags, "--episodes", 10**7, "--ascii", stderr=terminal)
    os.close(terminal)
    with os.fdopen(watcher, "rb", 0) as screen:
        shown = b""
        while b"of 10,000,000 episodes" not in shown:
            shown += screen.read(10_000)
        process.send_signal(signal.SIGINT)
        while b"opens it" not in shown:
            shown += screen.read(10_000)
        assert finish(process)[0] == 130 and shown.rfind(SHOW_CURSOR) >= shown.rfind(HIDE_CURSOR)
    kept = kept_run(shown.decode("ascii"))
    assert np.array_equal(kept.q, tdtui.train("windy", steps=kept.steps, **settings).q)


def test_a_signal_ends_a_comparison():
    process = blocked("compare", *hall("block()"), "--episodes", 50)
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, "", "tdtui: interrupted.\n")


@pytest.mark.parametrize("trouble", ["1 / 0", "sys.exit()", "raise KeyboardInterrupt"])
def test_an_environment_that_fails_loses_nothing(capsys, importable, trouble):
    assert main(["train", *hall(trouble), "--episodes", "50", "--save", "new.npz"]) != 0
    assert "is saved in new.npz" in capsys.readouterr().err
    assert 15 <= tdtui.load("new.npz").episodes <= 20


def test_a_run_that_diverges_is_kept_and_replaces_no_file(capsys):
    words = ["--method", "sarsa-lambda", "--traces", "accumulating", "--lambda", "1", "--gamma", "1"]
    cli_json(capsys, "train", "windy", *words, "--alpha", 1e-6, "--episodes", 1, "--save", "run.npz")
    before = Path("run.npz").read_bytes()
    assert main(["train", "run.npz", "--alpha", "1", "--episodes", "500", "--save", "run.npz"]) == 1
    assert kept_run(capsys.readouterr().err).problem
    assert Path("run.npz").read_bytes() == before


def test_a_crash_keeps_the_run(monkeypatch):
    monkeypatch.setattr("tdtui.cli.summaries.of_training", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError) as crash:
        main(["train", "windy", "--episodes", "7"])
    assert kept_run(crash.value.__notes__[0]).episodes == 7


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("flag", ["--save", "--csv"])
def test_a_full_disk_keeps_the_run_elsewhere(capsys, flag):
    err = cli_error(capsys, "train", "windy", "--episodes", 7, flag, "/dev/full")
    assert os.strerror(errno.ENOSPC) in err and kept_run(err).episodes == 7


def test_when_nothing_can_be_written_that_is_said_and_nothing_is_left_behind():
    tdtui.train("windy", episodes=1)
    small = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
    status, _, err = finish(start("train", "windy", "--save", "run.npz", preexec_fn=small))
    assert status == 2 and "could not be kept" in err
    assert [path for path in Path().rglob("*") if path.is_file()] == []


def test_a_closed_pipe_keeps_the_run_and_says_so_to_a_person():
    watcher, terminal = pty.openpty()
    process = start("train", "windy", "--episodes", 7, "--json", stderr=terminal)
    process.stdout.close()
    assert process.wait(100) == 0
    os.close(terminal)
    with os.fdopen(watcher, "rb", 0) as screen:
        assert kept_run(screen.read(10_000).decode()).episodes == 7


def test_a_writable_file_in_a_read_only_folder_is_refused_before_training():
    Path("locked").mkdir()
    Path("locked/run.npz").write_text("old")
    Path("locked").chmod(0o555)
    status, _, err = finish(start_unprivileged("train", *hall(), "--save", "locked/run.npz"))
    assert status == 2 and "folder is read-only" in err and not Path("log").exists()


def test_a_state_folder_that_cannot_be_written_has_a_stand_in(monkeypatch):
    Path("state").mkdir(0o555)
    Path("spare").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path.cwd() / "spare"))
    monkeypatch.setattr("tempfile.tempdir", None)
    _, _, err = finish(start_unprivileged("train", *hall("1 / 0"), "--episodes", 50))
    assert "?" not in err and "ZeroDivisionError" in err
    assert "Permission denied" in err and "/spare/" in err and kept_run(err).episodes >= 15


def test_the_api_keeps_a_run_that_is_interrupted():
    def interrupt(_done, _total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        tdtui.train("windy", episodes=9, progress=interrupt)
    assert stopped.value.run.steps == kept_run(stopped.value.__notes__[0]).steps > 0


def test_nothing_that_an_environment_prints_gets_into_the_json_and_it_is_closed():
    noise = (
        "print('a'); os.write(1, b'b'); ctypes.CDLL(None).puts(b'c'); os.system('echo d'); atexit.register(print, 'e')"
    )
    status, out, _ = finish(start("train", *hall(noise), "--episodes", 50, "--json"))
    assert (status, json.loads(out)["steps"]) == (0, 250)
    log = Path("log").read_text()
    assert log.count("closed") == log.count("opened") > 0
