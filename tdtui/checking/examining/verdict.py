"""Turns what was made of a program's tables into its report."""

import math
from contextlib import suppress
from dataclasses import replace

from tdtui.base.text import number
from tdtui.checking.examining.failures import NO_SUCH_ACTION
from tdtui.checking.examining.score import env_name, exact_scores
from tdtui.checking.examining.sweeps import EXTREMES, sweep_of
from tdtui.checking.job import Job
from tdtui.checking.judging.picks import COIN
from tdtui.checking.judging.reading import Reading
from tdtui.checking.record import Record
from tdtui.checking.report import VAGUE, Finding, Report
from tdtui.learning.methods import find_method

_LEARNING = r"^(?!def )(?=.*[*/]).*(alpha|gamma|discount|returns|\bq)|\] *([-+]=|=.*(mean|average)\()"


def report_of(job: Job, record: Record, readings: list[Reading], failure: Finding | None) -> Report:
    report = Report(job.file, "right", steps=len(record.steps), finished=record.finished)
    if record.steps:
        report.world = env_name(record.env)
    if not readings:
        return _unread(report, job, record, failure)
    main = min(readings, key=lambda each: (job.method not in (each.method, *each.also), not each.mistakes))
    report.method = job.method if job.method in main.also else main.method
    report.alpha, report.gamma, report.epsilon = (main.settings.get(name) for name in ("alpha", "gamma", "epsilon"))
    report.n = int(main.settings["n"]) if "n" in main.settings else None
    report.decays, report.table = main.decays, " and ".join(table.name for table in main.trail.tables)
    report.updates = sum(len(each.worked) for each in readings)
    report.remarks = list(dict.fromkeys(remark for each in readings for remark in each.remarks))
    if own_steps := main.trail.nudged_at:
        report.remarks.append(
            f"Its first {own_steps:,} steps were too random or too seldom rewarded to judge, "
            "so the rest were watched with another epsilon."
        )
    if own_steps := main.trail.helped_at:
        report.remarks.append(
            f"Its first {own_steps:,} steps too seldom came to the goal, so later episodes were started near it."
        )
    if record.lengthened:
        report.remarks.append(
            "Its own run is too short to judge, so its training loop was run again on the same table."
        )
    if record.hastened:
        report.remarks.append("Its evaluations took most of its steps, so they were cut short.")
    if main.also and main.worked:
        *names, last = (find_method(each).title for each in (main.method, *main.also))
        report.remarks.append(f"{', '.join(names)} and {last} would have made the very same updates.")
    for other in readings:
        if other is not main and other.method:
            report.remarks.append(f"It also trains {other.trail.table.name} by {find_method(other.method).title}.")
    mistakes = [mistake for each in readings for mistake in each.mistakes]
    doubts = [doubt for each in readings for doubt in each.doubts]
    if failure is not None and failure.kind == NO_SUCH_ACTION:
        mistakes, failure = [*mistakes, failure], None
    if record.lengthened:
        # A schedule that is run past its end may leave its range.
        mistakes = [each for each in mistakes if not (report.decays and each.kind in (*EXTREMES, "fits no rule"))]
        doubts += [each for reading in readings for each in reading.mistakes if each not in mistakes]
    if main.trail.scattered and not job.heeds_envs:
        doubts.append(Finding("no table", "Its steps do not follow on from each other."))
    if sweep := sweep_of(main):
        report.remarks.append(f"Only its first run was checked. Line {sweep.line} may make others: {sweep.code}")
    if job.method and main.method and not any(each.kind == "fits no rule" for each in mistakes + doubts):
        unmet = _unmet(job, main, report)
        (doubts if any(each.kind == "too few updates" for each in doubts) else mistakes).extend(unmet)
    report.findings = mistakes or doubts
    report.verdict = "wrong" if mistakes else "unsure" if doubts else "right"
    if report.verdict == "right" and readings[0].is_vague:
        report.remarks.append(VAGUE)
    if failure is not None:
        report.findings = [*mistakes, failure]
        if report.verdict == "right":
            report.remarks.append("Until then, its updates and its choices were right.")
        elif not mistakes:
            return Report(job.file, "failed", report.world, steps=report.steps, findings=[failure])
        report.verdict = "wrong" if mistakes else "failed"
    # Scoring looks into the program's own environment, which may do anything; the verdict does not need it.
    with suppress(Exception):
        report.greedy_return, report.optimal_return = exact_scores(main.trail)
    return report


def _unread(report: Report, job: Job, record: Record, failure: Finding | None) -> Report:
    updates = bool(record.updates & record.ran)
    learns = updates or any(place.says(_LEARNING) for place in record.ran)
    is_unseen = learns and sum(len(table.writes) for table in record.tables) >= 100 * len(record.steps)
    if failure is not None and not (failure.kind == "hangs" and is_unseen):
        return replace(report, verdict="failed", findings=[failure])
    if is_unseen:
        kind, cause = (
            "no environment",
            "It seems to learn, but its steps are neither an environment's nor plain from its update.",
        )
    elif not record.steps:
        kind, cause = "never trained", "It ended without taking a step in any environment. Is its training ever called?"
    elif job.table and not record.tables:
        kind, cause = "no table", f"It has no array, list or dict of numbers called {job.table}."
    elif updates and not any(step.reward for step in record.steps):
        kind, cause = "no reward", "It never met a reward, so there is no update to judge."
    elif any(table.writes for table in record.tables):
        kind, cause = "no table", "No array, list or dict has an entry for each state. --table NAME may help."
    elif learns:
        kind, cause = "no table", "No table changed between its steps. One that is filled in afterwards is not checked."
    else:
        kind, cause = "never trained", "It took steps, but no array, list or dict of numbers ever changed."
    return replace(report, verdict="failed" if kind == "never trained" else "unsure", findings=[Finding(kind, cause)])


def _unmet(job: Job, reading: Reading, report: Report) -> list[Finding]:
    """Where the program is not what was expected."""
    trail, unmet = reading.trail, []
    first = min(reading.worked, default=0)
    if report.method != job.method:
        edit = reading.parts_from.get(str(job.method), first)
        cause = f"This is {find_method(report.method).title}, and {find_method(job.method).title} was expected."
        unmet.append(trail.finding_at(edit, "another method", cause, reading.beside(edit)))
    for name, expected in job.settings.items():
        found, rough = reading.settings.get(name), reading.decays.get(name, "").startswith("measured")
        if found is None or not math.isclose(found, expected, rel_tol=0.35 if rough else 1e-3):
            cause = (
                f"Its {name} is {'not set' if found is None else number(found)}, and {number(expected)} was expected."
            )
            finding = trail.finding_at(first, f"another {name}", cause)
            if name == "epsilon":
                finding = trail.finding(finding.kind, cause, "", 0, next(iter(trail.said(COIN)), None))
            unmet.append(finding)
    return unmet
