"""A backup diagram, drawn downward as in the book: ○ is a state, ● an action and ■ the end of an episode."""

import math
from collections.abc import Sequence

from tdtui.base.text import counted, fitted, number, percent
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.runs.backup import Backup, Branch, Link, backup_of, in_letters
from tdtui.runs.explain import moved
from tdtui.ui.panes.overlay import SIGNS, sign
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line

NARROWEST = 6
WIDEST = 12
"""The columns that a leaf gets."""
NEEDED, ACTION_VALUES = 9, 1
"""How important a row of a fan is."""
Row = list[tuple[int, Line]]
"""Pieces, each with its column."""


def draw_backup(canvas: Canvas, slot: Slot) -> None:
    # What someone's own program read is only inferred, so its diagram has no numbers.
    backup = in_letters(slot.run) if isinstance(slot.run, WatchedRun) else backup_of(slot.run, slot.focus_state)
    middle = canvas.width // 2
    head, foot = _words(canvas, backup)
    room = canvas.height - len(head) - len(foot)
    if len(backup.fan) > 1 or not backup.links:
        fan = _fan(canvas, backup, room - len(_trunk(backup, slot.run.has_actions, 0)))
    else:
        last: list[Line] = [[("● ", "bold"), *_named(branch, "Q")] for branch in backup.fan]
        longest = max(map(canvas.measure, [*_trunk(backup, slot.run.has_actions, room), *last]))
        middle = max(0, min(middle - 5, canvas.width - longest - 1))
        fan = [[(middle, line)] for line in last]
    trunk = _trunk(backup, slot.run.has_actions, room - len(fan))
    rows = [*([(middle, line)] for line in trunk), *fan]
    if backup.links and slot.run.has_actions and middle + canvas.measure(trunk[0]) > canvas.width:
        state, action, *_ = backup.links[0]
        rows[0] = [(max(0, middle - canvas.measure(state) - 1), [(f"{state} ", ""), ("● ", "bold"), (action, "")])]
    if backup.fan and backup.joined_by:
        rows[len(trunk) - 1].append(
            (max(0, middle - canvas.measure(backup.joined_by) - 1), [(backup.joined_by, "accent")])
        )
    gap: list[Row] = [[]] if room >= len(rows) + 2 else []
    rows = [*(_centred(canvas, line) for line in head), *gap, *rows, *gap, *(_centred(canvas, line) for line in foot)]
    for y, row in enumerate(rows, max(0, (canvas.height - max(len(rows), 14)) // 2)):
        for x, line in row:
            canvas.line(x, y, line)


def _centred(canvas: Canvas, line: Line) -> Row:
    return [(max(0, (canvas.width - canvas.measure(line)) // 2), line)]


def _words(canvas: Canvas, backup: Backup) -> tuple[list[Line], list[Line]]:
    """What stands above the diagram, and below it."""
    head: list[Line] = []
    if backup.entry:
        name, change = (f"{backup.entry} ", "dim"), (moved(backup.old, backup.new), "key")
        head = [[name, change]] if canvas.measure([name, change]) <= canvas.width else [[change]]
    target: Line = [] if math.isnan(backup.target) else [("target ", "dim"), (number(backup.target), "bold")]
    note: Line = [(backup.note, "dim")] if backup.note else []
    both = [*target, ("  ", ""), *note]
    if target and note and canvas.measure(both) <= canvas.width:
        return head, [both]
    return head, [line for line in (target, *canvas.wrap(note, canvas.width - 1)) if line]


def _named(branch: Branch, table: str) -> Line:
    value: Line = [] if branch.value is None else [(f" {table} = ", "dim"), (number(branch.value), "source")]
    return [(branch.name, ""), *value]


def _trunk(backup: Backup, from_action: bool, room: int) -> list[Line]:
    """The steps that were taken, and the state that they led to. Those in the middle give way until it fits."""
    links = list(backup.links)
    while True:
        rows = [row for link in links for row in _link(link)]
        if links and from_action:
            rows[:2] = [[("● ", "bold"), (f"{links[0].state}, {links[0].action}", "")]]
        if (tip := backup.tip) is None:
            rows.append([("┊", "dim")])
        else:
            rows.append(
                [("■ ", "bold"), ("end" if tip.name in ("", "end") else f"{tip.name} end", "")]
                if tip.ends
                else [("○ ", "bold")]
            )
            rows[-1] += [] if tip.ends else _named(tip, "V")
        if len(rows) <= room or len(links) <= 2:
            break
        at = next((place for place, link in enumerate(links) if link.skipped), (len(links) - 1) // 2)
        at -= at >= len(links) - 2 or 2 * at >= len(links) - 1
        gone = links.pop(at + 1)
        links[at] = links[at]._replace(skipped=links[at].skipped + gone.skipped + 1)
    if len(rows) > room > 0:
        # The state and the action that it ends on matter least.
        spare = [at for at, row in enumerate(rows[1:-1], 1) if row[0][0] in ("○ ", "● ")][::-1][: len(rows) - room]
        rows = [row for at, row in enumerate(rows) if at not in spare]
    return rows


def _link(link: Link) -> list[Line]:
    rows: list[Line] = [
        [("○ ", "bold"), (link.state, ""), (" ─● rest" if link.forks else "", "dim")],
        [("● ", "bold"), (link.action, "")],
    ]
    rows.append([("│ ", "dim"), (link.reward, "accent")])
    if link.skipped:
        rows.append([("┊ ", "dim"), (f"{link.skipped:,} more" if link.skipped > 0 else "", "dim")])
    return rows


def _fitting(branches: Sequence[Branch], most: int) -> list[Branch]:
    """Those that count for most, in their own order."""
    order = sorted(
        range(len(branches)),
        key=lambda at: (not branches[at].used, -(branches[at].chance or 0), -(branches[at].value or 0)),
    )
    return [branches[at] for at in sorted(order[: max(1, most)])]


def _fan(canvas: Canvas, backup: Backup, room: int) -> list[Row]:
    """The actions side by side, and under them as many of their outcomes as there is room for."""
    lettered = all(branch.value is None for branch in backup.fan)
    most = canvas.width // (3 if lettered else NARROWEST)
    actions = _fitting(backup.fan, most)
    if sum(max(1, len(each.outcomes)) for each in actions) > most:
        first = _fitting(actions, 1)[0]
        actions = _fitting(actions, most - min(len(first.outcomes), max(1, most * 3 // 4)) + 1)
        outcomes = _fitting(first.outcomes, most - len(actions) + 1)
        actions = [each._replace(outcomes=outcomes if each is first else ()) for each in actions]
        lacking = len(first.outcomes) - len(outcomes)
    else:
        lacking = 0
    leaves = sum(max(1, len(each.outcomes)) for each in actions)
    wide = min(canvas.width // leaves, 5 if lettered else WIDEST)
    x, middles, below = (canvas.width - leaves * wide + wide + 1) // 2, [], []
    for action in actions:
        columns = [x + place * wide for place in range(max(1, len(action.outcomes)))]
        middles.append((columns[0] + columns[-1]) // 2)
        below.append(columns[: len(action.outcomes)])
        x = columns[-1] + wide
    placed = [pair for each, xs in zip(actions, below, strict=True) for pair in zip(xs, each.outcomes, strict=True)]
    rows = [(NEEDED, [_fork(canvas.width // 2, middles)])]
    rows += _labels(canvas, list(zip(middles, actions, strict=True)), wide, "●")
    if placed:
        rows.append((NEEDED, [_fork(middle, xs) for middle, xs in zip(middles, below, strict=True) if xs]))
        rows += _labels(canvas, placed, wide, "○")
    hidden = {"action": len(backup.fan) - len(actions), "outcome": lacking}
    if more := " and ".join(counted(count, f"more {what}") for what, count in hidden.items() if count):
        rows.append((NEEDED, _centred(canvas, [(more, "dim")])))
    while len(rows) > room and (least := min(rows, key=lambda row: row[0]))[0] < NEEDED:
        at = rows.index(least)
        if rows.pop(at)[0] == ACTION_VALUES:
            # There is room for these under the actions whose outcomes are not drawn.
            rows[at][1].extend(piece for piece, xs in zip(least[1], below, strict=True) if not xs)
    return [row for _, row in rows]


def _fork(stem: int, columns: Sequence[int]) -> tuple[int, Line]:
    """A line that joins `stem` above it to `columns` below."""
    left, right = min(stem, columns[0]), max(stem, columns[-1])
    joints = {(True, True): "├┼┤", (True, False): "└┴┘", (False, True): "┌┬┐", (False, False): "───"}
    chars = (joints[x == stem, x in columns][(x > left) + (x == right)] for x in range(left, right + 1))
    return left, [("│" if left == right else "".join(chars), "dim")]


def _labels(canvas: Canvas, placed: Sequence[tuple[int, Branch]], wide: int, node: str) -> list[tuple[int, Row]]:
    """The rows of chances, rewards, nodes, names and values that have anything to say, each with its importance."""
    chances, are_leaves = {branch.chance for _, branch in placed}, not any(branch.outcomes for _, branch in placed)
    columns = []
    for x, (name, value, chance, used, reward, ends, _) in placed:
        ink = "bold" if used else "dim"
        name = sign(name) if name in SIGNS and any(len(each.name) >= wide for _, each in placed) else name
        texts = [
            ("" if chance is None or chances == {1} else percent(round(chance, 2) or chance), "dim"),
            ("" if reward is None else f"R={min(number(reward), fitted(reward, wide - 3), key=len)}", "accent"),
            ("■" if ends else node, ink),
            (name if canvas.measure(name) < wide else f"{name[: wide - 2]}.", "" if used else ink),
            ("" if value is None else fitted(value, min(wide - 1, 6)), "source" if used and are_leaves else ink),
        ]
        columns.append([(x - canvas.measure(text) // 2, [(text, each)]) for text, each in texts])
    importance = (
        0 if len(chances) == 1 else 5,
        4,
        NEEDED,
        2 if node == "○" else 3,
        NEEDED if are_leaves else ACTION_VALUES,
    )
    rows = zip(importance, zip(*columns, strict=True), strict=True)
    return [(need, list(row)) for need, row in rows if any(line[0][0] for _, line in row)]
