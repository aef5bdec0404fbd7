"""Reads a lesson's steps in order, keeping track of where they have left each run and comparison."""

from dataclasses import replace
from typing import Any

from tdtui.base.errors import InputError, unknown
from tdtui.base.option import Option
from tdtui.base.text import printable
from tdtui.base.vocabulary import CHARTS, OVERLAYS, PANES
from tdtui.experiments.experiment import Experiment
from tdtui.lessons.captions import check_claim, check_placeholders
from tdtui.lessons.entries import state_named
from tdtui.lessons.fields import Table, as_table, only, take, take_names, take_words
from tdtui.lessons.script import Position, Route, Setup, Step
from tdtui.lessons.setups import edited, read_settings, sound
from tdtui.runs.run import restart_needed
from tdtui.runs.start import settings_for

LONGEST_CAPTION = 600
USUAL_SECONDS = 3.0
_OPTIONS = {
    option.name: option
    for option in (
        Option("episode", int, "", 0, 10_000_000),
        Option("steps", int, "", 0, 10**10),
        Option("seconds", float, "", 0, 600),
        Option("overlay", str, "", choices=tuple(OVERLAYS)),
        Option("chart", str, "", choices=tuple(CHARTS)),
        *(Option(name, bool, "") for name in ("play", "late", "curves")),
    )
}
KEYS = ("say", "answer", "guess", "hint", "claims", "show", "panes", "cursor", "set", "edit", *_OPTIONS)


class StepReader:
    def __init__(self, routes: dict[str, Route], experiments: dict[str, Experiment]) -> None:
        self.routes, self.experiments = routes, experiments
        self.steps: list[Step] = []
        self._last = Step("", 0, tuple([*routes, *experiments][:1]))

    def read(self, table: Table) -> None:
        """A step with an answer becomes two, and does its work only in the second."""
        only(table, KEYS)
        panes = self._panes(table)
        show = self._shown(table, 3 if panes == ("backup",) else 2)
        say, answer = (
            self._caption(table, "say", show),
            self._caption(table, "answer", show) if "answer" in table else "",
        )
        claims = tuple(map(printable, take_names(table, "claims"))) if "claims" in table else None
        for claim in claims or ():
            check_claim(claim)
            self._check(claim, show)
        guess, hint = take_words(table, "guess"), take_words(table, "hint")
        if guess and not (answer and guess in answer and self._check(guess, show) == 1):
            raise InputError("guess must be one of the figures in the step's answer, braces and all")
        step = Step(say, self._last.page + 1, show, panes=panes, guess=guess)
        cursor, changes, edits = table.pop("cursor", None), take(table, "set", dict), take(table, "edit", dict)
        options = {name: _OPTIONS[name].check(value) for name, value in table.items()}
        goal = _goal(options)
        acting = {"seconds": options.pop("seconds", USUAL_SECONDS if goal else 0.0), "play": options.pop("play", False)}
        step = replace(step, **options)
        for name in self.routes.keys() & show:
            self.routes[name] = self.routes[name]._replace(begins=self.routes[name].ends)
        if answer:
            self._add(replace(step, asks=True), cursor)
            step = replace(step, say=answer, question=say)
        for name in show:
            # A table under a run's name is for that run alone.
            own = as_table(changes[name]) if isinstance(changes.get(name), dict) else {}
            common = {key: value for key, value in changes.items() if not (key in show and isinstance(value, dict))}
            self._change(name, as_table(common) | own, edits, goal)
        self._add(replace(step, claims=claims, hint=hint, **acting), cursor)

    def _add(self, step: Step, cursor: Any) -> None:
        routes = {name: self.routes[name] for name in step.show if name in self.routes}
        states = [state_named(route.setups[-1].world, cursor) for route in routes.values() if cursor is not None]
        experiment = self.experiments.get(step.show[0])
        self._last = replace(step, routes=routes, experiment=experiment, cursor=min(states, default=None))
        self.steps.append(self._last)

    def _shown(self, table: Table, most: int) -> tuple[str, ...]:
        show = take_names(table, "show", self._last.show)
        for name in show:
            if name not in self.routes and name not in self.experiments:
                raise unknown("run", name, [*self.routes, *self.experiments])
        if not (len(show) == 1 or 0 < len(self.routes.keys() & show) == len(show) <= most):
            raise InputError('show takes one or two runs, or one comparison; or three runs, with panes = ["backup"]')
        return show

    def _panes(self, table: Table) -> tuple[str, ...]:
        panes = take_names(table, "panes", self._last.panes)
        for pane in panes:
            if pane not in PANES:
                raise unknown("pane", pane, PANES)
        return tuple(dict.fromkeys(panes))

    def _caption(self, table: Table, key: str, show: tuple[str, ...]) -> str:
        text = take_words(table, key)
        if not 0 < len(text) <= LONGEST_CAPTION:
            raise InputError(f"{key} must hold a caption of at most {LONGEST_CAPTION} characters")
        self._check(text, show)
        return text

    def _check(self, text: str, show: tuple[str, ...]) -> int:
        return check_placeholders(text, {name: name in self.routes for name in show})

    def _change(self, name: str, changes: Table, edits: Table, goal: Position | None) -> None:
        if name in self.routes:
            self.routes[name] = _moved(_changed(self.routes[name], changes, edits), goal)
        elif changes or edits:
            experiment = replace(self.experiments[name], world=edited(self.experiments[name].world, edits))
            for setting, value in read_settings(changes, experiment.world).items():
                if setting == "method":
                    raise InputError("set cannot change the methods of a comparison: add another [compare]")
                experiment = experiment.with_setting(setting, value)
            self.experiments[name] = sound(experiment)


def _goal(options: dict[str, Any]) -> Position | None:
    if "episode" in options and "steps" in options:
        raise InputError("give episode or steps, not both")
    if "episode" in options or "steps" in options:
        return Position(options.pop("episode", 0), options.pop("steps", 0))
    return None


def _changed(route: Route, changes: Table, edits: Table) -> Route:
    """It keeps what it has learned, unless a setting that cannot change in the middle of a run makes it start again."""
    if not (changes or edits):
        return route
    before = route.setups[-1]
    world = edited(before.world, edits)
    chosen = read_settings(changes, world)
    # A new rate is constant, as a given one always is, unless its fall is given with it.
    given = {key: value for key, value in before.given.items() if key.partition("_")[0] not in chosen} | chosen
    afresh = "method" in chosen or (bool(edits) and world.grid is None) or not any(route.ends)
    if afresh or restart_needed(before.settings, before.settings.given(chosen)):
        return Route((Setup(world, settings_for(world, given), given),), route.values)
    return route._replace(setups=(*route.setups, Setup(world, before.settings.given(chosen), given, route.ends)))


def _moved(route: Route, goal: Position | None) -> Route:
    """To reach an earlier point it starts again, as it is now set up."""
    if goal is None:
        return route
    counted_alike = bool(goal.steps) == bool(route.ends.steps) or not any(goal)
    onward = all(there >= here for here, there in zip(route.ends, goal, strict=True))
    # Episodes and steps cannot be compared before training. Where nothing was changed, starting again is the same.
    if onward or (not counted_alike and len(route.setups) > 1):
        return route._replace(ends=goal)
    return Route((route.setups[-1]._replace(at=Position()),), route.values, ends=goal)
