"""Worlds from map and MDP files, the built-in ones among them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, decode, read_bytes, user_path
from tdtui.worlds import mapfile, mdpfile, mdprows
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.grid import grid_world
from tdtui.worlds.lines import text_lines
from tdtui.worlds.world import World

BUILT_IN = Path(__file__).with_name("maps")


def read_world(path: PathLike, name: str, settings: Mapping[str, Any], **facts: Any) -> World:
    """A file is an MDP if it ends in .mdp or has an MDP's rows, and is otherwise a map. `facts` are for a map."""
    text, file = decode(read_bytes(path, mdpfile.MAX_BYTES), path), user_path(path)
    try:
        if file.suffix.lower() == ".mdp" or mdprows.looks_like_one(text_lines(text[:20_000])):
            return mdpfile.parse_mdp(text, name, settings, file.stem)
        if len(text) > mapfile.MAX_BYTES:
            raise InputError(f"it is larger than the limit for a map, {mapfile.MAX_BYTES // 10**6} MB")
        grid = mapfile.parse_map(text, settings)
        return grid_world(grid, name, title=grid.name or file.stem, **facts)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


@cache
def map_world(name: str) -> World:
    return read_world(BUILT_IN / f"{name}.map", name, {}, defaults=name, task=WORLDS[name].task)
