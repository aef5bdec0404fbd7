"""The one statistical test. Its rate of false alarms is known, however long or often one looks."""

import math

import numpy as np

from tdtui.worlds.dynamics import Flags, Floats

FALSE_ALARM = 1e-7
PROOF = -math.log(FALSE_ALARM)
STRONG = math.log(1e3)
HINT = math.log(20)
_STAKES = np.array([0.02, 0.1, 0.3, 0.6, 0.95])[:, None]


def surprise(happened: Flags, chance: Floats) -> float:
    """The evidence that something happens more often than `chance` allows.

    It is the log of the most that a gambler ever holds who starts with 1 and bets on it at fair odds. If each chance
    is true or too high, that ever reaches k with a probability of at most 1/k (Ville's inequality).
    """
    if not len(happened):
        return 0.0
    gains = np.log1p(_STAKES * (happened / np.clip(chance, 1e-3, 1) - 1))
    return float(np.cumsum(gains, 1).max() - math.log(len(_STAKES)))
