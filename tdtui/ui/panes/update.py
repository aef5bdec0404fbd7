"""The last update in words and numbers. It formats the engine's record and recomputes nothing."""

from tdtui.base.text import counted, number
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.runs.explain import explain_step, happenings, row, term
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.playback import Playback
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line

MOST_TERMS = 12


def explain(slot: Slot, canvas: Canvas) -> list[Line]:
    run = slot.run
    if slot.playback:
        return _moves(slot.playback, canvas.height)
    if isinstance(run, PlanningRun):
        return _sweep(run, slot.focus_state, canvas.height)
    assert isinstance(run, LearningRun)
    return run.account() if isinstance(run, WatchedRun) else explain_step(run)


def _moves(playback: Playback, height: int) -> list[Line]:
    world, first = playback.world, max(0, len(playback.moves) - height)
    lines = [
        row(
            f"{count:>5}",
            (f"{world.label(move.state)}  ", "dim"),
            (f"{world.action_name(move.state, move.action):<11}", "bold"),
            (f"reward {number(move.reward)}  ", ""),
            (", ".join(happenings(move.cause)), "warn"),
        )
        for count, move in enumerate(playback.moves[first:], first + 1)
    ]
    return lines or [row("", (f"Starting from {world.label(playback.start)}", "dim"))]


def _sweep(run: PlanningRun, state: int, most: int) -> list[Line]:
    world, sweep = run.world, run.sweep
    combine = "max over a of" if sweep.chances is None else "Σ π(a|s) ×"
    rule = row("rule", (f"V(s) ⇐ {combine} Σ p [r + γ V(s')], for every s", "accent"))
    if sweep.q is None or sweep.before is None:
        return [rule, [], row("", ("No sweep yet. The cursor picks the state to explain.", "dim"))]
    news = f"; policy improved in {counted(sweep.switched, 'state')}" if sweep.switched > 0 else ""
    largest = f"largest change {number(sweep.change, 3)}"
    lines = [row("sweep", (largest, ""), (f"{news}; settled" if run.finished else news, "warn")), rule]
    if world.terminal[state]:
        return [*lines, row("", (f"Nothing is decided in {world.label(state)}.", "dim"))]
    q, tables, before, actions = sweep.q[state], world.tables, sweep.before, world.offered(state)
    if sweep.chances is None:
        combined = f"max({_some([number(q[action]) for action in actions], ', ')})"
    else:
        chances = sweep.chances[state]
        actions = [action for action in actions if chances[action]]
        combined = _some([f"{number(chances[action], 3)}×{term(q[action])}" for action in actions], " + ")
    change = f"{number(before[state])} ⇒ {number(sweep.v[state])}"
    lines.append(row("result", (f"V[{world.label(state)}] ", "dim"), (change, "key"), (f" = {combined}", "")))

    def backup(outcome: int) -> str:
        ahead = (
            "" if tables.terminal[outcome] else f" + {number(sweep.gamma)}×{term(before[tables.next_state[outcome]])}"
        )
        return f"{number(tables.probability[outcome], 3)} [{number(tables.reward[outcome])}{ahead}]"

    for action in sorted(actions, key=lambda each: -q[each])[:most]:
        terms = _some([backup(each) for each in tables.outcomes(state, action)[: MOST_TERMS + 1]], " + ")
        name = world.action_name(state, action)
        lines.append(row("", (f"{name} ", "dim"), (number(q[action]), "bold"), (f" = {terms}", "dim")))
    return lines


def _some(terms: list[str], joint: str) -> str:
    return joint.join([*terms[:MOST_TERMS], "…"] if len(terms) > MOST_TERMS else terms)


def draw_update(canvas: Canvas, slot: Slot) -> None:
    y = 0
    lines = explain(slot, canvas)
    spare = canvas.height - min(len(lines), 6)
    for line in lines:
        if canvas.measure(line) < canvas.width:
            canvas.line(1, y, line)
        elif spare > 0 and len(wrapped := canvas.wrap(line[1:], canvas.width - 8)) > 1:
            canvas.line(1, y, line[:1])
            canvas.line(8, y, wrapped[0])
            y, spare = y + 1, spare - 1
            canvas.line(8, y, [span for rest in wrapped[1:] for span in rest])
        else:
            canvas.line(1, y, line[1:])
        y += 1
