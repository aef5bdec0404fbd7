import os
import re
from pathlib import Path

import pytest

import tdtui
from tests.helpers import fingerprint, run_on
from tests.ui.direct import shown

RULE = "def update(Q, state, action, reward):\n    Q[state, action] = {}\n"


def save(text):
    """Each save gets a later time, however coarse the clock."""
    before = Path("mine.py").stat().st_mtime if Path("mine.py").exists() else 0
    Path("mine.py").write_text(text)
    os.utime("mine.py", (before + 1, before + 1))


def test_a_rule_is_picked_by_its_file_reloads_when_saved_and_its_errors_lose_nothing():
    save(RULE.format(7.0))
    with shown("S..\n..G") as screen:
        screen.press("m")
        screen.type("mine.py")
        screen.press(".")
        screen.until("0 → 7")
        save("def update(Q:\n")
        screen.until("mine.py, line 1")
        save(RULE.format("Q[99, 0]"))
        screen.until("The rule was saved")
        screen.press(".")
        screen.until("mine.py, line 2")
        assert (screen.run.steps, screen.run.table.max()) == (1, 7)
        save(RULE.format(9.0))
        screen.until("The rule was saved")
        screen.press(".")
        screen.until("→ 9")
        screen.press("C")
        assert [arm.method for arm in screen.session.page.runner.arms] == ["mine.py", "q-learning"]


@pytest.mark.parametrize("keys", ["f", ["space", "+", "+", "+"]])
def test_a_budget_of_steps_is_the_target(keys):
    with shown(run_on("cliff", steps=1234)) as screen:
        screen.press(*keys)
        screen.until("Target reached")
        assert fingerprint(screen.run) == fingerprint(tdtui.train("cliff", steps=1234))
        assert "000,000" not in screen.text and "000000" not in screen.text
        screen.press("f")
        screen.settle()
        assert screen.run.steps == 2468


def test_settings_changed_before_training_give_the_run_that_the_command_line_would():
    with shown("taxi") as screen:
        assert "Chosen for this world: episodes=" in screen.words
        screen.press("o", "home")
        screen.type("1000")
        form = screen.session.views[-1]
        assert screen.run.settings == run_on("taxi", episodes=1000).settings
        form.selected = screen.run.settings.names().index("explore")
        screen.press("right", "escape")
        assert screen.run.settings == run_on("taxi", episodes=1000, explore="softmax").settings
        assert re.search(r"τ \d", screen.text.splitlines()[0]) and "You set episodes=1000" in screen.words


def test_actions_that_are_not_allowed_are_never_drawn():
    with shown(tdtui.train("max-bias", episodes=20), size=(140, 40)) as screen:
        for _ in range(9):
            screen.press("v", "t", ".")
            assert not re.search(r"inf|nan|n/a|###", screen.text)
