"""Updates that no theory explains outright. Every innocent reading is tried before they are called wrong."""

import ast
import re

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.picks import CHANCE
from tdtui.checking.judging.rates import close
from tdtui.checking.judging.reading import FEWEST, NO_RULE, PAST_END, PLENTY, Reading
from tdtui.checking.judging.search import Fit, Theory, Updates
from tdtui.checking.judging.slips import OWN_VALUE_SLIPS, RIGHT
from tdtui.checking.judging.trail import UNKNOWN
from tdtui.checking.record import has_a_role, suggests
from tdtui.checking.watching.expressions import name_of
from tdtui.checking.watching.updates import update_at
from tdtui.worlds.dynamics import Flags, Floats, Ints

SLACK = 20
"""Dividing by alpha and gamma magnifies rounding errors."""
_CURVES = ("exp", "log", "sqrt", "pow", "power", "logsumexp")
_READS_VALUES = re.compile(r".*(max|min|mean|sum|dot|get|val|q|float|int$)", re.I)


def explain_leftovers(reading: Reading, updates: Updates, fit: Fit) -> bool:
    """Returns whether the updates turned out to be right."""
    left = ~fit.rates.fits
    if _ends_are_set(reading, updates, left & updates.terminal, updates.rewards(fit.theory)):
        left &= ~updates.terminal
    if not left.any():
        return True
    alpha, gamma, reward = fit.rates.alpha, fit.theory.gamma, updates.rewards(fit.theory)
    used = (_target(updates, alpha) - reward) / gamma
    size = (np.abs(updates.old) + np.abs(updates.new)) / alpha + np.abs(reward)
    if _takes_as_final(updates, left, used, size):
        reading.remarks.append("After certain moves its target is the reward alone, as if they ended the episode.")
        reading.worked |= {
            edit: reading.worked[edit]._replace(ahead=0.0) for edit in updates.edits[left] if edit in reading.worked
        }
        return True
    matches = close(updates.next, used[:, None], size[:, None], SLACK * updates.trail.precision)
    if matches[left].any(1).all() and updates.other is None:
        return _another_action(reading, updates, left, used, size)
    if updates.terminal[left].all() and _values_of_the_table(updates, np.flatnonzero(left), used):
        reading.blame(updates.edits[left][0], "bootstrap past the end", PAST_END)
        return False
    if not (_slips_at_the_end(reading, updates, fit, left) or _reads_another_row(reading, updates, fit)):
        _no_rule(reading, updates, fit)
    return False


def _slips_at_the_end(reading: Reading, updates: Updates, fit: Fit, left: Flags) -> bool:
    """The last step may have a line of its own, with a slip that the other line has not."""
    ends = updates.terminal
    old, reward = updates.old[ends], updates.rewards(fit.theory)[ends]
    if not ends[left].all() or left.sum() < FEWEST or not np.ptp(old):
        return False
    for formula in OWN_VALUE_SLIPS:
        new = formula(fit.rates.alpha[ends], 0.0, old, reward, 0 * old)
        if close(new, updates.new[ends], np.abs(old) + np.abs(reward), updates.trail.precision).all():
            reading.blame(updates.edits[left][0], formula.kind, f"{formula.cause} That is at an episode's end.")
            return True
    return False


def _reads_another_row(reading: Reading, updates: Updates, fit: Fit) -> bool:
    """Whether the next value comes from a row that is neither the one reached nor the one that it goes on from."""
    trail, steps, (alpha, gamma) = updates.trail, updates.steps, _settings(updates, fit)[0]
    read = np.array([trail.rows.get(trail.steps[step].read_ahead, UNKNOWN) for step in steps])
    goes_on = np.append(np.diff(steps) == 1, False) & ~trail.last[steps] & (read != UNKNOWN)
    apart = goes_on & (read != np.roll(trail.edit_row[updates.edits], -1))
    used = (_target(updates, alpha) - updates.reward) / gamma
    theirs = np.hstack([trail.values(read, updates.edits, twin) for twin in range(1 + trail.layout.twins)])
    shows = apart & ~_is_within(used, updates.ahead_rows)
    if shows.sum() < max(FEWEST, goes_on.sum() / 10) or not _is_within(used, theirs)[apart].all():
        return False
    at = int(shows.argmax())
    rows = (", ".join(map(repr, trail.row_names[row])) for row in (read[at], trail.next_row[steps[at]]))
    cause = "You took the next value from state {}, but the state that was reached is {}.".format(*rows)
    reading.work(updates.edits, updates.old, alpha, updates.reward, gamma, updates.ruled(fit.theory.ahead))
    reading.blame(updates.edits[at], "next value from the wrong state", cause)
    return True


def _is_within(values: Floats, rows: Floats) -> Flags:
    """Whether each could be an average of its row."""
    return (values >= rows.min(1) - 1e-6) & (values <= rows.max(1) + 1e-6)


def _target(updates: Updates, alpha: Floats) -> Floats:
    return updates.old + (updates.new - updates.old) / alpha


def _ends_are_set(reading: Reading, updates: Updates, left: Flags, reward: Floats) -> bool:
    """As in `if done: Q[s, a] = reward`, which is exact where the action always ends the same way."""
    trail, steps = updates.trail, updates.steps[left]
    if not left.any():
        return False
    if not ((updates.new == reward)[left].all() or len(set(updates.new[left].tolist())) == 1 < left.sum()):
        return False
    chancy = [
        at
        for at, step in zip(np.flatnonzero(left), steps, strict=True)
        if not (trail.terminal & (trail.reward == trail.reward[step]))[trail.entry == trail.entry[step]].all()
    ]
    if chancy and not trail.layout.groups and trail.record.tells_cuts:
        cause = (
            "At the end you set the entry outright, but this action does not always end so: its value is an average."
        )
        reading.blame(updates.edits[chancy[0]], "= for +=", cause)
    else:
        reading.remarks.append("At the end of an episode it sets the entry outright, with no step size.")
    return True


def _takes_as_final(updates: Updates, left: Flags, used: Floats, size: Floats) -> bool:
    """As where a fall from the cliff has no next value, though the walk goes on. It must be so at every such move."""
    trail = updates.trail
    bootstrapped = ~left & (np.abs(used) > SLACK * trail.precision * size)
    bare = close(used, 0 * used, size, SLACK * trail.precision)
    kinds = updates.reward, trail.next_row[updates.steps] + 1j * updates.reward
    apart = any(len(set(each[left])) <= 3 and set(each[left]).isdisjoint(each[bootstrapped]) for each in kinds)
    return bool(apart and bootstrapped.sum() >= PLENTY and bare[left].all())


def _another_action(reading: Reading, updates: Updates, left: Flags, used: Floats, size: Floats) -> bool:
    """Each target is some action's value. The best of those that are allowed is never below that of the one taken."""
    columns = updates.trail.next_column[updates.steps]
    taken = np.where(columns >= 0, updates.next[updates.all, columns], np.nan)
    differs = ~updates.terminal & ~close(taken, used, size, SLACK * updates.trail.precision) & ~np.isnan(taken)
    terms, names = updates.trail.terms, " ".join(map(name_of, updates.trail.terms))
    among_some = updates.trail.masked or any(isinstance(node, ast.GeneratorExp | ast.ListComp) for node in terms)
    takes_best = among_some and re.search(r"\ba?(max|min)\b", names) and not re.search(CHANCE, names)
    if takes_best or not (differs & (used < taken)).any():
        reading.method = updates.plain_methods[0].method
        reading.worked = {
            edit: worked._replace(ahead=float(value)) if not ended else worked
            for edit, value, ended in zip(updates.edits.tolist(), used, updates.terminal, strict=True)
            if (worked := reading.worked.get(edit))
        }
        if not takes_best and (used < updates.next.max(1) - 1e-4 * size)[~updates.terminal].sum() < PLENTY:
            reading.doubt(
                "too few updates", "It may take the best of only some actions, or learn from one it does not take."
            )
        reading.remarks.append("It takes the best next value among only some of the actions, as under a mask.")
        return True
    reading.method = next(each.method for each in reversed(updates.plain_methods))
    for at in np.flatnonzero(~updates.terminal & ~np.isnan(taken)).tolist():
        if worked := reading.worked.get(updates.edits[at]):
            reading.worked[updates.edits[at]] = worked._replace(ahead=float(taken[at]))
    at = int(np.argmax(differs))
    learned, took = map(updates.trail.action, (np.abs(updates.next[at] - used[at]).argmin(), columns[at]))
    cause = (
        f"You learned from action {learned}, worth {number(used[at])}, and then took action {took}, "
        f"worth {number(taken[at])}. SARSA must take the action that it learned from."
    )
    # With no environment, an update that looks several steps ahead would seem to do the same.
    is_far = updates.trail.record.inline and any(isinstance(getattr(node, "op", None), ast.Pow) for node in terms)
    # So would walkers that take turns, where one happens to stand where the other has just come.
    note = reading.suspect if is_far or updates.trail.cut.mean() > 0.5 else reading.blame
    note(updates.edits[at], "learns from one action, takes another", cause)
    return False


def _values_of_the_table(updates: Updates, ends: Ints, used: Floats) -> bool:
    """Where the final state's row is not known, a value that is somewhere in the table gives it away."""
    trail = updates.trail
    rows, ends = np.arange(len(trail.rows)), ends[np.isnan(updates.next[ends, 0])][:20]
    found = [np.isclose(trail.values(rows, updates.edits[at]), used[at], 1e-9, 0).any() for at in ends]
    return sum(found) >= max(3, len(found) // 3)


def _settings(updates: Updates, fit: Fit) -> list[tuple[Floats, Floats]]:
    """The likely alphas and gammas, those declared first."""
    alphas = [*(each.values for each in updates.variables.declared("alpha")), fit.rates.alpha]
    gammas = [*(each.values for each in updates.variables.declared("gamma")), fit.theory.gamma]
    constants = [np.full(len(updates.all), each) for each in dict.fromkeys([*updates.constants[:6], 1.0])]
    return [(alpha, gamma) for alpha in alphas + constants for gamma in gammas + constants]


def find_shaping(updates: Updates, fit: Fit) -> Theory | None:
    """A right theory whose reward has a bonus: a variable of the program, or a function of the step or its visits."""
    trail, steps = updates.trail, updates.steps
    moves = (trail.entry[steps] * (len(trail.rows) + 1) + trail.next_row[steps]) * 2 + updates.terminal
    variables = [each.values for each in updates.variables.every() if not each.constant]
    for ahead in updates.plain_methods + updates.averaging_methods[:2]:
        values = updates.ruled(ahead)
        known = np.flatnonzero(~np.isnan(values))
        # A multiple of one of the table's own values is no bonus, but a slip.
        free = [each[known] for each in variables if not _follows(each, updates.old, updates.new, values)]
        # For each update, the first that is like it. Only those whose next value has changed since are evidence.
        firsts = (np.unique(keys[known], True, True)[1:] for keys in (moves, updates.reward, *updates.clues.visits))
        alike = [known[first[group]] for first, group in firsts]
        alike = [each for each in alike if (values[each] != values[known]).sum() >= PLENTY // 3]
        paid = updates.reward[known]
        held = [sign * each[known] for each in variables for sign in (1, -1)] + [each - paid for each in free]
        for alpha, gamma in _settings(updates, fit):
            target = _target(updates, alpha)
            bonus, size = (
                target - gamma * values - updates.reward,
                np.abs(target) + (np.abs(updates.old) + trail.blur) / alpha,
            )
            guesses = [bonus[each] for each in alike] + held + [_scaled(each, bonus[known]) for each in (paid, *free)]
            if any(close(bonus[known], guess, size[known], SLACK * trail.precision).all() for guess in guesses):
                return Theory(RIGHT, ahead, gamma, updates.reward + np.nan_to_num(bonus))
    return None


def _follows(variable: Floats, *others: Floats) -> bool:
    return any(np.isclose(variable, each).mean() > 0.5 for each in others)


def _scaled(values: Floats, to: Floats) -> Floats:
    """The multiple of them that comes nearest."""
    return values * (values @ to) / (values @ values)


def _has_own_terms(updates: Updates) -> bool:
    """Whether its arithmetic holds a constant, a power, a quotient, a list or a call that the rule has no place for."""
    trail, numbers = updates.trail, updates.variables.every()
    extra = {each.name for each in numbers if each.constant and not has_a_role(each.name)}
    is_curved = any(isinstance(getattr(node, "op", None), ast.Pow) or name_of(node) in _CURVES for node in trail.terms)
    lines = [update for place in trail.writers if (update := update_at(place))]
    terms, own = [node for each in lines for node in each.near_terms], {each.name for each in lines}
    return (
        is_curved
        or not terms
        or any(
            (isinstance(node, ast.Constant) and node.value not in (0, 1))
            or isinstance(getattr(node, "op", None), ast.Div)
            or name_of(node) in extra
            or (isinstance(node, ast.Subscript) and not (name_of(node) in own or suggests(name_of(node), "table")))
            or (isinstance(node, ast.Call) and not _READS_VALUES.match(name_of(node)))
            for node in terms
        )
    )


def _no_rule(reading: Reading, updates: Updates, fit: Fit) -> None:
    trail, (alpha, gamma) = updates.trail, _settings(updates, fit)[0]
    values = updates.ruled(fit.theory.ahead)
    reward, old, new = updates.rewards(fit.theory), updates.old, updates.new
    known = reading.work(updates.edits, old, alpha, reward, gamma, values)
    if np.isfinite(alpha).all():
        reading.decays.clear()
        reading.note_rates(fit.rates._replace(alpha=alpha, law=""), gamma, updates.edits)
    error = reward + gamma * values - old
    off = known & ~close(old + alpha * error, new, np.abs(old) + np.abs(error), SLACK * trail.precision)
    used, rate = (_target(updates, alpha) - reward) / gamma, (new - old) / error
    name = re.escape(trail.table.name)
    copies = rf"\b{name}\.copy\(|copy\([\w.]*\b{name}\)|target_?(q|tab)"
    excuses = {
        "It may average the next values in a way of its own.": _is_within(used, updates.ahead_rows),
        "It may have a step size of its own, or clip the error.": (rate > 0) & (rate <= 1.0001),
        "It may round its values.": np.abs(old + alpha * error - new) <= 0.0051 * (np.round(new, 6) == new),
        "It may clip its values or its rewards.": bool(trail.said("clip|clamp")),
        "It may shape the last reward.": updates.terminal,
        "It may shape its rewards.": bool(trail.said("bonus|shap(ed|ing)|potential|intrinsic")),
        "It may take its next values from a copy of the table.": any(each.says(copies) for each in trail.record.ran),
        "It groups its observations, so its next state may have been misread.": trail.layout.groups,
        "It has no environment, so its steps may have been misread.": trail.record.inline,
        "Its line also sets variables that may go into the reward.": any(each.says(";.*=") for each in trail.writers),
        "It may rule some actions out.": trail.masked,
        "Its target has terms of its own, which may be meant.": _has_own_terms(updates),
        "No variable is named as alpha and gamma are.": not all(map(updates.variables.declared, ("alpha", "gamma"))),
        "Too few updates were seen.": off.sum() < PLENTY // 3,
    }
    excuse = next((text for text, holds in excuses.items() if (~off | holds).all()), "")
    edit = updates.edits[np.argmax(off if off.any() else ~fit.rates.fits)]
    note = reading.suspect if excuse else reading.blame
    note(edit, "fits no rule", f"{NO_RULE.format(off.sum(), known.sum())} {excuse}".strip())
    reading.settled = off.sum() >= PLENTY and not updates.terminal.all()
