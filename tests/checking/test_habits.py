"""Habits that look like a mistake and are none, and mistakes that look like a habit."""

import pytest

import tdtui
from tdtui.checking.job import Job
from tdtui.checking.judging.reading import SHAPED
from tdtui.checking.marking import run_job
from tdtui.checking.report import Finding, Report
from tdtui.checking.second_opinion import STIRRED, with_second_opinion
from tests.checking.habits import BOOTSTRAPS, CAR, LAKE, RIGHT, STEP, UNSURE, WRONG
from tests.checking.methods import DOUBLE, MONTE_CARLO, OWN_FUNCTION, PLAIN, variant
from tests.checking.programs import checked


@pytest.mark.parametrize("name", RIGHT)
def test_a_habit_is_no_mistake(tmp_path, name):
    method, text, changes = RIGHT[name]
    report = checked(tmp_path, variant(text, changes))
    assert (report.verdict, report.method, report.findings) == ("right", method, [])


@pytest.mark.parametrize("name", WRONG | UNSURE)
def test_what_is_not_right_gets_its_reason(tmp_path, name):
    kind, text, changes = (WRONG | UNSURE)[name]
    report = checked(tmp_path, variant(text, changes))
    assert [finding.kind for finding in report.findings] == [kind]
    assert report.verdict == ("wrong" if name in WRONG else "unsure")


@pytest.mark.parametrize(
    ("text", "changes", "kinds"),
    [(LAKE, [], []), (CAR, [], []), (CAR, [(" * (not ended)", "")], ["bootstrap past the end"])],
    ids=["lake", "car", "car past the end"],
)
def test_a_lost_program_is_started_near_the_goal(tmp_path, text, changes, kinds):
    report = checked(tmp_path, variant(text, changes), nudge_after=1_500)
    assert ([finding.kind for finding in report.findings], report.greedy_return) == (kinds, None)
    assert any("started near it" in remark for remark in report.remarks)


def test_an_epsilon_of_one_is_blamed_though_the_program_was_started_near_the_goal(tmp_path):
    changes = [("del epsilon", "epsilon = 1"), ("< 0.2", "< epsilon"), ("9999", "150"), ("(16, 4)", "(64, 4)")]
    report = checked(tmp_path, variant(LAKE, [*changes, ("is_slippery=False", "map_name='8x8'")]), nudge_after=1_500)
    assert [finding.kind for finding in report.findings] == ["never exploiting"]
    assert any("started near it" in remark for remark in report.remarks)


def test_the_best_score_is_that_from_the_true_start(tmp_path):
    text = variant(LAKE, [(", is_slippery=False", ", map_name='8x8'"), ("(16, 4)", "(64, 4)")])
    report = checked(tmp_path, text, nudge_after=1_500)
    assert "started near it" in report.remarks[-1]
    assert report.optimal_return == pytest.approx(0.6407, abs=1e-4)


def test_a_program_that_drops_what_reset_returns_keeps_its_start(tmp_path):
    text = variant(LAKE, [("s, done = env.reset()[0]", "env.reset()\n    s, done = 0"), ("9999", "300")])
    assert [finding.kind for finding in checked(tmp_path, text, nudge_after=1_500).findings] == ["no reward"]


def test_a_short_program_that_meets_no_reward_is_run_again_and_keeps_its_own_score(tmp_path):
    (path := tmp_path / "short.py").write_text(
        variant(LAKE, [("9999", "100"), ("< 0.2", "< epsilon"), ("del epsilon", "")])
    )
    report = tdtui.check(path)
    assert (report.verdict, report.greedy_return, report.optimal_return) == ("right", 0, 1)


def test_a_world_that_is_asked_about_other_moves_is_read_from_the_update(tmp_path):
    looks = "a = choose([play(s, each)[1] + V[play(s, each)[0]] for each in range(2)])"
    changes = [("Q = np.zeros((4, 4, 3))", "V = np.zeros((4, 4))"), ("a = choose(Q[s])", looks)]
    changes += [("max(Q[s2])", "V[s2]"), ("Q[s][a]", "V[s]")]
    (path := tmp_path / "ahead.py").write_text(variant(OWN_FUNCTION, changes))
    report = tdtui.check(path)
    assert (report.verdict, report.method) == ("right", "td0")


@pytest.mark.parametrize(
    "coin",
    ["episode < 9000 or random.random() < epsilon", "random.random() > episode / 10**6"],
    ids=["warm-up", "slow"],
)
def test_a_long_random_opening_is_not_called_never_exploiting(tmp_path, monkeypatch, coin):
    monkeypatch.setattr("tdtui.checking.examining.examination.MOST_STEPS", 12_000)
    changes = [("choose(Q[s])", f"random.randrange(4) if {coin} else np.argmax(Q[s])"), ("range(60)", "range(9999)")]
    report = checked(tmp_path, variant(PLAIN, [*changes, ("state == 15\n", "state > 5\n")]))
    assert [finding.kind for finding in report.findings] == ["greedy choice not seen"]


@pytest.mark.parametrize("seed", range(6))
def test_half_of_double_q_is_not_blamed_while_rewards_are_rare(tmp_path, seed):
    turns = "if random.random() < 0.5:\n            Q[s, a] += alpha * (r + gamma * B[s2, Q[s2].argmax()] - Q[s, a])\n"
    turns += "        else:\n            B[s, a] += alpha * (r + gamma * Q[s2, B[s2].argmax()] - B[s, a])\n#"
    changes = [
        ("Q[s, a] += alpha", turns),
        ("del epsilon", "B = Q.copy()"),
        ("np.argmax(Q[s])", "np.argmax(Q[s] + B[s])"),
    ]
    changes += [("< 0.2", "< 0.9"), (", is_slippery=False", ""), ("9999", "100")]
    assert checked(tmp_path, variant(LAKE, changes), seed=seed).verdict != "wrong"


def test_a_second_run_that_stops_short_of_the_line_in_doubt_does_not_acquit_it():
    first = Report("a.py", "unsure", findings=[Finding("fits no rule", "", line=40)])
    short = Report("a.py", "right", unjudged=[40])
    for second, verdict in ((short, "unsure"), (Report("a.py", "right"), "right")):
        reports = iter((first, second))
        assert with_second_opinion(Job("a.py"), lambda _, reports=reports: next(reports)).verdict == verdict


def test_a_third_method_is_waited_for_until_it_meets_a_reward(tmp_path):
    body = "def NAME():" + LAKE.replace("del epsilon", "").replace("\n", "\n    ") + "return Q\n"
    early = body.replace("< 0.2", "< 0.9").replace("9999", "400")
    late = body.replace("NAME", "third").replace("Q[s, a] += alpha", "Q[s, a] = alpha")
    text = early.replace("NAME", "first") + early.replace("NAME", "second") + late
    report = checked(
        tmp_path, variant(text + "del epsilon\nQ1 = first()\nQ2 = second()\nthird()", []), nudge_after=3_000
    )
    assert [finding.kind for finding in report.findings] == ["= for +="]


def test_monte_carlo_after_td_is_waited_for(tmp_path):
    later = MONTE_CARLO.replace("G = gamma * G + r", "G = r").replace("Q", "Q2")
    report = checked(tmp_path, variant(PLAIN.replace("range(60)", "range(999)") + later, []))
    assert [finding.kind for finding in report.findings] == ["the wrong return"]


def test_long_evaluations_are_cut_short_and_the_report_says_so(tmp_path):
    trials = """    for trial in range(3000):
        s = env.reset()
        for t in range(20):
            s = env.step(np.argmax(Q[s]))[0]
    pass
"""
    report = checked(tmp_path, variant(PLAIN + trials, []), nudge_after=1_500)
    assert (report.verdict, report.greedy_return) == ("right", None)
    assert report.steps < 20_000 and "evaluations" in report.remarks[-1]


def test_a_generator_with_no_seed_gives_the_same_report_again(tmp_path):
    text = variant(PLAIN, [("for episode", "alpha = np.random.default_rng().uniform(0.1, 0.9)\nfor episode")])
    first, again, other = (checked(tmp_path, text, seed=seed).alpha for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    ("changes", "verdict"), [([], "right"), ([("max(Q[s2])", "np.argmax(Q[s2])")], "wrong")], ids=["right", "wrong"]
)
def test_a_run_too_short_to_judge_is_lengthened(tmp_path, changes, verdict):
    changes = [*changes, ("range(60)", "range(1)"), ("state == 15\n", "state > 0\n")]
    (path := tmp_path / "short.py").write_text(variant(PLAIN + "print(Q)", changes))
    assert checked(tmp_path, path.read_text()).verdict == "unsure"
    report = tdtui.check(path)
    assert (report.verdict, report.method, report.finished) == (verdict, "q-learning", True)
    assert any("loop was run again" in remark for remark in report.remarks)


@pytest.mark.parametrize(
    ("ahead", "kinds"), [("max(Q[s2])", ["no reward"]), ("Q[s2, a]", ["next value of the wrong action"])]
)
def test_random_values_show_a_slip_but_acquit_no_program_that_meets_no_reward(tmp_path, ahead, kinds):
    (path := tmp_path / "unpaid.py").write_text(
        variant(
            PLAIN,
            [
                ("5.0 if state == 15 else -1.0", "0.0"),
                ("max(Q[s2])", ahead),
                ("range(60)", "range(9)"),
                ("0.9, 0.2", "0.9, 0.6"),
            ],
        )
    )
    report = tdtui.check(path)
    assert [finding.kind for finding in report.findings] == kinds
    assert (STIRRED in report.remarks) == (report.verdict == "wrong")


def test_a_loop_that_ends_its_function_is_lengthened_too(tmp_path):
    text = "def train():" + PLAIN.replace("range(60)", "range(2)").replace("\n", "\n    ") + "\ntrain()"
    assert checked(tmp_path, variant(text, []), fewest_steps=1_000).steps >= 1_000


def test_a_lone_episode_is_not_lengthened_past_its_end(tmp_path):
    lone = PLAIN.replace("for episode in range(60):", "if True:").replace("while not done:", "for t in range(999):")
    report = checked(tmp_path, variant(lone + "        if done: break\nprint(Q)", [BOOTSTRAPS]), fewest_steps=6_000)
    assert report.steps < 999 and report.verdict != "wrong"


def test_training_that_cannot_be_read_is_not_said_to_hang(tmp_path):
    text = (
        "import random, statistics\nV, seen = {}, [1]\nwhile True:\n    V[random.randrange(9)] = statistics.mean(seen)"
    )
    (path := tmp_path / "cards.py").write_text(text)
    report = run_job(Job(str(path), seconds=0.1))
    assert (report.verdict, report.findings[0].kind) == ("unsure", "no environment")


def test_two_steps_whose_rewards_are_added_up_are_no_mistake(tmp_path):
    twice = f"_, r1, _ = env.step(a)\n        {STEP}\n        r += r1"
    assert checked(tmp_path, variant(PLAIN, [(STEP, twice)])).verdict != "wrong"


def test_double_q_that_bootstraps_at_a_chance_end_is_not_said_to_shape_its_rewards(tmp_path):
    world = "class Chancy(Yard):\n    def step(self, a):\n        return *super().step(a)[:2], random.random() < 0.01\n"
    report = checked(tmp_path, variant(f"{world}env = Chancy()\n{DOUBLE}", [("range(60)", "range(9)")]))
    assert (report.verdict, SHAPED in report.remarks) == ("right", False)
    assert any("right only for a time limit" in remark for remark in report.remarks)


def test_a_crash_on_an_array_of_one_action_is_told_as_python_tells_it(tmp_path):
    report = checked(tmp_path, "import numpy as np\n{0: 0}[np.random.choice(4, 1)]\n")
    assert (report.verdict, "unhashable type: 'ndarray'" in report.findings[0].message) == ("failed", True)
