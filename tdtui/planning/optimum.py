"""The best return there is."""

from weakref import WeakKeyDictionary

import numpy as np

from tdtui.planning.model import model_of
from tdtui.planning.solve import PRECISION
from tdtui.worlds.dynamics import Dynamics, Floats
from tdtui.worlds.world import World

_optima: WeakKeyDictionary[Dynamics, dict[int, Floats]] = WeakKeyDictionary()


def optimal_return(world: World, limit: int) -> float:
    starts = world.tables.starts
    return round(float(world.tables.start[starts] @ optimal_returns(world, limit)[starts]), 12) + 0.0


def optimal_returns(world: World, limit: int) -> Floats:
    """The most that any behaviour can expect within the step limit, by backward induction. NaN where unreachable."""
    known = _optima.setdefault(world.tables, {})
    if limit not in known:
        model = model_of(world.tables)
        values = np.zeros(world.n_states)
        for steps in range(limit):
            before, values = values, model.backup(values, 1.0).max(1)
            # No later sweep can change the values by more than this one did.
            if steps % 4 == 0:
                change = np.abs((values - before) * model.reachable).max()
                if change <= PRECISION * np.abs(values * model.reachable).max() / min(limit - steps, 1000):
                    break
        known[limit] = np.where(model.reachable, values, np.nan)
    return known[limit]
