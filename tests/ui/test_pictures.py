import re

import numpy as np

import tdtui
from tdtui.worlds.lookup import open_world
from tests.helpers import run_on
from tests.ui.direct import shown


def test_named_states_show_the_agent_and_its_actions_with_their_outcomes():
    with shown("robot") as screen:
        assert re.search(r"@high +low", screen.text) and "recharge" not in "".join(
            line[:44] for line in screen.text.splitlines()
        )
        screen.press("right")
        assert re.search(
            r"In low.*search +0 +60% → low \(3\).*40% → high \(-3\).*recharge +0 +100% → high", screen.words
        )


def test_an_mdp_with_too_many_states_for_tiles_has_a_bar_for_each():
    with shown(tdtui.train("gambler", "value-iteration")) as screen:
        screen.press("home", *["down"] * 50)
        assert "state value by state" in screen.text and re.search(r"\*50 0.400 +40% → 100 \(1\)", screen.text)
        assert re.search(r"\d of 50 actions", screen.text)


def test_blackjack_is_the_book_s_two_grids():
    """Figure 5.2, with the dealer's ace first."""
    with shown(tdtui.train("blackjack", "value-iteration")) as screen:
        screen.stage.slot.overlay = "policy"
        screen.frame()
        assert "18 H S S S S S S S H H 18 S S S S S S S S S S" in screen.words
        assert "12 H H H H H H H H H H 12 H H H S S S H H H H" in screen.words
        screen.stage.slot.overlay = "values"
        screen.frame()
        assert "unit 0.1" in screen.text and re.search(r"20 +1 +6 +7 +7 +7 +7 +8 +8 +8 +4 ", screen.text)


def test_bins_are_a_slice_that_the_cursor_moves_through():
    world = open_world("CartPole-v1", bins="2,3,6,5")
    with shown(run_on(world)) as screen:
        screen.press("home", "up", "right", "right", "[", "]")
        assert np.unravel_index(screen.stage.slot.cursor, world.shape) == (1, 1, 2, 1)


def test_teleports_and_other_rules_are_edited_and_drawn():
    with shown("S..\n..G", size=(140, 40)) as screen:
        screen.press("E", "right", "r")
        screen.type("10 to 1,0")
        assert "pays 10 and leads to (1,0)" in screen.text
        screen.press("m", *["down"] * 4)
        screen.type("-5")
        screen.press("escape", "escape")
        assert "A→a +10" in screen.text and "bump -5" in screen.text


def test_a_run_that_has_not_learned_says_so_and_why():
    with shown(tdtui.train("maze", episodes=30, max_steps=5)) as screen:
        found = screen.stage.slot.facts.diagnosis
        assert found.failed and found.cause in screen.words and "W advice" in screen.text
        screen.press("W")
        assert found.reason.replace("--", "") in screen.words
