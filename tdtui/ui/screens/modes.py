"""The playground's two modes in which keys mean something else: driving and editing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from tdtui.base.errors import InputError
from tdtui.base.option import Option, shown
from tdtui.base.text import number, printable
from tdtui.runs.learning_run import LearningRun
from tdtui.ui.panes.maps import describe_cell
from tdtui.ui.screens import menus
from tdtui.ui.screens.view import Command, Hint, View
from tdtui.ui.toolkit.canvas import Line
from tdtui.ui.toolkit.dialogs import Prompt
from tdtui.ui.toolkit.form import Field, Form
from tdtui.worlds import editing, gridmap
from tdtui.worlds.gridmap import CLIFF, FLOOR, GOAL, HOLE, MAX_CELLS, START, WALL, GridMap
from tdtui.worlds.mapfile import read_setting

if TYPE_CHECKING:
    from tdtui.ui.screens.playground import Playground


class Mode(View):
    def __init__(self, playground: "Playground") -> None:
        super().__init__(playground.shell)
        self.playground, self.slot = playground, playground.slot

    def close(self) -> None:
        self.playground.mode, self.slot.cursor = None, None


class Driver(Mode):
    title = "driving"
    commands: ClassVar[Sequence[Command]] = (
        Command("up", "go", "Drive up", ("up", "north")),
        Command("right", "go", "Drive right", ("right", "east")),
        Command("down", "go", "Drive down", ("down", "south")),
        Command("left", "go", "Drive left", ("left", "west")),
        Command("y", "go", "Drive up and left", ("up-left",)),
        Command("u", "go", "Drive up and right", ("up-right",)),
        Command("b", "go", "Drive down and left", ("down-left",)),
        Command("n", "go", "Drive down and right", ("down-right",)),
        Command("i", "go", "Pick the passenger up (in), or stay put", ("pick-up", "stay")),
        Command("o", "go", "Drop the passenger off (out)", ("drop-off",)),
        Command("escape d", "close", "Stop driving"),
    )

    def __init__(self, playground: "Playground") -> None:
        super().__init__(playground)
        if not isinstance(self.slot.run, LearningRun):
            raise InputError("a planning method has no agent to drive")
        self.run = self.slot.run
        playground.leave()
        playground.stepping, playground.only, self.slot.cursor = True, (), None
        self._waiting: list[int] = []

    def _actions(self) -> list[str]:
        world, state = self.run.world, self.run.state
        return [world.action_name(state, action) for action in range(world.choices(state))]

    def press(self, key: str) -> bool:
        if key.isascii() and key.isdigit():
            self.take(int(key))
            return True
        return super().press(key)

    def go(self, *names: str) -> None:
        actions = self._actions()
        action = next((actions.index(name) for name in names if name in actions), None)
        if action is None:
            raise InputError(
                f"there is no {names[0]} here. The digits 0 to {min(9, len(actions) - 1)} take any action."
            )
        self.take(action)

    def take(self, action: int) -> None:
        self._waiting.append(action)
        self.catch_up()

    def catch_up(self) -> None:
        """Moves made while the engine was loading are taken once it is there."""
        while self._waiting and self.run.ready:
            action = self._waiting.pop(0)
            self.slot.note_position()
            self.run.drive(action)

    def message(self) -> Line:
        return [
            ("You drive, and it learns from your moves. Afterwards ", "dim"),
            ("p", "key"),
            (" plays what it learned.", "dim"),
        ]

    def hints(self) -> list[Hint]:
        actions = self._actions()
        hints = [("←↑↓→", "move")] if {"left", "west"} & set(actions) else [(f"0-{min(9, len(actions) - 1)}", "action")]
        hints += [("y u b n", "↖ ↗ ↙ ↘")] * ("up-left" in actions) + [("i", "stay")] * ("stay" in actions)
        hints += [("i", "pick up"), ("o", "drop off")] * ("pick-up" in actions)
        return [*hints, (",", "undo"), ("esc", "stop driving"), ("p", "play"), ("v", "overlay")]


_SIZES = (
    Option("rows", int, "rows come and go at the bottom", 1, MAX_CELLS),
    Option("columns", int, "columns come and go at the right", 1, MAX_CELLS),
)
_MOVES = Option(
    "moves", str, "4 straight, 8 with diagonals, 9 with staying put, 2 sideways", choices=("2", "4", "8", "9")
)
_NAME = Option("name", str, "type a title for the map")


class Editor(Mode):
    title = "editing"
    commands: ClassVar[Sequence[Command]] = (
        Command("# w", "paint_cell", "Wall, or floor again", (WALL,)),
        Command("x backspace delete", "paint_cell", "Floor", (FLOOR,)),
        Command("S", "paint_cell", "Start", (START,)),
        Command("G g", "paint_cell", "Goal", (GOAL,)),
        Command("H", "paint_cell", "Hole", (HOLE,)),
        Command("C", "paint_cell", "Cliff", (CLIFF,)),
        Command("r", "ask_reward", "The cell's reward"),
        Command("]", "blow", "More wind in this column", (1,)),
        Command("[", "blow", "Less wind in this column", (-1,)),
        Command("m", "map_settings", "Size, slip, step reward, gusts, moves and name"),
        Command("u", "undo", "Undo the last edit"),
        Command("s", "save", "Save as a map file"),
        Command("escape E", "close", "Stop editing"),
    )

    def __init__(self, playground: "Playground") -> None:
        super().__init__(playground)
        if self.slot.grid is None or self.slot.run.world.dynamics is None:
            raise InputError("only a grid whose dynamics are known can be edited")
        self.slot.playback, playground.playing, playground.pane, playground.only = None, False, "map", ()
        self.slot.cursor = self.slot.focus_state

    @property
    def grid(self) -> GridMap:
        assert self.slot.grid is not None
        return self.slot.grid

    @property
    def place(self) -> tuple[int, int]:
        assert self.slot.run.world.grid is not None
        row, column = divmod(self.slot.focus_state, self.slot.run.world.grid.width)
        return min(row, self.grid.height - 1), min(column, self.grid.width - 1)

    def change(self, grid: GridMap, undoable: bool = True) -> None:
        if grid != self.grid:
            self.slot.undo += [self.grid] * undoable
            self.slot.draft = grid
            self.slot.finish_edit()

    def paint_cell(self, letter: str) -> None:
        row, column = self.place
        self.change(editing.painted(self.grid, row, column, FLOOR if self.grid.rows[row][column] == letter else letter))

    def blow(self, change: int) -> None:
        self.change(editing.blown(self.grid, self.place[1], change))

    def ask_reward(self) -> None:
        row, column = self.place
        tile = self.grid.tile(self.grid.rows[row][column])

        def pay(text: str) -> None:
            self.change(editing.rewarded(self.grid, row, column, read_setting("M", text)))

        advice = "What entering this cell pays, such as -5. Add the word end if it ends the episode: 10 end."
        self.shell.show_view(Prompt(self.shell, f"Reward of ({row},{column})", advice, shown(tile.reward), pay))

    def map_settings(self) -> None:
        def fields() -> list[Field]:
            grid = self.grid
            options = (*_SIZES, gridmap.SLIP, gridmap.STEP, gridmap.GUSTS, _MOVES, _NAME)
            values = (grid.height, grid.width, grid.slip, grid.step, grid.gusts, str(grid.moves), grid.name)
            return [Field(option, value) for option, value in zip(options, values, strict=True)]

        def apply(name: str, value: Any) -> None:
            grid = self.grid
            if name in ("rows", "columns"):
                self.change(editing.resized(grid, *((value, grid.width) if name == "rows" else (grid.height, value))))
            else:
                value = int(value) if name == "moves" else printable(value.strip(" ,;")) if name == "name" else value
                self.change(replace(grid, **{name: value}))

        self.shell.show_view(Form(self.shell, "Map", fields, apply))

    def undo(self) -> None:
        if not self.slot.undo:
            raise InputError("there is no edit to undo")
        self.change(self.slot.undo.pop(), undoable=False)

    def save(self) -> None:
        menus.save_map(self.playground)

    def message(self) -> Line:
        (row, column), grid = self.place, self.grid
        wind = f", wind {grid.wind[column]}" if grid.wind else ""
        cell = describe_cell(grid, row * grid.width + column)
        keys = [
            ("  S", "key"),
            (" start ", "dim"),
            ("G", "key"),
            (" goal ", "dim"),
            ("H", "key"),
            (" hole ", "dim"),
            ("C", "key"),
            (" cliff", "dim"),
        ]
        return [(f"({row},{column}) {cell}{wind}{f', slip {number(grid.slip)}' * bool(grid.slip)}.", ""), *keys]

    def hints(self) -> list[Hint]:
        training = "pause" if self.playground.pace.goals else "train"
        return [
            ("#", "wall"),
            ("r", "reward"),
            ("[]", "wind"),
            ("m", "map"),
            ("u", "undo"),
            ("s", "save"),
            ("esc", "done"),
            ("space", training),
            ("x", "floor"),
        ]
