"""Finds and reads lesson files. They are TOML, and hold data alone."""

import os
import tomllib
from pathlib import Path

from tdtui.base.errors import InputError, unknown
from tdtui.base.files import decode, read_bytes, user_path
from tdtui.lessons.fields import Table, as_table, only, take, take_words, within
from tdtui.lessons.script import Lesson
from tdtui.lessons.setups import read_comparison, read_run
from tdtui.lessons.steps import StepReader

FOLDER = Path(__file__).with_name("builtin")
ORDER = (
    "first-steps",
    "planning",
    "blackjack",
    "off-policy",
    "driving-home",
    "road-trip",
    "ab",
    "random-walk",
    "backups",
    "windy",
    "taxi",
    "cliff",
    "step-size",
    "max-bias",
    "n-step",
    "traces",
    "dyna",
    "changing-maze",
)
MAX_BYTES = 1_000_000


def built_in() -> dict[str, str]:
    """Each lesson's name and summary."""
    return {name: _toml(FOLDER / f"{name}.toml")["summary"] for name in ORDER}


def open_lesson(name: str) -> Lesson:
    path = _path_of(name)
    data = _toml(path)
    with within(name):
        only(data, ("title", "summary", "run", "compare", "step"))
        routes, experiments = {}, {}
        for key, table in take(data, "run", dict).items():
            with within(f"run.{key}"):
                routes[key] = read_run(as_table(table), path.parent)
        for key, table in take(data, "compare", dict).items():
            with within(f"compare.{key}"):
                if key in routes:
                    raise InputError("a run already has this name")
                experiments[key] = read_comparison(as_table(table), path.parent)
        reader = StepReader(routes, experiments)
        for place, table in enumerate(take(data, "step", list), 1):
            with within(f"step {place}"):
                reader.read(as_table(table))
        if not reader.steps:
            raise InputError("it has no [[step]]")
        return Lesson(name, take_words(data, "title", path.stem), tuple(reader.steps))


def _path_of(name: str) -> Path:
    path = user_path(name)
    is_file = os.path.isfile(path)  # noqa: PTH113  Path.is_file raises on a name that is too long.
    if name in ORDER or (name.lower() in ORDER and not is_file):
        return FOLDER / f"{name.lower()}.toml"
    if "\0" in name or not (is_file or path.suffix or len(path.parts) > 1):
        raise unknown("lesson", name, ORDER)
    return path


def _toml(path: Path) -> Table:
    # Text copied from a web page has no-break spaces, which TOML does not take for blanks.
    text = "\n".join(decode(read_bytes(path, MAX_BYTES), path).replace("\xa0", " ").splitlines())
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = " Use straight quotes, not curly ones." if "“" in text else ""
        raise InputError(f"{path} is not a lesson in TOML: {error}.{advice}") from None
