"""Why an entry is the number that it is: how it has moved over training, and its latest updates."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from tdtui.base.text import counted, number
from tdtui.figures.chart import whole_range
from tdtui.figures.run_charts import entry_chart
from tdtui.runs.entry_story import MOST, Story, Update, is_thin, rewind_to, story_of, whole_story
from tdtui.runs.explain import digits_apart, named_entry
from tdtui.ui.panes.charts import chart_in_frame
from tdtui.ui.screens.shell import StagePage
from tdtui.ui.state import cursor
from tdtui.ui.state.background import Later, charts_loaded
from tdtui.ui.toolkit.cached import Cached
from tdtui.ui.toolkit.canvas import Canvas, Line, Rect
from tdtui.ui.toolkit.dialogs import moved, scrolled
from tdtui.ui.toolkit.keys import keyed
from tdtui.ui.toolkit.view import Hint, View


class Why(View):
    title = "Why"
    is_dialog = hides_page = True

    def __init__(self, page: StagePage) -> None:
        super().__init__(page.shell)
        self.stage, self.slot = page.stage, page.stage.slot
        self.stage.halt()
        self.entry = cursor.pin(self.slot)
        self.selected = 0
        self.story: Story | None = None
        self.working = True
        self._recent: Later[Story] = Later(page.shell.wake)
        self._whole: Later[Story | None] = Later(page.shell.wake)
        self._chart = Cached()
        self._question = 0
        """Goes up whenever the answer that is being worked out is no longer wanted."""

    def press(self, key: str) -> bool:
        updates = self.story.updates if self.story else []
        self.selected = moved(self.selected, {"j": "down", "k": "up"}.get(key, key), len(updates))
        if key in ("left", "right", "h", "l"):
            cursor.next_action(self.slot, 1 if key in ("right", "l") else -1)
            self.entry, self.selected, self.story = self.slot.entry, 0, None
            self._question += 1
        elif key == "enter" and updates:
            self._jump(updates[self.selected])
        elif key in ("escape", "q", "y"):
            self.close()
        return True

    def _jump(self, update: Update) -> None:
        run = self.slot.run
        undone = counted(run.steps - update.step, "sweep" if run.unit == "sweep" else "step")
        if not rewind_to(run, update.step):
            self.shell.say("That is further back than rewinding reaches.", "warn")
            return
        self.close()
        self.slot.cut_trail()
        self.stage.show_update()
        self.shell.say(keyed(f"Rewound {undone} to that update. Going on repeats them exactly."))

    def leave(self) -> None:
        self._question += 1

    def settle(self, canvas: Canvas) -> None:
        run, entry, question = self.slot.run, self.entry, self._question

        def unwanted() -> bool:
            return question != self._question

        self.working = True
        if run.ready and self._recent.ask(question, lambda: partial(story_of, run.copy(), entry, unwanted)):
            self.story = self._recent.value
            thin = self.story is not None and is_thin(run, entry, self.story)
            if not thin or self._whole.ask(question, lambda: partial(whole_story, run.copy(), entry, unwanted)):
                self.story, self.working = (thin and self._whole.value) or self.story, False

    def paint(self, canvas: Canvas) -> None:
        canvas.fill(canvas.rect)
        upper, lower = canvas.rect.split_rows(canvas.height // 2 if canvas.height > 16 else 7)
        what = self.entry, id(self.slot.facts.truth), charts_loaded.is_set(), self.working
        self._chart.draw(canvas, upper, self._draw_chart, what)
        inner = canvas.blank(lower.inner)
        self._draw_updates(inner)
        count = len(self.story.updates) if self.story else 0
        title = f"Why {named_entry(self.slot.run, *self.entry)} is {number(self.slot.run.table[self.entry])}"
        note = f"update {self.selected + 1} of the latest {count}" if count else ""
        note = "looking further back…" if self.working and self.story else note
        canvas.frame(lower, title, True, note)
        canvas.paste(inner, 1, lower.y + 1)

    def _draw_chart(self, canvas: Canvas) -> None:
        run, truth, entry = self.slot.run, self.slot.facts.truth, self.entry
        if charts_loaded.is_set():
            exact = float(truth.table[entry]) if truth and truth.counted[entry] else None
            chart = entry_chart([run], *entry, exact)
            note = f"exact: {truth.name}" if truth and exact is not None else ""
            chart, unit = replace(chart, x_range=(0, max(1, run.episodes))), run.unit
            if run.unit == "episode" and (steps := self._staircase()):
                x, y = np.array(steps).T
                series, ends = [replace(chart.series[0], x=x, y=y)], [] if exact is None else [exact]
                chart, unit = replace(chart, series=series, x_range=(0, x[-1]), y_range=whole_range([y], ends)), "step"
            title = f"{named_entry(run, *entry)} by {unit}"
            chart_in_frame(
                canvas,
                canvas.rect,
                replace(chart, title=title),
                note=note if len(title + note) + 8 < canvas.width else "",
            )

    def _staircase(self) -> list[tuple[float, float]]:
        """Its value at every step, if the story has all of its updates."""
        run, story = self.slot.run, self.story
        if not story or story.since or not 0 < len(story.updates) < MOST or run.settings.algorithm.memory.tables:
            return []
        corners = [(each.step, value) for each in story.updates[::-1] for value in (each.old, each.new)]
        return [(0, corners[0][1]), *corners, (run.steps, corners[-1][1])]

    def _draw_updates(self, canvas: Canvas) -> None:
        run, story = self.slot.run, self.story
        if story is None:
            canvas.message("Replaying the run to find its updates…")
            return
        if not story.updates:
            canvas.message(_without_updates(self, story), "")
            return
        sweeps, updates = run.unit == "sweep", story.updates
        rows = [["sweep" if sweeps else "step", "episode", "was", "target", "became"]]
        digits = min(6, digits_apart(updates[0].old, updates[0].new))
        for each in updates:
            numbers = (
                "" if math.isnan(value) else number(value, digits) for value in (each.old, each.target, each.new)
            )
            rows.append([f"{each.step:,}", "" if sweeps else f"{each.episode:,}", *numbers])
        columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
        longest = max(canvas.measure(each.source) for each in updates)
        if sum(max(map(len, column)) + 2 for column in columns) + longest + 2 > canvas.width:
            columns = [column for column in columns if column[0] != "episode"]
        texts = ["  ".join(column[at].rjust(max(map(len, column))) for column in columns) for at in range(len(rows))]
        canvas.fill(Rect(0, 0, canvas.width, 1), "bar")
        canvas.put(2, 0, f"{texts[0]}  from", "bar dim")
        below = canvas.wrap(self._summary(story), canvas.width - 2)[:2]
        for y, place in enumerate(scrolled(self.selected, len(updates), canvas.height - 1 - len(below)), 1):
            chosen = place == self.selected
            ink = "selected" if chosen else "" if updates[place].step >= run.timeline.earliest else "dim"
            canvas.fill(Rect(0, y, canvas.width, 1), ink)
            canvas.line(0, y, [(f"{'▶' if chosen else ' '} {texts[place + 1]}  {updates[place].source}", ink)])
        for y, line in enumerate(below, canvas.height - len(below)):
            canvas.line(1, y, line)

    def _summary(self, story: Story) -> Line:
        update = story.updates[self.selected]
        sums: Line = [(f"{update.sums} = ", "accent"), (number(update.new), "key"), ("\n", "")] if update.sums else []
        whole = "" if len(story.updates) == MOST else f"The list has every change{_since(story)}."
        if update.step < self.slot.run.timeline.earliest:
            whole = "This one is further back than rewinding reaches."
        return [*sums, (f"{_visits(self)} {whole}".strip(), "dim")]

    def hints(self) -> list[Hint]:
        choosing = [("↑↓", "choose"), ("enter", "rewind to it")] if self.story and self.story.updates else []
        return [*choosing, *([("←→", "another action")] if self.slot.run.has_actions else []), ("esc", "back")]


def _since(story: Story) -> str:
    return f" since step {story.since:,}" if story.since else ""


def _visits(view: Why) -> str:
    run = view.slot.run
    if run.visits is None:
        return ""
    return f"{'Taken' if run.has_actions else 'Visited'} {counted(int(run.visits[view.entry]), 'time')} in all."


def _without_updates(view: Why, story: Story) -> str:
    run, entry = view.slot.run, view.entry
    earlier = [mark.episode for mark in run.marks if mark.table[entry] != run.table[entry]]
    if run.visits is not None and not (run.visits[entry] or earlier):
        never = "taken this action here" if run.has_actions else "been here"
        return f"The agent has never {never}, so it is still the value that it began with."
    last = f"It last changed some time after {run.unit} {earlier[-1]:,}." if earlier and story.since else ""
    none = f"It has had no update{_since(story) or ' yet'}." if story.since < run.steps or not run.steps else ""
    return " ".join(filter(None, (none or "Its updates cannot be replayed.", last, _visits(view))))
