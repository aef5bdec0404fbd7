"""The ways in which a program is ever interfered with, all to bring sooner what there is to see."""

import ast
from contextlib import ExitStack, suppress
from random import Random
from types import FrameType
from typing import Any

from tdtui.checking.record import Place, declares, drawn_in
from tdtui.checking.watching.expressions import assignment_at, name_of, statements_in, value_of
from tdtui.checking.watching.head_start import head_start
from tdtui.checking.watching.loops import episode_loop, repeatable_loop
from tdtui.checking.watching.scopes import in_sight
from tdtui.checking.watching.shadow import NUMBERS
from tdtui.checking.watching.updates import Update, update_at

_COUNTS = r"^while|episod|\b([xt]?range|count)\("


def _is_cached(update: Update, file: str) -> bool:
    """Whether it reads something that is kept up to date beside its table, and that would then fall behind."""
    places = (Place(file, each.lineno) for each, _ in statements_in(file))
    kept = {name_of(each.table) for place in places if (each := assignment_at(place)) and not update_at(place)}
    return not (kept - {update.name}).isdisjoint(name_of(node) for node in set(update.terms) - set(update.near_terms))


def _has_had_its_last_turn(frame: FrameType) -> bool:
    """Of the loop whose head is about to run."""
    statements = (each for each, _ in statements_in(frame.f_code.co_filename) if each.lineno == frame.f_lineno)
    loops = (each for each in statements if isinstance(each, ast.For))
    ends = ((value_of(each.target, frame), value_of(each.iter, frame)) for each in loops)
    return any(type(turn) is int and isinstance(turns, range) and turn in turns[-1:] for turn, turns in ends)


class Steering:
    """It works from a trace hook: Python carries what that does to `f_locals` and `f_lineno` into the function."""

    def __init__(self) -> None:
        self.epsilon: float | None = None
        """If set, it takes the place of the program's own."""
        self.exits: dict[Place, int] = {}
        """The heads of loops that are left after one turn, each with the line to go on from."""
        self.encore: tuple[Place, int] | None = None
        """The line after a loop that is to be run once more, or its own if none follows; and the loop's own."""
        self._own: dict[tuple[int, str], tuple[Any, float]] = {}
        self._turned: set[FrameType] = set()
        self._starts, self._values = ExitStack(), Random(0)

    def set_epsilon(self, frame: FrameType) -> None:
        drawn = drawn_in(frame.f_code.co_filename)
        for _, variables in list(in_sight(frame)):
            for name, old in list(variables.items()):
                if type(old) in NUMBERS and declares(str(name), "epsilon") and 0 < old <= 1 and name not in drawn:
                    with suppress(TypeError):  # A class's own attributes cannot be set so.
                        variables[name] = self.epsilon  # type: ignore[index]
                        self._own.setdefault((id(variables), name), (variables, old))

    def stir(self, frame: FrameType, place: Place) -> None:
        """Puts a random value in the entry that a line has just updated. Entries that are never learned stay."""
        update, assignment = update_at(place), assignment_at(place)
        if update and assignment and update.reads_ahead and not _is_cached(update, place.file):
            with suppress(Exception):
                entry = assignment.target
                value_of(entry.value, frame)[value_of(entry.slice, frame)] = self._values.random()

    def start_near_goal(self, env: Any) -> bool:
        """Returns whether it can."""
        if change := head_start(env):
            self._starts.enter_context(change)
        return change is not None

    def restore(self) -> None:
        self._starts.close()
        for (_, name), (variables, old) in self._own.items():
            variables[name] = old
        self.epsilon, self.encore, self._own = None, None, {}

    def cut_short(self, callers: list[Place]) -> bool:
        """Ends the loop over episodes, now and whenever it runs again, unless it may be one over methods.

        Returns whether that changes anything.
        """
        known = len(self.exits)
        if (loop := episode_loop(callers)) and loop.following and loop.head.says(_COUNTS):
            self.exits[loop.head] = loop.following
        return len(self.exits) > known

    def ask_encore(self, callers: list[Place]) -> None:
        if (loop := repeatable_loop(callers)) and loop.head.says(r"^for .*range\("):
            self.encore = loop.head._replace(line=loop.following or loop.head.line), loop.head.line

    def give_encore(self, frame: FrameType, head: int) -> bool:
        if frame.f_lineno == head and not _has_had_its_last_turn(frame):
            return False
        self.encore = None
        with suppress(ValueError):
            frame.f_lineno = head  # type: ignore[misc]
        return frame.f_lineno == head

    def at_head(self, frame: FrameType, place: Place) -> None:
        self._turned ^= {frame}
        if frame not in self._turned:
            with suppress(ValueError):
                frame.f_lineno = self.exits[place]  # type: ignore[misc]
