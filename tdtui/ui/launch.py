"""Opens the screen on a real terminal, and leaves it in order whatever happens."""

import ctypes
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from tdtui.runs.run import Run
from tdtui.ui.screens.view import Shell, View
from tdtui.ui.state.keeper import remember_theme, remembered_theme
from tdtui.ui.terminal.link import SSH_BUDGET
from tdtui.ui.terminal.printing import terminal_look

_M_ARENA_MAX = -8
GRACE_SECONDS = 0.5
_TEXTUAL = {
    # Escape would otherwise take a tenth of a second to be told from the start of a sequence.
    "ESCDELAY": "20",
    "TEXTUAL_DISABLE_KITTY_KEY": "1",
    "TEXTUAL_FPS": "250",
}


def launch(
    runs: Sequence[Run],
    first_view: Callable[[Shell], View] | None,
    ascii_only: bool,
    theme: str | None,
    mouse: bool,
    show_keys: bool,
    kilobytes: float | None,
) -> NoReturn:
    look = terminal_look(ascii_only, theme or remembered_theme())
    if theme:
        remember_theme(theme)
    # The look already has no colour where none is wanted; Textual's own filter would add greys.
    os.environ.pop("NO_COLOR", None)
    os.environ.update(_TEXTUAL | {name: os.environ[name] for name in _TEXTUAL if name in os.environ})
    os.environ["TEXTUAL_COLOR_SYSTEM"] = "256"
    # Keys should not wait long for a background thread to let go of the GIL.
    sys.setswitchinterval(0.0005)
    # A frame makes thousands of small objects and no cycles.
    gc.set_threshold(30_000)
    # glibc would give each thread a heap of its own, and each would stay as large as a big map once made it.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

    from tdtui.ui.app import Tdtui

    usual = SSH_BUDGET if os.environ.get("SSH_CONNECTION") else None
    app = Tdtui(runs, look, first_view, usual if kilobytes is None else kilobytes * 1000 or None, show_keys)
    signalled: list[int] = []

    def give_up() -> None:
        if app.terminal:
            app.terminal.restore_at_once()
        os._exit(128 + signalled[0])

    def leave() -> None:
        app.keep_everything()
        threading.Timer(GRACE_SECONDS, give_up).start()
        app.exit()

    def on_signal(number: int, _frame: object) -> None:
        if not signalled:
            signalled.append(number)
            if not app.soon(leave):
                give_up()

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, on_signal)
    try:
        app.run(mouse=mouse)
    finally:
        app.keep_everything()
    with suppress(OSError):
        if app.keeper.problem:
            print(look.spell(f"tdtui: your work could not be kept: {app.keeper.problem}"), file=sys.stderr)
        elif app.keeper.kept:
            print("Your work is kept: tdtui --resume brings it back.")
        sys.stdout.flush()
        sys.stderr.flush()
    # A thread may still be compiling or solving, and nothing it does is needed.
    os._exit(128 + signalled[0] if signalled else app.return_code or 0)
