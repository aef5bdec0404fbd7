"""Reads lesson files. They are TOML, and hold data alone."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import decode, read_bytes, user_path
from tdtui.base.option import Option
from tdtui.base.text import printable
from tdtui.base.vocabulary import CHARTS, OVERLAYS, PANES
from tdtui.experiments.experiment import RUNS, Experiment
from tdtui.learning.settings import OPTIONS, Settings, checked
from tdtui.lessons.figures import check_placeholders
from tdtui.runs.run import Run
from tdtui.runs.start import settings_for
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.grid import grid_world
from tdtui.worlds.gridmap import REWARD
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map, read_map
from tdtui.worlds.recorded import recorded_world
from tdtui.worlds.world import World

FOLDER = Path(__file__).with_name("builtin")
ORDER = (
    "driving-home",
    "ab",
    "random-walk",
    "backups",
    "windy",
    "taxi",
    "cliff",
    "step-size",
    "max-bias",
    "n-step",
    "traces",
    "dyna",
)
MAX_BYTES = 1_000_000
LONGEST_CAPTION = 600
_KINDS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table"}
_STEP_OPTIONS = {
    option.name: option
    for option in (
        Option("episode", int, "", 0, 10_000_000),
        Option("steps", int, "", 0, 10**10),
        Option("seconds", float, "", 0, 600),
        Option("cursor", int, "", 0, 10**7),
        Option("overlay", str, "", choices=tuple(OVERLAYS)),
        Option("chart", str, "", choices=tuple(CHARTS)),
        *(Option(name, bool, "") for name in ("play", "late", "curves")),
    )
}


class Position(NamedTuple):
    """A point in a run: after so many episodes, or so many steps."""

    episodes: int = 0
    steps: int = 0

    def toward(self, end: "Position", run: Run, share: float) -> "Position":
        """Part of the way from here to `end`, lingering at first, where most changes."""
        if share >= 1:
            return end
        if end.steps:
            return Position(steps=max(run.steps, int(self.steps + (end.steps - self.steps) * share**2)))
        return Position(episodes=int(self.episodes + (end.episodes - self.episodes) * share**2))


@dataclass(frozen=True)
class RunPlan:
    world: World
    settings: Settings
    given: dict[str, Any]
    values: dict[int, float]
    """Estimates to start from, by state."""


@dataclass(frozen=True)
class Step:
    say: str
    show: tuple[str, ...]
    route: dict[str, tuple[Position, Position]] = field(default_factory=dict)
    """Where each run that is shown begins this step, and where it ends."""
    panes: tuple[str, ...] = ("map", "chart")
    seconds: float = 3.0
    cursor: int | None = None
    overlay: str = ""
    chart: str = ""
    play: bool = False
    late: bool = False
    curves: bool = False


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    runs: dict[str, RunPlan]
    experiments: dict[str, Experiment]
    steps: tuple[Step, ...]


def built_in() -> dict[str, str]:
    """Each lesson's name and summary."""
    return {name: _toml(FOLDER / f"{name}.toml")["summary"] for name in ORDER}


def open_lesson(name: str) -> Lesson:
    path = FOLDER / f"{name}.toml" if name in ORDER else user_path(name)
    if name not in ORDER and not path.suffix and len(path.parts) == 1 and not path.exists():
        raise unknown("lesson", name, ORDER)
    data = _toml(path)
    with _within(name):
        _only(data, ("title", "summary", "run", "compare", "step"))
        runs, experiments = {}, {}
        for key, table in _typed(data, "run", dict, {}).items():
            with _within(f"run.{key}"):
                runs[key] = _run(_table(table), path.parent)
        for key, table in _typed(data, "compare", dict, {}).items():
            with _within(f"compare.{key}"):
                if key in runs:
                    raise InputError("a run already has this name")
                experiments[key] = _experiment(_table(table), path.parent)
        steps: list[Step] = []
        positions = dict.fromkeys(runs, Position())
        for place, table in enumerate(_typed(data, "step", list, []), 1):
            with _within(f"step {place}"):
                steps.append(_step(_table(table), runs, experiments, positions, steps[-1] if steps else None))
        if not steps:
            raise InputError("it has no [[step]]")
        return Lesson(name, printable(_typed(data, "title", str, path.stem)), runs, experiments, tuple(steps))


def _toml(path: Path) -> dict[str, Any]:
    text = decode(read_bytes(path, MAX_BYTES), path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        curly = " Use straight quotes, not curly ones." * ("“" in text)
        raise InputError(f"{path} is not a lesson in TOML: {error}.{curly}") from None


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError("expected a table of keys and values")
    return {key.lower(): item for key, item in value.items()}


def _only(table: Mapping[str, Any], keys: tuple[str, ...]) -> None:
    for key in table:
        if key not in keys:
            raise unknown("key", key, keys)


def _typed(table: dict[str, Any], key: str, kind: type, default: Any) -> Any:
    """Takes a value out of the table."""
    value = table.pop(key, default)
    if not isinstance(value, kind):
        raise InputError(f"{key} must be {_KINDS[kind]}")
    return value


def _names(table: dict[str, Any], key: str, default: tuple[str, ...]) -> tuple[str, ...]:
    value = table.pop(key, default)
    return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)


def _world(table: dict[str, Any], folder: Path) -> World:
    """Only worlds that are data: an id could name a module to import."""
    if "map" in table:
        return grid_world(parse_map(_typed(table, "map", str, "")), "map")
    if "recorded" in table:
        return _recorded(_typed(table, "recorded", list, []), printable(_typed(table, "world", str, "Recorded")))
    name = _typed(table, "world", str, "")
    if name in WORLDS:
        return open_world(name)
    if ":" in name or not Path(name).suffix:
        raise InputError(f"{unknown('world', name, WORLDS)} A lesson takes built-in worlds and map files only.")
    return grid_world(read_map(folder / name), name)


def _recorded(episodes: list[Any], title: str) -> World:
    if not episodes or not all(isinstance(each, list) and each and len(each) % 2 == 0 for each in episodes):
        raise InputError('recorded is a list of episodes, each of states and rewards in turn: [["A", 0, "B", 1]]')
    names = tuple(dict.fromkeys(str(state) for each in episodes for state in each[::2]))
    numbers = {name: state for state, name in enumerate(names)}
    recording = tuple(
        tuple((numbers[str(state)], REWARD.check(reward)) for state, reward in zip(each[::2], each[1::2], strict=True))
        for each in episodes
    )
    return recorded_world(title, tuple(map(printable, names)), recording)


def _run(table: dict[str, Any], folder: Path) -> RunPlan:
    world = _world(table, folder)
    values = {}
    for label, value in _typed(table, "values", dict, {}).items():
        if label not in world.state_names:
            raise unknown("state", label, world.state_names or ["the states of a recording or a walk"])
        values[world.state_names.index(label)] = OPTIONS["q0"].check(value)
    return RunPlan(world, settings_for(world, table), checked(table), values)


def _experiment(table: dict[str, Any], folder: Path) -> Experiment:
    world, methods, runs = _world(table, folder), _names(table, "methods", ()), RUNS.check(table.pop("runs", 100))
    sweeps, metric = _typed(table, "sweep", dict, {}), _typed(table, "metric", str, "")
    if "method" in table:
        raise unknown("key", "method", ["methods"])
    experiment = Experiment(world, methods, runs, sweeps, checked(table), metric)
    experiment.arms(), experiment.measure()
    return experiment


def _step(
    table: dict[str, Any],
    runs: dict[str, RunPlan],
    experiments: dict[str, Experiment],
    positions: dict[str, Position],
    previous: Step | None,
) -> Step:
    _only(table, ("say", "show", "panes", *_STEP_OPTIONS))
    say = printable(" ".join(_typed(table, "say", str, "").split()))
    if not 0 < len(say) <= LONGEST_CAPTION:
        raise InputError(f"say must hold a caption of at most {LONGEST_CAPTION} characters")
    show = _names(table, "show", previous.show if previous else tuple([*runs, *experiments][:1]))
    panes = _names(table, "panes", previous.panes if previous else Step.panes)
    for kind, names, known in (("run", show, [*runs, *experiments]), ("pane", panes, PANES)):
        for name in names:
            if name not in known:
                raise unknown(kind, name, known)
    if not (len(show) == 1 or (len(set(show)) == len(show) == 2 and set(show) <= set(runs))):
        raise InputError("show takes one or two runs, or one comparison")
    check_placeholders(say, {name: name in runs for name in show})
    options = {name: _STEP_OPTIONS[name].check(value) for name, value in table.items()}
    if "episode" in options and "steps" in options:
        raise InputError("give episode or steps, not both")
    moves = "episode" in options or "steps" in options
    goal, route = Position(options.pop("episode", 0), options.pop("steps", 0)), {}
    for name in (name for name in show if name in runs):
        begins = positions[name]
        ends = positions[name] = goal if moves else begins
        onward = ends.episodes >= begins.episodes and ends.steps >= begins.steps
        route[name] = begins if onward else Position(), ends
        if options.get("cursor", 0) >= runs[name].world.n_states:
            raise InputError(f"cursor must be a state of {name}: below {runs[name].world.n_states}")
    options.setdefault("seconds", 3.0 * moves)
    return Step(say, show, route, tuple(dict.fromkeys(panes)), **options)
