"""Starts a run with the settings that suit its world."""

from collections.abc import Mapping
from typing import Any

from tdtui.base.errors import InputError
from tdtui.learning.settings import OPTIONS, Settings, checked
from tdtui.runs.defaults import default_method, defaults
from tdtui.runs.learning_run import LearningRun, needs_optimal_policy
from tdtui.runs.run import Run
from tdtui.worlds.world import World


def settings_for(world: World, given: Mapping[str, Any]) -> Settings:
    chosen = checked(given)
    method = chosen.get("method") or default_method(world)
    settings = Settings(method, max_steps=world.limit).changed(defaults(world, method, chosen)).given(chosen)
    if world.dynamics is None and (needs_optimal_policy(settings) or settings.algorithm.kind == "planning"):
        needer = method if settings.algorithm.kind == "planning" else "the optimal policy"
        raise InputError(f"{needer} needs the dynamics, and those of {world.name} are not known")
    return settings


def differences(world: World, settings: Settings) -> dict[str, Any]:
    """The fewest settings that, given by a user, lead to these."""
    given: dict[str, Any] = {}
    reached = settings_for(world, {"method": settings.method})
    for name in sorted(OPTIONS, key=lambda name: name not in ("batch", "off_policy", "policy")):
        if reached[name] != settings[name]:
            given[name] = settings[name]
            reached = settings_for(world, given | {"method": settings.method})
    return given


def start(world: World, settings: Settings) -> Run:
    if settings.algorithm.kind == "planning":
        from tdtui.runs.planning_run import PlanningRun

        return PlanningRun(world, settings)
    return LearningRun(world, settings)
