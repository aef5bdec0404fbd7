"""The figure of checked programs."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from tdtui.base.plottable import sheet_of
from tdtui.base.text import counted
from tdtui.checking.marking import tally
from tdtui.checking.report import Report, Verdict
from tdtui.figures.panels import Bars, Words
from tdtui.figures.sheet import Sheet

MOST_MISTAKES = 15


@sheet_of.register
def report_sheet(report: Report) -> Sheet:
    (_, title), *paragraphs = report.paragraphs()
    return Sheet(title, [], [[Words("", [" " * indent + text for indent, text in paragraphs])]])


def marks_sheet(reports: Sequence[Report]) -> Sheet:
    """One program's report; for a class, the verdicts and the commonest mistakes, with nobody named."""
    if len(reports) == 1:
        return report_sheet(reports[0])
    verdicts = Counter(report.verdict for report in reports)
    counts = {
        "Verdicts": [(verdict, verdicts[verdict]) for verdict in get_args(Verdict)],
        "Commonest mistakes": tally(reports)[:MOST_MISTAKES],
    }
    rows = [
        [Bars(title, "Programs", [(name, count, f"{count:,}") for name, count in each])]
        for title, each in counts.items()
        if each
    ]
    return Sheet(f"{counted(len(reports), 'program')} checked", [], rows)
