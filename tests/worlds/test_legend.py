import re
import shlex

import pytest

import tdtui
from tdtui import InputError
from tdtui.worlds.grid import grid_world
from tdtui.worlds.mapfile import parse_map

DIGITS = "1 1 1 1 1\n1 2 0 0 1\n1 1 1 0 1\n1 3 0 0 1\n1 1 1 1 1"
PACMAN = "%%%%%%\n%   P%\n% %% %\n%.%  %\n%%%%%%"
LIST = "maze = [[0, 1, 0],\n        [0, 1, 0],\n        [0, 0, 0]]"


def optimum(grid):
    return tdtui.solve(grid_world(grid, "maze"), gamma=1).optimal_return


@pytest.mark.parametrize(
    ("text", "best", "note"),
    [
        ("S..# \n #..G\n", -5, ""),
        ("## G\n   #\nS###\n", -5, ""),
        ("#####\n#S..#\n###.#\n#F..#\n#####", -6, "Read F as the goal."),
        ("######\n#A   #\n#### #\n#B   #\n######", -8, "Read A as the start, B as the goal."),
        ("5 7\n#######\n#S#   #\n# # # #\n#   #E#\n#######", -10, "as the map's size. Read E as the goal."),
        ("2\n3\nS#G\n...", -4, "Read 2 by 3"),
        ("+--+--+--+\n|S    |G |\n+--+  +  +\n|        |\n+--+--+--+", -10, "Read + - | as wall."),
        ("S#G\nooo", -4, "Read o as floor."),
        ("XXXXX\nXSX G\nX   X\nXXXXX", -5, "Read X as wall."),
        ("█████\n█P█T█\n█   █\n█████".replace("T", "G"), -4, "P as the start"),
        ("#S###\n#\n### G", -5, "Filled the ends of short rows"),
        ("S..\n    .#.\n    ..G", -4, "Ignored the uneven blanks"),
        ("SFFF\nFHFH\nFFFH\nHFFG", -6, "add the line rules = lake"),
    ],
)
def test_what_has_one_sensible_reading_is_read_and_said(text, best, note):
    grid = parse_map(text)
    assert optimum(grid) == best
    assert note in grid.note and bool(note) == bool(grid.note)


@pytest.mark.parametrize(
    ("text", "settings", "best"),
    [
        (PACMAN, {"start": "P", "goal": "."}, -5),
        (DIGITS, {"wall": 1, "floor": 0, "start": 2, "goal": 3}, -6),
        (DIGITS.replace(" ", ""), {"wall": 1, "start": 2, "goal": 3}, -6),
        (DIGITS.replace(" ", ",").replace("1", "-1"), {"wall": -1, "floor": 0, "start": 2, "goal": 3}, -6),
        (LIST, {"wall": 1, "floor": 0, "start": "0,0", "goal": (0, 2)}, -6),
        (LIST + "\nwall = 1\nstart = (0, 0)\ngoal = (0, 2)", {}, -6),
        ("[[0. 1. 0.]\n [0. 0. 0.]]", {"wall": 1, "start": "0,0", "goal": "0,-1"}, -4),
        ("2 3\n0 1 0\n0 0 0", {"wall": 1, "start": "0,0", "goal": "0,2"}, -4),
        ("S...G", {"goal": "0,1"}, -1),
        ("wall = #\nhole = *\nS*G\n...", {}, -4),
    ],
)
def test_a_legend_says_the_rest(text, settings, best):
    assert optimum(parse_map(text, settings)) == best


@pytest.mark.parametrize(("text", "best"), [(DIGITS, -6), (PACMAN, -5), (LIST, -4), ("####\n#  #\n####", -1)])
def test_the_options_that_a_message_gives_do_open_it(text, best):
    with pytest.raises(InputError, match="--set") as refusal:
        parse_map(text)
    words = shlex.split(re.search("--set.*", str(refusal.value))[0])
    assert optimum(parse_map(text, dict(word.split("=") for word in words[1::2]))) == best


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (DIGITS, {}, "If 0 is the wall, add --set wall=0 --set floor=1"),
        ("S.F\n..F", {}, "--set floor=F or --set goal=F"),
        ("S#G", {"start": "0,1"}, "in a wall"),
        ("S.G", {"goal": "1,0"}, "off the map"),
        ("S.G", {"wall": "x", "hole": "x"}, "cannot be the hole as well"),
        ("3 3\nS.G\n...", {}, "line 1.*not the size of the map, which is 2 by 3"),
        ("S.G", {"slipp": 1}, "Did you mean slip"),
    ],
)
def test_what_is_unclear_is_refused(text, settings, message):
    with pytest.raises(InputError, match=message):
        parse_map(text, settings)


@pytest.mark.parametrize(
    "lines", ["start 0 0\nend 2 3\n{}", "Start: (0, 0)\nFinish: (2, 3)\n{}", "{}\nstart 0,0\ngoal 2 3"]
)
def test_named_coordinates_need_no_equals_sign(lines):
    assert parse_map(lines.format("....\n.##.\n....")).rows == ("S...", ".##.", "...G")


@pytest.mark.parametrize("lines", ["3 4\n0 0\n2 3\n{}", "(0,0)\n(2,3)\n{}", "{}\n0,0\n2,3"])
def test_bare_coordinates_get_the_options_that_read_them(lines):
    text = lines.format("....\n.##.\n....")
    with pytest.raises(InputError, match=r"add --set start=0,0 --set goal=2,3\. If the column comes first"):
        parse_map(text)
    assert parse_map(text, {"start": "0,0", "goal": "2,3"}).rows == ("S...", ".##.", "...G")
