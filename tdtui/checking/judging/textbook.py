"""Asks our own methods what they would aim at. No rule is written a second time here."""

from functools import cache, lru_cache

import numpy as np

from tdtui.learning.by_hand import ByHand
from tdtui.learning.methods import find_method
from tdtui.worlds.dynamics import Floats, Ints

HERE, NEXT = 0, 1
AVERAGING = "expected-sarsa"
ONE_STEP = {"n-step-sarsa": "sarsa", "n-step-q": "q-learning", "n-step-td": "td0"}
_TWINS = "double-q"


def one_step_methods(has_actions: bool, has_twins: bool) -> tuple[str, ...]:
    if has_twins:
        return (_TWINS,)
    return ("q-learning", "sarsa") if has_actions else ("td0",)


def return_methods(has_actions: bool, n_step: bool) -> tuple[str, ...]:
    if n_step:
        return ("n-step-sarsa", "n-step-q") if has_actions else ("n-step-td",)
    return ("monte-carlo",) if has_actions else ("mc-prediction",)


def needs_next_action(method: str) -> bool:
    return find_method(method).looks_ahead and find_method(method).kind == "control"


@cache
def _learner(method: str, states: int, width: int, n: int | None = None) -> ByHand:
    return ByHand(method, states, width, gamma=1.0, max_steps=states, **({"n": n} if n else {}))


@lru_cache(10_000)
def _weights(method: str, allowed: tuple[bool, ...], best: int, action: int, epsilon: float) -> Floats:
    """How much each next value counts in a method's target, found by raising each in turn and asking again."""
    learner, width = _learner(method, 2, len(allowed)), len(allowed)
    learner.set(epsilon=epsilon)

    def target(rows: Floats) -> float:
        learner.set_row(HERE, 0.0)
        learner.set_row(NEXT, np.where(allowed, rows[0], -np.inf))
        if len(rows) > 1:
            learner.own_tables[:, NEXT] = rows
        return float(learner.learn(HERE, 0, 0.0, NEXT, action, coin=0 if len(rows) > 1 else None)[0]["target"])

    rows = np.zeros((2 if method == _TWINS else 1, width))
    rows[0, best] = 2
    plain = target(rows)
    return np.array([target(rows + nudge.reshape(rows.shape)) - plain for nudge in np.eye(rows.size)])


def estimates(
    method: str, rows: Floats, actions: Ints | None = None, epsilon: float = 0.0, others: Floats | None = None
) -> Floats:
    """What a one-step method takes each next state to be worth: its target with no reward and no discount.

    Once the best action and the next are fixed, that is a weighted sum, so a few questions answer for every row.
    `others` are the same rows in the table that is not learning. The answer is NaN where an input is not known.
    """
    allowed, actions = rows > -np.inf, rows.argmax(1) if actions is None else actions
    known = np.flatnonzero(np.isfinite(rows.max(1)) & (actions >= 0) & allowed[np.arange(len(rows)), actions])
    cases = np.column_stack([rows.argmax(1), actions, allowed])[known]
    found, values = np.full(len(rows), np.nan), np.where(allowed, rows, 0)
    if len(known):
        _, first, case = np.unique(cases.view(f"V{cases.shape[1] * cases.itemsize}")[:, 0], True, True)
        asked = [
            _weights(method, tuple(map(bool, mask)), best, action, epsilon)
            for best, action, *mask in cases[first].tolist()
        ]
        values = values if others is None else np.hstack([values, others])
        found[known] = (np.array(asked)[case] * values[known]).sum(1)
    return found


def episode_targets(method: str, rewards: Floats, ahead: Floats, gamma: float, n: int | None) -> Floats:
    """The target of each step of an episode that ends, by an n-step method or by Monte Carlo.

    `ahead` is the value of what followed each step, as it was just after that step.
    """
    return _episode_targets(method, tuple(rewards.tolist()), tuple(ahead.tolist()), gamma, n).copy()


@lru_cache(2_000)
def _episode_targets(
    method: str, rewards: tuple[float, ...], ahead: tuple[float, ...], gamma: float, n: int | None
) -> Floats:
    """Each step gets a state of its own, so that a change names its step."""
    length = len(rewards)
    learner = _learner(method, 2 ** (length + 1).bit_length(), 1, n)
    learner.set(gamma=gamma)
    learner.begin_episode(0)
    targets = np.full(length, np.nan)
    for at in range(length):
        if n:
            learner.set_row(at + 1, ahead[at])
        changes = learner.learn(at, 0, rewards[at], at + 1, 0, at == length - 1)
        targets[changes["entry"]] = changes["target"]
    return targets
