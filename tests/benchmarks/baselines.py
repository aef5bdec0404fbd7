"""What tdtui is measured against: the usual numpy loop, and JAX over the same tables."""

import time
from collections import defaultdict

import gymnasium
import numpy as np

ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1


def best_time(action, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return min(times)


def numpy_speed(steps=40_000):
    """Steps a second of Q-learning on Taxi, as tutorials write it."""
    env, rng = gymnasium.make("Taxi-v4"), np.random.default_rng(0)

    def learn():
        q = np.zeros((500, 6))
        state, _ = env.reset(seed=0)
        for _ in range(steps):
            action = rng.integers(6) if rng.random() < EPSILON else np.argmax(q[state])
            following, reward, terminal, truncated, _ = env.step(action)
            q[state, action] += ALPHA * (reward + GAMMA * np.max(q[following]) * (not terminal) - q[state, action])
            state = env.reset()[0] if terminal or truncated else following

    return steps / best_time(learn)


def jax_speed(world, steps, seeds=1):
    """Steps a second of Q-learning in `lax.scan`, under `vmap` for several seeds. The world must be deterministic.

    JAX gets the advantages: random numbers drawn in bulk, 32-bit floats, no random tie-breaking and no statistics.
    """
    import jax
    import jax.numpy as jnp

    dynamics, actions = world.tables, world.n_actions
    following, reward, terminal, starts = map(
        jnp.asarray, (dynamics.next_state, dynamics.reward, dynamics.terminal, dynamics.starts)
    )

    def step(carry, draws):
        q, state, length, row = carry
        explores, random_action, start = draws
        action = jnp.where(explores, random_action, row.argmax())
        pair = state * actions + action
        target = reward[pair] + GAMMA * q[following[pair]].max() * ~terminal[pair]
        q = q.at[state, action].add(ALPHA * (target - row[action]))
        ended = terminal[pair] | (length + 1 >= world.limit)
        state = jnp.where(ended, start, following[pair])
        return (q, state, jnp.where(ended, 0, length + 1), q[state]), None

    def learn(key):
        coin, pick, begin = jax.random.split(key, 3)
        draws = (
            jax.random.uniform(coin, (steps,)) < EPSILON,
            jax.random.randint(pick, (steps,), 0, actions),
            starts[jax.random.randint(begin, (steps,), 0, len(starts))],
        )
        return jax.lax.scan(step, (jnp.zeros((world.n_states, actions)), starts[0], 0, jnp.zeros(actions)), draws)[0][0]

    compiled = jax.jit(learn if seeds == 1 else jax.vmap(learn))
    keys = jax.random.key(0) if seeds == 1 else jax.random.split(jax.random.key(0), seeds)
    compiled(keys).block_until_ready()
    return steps * seeds / best_time(lambda: compiled(keys).block_until_ready())


class Corridor(gymnasium.Env):
    """An environment that costs next to nothing, so that the loop round it is all that is timed."""

    observation_space, action_space = gymnasium.spaces.Discrete(12), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        self.at = max(0, self.at + (1 if action else -1))
        return self.at, -1, self.at == 11, False, {}


def student_speed(env, steps=50_000):
    """Q-learning as it is written for any environment: on a defaultdict of rows."""

    def loop():
        table, (state, _) = defaultdict(lambda: np.zeros(env.action_space.n)), env.reset(seed=0)
        for _ in range(steps):
            action = env.action_space.sample() if np.random.random() < EPSILON else int(np.argmax(table[state]))
            next_state, reward, terminal, truncated, _ = env.step(action)
            target = reward if terminal else reward + GAMMA * np.max(table[next_state])
            table[state][action] += ALPHA * (target - table[state][action])
            state = env.reset()[0] if terminal or truncated else next_state

    return steps / best_time(loop)
