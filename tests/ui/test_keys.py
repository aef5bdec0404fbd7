import re
from pathlib import Path

import pytest

from tdtui.base.errors import InputError
from tdtui.ui.session import SECTIONS
from tdtui.ui.state.config import users_keymap
from tests.ui.direct import shown
from tests.ui.pilot import screen_of


def keymap_of(text):
    path = Path("config/tdtui/keys.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return users_keymap(SECTIONS)


def test_no_section_has_a_name_or_a_key_twice():
    for section in SECTIONS:
        words = [word for command in section.commands for word in (f"{{{command.name}}}", *command.keys.split())]
        assert len(words) == len(set(words))


def test_a_remapped_key_works_and_is_the_one_shown():
    with shown("windy", keymap=keymap_of('\ufeff[playground]\r\nstep = "s"\r\ntrain = ["F5", "ctrl+t"]\r\n')) as screen:
        assert "Press f5 to watch it learn" in screen.text and "f5 train  s step" in screen.text
        screen.press(".", "s", "space")
        assert (screen.run.steps, screen.stage.running) == (1, False)
        screen.press("?")
        assert "s One step forward" in screen.text and "Save the run" not in screen.text
        screen.press("escape", ":")
        screen.type("save")
        assert "A file name" in screen.text


def test_keys_that_a_mode_shadows_are_listed_nowhere():
    with shown("windy", size=(140, 50)) as screen:
        screen.press("E", "?")
        assert "r The cell's reward" in screen.text and "Reset the run" not in screen.text
        screen.press("escape", ":", *"reset")
        assert re.search(r"Reset the run +reset", screen.text)
        screen.press("escape", "escape", "d", "?")
        assert "o Drop off" in screen.text and "Settings" not in screen.text and "Move the cursor" not in screen.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[playground]\nstepp = "s"', "command 'stepp'. Did you mean step"),
        ('[playgrond]\nstep = "s"', "Did you mean playground"),
        ('step = "s"', "must stand under a heading"),
        ('[playground]\nstep = "spcae"', "Did you mean space"),
        ('[playground]\nstep = "x"\nplay = "x"', "x is given to both step and play"),
        ('[playground]\nstep = "x"\n[everywhere]\nquit = "x"', "x is given to both"),
        ('[playground]\nstep = "ctrl+c"', "always quits"),
        ("[playground]\nstep = 5", "needs keys in quotes"),
        ("[playground]\nstep = s", "line 2"),
    ],
)
def test_a_faulty_file_of_keys_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=rf"keys.toml: .*{re.escape(message)}"):
        keymap_of(text)


async def test_typing_has_a_cursor_and_keys_typed_ahead_reach_their_dialog():
    async with screen_of("windy") as screen:
        await screen.press("w", *"clff", "left", "left", "i", "home", "x", "backspace", "enter")
        await screen.until("Cliff")
        await screen.press("s", "right", "ctrl+w", *"csv")
        await screen.until("> cliff-sarsa.csv_")
