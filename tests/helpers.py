import json
from contextlib import asynccontextmanager
from time import monotonic

import numpy as np

from tdtui.api import new_run
from tdtui.cli.main import main
from tdtui.methods import METHODS
from tdtui.worlds.grid import grid_world
from tdtui.worlds.mapfile import parse_map

UP, RIGHT, DOWN, LEFT = range(4)
LEARNERS = [name for name, method in METHODS.items() if method.kind != "planning"]
VARIANTS = [
    *({"method": name} for name in METHODS),
    {"method": "sarsa-lambda", "traces": "accumulating", "alpha": 0.02},
    {"method": "monte-carlo", "visits": "first", "average": "mean"},
    {"method": "td0", "batch": True},
    {"method": "td0", "off_policy": True, "policy": "optimal"},
    {"method": "mc-prediction", "off_policy": True, "policy": "optimal"},
]


def variant_name(settings):
    return "-".join(map(str, settings.values()))


def world_of(text):
    return grid_world(parse_map(text), "test")


def run_on(world, method=None, table=None, **settings):
    run = new_run(
        world_of(world) if "S" in str(world)[:200] and isinstance(world, str) else world, {"method": method, **settings}
    )
    if table is not None:
        run.load_table(np.array(table, float).reshape(run.table.shape))
    return run


def fingerprint(run):
    return run.steps, run.episodes, run.state, run.table.tobytes(), run.returns.tobytes(), run.lengths.tobytes()


def cli_json(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(capsys.readouterr().out, parse_constant=refuse)


def cli_error(capsys, *words):
    assert main(list(map(str, words))) == 2
    output = capsys.readouterr()
    assert output.out == ""
    return output.err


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
    from tdtui.ui.look import Look

    app = Tdtui([run_on(run) if isinstance(run, str) else run for run in runs], Look(**look), first_view)
    async with app.run_test(size=size) as pilot:
        screen = Screen(app, pilot)
        await screen.settle()
        yield screen
        app.keep_everything()
