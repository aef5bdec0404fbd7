"""Find the exact optimal values and policy."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from typing import TYPE_CHECKING

from tdtui.base.option import shown
from tdtui.base.text import number
from tdtui.cli import flags
from tdtui.cli.output import Output, names_of

if TYPE_CHECKING:
    from tdtui.runs.solution import Solution
    from tdtui.ui.printing import Look

EXAMPLES = ("tdtui solve four-by-three --gamma 0.9", "tdtui solve lake --method policy-iteration --json")


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_world(parser)
    parser.add_argument("--method", default="value-iteration", help="value-iteration (the default) or policy-iteration")
    parser.add_argument("--csv", metavar="FILE", help="write each sweep's largest change")
    flags.add_output(parser, plot=True)
    flags.add_settings(parser, ["gamma", "tolerance", "max_steps"])


def run(arguments: Namespace) -> Output:
    from tdtui import api
    from tdtui.cli.arguments import given_settings, named_world
    from tdtui.figures.film import check_plot
    from tdtui.runs.storage.exports import export_history

    world, given = named_world(arguments), given_settings(arguments)
    if arguments.plot:
        check_plot(arguments.plot, world)
    solution = api.solve(world, method=arguments.method, **given)
    if arguments.csv:
        export_history(arguments.csv, solution.run)
    return Output(
        lambda: solution.as_dict() | names_of(world), lambda look: _summary(solution, given, look), solution.plot
    )


def _summary(solution: Solution, given: Collection[str], look: Look) -> str:
    from tdtui.cli import summaries
    from tdtui.planning.score import TIME_LIMIT
    from tdtui.runs.diagnosis.limits import of_planned
    from tdtui.runs.scoring import score_table

    world, run, score, settings = solution.world, solution.run, solution.score, solution.run.settings
    work = summaries.sweeps_text(run) if solution.settled else f"not settled after {summaries.sweeps_text(run)}"
    if not run.steps:
        work = "too large to count the sweeps here; tdtui train counts them"
    lines = [
        f"Start value {number(solution.start_value, 8)}: the best expected return at gamma {shown(solution.gamma)}, "
        "with no step limit.",
        f"Optimal return {number(solution.optimal_return, 6)}: the best undiscounted, within the step limit.",
    ]
    if run.steps and (settings.tolerance or not solution.settled):
        reached = f"When the sweeps stopped, the start value stood at {number(run.start_value, 8)}."
        lines.insert(0, f"{reached} What is shown here is exact: it was finished by solving the equations.")
    lines += summaries.ending_lines(world, score, settings.max_steps)
    if solution.gamma == 1 and score_table(world, solution.q, settings.max_steps).loops_by_tie:
        lines.append("Of the actions that tie, some would loop for ever. The policy in --json takes those that finish.")
    if gap := of_planned(world, settings, score.greedy_return, score.share(TIME_LIMIT) > 0):
        lines.append(gap.text)
    names = [name for name in settings.in_effect() if name in ("gamma", "tolerance", "max_steps")]
    return "\n".join(
        [
            f"{settings.algorithm.title} on {summaries.world_title(world)}: {work}",
            *summaries.settings_lines(settings, names, given),
            *summaries.policy_picture(world, solution.q, look, solution.policy),
            *summaries.paragraphs(lines),
        ]
    )
