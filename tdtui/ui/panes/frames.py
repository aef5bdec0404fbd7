"""Frames and fills the playground's panes."""

from collections.abc import Mapping, Sequence
from functools import partial

from tdtui.base.text import brief, counted, number, percent
from tdtui.base.vocabulary import CHARTS
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.experiments.labels import labels, worded
from tdtui.figures import run_charts
from tdtui.figures.run_panels import chart_names
from tdtui.planning.score import LOOP
from tdtui.runs.planning_run import PlanningRun
from tdtui.runs.run import Run
from tdtui.ui.panes import maps, table
from tdtui.ui.panes.backup import draw_backup
from tdtui.ui.panes.charts import chart_in_frame, series_ink
from tdtui.ui.panes.overlay import swatch
from tdtui.ui.panes.update import draw_update
from tdtui.ui.state.background import charts_loaded
from tdtui.ui.state.slot import Slot, seeks_best
from tdtui.ui.state.stage import Stage
from tdtui.ui.toolkit.cached import Cached
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.worlds.catalog import WORLDS

_VIEWS = {
    "exact": "exact values",
    "error": "estimate − exact",
    "wrong": "! not optimal",
    "visits": "visits",
    "both": "Q1 and Q2",
}
BACKUP_WIDTH = 26
TWO_CHARTS = 110
"""A pane this wide shows the next chart as well."""


def _filled(canvas: Canvas, rect: Rect, inner: Canvas) -> None:
    canvas.paste(inner, rect.x + 1, rect.y + 1)
    canvas.bulky.append(rect.inner._replace(height=rect.height - 1))


def short_title(run: Run) -> str:
    return min(run.world.title, run.world.name.capitalize() if run.world.name in WORLDS else run.world.title, key=len)


def score_line(canvas: Canvas, slot: Slot, width: int) -> Line:
    facts, run = slot.facts, slot.run
    if not seeks_best(run):
        return [("RMS error ", "dim"), (number(float(facts.truth.rms(run.table)), 3), "bold")] if facts.truth else []
    score, best = facts.score, facts.best
    if score is None or not (run.steps or run.revision):
        return [] if best is None else [("optimum return ", "dim"), (number(best), "bold")]
    loops = score.share(LOOP) == 1 and not score.endless
    ink = "good bold" if best is not None and score.greedy_return >= best - 1e-9 else "bold"

    def line(greedy: str, optimum: str, gap: str, endings: str) -> Line:
        spans = [("greedy ", "dim"), ("loops", "bad")] if loops else [(greedy, "dim"), (score.return_text(), ink)]
        if best is not None and optimum:
            spans += [(f"{gap}{optimum} ", "dim"), (number(best), "bold")]
        if score.sampled:
            spans.append((" sampled", "warn"))
        return [*spans, (gap, "dim"), (endings, "")] if endings and not loops else spans

    every, commonest = score.endings_text(), score.endings_text(short=True)
    if score.endless:
        # These sums run to the step limit with no discount, and so are far from the values in the table.
        limit = f"in {brief(run.settings.max_steps)} steps"
        return canvas.first_fitting(
            width - 4, line("greedy return ", "optimum", " ∙ ", limit), line("greedy ", "of", " ", limit)
        )
    # Where there is room for just one, an ending that is not the goal matters more than the optimum.
    alarming = score.share("hole") > 0.5 or score.finish_probability < 0.5
    return canvas.first_fitting(
        width - 4,
        line("greedy return ", "optimum", " ∙ ", every),
        line("greedy ", "optimum", " ∙ ", every),
        line("greedy ", "optimum", " ∙ ", commonest),
        line("greedy ", "optimum", " ", commonest),
        line("greedy ", "", " ∙ ", commonest) if alarming else line("greedy ", "optimum", " ∙ ", ""),
        line("greedy ", "opt.", " ", ""),
    )


def titles(stage: Stage, slot: Slot) -> list[Line]:
    """Longest first. Two runs in one world have their letters, and the settings in which they differ."""
    run, method = slot.run, slot.run.settings.algorithm.title
    long, short = (f"{name} (edited)" if run.world.edited else name for name in (run.world.title, short_title(run)))
    if len(stage.twins) == 1:
        # An edit parts two runs' worlds, but they are still A and B.
        paired = sum(each.run.world.name == run.world.name for each in stage.slots) > 1
        lead, last = (
            (f"{slot.letter} ", f"{method} (edited)" if run.world.edited else method) if paired else ("", short)
        )
        return [[(lead + title, "title")] for title in (f"{long} ∙ {method}", f"{short} ∙ {method}", last)]
    place = stage.twins.index(slot)
    label = labels([each.run.settings for each in stage.twins])[place]
    whole = label if label.startswith(method) else f"{method} {label}"
    letter = (f"{slot.letter} ", f"{series_ink(place)} bold")
    return [[letter, (title, "title")] for title in (f"{long} ∙ {whole}", f"{short} ∙ {whole}", whole, label, method)]


def map_pane(canvas: Canvas, rect: Rect, stage: Stage, place: int) -> None:
    slot = stage.slots[place]
    run, inner, editing = slot.run, canvas.blank(rect.inner), stage.mode == "editing" and slot is stage.slot
    maps.draw_map(inner, slot, stage.detailed and not editing, editing, stage.twins)
    told = not run.steps and "chart" in stage.places
    if (
        not told
        and inner.height
        and {*inner.chars[0], *inner.inks[0]} == {" ", ""}
        and inner.measure(run.world.task) <= inner.width
    ):
        inner.centre(0, run.world.task, "dim")
    count = f"{run.unit} {run.episodes}"
    counts = [count]
    if run.unit == "episode" and not isinstance(run, WatchedRun) and run.settings.steps >= max(1, run.steps):
        counts.insert(0, f"{count}, {percent(run.progress)} done" if run.steps else count)
    elif run.unit == "episode" and run.episodes <= run.settings.episodes and not run.settings.steps:
        counts.insert(0, f"{count} of {run.settings.episodes}")
    together = slot.overlay == "paths" and not slot.playback
    named: list[Line] = []
    if together and len(stage.twins) > 1:
        what = "greedy paths" if run.world.tables.deterministic else "a greedy episode each"
        named = [[(f"{short_title(run)} ∙ {what}", "title")], [(what.capitalize(), "title")]]
    options = [(title, note) for title in named or titles(stage, slot) for note in counts]
    title, note = next(
        (pair for pair in options if canvas.measure(pair[0]) + len(pair[1]) + 7 <= rect.width), options[-1]
    )
    score = score_line(canvas, slot, rect.width)
    if named:
        score = [("greedy return", "dim")]
        for each in stage.twins:
            score += [
                (f"  {each.letter} ", "dim"),
                (each.facts.score.return_text() if each.facts.score else "", "bold"),
            ]
    canvas.frame(rect, title, stage.focused == f"map{place}", note, score)
    _filled(canvas, rect, inner)


def table_pane(canvas: Canvas, rect: Rect, stage: Stage, cache: Cached) -> None:
    slot = stage.slot
    what = (
        slot.run,
        slot.run.world,
        slot.table_view,
        slot.cursor,
        slot.column,
        slot.table_top,
        slot.table_left,
        stage.pane,
    )
    cache.draw(canvas, rect, lambda pane: _table(pane, stage), (what, len(stage.slots)))


def _table(canvas: Canvas, stage: Stage) -> None:
    rect, slot, focused = canvas.rect, stage.slot, stage.pane == "table"
    inner, run = canvas.blank(rect.inner), slot.run
    states, columns = table.draw_table(inner, slot, stage.detailed or not stage.running)
    note = counted(run.world.n_states, "state")
    if len(stage.slots) > 1:
        note = "".join(text for text, _ in canvas.first_fitting(rect.width - 14, *titles(stage, slot)))
    if run.settings.algorithm.memory.tables > 1:
        note = "mean of Q1 and Q2"
    key = _marks_key(canvas) if run.steps else []
    if run.has_actions:
        greedy: Line = [("*", "good bold"), (" greedy ", "dim")]
        some = (
            [(f" {len(columns)} of {run.world.n_actions} actions", "dim")] if len(columns) < run.world.n_actions else []
        )
        key = canvas.first_fitting(rect.width - 4, greedy + key + some, greedy + some)
    if slot.table_view in ("exact", "error") and slot.facts.truth:
        key = [(slot.facts.truth.name, "dim")]
    canvas.frame(rect, "Q-table" if run.has_actions else "V-table", focused, _VIEWS.get(slot.table_view, note), key)
    if len(states) < run.world.n_states:
        thumb = round(states.start / (run.world.n_states - len(states)) * (inner.height - 1))
        canvas.put(rect.x + rect.width - 1, rect.y + 1 + thumb, "█", "accent" if focused else "dim")
    _filled(canvas, rect, inner)


def _marks_key(canvas: Canvas) -> Line:
    return [swatch(canvas, "updated", "updated"), (" ", ""), swatch(canvas, "read", "source")]


def backup_pane(canvas: Canvas, rect: Rect, stage: Stage) -> None:
    """Of every run, where they fit side by side."""
    slots = stage.slots if rect.width >= BACKUP_WIDTH * len(stage.slots) else [stage.slot]
    for place, slot in enumerate(slots):
        area, rect = rect.split_columns(rect.width // (len(slots) - place))
        inner, method = canvas.blank(area.inner), slot.run.settings.algorithm.title
        draw_backup(inner, slot)
        title = canvas.first_fitting(area.width - 4, [(f"Backup ∙ {method}", "title")], [(method, "title")])
        key: Line = [("○", "bold"), (" state  ", "dim"), ("●", "bold"), (" action", "dim")]
        canvas.frame(area, title, stage.pane == "backup" and slot is stage.slot, foot=key)
        _filled(canvas, area, inner)


def update_pane(canvas: Canvas, rect: Rect, stage: Stage) -> None:
    slot, focused = stage.slot, stage.pane == "update"
    inner, run = canvas.blank(rect.inner), slot.run
    draw_update(inner, slot)
    if slot.playback:
        canvas.frame(rect, "Greedy episode", focused)
    else:
        key = _marks_key(canvas) if "table" not in stage.places and run.steps else []
        canvas.frame(rect, "Update", focused, f"{'sweep' if run.unit == 'sweep' else 'step'} {run.steps:,}", key)
    _filled(canvas, rect, inner)


def charts_shown(stage: Stage) -> list[str]:
    if "chart" not in stage.places:
        return []
    names = chart_names(stage.slot.run)
    first, count = names.index(stage.slot.chart), 2 if stage.places["chart"].width >= TWO_CHARTS else 1
    return [names[(first + place) % len(names)] for place in range(count)]


def _charted(stage: Stage) -> list[Slot]:
    return [slot for slot in stage.twins if slot.run.unit == stage.slot.run.unit]


def chart_data(stage: Stage, name: str) -> object:
    """Something that changes whenever the chart's data does."""
    slots = _charted(stage)
    data: list[object] = [(slot.run.episodes, slot.run.settings) for slot in slots]
    if name not in ("return", "length"):
        for slot in slots:
            scored = sum(mark.greedy_return is not None for mark in slot.run.marks)
            data.append((slot.run.revision, scored, slot.facts.settled))
    return data


def chart_pane(canvas: Canvas, rect: Rect, stage: Stage, caches: Mapping[str, Cached]) -> None:
    names, slots = charts_shown(stage), _charted(stage)
    answers = [(slot.run, id(slot.facts.truth), slot.facts.best) for slot in slots]
    # Equal widths let a chart move from the right to the left without being drawn again.
    width = rect.width // len(names)
    for place, name in enumerate(names):
        area, focused = (
            rect._replace(x=rect.x + place * (rect.width - width), width=width),
            stage.pane == "chart" and not place,
        )
        if not place and not any(slot.run.steps for slot in slots):
            _plan(canvas, area, stage, focused)
            continue
        paint = partial(_chart, name=name, slots=slots, focused=focused)
        caches[name].draw(canvas, area, paint, (focused, charts_loaded.is_set(), answers))


def _plan(canvas: Canvas, rect: Rect, stage: Stage, focused: bool) -> None:
    """Until there is anything to chart: the task, then the settings and which of them were chosen for the user."""
    slot = stage.slot
    settings, inner = slot.run.settings, canvas.blank(rect.inner)
    names = [name for name in settings.in_effect() if name != "episodes" or not 0 < settings.steps <= settings.episodes]
    lines: list[Line] = []
    whose = "this world" if len(stage.twins) == len(stage.slots) else short_title(slot.run)
    for heading, given in (("You set", True), (f"Chosen for {whose}:", False)):
        if said := [worded(name, settings[name]) for name in names if (name in slot.given) == given]:
            lines += canvas.wrap([(f"{heading} ", "dim"), ("  ".join(said), "")], min(inner.width - 2, 70))
    if isinstance(slot.run, WatchedRun):
        lines = [line for said in slot.run.introduction() for line in canvas.wrap(said, min(inner.width - 2, 70))]
    tasks = {short_title(each.run): each.run.world.task for each in stage.slots}
    told = [
        line
        for name, task in tasks.items()
        for line in canvas.wrap([(f"{name}: " if len(tasks) > 1 else "", "bold"), (task, "")], min(inner.width - 2, 76))
    ]
    # The header has the settings that matter most, so these give way.
    if len(tasks) == 1 or inner.height > 2 * len(told + lines):
        told += [[], *lines] if len(told + lines) < inner.height else lines if len(told + lines) == inner.height else []
    lines = lines if isinstance(slot.run, WatchedRun) else told
    x = max(1, (inner.width - max(map(canvas.measure, lines))) // 2)
    for y, line in enumerate(lines, max(0, (inner.height - len(lines)) // 2)):
        inner.line(x, y, line)
    canvas.frame(rect, "The task" if len(tasks) == 1 else "The tasks", focused)
    _filled(canvas, rect, inner)


def _chart(canvas: Canvas, name: str, slots: Sequence[Slot], focused: bool) -> None:
    rect, runs = canvas.rect, [slot.run for slot in slots]
    lacking = [slot.facts.no_truth for slot in slots if name == "rms" and slot.facts.truth is None]
    if lacking or not charts_loaded.is_set():
        inner = canvas.blank(rect.inner)
        inner.message(lacking[0] if lacking else "The chart will be drawn here.")
        canvas.frame(rect, CHARTS[name], focused)
        _filled(canvas, rect, inner)
        return
    if name == "rms":
        truths = [slot.facts.truth.name for slot in slots if slot.facts.truth]
        chart = run_charts.error_chart(runs, [slot.facts.curve(name) for slot in slots], truths)
    elif name == "change":
        chart = run_charts.change_chart(runs, [run.sweep_changes for run in runs if isinstance(run, PlanningRun)])
    elif name == "greedy":
        chart = run_charts.greedy_chart(runs, [slot.facts.curve(name) for slot in slots], _shared_optimum(slots))
    else:
        chart = run_charts.history_chart(name, runs, _shared_optimum(slots))
    chart_in_frame(canvas, rect, chart, focused)


def _shared_optimum(slots: Sequence[Slot]) -> float | None:
    """Runs with different step limits may not have one."""
    optima = {slot.facts.best for slot in slots}
    return optima.pop() if len(optima) == 1 else None
