"""What a map shows in each cell."""

import math
from collections.abc import Sequence

from tdtui.base.text import brief, fitted, number
from tdtui.base.vocabulary import OVERLAYS
from tdtui.figures.overlays import NEED_TRUTH, overlay_of
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect, Span
from tdtui.ui.toolkit.look import HEAT_LEVELS

# Each action's sign, and where its value stands in a cell, as row and column of three.
# fmt: off
SIGNS = {
    "up": ("↑", 0, 1), "right": ("→", 1, 2), "down": ("↓", 2, 1), "left": ("←", 1, 0), "stay": ("=", 1, 1),
    "north": ("↑", 0, 1), "east": ("→", 1, 2), "south": ("↓", 2, 1), "west": ("←", 1, 0),
    "up-right": ("↗", 0, 2), "down-right": ("↘", 2, 2), "down-left": ("↙", 2, 0), "up-left": ("↖", 0, 0),
    "pick-up": ("P", 0, 2), "drop-off": ("D", 2, 2),
}
# fmt: on
_SHADES = " ··░░▒▒▓▓"


def sign(action: str) -> str:
    return SIGNS[action][0] if action in SIGNS else action[:1].upper()


def swatch(canvas: Canvas, word: str, ink: str) -> Span:
    """A word, marked as the cells of that ink are."""
    opening, closing = canvas.look.brackets(ink) or (" ", " ")
    return f"{opening}{word}{closing}", ink


def cell_size(width: int, height: int, columns: int, rows: int, stretch: bool) -> tuple[int, int]:
    """The largest cells that fit and look roughly square, or as wide as possible with `stretch`."""
    tall = min(max(1, height // rows), 9)
    wide = max(2, min(width // columns, 24 if stretch else 3 * tall + 3))
    return wide, min(tall, max(1, (wide + 1) // 2))


def action_ink(action: int, actions: int) -> str:
    return f"heat{1 + action * (HEAT_LEVELS - 3) // max(1, actions - 1)}"


class Overlay:
    """Worked out for the states in view alone, so that its cost does not grow with the map."""

    def __init__(self, slot: Slot, states: Sequence[int], detailed: bool, name: str = "") -> None:
        """`detailed` marks the last update, which is only a flicker at speed."""
        run, truth = slot.run, slot.facts.truth
        self.slot, self.world = slot, run.world
        by_arrows = slot.overlay in ("paths", "errands") or (slot.playback and slot.overlay == "plain")
        self.name = name or ("policy" if by_arrows else slot.overlay)
        self._place = {state: place for place, state in enumerate(states)}
        self.data = data = overlay_of(run, self.name, states, truth)
        self.levels = (data.heat * HEAT_LEVELS).clip(0, HEAT_LEVELS - 1).astype(int).tolist()
        self.missing = slot.facts.no_truth if truth is None and self.name in NEED_TRUTH else ""
        self.marks: dict[int, str] = {}
        if detailed:
            touched = slot.touched()
            self.marks = {state: "source" for state, _ in touched.read} | {
                state: "changed" for state, _ in touched.changed
            }
            self.marks |= {touched.updated[0]: "updated"} if touched.updated else {}
        self.before = slot.values_read if self.marks and self.name in ("values", "policy") else None
        """A sweep overwrites the values that it reads, so the cells that it read show them as they were."""
        self._has_ties = False
        self.trail = slot.trail()
        self.loop = set(
            slot.playback.loop if slot.playback and slot.playback.loop and run.world.tables.terminal.any() else ()
        )

    def arrows(self, state: int, room: int) -> str:
        """The best actions. Ties are all shown where they fit, and as + where they do not."""
        place = self._place[state]
        if self.data.arrows is None or not self.data.shown[place]:
            return ""
        signs = "".join(
            sign(name) for name, best in zip(self.world.actions, self.data.arrows[place].tolist(), strict=True) if best
        )
        self._has_ties |= len(signs) > min(room, 3)
        return signs if len(signs) <= min(room, 3) else "+"

    def greedy_name(self, state: int) -> str:
        place = self._place[state]
        if self.data.arrows is None or not self.data.shown[place]:
            return ""
        first, *tied = self.data.arrows[place].nonzero()[0].tolist() or [0]
        return "tie" if tied else self.world.action_name(state, first)

    def action_ink(self, state: int) -> str:
        arrows = self.data.arrows
        if arrows is None or arrows[self._place[state]].sum() != 1:
            return "tile"
        return action_ink(int(arrows[self._place[state]].argmax()), self.world.n_actions)

    def mark(self, state: int) -> str:
        if state == self.slot.agent:
            return "@"
        if self.data.wrong[self._place[state]]:
            return "!"
        return "•" if state in self.trail else ""

    def value(self, state: int, width: int, unit: float | None = None) -> str:
        """With a `unit`, as a whole number of those. Where no number fits, a shade."""
        place = self._place[state]
        if not self.data.shown[place] or self.data.unlearned[place] or (self.name in ("policy", "wrong") and width < 4):
            return ""
        value = float(self.data.values[place])
        if self.before is not None and self.marks.get(state) == "source":
            value = float(self.before[state])
        if unit is not None and width > 1:
            return str(round(value / unit))
        value = -value if self._drops_signs(width) else value
        text = brief(value) if self.name == "visits" and len(brief(value)) <= width else fitted(value, min(width, 6))
        return _SHADES[self.levels[place]] * width if "#" in text or width < 2 else text

    def _drops_signs(self, width: int) -> bool:
        """Two columns have no room for a minus sign, which says nothing where every number has one."""
        return width == 2 and self.data.scale[0] < self.data.scale[1] <= 0 and self.name in ("values", "exact")

    def ink(self, state: int, plain: str) -> str:
        place = self._place[state]
        if state in self.marks:
            return self.marks[state]
        if state in self.loop or self.data.wrong[place]:
            return "hazard"
        if self.slot.playback and state in self.trail:
            return "special"
        if self.data.unlearned[place]:
            return f"{plain} faint" if self.data.shown[place] else plain
        if not self.data.shown[place] or self.name in ("wrong", "actions") or self.slot.playback:
            return plain
        return f"heat{self.levels[place]}"

    def enclose(self, canvas: Canvas, cell: Rect, state: int) -> None:
        if state == self.slot.cursor or state in self.marks:
            canvas.enclose(cell, "cursor" if state == self.slot.cursor else self.marks[state])

    def draw(self, canvas: Canvas, cell: Rect, state: int, plain: str, label: str = "", agent: str = "@") -> None:
        """One cell that the agent can stand in. `label` is its letter on the map."""
        self._draw(canvas, cell, state, plain, label, agent)
        self.enclose(canvas, cell, state)

    def _draw(self, canvas: Canvas, cell: Rect, state: int, plain: str, label: str, agent: str) -> None:
        x, y, width, height = cell
        is_agent = state == self.slot.agent
        ink = "cursor" if state == self.slot.cursor else self.ink(state, plain)
        if is_agent:
            canvas.urgent.append(cell)
            # A cell that the last update read or wrote keeps that colour round the agent.
            framed = ink == "cursor" or (self.name != "actions" and (height > 2 or (state in self.marks and width > 2)))
            ink = ink if framed else "agent"
        canvas.fill(cell, ink)
        if self.name == "actions" and self._draw_actions(canvas, cell, state, ink):
            canvas.put(x, y, agent if is_agent else label, f"{ink} bold") if self.world.n_actions < 8 else None
            return
        middle = y + (height - 1) // 2
        mark = self.mark(state)
        numbers = self.name not in ("policy", "wrong", "actions")
        room = width - (3 if label and width > 5 else 1)
        if height == 1 and numbers and not is_agent and (text := self.value(state, room)):
            canvas.put(x + width - len(text) - (width > 4), y, text, ink)
            if width - len(text) > 1 + (width > 4):
                canvas.put(x, y, label or mark, f"{ink} bold")
            return
        edge = int(width > 2 and bool(canvas.look.brackets(ink if ink == "cursor" else self.marks.get(state, ""))))
        if height > 1:
            text = self.value(state, width - 1 - (width > 6))
            canvas.put(x + (width - len(text) + 1) // 2, middle + 1, text, ink)
            if y < middle or width > 5:
                canvas.put(x + (edge if y == middle else 0), y, label, f"{ink} bold")
                label = ""
        x, width = x + edge, width - 2 * edge
        if is_agent:
            arrow = self.arrows(state, 1)
            body = (agent + arrow)[:width]
            lead = label if len(label + body) <= width else ""
            at = x + (width - len(lead + body) + (len(lead + body) == 1 and width > 2)) // 2
            canvas.put(at, middle, lead, f"{ink} bold")
            if height >= 3:
                canvas.fill(Rect(cell.x + 1, middle, cell.width - 2, 1), "agent")
            canvas.put(at + len(lead), middle, body, ink if ink == "cursor" and height < 3 else "agent")
            return
        lead = "" if edge and width < 2 else label or mark
        arrows = self.arrows(state, max(1, width - 1))
        at = x + max(bool(lead) and width > 1, (width - len(arrows) + 1) // 2 if width > 1 else 0)
        canvas.put(at, middle, arrows, ink)
        if lead:
            canvas.put(
                at - 1 if arrows else x + width // 2,
                middle,
                lead,
                f"{ink} {'trail' if lead == '•' and ink == plain else 'bold'}",
            )

    def fits_actions(self, cell: Rect) -> bool:
        return cell.height >= 3 and cell.width >= (8 if self.world.n_actions <= 4 else 11)

    def _draw_actions(self, canvas: Canvas, cell: Rect, state: int, ink: str) -> bool:
        place = self._place[state]
        if self.data.q is None or not self.fits_actions(cell):
            return False
        if self.data.shown[place]:
            crowded = self.world.n_actions > 4
            room = min(6, (cell.width - 2) // 3 if crowded else (cell.width - 1) // 2)
            top = cell.y + (cell.height - 3) // 2
            span = min(cell.width - 1, 3 * room + 2 if crowded else 2 * room + 3)
            left = cell.x + (cell.width - span) // 2
            values = self.data.q[place].tolist()
            for name, value in zip(self.world.actions, values, strict=True):
                if value == -math.inf or name not in SIGNS:
                    continue
                _, row, column = SIGNS[name]
                text = fitted(value, room)
                best = "" if ink == "agent" else " key" if value == max(values) else " dim"
                canvas.put(
                    left + (span - len(text)) * column // 2,
                    top + row,
                    text,
                    ink + best if ink in ("", "tile") else ink,
                )
        return True

    def legend(self, canvas: Canvas, cell: Rect) -> Line:
        name: Line = [(OVERLAYS[self.name], "accent"), (" ", "")]
        if self.missing:
            return [(self.missing, "dim")]
        if self.slot.playback:
            loop = [("  ", ""), (" the loop ", "hazard")] if self.loop and canvas.look.colours else []
            return [("• ", "trail"), ("path so far", "dim"), *loop]
        if self.before is not None:
            return [swatch(canvas, "read", "source"), (" shown as before this sweep", "dim")]
        if self.name == "wrong":
            return [*name, (f"! {self.data.wrong.sum()} of these {self.data.shown.sum()}", "dim")]
        if self.name == "actions":
            return [*name, ("(the greedy one in bold)" if self.fits_actions(cell) else "need larger cells", "dim")]
        if not self.data.shown.any():
            if self.name == "policy":
                return canvas.first_fitting(canvas.width, [("arrows will show what it learns", "dim")], [])
            return [*name, ("" if self.name == "plain" else "none yet", "dim")]
        ramp: Line = [(" " if canvas.look.colours else _SHADES[level], f"heat{level}") for level in range(HEAT_LEVELS)]
        low, high = (brief(end) if self.name == "visits" else number(end, 3) for end in self.data.scale)
        if not canvas.look.colours:
            ramp = [("to", "dim")]
        scale = [(f"{'size ' if self.name == 'error' else ''}{low} ", "dim"), *ramp, (f" {high}", "dim")]
        ties, thin = [("  + tie", "dim")] if self._has_ties else [], [scale[0], *ramp[::2], scale[-1]]
        if self._drops_signs(cell.width - 1):
            return [*name, ("without their minus signs", "key")]
        if self.name != "policy":
            return canvas.first_fitting(canvas.width, name + scale + ties, name + scale, name + thin, thin)
        greedy, value = [("policy: ", "accent"), ("greedy actions", "dim")], [("  value ", "dim")]
        if not canvas.look.colours or low == high:
            return canvas.first_fitting(canvas.width, greedy + ties, greedy)
        short = [("policy", "accent"), *value, *thin]
        options = greedy + ties + value + scale, greedy + value + thin, short + ties, short, value + thin
        return canvas.first_fitting(canvas.width, *options)
