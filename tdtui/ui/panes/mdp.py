"""A world of named states: the states, and under them the actions and outcomes of the one in focus."""

import numpy as np

from tdtui.base.text import counted, fitted, number, percent
from tdtui.runs.planning_run import PlanningRun
from tdtui.ui.panes.overlay import Overlay
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.worlds.world import World

LONGEST_NAME = 18
MOST_TILES = 60
MOST_OUTCOMES = 12


def draw_mdp(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    world = slot.run.world
    few = world.n_states <= MOST_TILES
    upper = canvas.blank(canvas.rect._replace(height=max(4, canvas.height * 3 // 5 + (-1 if few else 1))))
    used = few and _tiles(upper, slot, detailed)
    used = used or _bars(upper, slot)
    canvas.paste(upper, 0, 0)
    top = used + (canvas.height - used > 5)
    lower = canvas.blank(canvas.rect._replace(height=canvas.height - top))
    _actions(lower, slot, detailed)
    canvas.paste(lower, 0, top)
    if slot.agent is not None:
        canvas.urgent.append(Rect(0, 0, canvas.width, used))


def _tiles(canvas: Canvas, slot: Slot, detailed: bool) -> int:
    """Each state as a tile with its name and what the overlay shows. Returns the rows used, or 0 if too many."""
    world, states = slot.run.world, range(slot.run.world.n_states)
    overlay = Overlay(slot, states, detailed)
    longest = max(canvas.measure(name) for name in (*map(world.label, states), *world.actions[:20]))
    least = max(8, min(longest, LONGEST_NAME) + 3)
    rows = -(-len(states) // max(1, (canvas.width - 1) // least))
    columns = -(-len(states) // rows)
    tall = min(3, (canvas.height - 1) // rows)
    if not tall:
        return 0
    wide, gap = min((canvas.width - 1) // columns, 24), int(canvas.height >= rows * 4 + 1)
    for state in states:
        row, column = divmod(state, columns)
        tile = Rect((canvas.width + 1 - wide * columns) // 2 + column * wide, row * (tall + gap), wide - 1, tall)
        ink = "agent" if state == slot.agent else overlay.ink(state, "bar")
        ink = "cursor" if state == slot.cursor else ink
        if world.terminal[state]:
            facts = ["", "end"]
        else:
            value = overlay.value(state, 6)
            facts = [value, overlay.greedy_name(state)]
        name = overlay.mark(state) + world.label(state)
        lines = [name, *facts] if tall == 3 else [name, " ".join(facts).strip()] if tall == 2 else [name]
        canvas.fill(tile, ink)
        for y, text in enumerate(lines, tile.y):
            x = tile.x + max(0, (tile.width - canvas.measure(text)) // 2)
            canvas.put(x, y, text, f"{ink} bold" if y == tile.y else ink, tile.x + tile.width)
        overlay.enclose(canvas, tile, state)
    used = rows * (tall + gap)
    canvas.centre(used, overlay.legend(canvas, Rect(0, 0, wide, 1)))
    return used + 1


def _bars(canvas: Canvas, slot: Slot) -> int:
    """Too many states for tiles: a bar for each, two to a column if need be, in the order of their numbers."""
    world, left = slot.run.world, 7
    columns, rows = canvas.width - left - 1, canvas.height - 2
    split = 2 if world.n_states > columns and not canvas.look.ascii else 1
    stride = -(-world.n_states // (columns * split))
    states = range(0, world.n_states, stride)
    wide = max(1, columns // len(states))
    used = -(-len(states) // split) * wide
    left += (columns - used) // 2
    overlay = Overlay(slot, states, False, "values" if slot.overlay == "plain" else "")
    data = overlay.data
    heights, what = data.values, data.meaning
    if data.name == "policy" and data.arrows is not None and all(name.isdigit() for name in world.actions):
        heights, what = np.array(world.actions, np.float64)[data.arrows.argmax(1)], "greedy action"
    if data.shown.any():
        low, high = min(0.0, heights[data.shown].min()), heights[data.shown].max()
        shares = np.where(data.shown, (heights - low) / (high - low or 1), 0).tolist()
        for place in range(0, len(states), split):
            bar, ink = Rect(left + place // split * wide, 0, wide, rows), "series0"
            canvas.bar(bar, shares[place : place + split], "bad" if data.wrong[place : place + split].any() else ink)
        for y, end in ((0, high), (rows - 1, low)):
            canvas.put(left - 7, y, min(number(end), fitted(end, 5), key=len).rjust(6), "dim")
    else:
        canvas.message(overlay.missing or f"{counted(world.n_states, 'state')}; nothing to show yet.")
    at, last = left + slot.focus_state // stride // split * wide, world.label(states[-1])
    for x, name in ((left, world.label(0)), (left + used - canvas.measure(last), last)):
        if not x - 1 <= at <= x + canvas.measure(name):
            canvas.put(x, rows, name, "dim")
    canvas.centre(rows + 1, f"{what} by state" if stride == 1 else f"{what}, 1 state in {stride:,}", "dim")
    canvas.put(at, rows, *(("@", "agent") if slot.focus_state == slot.agent else ("▲", "cursor")))
    return canvas.height


def _actions(canvas: Canvas, slot: Slot, detailed: bool) -> None:
    world, state = slot.run.world, slot.focus_state
    name: Line = [(" In ", "dim"), (world.label(state), "bold")]
    if world.terminal[state]:
        canvas.line(0, 0, [*name, (" the episode has ended.", "dim")])
        return
    data, offered = Overlay(slot, [state], False, "policy").data, world.offered(state)
    q = None if data.q is None else data.q[0]
    if detailed and isinstance(slot.run, PlanningRun) and slot.run.sweep.q is not None:
        q = slot.run.sweep.q[state].round(10)  # As in the update pane: those that the last sweep chose among.
    offered = [action for action in offered if q is None or q[action] > -np.inf]
    room = max(1, canvas.height - 1)
    shown = (sorted(offered, key=lambda action: -q[action]) if q is not None and len(offered) > room else offered)[
        :room
    ]
    some = f" ({len(shown)} of {counted(len(offered), 'action')})" if len(shown) < len(offered) else ""
    key = "chance ⇒ state (reward)" if q is None else "value, chance ⇒ state (reward)"
    key = key if world.exact else "" if q is None else "action values"
    canvas.line(
        0, 0, canvas.first_fitting(canvas.width, [*name, (f"{some}: {key}", "dim")], [*name, (f"{some}:", "dim")])
    )
    names = {action: world.action_name(state, action) for action in shown}
    left = min(LONGEST_NAME, max(map(canvas.measure, names.values()))) + 3
    right = left + (0 if q is None else 7)
    y, spare = 1, room - len(shown)
    for action in shown:
        greedy = q is not None and q[action] == q.max() and (q == q.max()).sum() < max(2, len(offered))
        canvas.put(1, y, ("*" if greedy else " ") + names[action], "good bold" if greedy else "bold", left - 1)
        if q is not None:
            canvas.put(left, y, fitted(q[action], 5).rjust(5), "accent")
        lines = _packed(canvas, _outcomes(world, state, action) if world.exact else [[]], canvas.width - right)
        extra = min(spare, len(lines) - 1)
        for line in [*lines[:extra], [span for rest in lines[extra:] for span in rest]]:
            canvas.line(right, y, line)
            y += 1
        spare -= extra


def _outcomes(world: World, state: int, action: int) -> list[Line]:
    tables = world.tables
    outcomes = tables.outcomes(state, action)
    lines = [
        [
            (f"{percent(tables.probability[each])} ⇒ ", "dim"),
            (world.label(tables.next_state[each]), ""),
            (f" ({number(tables.reward[each], 3)})", "dim"),
        ]
        for each in outcomes[:MOST_OUTCOMES]
    ]
    return [*lines, [(f"and {len(outcomes) - len(lines):,} more", "dim")]] if len(outcomes) > len(lines) else lines


def _packed(canvas: Canvas, pieces: list[Line], width: int) -> list[Line]:
    """Lines that break only between pieces."""
    lines = pieces[:1]
    for piece in pieces[1:]:
        lines[-1] = [*lines[-1], (" ", "")]
        if canvas.measure(lines[-1] + piece) < width:
            lines[-1] += [(" ", ""), *piece]
        else:
            lines.append(piece)
    return lines
