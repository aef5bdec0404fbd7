"""What every screen and dialog has in common, and what it needs from the host that shows it."""

from typing import NamedTuple, Protocol

from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.keys import Section

Hint = tuple[str, str]
"""Keys, with `{name}` for a command's, and a word for what they do."""


class Status(NamedTuple):
    word: str
    ink: str
    details: list[Line]
    """Most important first. Their faint parts give way to the first three."""


class Host(Protocol):
    def show_view(self, view: "View") -> None: ...

    def close_view(self, view: "View") -> None: ...

    def say(self, message: str | Line, ink: str = "") -> None: ...

    def wake(self) -> None:
        """Asks for a new frame. It is the one call that any thread may make."""


class View:
    """Its state changes in its commands, `tick` and `settle`. What paints or describes it changes nothing."""

    title = ""
    is_dialog = False
    hides_page = False
    """Whether it is a dialog that leaves nothing of the page to be seen."""

    def __init__(self, shell: Host) -> None:
        self.shell = shell

    def sections(self) -> list[tuple[Section, object]]:
        """Its commands, each with what they act on. Earlier ones shadow later ones."""
        return []

    def press(self, key: str) -> bool:
        """Takes a key as typing, ahead of all commands. Returns whether it did."""
        return False

    def paste(self, text: str) -> None:
        pass

    def click(self, x: int, y: int) -> None:
        pass

    def tick(self, seconds: float) -> None:
        """Time has passed."""

    def settle(self, canvas: Canvas) -> None:
        """Takes in finished work, asks for more, and scrolls to fit `canvas`, on which it is about to be painted."""

    def leave(self) -> None:
        """Stops whatever it has going: it is being covered or closed."""

    def close(self) -> None:
        self.shell.close_view(self)

    @property
    def busy(self) -> bool:
        """Whether it changes by itself, and so needs frames."""
        return False

    def paint(self, canvas: Canvas) -> None:
        raise NotImplementedError

    def status(self) -> Status:
        return Status(self.title, "paused", [])

    def message(self) -> Line:
        return []

    def hints(self) -> list[Hint]:
        return []
