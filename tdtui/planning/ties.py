"""Chooses among equally good actions, some of which may only put off the end for ever."""

import numpy as np

from tdtui.planning.model import Model
from tdtui.worlds.dynamics import Flags, Floats, Ints

PRECISION = 1e-11


def near_best(q: Floats, precision: float = PRECISION) -> Flags:
    best = q.max(1, keepdims=True)
    return q >= best - precision * np.abs(best)


def among(allowed: Flags, q: Floats) -> Floats:
    """`q`, in which an allowed action beats a barred one even where it has minus infinity for both."""
    return np.where(allowed, q.clip(-1e300), -np.inf)


def route(model: Model, allowed: Flags, policy: Ints, settled: Flags | None = None) -> Flags:
    """Points `policy` along allowed actions toward an end or a settled state, where it can. Returns where."""
    settled = np.zeros(len(policy), np.bool_) if settled is None else settled
    steps = model.graph(allowed, backward=True).distances(settled | (model.ending * allowed).any(1))
    steps[settled] = -1
    routed: Flags = np.isfinite(steps) & ~settled
    progress = model.ending * allowed
    for action in range(model.shape[1]):
        states = np.flatnonzero(allowed[:, action] & routed)
        places, targets, chances = model.onward(states * model.shape[1] + action)
        nearer = steps[targets] < steps[states[places]]
        progress[states, action] += np.bincount(places, chances * nearer, len(states))
    policy[routed] = progress.argmax(1)[routed]
    return routed
