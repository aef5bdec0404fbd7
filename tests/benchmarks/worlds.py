"""How long large worlds take to open, and how much memory. Each is measured in a process of its own."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.report import report

MEASURE = """
import re, sys, time
from tdtui.worlds.lookup import open_world
began = time.process_time()
open_world(sys.argv[1]).tables.thresholds
print(time.process_time() - began, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def million_rows(separator):
    chance, lines = random.Random(0), [separator.join(["state", "action", "next", "probability", "reward"])]
    for state in range(125_000):
        for action in ("up", "down", "left", "right"):
            share = chance.randrange(1, 10**6)
            for part in (share, 10**6 - share):
                fields = f"s{state}", action, f"s{chance.randrange(125_000)}", part / 10**6, chance.random()
                lines.append(separator.join(map(str, fields)))
    return "\n".join(lines)


def gusty_map():
    rows = ["S" + "." * 299, *["." * 300] * 298, "." * 299 + "G"]
    return "\n".join(["moves = 8", "slip = 0.2", "gusts = yes", "wind =" + " 1" * 300, *rows])


def main():
    for name, text, seconds, megabytes in (
        ("an MDP of a million rows, typed", million_rows(" "), 5, None),
        ("an MDP of a million rows, as CSV", million_rows(","), 5, None),
        ("a 300x300 map with diagonals, slip and gusts", gusty_map(), None, 500),
    ):
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "world.txt")).write_text(text)
            cpu, peak = map(float, subprocess.check_output([sys.executable, "-c", MEASURE, file]).split())
        report(f"Opening {name}", cpu, "s CPU", at_most=seconds)
        report("  its peak memory", peak / 1000, "MB", at_most=megabytes)


if __name__ == "__main__":
    main()
