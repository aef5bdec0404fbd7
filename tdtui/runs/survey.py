"""What can be told of a world at a glance, without solving it. Default settings are worked out from this."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from tdtui.worlds.dynamics import Dynamics
from tdtui.worlds.world import World


@dataclass(frozen=True)
class Survey:
    """The values here stand for a stepped world, of which nothing is known."""

    ends: bool = True
    luck: float = 0.0
    """The chance that an action does not have its likeliest outcome."""
    noisy: bool = False
    """Whether some rewards are drawn at random."""
    step: float = 0.0
    """The highest reward of a step that does not end the episode."""
    best: float = 1.0
    worst: float = 0.0
    """`best` and `worst` are among the rewards of all steps."""

    @property
    def cost(self) -> float:
        """The least that a step costs: 0 where some are free."""
        return max(0.0, -self.step)

    @property
    def unit(self) -> float:
        """The scale of its rewards."""
        return self.cost or max(self.best, 0.0) or abs(self.worst) or 1.0


_surveys: WeakKeyDictionary[Dynamics, Survey] = WeakKeyDictionary()


def survey(world: World) -> Survey:
    if not world.exact:
        return Survey()
    if world.tables not in _surveys:
        _surveys[world.tables] = _surveyed(world.tables)
    return _surveys[world.tables]


def _surveyed(tables: Dynamics) -> Survey:
    live = (tables.allowed & ~tables.idle[:, None]).ravel()
    possible = np.repeat(live, np.diff(tables.first))
    onward, final = tables.reward[possible & ~tables.terminal], tables.reward[possible & tables.terminal]
    extremes = [float(pick(rewards)) for rewards in (onward, final) if len(rewards) for pick in (np.max, np.min)]
    likeliest = np.maximum.reduceat(tables.probability, tables.first[:-1])[live]
    return Survey(
        ends=len(final) > 0,
        luck=round(1 - float(likeliest.mean()), 9),
        noisy=bool(tables.noise.any()),
        step=float(onward.max()) if len(onward) else 0.0,
        best=max(extremes),
        worst=min(extremes),
    )
