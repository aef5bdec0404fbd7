from pathlib import Path

import pytest

import tdtui
from tdtui import InputError
from tdtui.api import new_run
from tdtui.cli.arguments import named_world
from tdtui.cli.parser import parse
from tdtui.worlds import editing
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.grid import edited_world
from tdtui.worlds.gridmap import Tile
from tdtui.worlds.lookup import can_vary, open_world, reopening, varied
from tdtui.worlds.mdp import mdp
from tdtui.worlds.recorded import recorded_world
from tests.helpers import fingerprint


def facts(world):
    tables = world.exact and [
        each.tolist() for each in (world.tables.next_state, world.tables.probability, world.tables.reward)
    ]
    names = (world.actions, world.label(1), world.action_name(0, 0), world.task, world.picture)
    ends = (world.endings.tolist(), world.terminal.tolist(), world.allowed.tolist())
    return tables, names, ends, world.limit, world.gamma, world.grid, world.trap, world.twins, world.edges


def edited(name, **settings):
    world = open_world(name, settings=settings)
    grid = editing.resized(editing.painted(world.grid, 0, 2, "#"), 8, 11)
    return edited_world(world, editing.with_setting(editing.rewarded(grid, 7, 10, Tile(3, False, (0, 0))), "bump", -2))


def from_digits():
    Path("digits.txt").write_text("2 0 0\n0 1 3")
    return edited("digits.txt", wall=1, floor=0, start=2, goal=3)


CHANGED = {
    "set": lambda: open_world("lake-8x8", settings={"slip": 0.1}),
    "edited": lambda: edited("windy", slip=0.5),
    "edited lake": lambda: edited("lake"),
    "edited legend": from_digits,
    "other rules": lambda: edited_world(
        open_world("maze"), editing.with_setting(open_world("maze").grid, "rules", "lake")
    ),
    "env-arg": lambda: varied(open_world("lake"), "success_rate", 0.8),
    "later": lambda: varied(open_world("blocking-maze"), "after", 30),
    "gambler": lambda: varied(varied(open_world("gambler"), "goal", 10), "heads", 0.6),
    "set twice": lambda: open_world(open_world("gambler", settings={"goal": 10}), settings={"start": 3}),
    "robot": lambda: varied(open_world("robot"), "start", "low"),
    "blackjack": lambda: varied(open_world("blackjack", {"sab": False}), "natural", True),
    "mask": lambda: varied(open_world("taxi", mask=True), "is_rainy", True),
    "stepped mask": lambda: open_world("Taxi-v4", {"fickle_passenger": True}, mask=True),
    "bins": lambda: open_world("CartPole-v1", bins=(1, 2, 3, 4)),
}


@pytest.mark.parametrize("change", CHANGED)
def test_the_words_that_reopen_a_world_do(change):
    world = CHANGED[change]()
    assert facts(named_world(parse(["solve", *reopening(world)]))) == facts(world)


def test_a_world_made_in_python_has_no_such_words():
    assert reopening(mdp([[[1]]], [1])) is None


@pytest.mark.parametrize("name", [*WORLDS, *CHANGED, "Blackjack-v1", "arrays", "recording"])
def test_every_world_is_saved_whole(name):
    made = CHANGED | {
        "arrays": lambda: mdp([[[0.5, 0.5], [1, 0]]], [1, 2], gamma=0.5),
        "recording": lambda: recorded_world("trip", ("a", "b"), (((0, 3.0), (1, None)), ((1, 4.0),))),
    }
    run = new_run(made[name]() if name in made else open_world(name), {"method": "sarsa"})
    run.advance(20)
    run.save("run.npz")
    opened = tdtui.load("run.npz")
    assert facts(opened.world) == facts(run.world)
    for each in (run, opened):
        each.advance(50)
    assert fingerprint(opened) == fingerprint(run)


def test_what_can_be_varied():
    lake, robot = open_world("lake"), open_world("robot")
    assert [can_vary(lake, key) for key in ("slip", "G", "is_slippery", "heads")] == [True, True, True, False]
    assert not can_vary(robot, "slip")
    assert varied(lake, "is_slippery", False).tables.deterministic
    assert varied(open_world("windy"), "wind-chance", 0.5).grid.wind_chance == 0.5


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("taxi", {"settings": {"slip": 0.1}}, "only gamma"),
        ("taxi", {"settings": {"is_rainy": True}}, "--env-arg is_rainy"),
        ("lake", {"settings": {"is_slippery": False}}, "--env-arg is_slippery"),
        ("gambler", {"settings": {"head": 0.5}}, "Did you mean heads"),
        ("windy", {"settings": {"after": 5}}, "a map that changes"),
        ("windy", {"mask": True}, "--mask is for environments"),
        ("lake", {"mask": True}, "action_mask"),
        ("taxi", {"bins": 3}, "already a finite set"),
        ("CartPole-v1", {"bins": "3,3"}, "one count or 4"),
        ("CartPole-v1", {"bins": 1000}, "limit"),
        ("CartPole-v1", {"bins": 0}, "bins must be a whole number"),
        ("Pendulum-v1", {"bins": 3}, "its actions are"),
    ],
)
def test_options_that_do_not_fit_are_refused(name, given, message):
    with pytest.raises(InputError, match=message):
        open_world(name, **given)
