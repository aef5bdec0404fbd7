"""Follows a running program through Python's tracing hook."""

import sys
from collections.abc import Callable
from numbers import Real
from types import CodeType, FrameType
from typing import Any

from tdtui.checking.job import Job
from tdtui.checking.record import Key, Place, Record, Scopes, Step, key_of, suggests
from tdtui.checking.watching.expressions import calls_step, from_the_front, value_of
from tdtui.checking.watching.inline import UNTOLD, step_of
from tdtui.checking.watching.logs import Log, Payout, averages_in, logs_in
from tdtui.checking.watching.loops import episode_heads
from tdtui.checking.watching.outcomes import outcome_of, start_of
from tdtui.checking.watching.scopes import (
    Namespaces,
    callers_of,
    in_sight,
    is_users,
    numbers_in,
    outline,
    users_frames,
)
from tdtui.checking.watching.shadow import NUMBERS
from tdtui.checking.watching.steering import Steering
from tdtui.checking.watching.tables import Tables
from tdtui.checking.watching.updates import Update, update_at
from tdtui.checking.watching.variants import variants_in

Hook = Callable[[FrameType, str, Any], Any]


class Tracer:
    """Fills a record. `before_step` is called whenever all that follows from the latest step has been seen."""

    def __init__(self, before_step: Callable[[], None], job: Job) -> None:
        self.record = Record()
        self.tables = Tables(self.record, job.table)
        self.resting = False
        """While it rests, it only waits for an update line that has not run before."""
        self.between_episodes = True
        self.steering = Steering()
        self._before_step = before_step
        self._hooks: dict[CodeType, Hook | None] = {}
        self._storing: dict[FrameType, Place] = {}
        self._updating: dict[FrameType, Update | Log] = {}
        """Python may report the lines of one statement several times."""
        self._recent: dict[Place, None] = {}
        self._paths: dict[tuple[Place, ...], tuple[Place, ...]] = {}
        """Most steps run the same lines, so they share one tuple."""
        self._returned: Scopes = {}
        self._not_envs: set[CodeType] = set()
        self._heeds_envs, self._env_names = job.heeds_envs, {"step", "reset"} if job.heeds_envs else set()
        self._fewest_steps, self._stirred_steps = job.fewest_steps, job.stirred_steps
        self._calls_step = self._has_env = self._in_env = self._looked = self._is_told_state = False
        self._just_updated: Update | None = None
        """Where the last step was read from, if there is no environment."""
        self._read: set[Update | Log] = set()
        self._noted_rewards = False
        self._positions: dict[int, tuple[Key | None, bytes | None]] = {}
        self.stepping: Any = None
        """The environment of the latest step."""
        self._episode, self._episode_over = -1, True
        self._namespaces: dict[Any, Namespaces] = {}

    def run_watched(self, program: Callable[[], object]) -> None:
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            program()
        finally:
            sys.settrace(before)
            self._close_step(None)
            if self._stirred_steps:
                self.start_again()

    def announce(self, code: CodeType) -> None:
        """Notes the update lines and the numbers in some code, and in all that it defines."""
        lines, names = outline(code), code.co_varnames[: code.co_argcount]
        self._calls_step |= calls_step(code.co_filename)
        stores = (Place(code.co_filename, line) for line in lines.stores)
        updates = [place for place in stores if place.line in lines.updates or update_at(place)]
        logs = logs_in(code.co_filename)
        learns = updates or any(getattr(logs.get(line or 0), "is_whole", False) for _, _, line in code.co_lines())
        if not self._heeds_envs:
            self._calls_step = False
        elif self._calls_step:
            self._env_names = {"step", "reset"}
        elif _takes_state([name for name in names if name != "self"]) and not learns:
            # Where nothing is called `step`, any function of a state and an action may be the world.
            self._env_names.add(code.co_name)
        self.record.updates.update(updates)
        self.record.variants.update(variants_in(code.co_filename))
        self.record.averages.update(averages_in(code.co_filename))
        self.record.decays.update(Place(code.co_filename, line) for line in lines.decays)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.announce(constant)
            # A function's defaults come as one tuple.
            numbers = constant if type(constant) is tuple and len(constant) < 9 else (constant,)
            self.record.literals.update(each for each in numbers if type(each) is float and 0 < each <= 1)

    def let_go(self) -> None:
        """Leaves the program to run at its own speed."""
        self.rest()
        sys.settrace(None)

    def start_again(self) -> None:
        """Lets go of all that has been recorded. The tables are found anew at the next step."""
        self.record.steps, self.record.tables = [], []
        self.tables = self.tables.afresh()

    def rest(self) -> None:
        self.resting, self._episode_over = True, True
        self._positions.clear()
        self.steering.restore()
        self.record.nudged_at = self.record.helped_at = None
        self.record.tells_cuts = False  # The next learner may be in another world.
        self.tables.retire_all()

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Hook | None:
        if self._in_env:
            return None
        code = frame.f_code
        if code.co_name in self._env_names and code not in self._not_envs:
            if self.resting:
                self._before_step()
            elif hook := self._enter_env(frame):
                frame.f_trace_lines, self._in_env = False, True
                return hook
        try:
            return self._hooks[code]
        except KeyError:
            return self._hooks.setdefault(code, self._line_hook(code) if is_users(code.co_filename) else None)

    def _line_hook(self, code: CodeType) -> Hook:
        self.announce(code)
        stores, _, _, coins, epsilons = outline(code)
        places = {line: Place(code.co_filename, line) for _, _, line in code.co_lines() if line is not None}
        storing, updating, recent, unseen = self._storing, self._updating, self._recent, set(places)
        steering, logs = self.steering, logs_in(code.co_filename) if self._heeds_envs else {}

        def on_line(frame: FrameType, event: str, arg: Any) -> Hook:
            line = frame.f_lineno
            if storing and frame in storing:
                self._look(frame, storing.pop(frame))
            if updating and frame in updating and (event != "line" or line not in updating[frame].lines):
                del updating[frame]
            if event == "line" and line in places:
                if (encore := steering.encore) and encore[0] == places[line] and steering.give_encore(frame, encore[1]):
                    self.record.steered = self.record.lengthened = True
                    recent[places[encore[1]]] = None
                    return on_line
                if line in unseen:
                    unseen.remove(line)
                    self.record.ran.add(places[line])
                    if places[line] in self.record.updates | self.record.averages | self.record.variants:
                        # The loop that was cut short may be this update's too.
                        self.resting, steering.exits = False, {}
                if (line in stores or line in logs) and frame not in updating:
                    self._read_step(frame, logs.get(line) or update_at(places[line]))
                recent[places[line]] = None
                if line in stores and not self.resting:
                    storing[frame] = places[line]
                if line in coins and steering.epsilon is not None:
                    steering.set_epsilon(frame)
                if steering.exits and places[line] in steering.exits:
                    steering.at_head(frame, places[line])
            elif epsilons and event == "return" and not self.resting:
                # The function that chooses actions may be the only one to know epsilon.
                own = frame.f_locals
                self._returned[code.co_name] = {name: own[name] for name in epsilons if type(own.get(name)) in NUMBERS}
            return on_line

        return on_line

    def _read_step(self, frame: FrameType, reader: Update | Log | Payout | None) -> None:
        """From a statement that is about to run, as far as no environment tells it or is still to come."""
        steps, is_log = self.record.steps, isinstance(reader, Log)
        if isinstance(reader, Payout):
            is_open = self.record.inline and steps and not steps[-1].terminal
            if is_open and isinstance(paid := value_of(reader.outcome, frame), Real):
                steps[-1].reward, steps[-1].terminal, self._episode_over = float(paid), True, True
            return
        if self._has_env:
            is_sampled = steps and (steps[-1].terminal or len(steps) % 7 == 0)
            if is_sampled and isinstance(reader, Update) and (moved := step_of(reader, frame)):
                steps[-1].read_ahead = from_the_front(moved.next_state, value_of(reader.table, frame))
            elif steps and isinstance(reader, Log) and steps[-1].noted_reward is None:
                moved = reader.step(frame)
                steps[-1].noted_as, steps[-1].noted_reward = moved and moved.state, reader.reward(frame)
            return
        env_to_come = self._calls_step and all(code.co_name != "step" for code in self._not_envs)
        if env_to_come or reader is None or (isinstance(reader, Update) and reader.is_late and self._noted_rewards):
            return
        moved = step_of(reader, frame, self._just_updated) if isinstance(reader, Update) else reader.step(frame)
        if moved is None:
            return
        # A program that learns at each step may also note each down.
        repeats, self._updating[frame] = (
            is_log and self._just_updated and (reader in self._read or len(steps) < 2),
            reader,
        )
        self._read.add(reader)
        self._episode_over |= not (is_log or self._just_updated)
        self._just_updated = reader if isinstance(reader, Update) else None
        self._noted_rewards = isinstance(reader, Log) and not repeats and reader.keeps == "rewards"
        if repeats:
            return
        reached = self._positions.get(id(None), (None,))[0]
        if reached == UNTOLD and steps and not moved.first:
            reached = steps[-1].next_state = moved.state
        self._episode_over, self.record.inline = self._episode_over or moved.state != reached, True
        if add := self._begin_step(frame, None, moved.state, moved.action, None):
            add(moved.next_state, moved.reward, moved.done, False, None)
            self._episode_over = moved.done

    def _enter_env(self, frame: FrameType) -> Hook | None:
        """The hook for the end of this call, if it is one of an environment's `reset` or `step`."""
        code, given = frame.f_code, frame.f_locals
        names = list(code.co_varnames[: code.co_argcount])
        owner = given[names[0]] if names and hasattr(type(given[names[0]]), code.co_name) else None
        if owner is not None:
            names.pop(0)
        if code.co_name == "reset":
            step = getattr(getattr(type(owner), "step", None), "__code__", None)
            is_env = step is not None and step not in self._not_envs
            return self._on_return(lambda result: self._reset(owner, result)) if is_env else None
        takes_state = _takes_state(names)
        takes_action = bool(names) and hasattr(type(owner), "reset")
        takes_action = takes_action and (len(names) == 1 or suggests(names[0], "action"))
        caller = next(users_frames(frame.f_back), None)
        if caller is None or not (takes_state or takes_action) or self.record.inline:
            self._not_envs.add(code)
            return None
        state, mask = self._positions.get(id(owner), (None, None))
        if takes_state:
            self._is_told_state = True
            self._episode_over |= state != key_of(given[names[0]])
            state = key_of(given[names[0]])
        add = self._begin_step(caller, owner, state, key_of(given[names[int(takes_state)]]), mask)
        if add is None:
            return None

        def stepped(result: Any) -> None:
            outcome = outcome_of(result)
            if outcome is None or (takes_state and not self._has_env and not _alike(state, outcome[0])):
                self._not_envs.add(code)
                if not self.record.steps:
                    self.start_again()
                return
            next_state, reward, terminal, truncated, next_mask = outcome
            add(next_state, reward, bool(terminal), bool(truncated), next_mask)
            self.record.tells_ends |= terminal is not None
            self.record.tells_cuts |= bool(truncated and not terminal) or getattr(owner, "spec", None) is not None
            if self.record.env is None:
                self.record.env = owner
            self._has_env, self._episode_over = True, bool(terminal) and takes_state

        return self._on_return(stepped)

    def _begin_step(
        self, caller: FrameType, env: Any, state: Key | None, action: Key, mask: bytes | None
    ) -> Callable[[Key, float, bool, bool, bytes | None], None] | None:
        """Gives what records the step once its outcome is known; or nothing, if the tracer is to rest."""
        self._episode_over |= not self.record.episode_heads.isdisjoint(self._recent)
        self._close_step(caller)
        if 0 < self._stirred_steps <= len(self.record.steps):
            self._stirred_steps = 0
            self.start_again()
        self.between_episodes = starts = self._episode_over or env is not self.stepping
        self._before_step()
        if self.resting:
            return None
        count = len(self.record.steps)
        if starts or count & (count - 1) == 0:
            self._namespaces = {caller: list(in_sight(caller))}
            self.tables.find(caller, self._namespaces[caller])
            if env is None or self._is_told_state:
                self.record.episode_heads |= episode_heads(callers_of(caller))
        if count < self._fewest_steps and not self.steering.encore:
            self.steering.ask_encore(callers_of(caller))
        place, variables = Place(caller.f_code.co_filename, caller.f_lineno), self._variables(caller)

        def add(next_state: Key, reward: float, terminal: bool, truncated: bool, next_mask: bytes | None) -> None:
            self._episode += starts
            # Some resets return a reward and a flag too, as a step does.
            is_told = next_state not in (UNTOLD, key_of(None))
            padded = starts and is_told and not terminal and len(state or ()) > len(next_state) + 1
            start = state[: len(next_state)] if state and padded else state
            moved = start, action, reward, next_state, terminal, truncated
            self.record.steps.append(Step(*moved, self._episode, place, variables, mask, next_mask))
            self._positions[id(env)] = next_state, next_mask
            self.stepping, self._looked = env, False

        return add

    def _close_step(self, frame: FrameType | None) -> None:
        if not self._looked:
            self._look(frame, None)
        if self.record.steps and not self.record.steps[-1].lines:
            lines = tuple(self._recent)
            self.record.steps[-1].lines = self._paths.setdefault(lines, lines)
        self._recent.clear()

    def _on_return(self, then: Callable[[Any], None]) -> Hook:
        def hook(frame: FrameType, event: str, result: Any) -> Hook:
            if event == "return":
                self._in_env = False
                then(result)
            return hook

        return hook

    def _reset(self, env: Any, result: Any) -> None:
        self._positions[id(env)] = start_of(result)
        self._episode_over = True

    def _variables(self, frame: FrameType | None) -> Scopes:
        # Finding the namespaces costs more than reading them, and they seldom change while one call lasts.
        if frame not in self._namespaces:
            if len(self._namespaces) > 8:
                self._namespaces.clear()
            self._namespaces[frame] = list(in_sight(frame))
        for caller in users_frames(frame):
            caller.f_locals  # noqa: B018  Reading it brings the function's snapshot of its variables up to date.
        return self._returned | numbers_in(self._namespaces[frame])

    def _look(self, frame: FrameType | None, place: Place | None) -> None:
        if self.record.steps and not self.resting:
            self._looked = True
            if self._stirred_steps and frame and place:
                self.steering.stir(frame, place)
            self.tables.note_changes(frame, place, self._variables)


def _takes_state(names: list[str]) -> bool:
    return len(names) == 2 and not suggests(names[0], "action") and suggests(names[1], "action")


def _alike(state: Key | None, next_state: Key) -> bool:
    """A function that gives only the next row and column is not giving a state and a reward. None may be the end."""
    return state is not None and (len(state) == len(next_state) or isinstance(next_state[0], str))
