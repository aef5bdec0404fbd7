"""The playground's state: what its runs are doing."""

from collections.abc import Callable, Sequence
from functools import partial
from string import digits
from typing import Literal

from tdtui.base.errors import InputError
from tdtui.base.text import counted
from tdtui.checking.showing.watched_run import WatchedRun
from tdtui.learning.own_rule import own_method
from tdtui.runs.entry_story import Entry, Vigil
from tdtui.runs.explain import named_entry
from tdtui.runs.learning_run import LearningRun
from tdtui.runs.playback import Playback
from tdtui.ui.state.arrangement import Arrangement
from tdtui.ui.state.background import load_libraries
from tdtui.ui.state.keeper import Keeper
from tdtui.ui.state.pace import FRAME_WORK, Pace, walk
from tdtui.ui.state.slot import Slot
from tdtui.ui.toolkit.keys import keyed
from tdtui.ui.toolkit.view import Host


class Stage(Arrangement):
    def __init__(self, slots: Sequence[Slot], host: Host, keeper: Keeper) -> None:
        super().__init__(slots)
        self.mode: Literal["", "driving", "editing"] = ""
        self.pace = Pace()
        self.playing = False
        self.scripted = False
        """Whether a lesson is training the runs. It stops as soon as the person does anything to them."""
        self._say, self._keeper = host.say, keeper
        self._play_owed = 0.0
        self._waiting: list[Callable[[], object]] = []
        """Steps that were asked for while the engine was loading."""

    @property
    def busy(self) -> bool:
        return bool(self.pace.goals or self.pace.vigil or self.playing or self._waiting) or self.slot.facts.pausing

    def halt(self) -> None:
        self.pace.stop()
        self.playing, self.scripted, self._waiting = False, False, []
        for slot in self.slots:
            slot.stop_playback()

    def _pass_mistakes(self) -> None:
        for slot in self.slots:
            if isinstance(slot.run, WatchedRun):
                slot.run.go_on()

    def show_runs(self, slots: Sequence[Slot], focus: Slot | None = None) -> None:
        """Replaces the runs on screen, keeping any work that would be lost."""
        self.halt()
        leaving = [slot for slot in self.slots if slot not in slots]
        if any(slot.has_unkept_work for slot in leaving):
            self._keeper.keep(self.slots)
            self._say(keyed("The run you left is kept: {open} opens it again."))
        for slot in leaving:
            slot.run.close()
        self.slots, self.mode = list(slots), ""
        self._give_letters()
        self.current = self.slots.index(focus or slots[0])
        if self.slot.run.world.note and all(slot.run.world is not self.slot.run.world for slot in leaving):
            self._say(self.slot.run.world.note, "warn")

    def close(self) -> None:
        self._keeper.keep(self.slots)
        for slot in self.slots:
            slot.run.close()

    def reload_rules(self) -> None:
        """A rule whose file has been saved takes over its runs, with their tables as they are."""
        # A run that is not ready is being prepared on another thread.
        if not all(slot.run.ready for slot in self.slots):
            return
        for method in [slot.run.settings.algorithm for slot in self.slots]:
            if method.own and method.path and method.own.edited():
                users = [slot for slot in self.slots if slot.run.settings.algorithm.own is method.own]
                try:
                    reloaded, error = own_method(str(method.name)), ""
                except InputError as refusal:
                    reloaded, error = None, str(refusal)
                for slot in users:
                    slot.rule_error = error
                    if reloaded and isinstance(slot.run, LearningRun):
                        slot.run.use_rule(reloaded)
                        self._say(
                            keyed("The rule was saved, and goes on from this table. {reset} starts afresh.", "good")
                        )

    def replace_run(self, slot: Slot) -> None:
        slot.letter = self.slot.letter
        self.show_runs([slot if each is self.slot else each for each in self.slots], slot)

    def switch_run(self, to: int | None = None) -> None:
        to = (self.current + 1) % len(self.slots) if to is None else to
        if to != self.current:
            self.slot.stop_playback()
            self.playing, self.mode, self._waiting, self.current = False, "", [], to

    def toggle(self) -> None:
        if self.slot.is_playing_back:
            self.playing = not self.playing
        elif self.pace.goals or self.scripted:
            self.halt()
        else:
            self._prepare_to_train()
            self.pace.train(self.slots)

    def finish(self) -> None:
        if self.slot.is_playing_back:
            self.playing, self._play_owed = True, self.slot.run.settings.max_steps
        else:
            self._prepare_to_train()
            self.pace.finish(self.slots)

    def _prepare_to_train(self) -> None:
        self.halt()
        self._pass_mistakes()
        self.stepping = self.pace.slow
        if self.mode == "driving":
            self.mode = ""

    def step(self) -> None:
        self.pace.stop()
        self.stepping, self.playing, self.scripted = True, False, False
        if self.slot.playback and self.slot.is_playing_back:
            self.slot.playback.step()
        else:
            self.slot.stop_playback()
            self._pass_mistakes()
            self._when_ready(partial(walk, self.slot, 1))

    def _when_ready(self, *moves: Callable[[], object]) -> None:
        self._waiting += moves
        while self._waiting and self.slot.run.ready:
            self._waiting.pop(0)()

    def rewind(self) -> None:
        self.halt()
        self.stepping = True
        if not (self.slot.run.ready and self.slot.run.back()):
            self._say("This is as far back as it goes." if self.slot.run.steps else "Nothing to undo yet.")
        self.slot.cut_trail()

    def end_episode(self) -> None:
        self.halt()
        self._pass_mistakes()
        self.pace.end_episode(self.slot)
        if self.slot.run.ready:
            self.pace.sprint(FRAME_WORK)
            self.pace.tick(0)

    def until_changed(self, entry: Entry) -> None:
        self._prepare_to_train()
        self.show_update()
        self.pace.until_changed(self.slot, entry)

    def _tell_of(self, vigil: Vigil) -> None:
        run, name = vigil.run, named_entry(vigil.run, *vigil.entry)
        taken = counted(run.steps - vigil.began, "sweep" if run.unit == "sweep" else "step")
        if vigil.changed:
            self._say(f"After {taken}, {name} changed by {run.table[vigil.entry] - vigil.old:+.3g}.", "good")
        elif not run.problem:
            self._say(f"{name} did not change in {taken}.", "warn")

    def shift_speed(self, direction: int) -> None:
        self.pace.shift(direction)
        if self.pace.goals:
            self.stepping = self.pace.slow

    def play(self) -> None:
        slot = self.slot
        if not slot.run.has_policy:
            raise InputError("state values give no greedy policy where the dynamics are not known")
        self.halt()
        load_libraries()
        start = None if slot.cursor is None or slot.run.world.terminal[slot.cursor] else slot.cursor
        slot.playback, slot.cursor, self.mode = Playback(slot.run, slot.playbacks, start), None, ""
        slot.playbacks += 1
        self.playing, self._play_owed = True, 0.0

    def start_driving(self) -> None:
        if not isinstance(self.slot.run, LearningRun):
            raise InputError("a planning method has no agent to drive")
        self.halt()
        self.mode, self.stepping, self.only, self.slot.cursor = "driving", True, (), None

    def drive(self, action: int) -> None:
        self._when_ready(partial(self.slot.drive, action))

    def start_editing(self) -> None:
        if self.slot.grid is None or not self.slot.run.world.exact:
            raise InputError("only a grid whose dynamics are known can be edited")
        self.slot.stop_playback()
        self.mode, self.playing, self.scripted, self.pane, self.only = "editing", False, False, "map", ()
        self.slot.cursor = self.slot.focus_state

    def end_mode(self) -> None:
        self.mode, self.slot.cursor = "", None

    def back(self) -> None:
        """Undoes the latest way of looking."""
        if self.slot.playback:
            self.halt()
        elif self.slot.cursor is not None:
            self.slot.cursor = self.slot.column = None
        elif self.zoomed:
            self.zoomed = False
        elif not self.only:
            self.stepping = False

    def tick(self, seconds: float) -> None:
        self._when_ready()
        was_training = bool(self.pace.goals)
        self.pace.tick(seconds)
        if self.pace.vigil and not self.pace.goals:
            self._tell_of(self.pace.vigil)
            self.pace.stop()
        if was_training and isinstance(self.slot.run, WatchedRun) and self.slot.run.at_mistake:
            self.stepping = True
        if self.playing and (playback := self.slot.playback):
            # A long episode speeds up as it goes.
            self._play_owed += seconds * (self.pace.speed if self.pace.slow else max(6, len(playback.moves) / 3))
            self.playing = False  # And so it stays, if the environment fails.
            for _ in range(min(int(self._play_owed), 300)):
                playback.step()
                self._play_owed -= 1
            self.playing = not playback.ending

    def next_pane(self, direction: int) -> None:
        others = [name for name in ("table", "backup", "chart", "update") if self.one_pane or name in self.places]
        order = [*self._maps(), *others]
        here = order.index(self.focused) if self.focused in order else 0
        self.focus(order[(here + direction) % len(order)])

    def focus(self, name: str) -> None:
        self.pane = name.rstrip(digits)
        if self.pane == "map":
            self.switch_run(int(name[3]))

    @property
    def running(self) -> bool:
        return bool(self.pace.goals) or self.scripted

    @property
    def detailed(self) -> bool:
        """Whether to mark the last update, which at speed would only be a flicker."""
        return self.pace.slow if self.running else self.stepping or "update" in self.places
