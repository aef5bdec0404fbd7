"""The ways in which an update's arithmetic goes wrong. X is what the next state is taken to be worth."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tdtui.worlds.dynamics import Floats


class Formula(NamedTuple):
    text: str
    kind: str = ""
    cause: str = ""

    def __call__(self, alpha: Any, gamma: Any, old: Any, reward: Any, ahead: Any) -> Floats:
        return _compiled(self.text)(alpha, gamma, old, reward, ahead)

    def written(self, own: str, ahead: str) -> str:
        return self.text.replace(" * ", " ").replace("Q", own).replace("X", ahead)


@cache
def _compiled(text: str) -> Callable[..., Floats]:
    """Only the texts in this file come here. They are evaluated so that what is shown is what was fitted."""
    return eval(f"lambda α, γ, Q, R, X: {text}")


RIGHT = Formula("Q + α * (R + γ * X - Q)")

_BY_KIND = {
    "= for +=": {"α * (R + γ * X - Q)": "You replaced the old value with the correction, which should be added to it."},
    "+= for =": {"Q + Q + α * (R + γ * X - Q)": "You added the new value to the old one, so the old one counts twice."},
    "old value not subtracted": {"Q + α * (R + γ * X)": "The old value is never subtracted from the target."},
    "old value subtracted twice": {
        "(1 - α) * Q + α * (R + γ * X - Q)": "The factor 1 - α already subtracts the old value."
    },
    "a misplaced bracket": {
        "Q + α * (R + γ * (X - Q))": "Gamma multiplies the old value too; it should discount only the next one.",
        "α * (R + γ * X)": "The old value is subtracted outside alpha's bracket, or left out, so it is lost.",
        "α * R + γ * X": "Alpha multiplies only the reward; it should multiply the whole error.",
        "Q + (R + γ * X) - α * Q": "Alpha multiplies only the old value; it should multiply the whole error.",
        "(1 - α) * Q + α * R + γ * X": "The next value is outside alpha's bracket.",
        "Q + α * R + γ * (X - Q)": "Alpha multiplies only the reward, and gamma the old value too.",
        "Q + R + α * (γ * X - Q)": "The reward is outside alpha's bracket.",
        "Q + α * (γ * (R + X) - Q)": "Gamma multiplies the reward too; it should discount only the next value.",
        "Q + α * γ * (R + X - Q)": "Gamma multiplies the whole error; it should discount only the next value.",
        "Q + α * ((R + γ) * X - Q)": "The reward multiplies the next value; it should be added to it.",
        "(Q + α) * (R + γ * X - Q)": "The old value multiplies the error; the error should be added to it.",
        "1 - α * Q + α * (R + γ * X)": "1 - α needs a bracket round it.",
    },
    "a wrong sign": {
        "Q - α * (R + γ * X - Q)": "The value moves away from its target.",
        "Q + α * (R + γ * X + Q)": "The old value is added to the target; it should be subtracted.",
        "Q + α * (R - γ * X - Q)": "The next value is subtracted from the reward; it should be added.",
        "Q + α * (-R + γ * X - Q)": "The reward is subtracted; it should be added.",
        "(1 - α) * Q - α * (R + γ * X)": "The target is subtracted; it should be added.",
    },
    "+ for ×": {
        "Q + α * (R + γ + X - Q)": "Gamma is added to the next value; it should multiply it.",
        "Q + α + (R + γ * X - Q)": "Alpha is added to the error; it should multiply it.",
        "(1 - α) * Q + α + (R + γ * X)": "Alpha is added to the target; it should multiply it.",
    },
    "× for +": {"Q + α * (R * γ * X - Q)": "The reward multiplies the next value; it should be added to it."},
}
FORMULAS = tuple(Formula(text, kind, cause) for kind, causes in _BY_KIND.items() for text, cause in causes.items())
OWN_VALUE_SLIPS = [formula for formula in FORMULAS if "(R + γ * X" in formula.text]
"""Those that leave the target whole."""


class Misreading(NamedTuple):
    """Something else that is put where the next state's value belongs."""

    kind: str
    cause: str
    """With places for what was `used` and for the `right` value."""
    read: Callable[[Floats, Floats, Any], Floats]
    """From the next state's row, the state's own row, and three columns: the action, the next, and its own best."""
    excuse: str = ""
    """A pattern of code which suggests that it is meant."""


def _at(rows: Floats, columns: Any) -> Floats:
    return np.where(columns >= 0, rows[np.arange(len(rows)), columns], np.nan)


_WRONG_STATE = (
    "You took the next value, {used}, from the state that was left; the state that was reached is worth {right}."
)
_STALE_BEST = (
    "next value of the wrong action",
    "You took the next value, {used}, for the best action of the state that was left; the rule takes {right}.",
)
MISREADINGS = (
    Misreading(
        "argmax for max",
        "You added the number of the best action, {used}, where its value, {right}, belongs.",
        lambda ahead, here, columns: ahead.argmax(1) + 0 * ahead.max(1),
    ),
    Misreading(
        "action for value",
        "You added the number of the next action, {used}, where a value, {right}, belongs.",
        lambda ahead, here, columns: np.where(columns[1] >= 0, columns[1], np.nan),
    ),
    Misreading(
        "max over the keys",
        "You added the largest action, {used}, where the largest value, {right}, belongs: max of a dict gives a key.",
        lambda ahead, here, columns: np.full(len(ahead), ahead.shape[1] - 1.0),
    ),
    Misreading(
        "no next value",
        "The target has 0 where the next state's value, {right}, belongs, so a reward never reaches earlier states.",
        lambda ahead, here, columns: np.zeros(len(ahead)),
    ),
    Misreading(
        "no next value",
        "The target has no next value whenever the next action is 0, which a test such as `if action:` takes for none.",
        lambda ahead, here, columns: _at(ahead, columns[1]) * (columns[1] != 0),
    ),
    Misreading("next value from the wrong state", _WRONG_STATE, lambda ahead, here, columns: here.max(1)),
    Misreading("next value from the wrong state", _WRONG_STATE, lambda ahead, here, columns: _at(here, columns[1])),
    Misreading("next value from the wrong state", _WRONG_STATE, lambda ahead, here, columns: _at(here, columns[0])),
    Misreading("next value from the wrong state", _WRONG_STATE, lambda ahead, here, _: _at(here, ahead.argmax(1))),
    Misreading(
        "next value of the wrong action",
        "You took the next value, {used}, for the action just taken; the rule takes {right}.",
        lambda ahead, here, columns: _at(ahead, columns[0]),
    ),
    Misreading(*_STALE_BEST, lambda ahead, here, columns: _at(ahead, columns[2])),
    Misreading(
        "min for max",
        "You took the smallest next value, {used}, where the largest, {right}, belongs.",
        lambda ahead, here, columns: ahead.min(1, where=ahead > -np.inf, initial=np.inf),
        excuse="argmin|cost",
    ),
    Misreading(
        "max from zero",
        "You took {used} where the largest next value, {right}, belongs: a search for it must start below them all.",
        lambda ahead, here, columns: ahead.max(1).clip(0),
        excuse=r"max\(0|, *0(\.0?)?\)\s*$|relu",
    ),
    Misreading(
        "sum for max",
        "You took the sum of the next values, {used}, where one value, {right}, belongs.",
        lambda ahead, here, columns: ahead.sum(1),
    ),
)


def _misweighed(cause: str, weights: Callable[[Floats, Floats, int], Floats], stale: bool = False) -> Misreading:
    """`weights` is given which actions are best, epsilon, and the number of actions."""

    def read(ahead: Floats, here: Floats, epsilon: Floats) -> Floats:
        ranked = here if stale else ahead
        return (ahead * weights(ranked == ranked.max(1, keepdims=True), epsilon[:, None], ahead.shape[1])).sum(1)

    return Misreading("the wrong expectation", f"You expected {{used}}, where {{right}} belongs: {cause}", read)


def _first(best: Floats) -> Floats:
    return best * (np.cumsum(best, 1) == 1)


MISWEIGHINGS = (
    _misweighed(
        "the chances are those of the state that was left; they should be the next state's.",
        lambda best, epsilon, n: epsilon / n + _first(best) * (1 - epsilon),
        stale=True,
    ),
    _misweighed(
        "each of the other actions gets all of ε, which the n actions should share.",
        lambda best, epsilon, n: np.where(_first(best), 1 - epsilon + epsilon / n, epsilon),
    ),
    _misweighed(
        "the values, each times its chance, should be added up and not averaged.",
        lambda best, epsilon, n: (epsilon / n + _first(best) * (1 - epsilon)) / n,
    ),
    _misweighed(
        "the best action's chance is 1 - ε + ε/n, since exploring may pick it too.",
        lambda best, epsilon, n: np.where(_first(best), 1 - epsilon, epsilon / n),
    ),
    _misweighed(
        "each of several tied actions gets the whole greedy chance, which they should share.",
        lambda best, epsilon, n: epsilon / n + best * (1 - epsilon),
    ),
)
"""These are given epsilon in place of the columns."""

_ONE_TABLE = (
    "one table picks and judges",
    "You took one table's largest next value, {used}. One should pick the action and the other value it: {right}.",
)
TWIN_MISREADINGS = (
    Misreading(*_ONE_TABLE, lambda ahead, other, columns: ahead.max(1)),
    Misreading(*_ONE_TABLE, lambda ahead, other, columns: other.max(1)),
    Misreading(*_STALE_BEST, lambda ahead, other, columns: _at(other, columns[2])),
    MISREADINGS[0]._replace(read=lambda ahead, other, columns: other.argmax(1) + 0 * other.max(1)),
)
"""These are given the other table's next row in place of the state's own."""


class Miscount(NamedTuple):
    """A wrong way to add up an episode's rewards."""

    cause: str
    added_up: Callable[[Callable[[Floats], Floats], Floats, float], Floats]
    """From what gives each step's true return for some rewards, the rewards, and gamma."""
    shifts: bool = False
    """Whether it would be right if each reward belonged to the step before."""


MISCOUNTS = (
    Miscount(
        "The return is added up forwards, so each step is credited with the rewards before it and not those after.",
        lambda returns, rewards, gamma: returns(rewards[::-1])[::-1],
    ),
    Miscount(
        "Every step is given the whole episode's return; each should get only the rewards from that step on.",
        lambda returns, rewards, gamma: np.full(len(rewards), returns(rewards)[0]),
    ),
    Miscount(
        "Rewards are discounted from the episode's start; they should be from the step that is being learned.",
        lambda returns, rewards, gamma: returns(rewards) * gamma ** np.arange(len(rewards)),
    ),
    Miscount(
        "Rewards are discounted from the episode's end, so that the latest count most; the nearest should.",
        lambda returns, rewards, gamma: np.cumsum(rewards[::-1] * gamma ** np.arange(len(rewards)))[::-1],
    ),
    Miscount(
        "The step's own reward is discounted too; only those after it should be.",
        lambda returns, rewards, gamma: gamma * returns(rewards),
    ),
    Miscount(
        "Gamma multiplies each reward once, however far ahead it is: it should be G = R + γ G.",
        lambda returns, rewards, gamma: gamma * np.cumsum(rewards[::-1])[::-1],
    ),
    Miscount(
        "The return leaves out the step's own reward.",
        lambda returns, rewards, gamma: np.append(returns(rewards)[1:], 0),
        shifts=True,
    ),
    Miscount(
        "Each step is given the next step's reward, and the last reward is counted twice.",
        lambda returns, rewards, gamma: returns(np.append(rewards[1:], rewards[-1])),
    ),
    Miscount(
        "The returns are listed backwards, so the first step gets the last step's.",
        lambda returns, rewards, gamma: returns(rewards)[::-1],
    ),
    Miscount(
        "The return so far is added to itself at each step: it should be G = R + γ G, with no +=.",
        lambda returns, rewards, gamma: np.array([*accumulate(rewards[::-1], lambda G, R: G + R + gamma * G)])[::-1],
    ),
    Miscount(
        "Each step learns from its own reward alone; the return should add those that follow.",
        lambda returns, rewards, gamma: rewards,
    ),
)


class Misdiscount(NamedTuple):
    """A wrong way to add up the rewards of n steps."""

    cause: str
    weights: Callable[[Floats, float], Floats]
    """From the right powers of gamma, and gamma."""


MISDISCOUNTS = (
    Misdiscount(
        "The sum stops one reward short. A range leaves out its upper bound.",
        lambda powers, gamma: np.append(powers[:-1], 0),
    ),
    Misdiscount(
        "Every reward is discounted once too often: the first counts in full.", lambda powers, gamma: gamma * powers
    ),
    Misdiscount(
        "The rewards are discounted in the wrong order: the nearest counts most.", lambda powers, gamma: powers[::-1]
    ),
    Misdiscount("The rewards are added up with no discount.", lambda powers, gamma: np.ones(len(powers))),
)
