"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause."""


class DivergedError(ArithmeticError):
    """The learned values grew without bound."""


class Remark(UserWarning):
    """What the command line would say on standard error: how a file was read, or that a setting is idle."""


def require(condition: object, what: str) -> None:
    """For the parts of a saved run. Whoever opens the run turns the error into a message about the file."""
    if not condition:
        raise ValueError(f"its {what} cannot be right")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(known)
    by_lower_case = {each.lower(): each for each in names}
    nearest = get_close_matches(str(name).lower()[:100], by_lower_case, n=1, cutoff=0.5)
    hint = f"Did you mean {by_lower_case[nearest[0]]}?" if nearest else f"Choose from {', '.join(names)}."
    return InputError(f"unknown {kind} {str(name)[:60]!r}. {hint}")
