"""The last update in words and numbers. It formats the engine's record and recomputes nothing."""

from typing import Any

from tdtui.base.text import counted, number
from tdtui.runs.explain import explain_step, happenings, row, term
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import Playback
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.worlds.world import World


def explain(slot: Slot, canvas: Canvas) -> list[Line]:
    run = slot.run
    if slot.playback:
        return _moves(slot.playback, canvas.height)
    if not isinstance(run, LearningRun):
        return _sweep(slot)
    return explain_step(run)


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


def _sweep(slot: Slot) -> list[Line]:
    run: Any = slot.run
    world: World = run.world
    sweep, state = run.sweep, slot.focus_state
    combine = "max over a of" if sweep.chances is None else "Σ π(a|s) ×"
    rule = row("rule", (f"V(s) ⇐ {combine} Σ p [r + γ V(s')], for every s", "accent"))
    if sweep.q is None:
        return [rule, [], row("", ("No sweep yet. The cursor picks the state to explain.", "dim"))]
    news = f"; policy improved in {counted(sweep.switched, 'state')}" if sweep.switched > 0 else ""
    lines = [
        row(
            "sweep",
            (f"largest change {number(sweep.change, 3)}", ""),
            (f"{news}; settled" if run.finished else news, "warn"),
        ),
        rule,
    ]
    if world.terminal[state]:
        return [*lines, row("", (f"Nothing is decided in {world.label(state)}.", "dim"))]
    q, dynamics = sweep.q[state, : world.choices(state)], world.tables
    if sweep.chances is None:
        combined = f"max({', '.join(map(number, q))})"
    else:
        combined = " + ".join(f"{number(p, 3)}×{term(v)}" for p, v in zip(sweep.chances[state], q, strict=False) if p)
    change = f"{number(sweep.before[state])} ⇒ {number(sweep.v[state])}"
    lines.append(row("result", (f"V[{world.label(state)}] ", "dim"), (change, "key"), (f" = {combined}", "")))
    for action in sorted(range(len(q)), key=lambda each: -q[each]):
        terms = [
            f"{number(dynamics.probability[each], 3)} [{number(dynamics.reward[each])}"
            + (
                "]"
                if dynamics.terminal[each]
                else f" + {number(sweep.gamma)}×{term(sweep.before[dynamics.next_state[each]])}]"
            )
            for each in dynamics.outcomes(state, action)[:12]
        ]
        name = world.action_name(state, action)
        lines.append(row("", (f"{name} ", "dim"), (number(q[action]), "bold"), (f" = {' + '.join(terms)}", "dim")))
    return lines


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
