"""Opens the screen on a real terminal, and leaves it in order whatever happens."""

import ctypes
import gc
import os
import shutil
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from tdtui.base import stopping
from tdtui.base.errors import InputError
from tdtui.runs.run import Run
from tdtui.ui.screens.shell import Opener
from tdtui.ui.session import SECTIONS, Session
from tdtui.ui.state.config import remember_theme, remembered_theme, users_keymap
from tdtui.ui.terminal.cast import Cast
from tdtui.ui.terminal.link import SSH_BUDGET
from tdtui.ui.terminal.printing import terminal_look

_M_ARENA_MAX = -8
_TEXTUAL = {
    # Escape would otherwise take a tenth of a second to be told from the start of a sequence.
    "ESCDELAY": "20",
    "TEXTUAL_DISABLE_KITTY_KEY": "1",
}


def launch(
    runs: Sequence[Run],
    first_view: Opener | None,
    ascii_only: bool,
    theme: str | None,
    mouse: bool,
    show_keys: bool,
    kilobytes: float | None,
    record: str | None = None,
) -> NoReturn:
    if os.environ.get("TERM") == "dumb":
        raise InputError("the screen needs a terminal that can move its cursor, and TERM is dumb. Try tdtui train")
    look, keymap = terminal_look(ascii_only, theme or remembered_theme()), users_keymap(SECTIONS)
    if theme:
        remember_theme(theme)
    _tune_process()

    from tdtui.ui.app import Tdtui

    session = Session(runs, look, keymap, first_view, show_keys)
    usual = SSH_BUDGET if os.environ.get("SSH_CONNECTION") else None
    columns, rows = shutil.get_terminal_size()
    cast = Cast(record, (columns, rows)) if record else None
    app = Tdtui(session, usual if kilobytes is None else kilobytes * 1000 or None, cast)
    with stopping.watching(), session.keeper.guard, stopping.tidying(app.halt):
        app.run(mouse=mouse)
        if cast:
            cast.end()
        if app.crash is not None:
            traceback.print_exception(app.crash)
        if session.quitting and app.crash is None:
            stopping.stop(0, cast.problem if cast else "")
        stopping.stop(1, "the screen crashed.")


def _tune_process() -> None:
    # Textual would take these for the size, whatever became of the terminal.
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    os.environ.update(_TEXTUAL | {name: os.environ[name] for name in _TEXTUAL if name in os.environ})
    os.environ.update(TEXTUAL_SMOOTH_SCROLL="0")
    # Keys should not wait long for another thread to let go of the GIL.
    sys.setswitchinterval(0.0005)
    # A frame makes thousands of small objects and no cycles.
    gc.set_threshold(30_000)
    # glibc would give each thread a heap of its own, and each would stay as large as a big map once made it.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
