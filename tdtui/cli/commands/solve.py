"""tdtui solve"""

from argparse import Namespace

from tdtui import api
from tdtui.api import Solution, new_run
from tdtui.base.option import shown
from tdtui.base.text import counted, number
from tdtui.cli.arguments import given_settings, named_world
from tdtui.cli.headless import Output
from tdtui.cli.summaries import printed_map, world_title
from tdtui.learning.methods import METHODS
from tdtui.ui.toolkit.look import Look


def run(arguments: Namespace) -> Output:
    solution = api.solve(named_world(arguments), method=arguments.method, **given_settings(arguments))
    result = vars(solution) | {"world": solution.world.name, "method": arguments.method}
    return lambda: result, lambda look: of_solution(solution, arguments.method, look)


def of_solution(solution: Solution, method: str, look: Look) -> str:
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
