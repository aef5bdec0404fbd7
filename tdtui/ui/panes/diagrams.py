"""Pictures of the worlds that are not grids."""

from collections import Counter

import numpy as np
from rich.text import Text

from tdtui.base.text import brief, fitted, number
from tdtui.runs.learning_run import LearningRun
from tdtui.ui.panes.overlay import Overlay
from tdtui.ui.panes.trip import draw_trip
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect


def walk(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    """The states in a row, each under a bar as high as its estimate, with the exact value marked."""
    world, truth = slot.run.world, slot.facts.truth
    assert world.grid is not None
    count = world.n_states
    wide = max(1, min(canvas.width // count, 14))
    x0, rows = (canvas.width - wide * count) // 2, canvas.height - 4
    overlay = Overlay(slot, range(count), detailed)
    estimates = slot.run.v
    exact = np.full(count, np.nan) if truth is None else truth.table.max(1)
    pays = [world.grid.tile(world.grid.cell(end)).reward for end in (0, count - 1)]
    everything = np.concatenate([estimates, exact[np.isfinite(exact)], pays, [0]])
    low, span = everything.min(), float(np.ptp(everything)) or 1.0
    for state in range(count):
        x, is_end = x0 + state * wide, state in (0, count - 1)
        box = Rect(x, rows + 1, max(1, wide - 1), 1)
        if is_end:
            paid = pays[state > 0]
            text, ink = f"{paid:+g}" if paid else "0", "goal" if paid > 0 else "hazard"
        else:
            text, ink = (
                world.label(state) + (overlay.arrows(state, 1) if wide > 2 else ""),
                overlay.marks.get(state, "bar"),
            )
            height = (estimates[state] - low) / span * rows
            canvas.bar(box._replace(y=0, height=rows), (estimates[state] - low) / span, "series0")
            if np.isfinite(exact[state]) and rows > 0:
                row = min(rows - 1, int((exact[state] - low) / span * rows))
                canvas.put(x + (box.width - 1) // 2, rows - 1 - row, "◆", "key" if height < row + 0.9 else "brand")
            if wide > 3:
                value = (
                    overlay.value(state, wide - 1)
                    if slot.overlay != "values"
                    else fitted(estimates[state], min(5, wide - 1))
                )
                canvas.put(x + (box.width - len(value)) // 2, rows, value, "dim")
        canvas.fill(box, ink := "cursor" if state == slot.cursor else ink)
        canvas.put(x + max(-1 if state == 0 else 0, (box.width - len(text)) // 2), rows + 1, text, ink)
        overlay.enclose(canvas, box, state)
        if state == slot.agent:
            canvas.put(x + (box.width - 1) // 2, rows + 2, "@", "agent")
            canvas.urgent.append(Rect(x, rows + 2, wide, 1))
    scale = f"  from {number(low, 2)} to {number(low + span, 2)}"
    legend = [("█ ", "series0"), ("estimate  ", "dim"), ("◆ ", "key"), ("exact", "dim")]
    canvas.centre(canvas.height - 1, canvas.first_fitting(canvas.width, [*legend, (scale, "dim")], legend))


def bias(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    run = slot.run
    q = run.q if run.has_actions or run.ready else np.zeros((3, 10))

    def node(state: int, name: str) -> Line:
        ink = "cursor" if state == slot.cursor else "agent" if state == slot.agent else "bar bold"
        opening, closing = canvas.look.brackets(ink) or (" ", " ")
        return [(f"{opening}{'@' if state == slot.agent else ' '}{name} {closing}", ink)]

    dashes = "─" * max(1, min(8, (canvas.width - 34) // 6))
    left, right = [(f"◀{dashes * 2}", "dim")], [(f"{dashes * 2}▶", "dim")]
    end: Line = [(" end ", "wall")]
    lines: list[Line] = [
        [*end, *left, *node(1, "B"), *left, *node(0, "A"), *right, *end],
        [],
        [("A, left to B: ", "dim"), (f"{q[0, 0]:+.3f}", "key" if q[0, 0] > q[0, 1] else ""), ("  pays 0", "dim")],
        [("A, right:     ", "dim"), (f"{q[0, 1]:+.3f}", "key" if q[0, 1] > q[0, 0] else ""), ("  pays 0", "dim")],
        [("B's ten pay -0.1 on average:", "dim")],
        *(
            [(f"{value:+6.2f}", "key" if value == q[1].max() else "") for value in half]
            for half in (q[1, :5], q[1, 5:])
        ),
    ]
    if run.visits is not None and run.has_actions:
        lines.append([(f"left {brief(run.visits[0, 0])} times, right {brief(run.visits[0, 1])}", "dim")])
    for y, line in _spread(canvas, lines):
        canvas.centre(y, line)


def recorded(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    """One recorded episode as its predicted totals; several as a list beside the estimates."""
    run, world = slot.run, slot.run.world
    assert isinstance(run, LearningRun)
    if len(world.recording) == 1:
        draw_trip(canvas, run)
        return
    lines: list[Line] = [[("recorded episodes", "dim")]]
    seen = Counter(world.recording[: run.episodes])
    for episode, count in Counter(world.recording).items():
        text = ", ".join(
            f"{world.label(state)}, {'…' if reward is None else number(reward)}" for state, reward in episode
        )
        lines.append([(f"{text:<14}", ""), (f"seen {seen[episode]} of {count}", "dim")])
    lines.append([])
    for state in range(world.n_states - 1):
        lines.append([(f"V({world.label(state)}) = ", "dim"), (number(run.table[state, 0]), "key")])
    x = max(0, (canvas.width - max(map(canvas.measure, lines))) // 2)
    for y, line in _spread(canvas, lines):
        canvas.line(x, y, line)


def _spread(canvas: Canvas, lines: list[Line]) -> list[tuple[int, Line]]:
    """Each line's row: in the middle of the pane, and double spaced where there is room."""
    spacing = 2 if canvas.height >= 2 * len(lines) else 1
    top = max(0, (canvas.height - spacing * (len(lines) - 1) - 1) // 2)
    return [(top + spacing * place, line) for place, line in enumerate(lines)]


def ansi(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    """The environment's own drawing. Its colours become emphasis, and nothing else in it reaches the terminal."""
    if slot.rendering is None:
        canvas.message(
            f"State {slot.run.world.label(slot.focus_state)}. The environment can only draw its latest step."
        )
        return
    lines = Text.from_ansi(slot.rendering).split("\n")[: canvas.height]
    x, top = max(0, (canvas.width - max(line.cell_len for line in lines)) // 2), (canvas.height - len(lines)) // 2
    for y, line in enumerate(lines, top):
        line.expand_tabs(8)
        canvas.put(x, y, line.plain)
        for start, end, style in line.spans:
            ink = "agent" if " on " in f" {style}" or "reverse" in str(style) else "key"
            canvas.put(x + canvas.measure(line.plain[:start]), y, line.plain[start:end], ink)
