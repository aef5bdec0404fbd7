from pathlib import Path

import pytest

import tdtui
from tdtui import InputError
from tdtui.worlds import trial
from tdtui.worlds.lookup import can_vary, open_world, varied

OLD = """\
import gym
from gym import spaces

class Corridor(gym.Env):
    def __init__(self, length=6):
        self.length = length
        self.observation_space = spaces.Discrete(length)
        self.action_space = spaces.Discrete(2)

    def reset(self):
        self.at = 0
        return self.at

    def step(self, action):
        self.at = max(0, self.at + (1 if action else -1))
        return self.at, -1, self.at == self.length - 1, {}

if __name__ == "__main__":
    raise SystemExit("its own training ran")
"""
WITH_TABLE = """\
import random

class Ladder:
    n_states, n_actions = 12, 2

    def __init__(self, slip=0.2, prize=10, starts=(0,), patience=None):
        self.slip, self.prize, self.starts, self.patience = slip, prize, starts, patience
        up = [[(0.8, s + 1, 10 * (s == 10), s == 10), (0.2, s, 0, False)] for s in range(11)]
        self.P = {s: {0: [(1, 0, 0, False)], 1: up[s]} for s in range(11)}

    def reset(self):
        self.s, self.steps = random.choice(self.starts), 0
        return self.s, {}

    def step(self, action):
        self.s, self.steps = action * (self.s + (random.random() >= self.slip)), self.steps + 1
        return self.s, self.prize * (self.s == 11), self.s == 11, self.steps == self.patience, {}
"""


def opened(source, wanted="", **arguments):
    Path("my_env.py").write_text(source)
    return open_world(f"my_env.py{wanted}", arguments)


def test_a_class_for_the_old_gym_learns():
    world = opened(OLD)
    run = tdtui.train(world, episodes=100)
    assert (world.title, run.greedy_return, run.optimal_return) == ("Corridor", -5, None)
    assert varied(world, "length", 3).n_states == 3


@pytest.mark.parametrize("line", ["from sizes import LENGTH", "from .sizes import LENGTH"])
def test_it_imports_the_files_beside_it(line):
    Path("homework").mkdir()
    Path("homework/sizes.py").write_text("import gym\nLENGTH = 4")
    Path("homework/env.py").write_text(f"{line}\n{OLD.replace('length=6', 'length=LENGTH')}")
    assert open_world("homework/env.py").n_states == 4


def test_one_of_several_is_named():
    two = OLD + "\nclass Other:\n    nS = nA = 3\n    reset = step = print\nshort = Corridor(2)"
    with pytest.raises(InputError, match=r"my_env.py:Corridor, my_env.py:Other"):
        opened(two)
    with pytest.raises(InputError, match="Did you mean Corridor"):
        opened(two, ":Coridor")
    assert [opened(two, name).n_states for name in (":Corridor", ":short")] == [6, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max(0, self.at", "max(0, self.att", r"(?s)failed in step: AttributeError.*my_env.py, line 15: self.at = max"),
        ("self.length = length", "self.length = lenght", r"(?s)NameError.*my_env.py, line 6"),
        ("def reset(self):", "def reset(self)", r"(?s)SyntaxError.*my_env.py, line 10"),
        ("import gym\n", "import gym, nothing\n", r"(?s)ModuleNotFoundError.*my_env.py, line 1"),
        ("self.at = 0", "exit(3)", r"(?s)failed in reset: SystemExit.*line 11"),
        ("max(0, ", "max(-1, ", "the observation -1 is outside its observation_space"),
        ("return self.at, -1", "self.at, -1", "step must return"),
        ("length=6", "length", "--env-arg"),
        ("self.action_space", "self.moves", "has no action_space"),
        ("def step", "def move", "no environment|NotImplementedError"),
    ],
)
def test_errors_show_the_file_the_line_and_the_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        tdtui.train(opened(OLD.replace(old, new)), episodes=20)


def test_a_saved_run_never_runs_the_file():
    tdtui.train(opened(OLD), episodes=3).save("run.npz")
    Path("my_env.py").write_text("open('ran', 'w').close()\n" + OLD)
    run = tdtui.load("run.npz")
    with pytest.raises(InputError, match="never opens by itself"):
        run.train(1)
    assert not can_vary(run.world, "length") and not Path("ran").exists()
    run = tdtui.load("run.npz", "my_env.py")
    run.train(2)
    assert run.episodes == 5


@pytest.fixture
def short_trial(monkeypatch):
    monkeypatch.setattr(trial, "STEPS", 5000)


def test_a_table_that_agrees_with_step_gives_exact_answers(short_trial):
    world = opened(WITH_TABLE, starts=(0, 10), patience=40)
    assert "was tested" in world.note and "22 of 22" in world.note
    assert (world.limit, world.tables.starts.tolist()) == (40, [0, 10])
    assert tdtui.solve(world, gamma=0.9).v[10] == pytest.approx(8 / (1 - 0.18))


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        (
            {"prize": 1},
            "in state 10 with action a1, step gave (next 11, reward 1, done True), but P lists (next 11, reward 10",
        ),
        ({"slip": 0.3}, "a chance of 0."),
        ({"starts": (0, 0, 1)}, "not equally likely"),
    ],
)
def test_a_table_that_does_not_is_shown_up_and_stepped(short_trial, arguments, note):
    world = opened(WITH_TABLE, **arguments)
    assert note in world.note and not world.exact


def test_the_seed_repeats_an_environment_that_draws_on_the_random_module():
    world = opened(WITH_TABLE.replace("self.P", "self.table"))
    one, again, other = (tdtui.train(world, episodes=5, q0=1, seed=seed).lengths.tolist() for seed in (1, 1, 2))
    assert one == again != other
