"""The modules of `gym`: each is Gymnasium's of the same name, but for what has changed since."""

import importlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs import toy_text
from gymnasium.envs.registration import load_env_creator

from tdtui.worlds.modern import Modern, current_id, layers_of
from tdtui.worlds.oldgym import classes
from tdtui.worlds.oldgym.dialect import Dialect

_NUMPY_ALIASES: dict[str, Any] = {
    "int": int,
    "float": float,
    "float_": np.float64,
    "bool8": np.bool_,
    "object": object,
    "str": str,
    "Inf": np.inf,
    "Infinity": np.inf,
    "infty": np.inf,
    "NINF": -np.inf,
    "NaN": np.nan,
    "product": np.prod,
}


@contextmanager
def old_gym(dialect: Dialect) -> Iterator[None]:
    """Within this, `import gym` works, and so do the names that numpy had in gym's day."""
    finder, hidden = _Finder(dialect), _take_gym_modules()
    aliases = {name: kind for name, kind in _NUMPY_ALIASES.items() if name not in vars(np)}
    vars(np).update(aliases)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in aliases:
            vars(np).pop(name, None)
        _take_gym_modules()
        sys.modules.update(hidden)


def _take_gym_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "gym"}


def _register(id: str, entry_point: Any = None, **keywords: Any) -> None:
    limit = keywords.get("max_episode_steps") or keywords.get("timestep_limit")
    if isinstance(entry_point, str) and entry_point.startswith("gym."):
        creator = entry_point.replace("gym", "gymnasium", 1)
    else:

        def creator(**arguments: Any) -> Modern:  # type: ignore[misc]
            return Modern((load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point)(**arguments))

    gymnasium.registry.pop(id, None)
    gymnasium.register(
        id, creator, keywords.get("reward_threshold"), max_episode_steps=limit, kwargs=keywords.get("kwargs")
    )


class _Registry(dict[str, Any]):
    """A copy, which programs look through and delete from before they register again."""

    @property
    def env_specs(self) -> dict[str, Any]:
        return self

    def all(self) -> Any:
        return self.values()


class _Finder:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.modules: dict[str, ModuleType] = {}
        wrappers = dict.fromkeys(("Wrapper", "ObservationWrapper", "ActionWrapper", "RewardWrapper"), classes.Wrapper)
        core = {"Env": classes.Env, **wrappers}
        registration = {"make": self.make, "register": _register, "registry": _Registry(gymnasium.registry)}
        registration["spec"] = lambda env_id: gymnasium.spec(current_id(env_id) or env_id)
        toys = {name: classes.speaking(getattr(toy_text, name), dialect) for name in dir(toy_text) if "Env" in name}
        discrete = {
            "DiscreteEnv": type("DiscreteEnv", (classes.DiscreteEnv,), {"dialect": dialect}),
            "categorical_sample": toy_text.utils.categorical_sample,
        }
        recorders = dict.fromkeys(("Monitor", "RecordVideo", "RecordEpisodeStatistics"), classes.Wrapper)
        self.changed: dict[str, dict[str, Any]] = {
            "gym": {**core, **registration, "__version__": "0.26.2" if dialect.five_from_step else "0.21.0"},
            "gym.core": core,
            "gym.envs": registration,
            "gym.envs.registration": registration,
            "gym.envs.toy_text": toys,
            "gym.envs.toy_text.discrete": discrete,
            **{f"gym.envs.toy_text.{name}": toys for name in ("blackjack", "cliffwalking", "frozen_lake", "taxi")},
            "gym.envs.classic_control.rendering": {},
            "gym.logger": {"set_level": lambda _: None, "info": lambda *_: None, "ERROR": 40, "INFO": 20},
            "gym.utils.seeding": {"np_random": classes.np_random},
            "gym.wrappers": {**recorders, "TimeLimit": self.limited},
        }

    def make(self, id: str, **keywords: Any) -> classes.Made:
        module, _, env_id = id.rpartition(":")
        if module:
            importlib.import_module(module)
        keywords.pop("new_step_api", None)
        if keywords.get("render_mode") == "human":
            del keywords["render_mode"]
        if env_id == "Blackjack-v0":
            keywords.setdefault("sab", False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            env = gymnasium.make(current_id(env_id) or env_id, **keywords | {"disable_env_checker": True})
        for layer in layers_of(env):
            if isinstance(layer, gymnasium.wrappers.OrderEnforcing):
                layer._has_reset = True
        return classes.Made(env, self.dialect)

    def limited(self, env: Any, max_episode_steps: int) -> classes.Made:
        made = classes.Made(gymnasium.wrappers.TimeLimit(Modern(env), max_episode_steps), self.dialect)
        made.spec = getattr(env, "spec", None)
        return made

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name.partition(".")[0] != "gym" or not (name in self.changed or self._original(name)):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass

    def _original(self, name: str) -> ModuleType | None:
        try:
            return importlib.import_module(name.replace("gym", "gymnasium", 1))
        except ImportError:
            return None

    def _module(self, name: str) -> ModuleType:
        def attribute(key: str) -> Any:
            if f"{name}.{key}" in self.changed:
                return self._module(f"{name}.{key}")
            if key in ("__path__", "__file__") or not hasattr(original := self._original(name), key):
                raise AttributeError(f"module {name!r} has no attribute {key!r}")
            value = getattr(original, key)
            is_part = isinstance(value, ModuleType) and value.__name__.startswith("gymnasium.")
            return self._module(value.__name__.replace("gymnasium", "gym", 1)) if is_part else value

        if name not in self.modules:
            self.modules[name] = ModuleType(name)
            vars(self.modules[name]).update(self.changed.get(name, {}), __getattr__=attribute)
        return self.modules[name]
