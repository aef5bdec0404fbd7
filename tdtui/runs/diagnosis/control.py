"""Why a control method's greedy policy is poor. The first reason that fits is given."""

from dataclasses import replace

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.option import shown
from tdtui.base.text import counted, number, percent
from tdtui.planning.model import model_of
from tdtui.planning.optimum import from_start, optimal_return
from tdtui.planning.score import LOOP, TIME_LIMIT, Score, expected_visits, score_policy
from tdtui.planning.solve import UnboundedError, solve
from tdtui.runs.diagnosis import limits
from tdtui.runs.diagnosis.finding import PATIENCE, Diagnosis, Evidence
from tdtui.runs.scoring import falls_short, greedy_policy
from tdtui.runs.truth import truth

SETTLING = 15
"""An entry whose updates' step sizes add up to this has long forgotten where it started."""
STUCK = 300


def diagnose(seen: Evidence, score: Score | None) -> Diagnosis | None:
    world, settings = seen.world, seen.settings
    if world.recording:
        return None
    waited = seen.episodes >= PATIENCE or seen.steps >= 100 * PATIENCE
    if not (seen.due and score):
        early = _never_saw_the_goal(seen) if waited and not seen.rewarded else None
        return early and replace(early, settings={}, verdict="Nothing learned yet", failed=False)
    if not world.exact:
        failing = score.share(LOOP) > 0.5 or (score.has_goal and score.share("goal") < 0.05)
        if seen.steps and not seen.rewarded:
            return _never_saw_the_goal(seen)
        return _of_the_method(seen, score) or _too_few(seen) if failing and seen.steps else None

    optimum = optimal_return(world, settings.max_steps)
    if not falls_short(world, score.greedy_return, optimum):
        return None
    planned = limits.planned_return(world, settings.gamma, settings.max_steps)
    if planned is None:
        reason = "Without a discount, the values in this world grow without bound."
        return Diagnosis("gamma 1", reason, {"gamma": 0.99})
    if falls_short(world, planned, optimum):
        limit = limits.of_planned(world, settings, planned)
        if limit and not falls_short(world, score.greedy_return, planned):
            return limit
        if limit and limit.settings and optimum - planned > planned - score.greedy_return:
            return replace(limit, verdict="Not learned", failed=True)
    if not seen.steps:
        return Diagnosis("its table falls short", "Training can go on from it.", verdict="Not optimal")
    return (
        _allows_for_exploring(seen, score, planned)
        or _never_saw_the_goal(seen)
        or _free_wandering(seen, score)
        or _of_the_method(seen, score)
        or _of_the_rates(seen)
        or _too_few(seen)
    )


def _allows_for_exploring(seen: Evidence, score: Score, planned: float) -> Diagnosis | None:
    """An on-policy method is right to prefer a policy that does better while it explores."""
    world, settings, model = seen.world, seen.settings, model_of(seen.world.tables)
    if not (settings.algorithm.on_policy and settings.exploration.in_the_end(settings)):
        return None
    less = _exploring(seen, 1 / 4)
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
    other = less if seen.epsilon > 0.2 else {"method": "q-learning"}
    return Diagnosis("it takes a safer way", reason, other, limits.BELOW, failed=False)


def _aimed_return(seen: Evidence) -> float | None:
    try:
        policy = truth(seen.world, seen.settings).table.argmax(1)
    except InputError:
        return None
    return score_policy(seen.world, policy, seen.settings.max_steps).greedy_return


def _never_saw_the_goal(seen: Evidence) -> Diagnosis | None:
    world, goals = seen.world, seen.world.endings == "goal"
    # A run saved in format 1 did not count its endings.
    counts = seen.endings.sum() >= seen.episodes * (1 - seen.cut_off) / 2
    if goals.any() and counts and not seen.endings[goals].any():
        cause, reason = "it never saw the goal", f"None of its {counted(seen.episodes, 'episode')} got there."
    elif not seen.rewarded:
        cause, reason = "it never saw a reward", f"All of its {counted(seen.steps, 'step')} paid 0."
    else:
        return None
    if not world.exact:
        return Diagnosis(cause, reason, seen.longer)
    if seen.settings.ties == "first" and not seen.rewarded:
        return Diagnosis(cause, f"{reason} With all values tied, it takes the same action.", {"ties": "random"})
    prize = float(world.tables.reward.max())
    if prize > seen.settings.q0 and seen.settings.algorithm.span == "step":
        return Diagnosis(
            cause, f"{reason} Values that start high make what is untried look worth trying.", {"q0": prize}
        )
    if seen.cut_off > 0.9 and seen.settings.max_steps < world.limit:
        return Diagnosis(cause, f"{reason} The step limit cuts them off first.", {"max_steps": world.limit})
    return Diagnosis(cause, reason, seen.longer)


def _free_wandering(seen: Evidence, score: Score) -> Diagnosis | None:
    """The right values themselves loop where their best actions tie."""
    if seen.settings.gamma < 1 or score.finish_probability > 0.9:
        return None
    try:
        exact = solve(seen.world, 1.0)
    except UnboundedError:
        return None
    policy = greedy_policy(seen.world, seen.table, seen.settings)
    visits = expected_visits(seen.world.tables, policy, seen.settings.max_steps)
    if visits @ exact.optimal[np.arange(len(policy)), policy] < 0.9 * visits.sum():
        return None
    reason = "Steps are free and nothing is discounted, so wandering about is worth as much as heading for the goal."
    return Diagnosis("gamma 1 gives it no hurry", reason, {"gamma": 0.99})


def _of_the_method(seen: Evidence, score: Score) -> Diagnosis | None:
    settings, method = seen.settings, seen.settings.algorithm
    if method.replays and settings.planning and seen.random_world:
        reason = (
            f"{method.title} remembers one outcome of each action and replays it as certain, but this world is random."
        )
        return Diagnosis("its model is wrong", reason, {"method": "q-learning"})
    if method.span != "episode":
        return None
    if settings.off_policy:
        reason = (
            "One exploring move gives all that came before it a weight of 0, so only the ends of episodes teach it."
        )
        return Diagnosis("importance sampling wastes most steps", reason, {"method": "q-learning"})
    if seen.cut_off > 0.1 or score.share(LOOP) + score.share(TIME_LIMIT) > 0.5:
        share = f"{percent(seen.cut_off)} of recent episodes ran to the step limit" if seen.cut_off else ""
        reason = (
            f"{method.title} learns only once an episode is over, and {share or 'its greedy ones do not finish'}. "
            "A TD method learns on the way that a loop is bad."
        )
        return Diagnosis("episodes that never end", reason, {"method": "sarsa"})
    return None


def _of_the_rates(seen: Evidence) -> Diagnosis | None:
    """Once the entries along its own way have settled, more of the same will not help."""
    world, settings, method = seen.world, seen.settings, seen.settings.algorithm
    policy = greedy_policy(world, seen.table, settings)
    best = solve(world, settings.gamma).policy
    own, right = (_usual_visits(seen, each) for each in (policy, best))
    if settings.alpha < 0.01 and not settings.averages and own * settings.alpha < SETTLING <= 10 * own:
        reason = f"Steps of {shown(settings.alpha)} have moved the values only part of the way."
        return Diagnosis("alpha is too small", reason, {"alpha": 0.1})
    by_epsilon = "epsilon" in settings.names()
    if method.on_policy and by_epsilon and seen.epsilon > 0.3 and own * settings.alpha >= SETTLING:
        reason = f"{method.title} learns the values of how it acts, and {percent(seen.epsilon)} of that is random."
        return Diagnosis("too much exploration", reason, _exploring(seen, 1 / 4))
    # Values that start too high make it try everything, whatever epsilon is.
    hopeful = settings.q0 >= solve(world, settings.gamma).v[~world.terminal].max()
    if not hopeful and by_epsilon and settings.epsilon < 0.01:
        reason = f"With epsilon {shown(settings.epsilon)} it keeps to the first way that paid, and tries no other."
        return Diagnosis("no exploration", reason, {"epsilon": 0.1})
    if not hopeful and own * settings.alpha >= STUCK and right < own / 100:
        reason = "It found one way that pays, and has hardly tried the better one."
        return Diagnosis("too little exploration", reason, {"q0": max(0.0, float(world.tables.reward.max()))})
    noisy_target = method.looks_ahead or method.span != "step"
    if (seen.random_world or noisy_target) and seen.alpha >= 0.03 and own * seen.alpha >= SETTLING:
        luck = "the world's chance" if seen.random_world else "its own exploring"
        reason = f"With steps of {number(seen.alpha, 2)}, {luck} keeps shaking the values, and the best action changes."
        return Diagnosis("alpha is too large", reason, falling_alpha(seen))
    return None


def falling_alpha(seen: Evidence) -> dict[str, object]:
    if not seen.settings.falls("alpha"):
        return {"alpha_schedule": "linear"}
    return {"alpha_min": 0} if seen.alpha <= seen.settings.alpha_min * 1.5 else seen.longer


def _usual_visits(seen: Evidence, policy: np.ndarray) -> float:
    """How often it has tried a typical step of this policy's way: the geometric mean."""
    way = expected_visits(seen.world.tables, policy, seen.settings.max_steps)
    return float(np.expm1(way @ np.log1p(seen.visits[np.arange(len(policy)), policy]) / way.sum()))


def _exploring(seen: Evidence, factor: float) -> dict[str, object]:
    name = seen.settings.exploration.options[0]
    now = seen.epsilon if name == "epsilon" else seen.settings[name]
    return {name: float(f"{now * factor:.1g}")}


def _too_few(seen: Evidence) -> Diagnosis:
    (unit,) = seen.longer
    reason = (
        f"After {counted(seen.episodes, 'episode')} and {counted(seen.steps, 'step')}, some values are still far off."
    )
    return Diagnosis(f"too few {unit}", reason, seen.longer)
