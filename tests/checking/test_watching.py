import json
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdtui.checking.watching.shadow import Shadow
from tests.checking.cases import MISTAKES
from tests.checking.programs import checked, program

SHORT = [("2000", "40")]
CONTAINERS = [
    lambda: np.zeros((3, 2)),
    lambda: [[0.0] * 2 for _ in range(3)],
    lambda: defaultdict(lambda: defaultdict(float)),
    lambda: {state: np.zeros(2, np.float32) for state in range(3)},
]


@settings(max_examples=40, deadline=None)
@given(st.sampled_from(CONTAINERS), st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(1, 9))))
def test_a_shadow_tells_exactly_what_changed(make, writes):
    shadow, known = Shadow(table := make()), {}
    for state, action, value in writes:
        table[state][action] = float(value)
        expected = [] if known.get((state, action)) == value else [((state, action), value)]
        assert [(change.address, change.new) for change in shadow.changes()] == expected
        known[state, action] = value


@pytest.mark.parametrize("make", [lambda: np.zeros((3, 2)), lambda: defaultdict(lambda: [0.0, 0.0], {0: [0.0, 0.0]})])
def test_a_shadow_can_be_told_where_to_look(make):
    shadow = Shadow(table := make())
    table[2][-1] = 5.0
    changes = shadow.changes((2, -1) if isinstance(table, np.ndarray) else 2)
    assert [(change.address, change.new) for change in changes if change.new] == [((2, 1), 5)]
    assert shadow.changes() == []


def test_a_notebook_runs_without_its_magics_and_names_the_cell(tmp_path):
    head, _, loop = program(changes=[*MISTAKES["="][-1], *SHORT]).partition("for episode")
    cells = ["!pip install gym\n%matplotlib inline", "%%bash\nexit 1", head, f"%%time\nfor episode{loop}"]
    notebook = [{"cell_type": "markdown", "source": "# Hi"}] + [
        {"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells
    ]
    report = checked(tmp_path, json.dumps({"cells": notebook}), name="work.ipynb")
    assert report.findings[0].where(report.file).startswith("cell 4, line 9, step ")


def test_a_sibling_module_and_arguments(tmp_path):
    text = program(form="function", changes=[*MISTAKES["no gamma"][-1], *SHORT])
    (tmp_path / "learner.py").write_text(text)
    main = "import sys, learner\nlearner.train(float(sys.argv[1]), 0.9, 0.2)"
    report = checked(tmp_path, main, arguments=("0.45",))
    assert (report.alpha, report.findings[0].file, report.findings[0].kind) == (0.45, "learner.py", "gamma never used")


def test_the_old_gym_plots_bars_and_sleeps_do_not_hold_it_up(tmp_path):
    extras = (
        "import gym, time, matplotlib.pyplot as plt\nfrom tqdm.auto import trange\nfrom IPython.display import "
        "clear_output"
    )
    drawn = (
        "env.render()\ntime.sleep(60)\nclear_output()\nfigure, (a, b, c) = plt.subplots(1, 3)\nb.plot([1])\nplt.show()"
    )
    changes = [
        ("import gym", extras),
        ("range(2000)", "trange(150)"),
        ("pass", drawn),
        ("-v0'", "-v0', is_slippery=False"),
    ]
    report = checked(tmp_path, program(world="old lake", changes=changes), seed=1)
    assert (report.verdict, report.world, report.optimal_return) == ("right", "FrozenLake-v1", 1)


@pytest.mark.parametrize(
    ("text", "verdict", "kind", "line"),
    [
        ("x = 1\nprint(x / 0)", "failed", "crashes", 2),
        ("x = 1\nprint 'old'", "failed", "does not compile", 2),
        ("\n\ninput('Episodes?')", "failed", "waits for input", 3),
        ("import sys\nsys.exit(3)", "failed", "exits", 2),
        ("def train():\n    pass", "failed", "never trained", None),
        ("V, alpha = [0, 0], 0.5\nV[0] += alpha * 1", "unsure", "no environment", None),
    ],
)
def test_a_program_that_cannot_be_judged_says_why(tmp_path, text, verdict, kind, line):
    report = checked(tmp_path, text)
    assert (report.verdict, report.findings[0].kind, report.findings[0].line) == (verdict, kind, line)


@pytest.mark.parametrize("text", ["", "[]", '{"cells": 3}', '{"cells": [{"cell_type": "code"}]}', "[" * 100_000])
def test_a_damaged_notebook_is_named(tmp_path, text):
    assert "bad.ipynb is not a Jupyter notebook" in checked(tmp_path, text, name="bad.ipynb").findings[0].cause
