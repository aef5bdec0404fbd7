"""The program's numeric variables over time. They suggest what to try; only the table's changes decide."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdtui.checking.record import Scopes, declares, suggests
from tdtui.worlds.dynamics import Floats


class Variable(NamedTuple):
    name: str
    values: Floats

    @property
    def first(self) -> float:
        return float(self.values[0])

    @property
    def constant(self) -> bool:
        return bool((self.values == self.values[0]).all())


class Variables:
    def __init__(self, scopes: list[Scopes]) -> None:
        self._scopes = scopes
        sample = scopes[:: 1 + len(scopes) // 16] + scopes[-1:]
        self._seen: dict[tuple[str, str], list[float]] = {}
        for each in sample:
            for label, variables in each.items():
                for name, value in variables.items():
                    self._seen.setdefault((label, name), []).append(value)
        self._read: dict[tuple[str, str], Variable] = {}

    def _variable(self, label: str, name: str) -> Variable:
        if (label, name) not in self._read:
            values = np.array(
                [each[label].get(name, np.nan) if label in each else np.nan for each in self._scopes], float
            )
            # While it is out of sight it keeps its value, and before its first sight it has its first.
            known = np.flatnonzero(~np.isnan(values))
            nearest = (np.searchsorted(known, np.arange(len(values)), "right") - 1).clip(0)
            self._read[label, name] = Variable(name, values[known[nearest]] if len(known) else values)
        return self._read[label, name]

    def where(self, wanted: Callable[[str], bool], low: float = 0, high: float = 1) -> list[Variable]:
        return [
            self._variable(label, name)
            for (label, name), seen in self._seen.items()
            if isinstance(name, str) and wanted(name) and all(low <= value <= high for value in seen)
        ]

    def every(self) -> list[Variable]:
        return self.where(lambda _: True, -np.inf, np.inf)

    def _fractions(self) -> list[Variable]:
        return [each for each in self.where(lambda _: True) if each.first > 0]

    def constants(self) -> list[float]:
        """The fractions that stay as they are, those named like gamma first."""
        named = sorted(self._fractions(), key=lambda each: not suggests(each.name, "gamma"))
        return [each.first for each in named if each.constant]

    def changing(self) -> list[Floats]:
        return [each.values for each in self._fractions() if not each.constant]

    def step_sizes(self) -> list[Floats]:
        """A declared one is tried as it stands, since changes that are tiny or rounded cannot be solved for it."""
        return self.changing() + [each.values for each in self.declared("alpha") if each.constant and each.first]

    def declared(self, role: str) -> list[Variable]:
        """Those named as a setting is, such as `lr` for alpha."""
        return self.where(lambda name: declares(name, role))
