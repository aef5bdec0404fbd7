"""Makes the README's picture: python -m tests.screenshot"""

import os
import tempfile
from pathlib import Path

import tdtui
from tests.ui.direct import shown

PICTURE = Path(tdtui.__file__).with_name("manual") / "playground.svg"


def draw():
    with shown(tdtui.train("windy"), tdtui.train("taxi"), size=(124, 40)) as screen:
        screen.press(*"......")
        screen.settle()
        PICTURE.write_text(screen.session.screen_as_svg(), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        draw()
