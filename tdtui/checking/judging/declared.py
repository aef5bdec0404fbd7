"""Holds the alpha and gamma that an update really uses to those that the program declares."""

import ast
import re

import numpy as np

from tdtui.base.text import number
from tdtui.checking.judging.reading import Reading
from tdtui.checking.judging.trail import Trail
from tdtui.checking.judging.variables import Variable, Variables
from tdtui.checking.record import has_a_role, suggests, syntax_of
from tdtui.checking.watching.expressions import name_of
from tdtui.checking.watching.updates import Update, update_at
from tdtui.worlds.dynamics import Floats, Ints


def _equal(variables: list[Variable], values: Floats) -> Variable | None:
    return next((each for each in variables if np.allclose(each.values, values, 1e-4, 0)), None)


def check_declared(reading: Reading, variables: Variables, edits: Ints, alpha: Floats, gamma: Floats) -> None:
    alphas = [each for each in variables.declared("alpha") if each.first > 0]
    gammas, trail = variables.declared("gamma"), reading.trail
    as_gamma, as_alpha = _equal(alphas, gamma), _equal(gammas, alpha)
    used_alpha, used_gamma = number(alpha[0]), number(gamma[0])
    if as_gamma and as_alpha and used_alpha != used_gamma:
        comment = rf"\b{as_gamma.name} *=.*#.*discount|\b{as_alpha.name} *=.*#.*(learning|step)"
        if any(re.search(comment, place.code, re.I) for place in trail.record.ran):
            reading.remarks.append(f"It calls its step size {as_alpha.name}, and its discount {as_gamma.name}.")
            return
        cause = f"The step size is {as_alpha.name}, {used_alpha}, and the discount is {as_gamma.name}, {used_gamma}."
        _blame(reading, edits, "alpha and gamma swapped", f"{cause} They are the wrong way round.", gamma, alpha)
        return
    others = [*alphas, *gammas, *variables.declared("epsilon")]
    # A variable of another name that the update holds may be the setting for this run.
    held = variables.where({name_of(node) for node in trail.terms}.__contains__)
    held = [each for each in held if not has_a_role(each.name)]
    if gammas and not _equal(gammas + held, gamma):
        meant = gammas[0]
        said = f"{meant.name} is {number(meant.first)}, but the update discounts by {used_gamma}"
        # Two methods of one kind are meant to share it. Monte Carlo beside TD, or TD beside planning, may not be.
        users = _other_users(reading, meant)
        is_anothers = any(each.of_states or not trail.layout.width or reading.method == "monte-carlo" for each in users)
        is_anothers |= _is_for_another_run(trail, meant.name)
        is_no_discount = _is_the_worlds(trail, meant.name) or (not users and _has_another_use(trail, meant.name))
        if (gamma == 1).all() and len(gammas) == 1 and is_no_discount:
            reading.suspect(edits[0], "gamma never used", f"{said}. {meant.name} may be meant for something else.")
        elif ((gamma == 1).all() and not is_anothers) or _equal(others, gamma):
            _blame(reading, edits, "gamma never used", f"{said}: it never uses {meant.name}.", alpha, meant.values)
        else:
            reading.remarks.append(f"{said}.")
    if alphas and not _equal(alphas + held, alpha) and "alpha" not in reading.decays:
        meant = alphas[0]
        said = f"{meant.name} is {number(meant.first)}, but the step size is {used_alpha}"
        # Some call the discount alpha.
        is_anothers = bool(_other_users(reading, meant) or (as_gamma and not gammas))
        is_anothers |= _is_for_another_run(trail, meant.name)
        if ((alpha == 1).all() and not is_anothers) or _equal(gammas, alpha):
            _blame(reading, edits, "alpha never used", f"{said}: it never uses {meant.name}.", meant.values, gamma)
        elif _equal(alphas, 1 - alpha):
            cause = f"{said}: it weights the old value, and should weight the target."
            _blame(reading, edits, "alpha and 1 - alpha swapped", cause, meant.values, gamma)
        else:
            reading.remarks.append(f"{said}.")


def _other_users(reading: Reading, setting: Variable) -> list[Update]:
    """The updates of the program's other methods in which it comes."""
    others = filter(None, map(update_at, reading.trail.record.updates - reading.trail.writers))
    return [update for update in others if setting.name in map(name_of, update.terms)]


def _is_for_another_run(trail: Trail, name: str) -> bool:
    """Whether the update may choose it, or a call that is still to come hands it to what is training now."""
    uses: list[ast.expr] = [node for node in trail.terms if isinstance(node, ast.IfExp)]
    for caller in trail.table.callers[:-1]:
        calls = [node for node in ast.walk(syntax_of(caller.file)) if isinstance(node, ast.Call)]
        running = {name_of(call) for call in calls if call.lineno == caller.line} - {"print"}
        uses += [call for call in calls if call.lineno > caller.line and name_of(call) in running]
    return any(name_of(node) == name for use in uses for node in ast.walk(use))


def _is_the_worlds(trail: Trail, name: str) -> bool:
    """Whether the environment holds it and the learner does not, or it is a shop's discount in the reward."""
    is_held = name in getattr(trail.record.env, "__dict__", ()) and not trail.steps[0].place.says(r"self\.\w+\(")
    return is_held or bool(trail.said(rf"^(reward|r) *=(?!.*(\*\*|pow)).*\b{name}\b"))


def _has_another_use(trail: Trail, name: str) -> bool:
    """Whether a line outside the training works with it, on something other than rewards and values."""
    lines = (each for each in trail.record.ran - trail.lines_between_steps if each.says(rf"\* *{name}\b|\b{name} *\*"))
    return any(not any(suggests(word, "reward") or suggests(word, "table") for word in each.words) for each in lines)


def _blame(reading: Reading, edits: Ints, kind: str, cause: str, alpha: Floats, gamma: Floats) -> None:
    """Works every edit again with the settings that were meant, and blames the first that differs."""
    worked, new = reading.worked, reading.trail.new
    for edit, rate, discount in zip(edits.tolist(), alpha.tolist(), gamma.tolist(), strict=True):
        if edit in worked:
            worked[edit] = worked[edit]._replace(alpha=rate, gamma=discount)
    first = next((edit for edit, each in worked.items() if not np.isclose(each.new, new[edit], 1e-5, 0)), None)
    if first is None:
        # A return over several steps was discounted before it came here, so it cannot be worked again.
        reading.mistakes.append(reading.trail.finding_at(edits[0], kind, cause))
    else:
        reading.blame(first, kind, cause)
