"""The settings of a run: their meanings, ranges and defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import LARGEST_REWARD, Option, shown
from tdtui.learning.methods import METHODS, Method, find_method

OPTIONS = {
    option.name: option
    for option in (
        Option("episodes", int, "episodes to train (sweeps, for planning)", 1, 10**12, live=True),
        Option("alpha", float, "step size", above_low=True, live=True),
        Option("alpha_decay", float, "alpha is multiplied by this after each episode", above_low=True, live=True),
        Option("alpha_min", float, "alpha decays no lower than this", live=True),
        Option("gamma", float, "discount", live=True),
        Option("epsilon", float, "chance of a random action", live=True),
        Option("epsilon_decay", float, "epsilon is multiplied by this after each episode", above_low=True, live=True),
        Option("epsilon_min", float, "epsilon decays no lower than this", live=True),
        Option("n", int, "rewards in an n-step return", 1, 10**9),
        Option("lambda", float, "how slowly traces fade", live=True),
        Option("traces", str, "what a revisit does to a trace", choices=("replacing", "accumulating"), live=True),
        Option("planning", int, "remembered steps replayed after each real one", 0, 10_000, live=True),
        Option("visits", str, "which visits in an episode Monte Carlo learns from", choices=("every", "first")),
        Option("average", str, "Monte Carlo's step size: alpha, or the sample mean", choices=("alpha", "mean")),
        Option("policy", str, "the policy whose values are predicted", choices=("random", "optimal")),
        Option("off_policy", bool, "act epsilon-greedily on the optimal policy; correct by importance sampling"),
        Option("batch", bool, "after each episode, learn from all episodes so far until nothing changes"),
        Option("q0", float, "the value every entry starts with", -LARGEST_REWARD, LARGEST_REWARD),
        Option("max_steps", int, "steps before an episode is cut off", 1, 1_000_000),
        Option("seed", int, "random seed", 0, 2**63 - 1),
    )
}
SYMBOLS = {"alpha": "α", "gamma": "γ", "epsilon": "ε", "lambda": "λ"}


@dataclass(frozen=True)
class Settings:
    """What a run does. `OPTIONS` describes each field; `lambda_` is the setting `lambda`."""

    method: str = "q-learning"
    episodes: int = 500
    alpha: float = 0.1
    alpha_decay: float = 1.0
    alpha_min: float = 0.0
    gamma: float = 1.0
    epsilon: float = 0.1
    epsilon_decay: float = 1.0
    epsilon_min: float = 0.0
    n: int = 4
    lambda_: float = 0.8
    traces: str = "replacing"
    planning: int = 10
    visits: str = "every"
    average: str = "alpha"
    policy: str = "random"
    off_policy: bool = False
    batch: bool = False
    q0: float = 0.0
    max_steps: int = 10_000
    seed: int = 0

    def __getitem__(self, name: str) -> Any:
        return getattr(self, _field(name))

    @property
    def algorithm(self) -> Method:
        return METHODS[self.method]

    @property
    def explores(self) -> bool:
        return self.algorithm.kind == "control" or self.off_policy

    @property
    def averages(self) -> bool:
        """Whether estimates are means of all that was seen, with no use for alpha."""
        return self.batch or (self.average == "mean" and "average" in self.algorithm.options)

    @property
    def final_epsilon(self) -> float:
        return self.epsilon if self.epsilon_decay == 1 else min(self.epsilon, self.epsilon_min)

    @property
    def aim(self) -> tuple[object, ...]:
        """The settings that decide which values the method converges to."""
        return self.method, self.gamma, self.final_epsilon, self.n, self.policy, self.off_policy

    def names(self) -> list[str]:
        """The settings that this method uses."""
        used = {"episodes", "gamma", "q0", "max_steps", *self.algorithm.options}
        if self.algorithm.kind != "planning":
            used.add("seed")
            if not self.averages:
                used |= {"alpha", "alpha_decay", "alpha_min"}
        if self.algorithm.kind == "prediction":
            used.add("policy")
        if self.explores:
            used |= {"epsilon", "epsilon_decay", "epsilon_min"}
        return [name for name in OPTIONS if name in used]

    def as_dict(self) -> dict[str, Any]:
        return {name: self[name] for name in OPTIONS}

    def changed(self, values: Mapping[str, object]) -> "Settings":
        """These settings with exactly `values` replaced, each checked."""
        settings = replace(self, **{_field(name): value for name, value in checked(values).items()})
        for name in ("off_policy", "batch"):
            if settings[name] and name not in settings.algorithm.options:
                able = " and ".join(method.name for method in METHODS.values() if name in method.options)
                raise InputError(f"{OPTIONS[name].flag[2:]} is for {able}, not {settings.method}")
        if settings.off_policy and settings.epsilon == 0 and settings.policy == "random":
            raise InputError("off-policy needs epsilon above 0, or it never tries what the random policy does")
        return settings

    def given(self, values: Mapping[str, object]) -> "Settings":
        """These settings under the user's: a given alpha or epsilon stays constant unless its decay is given."""
        chosen = checked(values)
        for rate in ("alpha", "epsilon"):
            if rate in chosen:
                chosen = {f"{rate}_decay": 1.0, f"{rate}_min": 0.0, **chosen}
        return self.changed(chosen)


def option_name(name: str) -> str:
    key = name.strip().lower().replace("-", "_").removesuffix("_")
    if key != "method" and key not in OPTIONS:
        raise unknown("setting", name, OPTIONS)
    return key


def checked(values: Mapping[str, object]) -> dict[str, Any]:
    """`values` under their proper names, each checked. None stands for a value that was not given."""
    named = {option_name(name): value for name, value in values.items() if value is not None}
    return {
        name: find_method(value).name if name == "method" else OPTIONS[name].check(value)
        for name, value in named.items()
    }


def as_flags(values: Mapping[str, object]) -> list[str]:
    """The command-line words that give these settings."""
    words = []
    for name, value in values.items():
        if value is True:
            words.append(OPTIONS[name].flag)
        elif value is not False:
            words += [OPTIONS[name].flag, shown(value)]
    return words


def _field(name: str) -> str:
    return "lambda_" if name == "lambda" else name
