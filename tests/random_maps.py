"""Seeded lakes and mazes, for testing defaults on maps that nobody chose."""

import random

from gymnasium.envs.toy_text.frozen_lake import generate_random_map

LAKE_REWARDS = "step = 0\nG = 1\nH = 0\n"
STEP_COSTS = ""


def lake_rows(size, seed, frozen=0.8):
    return generate_random_map(size, frozen, seed)


def maze_rows(size, seed, opened=0.0):
    """Corridors dug depth first from corner to corner, after which a share of the walls is opened."""
    chance = random.Random(seed)
    cells = [["#"] * size for _ in range(size)]
    cells[0][0], trail = "S", [(0, 0)]
    while trail:
        row, column = trail[-1]
        around = [(row + 2, column), (row - 2, column), (row, column + 2), (row, column - 2)]
        undug = [
            (down, across) for down, across in around if 0 <= down < size > across >= 0 and cells[down][across] == "#"
        ]
        if undug:
            down, across = chance.choice(undug)
            cells[down][across] = cells[(row + down) // 2][(column + across) // 2] = "."
            trail.append((down, across))
        else:
            trail.pop()
    last = (size - 1) // 2 * 2
    cells[last][last] = "G"
    return ["".join("." if cell == "#" and chance.random() < opened else cell for cell in row) for row in cells]


def map_text(rows, rewards=STEP_COSTS, slip=0.0):
    return "\n".join([f"{rewards}slip = {slip}", "", *rows])


def share_of_optimum(run):
    """1 at the optimum, and 0.9 where it falls short by a tenth of the optimum's size."""
    return 1 - (run.optimal_return - run.greedy_return) / abs(run.optimal_return)


def has_learned(run):
    """The promise for a built-in world: within 2% of the optimum, or 10% in a random one. SARSA may shun the cliff."""
    if (run.world.name, run.settings.method) == ("cliff", "sarsa"):
        return run.finish_probability == 1
    margin = (0.02 if run.world.tables.deterministic else 0.1) * abs(run.optimal_return) + 1e-9
    return run.greedy_return >= run.optimal_return - margin
