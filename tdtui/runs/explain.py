"""The last update in words and numbers. It formats the engine's record and recomputes nothing."""

from typing import Any

from tdtui.base.text import counted, number
from tdtui.learning.learner import TRACE_RULES, WINDOW_RULES
from tdtui.learning.state import Why
from tdtui.runs.learning_run import LearningRun
from tdtui.worlds.dynamics import Cause

Line = list[tuple[str, str]]
"""Pieces of text, each with its emphasis."""
_WHY = {Why.GREEDY: "greedy", Why.TIE: "tie, broken at random", Why.EXPLORED: "explored", Why.DRIVEN: "your move"}
_CAUSES = {
    Cause.SLIPPED: "slipped",
    Cause.BLOCKED: "blocked",
    Cause.BLOWN: "blown by the wind",
    Cause.FELL: "fell off the cliff",
}
_ESTIMATES = {
    "q_learning": "max Q(S',a)",
    "q_lambda": "max Q(S',a)",
    "dyna_q": "max Q(S',a)",
    "n_step_q": "max Q(S',a)",
    "expected_sarsa": "Σ π(a|S') Q(S',a)",
}


def term(value: float) -> str:
    """A number that follows an operator."""
    return f"({number(value)})" if value < 0 else number(value)


def row(name: str, *spans: tuple[str, str]) -> Line:
    return [(f"{name:<7}", "dim"), *spans]


def happenings(cause: int) -> list[str]:
    return [word for flag, word in _CAUSES.items() if cause & flag]


def _step(run: LearningRun, report: Any) -> list[Line]:
    world, state, why = run.world, int(report["state"]), Why(int(report["why"]))
    reason = _WHY[why]
    if not run.has_actions and why in (Why.GREEDY, Why.TIE):
        reason = "optimal policy" if run.settings.off_policy or run.settings.policy == "optimal" else "random policy"
    took = row("agent", ("in S = ", "dim"), (world.label(state), "bold"))
    if not world.recording:
        took += [(" took A = ", "dim"), (world.action_name(state, int(report["action"])), "bold")]
        took.append((f" ({reason})", "warn" if why == Why.EXPLORED else "dim"))
    events = [] if world.dynamics is None else happenings(int(world.dynamics.cause[report["outcome"]]))
    events += ["finished"] * int(report["terminal"]) + ["timed out: still bootstraps"] * int(report["timed_out"])
    did = row("world", ("paid R = ", "dim"), (number(report["reward"]), "bold"), (", led to S' = ", "dim"))
    did += [(world.label(int(report["following"])), "bold"), (f" ({', '.join(events)})" if events else "", "warn")]
    if run.settings.algorithm.looks_ahead and not report["terminal"] and run.held is None:
        did += [("; A' = ", "dim"), (world.action_name(int(report["following"]), int(report["next_action"])), "bold")]
    return [took, did]


def _rule(run: LearningRun, report: Any) -> str:
    rule, settings = run.learner.rule, run.settings
    own, ahead = ("Q(S,A)", _ESTIMATES.get(rule, "Q(S',A')")) if run.has_actions else ("V(S)", "V(S')")
    rate, ratio = "1/N" if settings.averages else "α", "ρ " * settings.off_policy
    if rule == "batch_td0":
        return f"V(S) ⇐ mean of R + γ V(S') over all recorded steps from S{', weighted by ρ' * settings.off_policy}"
    if rule == "double_q":
        first, second = (1, 2) if report is None or report["table"] == 0 else (2, 1)
        return f"Q{first}(S,A) ⇐ Q{first}(S,A) + α [R + γ Q{second}(S', argmax Q{first}) − Q{first}(S,A)]"
    if rule in TRACE_RULES:
        return f"{own[0]} ⇐ {own[0]} + α z [R + γ {ahead} − {own}], for each trace z"
    if rule in WINDOW_RULES:
        entry = own.lower().capitalize()
        if rule == "monte_carlo":
            return f"{entry} ⇐ {entry} + {rate} [{ratio}G − {entry}], G = all rewards from s on"
        return f"{entry} ⇐ {entry} + α [{settings.n} rewards + γ^{settings.n} {ahead} − {entry}]"
    return f"{own} ⇐ {own} + α {ratio}[R + γ {ahead} − {own}]"


def _entry(run: LearningRun, entry: int) -> str:
    state, action = divmod(entry, run.table.shape[1])
    label = run.world.label(state)
    twin = run.report["table"] + 1 if run.learner.rule == "double_q" else ""
    return f"Q{twin}[{label}, {run.world.action_name(state, action)}]" if run.has_actions else f"V[{label}]"


def _learning(run: LearningRun, report: Any) -> list[Line]:
    rule, changes, settings = run.learner.rule, run.changes, run.settings
    lines = [row("rule", (_rule(run, report), "accent"))]
    if not len(changes):
        until = f"{counted(settings.n, 'reward')} are in" if rule.startswith("n_step") else "the episode ends"
        return [*lines, row("", (f"No update until {until}: {counted(int(report['length']), 'step')} so far.", "dim"))]
    entry, old, target, error, rate, weight, new = changes[0].tolist()
    if rule != "batch_td0":
        earned, discount, estimate = number(report["earned"]), number(report["discount"]), term(report["estimate"])
        goal = earned if report["terminal"] and rule in WINDOW_RULES else f"{earned} + {discount} × {estimate}"
        if rule == "monte_carlo" and settings.off_policy:
            goal = f"{number(report['ratio'])} × ({goal})"
        factor = f" × {number(weight)}" if rule in TRACE_RULES or (settings.off_policy and rule == "td0") else ""
        lines.append(row("", (f"{number(old)} + {number(rate)}{factor} × [{goal} − {term(old)}]", "")))
    kind = "change" if rule == "batch_td0" else "error" if rule == "monte_carlo" else "TD error"
    result = row("result", ("target ", "dim"), (number(target), "bold"), (f"  {kind} ", "dim"), (number(error), "bold"))
    lines.append([*result, (f"  {_entry(run, entry)} ", "dim"), (f"{number(old)} ⇒ {number(new)}", "key")])
    if notes := _notes(run, report, len(changes)):
        lines.append(row("", ("; ".join(notes), "dim")))
    for entry, old, _, _, _, weight, new in changes[1:40].tolist():
        trace = f"  z = {number(weight, 3)}" * (rule in TRACE_RULES)
        lines.append(row("", (f"{_entry(run, entry)} ", "dim"), (f"{number(old)} ⇒ {number(new)}", ""), (trace, "dim")))
    return lines


def _notes(run: LearningRun, report: Any, changed: int) -> list[str]:
    rule, notes = run.learner.rule, []
    if run.settings.off_policy and rule != "batch_td0":
        notes.append(f"importance ratio ρ = {number(report['ratio'])}")
    if rule in WINDOW_RULES and report["span"] > 1:
        notes.append(f"s is {counted(int(report['span']), 'step')} back")
    if rule == "n_step_q":
        notes.append("uncorrected for exploring")
    if rule == "q_lambda" and report["cut"]:
        notes.append("A was not greedy, so the earlier traces were cut")
    if rule == "expected_sarsa" and not report["terminal"]:
        epsilon, best, mean = report["epsilon"], term(report["best"]), term(report["mean"])
        notes.append(f"Σ = {number(1 - epsilon)} × best {best} + {number(epsilon)} × mean {mean}")
    if rule == "double_q":
        notes.append(f"a coin chose Q{report['table'] + 1}; the table shows the mean of the two")
    if changed > 1:
        notes.append(f"{counted(changed - 1, 'more update')}{' replayed from memory' * (rule == 'dyna_q')}")
    return notes


def explain_step(run: LearningRun) -> list[Line]:
    if run.held is not None:
        waiting = row(
            "next",
            ("its update needs A', your next key." + " The move before it gave:" * (run.report is not None), "warn"),
        )
        return [*_step(run, run.held), waiting, *(_learning(run, run.report)[1:] if run.report is not None else [])]
    if run.report is None:
        return [
            row("rule", (_rule(run, None), "accent")),
            [],
            row("", ("Press . to take one step and see its numbers.", "dim")),
        ]
    return _step(run, run.report) + _learning(run, run.report)
