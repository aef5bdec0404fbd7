"""The screen that compares methods over many seeds."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from tdtui.base.errors import InputError
from tdtui.base.files import write_text
from tdtui.base.jsonout import to_json
from tdtui.base.option import Option
from tdtui.base.text import brief, counted, number
from tdtui.experiments.contenders import parse_sweep, spelt_sweep
from tdtui.experiments.experiment import RUNS, Experiment
from tdtui.experiments.results import Comparison, Result
from tdtui.experiments.runner import Runner
from tdtui.figures.sheets import comparison_sheet
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS
from tdtui.runs.start import differences, start
from tdtui.ui.panes.comparison import Viewing, draw_comparison
from tdtui.ui.screens.choices import OTHER_METHOD, OTHER_WORLD, WORLD_CHOICES, method_choices, named_method, settable
from tdtui.ui.screens.readout import LOADING, rate_line
from tdtui.ui.screens.shell import Page, Shell
from tdtui.ui.screens.storing import Export, offer_exports
from tdtui.ui.state.background import Later, charts_loaded
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.cached import Cached
from tdtui.ui.toolkit.canvas import Canvas, Line
from tdtui.ui.toolkit.dialogs import Choice, Picker, Prompt
from tdtui.ui.toolkit.form import Field, Form, nudged
from tdtui.ui.toolkit.keys import Command, Section, keyed
from tdtui.ui.toolkit.rendering import progress_bar
from tdtui.ui.toolkit.view import Hint, Status
from tdtui.worlds.lookup import open_world

PATIENCE = 0.15
"""Seconds for which the old chart stays up, in case the new one is about to be whole."""

COMPARE = Section(
    "compare",
    (
        Command("settings", "o", "Settings, and how many seeds", lambda page: page.edit_settings()),
        Command("more-alpha", "]", "Larger alpha", lambda page: page.nudge("alpha", 1)),
        Command("less-alpha", "[", "Smaller alpha", lambda page: page.nudge("alpha", -1)),
        Command("more-exploring", "}", "Explore more", lambda page: page.nudge_exploring(1)),
        Command("less-exploring", "{", "Explore less", lambda page: page.nudge_exploring(-1)),
        Command("more-seeds", "+ =", "More seeds", lambda page: page.nudge("runs", 1)),
        Command("fewer-seeds", "- _", "Fewer seeds", lambda page: page.nudge("runs", -1)),
        Command("reseed", "r", "Run again with fresh seeds", lambda page: page.reseed()),
        Command("world", "w", "Pick the world", lambda page: page.pick_world()),
        Command("methods", "m", "Pick the methods", lambda page: page.pick_methods()),
        Command("sweep", "S", "Sweep a setting", lambda page: page.ask_sweep()),
        Command("measure", "c", "Next measure", lambda page: page.next_metric()),
        Command(
            "curves", "v", "Show a sweep as learning curves, or against its setting", lambda page: page.toggle_curves()
        ),
        Command("late", "t", "Rank by all episodes, or by the last fifth", lambda page: page.toggle_late()),
        Command("up", "up k", "Choose a row", lambda page: page.select(-1)),
        Command("down", "down j", "Choose a row", lambda page: page.select(1)),
        Command(
            "open-seed", "enter", "Open one seed of the chosen row in the playground", lambda page: page.ask_seed()
        ),
        Command("export", "s X", "Export data or a picture", lambda page: page.export()),
        Command("run", "space", "Cancel, or run again", lambda page: page.toggle()),
        Command("back", "escape", "Cancel, or go back to the playground", lambda page: page.back()),
    ),
)


class Compare(Page):
    title = "Compare"

    def __init__(self, shell: Shell, experiment: Experiment, in_lesson: bool = False) -> None:
        super().__init__(shell)
        self.in_lesson = in_lesson
        self.late = self.as_curves = False
        self.selected = 0
        self.quoted: tuple[Result, ...] = ()
        """Those that a caption speaks of, which are always drawn."""
        self.runner = Runner(experiment)
        self.shown = self.latest = self.runner.latest
        self._job: Later[Comparison] = Later(shell.wake)
        self._began, self._seconds = time.monotonic(), 0.0
        self._cache = Cached()

    @property
    def experiment(self) -> Experiment:
        return self.runner.experiment

    @property
    def busy(self) -> bool:
        return self._job.key is not self.runner and not self.runner.cancelled

    @property
    def complete(self) -> bool:
        return self.latest.done == self.latest.total

    @property
    def chosen(self) -> Result:
        return self.shown.listed(self.late)[self.selected]

    def rerun(self, **changes: Any) -> None:
        self._begin(replace(self.experiment, **changes))

    def _begin(self, experiment: Experiment) -> None:
        runner = Runner(experiment)
        self.runner.cancel()
        self.runner, self._began, self._seconds = runner, time.monotonic(), 0.0
        self.latest = runner.latest
        self._start()

    def _start(self) -> None:
        if not self.runner.cancelled:
            self._job.ask(self.runner, lambda: self.runner.finish)

    def leave(self) -> None:
        if not self.complete:
            self.runner.cancel()

    def toggle(self) -> None:
        self.runner.cancel() if self.busy else self.rerun()

    def back(self) -> None:
        self.runner.cancel() if self.busy else self.close()

    def sections(self) -> list[tuple[Section, object]]:
        return [(COMPARE, self)]

    def select(self, direction: int) -> None:
        self.selected = (self.selected + direction) % len(self.shown.listed(self.late))

    def _value(self, name: str) -> Any:
        users = [arm for arm in self.runner.arms if name in arm.names()] or self.runner.arms
        return self.experiment.runs if name == "runs" else users[0][name]

    def set(self, name: str, value: Any) -> None:
        self._begin(
            replace(self.experiment, runs=value) if name == "runs" else self.experiment.with_setting(name, value)
        )

    def nudge(self, name: str, direction: int) -> None:
        self.set(name, nudged(RUNS if name == "runs" else OPTIONS[name], self._value(name), direction))

    def nudge_exploring(self, direction: int) -> None:
        self.nudge(self.runner.arms[0].exploration.options[0], direction)

    def reseed(self) -> None:
        self.set("seed", self._value("seed") + self.experiment.runs)

    def edit_settings(self) -> None:
        def fields() -> list[Field]:
            arms = self.runner.arms
            values = {name: {arm[name] for arm in arms if name in settable(arm)} for name in OPTIONS}
            used = [
                Field(OPTIONS[name], self._value(name), "varies" if len(each) > 1 else "")
                for name, each in values.items()
                if each
            ]
            return [Field(RUNS, self.experiment.runs), *used]

        self.shell.show_view(Form(self.shell, "Settings for all", fields, self.set, "alpha"))

    def pick_world(self) -> None:
        def picked(name: str) -> None:
            self.rerun(world=open_world(name), metric="")

        self.shell.show_view(
            Picker(self.shell, "World", WORLD_CHOICES, picked, self.experiment.world.name, OTHER_WORLD)
        )

    def pick_methods(self) -> None:
        current = self.experiment.contenders()
        choices = [*(Choice(each, "", each) for each in current if each not in METHODS), *method_choices()]

        def picked(names: list[str]) -> None:
            typed = {name: named_method(name) for name in names if name not in current}
            rules = {**self.experiment.rules, **{name: method for name, method in typed.items() if method.own}}
            self.rerun(methods=tuple(names), rules=rules, metric="")

        self.shell.show_view(Picker(self.shell, "Methods", choices, picked, other=OTHER_METHOD, ticked=current))

    def ask_sweep(self) -> None:
        sweeps = self.experiment.checked_sweeps() or {"alpha": [0.1, 0.3, 0.5, 0.7, 0.9]}
        text = "; ".join(spelt_sweep(*each) for each in sweeps.items())

        def entered(text: str) -> None:
            self.rerun(sweeps=dict(parse_sweep(part) for part in text.split(";") if part.strip()))

        advice = "A setting and its values, or nothing. With two, as in n=1,4; alpha=0.1,0.5, the last goes across."
        self.shell.show_view(Prompt(self.shell, "Sweep", advice, text, entered))

    def next_metric(self) -> None:
        names = self.experiment.metrics()
        self.rerun(metric=names[(names.index(self.experiment.measure().name) + 1) % len(names)])

    def toggle_curves(self) -> None:
        self.as_curves = not self.as_curves

    def toggle_late(self) -> None:
        self.late = not self.late

    def ask_seed(self) -> None:
        result, world = self.chosen, self.chosen.arm.world
        first = result.settings.seed
        seeds = Option("seed", int, "", first, first + self.shown.experiment.seeds - 1)

        def entered(text: str) -> None:
            settings = replace(result.settings, seed=seeds.check(text))
            slot = Slot(start(world, settings), self.shell.wake, differences(world, settings))
            self.shell.return_to_playground([slot]).finish()

        advice = f"Which seed of {self.shown.label(result)}, from {first} to {int(seeds.high)}?"
        self.shell.show_view(Prompt(self.shell, "Open in the playground", advice, str(first), entered))

    def export(self) -> None:
        results = self.shown
        if not self.complete:
            raise InputError("the results are not complete yet")
        shell, sheet = self.shell, partial(comparison_sheet, results, self.late, self.as_curves, self.quoted)
        exports = [
            Export("curves", "a row for each method and episode, as CSV", "compare.csv", results.write_csv),
            Export(
                "results",
                "the curves, settings and intervals, as JSON",
                "compare.json",
                lambda path: write_text(path, to_json(results.as_json())),
            ),
            Export("figure", "the chart as PNG, SVG or PDF", "compare.png", lambda path: sheet().plot(path)),
            Export("screen", "the screen as SVG", "compare.svg", lambda path: write_text(path, shell.screen_as_svg())),
        ]
        offer_exports(shell, exports)

    def settle(self, canvas: Canvas) -> None:
        self._start()
        self.latest, waited = self.runner.latest, time.monotonic() - self._began
        if self.complete and not self._seconds:
            self._seconds = waited
        if not self.busy or waited > PATIENCE:
            self.shown = self.latest
        self.selected = min(self.selected, len(self.shown.listed(self.late)) - 1)

    def paint(self, canvas: Canvas) -> None:
        viewing = Viewing(
            self.shown, self.late, self.as_curves, self.selected, self.in_lesson, charts_loaded.is_set(), self.quoted
        )
        self._cache.draw(canvas, canvas.rect, lambda pane: draw_comparison(pane, viewing), viewing)

    def status(self) -> Status:
        arms, experiment = self.runner.arms, self.experiment
        rates: Line = []
        for name in dict.fromkeys(name for arm in arms for name in arm.rates):
            values = {tuple(rate_line(arm, name, number(arm[name], 5))) for arm in arms if name in arm.rates}
            if len(values) == 1:
                rates += values.pop()
        word, ink = (
            ("comparing", "running")
            if self.busy
            else ("compared", "paused")
            if self.complete
            else ("cancelled", "special")
        )
        return Status(word, ink, [[(experiment.world.title, "bold")], rates, [(counted(experiment.seeds, "seed"), "")]])

    def message(self) -> Line:
        latest = self.latest
        if self._job.key is self.runner and self._job.error:
            return [(self._job.error, "bad")]
        if self.complete:
            work = f"{counted(latest.total, 'run')}, {brief(latest.steps)} {'sweeps' if latest.planned else 'steps'}"
            own = self.shown.other_settings(self.chosen)
            return [
                (
                    f"{self.shown.label(self.chosen)} has {own}."
                    if own
                    else f"{work}, in {number(self._seconds, 2)} s.",
                    "dim",
                )
            ]
        if self.busy and not self.runner.compiled:
            return [(LOADING, "warn")]
        progress = [*progress_bar(latest.done, latest.total), (f" {latest.done:,} of {latest.total:,} runs", "")]
        return progress if self.busy else [*progress, *keyed(", then cancelled: {run} runs it again.", "warn")]

    def hints(self) -> list[Hint]:
        return [
            ("{back}", "cancel" if self.busy else "back"),
            ("{less-alpha}{more-alpha}", "alpha"),
            *((f"{{{name}}}", name) for name in ("settings", "methods", "sweep", "measure")),
            ("{open-seed}", "open a seed"),
            ("{world}", "world"),
            ("{more-seeds}{fewer-seeds}", "seeds"),
            ("{export}", "export"),
            ("{late}", "early/late"),
        ]
