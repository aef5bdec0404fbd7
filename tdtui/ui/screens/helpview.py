"""The keys that work now, and the manual."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from rich.console import Console

from tdtui.ui.screens.view import VI_KEYS, Command, Hint, Shell, View
from tdtui.ui.state.background import Later
from tdtui.ui.toolkit.canvas import Canvas, Line

MANUAL = Path(__file__).parents[2] / "manual"
PAGES = (
    "keys",
    "playground",
    "methods",
    "worlds",
    "compare",
    "lessons",
    "files",
    "python",
    "terminal",
    "speed",
    "changelog",
)
WIDEST = 110


def key_name(command: Command) -> str:
    return {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}.get(key := command.keys.split()[0], key)


@lru_cache(maxsize=24)
def rendered(page: str, width: int) -> list[Line]:
    from rich.markdown import Markdown

    text = re.sub(r"!\[.*\n", "", (MANUAL / f"{page}.md").read_text(encoding="utf-8"))
    text = re.sub(r"\[([^]\n]+)\]\([^)\s]+\)", r"\1", text)
    console = Console(width=width, color_system="256", legacy_windows=False)
    lines = console.render_lines(Markdown(text, code_theme="ansi_dark", inline_code_lexer=None), pad=False)
    return [
        [
            (text, "" if not style else "title" if style.bold and not style.color else "accent" if style.color else "")
            for text, style, _ in line
        ]
        for line in lines
    ]


class Help(View):
    title = "Help"
    is_dialog = True

    def __init__(self, shell: Shell, commands: Sequence[Command]) -> None:
        super().__init__(shell)
        self.listed, self.page, self.top, self._rows = commands, 0, 0, 10
        self._text: Later[list[Line]] = Later(shell.wake)

    def press(self, key: str) -> bool:
        key = VI_KEYS.get(key, key)
        if key in ("escape", "?"):
            self.close()
        elif turn := {"right": 1, "tab": 1, "left": -1, "shift+tab": -1}.get(key):
            self.page, self.top = (self.page + turn) % len(PAGES), 0
        elif key not in ("q", "T"):
            rows = self._rows - 1
            self.top += {
                "up": -1,
                "down": 1,
                "pageup": -rows,
                "pagedown": rows,
                "space": rows,
                "home": -self.top,
                "end": 10**6,
            }.get(key, 0)
        return key not in ("q", "T")

    def _keys(self, canvas: Canvas, width: int) -> list[Line]:
        columns = 2 if width >= 72 else 1
        room = width // columns
        listed = [
            ("←↑↓→", "Move the cursor (or hjkl)"),
            *((key_name(command), command.help) for command in self.listed),
        ]
        cells: list[Line] = []
        for key, words in listed:
            for place, line in enumerate(canvas.wrap(words, room - 11)):
                cells.append(
                    [(f"{key * (place == 0):>9} ", "key"), *line, (" " * (room - 10 - canvas.measure(line)), "")]
                )
        half = -(-len(cells) // columns)
        half += half < len(cells) and not cells[half][0][0].strip()
        return [left + (cells[half + row] if half + row < len(cells) else []) for row, left in enumerate(cells[:half])]

    def paint(self, canvas: Canvas) -> None:
        canvas.fill(canvas.rect)
        inner, page = canvas.blank(canvas.rect.inner), PAGES[self.page]
        width = min(inner.width - 2, WIDEST)
        if self.page == 0:
            lines = self._keys(canvas, width)
        else:
            lines = (self._text.ask((page, width), lambda: lambda: rendered(page, width)) and self._text.value) or []
        self._rows = inner.height - 1
        self.top = max(0, min(self.top, len(lines) - self._rows))
        first = 0
        while sum(len(name) + 2 for name in PAGES[first : self.page + 2]) > inner.width:
            first += 1
        inner.fill(inner.rect._replace(height=1), "bar")
        inner.line(0, 0, [(f" {name} ", "selected" if name == page else "bar dim") for name in PAGES[first:]])
        for y, line in enumerate(lines[self.top : self.top + self._rows], 1):
            inner.line((inner.width - width) // 2, y, line)
        more = len(lines) - self.top - self._rows
        canvas.frame(canvas.rect, "Help and manual", True, foot=[(f"↓ {more} more lines", "dim")] if more > 0 else None)
        canvas.paste(inner, 1, 1)
        canvas.urgent.append(canvas.rect)

    def hints(self) -> list[Hint]:
        return [("↑↓", "scroll"), ("←→", "manual pages"), ("esc", "back")]
