"""Why a prediction is still far from the policy's true values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import number, percent
from tdtui.planning.optimum import from_start
from tdtui.runs.diagnosis import remedies
from tdtui.runs.diagnosis.finding import Diagnosis, Evidence
from tdtui.runs.diagnosis.limits import unsettled
from tdtui.runs.diagnosis.trials import most_helpful
from tdtui.runs.run import Run
from tdtui.runs.truth import truth
from tdtui.worlds.dynamics import Floats, Ints

CLOSE = 0.15
"""It has converged once its RMS error is below this share of the true values' size, or of a typical reward's."""


def diagnose(seen: Evidence) -> Diagnosis | None:
    world, settings = seen.world, seen.settings
    if not (seen.due and seen.steps and world.exact):
        return None
    plans = settings.algorithm.kind == "planning"
    if plans and not seen.settled:
        return unsettled(seen)
    try:
        exact = truth(world, settings)
    except InputError:
        reason = "This policy may go on for ever, and without a discount its values are unbounded."
        return Diagnosis("there is nothing to converge to", reason, {"gamma": 0.99}, "Not converged")
    counted = exact.counted[:, 0] & ~world.terminal
    true = exact.table[counted, 0]
    close = CLOSE * max(np.sqrt(np.mean(true**2)), np.abs(world.tables.expected_reward).mean() / 2)

    def error(table: Floats) -> float:
        return float(np.sqrt(np.mean((table[counted, 0] - true) ** 2)))

    def gain(trial: Run) -> float:
        return 1.0 if error(trial.table) <= close else 1 - error(trial.table) / error(seen.table)

    if error(seen.table) <= close + 1e-9:
        return None
    if not plans:
        errors = seen.table[counted, 0] - true
        found = most_helpful(seen, _suspects(seen, seen.visits[counted, 0], errors, true), gain)
    elif settings.tolerance:
        found = Diagnosis("the tolerance is loose", "Small changes add up over many sweeps.", {"tolerance": 0})
    else:
        found = Diagnosis("the starting values stay", "Where it never finishes, nothing replaces them.", {"q0": 0})
    own, right = (from_start(world, table[:, 0]) for table in (seen.table, exact.table))
    start = f"Its start value is {number(own)}, and the true one {number(right)}."
    if abs(own - right) <= CLOSE * abs(right):
        start = f"Its start value, {number(own)}, is near the true {number(right)}, but others are not."
    return replace(found, verdict="Not converged", reason=f"{start} {found.reason}")


def _suspects(seen: Evidence, visits: Ints, errors: Floats, true: Floats) -> Iterator[Diagnosis]:
    settings, whole_returns = seen.settings, seen.settings.algorithm.span == "episode"
    if settings.off_policy:
        # The behaviour is the optimal policy at epsilon 0, and the random one at 1.
        nearer = 0.1 if settings.policy == "optimal" else 1
        if whole_returns and settings.epsilon != nearer:
            reason = "An episode's ratios multiply, so a few rare episodes carry nearly all the weight."
            yield Diagnosis("importance ratios of huge variance", reason, {"epsilon": nearer})
            yield Diagnosis("importance ratios of huge variance", f"{reason} TD needs only one.", {"method": "td0"})
        elif settings.epsilon < nearer == 1:
            reason = "It keeps near the optimal way, and seldom goes where the predicted policy spends its time."
            yield Diagnosis("it acts too unlike the policy", reason, {"epsilon": 1})
    if seen.cut_off > 0.9 and settings.max_steps < seen.world.limit:
        reason = f"It cut off {percent(seen.cut_off)} of recent episodes, before they reached the later states."
        yield Diagnosis("the step limit is too short", reason, {"max_steps": seen.world.limit})
    # Noise scatters the errors both ways. Values that are still on their way all lie on the side they started from.
    behind = errors @ np.sign(settings.q0 - true) > 0.8 * np.abs(errors).sum()
    if behind:
        yield from remedies.larger_alpha(seen)
    if errors**2 @ (visits * seen.alpha >= 3) > 0.5 * errors @ errors and (whole_returns or not behind):
        reason = f"With steps of {number(seen.alpha, 2)}, the luck of the latest episodes keeps shaking the values."
        if "average" in settings.names():
            yield Diagnosis("alpha is too large", f"{reason} A plain mean settles.", {"average": "mean"})
        yield from remedies.smaller_alpha(seen, reason)
    rarely = errors**2 @ (visits < visits.max() / 100) > 0.5 * errors @ errors
    yield from remedies.more_training(seen, "Most of the error is in states that it seldom visits." if rarely else "")
    if rarely and "exploring_starts" in settings.names() and not settings.exploring_starts:
        reason = "From the usual start, the policy hardly ever gets to some states."
        yield Diagnosis("states that it seldom visits", reason, {"exploring_starts": True})
