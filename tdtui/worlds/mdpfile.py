"""Reads MDP files."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import printable
from tdtui.worlds.dynamics import Floats, Ints
from tdtui.worlds.gridmap import GAMMA
from tdtui.worlds.lines import text_lines, typed
from tdtui.worlds.mdprows import SETTINGS, Table, known_setting, number_in, read_table
from tdtui.worlds.outcomes import Outcomes, tabulated
from tdtui.worlds.world import World, check_size, names_of

MAX_LINES = 2_000_000
MAX_BYTES = 200_000_000
_ENDS = ("end", "terminal")
_TRUTH = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0, "": 0.0}


def parse_mdp(text: str, name: str, overrides: Mapping[str, Any] | None = None, title: str = "") -> World:
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(f"it has more than the limit of {MAX_LINES:,} lines")
    table = read_table(text_lines(text))
    table.settings.update({known_setting(key): (typed(value), "--set") for key, value in (overrides or {}).items()})
    states, state = _named(table, "state")
    actions, action = _named(table, "action") if "action" in table.columns else (["go on"], np.zeros_like(state))
    targets, target = _named(table, "next")
    probability = _numbers(table, "probability", number_in, 1)
    reward, done = _numbers(table, "reward", number_in, 0), _numbers(table, "done", _truth, 0) > 0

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
        raise InputError(f"line {table.lines[row]}: the state {stranger[:60]!r} has no rows. {advice}")

    idle = np.zeros(len(numbers), np.bool_)
    idle[[numbers[each] for each in ends]] = True
    start = np.zeros(len(numbers))
    start[[numbers[each] for each in _listed(table, "start", list(numbers)) or states[:1]]] = 1
    if start[idle].any():
        raise InputError(
            f"the start, {list(numbers)[(start * idle).argmax()]!r:.60}, is terminal. Set another: start = ..."
        )
    outcomes = Outcomes(state, action, next_state, probability, reward, done | idle[next_state])
    rows = np.flatnonzero(~idle[state])

    def place(kept: int) -> str:
        row = rows[kept]
        return printable(
            f"line {table.lines[row]} (state {states[state[row]][:40]}, action {actions[action[row]][:40]})"
        )

    dynamics = tabulated(
        outcomes.where(rows), len(actions), start / start.sum(), place, idle=None if done.any() else idle
    )
    names = names_of(numbers)
    absorbing, entered = outcomes.absorbing(len(names)), np.bincount(next_state, minlength=len(names)) + start > 0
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


def _distinct(table: Table, column: str) -> tuple[list[str], Ints, Ints]:
    """A column's words as they first appear, the line on which each does, and each row's index among them."""
    codes, first, index = np.unique(table.columns[column], return_index=True, return_inverse=True)
    order = first.argsort()
    return [table.words[code] for code in codes[order].tolist()], table.lines[first[order]], order.argsort()[index]


def _named(table: Table, column: str) -> tuple[list[str], Ints]:
    words, lines, index = _distinct(table, column)
    if "" in words:
        raise InputError(f"line {lines[words.index('')]}: the {column} is missing")
    numbers: dict[str, int] = {}
    merged = np.array([numbers.setdefault(word, len(numbers)) for word in words])
    return list(numbers), merged[index]


def _numbers(table: Table, column: str, read: Callable[[str], float], if_absent: float) -> Floats:
    if column not in table.columns:
        return np.full(len(table.lines), float(if_absent))
    words, lines, index = _distinct(table, column)
    values = []
    for place, word in enumerate(words):
        try:
            values.append(float(word) if read is number_in and _PLAIN(word) else read(word))
        except ValueError as error:
            raise InputError(f"line {lines[place]}: the {column} {error if word else 'is missing'}") from None
    return np.array(values)[index]


_PLAIN = re.compile(r"-?\d+\.?\d*").fullmatch


def _truth(word: str) -> float:
    if word.lower() not in _TRUTH:
        raise ValueError(f"{word[:40]!r} is neither true nor false")
    return _TRUTH[word.lower()]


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
