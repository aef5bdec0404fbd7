"""Default settings: a plan from the world, adapted to the method, then fitted to what the user gave.

manual/defaults.md has the rule in words, and how well it does.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from tdtui.learning.methods import Method, Reads
from tdtui.learning.settings import OPTIONS, STEEPEST_DECAY, Settings
from tdtui.runs.survey import survey
from tdtui.worlds.world import World

Given = Mapping[str, Any]

MOST_STEPS = 110_000_000
"""Two or three seconds of one-step updates."""
MOST_STEPPED = 400_000
"""Several seconds of an environment written in Python."""
MOST_EPISODES = 2_000_000
MOST_STEPPED_EPISODES = 50_000
UNTIL_STEPS = int(OPTIONS["episodes"].high)
"""The episodes of a run that only its steps end."""


class Plan(NamedTuple):
    """How long to train, and the first and the last value of each rate."""

    episodes: int
    alpha: tuple[float, float]
    epsilon: tuple[float, float]
    steps: int = 0
    gamma: float | None = None


# The built-in worlds start from values of 0, as in the book, and take no more episodes than they need.
BUILT_IN = {
    "windy": Plan(500, (0.5, 0.1), (0.1, 0.01)),
    "windy-king": Plan(1_000, (0.5, 0.1), (0.3, 0.03)),
    "windy-gusts": Plan(10_000, (0.1, 0.003), (0.3, 0.03)),
    "taxi": Plan(15_000, (0.5, 0.1), (1, 0.03), gamma=0.99),
    "taxi-rainy": Plan(30_000, (0.3, 0.01), (0.3, 0.01), gamma=0.99),
    "cliff": Plan(500, (0.5, 0.05), (0.1, 0.1)),
    "lake": Plan(10_000, (0.5, 0.01), (0.3, 0.01), gamma=0.99),
    "lake-8x8": Plan(50_000, (0.2, 0.005), (1, 0.02), gamma=0.99),
    "maze": Plan(300, (0.5, 0.1), (0.1, 0.1), gamma=0.95),
    "four-by-three": Plan(2_000, (0.5, 0.01), (1, 0.1)),
    "small-grid": Plan(1_000, (0.5, 0.1), (0.3, 0.03)),
    "random-walk": Plan(200, (0.1, 0.1), (0.1, 0.1), gamma=1),
    "random-walk-19": Plan(200, (0.5, 0.1), (0.1, 0.1), gamma=1),
    "max-bias": Plan(2_000, (0.1, 0.01), (0.1, 0.1), gamma=1),
    "gridworld": Plan(20, (0.5, 0.1), (1, 0.1)),
    "robot": Plan(20, (0.1, 0.001), (0.5, 0.05)),
    "gambler": Plan(100_000, (0.02, 0.002), (1, 0.3), gamma=1),
    "blackjack": Plan(500_000, (0.03, 0.002), (0.5, 0.05), gamma=1),
}


def default_method(world: World) -> str:
    if world.recording or world.defaults.startswith("random-walk"):
        return "td0"
    if world.later:
        return "dyna-q-plus"
    return "sarsa" if world.defaults.startswith("windy") else "q-learning"


def defaults(world: World, method: Method, given: Given) -> dict[str, Any]:
    """The settings that go with those given, which are checked already and are laid over these afterwards."""
    gamma = given.get("gamma", _gamma(world, method, given.get("max_steps", world.limit)))
    if method.kind == "planning":
        return {"gamma": gamma, "episodes": 1_000_000}
    if method.kind == "prediction":
        return {"gamma": gamma} | _fitted(_prediction_plan(world, method, given), method, given) | _averaging(given)
    built_in = None if world.edited else BUILT_IN.get(world.defaults)
    by_the_book = built_in or world.later or (world.name in BUILT_IN and not world.edited)
    q0 = 0.0 if by_the_book or "alpha" in given or "epsilon" in given else _optimistic(world, gamma)
    if world.later:
        plan = _changing_plan(world, method, given)
    elif built_in:
        plan = _adapted(built_in, world, method, given)
        if not world.exact:
            plan = plan._replace(episodes=min(plan.episodes, MOST_STEPPED_EPISODES))
    else:
        plan = _adapted(_control_plan(world, given.get("q0", q0)), world, method, given)
        plan = _bounded(plan, world, method, given)
    return {"gamma": gamma, "q0": q0} | _fitted(plan, method, given) | _averaging(given) | _in_units(world)


def _gamma(world: World, method: Method, limit: int) -> float:
    if world.gamma is not None:
        return world.gamma
    if method.kind == "control" and world.defaults.startswith("random-walk"):
        # Undiscounted, a step away from the goal is as good as one toward it, and the greedy policy may never arrive.
        return 0.95
    if (line := BUILT_IN.get(world.defaults)) and (line.gamma or not world.edited):
        return line.gamma or 1.0
    seen = survey(world)
    if world.recording or (seen.ends and seen.cost):
        return 1.0
    if not seen.ends or not seen.luck or seen.step > 0:
        return 0.99
    # The table cannot see the clock, so the discount stands in for it: a long, slippery way leaves no time for caution.
    haste = seen.luck * math.sqrt(world.n_states) / (3 * limit)
    return round(1 - _rounded(min(max(haste, 0.0001), 0.1), 1), 4)


def _optimistic(world: World, gamma: float) -> float:
    """A start that no action's value exceeds, so that whatever is untried looks worth trying."""
    if not world.exact:
        return 0.0
    seen = survey(world)
    return max(0.0, seen.best, _rounded(seen.step / (1 - gamma)) if gamma < 1 else 0.0)


def _control_plan(world: World, q0: float) -> Plan:
    """For a one-step method."""
    seen, size = survey(world), world.n_states * max(1, world.n_actions / 4)
    if not world.exact:
        return Plan(int(max(5_000, 20 * size)), (0.2, 0.004), (0.5, 0.01))
    # One fall must not lower a value by more than five steps cost, or the way past it is shunned for good.
    alpha = min(max(5 * seen.cost / -seen.worst, 0.05), 0.5) if seen.worst < 0 else 0.5
    if seen.luck or not seen.ends:
        steps = int(min(max(200_000, 40_000 * size**1.5), MOST_STEPS))
        episodes = steps // 65 if seen.ends else max(20, steps // world.limit)
        plan = Plan(episodes, (min(alpha, 0.15), 0.0001), (0.1 if seen.cost else 0.01, 0.0001), steps)
    else:
        plan = Plan(int(max(50, size) * 5 / alpha), (alpha, alpha / 5), (alpha / 5, alpha / 500))
    # Values that start too high do the exploring, as they fall. Otherwise epsilon must.
    return plan if q0 > 0 or seen.cost else plan._replace(epsilon=(1, 0.02))


def _changing_plan(world: World, method: Method, given: Given) -> Plan:
    """A map changes at a step, so its training is counted in steps: up to the last change, then enough to relearn."""
    changed, latest = 0, world
    while latest.later:
        changed, latest = latest.later
    if method.replays:
        return Plan(UNTIL_STEPS, (0.5, 0.5), (0.1, 0.1), changed + min(100 * world.n_states, MOST_STEPS // 10))
    plan = Plan(UNTIL_STEPS, (0.5, 0.05), (1, 0.05), changed + min(2_000 * world.n_states, MOST_STEPS))
    return _adapted(plan, world, method, given)._replace(episodes=UNTIL_STEPS)


def _adapted(plan: Plan, world: World, method: Method, given: Given) -> Plan:
    """A noisier target needs smaller steps, more episodes, and more exploring to undo bad luck."""
    first, last = plan.alpha

    def longer(times: int, least: int) -> Plan:
        return plan._replace(episodes=max(times * plan.episodes, least if survey(world).ends else 0))

    if method.span == "episode":
        least = 50_000 if given.get("exploring_starts") else 5_000
        return longer(4, least)._replace(alpha=(0.1, 0.005), epsilon=(0.5, 0.05))
    if method.span == "steps":
        return longer(2, 5_000)._replace(alpha=(0.4 * first, 0.03 * last), epsilon=(0.5, 0.03))
    if method.reads is Reads.OTHER_TABLE:
        # Where a plan counts on hardly exploring, random moves would never get far.
        return longer(4, 2_000) if plan.epsilon[1] < 0.01 else longer(2, 2_000)._replace(epsilon=(1, 0.1))
    if method.replays and survey(world).luck:
        # The model holds only the last outcome of each action, and replays it as if it were certain.
        return longer(2, 0)._replace(alpha=(0.1 * first, 0.05 * last), epsilon=(1, 0.5))
    return plan


def _prediction_plan(world: World, method: Method, given: Given) -> Plan:
    if world.recording:
        return Plan(len(world.recording), (1, 1), (0.5, 0.5))
    if given.get("batch"):
        return Plan(200, (1, 1), (0.5, 0.5))
    seen, whole = survey(world), method.span == "episode"
    episodes = max(500, 100 * world.n_states) * (4 if whole else 1)
    if not seen.ends:
        episodes = max(20, 200 * episodes // world.limit)
    elif seen.luck or seen.noisy or given.get("off_policy"):
        line = BUILT_IN.get(world.defaults) if world.exact else None
        episodes = max(episodes, min(20 * episodes, max(100_000, 2 * line.episodes if line else 0)))
    # Off-policy, it acts much like the predicted policy, and more so where the ratios of a whole episode multiply.
    like_optimal, like_random = (0.1, 0.99) if whole else (0.5, 0.9)
    epsilon = like_optimal if given.get("policy") == "optimal" else like_random
    alpha = {"step": (0.2, 0.002), "steps": (0.1, 0.0005), "episode": (0.1, 0.0001)}[method.span]
    return _bounded(Plan(episodes, alpha, (epsilon, epsilon)), world, method, given)


def _bounded(plan: Plan, world: World, method: Method, given: Given) -> Plan:
    """With a budget of steps, if its episodes could take more than some seconds."""
    work = 1 if method.span == "step" else 3
    if method.replays:
        work += given.get("planning", Settings.planning)
    most = min(plan.steps or MOST_STEPS, MOST_STEPS // work if world.exact else MOST_STEPPED)
    episodes = min(plan.episodes, MOST_EPISODES if world.exact else MOST_STEPPED_EPISODES)
    could_take = episodes * given.get("max_steps", world.limit)
    return plan._replace(episodes=int(_rounded(episodes)), steps=int(_rounded(most)) if could_take > most else 0)


def _hurried(plan: Plan, method: Method, episodes: int) -> Plan:
    """With fewer episodes than planned, each must teach more."""
    times, (first, last) = max(1, plan.episodes / episodes), plan.alpha
    if method.kind == "control" and method.span == "step":
        first = max(first, min(times * first, 0.5))
    return plan._replace(alpha=(first, min(times * last, first)))


def _fitted(plan: Plan, method: Method, given: Given) -> dict[str, Any]:
    """The plan as settings, with each rate falling over the length of training that was asked for."""
    if "episodes" in given and plan.episodes < UNTIL_STEPS:
        plan = _hurried(plan, method, given["episodes"])
    episodes, steps = plan.episodes, plan.steps
    if "episodes" in given or given.get("steps"):
        episodes, steps = given.get("episodes", UNTIL_STEPS), given.get("steps", 0)
    elif "alpha" in given and episodes < UNTIL_STEPS:
        episodes = int(_rounded(episodes * min(max(1, plan.alpha[1] / given["alpha"]), 10), 3))
    values: dict[str, Any] = {"episodes": episodes, "steps": steps}
    for rate, (first, last) in (("alpha", plan.alpha), ("epsilon", plan.epsilon)):
        values[rate] = _rounded(first)
        if first != last:
            values[f"{rate}_min"] = _rounded(last)
            if steps or plan.steps:
                values[f"{rate}_schedule"] = "linear"
            else:
                fall = _rounded(1 - (last / first) ** (1 / episodes))
                values[f"{rate}_decay"] = max(round(1 - fall, 15), STEEPEST_DECAY)
    return values


def _averaging(given: Given) -> dict[str, Any]:
    """A product of importance ratios can be huge. Only a weighted average of returns stays within their range."""
    return {"average": "weighted"} if given.get("off_policy") and "alpha" not in given else {}


def _in_units(world: World) -> dict[str, Any]:
    """The settings that are measured in reward."""
    seen = survey(world)
    gap = seen.cost or seen.unit / 50  # About what parts the values of a state's actions.
    sizes = {
        "temperature": gap,
        "ucb_c": 2 * seen.cost or seen.unit / 2,
        # Where nothing changes, the bonus has nothing to find, and must stay too small to bend the policy.
        "kappa": seen.unit / 2_500 if world.later else gap / 1_000,
        "theta": seen.unit / 10_000,
    }
    return {name: _rounded(size) for name, size in sizes.items()}


def _rounded(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")
