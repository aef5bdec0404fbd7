"""Train with no screen, and score what was learned."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from contextlib import closing
from typing import TYPE_CHECKING, Any

from tdtui.cli import flags
from tdtui.cli.output import Output, names_of, progress_bar, remark

if TYPE_CHECKING:
    from tdtui.runs.run import Run
    from tdtui.ui.toolkit.look import Look

EXAMPLES = (
    "tdtui train taxi --save taxi.npz",
    "tdtui train taxi.npz --episodes 500 --csv returns.csv",
    "tdtui train cliff --method sarsa --alpha 0.5 --plot cliff.png",
    "tdtui train FrozenLake-v1 --env-arg is_slippery=false --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_run(parser)
    parser.add_argument("--save", metavar="RUN.npz", help="save the run")
    parser.add_argument("--csv", metavar="FILE", help="write each episode's return and length")
    parser.add_argument("--q-csv", metavar="FILE", help="write the table")
    flags.add_output(parser, plot=True)


def run(arguments: Namespace) -> Output:
    from tdtui.cli.arguments import given_settings, named_run
    from tdtui.runs.storage.exports import export_history, export_table
    from tdtui.runs.storage.guard import TrainingGuard
    from tdtui.runs.storage.loading import is_saved_run

    trained = arguments.until_printed.enter_context(closing(named_run(arguments)))
    if arguments.plot:
        from tdtui.figures.film import check_plot

        check_plot(arguments.plot, trained.world)
    _pass_on_notice(trained)
    trained.prepare()
    _pass_on_notice(trained)
    guard = arguments.until_printed.enter_context(TrainingGuard(trained, arguments.save, arguments.world))
    with progress_bar("step" if 0 < trained.settings.steps <= trained.settings.episodes else trained.unit) as progress:
        trained.train(progress=progress)
    _pass_on_notice(trained)
    if arguments.save:
        guard.save()
    if arguments.csv:
        export_history(arguments.csv, trained)
    if arguments.q_csv:
        export_table(arguments.q_csv, trained)
    if trained.history.kept < trained.history.count:
        remark(f"only the first {trained.history.kept:,} episodes were kept one by one")
    given = None if is_saved_run(arguments.world) else given_settings(arguments)
    return Output(
        lambda: as_json(trained), lambda look: summary(trained, look, given), lambda path: plot(trained, path)
    )


def plot(run: Run, path: str) -> None:
    from tdtui.figures.sheets import run_sheet

    run_sheet(run).plot(path)


def _pass_on_notice(run: Run) -> None:
    remark(run.notice)
    run.notice = ""


def summary(run: Run, look: Look, given: Collection[str] | None) -> str:
    from tdtui.cli.summaries import of_training

    return of_training(run, look, given)


def as_json(run: Run) -> dict[str, Any]:
    from tdtui.runs.diagnosis import Evidence, diagnose
    from tdtui.runs.planning_run import PlanningRun

    result = names_of(run.world) | {"method": run.settings.method, "settings": run.settings.as_dict()}
    result |= {"steps": run.steps, "returns": run.returns, "lengths": run.lengths}
    if run.settings.algorithm.kind != "prediction":
        result["q"] = run.q
    if not run.has_actions:
        result["v"] = run.v
    if isinstance(run, PlanningRun):
        result["sweep_changes"] = run.sweep_changes
    score = run.score()
    result |= score.as_dict() if score else {"greedy_return": None, "finish_probability": None, "sampled": False}
    found = diagnose(Evidence.of(run), score)
    return result | {"optimal_return": run.optimal_return, "diagnosis": found and found.as_dict()}
