"""The built-in worlds that are written as code. Each takes its settings as keywords."""

from collections.abc import Callable

import numpy as np

from tdtui.base.option import Option
from tdtui.worlds.blackjack import blackjack_world
from tdtui.worlds.dynamics import Dynamics
from tdtui.worlds.outcomes import Outcomes, tabulated
from tdtui.worlds.world import World


def max_bias_world() -> World:
    """Example 6.7: from A, left leads to B, whose ten actions all lose a little on average, noisily."""
    a, b, end, actions = 0, 1, 2, 10
    next_state = np.full((3, actions), end)
    next_state[a, 0] = b
    reward = np.zeros((3, actions))
    reward[b] = -0.1
    ones = np.ones(next_state.size, np.int32)
    dynamics = Dynamics.of(
        ones,
        next_state.ravel(),
        ones,
        reward.ravel(),
        next_state.ravel() == end,
        start=[1, 0, 0],
        allowed=np.arange(actions) < np.array([[2], [actions], [1]]),
        noise=[0, 1, 0],
    )
    return World(
        "max-bias",
        "Maximization bias",
        3,
        tuple(f"a{action}" for action in range(actions)),
        "bias",
        dynamics,
        state_names=("A", "B", "end"),
        local_actions={a: ("left", "right")},
        trap=(a, 0),
    )


def gambler_world(heads: float = 0.4, goal: int = 100) -> World:
    """Example 4.3. The state is the capital, action k stakes k + 1, and any capital in between is a start."""
    rows = [
        (capital, stake - 1, result, chance, float(result == goal), result in (0, goal))
        for capital in range(1, goal)
        for stake in range(1, min(capital, goal - capital) + 1)
        for result, chance in ((capital + stake, heads), (capital - stake, 1 - heads))
    ]
    stakes = tuple(str(stake) for stake in range(1, goal // 2 + 1))
    ends = np.isin(np.arange(goal + 1), (0, goal))
    dynamics = tabulated(Outcomes.of(rows), len(stakes), ~ends / (goal - 1), idle=ends)
    return World(
        "gambler",
        "Gambler's problem",
        goal + 1,
        stakes,
        "mdp",
        dynamics,
        state_names=tuple(map(str, range(goal + 1))),
        task=f"Stake on coin flips until you have {goal} or nothing.",
        gamma=1.0,
        goals=(goal,),
        variables=("heads", "goal"),
    )


MAKERS: dict[str, tuple[Callable[..., World], tuple[Option, ...]]] = {
    "max-bias": (max_bias_world, ()),
    "gambler": (
        gambler_world,
        (Option("heads", float, "the chance of winning a flip"), Option("goal", int, "the capital that wins", 2, 1000)),
    ),
    "blackjack": (
        blackjack_world,
        (
            Option("natural", bool, "a natural pays 1.5, unless sab"),
            Option("sab", bool, "a natural beats any other 21"),
        ),
    ),
}
