"""The Python API. Nothing here imports Textual."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike as OsPath
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import PathLike
from tdtui.experiments.experiment import RUNS, Experiment
from tdtui.experiments.results import Comparison
from tdtui.experiments.runner import Runner
from tdtui.planning.score import Score
from tdtui.runs.run import Run
from tdtui.runs.start import settings_for, start
from tdtui.runs.storage.guard import TrainingGuard
from tdtui.runs.storage.keeping import open_run
from tdtui.runs.storage.tables import checked_table, read_table
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World

if TYPE_CHECKING:
    import gymnasium

WorldLike: TypeAlias = "PathLike | World | gymnasium.Env[Any, Any]"
Progress = Callable[[int, int], None]
SOLVERS = ("value-iteration", "policy-iteration")


@dataclass(frozen=True)
class Solution:
    world: World
    gamma: float
    v: Floats
    """Minus infinity in states where, at gamma 1, the episode can never be ended."""
    q: Floats
    policy: Ints
    start_value: float
    optimal_return: float
    iterations: int


@dataclass(frozen=True)
class Scored(Score):
    optimal_return: float | None = None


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


def train(
    world: WorldLike,
    method: str | None = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    q_table: PathLike | ArrayLike | None = None,
    progress: Progress | None = None,
    **settings: float | str | None,
) -> Run:
    """Trains one run. Settings are named as on the command line, with underscores, and `lambda_` for lambda."""
    run = new_run(world, {"method": method, **settings}, env_args, q_table)
    with TrainingGuard(run):
        run.train(progress=progress)
    return run


def load(path: PathLike, env: "WorldLike | None" = None, *, env_args: Mapping[str, Any] | None = None) -> Run:
    """Opens a saved run. One that learned your own environment needs it again as `env` before it can train on."""
    return open_run(path, env, env_args)


def solve(
    world: WorldLike,
    gamma: float | None = None,
    method: str = "value-iteration",
    *,
    max_steps: int | None = None,
    env_args: Mapping[str, Any] | None = None,
) -> Solution:
    """The exact optimal values and policy."""
    from tdtui.planning.optimum import optimal_return
    from tdtui.planning.solve import solve as exact_answer

    if method not in SOLVERS:
        raise unknown("method for solve", method, SOLVERS)
    opened = open_world(world, env_args)
    settings = settings_for(opened, {"method": method, "gamma": gamma, "max_steps": max_steps})
    exact, starts = exact_answer(opened, settings.gamma, method), opened.tables.starts
    start_value = float(opened.tables.start[starts] @ exact.v[starts])
    optimum = optimal_return(opened, settings.max_steps)
    v, q, policy = exact.v.copy(), exact.q.copy(), exact.policy.copy()
    return Solution(opened, settings.gamma, v, q, policy, start_value, optimum, exact.iterations)


def score(
    world: WorldLike,
    q_table: PathLike | ArrayLike,
    *,
    max_steps: int | None = None,
    env_args: Mapping[str, Any] | None = None,
) -> Scored:
    """The score of a table's greedy policy: exact, or sampled where the dynamics are not known."""
    run = new_run(world, {"method": "q-learning", "max_steps": max_steps}, env_args, q_table)
    return Scored(**vars(run.score()), optimal_return=run.optimal_return)


def compare(
    world: WorldLike,
    methods: str | Sequence[str] = (),
    runs: int = 100,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    metric: str = "",
    env_args: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: float | str | None,
) -> Comparison:
    """Trains each method with seeds `seed`, `seed + 1`... A method may carry settings: `"sarsa:alpha=0.5"`."""
    if "method" in settings:
        raise InputError("compare takes its methods as a list: methods=['sarsa', 'q-learning']")
    names = (methods,) if isinstance(methods, str) else tuple(methods)
    experiment = Experiment(open_world(world, env_args), names, RUNS.check(runs), sweep or {}, settings, metric)
    return Runner(experiment, threads).finish(progress)
