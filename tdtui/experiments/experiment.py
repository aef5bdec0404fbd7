"""An experiment: which methods to run, under which settings, and what to measure."""

import itertools
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import user_path
from tdtui.base.option import Named, Option
from tdtui.experiments.contenders import OF_THE_WORLD, checked_sweep, load_rules, parse_method, spelt, spelt_sweep
from tdtui.experiments.labels import LENGTHS, symbol
from tdtui.experiments.metrics import METRICS, Metric, is_race, pays_by_the_step, pays_only_at_the_end
from tdtui.experiments.naming import Naming
from tdtui.experiments.trials import Arm
from tdtui.learning.exploration import EXPLORATIONS
from tdtui.learning.methods import Method, find_method
from tdtui.learning.settings import OPTIONS, as_flags, checked
from tdtui.runs.defaults import UNTIL_STEPS, default_method
from tdtui.runs.run import Run
from tdtui.runs.start import differences, settings_for
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.lookup import can_vary, reopening, varied
from tdtui.worlds.world import World

RUNS = Option("runs", int, "seeds for each method", 1, 10_000_000)
MAX_EPISODES = 1_000_000
CAPPED_EPISODES = 10_000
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
        world, (names, rules) = runs[0].first_world, load_rules(find_method(run.settings.method) for run in runs)
        length = _common_length([Arm(world, run.settings, "", {}) for run in runs], [{}])
        owns = [differences(world, run.settings.changed(length)) for run in runs]
        for own in owns if length.get("steps") else ():
            own.pop("episodes", None)
            own["steps"] = length["steps"]
        common = {name: value for name, value in owns[0].items() if all(own.get(name) == value for own in owns)}
        methods = tuple(
            spelt(method, {name: value for name, value in own.items() if name not in common})
            for method, own in zip(names, owns, strict=True)
        )
        return cls(world, methods, seeds, given=common, rules=rules)

    def with_setting(self, name: str, value: Any) -> "Experiment":
        """With one value for all, in place of a sweep of the setting and of each method's own."""
        replaced = LENGTHS if name in LENGTHS else (name,)

        def without(values: Mapping[str, Any]) -> dict[str, Any]:
            return {key: each for key, each in values.items() if key not in replaced}

        methods = tuple(spelt(method, without(own)) for method, own in map(parse_method, self.methods))
        given = without(checked(self.given)) | {name: value}
        return replace(self, methods=methods, sweeps=without(self.checked_sweeps()), given=given)

    def contenders(self) -> tuple[str, ...]:
        if self.methods:
            return self.methods
        first = find_method(default_method(self.world))
        if self.world.trap:
            return "q-learning", "double-q"
        if first.kind == "prediction":
            return first.name, first.rival
        return (first.rival, first.name) if self.world.later else ("sarsa", "q-learning")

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
        worlds = _worlds(self.world, points)
        wishes = [
            (world, contender, point, self._wish(contender, point))
            for contender in self.contenders()
            for world, point in zip(worlds, points, strict=True)
        ]
        arms = [Arm(world, settings_for(world, wish), contender, point) for world, contender, point, wish in wishes]
        length = _common_length(arms, [wish for *_, wish in wishes])
        # A sweep of the world changes nothing else: all take the defaults of the one that needs the most training.
        hardest = max(arms, key=lambda arm: arm.settings.episodes).world
        distinct: dict[object, Arm] = {}
        for arm, (*_, wish) in zip(arms, wishes, strict=True):
            if arm.world is not hardest or any(arm.settings[name] != value for name, value in length.items()):
                arm = replace(arm, settings=settings_for(hardest, {"max_steps": arm.world.limit} | wish | length))
            distinct.setdefault((arm.world, arm.settings), arm)
        self._check(arms := list(distinct.values()))
        return arms

    def _wish(self, contender: str, point: Mapping[str, Any]) -> dict[str, Any]:
        name, own = parse_method(contender)
        swept = {key: value for key, value in point.items() if key in OPTIONS}
        return {**checked(self.given), "method": self.rules.get(name, name), **own, **swept}

    def _check(self, arms: list[Arm]) -> None:
        for name in arms[0].point:
            if name in OPTIONS and not any(name in arm.settings.names() for arm in arms):
                ways = [way for way, each in EXPLORATIONS.items() if name in each.options]
                hint = f". It goes with --explore {ways[0]}" if ways and arms[0].settings.explores else ""
                if can_vary(self.world, name):
                    hint = f". For the environment's own {name}, sweep {OF_THE_WORLD}{name}"
                raise InputError(f"none of these methods uses {name}, so sweeping it would change nothing{hint}")
        unit, budget = arms[0].unit, arms[0].budget
        if unit == "episode" and budget > MAX_EPISODES:
            raise InputError(f"compare is limited to {MAX_EPISODES:,} episodes a run")
        if unit != "sweep" and budget * len(arms) > MAX_POINTS:
            raise InputError(
                f"compare is limited to {MAX_POINTS:,} {unit}s over all curves, not {len(arms)} of {budget:,}"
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
        sweeps = dict(checked_sweep(self.world, *each) for each in self.sweeps.items())
        if len(sweeps) < len(self.sweeps):
            raise InputError("a setting is swept twice: give all its values in one sweep")
        return sweeps

    def metrics(self) -> list[str]:
        """Those that apply here."""
        return [name for name, metric in METRICS.items() if all(map(metric.applies, self.arms()))]

    def measure(self) -> Metric:
        return self._measure

    @cached_property
    def _measure(self) -> Metric:
        name, world = self.metric.strip().lower() or self._telling_metric(), self.arms()[0].world
        if name not in METRICS:
            raise unknown("metric", name, METRICS)
        if name not in self.metrics():
            raise InputError(f"this comparison has no {name} metric. It has {', '.join(self.metrics())}.")
        trap = world.trap and f"{world.action_name(*world.trap)} from {world.label(world.trap[0])}"
        return replace(
            METRICS[name], title=METRICS[name].title.format(state=world.label(self.watched[world]), trap=trap)
        )

    def _telling_metric(self) -> str:
        """The first that applies and can tell these methods apart."""
        arms, worlds = self.arms(), {arm.world for arm in self.arms()}
        wanted = {
            "mse": bool(self.state),
            "value": all("policy" in arm.settings.names() for arm in arms),
            "rms": all(arm.settings.algorithm.kind == "prediction" for arm in arms),
            "left": True,
            "reward": self.unit == "step" and all(map(pays_by_the_step, worlds)),
            "episodes": all(map(is_race, worlds)),
            "length": all(is_race(world) and pays_only_at_the_end(world) for world in worlds),
            "return": True,
            "greedy": True,
        }
        return next(name for name, suits in wanted.items() if suits and name in self.metrics())

    @cached_property
    def watched(self) -> dict[World, int]:
        """The number of `state` in each world."""
        return {world: _state_in(world, self.state) for world in {arm.world for arm in self.arms()}}

    @property
    def entries(self) -> int:
        """The size of the largest table."""
        return max(world.n_states * world.n_actions for world in self.watched)

    def marks(self) -> Ints:
        """The episodes or steps after which the metric has a value. A planner's come of its sweeps."""
        metric, budget = self.measure(), self.arms()[0].budget
        if self.unit == "episode" and not metric.from_tables:
            return np.arange(1, budget + 1)
        count = min(MARKS, budget)
        if metric.from_tables:
            count = min(count, max(2, MARK_MEMORY // self.entries))
        if metric.logarithmic:
            return np.unique(np.geomspace(1, budget, count).round().astype(np.int64))
        return -(-np.arange(1, count + 1) * budget // count)

    def command(self) -> str:
        """The command line that gives the same numbers."""
        opening = reopening(self.world)
        rules = [self.rules[name].own for name, _ in map(parse_method, self.contenders()) if name in self.rules]
        policy = self.given.get("policy")
        unsayable = {
            "world": opening is None,
            "rule": not all(own and own.path for own in rules),
            "policy": any(isinstance(each, Named) and isinstance(each.thing, dict) for each in self.methods)
            or (isinstance(policy, Named) and not user_path(policy).is_file()),
        }
        if part := next(filter(unsayable.get, unsayable), ""):
            return f"# No command repeats this comparison, since none can name its {part}."
        words = ["tdtui", "compare", *(opening or ())]
        for method in self.contenders():
            words += ["--method", method]
        if self.unit != "sweep":
            words += ["--runs", str(self.runs)]
        words += as_flags(dict(sorted(checked(self.given).items())))
        for sweep in self.checked_sweeps().items():
            words += ["--sweep", spelt_sweep(*sweep)]
        for flag, text in (("--metric", self.metric), ("--state", self.state)):
            words += [flag, text] if text else []
        return shlex.join(words)


def _worlds(world: World, points: Sequence[Mapping[str, Any]]) -> list[World]:
    """The world at each point of the sweeps. Points that do not differ in it share one."""
    changes = [
        tuple((name.removeprefix(OF_THE_WORLD), value) for name, value in point.items() if name not in OPTIONS)
        for point in points
    ]
    made = {
        each: reduce(lambda so_far, change: varied(so_far, *change), each, world) for each in dict.fromkeys(changes)
    }
    return [made[each] for each in changes]


def _common_length(arms: Sequence[Arm], wishes: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Curves are comparable only over the same length of training: the longest that any arm has."""
    if len({arm.unit == "sweep" for arm in arms}) > 1:
        raise InputError("a planning method has no seeds or episodes, so it compares only with other planners")
    asked = {name: max(wish.get(name, 0) for wish in wishes) for name in LENGTHS}
    if arms[0].unit == "sweep":
        return {}
    if all(asked.values()):
        raise InputError("compare trains for a number of episodes or of steps: give only one of the two")
    if asked["steps"] or (not asked["episodes"] and any(arm.unit == "step" for arm in arms)):
        return {"steps": asked["steps"] or max(arm.settings.steps for arm in arms), "episodes": UNTIL_STEPS}
    longest = max(arm.settings.episodes for arm in arms if arm.unit == "episode")
    # A default that needs a cap on its steps takes seconds for one seed.
    if longest > asked["episodes"] and (longest > MAX_EPISODES or any(arm.settings.steps for arm in arms)):
        longest = asked["episodes"] or min(longest, CAPPED_EPISODES)
    return {"episodes": longest, "steps": 0}


def _state_in(world: World, label: str) -> int:
    text = "".join(label.split())
    if not text:
        return int(world.tables.start.argmax()) if world.exact else 0
    names = ["".join(world.label(state).split()) for state in range(world.n_states)]
    state = next((names.index(name) for name in (text, f"({text})") if name in names), None)
    if state is None and text.isdecimal() and len(text) < 10 and int(text) < world.n_states:
        state = int(text)
    if state is None:
        raise unknown("state", label, [name for name, idle in zip(names, world.terminal, strict=True) if not idle][:30])
    if world.terminal[state]:
        raise InputError(f"nothing is learned of {world.label(state)}: the agent never acts there")
    return state
