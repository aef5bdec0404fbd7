"""What to check, and within what limits."""

from dataclasses import dataclass, field

from tdtui.base.errors import InputError, unknown
from tdtui.base.text import read_number
from tdtui.learning.methods import find_method

CHECKED = (
    *("q-learning", "sarsa", "expected-sarsa", "double-q", "n-step-sarsa", "n-step-q", "monte-carlo"),
    *("td0", "n-step-td", "mc-prediction"),
)
SETTINGS = ("alpha", "gamma", "epsilon", "n")
SECONDS = 20.0
WHOLE_SECONDS = 600.0
MEGABYTES = 2_000


@dataclass(frozen=True)
class Job:
    file: str
    """As the user named it."""
    method: str | None = None
    settings: dict[str, float] = field(default_factory=dict)
    """With `method`, what the program is held to."""
    table: str | None = None
    arguments: tuple[str, ...] = ()
    seconds: float = SECONDS
    megabytes: int = MEGABYTES
    whole: bool = False
    """Whether to let the program finish after the verdict, for its final score."""
    seed: int = 0
    run_on: float = 1.5
    """A program that is judged within so many seconds has the rest of them to finish, and so to be scored."""
    streams: bool = False
    """Whether to go on after the verdict, and send every step."""
    heeds_envs: bool = True
    """If not, its steps are read from the variables of its update alone."""
    nudge_after: int = 6_000
    """After so many steps, a start or an epsilon is changed if it hides the rewards, the end or the greedy choice."""
    fewest_steps: int = 0
    """Its training loop is run again until it has taken so many."""
    stirred_steps: int = 0
    """For so many steps, its updates give random values. The watching starts after them."""


def expectation(text: str | None) -> tuple[str | None, dict[str, float]]:
    """The method and settings in `sarsa` or `sarsa:gamma=0.9,alpha=0.1`."""
    if text is None:
        return None, {}
    name, _, rest = text.partition(":")
    method, settings = find_method(name).name, {}
    if method not in CHECKED:
        raise InputError(f"{method} cannot be checked. These can: {', '.join(CHECKED)}.")
    for part in filter(str.strip, rest.replace(":", ",").split(",")):
        key, _, value = (each.strip().lower() for each in part.partition("="))
        if key not in SETTINGS:
            raise unknown("setting to expect", key, SETTINGS)
        try:
            settings[key] = read_number(value)
        except ValueError as error:
            raise InputError(f"expected {key}: {error}") from None
    return method, settings
