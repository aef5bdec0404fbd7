"""Makes the README's picture: python -m tests.screenshot"""

import asyncio
import os
import tempfile
from pathlib import Path

import tdtui
from tests.ui.pilot import screen_of

PICTURE = Path(tdtui.__file__).with_name("manual") / "playground.svg"


async def draw():
    async with screen_of(tdtui.train("windy"), tdtui.train("taxi"), size=(124, 40)) as screen:
        await screen.press(*"......")
        await screen.settle()
        PICTURE.write_text(screen.app.screen_as_svg(), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        asyncio.run(draw())
