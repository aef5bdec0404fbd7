"""Example 5.1, by the rules of Gymnasium's Blackjack-v1 and in its numbering, with exact dynamics."""

from collections import defaultdict
from functools import cache

import numpy as np

from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.outcomes import Outcomes, tabulated
from tdtui.worlds.world import World

PARTS = ((0, 32), (0, 11), (0, 2))
PART_NAMES = ("sum", "dealer", "usable ace")
ACTIONS = ("stick", "hit")
STICK, HIT = range(2)
CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
NATURAL = 31
"""A natural shows as 21 with a usable ace, but wins more often. It gets this sum, which no such hand can have."""


def state_of(total: int, dealer: int, usable: bool) -> int:
    return (total * 11 + dealer) * 2 + usable


def _drawn(total: int, usable: bool, card: int) -> tuple[int, bool]:
    hard = total + card - (10 if usable else 0)
    usable = (usable or card == 1) and hard + 10 <= 21
    return hard + 10 if usable else hard, usable


def _two_cards(first: int, second: int) -> tuple[int, bool]:
    total, usable = _drawn(*_drawn(0, False, first), second)
    return NATURAL if total == 21 else total, usable


@cache
def _dealer_ends(total: int, usable: bool) -> dict[int, float]:
    """The chance of each final score, 0 being bust."""
    if total >= 17:
        return {0 if 21 < total != NATURAL else total: 1.0}
    return _mixed({card: _drawn(total, usable, card) for card in CARDS})


def _mixed(hands: dict[int, tuple[int, bool]]) -> dict[int, float]:
    ends: defaultdict[int, float] = defaultdict(float)
    for card, hand in hands.items():
        for score, chance in _dealer_ends(*hand).items():
            ends[score] += CARDS[card] * chance
    return ends


def _payout(player: int, dealer: int, natural: bool, sab: bool) -> float:
    result = float(np.sign(min(player, 21) - min(dealer, 21)))
    if player == NATURAL and sab:
        return 0.0 if dealer == NATURAL else 1.0
    return 1.5 if player == NATURAL and natural and result > 0 else result


def blackjack_world(natural: bool = False, sab: bool = True) -> World:
    hands = [(total, False) for total in range(4, 22)] + [(total, True) for total in (*range(12, 22), NATURAL)]
    rows, start, idle = [], np.zeros(32 * 11 * 2), np.ones(32 * 11 * 2, np.bool_)
    for dealer, showing in CARDS.items():
        ends = _mixed({card: _two_cards(dealer, card) for card in CARDS})
        for first, second in ((first, second) for first in CARDS for second in CARDS):
            total, usable = _two_cards(first, second)
            start[state_of(total, dealer, usable)] += showing * CARDS[first] * CARDS[second]
        for total, usable in hands:
            idle[state := state_of(total, dealer, usable)] = False
            payouts: defaultdict[float, float] = defaultdict(float)
            for score, chance in ends.items():
                payouts[_payout(total, score, natural, sab)] += chance
            rows += [(state, STICK, state, chance, payout, True) for payout, chance in payouts.items()]
            for card, chance in CARDS.items():
                new, has_ace = _drawn(min(total, 21), usable, card)
                rows.append((state, HIT, state_of(new, dealer, has_ace), chance, -1.0 if new > 21 else 0.0, new > 21))
    dynamics = tabulated(Outcomes.of(rows), 2, start, idle=idle)
    twins = {state_of(NATURAL, dealer, True): state_of(21, dealer, True) for dealer in CARDS}
    names = [str((total, dealer, usable)).replace(" ", "") for total, dealer, usable in np.ndindex(32, 11, 2)]
    for state in twins:
        names[state] = names[state].replace(str(NATURAL), "natural")
    return World(
        "blackjack", "Blackjack", len(start), ACTIONS, "blackjack", dynamics,
        parts=PARTS, part_names=PART_NAMES, state_names=tuple(names), gamma=1.0, twins=twins,
        task=WORLDS["blackjack"].task, variables=("natural", "sab"),
    )  # fmt: skip
