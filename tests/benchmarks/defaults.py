"""How often the default settings learn: random maps that they were not tuned on, and every built-in world.

python -m tests.benchmarks.defaults [maps [FIRST_SEED] | promise [SEEDS] | finishing [SEEDS]]
"""

import itertools
import sys
import time

import tdtui
from tdtui.learning.methods import METHODS
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.lookup import open_world
from tests.benchmarks.report import finish, report
from tests.helpers import world_of
from tests.random_maps import LAKE_REWARDS, STEP_COSTS, has_learned, lake_rows, map_text, maze_rows, share_of_optimum

PROMISED = ("sarsa", "q-learning", "expected-sarsa")
LAKE_SIZES = (8, 10, 12, 14, 16, 18, 20)
MAZE_SIZES = (15, 25, 35, 50)
REWARDS = {"goal pays 1": LAKE_REWARDS, "steps cost 1": STEP_COSTS}


def families(first_seed):
    seeds = itertools.count(first_seed)

    def lakes():
        return [lake_rows(size, next(seeds), frozen) for size in LAKE_SIZES for frozen in (0.8, 0.9)]

    for (paid, rewards), slip in itertools.product(REWARDS.items(), (0, 0.2, 2 / 3)):
        yield f"Lake file, {paid}, slip {slip:.2g}", [world_of(map_text(rows, rewards, slip)) for rows in lakes()]
    for slippery in (False, True):
        worlds = [open_world("FrozenLake-v1", {"desc": rows, "is_slippery": slippery}) for rows in lakes()]
        yield f"FrozenLake-v1, is_slippery={slippery}", worlds
    for paid, rewards in REWARDS.items():
        mazes = [maze_rows(size, next(seeds), opened) for size in MAZE_SIZES for opened in (0, 0.1, 0.5)]
        yield f"Maze, {paid}", [world_of(map_text(rows, rewards)) for rows in mazes]


def maps(first_seed=2000):
    learned, longest = [], 0.0
    for family, worlds in families(first_seed):
        shares = []
        for (seed, world), method in itertools.product(enumerate(worlds), PROMISED):
            began = time.process_time()
            run = tdtui.train(world, method, seed=seed)
            shares.append(share_of_optimum(run))
            longest = max(longest, time.process_time() - began)
            if shares[-1] < 0.9:
                size, optimum = world.grid.width, run.optimal_return
                print(f"  short: {size}x{size}, {method}, {shares[-1]:.1%} of {optimum:.2g}")
        learned += [share >= 0.9 for share in shares]
        report(f"{family}: runs at 90% of the optimum", sum(learned[-len(shares) :]), f"of {len(shares)}")
    for index, method in enumerate(PROMISED):
        own = learned[index :: len(PROMISED)]
        report(f"All maps, {method}: runs at 90% of the optimum", 100 * sum(own) / len(own), "%", at_least=90)
    report("The longest run, with its scoring, in CPU time", longest, "s", at_most=4)


def finishing(seeds=5):
    """For each method, the worlds in which some seed's greedy policy fails to finish where Q-learning's does."""
    for method in (name for name, method in METHODS.items() if method.kind == "control"):
        unfinished = {}
        for world in WORLDS:
            best = tdtui.train(world, "q-learning").finish_probability
            runs = [tdtui.train(world, method, seed=seed) for seed in range(seeds)]
            if failed := sum(run.finish_probability < 0.8 * best for run in runs):
                unfinished[world] = failed
        report(
            f"{method}: runs that do not finish {unfinished or ''}",
            sum(unfinished.values()),
            f"of {seeds * len(WORLDS)}",
        )


def promise(seeds=100):
    for world, method in itertools.product(WORLDS, PROMISED[:2]):
        learned = sum(has_learned(tdtui.train(world, method, seed=seed)) for seed in range(seeds))
        report(f"{world}, {method}: seeds that learn it", learned, f"of {seeds}", at_least=0.95 * seeds)


def main():
    maps()
    promise()
    finishing()


if __name__ == "__main__":
    part, *numbers = sys.argv[1:] or ["all"]
    {"maps": maps, "promise": promise, "finishing": finishing, "all": main}[part](*map(int, numbers))
    finish()
