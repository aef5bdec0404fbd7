"""The world that a program's environment is, and its table in that world's numbering."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Key
from tdtui.checking.watching.shadow import Shadow
from tdtui.runs.scoring import score_table
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World


def env_name(env: Any) -> str:
    return getattr(getattr(env, "spec", None), "id", None) or ("its own world" if env is None else type(env).__name__)


def state_numbers(world: World, trail: Trail, rows: Iterable[Key]) -> dict[int, Key]:
    """The program's row for each of the world's states that has one."""
    numbered = {}
    for state, row in (trail.layout.rows or {row: row for row in rows}).items():
        with suppress(ValueError, TypeError):
            numbered[world.observed(state[0] if state and len(state) == 1 else state)] = row
    return numbered


def table_now(world: World, trail: Trail) -> Floats:
    """The program's action values as they are now. Two tables are added."""
    layout, q = trail.layout, np.zeros((world.n_states, world.n_actions))
    entries: dict[Key, float] = {}
    for twin, table in enumerate(trail.tables):
        now = Shadow(table.live).first
        prefix = (twin,) if len(trail.tables) > 1 else ()
        entries |= {prefix + at: value for at, value in (now.items() if isinstance(now, dict) else np.ndenumerate(now))}
    columns = [layout.column((action,)) for action in range(world.n_actions)]
    blank = np.nan_to_num(trail.blank)
    for state, row in state_numbers(world, trail, {layout.split(address)[1] for address in entries}).items():
        for twin in range(1 + layout.twins):
            q[state] += [-np.inf if at is None else entries.get(layout.join(twin, row, at), blank) for at in columns]
    return np.where(world.allowed, q, -np.inf)


def exact_scores(trail: Trail) -> tuple[float | None, float | None]:
    """The table's greedy return and the best possible, where the environment's dynamics are known."""
    from tdtui.planning.optimum import optimal_return

    world = open_world(trail.record.env, mask=trail.masks is not None)
    if not world.exact:
        return None, None
    best = optimal_return(world, world.limit)
    if not trail.layout.width or (trail.masked and trail.masks is None):
        return None, best
    q = table_now(world, trail)
    return None if np.isnan(q).any() else score_table(world, q, world.limit).greedy_return, best
