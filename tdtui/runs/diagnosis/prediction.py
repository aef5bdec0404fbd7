"""Why a prediction is still far from the policy's true values."""

from dataclasses import replace

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import number, percent
from tdtui.planning.optimum import from_start
from tdtui.runs.diagnosis.control import SETTLING, falling_alpha
from tdtui.runs.diagnosis.finding import Diagnosis, Evidence
from tdtui.runs.diagnosis.limits import unsettled
from tdtui.runs.truth import truth

CLOSE = 0.15
"""It has converged once its RMS error is below this share of the true values' size, or of a typical reward's."""


def diagnose(seen: Evidence) -> Diagnosis | None:
    world, settings = seen.world, seen.settings
    if not (seen.due and seen.steps and world.exact):
        return None
    if settings.algorithm.kind == "planning" and not seen.settled:
        return unsettled(seen)
    try:
        exact = truth(world, settings)
    except InputError:
        reason = "This policy may go on for ever, and without a discount its values are unbounded."
        return Diagnosis("there is nothing to converge to", reason, {"gamma": 0.99}, "Not converged")
    counted = exact.counted[:, 0] & ~world.terminal
    true, learned = exact.table[counted, 0], seen.table[counted, 0]
    size = max(np.sqrt(np.mean(true**2)), np.abs(world.tables.expected_reward).mean() / 2)
    if np.sqrt(np.mean((learned - true) ** 2)) <= CLOSE * size:
        return None
    found = _cause(seen, counted, learned - true, true)
    start = (number(from_start(world, table[:, 0])) for table in (seen.table, exact.table))
    reason = "At the start it has {}, where the true value is {}. ".format(*start) + found.reason
    return replace(found, verdict="Not converged", reason=reason)


def _cause(seen: Evidence, counted: np.ndarray, errors: np.ndarray, true: np.ndarray) -> Diagnosis:
    settings = seen.settings
    if settings.algorithm.kind == "planning":
        if settings.tolerance:
            return Diagnosis("the tolerance is loose", "Small changes add up over many sweeps.", {"tolerance": 0})
        return Diagnosis("the starting values stay", "Where it never finishes, nothing replaces them.", {"q0": 0})
    if settings.off_policy and settings.policy != "optimal" and settings.epsilon < 1:
        if settings.algorithm.span == "episode":
            reason = "A whole episode's ratios multiply, so a few rare episodes carry nearly all the weight."
            return Diagnosis("importance ratios of huge variance", reason, {"epsilon": 1})
        reason = "It acts near the optimal policy, and seldom goes where the predicted one spends its time."
        return Diagnosis("it acts too unlike the policy", reason, {"epsilon": 1})
    if settings.off_policy and settings.algorithm.span == "episode" and settings.epsilon > 0.1:
        reason = "One exploring move gives the episode so far a weight of 0, and the rare clean ones a huge weight."
        return Diagnosis("importance ratios of huge variance", reason, {"epsilon": 0.1})
    visits = seen.visits[counted, 0]
    # Noise scatters the errors both ways. Values that are still on their way all lie on the side they started from.
    behind = errors @ np.sign(settings.q0 - true) > 0.8 * np.abs(errors).sum()
    well_visited = errors**2 @ (visits * seen.alpha >= SETTLING) > 0.5 * errors @ errors
    long_returns = settings.algorithm.span == "episode"
    if well_visited and (long_returns or not behind):
        reason = f"With steps of {number(seen.alpha, 2)}, the luck of the latest episodes keeps shaking the values."
        return Diagnosis("alpha is too large", reason, {"average": "mean"} if long_returns else falling_alpha(seen))
    if seen.cut_off > 0.5 and long_returns and len(seen.endings.nonzero()[0]):
        reason = f"The step limit cut off {percent(seen.cut_off)} of recent episodes, so their returns are partial."
        return Diagnosis("episodes that never end", reason, {"method": "td0"})
    (unit,) = seen.longer
    rarely = errors**2 @ (visits < np.max(visits) / 100) > 0.5 * errors @ errors
    reason = "Most of the error is in states that it seldom visits." if rarely else "The values are still on their way."
    return Diagnosis(f"too few {unit}", reason, seen.longer)
