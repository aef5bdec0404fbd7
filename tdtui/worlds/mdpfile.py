"""Reads MDP files."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import printable
from tdtui.worlds.gridmap import GAMMA
from tdtui.worlds.lines import text_lines, typed
from tdtui.worlds.mdprows import SETTINGS, Table, known_setting, number_in, read_table
from tdtui.worlds.outcomes import Outcomes, tabulated
from tdtui.worlds.world import World, check_size, names_of

MAX_LINES = 2_000_000
MAX_BYTES = 200_000_000
_ENDS = ("end", "terminal")


def parse_mdp(text: str, name: str, overrides: Mapping[str, Any] | None = None, title: str = "") -> World:
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(f"it has more than the limit of {MAX_LINES:,} lines")
    table = read_table(text_lines(text))
    table.settings.update({known_setting(key): (typed(value), "--set") for key, value in (overrides or {}).items()})
    columns, lines = table.columns, table.columns["line"]
    states, actions, targets = table.names["state"], table.names.get("action", ["go on"]), table.names["next"]
    state, action, target = columns["state"], columns.get("action", np.zeros_like(lines)), columns["next"]
    probability, done = columns.get("probability", np.ones(len(lines))), columns.get("done", np.zeros_like(lines)) != 0

    ends = _listed(table, "end", [*states, *targets])
    ends += [each for each in (*states, *targets) if len(each) <= 8 and each.lower() in _ENDS]
    entered_to_go_on = np.bincount(target[~done], minlength=len(targets)) > 0
    with_rows = set(states)
    ends += [targets[each] for each in np.flatnonzero(~entered_to_go_on) if targets[each] not in with_rows]
    numbers = {each: number for number, each in enumerate(dict.fromkeys([*states, *ends]))}
    check_size("it", len(numbers), len(actions))
    next_state = np.array([numbers.get(each, -1) for each in targets])[target]
    if next_state.min() < 0:
        stranger = targets[target[row := int(next_state.argmin())]]
        advice = f"{_nearest(stranger, list(numbers))}If it is terminal, add the line end = {printable(stranger[:60])}"
        raise InputError(f"line {lines[row]}: the state {stranger[:60]!r} has no rows. {advice}")

    idle = np.zeros(len(numbers), np.bool_)
    idle[[numbers[each] for each in ends]] = True
    start = np.zeros(len(numbers))
    start[[numbers[each] for each in _listed(table, "start", list(numbers)) or states[:1]]] = 1
    if start[idle].any():
        raise InputError(
            f"the start, {list(numbers)[(start * idle).argmax()]!r:.60}, is terminal. Set another: start = ..."
        )
    entered = np.bincount(next_state, minlength=len(numbers)) + start > 0
    if not entered[: len(states)].all():
        in_use = {each.lower(): each for each, number in numbers.items() if entered[number]}
        for number in np.flatnonzero(~entered[: len(states)]):
            if (meant := in_use.get(states[number].lower())) is not None:
                line = lines[(state == number).argmax()]
                raise InputError(f"line {line}: no row leads to {states[number][:60]!r}. Did you mean {meant[:60]!r}?")
    outcomes = Outcomes(state, action, next_state, probability, columns["reward"], done | idle[next_state])
    rows = np.flatnonzero(~idle[state])

    def place(kept: int) -> str:
        row = rows[kept]
        return printable(f"line {lines[row]} (state {states[state[row]][:40]}, action {actions[action[row]][:40]})")

    dynamics = tabulated(
        outcomes.where(rows), len(actions), start / start.sum(), place, idle=None if done.any() else idle
    )
    names = names_of(numbers)
    absorbing = outcomes.absorbing(len(names))
    for flags, remark in (
        (idle & ~absorbing, "The rows of {} are left out, since it is terminal."),
        (absorbing & ~idle, "Nothing leaves {}. If it is terminal, name it in the line end = ..."),
        (~entered & ~idle, "No row leads to {}, and it is not a start."),
    ):
        if flags.any():
            table.notes.append(remark.format(names[flags.argmax()][:40]))
    return World(
        name,
        printable(table.settings.get("name", ("",))[0])[:200] or title or name,
        len(names),
        names_of(actions),
        "mdp",
        dynamics,
        state_names=names,
        variables=SETTINGS,
        note=" ".join(table.notes[-4:]),
        gamma=_gamma(table),
        goals=tuple(numbers[each] for each in ends if each.lower() == "goal"),
    )


def _gamma(table: Table) -> float | None:
    if "gamma" not in table.settings:
        return None
    value, place = table.settings["gamma"]
    try:
        return GAMMA.check(number_in(value))
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def _listed(table: Table, setting: str, states: list[str]) -> list[str]:
    """The states that a setting names. A name may hold blanks or commas, so the longest that fits is taken."""
    value, place = table.settings.get(setting, ("", ""))
    known = set(states)
    if setting == "end" and value.lower() in {"-1", "none"} - known:
        return []
    words, found = list(re.finditer(r'[^\s,;"]+', value)), []
    at = 0
    while at < len(words):
        spans = [value[words[at].start() : word.end()] for word in words[at : at + 8]]
        fitting = [index for index, span in enumerate(spans) if span in known]
        in_any_case = [] if fitting else [each for each in known if each.lower() == spans[0].lower()]
        if not fitting and len(in_any_case) != 1:
            raise InputError(f"{place}: there is no state {spans[0][:60]!r}. {_nearest(spans[0], states)}".strip())
        found.append(spans[fitting[-1]] if fitting else in_any_case[0])
        at += 1 + max(fitting, default=0)
    return found


def _nearest(name: str, states: list[str]) -> str:
    by_lower_case = {each.lower(): each for each in states[:5000]}
    nearest = get_close_matches(name.lower()[:100], by_lower_case, n=1)
    return f"Did you mean {printable(by_lower_case[nearest[0]])}? " if nearest else ""
