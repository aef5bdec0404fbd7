"""python -m tests.benchmarks [PART ...]

Each figure is printed beside its goal. `endurance` and `defaults` take ten minutes each, and run only when named.
"""

import os
import sys

from tests.benchmarks import baselines, checking, defaults, engine, exact, screen, stopping, worlds
from tests.benchmarks.report import finish, report, scratch

os.chdir(scratch())
os.environ.update(XDG_STATE_HOME=str(scratch()), XDG_CONFIG_HOME=str(scratch()))
numpy = baselines.numpy_speed()
report("The usual numpy loop over env.step, Taxi, Q-learning", numpy / 1e6, "M/s")
parts = {
    "learning": lambda: engine.learning(numpy),
    "methods": engine.methods,
    "own": lambda: engine.own_code(numpy),
    "experiments": engine.experiments,
    "planning": engine.planning,
    "exact": exact.main,
    "worlds": worlds.main,
    "stopping": stopping.main,
    "checking": checking.main,
    "files": engine.files,
    "commands": engine.commands,
    "starting": screen.starting,
    "training": lambda: screen.training(numpy),
    "ssh": screen.over_ssh,
    "held": screen.held_keys,
    "teaching": screen.teaching,
    "comparing": screen.comparing,
    "large": screen.large_map,
    "endurance": screen.endurance,
    "defaults": defaults.main,
}
for name in sys.argv[1:] or list(parts)[:-2]:
    parts[name]()
finish()
