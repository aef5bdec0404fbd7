"""A backup diagram in the book's signs: open circles for states, dots for actions, a square for an end."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from tdtui.base.text import number, percent
from tdtui.figures.paint.style import GREY, INK, colour
from tdtui.figures.panels import Diagram
from tdtui.runs.backup import Branch, Link

DEPTH = 9
"""Levels from top to bottom, the same in every diagram so that their depths can be compared."""
MOST_BRANCHES = 6
Point = tuple[float, float]


def paint_backup(axes: Axes, panel: Diagram) -> None:
    backup = panel.backup
    change = f"\n{backup.entry}: {number(backup.old)} → {number(backup.new)}" if backup.entry else "\n"
    axes.set_title(panel.title + change)
    axes.set(xlim=(-1, 1), ylim=(DEPTH, -0.5))
    axes.set_axis_off()
    y = 0.0
    for link in _shortened(backup.links):
        _state(axes, (0, y), Branch(link.state))
        _edge(axes, (0, y), (0, y + 2))
        _action(axes, (0, y + 1), link.action)
        _label(axes, (0, y + 1.5), link.reward, colour(0))
        y += 2
        if link.skipped:
            axes.plot([0, 0], [y, y + 1], ":", color=INK)
            _label(axes, (0, y + 0.4), f"{link.skipped:,} more steps" if link.skipped > 0 else "", GREY)
            y += 1
    if backup.tip is not None:
        _state(axes, (0, y), backup.tip)
        _fan(axes, y, backup.fan[:MOST_BRANCHES], backup.joined_by)
    axes.text(0, DEPTH, backup.note, ha="center", va="bottom", color=GREY)


def _shortened(links: Sequence[Link]) -> Sequence[Link]:
    if len(links) <= 3:
        return links
    return [links[0], links[1]._replace(skipped=sum(1 + link.skipped for link in links) - 3), links[-1]]


def _fan(axes: Axes, y: float, actions: Sequence[Branch], joined_by: str) -> None:
    if len(actions) > 1:
        _label(axes, (0, y), joined_by, colour(0), gap=-12)
    wide = 2 / max(1, len(actions))
    for place, action in enumerate(actions):
        x, outcomes = wide * (place + 0.5) - 1, action.outcomes[: 1 + MOST_BRANCHES // len(actions)]
        _edge(axes, (0, y), (x, y + 1.5), action.used)
        worth = percent(action.chance) if action.chance is not None else _value(action)
        _action(axes, (x, y + 1.5), f"{action.name}\n{worth}".strip())
        for at, outcome in enumerate(outcomes):
            end = x + wide * ((at + 0.5) / len(outcomes) - 0.5), y + 3.2
            _edge(axes, (x, y + 1.5), end, action.used)
            _state(axes, end, outcome._replace(name="", value=None))
            reward = "" if outcome.reward is None else f"R = {number(outcome.reward, 3)}"
            words = "\n".join(filter(None, [outcome.name, _value(outcome), reward]))
            axes.text(end[0], end[1] + 0.35, words, ha="center", va="top", size=9, color=INK)


def _value(branch: Branch) -> str:
    return "" if branch.value is None else number(branch.value, 3)


def _edge(axes: Axes, start: Point, end: Point, used: bool = True) -> None:
    axes.plot(*zip(start, end, strict=True), color=INK, linewidth=1.2, alpha=1 if used else 0.25, zorder=1)


def _state(axes: Axes, at: Point, state: Branch) -> None:
    axes.plot(*at, "s" if state.ends else "o", markersize=12, color=INK, markerfacecolor="0.75" if state.ends else "w")
    _label(axes, at, state.name if state.value is None else f"{state.name}  V = {_value(state)}")


def _action(axes: Axes, at: Point, name: str) -> None:
    axes.plot(*at, "o", markersize=6, color=INK)
    _label(axes, at, name, gap=6)


def _label(axes: Axes, at: Point, text: str, ink: str = INK, gap: int = 10) -> None:
    """On a clear patch, since an edge may pass behind it."""
    side, patch = "left" if gap > 0 else "right", {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    axes.annotate(text, at, (gap, 0), textcoords="offset points", ha=side, va="center", size=9, color=ink, bbox=patch)
