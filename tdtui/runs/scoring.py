"""The greedy policy of a table, and its score."""

import numpy as np

from tdtui.learning.settings import Settings
from tdtui.planning.score import Score, score_policy
from tdtui.worlds.dynamics import Flags, Floats, Ints
from tdtui.worlds.stepper import Stepper
from tdtui.worlds.world import World

SAMPLE_EPISODES = 1_000
SAMPLE_STEPS = 50_000


def action_values(world: World, table: Floats, settings: Settings) -> Floats:
    """A method's table as action values in which no action that a state lacks can be the greedy one."""
    if settings.algorithm.kind != "control":
        from tdtui.planning.model import model_of

        return model_of(world.tables).backup(table[:, 0], settings.gamma)
    offered: Flags | None = None if world.dynamics is None else world.dynamics.allowed
    if offered is None or offered.all():
        return table
    return np.where(offered, table, np.where(offered, table, np.inf).min(-1, keepdims=True))


def greedy_policy(world: World, table: Floats, settings: Settings) -> Ints:
    """The best action in each state by a method's table: the lowest among ties."""
    return action_values(world, table, settings).argmax(1)


def score_of(world: World, table: Floats, settings: Settings) -> Score:
    policy = greedy_policy(world, table, settings)
    if world.dynamics is None:
        return sampled_score(world, policy, settings.max_steps)
    return score_policy(world.dynamics, policy, settings.max_steps)


def sampled_score(world: World, policy: Ints, limit: int) -> Score:
    """The mean over greedy episodes, those that time out included."""
    stepper, actions = Stepper(world), policy.tolist()
    total, finished, steps, episodes = 0.0, 0, 0, 0
    while episodes < SAMPLE_EPISODES and steps < SAMPLE_STEPS:
        state = stepper.reset(episodes)
        episodes += 1
        for _ in range(limit):
            state, reward, terminal, truncated = stepper.step(actions[state])
            total += reward
            steps += 1
            finished += terminal
            if terminal or truncated:
                break
    return Score(total / episodes, finished / episodes, steps / episodes, sampled=episodes)
