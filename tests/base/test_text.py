import pytest

from tdtui.base.text import fitted, printable


@pytest.mark.parametrize(
    "text", ["cafe\u0301", "5\u00a0km\u202f!", "می\u200cخواهم", "क्\u200dष", "迷\u3000路", "👩\u200d🏫"]
)
def test_names_in_any_script_show_as_typed(text):
    assert printable(f"{text}\x1b") == f"{text}?"


@pytest.mark.parametrize("char", "\0\a\b\t\n\r\x0e\x1b\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066\udc9b")
def test_nothing_that_a_terminal_obeys_gets_through(char):
    assert printable(f"a{char}b") == "a?b"


def test_a_number_that_rounds_to_zero_has_no_minus():
    assert [fitted(value, 5) for value in (-1e-5, -0.001, -0.5)] == ["0.000", "-.001", "-.500"]
