"""Any object with `reset` and `step`, on Gymnasium's API, and the current ids of retired environments."""

import inspect
from contextlib import suppress
from typing import Any

import gymnasium
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id

Env = gymnasium.Env[Any, Any]


def five_values(result: Any) -> tuple[Any, Any, Any, Any, Any]:
    """What a `step` returned, as observation, reward, terminated, truncated and info."""
    if not isinstance(result, tuple | list) or not 3 <= len(result) <= 5:
        raise TypeError(f"step must return (observation, reward, terminated, truncated, info), not {result!r:.60}")
    if len(result) == 5:
        return result[0], result[1], result[2], result[3], result[4]
    last = result[3] if len(result) == 4 else None
    if isinstance(last, bool):
        return result[0], result[1], result[2], last, {}
    info = last if isinstance(last, dict) else {}
    cut_off = bool(info.get("TimeLimit.truncated"))
    return result[0], result[1], result[2] and not cut_off, cut_off, info


def two_values(result: Any) -> tuple[Any, Any]:
    """What a `reset` returned, as observation and info."""
    if isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict | None):
        return result[0], result[1] or {}
    return result, {}


class Modern(Env):
    """`core` may be written for the old gym, for Gymnasium or for neither."""

    def __init__(self, core: Any) -> None:
        self.core = core
        self.metadata = dict(getattr(core, "metadata", None) or {})
        parameters = inspect.signature(core.reset).parameters
        self._reset_takes = {"seed", "options"} & set(parameters)
        if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            self._reset_takes.add("seed")

    def __getattr__(self, name: str) -> Any:
        if name == "core":  # Asked for before __init__, when copied.
            raise AttributeError(name)
        return getattr(self.core, name)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if seed is not None and "seed" not in self._reset_takes and callable(getattr(self.core, "seed", None)):
            self.core.seed(seed)
        given = {"seed": seed, "options": options}
        return two_values(self.core.reset(**{name: given[name] for name in self._reset_takes}))

    def step(self, action: Any) -> tuple[Any, Any, Any, Any, Any]:
        return five_values(self.core.step(action))

    def render(self) -> Any:
        takes_mode = "mode" in inspect.signature(self.core.render).parameters
        return self.core.render(mode="ansi") if takes_mode else self.core.render()

    def close(self) -> None:
        if hasattr(self.core, "close"):
            self.core.close()


def layers_of(env: Any) -> list[Any]:
    """An environment's wrappers from the outside in, and then what they wrap."""
    layers = [env]
    while isinstance(layers[-1], gymnasium.Wrapper):
        layers.append(layers[-1].env)
    return layers


def current_id(env_id: str) -> str | None:
    """The registered id that this one means. A retired version gives the newest."""
    if env_id in gymnasium.registry:
        return env_id
    with suppress(gymnasium.error.Error):
        namespace, base, version = parse_env_id(env_id)
        newest = find_highest_version(namespace, base)
        if newest is not None and (version is None or version < newest):
            return get_env_id(namespace, base, newest)
    return None
