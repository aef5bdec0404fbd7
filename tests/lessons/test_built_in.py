"""Rehearsing a lesson refuses any claim that is false of its run. These tests add the values to expect."""

from dataclasses import replace

import pytest
from pytest import approx

from tdtui.lessons.captions import caption, why_false
from tdtui.lessons.lesson import FOLDER, ORDER, open_lesson
from tdtui.lessons.player import sources_of
from tests.lessons.helpers import rehearsed


def figures(name):
    return {key: value for shown in rehearsed(name) for key, value in shown.caption.figures.items()}


def on_page(name, page, text):
    *_, shown = (each for each in rehearsed(name) if each.step.page == page)
    return list(caption(text, shown.sources).figures.values())


def test_every_file_is_listed():
    assert {path.stem for path in FOLDER.iterdir()} == set(ORDER)


@pytest.mark.parametrize("name", ORDER)
def test_every_page_states_its_claims_and_they_hold(name):
    for step, _, said in rehearsed(name):
        assert step.asks or step.claims is not None
        assert "n/a" not in said.text and "{" not in said.text
        assert step.routes or set(said.margins) >= {key for key in said.figures if ".mean" in key or ".late" in key}


def test_first_steps():
    seen = figures("first-steps")
    assert (seen["a.q 0,0 right"], seen["a.q 2,1 right"]) == (0 + 0.5 * (-1 + 0 - 0), -0.5 + 0.5 * (-1 + 5 + 0.5))
    assert (seen["a.greedy_steps"], seen["a.greedy_return"]) == (5, 6)
    run = next(each for each in reversed(rehearsed("first-steps")) if each.step.page == 3).sources["a"]
    assert (run.table > 0).sum() == 1 and (run.table[run.visits > 0] < 0).sum() == (run.visits > 0).sum() - 1


def test_planning():
    def top_row(name, cells):
        return " ".join(f"{{{name}.v 0,{column}}}" for column in range(cells))

    assert on_page("planning", 1, top_row("random", 5)) == approx([3.3090, 8.7893, 4.4276, 5.3224, 1.4922], abs=1e-4)
    assert on_page("planning", 2, top_row("best", 5)) == approx([21.9775, 24.4194, 21.9775, 19.4194, 17.4775], abs=1e-4)
    assert on_page("planning", 6, top_row("small", 4)) == approx([0, -14, -20, -22], abs=1e-6)
    assert on_page("planning", 7, "{policy.v 2,0} {value.v 2,0}") == approx([0.7453, 0.7453], abs=1e-3)
    assert on_page("planning", 9, "{near.q 1,2 left} {near.q 1,2 right}") == approx([0.5, 10 * 0.5**5], abs=1e-6)


def test_blackjack():
    seen = figures("blackjack")
    assert (seen["mc.exact 13,2,1"], seen["dp.greedy_return"]) == approx((-0.277204, -0.043113), abs=1e-6)
    assert seen["es.greedy_return"] == approx(-0.043113, abs=0.002)
    run = rehearsed("blackjack")[3].sources["mc"]
    assert run.returns.mean() == approx(-0.350111, abs=0.004)


def test_off_policy():
    seen = figures("off-policy")
    assert (seen["td.ratio"], seen["mc.ratio"]) == (2, 8)
    # As in Figure 5.3, a game starts from the hand in question, and the two errors meet by the end.
    ordinary, weighted = (
        next(each for each in rehearsed("off-policy") if "cards" in each.sources).sources["cards"].results
    )
    assert ordinary.arm.world.tables.starts.tolist() == [ordinary.arm.world.observed((13, 2, 1))]
    assert ordinary.curve.mean[0] > 3 and weighted.curve.mean[0] < 0.5
    assert ordinary.curve.mean[-1] == approx(weighted.curve.mean[-1], rel=0.2)


def test_the_recorded_trips():
    home, trip, ab = figures("driving-home"), figures("road-trip"), figures("ab")
    assert home["mc.errors"] == home["td.error_sums"] == [13, 3, 8, 3, 0] and home["td.errors"] == [10, -5, 5, 3, 0]
    assert [trip[key] for key in ("half-td.target", "half-td.error", "half-mc.v Shanghai", "mc.error")] == [
        7.5,
        -0.5,
        8,
        -1,
    ]
    assert [ab["mc.v A"], ab["td.v A"], ab["td.fitted A"], ab["td.v B"]] == approx([0, 0.75, 0.75, 0.75])


@pytest.mark.parametrize(
    ("name", "page", "figure", "expected", "within"),
    [
        ("random-walk", 4, "online.final td0", 0.035, 0.005),
        ("random-walk", 4, "online.final mc-prediction", 0.082, 0.01),
        ("windy", 2, "quick.episode", 165, 15),
        ("windy", 3, "patient.mean_length 2000", 17.1, 0.2),
        ("windy", 4, "patient.greedy_steps", 15, 0),
        ("taxi", 4, "sarsa.greedy_return", 7.9, 0.03),
        ("cliff", 2, "sarsa.greedy_steps", 17, 0),
        ("cliff", 3, "many.late sarsa", -26.9, 1.5),
        ("cliff", 3, "many.late q-learning", -50.2, 1.5),
        ("cliff", 5, "many.late sarsa", -13, 0),
        ("step-size", 1, "early.mean expected-sarsa alpha=0.1", -134, 2),
        ("step-size", 1, "early.mean expected-sarsa alpha=1", -44, 2),
        ("step-size", 2, "early.mean sarsa alpha=1", -72, 3),
        ("step-size", 2, "early.mean q-learning alpha=1", -75, 3),
        ("max-bias", 2, "many.peak q-learning", 0.94, 0.015),
        ("max-bias", 2, "many.final q-learning", 0.12, 0.02),
        ("max-bias", 4, "many.final double-q", 0.065, 0.015),
        ("n-step", 2, "walk.mean n=1", 0.345, 0.01),
        ("n-step", 2, "walk.mean n=64", 0.413, 0.015),
        ("n-step", 3, "figure.mean", 0.262, 0.015),
        ("n-step", 3, "figure.n", 4, 0),
        ("traces", 3, "walk.mean", 0.264, 0.015),
        ("traces", 3, "walk.lambda", 0.8, 0),
        ("dyna", 3, "many.settles planning=0", 25, 2),
        ("dyna", 3, "many.settles planning=5", 5, 1),
        ("dyna", 3, "many.settles planning=50", 3, 0),
        ("changing-maze", 5, "short-dyna.greedy_steps", 16, 0),
        ("changing-maze", 5, "short-plus.greedy_steps", 10, 0),
    ],
)
def test_known_results(name, page, figure, expected, within):
    assert on_page(name, page, f"{{{figure}}}") == approx([expected], abs=within + 1e-9)


def test_the_taxi_s_sample_is_lucky_and_its_interval_says_that_it_may_be():
    said = next(each.caption for each in rehearsed("taxi") if "sarsa.sample_return 100" in each.caption.figures)
    sample, margin = said.figures["sarsa.sample_return 100"], said.margins["sarsa.sample_return 100"]
    assert sample - margin < said.figures["sarsa.greedy_return"] < said.figures["sarsa.optimal_return"] < sample


def test_large_steps_blow_up_long_traces():
    results = rehearsed("traces")[-1].sources["walk"].results
    longest = next(each for each in results if each.arm.point == {"lambda": 0.95, "alpha": 1})
    assert longest.problem or longest.summary.mean[0] > 100


def reseeded(step, seed):
    def route_of(route):
        setups = tuple(setup._replace(settings=replace(setup.settings, seed=seed)) for setup in route.setups)
        return route._replace(setups=setups)

    return replace(step, routes={name: route_of(route) for name, route in step.routes.items()})


@pytest.mark.parametrize(
    ("name", "pages", "seeds", "at_least"),
    [
        ("first-steps", [6, 7], 20, 20),
        ("blackjack", [1, 2, 5], 10, 10),
        ("blackjack", [3, 6], 3, 3),
        ("random-walk", [1, 2], 20, 20),
        ("windy", [1, 2, 3, 4, 5], 10, 10),
        ("taxi", [6], 20, 14),
        ("cliff", [1], 20, 14),
        ("cliff", [4], 20, 20),
        ("max-bias", [1], 40, 28),
        ("n-step", [1], 20, 20),
        ("traces", [2], 20, 20),
        ("dyna", [2], 20, 20),
        ("changing-maze", [2, 5], 12, 9),
    ],
)
def test_what_one_run_is_taken_to_show_is_so_in_most_seeds(name, pages, seeds, at_least):
    lesson = open_lesson(name)
    for step in (step for step in lesson.steps if step.page in pages and not step.asks):
        others = replace(lesson, steps=tuple(reseeded(step, seed) for seed in range(100, 100 + seeds)))
        held = sum(not any(why_false(claim, runs) for claim in step.claims) for _, runs in sources_of(others))
        assert step.claims and step.routes and held >= at_least, step.page
