"""Says whether a run has learned and, if it has not, the likely reason and one thing to try."""

from tdtui.planning.score import Score
from tdtui.runs.diagnosis import control, limits, prediction
from tdtui.runs.diagnosis.finding import Diagnosis, Evidence

__all__ = ["Diagnosis", "Evidence", "diagnose"]


def diagnose(seen: Evidence, score: Score | None) -> Diagnosis | None:
    """It may solve the world, so a screen asks in the background. A run that is doing well gets nothing."""
    if "policy" in seen.settings.names():
        return prediction.diagnose(seen)
    if hopeless := limits.out_of_reach(seen.world, seen.settings):
        return hopeless
    if seen.settings.algorithm.kind == "planning":
        return limits.of_planner(seen, score) if score and seen.due else None
    return control.diagnose(seen, score)
