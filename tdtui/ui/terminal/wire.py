"""Turns a canvas into the fewest bytes that put it on the terminal.

Textual would resend whole rows, each piece with its full style. This sends only the cells that have changed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby

from rich.color import ColorSystem

from tdtui.ui.toolkit.canvas import Canvas, mended
from tdtui.ui.toolkit.look import Look

_CODE = re.compile(r"[34]8;5;\d+|\d+")
RESEND = 4
"""Up to this many unchanged cells are cheaper to write again than to jump over."""


def changes(old: Canvas | None, new: Canvas) -> str:
    """What turns a terminal that shows `old` into one that shows `new`. With None, it may show anything."""
    if old is not None and (old.rect, old.look) != (new.rect, new.look):
        old = None
    out, pen = [], ""
    for y, (chars, inks) in enumerate(zip(new.chars, new.inks, strict=True)):
        if old is not None and old.chars[y] == chars and old.inks[y] == inks:
            continue
        chars = mended(chars)
        changed: Sequence[int] = range(new.width)
        if old is not None:
            cells = zip(chars, inks, mended(old.chars[y]), old.inks[y], strict=True)
            changed = [x for x, (char, ink, was, old_ink) in enumerate(cells) if char != was or ink != old_ink]
        for x, end in _stretches(changed):
            # Wide characters are written whole.
            x, end = x - (not chars[x]), end + (end < new.width and not chars[end])
            out.append(f"\x1b[{y + 1};{x + 1}H")
            for ink, same in groupby(inks[x:end]):
                codes, count = _codes(new.look, ink), len(list(same))
                out += [_switch(pen, codes), *chars[x : x + count]]
                pen, x = codes, x + count
    return "".join(out) + _switch(pen, "")


def _stretches(columns: Sequence[int]) -> Iterator[tuple[int, int]]:
    first = 0
    for place, column in enumerate(columns, 1):
        if place == len(columns) or columns[place] - column > RESEND + 1:
            yield columns[first], column + 1
            first = place


@cache
def _codes(look: Look, ink: str) -> str:
    return look.style(ink).render(" ", color_system=ColorSystem.EIGHT_BIT).partition(" ")[0][2:-1]


@lru_cache(maxsize=4096)
def _switch(old: str, new: str) -> str:
    """The shortest code from one style to another: often the background stays."""

    def kind(code: str) -> str:
        first = code.partition(";")[0]
        return first if len(first) == 1 else "ink" if first[0] in "39" else "paper"

    if old == new:
        return ""
    before, after = ({kind(code): code for code in _CODE.findall(style)} for style in (old, new))
    if before.keys() - after.keys():
        return f"\x1b[0;{new}m" if new else "\x1b[0m"
    return f"\x1b[{';'.join(code for key, code in after.items() if before.get(key) != code)}m"
