"""How fast `tdtui check` is, and how often it is right when every mistake is crossed with every shape."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.checking.cases import HABITS, MISTAKES
from tests.checking.programs import FORMS, TABLES, WORLDS, program


def checked(*arguments):
    began = time.perf_counter()
    command = [sys.executable, "-m", "tdtui", "check", *map(str, arguments), "--json"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return json.loads(output)["programs"], time.perf_counter() - began


def write_class(folder, size):
    """Half of them right, in worlds, tables and forms drawn at random. Gives each file's mistake, or None."""
    draw, truth = random.Random(0), {}
    for at in range(size):
        cases = MISTAKES if at % 2 else HABITS
        name = list(cases)[at // 2 % len(cases)]
        *_, method, changes = cases[name]
        shape = [draw.choice(list(each)) for each in (WORLDS, TABLES, FORMS)]
        path = folder / f"{at:03} {name} ({', '.join(shape)}).py"
        path.write_text(program(method, *shape, changes))
        truth[str(path)] = cases[name][0] if at % 2 else None
    return truth


def main(size=60):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (taxi := folder / "taxi.py").write_text(program(world="old taxi"))
        seconds = min(checked(taxi)[1] for _ in range(3))
        print(f"A verdict on Taxi: {seconds:.1f} s (goal: 3 s)")
        taxi.unlink()

        truth = write_class(folder, size)
        reports, seconds = checked(folder)
    print(f"A class of {size}: {60 * size / seconds:.0f} programs a minute (goal: 60 on two cores)")
    outcomes = Counter()
    for report in reports:
        meant, kinds = truth[report["file"]], [finding["kind"] for finding in report["findings"]]
        outcomes[f"{'wrong' if meant else 'right'} called {report['verdict']}"] += 1
        if (report["verdict"], kinds[:1]) != (("wrong", [meant]) if meant else ("right", [])):
            print(f"  {Path(report['file']).stem}: {report['verdict']}, {', '.join(kinds)}")
    print("; ".join(f"{outcome}: {count}" for outcome, count in sorted(outcomes.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
