"""Set TDTUI_KEYS=50000 for a long run, and TDTUI_SEED for other keys."""

import os
import random

import pytest

from tdtui.learning.methods import METHODS
from tdtui.worlds.catalog import WORLDS
from tests.ui.pilot import screen_of

KEYS = [
    *".,efpdrwmobxvVctuz[]{}ECLsXO?:TK+-#SGHynigahjkl0159é",
    *["space", "enter", "escape", "up", "down", "left", "right", "tab"] * 3,
    *["escape", "shift+tab", "pageup", "pagedown", "home", "end", "backspace", "ctrl+p", "f5"] * 2,
]
ENTRANCES = [["E"], ["d"], ["C"], ["L", "enter"], ["b"], ["L", "up", "up", "enter"], ["L", *"taxi", "enter"], ["?"]]
SIZES = [(80, 24), (80, 24), (60, 18), (61, 33), (140, 40), (200, 19), (20, 5), (1, 1), (95, 27)]


@pytest.mark.parametrize("ascii_only", [False, True])
async def test_random_keys_never_break_the_screen(ascii_only):
    rng = random.Random(int(os.environ.get("TDTUI_SEED", 0)) * 2 + ascii_only)
    async with screen_of("windy", "taxi", ascii=ascii_only) as screen:
        app, seen = screen.app, set()
        app.exit = lambda: None  # The palette offers Quit.
        for count in range(int(os.environ.get("TDTUI_KEYS", 2400)) // 2):
            if count % 100 == 0:
                # Chance alone would stay on one screen for long stretches.
                for key in ["escape"] * 5 + ENTRANCES[count // 100 % len(ENTRANCES)]:
                    app.act(lambda key=key: app.press_key(key))
                    seen |= {type(app.views[-1]).__name__, type(app.playground.mode).__name__}
            roll, top = rng.random(), app.views[-1]
            if roll < 0.01:
                await screen.pilot.resize_terminal(*rng.choice(SIZES))
            if top.title in ("World", "Method") and roll < 0.4:
                names = (
                    [*WORLDS, "Blackjack-v1", "tests.environments:Corridor-v0"]
                    if top.title == "World"
                    else list(METHODS)
                )
                app.act(lambda names=names, top=top: top.paste(rng.choice(names)))
                key = "enter"
            elif top.is_dialog and roll > 0.75:
                key = rng.choice(["enter", "escape", "down", "right"])
            else:
                key = rng.choice(KEYS)
            app.act(lambda key=key: app.press_key(key))
            app._frame()
            assert app._exception is None
            assert not ascii_only or screen.text.isascii()
            seen.add(type(app.views[-1]).__name__)
            if roll > 0.9:
                await screen.pilot.pause(0.001)
        assert seen >= {"Playground", "Picker", "Help", "Compare", "LessonView", "Editor"}
