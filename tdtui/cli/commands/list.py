"""List the built-in worlds and methods."""

from argparse import ArgumentParser, Namespace
from typing import Any

from tdtui.cli import flags
from tdtui.cli.output import Output, entries

EXAMPLES = ("tdtui list",)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_output(parser)


def run(_arguments: Namespace) -> Output:
    from tdtui.learning.methods import METHODS
    from tdtui.worlds.catalog import WORLDS

    def result() -> dict[str, Any]:
        return {
            "worlds": [{"name": each.name, "title": each.title, "summary": each.summary} for each in WORLDS.values()],
            "methods": [{"name": each.name, "kind": each.kind, "summary": each.summary} for each in METHODS.values()],
        }

    return Output(result, lambda _: of_registries())


def of_registries() -> str:
    from tdtui.learning.methods import METHODS
    from tdtui.worlds.catalog import WORLDS

    lines = ["Worlds", *entries({each.name: each.summary for each in WORLDS.values()})]
    lines.append("  ...or a map, an MDP file, a Gymnasium id, or FILE.py with an environment in it")
    for kind in ("control", "prediction", "planning"):
        lines += ["", f"Methods for {kind}, with their sections in Sutton and Barto"]
        lines += entries(
            {each.name: f"{each.summary} ({each.section})" for each in METHODS.values() if each.kind == kind}
        )
        if kind == "control":
            lines.append("  ...or FILE.py with a rule of your own")
    return "\n".join(lines)
