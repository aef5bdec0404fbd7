"""Why a control method's greedy policy is poor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.option import shown
from tdtui.base.text import counted, number, percent
from tdtui.learning.definition import Aim
from tdtui.planning.model import model_of
from tdtui.planning.optimum import from_start, optimal_return
from tdtui.planning.score import LOOP, TIME_LIMIT, Score, expected_visits, score_policy
from tdtui.planning.solve import solve
from tdtui.runs.diagnosis import limits, remedies
from tdtui.runs.diagnosis.finding import NOT_LEARNED, PATIENCE, Diagnosis, Evidence
from tdtui.runs.diagnosis.trials import cures, helps, most_helpful
from tdtui.runs.run import Run
from tdtui.runs.scoring import falls_short, greedy_policy
from tdtui.runs.truth import truth
from tdtui.worlds.world import DEFAULT_LIMIT

SETTLING = 10
"""An entry whose updates' step sizes add up to this has long forgotten where it started."""


def diagnose(seen: Evidence, score: Score | None) -> Diagnosis | None:
    world, settings = seen.world, seen.settings
    if world.recording:
        return None
    unseen = _never_saw_the_goal(seen)
    if not (seen.due and score):
        waited = seen.episodes >= PATIENCE or seen.steps >= 100 * PATIENCE
        early = unseen if waited and not seen.rewarded else None
        return early and replace(early, verdict="Nothing learned yet", failed=False)
    if not world.exact:
        failing = not seen.rewarded or score.share(LOOP) > 0.5 or (score.has_goal and score.share("goal") < 0.05)
        suspect = next(_of_the_method(seen, score), None) or next(remedies.more_training(seen))
        # Lasting to the limit is success where steps pay, and unavoidable where the world has no end.
        slow = score.share(TIME_LIMIT) > 0.5 and score.greedy_return < 0
        if slow and seen.steps and not seen.endings.any():
            reason = "Every one ran to the step limit. If this world has an end, it has not found it."
            return Diagnosis("no episode has finished", reason, seen.longer(), "Perhaps not learned", failed=False)
        return _under(unseen, suspect) if (failing or slow) and seen.steps else None

    optimum, got = optimal_return(world, settings.max_steps), score.greedy_return
    if not falls_short(world, got, optimum):
        return None
    planned = limits.planned_return(world, settings.gamma, settings.max_steps)
    if planned is None:
        return Diagnosis("gamma is 1", "Without a discount, the values in this world are unbounded.", {"gamma": 0.99})

    def gain(trial: Run) -> float:
        after = trial.greedy_return or 0.0
        return min((after - got) / (optimum - got), 0.99) if falls_short(world, after, optimum) else 1.0

    limit = limits.of_planned(world, settings, planned) if falls_short(world, planned, optimum) else None
    as_good_as_asked = limit if not falls_short(world, got, planned) and not unseen else None
    if remark := as_good_as_asked or (seen.steps and _allows_for_exploring(seen, score, planned)):
        return remark if not remark.settings or helps(seen, remark.settings, gain) else replace(remark, settings={})
    if not seen.steps:
        return Diagnosis("the table falls short", "Training can go on from it.", verdict="Not optimal")
    first = [replace(limit, verdict=NOT_LEARNED, failed=True)] if limit and limit.settings else []
    if settings.algorithm.own:
        usual = "sarsa" if settings.algorithm.looks_ahead else "q-learning"
        if cures(seen, {"method": usual}, gain):
            reason = f"With the same settings, {usual} learns this world. Step through both to see where they part."
            return Diagnosis("the rule is the likely cause", reason, {"method": usual})
    suspects = [*first, *_of_the_search(seen, unseen), *_of_the_discount(seen, score)]
    suspects += [*_of_the_method(seen, score), *_of_the_rates(seen)]
    return _under(unseen, most_helpful(seen, [*suspects, *remedies.more_training(seen), *_of_the_choice(seen)], gain))


def _under(unseen: Diagnosis | None, found: Diagnosis) -> Diagnosis:
    """Whatever the remedy, never having seen the goal is the first thing to know."""
    return replace(found, cause=unseen.cause, reason=f"{unseen.reason} {found.reason}") if unseen else found


def _allows_for_exploring(seen: Evidence, score: Score, planned: float) -> Diagnosis | None:
    """An on-policy method is right to prefer a policy that does better while it explores."""
    world, settings, model = seen.world, seen.settings, model_of(seen.world.tables)
    if settings.algorithm.converges_to is Aim.OPTIMAL or not settings.exploration.in_the_end(settings):
        return None
    if "epsilon" in settings.names():
        policies = greedy_policy(world, seen.table, settings), solve(world, settings.gamma).policy
        own, boldest = (
            from_start(world, model.evaluate(model.soft(it, seen.epsilon), settings.gamma)) for it in policies
        )
        safer = own > boldest
    else:
        aim = _aimed_return(seen)
        safer = (
            aim is not None and falls_short(world, aim, planned) and not falls_short(world, score.greedy_return, aim)
        )
    if not safer or score.finish_probability < 0.99 or (score.has_goal and not score.share("goal")):
        return None
    reason = (
        f"{settings.algorithm.title} allows for its own exploring: for an agent that explores, this way pays more "
        "than the optimal one. That is no failure."
    )
    return Diagnosis("it takes a safer way", reason, {"method": "q-learning"}, limits.BELOW, failed=False)


def _aimed_return(seen: Evidence) -> float | None:
    try:
        policy = truth(seen.world, seen.settings).table.argmax(1)
    except InputError:
        return None
    return score_policy(seen.world, policy, seen.settings.max_steps).greedy_return


def _never_saw_the_goal(seen: Evidence) -> Diagnosis | None:
    goals = seen.world.endings == "goal"
    # A run saved in format 1 did not count its endings.
    counts = seen.endings.sum() >= seen.episodes * (1 - seen.cut_off) / 2
    if seen.steps and goals.any() and counts and not seen.endings[goals].any():
        return Diagnosis("it never saw the goal", f"It did not get there once in {counted(seen.steps, 'step')}.")
    if seen.steps and not seen.rewarded:
        return Diagnosis("it never saw a reward", f"All of its {counted(seen.steps, 'step')} paid 0.")
    return None


def _of_the_search(seen: Evidence, unseen: Diagnosis | None) -> Iterator[Diagnosis]:
    world, settings = seen.world, seen.settings
    if unseen and settings.ties == "first":
        yield Diagnosis("ties", "With all values tied, it takes the same action every time.", {"ties": "random"})
    if seen.cut_off > 0.5 and settings.max_steps < world.limit and not model_of(world.tables).endless:
        reason = f"It cut off {percent(seen.cut_off)} of recent episodes, at {counted(settings.max_steps, 'step')}."
        yield Diagnosis("the step limit is too short", reason, {"max_steps": world.limit})
    optimum = optimal_return(world, settings.max_steps)
    if settings.max_steps < DEFAULT_LIMIT and 0 < 20 * optimum < optimal_return(world, DEFAULT_LIMIT):
        reason = f"Even the best policy seldom gets there within {counted(settings.max_steps, 'step')}."
        yield Diagnosis("the step limit is too short", reason, {"max_steps": 10 * settings.max_steps})
    # Values that start too high make it try everything, whatever epsilon is.
    exact = solve(world, settings.gamma)
    start_value = from_start(world, exact.v)
    if settings.q0 >= start_value and not unseen:
        return
    by_epsilon = "epsilon" in settings.names()
    if by_epsilon and settings.epsilon < 0.01 and settings.q0 < start_value:
        reason = f"With epsilon {shown(settings.epsilon)} it keeps to the first way that pays, and tries no other."
        yield Diagnosis("no exploration", reason, {"epsilon": 0.1})
    own, right = (_usual_visits(seen, each) for each in (greedy_policy(world, seen.table, settings), exact.policy))
    if unseen or right < own / 10:
        cause, high = "too little exploration", float(f"{max(exact.v[~world.terminal].max(), 0):.2g}")
        habit = "" if unseen else "It has hardly tried the better way. "
        if high > settings.q0:
            yield Diagnosis(cause, f"{habit}Values that start high make what is untried look good.", {"q0": high})
        if by_epsilon and settings.epsilon < 0.5:
            yield Diagnosis(cause, f"{habit}It seldom takes a random action.", {"epsilon": 0.5})


def _of_the_method(seen: Evidence, score: Score) -> Iterator[Diagnosis]:
    settings, method = seen.settings, seen.settings.algorithm
    if method.replays and settings.planning and seen.world.exact and seen.random_world:
        reason = (
            f"{method.title} replays the last outcome of each action as if it were certain, and this world is random."
        )
        yield Diagnosis("its model is wrong", reason, {"method": "q-learning"})
    if method.replays and "kappa" not in method.options and seen.world is not seen.first_world:
        reason = "Its model and its values still lead the old way, and nothing draws it to look for a new one."
        yield Diagnosis("the map changed", reason, {"method": "dyna-q-plus"})
    if method.span != "episode":
        return
    if settings.off_policy:
        if seen.world.exact and seen.world.tables.reward.min() < 0 <= settings.q0:
            reason = "It learns only from the greedy end of an episode, which a move that leads nowhere is never in."
            yield Diagnosis("untried actions keep looking best", reason, {"q0": -settings.max_steps})
        reason = "An exploring move gives all that came before it a weight of 0, so only the ends of episodes teach it."
        yield Diagnosis("importance sampling wastes most steps", reason, {"method": "q-learning"})
    elif seen.cut_off > 0.1 or score.finish_probability < 0.5:
        which = f"{percent(seen.cut_off)} of recent ones" if seen.cut_off > 0.1 else "most of its greedy ones"
        reason = (
            f"{method.title} learns only when an episode is over, and {which} run to the step limit. "
            "A TD method learns on the way that a loop is bad."
        )
        yield Diagnosis("episodes that never end", reason, {"method": "q-learning"})


def _of_the_discount(seen: Evidence, score: Score) -> Iterator[Diagnosis]:
    world, settings = seen.world, seen.settings
    policy = greedy_policy(world, seen.table, settings)
    way = expected_visits(world.tables, policy, settings.max_steps)
    free = not way @ np.abs(model_of(world.tables).reward[np.arange(len(policy)), policy]) > 0.001 * way.sum()
    if settings.gamma == 1 and free and score.finish_probability < 0.9:
        reason = "Steps are free and nothing is discounted, so wandering is worth as much as heading for the goal."
        yield Diagnosis("gamma 1 gives it no hurry", reason, {"gamma": 0.99})
    if settings.gamma < 0.85:
        reason = f"At gamma {shown(settings.gamma)}, a reward ten steps off counts {percent(settings.gamma**10)}."
        yield Diagnosis("the discount hides distant rewards", reason, {"gamma": 0.99})


def _of_the_rates(seen: Evidence) -> Iterator[Diagnosis]:
    settings, method = seen.settings, seen.settings.algorithm
    policy = greedy_policy(seen.world, seen.table, settings)
    yield from remedies.larger_alpha(seen)
    if method.on_policy and "epsilon" in settings.names() and seen.epsilon > 0.25:
        reason = f"{method.title} learns the values of how it acts, and {percent(seen.epsilon)} of that is random."
        yield Diagnosis("too much exploration", reason, {"epsilon": 0.1})
    noisy = seen.random_world or method.looks_ahead or method.span != "step"
    if noisy and _usual_visits(seen, policy) * seen.alpha >= SETTLING:
        luck = "chance in this world" if seen.random_world else "its own exploring"
        reason = f"With steps of {number(seen.alpha, 2)}, {luck} keeps shaking the values, and the best action changes."
        yield from remedies.smaller_alpha(seen, reason)


def _of_the_choice(seen: Evidence) -> Iterator[Diagnosis]:
    """Where neither its rates nor more training are seen to help."""
    settings, method = seen.settings, seen.settings.algorithm
    if "epsilon" not in settings.names():
        reason = (
            f"How much {settings.explore} explores depends on the size of the values, which suits this world badly."
        )
        yield Diagnosis("its way of exploring", reason, {"explore": "epsilon"})
    if method.span != "step":
        reason = f"{method.title} sums many rewards, and the luck in them hides which action is better."
        yield Diagnosis("its targets are too noisy here", reason, {"method": "q-learning"})


def _usual_visits(seen: Evidence, policy: np.ndarray) -> float:
    """How often it has tried a typical step of this policy's way: the geometric mean."""
    way = expected_visits(seen.world.tables, policy, seen.settings.max_steps)
    return float(np.expm1(way @ np.log1p(seen.visits[np.arange(len(policy)), policy]) / way.sum()))
