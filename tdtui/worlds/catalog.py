"""The registry of built-in worlds, read by the command line and the pickers."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    summary: str
    task: str
    env_id: str = ""
    """Its Gymnasium id. The others are files of the same name in maps/, or are made in builtin.py."""
    env_args: dict[str, Any] = field(default_factory=dict)


_WINDY = "Reach G in few steps, while the wind pushes you up."
_TAXI = "Pick the passenger up and drop them at their stop, in few steps."
_LAKE = "Cross slippery ice to G without falling into a hole."
_WALK = "Predict the reward at the end of a walk that goes left or right at random."
_CHANGING = "Reach G in few steps. After {:,} steps in all, {}."

WORLDS = {
    entry.name: entry
    for entry in (
        Entry("windy", "Windy Gridworld", "A crosswind pushes the agent up", _WINDY),
        Entry("windy-king", "Windy, king's moves", "The same wind, with diagonal moves", _WINDY),
        Entry("windy-gusts", "Windy, with gusts", "Diagonal moves in a wind that varies", _WINDY),
        Entry("taxi", "Taxi", "Fetch a passenger and deliver them", _TAXI, "Taxi-v4"),
        Entry(
            "taxi-rainy", "Taxi in the rain", "The taxi skids one time in five", _TAXI, "Taxi-v4", {"is_rainy": True}
        ),
        Entry(
            "cliff",
            "Cliff Walking",
            "The short way runs along a cliff",
            "Reach G in few steps. A fall costs 100 and sends you back.",
            "CliffWalking-v1",
        ),
        Entry("lake", "Frozen Lake", "Slippery ice, holes, one reward", _LAKE, "FrozenLake-v1"),
        Entry("lake-8x8", "Frozen Lake 8x8", "A larger lake", _LAKE, "FrozenLake8x8-v1"),
        Entry(
            "maze",
            "Dyna maze",
            "Walls, and a reward only at the goal",
            "Find the way round the walls to G, which pays 1.",
        ),
        Entry("blocking-maze", "Blocking maze", "The short way closes", _CHANGING.format(1000, "the gap moves")),
        Entry("shortcut-maze", "Shortcut maze", "A shorter way opens", _CHANGING.format(3000, "a shortcut opens")),
        Entry(
            "four-by-three",
            "Four by three",
            "A slippery grid with two exits",
            "Reach G (+1) and avoid H (-1), on a floor that slips.",
        ),
        Entry(
            "small-grid", "Small grid", "Sixteen cells, for dynamic programming", "Reach either corner G in few steps."
        ),
        Entry(
            "gridworld",
            "Gridworld",
            "Two teleports that pay, and no end",
            "Keep earning: leaving A pays 10, leaving B 5, and a bump costs 1.",
        ),
        Entry("random-walk", "Random walk", "Five states in a row, for prediction", _WALK),
        Entry("random-walk-19", "Random walk, 19 states", "A longer row, for n-step methods", _WALK),
        Entry(
            "max-bias",
            "Maximization bias",
            "A bad bet that looks good",
            "From A, go right for 0, or left to bets that lose 0.1 on average.",
        ),
        Entry(
            "robot",
            "Recycling robot",
            "Two states, whose actions differ",
            "Collect cans for ever, without running the battery flat.",
        ),
        Entry(
            "gambler",
            "Gambler's problem",
            "Stakes on a coin that is against you",
            "Stake on coin flips until you have 100 or nothing.",
        ),
        Entry(
            "blackjack",
            "Blackjack",
            "Stick or hit, with exact answers",
            "Get nearer to 21 than the dealer, without going over.",
        ),
    )
}
