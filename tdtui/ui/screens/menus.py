"""The playground's dialogs for choosing what runs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import number
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.experiments.experiment import Experiment
from tdtui.learning.methods import Method, find_method
from tdtui.learning.settings import OPTIONS, SWITCHES, Settings
from tdtui.lessons.lesson import built_in
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run, restart_needed
from tdtui.runs.start import settings_for, start
from tdtui.runs.storage.loading import is_saved_run
from tdtui.ui.screens.choices import OTHER_METHOD, OTHER_WORLD, WORLD_CHOICES, method_choices, named_method, settable
from tdtui.ui.screens.compare import Compare
from tdtui.ui.screens.shell import StagePage
from tdtui.ui.screens.storing import show_saved
from tdtui.ui.state import cursor
from tdtui.ui.state.editor import Before
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.dialogs import Choice, Picker
from tdtui.ui.toolkit.form import Field, Form
from tdtui.ui.toolkit.keys import keyed
from tdtui.worlds.lookup import open_world
from tdtui.worlds.world import World


def _started(page: StagePage, world: World, settings: Settings, given: Mapping[str, Any]) -> Slot:
    """A new run, looked at in the same way as the one in focus."""
    before = page.stage.slot
    slot = Slot(start(world, settings), page.shell.wake, given)
    if world is before.run.first_world:
        slot.edits.history = [Before(each.grid, None) for each in before.edits.history]
        if settings.algorithm.kind == before.run.settings.algorithm.kind:
            slot.overlay = before.overlay if before.overlay in slot.overlays else slot.overlay
            slot.chart = before.chart
            slot.table_view = before.table_view if before.table_view in slot.table_views[1:] else slot.table_view
    return slot


def _with_method(page: StagePage, method: Method) -> Slot:
    """A new run in the same world, with those of the user's settings that suit `method`."""
    slot, world = page.stage.slot, page.stage.slot.settled_world()
    unsuited = set(SWITCHES) - set(method.options)
    if method.kind != slot.run.settings.algorithm.kind:
        unsuited |= {"episodes", "steps"}
    given = {name: value for name, value in slot.given.items() if name not in unsuited} | {"method": method.name}
    return _started(page, world, settings_for(world, given), given)


def reset(page: StagePage) -> None:
    slot = page.stage.slot
    if isinstance(slot.run, WatchedRun):
        page.stage.replace_run(Slot(WatchedRun(slot.run.stream), page.shell.wake))
    else:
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
    run = page.stage.slot.run

    def picked(name: str) -> None:
        method = named_method(name)
        own = run.settings.algorithm.own
        if method.own and own and own.update is None and isinstance(run, LearningRun):
            run.use_rule(method)  # A saved run has been waiting for its rule to be named again.
        else:
            page.stage.replace_run(_with_method(page, method))

    choices = method_choices(each.run.settings.algorithm for each in page.stage.slots)
    page.shell.show_view(Picker(page.shell, "Method", choices, picked, run.settings.method, OTHER_METHOD))


def _rival(page: StagePage) -> Slot:
    return _with_method(page, find_method(page.stage.slot.run.settings.algorithm.rival))


def second_run(page: StagePage) -> None:
    slot = page.stage.slot
    if len(page.stage.slots) > 1:
        return page.stage.show_runs([slot])
    second = _rival(page)
    page.stage.show_runs([slot, second], second)
    said = "Same seed. {method} and {world} change this run, {switch-run} switches, {second-run} closes the other."
    return page.shell.say(keyed(said))


def edit_settings(page: StagePage) -> None:
    def field(name: str) -> Field:
        slot, run = page.stage.slot, page.stage.slot.run
        value, note = run.settings[name], "" if name in slot.given else "default"
        if run.steps and not OPTIONS[name].live:
            note = "restarts"
        elif name in run.rates and run.rates[name] != number(value, 5):
            note = f"now {run.rates[name]}"
        return Field(OPTIONS[name], value, note, by_one=name in ("seed", "n"))

    def fields() -> list[Field]:
        return [field(name) for name in settable(page.stage.slot.run.settings)]

    def apply(name: str, value: Any) -> None:
        slot, run, page.stage.scripted = page.stage.slot, page.stage.slot.run, False
        own_fall = {key: kept for key, kept in slot.given.items() if key.startswith(f"{name}_")}
        settings = run.settings.given(own_fall | {name: value})
        given = {key: kept for key, kept in slot.given.items() if settings[key] == kept} | {name: value}
        if restart_needed(run.settings, settings) or (_is_untouched(run) and not page.stage.running):
            # A run that starts afresh gets the defaults that suit its new settings, as on the command line.
            world = slot.settled_world()
            page.stage.replace_run(
                _started(page, world, settings_for(world, given | {"method": settings.method}), given)
            )
        else:
            run.change(settings)
            slot.given = given

    page.shell.show_view(
        Form(page.shell, f"{page.stage.slot.run.settings.algorithm.title} settings", fields, apply, "alpha")
    )


def _is_untouched(run: Run) -> bool:
    values = run.table[~run.world.terminal]
    return not (run.steps or run.world.edited or (values[np.isfinite(values)] != run.settings.q0).any())


def compare(page: StagePage) -> None:
    """The runs on screen that share a world, exactly as they are set. One alone is set against its rival."""
    slot, world = page.stage.slot, page.stage.slot.settled_world()
    runs = [each.run for each in page.stage.twins if each.run.unit == slot.run.unit]
    if len(runs) == 1:
        runs.append(_rival(page).run)
    rules = {run.settings.method: run.settings.algorithm for run in runs if run.settings.algorithm.own}
    seeds = 100 if world.exact and world.n_states <= 1000 else 10
    page.shell.show_view(Compare(page.shell, replace(Experiment.of_runs(runs, seeds), world=world, rules=rules)))


def pick_lesson(page: StagePage) -> None:
    choices = [Choice(name, summary, name) for name, summary in built_in().items()]
    page.shell.show_view(Picker(page.shell, "Lesson", choices, page.shell.open_lesson, "first-steps", "a lesson file"))


def next_failure(page: StagePage) -> None:
    cursor.next_failure(page.stage.slot)
    page.shell.say(keyed("The greedy policy fails from here: {play} shows how."))


def explain_shortfall(page: StagePage) -> None:
    if (found := page.stage.slot.facts.diagnosis) is None:
        raise InputError("there is no shortfall to explain now")
    page.shell.say(found.text.replace("--", ""), "warn" if found.failed else "")
