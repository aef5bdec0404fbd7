"""How actions are chosen. Each way is a function that chooses and one that gives the chance of each choice."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tdtui.base.hints import seldom
from tdtui.base.option import shown
from tdtui.base.text import number, percent
from tdtui.learning.chance import below, draw, in_bits
from tdtui.learning.state import TOO_LARGE, Agent, Why
from tdtui.learning.table import favourite, greedy_chance, nth_action, ties_in

Choice = tuple[int, int, float, Any]
"""The action, why it was taken, the number behind that, and the random stream moved on."""
_GREEDY, _TIE, _EXPLORED = int(Why.GREEDY), int(Why.TIE), int(Why.EXPLORED)


def expectation(Q: Agent, state: int) -> float:
    total = 0.0
    for action in range(Q.actions):
        if allowed(Q, state, action):
            total += Q.chance(Q, state, action) * preference(Q, state, action)
    return total


@dataclass(frozen=True)
class Exploration:
    name: str
    options: tuple[str, ...]
    choose: Callable[[Agent, int, Any], Choice]
    chance: Callable[[Agent, int, int], float]
    reason: Callable[[Any, Any], str]
    """Why an action was chosen, from the report of its step and the settings."""
    in_the_end: Callable[[Any], str]
    """The policy that it comes to under some settings, or nothing if that is the greedy one."""
    expect: Callable[[Agent, int], float] = expectation
    breakdown: Callable[[Any], str] = lambda report: "π is how it acts"
    """What the expected value in a report is made of."""


def preference(Q: Agent, state: int, action: int) -> float:
    return Q.preferences[state * Q.actions + action]


def allowed(Q: Agent, state: int, action: int) -> bool:
    return preference(Q, state, action) > -math.inf


def any_action(Q: Agent, state: int, bits: int) -> int:
    choices = Q.ranks[state].choices
    pick = below(choices, bits)
    return pick if choices == Q.actions else nth_action(Q, state, pick, -TOO_LARGE)


def visits_to(Q: Agent, state: int) -> int:
    if Q.uses.predicts:
        return Q.visits[state]
    total = 0
    for action in range(Q.actions):
        total += Q.visits[state * Q.actions + action]
    return total


def _greedy_or_tied(report: Any, settings: Any) -> str:
    if report["why"] == Why.GREEDY:
        return "greedy"
    return "tie, so the first" if settings.ties == "first" else "tie, broken at random"


# ε-greedy (2.2): any action with chance ε, else the best.


def epsilon_in(Q: Agent, state: int) -> float:
    if Q.uses.epsilon_by_visits:
        return max(1 / (visits_to(Q, state) + 1), Q.now.epsilon_min)
    return Q.now.epsilon


def epsilon_choose(Q: Agent, state: int, stream: Any) -> Choice:
    stream, coin, pick = draw(stream)
    if seldom(coin < (in_bits(epsilon_in(Q, state)) if Q.uses.epsilon_by_visits else Q.now.epsilon_in_bits)):
        return any_action(Q, state, pick), _EXPLORED, 0.0, stream
    ties = ties_in(Q, state)
    if ties == 1:
        return favourite(Q, state, 0), _GREEDY, 0.0, stream
    skip = 0 if Q.uses.first_tie else below(ties, pick)
    return skip if ties == Q.actions else favourite(Q, state, skip), _TIE, 0.0, stream


def epsilon_chance(Q: Agent, state: int, action: int) -> float:
    epsilon, uniform = epsilon_in(Q, state), allowed(Q, state, action) / Q.ranks[state].choices
    return epsilon * uniform + (1 - epsilon) * greedy_chance(Q, state, action)


def epsilon_expect(Q: Agent, state: int) -> float:
    """The same sum as `expectation`, several times faster."""
    total, action = 0.0, 0
    while action < Q.actions:
        total += preference(Q, state, action) if allowed(Q, state, action) else 0.0
        action += 1
    epsilon, best, mean = epsilon_in(Q, state), Q.ranks[state].best, total / Q.ranks[state].choices
    if Q.now.watched:
        Q.report.epsilon, Q.report.best, Q.report.mean = epsilon, best, mean
    return (1 - epsilon) * best + epsilon * mean


EPSILON = Exploration(
    "epsilon",
    ("epsilon",),
    epsilon_choose,
    epsilon_chance,
    reason=lambda report, settings: "explored" if report["why"] == Why.EXPLORED else _greedy_or_tied(report, settings),
    in_the_end=lambda given: f"best ε-greedy policy (ε {shown(given.final_epsilon)})" if given.final_epsilon else "",
    expect=epsilon_expect,
    breakdown=lambda report: "Σ = {} × max ({}) + {} × mean ({})".format(
        *map(number, (1 - report["epsilon"], report["best"], report["epsilon"], report["mean"]))
    ),
)


# Softmax (2.8): each action with a chance in proportion to e^(Q / temperature).


def weight(Q: Agent, state: int, action: int) -> float:
    return math.exp((preference(Q, state, action) - Q.ranks[state].best) / Q.now.temperature)


def total_weight(Q: Agent, state: int) -> float:
    total = 0.0
    for action in range(Q.actions):
        total += weight(Q, state, action)
    return total


def softmax_choose(Q: Agent, state: int, stream: Any) -> Choice:
    stream, bits, _ = draw(stream)
    total = total_weight(Q, state)
    action, so_far = 0, weight(Q, state, 0)
    while so_far <= total * bits / 2.0**32:
        action += 1
        so_far += weight(Q, state, action)
    why = _GREEDY if preference(Q, state, action) == Q.ranks[state].best else _EXPLORED
    return action, why, weight(Q, state, action) / total, stream


def softmax_chance(Q: Agent, state: int, action: int) -> float:
    return weight(Q, state, action) / total_weight(Q, state)


SOFTMAX = Exploration(
    "softmax",
    ("temperature",),
    softmax_choose,
    softmax_chance,
    reason=lambda report, _: f"drawn by softmax, chance {percent(report['evidence'])}",
    in_the_end=lambda settings: f"softmax policy (temperature {shown(settings.temperature)})",
)


# Upper confidence bounds (2.7), in each state: the highest Q(s,a) + c √(ln N(s) / N(s,a)), untried actions first.


def bonus(Q: Agent, state: int, action: int, log_visits: float) -> float:
    tries = Q.visits[state * Q.actions + action]
    return Q.now.ucb_c * math.sqrt(log_visits / tries) if tries else TOO_LARGE


def bound(Q: Agent, state: int, action: int, log_visits: float) -> float:
    return min(preference(Q, state, action) + bonus(Q, state, action, log_visits), TOO_LARGE)


def highest_bound(Q: Agent, state: int, bits: int) -> tuple[int, int, float]:
    """One of the actions with the highest bound, how many there are, and ln N(s)."""
    log_visits, highest, ties = math.log(visits_to(Q, state) + 1), -math.inf, 0
    for action in range(Q.actions):
        upper = bound(Q, state, action, log_visits)
        highest, ties = max(highest, upper), 1 if upper > highest else ties + (upper == highest)
    ties = 1 if Q.uses.first_tie else ties
    action, skip = -1, below(ties, bits)
    while skip >= 0:
        action += 1
        skip -= bound(Q, state, action, log_visits) == highest
    return action, ties, log_visits


def ucb_choose(Q: Agent, state: int, stream: Any) -> Choice:
    stream, bits, _ = draw(stream)
    action, _, log_visits = highest_bound(Q, state, bits)
    why = _GREEDY if preference(Q, state, action) == Q.ranks[state].best else _EXPLORED
    return action, why, bonus(Q, state, action, log_visits), stream


def ucb_chance(Q: Agent, state: int, action: int) -> float:
    first, ties, log_visits = highest_bound(Q, state, 0)
    as_high = ties > 1 and bound(Q, state, action, log_visits) == bound(Q, state, first, log_visits)
    return 1 / ties if action == first or as_high else 0.0


UCB = Exploration(
    "ucb",
    ("ucb_c",),
    ucb_choose,
    ucb_chance,
    reason=lambda report, _: (
        "UCB: never tried here"
        if report["evidence"] == TOO_LARGE
        else f"UCB: highest with its bonus of {number(report['evidence'], 3)}"
    ),
    in_the_end=lambda _: "",
)

EXPLORATIONS = {each.name: each for each in (EPSILON, SOFTMAX, UCB)}


def write_chances(Q: Agent, chances: Any) -> None:
    for pair in range(len(chances)):
        chances[pair] = Q.chance(Q, pair // Q.actions, pair % Q.actions)
