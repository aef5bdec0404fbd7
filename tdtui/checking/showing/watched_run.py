"""A run whose steps and table are those of someone's own program."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tdtui.base.errors import InputError
from tdtui.base.text import counted, number, printable
from tdtui.checking.judging.rates import ONE_OVER_N
from tdtui.checking.judging.reading import Worked
from tdtui.checking.showing.reel import Reel
from tdtui.checking.showing.stream import MOST_STEPS, Stream
from tdtui.learning.settings import OPTIONS, Settings
from tdtui.learning.state import FOREVER, TOO_LARGE, Why
from tdtui.runs.archive.saved_learner import pack_learner
from tdtui.runs.explain import Line, entry_name, row
from tdtui.runs.feed import Feed
from tdtui.runs.learning_run import LearningRun
from tdtui.worlds.source import Stepped

LISTED = 20


def _settings(stream: Stream) -> Settings:
    report = stream.report
    method = report.method or ("q-learning" if stream.has_actions else "td0")
    found = {name: value for name in ("alpha", "gamma", "epsilon", "n") if (value := getattr(report, name)) is not None}
    valid = {name: value for name, value in found.items() if OPTIONS[name].low < value <= OPTIONS[name].high}
    # How long the program will train is not known, so the target is as far as it can be watched.
    target = {"steps": 2 * MOST_STEPS, "episodes": 2 * MOST_STEPS}
    return Settings(max_steps=stream.world.limit).changed({"method": method, **valid, **target})


class WatchedRun(LearningRun):
    """It keeps what it is shown in a learner's memory, so it rewinds, is scored and is saved like any other run."""

    def __init__(self, stream: Stream) -> None:
        world = stream.world
        super().__init__(world if world.exact else replace(world, source=Stepped(None)), _settings(stream))
        self.stream, self.world, self.first_world, self.feed = stream, world, world, None
        self._stop = stream.stop
        if stream.reels:
            self._enter(stream.reels[0])
            self.now["state"] = stream.reels[0].steps["state"][0]
            self.learner.rank()

    def introduction(self) -> list[Line]:
        report = self.stream.report
        said = {
            "right": "is right, as far as it was checked.",
            "wrong": "has a mistake. It will stop there.",
            "unsure": f"could not be judged. {report.findings[0].cause if report.findings else ''}",
            "failed": "fails before its end.",
        }
        verdict = printable(f"{Path(report.file).name} {said[report.verdict]}")
        return [[(verdict, "good" if report.verdict == "right" else "warn")], [(printable(report.headline), "dim")]]

    @property
    def ready(self) -> bool:
        return True

    def prepare(self) -> None:
        self.stream.prefetch(self.steps)

    @property
    def rates(self) -> dict[str, str]:
        report = self.stream.report
        known = {name: value for name, value in super().rates.items() if getattr(report, name, None) is not None}
        if report.decays.get("alpha") == ONE_OVER_N:
            known["alpha"] = ONE_OVER_N
        return {"watching": printable(Path(report.file).name)} | known

    @property
    def at_mistake(self) -> bool:
        return self.steps == self._stop

    @property
    def problem(self) -> str:
        if self.at_mistake and (mistake := self.stream.mistake):
            return printable(f"{replace(mistake, step=None).where(self.stream.report.file)}: {mistake.kind}.")
        return printable(self.stream.ending) if self.steps == self.stream.length else ""

    def go_on(self) -> None:
        """Lets it pass the mistake that it has stopped at."""
        if self.at_mistake:
            self._stop = None

    def advance(self, steps: int = FOREVER, episodes: int = FOREVER, seconds: float = math.inf) -> None:
        """Goes no further than the program has come."""
        last = self._stop if self._stop is not None and self._stop >= self.steps else self.stream.length
        super().advance(min(steps, last - self.steps), episodes, seconds)

    def _take(self, steps: int, episodes: int) -> None:
        reel, now, agent = self.stream.reel_at(self.steps), self.now, self.learner.agent
        start = self.steps - reel.first
        if not start:
            self._enter(reel)
        taken = reel.steps[start : start + steps]
        ends = np.flatnonzero(taken["ends"])[:episodes]
        if len(ends) == episodes:
            taken = taken[: ends[-1] + 1]
        earned = np.cumsum(taken["reward"]) + now["total"]
        lengths = np.arange(1, len(taken) + 1) + now["length"]
        self.history.add(np.diff(earned[ends], prepend=0), np.diff(lengths[ends], prepend=0))
        now["total"], now["length"] = (each[-1] - (each[ends[-1]] if len(ends) else 0) for each in (earned, lengths))
        np.add.at(self.visits, (taken["state"], taken["action"] % self.table.shape[1]), 1)
        np.add.at(agent.endings, taken["next_state"][taken["terminal"] > 0], 1)
        now["steps"], now["episodes"] = self.steps + len(taken), self.episodes + len(ends)
        edits = reel.edits_of(start, start + len(taken) - 1)
        self._write(edits["twin"], edits["entry"], edits["new"])
        self._report(taken[-1], reel.edits_of(start + len(taken) - 1, start + len(taken)))
        following = reel.steps[min(start + len(taken), len(reel.steps) - 1)]
        now["state"] = following["state"] if taken[-1]["ends"] else taken[-1]["next_state"]
        for rate in ("alpha", "epsilon"):
            if len(known := taken[rate][np.isfinite(taken[rate])]):
                now[rate] = np.clip(known[-1], 0, 1)
        self.learner.rank(np.unique(reel.edits_of(start, start + len(taken))["entry"] // self.table.shape[1]))

    def _enter(self, reel: Reel) -> None:
        self._write(reel.settings["twin"], reel.settings["entry"], reel.settings["value"])

    def _write(self, twins: Any, entries: Any, values: Any) -> None:
        agent, values = self.learner.agent, np.nan_to_num(values).clip(-TOO_LARGE / 10, TOO_LARGE / 10)
        if self.stream.twins and len(agent.tables):
            tables = agent.tables.reshape(-1, 2)
            tables[entries, twins] = values
            values = tables[entries].mean(1)
        agent.values[entries] = np.where(agent.values[entries] > -np.inf, values, -np.inf)

    def _report(self, step: Any, edits: Any) -> None:
        """Takes the last step, and fills in the engine's record of it, which the panes mark and draw."""
        report, changes = self.learner.agent.report, self.learner.agent.changes
        values = self.table[step["state"]]
        greedy = not self.has_actions or values[step["action"]] == values.max()
        self._write(edits["twin"], edits["entry"], edits["new"])
        for name in ("state", "action", "next_state", "next_action", "terminal", "reward"):
            report[name] = step[name]
        report["step"], report["why"] = self.steps, Why.GREEDY if greedy else Why.EXPLORED
        report["timed_out"], report["length"] = step["ends"] and not step["terminal"], self.now["length"]
        self.now["changed"] = min(len(edits), len(changes))
        for at, edit in enumerate(edits[: len(changes)]):
            worked = _worked(edit) or Worked(edit["old"], 1.0, edit["new"], 0.0, None)
            changes[at] = (
                edit["entry"],
                edit["old"],
                worked.target,
                worked.target - edit["old"],
                worked.alpha,
                1,
                edit["new"],
            )
            if not at:
                report["earned"], report["discount"], report["estimate"] = (
                    worked.reward,
                    worked.gamma,
                    worked.ahead or 0,
                )
                report["table"] = edit["twin"]

    def account(self) -> list[Line]:
        """The last step, with the program's numbers beside the rule's."""
        if not self.steps:
            return [row("", ("The next step will show its numbers here.", "dim"))]
        world, reel = self.world, self.stream.reel_at(self.steps - 1)
        at = self.steps - 1 - reel.first
        step, edits = reel.steps[at], reel.edits_of(at, at + 1)
        moved = row("step", (world.label(step["state"]), "bold"), (" took ", "dim"))
        moved += [
            (world.action_name(step["state"], step["action"]), "bold"),
            (", paid ", "dim"),
            (number(step["reward"]), "bold"),
        ]
        moved += [
            (", led to ", "dim"),
            (world.label(step["next_state"]), "bold"),
            (" (the end)" if step["terminal"] else "", "warn"),
        ]
        lines, mistake = [moved], self.stream.mistake if self.steps == self.stream.stop else None
        if mistake:
            why = row("why", (printable(mistake.cause), "bad"))
            code = row("line", (printable(f"{mistake.line}: {mistake.code}"), "accent"))
            blamed = [each for each in edits if (worked := _worked(each)) and not _agrees(worked, each)]
            if blamed:
                return [code, *self._beside(blamed[0]), why]
            return [moved, code, why, row("", (printable(mistake.numbers), ""))]
        if step["place"] >= 0:
            lines.append(row("line", (printable(reel.lines[step["place"]]), "accent")))
        for edit in edits[:LISTED]:
            lines += self._beside(edit)
        if not len(edits):
            lines.append(row("yours", ("no entry changed", "dim")))
        elif len(edits) > LISTED:
            lines.append(row("", (f"and {counted(len(edits) - LISTED, 'more change')}", "dim")))
        return lines

    def _beside(self, edit: Any) -> list[Line]:
        yours = row(
            "yours",
            (f"{entry_name(self, edit['entry'])} ", "dim"),
            (f"{number(edit['old'])} ⇒ {number(edit['new'])}", "key"),
        )
        if (worked := _worked(edit)) is None:
            return [yours]
        verdict = (": the same", "good") if _agrees(worked, edit) else (": not the same", "bad")
        return [yours, row("rule", (f"{worked} = ", ""), (number(worked.new), "bold"), verdict)]

    def pack(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """It opens as an ordinary run of its method, which goes on from this table with a new episode."""
        feed = None if self.world.exact else Feed(self.world, self.settings.seed, self.settings.max_steps)
        if feed is not None:
            feed.resume(self.steps, self.episodes, [])
        state = self.world.tables.starts[0] if self.world.exact else self.state
        return pack_learner(self.learner, feed, arrays) | {"length": 0, "total": 0.0, "state": int(state)}

    def change(self, settings: Settings) -> None:
        if self._with_target(settings) != self.settings:
            self._refuse()
        super().change(settings)

    def _refuse(self, *_: object) -> NoReturn:
        raise InputError("this is your own program: change its file, and watch it again")

    drive = move_to = load_table = _refuse  # type: ignore[assignment]


def _worked(edit: Any) -> Worked | None:
    if math.isnan(edit["alpha"]):
        return None
    return Worked(
        edit["old"], edit["alpha"], edit["reward"], edit["gamma"], None if math.isnan(edit["ahead"]) else edit["ahead"]
    )


def _agrees(worked: Worked, edit: Any) -> bool:
    return math.isclose(worked.new, edit["new"], rel_tol=1e-4, abs_tol=1e-6 * abs(edit["old"]))
