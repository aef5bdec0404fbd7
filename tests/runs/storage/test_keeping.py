import os
from dataclasses import replace
from pathlib import Path

import pytest

from tdtui.runs.storage import keeping
from tdtui.runs.storage.guard import Guard
from tests.helpers import fingerprint, run_on, world_of


@pytest.fixture(autouse=True)
def own_temporary_folder(monkeypatch):
    Path("spare").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd() / "spare"))


def keep_episodes(run, count):
    for _ in range(count):
        run.train(1)
        keeping.keep_runs([run])


def listed():
    return [kept.description.split(", ")[-1] for kept in keeping.kept_work()]


def test_old_work_is_tidied_but_edited_maps_stay(monkeypatch):
    monkeypatch.setattr(keeping, "MOST_KEPT", 3)
    keeping.keep_runs([run_on(replace(world_of("SG"), edited=True))])
    keep_episodes(run_on("windy"), 5)
    assert listed() == ["episode 5", "episode 4", "episode 3", "edited map"]


def test_opening_the_oldest_does_not_remove_it(monkeypatch):
    monkeypatch.setattr(keeping, "MOST_KEPT", 3)
    keep_episodes(run := run_on("windy"), 3)
    for age, kept in enumerate(keeping.kept_work()):
        os.utime(kept.paths[0], (0, 1000 - age))
    assert keeping.open_run(keeping.kept_work()[-1].paths[0]).episodes == 1
    keep_episodes(run, 1)
    assert listed() == ["episode 4", "episode 3", "episode 1"]


def test_each_folder_that_fails_gives_way_to_the_next():
    assert keeping.warning() == ""
    _, temporary, here = keeping.folders()
    Path("state/tdtui/kept").rmdir()
    Path("state/tdtui/kept").touch()
    assert str(temporary) in keeping.warning()
    temporary.rmdir()
    temporary.touch()
    kept = keeping.keep_runs([run_on("windy")])
    assert kept.paths[0].parent == here and "state" in kept.problem
    assert keeping.kept_work()[0].paths == kept.paths


def test_work_that_no_folder_takes_is_written_once_one_does():
    for folder in keeping.folders():
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.touch()
    assert "cannot be kept" in keeping.warning()
    run = run_on("windy")
    run.train(3)
    then, guard = fingerprint(run), Guard(list)
    guard.keep([run])
    run.train(1)
    assert "could not be kept" in guard.rescue()
    keeping.folders()[0].unlink()
    assert str(keeping.folders()[0]) in guard.rescue()
    assert [fingerprint(keeping.open_run(kept.paths[0])) for kept in keeping.kept_work()] == [then]
