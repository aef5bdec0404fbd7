"""Set TDTUI_KEYS=50000 for a long run, and TDTUI_SEED for other keys."""

import os
import random
import zlib
from collections import deque

import numpy as np
import pytest

from tdtui.learning.methods import METHODS
from tdtui.runs.run import Run
from tdtui.ui.toolkit.cached import Cached
from tdtui.worlds.catalog import WORLDS
from tests.ui.direct import shown

KEYS = [
    *".,efpdrwmobxvVctuzBYy[]{}ECLsXO?:TK+-#SGHynigahjkl0159é",
    *["space", "enter", "escape", "up", "down", "left", "right", "tab"] * 3,
    *["escape", "shift+tab", "pageup", "pagedown", "home", "end", "backspace", "ctrl+p", "f5"] * 2,
]
ENTRANCES = [["E"], ["d"], ["C"], ["L", "enter"], ["b"], ["L", "up", "up", "enter"], ["L", *"taxi", "enter"], ["?"]]
SIZES = [(80, 24), (80, 24), (60, 18), (61, 33), (140, 40), (200, 19), (20, 5), (1, 1), (95, 27)]


def state_of(thing, seen):
    """All that the screen holds, as plain values. Of a run, only what any step or change would alter."""
    if isinstance(thing, np.ndarray):
        return zlib.crc32(thing.tobytes())
    if isinstance(thing, list | tuple | deque):
        return [state_of(each, seen) for each in thing]
    if isinstance(thing, dict):
        return [(id(key), state_of(each, seen)) for key, each in thing.items()]
    if isinstance(thing, Run):
        return thing.revision, thing.notice, state_of(thing.table, seen), [mark.greedy_return for mark in thing.marks]
    if type(thing).__module__.startswith("tdtui.ui") and id(thing) not in seen and not isinstance(thing, Cached):
        seen.add(id(thing))
        return state_of(vars(thing), seen)
    return thing if isinstance(thing, str | int | float) else id(thing)


@pytest.mark.parametrize("ascii_only", [False, True])
def test_random_keys_never_break_the_screen_and_painting_changes_nothing(ascii_only):
    rng = random.Random(int(os.environ.get("TDTUI_SEED", 0)) * 2 + ascii_only)
    with shown("windy", "taxi", ascii=ascii_only) as screen:
        session, seen = screen.session, set()
        for count in range(int(os.environ.get("TDTUI_KEYS", 640)) // 2):
            if count % 40 == 0:
                # Chance alone would stay on one screen for long stretches.
                for key in ["escape"] * 5 + ENTRANCES[count // 40 % len(ENTRANCES)]:
                    session.press(key)
                    seen |= {type(session.views[-1]).__name__, screen.stage.mode}
            roll, top = rng.random(), session.views[-1]
            if roll < 0.01:
                session.resize(rng.choice(SIZES))
            if top.title in ("World", "Method") and roll < 0.4:
                others = ["Blackjack-v1", "tests.environments:Corridor-v0"]
                session.paste(rng.choice([*WORLDS, *others] if top.title == "World" else list(METHODS)))
                key = "enter"
            elif top.is_dialog and roll > 0.75:
                key = rng.choice(["enter", "escape", "down", "right"])
            else:
                key = rng.choice(KEYS)
            session.press(key)
            session.sprint()
            screen.now += 0.02
            session.settle()
            before = state_of(session, set())
            text = session.paint().text()
            assert state_of(session, set()) == before
            assert not ascii_only or text.isascii()
            seen.add(type(session.views[-1]).__name__)
        assert seen >= {"Playground", "Picker", "Help", "Compare", "LessonView", "editing", "driving"}
