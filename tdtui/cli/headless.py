"""The commands that work without a screen."""

import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from typing import Any

from tdtui import api
from tdtui.cli import summaries
from tdtui.cli.arguments import given_settings, named_experiment, named_run, named_world
from tdtui.errors import InputError
from tdtui.experiments.runner import Runner
from tdtui.files import check_writable, user_path
from tdtui.jsonout import to_json
from tdtui.methods import METHODS
from tdtui.runs import tables
from tdtui.runs.keeping import keep, packed_for_keeping
from tdtui.runs.loading import is_saved_run
from tdtui.runs.run import Run
from tdtui.settings import Option
from tdtui.ui.look import Look
from tdtui.ui.printing import terminal_look
from tdtui.vocabulary import THEMES
from tdtui.worlds.catalog import WORLDS

THREADS = Option("threads", int, "", 1, 1024)
Output = tuple[Callable[[], dict[str, Any]], Callable[[Look], str]]
"""The JSON object and the summary. Only the one that is wanted gets made."""


def run(command: str, arguments: Namespace) -> None:
    # Whatever an environment prints must not get into the JSON.
    with redirect_stdout(sys.stderr):
        result, summary = _COMMANDS[command](arguments)
    look = terminal_look(arguments.ascii, arguments.theme or THEMES[0])
    print(to_json(result()) if arguments.json else look.spell(summary(look)))


@contextmanager
def _progress(unit: str) -> Iterator[api.Progress]:
    began = shown = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if sys.stderr.isatty() and (now := time.monotonic()) > max(began + 0.7, shown + 0.1):
            filled, shown = 30 * done // total, now
            print(f"\r[{'#' * filled:.<30}] {done:,} of {total:,} {unit}s", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown != began:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _check_outputs(arguments: Namespace, *names: str) -> None:
    """Refuses, before the work, an output that cannot be written or that would replace an input."""
    sources = [getattr(arguments, name, None) for name in ("world", "q_table")]
    inputs = {user_path(path).resolve(): path for path in sources if path and path not in WORLDS}
    for name in names:
        if path := getattr(arguments, name):
            check_writable(path)
            target = user_path(path).resolve()
            if target in inputs and not (name == "save" and is_saved_run(path) and target.exists()):
                raise InputError(
                    f"--{name.replace('_', '-')} would overwrite {inputs[target]}, which this command also uses"
                )
            inputs[target] = path


def _train_interruptibly(trained: Run, episodes: int | None) -> None:
    """Ctrl+C stops between two bursts, where the run is whole, and keeps it. A second one stops at once."""
    pressed: list[object] = []

    def on_interrupt(number: int, _frame: object) -> None:
        pressed.append(signal.signal(number, signal.default_int_handler))

    with _progress(trained.unit) as show:

        def progress(done: int, total: int) -> None:
            if pressed:
                keep(packed_for_keeping([trained]))
                raise KeyboardInterrupt(f" at {trained.unit} {trained.episodes:,}; tdtui --resume opens the run")
            show(done, total)

        usual = signal.signal(signal.SIGINT, on_interrupt)
        try:
            trained.train(episodes, progress)
        finally:
            signal.signal(signal.SIGINT, usual)


def _train(arguments: Namespace) -> Output:
    _check_outputs(arguments, "save", "csv", "q_csv")
    trained, more = named_run(arguments)
    _train_interruptibly(trained, more)
    if arguments.save:
        trained.save(arguments.save)
    if arguments.csv:
        tables.export_history(arguments.csv, trained)
    if arguments.q_csv:
        tables.export_table(arguments.q_csv, trained)
    score = trained.score()
    if trained.history.kept < trained.history.count:
        print(f"tdtui: only the first {trained.history.kept:,} episodes were kept one by one", file=sys.stderr)

    def result() -> dict[str, Any]:
        values = {"q": trained.q} if trained.settings.algorithm.kind != "prediction" else {}
        return {
            "world": trained.world.name,
            "method": trained.settings.method,
            "settings": trained.settings.as_dict(),
            "steps": trained.steps,
            "returns": trained.returns,
            "lengths": trained.lengths,
            **values,
            **({} if trained.has_actions else {"v": trained.v}),
            "greedy_return": trained.greedy_return,
            "finish_probability": trained.finish_probability,
            "optimal_return": trained.optimal_return,
            "sampled": bool(score and score.sampled),
        }

    return result, lambda look: summaries.of_training(trained, look)


def _solve(arguments: Namespace) -> Output:
    solution = api.solve(named_world(arguments), method=arguments.method, **given_settings(arguments))
    result = vars(solution) | {"world": solution.world.name, "method": arguments.method}
    return lambda: result, lambda look: summaries.of_solution(solution, arguments.method, look)


def _score(arguments: Namespace) -> Output:
    given = given_settings(arguments) | {"method": "q-learning"}
    loaded = api.new_run(named_world(arguments), given, q_table=arguments.q_table)
    score = loaded.score()
    assert score is not None
    result = {
        "world": loaded.world.name,
        **asdict(score),
        "optimal_return": loaded.optimal_return,
        "sampled": bool(score.sampled),
    }
    return lambda: result, lambda look: summaries.of_table(loaded, look)


def _compare(arguments: Namespace) -> Output:
    _check_outputs(arguments, "csv")
    runner = Runner(named_experiment(arguments), arguments.threads and THREADS.check(arguments.threads))
    with _progress("run") as progress:
        comparison = runner.finish(progress)
    if arguments.csv:
        comparison.write_csv(arguments.csv)
    return comparison.as_json, lambda look: summaries.of_comparison(comparison, look)


def _lesson(arguments: Namespace) -> Output:
    from tdtui.lessons.lesson import built_in, open_lesson
    from tdtui.lessons.player import perform

    if not arguments.name:
        return lambda: {"lessons": built_in()}, lambda _: summaries.of_lessons(built_in())
    figures = perform(open_lesson(arguments.name))
    return lambda: figures, lambda _: ""


def _list(_arguments: Namespace) -> Output:
    def result() -> dict[str, Any]:
        return {
            "worlds": [{"name": each.name, "title": each.title, "summary": each.summary} for each in WORLDS.values()],
            "methods": [{"name": each.name, "kind": each.kind, "summary": each.summary} for each in METHODS.values()],
        }

    return result, lambda _: summaries.of_registries()


_COMMANDS = {"train": _train, "solve": _solve, "score": _score, "compare": _compare, "lesson": _lesson, "list": _list}
