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
    """Half of them right, in worlds, tables and forms drawn at random. Gives each mistake and its line, or None."""
    draw, truth = random.Random(0), {}
    for at in range(size):
        cases = MISTAKES if at % 2 else HABITS
        name = list(cases)[at // 2 % len(cases)]
        *_, method, changes = cases[name]
        shape = [draw.choice(list(each)) for each in (WORLDS, TABLES, FORMS)]
        path = folder / f"{at:03} {name} ({', '.join(shape)}).py"
        path.write_text(program(method, *shape, changes))
        truth[str(path)] = cases[name][:2] if at % 2 else None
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
        lines = {file: Path(file).read_text().splitlines() for file in truth}
    report(f"Checking a class of {size}", 60 * size / seconds, "a minute", at_least=60)
    true = alarms = unpaid = 0
    for each in reports:
        meant, first = truth[each["file"]], next(iter(each["findings"]), {"kind": ""})
        alarms += each["verdict"] == "wrong" and not meant
        found = meant and first["kind"] == meant[0] and meant[1] in lines[each["file"]][first["line"] - 1]
        if each["verdict"] == ("wrong" if meant else "right") and (found or not meant):
            true += 1
        else:
            unpaid += first["kind"] in ("no reward", "too few updates")
            print(f"  {Path(each['file']).stem}: {each['verdict']}, {first['kind']}")
    report("  of which meet too few rewards to be judged", unpaid)
    report("  of the rest, with the true verdict, cause and line", 100 * true / (size - unpaid), "%", at_least=100)
    report("  right programs called wrong", alarms, at_most=0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
