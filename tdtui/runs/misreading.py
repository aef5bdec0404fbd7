"""Looks for another reading of a table that scores badly: another numbering, or another version of the world."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from tdtui.base.text import number
from tdtui.planning.model import model_of
from tdtui.planning.optimum import optimal_return
from tdtui.planning.solve import solve
from tdtui.runs.scoring import score_table
from tdtui.runs.storage.tables import Table
from tdtui.worlds.dynamics import Cause, Dynamics
from tdtui.worlds.world import TaxiState, World

TRIED = 4
FAR_BETTER = 0.15
"""A reading is named if it leaves at most this share of the way to the optimum."""
AGREES = 0.7
"""A bare policy must also take a best action in this share of the states."""
FEWEST_STATES = 10
"""In a smaller world, some reading or other of any table is right by luck."""


def misreading(world: World, table: Table, gamma: float, limit: int, shortfall: float) -> str:
    live = model_of(world.tables).reachable & ~world.terminal
    if live.sum() < FEWEST_STATES:
        return ""
    optimal = solve(world, gamma).optimal[live]

    def agreement(reading: tuple[str, Table]) -> float:
        return float(np.take_along_axis(optimal, reading[1].q(world, gamma)[live].argmax(1)[:, None], 1).mean())

    likeliest: list[tuple[float, str, Table]] = []
    for reading in _renumbered(world, table):
        likeliest = sorted([*likeliest, (agreement(reading), *reading)], key=lambda each: -each[0])[:TRIED]
    has_values = table.kind in ("q", "v")
    readings = [(how, world, other) for agrees, how, other in likeliest if has_values or agrees >= AGREES]
    for how, its_world, other in [*((how, version, table) for how, version in _versions(world)), *readings]:
        # Values also obey the Bellman equation better where they belong. Two versions may differ in a few states only.
        if has_values and _residual(its_world, other) >= (0.6 if its_world is world else 1.1) * _residual(world, table):
            continue
        best = optimal_return(its_world, limit)
        gets = score_table(its_world, other.q(its_world, gamma), limit).greedy_return
        if best - gets <= min(FAR_BETTER * shortfall, abs(best) / 2 + 1e-9):
            of = "" if its_world is world else f", where the optimum is {number(best)}"
            return f"{how} it scores {number(gets)}{of}."
    return ""


def _renumbered(world: World, table: Table) -> Iterator[tuple[str, Table]]:
    layouts = {"": np.arange(world.n_states)}
    if world.grid is not None:
        cells = np.arange(world.n_states).reshape(world.shape)
        layouts["its states are numbered column by column"] = cells.reshape(world.shape[::-1]).T.ravel()
        layouts["its rows are counted from the bottom"] = cells[::-1].ravel()
    columns = table.values.shape[1]
    orders = permutations(range(columns)) if columns <= 4 else [tuple(range(columns))]
    for (layout, states), order in product(layouts.items(), orders):
        named = ", ".join(world.actions[order.index(column)] for column in range(columns))
        reordered = order != tuple(range(columns))
        causes = [layout, f"its actions are in the order {named}" if reordered else ""]
        if any(causes):
            how = f"Perhaps {' and '.join(filter(None, causes))}: read that way,"
            yield how, replace(table, values=table.values[states][:, order])
    if table.kind in ("q", "v"):
        costs = np.where(np.isfinite(table.values), -table.values, -np.inf)
        yield "Perhaps it holds costs, so that the lowest is best: read that way,", replace(table, values=costs)


def _versions(world: World) -> Iterator[tuple[str, World]]:
    dynamics = world.tables
    if world.picture == "taxi" and dynamics.deterministic:
        # That map lacks the wall between the second and third cells of the second row.
        east, west, next_state = world.actions.index("east"), world.actions.index("west"), dynamics.next_state.copy()
        for passenger, destination in product(range(5), range(4)):
            left, right = (TaxiState(1, column, passenger, destination).number for column in (1, 2))
            next_state[left * world.n_actions + east], next_state[right * world.n_actions + west] = right, left
        old = replace(world, source=replace(dynamics, next_state=next_state))
        yield "Perhaps it was learned on Taxi-v2, whose map has one wall fewer: there", old
    sure = (dynamics.cause & Cause.SLIPPED.value) == 0
    counts = dynamics.per_pair(sure.astype(np.float64)).astype(np.int64)
    if not sure.all() and counts.all():
        chances = dynamics.probability[sure] / np.repeat(dynamics.per_pair(dynamics.probability * sure), counts)
        outcomes = dynamics.next_state[sure], chances, dynamics.reward[sure], dynamics.terminal[sure]
        firm = Dynamics.of(counts, *outcomes, dynamics.start, allowed=dynamics.allowed, idle=dynamics.idle)
        yield "Perhaps it was learned without slipping: there", replace(world, source=firm)


def _residual(world: World, table: Table) -> float:
    """How far the values are from one backup of themselves, at the gamma that suits them best."""
    model, values = model_of(world.tables), np.where(np.isfinite(table.values), table.values, 0)
    live = model.reachable & ~world.terminal

    q = np.where(world.allowed, values, -np.inf)
    best, states = q.max(1), np.arange(len(q))
    ahead = model.expect(best)
    taken = (model.backup(best, 0.99) if table.kind == "v" else q).argmax(1)
    unexplained, follows = (best - model.reward[states, taken])[live], ahead[states, taken][live]
    return min(float(np.abs(unexplained - gamma * follows).mean()) for gamma in (0.5, 0.8, 0.9, 0.95, 0.99, 1.0))
