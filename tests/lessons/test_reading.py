import re
from pathlib import Path

import pytest

from tdtui import InputError
from tdtui.lessons.lesson import open_lesson
from tdtui.lessons.player import perform
from tests.lessons.helpers import captions, written

OWN = '''
title = "[red]Mine"
[run.a]
map = """
S..G
"""
alpha = 1
[[step]]
episode = 50
say = "It takes {a.greedy_steps} steps, and finishes {a.finish_probability%} of the time."
'''
ROOM = '[run.a]\nmap = "S.G\\n..."\nalpha = 1\nepsilon = 0.2\n'


def steps(*bodies):
    return "".join(f"[[step]]\n{body}\n" for body in bodies)


@pytest.mark.parametrize(("old", "new"), [("\n", "\r\n"), ("\n", "\r"), (" = ", "\xa0=\xa0")])
def test_a_file_as_people_save_it(old, new):
    Path("mine.toml").write_bytes(OWN.replace(old, new).encode("utf-8-sig"))
    assert (
        perform(open_lesson("mine.toml"))["steps"][0]["caption"] == "It takes 3 steps, and finishes 100% of the time."
    )


def test_figures_win_over_settings_of_the_same_name_and_runs_go_back_and_forth():
    say = 'say = "{a.steps} {a.alpha}"'
    text = ROOM + steps(f"steps = 7\n{say}", say, f"steps = 3\n{say}", 'episode = 2\nsay = "{a.episode}"')
    assert captions(text) == ["7 1", "7 1", "3 1", "2"]


def test_a_loop_is_no_count_of_steps():
    lesson = written(OWN.replace("episode = 50", ""))
    assert perform(lesson)["steps"][0]["caption"].startswith("It takes an endless loop of steps, and finishes 0%")
    assert captions(ROOM + steps('say = "{a.greedy_path}; {a.endings}"')) == ["loops; loops"]


def test_an_answer_does_the_step_s_work():
    first, second = perform(written(ROOM + steps('say = "At {a.steps}?"\nsteps = 4\nanswer = "At {a.steps}."')))[
        "steps"
    ]
    assert [(each["page"], each["question"], each["caption"]) for each in (first, second)] == [
        (1, True, "At 0?"),
        (1, False, "At 4."),
    ]


def test_a_setting_changes_from_its_step_on():
    trip = '[run.a]\nrecorded = [["A", 8]]\nmethod = "td0"\nalpha = 0.5\n'
    say = 'say = "{a.v A} after {a.episode}"'
    changes = ("episode = 1", "set = { alpha = 0.25 }\nepisode = 2", "episode = 3", "set = { q0 = 4 }\nepisode = 1")
    assert captions(trip + steps(*(f"{each}\n{say}" for each in changes))) == [
        "4 after 1",
        "5 after 2",
        "5.75 after 3",
        "5 after 1",
    ]


def test_a_setting_for_one_run_of_two():
    step = 'show = ["a", "b"]\nset = { alpha = 0.5, b = { alpha = 0.1 } }\nsay = "{a.alpha} {b.alpha}"'
    assert captions(ROOM + ROOM.replace("run.a", "run.b") + steps(step)) == ["0.5 0.1"]


def test_an_edit_keeps_what_was_learned():
    say = 'say = "{a.q 0,0 right}, {a.greedy_path}, {a.optimal_return}"'
    edits = ("episode = 40", 'edit = { "0,1" = "#" }', "episode = 200", "edit = { step = -2 }")
    before, walled, again, dearer = captions(ROOM + steps(*(f"{each}\n{say}" for each in edits)))
    assert (before, walled) == ("-2, 2 steps, -2", "-2, loops, -4")
    assert (again, dearer) == ("-5, 4 steps, -4", "-5, 4 steps, -8")


def test_a_comparison_is_changed_too_and_its_figures_carry_intervals():
    compare = (
        '[compare.c]\nmap = "S.G\\n..."\nmethods = ["q-learning"]\nepisodes = 50\nalpha = 1\nepsilon = 0.3\nruns = 8\n'
    )
    say = 'say = "{c.late}"'
    lesson = written(compare + steps(say, f"set = {{ epsilon = 0 }}\n{say}", f'edit = {{ "0,1" = "#" }}\n{say}'))
    noisy, exact, walled = perform(lesson)["steps"]
    assert re.fullmatch(r"-\d\.\d+ ± 0\.\d+", noisy["caption"]) and noisy["margins"]["c.late"] > 0
    assert (exact["caption"], walled["caption"]) == ("-2", "-4")


def test_an_mdp_file_and_a_policy_as_data():
    Path("sub").mkdir()
    Path("sub/two.mdp").write_text("state action next probability reward\nhome stay end 1 2\nhome go end 1 6\n")
    run = '[run.a]\nworld = "two.mdp"\nmethod = "policy-evaluation"\npolicy = { "h*" = { stay = 0.25, go = 0.75 } }\n'
    Path("sub/mine.toml").write_text(
        run + steps('steps = 5\ncursor = "home"\nsay = "{a.v home} {a.q home go} {a.action}"')
    )
    assert perform(open_lesson("sub/mine.toml"))["steps"][0]["caption"] == "5 6 go"


def test_states_with_blanks_in_their_names():
    trip = '[run.a]\nrecorded = [["at home", 1, "at Home", 2]]\nvalues = { "at Home" = 5 }\nalpha = 1\ngamma = 0.5\n'
    assert captions(trip + steps('episode = 1\nsay = "{a.v at home}; {a.errors}; {a.error_sums}"')) == [
        "3.5; 3.5, -3; 2, -3"
    ]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("{a.greedy_steps} = 3", True),
        ("2 < {a.greedy_steps} <= 3", True),
        ("2 < {a.greedy_steps} < 3", False),
        ("{a.action 0,0} = right", True),
        ("{a.action 0,0} != right", False),
        ("{a.action 0,0} < 3", False),
        ("{a.fitted 0,0} = 0", False),
    ],
)
def test_a_false_claim_is_refused(claim, holds):
    lesson = written(f'{OWN}claims = ["{claim}"]')
    if holds:
        assert len(perform(lesson)["steps"]) == 1
    else:
        with pytest.raises(InputError, match=r"mine.toml: step 1: (the claim|\{a.fitted)"):
            perform(lesson)


def test_sampled_figures_whose_intervals_meet_are_not_ranked():
    compare = (
        '[compare.c]\nworld = "cliff"\nmethods = ["sarsa:alpha=0.5", "sarsa:alpha=0.51"]\nepisodes = 20\nruns = 5\n'
    )
    for relation in "<>":
        claim = f'claims = ["{{c.mean alpha=0.5}} {relation} {{c.mean alpha=0.51}}"]\nsay = "So."'
        with pytest.raises(InputError, match="is not so"):
            captions(compare + steps(claim))


@pytest.mark.parametrize(
    "table",
    [
        '[run.a]\nworld = "trap.py"',
        '[run.a]\nworld = "trap.py:Env"',
        '[run.a]\nworld = "trap:Env-v0"',
        '[run.a]\nworld = "cliff"\nmethod = "trap.py"',
        '[run.a]\nworld = "cliff"\nmethod = "td0"\npolicy = "trap.py"',
        '[compare.a]\nworld = "cliff"\nmethods = ["trap.py"]',
        '[compare.a]\nworld = "cliff"\nmethods = ["sarsa:method=trap.py"]',
        '[compare.a]\nworld = "cliff"\nsweep = { method = ["trap.py"] }',
        '[run.a]\nworld = "cliff"\n[[step]]\nsay = "x"\nset = { method = "trap.py" }',
        '[compare.a]\nworld = "cliff"\nepisodes = 1\nruns = 1\n[[step]]\nsay = "{a.mean trap.py}"',
    ],
)
def test_a_lesson_runs_no_code(table, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("trap.py").write_text("open('ran', 'w').close()\ndef update(Q): pass\n")
    with pytest.raises(InputError):
        captions(f'{table}\n[[step]]\nsay = "x"')
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{a.greedy_steps}", "{a.__class__}", "step 1: unknown figure"),
        ("{a.greedy_steps}", "{b.steps}", "does not show"),
        ('map = """\nS..G\n"""', 'world = "os:system"', "built-in worlds and map files only"),
        ('map = """\nS..G\n"""', 'recorded = [["A"]]', "states and rewards in turn"),
        ("alpha = 1", "alpah = 1", "run.a: unknown setting 'alpah'. Did you mean alpha"),
        ("alpha = 1", 'method = "td0"\npolicy = { "0,0" = "right" }', "(0,1) has no action"),
        ("alpha = 1", 'method = "td0"\npolicy = { "9,*" = "right" }', "matches no state"),
        ("alpha = 1", 'method = "td0"\npolicy = { "*" = { right = 0.5 } }', "add up to 0.5"),
        ("episode = 50", "episode = fifty", "line 9"),
        ("episode = 50", "overlay = 3", "overlay must be"),
        ("episode = 50", "cursor = 4", "unknown state '4'"),
        ("episode = 50", "set = { alpha = 2 }", "step 1: alpha must be"),
        ("episode = 50", 'edit = { "1,0" = "#" }', "off the map"),
        ("episode = 50", 'edit = { "0,0" = "#" }', "needs a start"),
        ("episode = 50", 'edit = { "0,1" = "##" }', "unknown cell"),
        ("episode = 50", 'claims = ["{a.steps}<3"]', "with blanks around"),
        ("episode = 50", 'guess = "{a.steps}"', "in the step's answer"),
        ("episode = 50", 'show = ["a", "a"]', "one or two runs"),
        ("[[step]]", "[step]", "step must be a list"),
    ],
)
def test_a_faulty_lesson_is_refused_with_its_place(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        written(OWN.replace(old, new))


@pytest.mark.parametrize("name", ["x" * 300, "x" * 300 + ".toml", "", "a\0b", "."])
def test_a_name_that_is_no_lesson(name):
    with pytest.raises(InputError):
        open_lesson(name)


def test_a_cursor_in_quotes_is_a_name_and_otherwise_a_number():
    lesson = written(
        '[run.a]\nrecorded = [["1", 0, "0", 0]]\n' + steps('say = "x"\ncursor = 1', 'say = "x"\ncursor = "1"')
    )
    assert [step.cursor for step in lesson.steps] == [1, 0]
