"""Draws a world's values as colours, with the policy's arrows and greedy episodes."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, SymLogNorm, to_rgba
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from tdtui.base.text import fitted, number
from tdtui.figures.layouts import Layout
from tdtui.figures.paint.style import GREY, HEAT, INK, line
from tdtui.figures.panels import Map, Route, Table
from tdtui.worlds.dynamics import Ints
from tdtui.worlds.gridmap import DIRECTIONS

COMPASS = DIRECTIONS | {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
BLOCKS = {"wall": "#333333", "goal": "#f0e442", "hazard": "#8c2d04"}
ACTIONS = ("#fbeeb8", "#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#d55e00", "#999999")
ROUTES = ("#d55e00", "#000000")
NUMBERED = 22
"""The points across a cell from which it has room for a number."""
Key = list[tuple[Any, str]]


def paint_map(axes: Axes, panel: Map, inches: tuple[float, float]) -> None:
    """`inches` is about the room that the cells have. What would be too small to read is left out."""
    layout, overlay = panel.layout, panel.overlay
    points = 72 * min(inches[0] / layout.shape[1], inches[1] / layout.shape[0])
    shown = np.flatnonzero(overlay.shown & (layout.rows >= 0))
    key = _fill(axes, panel, layout, shown, points)
    _lines(axes, layout, points)
    numbered = points >= NUMBERED and not panel.by_action
    if numbered:
        for state in shown[~overlay.unlearned[shown]]:
            row = layout.rows[state] + (0 if overlay.arrows is None else 0.36)
            text = fitted(overlay.values[state], 5 if points > 26 else 4)
            _write(axes, row, layout.columns[state], text, min(10, points / (4.6 if points > 26 else 3.4)))
    if overlay.arrows is not None and not panel.by_action:
        key += _arrows(axes, panel, layout, shown[~overlay.unlearned[shown]], points, numbered)
    if points >= 9:
        _signs(axes, layout, points)
    if panel.agent is not None and layout.rows[panel.agent] >= 0:
        row, column = layout.rows[panel.agent] - 0.3, layout.columns[panel.agent] + 0.3
        disc = {"boxstyle": "circle,pad=0.1", "facecolor": BLOCKS["goal"], "linewidth": 0.5}
        _write(axes, row, column, "@", np.clip(points / 4.5, 7, 11), weight="bold", bbox=disc)
    key += [(paint_route(axes, layout, route, points), route.label) for route in panel.routes]
    axes.set_title(fill(panel.title, int(11 * inches[0])), pad=20 if layout.tiles[0].title else None)
    if key:
        handles, labels = [handle for handle, _ in key], [fill(label, 44) for _, label in key]
        columns = 1 if max(map(len, labels)) > 4.5 * inches[0] else 2
        axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=4.5, ncols=columns)


def _fill(axes: Axes, panel: Map, layout: Layout, shown: Ints, points: float) -> Key:
    overlay, image = panel.overlay, np.ones((*layout.shape, 4))
    key: Key = []
    at = layout.rows[shown], layout.columns[shown]
    if panel.by_action and overlay.arrows is not None:
        chosen = overlay.arrows[shown].argmax(1)
        image[at] = np.array([to_rgba(each) for each in ACTIONS])[chosen % len(ACTIONS)]
        tied = overlay.arrows[shown].sum(1) > 1
        for row, column, action, tie in zip(*at, chosen, tied, strict=True) if points >= 8 else ():
            _write(axes, row, column, "=" if tie else _initial(panel, action), min(12, points * 0.5), weight="bold")
        for action in np.unique(chosen)[: len(ACTIONS)]:
            name = panel.world.actions[action]
            swatch = Patch(facecolor=ACTIONS[action % len(ACTIONS)], edgecolor=GREY, linewidth=0.5)
            key.append((swatch, f"{_initial(panel, action)}: {name}"))
        key += [(Patch(visible=False), "=: a tie")] if tied.any() else []
    elif len(shown):
        image[at] = _colour_bar(axes, panel).to_rgba(overlay.sizes[shown])
    for kind, states in layout.blocks.items():
        image[layout.rows[states], layout.columns[states]] = to_rgba(BLOCKS[kind])
    axes.imshow(image, interpolation="none")
    blank = (layout.rows >= 0) & ~overlay.shown & ~panel.world.terminal & panel.world.exact
    for states in layout.blocks.values():
        blank[states] = False
    if blank.any() and len(shown):
        key.append((Patch(facecolor="white", edgecolor=GREY, linewidth=0.5), overlay.blank_meaning))
    return key


def _colour_bar(axes: Axes, panel: Map) -> ScalarMappable:
    overlay, (low, high) = panel.overlay, panel.scale or (panel.coloured.min(), panel.coloured.max())
    # Ticks that followed the bar's height would change after the room for them was measured.
    ticks: Any = None if overlay.logarithmic else MaxNLocator(6, steps=[1, 2, 5, 10])
    if high - low <= 1e-9:
        ticks, low, high = [low], low - 0.5, high + 0.5
    colours = ScalarMappable(SymLogNorm(1, vmin=low, vmax=high) if overlay.logarithmic else Normalize(low, high), HEAT)
    bar = axes.figure.colorbar(
        colours, cax=axes.inset_axes((1.03, 0, 0.03, 1)), ticks=ticks, format=lambda x, _: number(round(x, 12))
    )
    bar.set_label(overlay.colour_meaning)
    return colours


def _lines(axes: Axes, layout: Layout, points: float) -> None:
    axes.spines[:].set_visible(False)
    for top, left, rows, columns, title in layout.tiles:
        x, y = left - 0.5, top - 0.5
        if points >= 9:
            axes.hlines(y + np.arange(rows), x, x + columns, "#00000026", linewidth=0.5)
            axes.vlines(x + np.arange(columns), y, y + rows, "#00000026", linewidth=0.5)
        axes.add_patch(Rectangle((x, y), columns, rows, fill=False, edgecolor=INK, linewidth=1))
        axes.annotate(
            title, (x + columns / 2, y), (0, 4), textcoords="offset points", ha="center", annotation_clip=False
        )
    for row, column in layout.fences:
        axes.vlines(column - 0.5, row - 0.5, row + 0.5, INK, linewidth=max(1.5, points / 12))
    named = [(axes.xaxis, layout.across), (axes.yaxis, layout.down)]
    if layout.above:
        above = axes.secondary_xaxis("top")
        above.spines[:].set_visible(False)
        named.append((above.xaxis, layout.above))
    for axis, (label, ticks) in named:
        axis.set_label_text(label)
        axis.set_tick_params(length=0, labelsize=9)
        longest = max(map(len, ticks.values()), default=1) if axis is not axes.yaxis else 1
        every = 1 + int((4 + 6 * longest) / points) if len(layout.tiles) == 1 else 1
        if ticks:
            places = list(ticks)[::every]
            axis.set_ticks(places, [ticks[at] for at in places])
        else:
            axis.set_major_locator(MaxNLocator(14, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.set(xlim=(-0.52, layout.shape[1] - 0.48), ylim=(layout.shape[0] - 0.48, -0.52))


def _arrows(axes: Axes, panel: Map, layout: Layout, states: Ints, points: float, numbered: bool) -> Key:
    """An action that is no direction is shown by its initial."""
    arrows = panel.overlay.arrows
    key: Key = []
    assert arrows is not None
    ties, size = arrows.sum(1), 0.27 if numbered else 0.4
    for action, name in enumerate(panel.world.actions):
        chosen = states[arrows[states, action]]
        rows, columns = layout.rows[chosen] - (0.08 if numbered else 0), layout.columns[chosen]
        if name in COMPASS and any(COMPASS[name]):
            down, right = np.divide(COMPASS[name], np.hypot(*COMPASS[name])) * size
            # A lone arrow runs through the middle of its cell, and tied ones out from it.
            back = np.where(ties[chosen] == 1, 0.8, 0)
            tails, steps = (columns - back * right, rows - back * down), ((1 + back) * right, (1 + back) * down)
            shape: dict[str, Any] = {
                "width": 0.035 if numbered else 0.06,
                "headwidth": 4.5,
                "headlength": 4,
                "headaxislength": 3.6,
            }
            axes.quiver(
                *tails, *steps, angles="xy", scale_units="xy", scale=1, units="xy", color=INK, zorder=4, **shape
            )
        elif points >= 8 and len(chosen):
            for row, column in zip(rows, columns, strict=True):
                _write(axes, row, column, _initial(panel, action), min(12, points * 0.5), weight="bold")
            key.append((Patch(visible=False), f"{_initial(panel, action)}: {name}"))
    wrong = np.flatnonzero(panel.overlay.wrong & (layout.rows >= 0))
    if len(wrong):
        cells = layout.columns[wrong], layout.rows[wrong]
        ring = axes.scatter(*cells, (0.8 * points) ** 2, "none", edgecolors=BLOCKS["hazard"], linewidths=1.5)
        key.append((ring, "not optimal"))
    return key


def _initial(panel: Map, action: int) -> str:
    initials = [name[:1].upper() for name in panel.world.actions]
    name = panel.world.actions[action]
    if name in COMPASS and not any(COMPASS[name]):
        return "○"
    return initials[action] if initials.count(initials[action]) == 1 else str(action)


def _signs(axes: Axes, layout: Layout, points: float) -> None:
    """A block's sign fills its cell. Any other keeps to the corner."""
    blocks = {
        (layout.rows[state], layout.columns[state]): kind
        for kind in ("goal", "hazard")
        for state in layout.blocks.get(kind, ())
    }
    for (row, column), sign in layout.signs.items():
        letter = sign.partition("\n")[0]
        if kind := blocks.get((row, column)):
            text, size = (sign, min(12, points / 3.8)) if points >= NUMBERED else (letter, points / 1.6)
            _write(axes, row, column, text, size, weight="bold", color="white" if kind == "hazard" else INK)
        else:
            _write(axes, row - 0.32, column - 0.33, letter, np.clip(points / 3.6, 4.5, 11), weight="bold")


def paint_route(axes: Axes, layout: Layout, route: Route, points: float) -> Any:
    """The line breaks where the episode moves to another tile."""
    cells: list[tuple[float, float]] = []
    for state in route.states:
        row, column = layout.rows[state], layout.columns[state]
        if cells and not any(tile.holds(row, column) and tile.holds(*cells[-1]) for tile in layout.tiles):
            cells.append((np.nan, np.nan))
        cells += [(row, column)] if row >= 0 else []
    rows, columns = np.reshape(cells, (-1, 2)).T - 0.16 * route.place - (0.08 if points >= NUMBERED else 0)
    style: dict[str, Any] = line(route.place) | {
        "color": ROUTES[route.place],
        "linewidth": np.clip(points / 6, 1.5, 6),
        "alpha": np.clip(1 - points / 48, 0.5, 1),
    }
    # In grey print the line alone would be lost on the darker cells.
    style["path_effects"] = [withStroke(linewidth=1.6 * style["linewidth"], foreground="white", alpha=0.85)]
    return axes.plot(columns, rows, solid_capstyle="round", solid_joinstyle="round", zorder=3, **style)[0]


def paint_table(axes: Axes, panel: Table) -> None:
    """The greedy actions are framed."""
    world, overlay, states = panel.world, panel.overlay, panel.states
    by_action, values = overlay.by_action, panel.coloured
    cells = np.ma.masked_invalid(values)
    axes.imshow(
        cells,
        cmap=HEAT,
        norm=Normalize(*panel.scale or ()),
        aspect=min(0.8, 0.25 * max(1, 0.6 * cells.shape[1]), 0.9 * cells.shape[1] / len(states) + 0.1),
        interpolation="none",
    )
    for row, column in np.argwhere(np.isfinite(values)).tolist():
        value = values[row, column]
        chosen = by_action and overlay.arrows is not None and overlay.arrows[row, column] and overlay.shown[row]
        own = states[row] in world.local_actions and by_action
        text = f"{world.action_name(states[row], column)}\n" if own else ""
        size = min(10, 75 / cells.shape[1], 220 / len(states))
        _write(axes, row, column, text + number(value, 3), size, weight="bold" if chosen else "normal")
        if chosen:
            axes.add_patch(Rectangle((column - 0.47, row - 0.45), 0.94, 0.9, fill=False, edgecolor=INK))
    names = world.actions if by_action else [overlay.meaning.capitalize()]
    axes.set_xticks(range(len(names)), [fill(name, 12, max_lines=2) for name in names])
    axes.set_yticks(range(len(states)), [fill(world.label(state), 24, max_lines=1) for state in states])
    axes.tick_params(length=0, labelsize=9)
    axes.set(
        title=fill(panel.title, 50), ylabel="State", xlabel="Action (the greedy ones are framed)" if by_action else ""
    )


def _write(axes: Axes, row: float, column: float, text: str, size: float, **style: Any) -> None:
    style.setdefault("color", INK)
    axes.text(
        column,
        row,
        text,
        size=size,
        ha="center",
        va="center",
        zorder=5,
        clip_on=True,
        in_layout=False,
        **style,
    )
