import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tdtui import InputError
from tdtui.worlds import editing
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.dynamics import fault
from tdtui.worlds.gridmap import Tile
from tdtui.worlds.lookup import open_world
from tdtui.worlds.mapfile import parse_map
from tdtui.worlds.recorded import recorded_world
from tdtui.worlds.registering import IDS
from tests.helpers import DOWN, LEFT, RIGHT, UP, run_on, world_of


def outcomes(world, state, action):
    dynamics, found = world.tables, {}
    for each in dynamics.outcomes(state, action):
        key = int(dynamics.next_state[each]), float(dynamics.reward[each]), bool(dynamics.terminal[each])
        found[key] = round(found.get(key, 0) + dynamics.probability[each], 9)
    return found


def leads_to(world, state, action):
    ((following, _, _),) = outcomes(world, state, action)
    return following


@pytest.mark.parametrize("name", WORLDS)
def test_built_in_dynamics_are_sound(name):
    world = open_world(name)
    assert fault(world.tables, world.n_states, world.n_actions) == ""


def test_wind_is_that_of_the_column_left_and_is_clamped_once():
    windy = open_world("windy")
    assert [leads_to(windy, 16, action) for action in range(4)] == [6, 7, 6, 5]
    assert [leads_to(windy, 48, action) for action in range(4)] == [28, 39, 48, 37]
    assert [leads_to(windy, state, RIGHT) for state in (30, 31, 32, 33)] == [31, 32, 33, 24]


def test_gusts_blow_only_in_windy_columns():
    gusts = open_world("windy-gusts")
    assert len(outcomes(gusts, 30, RIGHT)) == 1
    assert outcomes(gusts, 33, RIGHT) == {(state, -1, False): 0.333333333 for state in (14, 24, 34)}


def test_slip_goes_sideways_and_walls_hold():
    assert outcomes(open_world("four-by-three"), 9, UP) == {
        (9, -0.04, False): 0.8,
        (8, -0.04, False): 0.1,
        (10, -0.04, False): 0.1,
    }


def test_a_cliff_leads_to_any_start_and_does_not_end():
    assert outcomes(world_of("SCG\nS.."), 0, RIGHT) == {(0, -100, False): 0.5, (3, -100, False): 0.5}


def test_a_cell_pays_on_entry_not_for_staying():
    world = world_of("M = -5\nA = 10 end\nSMA")
    assert outcomes(world, 0, RIGHT) == {(1, -5, False): 1}
    assert outcomes(world, 1, DOWN) == {(1, -1, False): 1}
    assert outcomes(world, 1, RIGHT) == {(2, 10, True): 1}


def test_a_diagonal_off_the_map_stays_put():
    assert leads_to(world_of("moves = 8\nS..\n..G"), 0, 4) == 0


def test_wind_stops_under_a_wall():
    assert leads_to(world_of("wind = 0 3\n.G\n#.\n..\n.S"), 7, LEFT) == 4


def test_states_are_decoded():
    assert open_world("windy").label(30) == "(3,0)"
    assert open_world("taxi").label(gymnasium.make("Taxi-v4").unwrapped.encode(0, 1, 1, 2)) == "(0,1) G>Y"


@pytest.mark.parametrize("env_id", IDS)
def test_our_environments_pass_check_env(env_id):
    env = gymnasium.make(env_id, render_mode="ansi")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
    env.reset(seed=0)
    assert env.step(RIGHT)[:4] == (31, -1, False, False)
    assert "S @ . . . . . G" in env.render()


def test_the_engine_samples_the_stated_chances():
    run = run_on(
        "G=1\nH=0\nstep=0\nslip=0.4\nHHH\nHSG\nHHH", "q-learning", table=np.tile([0, 9, 0, 0], 9), epsilon=0, alpha=1e-9
    )
    run.train(20_000)
    assert run.returns.mean() == pytest.approx(0.6, abs=0.015)


def test_edits_keep_the_map_valid():
    grid = parse_map("S.G")
    with pytest.raises(InputError, match="needs a start"):
        editing.painted(grid, 0, 0, "#")
    with pytest.raises(InputError, match="limit"):
        editing.resized(grid, 600, 600)
    edited = editing.resized(editing.blown(editing.rewarded(grid, 0, 1, Tile(-5, False)), 1, 2), 2, 4)
    assert (edited.rows, edited.wind, edited.declared) == (("SAG.", "...."), (0, 2, 0, 0), {"A": Tile(-5, False)})
    assert parse_map(edited.text()) == edited


def test_a_bump_pays_in_place_of_a_step():
    world = world_of("bump = -7\nslip = 0.2\nS#\n.G")
    assert outcomes(world, 0, DOWN) == {(2, -1, False): 0.8, (0, -7, False): 0.2}
    assert outcomes(world_of("bump = -7\nmoves = 9\nSG"), 0, 8) == {(0, -1, False): 1}


def test_the_wind_may_rest():
    world = world_of("wind = 1 0\nwind chance = 1/4\n.G\nS.")
    assert outcomes(world, 2, RIGHT) == {(1, -1, True): 0.25, (3, -1, False): 0.75}


def test_a_teleport_pays_when_it_is_left_whatever_the_slip():
    world = world_of("slip = 1\nA = 10 to 0,2\nSAG")
    assert outcomes(world, 0, UP) == {(0, -1, False): 0.5, (1, -1, False): 0.5}
    assert outcomes(world, 1, LEFT) == {(2, 10, True): 1}
    with pytest.raises(InputError, match="A leads to 0,2, which is a wall"):
        editing.painted(world.grid, 0, 2, "#")


def test_a_later_map_keeps_what_it_does_not_change():
    grid = parse_map("step = -2\nS.G\nafter = 10 steps\nslip = 0.5\nafter: 20\nG.S")
    (first, second), (last, third) = grid.later, grid.later[1].later
    assert (first, second.rows, second.slip, second.step) == (10, ("S.G",), 0.5, -2)
    assert (last, third.rows, third.slip) == (20, ("G.S",), 0.5)
    assert parse_map(grid.text()) == grid
    with pytest.raises(InputError, match="same size"):
        parse_map("S.G\nafter = 5\nSG")


def test_a_record_that_stops_unfinished_is_cut_off():
    with recorded_world("trip", ("a", "b"), (((0, 3.0), (1, None)), ((1, 4.0),))).open() as trip:
        assert (trip.reset(0), trip.step(0)) == (0, (1, 3, False, True))
        assert (trip.reset(), trip.step(0)) == (1, (2, 4, True, False))
