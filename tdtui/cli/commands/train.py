"""Train with no screen, and score what was learned."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from tdtui.cli import flags
from tdtui.cli.output import Output, progress_bar

if TYPE_CHECKING:
    pass

EXAMPLES = (
    "tdtui train taxi --save taxi.npz",
    "tdtui train taxi.npz --episodes 500 --csv returns.csv",
    "tdtui train FrozenLake-v1 --env-arg is_slippery=false --method sarsa --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_run(parser)
    parser.add_argument("--save", metavar="RUN.npz", help="save the run")
    parser.add_argument("--csv", metavar="FILE", help="write each episode's return and length")
    parser.add_argument("--q-csv", metavar="FILE", help="write the table")
    flags.add_output(parser)


def run(arguments: Namespace) -> Output:
    from tdtui.cli.arguments import named_run
    from tdtui.cli.summaries import of_training
    from tdtui.runs.storage import tables
    from tdtui.runs.storage.guard import TrainingGuard

    trained, more = named_run(arguments)
    guard = arguments.until_printed.enter_context(TrainingGuard(trained, arguments.save, arguments.world))
    with progress_bar(trained.unit) as progress:
        trained.train(more, progress)
    if arguments.save:
        guard.save()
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

    return Output(result, lambda look: of_training(trained, look))
