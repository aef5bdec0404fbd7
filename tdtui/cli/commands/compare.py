"""Compare methods or settings over many seeds, with 95% intervals."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from textwrap import wrap
from typing import TYPE_CHECKING, NoReturn

from tdtui.base.errors import InputError
from tdtui.base.option import Option
from tdtui.base.text import counted, printable
from tdtui.cli import flags
from tdtui.cli.output import Output, names_of, progress_bar, remark

if TYPE_CHECKING:
    from tdtui.experiments.experiment import Experiment
    from tdtui.experiments.results import Comparison
    from tdtui.ui.toolkit.look import Look

EXAMPLES = (
    "tdtui compare cliff --method sarsa --method q-learning",
    "tdtui compare windy --sweep alpha=0.1,0.5 --runs 20 --csv curves.csv",
)
THREADS = Option("threads", int, "", 1, 1024)
CHART_ROWS = 16
LISTED = 12


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_world(parser)
    add = parser.add_argument
    add(
        "--method",
        action="append",
        default=[],
        help="once for each: a name or FILE.py, and any settings: sarsa:alpha=0.5",
    )
    add("--runs", default="100", metavar="N", help="seeds for each method (100)")
    add(
        "--sweep",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="try each value of a setting, a map's too, or an --env-arg",
    )
    add(
        "--metric",
        default="",
        help="return, length, reward, episodes, greedy, rms, mse; for planners, greedy, value, sweeps or change",
    )
    add("--state", default="", help="the state whose error mse measures, by its label or number")
    add("--curves", action="store_true", help="draw a sweep as learning curves")
    add("--late", action="store_true", help="rank, and draw a sweep, by the last fifth of training")
    add("--csv", metavar="FILE", help="write the mean curves")
    add("--threads", metavar="N", help="every core, unless given; the result is the same")
    add("--screen", action="store_true", help="open the comparison on screen")
    flags.add_output(parser, plot=True)
    flags.add_settings(parser)
    flags.add_screen(parser)


def run(arguments: Namespace) -> Output:
    from tdtui.experiments.runner import Runner
    from tdtui.figures.film import check_plot
    from tdtui.figures.sheets import comparison_sheet

    if arguments.screen:
        _open_screen(arguments)
    if arguments.plot:
        check_plot(arguments.plot)
    runner = Runner(named_experiment(arguments), arguments.threads and THREADS.check(arguments.threads))
    for name in runner.experiment.unused():
        remark(f"none of these methods uses {name.replace('_', '-')}")
    with progress_bar("run") as progress:
        comparison = runner.finish(progress)
    for rule in runner.experiment.rules.values():
        remark(rule.own.note if rule.own else "")
    if arguments.csv:
        comparison.write_csv(arguments.csv)
    late, curves = arguments.late, arguments.curves
    return Output(
        lambda: comparison.as_json() | names_of(comparison.experiment.world),
        lambda look: of_comparison(comparison, look, late, curves),
        lambda path: comparison_sheet(comparison, late, curves).plot(path),
    )


def of_comparison(comparison: Comparison, look: Look, late: bool, as_curves: bool) -> str:
    from tdtui.figures.comparison_charts import comparison_chart
    from tdtui.ui.panes.charts import chart_in_frame
    from tdtui.ui.panes.ranking import ranking_lines
    from tdtui.ui.printing import printed, printed_width
    from tdtui.ui.toolkit.canvas import Canvas

    (chart, places), listed = comparison_chart(comparison, late, as_curves), comparison.listed(late)
    naming = comparison.experiment.naming
    picture = Canvas(printed_width(), CHART_ROWS, look)
    chart_in_frame(picture, picture.rect, chart, whole_legend=True)
    table = Canvas(printed_width(), len(listed[:LISTED]) + 1, look)
    for y, line in enumerate(ranking_lines(table, comparison, listed[:LISTED], 0, places)):
        table.line(0, y, line)
    size = "" if comparison.planned else f", {counted(comparison.steps, 'step')} in all"
    before = [comparison.headline + size, naming.shared]
    after = [f"...and {len(listed) - LISTED} more, which --json and --csv list."] if len(listed) > LISTED else []
    after += [
        *naming.differences([result.arm for result in listed[:LISTED]]),
        comparison.verdict(late),
        *comparison.remarks(late),
    ]

    def wrapped(sentences: list[str]) -> list[str]:
        return [
            line
            for text in sentences
            for line in wrap(look.spell(printable(text)), printed_width(), break_on_hyphens=False)
        ]

    return "\n".join([*wrapped(before), printed(picture), printed(table), *wrapped(after)])


def named_experiment(arguments: Namespace) -> Experiment:
    from tdtui.cli.arguments import given_settings, named_world
    from tdtui.experiments.contenders import load_rules, parse_sweep
    from tdtui.experiments.experiment import RUNS, Experiment
    from tdtui.runs.given import with_policy

    sweeps = dict(map(parse_sweep, arguments.sweep))
    if len(sweeps) < len(arguments.sweep):
        raise InputError("a setting is swept twice: give all its values in one --sweep")
    world, runs, given = named_world(arguments), RUNS.check(arguments.runs), given_settings(arguments)
    given, (methods, rules) = with_policy(given, world), load_rules(arguments.method)
    return Experiment(world, methods, runs, sweeps, given, arguments.metric, arguments.state, rules)


def _open_screen(arguments: Namespace) -> NoReturn:
    from tdtui.api import new_run
    from tdtui.cli.screen import open_screen
    from tdtui.ui.screens.compare import Compare

    if arguments.json or arguments.csv or arguments.plot:
        raise InputError("--screen does not go with --json, --csv or --plot: export from the screen with s")
    experiment = named_experiment(arguments)
    experiment.arms(), experiment.measure()
    open_screen(arguments, [new_run(experiment.world, {})], lambda shell: Compare(shell, experiment), "tdtui compare")
