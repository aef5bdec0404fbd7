"""The screen that compares methods over many seeds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from tdtui.base.errors import InputError
from tdtui.base.files import write_text
from tdtui.base.jsonout import to_json
from tdtui.base.option import Option, shown
from tdtui.base.text import brief, counted, number
from tdtui.experiments.experiment import RUNS, Experiment, parse_sweep
from tdtui.experiments.results import Comparison, Result
from tdtui.experiments.runner import Runner
from tdtui.learning.methods import METHODS
from tdtui.learning.settings import OPTIONS, SYMBOLS
from tdtui.runs.start import differences, start
from tdtui.ui.panes import charts
from tdtui.ui.panes.frames import Cached, figure_pane
from tdtui.ui.panes.ranking import ranking_lines
from tdtui.ui.screens import menus
from tdtui.ui.screens.readout import LOADING
from tdtui.ui.screens.view import VI_KEYS, Command, Hint, Shell, Status, View
from tdtui.ui.state.background import Later, charts_loaded
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.dialogs import Choice, Picker, Prompt, ask_to_write, moved, scrolled
from tdtui.ui.toolkit.form import Field, Form, nudged
from tdtui.worlds.lookup import open_world

PATIENCE = 0.15
"""Seconds for which the old chart stays up, in case the new one is about to be whole."""


class Compare(View):
    title = "Compare"
    commands: ClassVar[Sequence[Command]] = (
        Command("o", "edit_settings", "Settings, and the number of seeds"),
        Command("]", "nudge", "Larger alpha", ("alpha", 1)),
        Command("[", "nudge", "Smaller alpha", ("alpha", -1)),
        Command("}", "nudge", "Larger epsilon", ("epsilon", 1)),
        Command("{", "nudge", "Smaller epsilon", ("epsilon", -1)),
        Command("+ =", "nudge", "More seeds", ("runs", 1)),
        Command("- _", "nudge", "Fewer seeds", ("runs", -1)),
        Command("r", "reseed", "Run again with fresh seeds"),
        Command("w", "pick_world", "Pick the world"),
        Command("m", "pick_methods", "Pick the methods"),
        Command("S", "ask_sweep", "Sweep a setting"),
        Command("c", "next_metric", "Next measure: return, length, greedy return, RMS error"),
        Command("v", "toggle_curves", "Show a sweep as learning curves, or against its setting"),
        Command("t", "toggle_late", "Rank by all episodes, or by the last fifth"),
        Command("enter", "ask_seed", "Open one seed of the chosen row in the playground"),
        Command("s X", "export", "Export the results as CSV or JSON, or the screen as SVG"),
        Command("space", "toggle", "Cancel, or run again"),
        Command("escape", "back", "Cancel, or go back to the playground"),
    )

    def __init__(self, shell: Shell, experiment: Experiment, in_lesson: bool = False) -> None:
        super().__init__(shell)
        self.in_lesson = in_lesson
        self.late = self.as_curves = False
        self.selected = 0
        self.runner = Runner(experiment)
        self.shown = self.runner.latest
        self._job: Later[Comparison] = Later(shell.wake)
        self._began, self._seconds = time.monotonic(), 0.0
        self._cache = Cached(0)

    @property
    def experiment(self) -> Experiment:
        return self.runner.experiment

    @property
    def busy(self) -> bool:
        return self._job.key is not self.runner and not self.runner.cancelled

    @property
    def complete(self) -> bool:
        return self.runner.latest.done == self.runner.latest.total

    def rerun(self, **changes: Any) -> None:
        runner = Runner(replace(self.experiment, **changes))
        self.runner.cancel()
        self.runner, self._began, self._seconds = runner, time.monotonic(), 0.0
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

    def press(self, key: str) -> bool:
        key = VI_KEYS.get(key, key)
        self.selected = moved(self.selected, key, len(self.shown.results))
        return super().press(key) or key in ("up", "down")

    def _value(self, name: str) -> Any:
        users = [arm for arm in self.runner.arms if name in arm.names()] or self.runner.arms
        return self.experiment.runs if name == "runs" else users[0][name]

    def set(self, name: str, value: Any) -> None:
        if name == "runs":
            return self.rerun(runs=value)
        sweeps = {swept: values for swept, values in self.experiment.checked_sweeps().items() if swept != name}
        return self.rerun(given={**self.experiment.given, name: value}, sweeps=sweeps)

    def nudge(self, name: str, direction: int) -> None:
        self.set(name, nudged(RUNS if name == "runs" else OPTIONS[name], self._value(name), direction))

    def reseed(self) -> None:
        self.set("seed", self._value("seed") + self.experiment.runs)

    def edit_settings(self) -> None:
        def fields() -> list[Field]:
            arms = self.runner.arms
            values = {name: {arm[name] for arm in arms if name in arm.names()} for name in OPTIONS}
            used = [
                Field(OPTIONS[name], self._value(name), "varies" * (len(each) > 1))
                for name, each in values.items()
                if each
            ]
            return [Field(RUNS, self.experiment.runs), *used]

        self.shell.show_view(Form(self.shell, "Settings for all", fields, self.set, "alpha"))

    def pick_world(self) -> None:
        def picked(name: str) -> None:
            self.rerun(world=open_world(name), metric="")

        self.shell.show_view(
            Picker(self.shell, "World", menus.WORLD_CHOICES, picked, self.experiment.world.name, menus.OTHER_WORLD)
        )

    def pick_methods(self) -> None:
        current = self.experiment.contenders()
        choices = [Choice(each, "", each) for each in current if each not in METHODS]
        choices += [choice for choice in menus.METHOD_CHOICES if METHODS[choice.value].kind != "planning"]
        self.shell.show_view(
            Picker(self.shell, "Methods", choices, lambda names: self.rerun(methods=tuple(names)), ticked=current)
        )

    def ask_sweep(self) -> None:
        sweeps = self.experiment.checked_sweeps() or {"alpha": [0.1, 0.3, 0.5, 0.7, 0.9]}
        text = "; ".join(f"{name}={','.join(map(shown, values))}" for name, values in sweeps.items())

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
        result, world = self.shown.ranked(self.late)[self.selected], self.shown.experiment.world
        first = result.settings.seed
        seeds = Option("seed", int, "", first, first + self.shown.experiment.runs - 1)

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
        writers: dict[str, Callable[[str], None]] = {
            "csv": results.write_csv,
            "json": lambda path: write_text(path, to_json(results.as_json())),
            "svg": lambda path: write_text(path, self.shell.screen_as_svg()),
        }
        details = ("a row for each method and episode", "the curves, settings and intervals", "the screen")
        choices = [Choice(kind, detail, kind) for kind, detail in zip(writers, details, strict=True)]

        def picked(kind: str) -> None:
            ask_to_write(self.shell, "the results", f"compare.{kind}", writers[kind])

        self.shell.show_view(Picker(self.shell, "Export", choices, picked))

    def paint(self, canvas: Canvas) -> None:
        self._start()
        waited = time.monotonic() - self._began
        if self.complete and not self._seconds:
            self._seconds = waited
        if not self.busy or waited > PATIENCE:
            self.shown = self.runner.latest
        self.selected = min(self.selected, len(self.shown.results) - 1)
        what = (self.shown, self.late, self.as_curves, self.selected, charts_loaded.is_set())
        self._cache.draw(canvas, canvas.rect, lambda pane: self._draw(pane, self.shown), what, None, patient=False)

    def _draw(self, canvas: Canvas, shown: Comparison) -> None:
        command = (
            [] if self.in_lesson else canvas.wrap([("$ ", "faint"), (shown.command(), "dim")], canvas.width - 2)[:4]
        )
        for y, line in enumerate(command, canvas.height - len(command)):
            canvas.line(1, y, line)
        area = canvas.rect._replace(height=canvas.height - len(command))
        rows = min(len(shown.results), max(2, (area.height - 12) // 3))
        chart, ranking = area.split_rows(
            area.height - rows - 3 if area.height > 17 or not self.in_lesson else area.height
        )
        if area.height < 14:
            chart, ranking = area.split_rows(area.height if self.in_lesson else area.height - 5)

        figure, title, letters = charts.comparison_figure(shown, self.late, self.as_curves)
        if charts_loaded.is_set():
            figure_pane(
                canvas,
                chart,
                title,
                figure,
                False,
                counted(shown.done // len(shown.results), "seed"),
                whole_legend=True,
            )
        else:
            canvas.frame(chart, title)
        if ranking.height:
            self._ranking(canvas, ranking, shown, letters)

    def _ranking(self, canvas: Canvas, rect: Rect, shown: Comparison, letters: dict[int, int]) -> None:
        inner = canvas.blank(rect.inner)
        ranked: list[Result] = shown.ranked(self.late)
        places = scrolled(self.selected, len(ranked), inner.height - 1)
        header, *rows = ranking_lines(inner, shown, [ranked[place] for place in places], places.start, letters)
        inner.fill(inner.rect._replace(height=1), "bar")
        inner.line(0, 0, header, base="bar")
        for y, (place, row) in enumerate(zip(places, rows, strict=True), 1):
            inner.line(0, y, row)
            inner.put(0, y, "▶" * (place == self.selected), "key")
        verdict = [(shown.verdict(self.late), "good" if shown.winner(self.late) else "warn")]
        note = f"{self.selected + 1} of {len(ranked)}" if len(ranked) > len(places) else ""
        canvas.frame(rect, f"Ranked by {charts.span(shown, self.late)}", True, note, verdict if verdict[0][0] else None)
        canvas.paste(inner, rect.x + 1, rect.y + 1)

    def status(self) -> Status:
        arms, experiment = self.runner.arms, self.experiment
        rates: Line = []
        for name in ("alpha", "gamma", "epsilon"):
            values = {arm[name] for arm in arms if name in arm.names()}
            if len(values) == 1:
                decays = name != "gamma" and any(arm[f"{name}_decay"] < 1 for arm in arms)
                rates += [(f" {SYMBOLS[name]} ", "dim"), (number(values.pop(), 5) + "↓" * decays, "")]
        word, ink = (
            ("comparing", "running")
            if self.busy
            else ("compared", "paused")
            if self.complete
            else ("cancelled", "special")
        )
        return Status(word, ink, [[(experiment.world.title, "bold")], rates, [(counted(experiment.runs, "seed"), "")]])

    def message(self) -> Line:
        latest = self.runner.latest
        if self._job.key is self.runner and self._job.error:
            return [(self._job.error, "bad")]
        if self.complete:
            return [
                (
                    f"{counted(latest.total, 'run')}, {brief(latest.steps)} steps, in {number(self._seconds, 2)} s.",
                    "dim",
                )
            ]
        if self.busy and not self.runner.compiled:
            return [(LOADING, "warn")]
        filled = 20 * latest.done // latest.total
        progress = [
            ("█" * filled, "accent"),
            ("░" * (20 - filled), "faint"),
            (f" {latest.done:,} of {latest.total:,} runs", ""),
        ]
        return progress if self.busy else [*progress, (", then cancelled. Space runs it again.", "warn")]

    def hints(self) -> list[Hint]:
        ways = [("[]", "alpha"), ("o", "settings"), ("m", "methods"), ("S", "sweep"), ("c", "measure")]
        rest = [("enter", "open a seed"), ("w", "world"), ("+-", "seeds"), ("s", "export"), ("t", "early/late")]
        return [("esc", "cancel" if self.busy else "back"), *ways, *rest]
