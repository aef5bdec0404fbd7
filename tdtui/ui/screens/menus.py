"""The playground's dialogs for choosing what runs."""

from collections.abc import Mapping
from typing import Any

from tdtui.base.text import number
from tdtui.experiments.experiment import Experiment
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.lessons.lesson import built_in
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import restart_needed
from tdtui.runs.start import settings_for, start
from tdtui.runs.storage.loading import is_saved_run
from tdtui.ui.screens.choices import METHOD_CHOICES, OTHER_WORLD, WORLD_CHOICES
from tdtui.ui.screens.compare import Compare
from tdtui.ui.screens.shell import StagePage
from tdtui.ui.screens.storing import show_saved
from tdtui.ui.state import cursor
from tdtui.ui.state.background import load_libraries
from tdtui.ui.state.editor import Before
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.dialogs import Choice, Picker
from tdtui.ui.toolkit.form import Field, Form
from tdtui.ui.toolkit.keys import keyed
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World


def _started(page: StagePage, world: World, settings: Settings, given: Mapping[str, Any]) -> Slot:
    """A new run, looked at in the same way as the one in focus."""
    if settings.algorithm.kind == "planning":
        load_libraries()
    before = page.stage.slot
    slot = Slot(start(world, settings), page.shell.wake, given)
    if world is before.run.world:
        slot.edits.history = [Before(each.grid, None) for each in before.edits.history]
        if settings.algorithm.kind == before.run.settings.algorithm.kind:
            slot.overlay = before.overlay if before.overlay in slot.overlays else slot.overlay
            slot.chart, slot.table_view = before.chart, before.table_view
    return slot


def _for_method(given: Mapping[str, Any], method: str) -> dict[str, Any]:
    """The user's settings, less any that `method` would refuse."""
    refused = {"off_policy", "batch"} - set(METHODS[method].options)
    return {name: value for name, value in given.items() if name not in refused} | {"method": method}


def reset(page: StagePage) -> None:
    slot = page.stage.slot
    page.stage.replace_run(_started(page, slot.settled_world(), slot.run.settings, slot.given))


def pick_world(page: StagePage) -> None:
    slot = page.stage.slot

    def picked(name: str) -> None:
        if is_saved_run(name):
            return show_saved(page, [name])
        world = open_world(name)
        given = {"seed": slot.run.settings.seed}
        usual, method = settings_for(world, given), slot.run.settings.algorithm
        # The method stays if it suits the new world as it did the old.
        suits = usual.algorithm.kind == method.kind or ("method" in slot.given and world.exact)
        chosen = given | ({"method": method.name} if suits else {})
        return page.stage.replace_run(_started(page, world, settings_for(world, chosen), chosen))

    page.shell.show_view(Picker(page.shell, "World", WORLD_CHOICES, picked, slot.run.world.name, OTHER_WORLD))


def pick_method(page: StagePage) -> None:
    slot = page.stage.slot

    def picked(method: str) -> None:
        given = _for_method(slot.given, method)
        if METHODS[method].kind != slot.run.settings.algorithm.kind:
            given.pop("episodes", None)
        page.stage.replace_run(_started(page, slot.settled_world(), settings_for(slot.settled_world(), given), given))

    page.shell.show_view(Picker(page.shell, "Method", METHOD_CHOICES, picked, slot.run.settings.method))


def _rival(page: StagePage) -> Slot:
    slot, world = page.stage.slot, page.stage.slot.settled_world()
    others = {"sarsa": "q-learning", "td0": "mc-prediction", "value-iteration": "policy-iteration"}
    usual = {"control": "sarsa", "prediction": "td0", "planning": "value-iteration"}[slot.run.settings.algorithm.kind]
    given = _for_method(slot.given, others.get(slot.run.settings.method, usual))
    return _started(page, world, settings_for(world, given), given)


def second_run(page: StagePage) -> None:
    slot = page.stage.slot
    if len(page.stage.slots) > 1:
        return page.stage.show_runs([slot])
    second = _rival(page)
    page.stage.show_runs([slot, second], second)
    return page.shell.say(
        keyed(
            "A second run from the same seed: {method} and {world} change it, "
            "{switch-run} switches, {second-run} closes the other."
        )
    )


def edit_settings(page: StagePage) -> None:
    def fields() -> list[Field]:
        run = page.stage.slot.run
        notes = {name: "restarts" for name, option in OPTIONS.items() if not option.live and run.steps}
        if isinstance(run, LearningRun):
            notes |= {
                name: f"now {number(run.now[name], 2)}"
                for name in ("alpha", "epsilon")
                if run.now[name] != run.settings[name]
            }
        return [
            Field(OPTIONS[name], run.settings[name], notes.get(name, ""), name in ("seed", "n"))
            for name in run.settings.names()
        ]

    def apply(name: str, value: Any) -> None:
        slot, page.stage.scripted = page.stage.slot, False
        own_decay = {key: slot.given[key] for key in (f"{name}_decay", f"{name}_min") if key in slot.given}
        settings = slot.run.settings.given(own_decay | {name: value})
        given = {key: kept for key, kept in slot.given.items() if settings[key] == kept} | {name: value}
        if restart_needed(slot.run.settings, settings):
            settings_for(slot.settled_world(), settings.as_dict() | {"method": settings.method})
            page.stage.replace_run(_started(page, slot.settled_world(), settings, given))
            return
        slot.run.change(settings)
        slot.given = given
        if name == "episodes" and slot in page.stage.pace.goals:
            page.stage.pace.goals[slot] = settings.episodes

    page.shell.show_view(
        Form(page.shell, f"{page.stage.slot.run.settings.algorithm.title} settings", fields, apply, "alpha")
    )


def compare(page: StagePage) -> None:
    """The runs on screen that share a world, exactly as they are set. One alone is set against its rival."""
    slot, world = page.stage.slot, page.stage.slot.settled_world()
    runs = [each.run for each in page.stage.twins if each.run.unit == slot.run.unit]
    if len(runs) == 1:
        runs.append(_rival(page).run)
    seeds = 100 if world.exact and world.n_states <= 1000 else 10
    page.shell.show_view(Compare(page.shell, Experiment.of_runs(runs, seeds)))


def pick_lesson(page: StagePage) -> None:
    choices = [Choice(name, summary, name) for name, summary in built_in().items()]
    page.shell.show_view(Picker(page.shell, "Lesson", choices, page.shell.open_lesson, other="a lesson file"))


def next_failure(page: StagePage) -> None:
    cursor.next_failure(page.stage.slot)
    page.shell.say(keyed("The greedy policy fails from here: {play} shows how."))
