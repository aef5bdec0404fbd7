"""Gymnasium environments as worlds."""

import importlib
import math
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tdtui.base.errors import InputError
from tdtui.worlds.dynamics import Cause, Dynamics, fault
from tdtui.worlds.envs import GridEnv
from tdtui.worlds.envstepper import EnvStepper
from tdtui.worlds.gridmap import GridMap, Tile
from tdtui.worlds.source import Stepped
from tdtui.worlds.world import DEFAULT_LIMIT, World, check_size

Env = gymnasium.Env[Any, Any]

_HARMLESS = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.RecordEpisodeStatistics)
_TABULAR = (TaxiEnv, FrozenLakeEnv, CliffWalkingEnv, GridEnv)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Reports whatever an environment's own code raises as that environment's fault."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} failed: {type(error).__name__}: {str(error)[:300]}") from error


def current_id(name: str) -> str | None:
    """The registered id that `name` means, with any `module:` imported. An outdated version gives the newest."""
    module, _, env_id = name.rpartition(":")
    if module:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        with blaming(f"importing {module}"):
            importlib.import_module(module)
    if env_id in gymnasium.registry:
        return env_id
    with suppress(gymnasium.error.Error):
        namespace, base, version = parse_env_id(env_id)
        newest = find_highest_version(namespace, base)
        if newest is not None and (version is None or version < newest):
            return get_env_id(namespace, base, newest)
    return None


def registered_world(name: str, env_id: str, env_args: Mapping[str, Any]) -> World:
    def make(**extra: Any) -> Env:
        with blaming(name), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return gymnasium.make(env_id, disable_env_checker=True, **{**env_args, **extra})

    # The run's own step limit applies, so that --max-steps can be raised as well as lowered.
    make_plain = partial(make, max_episode_steps=-1)
    make_drawable = partial(make_plain, render_mode="ansi")
    if env_args.get("render_mode") == "human":
        raise InputError("leave out render_mode: tdtui draws the environment itself")
    world = env_world(env := make(), name, make_plain)
    if world.picture == "none" and "ansi" in env.metadata.get("render_modes", ()):
        with suppress(InputError):
            make_drawable()
            world = replace(env_world(env, name, make_drawable), picture="ansi")
    asked = name.rpartition(":")[2]
    note = f"{asked} opens as {env_id}, the current version." if asked != env_id else ""
    return replace(world, name=name.removesuffix(asked) + env_id, title=env_id, env_args=dict(env_args), note=note)


def env_world(env: Env, name: str, make_env: Callable[[], Env]) -> World:
    parts = _parts(env, name)
    if not isinstance(env.action_space, spaces.Discrete):
        raise InputError(f"{name} has no Q-table: its actions are {env.action_space}, and a table needs Discrete ones")
    n_states, first_action = math.prod(size for _, size in parts), int(env.action_space.start)
    check_size(name, n_states, int(env.action_space.n))
    layers: list[Any] = [env]
    while isinstance(layers[-1], gymnasium.Wrapper):
        layers.append(layers[-1].env)
    *wrapped, core = layers
    limits = [layer._max_episode_steps for layer in wrapped if isinstance(layer, wrappers.TimeLimit)]
    actions = tuple(f"a{first_action + action}" for action in range(int(env.action_space.n)))
    moves = range(first_action, first_action + len(actions))
    source = Stepped(lambda: EnvStepper(name, make_env(), world.observed, moves))
    world: World = World(name, name, n_states, actions, "none", source, min(limits, default=DEFAULT_LIMIT), parts=parts)
    if all(_keeps_numbering(layer) for layer in wrapped):
        world = _recognised(world, core)
    if not (all(type(layer) in _HARMLESS for layer in wrapped) and _follows_its_table(layers)):
        return world
    if isinstance(core, GridEnv):
        return replace(world, source=core.dynamics)
    with blaming(name):
        return replace(world, source=_tabulated(core, world))


def _parts(env: Env, name: str) -> tuple[tuple[int, int], ...]:
    space = env.observation_space
    parts = space.spaces if isinstance(space, spaces.Tuple) else (space,)
    discrete = [part for part in parts if isinstance(part, spaces.Discrete)]
    if parts and len(discrete) == len(parts):
        return tuple((int(part.start), int(part.n)) for part in discrete)
    what = "continuous numbers (a Box)" if isinstance(space, spaces.Box) else f"a {type(space).__name__}"
    raise InputError(
        f"{name} has no Q-table: its observations are {what}, and a table needs one row for each of a finite set "
        "of states. Wrap it so that it observes a Discrete, or a Tuple of them."
    )


def _keeps_numbering(layer: Any) -> bool:
    renumbers = isinstance(layer, gymnasium.ObservationWrapper | gymnasium.ActionWrapper)
    same_spaces = (layer.observation_space, layer.action_space) == (layer.env.observation_space, layer.env.action_space)
    return same_spaces and not renumbers


def _follows_its_table(layers: list[Any]) -> bool:
    """`P` can be trusted only where the `step` and `reset` that run are ones known to follow it."""
    core = layers[-1]
    if getattr(core, "fickle_passenger", False) or any({"step", "reset"} & vars(layer).keys() for layer in layers):
        return False
    return any(type(core).step is kind.step and type(core).reset is kind.reset for kind in _TABULAR)


def _recognised(world: World, core: Any) -> World:
    """The world with the picture, action names and defaults of its kind, if that is one of ours."""
    size = (world.n_states, world.n_actions)
    if isinstance(core, TaxiEnv) and size == (500, 6):
        actions = ("south", "north", "east", "west", "pick-up", "drop-off")
        certain = len(core.P[0][0]) == 1 and not core.fickle_passenger
        return replace(
            world,
            picture="taxi",
            actions=actions,
            defaults="taxi" if certain else "taxi-rainy",
            goals=(0, 85, 410, 475),
        )
    if isinstance(core, BlackjackEnv) and world.n_actions == 2:
        return replace(world, actions=("stick", "hit"), defaults="blackjack")
    if isinstance(core, GridEnv) and size == (core.world.n_states, core.world.n_actions):
        own = core.world
        return replace(world, picture="grid", grid=own.grid, actions=own.actions, defaults=own.defaults)
    if isinstance(core, CliffWalkingEnv) and size == (48, 4):
        grid = GridMap((*["." * 12] * 3, f"S{'C' * 10}G"), slip=2 / 3 if core.is_slippery else 0.0)
        defaults = "" if core.is_slippery else "cliff"
        return replace(world, picture="grid", grid=grid, actions=("up", "right", "down", "left"), defaults=defaults)
    if isinstance(core, FrozenLakeEnv) and size == (core.nrow * core.ncol, 4):
        defaults = "lake" if world.n_states <= 16 else "lake-8x8"
        moves = ("left", "down", "right", "up")
        return replace(world, picture="grid", grid=_lake_grid(core), actions=moves, defaults=defaults)
    return world


def _lake_grid(lake: Any) -> GridMap:
    cells = [letter if (letter := cell.decode()) in "SGH" else "." for cell in lake.desc.ravel()]
    if "S" not in cells:
        raise InputError("the lake has no start. Mark one with S.")
    moves = [outcomes for state, cell in enumerate(cells) if cell in "S." for outcomes in lake.P[state].values()]
    pays = {cells[next_state]: float(reward) for outcomes in moves for _, next_state, reward, _ in outcomes}
    return GridMap(
        tuple("".join(cells[at : at + lake.ncol]) for at in range(0, len(cells), lake.ncol)),
        step=pays.get(".", pays.get("S", 0.0)),
        slip=1 - moves[0][1][0] if len(moves[0]) == 3 else 0.0,
        declared={"G": Tile(pays.get("G", 1.0), True), "H": Tile(pays.get("H", 0.0), True)},
    )


def _tabulated(core: Any, world: World) -> Dynamics:
    intended = 0 if isinstance(core, TaxiEnv) else 1
    counts, rows = [], []
    for state in range(world.n_states):
        for action in range(world.n_actions):
            outcomes = core.P[state][action]
            possible = [
                (*outcome, len(outcomes) == 3 and branch != intended)
                for branch, outcome in enumerate(outcomes)
                if outcome[0] != 0
            ]
            counts.append(len(possible))
            rows += possible
    probability, next_state, reward, terminal, slipped = np.array(rows, np.float64).T
    fell = isinstance(core, CliffWalkingEnv) & (reward == -100)
    cause = slipped * Cause.SLIPPED.value + fell * Cause.FELL.value
    dynamics = Dynamics.of(counts, next_state, probability, reward, terminal, core.initial_state_distrib, cause)
    if problem := fault(dynamics, world.n_states, world.n_actions):
        raise InputError(f"{world.name}: {problem}")
    return dynamics
