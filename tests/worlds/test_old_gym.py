import sys
from pathlib import Path

import numpy as np
import pytest

from tdtui.worlds.oldgym.dialect import Dialect
from tdtui.worlds.oldgym.modules import old_gym


def ran(source):
    names = {}
    with old_gym(Dialect.of(source, Path())):
        exec(source, names)
    return names


@pytest.mark.parametrize(
    ("source", "dialect"),
    [
        ("s = env.reset()\ns, r, d, _ = env.step(0)", (False, False)),
        ("x, y = env.reset()\n(x, y), r, d, _ = env.step(0)", (False, False)),
        ("s, _ = env.reset()\ns, r, d, t, _ = env.step(0)", (True, True)),
        ("s = env.reset()[0]\ns, r, d, *_ = env.step(0)", (True, True)),
        ("s = env.reset()\ns = s[0]\ns, r, d, t, _ = env.step(0)", (True, True)),
        ("s = env.reset()\ns, r, d, t, _ = env.step(0)", (True, False)),
        ("s, info, *_ = env.reset()\ns, r, d, t, *_ = env.step(0)", (True, True)),
        ("s = env.reset()\ns = s[0]\ns, r, d, *_ = env.step(0)", (True, True)),
        ("def cell(o): return o[0][:2]\ns = cell(env.reset())\ns, r, d, t, _ = env.step(0)", (True, True)),
        ("def cell(o): return o[0], o[1]\ns = cell(env.reset())\ns, r, d, t, _ = env.step(0)", (True, False)),
        ("s = env.reset()\ns = s[0]\noutcome = env.step(0)", (True, True)),
        ("s, r, d, _ = env.step(0)\ns, r, d, t, _ = env.step(0)", (True, False)),
        ("from agent import learn", (True, True)),
        ("print 'python 2'", (False, False)),
    ],
)
def test_the_dialect_is_read_from_the_program(source, dialect):
    Path("agent.py").write_text("import agent\ndef learn(env):\n s, _ = env.reset()\n s, r, d, t, _ = env.step(0)")
    assert Dialect.of(source, Path()) == dialect


def test_gym_is_there_only_while_the_program_runs():
    assert ran("import gym, numpy\nn = gym.make('Taxi-v2').nS, numpy.int")["n"] == (500, int)
    assert not [name for name in sys.modules if name.partition(".")[0] == "gym"]
    assert "int" not in vars(np)
    with pytest.raises(ImportError):
        import gym  # noqa: F401


def test_the_limit_ends_an_episode_unless_it_is_peeled_off():
    names = ran("""
import gym
def length(env):
    env.reset()
    for n in range(1, 500):
        _, _, done, info = env.step(0)
        if done:
            return n, info["TimeLimit.truncated"]
env = gym.make("Taxi-v3")
lengths = length(env), length(env.env), length(env.unwrapped), length(env)
env._max_episode_steps = 7
shorter = length(env)
env.env.s = 328
north = env.env.step(1)[0], len(env.env.P), env.nA
""")
    assert names["lengths"] == ((200, True), None, None, (200, True))
    assert (names["shorter"], names["north"]) == ((7, True), (228, 500, 6))


def test_a_tabular_world_has_a_state_before_its_first_reset():
    names = ran("import gym\nlake = gym.make('FrozenLake-v0', is_slippery=False).env\nwalk = lake.s, lake.step(2)[0]")
    assert names["walk"] == (0, 1)


def test_seed_repeats_the_episodes():
    source = "import gym\nenv = gym.make('Taxi-v3')\nenv.seed(3)\nstarts = [env.reset() for _ in range(9)]"
    assert ran(source)["starts"] == ran(source)["starts"]
    assert len(set(ran(source)["starts"])) > 5


def test_the_old_generators_can_be_seeded():
    source = (
        "import gym\nenv = gym.make('Taxi-v3')\nenv.action_space.np_random.seed(1)\nenv.np_random.rand()\n"
        "drawn = [env.action_space.sample() for _ in range(20)]"
    )
    assert ran(source)["drawn"] == ran(source)["drawn"]


def test_old_ways_to_make_an_environment():
    names = ran("""
import gym
from gym import spaces, wrappers
from gym.envs.registration import register
from gym.envs.toy_text import discrete
from gym.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map
from gym.utils import seeding

class Two(discrete.DiscreteEnv):
    def __init__(self):
        super().__init__(2, 1, {0: {0: [(1.0, 1, 5, True)]}}, [1, 0])

class Oldest(gym.Env):
    observation_space = action_space = spaces.Discrete(2)
    def _reset(self):
        return seeding.np_random(1)[0].randint(1)
    def _step(self, action):
        return 1, 2, False, {}

class Doubled(gym.RewardWrapper):
    def reward(self, reward):
        return 2 * reward

register(id="Dry-v0", entry_point="gym.envs.toy_text:FrozenLakeEnv", kwargs={"is_slippery": False})
register(id="Oldest-v0", entry_point=Oldest, timestep_limit=1)
seen = []
for env in (Two(), Doubled(Two()), gym.make("Oldest-v0"), wrappers.Monitor(gym.make("Dry-v0"), "videos", force=True),
            FrozenLakeEnv(["SF", "GF"], is_slippery=False)):
    start = env.reset()
    state, reward, done, _ = env.step(min(1, env.action_space.n - 1))
    env.render()
    seen.append((start, state, reward, done))
""")
    assert names["seen"] == [(0, 1, 5, True), (0, 1, 10, True), (0, 1, 2, True), (0, 4, 0, False), (0, 2, 1, True)]
