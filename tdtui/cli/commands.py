"""What each command does."""

import ast
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from tdtui import api
from tdtui.cli import summaries
from tdtui.cli.parser import COMMANDS
from tdtui.errors import InputError, unknown
from tdtui.experiments.experiment import RUNS, Experiment, parse_sweep
from tdtui.files import check_writable, user_path
from tdtui.jsonout import to_json
from tdtui.methods import METHODS
from tdtui.runs import tables
from tdtui.runs.keeping import kept_work
from tdtui.runs.loading import is_saved_run, load_run
from tdtui.runs.run import Run
from tdtui.settings import OPTIONS, Option, checked
from tdtui.ui.look import THEMES, Look
from tdtui.ui.printing import terminal_look
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.lookup import open_world

if TYPE_CHECKING:
    from tdtui.ui.view import Shell, View

BUDGET = Option("budget", float, "", 0, 1_000_000)
THREADS = Option("threads", int, "", 1, 1024)


def run(command: str, arguments: Namespace) -> None:
    if arguments.theme not in (None, *THEMES):
        raise unknown("theme", arguments.theme, THEMES)
    if not command:
        return _playground(arguments)
    if (command == "lesson" and arguments.name and not arguments.json) or getattr(arguments, "screen", False):
        return _on_screen(command, arguments)
    # Whatever an environment prints must not get into the JSON.
    with redirect_stdout(sys.stderr):
        result, summary = _HEADLESS[command](arguments)
    look = terminal_look(arguments.ascii, arguments.theme or THEMES[0])
    return print(to_json(result()) if arguments.json else look.spell(summary(look)))


Output = tuple[Callable[[], dict[str, Any]], Callable[[Look], str]]
"""The JSON object and the summary. Only the one that is wanted gets made."""


def _given(arguments: Namespace) -> dict[str, Any]:
    return checked({name: getattr(arguments, name, None) for name in OPTIONS})


def _env_args(arguments: Namespace) -> dict[str, Any]:
    values = {}
    for word in arguments.env_arg:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"--env-arg takes key=value, not {word[:60]!r}")
        try:
            values[key] = ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            values[key] = text
        if key.startswith(("is_", "fickle_passenger", "natural", "sab")) and isinstance(values[key], str):
            raise InputError(f"{key} must be true or false, not {text[:40]!r}")
        if key == "desc" and isinstance(values[key], str):
            values[key] = text.strip("[]").replace(",", " ").split()
    return values


def _world(arguments: Namespace) -> Any:
    if arguments.world not in WORLDS and is_saved_run(arguments.world):
        return load_run(arguments.world).world
    world = open_world(arguments.world, _env_args(arguments))
    if world.note:
        print(f"tdtui: {world.note}", file=sys.stderr)
    return world


def _opened(arguments: Namespace) -> tuple[Run, int | None]:
    """The run that the arguments name, and for a saved one how many more episodes are asked for."""
    given = _given(arguments) | checked({"method": arguments.method})
    if arguments.world in WORLDS or not is_saved_run(arguments.world):
        if arguments.env:
            raise InputError("--env is for saved runs. Give an environment as WORLD.")
        return api.new_run(_world(arguments), given, q_table=arguments.q_table), None
    if arguments.q_table:
        raise InputError("a saved run has its own table, so it takes no --q-table")
    saved = load_run(arguments.world, arguments.env, _env_args(arguments))
    more, method = given.pop("episodes", None), given.pop("method", saved.settings.method)
    if method != saved.settings.method:
        raise InputError(f"{arguments.world} is a run of {saved.settings.method}; its method cannot change midway")
    saved.change(saved.settings.given(given))
    return saved, more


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


def _train(arguments: Namespace) -> Output:
    _check_outputs(arguments, "save", "csv", "q_csv")
    trained, more = _opened(arguments)
    with _progress(trained.unit) as progress:
        trained.train(more, progress)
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
    solution = api.solve(_world(arguments), method=arguments.method, **_given(arguments))
    result = vars(solution) | {"world": solution.world.name, "method": arguments.method}
    return lambda: result, lambda look: summaries.of_solution(solution, arguments.method, look)


def _score(arguments: Namespace) -> Output:
    given = _given(arguments) | {"method": "q-learning"}
    loaded = api.new_run(_world(arguments), given, q_table=arguments.q_table)
    score = loaded.score()
    assert score is not None
    result = {
        "world": loaded.world.name,
        **asdict(score),
        "optimal_return": loaded.optimal_return,
        "sampled": bool(score.sampled),
    }
    return lambda: result, lambda look: summaries.of_table(loaded, look)


def _experiment(arguments: Namespace) -> Experiment:
    sweeps = dict(map(parse_sweep, arguments.sweep))
    if len(sweeps) < len(arguments.sweep):
        raise InputError("a setting is swept twice: give all its values in one --sweep")
    methods, runs = tuple(arguments.method), RUNS.check(arguments.runs)
    return Experiment(_world(arguments), methods, runs, sweeps, _given(arguments), arguments.metric)


def _compare(arguments: Namespace) -> Output:
    from tdtui.experiments.runner import Runner

    _check_outputs(arguments, "csv")
    runner = Runner(_experiment(arguments), arguments.threads and THREADS.check(arguments.threads))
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


_HEADLESS = {"train": _train, "solve": _solve, "score": _score, "compare": _compare, "lesson": _lesson, "list": _list}


def _usual_runs(given: dict[str, Any]) -> list[Run]:
    return [api.new_run(name, given) for name in ("windy", "taxi")]


def _playground(arguments: Namespace) -> None:
    given = _given(arguments) | checked({"method": arguments.method})
    if arguments.resume:
        if arguments.world or given or arguments.q_table:
            raise InputError("--resume takes no world or settings: it brings back the work as it was")
        if not (kept := kept_work()):
            raise InputError("there is no work to resume yet")
        runs = [load_run(path, arguments.env, _env_args(arguments)) for path in kept[0].paths]
    elif arguments.world is None:
        if arguments.q_table or arguments.env_arg or arguments.env:
            raise InputError("name the world too, as in: tdtui taxi --q-table q.npy")
        runs = _usual_runs(given)
    else:
        try:
            opened, more = _opened(arguments)
        except InputError as error:
            slip = str(unknown("command", arguments.world, COMMANDS))
            raise (
                InputError(slip)
                if str(error).startswith("unknown world") and "Did" in slip and "Did" not in str(error)
                else error
            ) from None
        if more is not None:
            opened.change(opened.settings.changed({"episodes": opened.episodes + more}))
        runs = [opened]
    _launch(arguments, runs, None, "tdtui train")


def _on_screen(command: str, arguments: Namespace) -> None:
    if command == "lesson":
        from tdtui.lessons.lesson import open_lesson
        from tdtui.ui.lesson import LessonView

        lesson = open_lesson(arguments.name)
        _launch(arguments, _usual_runs({}), lambda shell: LessonView(shell, lesson), "tdtui lesson NAME --json")
    else:
        from tdtui.ui.compare import Compare

        if arguments.json or arguments.csv:
            raise InputError("--screen does not go with --json or --csv: export from the screen with s")
        experiment = _experiment(arguments)
        experiment.arms(), experiment.measure()
        _launch(
            arguments, [api.new_run(experiment.world, {})], lambda shell: Compare(shell, experiment), "tdtui compare"
        )


def _launch(arguments: Namespace, runs: list[Run], first_view: "Callable[[Shell], View] | None", instead: str) -> None:
    budget = None if arguments.budget is None else BUDGET.check(arguments.budget)
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(f"the screen needs a terminal. Over SSH, use ssh -t; or work without one: {instead}")

    from tdtui.ui.launch import launch

    launch(runs, first_view, arguments.ascii, arguments.theme, not arguments.no_mouse, arguments.show_keys, budget)
