"""The last update in words and numbers. It formats the engine's record and recomputes nothing."""

import math
from typing import Any

from tdtui.base.text import counted, number, term
from tdtui.learning.state import Why
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Cause

Line = list[tuple[str, str]]
"""Pieces of text, each with its emphasis."""
LISTED = 40
_ENDINGS = {"goal": "the goal", "hole": "a hole: the end", "end": "the end"}
_CAUSES = {
    Cause.SLIPPED: "slipped",
    Cause.BLOCKED: "blocked",
    Cause.BLOWN: "blown by the wind",
    Cause.FELL: "fell off the cliff",
}


def digits_apart(old: float, new: float) -> int:
    """Enough, within reason, to show that a value has moved."""
    return next((digits for digits in range(4, 8) if number(old, digits) != number(new, digits)), 4)


def moved(old: float, new: float) -> str:
    digits = digits_apart(old, new)
    return f"{number(old, digits)} ⇒ {number(new, digits)}"


def row(name: str, *spans: tuple[str, str]) -> Line:
    return [(f"{name:<7}", "dim"), *spans]


def happenings(cause: int) -> list[str]:
    return [word for flag, word in _CAUSES.items() if cause & flag]


def equation(run: LearningRun) -> str:
    settings, second = run.settings, run.report is not None and run.report["table"]
    if settings.algorithm.own:
        return settings.algorithm.equation
    tables = {"Q1": "Q2", "Q2": "Q1"} if second else {"Q1": "Q1", "Q2": "Q2"}
    text = settings.algorithm.equation.format(n=settings.n, rho="ρ " if settings.off_policy else "", **tables)
    if settings.off_policy and settings.average == "weighted" and "average" in settings.names():
        return text.replace("α [ρ ", "ρ/Σρ [")
    return text.replace("α", "1/N") if settings.averages else text


def explain_step(run: LearningRun) -> list[Line]:
    report = run.report
    if run.held is not None:
        waiting = "its update needs A', your next move."
        if report is None:
            return [*_step(run, run.held), row("next", (waiting, "warn"))]
        return [
            *_step(run, run.held),
            row("next", (f"{waiting} The one before gave:", "warn")),
            *_learning(run, report),
        ]
    rule = row("rule", (equation(run), "accent"))
    if report is None:
        return [rule, [], row("", ("The next step will show its numbers here.", "dim"))]
    return [*_step(run, report), rule, *_learning(run, report)]


def _reason(run: LearningRun, report: Any) -> str:
    settings = run.settings
    if report["why"] in (Why.DRIVEN, Why.STARTED):
        return "your move" if report["why"] == Why.DRIVEN else "an exploring start"
    if run.has_actions or (settings.off_policy and report["why"] == Why.EXPLORED):
        return settings.exploration.reason(report, settings)
    return f"{'optimal' if settings.off_policy else settings.policy} policy"


def _step(run: LearningRun, report: Any) -> list[Line]:
    world, state, next_state = run.world, int(report["state"]), int(report["next_state"])
    took = row("agent", ("in S = ", "dim"), (world.label(state), "bold"))
    if not world.recording:
        took += [(" took A = ", "dim"), (world.action_name(state, int(report["action"])), "bold")]
        took.append((f" ({_reason(run, report)})", "warn" if report["why"] == Why.EXPLORED else "dim"))
    events = happenings(int(world.tables.cause[report["outcome"]])) if world.exact else []
    if report["terminal"]:
        events.append(_ENDINGS[world.endings[next_state]])
    elif report["timed_out"]:
        stop = "the record stops" if world.recording else "timed out"
        events.append(f"{stop}: still bootstraps" if len(run.changes) else stop)
    did = row("world", ("paid R = ", "dim"), (number(report["reward"]), "bold"), (", led to S' = ", "dim"))
    if report["terminal"] and next_state == state:
        # Some worlds end an episode without moving on.
        did[-1] = (", and the episode ended", "warn")
    else:
        did += [(world.label(next_state), "bold"), (f" ({', '.join(events)})" if events else "", "warn")]
    if run.settings.algorithm.looks_ahead and not report["terminal"] and run.held is None:
        did += [("; A' = ", "dim"), (world.action_name(next_state, int(report["next_action"])), "bold")]
    return [took, did]


def named_entry(run: Run, state: int, column: int, *, twin: object = "") -> str:
    label = run.world.label(state)
    return f"Q{twin}[{label}, {run.world.action_name(state, column)}]" if run.has_actions else f"V[{label}]"


def entry_name(run: LearningRun, entry: int) -> str:
    """In the table that the last step wrote to."""
    twin = run.report["table"] + 1 if run.report is not None and run.settings.algorithm.memory.tables > 1 else ""
    return named_entry(run, *divmod(entry, run.table.shape[1]), twin=twin)


def _learning(run: LearningRun, report: Any) -> list[Line]:
    method, changes = run.settings.algorithm, run.changes
    if method.own:
        return _own_rule(run, report)
    if not len(changes):
        until = method.memory.waits_for.format(n=run.settings.n)
        if report["timed_out"] and run.world.recording:
            return [row("", ("No update: the record stops, so there is no return.", "dim"))]
        if not until:
            return [row("", ("This step changed no entry.", "dim"))]
        so_far = "" if method.replays else f": {counted(int(report['length']), 'step')} so far"
        return [row("", (f"No update until {until}{so_far}.", "dim"))]
    entry, old, target, error, _, _, new = changes[0].tolist()
    error = 0.0 if math.isclose(old, target, rel_tol=1e-12) else error  # Rounding leaves dust.
    kind = "TD error" if method.span != "episode" and not run.settings.batch else "error"
    result = row("result", ("target ", "dim"), (number(target), "bold"), (f"  {kind} ", "dim"), (number(error), "bold"))
    result += [(f"  {entry_name(run, entry)} ", "dim"), (moved(old, new), "key")]
    lines = [row("", (arithmetic(run, report, changes[0]), "")), result]
    if notes := _notes(run, report, len(changes)):
        lines.append(row("", ("; ".join(notes), "dim")))
    return lines + _others(run, changes[1:])


def arithmetic(run: LearningRun, report: Any, change: Any) -> str:
    _, old, target, error, rate, weight, _ = change.tolist()
    earned, discount, estimate, ratio = (float(report[name]) for name in ("earned", "discount", "estimate", "ratio"))
    goal = number(earned) if report["terminal"] else f"{number(earned)} + {number(discount)} × {term(estimate)}"
    plain = earned + discount * estimate
    if not math.isclose(plain, target, rel_tol=1e-9, abs_tol=1e-12):
        # Some targets are more than rewards and one estimate, or belong to another step than this.
        goal = f"{number(ratio)} × ({goal})" if math.isclose(ratio * plain, target) else number(target)
    factor = f" × {number(weight)}" if weight != 1 or "lambda" in run.settings.names() else ""
    if not math.isclose(error, target - old, rel_tol=1e-9, abs_tol=1e-12):
        # A trace passes on the error of another entry.
        return f"{number(old)} + {number(rate)}{factor} × {term(error)}"
    return f"{number(old)} + {number(rate)}{factor} × [{goal} − {term(old)}]"


def _others(run: LearningRun, changes: Any) -> list[Line]:
    traced = "lambda" in run.settings.names()
    return [
        row(
            "",
            (f"{entry_name(run, entry)} ", "dim"),
            (moved(old, new), ""),
            (f"  z = {number(weight, 3)}" if traced else "", "dim"),
        )
        for entry, old, _, _, _, weight, new in changes[:LISTED].tolist()
    ]


def _notes(run: LearningRun, report: Any, changed: int) -> list[str]:
    settings, method = run.settings, run.settings.algorithm
    back = int(report["span"]) if method.memory.waits_for and not method.memory.lasts else 0
    backward = settings.off_policy and run.has_actions
    more = f"{counted(changed - 1, 'more update')}{' replayed from memory' if method.replays else ''}"
    notes = [
        f"importance ratio ρ = {number(report['ratio'])}" if settings.off_policy and not settings.batch else "",
        f"s is {counted(back, 'step')} back" if back > 1 and not backward else "",
        "a terminal state is worth 0" if report["terminal"] and not method.memory.waits_for else "",
        more if changed > 1 else "",
        method.remark(report, settings),
    ]
    return list(filter(None, notes))


def _own_rule(run: LearningRun, report: Any) -> list[Line]:
    """What it changed, beside what the nearest built-in rule would have done."""
    changes, nearest = run.changes, run.settings.algorithm.own.nearest
    entry = int(report["state"] * run.table.shape[1] + report["action"])
    wrote = len(changes) > 0 and changes[0]["entry"] == entry
    new = float(run.table.flat[entry])
    old, others = (changes[0]["old"], changes[1:]) if wrote else (new, changes)
    same = math.isclose(new, report["instead"], rel_tol=1e-9, abs_tol=1e-12) and not len(others)
    mine = row("yours", (f"{entry_name(run, entry)} ", "dim"), (moved(old, new), "key"))
    mine.append((f"  and {counted(len(others), 'other change')}" if len(others) else "", "dim"))
    theirs = row("", (f"{nearest.title} would give ", "dim"), (number(report["instead"]), "bold"))
    return [mine, [*theirs, (": the same", "good") if same else (": not the same", "warn")], *_others(run, others)]
