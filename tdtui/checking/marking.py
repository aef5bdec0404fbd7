"""Checks one program, or a class's on every core."""

import os
import re
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, csv_text, user_path, write_csv
from tdtui.base.stopping import tidying
from tdtui.checking.job import MEGABYTES, SECONDS, WHOLE_SECONDS, Job, expectation
from tdtui.checking.process import Child
from tdtui.checking.report import Finding, Report
from tdtui.checking.second_opinion import with_second_opinion

SUFFIXES = (".py", ".ipynb")
SETTINGS = ("alpha", "gamma", "epsilon")
COLUMNS = ("file", "verdict", "world", "method", *SETTINGS, "steps", "greedy_return", "optimal_return")
MOST_PROGRAMS = 5_000
JUDGING_SECONDS = 10.0
"""How long after its time limit a child may take to judge what it saw."""
CLASS_RUN_ON = 0.8


def check(
    program: PathLike | Callable[..., object],
    expect: str | None = None,
    *,
    table: str | None = None,
    args: Sequence[Any] = (),
    seconds: float | None = None,
    memory: int = MEGABYTES,
    whole: bool = False,
    seed: int = 0,
) -> Report:
    """Runs a script, a notebook or a function that trains, and judges its updates and its choices.

    It runs in a child process, so the caller's own table is left as it was. `args` are the function's arguments or
    the script's. `expect` is a method, or one with settings: "sarsa:gamma=0.9".
    """
    if not callable(program) and not isinstance(program, str | os.PathLike):
        raise InputError(f"a program is a function or a path, not {type(program).__name__}")
    if callable(program):
        name = getattr(program, "__name__", type(program).__name__)
        return run_job(job_for(name, expect, table, tuple(args), seconds, memory, whole, seed), program)
    require_program(os.fspath(program))
    return run_job(job_for(os.fspath(program), expect, table, tuple(map(str, args)), seconds, memory, whole, seed))


def job_for(
    file: str,
    expect: str | None,
    table: str | None,
    arguments: tuple[str, ...],
    seconds: float | None = None,
    megabytes: int = MEGABYTES,
    whole: bool = False,
    seed: int = 0,
) -> Job:
    if seconds is None:
        seconds = WHOLE_SECONDS if whole else SECONDS
    limits = ("seconds", seconds, 0.1, 10**6), ("memory", megabytes, 50, 10**7), ("seed", seed, 0, 10**6)
    for name, value, low, high in limits:
        if not isinstance(value, int | float) or not low <= value <= high:
            raise InputError(f"{name} must be a number from {low:,} to {high:,}, not {value!r}")
    return Job(file, *expectation(expect), table, arguments, seconds, int(megabytes), whole, int(seed))


def require_program(name: str) -> None:
    if not os.path.isfile(user_path(name)):  # noqa: PTH113  Path.is_file raises on a name that is too long.
        raise InputError(f"cannot read {name}: there is no such file")
    if user_path(name).suffix.lower() not in SUFFIXES:
        raise InputError(f"{name} is not a program: it should end in .py or .ipynb")


def run_job(job: Job, function: Callable[[], object] | None = None) -> Report:
    def attempt(job: Job) -> Report:
        with closing(Child(job, function)) as child:
            return Report.read(first_message(child)["report"])

    return with_second_opinion(job, attempt)


def first_message(child: Child) -> dict[str, Any]:
    """It holds a report, even if the child has died or does not answer."""
    job = child.job
    try:
        if message := child.receive(job.seconds + JUDGING_SECONDS):
            return message
        failure = Finding("hangs", f"It was still running after {job.seconds:g} seconds, and did not answer.")
    except EOFError:
        child.close()
        failure = Finding("crashes", f"Its process ended {_how(child.status)} before it could be judged.")
    return {"report": asdict(Report(job.file, "failed", findings=[failure]))}


def _how(status: int | None) -> str:
    if status is not None and status < 0:
        return f"by the signal {signal.strsignal(-status)!r}"
    return f"with status {status}"


def run_jobs(jobs: Sequence[Job]) -> Iterator[tuple[int, Report]]:
    """Each job's index and report, as they are finished."""
    running: set[Child] = set()
    starting, halted = threading.Lock(), threading.Event()

    def attempt(job: Job) -> Report:
        try:
            with starting:
                if halted.is_set():
                    raise CancelledError
                running.add(child := Child(job if len(jobs) == 1 else replace(job, run_on=CLASS_RUN_ON)))
        except InputError as error:
            return Report(job.file, "failed", findings=[Finding("cannot be read", str(error))])
        with closing(child):
            message = first_message(child)
            running.discard(child)
        return Report.read(message["report"])

    def halt() -> None:
        halted.set()
        with starting:
            for child in list(running):
                child.kill()

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(cores) as pool, tidying(halt):
        try:
            futures = {pool.submit(with_second_opinion, job, attempt): index for index, job in enumerate(jobs)}
            for future in as_completed(futures):
                if halted.is_set():
                    # The process is ending on a signal, and a program that was killed for that gets no row.
                    threading.Event().wait()
                yield futures[future], future.result()
        finally:
            halt()


def find_programs(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The programs in these files and folders; and the files in the folders that are only modules of others."""
    programs: list[str] = []
    modules: list[str] = []
    for name in names:
        if not os.path.isdir(user_path(name)):  # noqa: PTH112
            require_program(name)
            programs.append(name)
            continue
        found = list(_files_in(user_path(name)))
        if not found:
            raise InputError(f"there is no .py or .ipynb file in {name}")
        texts = {path: _text_of(path) for path in found}
        imported = {module for path, text in texts.items() for module in _imported(path, text)}
        for path in found:
            is_module = (path in imported or path.name == "__init__.py") and "__main__" not in texts[path]
            (modules if is_module else programs).append(str(path))
    return list(dict.fromkeys(programs)), modules


def _files_in(top: Path) -> Iterator[Path]:
    count = 0
    for folder, folders, files in os.walk(top):
        is_environment = "pyvenv.cfg" in files
        folders[:] = [] if is_environment else sorted(each for each in folders if not each.startswith((".", "__")))
        for name in sorted(files):
            path = Path(folder, name)
            if path.suffix.lower() in SUFFIXES and not name.startswith(".") and not is_environment and path.is_file():
                if (count := count + 1) > MOST_PROGRAMS:
                    raise InputError(f"{top} holds more than the limit of {MOST_PROGRAMS:,} programs")
                yield path


def _text_of(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return file.read(2_000_000)
    return ""


def _imported(path: Path, text: str) -> Iterator[Path]:
    for package, names in re.findall(r'^[\s"]*(?:from\s+\.*([\w.]*)\s+)?import\s+([\w., *(]+)', text, re.M):
        for module in (package, *(f"{package}.{name}" for name in re.findall(r"(?:^|,)[ (]*([\w.]+)", names))):
            if (other := path.parent / f"{module.strip('.').replace('.', '/')}.py") != path:
                yield other


def tally(reports: Iterable[Report]) -> list[tuple[str, int]]:
    """Each mistake or failure, with how many programs have it, the commonest first."""
    judged = (report for report in reports if report.verdict in ("wrong", "failed"))
    return Counter(
        kind for report in judged for kind in dict.fromkeys(each.kind for each in report.findings)
    ).most_common()


def write_marks(path: PathLike, reports: Iterable[Report]) -> None:
    def row(report: Report) -> list[object]:
        first = report.findings[0] if report.findings else Finding("", "")
        cells = [*(getattr(report, name) for name in COLUMNS), first.line, first.step, first.message, report.finished]
        return [csv_text(cell) if isinstance(cell, str) else cell for cell in cells]

    write_csv(path, (*COLUMNS, "line", "step", "message", "finished"), map(row, reports))
