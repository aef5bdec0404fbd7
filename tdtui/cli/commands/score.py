"""Give the exact score of a Q-table made elsewhere."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from tdtui.cli import flags
from tdtui.cli.output import Output

if TYPE_CHECKING:
    from tdtui.runs.run import Run
    from tdtui.ui.toolkit.look import Look

EXAMPLES = ("tdtui score taxi --q-table q.npy",)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_world(parser)
    parser.add_argument("--q-table", metavar="FILE", required=True, help=".npy or CSV, states by actions")
    flags.add_output(parser)
    flags.add_settings(parser, ["max_steps"])


def run(arguments: Namespace) -> Output:
    from tdtui import api
    from tdtui.cli.arguments import given_settings, named_world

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
    return Output(lambda: result, lambda look: of_table(loaded, look))


def of_table(run: Run, look: Look) -> str:
    from tdtui.cli.summaries import printed_map, score_lines, world_title

    return "\n".join(
        [
            f"The table's greedy policy on {world_title(run.world)}",
            *printed_map(run, look),
            *score_lines(run, run.score()),
        ]
    )
