"""What the world, the step limit and the discount allow, however well a method learns."""

from dataclasses import replace

import numpy as np

from tdtui.base.option import shown
from tdtui.base.text import counted, number
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.planning.model import model_of
from tdtui.planning.optimum import LARGE, optimal_return
from tdtui.planning.score import TIME_LIMIT, Score, score_policy
from tdtui.planning.solve import UnboundedError, solve
from tdtui.runs.diagnosis.finding import Diagnosis, Evidence
from tdtui.runs.scoring import falls_short
from tdtui.worlds.world import DEFAULT_LIMIT, World

HIGHER_GAMMAS = (0.9, 0.99, 0.999, 1.0)
VISIBLE = 1e-4
"""Returns that differ by less than this share of themselves look the same when printed."""
BELOW = "Below the optimum"


def differs(lower: float, higher: float) -> bool:
    return higher - lower > VISIBLE * max(abs(lower), abs(higher)) + 1e-9


def out_of_reach(world: World, settings: Settings) -> Diagnosis | None:
    if not world.exact or not (world.endings == "goal").any():
        return None
    fewest = model_of(world.tables).fewest_steps[world.endings == "goal"].min()
    if np.isinf(fewest):
        reason = "No path leads to it from the start."
        return Diagnosis("the goal cannot be reached", reason, verdict="Nothing to learn")
    if fewest > settings.max_steps:
        reason = (
            f"The goal is {counted(int(fewest), 'step')} away, and an episode is cut off after {settings.max_steps:,}."
        )
        enough = min(max(world.limit, 20 * int(fewest)), int(OPTIONS["max_steps"].high))
        return Diagnosis("the step limit is too short", reason, {"max_steps": enough})
    return None


def on_the_optimum(world: World, limit: int) -> str:
    """What the step limit does to the optimum, if anything."""
    if model_of(world.tables).endless:
        return f"This world has no end, so a return is the sum of {counted(limit, 'reward')}, up to the step limit."
    if limit >= DEFAULT_LIMIT:
        return ""
    within, beyond = optimal_return(world, limit), optimal_return(world, DEFAULT_LIMIT)
    if not differs(*sorted((within, beyond))):
        return ""
    effect = "holds the optimum down" if within < beyond else "cuts costs short"
    return f"The limit of {counted(limit, 'step')} {effect}: with {DEFAULT_LIMIT:,} the optimum is {number(beyond, 5)}."


def planned_return(world: World, gamma: float, limit: int) -> float | None:
    """That of the policy which is optimal at this discount."""
    try:
        return score_policy(world, solve(world, gamma).policy, limit).greedy_return
    except UnboundedError:
        return None


def of_planned(world: World, settings: Settings, planned: float, timed_out: bool = True) -> Diagnosis | None:
    """Why the policy that is optimal at this discount returns less than the optimum."""
    gamma, limit = settings.gamma, settings.max_steps
    optimum = optimal_return(world, limit)
    if not differs(planned, optimum):
        return None
    higher = [each for each in HIGHER_GAMMAS if each > gamma]
    better = None
    if len(world.tables.next_state) > LARGE:
        better = higher[0] if higher and not timed_out else None
    elif returns := {each: got for each in higher if (got := planned_return(world, each, limit)) is not None}:
        most = max(returns.values())
        if most - planned >= (optimum - planned) / 2:
            better = next(each for each, got in returns.items() if most - got <= (most - planned) / 10)
    if better is not None:
        reason = (
            f"At gamma {shown(gamma)} later rewards count for less, and the policy that is best by that measure "
            f"returns {number(planned, 5)}. The optimum is not discounted."
        )
        return Diagnosis("the discount is the cause", reason, {"gamma": better}, BELOW, failed=False)
    reason = (
        f"The optimum may change its moves as the {counted(limit, 'step')} run out. A table cannot see the clock, and "
        f"the best one at gamma {shown(gamma)} returns {number(planned, 5)}."
    )
    return Diagnosis("the step limit is the cause", reason, _hastier(world, settings, planned), BELOW, failed=False)


def _hastier(world: World, settings: Settings, planned: float) -> dict[str, float]:
    """A discount can stand in for the clock."""
    if len(world.tables.next_state) <= LARGE:
        optimum = optimal_return(world, settings.max_steps)
        for gamma in (each for each in (0.999, 0.99, 0.95) if each < settings.gamma):
            got = planned_return(world, gamma, settings.max_steps)
            if got is not None and got - planned >= (optimum - planned) / 2:
                return {"gamma": gamma}
    return {}


def of_planner(seen: Evidence, score: Score) -> Diagnosis | None:
    world, settings = seen.world, seen.settings
    if not seen.settled:
        return unsettled(seen)
    if not differs(score.greedy_return, optimal_return(world, settings.max_steps)):
        return None
    planned = planned_return(world, settings.gamma, settings.max_steps)
    if planned is not None and differs(score.greedy_return, planned):
        wrong = Diagnosis("", "", verdict=BELOW, failed=falls_short(world, score.greedy_return, planned))
        if settings.tolerance:
            reason = "The sweeps stopped before the values could tell the best actions from the rest."
            return replace(wrong, cause="the tolerance is loose", reason=reason, settings={"tolerance": 0})
        if settings.gamma == 1 and settings.q0:
            reason = "Without a discount, a starting value that is too high is passed round for ever by free moves."
            return replace(wrong, cause="the starting values stay", reason=reason, settings={"q0": 0})
        if settings.gamma == 1 and settings.algorithm.improves:
            reason = (
                "Never ending is free here, and better. Without a discount, one step of look-ahead cannot see that."
            )
            return replace(wrong, cause="it settled too soon", reason=reason, settings={"method": "value-iteration"})
        if settings.gamma < 1:
            reason = "Far from a reward, the discount leaves the actions' values too close for the sweeps to part."
            return replace(
                wrong, cause="the discount is the cause", reason=reason, settings={"gamma": (9 + settings.gamma) / 10}
            )
    return None if planned is None else of_planned(world, settings, planned, score.share(TIME_LIMIT) > 0)


def unsettled(seen: Evidence) -> Diagnosis | None:
    reason = f"After {counted(seen.steps, 'sweep')} the values are still changing."
    return (
        Diagnosis("too few sweeps", reason, {"episodes": max(100_000, 10 * seen.steps)}, "Not settled")
        if seen.steps
        else None
    )
