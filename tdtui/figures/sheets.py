"""The figure of each kind of result, and of a lesson's page."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tdtui.base.errors import unknown
from tdtui.base.files import PathLike, check_writable, replacing, user_path
from tdtui.base.plottable import sheet_of
from tdtui.base.text import counted, number
from tdtui.base.vocabulary import PANES
from tdtui.experiments import labels
from tdtui.experiments.results import Comparison, Result
from tdtui.figures import run_panels
from tdtui.figures.chart import LETTERS, Level
from tdtui.figures.comparison_charts import comparison_chart, measure
from tdtui.figures.film import write_film
from tdtui.figures.layouts import layout_of
from tdtui.figures.panels import Bars, Diagram, Map, Panel, Route, on_one_scale
from tdtui.figures.sheet import Sheet, kind_of
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.planning.score import Score
from tdtui.runs.backup import backup_of
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.run import Run
from tdtui.runs.solution import Solution
from tdtui.runs.start import start
from tdtui.worlds.dynamics import Floats
from tdtui.worlds.world import World

MOST_BARS = 100


def runs_sheet(
    runs: Sequence[Run],
    panes: Sequence[str] = ("map", "chart"),
    overlay: str = "",
    chart: str = "",
    cursor: int | None = None,
) -> Sheet:
    """One run or two, as the playground shows them. An overlay or a chart that is not named is the most telling."""
    overlay = {"paths": "plain", "errands": "policy"}.get(overlay, overlay)
    panes = [panes] if isinstance(panes, str) else panes
    for pane in panes or [""]:
        if pane not in PANES:
            raise unknown("pane", pane, PANES)
    together = all(_identity(run.world) == _identity(runs[0].world) for run in runs)
    names = [run.settings.algorithm.title if together else _name(run) for run in runs]
    if len(set(names)) < len(names):
        names = labels.labels([run.settings for run in runs])
    titles = [f"{letter}. {name}" for letter, name in zip(LETTERS, names, strict=False)] if len(runs) > 1 else [""]
    groups: list[list[Panel]] = []
    # The states of three parts or more have no order that would make a picture.
    shapeless = all(len(run.world.shape) > 2 and layout_of(run.world) is None for run in runs)
    if "map" in panes and not (shapeless and "chart" in panes):
        maps = [run_panels.world_panels(run, title, overlay) for run, title in zip(runs, titles, strict=True)]
        if together and overlay == "plain" and isinstance(both := maps[0][0], Map) and runs[0].has_actions:
            routes = map(run_panels.route_of, runs)
            named = [Route(it.states, f"{names[at]}, {it.label}", at) for at, it in enumerate(routes)]
            maps = [[replace(both, title="Greedy paths", routes=named)]]
        if len(runs) > 1 and all(isinstance(first, Map) and first.by_action for first, *_ in maps):
            maps = [each[:1] for each in maps]  # Their values too would not fit a page.
        if "table" in panes or "update" in panes:
            maps = [[_with_agent(each, run) for each in group] for group, run in zip(maps, runs, strict=False)]
        groups += maps if max(map(len, maps)) > 1 else [[each for (each,) in maps]]
    if "table" in panes:
        focus = runs[0].state or 0 if cursor is None else cursor
        groups.append([run_panels.table_panel(*each, focus=focus) for each in zip(runs, titles, strict=True)])
    if "chart" in panes and any(run.episodes for run in runs):
        alike = together and len({(run.unit, run.has_actions) for run in runs}) == 1
        charts = [run_panels.chart_panel(each, chart) for each in ([runs] if alike else [[run] for run in runs])]
        pairs = zip(charts, titles, strict=False)
        groups.append([each if alike else replace(each, title=f"{title}: {each.title}") for each, title in pairs])
    learners = [(run, title) for run, title in zip(runs, titles, strict=True) if isinstance(run, LearningRun)]
    if "update" in panes and learners:
        groups.append([run_panels.update_panel(*each) for each in learners])
    if "backup" in panes:
        groups.append([Diagram(title, backup_of(run, cursor or 0)) for run, title in zip(runs, titles, strict=True)])
    if not groups:
        return runs_sheet(runs, ["map"], overlay)
    groups = [on_one_scale(group) for group in groups] if together else groups
    leads = [f"{title}: " if title else "" for title in titles]
    settings = [lead + _settings(run) for lead, run in zip(leads, runs, strict=True)]
    outcomes = [
        lead + said for lead, run in zip(leads, runs, strict=True) if run.steps and (said := run_panels.outcome(run))
    ]
    title = _name(runs[0]) if len(runs) == 1 else " and ".join(dict.fromkeys(run.world.title for run in runs))
    return Sheet(title, settings, _arranged(groups), outcomes, film=partial(write_film, run=runs[0]))


def _with_agent(panel: Panel, run: Run) -> Panel:
    return replace(panel, agent=run.state) if isinstance(panel, Map) else panel


def _identity(world: World) -> object:
    """A lesson opens the same world anew for each run."""
    return world.name, world.title, world.grid, world.recording, repr(world.env_args)


def _name(run: Run) -> str:
    return f"{run.settings.algorithm.title} on {run.world.full_title}"


def _settings(run: Run) -> str:
    done = [counted(run.episodes, run.unit), *([counted(run.steps, "step")] if run.unit == "episode" else [])]
    return ", ".join([*done, *labels.words(run.settings, (name for name in OPTIONS if name not in labels.LENGTHS))])


def _arranged(groups: list[list[Panel]]) -> list[list[Panel]]:
    """Two lone panels share a row. A map of many columns has one to itself."""

    def is_large(panel: Panel) -> bool:
        rows, columns = panel.layout.shape if isinstance(panel, Map) else (0, 0)
        return columns > 20 or columns > max(10, 2 * rows)

    if [len(group) for group in groups[:2]] == [1, 1]:
        groups = [groups[0] + groups[1], *groups[2:]]
    return [row for group in groups for row in ([[each] for each in group] if any(map(is_large, group)) else [group])]


@sheet_of.register
def run_sheet(run: Run, **options: Any) -> Sheet:
    return runs_sheet([run], **options)


@sheet_of.register
def comparison_sheet(
    comparison: Comparison, late: bool = False, curves: bool = False, quoted: Collection[Result] = ()
) -> Sheet:
    chart, places = comparison_chart(comparison, late, curves, quoted)
    naming = comparison.experiment.naming
    settings = [naming.shared, *naming.differences([result.arm for result in places])[: len(LETTERS)]]
    numbers = [
        [measure(comparison), *comparison.headings],
        *([comparison.label(each), *map("".join, comparison.figures(each))] for each in comparison.listed(late)[:20]),
    ]
    return Sheet(comparison.headline, settings, [[chart]], [comparison.verdict(late)], numbers)


@sheet_of.register
def solution_sheet(solution: Solution) -> Sheet:
    run, value = solution.run, number(solution.start_value, 6)
    panels = run_panels.world_panels(run, name="exact", policy=solution.policy)
    settings = ", ".join(labels.words(run.settings, ("gamma", "max_steps")))
    caption = [
        f"Start value {value} at gamma {solution.gamma:g}. {run_panels.scored(solution.score, solution.optimal_return)}"
    ]
    if solution.score.greedy_return < solution.optimal_return - 1e-6 * abs(solution.optimal_return):
        caption.append("They differ because this policy is the best for discounted return with no step limit.")
    title = f"The exact answer for {solution.world.full_title}"
    film = partial(write_film, run=run, title=title, policy=solution.policy)
    return Sheet(title, [settings], _arranged([panels]), caption, film=film)


def scores_sheet(world: World, tables: Sequence[tuple[str, Floats, Score]], optimum: float | None) -> Sheet:
    """Each is a name, action values from elsewhere, and their score. One or two are drawn; of more, their scores."""
    if len(tables) > 2:
        ranked = sorted(tables, key=lambda each: -each[2].greedy_return)[:MOST_BARS]
        bars = [(name, score.greedy_return, score.return_text()) for name, _, score in ranked]
        level = None if optimum is None else Level(optimum, f"optimum {number(optimum)}")
        how = "Exact greedy return" if world.exact else "Sampled greedy return, ± its 95% interval"
        which = f"The best {len(bars)} of " if len(bars) < len(tables) else ""
        return Sheet(f"{which}{len(tables):,} tables on {world.title}", [], [[Bars("", how, bars, level)]])
    groups = [run_panels.world_panels(_holding(world, q), name if len(tables) > 1 else "") for name, q, _ in tables]
    if max(map(len, groups)) == 1:
        groups = [on_one_scale([each for (each,) in groups])]
    caption = [f"{name}: {run_panels.scored(score, optimum)}" for name, _, score in tables]
    title = f"{' and '.join(name for name, *_ in tables)} on {world.full_title}"
    film = partial(write_film, run=_holding(world, tables[0][1]), title=title) if len(tables) == 1 else None
    return Sheet(title, [], _arranged(groups), caption, film=film)


def _holding(world: World, q: Floats) -> Run:
    run = start(world, Settings(max_steps=world.limit))
    run.load_table(q)
    return run


def page_sheet(
    title: str, caption: str, sources: Sequence[Run | Comparison], quoted: Collection[Result] = (), **shown: Any
) -> Sheet:
    """A lesson's page: one comparison, with `late` and `curves`, or runs, with the options of `runs_sheet`."""
    if isinstance(comparison := sources[0], Comparison):
        sheet = comparison_sheet(comparison, shown.get("late", False), shown.get("curves", False), quoted)
    else:
        options = {name: value for name, value in shown.items() if name not in ("late", "curves")}
        sheet = runs_sheet([run for run in sources if isinstance(run, Run)], **options)
    return replace(sheet, title=title, settings=[sheet.title, *sheet.settings], caption=[caption])


def write_pages(path: PathLike, sheets: Sequence[Sheet]) -> list[Path]:
    """One PDF, or a picture for each: lesson-1.png, lesson-2.png... Returns the files written."""
    target = user_path(path)
    if kind_of(path) == "pdf":
        from tdtui.figures.paint.page import write_book

        with replacing(path) as file:
            write_book(file, (sheet.plot() for sheet in sheets))
        return [target]
    digits = len(str(len(sheets)))
    paths = [target.with_stem(f"{target.stem}-{page:0{digits}}") for page in range(1, len(sheets) + 1)]
    for each in paths:
        check_writable(each)
    for each, sheet in zip(paths, sheets, strict=True):
        sheet.plot(each)
    return paths
