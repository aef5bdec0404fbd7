"""The corrections that a run made along a recorded episode."""

from itertools import accumulate
from typing import NamedTuple

from tdtui.runs.learning_run import LearningRun


class Stage(NamedTuple):
    state: int
    so_far: float
    """The reward on the way to it."""
    guess: float
    """The estimate of the rest, before it was corrected."""
    error: float | None
    """The engine's own, once the estimate has been corrected."""
    reached: bool

    @property
    def total(self) -> float:
        return self.so_far + self.guess


def stages(run: LearningRun) -> list[Stage]:
    """Those of the episode under way, or of the one that has just ended. Its end is the last, if it has one."""
    recording, taken = run.world.recording, run.position[1]
    just_ended = run.episodes > 0 and not taken
    episode = recording[(run.episodes - just_ended) % len(recording)]
    rewards = [reward for _, reward in episode if reward is not None]
    states = [*(state for state, _ in episode), run.world.n_states - 1][: len(rewards) + 1]
    taken = len(rewards) if just_ended else taken
    made = _replayed(run, states, taken)
    so_far = list(accumulate(rewards, initial=0.0))
    guesses = [made.get(place, (float(run.table[state, 0]), None)) for place, state in enumerate(states)]
    return [Stage(states[at], so_far[at], guess, error, at <= taken) for at, (guess, error) in enumerate(guesses)]


def _replayed(run: LearningRun, states: list[int], steps: int) -> dict[int, tuple[float, float]]:
    """By stage: the estimate before its first correction in the last `steps`, and the error."""
    made: dict[int, tuple[float, float]] = {}
    if steps and (replay := run.copy()).back(steps):
        waiting: dict[int, list[int]] = {}
        for place in range(steps):
            waiting.setdefault(states[place], []).append(place)
            replay.advance(1)
            for state, old, error in replay.changes[["entry", "old", "error"]].tolist():
                if waiting.get(state):
                    made[waiting[state].pop(0)] = old, error
    return made
