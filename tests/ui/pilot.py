"""The whole app under Textual's Pilot."""

from contextlib import asynccontextmanager
from time import monotonic

from tdtui.ui.app import Tdtui
from tests.ui.direct import session_of


class Screen:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return self.app.shown.text()

    async def press(self, *keys):
        """Waits for the frame that answers them."""
        await self.pilot.press(*keys)
        worker = self.app.worker
        await self.until(lambda: self.app.frame and self.app.frame.answered == worker.sent)

    async def until(self, wanted, seconds=30):
        deadline = monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert self.app.crash is None
            assert monotonic() < deadline, f"never saw {wanted!r} in\n{self.text}"
            await self.pilot.pause(0.01)


@asynccontextmanager
async def screen_of(*runs, size=(80, 24), first_view=None, **look):
    app = Tdtui(session_of(runs, look, first_view=first_view))
    async with app.run_test(size=size) as pilot:
        screen = Screen(app, pilot)
        await screen.press()
        try:
            yield screen
        finally:
            app.worker.send(app.session.quit)
            while not app.session.quitting and app.crash is None:
                await pilot.pause(0.01)
