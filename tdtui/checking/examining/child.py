"""The process in which a program runs. It answers its parent in lines of JSON."""

import gc
import json
import os
import resource
import shutil
import signal
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from tdtui.checking.examining.broadcast import Broadcast
from tdtui.checking.examining.examination import Examination, Program
from tdtui.checking.job import Job
from tdtui.checking.report import Report

LARGEST_FILE = 500_000_000
GRACE_SECONDS = 1.0


def main() -> NoReturn:
    job, program, scratch = json.loads(sys.argv[1])
    serve(Job(**job), Path(program), Path(scratch), os.dup(0), os.dup(1))


def serve(job: Job, program: Program, scratch: Path, lifeline: int, answers: int) -> NoReturn:
    """`lifeline` is the pipe of requests, which closes when the parent dies."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = sys.stdout
    _limit(job.megabytes)
    gc.set_threshold(100_000)  # The record is many small objects that all stay alive.
    pipe, process, sending = os.fdopen(answers, "w"), os.getpid(), threading.Lock()

    def send(message: dict[str, Any]) -> None:
        if os.getpid() != process:  # The program has forked.
            os._exit(0)
        with sending:
            print(json.dumps(message, default=np.ndarray.tolist), file=pipe, flush=True)

    def conclude(report: Report) -> NoReturn:
        send({"report": asdict(report)})
        # An exception could be caught, or run a `finally` that saves a half-trained table.
        os._exit(0)

    def on_alarm(_: int, frame: FrameType | None) -> None:
        if examination.is_stuck:
            sys.settrace(None)
            examination.out_of_time(list(traceback.extract_stack(frame)))

    def listen() -> None:
        for request in os.fdopen(lifeline):
            if isinstance(examination, Broadcast):
                examination.answer(json.loads(request))
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    examination = Broadcast(job, program, conclude, send) if job.streams else Examination(job, program, conclude)
    threading.Thread(target=listen, daemon=True).start()
    signal.signal(signal.SIGALRM, on_alarm)
    examination.set_alarm = lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds, 0.1)
    examination.set_alarm(job.seconds + GRACE_SECONDS)
    examination.run()


def _limit(megabytes: int) -> None:
    used = 0
    with suppress(OSError):
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limits = {
        resource.RLIMIT_DATA: used + megabytes * 10**6,
        resource.RLIMIT_FSIZE: LARGEST_FILE,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))
