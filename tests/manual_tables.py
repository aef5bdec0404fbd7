"""The manual's equations, from the methods' own entries. `python -m tests.manual_tables` renews them."""

import re
from pathlib import Path

from tdtui.learning.methods import METHODS

PAGE = Path(__file__).parents[1] / "tdtui" / "manual" / "methods.md"


def renewed(text):
    for each in METHODS.values():
        equation = each.equation.format(n="n", rho="", Q1="Q1", Q2="Q2").replace("⇐", "←").replace("|", "\\|")
        row = f"| `{each.name}` ({each.section}) | {equation} |"
        text, count = re.subn(rf"(?m)^\| `{each.name}`.*", lambda _, row=row: row, text)
        assert count == 1, f"{each.name} needs a row in {PAGE.name}"
    return text


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
