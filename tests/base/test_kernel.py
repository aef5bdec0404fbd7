import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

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
