"""How soon a signal ends a command, whatever it is doing."""

import tempfile
import time
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.report import report, scratch
from tests.cli.process import finish, hall, start

SIDE = 300
WORKING_SECONDS = 3


def seconds_to_stop(words, after=WORKING_SECONDS):
    process = start(*words)
    time.sleep(after)
    began = time.perf_counter()
    process.terminate()
    status, _, said = finish(process)
    assert status == 143, f"tdtui {words} had already ended: {said}"
    return time.perf_counter() - began


def main():
    with chdir(scratch()):
        stop_each()


def stop_each():
    rows = ["S" + "." * (SIDE - 1), *["." * SIDE] * (SIDE - 2), "." * (SIDE - 1) + "G"]
    Path("wide.map").write_text("\n".join(["slip = 0.2", "moves = 8", *rows]))
    endless = ["--method", "dyna-q", "--planning", 10_000, "--max-steps", 10**6, "--steps", 10**6]
    cases = {
        "training": ["train", "taxi", "--episodes", 5 * 10**7],
        "an endless episode on a 300x300 map": ["train", "wide.map", *endless],
        "a blocked environment": ["train", *hall("block()")],
        "a comparison": ["compare", "taxi", "--runs", 10**5],
    }
    for name, words in cases.items():
        report(f"SIGTERM to exit, in {name}", seconds_to_stop(words), "s", at_most=1)
    report("SIGTERM to exit, in a long solve", seconds_to_stop(["solve", "wide.map"], 1), "s", at_most=1)
    with tempfile.TemporaryDirectory() as cache, patch.dict("os.environ", NUMBA_CACHE_DIR=cache):
        report("SIGTERM to exit, while compiling", seconds_to_stop(["train", "taxi"], 1), "s", at_most=1)
