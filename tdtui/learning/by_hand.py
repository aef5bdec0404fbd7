"""A method's own rule, applied as plain Python to steps that were taken elsewhere."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.learning import chance
from tdtui.learning.loop import watch
from tdtui.learning.mind import Mind
from tdtui.learning.settings import Settings
from tdtui.learning.state import Step
from tdtui.learning.table import rerank


class ByHand(Mind):
    def __init__(self, method: str, n_states: int, n_actions: int, **settings: Any) -> None:
        self.settings = Settings().changed({"method": method, **settings})
        super().__init__(self.settings, np.ones((n_states, n_actions), np.bool_), np.zeros(n_states, np.bool_))
        agent = self.agent
        # Compiled code reaches the fields of a record as attributes.
        named = {name: _with_attributes(getattr(agent, name)) for name in ("ranks", "memory", "changes")}
        self._agent = agent._replace(
            now=_with_attributes(agent.now)[()], report=_with_attributes(agent.report)[()], **named
        )

    def set(self, **settings: float) -> None:
        """Changes alpha, gamma and the like. They are not checked: a program's own may be out of range."""
        before, self.settings = self.settings, replace(self.settings, **settings)  # type: ignore[arg-type]
        if settings.keys() <= {"alpha", "gamma", "epsilon"}:
            for name, value in settings.items():
                self.now[name] = value
        else:
            self.tune(self.settings, before)

    def set_row(self, state: int, values: Any) -> None:
        self.table[state] = values
        if not self.predicts:
            rerank(self._agent, state)
            self._agent.ranks[state].choices = np.count_nonzero(self.table[state] > -np.inf)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        next_action: int = 0,
        terminal: bool = False,
        truncated: bool = False,
        coin: int | None = None,
    ) -> Any:
        """The changes that the rule makes. `coin` decides which of two tables learns."""
        Q, discount = self._agent, 0.0 if terminal else self.settings.gamma
        step = Step(state, action, reward, next_state, next_action, discount, terminal, terminal or truncated, 1.0)
        Q.now.steps, Q.now.halt = Q.now.steps + 1, 0
        with np.errstate(all="ignore"):
            while coin is not None and chance.draw(Q.now.rule_stream)[1] & 1 != coin:
                Q.now.rule_stream += chance.STRIDE
            watch(Q, step, 0, 0.0, 0, 0, 0.0)
            assert self.method.rule is not None
            self.method.rule(Q, step)
        return self.agent.changes[: Q.now.changed].copy()


def _with_attributes(records: Any) -> Any:
    return np.asarray(records).view((np.record, records.dtype))
