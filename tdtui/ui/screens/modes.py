"""The playground's two modes in which keys mean something else: driving and editing."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tdtui.base.errors import InputError
from tdtui.base.option import Option, shown
from tdtui.base.text import number
from tdtui.ui.panes.maps import describe_cell
from tdtui.ui.screens import storing
from tdtui.ui.screens.shell import StagePage
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.canvas import Line
from tdtui.ui.toolkit.dialogs import Choice, Picker, Prompt
from tdtui.ui.toolkit.form import Field, Form
from tdtui.ui.toolkit.keys import Command, Section, keyed
from tdtui.ui.toolkit.view import Hint
from tdtui.worlds import editing
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, MAX_CELLS, START, WALL, GridMap, Tile
from tdtui.worlds.mapfile import read_setting


class Mode(NamedTuple):
    section: Section
    message: Callable[[Slot], Line]
    hints: Callable[[Stage], list[Hint]]


def _actions(slot: Slot) -> dict[str, int]:
    world, state = slot.run.world, slot.run.state or 0
    return {world.action_name(state, action): action for action in world.offered(state)}


def _go(page: StagePage, names: tuple[str, ...]) -> None:
    actions = _actions(page.stage.slot)
    action = next((actions[name] for name in names if name in actions), None)
    if action is None:
        raise InputError(f"there is no {names[0]} here, only {', '.join(list(actions)[:10])}")
    page.stage.drive(action)


def _take(page: StagePage, action: int) -> None:
    page.stage.drive(action)


def _ask_action(page: StagePage) -> None:
    choices = [Choice(name, "", action) for name, action in _actions(page.stage.slot).items()]
    page.shell.show_view(Picker(page.shell, "Action", choices, page.stage.drive))


def _driving_message(slot: Slot) -> Line:
    return keyed("You drive, and it learns from your moves. Afterwards {play} plays what it learned.", "dim")


def _driving_hints(stage: Stage) -> list[Hint]:
    actions = _actions(stage.slot)
    if {"left", "west"} & set(actions):
        hints = [("{go-left}{go-up}{go-down}{go-right}", "move")]
    else:
        hints = [(f"{{action-{action}}}", name) for name, action in list(actions.items())[:4]] + [("{action}", "any")]
    if "up-left" in actions:
        hints.append(("{go-up-left} {go-up-right} {go-down-left} {go-down-right}", "↖ ↗ ↙ ↘"))
    if "stay" in actions:
        hints.append(("{pick-up}", "stay"))
    if "pick-up" in actions:
        hints += [("{pick-up}", "pick up"), ("{drop-off}", "drop off")]
    return [*hints, ("{rewind}", "undo"), ("{done}", "stop driving"), ("{play}", "play"), ("{overlay}", "overlay")]


DRIVING = Section(
    "driving",
    (
        Command("go-left", "left h", "Drive", partial(_go, names=("left", "west"))),
        Command("go-up", "up k", "Drive", partial(_go, names=("up", "north"))),
        Command("go-down", "down j", "Drive", partial(_go, names=("down", "south"))),
        Command("go-right", "right l", "Drive", partial(_go, names=("right", "east"))),
        Command("go-up-left", "y", "Drive ↖ ↗ ↙ ↘", partial(_go, names=("up-left",))),
        Command("go-up-right", "u", "Drive ↖ ↗ ↙ ↘", partial(_go, names=("up-right",))),
        Command("go-down-left", "b", "Drive ↖ ↗ ↙ ↘", partial(_go, names=("down-left",))),
        Command("go-down-right", "n", "Drive ↖ ↗ ↙ ↘", partial(_go, names=("down-right",))),
        Command("pick-up", "i", "Pick up (in), or stay put", partial(_go, names=("pick-up", "stay"))),
        Command("drop-off", "o", "Drop off (out)", partial(_go, names=("drop-off",))),
        *(Command(f"action-{n}", str(n), "An action by its number", partial(_take, action=n)) for n in range(10)),
        Command("action", "a", "An action by its name", _ask_action),
        Command("done", "escape d", "Stop driving", lambda page: page.stage.end_mode()),
    ),
)

_SIZES = (
    Option("rows", int, "rows come and go at the bottom", 1, MAX_CELLS),
    Option("columns", int, "columns come and go at the right", 1, MAX_CELLS),
)


def _place(slot: Slot) -> tuple[GridMap, int, int]:
    """The grid with every edit in it, and the cursor's row and column."""
    assert slot.grid is not None and slot.run.world.grid is not None
    row, column = divmod(slot.focus_state, slot.run.world.grid.width)
    return slot.grid, min(row, slot.grid.height - 1), min(column, slot.grid.width - 1)


def _paint(page: StagePage, letter: str) -> None:
    grid, row, column = _place(page.stage.slot)
    page.stage.slot.edit(editing.painted(grid, row, column, FLOOR if grid.rows[row][column] == letter else letter))


def _blow(page: StagePage, change: int) -> None:
    grid, _, column = _place(page.stage.slot)
    page.stage.slot.edit(editing.blown(grid, column, change))


def _ask_reward(page: StagePage) -> None:
    grid, row, column = _place(page.stage.slot)

    def pay(text: str) -> None:
        tile = read_setting("M", text) or Tile(grid.step, False)
        page.stage.slot.edit(editing.rewarded(grid, row, column, tile))

    advice = (
        "What entering this cell pays, such as -5, or 10 end if that ends the episode. "
        "A teleport, such as 10 to 4,1, pays on leaving for that row and column."
    )
    letter = grid.rows[row][column]
    reward = grid.settings().get(letter, shown(grid.tile(letter).reward))
    page.shell.show_view(Prompt(page.shell, f"Reward of ({row},{column})", advice, reward, pay))


def _map_settings(page: StagePage) -> None:
    slot = page.stage.slot

    def fields() -> list[Field]:
        grid = _place(slot)[0]
        sizes = [
            Field(option, size, by_one=True) for option, size in zip(_SIZES, (grid.height, grid.width), strict=True)
        ]
        return sizes + [Field(option, value) for option, value in editing.settings(grid)]

    def apply(name: str, value: Any) -> None:
        grid = _place(slot)[0]
        if name in ("rows", "columns"):
            slot.edit(editing.resized(grid, *((value, grid.width) if name == "rows" else (grid.height, value))))
        else:
            slot.edit(editing.with_setting(grid, name, value))

    page.shell.show_view(Form(page.shell, "Map", fields, apply))


def _undo(page: StagePage) -> None:
    slot = page.stage.slot
    restored = slot.edits.undo(slot.run)
    if restored.steps != slot.run.steps:
        page.shell.keeper.guard.keep([slot.run])
        page.shell.say(keyed("The map and the table are as before the edit. What was learned since is kept: {open}."))
    if restored is not slot.run:
        slot.run.close()
        slot.take_over(restored)
    slot.finish_edit()


def _editing_message(slot: Slot) -> Line:
    grid, row, column = _place(slot)
    facts = [describe_cell(grid, row * grid.width + column)]
    if grid.wind:
        facts.append(f"wind {grid.wind[column]}")
    if grid.slip:
        facts.append(f"slip {number(grid.slip)}")
    keys = keyed("  Keys: {start} start {goal} goal {hole} hole {cliff} cliff", "dim")
    return [(f"({row},{column}) {', '.join(facts)}.", ""), *keys]


def _editing_hints(stage: Stage) -> list[Hint]:
    return [
        ("{wall}", "wall"),
        ("{reward}", "reward"),
        ("{less-wind}{more-wind}", "wind"),
        ("{map}", "map"),
        ("{undo}", "undo"),
        ("{save-map}", "save"),
        ("{done}", "done"),
        ("{train}", "pause" if stage.pace.goals else "train"),
        ("{floor}", "floor"),
    ]


EDITING = Section(
    "editing",
    (
        Command("wall", "# w", "Wall, or floor again", partial(_paint, letter=WALL)),
        Command("floor", "x backspace delete", "Floor", partial(_paint, letter=FLOOR)),
        Command("start", "S", "Start", partial(_paint, letter=START)),
        Command("goal", "G g", "Goal", partial(_paint, letter=GOAL)),
        Command("hole", "H", "Hole", partial(_paint, letter=HOLE)),
        Command("cliff", "C", "Cliff", partial(_paint, letter=CLIFF)),
        Command("reward", "r", "The cell's reward, or a teleport", _ask_reward),
        Command("more-wind", "]", "More wind in this column", partial(_blow, change=1)),
        Command("less-wind", "[", "Less wind in this column", partial(_blow, change=-1)),
        Command("map", "m", "The map's size and rules", _map_settings),
        Command("undo", "u", "Undo the last edit", _undo),
        Command("save-map", "s", "Save as a map file", storing.save_map),
        Command("done", "escape E", "Stop editing", lambda page: page.stage.end_mode()),
    ),
)

MODES = {
    "driving": Mode(DRIVING, _driving_message, _driving_hints),
    "editing": Mode(EDITING, _editing_message, _editing_hints),
}
