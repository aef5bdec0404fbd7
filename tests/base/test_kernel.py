import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tdtui.base.hints import WIDEST, write_and_rank
from tdtui.base.kernel import Kernel

PROGRAM = """
import sys, numpy
from tdtui.base.kernel import Kernel
def amount(): return {}
def add(values): values[0] += amount()
Kernel(add, values := numpy.zeros(1))()
print(values[0], "numba" in sys.modules)
"""


def fill(values, first, last):
    for index in range(first, last):
        values[index] = 1


@pytest.mark.parametrize("span", [(0, 5), (-1, 2)])
def test_nothing_is_written_outside_an_array(span):
    whole = np.zeros(8)
    with pytest.raises(IndexError):
        Kernel(fill, whole[2:6], *span)()
    assert not whole[:2].any() and not whole[6:].any()


def rank(values, first, count, place, new, found):
    found[0], found[1] = write_and_rank(values, first, count, place, new)


@pytest.mark.parametrize("run", [rank, lambda *given: Kernel(rank, *given)()], ids=["plain", "compiled"])
def test_a_row_of_any_width_is_written_and_ranked(run):
    rng, found = np.random.default_rng(0), np.zeros(2)
    for count in np.arange(1, WIDEST + 1).repeat(20).tolist():
        values, place = rng.choice([-np.inf, -1, 0, 2], 20), int(rng.integers(20))
        right = np.where((np.arange(20) == place) & (2 <= place < 2 + count), 2, values)
        run(values, 2, count, place, 2.0, found)
        row = right[2 : 2 + count]
        assert (values == right).all() and list(found) == [row.max(), sum(2 ** np.flatnonzero(row == row.max()))]


@pytest.mark.parametrize(("first", "count"), [(-1, 2), (17, 4), (0, 0), (0, -3), (0, WIDEST + 1), (0, 21)])
def test_a_row_must_lie_inside_its_array(first, count):
    with pytest.raises(IndexError):
        Kernel(rank, np.zeros(20), first, count, 0, 1.0, np.zeros(2))()


def test_code_that_cannot_be_compiled_gets_a_short_message():
    def misspelt(values):
        values[0] = values.maxx

    with pytest.raises(
        TypeError, match=r"^numba cannot compile test_kernel.py, line \d+ \(Unknown attribute 'maxx'.*\)$"
    ):
        Kernel(misspelt, np.zeros(1))()


def test_the_cache_spares_numba_and_survives_damage_edits_and_being_unwritable():
    def start(amount=1, folder="cache"):
        command = [sys.executable, "-c", PROGRAM.format(amount)]
        return subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": folder}, text=True).strip()

    assert [start(), start()] == ["1.0 True", "1.0 False"]
    (cached,) = Path("cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:-99])
    assert [start(), start(), start(2)] == ["1.0 True", "1.0 False", "2.0 True"]
    assert start(folder=f"{cached}/below-a-file") == "1.0 True"
