"""What a method is: one entry that owns every fact about it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeVar

from tdtui.learning.memory.layout import NOTHING, Memory

Rule = TypeVar("Rule", bound=Callable[..., None])
METHODS: dict[str, "Method"] = {}


class Reads(Enum):
    """The estimate that a target ends on, as the book writes it."""

    NEXT_ACTION = "Q(S',A')"
    MAX = "max Q(S',a)"
    MEAN = "Σ π(a|S') Q(S',a)"
    OTHER_TABLE = "Q2(S', argmax Q1)"
    NEXT_STATE = "V(S')"


class Aim(Enum):
    """The values that a method converges to."""

    OPTIMAL = "those of the optimal policy"
    EXPLORING = "those of the best policy that explores as it does"
    UNCORRECTED = "those of exploring for n - 1 steps, then acting greedily"
    POLICY = "those of the policy that it is given"


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    title: str
    section: str
    """Where Sutton and Barto (2nd edition) describe it."""
    summary: str
    kind: Literal["control", "prediction", "planning"] = "control"
    equation: str = ""
    """`{n}` stands for that setting, and `{rho}` for an importance ratio where there is one."""
    rule: Callable[..., None] | None = None
    reads: Reads = Reads.MAX
    converges_to: Aim = Aim.OPTIMAL
    span: Literal["step", "steps", "episode"] = "step"
    """How far a reward reaches back in one update."""
    memory: Memory = NOTHING
    options: tuple[str, ...] = ()
    """The settings that it has beyond those of its kind."""
    rival: str = "q-learning"
    """The method to set beside it."""
    remark: Callable[[Any, Any], str] = lambda report, settings: ""
    """What there is to say of an update beyond its numbers."""
    variants: dict[str, "Method"] = field(default_factory=dict)
    """What it becomes when a setting is switched on."""
    improves: bool = False
    """A planner: whether it improves the policy that it evaluates."""
    own: Any = None
    """A rule of the user's own, as an `OwnRule`."""

    @property
    def looks_ahead(self) -> bool:
        """Whether its update needs the next action, which must then be chosen first."""
        return self.reads is Reads.NEXT_ACTION

    @property
    def on_policy(self) -> bool:
        return self.converges_to is Aim.EXPLORING

    @property
    def replays(self) -> bool:
        return "planning" in self.options

    @property
    def evaluates(self) -> bool:
        """A planner: whether its sweeps follow a policy, and not the best action."""
        return self.reads is Reads.MEAN

    @property
    def path(self) -> Path | None:
        """The file of a user's rule."""
        return self.own and self.own.path


def method(name: str, title: str, section: str, summary: str, **facts: Any) -> Callable[[Rule], Rule]:
    """Makes a method of the rule below it. `facts` are the other fields of `Method`."""

    def register(rule: Rule) -> Rule:
        METHODS[name] = Method(name, title, section, summary, rule=rule, **facts)
        return rule

    return register


def prediction(name: str, title: str, section: str, summary: str, **facts: Any) -> Callable[[Rule], Rule]:
    usual = {"kind": "prediction", "reads": Reads.NEXT_STATE, "converges_to": Aim.POLICY, "rival": "td0"}
    return method(name, title, section, summary, **usual | facts | {"options": ("policy", *facts.get("options", ()))})


def variant(name: str, switch: str, **facts: Any) -> Callable[[Rule], Rule]:
    """Makes the rule below it that of method `name` while the setting `switch` is on."""

    def register(rule: Rule) -> Rule:
        METHODS[name].variants[switch] = replace(METHODS[name], rule=rule, **facts)
        return rule

    return register
