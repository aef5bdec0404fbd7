from dataclasses import replace
from functools import cache
from pathlib import Path

from tdtui.lessons.lesson import open_lesson
from tdtui.lessons.player import perform, rehearse


@cache
def rehearsed(name):
    return rehearse(open_lesson(name))


def written(text):
    Path("mine.toml").write_text(text)
    return open_lesson("mine.toml")


def captions(text):
    return [step["caption"] for step in perform(written(text))["steps"]]


def at_once(lesson):
    """With no time spent on showing the training."""
    return replace(lesson, steps=tuple(replace(step, seconds=0, play=False) for step in lesson.steps))
