"""Give the exact score of tables or policies made elsewhere."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from tdtui.base.errors import InputError
from tdtui.base.files import csv_text, user_path, write_csv
from tdtui.base.option import shown
from tdtui.base.text import counted, number, percent, printable
from tdtui.cli import flags
from tdtui.cli.output import Output, names_of, progress_bar, remark

if TYPE_CHECKING:
    from tdtui.learning.settings import Settings
    from tdtui.runs.assessment import Scored
    from tdtui.ui.printing import Look
    from tdtui.worlds.world import World

EXAMPLES = ("tdtui score taxi --q-table q.npy", "tdtui score taxi --q-table q.npy taxi.npz --csv scores.csv")
SUFFIXES = (".npy", ".npz", ".csv", ".json", ".txt")
COLUMNS = (
    *("kind", "greedy_return", "margin", "optimal_return", "finish_probability", "goal", "hole", "end", "time_limit"),
    *("loop", "finished_steps", "best_gamma", "fits", "gamma", "rms_error", "largest_error", "optimal_actions"),
    *("note", "hint"),
)
Marked = list[tuple[str, "Scored | str"]]
"""Each file with its score, or with why it has none."""


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_world(parser, optional=True)
    about = "tables of Q or V, or policies, as .npy, CSV or JSON; or a folder of them"
    parser.add_argument("--q-table", metavar="FILE", nargs="+", action="extend", required=True, help=about)
    parser.add_argument("--as", dest="kind", choices=("q", "v", "actions", "chances"), help="what the files hold")
    parser.add_argument("--csv", metavar="FILE", help="write a row for each file")
    flags.add_output(parser, plot=True)
    flags.add_settings(parser, ["gamma", "max_steps"])


def run(arguments: Namespace) -> Output:
    from tdtui.cli.arguments import given_settings, named_world
    from tdtui.runs.assessment import assess
    from tdtui.runs.start import settings_for
    from tdtui.runs.storage.tables import table_from

    if arguments.world is None:
        if len(arguments.q_table) < 2:
            raise InputError("name the world too: tdtui score WORLD --q-table FILE")
        arguments.world = arguments.q_table.pop()
    world, given = named_world(arguments), given_settings(arguments)
    settings = settings_for(world, given | {"method": "q-learning"})
    if arguments.plot:
        from tdtui.figures.film import check_plot

        check_plot(arguments.plot, world)
    files = _files(arguments.q_table, arguments.csv)
    marked: Marked = []
    with progress_bar("table") as progress:
        for file in files:
            try:
                marked.append(
                    (file, assess(world, table_from(file, world, arguments.kind), settings, given.get("gamma")))
                )
            except InputError as error:
                if files == arguments.q_table[:1] == arguments.q_table:
                    raise
                marked.append((file, str(error).removeprefix(f"{file}: ")))
            progress(len(marked), len(files))
    if arguments.csv:
        write_csv(arguments.csv, ["file", *COLUMNS, "error"], [_row(*each) for each in marked])
    scored = [(file, score) for file, score in marked if not isinstance(score, str)]
    if unread := len(marked) - len(scored):
        remark(f"{unread:,} of {counted(len(marked), 'file')} could not be scored")
    optimum = scored[0][1].optimal_return if scored else None

    def result() -> dict[str, Any]:
        rows = [{"file": file} | ({"error": it} if isinstance(it, str) else it.as_dict()) for file, it in marked]
        return (rows[0] if len(rows) == 1 else {"optimal_return": optimum}) | names_of(world) | {"tables": rows}

    def summary(look: Look) -> str:
        return (
            _of_one(world, settings, *scored[0], look) if len(scored) == len(marked) == 1 else _of_many(world, marked)
        )

    def plot(path: str) -> None:
        from tdtui.figures.sheets import scores_sheet

        if scored:
            scores_sheet(world, [(file, score.q, score) for file, score in scored], optimum).plot(path)

    return Output(result, summary, plot, status=2 if unread else 0)


def _files(named: list[str], output: str | None) -> list[str]:
    """A folder stands for the tables in it, but for the CSV that is being written."""
    files = []
    for name in named:
        if not os.path.isdir(user_path(name)):  # noqa: PTH112  Path.is_dir raises on a name that is too long.
            files.append(name)
            continue
        inside = [path for path in sorted(user_path(name).rglob("*")) if path.suffix.lower() in SUFFIXES]
        if output and (target := user_path(output).resolve()) in map(type(target).resolve, inside):
            if not target.read_bytes().startswith(b"file,kind,"):
                raise InputError(f"--csv would overwrite {output}, which this command also uses")
            inside = [path for path in inside if path.resolve() != target]
        if not inside:
            raise InputError(f"there is no table in {name}: no file ends in {', '.join(SUFFIXES)}")
        files += map(str, inside)
    return files


def _row(file: str, score: Scored | str) -> list[object]:
    if isinstance(score, str):
        return [csv_text(file), *[""] * len(COLUMNS), csv_text(score)]
    cells = [getattr(score, name) if hasattr(score, name) else score.share(name.replace("_", " ")) for name in COLUMNS]
    return [csv_text(file), *cells, ""]


def _of_one(world: World, settings: Settings, file: str, score: Scored, look: Look) -> str:
    from tdtui.cli.summaries import paragraphs, policy_picture, score_lines, world_title

    lines = [score.note, *score_lines(world, score, settings.max_steps), score.hint, *_distance(score)]
    if score.kind == "chances":
        lines.insert(1, "The score is that of taking the likeliest one every time.")
    title = f"The greedy policy of {printable(file)} on {world_title(world)}"
    return "\n".join([title, *policy_picture(world, score.q, look), *paragraphs(lines)])


def _distance(score: Scored) -> list[str]:
    lines = []
    if score.best_gamma is not None:
        fit = f"Its values fit gamma {shown(score.best_gamma)} best."
        lines.append(fit if score.fits else "Its values are not near the optimal ones at any gamma.")
    if score.gamma is not None and score.optimal_actions is not None:
        facts = [f"its action is a best one in {percent(score.optimal_actions)} of the states that can be reached"]
        if score.rms_error is not None and score.largest_error is not None:
            rms, largest = (number(round(error, 9), 3) for error in (score.rms_error, score.largest_error))
            facts.append(f"there its RMS error from {'V*' if score.kind == 'v' else 'Q*'} is {rms}, at worst {largest}")
        lines.append(f"At gamma {shown(score.gamma)}, {'; '.join(facts)}.")
    return lines


def _of_many(world: World, marked: Marked) -> str:
    from tdtui.cli.summaries import aligned, paragraphs, world_title

    rows, notes, heading = [["File", "Greedy return", "Episodes end", "Gamma", "RMS error"]], [], ""
    for file, score in marked:
        if isinstance(score, str):
            rows.append([file, "not read", "", "", ""])
            notes.append(f"{file}: {score}")
            continue
        gamma = shown(score.gamma) if score.fits else "-"
        error = "-" if score.rms_error is None else number(round(score.rms_error, 9), 3)
        rows.append([file, score.return_text(), score.endings_text(short=True), gamma, error])
        if said := f"{score.note} {score.hint}".strip():
            notes.append(f"{file}: {said}")
        best = score.optimal_return
        heading = "sampled, with 95% intervals" if best is None else f"exact; the optimum is {number(best, 5)}"
    title = f"{counted(len(marked), 'table')} on {world_title(world)}"
    return "\n".join([f"{title} ({heading})" if heading else title, *aligned(rows), *paragraphs(notes)])
