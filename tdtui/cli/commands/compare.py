"""Compare methods or settings over many seeds, with 95% intervals."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, NoReturn

from tdtui.base.errors import InputError
from tdtui.base.option import Option
from tdtui.base.text import counted
from tdtui.cli import flags
from tdtui.cli.output import Output, progress_bar

if TYPE_CHECKING:
    from tdtui.experiments.experiment import Experiment
    from tdtui.experiments.results import Comparison
    from tdtui.ui.toolkit.look import Look

EXAMPLES = (
    "tdtui compare cliff --method sarsa --method q-learning",
    "tdtui compare windy --sweep alpha=0.1,0.5 --runs 20 --csv curves.csv",
)
THREADS = Option("threads", int, "", 1, 1024)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_world(parser)
    add = parser.add_argument
    add("--method", action="append", default=[], help="once for each, with any settings of its own: sarsa:alpha=0.5")
    add("--runs", default="100", metavar="N", help="seeds for each method (100)")
    add("--sweep", action="append", default=[], metavar="NAME=A,B", help="try each of these values")
    add("--metric", default="", help="return, length, greedy or rms")
    add("--csv", metavar="FILE", help="write the mean curves")
    add("--threads", metavar="N", help="every core, unless given; the result is the same")
    add("--screen", action="store_true", help="open the comparison on screen")
    flags.add_output(parser)
    flags.add_settings(parser)
    flags.add_screen(parser)


def run(arguments: Namespace) -> Output:
    from tdtui.experiments.runner import Runner

    if arguments.screen:
        _open_screen(arguments)
    runner = Runner(named_experiment(arguments), arguments.threads and THREADS.check(arguments.threads))
    with progress_bar("run") as progress:
        comparison = runner.finish(progress)
    if arguments.csv:
        comparison.write_csv(arguments.csv)
    return Output(comparison.as_json, lambda look: of_comparison(comparison, look))


def of_comparison(comparison: Comparison, look: Look) -> str:
    from tdtui.cli.summaries import LISTED, printed_chart, printed_width, world_title
    from tdtui.ui.panes import charts
    from tdtui.ui.panes.ranking import ranking_lines
    from tdtui.ui.terminal.printing import printed
    from tdtui.ui.toolkit.canvas import Canvas

    experiment, results = comparison.experiment, comparison.results
    figure, title, letters = charts.comparison_figure(comparison, late=False, as_curves=False)
    ranked = comparison.ranked()[:LISTED]
    table = Canvas(printed_width(), len(ranked) + 1, look)
    for y, line in enumerate(ranking_lines(table, comparison, ranked, 0, letters)):
        table.line(0, y, line)
    size = f"{counted(experiment.runs, 'seed')} of {counted(results[0].settings.episodes, 'episode')} each"
    lines = [
        f"{world_title(experiment.world)}: {size}, {counted(comparison.steps, 'step')} in all",
        printed_chart(title, figure, look),
        printed(table),
        f"...and {len(results) - LISTED} more, which --json and --csv list." * (len(results) > LISTED),
        comparison.verdict(),
    ]
    return "\n".join(filter(None, lines))


def named_experiment(arguments: Namespace) -> Experiment:
    from tdtui.cli.arguments import given_settings, named_world
    from tdtui.experiments.experiment import RUNS, Experiment, parse_sweep

    sweeps = dict(map(parse_sweep, arguments.sweep))
    if len(sweeps) < len(arguments.sweep):
        raise InputError("a setting is swept twice: give all its values in one --sweep")
    methods, runs = tuple(arguments.method), RUNS.check(arguments.runs)
    return Experiment(named_world(arguments), methods, runs, sweeps, given_settings(arguments), arguments.metric)


def _open_screen(arguments: Namespace) -> NoReturn:
    from tdtui.api import new_run
    from tdtui.cli.screen import open_screen
    from tdtui.ui.screens.compare import Compare

    if arguments.json or arguments.csv:
        raise InputError("--screen does not go with --json or --csv: export from the screen with s")
    experiment = named_experiment(arguments)
    experiment.arms(), experiment.measure()
    open_screen(arguments, [new_run(experiment.world, {})], lambda shell: Compare(shell, experiment), "tdtui compare")
