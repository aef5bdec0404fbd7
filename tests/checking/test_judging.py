from itertools import cycle

import numpy as np
import pytest

import tdtui
from tdtui.checking.judging.surprise import surprise
from tests.checking import methods
from tests.checking.cases import HABITS, MISTAKES
from tests.checking.programs import FORMS, TABLES, checked, program

SHORT = [("2000", "40")]


def shapes(names, start=0):
    """Each name with another table and form. The benchmark crosses them all."""
    tables = list(TABLES)
    return list(zip(names, cycle(tables[start:] + tables[:start]), cycle(FORMS)))


@pytest.mark.parametrize(("name", "table", "form"), shapes(MISTAKES))
def test_a_mistake_is_found_with_its_line(tmp_path, name, table, form):
    kind, code, method, changes = MISTAKES[name]
    episodes = "30" if "alpha" in code or "+=" in code else "150"
    text = program(method, "yard", table, form, changes).replace("2000", episodes)
    report = checked(tmp_path, text)
    [finding] = report.findings
    assert (report.verdict, finding.kind) == ("wrong", kind)
    assert code in text.splitlines()[finding.line - 1]
    assert 1 <= finding.step <= report.steps


@pytest.mark.parametrize(("name", "table", "form"), shapes(HABITS, 3))
def test_a_legitimate_habit_is_right(tmp_path, name, table, form):
    method, changes = HABITS[name]
    report = checked(tmp_path, program(method, "yard", table, form, [*changes, *SHORT]))
    assert (report.verdict, report.method, report.findings) == ("right", method, [])


@pytest.mark.parametrize("method", ["q-learning", "sarsa", "expected-sarsa"])
def test_no_false_alarm_over_seeds_and_shapes(tmp_path, method):
    for seed, (table, form) in enumerate(zip(TABLES, cycle(FORMS))):
        report = checked(tmp_path, program(method, "yard", table, form, [("2000", "15")]), seed=seed)
        found = report.verdict, report.method, report.alpha, report.gamma, report.epsilon
        assert found == ("right", method, 0.3, 0.9, 0.2), table


@pytest.mark.parametrize("name", methods.RIGHT)
def test_each_method_is_named(tmp_path, name):
    method, text, changes = methods.RIGHT[name]
    report = checked(tmp_path, methods.variant(text, changes))
    assert (report.verdict, report.method) == ("right", method)
    assert report.gamma == (0.97 if name == "no names" else 0.9)
    assert report.n == (3 if method == "n-step-sarsa" else None)


@pytest.mark.parametrize(
    ("verdict", "case"),
    [
        pytest.param(verdict, case, id=name)
        for verdict, cases in (("wrong", methods.WRONG), ("unsure", methods.UNSURE))
        for name, case in cases.items()
    ],
)
def test_what_is_not_right_gets_its_reason(tmp_path, verdict, case):
    kind, text, changes = case
    report = checked(tmp_path, methods.variant(text, changes))
    assert (report.verdict, [finding.kind for finding in report.findings]) == (verdict, [kind])


def test_a_finding_has_the_first_step_and_both_sets_of_numbers(tmp_path):
    text = """
class Ring:
    def reset(self):
        return 0
    def step(self, action):
        return 0, -1, False
import numpy as np
env, Q, alpha, gamma = Ring(), np.array([[-2.0, -4.0, -1.0]]), 0.5, 0.9
s = env.reset()
for t in range(50):
    a = t % 2
    s2, r, _ = env.step(a)
    Q[s, a] += alpha * (r + gamma * np.argmax(Q[s2]) - Q[s, a])
    Q[0, 2] = -1.0
""".replace("t % 2", "np.random.randint(3) if t else 0").replace("    Q[0, 2] = -1.0\n", "")
    finding = checked(tmp_path, text).findings[0]
    assert (finding.line, finding.step) == (13, 1)
    assert finding.message == (
        "You added the number of the best action, 2, where its value, -1, belongs. "
        "Q[0, 0] went from -2 to -0.6; Q-learning gives -2 + 0.5 × [-1 + 0.9 × (-1) − (-2)] = -1.95."
    )


def test_decays_are_described(tmp_path):
    decays = [("pass", "alpha *= 0.99\nepsilon -= 0.001"), *SHORT]
    report = checked(tmp_path, program(changes=decays))
    assert (report.alpha, report.epsilon) == (0.3, 0.2)
    assert report.decays["alpha"].startswith("× 0.99 each episode")
    assert report.decays["epsilon"].startswith("-0.001 each episode")


@pytest.mark.parametrize(
    ("expect", "kinds"),
    [
        ("sarsa:gamma=0.9,alpha=0.3,epsilon=0.2", []),
        ("q-learning", ["another method"]),
        ("sarsa:gamma=0.99", ["another gamma"]),
    ],
)
def test_a_program_is_held_to_what_is_expected(tmp_path, expect, kinds):
    report = checked(tmp_path, program("sarsa", changes=SHORT), expect)
    assert [finding.kind for finding in report.findings] == kinds
    assert (report.verdict, report.method) == ("wrong" if kinds else "right", "sarsa")


def test_the_score_is_that_of_the_final_table(tmp_path):
    changes = [("2000", "130"), ("0.3, 0.9, 0.2", "1, 1, 0.1")]
    (path := tmp_path / "cliff.py").write_text(program(world="cliff", changes=changes))
    report = tdtui.check(path, whole=True)
    assert (report.world, report.finished) == ("CliffWalking-v1", True)
    assert (report.greedy_return, report.optimal_return) == (-13, -13)


def test_a_table_that_is_still_learning_is_not_scored(tmp_path):
    report = checked(tmp_path, program(world="cliff"))
    assert (report.verdict, report.finished) == ("right", False)
    assert (report.greedy_return, report.optimal_return) == (None, -13)


@pytest.mark.parametrize(
    ("method", "changes"),
    [
        MISTAKES["next action's entry"][2:],
        MISTAKES["never advanced"][2:],
        ("q-learning", [("np.zeros((S, A))", "np.zeros((S, A), int)"), ("else -1.0", "else -100.0")]),
    ],
)
def test_the_rule_is_named_where_the_entry_or_the_table_is_at_fault(tmp_path, method, changes):
    report = checked(tmp_path, program(method, changes=changes))
    assert (report.verdict, report.method, report.alpha, report.gamma) == ("wrong", method, 0.3, 0.9)


@pytest.mark.parametrize(
    ("calls", "verdict", "other"),
    [
        ("for rate in (0.3, 0.6):\n        train(rate, gamma, epsilon)", "right", "for rate in"),
        ("import multiprocessing\n    multiprocessing.Pool(2).starmap(train, [(0.3, 0.9, 0.2)])", "right", None),
        ("train(alpha, gamma, epsilon)\n    train(alpha, 1, epsilon)", "right", "alpha, 1,"),
        ("[train(alpha, gamma, e) for e in (0, 0.1)]", "unsure", "for e in"),
        ("for run in range(2):\n        train(alpha, gamma, 0)", "wrong", None),
    ],
)
def test_a_sweep_is_said_to_be_judged_on_its_first_run(tmp_path, calls, verdict, other):
    text = program(form="function").replace("    train(alpha, gamma, epsilon)", f"    {calls}")
    report = checked(tmp_path, text)
    said = [remark for remark in report.remarks if remark.startswith("Only its first run")]
    assert report.verdict == verdict
    assert [other in remark for remark in said] == ([True] if other else [])


def test_a_second_method_in_the_file_is_judged_too(tmp_path):
    second = program("sarsa", changes=[*MISTAKES["="][-1], *SHORT]).partition("0.3, 0.9, 0.2")[2]
    report = checked(tmp_path, program(changes=[("2000", "400")]) + second)
    assert (report.verdict, report.method, report.findings[0].kind) == ("wrong", "sarsa", "= for +=")
    assert "It also trains Q by Q-learning." in report.remarks


def test_a_second_method_may_average_from_before_it_was_watched(tmp_path):
    averaging = methods.PREDICTION.replace("alpha *", "1 / N[s] *")
    report = checked(tmp_path, methods.variant(methods.PLAIN + averaging, [("range(60)", "range(400)")]))
    assert (report.verdict, report.remarks) == ("right", ["It also trains V by TD(0)."])


def test_a_long_first_run_is_cut_short_to_reach_the_second(tmp_path):
    second = program("sarsa", changes=[*MISTAKES["="][-1], *SHORT]).partition("0.3, 0.9, 0.2")[2]
    report = checked(tmp_path, program(changes=[("2000", "10**9")]) + second, run_on=0)
    assert (report.verdict, report.findings[0].kind, report.finished) == ("wrong", "= for +=", False)


def test_a_crash_that_cutting_short_may_have_caused_is_not_the_programs(tmp_path):
    text = program(changes=[("2000", "10**9")]) + "assert episode == 10**9 - 1\nQ[0, 0] += alpha * (r - Q[0, 0])"
    report = checked(tmp_path, text, run_on=0)
    assert (report.verdict, report.findings) == ("right", [])
    assert any("was not seen to run" in remark for remark in report.remarks)


SLOW_DECAY = [("0.3, 0.9, 0.2", "0.3, 0.9, 1.0"), ("pass", "epsilon *= 0.999999")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("changes", "kinds"), [([], []), (MISTAKES["argmin"][-1], ["argmin for argmax"])])
def test_a_slow_epsilon_is_lowered_to_see_the_greedy_choice(tmp_path, form, changes, kinds):
    report = checked(tmp_path, program(form=form, changes=SLOW_DECAY + changes), nudge_after=1_500)
    assert ([finding.kind for finding in report.findings], report.epsilon) == (kinds, 1)
    assert report.decays["epsilon"].startswith("× 0.999999 each episode, 1 when")
    assert "Its first 1,500 steps were too random" in report.remarks[-1] and report.steps < 4_000


def test_the_draw_that_epsilon_is_compared_with_is_left_alone(tmp_path):
    tossed = "exploration_threshold = random.random()\n        a = np.argmax(Q[s])\n"
    tossed += "        if exploration_threshold < epsilon: a = random.randrange(4)"
    slow = ("    while", "    epsilon = 0.99999**episode\n    while"), ("range(60)", "range(999)")
    text = methods.variant(methods.PLAIN, [("a = choose(Q[s])", tossed), *slow])
    assert checked(tmp_path, text, nudge_after=1_500).steps < 4_000


def test_a_program_that_is_to_be_scored_keeps_its_own_epsilon(tmp_path):
    report = checked(tmp_path, program(changes=[*SLOW_DECAY, ("2000", "70")]), whole=True, nudge_after=1_500)
    assert (report.findings[0].kind, report.finished) == ("greedy choice not seen", True)


def test_a_program_that_meets_no_reward_is_made_to_explore(tmp_path):
    unpaid = [("else -1.0", "else 0.0"), ("< 0.1:", "< 0:"), ("0.9, 0.2", "0.9, 0.02"), *HABITS["first of ties"][1]]
    report = checked(tmp_path, program(changes=unpaid), nudge_after=1_500)
    assert (report.verdict, report.method, report.epsilon) == ("right", "q-learning", 0.02)
    assert any(remark.startswith("Its first 1,500 steps") for remark in report.remarks)


def test_double_q_is_not_blamed_before_its_second_table_has_had_a_turn(tmp_path, monkeypatch):
    monkeypatch.setattr("tdtui.checking.examining.examination.FIRST_LOOK", 300)
    turns = "if episode < 30:\n            Q1[s, a] += alpha * (r + gamma * Q2[s2, np.argmax(Q1[s2])] - Q1[s, a])\n"
    turns += "        else:\n            Q2[s, a] += alpha * (r + gamma * Q1[s2, np.argmax(Q2[s2])] - Q2[s, a])\n#"
    changes = [("range(60)", "range(80)"), ("one, other =", turns), ("one[s, a] +=", "#")]
    report = checked(tmp_path, methods.variant(methods.DOUBLE, changes))
    assert (report.verdict, report.method) == ("right", "double-q")


def test_a_plot_that_cannot_be_made_after_training_leaves_the_verdict(tmp_path):
    report = checked(tmp_path, program(changes=SHORT) + "import pylab\nlen(pylab.plot([1]))")
    assert (report.verdict, report.findings) == ("right", []) and "It needs the result of a plot" in report.remarks[-1]


def test_words_that_suggest_a_mask_do_not_excuse_a_reversed_epsilon(tmp_path):
    changes = [*MISTAKES["reversed"][-1], ("random.randrange(A)", "random.choice(valid := range(A))")]
    assert checked(tmp_path, program(changes=changes)).findings[0].kind == "epsilon the wrong way round"


def test_a_fault_in_the_checker_is_not_laid_on_the_program(tmp_path, monkeypatch):
    monkeypatch.setattr("tdtui.checking.examining.examination.judge", lambda *_: 1 / 0)
    report = checked(tmp_path, program())
    assert (report.verdict, report.findings[0].kind) == ("unsure", "could not be judged")


def test_a_first_episode_of_random_actions_is_no_mistake_when_time_runs_out(tmp_path, monkeypatch):
    monkeypatch.setattr("tdtui.checking.examining.examination.MOST_STEPS", 1_400)
    changes = [("range(200)", "range(10**6)"), ("a = choose(s)", "epsilon = 1 / (1 + episode)\na = choose(s)")]
    report = checked(tmp_path, program(world="cliff", changes=changes))
    assert (report.verdict, report.findings[0].kind) == ("unsure", "greedy choice not seen")


def test_a_table_that_never_changes_is_not_called_right(tmp_path):
    never_paid = [("5.0 if state == 15 else -1.0", "0.0"), ("2000", "5")]
    report = checked(tmp_path, program(changes=never_paid))
    assert (report.verdict, report.findings[0].kind) == ("unsure", "no reward")


def test_the_table_is_the_one_that_follows_a_rule_or_the_one_named(tmp_path):
    text = program(
        changes=[
            ("a2 = choose(s2)", "a2 = choose(s2)\nsums[s, a] += r - 0.5"),
            ("S, A = 16, 4", "S, A = 16, 4\nsums = np.zeros((S, A))"),
            *SHORT,
        ]
    )
    text = text.replace("sums", "values").replace("Q", "brain")
    assert checked(tmp_path, text, table="brain").verdict == "right"
    assert checked(tmp_path, text).table == "brain"
    assert checked(tmp_path, text, table="mind").findings[0].kind == "no table"


def test_false_alarms_are_no_commoner_than_promised():
    random = np.random.default_rng(0)
    chances = random.uniform(0.05, 0.6, (600, 300))
    alarms = [surprise(random.random(300) < chance, chance) > np.log(20) for chance in chances]
    assert np.mean(alarms) <= 1 / 20
    assert surprise(random.random(300) < 0.6, np.full(300, 0.3)) > np.log(1e7)
