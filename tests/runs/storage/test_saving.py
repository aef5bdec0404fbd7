import json
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tdtui
from tdtui import InputError
from tdtui.runs.storage import loading
from tests.helpers import VARIANTS, fingerprint, run_on, variant_name

FIXTURES = Path(__file__).parents[2] / "fixtures"
FIXTURE = FIXTURES / "format-2.npz"


@pytest.mark.parametrize("world", ["four-by-three", "lake", "max-bias"])
@pytest.mark.parametrize("settings", VARIANTS, ids=variant_name)
def test_a_saved_run_goes_on_as_if_it_had_never_stopped(world, settings):
    run = run_on(world, **settings, seed=2)
    run.advance(13 if run.unit == "sweep" else 333)
    while run.unit == "episode" and not run.now["length"] and run.steps < 400:
        run.advance(1)
    run.save("run.npz")
    opened = tdtui.load("run.npz")
    assert (opened.settings, len(opened.marks)) == (run.settings, len(run.marks))
    for each in (run, opened):
        each.advance(500)
    assert (opened.q == run.q).all()
    assert fingerprint(opened)[:3] + fingerprint(opened)[4:] == fingerprint(run)[:3] + fingerprint(run)[4:]


def test_numpy_opens_it_and_it_holds_its_own_map():
    Path("my.map").write_text("S..G")
    run = tdtui.train("my.map")
    run.save("run.npz")
    Path("my.map").unlink()
    with np.load("run.npz") as archive:
        assert (archive["q"] == run.q).all()
        assert archive["format_version"] == 2
        assert all(archive[name].dtype != object for name in archive)
    assert tdtui.load("run.npz").greedy_return == -3


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_opens_and_goes_on_as_a_new_run_would(version):
    run = tdtui.load(FIXTURES / f"format-{version}.npz")
    fresh = run_on("four-by-three", run.settings.method, **{name: run.settings[name] for name in run.settings.names()})
    assert (run.steps, len(run.memory) > 0) == (105, True)
    run.advance(1000)
    fresh.advance(1105)
    assert fingerprint(run) == fingerprint(fresh)


@pytest.mark.parametrize("name", ["n-step", "monte-carlo", "batch", "off-policy", "masked", "stepped"])
def test_a_run_in_format_1_goes_on_as_it_did_in_that_release(name):
    run = tdtui.load(FIXTURES / "format-1" / f"{name}.npz")
    run.advance(200)
    run.save("run.npz")
    run = tdtui.load("run.npz")
    run.advance(300)
    then = np.load(FIXTURES / "format-1" / "tables-500-steps-later.npz")[name]
    assert (run.table == np.where(np.isfinite(run.table), then, -np.inf)).all()


def test_the_rules_that_have_changed_since_format_1_keep_their_memory():
    double, dyna = (tdtui.load(FIXTURES / "format-1" / f"{name}.npz") for name in ("double-q", "dyna-q"))
    first, second = double.learner.own_tables
    assert ((first + second) / 2 == double.table).all() and (first != second).any()
    remembered = set(dyna.memory[["state", "action"]].tolist())
    assert remembered == set(map(tuple, np.argwhere(dyna.visits).tolist()))
    dyna.advance(1)
    replayed = {divmod(entry, 4) for entry in dyna.changes["entry"].tolist()}
    assert len(replayed) > 3 and replayed <= set(dyna.memory[["state", "action"]].tolist())


def rewritten(change):
    with np.load(FIXTURE) as archive:
        arrays = dict(archive)
    about = json.loads(str(arrays["tdtui"]))
    change(arrays, about)
    np.savez("run.npz", **(arrays | {"tdtui": json.dumps(about)}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, _: arrays.update(format_version=3), "newer tdtui"),
        (lambda arrays, _: arrays.pop("format_version"), "not a run saved by tdtui"),
        (lambda arrays, _: arrays.update(q=np.zeros((3, 3))), "damaged"),
        (lambda arrays, _: arrays["q"].fill(np.nan), "damaged"),
        (lambda arrays, _: arrays["memory"]["state"].fill(10**6), "damaged"),
        (lambda arrays, _: arrays.update(q=np.array([{}])), "damaged"),
        (lambda _, about: about["now"].update(state=99), "damaged"),
        (lambda _, about: about["now"].update(remembered=10**6), "damaged"),
        (lambda _, about: about["settings"].update(alpha=7), "alpha must be"),
    ],
)
def test_a_bad_file_gets_a_clear_message(change, message):
    rewritten(change)
    with pytest.raises(InputError, match=message):
        tdtui.load("run.npz")


@pytest.mark.parametrize("kept", [0, 1, 30, 5000, -20])
def test_a_truncated_file_gets_a_clear_message(kept):
    Path("run.npz").write_bytes(FIXTURE.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"truncated|not a saved run"):
        tdtui.load("run.npz")


def test_a_file_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(loading, "MAX_UNPACKED", 10**6)
    with zipfile.ZipFile("run.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("q.npy", bytes(2 * 10**6))
    with pytest.raises(InputError, match="limit"):
        tdtui.load("run.npz")


def test_opening_never_imports_what_the_file_names(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("mine.py").write_text("import tests.environments")
    tdtui.train("mine:Corridor-v0", episodes=5).save("run.npz")
    del sys.modules["mine"]
    run = tdtui.load("run.npz")
    with pytest.raises(InputError, match="--env"):
        run.train(1)
    run.save("again.npz")
    assert "mine" not in sys.modules
    run = tdtui.load("again.npz", "mine:Corridor-v0")
    run.train(1)
    assert run.episodes == 6


def test_a_full_disk_leaves_the_old_file_whole(monkeypatch):
    Path("run.npz").write_text("old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        run_on("windy").save("run.npz")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("run.npz", "old")]
