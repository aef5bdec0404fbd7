"""The greedy policy of a table, and its score."""

import math
import time
from collections import Counter

import numpy as np

from tdtui.learning.settings import Settings
from tdtui.planning.model import model_of
from tdtui.planning.score import ENDS, LOOP, STOPPED, TIME_LIMIT, Score, score_policy
from tdtui.planning.solve import finishing_policy
from tdtui.planning.ties import among, near_best
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.source import Stepper
from tdtui.worlds.world import World

SAMPLE_EPISODES = 1_000
SAMPLE_STEPS = 100_000
SAMPLE_SECONDS = 1.5
"""No episode begins after this long, and one still going after twice as long is stopped."""
LOOP_EVIDENCE = 25
"""A sampled episode loops if its second half, of at least this many steps, went round one cycle."""


def action_values(world: World, table: Floats, settings: Settings) -> Floats:
    """A method's table as action values. For V, they are one step of look-ahead."""
    if settings.algorithm.kind != "control":
        return model_of(world.tables).backup(table[:, 0], settings.gamma)
    return table


def greedy_policy(world: World, table: Floats, settings: Settings) -> Ints:
    """The best action in each state. Among ties a planner takes one that finishes, and a learner the lowest."""
    q = action_values(world, table, settings)
    if settings.algorithm.kind == "planning":
        return finishing_policy(model_of(world.tables), q, settings.gamma)
    return q.argmax(1)


def score_of(world: World, table: Floats, settings: Settings) -> Score:
    if settings.algorithm.kind == "planning":
        return score_policy(world, greedy_policy(world, table, settings), settings.max_steps)
    return score_table(world, action_values(world, table, settings), settings.max_steps)


def score_table(world: World, q: Floats, limit: int) -> Score:
    """The score of the lowest of each state's best allowed actions: exact where the dynamics are known."""
    if not world.exact:
        return _sampled(world, q, limit)
    q = among(world.allowed, q)
    return score_policy(world, q.argmax(1), limit, tied=near_best(q, 1e-9))


def falls_short(world: World, got: float, best: float) -> bool:
    """Whether a return is too far below the best to call the world learned: by 2%, or by 10% in a random world."""
    dynamics = world.tables
    if dynamics.deterministic:
        return got < best - 0.02 * abs(best) - 1e-9
    # Where wins and losses nearly cancel, a tenth of what is left is less than any run could tell.
    last_rewards = dynamics.reward[dynamics.terminal]
    stake = min(last_rewards.max(initial=0), -last_rewards.min(initial=0))
    return bool(got < best - max(0.1 * abs(best), 0.02 * stake) - 1e-9)


def _sampled(world: World, q: Floats, limit: int) -> Score:
    """The mean over greedy episodes, those that never finish included."""
    episodes: list[tuple[float, int, str]] = []
    policy, taken = q.argmax(1).tolist(), 0
    with world.open() as stepper:
        due = time.monotonic() + SAMPLE_SECONDS
        while not episodes or (len(episodes) < SAMPLE_EPISODES and taken < SAMPLE_STEPS and time.monotonic() < due):
            episodes.append(_play(world, stepper, q, policy, len(episodes), limit, due + SAMPLE_SECONDS))
            taken += episodes[-1][1]
    returns, _, ways = zip(*episodes, strict=True)
    finished, count = [length for _, length, way in episodes if way in ENDS], len(episodes)
    return Score(
        float(np.mean(returns)),
        len(finished) / count,
        taken / count,
        sampled=count,
        endings={way: times / count for way, times in Counter(ways).items()},
        finished_steps=float(np.mean(finished)) if finished else None,
        margin=_margin(returns),
        has_goal=bool((world.endings == "goal").any()),
    )


def _play(
    world: World, stepper: Stepper, q: Floats, policy: list[int], seed: int, limit: int, deadline: float
) -> tuple[float, int, str]:
    """One greedy episode: its return, its length and how it ended."""
    state, total, steps, truncated = stepper.reset(seed), 0.0, 0, False
    successors: dict[int, int] = {}
    last_surprise = 0
    while steps < limit and not truncated:
        if time.monotonic() > deadline:
            return total, steps, STOPPED
        action, mask = policy[state], stepper.mask
        if mask is not None and not mask[action]:
            action = int(among(mask, q[state]).argmax())
        next_state, reward, terminal, truncated = stepper.step(action)
        total, steps = total + reward, steps + 1
        if terminal:
            return total, steps, str(world.endings[next_state])
        if successors.get(state) != next_state:
            successors[state], last_surprise = next_state, steps
        state = next_state
    return total, steps, LOOP if steps - last_surprise >= max(LOOP_EVIDENCE, last_surprise) else TIME_LIMIT


def _margin(returns: tuple[float, ...]) -> float:
    """Half the width of the 95% interval of their mean, by Student's t."""
    from scipy.special import stdtrit

    count = len(returns)
    if count < 2 or min(returns) == max(returns):
        return math.inf if count < 2 else 0.0
    return float(stdtrit(count - 1, 0.975) * np.std(returns, ddof=1) / math.sqrt(count))
