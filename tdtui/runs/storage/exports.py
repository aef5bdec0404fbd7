"""Writes a run's table and its history as CSV."""

from tdtui.base.files import PathLike, csv_text, write_csv
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run


def export_table(path: PathLike, run: Run) -> None:
    world = run.world
    names, table = (world.actions, run.q) if run.has_actions else (("value",), run.table)
    rows = ([state, csv_text(world.label(state)), *values] for state, values in enumerate(table.tolist()))
    write_csv(path, ["state", "label", *map(csv_text, names)], rows)


def export_history(path: PathLike, run: Run) -> None:
    """A row for each episode, or for each of a planner's sweeps."""
    if isinstance(run, PlanningRun):
        changes = enumerate(run.sweep_changes.tolist(), 1)
        write_csv(path, ["sweep", "largest_change"], ((sweep, change) for sweep, change in changes if change >= 0))
    else:
        returns, lengths = run.history.returns, run.history.lengths
        write_csv(path, ["episode", "return", "length"], zip(range(1, len(returns) + 1), returns, lengths, strict=True))
