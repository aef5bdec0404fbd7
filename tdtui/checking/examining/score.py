"""The world that a program's environment is, and its table in that world's numbering."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Contents, Key
from tdtui.checking.report import OWN_WORLD
from tdtui.checking.watching.shadow import Shadow
from tdtui.planning.optimum import optimal_return
from tdtui.runs.scoring import score_table
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World


def env_name(env: Any) -> str:
    return getattr(getattr(env, "spec", None), "id", None) or (OWN_WORLD if env is None else type(env).__name__)


def env_world(trail: Trail) -> World:
    """Opening an environment may step it, so it is a copy that is opened."""
    world = open_world(deepcopy(trail.record.env), mask=trail.masks is not None)
    return replace(world, title=env_name(trail.record.env))


def entries_of(trail: Trail, contents: Iterable[Contents]) -> dict[tuple[int, Key, Key], float]:
    """By table, row and column, given what each of the trail's tables holds."""
    entries = {}
    for twin, each in enumerate(contents):
        prefix = (twin,) if len(trail.tables) > 1 else ()
        for address, value in each.items() if isinstance(each, dict) else np.ndenumerate(each):
            entries[trail.layout.split(prefix + address)] = float(value)
    return entries


def state_numbers(world: World, trail: Trail, rows: Iterable[Key]) -> dict[Key, int]:
    """The world's number for each of the program's rows that has one."""
    numbered = {}
    for state, row in (trail.layout.rows or {row: row for row in rows}).items():
        with suppress(ValueError, TypeError):
            numbered[row] = world.observed(state[0] if state and len(state) == 1 else state)
    return numbered


def action_numbers(world: World, trail: Trail) -> dict[Key, int]:
    named = ((trail.layout.column((action,)), action) for action in reversed(range(world.n_actions)))
    return {column: action for column, action in named if column is not None}


def exact_scores(trail: Trail) -> tuple[float | None, float | None]:
    """The final table's greedy return and the best possible, where the environment's dynamics are known."""
    world = env_world(trail)
    if not world.exact:
        return None, None
    best = optimal_return(world, world.limit)
    if not trail.record.finished:
        return None, best
    entries = entries_of(trail, (Shadow(table.live).first for table in trail.tables))
    states, actions = state_numbers(world, trail, {row for _, row, _ in entries}), action_numbers(world, trail)
    if not trail.layout.width or len(actions) < world.n_actions or (trail.masked and trail.masks is None):
        return None, best
    tables = np.full((2, world.n_states, world.n_actions), np.nan_to_num(trail.blank))
    for (twin, row, column), value in entries.items():
        if row in states and column in actions:
            tables[twin, states[row], actions[column]] = value
    q = np.where(world.allowed, world.as_observed(tables[: 1 + trail.layout.twins].sum(0)), -np.inf)
    return None if np.isnan(q).any() else score_table(world, q, world.limit).greedy_return, best
