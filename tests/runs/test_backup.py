import math

import pytest

from tdtui.runs.backup import backup_of
from tests.helpers import run_on


def rewards(backup):
    return [float(link.reward.removeprefix("R = ")) for link in backup.links]


@pytest.mark.parametrize(
    "method", ["q-learning", "sarsa", "double-q", "dyna-q", "prioritized-sweeping", "n-step-q", "n-step-td", "td0"]
)
def test_the_numbers_on_the_diagram_add_up_to_its_target(method):
    run, checked = run_on("small-grid", method, gamma=0.9, alpha=0.5), 0
    for _ in range(150):
        run.advance(1)
        backup = backup_of(run, 0)
        if not math.isnan(backup.target):
            read = {branch.value for branch in backup.fan if branch.used} or {backup.tip.value or 0}
            terms = [*rewards(backup), *read]
            assert len(read) == 1 and sum(0.9**k * term for k, term in enumerate(terms)) == pytest.approx(backup.target)
            checked += 1
    assert checked > 50


def test_monte_carlo_s_is_a_whole_episode():
    run = run_on("windy", "monte-carlo", gamma=1)
    run.advance(3)
    assert backup_of(run, 0).tip is None
    run.advance(episodes=1)
    backup = backup_of(run, 0)
    assert backup.links[0].state == "(3,0)" and backup.tip.ends
    assert len(backup.links) + sum(link.skipped for link in backup.links) == run.steps == -backup.target


def test_a_planner_s_has_every_action_and_outcome():
    run = run_on("small-grid", "policy-evaluation")
    run.advance(3)
    backup = backup_of(run, 1)
    assert (backup.old, backup.new) == (-1.75, -2.4375)
    assert [(each.chance, each.outcomes[0].value) for each in backup.fan] == [(0.25, v) for v in (-1.75, -2, -2, None)]
