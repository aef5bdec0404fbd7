"""--help, its examples, and completion."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui.cli.main import main
from tdtui.cli.parser import COMMANDS, parse
from tdtui.runs.storage.keeping import keep_runs
from tests.checking.programs import program


class OpenedError(Exception):
    pass


@pytest.mark.parametrize("name", COMMANDS)
def test_every_example_runs_and_is_shown(capsys, monkeypatch, name):
    def open_screen(*_):
        raise OpenedError

    monkeypatch.setattr("tdtui.cli.screen.open_screen", open_screen)
    if name == "score":
        np.save("q.npy", tdtui.solve("taxi").q)
        tdtui.train("taxi").save("taxi.npz")
    Path("submissions").mkdir()
    for path in ("my_sarsa.py", "submissions/one.py"):
        Path(path).write_text(program("sarsa", changes=[("2000", "60")]))
    with pytest.raises(SystemExit):
        main(["help", name])
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= 80
    for example in COMMANDS[name].EXAMPLES:
        assert example in shown
        if "--resume" in example:
            keep_runs([tdtui.train("windy", episodes=1)])
        try:
            assert main(shlex.split(example)[1:]) == 0, capsys.readouterr().err
        except OpenedError:
            assert name in ("playground", "lesson", "watch") or "--screen" in example


@pytest.mark.parametrize(
    ("line", "command", "world"),
    [
        ("", "playground", None),
        ("--ascii taxi", "playground", "taxi"),
        ("--method sarsa --theme light taxi", "playground", "taxi"),
        ("--ascii --no-mouse train taxi", "train", "taxi"),
        ("--theme light train --q0 -1e3 taxi", "train", "taxi"),
        ("solve --ascii -- -odd.map", "solve", "-odd.map"),
    ],
)
def test_options_go_before_or_after_the_command(line, command, world):
    arguments = parse(line.split())
    assert (arguments.run, arguments.world) == (COMMANDS[command].run, world)
    assert (arguments.ascii, arguments.theme) == ("--ascii" in line, "light" if "light" in line else None)


def test_help_and_the_api_import_only_what_they_need():
    script = """
import sys, contextlib, tdtui
from tdtui.cli.main import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert not {"numpy", "rich", "argcomplete"} & set(sys.modules)
tdtui.train("windy", episodes=1).greedy_return
assert not {"textual", "plotext", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tdtui t", {"train", "taxi", "taxi-rainy", "tiny.map"}),
        ("tdtui train t", {"taxi", "taxi-rainy", "tiny.map"}),
        ("tdtui taxi --method sa", {"sarsa", "sarsa-lambda"}),
        ("tdtui compare cliff --traces ", {"replacing", "accumulating"}),
        ("tdtui lesson cl", {"cliff"}),
    ],
)
def test_bash_completes(capsys, line, words):
    Path("tiny.map").touch()
    Path("bin").mkdir()
    Path("bin/tdtui").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m tdtui "$@"')
    Path("bin/tdtui").chmod(0o755)
    assert main(["completion", "bash"]) == 0
    ask = 'read -ra how <<< "$(complete -p tdtui)"; "${how[-2]}" tdtui 2>/dev/null; echo "${COMPREPLY[@]}"'
    typed = {"COMP_LINE": line, "COMP_POINT": str(len(line)), "PATH": f"bin:{os.environ['PATH']}"}
    answer = subprocess.check_output(["bash", "-c", capsys.readouterr().out + ask], env=os.environ | typed, text=True)
    assert set(answer.split()) == words
