"""The latest steps of an episode, for targets that span several. Times count from the start of the episode."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.learning.memory.layout import Memory
from tdtui.learning.state import Agent, Step, record
from tdtui.learning.table import entry_of, learn_weighted


def at(Q: Agent, time: int) -> Any:
    """The step taken then, with its return `G` once that is due. The window is a ring, a power of two long."""
    return Q.memory[time & (len(Q.memory) - 1)]


def due(Q: Agent, step: Step) -> range:
    """Adds a step. Once there are n, the oldest is due to learn; when the episode ends, all that are left are."""
    now = Q.now
    latest, end = at(Q, now.remembered), now.remembered + 1
    latest.state, latest.action, latest.reward, latest.weight = step.state, step.action, step.reward, 1.0
    now.remembered = 0 if step.ended else end
    oldest = max(0, end - now.n)
    if now.watched:
        Q.report.span = end - oldest
    return range(oldest, end if step.ended else max(0, end - now.n + 1))


def latest_time(Q: Agent, times: range) -> int:
    return max(times.stop, Q.now.remembered) - 1


def returns_due(Q: Agent, step: Step, estimate: float) -> range:
    """As `due`, with G = R1 + γ R2 + ... + γ^(n-1) Rn + γ^n estimate worked out for each. An end is worth nothing."""
    times, now = due(Q, step), Q.now
    if now.needs_an_end and not step.terminal:
        return range(times.stop, times.stop)
    if len(times):
        G, time = 0.0 if step.terminal else estimate, latest_time(Q, times)
        while time >= times.start:
            earlier = at(Q, time)
            earlier.G = G = earlier.reward + now.gamma * G
            if now.visits_first:
                Q.index.first_visit[entry_of(Q, earlier.state, earlier.action)] = time
            time -= 1
        if now.watched:
            report = Q.report
            report.earned, report.discount = 0.0, 1.0
            for time in range(times.start, latest_time(Q, times) + 1):
                report.earned += report.discount * at(Q, time).reward
                report.discount *= now.gamma
            report.discount *= not step.terminal
    return times


def weigh_latest(Q: Agent, times: range, weight: float) -> None:
    at(Q, latest_time(Q, times)).weight = weight


def learn_return(Q: Agent, time: int, ratio: float) -> None:
    """Learns from a visit's return, if that visit counts. Ordinary importance sampling puts the ratio on the return,
    and weighted on the step size."""
    visit = at(Q, time)
    if not Q.now.visits_first or Q.index.first_visit[entry_of(Q, visit.state, visit.action)] == time:
        if Q.now.watched and not Q.now.changed:
            Q.report.ratio = ratio
        weighted = Q.uses.weights
        learn_weighted(Q, visit, visit.G if weighted else ratio * visit.G, ratio if weighted else 1.0)


def _discounts(Q: Agent, steps: Any) -> Any:
    age = (Q.now["remembered"] - 1 - np.arange(len(steps))) % len(Q.memory)
    return np.where(age < Q.now["n"] - 1, Q.now["gamma"] ** age, 0.0)


WINDOW = Memory(
    record(floats="reward weight G", small="state action"),
    capacity=lambda size: 1 << (size.window - 1).bit_length(),
    index=lambda size: {"first_visit": size.entries},
    lasts=False,
    strength=_discounts,
    waits_for="{n} rewards are in",
)
EPISODE = replace(WINDOW, waits_for="the episode ends")
