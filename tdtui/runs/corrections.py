"""The corrections that a run made along a recorded episode."""

from tdtui.runs.learning_run import LearningRun


def corrections(run: LearningRun) -> dict[int, tuple[float, float]]:
    """For each state corrected in the first episode so far: its estimate before, and the engine's error."""
    replay = LearningRun(run.world, run.settings)
    replay.load_table(run.marks[0].table if run.marks else run.table)
    made: dict[int, tuple[float, float]] = {}
    while replay.steps < run.steps and not replay.episodes and not replay.problem:
        replay.advance(1)
        for entry, old, error in replay.changes[["entry", "old", "error"]].tolist():
            made.setdefault(entry, (old, error))
    return made
