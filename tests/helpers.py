import json

import numpy as np

from tdtui.api import new_run
from tdtui.cli.main import main
from tdtui.learning.methods import METHODS
from tdtui.worlds.grid import grid_world
from tdtui.worlds.mapfile import parse_map

UP, RIGHT, DOWN, LEFT = range(4)
LEARNERS = [name for name, method in METHODS.items() if method.kind != "planning"]
VARIANTS = [
    *({"method": name} for name in METHODS),
    {"method": "sarsa-lambda", "traces": "accumulating", "alpha": 0.02},
    {"method": "monte-carlo", "visits": "first", "average": "mean"},
    {"method": "monte-carlo", "off_policy": True, "average": "weighted", "exploring_starts": True},
    {"method": "expected-sarsa", "explore": "softmax", "alpha": 0.5, "alpha_schedule": "linear"},
    {"method": "sarsa", "explore": "ucb", "ties": "first", "alpha_schedule": "visits"},
    {"method": "td0", "batch": True},
    {"method": "td0", "off_policy": True, "policy": "optimal"},
    {"method": "mc-prediction", "off_policy": True, "policy": "optimal"},
]


def variant_name(settings):
    return "-".join(map(str, settings.values()))


def world_of(text):
    return grid_world(parse_map(text), "test")


def run_on(world, method=None, table=None, **settings):
    run = new_run(
        world_of(world) if "S" in str(world)[:200] and isinstance(world, str) else world, {"method": method, **settings}
    )
    if table is not None:
        run.load_table(np.array(table, float).reshape(run.table.shape))
    return run


def fingerprint(run):
    return run.steps, run.episodes, run.state, run.table.tobytes(), run.returns.tobytes(), run.lengths.tobytes()


def cli_json(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(capsys.readouterr().out, parse_constant=refuse)


def cli_error(capsys, *words):
    assert main(list(map(str, words))) == 2
    output = capsys.readouterr()
    assert output.out == ""
    return output.err
