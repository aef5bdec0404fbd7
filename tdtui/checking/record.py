"""What was seen of a program: its steps, and each change to anything that could be its table."""

import ast
import linecache
import re
from dataclasses import dataclass, field
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

Key = tuple[Any, ...]
"""A state, an action or the address of an entry, as a flat tuple of plain values."""
Contents = np.ndarray | dict[Key, float]
Scopes = dict[str, dict[str, float]]
"""The program's numeric variables, by scope and name."""

_BOUNDS = re.compile(r"decay|min|max|start|init|end|final|anneal|dec$|steps|delta|drop|greed(?!y_?eps)|exploit", re.I)
_DRAWS_ONE = r"(\w+) *= *[\w.]*\b(?:rand(?:om)?\(1?\)|uniform\([^,()]*(?:,[^,()]*)?\))"
_ROLES = {
    "alpha": re.compile(
        r"(.*_)?(alpha|alfa|α|lr|eta|(learn(ing)?|l)_?(rate|factor)|step_?size)(_.*|\d)?|rate|.*aprendiza.*", re.I
    ),
    "gamma": re.compile(r".*(gamm?a|γ|discount(?!ed)|desc(ue|o)nto).*", re.I),
    "epsilon": re.compile(r".*(epsi|ε|explor).*|(.*_)?eps(_.*)?|e", re.I),
    "action": re.compile(r"a|a_.*|.*((?<![fx])(?<!tr)(?<!fr)act|akt|acci|azion|a[cç][aã]o).*|move.*|dir.*", re.I),
    "reward": re.compile(r".*(rew|rwd|pay|cost|shap|[eéi]compens|belohn).*|r\d?|r_.*", re.I),
    "tally": re.compile(
        r".*(sum|total|count|return|visit|trace|elig|rew|hist|track|error|delta|stat(s|i)).*|policy|pi", re.I
    ),
    "samples": re.compile(r"(\w+_)?(returns?|samples|gains|retornos)(_(s|sa|dict|list|by\w*|per\w*))?", re.I),
    "sums": re.compile(r".*((sum|total)_?(of_)?ret|returns?_?(sum|total)).*", re.I),
    "table": re.compile(r"_*[qv](\d|[ab]|_.*|s?a?)|.*(q_?(tab|val|mat|fun|dict)|table|value).*|.*_[qv]\d?", re.I),
}


@cache
def suggests(name: str, role: str) -> bool:
    """Whether a variable's name has to do with a role: `min_epsilon` has to do with epsilon."""
    return _ROLES[role].fullmatch(name) is not None


def has_a_role(name: str) -> bool:
    """Whether a name is that of a reward, an action or a setting."""
    return any(suggests(name, role) for role in ("reward", "action", "alpha", "gamma", "epsilon"))


@cache
def declares(name: str, role: str) -> bool:
    """Whether a name is that of the setting itself, and not of its floor, its start or its decay."""
    return suggests(name, role) and not _BOUNDS.search(name)


def key_of(value: Any) -> Key:
    if type(value) is int:
        return (value,)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.values())
    elif hasattr(value, "__dict__") and " at 0x" in repr(value):
        value = [each for each in vars(value).values() if isinstance(each, Real | str | tuple)] or repr(value)
    if isinstance(value, tuple | list):
        return tuple(atom for part in value for atom in key_of(part))
    return (value if isinstance(value, int | float | str | bytes) else repr(value),)


@cache
def syntax_of(file: str) -> ast.Module:
    """Empty where the source is not to be had."""
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@cache
def drawn_in(file: str) -> set[str]:
    """The variables that hold a random number, as `exploration_threshold` may."""
    return set(re.findall(_DRAWS_ONE, "".join(linecache.getlines(file))))


class Place(NamedTuple):
    file: str
    line: int

    @property
    def code(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))

    @property
    def statement(self) -> str:
        """On one line, even if it is written on several."""
        assignments = (node for node in ast.walk(syntax_of(self.file)) if isinstance(node, ast.Assign | ast.AugAssign))
        spread = (node for node in assignments if node.lineno == self.line != node.end_lineno)
        return next(map(ast.unparse, spread), self.code)

    def says(self, pattern: str) -> bool:
        """A random number that is compared with something counts as drawn on that line."""
        code = self.code.partition("#")[0]
        if ("<" in code or ">" in code) and not drawn_in(self.file).isdisjoint(re.findall(r"\w+", code)):
            code += " rand"
        return re.search(pattern, code, re.I) is not None


@dataclass(slots=True)
class Step:
    state: Key | None
    """None where the environment never said where the episode starts."""
    action: Key
    reward: float
    next_state: Key
    terminal: bool
    truncated: bool
    episode: int
    place: Place
    """The call of the environment's `step`."""
    variables: Scopes
    mask: bytes | None
    next_mask: bytes | None
    lines: tuple[Place, ...] = ()
    """The lines that ran from this step until the next, in order."""
    noted_as: Key | None = None
    """Its state as the program wrote it down, to learn from later."""
    noted_reward: float | None = None
    read_ahead: Key | None = None
    """The row that the update's own code gives for the next state. It is noted at ends, and now and then."""


class Change(NamedTuple):
    address: Key
    old: float | None
    """None where the entry has just appeared."""
    new: float


class Write(NamedTuple):
    step: int
    """The index of the latest step."""
    changes: list[Change]
    place: Place | None
    """None where no assignment to an item made the changes."""
    variables: Scopes


@dataclass(eq=False)
class Table:
    name: str
    live: Any
    """The program's own object."""
    since: int
    """The index of the first step at which it was in sight."""
    first: Contents
    """Its contents then."""
    dtype: np.dtype[Any]
    shared_rows: bool
    callers: list[Place]
    """The lines that were running then, outermost first."""
    is_likely: bool
    """Whether it is named like a table, or an update assigns to its name."""
    until: int | None = None
    writes: list[Write] = field(default_factory=list)


@dataclass(eq=False)
class Record:
    steps: list[Step] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    env: Any = None
    inline: bool = False
    """Whether there is no environment, so that each step was read from the variables of an update."""
    tells_ends: bool = False
    """Whether an environment says when an episode ends."""
    tells_cuts: bool = False
    """Whether the environment tells a time limit from a true end."""
    ran: set[Place] = field(default_factory=set)
    updates: set[Place] = field(default_factory=set)
    """The lines that look like an update, whether or not they ran."""
    variants: set[Place] = field(default_factory=set)
    """The same for lines that give one method's target to an update that several share."""
    averages: set[Place] = field(default_factory=set)
    """The same for lines that set an entry to the mean of its returns."""
    decays: set[Place] = field(default_factory=set)
    """The same for lines that set an epsilon."""
    episode_heads: set[Place] = field(default_factory=set)
    """Where nothing is reset, these lines show a new episode even if it starts where the last one stopped."""
    steered: bool = False
    """Whether it was interfered with, so that how it ends is not its own doing."""
    lengthened: bool = False
    """Whether its training loop was run more often than it is written to be."""
    hastened: bool = False
    """Whether a loop of evaluations was left early."""
    nudged_at: int | None = None
    """The index of the step since which its epsilon has not been its own."""
    helped_at: int | None = None
    """The same for the start of its episodes."""
    ended: bool = False
    """Whether the program has run to its end."""
    literals: set[float] = field(default_factory=set)
    """The numbers between 0 and 1 in the program's code."""

    @property
    def finished(self) -> bool:
        """Whether it has run to its end with no interference."""
        return self.ended and not self.steered

    @property
    def updates_to_come(self) -> set[Place]:
        return (self.updates | self.averages) - self.ran
