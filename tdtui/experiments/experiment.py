"""An experiment: what to run, and the means that come of it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Option
from tdtui.learning.methods import find_method
from tdtui.learning.settings import OPTIONS, Settings, checked, option_name
from tdtui.runs.defaults import default_method
from tdtui.runs.start import settings_for
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.world import World

RUNS = Option("runs", int, "seeds for each method", 1, 10_000_000)
MAX_EPISODES = 1_000_000
MAX_ARMS = 1_000
MAX_POINTS = 20_000_000
MARKS = 100
MARK_MEMORY = 2_000_000


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    higher_is_better: bool
    from_tables: bool = False
    """Whether it is worked out from the table and the dynamics, after up to MARKS episodes of a run."""


METRICS = {
    metric.name: metric
    for metric in (
        Metric("return", "return", True),
        Metric("length", "episode length", False),
        Metric("greedy", "greedy return", True, from_tables=True),
        Metric("rms", "RMS error", False, from_tables=True),
        Metric("left", "share of left from A", False),
    )
}


@dataclass(frozen=True)
class Experiment:
    world: World
    methods: tuple[str, ...] = ()
    """Each is a name, perhaps with settings of its own: `sarsa:alpha=0.5,epsilon=0.2`."""
    runs: int = 100
    sweeps: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)
    metric: str = ""

    def contenders(self) -> tuple[str, ...]:
        if self.methods:
            return self.methods
        if default_method(self.world) == "td0":
            return ("td0", "mc-prediction")
        return ("q-learning", "double-q") if self.world.picture == "bias" else ("sarsa", "q-learning")

    def arms(self) -> list[Settings]:
        """The settings of each method at each point of the sweeps. Anything wrong with the experiment is raised."""
        RUNS.check(self.runs)
        sweeps = self.checked_sweeps()
        if len(self.contenders()) * np.prod([float(len(values)) for values in sweeps.values()]) > MAX_ARMS:
            raise InputError(f"that is more than the limit of {MAX_ARMS:,} combinations of method and setting")
        common = checked(self.given)
        wishes = [
            {**common, **parse_method(method), **dict(zip(sweeps, point, strict=True))}
            for method in self.contenders()
            for point in itertools.product(*sweeps.values())
        ]
        # Curves are comparable only over the same episodes.
        episodes = max(settings_for(self.world, wish).episodes for wish in wishes)
        arms = list(dict.fromkeys(settings_for(self.world, wish | {"episodes": episodes}) for wish in wishes))
        for arm in arms:
            if arm.algorithm.kind == "planning":
                raise InputError(f"{arm.method} has no seeds to compare: it gives the same answer every time")
        for name in sweeps:
            if not any(name in arm.names() for arm in arms):
                raise InputError(f"none of these methods uses {name}, so sweeping it would change nothing")
        if episodes > MAX_EPISODES or episodes * len(arms) > MAX_POINTS:
            raise InputError(
                f"compare is limited to {MAX_EPISODES:,} episodes a run, and {MAX_POINTS:,} over all curves"
            )
        if max(arm.seed for arm in arms) + self.runs - 1 > OPTIONS["seed"].high:
            raise InputError("the last seed would be past the largest there is")
        return arms

    def checked_sweeps(self) -> dict[str, list[Any]]:
        sweeps = {}
        for given, values in self.sweeps.items():
            name = option_name(given)
            if name in ("method", "episodes", "seed"):
                raise InputError(f"{name} cannot be swept")
            if isinstance(values, str) or not np.iterable(values) or not len(values):
                raise InputError(f"the sweep of {name} needs a list of values")
            sweeps[name] = list(dict.fromkeys(OPTIONS[name].check(value) for value in values))
        return sweeps

    def metrics(self) -> list[str]:
        """Those that this world has."""
        known = self.world.dynamics is not None
        return [
            name
            for name, metric in METRICS.items()
            if (known or not metric.from_tables) and (name != "left" or self.world.picture == "bias")
        ]

    def measure(self) -> Metric:
        if not self.metric:
            predicts = all(find_method(each.partition(":")[0]).kind == "prediction" for each in self.contenders())
            wanted = "rms" if predicts else "left"
            return METRICS[wanted if wanted in self.metrics() else "return"]
        if self.metric not in METRICS:
            raise unknown("metric", self.metric, METRICS)
        if self.metric not in self.metrics():
            raise InputError(f"{self.world.name} has no {self.metric} metric. It has {', '.join(self.metrics())}.")
        return METRICS[self.metric]

    def measured_after(self, episodes: int) -> Ints:
        """The episodes at which the metric has a value."""
        if not self.measure().from_tables:
            return np.arange(1, episodes + 1)
        marks = min(MARKS, episodes, max(2, MARK_MEMORY // (self.world.n_states * self.world.n_actions)))
        return -(-np.arange(1, marks + 1) * episodes // marks)


def parse_method(text: str) -> dict[str, Any]:
    name, _, own = str(text).partition(":")
    values = {}
    for item in filter(None, map(str.strip, own.split(","))):
        key, equals, value = item.partition("=")
        values[key] = value if equals else "yes"
    return checked({**values, "method": name})


def parse_sweep(text: str) -> tuple[str, list[str]]:
    name, equals, values = text.partition("=")
    if not equals or not values.strip(" ,"):
        raise InputError(f"a sweep is a setting and its values, such as alpha=0.1,0.5, not {text[:40]!r}")
    return option_name(name), values.replace(",", " ").split()
