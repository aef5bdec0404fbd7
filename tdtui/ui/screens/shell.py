"""What the screens need from the session that shows them, and what it needs from them."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tdtui.ui.state.keeper import Keeper
from tdtui.ui.state.slot import Slot
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.view import Host, View


class Shell(Host, Protocol):
    keeper: Keeper
    answering: bool
    """Whether a key is waiting for the frame that is being made."""

    @property
    def cramped(self) -> bool: ...

    def open_lesson(self, name: str) -> None: ...

    def return_to_playground(self, slots: Sequence[Slot]) -> Stage: ...

    def screen_as_svg(self) -> str: ...


class Page(View):
    """A view that fills the screen."""

    shell: Shell
    stage: Stage | None = None
    """The runs that it shows, if any."""


class StagePage(Page):
    stage: Stage


Opener = Callable[[Shell], Page]
