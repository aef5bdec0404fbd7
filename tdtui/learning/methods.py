"""The registry of methods, read by the command line, the pickers and the engine."""

from dataclasses import dataclass
from typing import Literal

from tdtui.base.errors import unknown


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    kind: Literal["control", "prediction", "planning"]
    summary: str
    section: str
    """Where Sutton and Barto (2nd edition) describe it."""
    rule: str = ""
    """Its function in `learning.rules`. Prediction uses the control rules on a table of one column."""
    options: tuple[str, ...] = ()
    """The settings that it has beyond those of its kind."""
    on_policy: bool = False
    """Whether it learns the values of the exploring policy, and not those of the greedy one."""
    looks_ahead: bool = False
    """Whether its update needs the next action, which must then be chosen first."""


_TRACES = ("lambda", "traces")
_RETURNS = ("visits", "average")

# fmt: off
METHODS = {method.name: method for method in (
    Method("sarsa", "SARSA", "control", "Learns from the next action it really takes", "6.4",
           "sarsa", on_policy=True, looks_ahead=True),
    Method("q-learning", "Q-learning", "control", "Learns from the best next action", "6.5",
           "q_learning"),
    Method("expected-sarsa", "Expected SARSA", "control", "Averages over the next actions", "6.6",
           "expected_sarsa", on_policy=True),
    Method("double-q", "Double Q", "control", "Two tables: one picks, the other judges", "6.7",
           "double_q"),
    Method("n-step-sarsa", "n-step SARSA", "control", "n rewards, then the action it takes", "7.2",
           "n_step_sarsa", ("n",), on_policy=True, looks_ahead=True),
    Method("n-step-q", "n-step Q", "control", "n rewards, then the max; uncorrected", "7.2",
           "n_step_q", ("n",)),
    Method("sarsa-lambda", "SARSA(λ)", "control", "SARSA with eligibility traces", "12.7",
           "sarsa_lambda", _TRACES, on_policy=True, looks_ahead=True),
    Method("q-lambda", "Watkins's Q(λ)", "control", "Traces, cut when it explores", "12.10",
           "q_lambda", _TRACES),
    Method("monte-carlo", "Monte Carlo", "control", "Waits for the whole return", "5.4",
           "monte_carlo", _RETURNS, on_policy=True, looks_ahead=True),
    Method("dyna-q", "Dyna-Q", "control", "Q-learning, plus replayed memories", "8.2",
           "dyna_q", ("planning",)),
    Method("td0", "TD(0)", "prediction", "V from one reward and the next estimate", "6.1",
           "td0", ("off_policy", "batch")),
    Method("n-step-td", "n-step TD", "prediction", "V from n rewards and an estimate", "7.1",
           "n_step_sarsa", ("n",)),
    Method("td-lambda", "TD(λ)", "prediction", "V with eligibility traces", "12.2",
           "sarsa_lambda", _TRACES),
    Method("mc-prediction", "MC prediction", "prediction", "V from whole returns", "5.1",
           "monte_carlo", (*_RETURNS, "off_policy", "batch")),
    Method("policy-evaluation", "Policy evaluation", "planning", "A policy's values, from the dynamics", "4.1",
           options=("policy",)),
    Method("policy-iteration", "Policy iteration", "planning", "Evaluate, improve, repeat", "4.3"),
    Method("value-iteration", "Value iteration", "planning", "Sweeps of the best one-step backup", "4.4"),
)}
# fmt: on


def find_method(name: object) -> Method:
    key = str(name).strip().lower()
    if key not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[key]
