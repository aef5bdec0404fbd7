from collections import defaultdict

import numpy as np
import pytest

from tdtui.runs.entry_story import MOST, Vigil, is_thin, rewind_to, story_of, whole_story
from tests.helpers import RIGHT, UP, fingerprint, run_on

METHODS = ["q-learning", "n-step-sarsa", "monte-carlo", "sarsa-lambda", "dyna-q", "double-q", "td0"]


def every_change(run, steps):
    """By entry: each step that moved it."""
    seen = defaultdict(list)
    for _ in range(steps):
        before = run.table.copy()
        run.advance(1)
        for entry in np.argwhere(run.table != before).tolist():
            seen[tuple(entry)].append(run.steps)
    return seen


@pytest.mark.parametrize("method", METHODS)
def test_it_finds_the_updates_that_stepping_shows_and_leaves_the_run_alone(method):
    seen, run = every_change(run_on("four-by-three", method), 1500), run_on("four-by-three", method)
    run.advance(1500)
    before, by_count = fingerprint(run), sorted(seen, key=lambda entry: len(seen[entry]))
    for entry in (by_count[0], by_count[-1]):
        updates = story_of(run.copy(), entry).updates
        steps = [update.step for update in updates]
        assert steps == sorted(steps, reverse=True)
        assert {step for step in seen[entry] if step > steps[-1] or len(steps) < MOST} <= set(steps)
        assert method == "double-q" or updates[0].new == run.table[entry]
    assert fingerprint(run) == before


def test_an_update_has_its_numbers():
    table = [[1, 2, 0, 0], [3, 4, 8, 1], [0] * 4, [0] * 4]
    run = run_on("G = 10\nS..G", "q-learning", table, alpha=0.5, gamma=0.9, epsilon=0)
    run.advance(2)
    (update,) = story_of(run.copy(), (0, RIGHT)).updates
    assert update[:5] == (1, 1, 2, pytest.approx(6.2), pytest.approx(4.1))
    assert update.source == "-1 + 0.9 × 8 from (0,1)"


@pytest.mark.parametrize("tampered", [False, True])
def test_beyond_rewind_s_reach_the_run_is_replayed_from_its_start_unless_it_was_changed(tampered):
    run = run_on("cliff", "q-learning", alpha=0.5, epsilon=0)
    run.advance(500)
    if tampered:
        run.change(run.settings.changed({"alpha": 0.25}))
    run.advance(30_000)
    run.start_afresh()
    assert is_thin(run, (0, UP), story_of(run.copy(), (0, UP)))
    story = whole_story(run.copy(), (0, UP))
    if tampered:
        assert story is None
    else:
        assert (story.since, len(story.updates)) == (0, min(MOST, run.visits[0, UP]))
        assert not rewind_to(run, story.updates[0].step)


def test_a_planner_s_updates_are_its_sweeps():
    run = run_on("small-grid", "policy-evaluation")
    run.advance(3)
    assert [update.new for update in story_of(run.copy(), (1, 0)).updates] == [-2.4375, -1.75, -1]


@pytest.mark.parametrize("method", ["q-learning", "monte-carlo"])
def test_a_vigil_stops_on_the_very_step(method):
    seen = every_change(run_on("taxi", method), 3000)
    for entry in sorted(seen, key=lambda each: seen[each][0])[::150]:
        vigil = Vigil(run_on("taxi", method), entry)
        while not vigil.over:
            vigil.advance(1)
        assert vigil.changed and vigil.run.steps == seen[entry][0]


@pytest.mark.parametrize("method", ["sarsa", "n-step-sarsa"])
def test_a_vigil_catches_a_value_that_changes_and_changes_back(method):
    run = run_on("S.G", method, alpha=1, epsilon=0.002)
    run.advance(100)
    first = every_change(run.copy(), 20_000)[0, RIGHT]
    assert first[1] - first[0] < 10 < (first[0] - 100) // 16
    vigil = Vigil(run, (0, RIGHT))
    while not vigil.over:
        vigil.advance(1)
    assert run.steps == first[0]


def test_a_vigil_over_an_entry_that_never_changes_ends():
    vigil = Vigil(run_on("S.G#."), (4, UP))
    while not vigil.over:
        vigil.advance(1)
    assert not vigil.changed and vigil.run.steps == 100_000
