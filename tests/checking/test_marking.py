import csv
import json
import os
import time

import numpy as np
import pytest

import tdtui
from tdtui.base.errors import InputError
from tdtui.checking.marking import find_programs
from tdtui.cli.main import main
from tests.checking import methods
from tests.checking.cases import MISTAKES
from tests.checking.programs import program

LEAVES_A_PROCESS = """
import pathlib, subprocess, sys
sleeper = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"], start_new_session=True)
pathlib.Path({note!r}).write_text(str(sleeper.pid))
import threading
threading.Event().wait()
"""


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:  # noqa: PTH123
            return file.read().split()[2] != "Z"
    except OSError:
        return False


def test_a_class_is_marked_whatever_its_programs_do(tmp_path, capsys):
    folder, note = tmp_path / "class", tmp_path / "pid"
    folder.mkdir()
    (folder / "q.npy").write_text("0.3")
    saving = [
        ("alpha, gamma, epsilon = 0.3,", "alpha, gamma, epsilon = float(open('q.npy').read()),"),
        ("pass", "np.save('q.npy', Q)"),
    ]
    programs = {
        "=right.py": program(changes=saving),
        "hangs.py": LEAVES_A_PROCESS.format(note=str(note)),
        "hungry.py": "x = bytearray(10**9)",
        "vanishes.py": "import os\nos._exit(0)",
        "wrong.py": program(changes=MISTAKES["argmax"][-1]),
    }
    for name, text in programs.items():
        (folder / name).write_text(text)
    os.chdir(folder)
    limits = ["--seconds", "3", "--memory", "300"]
    assert main(["check", ".", "--expect", "q-learning", "--csv", "../marks.csv", "--json", *limits]) == 1

    reports = json.loads(capsys.readouterr().out)["programs"]
    kinds = [(each["verdict"], [finding["kind"] for finding in each["findings"]]) for each in reports]
    assert kinds == [
        ("right", []),
        ("failed", ["hangs"]),
        ("failed", ["out of memory"]),
        ("failed", ["crashes"]),
        ("wrong", ["argmax for max"]),
    ]
    assert (folder / "q.npy").read_text() == "0.3"
    rows = list(csv.DictReader((tmp_path / "marks.csv").read_text().splitlines()))
    assert [row["file"] for row in rows] == ["'=right.py", *list(programs)[1:]]
    assert (rows[0]["alpha"], rows[1]["line"], rows[4]["message"]) == ("0.3", "6", reports[4]["findings"][0]["message"])
    deadline = time.monotonic() + 5
    while is_alive(note.read_text()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not is_alive(note.read_text())


@pytest.fixture(autouse=True)
def _back_to_the_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_a_function_is_checked_without_touching_its_table():
    notebook = {"__name__": "__main__"}
    waits = [("import random", "import random\nfrom time import sleep"), ("pass", "sleep(60)")]
    text = program(changes=[("range(2000)", "range(episodes)"), *waits])
    head, _, loop = text.partition("for episode")
    exec(f"{head}def train(episodes):\n" + f"    for episode{loop}".replace("\n", "\n    "), notebook)
    report = tdtui.check(notebook["train"], "q-learning", args=[60])
    assert (report.verdict, report.gamma, report.epsilon) == ("right", 0.9, 0.2)
    assert repr(report).startswith("train: right\n  Q-learning on Yard, alpha 0.3")
    assert not np.any(notebook["Q"])


def test_modules_that_others_import_are_not_programs(tmp_path):
    files = {"a/main.py": "from helper import x\nimport lib.env", "a/helper.py": "", "a/lib/env.py": "", "b.ipynb": ""}
    for name, text in (files | {".hidden/c.py": "", "notes.txt": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert find_programs(["."]) == (["b.ipynb", "a/main.py"], ["a/helper.py", "a/lib/env.py"])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"program": "nowhere.py"}, "no such file"),
        ({"program": 3}, "a function or a path"),
        ({"expect": "sarsaa"}, "Did you mean sarsa"),
        ({"expect": "dyna-q"}, "cannot be checked"),
        ({"expect": "sarsa:gama=1"}, "Did you mean gamma"),
        ({"expect": "sarsa:gamma=high"}, "not a number"),
        ({"seconds": float("nan")}, "seconds must be"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(options, said):
    with pytest.raises(InputError, match=said):
        tdtui.check(**{"program": print} | options)


def test_a_program_that_makes_its_own_states_is_judged_by_its_variables(tmp_path):
    repeated = "s2, r, done = env.step(a)\n        if not done:\n            s2, r, done = env.step(a)"
    (path := tmp_path / "twice.py").write_text(
        methods.variant(methods.PLAIN, [("s2, r, done = env.step(a)", repeated)])
    )
    report = tdtui.check(path)
    assert (report.verdict, report.method, report.world) == ("right", "q-learning", "Yard")
    assert "read from the variables of its update" in report.remarks[-1]


def test_a_program_may_put_the_agent_somewhere_else_after_a_reset(tmp_path):
    moved = "    env.unwrapped.s = s = 328\n    info['action_mask'][:] = 1\n    while"
    (path := tmp_path / "moved.py").write_text(methods.variant(methods.MASKED, [("    while", moved)]))
    assert tdtui.check(path).verdict == "right"
