"""The keys that work now, and the manual."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from textwrap import wrap

from tdtui.ui.state.background import Later
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.keys import Binding, Command, Section
from tdtui.ui.toolkit.rendering import rich_lines
from tdtui.ui.toolkit.view import Hint, Host, View

MANUAL = Path(__file__).parents[2] / "manual"
_FIRST = ("walkthrough", "methods", "students", "lecturers", "playground", "worlds", "compare", "lessons")
_LAST = ("terminal", "speed", "changelog")
_NAMES = sorted(path.stem for path in MANUAL.glob("*.md"))
PAGES = ("keys", *(name for name in dict.fromkeys((*_FIRST, *_NAMES)) if name in _NAMES and name not in _LAST), *_LAST)
WIDEST = 110
HELP = Section(
    "help",
    (
        Command("up", "up k", "Scroll", lambda view: view.scroll(-1)),
        Command("down", "down j", "Scroll", lambda view: view.scroll(1)),
        Command("page-up", "pageup", "Scroll", lambda view: view.scroll(1 - view.rows)),
        Command("page-down", "pagedown space", "Scroll", lambda view: view.scroll(view.rows - 1)),
        Command("first", "home", "Scroll", lambda view: view.scroll(-(10**6))),
        Command("last", "end", "Scroll", lambda view: view.scroll(10**6)),
        Command("previous", "left h shift+tab", "Turn the page", lambda view: view.turn(-1)),
        Command("next", "right l tab", "Turn the page", lambda view: view.turn(1)),
        Command("close", "escape ?", "Close the help", lambda view: view.close()),
    ),
)


@lru_cache(maxsize=24)
def rendered(page: str, width: int) -> list[Line]:
    from rich.markdown import CodeBlock, Markdown
    from rich.text import Text

    class Code(CodeBlock):
        """Without Rich's padding. What is too long for its line goes on further in."""

        def __rich_console__(self, *_: object) -> Iterator[Text]:
            for line in str(self.text).rstrip().splitlines():
                indent = " " * (len(line) - len(line.lstrip()) + 8)
                yield Text("\n".join(wrap(line, width, initial_indent="  ", subsequent_indent=indent)), "cyan")

    class Page(Markdown):
        elements = Markdown.elements | {"fence": Code, "code_block": Code}

    text = re.sub(r"!\[.*\n", "", (MANUAL / f"{page}.md").read_text(encoding="utf-8"))
    text = re.sub(r"\[([^]\n]+)\]\([^)\s]+\)", r"\1", text)
    return rich_lines(Page(text), width)


class Help(View):
    title = "Help"
    is_dialog = hides_page = True

    def __init__(self, shell: Host, groups: Sequence[Sequence[Binding]]) -> None:
        super().__init__(shell)
        self.listed = [(keys, group[0].command.help) for group in groups if (keys := _keys_of(group))]
        self.page, self.top, self.rows = 0, 0, 10
        self._lines: list[Line] = []
        self._text: Later[list[Line]] = Later(shell.wake)

    def sections(self) -> list[tuple[Section, object]]:
        return [(HELP, self)]

    def scroll(self, rows: int) -> None:
        self.top += rows

    def turn(self, direction: int) -> None:
        self.page, self.top = (self.page + direction) % len(PAGES), 0

    def _keys(self, canvas: Canvas, width: int) -> list[Line]:
        columns = 2 if width >= 72 else 1
        room = width // columns
        cells: list[Line] = []
        for keys, words in self.listed:
            for place, line in enumerate(canvas.wrap(words, room - 11)):
                cells.append(
                    [(f"{'' if place else keys:>9} ", "key"), *line, (" " * (room - 10 - canvas.measure(line)), "")]
                )
        half = -(-len(cells) // columns)
        while half < len(cells) and not cells[half][0][0].strip():
            half += 1
        return [left + (cells[half + row] if half + row < len(cells) else []) for row, left in enumerate(cells[:half])]

    def settle(self, canvas: Canvas) -> None:
        page, width, self.rows = PAGES[self.page], min(canvas.width - 4, WIDEST), canvas.height - 3
        if self.page == 0:
            self._lines = self._keys(canvas, width)
        else:
            ready = self._text.ask((page, width), lambda: partial(rendered, page, width))
            self._lines = (ready and self._text.value) or []
        self.top = max(0, min(self.top, len(self._lines) - self.rows))

    def paint(self, canvas: Canvas) -> None:
        canvas.fill(canvas.rect)
        inner, first = canvas.blank(canvas.rect.inner), 0
        while sum(len(name) + 2 for name in PAGES[first : self.page + 2]) > inner.width:
            first += 1
        inner.fill(inner.rect._replace(height=1), "bar")
        inner.line(
            0, 0, [(f" {name} ", "selected" if name == PAGES[self.page] else "bar dim") for name in PAGES[first:]]
        )
        for y, line in enumerate(self._lines[self.top : self.top + self.rows], 1):
            inner.line(max(1, (inner.width - WIDEST) // 2), y, line)
        more = len(self._lines) - self.top - self.rows
        canvas.frame(
            canvas.rect,
            "Help and manual",
            True,
            f"page {self.page + 1} of {len(PAGES)}",
            [(f"↓ {more} more lines", "dim")] if more > 0 else None,
        )
        canvas.paste(inner, 1, 1)
        canvas.urgent.append(canvas.rect)

    def hints(self) -> list[Hint]:
        return [("{up}{down}", "scroll"), ("{previous}{next}", "manual pages"), ("{close}", "back")]


def _keys_of(group: Sequence[Binding]) -> str:
    keys = [binding.shown for binding in group if binding.keys]
    return "0-9" if "".join(keys) == "0123456789" else " ".join(keys)
