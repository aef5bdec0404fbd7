"""The one training loop. It is compiled once for each rule, with the rule inlined."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tdtui.base import compiled
from tdtui.base.compiled import inlined, kernel, pointers
from tdtui.learning import rules
from tdtui.learning.state import Agent, Log, Series, Task, Why
from tdtui.learning.table import Step, below, choose, draw, mix

Loop = Callable[[Task, Agent, Log, Series, int, int], None]

_DRIVEN = int(Why.DRIVEN)


@inlined
def sample_outcome(task: Task, pair: int, stream: Any) -> tuple[int, Any]:
    if not task.branching:
        return pair, stream
    stream, bits, _ = draw(stream)
    outcome = candidate = task.first[pair]
    while candidate < task.first[pair + 1] - 1:
        outcome += bits > task.thresholds[candidate]
        candidate += 1
    return outcome, stream


@inlined
def sample_start(task: Task, stream: Any) -> tuple[int, Any]:
    stream, bits, _ = draw(stream)
    # The guess is already right when starts are equally likely.
    index = below(task.n_starts, bits)
    while bits > task.start_thresholds[index]:
        index += 1
    while index > 0 and bits <= task.start_thresholds[index - 1]:
        index -= 1
    return task.starts[index], stream


def build(rule_name: str, looks_ahead: bool, predicts: bool) -> Loop:
    rule = getattr(rules, rule_name)

    def train(
        task_arrays: Task, agent_arrays: Agent, log_arrays: Log, series: Series, steps: int, episodes: int
    ) -> None:
        """Takes steps until there have been `steps` or `episodes` more, for one agent or each run of a series."""
        task, agent, log = pointers(task_arrays), pointers(agent_arrays), pointers(log_arrays)
        now, report = agent.now, agent.report
        logged = copied = 0
        for run in range(max(1, len(series.streams))):
            if len(series.streams):
                for word in range(len(series.blank)):
                    series.words[word] = series.blank[word]
                now.stream, now.rule_stream, now.state = (
                    series.streams[run],
                    mix(series.streams[run]),
                    series.states[run],
                )
            if now.action < 0:
                now.action, now.why, now.stream = choose(agent, now.state, now.stream)

            state, action, why, stream = now.state, now.action, now.why, now.stream
            length, total = now.length, now.total
            steps_left, last_episode, mark = steps, now.episodes + episodes - 1, 0
            while steps_left > 0 and not now.halt:
                steps_left -= 1
                pair = state * now.actions + action
                outcome, stream = sample_outcome(task, pair, stream)
                following, reward = task.following[outcome], task.reward[outcome]
                if task.noisy and task.noise[state] > 0:
                    stream, radius, angle = draw(stream)
                    normal = math.sqrt(-2 * math.log((radius + 0.5) / 2**32)) * math.cos(angle * (math.tau / 2**32))
                    reward += task.noise[state] * normal
                length += 1
                total += reward
                terminal = task.terminal[outcome] != 0
                ended = terminal or length >= now.limit

                next_action, next_why = 0, 0
                if looks_ahead and not terminal:
                    next_action, next_why, stream = choose(agent, following, stream)
                    if now.driven >= 0:
                        next_action, next_why, now.driven = now.driven, _DRIVEN, -1
                watched = steps_left == 0 or (ended and now.episodes == last_episode)
                if watched:
                    report.step, report.length, report.total = now.steps + steps - steps_left, length, total
                    report.state, report.action, report.why, report.outcome = state, action, why, outcome
                    report.reward, report.following, report.next_action = reward, following, next_action
                    report.terminal, report.timed_out = terminal, ended and not terminal
                    report.gamma, report.epsilon, report.span, now.changed = now.gamma, now.epsilon, 0, 0
                entry = state if predicts else pair
                next_entry = following if predicts else following * now.actions + next_action
                agent.visits[entry] += 1
                rule(
                    agent, Step(state, action, entry, reward, following, next_entry, terminal, ended, predicts, watched)
                )

                if ended:
                    log.returns[logged], log.lengths[logged] = total, length
                    logged += 1
                    now.episodes += 1
                    now.alpha = max(now.alpha * now.alpha_decay, now.alpha_min)
                    now.epsilon = max(now.epsilon * now.epsilon_decay, now.epsilon_min)
                    length, total = 0, 0.0
                    state, stream = sample_start(task, stream)
                    action, why, stream = choose(agent, state, stream)
                    if now.episodes == log.marks[mark]:
                        for index in range(len(agent_arrays.q)):
                            log.tables[copied + index] = agent.q[index]
                        copied += len(agent_arrays.q)
                        mark += 1
                    if now.episodes > last_episode or log.cancelled[0]:
                        break
                elif looks_ahead:
                    state, action, why = following, next_action, next_why
                else:
                    state = following
                    action, why, stream = choose(agent, state, stream)

            now.state, now.action, now.why, now.stream = state, action, why, stream
            now.length, now.total = length, total
            now.steps += steps - steps_left
            if len(series.streams):
                series.steps[run] = now.steps
            if now.halt or log.cancelled[0]:
                break

    # Numba's cache notices edits to this file only, and processes that share an index file can mix up its entries.
    train.__qualname__ = f"{rule_name}_{looks_ahead:d}{predicts:d}_{_source_digest()}"
    return kernel(train)


def _source_digest() -> str:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(compiled.__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
