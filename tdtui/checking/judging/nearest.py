"""Names the rule of a program whose table or entries are at fault, so that no rule fits it outright."""

from itertools import product

import numpy as np

from tdtui.checking.judging.rates import close
from tdtui.checking.judging.reading import FEWEST, Reading
from tdtui.checking.judging.search import Updates
from tdtui.checking.judging.slips import RIGHT


def note_nearest_rule(reading: Reading) -> None:
    """The settings are the declared ones, unless others explain its updates better."""
    trail = reading.trail
    for name in ("alpha", "gamma", "epsilon"):
        for declared in trail.variables.declared(name)[:1]:
            reading.settings.setdefault(name, float(f"{declared.first:.6g}"))
    edits = np.unique(trail.edit_step, return_index=True)[1][:1_000]
    if len(edits) < FEWEST:
        return
    updates = Updates(trail, edits, edits, trail.edit_step[edits])
    steps, every = updates.steps, updates.all
    # The old value may be read from the entry that is written, or from the step's own.
    olds = updates.old, updates.here[every, trail.column[steps]]
    alphas = [*(each.values for each in updates.variables.declared("alpha")), *updates.constants[:4]]
    best: dict[str, tuple[float, float, float]] = {}
    for ahead, gamma in product(updates.plain_methods + updates.averaging_methods[:2], updates.gammas(every)[:5]):
        for alpha, base, old in product(alphas, olds, olds):
            new = base - old + RIGHT(alpha, gamma, old, updates.reward, updates.ruled(ahead))
            new = np.trunc(new) if trail.table.dtype.kind in "iu" else new
            share = float(close(new, updates.new, np.abs(old) + np.abs(base), 10 * trail.precision).mean())
            if share > best.get(ahead.method, (0.7,))[0]:
                best[ahead.method] = share, float(np.ravel(alpha)[0]), float(gamma[0])
    if best:
        share, reading.settings["alpha"], reading.settings["gamma"] = max(best.values(), key=lambda each: each[0])
        reading.method, *reading.also = (method for method, found in best.items() if found[0] == share)
