"""The Python API and the command line."""

import functools
import importlib.util
import os
import subprocess
import tempfile
import time

import gymnasium
import numpy as np

import tdtui
from tdtui.api import new_run
from tdtui.learning.methods import METHODS
from tdtui.worlds.lookup import open_world
from tests.benchmarks.baselines import ALPHA, EPSILON, GAMMA, Corridor, best_time, jax_speed, student_speed
from tests.benchmarks.report import report, scratch
from tests.terminal import TDTUI

RATES = {"alpha": ALPHA, "gamma": GAMMA, "epsilon": EPSILON}
FIGURE_7_2 = {"n": [2**power for power in range(10)], "alpha": [0.01, *(np.arange(1, 21) / 20)]}


def grid_file(size, slip=0.0):
    """A map with walls scattered at random."""
    cells = np.random.default_rng(size).choice([".", "#"], (size, size), p=[0.85, 0.15])
    cells[:3, :3] = cells[-3:, -3:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    path = scratch(f"grid-{size}-{slip}.map")
    path.write_text(f"slip = {slip}\n" + "\n".join(map("".join, cells)))
    return str(path)


def run_speed(world, method="q-learning", seconds=0.3):
    speeds = []
    for _ in range(3):
        run = new_run(world, {"method": method, "episodes": 10**7, **RATES})
        run.prepare()
        spent = best_time(lambda run=run: run.advance(seconds=seconds), 1)
        speeds.append(run.steps / spent)
    return max(speeds)


def compare_speed(world, **settings):
    steps = tdtui.compare(world, "q-learning", **settings, **RATES).steps
    return steps / best_time(lambda: tdtui.compare(world, "q-learning", **settings, **RATES)), steps


def learning(numpy):
    steps = tdtui.train("taxi", episodes=1_000_000, **RATES).steps
    taxi = steps / best_time(lambda: tdtui.train("taxi", episodes=1_000_000, **RATES))
    report("tdtui.train, Taxi, Q-learning, a million episodes", taxi / 1e6, "M/s")
    report("  against the numpy loop", taxi / numpy, "times", at_least=500)
    many, _ = compare_speed("taxi", runs=100, episodes=10_000)
    report("tdtui.compare, Taxi, 100 seeds of 10,000 episodes", many / 1e6, "M/s")
    report("  against the numpy loop", many / numpy, "times", at_least=1000)
    if importlib.util.find_spec("jax"):
        for name, episodes in (("taxi", 10_000), ("cliff", 10_000), (grid_file(100), 50)):
            world = open_world(name)
            peer = jax_speed(world, 5_000_000)
            report(f"JAX lax.scan, {name}", peer / 1e6, "M/s")
            report("  one tdtui run against it", run_speed(world) / peer, "times", at_least=4)
            ours, steps = compare_speed(world, runs=100, episodes=episodes)
            peer = jax_speed(world, min(steps // 100, 200_000), 100)
            report(f"JAX vmap of 100 seeds, {name}", peer / 1e6, "M/s")
            report("  tdtui.compare against it", ours / peer, "times", at_least=10)
    else:
        print('JAX is not installed: pip install ".[benchmark]"')
    for world in ("lake-8x8", "windy-gusts", grid_file(300, 0.2), "Blackjack-v1"):
        report(f"Q-learning, {world}", run_speed(world) / 1e6, "M/s")


def methods():
    usual = run_speed("taxi")
    for name, method in METHODS.items():
        if method.kind != "planning":
            one_step = name in ("sarsa", "expected-sarsa", "double-q", "td0")
            report(
                f"A step of {name} on Taxi, in steps of Q-learning",
                usual / run_speed("taxi", name),
                "times",
                at_most=2 if one_step else None,
            )


def q_learning(Q, state, action, reward, next_state, done, alpha, gamma):
    target = reward if done else reward + gamma * Q[next_state].max()
    Q[state, action] += alpha * (target - Q[state, action])


def own_code(numpy):
    report(
        "A rule of one's own, compiled, against the numpy loop",
        run_speed("taxi", q_learning) / numpy,
        "times",
        at_least=200,
    )
    plain = run_speed("taxi", functools.partial(q_learning))
    report("  as plain Python", plain / numpy, "times", at_least=1)
    for name, make in (("Blackjack-v1", lambda: gymnasium.make("Blackjack-v1")), ("a corridor", Corridor)):
        ours = run_speed(name if name.endswith("v1") else make(), seconds=1)
        report(f"Stepping {name}", ours / 1e3, "k/s")
        report("  against a student's own loop", ours / student_speed(make()), "times", at_least=1)


def experiments():
    cliff = best_time(lambda: tdtui.compare("cliff", ["sarsa", "q-learning"], 100, episodes=500))
    report("tdtui.compare, cliff, two methods, 100 seeds of 500 episodes", cliff * 1000, "ms")
    figure = best_time(lambda: tdtui.compare("random-walk-19", "n-step-td", 100, sweep=FIGURE_7_2, episodes=10))
    report("Figure 7.2: 10 values of n, 21 of alpha, 100 seeds", figure, "s", at_most=1)
    report(
        "Exact greedy curves, cliff, two methods, 100 seeds",
        best_time(lambda: tdtui.compare("cliff", metric="greedy")),
        "s",
    )


def planning():
    tdtui.solve("windy")
    for name, limit in (
        ("Taxi-v4", 20),
        (grid_file(100), 1000),
        (grid_file(100, 0.2), 1000),
        (grid_file(300, 0.2), None),
    ):
        for method in ("value-iteration", "policy-iteration")[: 2 if limit else 1]:
            # A world that is opened afresh has no answers cached.
            worlds = [open_world(name) for _ in range(3 if limit else 1)]
            spent = best_time(
                lambda worlds=worlds, method=method: tdtui.solve(worlds.pop(), method=method), len(worlds)
            )
            report(f"tdtui.solve, {name}, {method}", spent * 1000, "ms", at_most=limit)


def files():
    saved, table = scratch("run.npz"), scratch("q.csv")
    for name in ("taxi", grid_file(300)):
        run = tdtui.train(name, episodes=200)
        report(f"Saving a run of {name}", best_time(lambda run=run: run.save(saved)) * 1000, "ms")
        report("  opening it", best_time(lambda: tdtui.load(saved)) * 1000, "ms")
        np.savetxt(table, run.q, delimiter=",")
        report("  scoring its table from CSV", best_time(lambda name=name: tdtui.score(name, table)) * 1000, "ms")


def commands():
    def seconds(words, repeats=3, **variables):
        return best_time(
            lambda: subprocess.run(
                [*TDTUI, *words.split()], check=True, capture_output=True, env=os.environ | variables
            ),
            repeats,
        )

    report("tdtui --help", seconds("--help"), "s", at_most=0.2)
    seconds("train taxi", 1)
    report("tdtui train taxi", seconds("train taxi"), "s", at_most=0.7)
    for words in ("list", "train taxi --json", "solve taxi", "compare cliff", "lesson n-step --json"):
        report(f"tdtui {words}", seconds(words), "s")
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        seconds("train taxi", 1, NUMBA_CACHE_DIR=cache)
        report("tdtui train taxi, with nothing compiled yet", time.perf_counter() - began, "s", at_most=2.5)
