"""The registry of built-in worlds, read by the command line and the pickers."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    summary: str
    env_id: str = ""
    """Its Gymnasium id. The others are map files of the same name, apart from max-bias."""
    env_args: dict[str, Any] = field(default_factory=dict)


WORLDS = {
    entry.name: entry
    for entry in (
        Entry("windy", "Windy Gridworld", "A crosswind pushes the agent up"),
        Entry("windy-king", "Windy, king's moves", "The same wind, with diagonal moves"),
        Entry("windy-gusts", "Windy, with gusts", "Diagonal moves in a wind that varies"),
        Entry("taxi", "Taxi", "Fetch a passenger and deliver them", "Taxi-v4"),
        Entry("taxi-rainy", "Taxi in the rain", "The taxi skids one time in five", "Taxi-v4", {"is_rainy": True}),
        Entry("cliff", "Cliff Walking", "The short way runs along a cliff", "CliffWalking-v1"),
        Entry("lake", "Frozen Lake", "Slippery ice, holes, one reward", "FrozenLake-v1"),
        Entry("lake-8x8", "Frozen Lake 8x8", "A larger lake", "FrozenLake8x8-v1"),
        Entry("maze", "Dyna maze", "Walls, and a reward only at the goal"),
        Entry("four-by-three", "Four by three", "A slippery grid with two exits"),
        Entry("small-grid", "Small grid", "Sixteen cells, for dynamic programming"),
        Entry("random-walk", "Random walk", "Five states in a row, for prediction"),
        Entry("random-walk-19", "Random walk, 19 states", "A longer row, for n-step methods"),
        Entry("max-bias", "Maximization bias", "A bad bet that looks good"),
    )
}
