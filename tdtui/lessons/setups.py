"""Reads a lesson's worlds, runs and comparisons. Nothing here can name code to run."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Named, Option
from tdtui.base.text import printable
from tdtui.experiments.experiment import RUNS, Experiment
from tdtui.learning.settings import OPTIONS, checked
from tdtui.lessons.entries import action_named, state_named
from tdtui.lessons.fields import Table, take, take_names, take_words
from tdtui.lessons.script import Route, Setup
from tdtui.runs.start import settings_for
from tdtui.worlds import editing
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.files import read_world
from tdtui.worlds.grid import edited_world, grid_world
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, REWARD, START, WALL
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map
from tdtui.worlds.recorded import recorded_world
from tdtui.worlds.world import World

_CELL = re.compile(r"\(?\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)?")
_CHANCE = Option("chance", float, "")


def read_run(table: Table, folder: Path) -> Route:
    world = _world(table, folder)
    values = {
        state_named(world, label): OPTIONS["q0"].check(value) for label, value in take(table, "values", dict).items()
    }
    given = read_settings(table, world)
    return Route((Setup(world, settings_for(world, given), given),), values)


def read_comparison(table: Table, folder: Path) -> Experiment:
    world, methods, runs = _world(table, folder), take_names(table, "methods"), RUNS.check(table.pop("runs", 100))
    sweeps, metric, state = take(table, "sweep", dict), take(table, "metric", str), str(table.pop("state", ""))
    if "method" in table:
        raise unknown("key", "method", ["methods"])
    return sound(Experiment(world, methods, runs, sweeps, read_settings(table, world), metric, state))


def sound(experiment: Experiment) -> Experiment:
    """Itself, unless anything is wrong with it."""
    experiment.measure()
    return experiment


def read_settings(table: Table, world: World) -> dict[str, Any]:
    if isinstance(rules := table.get("policy"), dict):
        table = table | {"policy": Named("given", _policy(rules, world))}
    return checked(table)


def edited(world: World, edits: Table) -> World:
    """With a new letter in each cell that is named as `row,column`. Any other key is a setting, as for --set."""
    cells = {key: cell for key in edits if (cell := _CELL.fullmatch(key.strip()))}
    if settings := {key: value for key, value in edits.items() if key not in cells}:
        world = open_world(world, settings=settings)
    if not cells:
        return world
    if (grid := world.grid) is None:
        raise InputError(f"only a map has cells to edit, and {world.title} is not one")
    letters = list(dict.fromkeys([FLOOR, WALL, START, GOAL, HOLE, CLIFF, *grid.declared]))
    # A new start is placed before the old one is painted over.
    for key in sorted(cells, key=lambda key: edits[key] != START):
        row, column = map(int, cells[key].groups())
        if row >= grid.height or column >= grid.width:
            raise InputError(f"{row},{column} is off the map, whose last cell is {grid.height - 1},{grid.width - 1}")
        if edits[key] not in letters:
            raise unknown("cell", edits[key], letters)
        grid = editing.painted(grid, row, column, edits[key])
    return edited_world(world, grid)


def _world(table: Table, folder: Path) -> World:
    return edited(_opened(table, folder), take(table, "edit", dict))


def _opened(table: Table, folder: Path) -> World:
    if "map" in table:
        return grid_world(parse_map(take(table, "map", str)), "map")
    if "recorded" in table:
        return _recorded(take(table, "recorded", list), take_words(table, "world", "Recorded"))
    name = take(table, "world", str)
    if name in WORLDS:
        return open_world(name)
    if ":" in name or "\0" in name or Path(name).suffix.lower() in ("", ".py"):
        raise InputError(
            f"{unknown('world', name, WORLDS)} A lesson runs no code: "
            "it takes MDP files, built-in worlds and map files only."
        )
    return read_world(folder / name, printable(name), {})


def _recorded(episodes: list[Any], title: str) -> World:
    """An episode that closes on a state, and not on a reward, stops there unfinished."""
    if not episodes or not all(isinstance(each, list) and len(each) > 1 for each in episodes):
        raise InputError('recorded is a list of episodes, each of states and rewards in turn: [["A", 0, "B", 1]]')
    names = tuple(dict.fromkeys(str(state) for each in episodes for state in each[::2]))
    numbers = {name: state for state, name in enumerate(names)}
    recording = tuple(
        tuple(zip((numbers[str(state)] for state in each[::2]), [*map(REWARD.check, each[1::2]), None], strict=False))
        for each in episodes
    )
    return recorded_world(title, tuple(map(printable, names)), recording)


def _policy(rules: Table, world: World) -> Any:
    """Each state takes the action, or the chances of actions, of the first pattern that matches its label."""

    def bare(label: str) -> str:
        return "".join(label.split()).strip("()")

    chances = world.allowed / world.allowed.sum(1, keepdims=True)
    left = {state: bare(world.label(state)) for state in np.flatnonzero(~world.terminal).tolist()}
    for pattern, choice in rules.items():
        matched = [
            state for state, label in left.items() if label == bare(pattern) or fnmatchcase(label, bare(pattern))
        ]
        if not matched:
            example = world.label(int(world.terminal.argmin()))
            raise InputError(f"policy: {pattern[:60]!r} matches no state that is left. States look like {example}.")
        for state in matched:
            chances[state] = 0
            for action, chance in (choice if isinstance(choice, dict) else {str(choice): 1}).items():
                chances[state, action_named(world, state, action)] = _CHANCE.check(chance)
            if abs((total := chances[state].sum()) - 1) > 0.02:
                raise InputError(f"policy: the chances of {pattern[:60]!r} add up to {total:.4g}, not 1")
            del left[state]
    if left:
        raise InputError(
            f'policy: {world.label(min(left))} has no action. A last pattern of "*" gives one to the rest.'
        )
    return chances / chances.sum(1, keepdims=True)
