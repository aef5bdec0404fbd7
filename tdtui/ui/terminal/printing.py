"""What this terminal can show, and printing a canvas on it without a screen."""

import locale
import os
import re
import sys
from typing import Literal

from rich.color import ColorSystem

from tdtui.ui.toolkit.canvas import Canvas
from tdtui.ui.toolkit.look import Look


def terminal_look(ascii_only: bool = False, theme: str = "dark") -> Look:
    term = os.environ.get("TERM", "")
    old = bool(re.match(r"vt\d|dumb", term))
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0", "false")
    rich = "256" in term or term.endswith(("kitty", "ghostty", "direct", "alacritty", "foot"))
    colours: Literal[0, 16, 256] = 256 if rich or os.environ.get("COLORTERM") else 16
    if os.environ.get("NO_COLOR") or not (forced or (sys.stdout.isatty() and not old)):
        colours = 0
    return Look(theme, colours, ascii_only or old or term == "linux" or not _locale_is_utf8())


def _locale_is_utf8() -> bool:
    # Python turns a plain C locale into a UTF-8 one, and switches its UTF-8 mode on when it does.
    coerced = sys.flags.utf8_mode and not any("utf" in os.environ.get(name, "").lower() for name in ("LC_ALL", "LANG"))
    encodings = locale.getencoding(), sys.stdout.encoding or "utf8"
    return not coerced and all(name.lower().replace("-", "") == "utf8" for name in encodings)


def printed(canvas: Canvas) -> str:
    if not canvas.look.colours:
        return canvas.text()
    return "\n".join(
        "".join(
            canvas.look.style(ink, on_page=False).render(text, color_system=ColorSystem.EIGHT_BIT)
            for text, ink in canvas.runs(y)
        )
        for y in range(canvas.height)
    )
