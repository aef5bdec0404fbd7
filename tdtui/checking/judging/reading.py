"""What has been made of one table."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tdtui.base.text import number, term
from tdtui.checking.judging.rates import ONE_OVER_N, Rates, decay_of
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Place
from tdtui.checking.report import Finding
from tdtui.learning.methods import find_method
from tdtui.worlds.dynamics import Flags, Floats, Ints

FEWEST = 8
"""With fewer telling updates than this, nothing is called right."""
PLENTY = 60
PATIENCE = 10_000
"""After this many steps, a verdict is taken without waiting for all that would make it fuller."""
TOO_FEW = "too few updates", "Its table changed too few times to tell by what rule."
SHAPED = "It shapes its rewards, and was judged by its own."
NO_RULE = "This update fits no rule that is checked: {:,} of {:,} differ from the nearest."
PAST_END = "The episode ended here, so the target is the reward alone, but you added a value of the final state."


class Worked(NamedTuple):
    """One edit as the rule would have made it. `ahead` is None where the target is a return over several steps."""

    old: float
    alpha: float
    reward: float
    gamma: float
    ahead: float | None

    @property
    def target(self) -> float:
        return self.reward + self.gamma * (self.ahead or 0.0)

    @property
    def new(self) -> float:
        return self.old + self.alpha * (self.target - self.old)

    def __str__(self) -> str:
        target = number(self.reward)
        if self.ahead is not None:
            target += f" + {number(self.gamma)} × {term(self.ahead)}"
        return f"{number(self.old)} + {number(self.alpha)} × [{target} − {term(self.old)}]"


@dataclass(eq=False)
class Reading:
    trail: Trail
    method: str | None = None
    also: list[str] = field(default_factory=list)
    """Other methods that would have made the very same updates."""
    parts_from: dict[str, int] = field(default_factory=dict)
    """For other methods, the first edit that they would have made otherwise."""
    takes_mean: int | None = None
    """Where the next values always count alike, the first edit in which they differ."""
    settings: dict[str, float] = field(default_factory=dict)
    decays: dict[str, str] = field(default_factory=dict)
    epsilons: Floats | None = None
    """At each step, where it is known."""
    mistakes: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    settled: bool = True
    """False while more steps could change the verdict."""
    is_vague: bool = False
    """Whether some slip would have given much the same numbers and choices."""
    telling_epsilon: float | None = None
    """One that would show what the program's own keeps out of sight."""
    worked: dict[int, Worked] = field(default_factory=dict)
    """By edit."""

    @property
    def is_decided(self) -> bool:
        return bool(self.mistakes) or not self.doubts

    @property
    def is_starved(self) -> bool:
        """Whether too little has been learned to judge by."""
        few = (~self.trail.terminal[self.trail.edit_step]).sum() < FEWEST and bool(self.doubts)
        return few or any(each.kind == "too few updates" for each in self.doubts)

    def doubt(self, kind: str, cause: str) -> "Reading":
        self.doubts.append(Finding(kind, cause))
        self.settled = False
        return self

    def beside(self, edit: int) -> str:
        """The program's numbers beside the rule's."""
        trail, worked = self.trail, self.worked.get(edit)
        old, new = trail.old[edit], trail.new[edit]
        digits = next((each for each in (4, 6) if not worked or number(new, each) != number(worked.new, each)), 4)
        did = f"{trail.edited(edit)} went from {number(old, digits)} to {number(new, digits)}"
        if worked is None or self.method is None:
            return f"{did}."
        return f"{did}; {find_method(self.method).title} gives {worked} = {number(worked.new, digits)}."

    def blame(self, edit: int, kind: str, cause: str) -> None:
        self.mistakes.append(self.trail.finding_at(edit, kind, cause, self.beside(edit)))

    def suspect(self, edit: int, kind: str, cause: str) -> None:
        self.doubts.append(self.trail.finding_at(edit, kind, cause, self.beside(edit)))

    def blame_unlearned(self, step: int, cause: str, place: Place | None) -> None:
        entry = self.trail.taken(step) if self.trail.entry[step] >= 0 else "It"
        numbers = f"{entry} did not learn from a reward of {number(self.trail.reward[step])}."
        self.mistakes.append(self.trail.finding("steps never learned from", cause, numbers, step, place))

    def work(self, edits: Ints, *numbers: Floats) -> Flags:
        """Notes each edit's numbers, in the order of `Worked`. Returns which had them all."""
        rows = np.column_stack(numbers)
        known = np.isfinite(rows).sum(1) == len(numbers)
        self.worked = dict(zip(edits[known].tolist(), map(Worked._make, rows[known].tolist()), strict=True))
        return known

    def note_rates(self, rates: Rates, gamma: Floats, edits: Ints) -> None:
        steps = self.trail.edit_step[edits]
        alpha = 1.0 if rates.law == ONE_OVER_N else float(rates.alpha[0])
        self.settings |= {"alpha": float(f"{alpha:.6g}"), "gamma": float(f"{gamma[0]:.6g}")}
        if decay := rates.law or decay_of(rates.alpha, self.trail.episode[steps], steps):
            self.decays["alpha"] = decay
