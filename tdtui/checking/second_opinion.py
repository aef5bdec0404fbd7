"""Runs a program again, in another way, where the first run left the verdict open."""

from collections.abc import Callable
from dataclasses import replace

from tdtui.checking.job import Job
from tdtui.checking.report import VAGUE, Report

TOO_SOON = ("no reward", "too few updates", "greedy choice not seen")
UNTIED = ("no environment", "no table", "table never changed", "moves tried out")
MISREAD = (*UNTIED, "fits no rule", "which table", "too few updates", "repeated actions")
OF_ITS_OWN_VALUES = (
    "never exploring",
    "never exploiting",
    "bootstrap past the end",
    "fits no rule",
    "steps never learned from",
)
"""These findings may come of values that the program would not have learned."""
SECONDS = 3.0
STIRRED_STEPS = 100
STIRRED = "It learned too little to judge by, so it was run again with random values in the entries it tried first."
TINY, SHORT = 300, 30_000
FEWEST_OWN_STEPS = 20
REREAD = "Its steps were read from the variables of its update, since it does not learn from them as they are taken."


def with_second_opinion(job: Job, attempt: Callable[[Job], Report]) -> Report:
    again = replace(job, seconds=min(job.seconds, SECONDS), whole=False)
    report = attempt(job)
    if report.verdict == "unsure":
        report = _reconsidered(report, again, attempt)
    is_starved = report.verdict == "unsure" and report.findings[0].kind in TOO_SOON
    if is_starved or (report.verdict == "right" and VAGUE in report.remarks):
        report = _stirred(report, again, attempt)
    return report


def _stirred(report: Report, job: Job, attempt: Callable[[Job], Report]) -> Report:
    """Among values that all differ, every slip shows at once."""
    second = attempt(replace(job, stirred_steps=STIRRED_STEPS, nudge_after=500, fewest_steps=1_500))
    if second.verdict == report.verdict == "right":
        return replace(report, remarks=[each for each in report.remarks if each != VAGUE or VAGUE in second.remarks])
    findings = [each for each in second.findings if each.kind not in OF_ITS_OWN_VALUES]
    # With no reward, or no exploring, the values that it learns by itself are the trouble.
    is_cleared = _acquits(second, report) and report.findings[0].kind != "no reward" and VAGUE not in second.remarks
    if (second.verdict == "wrong" and findings) or is_cleared:
        own = {name: getattr(report, name) for name in ("finished", "greedy_return")}
        return replace(second, findings=findings, remarks=[*second.remarks, STIRRED], **own)
    return report


def _reconsidered(report: Report, job: Job, attempt: Callable[[Job], Report]) -> Report:
    kind = report.findings[0].kind
    if 0 < report.steps < (SHORT if kind in TOO_SOON else TINY):
        # It was over before hurrying it along could help. Any score is that of the first run.
        own_steps = max(FEWEST_OWN_STEPS, min(report.steps, job.nudge_after) // 10)
        second = attempt(replace(job, nudge_after=own_steps, fewest_steps=job.nudge_after))
        if second.verdict == "wrong" or _acquits(second, report):
            return replace(second, finished=report.finished, greedy_return=report.greedy_return)
    if kind in MISREAD:
        # It may make states and rewards of its own from what its environment gives, or keep them for later.
        second = attempt(replace(job, heeds_envs=False))
        # Where the environment's steps were tied to the table, a mistake that they do not show may be a misreading.
        if _acquits(second, report) or (second.verdict == "wrong" and kind in UNTIED):
            return replace(second, world=report.world, remarks=[*second.remarks, REREAD])
    return report


def _acquits(second: Report, first: Report) -> bool:
    """Not if it left the very line that was in doubt unjudged."""
    return second.verdict == "right" and first.findings[0].line not in second.unjudged
