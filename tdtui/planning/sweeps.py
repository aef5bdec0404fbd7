"""Dynamic programming a sweep at a time, for watching."""

from dataclasses import dataclass, replace

import numpy as np

from tdtui.planning.model import Model
from tdtui.planning.solve import near_best
from tdtui.worlds.dynamics import Flags, Floats

SETTLED = 1e-10
EVALUATED = 1e-3
EVALUATION_SWEEPS = 100
"""Policy iteration improves once a sweep changes less than EVALUATED, or after this many: a policy that never
finishes has no values to settle on."""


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
    change: float = 0.0
    switched: int = -1
    """How many states changed action just before the last sweep, or -1 if the policy was not improved then."""
    rounds: int = 0
    evaluated_for: int = 0
    settled: bool = False


def sweep(model: Model, last: Sweep, gamma: float, improves: bool, counted: Flags) -> Sweep:
    """4.1, 4.3, 4.4: backs up every state from the values of the sweep before."""
    q = model.backup(last.v, gamma)
    chances, switched = last.chances, -1
    if improves and chances is not None:
        best = near_best(q)
        # An action gives way only to a better one, so that ties cannot flip the policy for ever.
        greedy = np.where(((chances == 1) & best).any(1), chances.argmax(1), (best & model.allowed).argmax(1))
        if last.count and (last.change < EVALUATED or last.evaluated_for >= EVALUATION_SWEEPS):
            stale = (chances[np.arange(len(q)), greedy] != 1) & counted
            if stale.any():
                chances, switched = model.soft(greedy), int(stale.sum())
    v = q.max(1) if chances is None else (chances * q).sum(1)
    change = float(np.abs(v - last.v)[counted].max(initial=0))
    return replace(
        last,
        v=v,
        chances=chances,
        before=last.v,
        q=q,
        count=last.count + 1,
        gamma=gamma,
        change=change,
        switched=switched,
        rounds=last.rounds + (switched > 0),
        evaluated_for=1 if switched > 0 else last.evaluated_for + 1,
        settled=change <= SETTLED * max(1.0, float(np.abs(v[counted]).max(initial=0)))
        and (not improves or (switched < 0 and last.count > 0 and last.change < EVALUATED)),
    )
