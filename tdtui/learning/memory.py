"""What rules keep between steps: n-step windows, traces and recorded transitions."""

from typing import Any

from tdtui.base.compiled import inlined
from tdtui.learning.state import Agent, Halt
from tdtui.learning.table import Step, note, nudge, store

FADED = 1e-6
"""A trace below this is dropped."""
BATCH_TOLERANCE = 1e-10
BATCH_WORK = 4_000_000
"""The most transitions that batch TD replays after one episode. The next episode goes on from there."""
_MEMORY_FULL = int(Halt.MEMORY_FULL)


@inlined
def remember(agent: Agent, step: Step) -> Any:
    """The memo of this step's entry, which is new, with no weight, if there was none."""
    if agent.place[step.entry] == 0:
        memo = agent.memory[agent.now.remembered]
        memo.entry, memo.state, memo.weight = step.entry, step.state, 0.0
        agent.now.remembered += 1
        agent.place[step.entry] = agent.now.remembered
    return agent.memory[agent.place[step.entry] - 1]


@inlined
def wipe(agent: Agent) -> None:
    while agent.now.remembered > 0:
        agent.now.remembered -= 1
        agent.place[agent.memory[agent.now.remembered].entry] = 0


@inlined
def spread_error(agent: Agent, step: Step, target: float) -> None:
    """Moves every entry that has a live trace, then fades the traces."""
    now = agent.now
    error = target - agent.q[step.entry]
    current = remember(agent, step)
    current.weight = current.weight + 1 if now.accumulating else 1.0
    if step.watched:
        note(agent, step.entry, agent.q[step.entry], target, error, now.alpha, current.weight)
    move, fade = now.alpha * error, 0.0 if step.ended else now.gamma * now.lambda_
    index = now.remembered
    while index > 0:
        index -= 1
        memo = agent.memory[index]
        entry = memo.entry
        if step.watched and entry != step.entry:
            note(agent, entry, agent.q[entry], target, error, now.alpha, memo.weight)
        store(agent, memo.state, entry, agent.q[entry] + move * memo.weight, step.predicts)
        memo.weight *= fade
        if memo.weight < FADED:
            now.remembered -= 1
            last = agent.memory[now.remembered]
            memo.entry, memo.state, memo.weight = last.entry, last.state, last.weight
            agent.place[memo.entry] = index + 1
            agent.place[entry] = 0


@inlined
def learn_from_window(agent: Agent, step: Step, estimate: float, ratio: float) -> None:
    """Adds a step to the window. Once it holds n, the oldest learns; when the episode ends, all that are left do.

    The window is a ring whose size is a power of two, and `remembered` counts the steps of this episode.
    """
    now, ring = agent.now, len(agent.memory) - 1
    memo = agent.memory[now.remembered & ring]
    memo.entry, memo.state, memo.reward, memo.weight = step.entry, step.state, step.reward, ratio
    now.remembered += 1
    end = now.remembered
    if end < now.n and not step.ended:
        return
    oldest = max(0, end - now.n)
    if step.terminal:
        estimate = 0.0
    target, weight, index = estimate, 1.0, end
    if step.watched:
        _report_return(agent, oldest, end, estimate)
    while index > oldest:
        index -= 1
        memo = agent.memory[index & ring]
        target = memo.reward + now.gamma * target
        if step.ended:
            # The rewards are not needed again, so each gives way to its return.
            weight *= memo.weight
            memo.reward = weight * target
            if step.watched:
                agent.report.ratio = weight
    while index < (end if step.ended else oldest + 1):
        memo = agent.memory[index & ring]
        index += 1
        if now.first_visit:
            if agent.place[memo.entry]:
                continue
            agent.place[memo.entry] = 1
        rate = now.alpha
        if now.sample_mean:
            agent.samples[memo.entry] += 1
            rate = 1.0 / agent.samples[memo.entry]
        nudge(agent, step, memo.state, memo.entry, memo.reward if step.ended else target, rate, 1.0)
    if step.ended:
        if now.first_visit:
            wipe(agent)
        now.remembered = 0


@inlined
def _report_return(agent: Agent, oldest: int, end: int, estimate: float) -> None:
    report = agent.report
    report.span, report.estimate, report.earned, report.discount = end - oldest, estimate, 0.0, 1.0
    while oldest < end:
        report.earned += report.discount * agent.memory[oldest & (len(agent.memory) - 1)].reward
        report.discount *= agent.now.gamma
        oldest += 1


@inlined
def tally(agent: Agent, step: Step, weight: float) -> None:
    """Records a step. Steps between the same two states share a memo, and a state's memos are linked in a list."""
    if weight == 0:
        return
    following = -1 if step.terminal else step.following
    place = agent.place[step.state]
    while place and agent.memory[place - 1].following != following:
        place = agent.memory[place - 1].link
    if place == 0:
        if agent.now.remembered == len(agent.memory):
            agent.now.halt = _MEMORY_FULL
            return
        memo = agent.memory[agent.now.remembered]
        memo.entry, memo.state, memo.following, memo.link = step.state, step.state, following, agent.place[step.state]
        memo.reward, memo.weight = 0.0, 0.0
        agent.now.remembered += 1
        agent.place[step.state] = place = agent.now.remembered
    agent.memory[place - 1].reward += weight * step.reward
    agent.memory[place - 1].weight += weight


@inlined
def fit_batch(agent: Agent, step: Step) -> None:
    """Moves each recorded state by the mean of its TD errors, until they all add up to nothing."""
    now = agent.now
    if step.watched:
        for index in range(now.remembered):
            state = agent.memory[index].state
            if agent.place[state] == index + 1:
                note(agent, state, agent.q[state], 0.0, 0.0, 1.0, 1.0)
    work, settled = 0, False
    while not settled and work < BATCH_WORK:
        settled, index = True, now.remembered
        work += now.remembered
        while index > 0:
            state = agent.memory[index - 1].state
            if agent.place[state] == index:
                total, count, place = 0.0, 0.0, index
                while place:
                    memo = agent.memory[place - 1]
                    total += memo.reward + (
                        now.gamma * memo.weight * agent.q[memo.following] if memo.following >= 0 else 0
                    )
                    count += memo.weight
                    place = memo.link
                settled &= abs(total / count - agent.q[state]) <= BATCH_TOLERANCE * (1 + abs(agent.q[state]))
                store(agent, state, state, total / count, True)
            index -= 1
    if step.watched:
        for index in range(now.changed):
            change = agent.changes[index]
            change.new = change.target = agent.q[change.entry]
            change.error = change.new - change.old
