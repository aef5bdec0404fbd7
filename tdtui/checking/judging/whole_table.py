"""Mistakes that show in a table as a whole, and in no one update."""

import ast
import re

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.reading import FEWEST, PLENTY, Reading
from tdtui.checking.judging.trail import Trail
from tdtui.checking.record import Place, suggests
from tdtui.checking.watching.shadow import LARGE_ARRAY
from tdtui.worlds.dynamics import Ints

STALE = "The episode's first update goes to the state where the last one ended: what reset returns is not kept."


def unfit_table(reading: Reading) -> bool:
    """Whether the table itself cannot hold what is learned."""
    trail, name = reading.trail, reading.trail.table.name
    if trail.table.shared_rows and trail.edits:
        cause = (
            f"Every row of {name} is the same list, as [[0] * n] * m or dict.fromkeys makes, so all states share it."
        )
        numbers = f"One update changed {len(trail.edits[0].write.changes):,} entries."
        reading.mistakes.append(trail.finding_at(0, "rows that are one list", cause, numbers))
        return True
    words = {word for place in trail.writers for word in place.words}
    rates = [
        *trail.variables.declared("alpha"),
        *trail.variables.declared("gamma"),
        *trail.variables.where(words.__contains__),
    ]
    products = (node for node in trail.terms if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult))
    factors = (getattr(node.left, "value", None) for node in products)
    literals = [("a factor of", factor) for factor in factors if isinstance(factor, float)]
    fractions = [each for each in [(rate.name, rate.first) for rate in rates] + literals if 0 < each[1] < 1]
    paid = np.flatnonzero(trail.updated & (trail.reward != 0))
    if trail.table.dtype.kind in "iu" and fractions and len(paid) and trail.writers:
        factor, alpha = fractions[0]
        step = paid[np.argmax(alpha * trail.reward[paid] % 1 != 0)]
        kept = trail.values(trail.row[[step]], np.searchsorted(trail.edit_step, step, "right"))[0, trail.column[step]]
        cause = f"{name} holds integers ({trail.table.dtype}), so every update loses its fraction. Make it of floats."
        given = f"a reward of {number(trail.reward[step])}, with {factor} {number(alpha)}"
        numbers = f"After {given}, {trail.taken(step)} is {number(kept)}."
        place = next((place for place in trail.steps[step].lines if place in trail.writers), None)
        reading.mistakes.append(trail.finding("an integer table", cause, numbers, step, place))
        return True
    return False


def indexes_by_a_tuple(reading: Reading) -> bool:
    """Whether it writes `Q[state, action]` for a state of several parts, each of which numpy then takes for a row."""
    trail = reading.trail
    writes = [write for write in trail.table.writes if write.place and write.place.says(r"^[\w.]+\[\w+, *\w+\]")]
    states = [set(trail.record.steps[write.step].state or ()) for write in writes]
    rows = [{change.address[0] for change in write.changes} for write in writes]
    if not isinstance(trail.table.first, np.ndarray) or sum(len(each) > 1 for each in rows) < FEWEST:
        return False
    if not all(map(set.issubset, rows, states)):
        return False
    cause = "The state is a tuple, and numpy takes each of its parts for a row. Index by [state][action]."
    numbers = f"One update changed {len(writes[0].changes):,} entries."
    reading.mistakes.append(
        trail.finding("the wrong entry", cause, numbers, writes[0].step - trail.first_step, writes[0].place)
    )
    return True


def made_anew(reading: Reading) -> bool:
    """Whether each episode begins with a new table, and is not meant as a run of its own."""
    trail, table = reading.trail, reading.trail.table
    lives = [
        trail.record.steps[each.since : each.until]
        for each in trail.record.tables
        if each.name == table.name and each.until and each.writes and np.array_equal(each.first, table.first)  # type: ignore[arg-type]
    ]
    ends = [life[-1].terminal or life[-1].truncated or not trail.record.tells_ends for life in lives]
    single = [life[0].episode == life[-1].episode and end for life, end in zip(lives, ends, strict=True)]
    # Lives that are all of one length are runs of a task with no end.
    if len(lives) < 3 or len(set(map(len, lives))) == 1 or not all(single) or not suggests(table.name, "table"):
        return False
    between = lives[0][-1].lines
    place = next((each for each in between if each.says(rf"\b{re.escape(table.name)}\s*=[^=]")), None)
    if place is None or any(each.says(r"\bfor .*(run|seed|trial|repe|exper)") for each in between):
        return False
    if any(place in step.lines for life in lives for step in life[:-1]):
        return False  # It is one state's row, made at each step.
    cause = f"{table.name} is made anew for each episode, so all that was learned is lost. Make it before the loop."
    reading.mistakes.append(trail.finding("table made anew", cause, "", len(trail.steps), place))
    return True


def stays_in_one_row(reading: Reading) -> bool:
    """Where observations are put in bins, the right row is not known, but it cannot always be the same."""
    trail = reading.trail
    within = np.flatnonzero(np.diff(trail.episode[trail.edit_step]) == 0)
    if not trail.layout.groups or len(within) < 10 * PLENTY or np.diff(trail.edit_row)[within].any():
        return False
    if not trail.terminal.any():
        return False  # An agent that has yet to find its way may never have left its first bin.
    cause = (
        "All of an episode's updates go to one state, whatever is observed: the state is never set to the next state, "
        "or every observation falls in one bin."
    )
    reading.mistakes.append(trail.finding_at(within[1], "state never advanced", cause))
    return True


def notes_one_state(reading: Reading) -> bool:
    """Whether steps are written down under the wrong state, to be learned from later."""
    trail, steps = reading.trail, reading.trail.steps
    if len(set(trail.edit_entry)) > len({(step.noted_as, step.action) for step in steps}):
        return False  # What it notes is something else, such as the number of the run.
    strays = [at for at, step in enumerate(steps) if step.state and step.noted_as not in (None, step.state)]
    left_over = (steps[at].noted_as in (steps[at - 1].state, steps[at - 1].next_state) for at in strays)
    if len(strays) >= FEWEST and (trail.start[strays] == strays).all() and all(left_over):
        cause = "The episode's first step is noted under a state of the last one: what reset returns is not kept."
        reading.mistakes.append(trail.finding("state stale after reset", cause, "", strays[0], None))
        return True
    firsts = [steps[start].state for start in trail.start.tolist()]
    moved = [at for at, first in enumerate(firsts) if steps[at].state != first]
    if len(moved) < PLENTY or not all(firsts[at] and steps[at].noted_as == firsts[at] for at in moved):
        return False
    cause = "Every step is noted under the state where its episode began: the state is never set to the next state."
    reading.mistakes.append(reading.trail.finding("state never advanced", cause, "", moved[0], None))
    return True


def stale_in_bins(reading: Reading) -> bool:
    """Whether episodes begin in the bin where the last one ended, though that is now one and now another."""
    trail = reading.trail
    if not (trail.layout.groups and trail.record.tells_cuts):
        return False
    ends = np.flatnonzero(trail.last[:-1] & trail.updated[1:])
    starts = ends[[trail.steps[at].next_state != trail.steps[at + 1].state for at in ends]] + 1
    rows = trail.row[starts]
    stale = (rows >= 0) & ((rows == trail.row[starts - 1]) | (rows == trail.next_row[starts - 1]))
    if len(set(rows[stale])) < 4 or stale.sum() < max(FEWEST, 0.6 * len(starts)):
        return False
    edit = int(np.searchsorted(trail.edit_step, starts[stale][0]))
    reading.mistakes.append(trail.finding_at(min(edit, len(trail.edits) - 1), "state stale after reset", STALE))
    return True


def steps_twice(reading: Reading) -> bool:
    """Whether one line takes each action, and another takes it again with no look at what came of the first."""
    trail, steps = reading.trail, reading.trail.steps
    seconds = np.flatnonzero(trail.updated[1:]) + 1
    firsts = seconds - 1
    if len(seconds) < PLENTY or trail.record.inline or (trail.updated | trail.last)[firsts].any():
        return False
    pairs = {(steps[at].place, steps[at + 1].place) for at in firsts.tolist()}
    if len(pairs) != 1 or (trail.column[firsts] != trail.column[seconds]).any():
        return False
    first, second = pairs.pop()
    between = {place for at in firsts.tolist() for place in steps[at].lines} - {first, second}
    words = (first.words - second.words).union(*(place.words for place in between))
    if first == second or any(suggests(word, "reward") for word in words):
        return False
    cause = f"Each action is taken twice, here and on line {second.line}, and only the second reward is learned from."
    reading.blame_unlearned(firsts[np.abs(trail.reward[firsts]).argmax()], cause, first)
    return True


def left_out(reading: Reading) -> bool:
    """Whether the update never runs after a step that pays, unless that is an episode's last."""
    trail = reading.trail
    paid = np.flatnonzero(trail.training & (trail.reward != 0) & ~(trail.last if trail.edits else trail.cut))
    if len(paid) < 2 or trail.updated[paid].any():
        return False
    if trail.edits:
        cause = "The update runs only after an episode's last step; it belongs inside the loop over the steps."
    else:
        cause = f"The update does not run after the steps that pay: it was left out {len(paid):,} times."
    reading.blame_unlearned(paid[0], cause, min(trail.writers & trail.record.ran))
    return True


def never_changed(reading: Reading) -> None:
    trail, name = reading.trail, reading.trail.table.name
    paid = np.flatnonzero(trail.reward)
    lines = sorted({place for step in paid[:9] for place in trail.steps[step].lines})
    alphas = [re.escape(each.name) for each in trail.variables.declared("alpha")]
    rated = (place for alpha in alphas for place in lines if place.says(rf"{alpha} *\*"))
    stored = trail.table.until or any(
        place.says(rf"\] *[-+*]?=[^=]|\b{re.escape(name)} *[-+]?=[^=]") for place in lines
    )
    if left_out(reading):
        return
    if len(paid) >= PLENTY and not stored and (place := next((each for each in rated if name in each.code), None)):
        reading.blame_unlearned(paid[0], f"The new value is worked out, but never stored in {name}.", place)
    elif len(paid) >= PLENTY // 3 and (place := _loses_the_reward(trail, paid)):
        reading.blame_unlearned(paid[0], f"This line runs after steps that pay, and yet {name} never changes.", place)
    elif any(step.reward for step in trail.record.steps):
        reading.doubt("table never changed", f"{name} never changed, though there were rewards. Is a copy updated?")
    else:
        reading.doubt("no reward", f"It never met a reward, so {name} never changed and there is no update to judge.")


def _loses_the_reward(trail: Trail, paid: Ints) -> Place | None:
    """An update of this very table, with a step size that is not 0."""
    alphas, first = trail.variables.declared("alpha"), trail.table.first
    is_small = isinstance(first, np.ndarray) and first.size <= LARGE_ARRAY and not first.any()
    if trail.table.until or trail.record.inline or not (is_small and alphas and all(each.first for each in alphas)):
        return None
    if trail.reward.min() < 0:
        return None  # It may put rewards of its own, mostly 0, in the place of a cost for each step.
    updates = (place for place in trail.steps[paid[0]].lines if place in trail.writers)
    return next((place for place in updates if place.says(rf"^[\w.]*\b{re.escape(trail.table.name)}\[")), None)
