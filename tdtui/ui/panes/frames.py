"""Frames and fills the playground's panes."""

from tdtui.base.text import brief, counted, number, percent
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.experiments.labels import labels
from tdtui.planning.score import LOOP
from tdtui.runs.run import Run
from tdtui.ui.panes import maps, table
from tdtui.ui.panes.backup import draw_backup
from tdtui.ui.panes.charts import series_ink
from tdtui.ui.panes.overlay import swatch
from tdtui.ui.panes.update import draw_update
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


def fill_frame(canvas: Canvas, rect: Rect, inner: Canvas) -> None:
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
        named = f"{method} (edited)" if run.world.edited else method
        # The map shows which world it is, but only its title can say which method.
        lasts = [named] if paired else [named, short] if len(stage.slots) == 1 else [short]
        lead = f"{slot.letter} " if paired else ""
        return [[(lead + title, "title")] for title in (f"{long} ∙ {method}", f"{short} ∙ {method}", *lasts)]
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
    task = inner.wrap([(run.world.task, "dim")], inner.width)
    clear = len(task) < inner.height and all({*inner.chars[y], *inner.inks[y]} == {" ", ""} for y in range(len(task)))
    if clear and not told:
        for y, line in enumerate(task):
            inner.centre(y, line)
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
    fill_frame(canvas, rect, inner)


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
    fill_frame(canvas, rect, inner)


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
        fill_frame(canvas, area, inner)


def update_pane(canvas: Canvas, rect: Rect, stage: Stage) -> None:
    slot, focused = stage.slot, stage.pane == "update"
    inner, run = canvas.blank(rect.inner), slot.run
    draw_update(inner, slot)
    if slot.playback:
        canvas.frame(rect, "Greedy episode", focused)
    else:
        key = _marks_key(canvas) if "table" not in stage.places and run.steps else []
        canvas.frame(rect, "Update", focused, f"{'sweep' if run.unit == 'sweep' else 'step'} {run.steps:,}", key)
    fill_frame(canvas, rect, inner)
