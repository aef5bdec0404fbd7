"""A greedy episode as an animated GIF."""

from itertools import groupby

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, check_writable, replacing
from tdtui.base.text import counted, number
from tdtui.figures.layouts import grid_layout, layout_of
from tdtui.figures.overlays import overlay_of
from tdtui.figures.panels import Map
from tdtui.figures.run_panels import greedy_episode, how_it_went
from tdtui.figures.sheet import KINDS, Sheet, kind_of
from tdtui.runs.run import Run
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.world import World

MOST_FRAMES = 150


def can_film(world: World) -> bool:
    layout = layout_of(world)
    return world.can_open and (world.grid is not None or (layout is not None and not layout.by_action))


def check_plot(path: PathLike, world: World | None = None) -> None:
    """Refuses, before the work, a figure that could not be written. A .gif needs a world to play in."""
    if kind_of(path, KINDS if world is None else [*KINDS, "gif"]) == "gif" and world and not can_film(world):
        raise InputError(f"{world.title} has no map on which to play an episode. Draw it as .png, .svg or .pdf.")
    check_writable(path)


def write_film(path: PathLike, run: Run, title: str = "", policy: Ints | None = None) -> None:
    """A long episode takes several steps a frame. `policy` replaces the run's own."""
    world = run.world
    check_plot(path, world)
    from tdtui.figures.paint.film import frames, write_gif

    layout, playback = layout_of(world) or grid_layout(world), greedy_episode(run, policy)
    overlay = overlay_of(run, "policy", np.arange(world.n_states))
    moves = playback.moves
    states = [*(move.state for move in moves), playback.state]
    # Where an episode ends in a state that has no place, the agent stays where it was.
    states[-1] = states[-1] if layout.rows[states[-1]] >= 0 else states[-2]
    totals = np.cumsum([move.reward for move in moves])
    said = ["The start"]
    for step, (move, total) in enumerate(zip(moves, totals, strict=True), 1):
        action = world.action_name(move.state, move.action)
        said.append(f"Step {step}: {action}, reward {number(move.reward)}, return {number(total)}")
    said[-1] += f". {how_it_went(playback).capitalize()}."
    steps = np.unique(np.linspace(0, len(moves), min(len(states), MOST_FRAMES)).round().astype(int)).tolist()
    heading = title or f"{run.settings.algorithm.title} on {world.title}, after {counted(run.episodes, run.unit)}"
    pictures = []
    for tile, group in groupby(steps, lambda step: layout.tile_of(states[step])):
        where = layout.describe(tile) if len(layout.tiles) > 1 else "a greedy episode"
        panel = Map(where[0].upper() + where[1:], world, layout.only(tile), overlay)
        page = Sheet(heading, [], [[panel]], [" "]).plot()
        pictures += frames(page, panel.layout, [(states[: step + 1], said[step]) for step in group])
    with replacing(path) as file:
        write_gif(file, pictures)
