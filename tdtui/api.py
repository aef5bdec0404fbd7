"""The Python API. Nothing here imports Textual."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields
from os import PathLike as OsPath
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import PathLike
from tdtui.base.plottable import Plottable, sheet_of
from tdtui.experiments.experiment import RUNS, Experiment
from tdtui.experiments.results import Comparison
from tdtui.experiments.runner import Runner
from tdtui.figures.sheet import Sheet
from tdtui.figures.sheets import scores_sheet
from tdtui.learning.methods import Method, find_method
from tdtui.learning.own_rule import own_method
from tdtui.learning.settings import OPTIONS, RATES, checked
from tdtui.planning.score import Score
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.runs.solution import Solution, solution_of
from tdtui.runs.start import settings_for, start
from tdtui.runs.storage.guard import TrainingGuard
from tdtui.runs.storage.keeping import open_run
from tdtui.runs.storage.tables import checked_table, read_table
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World

if TYPE_CHECKING:
    import gymnasium

WorldLike: TypeAlias = "PathLike | World | gymnasium.Env[Any, Any]"
MethodLike: TypeAlias = PathLike | Method | Callable[..., object]
Progress = Callable[[int, int], None]
SOLVERS = ("value-iteration", "policy-iteration")


@dataclass(frozen=True, kw_only=True)
class Scored(Score, Plottable):
    optimal_return: float | None
    world: World = field(repr=False, compare=False)
    q: Floats = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        score = Score(**{part.name: getattr(self, part.name) for part in fields(Score)})
        return score.as_dict() | {"optimal_return": self.optimal_return}


@sheet_of.register
def _scored_sheet(scored: Scored) -> Sheet:
    return scores_sheet(scored.world, [("The table", scored.q, scored)], scored.optimal_return)


def new_run(
    world: WorldLike,
    settings: Mapping[str, Any],
    env_args: Mapping[str, Any] | None = None,
    q_table: PathLike | ArrayLike | None = None,
) -> Run:
    """A run that has not taken a step."""
    opened = open_world(world, env_args)
    run = start(opened, settings_for(opened, settings))
    if q_table is not None:
        if not run.has_actions:
            raise InputError(f"{run.settings.method} learns state values, so it cannot start from a Q-table")
        is_path = isinstance(q_table, str | OsPath)
        run.load_table(read_table(q_table, opened) if is_path else checked_table(q_table, opened))  # type: ignore[arg-type]
    return run


def unused_settings(run: Run, given: Mapping[str, Any], has_table: bool = False) -> str:
    """A sentence on those of the given settings that make no difference to the run, if there are any."""
    idle = {f"{rate}_min" for rate in RATES if not run.settings.falls(rate)} | ({"q0"} if has_table else set())
    used = {"method", *run.settings.names()} - idle
    names = [OPTIONS[name].flag[2:] for name in checked(given) if name not in used]
    verb = "has" if len(names) == 1 else "have"
    return f"{', '.join(names)} {verb} no effect on this run of {run.settings.method}" if names else ""


def method_of(method: MethodLike | None) -> Method | None:
    """The method that the user names. A function or a .py file is their own rule, so no other text may come here."""
    if method is None or isinstance(method, Method):
        return method
    if callable(method) or isinstance(method, OsPath) or str(method).lower().endswith(".py"):
        return own_method(method)
    return find_method(method)


def train(
    world: WorldLike,
    method: MethodLike | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    q_table: PathLike | ArrayLike | None = None,
    progress: Progress | None = None,
    **settings: float | str | None,
) -> Run:
    """Trains one run. Settings are named as on the command line, with underscores, and `lambda_` for lambda."""
    run = new_run(world, {"method": method_of(method), **settings}, env_args, q_table)
    run.prepare()
    for remark in filter(None, (unused_settings(run, settings, q_table is not None), run.notice)):
        warnings.warn(remark, stacklevel=2)
    with closing(run), TrainingGuard(run):
        run.train(progress=progress)
    return run


def load(
    path: PathLike,
    env: "WorldLike | None" = None,
    *,
    method: MethodLike | None = None,
    env_args: Mapping[str, Any] | None = None,
) -> Run:
    """Opens a saved run. One that learned by your own environment or rule needs it again before it can train on."""
    return open_run(path, None if env is None else open_world(env, env_args), method_of(method))


def solve(
    world: WorldLike,
    gamma: float | None = None,
    method: str = "value-iteration",
    *,
    max_steps: int | None = None,
    tolerance: float | None = None,
    env_args: Mapping[str, Any] | None = None,
) -> Solution:
    """The exact optimal values and policy."""
    if method not in SOLVERS:
        raise unknown("method for solve", method, SOLVERS)
    opened = open_world(world, env_args)
    settings = settings_for(opened, {"method": method, "gamma": gamma, "max_steps": max_steps, "tolerance": tolerance})
    return solution_of(PlanningRun(opened, settings))


def score(
    world: WorldLike,
    q_table: PathLike | ArrayLike,
    *,
    max_steps: int | None = None,
    env_args: Mapping[str, Any] | None = None,
) -> Scored:
    """The score of a table's greedy policy: exact, or sampled where the dynamics are not known."""
    run = new_run(world, {"method": "q-learning", "max_steps": max_steps}, env_args, q_table)
    return Scored(**vars(run.score()), optimal_return=run.optimal_return, world=run.world, q=run.q)


def compare(
    world: WorldLike,
    methods: str | Sequence[str] = (),
    runs: int = 100,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    metric: str = "",
    state: int | str = "",
    env_args: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: float | str | None,
) -> Comparison:
    """Trains each method with seeds `seed`, `seed + 1`... A method may carry settings: `"sarsa:alpha=0.5"`."""
    if "method" in settings:
        raise InputError("compare takes its methods as a list: methods=['sarsa', 'q-learning']")
    names = (methods,) if isinstance(methods, str) else tuple(methods)
    experiment = Experiment(
        open_world(world, env_args), names, RUNS.check(runs), sweep or {}, settings, metric, str(state)
    )
    return Runner(experiment, threads).finish(progress)
