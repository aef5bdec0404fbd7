"""The suspects that control and prediction share."""

from collections.abc import Iterator

from tdtui.base.option import shown
from tdtui.base.text import counted
from tdtui.runs.diagnosis.finding import Diagnosis, Evidence


def more_training(seen: Evidence, reason: str = "") -> Iterator[Diagnosis]:
    done = f"{counted(seen.episodes, 'episode')} and {counted(seen.steps, 'step')}"
    for times in (10, 100):
        (unit,) = longer = seen.longer(times)
        yield Diagnosis(f"too few {unit}", reason or f"After {done}, the values are still on their way.", longer)


def larger_alpha(seen: Evidence) -> Iterator[Diagnosis]:
    if not seen.settings.averages and seen.settings.alpha <= 0.01:
        reason = f"Steps of {shown(seen.settings.alpha)} have moved the values only part of the way."
        for alpha in (0.1, 0.5):
            yield Diagnosis("alpha is too small", reason, {"alpha": alpha})


def smaller_alpha(seen: Evidence, reason: str) -> Iterator[Diagnosis]:
    """An alpha that falls already is left alone: it only needs longer."""
    if not seen.settings.falls("alpha"):
        cause = "alpha is too large"
        yield Diagnosis(cause, f"{reason} An alpha that falls lets them settle.", {"alpha_schedule": "linear"})
        yield Diagnosis(cause, reason, {"alpha": float(f"{seen.alpha / 8:.1g}")})
