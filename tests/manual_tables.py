"""The manual's tables of methods and settings, from their declarations. `python -m tests.manual_tables` renews them."""

import re
from pathlib import Path

from tdtui.base.option import shown
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS, Settings

PAGE = Path(__file__).parents[1] / "tdtui" / "manual" / "methods.md"
FIXED = ("explore", "ties", "n", "lambda", "traces", "planning", "visits", "average", "policy", "tolerance", "seed")


def methods(kind):
    for each in METHODS.values():
        if each.kind == kind:
            equation = each.equation.format(n="n", rho="", Q1="Q1", Q2="Q2").replace("⇐", "←").replace("|", "\\|")
            yield f"| `{each.name}` ({each.section}) | {equation} |"


def settings():
    for option in OPTIONS.values():
        allowed = "a switch" if option.kind is bool else option.allowed
        meaning = (
            option.help if option.help.startswith(("alpha", "epsilon")) else option.help[0].upper() + option.help[1:]
        )
        if option.name in FIXED:
            meaning += f" ({shown(Settings()[option.name])})"
        allowed = allowed.removeprefix("a whole number ").removeprefix("from ").replace(f"{2**63 - 1:,}", "2^63 - 1")
        allowed = re.sub(r"1((,000){2,})", lambda zeros: f"1e{zeros[1].count('0')}", allowed)
        yield f"| `{option.flag[2:]}` | {meaning} | {allowed} |"


def renewed(text):
    tables = {kind.capitalize(): methods(kind) for kind in ("control", "prediction", "planning")} | {
        "Setting": settings()
    }
    for heading, rows in tables.items():
        body = "\n".join(rows)
        text, count = re.subn(
            rf"(?m)^(\| {heading} \|.*\n\| -.*\n)(\|.*\n)*", lambda old, new=body: f"{old[1]}{new}\n", text
        )
        assert count == 1
    return text


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
