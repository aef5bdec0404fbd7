"""Every method by name: those in `rules`, and the planners."""

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Named
from tdtui.learning import rules  # noqa: F401  Its entries register themselves.
from tdtui.learning.definition import METHODS, Aim, Method, Reads

__all__ = ["METHODS", "Aim", "Method", "Reads", "find_method"]

_EVALUATION = "V(s) ⇐ Σ π(a|s) Σ p [r + γ V(s')], for every s"
# fmt: off
METHODS.update({planner.name: planner for planner in (
    Method("policy-evaluation", "Policy evaluation", "4.1", "A policy's values, from the dynamics", "planning",
           _EVALUATION, reads=Reads.MEAN, converges_to=Aim.POLICY, options=("policy", "tolerance"),
           rival="value-iteration"),
    Method("policy-iteration", "Policy iteration", "4.3", "Evaluate, improve, repeat", "planning",
           _EVALUATION, reads=Reads.MEAN, improves=True, options=("tolerance",), rival="value-iteration"),
    Method("value-iteration", "Value iteration", "4.4", "Sweeps of the best one-step backup", "planning",
           "V(s) ⇐ max over a of Σ p [r + γ V(s')], for every s", options=("tolerance",), rival="policy-iteration"),
)})
# fmt: on


def find_method(name: object) -> Method:
    """A name never loads code: a user's rule comes here already made, by `own_method`."""
    if isinstance(name, Method):
        return name
    if isinstance(name, Named):
        return name.thing
    key = str(name).strip().lower()
    if key.endswith(".py"):
        raise InputError(f"{str(name)[-60:]} is code, which runs only where you name it yourself, as with --method")
    if key not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[key]
