import io
import json
import pickle
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdtui
from tdtui import InputError
from tdtui.api import new_run
from tdtui.runs.storage.exports import export_history, export_table
from tdtui.runs.storage.tables import read_policy, table_from
from tdtui.worlds.lookup import open_world

LAKE = open_world("lake")
TABLE = np.random.default_rng(0).normal(size=(16, 4)).round(3)
TABLE[0] = [0, 1, 2, 3]

BEST = tdtui.solve(LAKE, 0.9)
LIVE = np.flatnonzero(~LAKE.terminal).tolist()
ROWS = TABLE.tolist()


def read_table(source, world):
    return table_from(source, world).q(world, 0.9)


def written(separator=",", header=None, index=None, table=TABLE):
    rows = [
        ([] if index is None else [str(index[state])]) + [repr(value) for value in row]
        for state, row in enumerate(table.tolist())
    ]
    return "\n".join(separator.join(row) for row in ([header] if header else []) + rows) + "\n"


def savetxt(**options):
    file = io.StringIO()
    np.savetxt(file, TABLE, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        savetxt(),
        savetxt(delimiter=",", header="left,down,right,up"),
        written(),
        written(header=list("0123")),
        written(header=["", *"0123"], index=range(16)),
        written(index=range(16)),
        written(index=range(1, 17)),
        written(header=["state", *LAKE.actions], index=[f"s{state}" for state in range(16)]),
        written(header=["state", *LAKE.actions], index=range(15, -1, -1), table=TABLE[::-1]),
        written(header=list(LAKE.actions[::-1]), table=TABLE[:, ::-1]),
        written(header=["state", *LAKE.actions, "note"], index=range(16), table=np.hstack([TABLE, TABLE[:, :1]])),
        written(header=["", "0.0", "1.0", "2.0", "3.0"], index=range(16)),
        written("\t"),
        written(";", ["", *"abcd"], range(16)).replace(".", ","),
        "\ufeff" + written().replace("\n", "\r\n") + ",,,\r\n",
        "sep=;\nMy table;;;\n" + written(";"),
        written().replace("\n", ",\n").replace("-", "−"),
        json.dumps(ROWS),
        json.dumps({"q": ROWS, "v": [0] * 16, "world": "lake"}),
        json.dumps(dict(enumerate(ROWS)), indent=2),
        json.dumps({str(divmod(s, 4)): dict(zip(LAKE.actions, ROWS[s], strict=True)) for s in range(16)}),
        json.dumps({f"{s},{a}": ROWS[s][a] for s in range(16) for a in range(4)}),
        json.dumps({str((divmod(s, 4), LAKE.actions[a])): ROWS[s][a] for s in range(16) for a in range(4)}),
        str(TABLE),
        repr(TABLE),
        str(defaultdict(lambda: 0, {np.int64(s): TABLE[s] for s in range(16)})),
        "state,action,value\n" + "".join(f"{s},{a},{ROWS[s][a]}\n" for a in range(4) for s in range(16)),
    ],
    ids=lambda text: text[:24],
)
def test_a_table_reads_the_same_however_it_was_written(text):
    Path("q.csv").write_bytes(text.encode())
    assert read_table("q.csv", LAKE) == pytest.approx(TABLE)


@pytest.mark.parametrize("shape", [(16, 4), (4, 4, 4)])
def test_npy(shape):
    np.save("q.npy", TABLE.reshape(shape).astype(np.float32))
    assert read_table("q.npy", LAKE) == pytest.approx(TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (written(table=TABLE[1:]), r"shape is \(15, 4\), but lake needs \(16, 4\)"),
        (written(table=TABLE[::-1].T), "transposed"),
        (written(index=range(16), table=TABLE[:, :3]), r"shape is \(16, 3\)"),
        (written(header=list("0123"), table=TABLE[1:]), r"shape is \(15, 4\)"),
        (written().replace(repr(float(TABLE[2, 1])), "nan"), "line 3, column 2: the value is NaN"),
        (written().replace(repr(float(TABLE[2, 1])), ""), "line 3, column 2: the cell is empty"),
        (written().replace(repr(float(TABLE[2, 1])), "#REF!"), "line 3, column 2: '#REF!' is not a number"),
        ("", "no rows"),
        ("state,action\n0,lfet\n1,up\n2,up\n", "has 'lfet', which is no action"),
        (written().replace(repr(float(TABLE[2, 1])), "inf"), "state 2, action 1 is inf"),
        (json.dumps({16: ROWS[0]}), "the key 16 is not a state of lake"),
        (json.dumps({3: {"jump": 1}}), "the key jump is not an action"),
        (json.dumps({3: [1, 2, 3]}), "the entry for 3 .* must be 4 numbers"),
        (json.dumps(ROWS)[:-9], "cut short"),
        (str(np.zeros((500, 6))), "left out"),
        (json.dumps(["left", "jump", *["up"] * 14]), r"state \(0,1\) has 'jump', which is no action"),
        ("[__import__('os').getcwd(), 1]", "neither JSON nor"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_is_wrong_is_named(text, message):
    Path("q.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table("q.csv", LAKE)


def test_nan_in_an_array_is_named():
    with pytest.raises(InputError, match="state 2, action 1 is NaN"):
        tdtui.score("lake", np.where(TABLE[2, 1] == TABLE, np.nan, TABLE))


def test_pickles_are_never_opened():
    Path("q.pkl").write_bytes(pickle.dumps(TABLE))
    np.save("q.npy", {0: 1})
    for name in ("q.pkl", "q.npy"):
        with pytest.raises(InputError, match=r"pickle.*numpy\.save"):
            read_table(name, LAKE)


@pytest.mark.parametrize("world", ["taxi", "windy", "max-bias", "Blackjack-v1", "robot", "gambler"])
def test_exports_read_back_exactly(world):
    run = tdtui.train(world, episodes=50)
    export_table("q.csv", run)
    export_history("episodes.csv", run)
    assert (read_table("q.csv", run.world) == run.q).all()
    assert (np.loadtxt("episodes.csv", delimiter=",", skiprows=1)[:, 1] == run.returns).all()


def test_training_goes_on_from_a_table():
    assert tdtui.train("taxi", q_table=tdtui.solve("taxi").q, episodes=1).greedy_return == pytest.approx(7.93)


def test_what_a_defaultdict_lacks_is_what_it_would_give():
    by_state, by_pair = defaultdict(lambda: np.ones(4)), defaultdict(float)
    by_state[0, 1] = TABLE[1]
    by_pair[(0, 1), 2] = 5.0
    table = table_from(by_state, LAKE)
    assert table.values[:2].tolist() == [[1] * 4, ROWS[1]] and "40 values not given" in table.note
    assert np.argwhere(table_from(by_pair, LAKE).values).tolist() == [[1, 2]]
    assert (len(by_state), len(by_pair)) == (1, 1)


def test_a_dict_made_on_gymnasiums_blackjack_scores_exactly():
    sums, cards = range(4, 22), range(1, 11)
    table = {(s, c, ace): [s >= 20, s < 20] for s in sums for c in cards for ace in (False, True)}
    assert tdtui.score("blackjack", table).greedy_return == pytest.approx(-0.350111, abs=1e-6)
    assert tdtui.score("blackjack", {str(key): row for key, row in table.items()}).greedy_return < -0.35


def test_named_states_take_only_their_own_actions():
    table = {"high": {"search": 25.4, "wait": 23.9}, "low": {"recharge": 22.9, "wait": 21.6, "search": 20}}
    scored = tdtui.score("robot", table)
    assert (scored.best_gamma, scored.optimal_actions, scored.note) == (0.9, 1, "")


ARROWS = np.where(LAKE.terminal, "H", np.array(list("←↓→↑"))[BEST.policy]).reshape(4, 4)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BEST.policy.tolist()),
        json.dumps({state: LAKE.actions[BEST.policy[state]] for state in LIVE}),
        "\n".join(map(str, BEST.policy)),
        ",".join(map(str, BEST.policy * 1.0)),
        str(BEST.policy),
        str(BEST.policy.reshape(4, 4)),
        "\n".join(" ".join(row) for row in ARROWS),
        "action\n" + "\n".join(LAKE.actions[action][0].upper() for action in BEST.policy),
        "state,action\n" + "".join(f"{state},{action}\n" for state, action in enumerate(BEST.policy)),
        "state,action\n" + "".join(f"{state},{LAKE.actions[BEST.policy[state]]}\n" for state in LIVE),
        "action;note;state\n" + "".join(f"{LAKE.actions[BEST.policy[state]]};ok;{state}\n" for state in LIVE),
        ",0\n" + "".join(f"{state},{action}\n" for state, action in enumerate(BEST.policy)),
    ],
    ids=lambda text: text[:24],
)
def test_a_policy_reads_the_same_however_it_was_written(text):
    Path("policy.txt").write_bytes(text.encode())
    assert table_from("policy.txt", LAKE).kind == "actions"
    assert read_policy("policy.txt", LAKE)[LIVE].tolist() == np.eye(4)[BEST.policy][LIVE].tolist()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BEST.v.tolist()),
        json.dumps({str(divmod(state, 4)): BEST.v[state] for state in LIVE}),
        "\n".join(map(str, BEST.v)),
        "\n".join(",".join(map(str, row)) for row in BEST.v.reshape(4, 4)),
        "state,value\n" + "".join(f"{state},{BEST.v[state]}\n" for state in reversed(range(16))),
    ],
    ids=lambda text: text[:24],
)
def test_state_values_read_the_same_however_they_were_written(text):
    Path("v.txt").write_text(text)
    table = table_from("v.txt", LAKE)
    assert (table.kind, table.note) == ("v", "Read as state values.")
    assert table.values[:, 0].tolist() == BEST.v.tolist()


def test_whole_values_are_not_taken_for_actions():
    walk = open_world("random-walk")
    assert table_from(tdtui.solve(walk).v.round(), walk).kind == "v"
    assert table_from([0, 1, 1, 1, 1, 1, 0], walk).kind == "actions"
    assert table_from([0, 1, 1, 1, 1, 1, 0], walk, "v").kind == "v"


@pytest.mark.parametrize("method", ["td0", "value-iteration"])
@pytest.mark.parametrize("world", ["random-walk", "robot"])
def test_a_table_of_state_values_reads_back_and_starts_a_run(world, method):
    run = tdtui.train(world, method, episodes=5)
    export_table("v.csv", run)
    run.save("run.npz")
    for name in ("v.csv", "run.npz"):
        assert new_run(world, {"method": method}, q_table=name).v.tolist() == run.v.tolist()


def test_chances_typed_as_thirds_are_made_to_add_up():
    chances = read_policy({state: [0.33, 0.33, 0.33, 0] for state in LIVE}, LAKE)
    assert chances[0] == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("world", "policy", "message"),
    [
        ("lake", [[0.25] * 4] * 3 + [[0.25, 0.25, 0.25, 0.15]] + [[0.25] * 4] * 12, r"\(0,3\) add up to 0.9,"),
        ("lake", [[0.3, 0.3, 0.3, 0]] * 16, "add up to 0.9,"),
        ("lake", {0: "down"}, r"reaches state \(0,1\), and gives no action"),
        ("lake", BEST.v, "holds state values"),
        ("robot", {"high": "recharge", "low": "wait"}, "high does not allow the action recharge"),
    ],
)
def test_what_is_wrong_with_a_policy_is_named(world, policy, message):
    with pytest.raises(InputError, match=message):
        read_policy(policy, open_world(world))


PIECES = [
    *'0123-.,;\t\n "#[]{}():',
    "\n1,2,3,4" * 8,
    "\n1" * 8,
    "left",
    "state",
    "action",
    "value",
    "nan",
    "-inf",
    "null",
]
KEYS = st.sampled_from(["0", "5", "(1, 2)", "1,2,3", "q", "v", "policy", "left", "", "9" * 30, 3, (0, 1), None])
LEAVES = st.one_of(st.none(), st.floats(), st.integers(), KEYS)
OBJECTS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.dictionaries(KEYS, inner, max_size=3), st.lists(inner, max_size=4), inner.map(lambda item: [item] * 16)
    ),
    max_leaves=6,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.one_of(st.binary(), st.lists(st.sampled_from(PIECES), max_size=12).map("".join).map(str.encode), OBJECTS))
def test_anything_is_read_or_refused_with_a_message(thing):
    Path("any").write_bytes(thing if isinstance(thing, bytes) else repr(thing).encode())
    for source in ["any"] if isinstance(thing, bytes | str) else ["any", thing]:
        with suppress(InputError):
            assert not np.isnan(read_table(source, LAKE)).any()
        with suppress(InputError):
            assert read_policy(source, LAKE).sum(1) == pytest.approx(1)


def test_states_with_numbers_for_names_go_by_name():
    Path("a.mdp").write_text("1 go 0 1 1\n1 quit 2 1 5\n0 go 2 1 9\n0 quit 2 1 0\nend = 2")
    Path("named.csv").write_text("state,go,quit\n0,9,0\n1,10,5\n2,0,0")
    export_table("own.csv", tdtui.train("a.mdp", q_table="named.csv", episodes=1, alpha=1e-9))
    for table in ("named.csv", "own.csv", {0: [9, 0], 1: [10, 5]}):
        assert tdtui.score("a.mdp", table, gamma=1).largest_error == pytest.approx(0, abs=1e-6)
    Path("b.mdp").write_text("1 go 2 1 1\nend = 2")
    with pytest.raises(InputError, match="named like 1"):
        tdtui.score("b.mdp", {0: [1], 1: [2]})
