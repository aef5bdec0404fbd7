"""What every screen and dialog has in common: its keys as data, and the shell that shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from tdtui.runs.run import Run
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line

if TYPE_CHECKING:
    from tdtui.ui.screens.playground import Playground
    from tdtui.ui.state.keeper import Keeper

Action = Callable[[], object]
ARROWS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
VI_KEYS = {"k": "up", "j": "down", "h": "left", "l": "right"}
Hint = tuple[str, str]
"""A key and a word for what it does."""


@dataclass(frozen=True)
class Command:
    keys: str
    """Separated by blanks. The first is the one shown."""
    action: str
    """The method that it calls."""
    help: str
    arguments: tuple[Any, ...] = ()

    def bound_to(self, owner: object) -> Action:
        return partial(getattr(owner, self.action), *self.arguments)


def obey(owner: object, commands: Sequence[Command], key: str) -> bool:
    """Carries out the command that `key` stands for. Returns whether there is one."""
    for command in commands:
        if key in command.keys.split():
            command.bound_to(owner)()
            return True
    return False


class Status(NamedTuple):
    word: str
    ink: str
    details: list[Line]
    """Most important first."""


class Shell(Protocol):
    """What views need from the app."""

    @property
    def cramped(self) -> bool: ...

    @property
    def keeper(self) -> "Keeper": ...

    def show_view(self, view: "View") -> None: ...

    def close_view(self, view: "View") -> None: ...

    def return_to_playground(self, slots: Sequence[Slot]) -> "Playground": ...

    def say(self, message: str, ink: str = "") -> None: ...

    def wake(self) -> None:
        """Asks for a new frame. It may be called from any thread."""

    def keep(self, slots: Sequence[Slot]) -> None: ...

    def screen_as_svg(self) -> str: ...


class View:
    title = ""
    commands: ClassVar[Sequence[Command]] = ()
    is_dialog = False

    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def paint(self, canvas: Canvas) -> None:
        raise NotImplementedError

    def press(self, key: str) -> bool:
        """Returns whether the key meant anything here."""
        return obey(self, self.commands, key)

    def offered(self) -> list[tuple[Command, Action]]:
        """Its commands, for the help and the palette."""
        return [(command, command.bound_to(self)) for command in self.commands]

    def paste(self, text: str) -> None:
        pass

    def click(self, x: int, y: int) -> None:
        pass

    def status(self) -> Status:
        return Status(self.title, "paused", [])

    def message(self) -> Line:
        return []

    def hints(self) -> list[Hint]:
        return []

    @property
    def busy(self) -> bool:
        """Whether it changes by itself, and so needs frames."""
        return False

    def tick(self, seconds: float) -> None:
        pass

    def sprints(self) -> list[tuple[Run, int]]:
        """The runs to train at full speed, and the episode at which each stops."""
        return []

    def work(self) -> Sequence[Slot]:
        """The runs to keep when it is left."""
        return ()

    def leave(self) -> None:
        """Stops whatever it has going: it is being covered or closed."""

    def close(self) -> None:
        self.shell.close_view(self)
