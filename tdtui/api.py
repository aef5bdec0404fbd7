"""The Python API. Nothing here imports Textual."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, Protocol, TypeAlias, TypedDict, Unpack

from tdtui.base.errors import InputError, Remark, unknown
from tdtui.base.files import PathLike
from tdtui.base.option import shown
from tdtui.base.plottable import sheet_of
from tdtui.experiments.contenders import load_rules
from tdtui.experiments.experiment import RUNS, Experiment
from tdtui.experiments.results import Comparison
from tdtui.experiments.runner import Runner
from tdtui.figures.sheet import Sheet
from tdtui.figures.sheets import scores_sheet
from tdtui.planning.solve import UnboundedError
from tdtui.runs import diagnosis
from tdtui.runs.assessment import Scored, assess
from tdtui.runs.given import MethodLike, TableLike, method_of, new_run, with_policy
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.runs.solution import Solution, solution_of
from tdtui.runs.start import settings_for
from tdtui.runs.storage.guard import TrainingGuard
from tdtui.runs.storage.keeping import open_run
from tdtui.runs.storage.tables import table_from
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mdp import mdp
from tdtui.worlds.world import World

__all__ = ["compare", "diagnose", "load", "mdp", "new_run", "score", "solve", "train"]

Values: TypeAlias = Mapping[str, Any]
Bins: TypeAlias = int | str | Sequence[int]
Progress: TypeAlias = Callable[[int, int], None]
SOLVERS = ("value-iteration", "policy-iteration")
SAFE_GAMMA = 0.99


class Environment(Protocol):
    """On Gymnasium's API or the old gym's."""

    def reset(self) -> Any: ...

    def step(self, action: Any, /) -> Any: ...


WorldLike: TypeAlias = PathLike | World | Environment


class WorldOptions(TypedDict, total=False):
    env_args: Values | None
    set: Values | None
    mask: bool
    bins: Bins | None


def train(
    world: WorldLike,
    method: MethodLike | None = None,
    *,
    q_table: TableLike | None = None,
    policy: TableLike | None = None,
    progress: Progress | None = None,
    env_args: Values | None = None,
    set: Values | None = None,
    mask: bool = False,
    bins: Bins | None = None,
    **settings: float | str | None,
) -> Run:
    """Trains one run. Settings are named as on the command line, with underscores, and `lambda_` for lambda."""
    opened = _opened(world, env_args, set, mask, bins)
    run = new_run(opened, {"method": method, "policy": policy, **settings}, q_table=q_table)
    with closing(run), TrainingGuard(run):
        _remark(run.notice)
        run.notice = ""
        run.prepare()
        _remark(run.notice)
        run.train(progress=progress)
    return run


def load(
    path: PathLike, env: WorldLike | None = None, *, method: MethodLike | None = None, **options: Unpack[WorldOptions]
) -> Run:
    """Opens a saved run. One that learned by your own environment or rule needs it again before it can train on."""
    if env is None and any(options.values()):
        _remark(f"{' and '.join(options)} can have no effect without env: a saved run holds its own world")
    return open_run(
        path, None if env is None else _opened(env, **options), None if method is None else method_of(method)
    )


def solve(
    world: WorldLike,
    gamma: float | None = None,
    method: str = "value-iteration",
    *,
    max_steps: int | None = None,
    tolerance: float | None = None,
    **options: Unpack[WorldOptions],
) -> Solution:
    """The exact optimal values and policy."""
    if method not in SOLVERS:
        raise unknown("method for solve", method, SOLVERS)
    opened = _opened(world, **options)
    settings = settings_for(opened, {"method": method, "gamma": gamma, "max_steps": max_steps, "tolerance": tolerance})
    try:
        return solution_of(PlanningRun(opened, settings))
    except UnboundedError:
        if gamma is not None or opened.gamma is not None:
            raise
    _remark(f"at gamma {shown(settings.gamma)} the values are too large to compute, so gamma is {SAFE_GAMMA}")
    return solution_of(PlanningRun(opened, settings.changed({"gamma": SAFE_GAMMA})))


def score(
    world: WorldLike,
    q_table: TableLike,
    *,
    gamma: float | None = None,
    kind: str | None = None,
    max_steps: int | None = None,
    **options: Unpack[WorldOptions],
) -> Scored:
    """The score of a table's greedy policy: exact, or sampled where the dynamics are not known."""
    opened = _opened(world, **options)
    settings = settings_for(opened, {"method": "q-learning", "gamma": gamma, "max_steps": max_steps})
    return assess(opened, table_from(q_table, opened, kind), settings, None if gamma is None else settings.gamma)


def diagnose(run: Run) -> diagnosis.Diagnosis | None:
    """Why a run falls short, and one thing to try. None if there is nothing to say."""
    return diagnosis.diagnose(diagnosis.Evidence.of(run), run.score())


def compare(
    world: WorldLike,
    methods: MethodLike | Sequence[MethodLike] = (),
    runs: int = 100,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    metric: str = "",
    state: int | str = "",
    policy: TableLike | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    env_args: Values | None = None,
    set: Values | None = None,
    mask: bool = False,
    bins: Bins | None = None,
    **settings: float | str | None,
) -> Comparison:
    """Trains each method with seeds `seed`, `seed + 1`... A method may carry settings: `"sarsa:alpha=0.5"`."""
    if "method" in settings:
        raise InputError("compare takes its methods as a list: methods=['sarsa', 'q-learning']")
    opened = _opened(world, env_args, set, mask, bins)
    names, rules = load_rules(methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods])
    given = settings if policy is None else with_policy({**settings, "policy": policy}, opened)
    experiment = Experiment(opened, names, RUNS.check(runs), sweep or {}, given, metric, str(state), rules)
    for name in experiment.unused():
        _remark(f"none of these methods uses {name}")
    comparison = Runner(experiment, threads).finish(progress)
    for rule in rules.values():
        _remark(rule.own.note)
    return comparison


@sheet_of.register
def _scored_sheet(scored: Scored) -> Sheet:
    return scores_sheet(scored.world, [("The table", scored.q, scored)], scored.optimal_return)


def _opened(
    source: WorldLike,
    env_args: Values | None = None,
    set: Values | None = None,
    mask: bool = False,
    bins: Bins | None = None,
) -> World:
    world = open_world(source, env_args, set, mask, bins)
    if world is not source:
        _remark(world.note, depth=4)
    return world


def _remark(text: str, depth: int = 3) -> None:
    """`depth` reaches the user's own line."""
    if text:
        warnings.warn(text, Remark, stacklevel=depth)
