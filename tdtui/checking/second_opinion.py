"""Runs a program again, in another way, where the first run left the verdict open."""

from collections.abc import Callable
from dataclasses import replace

from tdtui.checking.job import Job
from tdtui.checking.report import Report

TOO_SOON = ("no reward", "too few updates", "greedy choice not seen")
UNTIED = ("no table", "table never changed", "moves tried out")
MISREAD = (*UNTIED, "fits no rule", "which table", "too few updates", "repeated actions")
SECONDS = 3.0
TINY, SHORT = 300, 30_000
FEWEST_OWN_STEPS = 20
REREAD = "Its steps were read from the variables of its update, since it does not learn from them as they are taken."


def with_second_opinion(job: Job, attempt: Callable[[Job], Report]) -> Report:
    report = attempt(job)
    if report.verdict != "unsure":
        return report
    kind, again = report.findings[0].kind, replace(job, seconds=min(job.seconds, SECONDS), whole=False)
    if 0 < report.steps < (SHORT if kind in TOO_SOON else TINY):
        # It was over before hurrying it along could help. Any score is that of the first run.
        own_steps = max(FEWEST_OWN_STEPS, min(report.steps, job.nudge_after) // 10)
        second = attempt(replace(again, nudge_after=own_steps, fewest_steps=job.nudge_after))
        if second.verdict == "wrong" or _acquits(second, report):
            return replace(second, finished=report.finished, greedy_return=report.greedy_return)
    if kind in MISREAD:
        # It may make states and rewards of its own from what its environment gives, or keep them for later.
        second = attempt(replace(again, heeds_envs=False))
        # Where the environment's steps were tied to the table, a mistake that they do not show may be a misreading.
        if _acquits(second, report) or (second.verdict == "wrong" and kind in UNTIED):
            return replace(second, world=report.world, remarks=[*second.remarks, REREAD])
    return report


def _acquits(second: Report, first: Report) -> bool:
    """Not if it left the very line that was in doubt unjudged."""
    return second.verdict == "right" and first.findings[0].line not in second.unjudged
