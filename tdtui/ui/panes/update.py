"""The last update in words and numbers. It formats the engine's record and recomputes nothing."""

from tdtui.base.text import number
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.runs.explain import explain_step, happenings, named_entry, row
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.playback import Playback
from tdtui.ui.panes.bellman import worked_sweep
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line

ESSENTIAL = 5
"""The lines that tell of the step and its first update."""
ROOMY = 3
"""With so many rows to spare, the update is put in its context."""


def explain(slot: Slot, canvas: Canvas) -> list[Line]:
    run = slot.run
    if slot.playback:
        return _moves(slot.playback, canvas.height)
    if isinstance(run, PlanningRun):
        return worked_sweep(canvas, run, slot.focus_state)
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


def _context(slot: Slot) -> list[Line]:
    """Where the updated entry is heading, and the updates before this one."""
    run, truth = slot.run, slot.facts.truth
    if slot.playback or isinstance(run, WatchedRun) or not isinstance(run, LearningRun):
        return []
    lines = []
    if truth and len(run.changes) and truth.counted[entry := divmod(int(run.changes[0]["entry"]), run.table.shape[1])]:
        name, value = named_entry(run, *entry), number(float(truth.table[entry]))
        lines.append(row("exact", (f"{name} = ", "dim"), (value, "bold"), (f" ({truth.name})", "dim")))
    return lines + [row("" if place else "before", *line) for place, line in enumerate(slot.earlier_updates())]


def draw_update(canvas: Canvas, slot: Slot) -> None:
    lines, width = explain(slot, canvas), canvas.width - 2

    def labelled(line: Line) -> list[Line]:
        if canvas.measure(line) <= width:
            return [line]
        first, *rest = canvas.wrap(line[1:], width - len(line[0][0]))
        return [[line[0], *first], *(row("", *each) for each in rest)]

    def bare(line: Line) -> list[Line]:
        return [line] if canvas.measure(line) <= width else canvas.wrap(line[1:], width)

    # Where it is too long, the labels go first, and then the rule in letters.
    worked = [line for line in lines if not line or line[0][0].strip() != "rule"]
    for kept, fit in ((lines, labelled), (lines, bare), (worked, bare)):
        if sum(len(fit(line)) for line in kept[: ESSENTIAL - len(lines) + len(kept)]) <= canvas.height:
            break
    y = 0
    for line in kept:
        for each in next((rows for rows in (fit(line), bare(line)) if y + len(rows) <= canvas.height), ()):
            canvas.line(1, y, each)
            y += 1
    if canvas.height - y >= ROOMY:
        context = [each for line in _context(slot) for each in labelled(line)]
        for place, line in zip(range(y + 1, canvas.height), context, strict=False):
            canvas.line(1, place, line)
