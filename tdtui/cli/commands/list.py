"""tdtui list"""

from argparse import Namespace
from typing import Any

from tdtui.cli.headless import Output
from tdtui.learning.methods import METHODS
from tdtui.worlds.catalog import WORLDS


def run(_arguments: Namespace) -> Output:
    def result() -> dict[str, Any]:
        return {
            "worlds": [{"name": each.name, "title": each.title, "summary": each.summary} for each in WORLDS.values()],
            "methods": [{"name": each.name, "kind": each.kind, "summary": each.summary} for each in METHODS.values()],
        }

    return result, lambda _: of_registries()


def of_registries() -> str:
    lines = ["Worlds", *(f"  {each.name:<19}{each.summary}" for each in WORLDS.values())]
    lines.append("  ...or a map file, or a Gymnasium id with discrete states and actions")
    for kind in ("control", "prediction", "planning"):
        lines += ["", f"Methods for {kind}, with their sections in Sutton and Barto"]
        lines += [f"  {each.name:<19}{each.summary} ({each.section})" for each in METHODS.values() if each.kind == kind]
    return "\n".join(lines)
