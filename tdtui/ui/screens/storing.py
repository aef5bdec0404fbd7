"""The playground's dialogs for saving, exporting and opening work."""

from collections.abc import Sequence

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, user_path, write_text
from tdtui.runs.run import Run
from tdtui.runs.storage import tables
from tdtui.runs.storage.keeping import Kept, describe, kept_work, open_run
from tdtui.ui.screens.shell import StagePage
from tdtui.ui.state.background import load_libraries
from tdtui.ui.state.editor import copy_of
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.dialogs import Choice, Picker, ask_to_write


def _stem(run: Run) -> str:
    name = user_path(run.world.name).stem or "world"
    return "".join(char if char.isalnum() or char in "-_" else "-" for char in name)


def save(page: StagePage) -> None:
    slot = page.stage.slot
    slot.finish_edit(wait=True)
    suggestion = f"{_stem(slot.run)}-{slot.run.settings.method}.npz"
    ask_to_write(page.shell, "the run", suggestion, lambda path: slot.run.save(path))


def save_map(page: StagePage) -> None:
    slot = page.stage.slot
    if (grid := slot.grid) is None:
        raise InputError(f"{slot.run.world.name} is not a grid")
    ask_to_write(page.shell, "the map", f"{_stem(slot.run)}.map", lambda path: write_text(path, grid.text()))


def export(page: StagePage) -> None:
    shell, run = page.shell, page.stage.slot.run
    stem, history, picture = f"{_stem(run)}-{run.settings.method}", run.history, shell.screen_as_svg

    def table() -> None:
        ask_to_write(shell, "the table", f"{stem}-q.csv", lambda path: tables.export_table(path, run))

    def episodes() -> None:
        note = f"It holds the first {history.kept:,} episodes." if history.kept < history.count else ""
        ask_to_write(shell, "the history", f"{stem}-episodes.csv", lambda path: tables.export_history(path, run), note)

    def screen() -> None:
        ask_to_write(shell, "the screen", f"{stem}.svg", lambda path: write_text(path, picture()))

    choices = [
        Choice("table", "the Q-table as CSV", table),
        Choice("history", "each episode's return and length as CSV", episodes),
        Choice("screen", "the screen as SVG", screen),
    ]
    if run.world.grid is not None:
        choices.append(Choice("map", "the grid as a map file", lambda: save_map(page)))
    shell.show_view(Picker(shell, "Export", choices, lambda action: action()))


def show_saved(page: StagePage, paths: Sequence[PathLike]) -> None:
    load_libraries()
    page.stage.show_runs([Slot(open_run(path), page.shell.wake) for path in paths])


def open_kept(page: StagePage) -> None:
    shell, guard = page.shell, page.shell.keeper.guard

    def picked(choice: Kept | str | list[Run]) -> None:
        if isinstance(choice, list):
            page.stage.show_runs([Slot(copy_of(run), shell.wake) for run in choice])
        else:
            show_saved(page, choice.paths if isinstance(choice, Kept) else [choice])

    guard.flush()
    choices = [Choice("in memory", " + ".join(map(describe, runs)), list(runs)) for runs in reversed(guard.unkept)]
    choices += [Choice(f"{kept.when:%b %d %H:%M:%S}", kept.description, kept) for kept in kept_work()]
    shell.show_view(Picker(shell, "Kept work", choices, picked, other="the path of a saved run"))
