"""Dynamic programming a sweep at a time, for watching."""

from dataclasses import dataclass

import numpy as np

from tdtui.planning.model import Model, weighted
from tdtui.planning.ties import near_best
from tdtui.worlds.dynamics import Flags, Floats

SETTLED = 1e-10
"""With no tolerance given, values have settled once no change is above this share of the largest of them."""
EVALUATED = 1e-3
EVALUATION_SWEEPS = 100
"""Policy iteration improves once a sweep changes less than the tolerance or else EVALUATED, or after this many:
a policy that never finishes has no values to settle on."""


@dataclass(frozen=True)
class Sweep:
    """The values after some sweeps, with what the last one did."""

    v: Floats
    chances: Floats | None
    """The policy being evaluated. Value iteration has none."""
    before: Floats | None = None
    q: Floats | None = None
    """The backup of each action that the last sweep combined."""
    count: int = 0
    gamma: float = 1.0
    tolerance: float = 0.0
    change: float = 0.0
    switched: int = -1
    """How many states changed action just before the last sweep, or -1 if the policy was not improved then."""
    rounds: int = 0
    evaluated_for: int = 0
    settled: bool = False


def sweep(model: Model, last: Sweep, gamma: float, tolerance: float, improves: bool, counted: Flags) -> Sweep:
    """4.1, 4.3, 4.4: backs up every state from the values of the sweep before."""
    q = model.backup(last.v, gamma)
    chances, switched = last.chances, -1
    evaluated = last.count > 0 and last.change < (tolerance or EVALUATED)
    if improves and chances is not None and (evaluated or last.evaluated_for >= EVALUATION_SWEEPS):
        best = near_best(q)
        # An action gives way only to a better one, so that ties cannot flip the policy for ever.
        greedy = np.where(((chances == 1) & best).any(1), chances.argmax(1), (best & model.allowed).argmax(1))
        stale = (chances[np.arange(len(q)), greedy] != 1) & counted
        if stale.any():
            chances, switched = model.soft(greedy), int(stale.sum())
    v = q.max(1) if chances is None else weighted(chances, q)
    change = float(np.abs(v - last.v)[counted].max(initial=0))
    small = change < tolerance if tolerance else change <= SETTLED * np.abs(v[counted]).max(initial=1.0)
    return Sweep(
        v=v,
        chances=chances,
        before=last.v,
        q=q,
        count=last.count + 1,
        gamma=gamma,
        tolerance=tolerance,
        change=change,
        switched=switched,
        rounds=last.rounds + (switched > 0),
        evaluated_for=1 if switched > 0 else last.evaluated_for + 1,
        settled=bool(small) and (not improves or (evaluated and switched < 0)),
    )
