"""The update rules. Sections are those of Sutton and Barto, 2nd edition.

A prediction method's table has one column, so SARSA's rules are also TD's: Q(S',A') is then V(S').
"""

from tdtui.base.compiled import inlined
from tdtui.learning.memory import fit_batch, learn_from_window, remember, spread_error, tally, wipe
from tdtui.learning.state import Agent
from tdtui.learning.table import Step, below, draw, importance, larger, note, nudge, one_step_target, store


@inlined
def sarsa(agent: Agent, step: Step) -> None:
    """6.4: Q(S,A) += α [R + γ Q(S',A') - Q(S,A)]"""
    target = one_step_target(agent, step, agent.q[step.next_entry])
    nudge(agent, step, step.state, step.entry, target, agent.now.alpha, 1.0)


@inlined
def q_learning(agent: Agent, step: Step) -> None:
    """6.5: Q(S,A) += α [R + γ max Q(S',a) - Q(S,A)]"""
    target = one_step_target(agent, step, agent.best[step.following])
    nudge(agent, step, step.state, step.entry, target, agent.now.alpha, 1.0)


@inlined
def expected_sarsa(agent: Agent, step: Step) -> None:
    """6.6: Q(S,A) += α [R + γ Σ π(a|S') Q(S',a) - Q(S,A)], with π epsilon-greedy"""
    row, choices = step.following * agent.now.actions, agent.choices[step.following]
    total, action = 0.0, 0
    while action < choices:
        total += agent.q[row + action]
        action += 1
    best, mean = agent.best[step.following], total / choices
    if step.watched:
        agent.report.best, agent.report.mean = best, mean
    target = one_step_target(agent, step, (1 - agent.now.epsilon) * best + agent.now.epsilon * mean)
    nudge(agent, step, step.state, step.entry, target, agent.now.alpha, 1.0)


@inlined
def double_q(agent: Agent, step: Step) -> None:
    """6.7: Q1(S,A) += α [R + γ Q2(S', argmax Q1(S',a)) - Q1(S,A)], or the other way round on a coin's toss"""
    now, twins = agent.now, agent.twins
    now.rule_stream, coin, pick = draw(now.rule_stream)
    table = coin & 1
    # The tables are interleaved, so an entry's twin is at its index with the last bit flipped.
    row, choices = 2 * step.following * now.actions + table, agent.choices[step.following]
    # Starting the search at a random action keeps ties from always going to the first.
    favourite = row + 2 * below(choices, pick)
    best, index = twins[favourite], row
    while index < row + 2 * choices:
        favourite = index if twins[index] > best else favourite
        best = larger(best, twins[index])
        index += 2
    target = one_step_target(agent, step, twins[favourite ^ 1])
    own = 2 * step.entry + table
    old = twins[own]
    twins[own] = old + now.alpha * (target - old)
    if step.watched:
        agent.report.table, agent.report.next_action = table, (favourite - row) // 2
        note(agent, step.entry, old, target, target - old, now.alpha, 1.0)
    store(agent, step.state, step.entry, (twins[own] + twins[own ^ 1]) / 2, False)


@inlined
def n_step_sarsa(agent: Agent, step: Step) -> None:
    """7.1, 7.2: the target is R1 + γ R2 + ... + γ^(n-1) Rn + γ^n Q(Sn,An)"""
    learn_from_window(agent, step, agent.q[step.next_entry], 1.0)


@inlined
def n_step_q(agent: Agent, step: Step) -> None:
    """The target is n rewards, then γ^n max Q(Sn,a). Nothing corrects for exploring among those n steps."""
    learn_from_window(agent, step, agent.best[step.following], 1.0)


@inlined
def monte_carlo(agent: Agent, step: Step) -> None:
    """5.1, 5.4, 5.5: the target is the whole return, times the importance ratio. The window is the episode."""
    learn_from_window(agent, step, agent.q[step.next_entry], importance(agent, step))


@inlined
def sarsa_lambda(agent: Agent, step: Step) -> None:
    """12.2, 12.7: every entry moves by α δ z, where δ is SARSA's error and z the entry's trace"""
    spread_error(agent, step, one_step_target(agent, step, agent.q[step.next_entry]))


@inlined
def q_lambda(agent: Agent, step: Step) -> None:
    """12.10: Q-learning's error, spread over the traces back to the last action that was not greedy"""
    # This action is the previous step's "next action": if it is not greedy, earlier entries get no more credit.
    cut = agent.q[step.entry] < agent.best[step.state]
    if cut:
        wipe(agent)
    if step.watched:
        agent.report.cut = cut
    spread_error(agent, step, one_step_target(agent, step, agent.best[step.following]))


@inlined
def dyna_q(agent: Agent, step: Step) -> None:
    """8.2: Q-learning on the real step, then on remembered steps picked at random"""
    q_learning(agent, step)
    now = agent.now
    memo = remember(agent, step)
    memo.reward, memo.following = step.reward, -1 if step.terminal else step.following
    stream, replays = now.rule_stream, 0
    while replays < now.planning:
        stream, pick, _ = draw(stream)
        memo = agent.memory[below(now.remembered, pick)]
        target = memo.reward + now.gamma * (agent.best[memo.following] if memo.following >= 0 else 0.0)
        nudge(agent, step, memo.state, memo.entry, target, now.alpha, 1.0)
        replays += 1
    now.rule_stream = stream


@inlined
def td0(agent: Agent, step: Step) -> None:
    """6.1: V(S) += α ρ [R + γ V(S') - V(S)], where the importance ratio ρ is 1 on-policy"""
    target = one_step_target(agent, step, agent.q[step.following])
    nudge(agent, step, step.state, step.entry, target, agent.now.alpha, importance(agent, step))


@inlined
def batch_td0(agent: Agent, step: Step) -> None:
    """6.3: after each episode, TD(0) over every step ever recorded, again and again until nothing changes"""
    tally(agent, step, importance(agent, step))
    if step.ended:
        fit_batch(agent, step)
