"""Steps an environment whose dynamics are not known, and remembers what it did so that it can be rewound."""

from copy import copy
from typing import Any

import numpy as np

from tdtui.worlds.source import Stepped, Stepper, UnrepeatableError
from tdtui.worlds.world import World

SEED_GAP = 200
"""Seeding takes an environment longer than a step does, so an episode is seeded only this long after the last was."""


Transition = tuple[int, int, int, float, bool, bool, int, Any]
"""State, action, next state, reward, terminal, truncated, the next episode's first state, and, where the environment
gives them, the actions allowed in those two states. A named tuple would slow a quick environment by a tenth."""


class Feed:
    """The latest seed and the actions since then bring the environment back to any point on the tape."""

    def __init__(self, world: World, seed: int, limit: int) -> None:
        in_turn = isinstance(world.source, Stepped) and world.source.in_turn
        self.tape: list[Transition] = []
        self.first_step = 0
        self.seeded: dict[int, int] = {}
        """The steps at which an episode began with a seed, and the number of that episode."""
        self.gap = 0 if in_turn else SEED_GAP
        self._world, self._limit = world, limit
        self._stepper: Stepper | None = None
        self._first_seed = 0 if in_turn else int(np.random.SeedSequence(seed).generate_state(1)[0])
        self._stands_at = -1

    @property
    def stepper(self) -> Stepper:
        if self._stepper is None:
            self._stepper = self._world.open()
        return self._stepper

    def shows(self, step: int) -> bool:
        """Whether the environment stands where the run does after `step` steps."""
        return step == self._stands_at

    def begin(self, step: int, episode: int) -> int:
        """Seeds an episode after `step` steps."""
        state = self.stepper.reset((self._first_seed + episode) % 2**32)
        self.seeded[step], self._stands_at = episode, step
        return state

    def outcome(self, step: int, episode: int, length: int, state: int, action: int) -> Transition:
        if step != self._stands_at:
            at = step - self.first_step
            if at < len(self.tape) and self.tape[at][:2] == (state, action):
                return self.tape[at]
            self._come_to(step, state)
        stepper, self._stands_at = self._stepper or self.stepper, -1
        next_state, reward, terminal, truncated = stepper.step(action)
        mask, next_start = stepper.mask is not None and _flags(stepper.mask), 0
        truncated = truncated or length + 1 >= self._limit
        if terminal or truncated:
            due = step + 1 - next(reversed(self.seeded)) >= self.gap
            next_start = self.begin(step + 1, episode + 1) if due else stepper.reset()
        masks = mask and (mask, _flags(stepper.mask))
        self.tape.append(seen := (state, action, next_state, reward, terminal, truncated, next_start, masks))
        self._stands_at = step + 1
        return seen

    def _come_to(self, step: int, state: int) -> None:
        del self.tape[step - self.first_step :]
        self.seeded = {at: episode for at, episode in self.seeded.items() if at <= step}
        start, episode, taken = self.since_seed(step)
        reached, self._stands_at = self.begin(start, episode), -1
        for _, action, next_state, _, terminal, truncated, *_ in taken:
            reached, _, ends, _ = self.stepper.step(action)
            if (reached, ends) != (next_state, terminal):
                raise UnrepeatableError
            if terminal or truncated:
                reached = self.stepper.reset()
        if reached != state:
            raise UnrepeatableError

    def since_seed(self, step: int) -> tuple[int, int, list[Transition]]:
        """The step and episode of the latest seed at or before `step`, and what followed up to there."""
        start = max(at for at in list(self.seeded) if at <= step)
        return start, self.seeded[start], self.tape[start - self.first_step : step - self.first_step]

    def resume(self, step: int, episode: int, taken: list[Transition]) -> None:
        """Goes on from what `since_seed` gave."""
        self.first_step, self.seeded, self.tape, self._stands_at = step, {step: episode}, taken, -1

    def forget_before(self, step: int) -> None:
        """Keeps enough to come back to `step`."""
        if step - self.first_step > len(self.tape) // 2:
            start = max(at for at in self.seeded if at <= step)
            self.seeded = {at: episode for at, episode in self.seeded.items() if at >= start}
            self.tape, self.first_step = self.tape[start - self.first_step :], start

    def copy(self) -> "Feed":
        """One that opens an environment of its own when it needs one."""
        twin = copy(self)
        twin.tape, twin.seeded, twin._stepper, twin._stands_at = list(twin.tape), dict(twin.seeded), None, -1
        return twin

    def close(self) -> None:
        stepper, self._stepper, self._stands_at = self._stepper, None, -1
        if stepper is not None:
            stepper.close()


def _flags(mask: Any) -> bytes:
    return b"" if mask is None else np.asarray(mask, np.bool_).tobytes()
