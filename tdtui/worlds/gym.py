"""Environments, on Gymnasium's API or the old gym's, as worlds."""

import importlib
import inspect
import math
import random
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from tdtui.base.errors import InputError, unknown
from tdtui.worlds import toys, trial
from tdtui.worlds.blame import blaming
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.envstepper import EnvStepper, Reading, SharedStepper, close_quietly
from tdtui.worlds.mdp import listed, start_chances
from tdtui.worlds.modern import Modern, current_id, layers_of
from tdtui.worlds.numbering import flattened, state_number
from tdtui.worlds.oldgym.classes import Made
from tdtui.worlds.oldgym.dialect import Dialect
from tdtui.worlds.oldgym.modules import old_gym
from tdtui.worlds.outcomes import tabulated
from tdtui.worlds.registering import register
from tdtui.worlds.source import Stepped
from tdtui.worlds.spaces import actions_of, numbered, parts_of, space_of
from tdtui.worlds.world import DEFAULT_LIMIT, World, check_size, names_of

_HARMLESS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.RecordEpisodeStatistics)


def registered_world(name: str, env_args: Mapping[str, Any], **options: Any) -> World:
    """`name` is an id, perhaps after `module:`."""
    register()
    module, _, asked = name.rpartition(":")
    if module:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        with blaming(f"importing {module} failed"), _users_code(module):
            importlib.import_module(module)
    env_id = current_id(asked)
    if env_id is None:
        entry_points = {key: str(spec.entry_point) for key, spec in gymnasium.registry.items()}
        tabular = [key for key, entry in entry_points.items() if "gymnasium." not in entry or "toy_text" in entry]
        raise unknown("world", name, [*WORLDS, *tabular])

    def make(**extra: Any) -> Any:
        with blaming(f"{name} failed"), warnings.catch_warnings(), _users_code(module):
            warnings.simplefilter("ignore")
            # The run's own step limit applies, so that --max-steps can be raised as well as lowered.
            return gymnasium.make(env_id, disable_env_checker=True, **{**env_args, **extra, "max_episode_steps": -1})

    limit = env_args.get("max_episode_steps") or gymnasium.spec(env_id).max_episode_steps
    world = made_world(name.removesuffix(asked) + env_id, make, env_args, limit, **options)
    retired = [f"{asked} opens as {env_id}, the current version."] if asked != env_id else []
    return replace(world, title=env_id, note=" ".join([*retired, world.note]).strip())


def _users_code(module: str) -> AbstractContextManager[None]:
    return old_gym(Dialect()) if module else nullcontext()


def made_world(name: str, make: Callable[..., Any], env_args: Mapping[str, Any], limit: Any, **options: Any) -> World:
    """For an environment that can be made again and again, so that each stepper has its own."""
    if env_args.get("render_mode") == "human":
        raise InputError("leave out render_mode: tdtui draws the environment itself")
    if limit is not None and not (isinstance(limit, int | np.integer) and (limit > 0 or limit == -1)):
        raise InputError(f"max_episode_steps must be a whole number above 0, not {limit!r:.40}")
    env = make()
    try:
        draws, takes = _draws_text(env), _parameters(_core(env))
        drawable = partial(make, render_mode="ansi") if draws and "render_mode" in takes else make
        world = _env_world(env, name, lambda reading: EnvStepper(drawable(), reading), limit, **options)
    finally:
        close_quietly(env)
    if draws and world.picture in ("none", "parts"):
        with world.open() as probe:
            probe.reset(0)
            world = replace(world, picture="ansi") if probe.render().strip() else world
    return replace(world, env_args=dict(env_args), variables=tuple(takes))


def object_world(env: Any, name: str = "", **options: Any) -> World:
    if not all(callable(getattr(env, method, None)) for method in ("reset", "step")):
        raise InputError(f"a world is a name, a path or an environment with reset and step, not {type(env).__name__}")
    if isinstance(env, type):
        return made_world(env.__name__, env, {}, None, **options)
    if isinstance(env, Made):
        env = env.inner
    return _env_world(env, name or type(_core(env)).__name__, partial(SharedStepper, env), None, **options)


def _core(env: Any) -> Any:
    core = layers_of(env)[-1]
    return core.core if isinstance(core, Modern) else core


def _parameters(core: Any) -> list[str]:
    with suppress(TypeError, ValueError):
        named = inspect.signature(type(core)).parameters.values()
        return [each.name for each in named if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    return []


def _draws_text(env: Any) -> bool:
    metadata = getattr(env, "metadata", None) or {}
    return "ansi" in (*metadata.get("render_modes", ()), *metadata.get("render.modes", ()))


def _env_world(
    env: Any,
    name: str,
    stepper: Callable[[Reading], EnvStepper],
    limit: Any,
    mask: bool = False,
    bins: Any = None,
    seeds_globally: bool = False,
) -> World:
    wrapped, core = layers_of(env)[:-1], _core(env)
    same_numbers = all(map(_keeps_numbering, wrapped))
    values, actions = actions_of(space_of(env, "action", name), name)
    found = parts_of(space_of(env, "observation", name), name)
    found, usual_bins, facts = toys.known_ranges(core if same_numbers else None, found)
    parts, edges = numbered(found, bins, name, partial(_wandered, env, values, name), usual_bins)
    n_states = math.prod(size for _, size in parts)
    check_size(name, n_states, len(actions))
    limits = [layer._max_episode_steps for layer in wrapped if isinstance(layer, wrappers.TimeLimit)]
    reading = Reading(name, partial(state_number, parts, edges), values, mask, seeds_globally)
    source = Stepped(partial(stepper, reading), masked=mask)
    world = World(
        name,
        name,
        n_states,
        names_of(actions),
        "parts" if len(parts) > 1 else "none",
        source,
        int(min((each for each in (*limits, limit or -1) if 0 < each < math.inf), default=DEFAULT_LIMIT)),
        parts=parts,
        part_names=names_of(part.name for part in found),
        edges=edges,
        behind=source,
    )
    world = replace(world, **facts)
    if mask:
        with world.open() as probe:
            probe.reset(0)
    if same_numbers:
        with blaming(f"{name} failed"):
            world = toys.recognised(world, core)
    unchanged = all(type(layer) in _HARMLESS and not {"step", "reset"} & vars(layer).keys() for layer in wrapped)
    if unchanged and toys.follows_its_table(core):
        with blaming(f"{name} failed"):
            return replace(world, source=toys.own_tables(core, world))
    if not same_numbers or edges or getattr(core, "P", None) is None:
        return world
    try:
        return _with_tested_table(world, core, values)
    except trial.DisagreementError as reason:
        note = f"The environment's table P is not used, so it is stepped and has no exact answer: {reason}."
        return replace(world, note=note)


def _with_tested_table(world: World, core: Any, actions: list[Any]) -> World:
    stated = next((getattr(core, name) for name in ("initial_state_distrib", "isd") if hasattr(core, name)), None)
    try:
        outcomes, place = listed(core.P, world.observed, actions.index)
        tabulated(outcomes, world.n_actions, np.ones(world.n_states), place)
        declared = None if stated is None else start_chances(np.ravel(stated), dict.fromkeys(range(world.n_states), 0))
    except InputError as error:
        raise trial.DisagreementError(str(error).removesuffix(".")) from None
    with world.open() as stepper:
        tables = tabulated(outcomes, world.n_actions, trial.sampled_start(stepper, world, declared), place)
        world = trial.tested(stepper, world, tables)
    if getattr(core, "fickle_passenger", False):
        raise trial.DisagreementError("the passenger may change their mind, which P leaves out")
    if declared is None and len(tables.starts) > 1:
        world = replace(world, note=f"{world.note} Its {len(tables.starts):,} starts are taken as equally likely.")
    return replace(world, picture="mdp") if world.picture == "none" else world


def _keeps_numbering(layer: Any) -> bool:
    renumbers = isinstance(layer, gymnasium.ObservationWrapper | gymnasium.ActionWrapper)
    same_spaces = (layer.observation_space, layer.action_space) == (layer.env.observation_space, layer.env.action_space)
    return same_spaces and not renumbers


def _wandered(env: Any, actions: list[Any], name: str) -> list[list[float]]:
    """What some random episodes observe."""
    modern, chance = Modern(env), random.Random(0)
    with blaming(f"{name} failed"):
        seen = [flattened(modern.reset(seed=0)[0])]
        for step in range(1, 5000):
            observation, _, terminal, truncated, _ = modern.step(chance.choice(actions))
            seen.append(flattened(observation))
            if terminal or truncated or step % 500 == 0:
                modern.reset()
    return seen
