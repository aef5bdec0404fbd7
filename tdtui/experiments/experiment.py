"""An experiment: which methods to run, under which settings, and what to measure."""

import itertools
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Option, shown
from tdtui.experiments.labels import symbol
from tdtui.experiments.metrics import METRICS, Metric, is_race, pays_only_at_the_end
from tdtui.experiments.naming import Naming
from tdtui.experiments.trials import Arm
from tdtui.learning.methods import Method, find_method
from tdtui.learning.settings import OPTIONS, as_flags, checked, option_name
from tdtui.runs.defaults import default_method
from tdtui.runs.run import Run
from tdtui.runs.start import differences, settings_for
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.world import World

RUNS = Option("runs", int, "seeds for each method", 1, 10_000_000)
MAX_EPISODES = 1_000_000
MAX_ARMS = 1_000
MAX_POINTS = 20_000_000
MARKS = 100
MARK_MEMORY = 2_000_000


@dataclass(frozen=True)
class Experiment:
    world: World
    methods: tuple[str, ...] = ()
    """Each is a name, perhaps with settings of its own: `sarsa:alpha=0.5,epsilon=0.2`."""
    runs: int = 100
    sweeps: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)
    metric: str = ""
    state: str = ""
    """The label or number of the state that a metric of one state looks at, if not the likeliest start."""
    rules: Mapping[str, Method] = field(default_factory=dict)
    """Users' own rules, already loaded, by their names in `methods`. A name alone never loads code."""

    @classmethod
    def of_runs(cls, runs: Sequence[Run], seeds: int = 100) -> "Experiment":
        """Many seeds of exactly these runs, in the first one's world, each for as long as the longest."""
        world, episodes = runs[0].world, max(run.settings.episodes for run in runs)
        owns = [differences(world, replace(run.settings, episodes=episodes)) for run in runs]
        common = {name: value for name, value in owns[0].items() if all(own.get(name) == value for own in owns)}
        methods = tuple(
            _spelt(run.settings.method, {name: value for name, value in own.items() if name not in common})
            for run, own in zip(runs, owns, strict=True)
        )
        return cls(world, methods, seeds, given=common)

    def with_setting(self, name: str, value: Any) -> "Experiment":
        """With one value for all, in place of a sweep of the setting and of each method's own."""
        methods = tuple(
            _spelt(method, {key: each for key, each in own.items() if key != name})
            for method, own in map(parse_method, self.methods)
        )
        sweeps = {swept: values for swept, values in self.checked_sweeps().items() if swept != name}
        return replace(self, methods=methods, sweeps=sweeps, given={**checked(self.given), name: value})

    def contenders(self) -> tuple[str, ...]:
        if self.methods:
            return self.methods
        if find_method(default_method(self.world)).kind == "prediction":
            return "td0", "mc-prediction"
        return ("q-learning", "double-q") if self.world.trap else ("sarsa", "q-learning")

    def arms(self) -> list[Arm]:
        """Each method at each point of the sweeps. Anything wrong with the experiment is raised."""
        return self._arms

    @cached_property
    def _arms(self) -> list[Arm]:
        RUNS.check(self.runs)
        sweeps = self.checked_sweeps()
        if len(self.contenders()) * math.prod(map(len, sweeps.values())) > MAX_ARMS:
            raise InputError(f"that is more than the limit of {MAX_ARMS:,} combinations of method and setting")
        points = [dict(zip(sweeps, values, strict=True)) for values in itertools.product(*sweeps.values())]
        places = list(itertools.product(self.contenders(), points))
        arms = [self._arm(contender, point, {}) for contender, point in places]
        if len({arm.unit == "sweep" for arm in arms}) > 1:
            raise InputError("a planning method has no seeds or episodes, so it compares only with other planners")
        # Curves are comparable only over the same length of training.
        unit = "step" if any(arm.unit == "step" for arm in arms) else arms[0].unit
        budget = max(arm.budget for arm in arms if arm.unit == unit)
        length = {"steps" if unit == "step" else "episodes": budget}
        arms = [
            arm if (arm.unit, arm.budget) == (unit, budget) else self._arm(arm.contender, arm.point, length)
            for arm in arms
        ]
        distinct: dict[object, Arm] = {}
        for arm in arms:
            distinct.setdefault((arm.world, arm.settings), arm)
        self._check(arms := list(distinct.values()))
        return arms

    def _arm(self, contender: str, point: dict[str, Any], length: Mapping[str, int]) -> Arm:
        name, own = parse_method(contender)
        swept = {key: value for key, value in point.items() if key in OPTIONS}
        wish = {**checked(self.given), "method": self.rules.get(name, name), **own, **swept, **length}
        return Arm(self.world, settings_for(self.world, wish), contender, point)

    def _check(self, arms: list[Arm]) -> None:
        for name in arms[0].point:
            if name in OPTIONS and not any(name in arm.settings.names() for arm in arms):
                raise InputError(f"none of these methods uses {name}, so sweeping it would change nothing")
        unit, budget = arms[0].unit, arms[0].budget
        if unit != "sweep" and (budget > MAX_EPISODES or budget * len(arms) > MAX_POINTS):
            raise InputError(
                f"compare is limited to {MAX_EPISODES:,} {unit}s a run, and {MAX_POINTS:,} over all curves"
            )
        if max(arm.settings.seed for arm in arms) + self.runs - 1 > OPTIONS["seed"].high:
            raise InputError("the last seed would be past the largest there is")

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.arms())

    @cached_property
    def objection(self) -> str:
        """Why the best figure would not belong to the best method, as far as can be told before training."""
        metric, arms = self.measure(), self.arms()
        if len({arm.world for arm in arms}) > 1:
            return "they are in different worlds"
        for name in metric.alike:
            if len({arm.settings[name] for arm in arms}) > 1:
                return f"they differ in {symbol(name)}, so they are set different tasks"
        return next(filter(None, map(metric.unfair, {arm.settings.method: arm for arm in arms}.values())), "")

    def unused(self) -> list[str]:
        """The given settings that no method has a use for."""
        return [name for name in checked(self.given) if all(name not in arm.settings.names() for arm in self.arms())]

    @property
    def unit(self) -> str:
        """What training is counted in: episode, step or sweep."""
        return self.arms()[0].unit

    @property
    def seeds(self) -> int:
        """A planner gives the same answer every time."""
        return 1 if self.unit == "sweep" else self.runs

    def checked_sweeps(self) -> dict[str, list[Any]]:
        sweeps = {}
        for given, values in self.sweeps.items():
            name = option_name(given)
            if name in ("method", "episodes", "steps", "seed"):
                raise InputError(f"{name} cannot be swept")
            if name in sweeps:
                raise InputError(f"{name} is swept twice: give all its values in one sweep")
            if isinstance(values, str) or not np.iterable(values) or not len(values):
                raise InputError(f"the sweep of {name} needs a list of values")
            sweeps[name] = list(dict.fromkeys(OPTIONS[name].check(value) for value in values))
        return sweeps

    def metrics(self) -> list[str]:
        """Those that apply here."""
        return [name for name, metric in METRICS.items() if all(map(metric.applies, self.arms()))]

    def measure(self) -> Metric:
        return self._measure

    @cached_property
    def _measure(self) -> Metric:
        name, world = self.metric.strip().lower() or self._telling_metric(), self.world
        if name not in METRICS:
            raise unknown("metric", name, METRICS)
        if name not in self.metrics():
            raise InputError(f"this comparison has no {name} metric. It has {', '.join(self.metrics())}.")
        trap = world.trap and f"{world.action_name(*world.trap)} from {world.label(world.trap[0])}"
        return replace(METRICS[name], title=METRICS[name].title.format(state=world.label(self.watched), trap=trap))

    def _telling_metric(self) -> str:
        """The first that applies and can tell these methods apart."""
        arms = self.arms()
        wanted = {
            "mse": bool(self.state),
            "value": all("policy" in arm.settings.names() for arm in arms),
            "rms": all(arm.settings.algorithm.kind == "prediction" for arm in arms),
            "left": True,
            "reward": self.unit == "step",
            "length": all(is_race(world) and pays_only_at_the_end(world) for world in {arm.world for arm in arms}),
            "return": True,
            "greedy": True,
        }
        return next(name for name, suits in wanted.items() if suits and name in self.metrics())

    @cached_property
    def watched(self) -> int:
        world, text = self.world, "".join(str(self.state).split())
        if not text:
            return int(world.tables.start.argmax()) if world.exact else 0
        names = ["".join(world.label(state).split()) for state in range(world.n_states)]
        for name in (text, f"({text})"):
            if name in names:
                return names.index(name)
        if text.isdecimal() and len(text) < 10 and int(text) < world.n_states:
            return int(text)
        raise unknown("state", self.state, names[:30])

    def marks(self) -> Ints:
        """The episodes or steps after which the metric has a value. A planner's come of its sweeps."""
        metric, budget = self.measure(), self.arms()[0].budget
        if self.unit == "episode" and not metric.from_tables:
            return np.arange(1, budget + 1)
        count = min(MARKS, budget)
        if metric.from_tables:
            count = min(count, max(2, MARK_MEMORY // (self.world.n_states * self.world.n_actions)))
        if metric.logarithmic:
            return np.unique(np.geomspace(1, budget, count).round().astype(np.int64))
        return -(-np.arange(1, count + 1) * budget // count)

    def command(self) -> str:
        """The command line that gives the same numbers."""
        world = self.world
        words = ["tdtui", "compare", "EDITED.map" if world.edited else world.name]
        for key, value in world.env_args.items():
            words += ["--env-arg", f"{key}={value!r}"]
        for method in self.contenders():
            words += ["--method", method]
        if self.unit != "sweep":
            words += ["--runs", str(self.runs)]
        words += as_flags(dict(sorted(checked(self.given).items())))
        for name, values in self.checked_sweeps().items():
            texts = [shown(value) for value in values]
            words += [
                "--sweep",
                f"{name}={('|' if any(',' in text or ' ' in text for text in texts) else ',').join(texts)}",
            ]
        for flag, text in (("--metric", self.metric), ("--state", self.state)):
            words += [flag, str(text)] if text else []
        return shlex.join(words)


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the settings in `sarsa:alpha=0.5,batch`."""
    name, _, own = str(text).partition(":")
    items = (item.partition("=") for item in own.split(",") if item.strip())
    return name, checked({key: value if equals else "yes" for key, equals, value in items})


def _spelt(method: str, own: Mapping[str, Any]) -> str:
    return f"{method}:{','.join(f'{name}={shown(value)}' for name, value in own.items())}" if own else method


def parse_sweep(text: str) -> tuple[str, list[str]]:
    """Values that hold commas or blanks themselves are parted by |."""
    name, equals, values = text.partition("=")
    if not equals or not values.strip(" ,|"):
        raise InputError(f"a sweep is a setting and its values, such as alpha=0.1,0.5, not {text[:40]!r}")
    parts = values.split("|") if "|" in values else values.replace(",", " ").split()
    return name.strip(), [part.strip() for part in parts if part.strip()]
