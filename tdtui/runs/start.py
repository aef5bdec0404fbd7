"""Starts a run with the settings that suit its world."""

from collections.abc import Mapping
from typing import Any

from tdtui.base.errors import InputError
from tdtui.learning.methods import find_method
from tdtui.learning.settings import OPTIONS, RATES, STEEPEST_DECAY, SWITCHES, Settings, checked
from tdtui.runs.defaults import default_method, defaults
from tdtui.runs.learning_run import LearningRun, needs_optimal_policy
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.worlds.world import World


def settings_for(world: World, given: Mapping[str, Any]) -> Settings:
    chosen = checked(given)
    method = find_method(chosen.get("method") or default_method(world))
    settings = Settings(method.name, max_steps=world.limit).changed(defaults(world, method, chosen)).given(chosen)
    if not world.exact:
        needs = {
            method.name: method.kind == "planning",
            "the optimal policy": needs_optimal_policy(settings),
            "starting anywhere": settings.exploring_starts,
        }
        for needer in filter(needs.get, needs):
            raise InputError(
                f"{needer} needs the dynamics, and those of {world.name} are not known. "
                "Learn from experience alone, or give the environment a table P."
            )
    return settings


def differences(world: World, settings: Settings) -> dict[str, Any]:
    """The fewest settings that, given by a user, lead to these."""
    given: dict[str, Any] = {}
    # Those that others' defaults follow come first.
    leading = ("explore", "policy", *SWITCHES, "max_steps", "gamma", "episodes", "steps")
    names = [name for name in dict.fromkeys([*leading, *OPTIONS]) if name in settings.names()]
    while True:
        reached = settings_for(world, given | {"method": settings.method})
        name = next((name for name in names if reached[name] != settings[name] and name not in given), None)
        if name is None:
            return given
        rate = name.partition("_")[0]
        if rate in RATES and rate in names and rate not in given and not settings.falls(rate):
            name = rate  # That makes it constant, as people would say it.
        given[name] = settings[name]
        if name.endswith("_decay") and settings[name] < STEEPEST_DECAY:
            given[name.replace("decay", "schedule")] = settings[name.replace("decay", "schedule")]


def start(world: World, settings: Settings) -> Run:
    if settings.algorithm.kind == "planning":
        return PlanningRun(world, settings)
    return LearningRun(world, settings)
