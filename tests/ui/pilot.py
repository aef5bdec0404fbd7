from contextlib import asynccontextmanager
from time import monotonic

from tests.helpers import run_on


class Screen:
    """The app under Textual's Pilot."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return self.app.surface.canvas.text()

    @property
    def run(self):
        return self.app.playground.slot.run

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
        await self.until(lambda: not self.app._keyed)

    async def type(self, text):
        for key in text:
            self.app.act(lambda key=key: self.app.press_key("space" if key == " " else key))
        await self.press("enter")

    async def until(self, wanted, seconds=60):
        deadline = monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert monotonic() < deadline, f"never saw {wanted!r} in\n{self.text}"
            await self.pilot.pause(0.01)

    async def settle(self):
        def still():
            view = self.app.visible_views[0]
            return not (view.busy or self.app._next_frame) and all(slot.facts.settled for slot in view.work())

        await self.until(still)


@asynccontextmanager
async def screen_of(*runs, size=(80, 24), first_view=None, **look):
    from tdtui.ui.app import Tdtui
    from tdtui.ui.toolkit.look import Look

    app = Tdtui([run_on(run) if isinstance(run, str) else run for run in runs], Look(**look), first_view)
    async with app.run_test(size=size) as pilot:
        screen = Screen(app, pilot)
        await screen.settle()
        yield screen
        app.keep_everything()
