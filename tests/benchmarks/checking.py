"""How fast `tdtui check` is, and how often it is right when every mistake is crossed with every shape."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.report import report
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
        report("A verdict on a Taxi program, start to end", seconds, "s", at_most=3)
        taxi.unlink()

        truth = write_class(folder, size)
        reports, seconds = checked(folder)
    report(f"Checking a class of {size}", 60 * size / seconds, "a minute", at_least=60)
    true = alarms = 0
    for each in reports:
        meant, kinds = truth[each["file"]], [finding["kind"] for finding in each["findings"]]
        alarms += each["verdict"] == "wrong" and not meant
        if (each["verdict"], kinds[:1]) == (("wrong", [meant]) if meant else ("right", [])):
            true += 1
        else:
            print(f"  {Path(each['file']).stem}: {each['verdict']}, {', '.join(kinds)}")
    report("  of which get the true verdict and cause", 100 * true / size, "%", at_least=85)
    report("  right programs called wrong", alarms, at_most=0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
