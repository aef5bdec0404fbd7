import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdtui import InputError
from tdtui.worlds.dynamics import fault
from tdtui.worlds.grid import grid_world
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map

CLEAN = "step = -0.04\nslip = 0.2\nG = 1\nH = -1\n\n...G\n.#.H\nS...\n"
HEAD = CLEAN.partition("\n\n")[0] + "\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.lower(),
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\n\n    "),
        CLEAN.replace("\n", "  \n\t"),
        CLEAN.replace(" =", ":"),
        CLEAN.replace("-0.04", "−0,04").replace("0.2", "20%"),
        CLEAN.replace("...", "…"),
        "...G\n.#.H\nS...\n" + HEAD,
        HEAD + ". . . G\n. # . H\nS . . .",
        HEAD + "F  G\nF# H\nS  F",
        HEAD + 'desc=["FFFG", "F#FH", "SFFF"]',
        HEAD + "my_map = [\n    'FFFG',  # the top\n    'F#FH',\n    'SFFF',\n]",
        HEAD + '"FFFG",\n"F#FH",\n"SFFF"',
        HEAD + 'env = gym.make("FrozenLake-v1", desc=["FFFG", "F#FH", "SFFF"])',
        HEAD + "[['F','F','F','G'], ['F','#','F','H'], ['S','F','F','F']]",
        HEAD + 'MAP = """\n...G\n.#.H\nS...\n"""',
        HEAD + "desc=[“FFFG”, “F#FH”, “SFFF”]",
        HEAD + ".,.,.,G\n.,#,.,H\nS,.,.,.",
        HEAD + '".";".";".";"G"\n".";"#";".";"H"\n"S";".";".";"."',
        "step = -0.04,,,\nslip = 0.2,,,\nG = 1,,,\nH = -1,,,\n,,,\n,,,G\n,#,,H\nS,,,\n",
        "step;-0,04;;\nslip;0,2;;\nG;1;;\nH;-1;;\n;;;\n.;.;.;G\n.;#;.;H\nS;.;.;.\n;;;\n",
        "step\t-0.04\nslip\t0.2\nG\t1\nH\t-1\n\t\t\tG\n\t#\t\tH\nS\t\t\t\n",
        "step,-0.04\nslip,0.2\nG,1\nH,-1\n,\n...G,\n.#.H,\nS...,\n",
    ],
)
def test_a_map_reads_the_same_however_it_was_written(text):
    Path("a.map").write_bytes(text.encode())
    assert open_world("a.map").grid == parse_map(CLEAN)


def test_an_empty_spreadsheet_row_inside_a_map_is_floor():
    assert parse_map("S,,\n,,\n,,G").rows == ("S..", "...", "..G")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.X.\n..G", "line 2, column 2: 'X' is not a cell"),
        ("S . .\n. ? G", "line 2, column 3"),
        ("S,.,.\n.,?,G", "line 2, column 3"),
        ("S..\n....\n..G", "line 2, column 4: this row has 4 cells"),
        ("...G", "no start"),
        ("", "no map"),
        ("slip = 2\nSG", "line 1, column 8: slip must be from 0 to 1"),
        ("step = nan\nSG", "line 1, column 8"),
        ("step = 1,000\nSG", "line 1"),
        ("slipp = 0.1\nSG", "Did you mean slip"),
        ("wind = 1 2 3\nSG", "wind has 3 numbers, but the map has 2 columns"),
        ("moves = 5\nSG", "moves must be 4, 8 or 9"),
        ("G = 1\ng = 2\nSG", "already set on line 1"),
        ("S.\nstep = 1\n.G", "line 2, column 1: step is set in the middle"),
        ('["SF", "FG]', "never closed"),
        ('gym.make("FrozenLake-v1", desc=["SG"], is_slippery=True)', "is_slippery"),
        ("S" + "." * 250_000, "250,000 cells"),
        ("\n".join(["S" * 501] * 500), "250,000 cells"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_place_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_map(text)


def test_other_encodings_are_named():
    Path("a.map").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        open_world("a.map")


PIECES = [
    *"SSGHCFm..##\n\n\n ,;\t\"'[]()=:-01\0é",
    "step",
    "wind = ",
    "slip=0.5\n",
    "moves=8\n",
    "gusts=yes\n",
    "M=2 end\n",
    "name",
    "\r",
    "after=3\n",
    "exit=yes\n",
    "rules=lake\n",
    "bump=-2\n",
    "A=1 to 0,1\n",
    "wall=1\n",
    "start=0,0\n",
    "goal=",
    *"ABE%|+",
]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=25).map("".join)))
def test_every_input_gives_a_world_or_a_clear_error(text):
    try:
        grid = parse_map(text)
    except InputError as error:
        assert re.match(
            r"line |there is no map|(start|goal) = |A leads|the map after|the goal|wind has|.* cannot be", str(error)
        )
    else:
        world = grid_world(grid, "fuzz")
        assert fault(world.tables, world.n_states, world.n_actions) == ""
        assert parse_map(grid.text()) == grid
