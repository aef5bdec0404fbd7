"""The one training loop. It is compiled once for each rule and exploration, with both inlined."""

import math
from typing import Any

from tdtui.base.hints import fetch, seldom
from tdtui.learning.chance import below, draw, in_bits, mix
from tdtui.learning.exploration import Choice, any_action
from tdtui.learning.schedules import lower_rates
from tdtui.learning.state import Agent, Log, Series, Step, Task, Why
from tdtui.learning.table import entry_of, favourite, rerank

STRETCH = 512
"""The most steps between two looks at whether the work has been cancelled."""
_DRIVEN, _STARTED = int(Why.DRIVEN), int(Why.STARTED)


def train(rule: Any, task: Task, Q: Agent, log: Log, series: Series, order: Any) -> None:
    """Takes as many more steps or episodes as are ordered, for one agent or each run of a series."""
    now = Q.now
    logged = copied = 0
    for run in range(max(1, len(series.streams))):
        if len(series.streams):
            for word in range(len(series.blank)):
                series.words[word] = series.blank[word]
            now.state, now.stream, now.rule_stream = series.states[run], series.streams[run], mix(series.streams[run])
        last_step, last_episode, mark, now.watched = now.steps + order.steps, now.episodes + order.episodes, 0, 0
        while True:
            now.epsilon_in_bits = in_bits(now.epsilon)
            if now.action < 0:
                now.action, now.why, now.evidence, now.stream = act(Q, now.state, now.length, now.stream)
            if now.steps == last_step or now.episodes == last_episode or now.halt or log.cancelled[0]:
                break
            step = stretch(rule, task, Q, last_step, order.watch, now.episodes + 1 == last_episode)
            if step.ended:
                log.returns[logged], log.lengths[logged] = now.total, now.length
                Q.endings[step.next_state] += step.terminal
                now.episodes, logged, now.action, now.length, now.total = now.episodes + 1, logged + 1, -1, 0, 0.0
                if now.rates_fall:
                    lower_rates(now)
                now.state, now.stream = sample_start(task, now.stream)
                if now.episodes == log.marks[mark]:
                    for entry in range(len(Q.values)):
                        log.tables[copied + entry] = Q.values[entry]
                    copied, mark = copied + len(Q.values), mark + 1
        if len(series.streams):
            series.steps[run] = now.steps
        if now.halt or log.cancelled[0]:
            break


def stretch(rule: Any, task: Task, Q: Agent, last_step: int, watching: int, last_episode: bool) -> Step:
    """Acts and learns, to the end of the episode at most. Returns the last step."""
    now = Q.now
    state, action, why, evidence, stream, total = now.state, now.action, now.why, now.evidence, now.stream, now.total
    steps, began = now.steps, now.steps - now.length
    stop = min(last_step, began + now.max_steps, steps + STRETCH)
    while True:
        outcome, reward, stream = sample_outcome(task, state, state * Q.actions + action, stream)
        next_state, terminal = task.next_state[outcome], task.terminal[outcome] != 0
        fetch(task.next_state if task.certain else task.first, next_state * Q.actions)
        now.steps = steps = steps + 1
        total += reward
        chance = Q.chance(Q, state, action) if Q.uses.off_policy else 1.0
        Q.visits[entry_of(Q, state, action)] += 1
        next_action, next_why, next_evidence = 0, 0, 0.0
        if Q.uses.next_action and not terminal:
            next_action, next_why, next_evidence, stream = act(Q, next_state, 1, stream)
            if seldom(now.driven >= 0):
                next_action, next_why, now.driven = now.driven, _DRIVEN, -1

        if seldom(terminal or steps == stop):
            discount, ended = 0.0 if terminal else now.gamma, terminal or steps - began == now.max_steps
            if Q.uses.next_action and terminal:
                next_action = favourite(Q, next_state, 0)  # It counts for nothing, but must be one that is allowed.
            step = Step(state, action, reward, next_state, next_action, discount, terminal, ended, chance)
            if watching and (steps == last_step or (ended and last_episode)):
                watch(Q, step, why, evidence, outcome, steps - began, total)
            rule(Q, step)
            break
        # All but the last step of a stretch come this way, where less is left to decide.
        step, now.watched = Step(state, action, reward, next_state, next_action, now.gamma, False, False, chance), 0
        rule(Q, step)
        if seldom(now.halt != 0):
            break
        if Q.uses.next_action:
            state, action, why, evidence = next_state, next_action, next_why, next_evidence
        else:
            state = next_state
            action, why, evidence, stream = act(Q, state, 1, stream)

    now.state, now.action = next_state, next_action if Q.uses.next_action else -1
    now.why, now.evidence, now.stream, now.length, now.total = next_why, next_evidence, stream, steps - began, total
    return step


def act(Q: Agent, state: int, length: int, stream: Any) -> Choice:
    if len(Q.outside):
        rerank(Q, state)  # A user's rule may have written anywhere.
    if length == 0 and Q.uses.exploring_starts:
        stream, bits, _ = draw(stream)
        return any_action(Q, state, bits), _STARTED, 0.0, stream
    return Q.choose(Q, state, stream)


def sample_outcome(task: Task, state: int, pair: int, stream: Any) -> tuple[int, float, Any]:
    if task.certain:
        return pair, task.reward[pair], stream
    outcome = pair
    if task.branching:
        if seldom(task.fed != 0):
            return 0, task.reward[0], stream
        stream, bits, _ = draw(stream)
        outcome = candidate = task.first[pair]
        last = task.first[pair + 1] - 1
        while candidate < last:
            outcome += bits > task.thresholds[candidate]
            candidate += 1
    reward = task.reward[outcome]
    if seldom(len(task.noise) > 0) and task.noise[state] > 0:
        stream, radius, angle = draw(stream)
        normal = math.sqrt(-2 * math.log((radius + 0.5) / 2**32)) * math.cos(angle * (math.tau / 2**32))
        reward += task.noise[state] * normal
    return outcome, reward, stream


def sample_start(task: Task, stream: Any) -> tuple[int, Any]:
    stream, bits, _ = draw(stream)
    # The guess is already right when starts are equally likely.
    index = below(len(task.starts), bits)
    while bits > task.start_thresholds[index]:
        index += 1
    while index > 0 and bits <= task.start_thresholds[index - 1]:
        index -= 1
    return task.starts[index], stream


def watch(Q: Agent, step: Step, why: int, evidence: float, outcome: int, length: int, total: float) -> None:
    """Begins the record of a step. The rule adds what it reads and writes."""
    report, Q.now.watched, Q.now.changed = Q.report, 1, 0
    report.step, report.length, report.total, report.outcome = Q.now.steps, length, total, outcome
    report.state, report.action, report.why, report.evidence = step.state, step.action, why, evidence
    report.reward, report.next_state, report.next_action = step.reward, step.next_state, step.next_action
    report.terminal, report.timed_out = step.terminal, step.ended and not step.terminal
    report.earned, report.discount, report.span, report.reads, report.ratio = step.reward, step.discount, 1, 0, 1.0
