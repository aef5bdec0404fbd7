"""Find the exact optimal values and policy."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from tdtui.base.option import shown
from tdtui.base.text import counted, number
from tdtui.cli import flags
from tdtui.cli.output import Output, names_of
from tdtui.learning.methods import METHODS

if TYPE_CHECKING:
    from tdtui.runs.solution import Solution
    from tdtui.ui.toolkit.look import Look

EXAMPLES = ("tdtui solve four-by-three --gamma 0.9", "tdtui solve lake --method policy-iteration --json")


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_world(parser)
    parser.add_argument("--method", default="value-iteration", help="value-iteration (the default) or policy-iteration")
    flags.add_output(parser)
    flags.add_settings(parser, ["gamma", "max_steps"])


def run(arguments: Namespace) -> Output:
    from tdtui import api
    from tdtui.cli.arguments import given_settings, named_world

    solution = api.solve(named_world(arguments), method=arguments.method, **given_settings(arguments))
    return Output(
        lambda: solution.as_dict() | names_of(solution.world),
        lambda look: of_solution(solution, arguments.method, look),
    )


def of_solution(solution: Solution, method: str, look: Look) -> str:
    from tdtui.api import new_run
    from tdtui.cli.summaries import printed_map, world_title

    run = new_run(solution.world, {"method": "q-learning", "q0": 1e9})
    run.load_table(solution.q.round(10).clip(-1e29))
    work = counted(solution.iterations, "sweep" if method == "value-iteration" else "round")
    return "\n".join(
        [
            f"{METHODS[method].title} on {world_title(solution.world)}, gamma {shown(solution.gamma)}: {work}",
            *printed_map(run, look),
            f"Start value {number(solution.start_value, 8)} (discounted).",
            f"Optimal return {number(solution.optimal_return, 6)} (undiscounted, within the step limit).",
        ]
    )
