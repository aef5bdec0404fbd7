"""A method's backup diagram, with the numbers of its last update on it. Before the first, it has the book's letters."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdtui.base.text import counted, number
from tdtui.learning.methods import Aim, Reads
from tdtui.runs.explain import entry_name
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Floats

ENDS_KEPT = 8
"""Of a long episode, this many steps are given from each end."""


class Link(NamedTuple):
    """One step that was really taken."""

    state: str
    action: str
    reward: str
    skipped: int = 0
    """The steps after it that are left out."""
    forks: bool = False
    """Whether the state's other actions count too."""


class Branch(NamedTuple):
    """An action that is looked at, or under a planner's action one of its outcomes."""

    name: str
    value: float | None = None
    chance: float | None = None
    used: bool = True
    reward: float | None = None
    ends: bool = False
    outcomes: Sequence["Branch"] = ()


class Backup(NamedTuple):
    links: Sequence[Link]
    tip: Branch | None
    """The state that the links lead to. None while the method is waiting for more steps."""
    fan: Sequence[Branch] = ()
    """The actions of that state."""
    joined_by: str = ""
    entry: str = ""
    old: float = math.nan
    new: float = math.nan
    target: float = math.nan
    note: str = ""


_JOINED_BY = {Reads.MAX: "max", Reads.MEAN: "mean by π", Reads.OTHER_TABLE: "argmax"}


def backup_of(run: Run, focus: int) -> Backup:
    """`focus` is the state to explain, where a sweep changes them all."""
    if isinstance(run, PlanningRun):
        return _swept(run, focus)
    assert isinstance(run, LearningRun)
    report, method = run.report, run.settings.algorithm
    if report is None or run.settings.batch:
        return in_letters(run)
    if method.own:
        return _by_own_rule(run, report)
    if not len(run.changes):
        until = method.memory.waits_for.format(n=run.settings.n)
        if _has_window(run) and not (report["terminal"] or report["timed_out"]):
            return Backup(_links(run, _window(run, report)), None, note=f"waits until {until}")
        return in_letters(run)._replace(note="this step changed nothing")
    return _learned(run, report)


def in_letters(run: LearningRun) -> Backup:
    method, link = run.settings.algorithm, Link("S", "A", "R")
    if method.span == "episode":
        return Backup([link, Link("S'", "A'", "R", skipped=-1)], Branch("", ends=True), note="one path, to its end")
    links, tip, note = [link], "S'", "one step, then an estimate"
    if _has_window(run) and (n := run.settings.n) > 1:
        links, tip, note = (
            [link._replace(skipped=n - 2), Link("", "", "R", forks=_is_tree(run))],
            "",
            f"{n} steps, then an estimate",
        )
    fan = {Reads.NEXT_STATE: [], Reads.NEXT_ACTION: [Branch("A'")]}.get(method.reads, [Branch("a")] * 3)
    return Backup(links, Branch(tip), fan, _JOINED_BY.get(method.reads, ""), note=note)


def _has_window(run: LearningRun) -> bool:
    memory = run.settings.algorithm.memory
    return bool(memory.waits_for) and not memory.lasts


def _is_tree(run: LearningRun) -> bool:
    """Several steps can be about the optimal policy only by counting the actions that were not taken."""
    method = run.settings.algorithm
    return method.span == "steps" and _has_window(run) and method.converges_to is Aim.OPTIMAL


def _window(run: LearningRun, report: Any) -> list[Any]:
    """The steps that the target spans. After a rewind the memory may not hold them, and then only the last is known."""
    memory, length, span = run.learner.agent.memory, int(report["length"]), int(report["span"])
    steps = memory[np.arange(length - span, length) % len(memory)]
    whole = all(steps[-1][part] == report[part] for part in ("state", "action", "reward"))
    if whole and len(run.changes):
        earned = steps["reward"] @ run.settings.gamma ** np.arange(span)
        first = int(run.changes[0]["entry"]) // run.table.shape[1]
        whole = steps[0]["state"] == first and (_is_tree(run) or math.isclose(earned, report["earned"], abs_tol=1e-9))
    return steps if whole else [report]


def _links(run: LearningRun, steps: Any) -> list[Link]:
    def link(step: Any) -> Link:
        state = int(step["state"])
        action = "" if run.world.recording else run.world.action_name(state, int(step["action"]))
        return Link(run.world.label(state), action, f"R = {number(step['reward'])}", forks=_is_tree(run))

    if len(steps) <= 2 * ENDS_KEPT:
        return [link(step) for step in steps]
    *first, last = map(link, steps[:ENDS_KEPT])
    return [*first, last._replace(skipped=len(steps) - 2 * ENDS_KEPT), *map(link, steps[-ENDS_KEPT:])]


def _learned(run: LearningRun, report: Any) -> Backup:
    world, method = run.world, run.settings.algorithm
    entry, old, target, _, _, _, new = run.changes[0].tolist()
    state, column = divmod(entry, run.table.shape[1])
    steps, more = [report], len(run.changes) - 1
    note = f"and {counted(more, 'more update')}" if more else ""
    # Off-policy control learns from an episode's last step first.
    if _has_window(run) and not (run.settings.off_policy and run.has_actions):
        steps = _window(run, report)
    elif method.replays and (state, column) != (report["state"], report["action"]):
        steps = run.memory[(run.memory["state"] == state) & (run.memory["action"] == column)][:1]
        note = f"a replayed step {note}".strip()
    links, last = _links(run, steps), steps[-1] if method.replays else report
    if len(steps) < report["span"] and state != steps[0]["state"]:
        action = world.action_name(state, column) if run.has_actions else ""
        links.insert(0, Link(world.label(state), action, "", int(report["span"]) - 2))
    next_state = int(last["next_state"])
    tip, fan = _reached(run, last), list[Branch]()
    if method.reads is Reads.NEXT_STATE and not tip.ends:
        tip = tip._replace(value=float(report["estimate"]))
    elif not tip.ends:
        fan = _next_actions(run, report, next_state)
    if method.reads is Reads.OTHER_TABLE and fan:
        note = f"Q{report['table'] + 1} picks, Q{2 - report['table']} judges"
    joined_by = _JOINED_BY.get(method.reads, "")
    return Backup(links, tip, fan, joined_by, entry_name(run, entry), old, new, target, note)


def _reached(run: LearningRun, step: Any) -> Branch:
    ends, state = bool(step["terminal"]), int(step["next_state"])
    return Branch("" if ends and state == step["state"] else run.world.label(state), ends=ends)


def _by_own_rule(run: LearningRun, report: Any) -> Backup:
    entry = int(report["state"] * run.table.shape[1] + report["action"])
    new = float(run.table.flat[entry])
    old = next((change["old"] for change in run.changes if change["entry"] == entry), new)
    tip = _reached(run, report)
    name, note = entry_name(run, entry), "only your rule knows what it read"
    return Backup(_links(run, [report]), tip, entry=name, old=old, new=new, note=note)


def _next_actions(run: LearningRun, report: Any, state: int) -> list[Branch]:
    reads, values = run.settings.algorithm.reads, _row_as_read(run, report, state)
    chosen, actions = int(report["next_action"]), np.flatnonzero(values > -np.inf).tolist()
    if reads is Reads.NEXT_ACTION:
        return [Branch(run.world.action_name(state, chosen), float(report["estimate"]))]
    used = {Reads.MAX: values == values.max(), Reads.OTHER_TABLE: np.arange(len(values)) == chosen}.get(reads)
    return [
        Branch(run.world.action_name(state, action), float(values[action]), used=used is None or bool(used[action]))
        for action in actions
    ]


def _row_as_read(run: LearningRun, report: Any, state: int) -> Floats:
    """A state's action values as they were before the last step's changes."""
    if len(own := run.learner.own_tables):
        return own[1 - report["table"], state]
    values, changes = run.table[state].copy(), run.changes
    for entry, old in changes[changes["entry"] // len(values) == state][["entry", "old"]][::-1].tolist():
        values[entry % len(values)] = old
    return values


def _swept(run: PlanningRun, state: int) -> Backup:
    world, sweep = run.world, run.sweep
    joined_by = _JOINED_BY[run.settings.algorithm.reads]
    if sweep.q is None or sweep.before is None or world.terminal[state]:
        fan = [Branch("a", outcomes=[Branch("s'")] * 2)] * 3
        return Backup([], Branch("s"), fan, joined_by, note="all that could happen")
    tables, q, before = world.tables, sweep.q[state], sweep.before

    def outcome(each: int) -> Branch:
        after, ends = int(tables.next_state[each]), bool(tables.terminal[each])
        value, chance = None if ends else float(before[after]), float(tables.probability[each])
        return Branch(world.label(after), value, chance, True, float(tables.reward[each]), ends)

    fan = []
    for action in world.offered(state):
        chance = None if sweep.chances is None else float(sweep.chances[state, action])
        used = math.isclose(q[action], sweep.v[state], rel_tol=1e-9) if chance is None else chance > 0
        fan.append(Branch(world.action_name(state, action), float(q[action]), chance, used))
        if used or len(fan) <= 12:
            fan[-1] = fan[-1]._replace(outcomes=[outcome(each) for each in tables.outcomes(state, action)[:100]])
    name = world.label(state)
    return Backup([], Branch(name), fan, joined_by, f"V[{name}]", float(before[state]), float(sweep.v[state]))
