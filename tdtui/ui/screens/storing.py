"""The playground's dialogs for saving, exporting and opening work."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from tdtui.base.errors import InputError
from tdtui.base.files import PathLike, write_text
from tdtui.figures.film import can_film, write_film
from tdtui.figures.run_panels import chart_names
from tdtui.figures.sheets import runs_sheet
from tdtui.runs.run import Run
from tdtui.runs.storage.exports import export_history, export_table
from tdtui.runs.storage.keeping import Kept, describe, kept_work, open_run
from tdtui.ui.screens.shell import Shell, StagePage
from tdtui.ui.state.background import load_libraries
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.dialogs import Choice, Picker, ask_to_write


class Export(NamedTuple):
    name: str
    detail: str
    suggestion: str
    write: Callable[[str], object]
    note: str = ""


def _stem(run: Run) -> str:
    return _plain(run.world.name) or "world"


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]", "-", PurePath(name).stem[:60])


def save(page: StagePage) -> None:
    slot = page.stage.slot
    slot.finish_edit(wait=True)
    suggestion = f"{_stem(slot.run)}-{_plain(slot.run.settings.method)}.npz"
    ask_to_write(page.shell, "the run", suggestion, lambda path: slot.run.save(path))


def save_map(page: StagePage) -> None:
    slot = page.stage.slot
    if (grid := slot.grid) is None:
        raise InputError(f"{slot.run.world.name} is not a grid")
    ask_to_write(page.shell, "the map", f"{_stem(slot.run)}.map", lambda path: write_text(path, grid.text()))


def export(page: StagePage) -> None:
    shell, slot, run = page.shell, page.stage.slot, page.stage.slot.run
    stem, history = f"{_stem(run)}-{_plain(run.settings.method)}", run.history

    def plot(*panes: str) -> Callable[[str], object]:
        runs = [
            each.run
            for each in page.stage.twins
            if {slot.overlay, slot.chart} <= {*each.overlays, *chart_names(each.run)}
        ]
        return lambda path: runs_sheet(runs, panes, slot.overlay, slot.chart, slot.cursor).plot(path)

    cut_short = f"It holds the first {history.kept:,} episodes." if history.kept < history.count else ""
    exports = [
        Export("table", "the table as CSV", f"{stem}-q.csv", lambda path: export_table(path, run)),
        Export(
            "history",
            "each episode's return and length as CSV",
            f"{stem}-episodes.csv",
            lambda path: export_history(path, run),
            cut_short,
        ),
        Export("figure", "the world and the chart as PNG, SVG or PDF", f"{stem}.png", plot("map", "chart")),
        Export("picture", "the world alone, with its overlay", f"{stem}-{slot.overlay}.png", plot("map")),
        Export("chart", "the chart alone", f"{stem}-{slot.chart}.png", plot("chart")),
        Export("screen", "the screen as SVG", f"{stem}.svg", lambda path: write_text(path, shell.screen_as_svg())),
    ]
    if run.has_policy and can_film(run.world):
        exports.append(
            Export("episode", "a greedy episode as a GIF", f"{stem}.gif", lambda path: write_film(path, run))
        )
    if grid := slot.grid:
        exports.append(
            Export("map", "the grid as a map file", f"{_stem(run)}.map", lambda path: write_text(path, grid.text()))
        )
    offer_exports(shell, exports)


def offer_exports(shell: Shell, exports: Sequence[Export]) -> None:
    def picked(export: Export) -> None:
        ask_to_write(shell, f"the {export.name}", export.suggestion, export.write, export.note)

    shell.show_view(Picker(shell, "Export", [Choice(each.name, each.detail, each) for each in exports], picked))


def show_saved(page: StagePage, paths: Sequence[PathLike]) -> None:
    load_libraries()
    page.stage.show_runs([Slot(open_run(path), page.shell.wake) for path in paths])


def open_kept(page: StagePage) -> None:
    shell, guard = page.shell, page.shell.keeper.guard

    def picked(choice: Kept | str | list[Run]) -> None:
        if isinstance(choice, list):
            page.stage.show_runs([Slot(run.copy(), shell.wake) for run in choice])
        else:
            show_saved(page, choice.paths if isinstance(choice, Kept) else [choice])

    guard.flush()
    choices = [Choice("in memory", " + ".join(map(describe, runs)), list(runs)) for runs in reversed(guard.unkept)]
    choices += [Choice(f"{kept.when:%b %d %H:%M:%S}", kept.description, kept) for kept in kept_work()]
    shell.show_view(Picker(shell, "Kept work", choices, picked, other="the path of a saved run"))
