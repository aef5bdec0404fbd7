"""tdtui compare"""

from argparse import Namespace

from tdtui.base.errors import InputError
from tdtui.base.option import Option
from tdtui.base.text import counted
from tdtui.cli.arguments import given_settings, named_world
from tdtui.cli.headless import Output, check_outputs, progress_bar
from tdtui.cli.summaries import LISTED, printed_chart, printed_width, world_title
from tdtui.experiments.experiment import RUNS, Experiment, parse_sweep
from tdtui.experiments.results import Comparison
from tdtui.experiments.runner import Runner
from tdtui.ui.panes import charts
from tdtui.ui.panes.ranking import ranking_lines
from tdtui.ui.terminal.printing import printed
from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look

THREADS = Option("threads", int, "", 1, 1024)


def run(arguments: Namespace) -> Output:
    check_outputs(arguments, "csv")
    runner = Runner(named_experiment(arguments), arguments.threads and THREADS.check(arguments.threads))
    with progress_bar("run") as progress:
        comparison = runner.finish(progress)
    if arguments.csv:
        comparison.write_csv(arguments.csv)
    return comparison.as_json, lambda look: of_comparison(comparison, look)


def of_comparison(comparison: Comparison, look: Look) -> str:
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
    sweeps = dict(map(parse_sweep, arguments.sweep))
    if len(sweeps) < len(arguments.sweep):
        raise InputError("a setting is swept twice: give all its values in one --sweep")
    methods, runs = tuple(arguments.method), RUNS.check(arguments.runs)
    return Experiment(named_world(arguments), methods, runs, sweeps, given_settings(arguments), arguments.metric)
