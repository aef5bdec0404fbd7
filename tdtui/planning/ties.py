"""Chooses among equally good actions, some of which may only put off the end for ever."""

import numpy as np

from tdtui.planning.model import Model
from tdtui.worlds.dynamics import Flags, Floats, Ints

PRECISION = 1e-11


def near_best(q: Floats, precision: float = PRECISION) -> Flags:
    best = q.max(1, keepdims=True)
    return q >= best - precision * np.abs(best)


def route(model: Model, allowed: Flags, policy: Ints, settled: Flags | None = None) -> Flags:
    """Points `policy` along allowed actions toward an end or a settled state, where it can. Returns where."""
    dynamics = model.dynamics
    settled = np.zeros(len(policy), np.bool_) if settled is None else settled
    steps = model.graph(allowed, backward=True).distances(settled | (model.ending * allowed).any(1))
    steps[settled] = -1
    routed: Flags = np.isfinite(steps) & ~settled
    progress = model.ending * allowed
    for action in range(model.shape[1]):
        states = np.flatnonzero(allowed[:, action] & routed)
        pairs = states * model.shape[1] + action
        counts = dynamics.first[pairs + 1] - dynamics.first[pairs]
        sources = np.repeat(states, counts)
        outcomes = np.arange(len(sources)) + np.repeat(dynamics.first[pairs + 1] - counts.cumsum(), counts)
        nearer = (steps[dynamics.next_state[outcomes]] < steps[sources]) & ~dynamics.terminal[outcomes]
        progress[:, action] += np.bincount(sources, dynamics.probability[outcomes] * nearer, len(policy))
    policy[routed] = progress.argmax(1)[routed]
    return routed
