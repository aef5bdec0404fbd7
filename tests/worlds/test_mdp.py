from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdtui
from tdtui import InputError
from tdtui.worlds import mdpfile
from tdtui.worlds.dynamics import fault
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mdp import mdp

ROWS = """\
high search high 0.8 3
high search low 0.2 3
high wait high 1 1
low search low 0.6 3
low search high 0.4 -3
low wait low 1 1
low recharge high 1 0
"""
HEADER = "state action next probability reward\n"
ROBOT = f"gamma = 0.9\nstart = high\n\n{HEADER}{ROWS}"
SHEET = (HEADER + ROWS).replace(" ", ",")


def opened(text, name="a.mdp", **settings):
    Path(name).write_bytes(text.encode())
    return open_world(name, settings=settings)


def contents(world):
    tables = world.tables
    arrays = (tables.first, tables.next_state, tables.probability, tables.reward, tables.terminal, tables.allowed)
    return world.state_names, world.actions, world.gamma, [each.tolist() for each in (*arrays, tables.start)]


def columns(order):
    return "\n".join(" ".join(line.split()[at] for at in order) for line in (HEADER + ROWS).splitlines())


@pytest.mark.parametrize(
    "text",
    [
        ROBOT,
        "\ufeff" + ROBOT.replace("\n", "\r\n"),
        ROBOT.replace("\n", "\r"),
        ROBOT.replace(HEADER, ""),
        ROBOT.replace(" =", ":").replace("\n", "  \n\n  "),
        ROBOT.replace("0.8", "4/5").replace("0.2", "20%").replace("-3", "−3").replace("0.6", "0,6"),
        ROBOT.replace(HEADER, "State Action Next state Prob Reward\n"),
        ROBOT.replace("wait high 1 1", "wait high 1 1  # cans come to it\n# and when it is low:"),
        ROBOT.replace("start = high", "START = High"),
        HEADER + ROWS + "gamma = 9/10",
        "gamma = 0.9\n" + columns([4, 2, 0, 3, 1]),
        "gamma = 0.9\n" + (HEADER + ROWS).replace(" ", "\t").replace("low\t", "low\t\t"),
        "gamma,0.9,,,\nstart,high,,,\n,,,,\n" + SHEET + ",,,,\n",
        "gamma = 0.9,,,,\nThe recycling robot,,,,\n" + SHEET.replace(",", ", "),
        "sep=;\ngamma;0,9;;;\n" + SHEET.replace(",", ";").replace(".", ","),
        "gamma,0.9\n" + "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in SHEET.split()),
        "gamma,0.9\n" + SHEET.replace("\n", ",note\n", 1).replace("3\n", "3,cans\n"),
        "gamma = 0.9\n|s|a|s'|p|r|\n|-|-|-|-|-|\n"
        + "".join(f"| {line.replace(' ', ' | ')} |\n" for line in ROWS.splitlines()),
    ],
    ids=range(18),
)
def test_an_mdp_reads_the_same_however_it_was_written(text):
    assert contents(opened(text, "robot.txt")) == contents(open_world("robot"))


def test_states_are_numbered_as_they_appear_and_then_the_terminal_ones():
    world = opened(
        "end = lost, dead end\nstart = b a\nstate,next,p,reward\nb,a,1/2,1\nb,end,1/2,2\na,dead end,.5,4\na,lost,.5,0"
    )
    assert (world.state_names, world.actions) == (("b", "a", "lost", "dead end", "end"), ("go on",))
    assert world.terminal.tolist() == [False, False, True, True, True]
    assert tdtui.solve(world, gamma=1).v.tolist() == [2.5, 2, 0, 0, 0]
    assert world.tables.start.tolist() == [0.5, 0.5, 0, 0, 0]


def test_states_may_be_called_start_and_end_or_hold_commas():
    world = opened("start go (0,1) 1 5\n(0,1) go end 1 2\nend stay end 1 0")
    assert (world.state_names, world.note) == (("start", "(0,1)", "end"), "")
    assert tdtui.solve(world, gamma=1).v.tolist() == [7, 2, 0]


def test_set_replaces_a_setting():
    world = opened(ROBOT, gamma=0.5, end="low")
    assert (world.gamma, world.terminal.tolist()) == (0.5, [False, True])
    assert open_world("robot", settings={"start": "low"}).tables.starts.tolist() == [1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2", "0.3", r"line 5 \(state high, action search\): the probabilities add up to 1.1, not 1"),
        ("recharge high", "recharge hihg", "line 11: the state 'hihg' has no rows. Did you mean high"),
        ("low wait", "LOW wait", "line 10: no row leads to 'LOW'. Did you mean 'low'"),
        ("wait low 1 1", "wait low 1", "line 10: this row has 4 values, where 5 belong"),
        ("0.6 3", "0.6 three", "line 8: the reward 'three' is not a number"),
        ("0.6 3", "0.6 nan", "line 8 .* a reward is a number"),
        ("0.6 3", "0.6 1e12", "line 8 .* a reward is a number within"),
        ("0.8", "-0.8", "line 5 .* a probability is from 0 to 1"),
        ("0.8", "1/0", "line 5: .* divides by zero"),
        ("gamma", "gama", "line 1: unknown setting 'gama'. Did you mean gamma"),
        ("0.9", "1.5", "line 1: gamma must be from 0 to 1"),
        ("= high", "= hi", "line 2: there is no state 'hi'"),
        ("start", "end", "the start, 'high', is terminal"),
        (" reward", " cost", "line 4: there is no reward column"),
        (ROWS, "", "no outcomes"),
    ],
)
def test_errors_name_the_line_and_the_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        opened(ROBOT.replace(old, new))


def test_a_state_that_is_misspelt_where_it_is_listed_is_pointed_out():
    assert "No row leads to lwo" in opened(ROBOT.replace("low wait", "lwo wait")).note


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(mdpfile, "MAX_LINES", 5)
    with pytest.raises(InputError, match="limit of 5 lines"):
        opened(ROBOT)


PIECES = [
    *'ab1 \t,;|"#=/-\n\n\0é',
    "0.5",
    "end",
    "start",
    "gamma",
    HEADER,
    "a x b 1 1\n",
    "b x a .5 0\n",
    "b,y,end,1,2\n",
]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(["", HEADER, SHEET, ROBOT]), st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join))
)
def test_every_input_gives_a_world_or_a_clear_error(head, text):
    try:
        world = mdpfile.parse_mdp(head + text, "fuzz")
    except InputError:
        return
    assert fault(world.tables, world.n_states, world.n_actions) == ""
    assert all(name.isprintable() for name in (*world.state_names, *world.actions))


FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
PAYS = np.array([[0, 0], [0, 1], [4, 2]])


@pytest.mark.parametrize("rewards", [PAYS, PAYS.tolist(), PAYS.T[:, :, None] * np.ones(3)])
def test_arrays_as_pymdptoolbox_has_them(rewards):
    assert tdtui.solve(mdp(FOREST, rewards), gamma=0.9).v == pytest.approx([26.244, 29.484, 33.484])


def test_a_state_that_arrays_never_leave_ends_the_episode():
    world = mdp([[[0, 1], [0, 1]]], [3, 0])
    assert (world.terminal.tolist(), tdtui.solve(world, gamma=1).optimal_return) == ([False, True], 3)


def test_gymnasium_s_table_gives_gymnasium_s_world():
    taxi = gymnasium.make("Taxi-v4").unwrapped
    assert tdtui.solve(mdp(taxi.P, start=taxi.initial_state_distrib), gamma=0.99).start_value == pytest.approx(6.327464)


def test_a_table_may_name_its_states_and_end_in_one_that_is_still_in_use():
    world = mdp({"in": {"stay": [(2 / 3, "in", 4, False), (1 / 3, "in", 4, True)], "quit": [(1, "out", 10, True)]}})
    assert (world.state_names, world.actions, world.terminal.tolist()) == (
        ("in", "out"),
        ("stay", "quit"),
        [False, True],
    )
    assert tdtui.solve(world, gamma=1).q[0] == pytest.approx([12, 10])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FOREST.transpose(1, 0, 2), PAYS), r"shape \(3, 2, 3\).*transpose"),
        ((FOREST, PAYS.T), r"R has shape \(2, 3\)"),
        ((FOREST * 0.9, PAYS), "action 0 in state 0: the probabilities add up to 0.9"),
        ((FOREST * np.nan, PAYS), "a probability is from 0 to 1"),
        ((FOREST,), "give R too"),
        ((FOREST, PAYS, 3), "start must be a state"),
        (({0: {0: [(1, 7, 0, False)]}},), r"P\[0\]\[0\]: 7 is not one of its states"),
        (({0: {0: (1, 0, 0, False)}},), r"P\[0\]\[0\] must be a list of \(probability"),
        (({0: {0: [(0.5, 0, 0, False)]}},), r"P\[0\]\[0\]: the probabilities add up to 0.5"),
        (({},), "no outcomes"),
    ],
)
def test_tables_and_arrays_that_cannot_be_right(arguments, message):
    with pytest.raises(InputError, match=message):
        mdp(*arguments)


@pytest.mark.parametrize("end", ["1", "-1"])
def test_labelled_rows_with_the_probability_last(end):
    rows = "transition 0 0 0 2 0.5\ntransition 0 0 1 4 0.5\ntransition 1 0 1 0 1.0"
    Path("a.txt").write_text(
        f"numStates 2\nnumActions 1\nstart 0\nend {end}\n{rows}\nmdptype episodic\ndiscount  0.5\n"
    )
    world = open_world("a.txt")
    assert "last column as the probability" in world.note
    assert tdtui.solve(world).start_value == pytest.approx(3 / (1 - 0.5 * 0.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [("state,action,next,cost\na,x,a,1", "no reward column. Head one"), ("s0 go s1 1.0\ns1 go s0 1.0", "in a header")],
)
def test_a_missing_column_is_named_with_the_fix(text, message):
    Path("a.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        open_world("a.txt")
