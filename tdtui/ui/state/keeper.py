"""Keeps the work that leaves the screen, and the chosen theme, without holding up a key."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from platformdirs import user_config_path

from tdtui.base.errors import InputError
from tdtui.base.files import write_text
from tdtui.base.vocabulary import THEMES
from tdtui.runs.storage.keeping import keep, packed_for_keeping
from tdtui.runs.storage.saving import Arrays
from tdtui.ui.state.slot import Slot


class Keeper:
    def __init__(self, notify: Callable[[], None]) -> None:
        self.kept = False
        self.problem = ""
        """Why some work could not be kept."""
        self.unkept: list[Sequence[Slot]] = []
        """That work, which stays in memory so that it can still be opened."""
        self._notify = notify
        self._writer = ThreadPoolExecutor(1)

    def keep(self, slots: Sequence[Slot]) -> None:
        if any(slot.has_unkept_work for slot in slots):
            files = packed_for_keeping([slot.settled_run() for slot in slots])
            for slot in slots:
                slot.kept_revision = slot.run.revision
            self._writer.submit(self._write, files, list(slots))

    def _write(self, files: dict[str, Arrays], slots: Sequence[Slot]) -> None:
        try:
            keep(files)
            self.kept = True
        except InputError as error:
            self.problem, self.unkept = str(error), [slots, *self.unkept[:9]]
            self._notify()

    def wait(self) -> None:
        self._writer.submit(int).result()


def remembered_theme() -> str:
    with suppress(OSError, UnicodeError):
        if (theme := (user_config_path("tdtui") / "theme").read_text(encoding="utf-8").strip()) in THEMES:
            return theme
    return THEMES[0]


def remember_theme(theme: str) -> None:
    with suppress(OSError, InputError):
        user_config_path("tdtui").mkdir(parents=True, exist_ok=True)
        write_text(user_config_path("tdtui") / "theme", theme + "\n")
