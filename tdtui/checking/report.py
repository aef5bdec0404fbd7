"""What checking a program found."""

import re
import textwrap
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from tdtui.base.plottable import Plottable
from tdtui.base.text import counted, number, printable
from tdtui.learning.methods import find_method

Verdict = Literal["right", "wrong", "unsure", "failed"]
OWN_WORLD = "its own world"
VAGUE = "Its values were too much alike to rule out every slip."
NOTEBOOK_CELL = re.compile(r".*\.ipynb, (cell \d+)", re.I)
_LIVE_CELL = re.compile(r"ipykernel_\d+[/\\]|<ipython-input")


@dataclass(frozen=True)
class Finding:
    kind: str
    """A few words that name the mistake, the same in every program that makes it."""
    cause: str
    numbers: str = ""
    step: int | None = None
    """Counted from 1 over all the steps that were watched."""
    line: int | None = None
    file: str = ""
    code: str = ""

    @property
    def message(self) -> str:
        return f"{self.cause} {self.numbers}".strip()

    def where(self, program: str) -> str:
        """The file is left out where it is the program's own."""
        cell, is_own = NOTEBOOK_CELL.fullmatch(self.file), program.endswith(self.file) or _LIVE_CELL.search(self.file)
        file = cell[1] if cell else "" if is_own else self.file
        parts = (file, self.line and f"line {self.line}", self.step and f"step {self.step:,}")
        return ", ".join(part for part in parts if part)


@dataclass(repr=False)
class Report:
    file: str
    verdict: Verdict
    world: str | None = None
    method: str | None = None
    alpha: float | None = None
    gamma: float | None = None
    epsilon: float | None = None
    n: int | None = None
    steps: int = 0
    greedy_return: float | None = None
    optimal_return: float | None = None
    findings: list[Finding] = field(default_factory=list)
    """The mistakes; or why it is unsure; or how it failed."""
    remarks: list[str] = field(default_factory=list)
    decays: dict[str, str] = field(default_factory=dict)
    """How alpha and epsilon change, where they do."""
    table: str | None = None
    updates: int = 0
    """How many were judged."""
    finished: bool = False
    """Whether the program ran to its end. If not, its table is not scored."""
    unjudged: list[int] = field(default_factory=list)
    """Lines that look like another update, of which a `right` says nothing."""

    def as_dict(self) -> dict[str, Any]:
        findings = [
            {"line": each.line, "step": each.step, "message": each.message, "kind": each.kind, "file": each.file}
            for each in self.findings
        ]
        return asdict(self) | {"findings": findings}

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "Report":
        """The inverse of `dataclasses.asdict`."""
        return replace(cls(**fields), findings=[Finding(**each) for each in fields["findings"]])

    @property
    def headline(self) -> str:
        """The method and its settings."""
        if self.method is None:
            return ""
        settings = [
            f"{name} {number(value)}" + (f" ({self.decays[name]})" if name in self.decays else "")
            for name in ("n", "alpha", "gamma", "epsilon")
            if (value := getattr(self, name)) is not None
        ]
        nearly = "" if self.verdict == "right" else "Nearest method: "
        return f"{nearly}{', '.join([f'{find_method(self.method).title} on {self.world}', *settings])}."

    def paragraphs(self) -> list[tuple[int, str]]:
        """The report in words, each with how far it is indented."""
        said = [(0, f"{self.file}: {self.verdict}"), (2, self.headline)]
        for finding in self.findings:
            if where := finding.where(self.file):
                said.append((2, f"{where[0].upper()}{where[1:]}: {finding.kind}"))
            said += [(6, finding.code), (4, finding.cause)]
            said += [(4, part) for part in re.split(r"(?<=;) (?=.* gives )", finding.numbers)]
        said += [(2, f"Note: {remark}") for remark in self.remarks]
        if self.steps:
            said.append((2, f"Watched {counted(self.steps, 'step')} and judged {counted(self.updates, 'update')}."))
        if self.greedy_return is not None and self.optimal_return is not None:
            scores = f"{number(self.greedy_return)}; the best possible is {number(self.optimal_return)}"
            said.append((2, f"Its final table's greedy return is {scores}."))
        elif self.optimal_return is not None and not self.finished and self.verdict != "failed":
            said.append((2, "It was not left to run its course. --whole lets it, and scores its table."))
        return [(indent, printable(text)) for indent, text in said if text]

    def __repr__(self) -> str:
        return "\n".join(textwrap.indent(textwrap.fill(text, 100), " " * by) for by, text in self.paragraphs())

    plot = Plottable.plot
