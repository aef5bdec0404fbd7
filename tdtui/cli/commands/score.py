"""tdtui score"""

from argparse import Namespace
from dataclasses import asdict

from tdtui import api
from tdtui.cli.arguments import given_settings, named_world
from tdtui.cli.headless import Output
from tdtui.cli.summaries import printed_map, score_lines, world_title
from tdtui.runs.run import Run
from tdtui.ui.toolkit.look import Look


def run(arguments: Namespace) -> Output:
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
    return lambda: result, lambda look: of_table(loaded, look)


def of_table(run: Run, look: Look) -> str:
    return "\n".join(
        [
            f"The table's greedy policy on {world_title(run.world)}",
            *printed_map(run, look),
            *score_lines(run, run.score()),
        ]
    )
