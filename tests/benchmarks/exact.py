"""Exact answers and tables from elsewhere, at their largest. Each world is solved in a process of its own."""

import subprocess
import sys
import timeit

import numpy as np

import tdtui
from tdtui.runs.storage.exports import export_table
from tdtui.runs.storage.tables import table_from
from tdtui.worlds.lookup import open_world
from tests.benchmarks.report import report, scratch

SIZE = 300
SOLVING = """
import re, sys, time, tdtui
began = time.perf_counter()
tdtui.solve(sys.argv[1])
print(time.perf_counter() - began, re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def gusty_map(name, walls, winds, rewards=""):
    """Corner to corner, with diagonals, slip and gusts."""
    rng = np.random.default_rng(0)
    cells = rng.choice([".", "#"], (SIZE, SIZE), p=[1 - walls, walls])
    cells[:3, :3] = cells[-3:, -3:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    wind = " ".join(map(str, np.resize(winds, SIZE)))
    rows = "\n".join(map("".join, cells))
    scratch(name).write_text(f"{rewards}\nmoves = 8\nslip = 0.2\ngusts = yes\nwind = {wind}\n{rows}\n")
    return scratch(name)


def main():
    for name in (
        gusty_map("open.map", 0, [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]),
        gusty_map("walled.map", 0.1, [0, 1, 2]),
        gusty_map("sparse.map", 0.1, [0, 0, 1], "step = 0\nG = 1"),
    ):
        seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", SOLVING, name]).split())
        report(f"Opening and solving {name}, {SIZE}x{SIZE} with diagonals, slip and gusts", seconds, "s", at_most=10)
        report("  its peak memory", peak / (1e6 if sys.platform == "darwin" else 1e3), "MB", at_most=500)

    scratch("plain.map").write_text(
        "\n".join(["S" + "." * (SIZE - 1), *["." * SIZE] * (SIZE - 2), "." * (SIZE - 1) + "G"])
    )
    world = open_world(scratch("plain.map"))
    run = tdtui.train(world, q_table=np.random.default_rng(0).normal(size=world.allowed.shape), episodes=1)
    bare, labelled = scratch("bare.csv"), scratch("labelled.csv")
    np.savetxt(bare, run.q, delimiter=",")
    export_table(labelled, run)
    for name in (bare, labelled):
        spent = min(timeit.repeat(lambda name=name: table_from(name, world), "gc.enable()", number=1, repeat=3))
        report(f"Reading a {SIZE}x{SIZE} table from {name}", spent, "s", at_most=0.5)
