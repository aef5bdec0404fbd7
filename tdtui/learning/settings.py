"""The settings of a run. Each is declared once: its flag, form field, check and place in the engine come from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import LARGEST_REWARD, Named, Option, shown

if TYPE_CHECKING:  # These load numpy, which --help must not wait for.
    from tdtui.learning.definition import Method
    from tdtui.learning.exploration import Exploration

RATES = ("alpha", "epsilon")
SCHEDULES = ("multiply", "linear", "exp", "visits")
SYMBOLS = {"alpha": "α", "gamma": "γ", "epsilon": "ε", "lambda": "λ", "temperature": "τ", "ucb_c": "c"}
STEEPEST_DECAY = 0.5
"""A multiplier below this was surely meant as the rate of an exponential."""


def setting(default: Any, meaning: str, low: float = 0, high: float = 1, **more: Any) -> Any:
    """Settings can change in the middle of a run unless `live` is false."""
    return field(default=default, metadata={"help": meaning, "low": low, "high": high, "live": True, **more})


def _schedule(rate: str) -> Any:
    return setting(
        "multiply", f"how {rate} falls: by its decay, in a line, exponentially, or as 1/N", choices=SCHEDULES
    )


def _decay(rate: str) -> Any:
    return setting(1.0, f"{rate} is multiplied by this after each episode; for exp, its rate of fall", above_low=True)


@dataclass(frozen=True)
class Settings:
    """What a run does. `lambda_` is the setting `lambda`."""

    method: str = "q-learning"
    episodes: int = setting(500, "episodes to train (sweeps, for planning)", 1, 10**12)
    steps: int = setting(0, "stop after this many steps in all; 0 for no such budget", 0, 10**12)
    alpha: float = setting(0.1, "step size", above_low=True)
    alpha_schedule: str = _schedule("alpha")
    alpha_decay: float = _decay("alpha")
    alpha_min: float = setting(0.0, "alpha falls no lower than this")
    gamma: float = setting(1.0, "discount")
    explore: str = setting("epsilon", "how actions are chosen", choices=("epsilon", "softmax", "ucb"), live=False)
    epsilon: float = setting(0.1, "chance of a random action")
    epsilon_schedule: str = _schedule("epsilon")
    epsilon_decay: float = _decay("epsilon")
    epsilon_min: float = setting(0.0, "epsilon falls no lower than this")
    temperature: float = setting(1.0, "softmax: higher is more random", 0, LARGEST_REWARD, above_low=True)
    ucb_c: float = setting(2.0, "UCB: the weight of the bonus for actions seldom tried", 0, LARGEST_REWARD)
    ties: str = setting("random", "which of equally good actions is taken", choices=("random", "first"), live=False)
    n: int = setting(4, "rewards in an n-step return", 1, 10**9, live=False)
    lambda_: float = setting(0.8, "how slowly traces fade")
    traces: str = setting("replacing", "what a revisit does to a trace", choices=("replacing", "accumulating"))
    planning: int = setting(10, "remembered steps replayed after each real one", 0, 10_000)
    kappa: float = setting(0.001, "the bonus for an action long untried, in replays", 0, LARGEST_REWARD)
    theta: float = setting(0.0001, "the smallest error that is worth queueing", 0, LARGEST_REWARD)
    visits: str = setting("every", "which visits in an episode to learn from", choices=("every", "first"), live=False)
    average: str = setting(
        "alpha",
        "how returns are averaged: by alpha, plainly, or weighted by their importance ratios",
        choices=("alpha", "mean", "weighted"),
        live=False,
    )
    exploring_starts: bool = setting(False, "start each episode from a random state and action", live=False)
    policy: str = setting("random", "the policy whose values are predicted", choices=("random", "optimal"), live=False)
    off_policy: bool = setting(False, "explore, and correct for it by importance sampling", live=False)
    batch: bool = setting(False, "after each episode, learn from all so far until nothing changes", live=False)
    tolerance: float = setting(0.0, "stop once a sweep changes no value by more; 0 to settle fully", 0, LARGEST_REWARD)
    q0: float = setting(0.0, "the value every entry starts with", -LARGEST_REWARD, LARGEST_REWARD, live=False)
    max_steps: int = setting(10_000, "steps before an episode is cut off", 1, 1_000_000, live=False)
    seed: int = setting(0, "random seed", 0, 2**63 - 1, live=False)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, _field(name))

    @cached_property
    def algorithm(self) -> "Method":
        from tdtui.learning.methods import find_method

        method = find_method(self.method)
        return next((variant for name, variant in method.variants.items() if self[name]), method)

    @cached_property
    def exploration(self) -> "Exploration":
        from tdtui.learning.exploration import EPSILON, EXPLORATIONS, SOFTMAX

        if self.algorithm.kind == "control":
            return EXPLORATIONS[self.explore]
        # A policy of the user's own is followed as a softmax over the logarithms of its chances.
        return SOFTMAX if isinstance(self.policy, Named) and not self.off_policy else EPSILON

    @property
    def explores(self) -> bool:
        return self.algorithm.kind == "control" or self.off_policy

    @property
    def averages(self) -> bool:
        """Whether each estimate is a mean of all its targets, so that the step size is 1/N."""
        by_method = self.average != "alpha" and "average" in self.algorithm.options
        return self.batch or by_method or self.alpha_schedule == "visits"

    def falls(self, rate: str) -> bool:
        return bool(self[f"{rate}_schedule"] != "multiply" or self[f"{rate}_decay"] < 1)

    @property
    def final_epsilon(self) -> float:
        if self.epsilon_schedule == "visits":
            return self.epsilon_min
        return min(self.epsilon, self.epsilon_min) if self.falls("epsilon") else self.epsilon

    @property
    def aim(self) -> tuple[object, ...]:
        """The settings that decide which values the method converges to."""
        behaviour = self.explore, self.final_epsilon, self.temperature
        return self.method, self.gamma, self.n, self.policy, self.off_policy, self.exploring_starts, *behaviour

    @cached_property
    def _names(self) -> tuple[str, ...]:
        method = self.algorithm
        used = {"episodes", "gamma", "q0", "max_steps", *method.options}
        if method.kind != "planning":
            used |= {"steps", "seed"}
            if not (self.batch or ("average" in used and self.average != "alpha")):
                used.add("alpha")
        if method.kind == "control":
            used |= {"explore", "ties"}
        if self.explores:
            used |= set(self.exploration.options)
        for rate in used.intersection(RATES):
            schedule = self[f"{rate}_schedule"]
            used |= {f"{rate}_schedule", f"{rate}_min"}
            if schedule in ("multiply", "exp"):
                used.add(f"{rate}_decay")
            elif schedule == "visits":
                used.remove(rate)
        return tuple(name for name in OPTIONS if name in used)

    def names(self) -> list[str]:
        """The settings that this method uses."""
        return list(self._names)

    def in_effect(self) -> list[str]:
        """Those worth stating: not the schedule of a rate that is constant, or a choice that was left as usual."""
        idle = {f"{rate}_{part}" for rate in RATES if not self.falls(rate) for part in ("decay", "min")}
        plain = ("steps", "explore", "ties", "tolerance", "alpha_schedule", "epsilon_schedule")
        idle |= {name for name in plain if self[name] == _USUAL[name]}
        return [name for name in self._names if name not in idle and self[name] is not False]

    @property
    def rates(self) -> list[str]:
        """The few numbers that sum a run up, for a header."""
        headline = ("alpha", "gamma", "epsilon", "temperature", "ucb_c", "n", "lambda", "planning")
        return [name for name in headline if name in self._names]

    def as_dict(self) -> dict[str, Any]:
        return {name: self[name] for name in OPTIONS}

    def changed(self, values: Mapping[str, object]) -> "Settings":
        """These settings with exactly `values` replaced, each checked."""
        from tdtui.learning.methods import METHODS

        settings = replace(self, **{_field(name): value for name, value in checked(values).items()})
        for name in SWITCHES:
            if settings[name] and name not in settings.algorithm.options:
                able = " and ".join(method.name for method in METHODS.values() if name in method.options)
                raise InputError(f"{OPTIONS[name].flag[2:]} is for {able}, not {settings.method}")
        uncovered = "policy" in settings.algorithm.options and settings.policy != "optimal"
        if settings.off_policy and uncovered and "epsilon" in settings.names() and settings.epsilon == 0:
            raise InputError("off-policy needs epsilon above 0, or it never tries all that the predicted policy does")
        return settings

    def given(self, values: Mapping[str, object]) -> "Settings":
        """These settings under the user's: a given rate stays constant unless its decay or schedule is given too."""
        chosen = checked(values)
        for rate in RATES:
            chosen = self._implied(rate, chosen) | chosen
        return self.changed(chosen)

    def _implied(self, rate: str, chosen: Mapping[str, Any]) -> dict[str, Any]:
        schedule, decay, least = (f"{rate}_{part}" for part in ("schedule", "decay", "min"))
        implied: dict[str, Any] = {schedule: "multiply", decay: 1.0, least: 0.0} if rate in chosen else {}
        if decay in chosen and schedule not in chosen and (implied or self[schedule] != "exp"):
            if chosen[decay] < STEEPEST_DECAY:
                raise InputError(
                    f"a decay of {shown(chosen[decay])} multiplies {rate} by that after each episode, which ends it at "
                    f"once. For min + (first - min) e^(-{shown(chosen[decay])} x episode), add --{rate}-schedule exp. "
                    f"If multiplying is what you mean, add --{rate}-schedule multiply."
                )
            implied[schedule] = "multiply"
        elif schedule in chosen and (implied or chosen[schedule] != self[schedule]):
            # With no decay given, it falls to within a hundredth of its floor by the last episode.
            fall = float(f"{min(0.5, 4.6 / chosen.get('episodes', self.episodes)):.2g}")
            implied[decay] = {"exp": fall, "multiply": round(1 - fall, 15)}.get(chosen[schedule], 1.0)
            if chosen[schedule] == "visits":
                implied[least] = 0.0
        return implied


OPTIONS = {
    (name := each.name.removesuffix("_")): Option(name, type(each.default), **each.metadata)
    for each in fields(Settings)
    if each.metadata
}
SWITCHES = [name for name, option in OPTIONS.items() if option.kind is bool]
_USUAL = Settings()


def option_name(name: str) -> str:
    key = name.strip().lower().replace("-", "_").removesuffix("_")
    if key != "method" and key not in OPTIONS:
        raise unknown("setting", name, OPTIONS)
    return key


def checked(values: Mapping[str, object]) -> dict[str, Any]:
    """`values` under their proper names, each checked. None stands for a value that was not given."""
    from tdtui.learning.methods import find_method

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
