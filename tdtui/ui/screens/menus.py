"""The playground's dialogs: choosing what runs, and saving and opening work."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tdtui.base.errors import InputError
from tdtui.base.files import user_path, write_text
from tdtui.base.text import number
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run, restart_needed
from tdtui.runs.start import differences, settings_for, start
from tdtui.runs.storage import tables
from tdtui.runs.storage.keeping import Kept, describe, kept_work
from tdtui.runs.storage.loading import is_saved_run, load_run
from tdtui.ui.state.background import load_libraries
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.dialogs import Choice, Picker, ask_to_write
from tdtui.ui.toolkit.form import Field, Form
from tdtui.worlds.catalog import WORLDS
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World

if TYPE_CHECKING:
    from tdtui.ui.screens.playground import Playground

Menu = Callable[["Playground"], None]
WORLD_CHOICES = [Choice(entry.name, entry.summary, entry.name) for entry in WORLDS.values()]
METHOD_CHOICES = [Choice(each.name, f"{each.kind:<11}{each.summary}", each.name) for each in METHODS.values()]
OTHER_WORLD = "a map file or Gymnasium id"


def _started(playground: "Playground", world: World, settings: Settings, given: Mapping[str, Any]) -> Slot:
    """A new run, looked at in the same way as the one in focus."""
    if settings.algorithm.kind == "planning":
        load_libraries()
    before = playground.slot
    slot = Slot(start(world, settings), playground.shell.wake, given)
    if world is before.run.world:
        slot.undo = list(before.undo)
        if settings.algorithm.kind == before.run.settings.algorithm.kind:
            slot.overlay = before.overlay if before.overlay in slot.overlays else slot.overlay
            slot.chart, slot.table_view = before.chart, before.table_view
    return slot


def _for_method(given: Mapping[str, Any], method: str) -> dict[str, Any]:
    """The user's settings, less any that `method` would refuse."""
    refused = {"off_policy", "batch"} - set(METHODS[method].options)
    return {name: value for name, value in given.items() if name not in refused} | {"method": method}


def reset(playground: "Playground") -> None:
    slot = playground.slot
    playground.replace_run(_started(playground, slot.world, slot.run.settings, slot.given))


def pick_world(playground: "Playground") -> None:
    slot = playground.slot

    def picked(name: str) -> None:
        if is_saved_run(name):
            return _show_saved(playground, [name])
        world = open_world(name)
        given = {"seed": slot.run.settings.seed}
        usual, method = settings_for(world, given), slot.run.settings.algorithm
        # The method stays if it suits the new world as it did the old.
        suits = usual.algorithm.kind == method.kind or ("method" in slot.given and world.dynamics is not None)
        chosen = given | ({"method": method.name} if suits else {})
        return playground.replace_run(_started(playground, world, settings_for(world, chosen), chosen))

    playground.shell.show_view(
        Picker(playground.shell, "World", WORLD_CHOICES, picked, slot.run.world.name, OTHER_WORLD)
    )


def pick_method(playground: "Playground") -> None:
    slot = playground.slot

    def picked(method: str) -> None:
        given = _for_method(slot.given, method)
        if METHODS[method].kind != slot.run.settings.algorithm.kind:
            given.pop("episodes", None)
        playground.replace_run(_started(playground, slot.world, settings_for(slot.world, given), given))

    playground.shell.show_view(Picker(playground.shell, "Method", METHOD_CHOICES, picked, slot.run.settings.method))


def second_run(playground: "Playground") -> None:
    slot = playground.slot
    if len(playground.slots) > 1:
        return playground.show_runs([slot], 0)
    others = {"sarsa": "q-learning", "td0": "mc-prediction", "value-iteration": "policy-iteration"}
    usual = {"control": "sarsa", "prediction": "td0", "planning": "value-iteration"}[slot.run.settings.algorithm.kind]
    given = _for_method(slot.given, others.get(slot.run.settings.method, usual))
    playground.show_runs([slot, _started(playground, slot.world, settings_for(slot.world, given), given)], 1)
    return playground.shell.say("A second run from the same seed: m and w change it, x switches, b closes the other.")


def edit_settings(playground: "Playground") -> None:
    def fields() -> list[Field]:
        run = playground.slot.run
        notes = {name: "restarts" for name, option in OPTIONS.items() if not option.live and run.steps}
        if isinstance(run, LearningRun):
            notes |= {
                name: f"now {number(run.now[name], 2)}"
                for name in ("alpha", "epsilon")
                if run.now[name] != run.settings[name]
            }
        return [Field(OPTIONS[name], run.settings[name], notes.get(name, "")) for name in run.settings.names()]

    def apply(name: str, value: Any) -> None:
        slot = playground.slot
        own_decay = {key: slot.given[key] for key in (f"{name}_decay", f"{name}_min") if key in slot.given}
        settings = slot.run.settings.given(own_decay | {name: value})
        given = {key: kept for key, kept in slot.given.items() if settings[key] == kept} | {name: value}
        if restart_needed(slot.run.settings, settings):
            settings_for(slot.world, settings.as_dict() | {"method": settings.method})
            playground.replace_run(_started(playground, slot.world, settings, given))
            return
        slot.run.change(settings)
        slot.given = given
        if name == "episodes" and slot in playground.pace.goals:
            playground.pace.goals[slot] = settings.episodes

    playground.shell.show_view(
        Form(playground.shell, f"{playground.slot.run.settings.algorithm.title} settings", fields, apply, "alpha")
    )


def compare(playground: "Playground") -> None:
    from tdtui.experiments.experiment import Experiment
    from tdtui.ui.screens.compare import Compare

    slot = playground.slot
    world, methods = (
        slot.world,
        [each.run.settings.method for each in playground.slots if each.run.world is slot.run.world],
    )
    experiment = Experiment(world, runs=100 if world.dynamics is not None and world.n_states <= 1000 else 10)
    learners = [method for method in dict.fromkeys(methods) if METHODS[method].kind != "planning"]
    if learners and learners[0] not in experiment.contenders():
        usual = "td0" if METHODS[learners[0]].kind == "prediction" else "q-learning"
        learners = list(dict.fromkeys([*learners, usual]))[:2]
    given = differences(world, slot.run.settings) if learners else {}
    shared = {name: value for name, value in given.items() if name not in ("off_policy", "batch")}
    experiment = replace(experiment, methods=tuple(learners) if len(learners) > 1 else (), given=shared)
    playground.shell.show_view(Compare(playground.shell, experiment))


def pick_lesson(playground: "Playground") -> None:
    from tdtui.lessons.lesson import built_in, open_lesson
    from tdtui.ui.screens.lesson import LessonView

    def picked(name: str) -> None:
        playground.shell.show_view(LessonView(playground.shell, open_lesson(name)))

    choices = [Choice(name, summary, name) for name, summary in built_in().items()]
    playground.shell.show_view(Picker(playground.shell, "Lesson", choices, picked, other="a lesson file"))


def _stem(run: Run) -> str:
    name = user_path(run.world.name).stem or "world"
    return "".join(char if char.isalnum() or char in "-_" else "-" for char in name)


def save(playground: "Playground") -> None:
    slot = playground.slot
    suggestion = f"{_stem(slot.run)}-{slot.run.settings.method}.npz"
    ask_to_write(playground.shell, "the run", suggestion, lambda path: slot.settled_run().save(path))


def save_map(playground: "Playground") -> None:
    slot = playground.slot
    if (grid := slot.grid) is None:
        raise InputError(f"{slot.run.world.name} is not a grid")
    ask_to_write(playground.shell, "the map", f"{_stem(slot.run)}.map", lambda path: write_text(path, grid.text()))


def export(playground: "Playground") -> None:
    shell, run = playground.shell, playground.slot.run
    stem, history, picture = f"{_stem(run)}-{run.settings.method}", run.history, shell.screen_as_svg

    def table() -> None:
        ask_to_write(shell, "the table", f"{stem}-q.csv", lambda path: tables.export_table(path, run))

    def episodes() -> None:
        note = f"It holds the first {history.kept:,} episodes." * (history.kept < history.count)
        ask_to_write(shell, "the history", f"{stem}-episodes.csv", lambda path: tables.export_history(path, run), note)

    def screen() -> None:
        ask_to_write(shell, "the screen", f"{stem}.svg", lambda path: write_text(path, picture()))

    choices = [
        Choice("table", "the Q-table as CSV", table),
        Choice("history", "each episode's return and length as CSV", episodes),
        Choice("screen", "the screen as SVG", screen),
        *[Choice("map", "the grid as a map file", lambda: save_map(playground))] * (run.world.grid is not None),
    ]
    shell.show_view(Picker(shell, "Export", choices, lambda action: action()))


def _show_saved(playground: "Playground", paths: list[Any]) -> None:
    load_libraries()
    playground.show_runs([Slot(load_run(path), playground.shell.wake) for path in paths], 0)


def open_kept(playground: "Playground") -> None:
    def picked(choice: Kept | str | list[Slot]) -> None:
        if isinstance(choice, list):
            playground.show_runs(choice, 0)
        else:
            _show_saved(playground, list(choice.paths) if isinstance(choice, Kept) else [choice])

    keeper = playground.shell.keeper
    keeper.wait()
    choices = [Choice("in memory", " + ".join(describe(slot.run) for slot in slots), slots) for slots in keeper.unkept]
    choices += [Choice(f"{kept.when:%b %d %H:%M:%S}", kept.description, kept) for kept in kept_work()]
    playground.shell.show_view(Picker(playground.shell, "Kept work", choices, picked, other="the path of a saved run"))
