import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.runs.storage.tables import export_history, export_table, read_table
from tdtui.worlds.lookup import open_world

LAKE = open_world("lake")
TABLE = np.random.default_rng(0).normal(size=(16, 4)).round(3)
TABLE[0] = [0, 1, 2, 3]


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


@pytest.mark.parametrize("world", ["taxi", "windy", "max-bias", "Blackjack-v1"])
def test_exports_read_back_exactly(world):
    run = tdtui.train(world, episodes=50)
    export_table("q.csv", run)
    export_history("episodes.csv", run)
    assert (read_table("q.csv", run.world) == run.q).all()
    assert (np.loadtxt("episodes.csv", delimiter=",", skiprows=1)[:, 1] == run.returns).all()


def test_training_goes_on_from_a_table():
    assert tdtui.train("taxi", q_table=tdtui.solve("taxi").q, episodes=1).greedy_return == pytest.approx(7.93)
