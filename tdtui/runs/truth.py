"""What each method converges to."""

from dataclasses import dataclass

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.option import Named
from tdtui.learning.methods import Aim
from tdtui.learning.mind import Mind
from tdtui.learning.settings import Settings
from tdtui.learning.state import TOO_LARGE
from tdtui.planning.model import Model, model_of, weighted
from tdtui.planning.solve import ADVICE, UnboundedError, solve
from tdtui.planning.ties import near_best
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World

N_STEP_WORK = 20_000
"""The most backups spent on finding where uncorrected n-step Q settles."""
ROUNDS = 300
PLAIN_ROUNDS = 30
"""A softmax policy may swing from round to round, so after these it is moved only part of the way."""


@dataclass(frozen=True)
class Truth:
    name: str
    table: Floats
    """Shaped like the method's own table."""
    counted: Flags
    """The entries that the method can learn, which the RMS error is taken over."""
    optimal: Flags | None
    """States by actions: whether the action is a best one, by these values. None for a prediction."""

    def rms(self, tables: Floats) -> Floats:
        """Of one table, or of each in a stack of them."""
        errors = tables[..., self.counted] - self.table[self.counted]
        return np.sqrt(np.einsum("...i,...i", errors, errors) / max(1, errors.shape[-1]))


def truth(world: World, settings: Settings) -> Truth:
    model, gamma, method = model_of(world.tables), settings.gamma, settings.algorithm
    reachable = ~world.terminal if settings.exploring_starts else model.reachable
    if method.converges_to is Aim.POLICY:
        chances = predicted_policy(world, settings)
        values = model.evaluate(chances, gamma)
        if np.isnan(values[model.start > 0]).any():
            raise UnboundedError(
                f"the {settings.policy} policy may never finish {world.name}: its values are unbounded. {ADVICE}"
            )
        everywhere = (
            method.kind == "planning" or settings.exploring_starts or (settings.off_policy and settings.epsilon)
        )
        seen = (reachable if everywhere else model.visited(chances)) & np.isfinite(values)
        return Truth(f"the {settings.policy} policy's values", values[:, None], seen[:, None], None)

    exact = solve(world, gamma)
    if method.kind == "planning":
        return Truth("V*", exact.v[:, None], (reachable & np.isfinite(exact.v))[:, None], exact.optimal)
    name, q, behaviour = "Q*", exact.q, settings.exploration.in_the_end(settings)
    uncorrected = method.converges_to is Aim.UNCORRECTED and settings.n > 1
    if behaviour and (method.on_policy or uncorrected):
        actor = Mind(_in_the_end(settings), world.allowed, world.terminal)
        name, q = f"the values of the {behaviour}", _exploring_limit(model, q, actor, gamma)
        if uncorrected:
            name, q = "the uncorrected n-step fixed point", _uncorrected_limit(model, q, actor, settings)
    counted = model.allowed & reachable[:, None] & np.isfinite(q)
    return Truth(name, np.ascontiguousarray(q), counted, near_best(q, 1e-9))


def predicted_policy(world: World, settings: Settings) -> Floats:
    """The chance of each action under the policy whose values are being predicted."""
    if isinstance(settings.policy, Named):
        if settings.policy.thing.shape != world.allowed.shape:
            raise InputError(f"the policy {settings.policy} does not fit the states and actions of this world")
        return settings.policy.thing
    model = model_of(world.tables)
    return model.uniform if settings.policy == "random" else model.soft(solve(world, settings.gamma).policy)


def _in_the_end(settings: Settings) -> Settings:
    kept = {name: settings[name] for name in ("explore", *settings.exploration.options)}
    return Settings().changed(kept | {"epsilon": settings.final_epsilon})


def _chances(actor: Mind, q: Floats) -> Floats:
    actor.load(np.nan_to_num(q, nan=-TOO_LARGE))
    return actor.chances()


def _settled(q: Floats, before: Floats) -> bool:
    finite = np.isfinite(q) & np.isfinite(before)
    return np.allclose(q[finite], before[finite], rtol=1e-9, atol=1e-12)


def _exploring_limit(model: Model, q: Floats, actor: Mind, gamma: float) -> Floats:
    """The values under which the agent acts so as to have just those values: policy iteration, exploring included."""
    chances = _chances(actor, q)
    for round_ in range(ROUNDS):
        values = np.nan_to_num(model.evaluate(chances, gamma), nan=-np.inf, neginf=-np.inf)
        before, q = q, model.backup(values, gamma)
        if round_ and _settled(q, before):
            return q
        chances += (_chances(actor, q) - chances) * (1 if round_ < PLAIN_ROUNDS else 0.3)
    raise InputError("the values of a policy that explores like this do not settle on one answer")


def _uncorrected_limit(model: Model, q: Floats, actor: Mind, settings: Settings) -> Floats:
    """Where n-step Q settles: one greedy backup, under n - 1 of the exploring policy."""
    for _ in range(N_STEP_WORK // settings.n):
        before, chances = q, _chances(actor, q)
        q = model.backup(q.max(1), settings.gamma)
        for _ in range(settings.n - 1):
            q = model.backup(weighted(chances, q), settings.gamma)
        if _settled(q, before):
            break
    return q


def target_spread(world: World, settings: Settings, estimates: Floats, state: int) -> tuple[float, float]:
    """The exact bias and standard deviation of a prediction method's target at `state`: one step's, or a return's."""
    dynamics, model, gamma = world.tables, model_of(world.tables), settings.gamma
    chances = predicted_policy(world, settings)
    values = model.evaluate(chances, gamma)
    bootstraps = settings.algorithm.span == "step"
    targets = dynamics.reward + gamma * ~dynamics.terminal * (estimates if bootstraps else values)[dynamics.next_state]

    def mean(by_outcome: Floats) -> Floats:
        return (chances * dynamics.per_pair(dynamics.probability * by_outcome).reshape(model.shape)).sum(1)

    variance = mean(targets**2) - mean(targets) ** 2 + dynamics.noise**2
    if not bootstraps:
        # A return's variance is the discounted sum of the one-step variances along the way.
        variance = model.evaluate(chances, gamma**2, variance[:, None])
    return float(mean(targets)[state] - values[state]), float(np.sqrt(max(variance[state], 0)))
