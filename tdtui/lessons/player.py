"""Brings a lesson's runs to where each step needs them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tdtui.base.errors import InputError
from tdtui.experiments.results import Comparison
from tdtui.experiments.runner import Runner
from tdtui.lessons.captions import Caption, Sources, caption, why_false
from tdtui.lessons.fields import within
from tdtui.lessons.script import Lesson, Position, Route, Step
from tdtui.runs.run import Run
from tdtui.runs.start import start


class Follower:
    """A new run, and the changes that are still ahead of it on its route."""

    def __init__(self, route: Route) -> None:
        first, *self._ahead = route.setups
        self.run = start(first.world, first.settings)
        if route.values:
            table = self.run.table.copy()
            for state, value in route.values.items():
                table[state : state + 1] = value
            self.run.load_table(table)
        self._world = first.world

    def bring(self, position: Position, seconds: float = float("inf")) -> bool:
        """Trains toward a position for a while. Returns whether the run has got as far as it will."""
        while self._ahead:
            if not _train(self.run, self._ahead[0].at, seconds):
                return False
            setup = self._ahead.pop(0)
            if setup.world is not self._world:
                self._world = setup.world
                self.run.move_to(setup.world)
            self.run.change(setup.settings)
        return _train(self.run, position, seconds)


def _train(run: Run, position: Position, seconds: float) -> bool:
    if position.steps > run.steps:
        run.advance(steps=position.steps - run.steps, seconds=seconds)
    elif position.episodes > run.episodes:
        run.advance(episodes=position.episodes - run.episodes, seconds=seconds)
    return bool(run.problem) or run.finished or (run.steps >= position.steps and run.episodes >= position.episodes)


class Shown(NamedTuple):
    step: Step
    sources: Sources
    caption: Caption


def sources_of(lesson: Lesson) -> Iterator[tuple[Step, Sources]]:
    """Each step with no screen, and its runs or its comparison as it leaves them."""
    comparisons: dict[int, Comparison] = {}
    for step in lesson.steps:
        sources: dict[str, Run | Comparison] = {}
        for name, route in step.routes.items():
            follower = Follower(route)
            follower.run.prepare()
            follower.bring(route.ends)
            sources[name] = follower.run
        if step.experiment:
            if id(step.experiment) not in comparisons:
                comparisons[id(step.experiment)] = Runner(step.experiment).finish()
            sources[step.show[0]] = comparisons[id(step.experiment)]
        yield step, sources


def rehearse(lesson: Lesson) -> list[Shown]:
    """The whole lesson. A figure that does not apply, or a claim that is false, is refused."""
    steps = []
    for step, sources in sources_of(lesson):
        with within(lesson.name), within(f"step {step.page}"):
            steps.append(Shown(step, sources, caption(step.say, sources)))
            for claim in step.claims or ():
                if reason := why_false(claim, sources):
                    raise InputError(reason)
    return steps


def as_json(lesson: Lesson, steps: list[Shown]) -> dict[str, Any]:
    entries = [
        {
            "page": step.page,
            "question": step.asks,
            "caption": said.text.replace("\xa0", " "),
            "figures": said.figures,
            "margins": said.margins,
        }
        for step, _, said in steps
    ]
    return {"lesson": lesson.name, "title": lesson.title, "steps": entries}


def perform(lesson: Lesson) -> dict[str, Any]:
    return as_json(lesson, rehearse(lesson))
