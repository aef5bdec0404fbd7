"""What each method converges to."""

from dataclasses import dataclass

import numpy as np

from tdtui.base.option import shown
from tdtui.learning.settings import Settings
from tdtui.planning.model import Model, model_of
from tdtui.planning.solve import ADVICE, UnboundedError, improve, near_best, solve
from tdtui.worlds.dynamics import Flags, Floats
from tdtui.worlds.world import World

N_STEP_WORK = 20_000
"""The most backups spent on finding where uncorrected n-step Q settles."""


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
    if "policy" in settings.names():
        chances = predicted_policy(world, settings)
        values = model.evaluate(chances, gamma)
        if np.isnan(values[model.start > 0]).any():
            raise UnboundedError(f"the random policy may never finish {world.name}: its values are unbounded. {ADVICE}")
        everywhere = method.kind == "planning" or (settings.off_policy and settings.epsilon > 0)
        seen = (model.reachable if everywhere else model.visited(chances)) & np.isfinite(values)
        return Truth(f"the {settings.policy} policy's values", values[:, None], seen[:, None], None)

    exact = solve(world, gamma)
    if method.kind == "planning":
        return Truth("V*", exact.v[:, None], (model.reachable & np.isfinite(exact.v))[:, None], exact.optimal)
    name, q, epsilon = "Q*", exact.q, settings.final_epsilon
    uncorrected = method.name == "n-step-q" and settings.n > 1
    if epsilon > 0 and (method.on_policy or uncorrected):
        name = f"the best ε-greedy policy's values (ε {shown(epsilon)})"
        _, q, _ = improve(model, gamma, exact.policy.copy(), model.allowed, epsilon)
        if uncorrected:
            name = "the uncorrected n-step fixed point"
            q = _uncorrected_limit(model, q, settings)
    counted = model.allowed & model.reachable[:, None] & np.isfinite(q)
    return Truth(name, np.ascontiguousarray(q), counted, near_best(q, 1e-9))


def predicted_policy(world: World, settings: Settings) -> Floats:
    """The chance of each action under the policy whose values are being predicted."""
    model = model_of(world.tables)
    return model.uniform if settings.policy == "random" else model.soft(solve(world, settings.gamma).policy)


def _uncorrected_limit(model: Model, q: Floats, settings: Settings) -> Floats:
    """Where n-step Q settles: one greedy backup, under n - 1 of the exploring policy."""
    epsilon, finite = settings.final_epsilon, np.isfinite(q)
    for _ in range(N_STEP_WORK // settings.n):
        before, chances = q, model.soft(q.argmax(1), epsilon)
        q = model.backup(q.max(1), settings.gamma)
        for _ in range(settings.n - 1):
            q = model.backup((chances * np.where(model.allowed, q, 0)).sum(1), settings.gamma)
        if np.allclose(q[finite], before[finite], rtol=1e-9, atol=1e-12):
            break
    return q


def target_spread(world: World, settings: Settings, estimates: Floats, state: int) -> tuple[float, float]:
    """The exact bias and standard deviation of a prediction method's target at `state`: TD(0)'s or Monte Carlo's."""
    dynamics, model, gamma = world.tables, model_of(world.tables), settings.gamma
    chances = predicted_policy(world, settings)
    values = model.evaluate(chances, gamma)
    bootstraps = settings.method == "td0"
    targets = dynamics.reward + gamma * ~dynamics.terminal * (estimates if bootstraps else values)[dynamics.next_state]

    def mean(by_outcome: Floats) -> Floats:
        return (chances * dynamics.per_pair(dynamics.probability * by_outcome).reshape(model.shape)).sum(1)

    variance = mean(targets**2) - mean(targets) ** 2 + dynamics.noise**2
    if not bootstraps:
        # A return's variance is the discounted sum of the one-step variances along the way.
        variance = model.evaluate(chances, gamma**2, variance[:, None])
    return float(mean(targets)[state] - values[state]), float(np.sqrt(max(variance[state], 0)))
