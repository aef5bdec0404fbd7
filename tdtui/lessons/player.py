"""Brings a lesson's runs to where each step needs them."""

from typing import Any

from tdtui.experiments.results import Comparison
from tdtui.experiments.runner import Runner
from tdtui.lessons.figures import caption
from tdtui.lessons.lesson import Lesson, Position
from tdtui.runs.run import Run
from tdtui.runs.start import start


def new_run(lesson: Lesson, name: str) -> Run:
    plan = lesson.runs[name]
    run = start(plan.world, plan.settings)
    if plan.values:
        table = run.table.copy()
        for state, value in plan.values.items():
            table[state] = value
        run.load_table(table)
    return run


def bring(run: Run, position: Position, seconds: float = float("inf")) -> bool:
    """Trains toward a position for a while. Returns whether the run has got as far as it will."""
    if position.steps > run.steps:
        run.advance(steps=position.steps - run.steps, seconds=seconds)
    elif position.episodes > run.episodes:
        run.advance(episodes=position.episodes - run.episodes, seconds=seconds)
    return bool(run.problem) or run.finished or (run.steps >= position.steps and run.episodes >= position.episodes)


def perform(lesson: Lesson) -> dict[str, Any]:
    """The whole lesson with no screen: each caption, and the figures in it."""
    comparisons: dict[str, Comparison] = {}
    steps = []
    for step in lesson.steps:
        sources: dict[str, Run | Comparison] = {}
        for name in step.show:
            if name in lesson.runs:
                run = sources[name] = new_run(lesson, name)
                bring(run, step.route[name][1])
            else:
                comparisons[name] = sources[name] = comparisons.get(name) or Runner(lesson.experiments[name]).finish()
        spoken = caption(step.say, sources)
        steps.append({"caption": spoken.text, "figures": spoken.figures})
    return {"lesson": lesson.name, "title": lesson.title, "steps": steps}
