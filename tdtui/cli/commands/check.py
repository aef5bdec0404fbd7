"""Run your own TD program, or a class's, and judge each update."""

from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from tdtui.base.stopping import rescuing
from tdtui.base.text import counted, printable
from tdtui.cli import flags
from tdtui.cli.output import Output, progress_bar

if TYPE_CHECKING:
    from tdtui.checking.report import Report

EXAMPLES = (
    "tdtui check my_sarsa.py",
    "tdtui check my_sarsa.py --expect sarsa:gamma=0.9 --whole",
    "tdtui check submissions/ --expect sarsa --csv marks.csv",
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "programs",
        metavar="PROGRAM",
        nargs="+",
        help="a .py or .ipynb file, or a folder of them. They are run: this is no sandbox",
    )
    add_program_flags(parser)
    add("--whole", action="store_true", help="let each program finish, to score its final table")
    add("--seconds", type=float, metavar="X", help="the time limit of each program: 20, or 600 with --whole")
    add("--memory", type=int, default=2000, metavar="MB", help="the memory limit of each program: 2000")
    add("--csv", metavar="FILE", help="write a row for each program")
    flags.add_output(parser, plot=True)


def add_program_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--expect", metavar="METHOD", help="hold it to a method, or to settings too: sarsa:gamma=0.9,alpha=0.1")
    add("--table", metavar="NAME", help="the variable that holds its table; Q1,Q2 for two")
    add("--seed", type=int, default=0, metavar="N", help="seeds whatever the program leaves unseeded")
    parser.set_defaults(passed=[])


def run(arguments: Namespace) -> Output:
    from tdtui.checking import marking

    if arguments.plot:
        from tdtui.figures.film import check_plot

        check_plot(arguments.plot)
    limits = arguments.seconds, arguments.memory, arguments.whole, arguments.seed
    job = marking.job_for("", arguments.expect, arguments.table, tuple(arguments.passed), *limits)
    programs, modules = marking.find_programs(arguments.programs)
    done: dict[int, Report] = {}

    def write() -> str:
        if not (arguments.csv and done):
            return ""
        marking.write_marks(arguments.csv, (report for _, report in sorted(done.copy().items())))
        return f"{arguments.csv} has the rows of {counted(len(done), 'program')}."

    with rescuing(write), progress_bar("program") as show:
        for index, report in marking.run_jobs([replace(job, file=file) for file in programs]):
            done[index] = report
            show(len(done), len(programs))
        written = write()
    reports = [done[index] for index in range(len(programs))]
    return Output(
        lambda: {"programs": [report.as_dict() for report in reports], "modules": modules},
        lambda look: "\n".join(filter(None, [*_summary(reports, modules), written])),
        lambda path: _plot(reports, path),
        status=int(any(report.verdict != "right" for report in reports)),
    )


def _plot(reports: list[Report], path: str) -> None:
    from tdtui.figures.marks import marks_sheet

    marks_sheet(reports).plot(path)


def _summary(reports: list[Report], modules: list[str]) -> list[str]:
    from tdtui.checking.marking import tally
    from tdtui.ui.printing import printed_width

    width = printed_width()
    if len(reports) == 1:
        return [
            textwrap.fill(
                text, width, initial_indent=" " * indent, subsequent_indent=" " * indent, break_on_hyphens=False
            )
            if indent
            else text
            for indent, text in reports[0].paragraphs()
        ]
    names, methods = (max(len(getattr(report, name) or "") for report in reports) for name in ("file", "method"))
    lines = []
    for report in reports:
        said = [f"{each.kind} (line {each.line})" if each.line else each.kind for each in report.findings[:1]]
        lines.append(
            printable(
                f"{report.file:<{names}}  {report.verdict:<6}  {report.method or '':<{methods}}  {''.join(said)}"
            ).rstrip()
        )
    counts = Counter(report.verdict for report in reports)
    verdicts = ", ".join(f"{counts[each]} {each}" for each in ("right", "wrong", "unsure", "failed") if counts[each])
    lines.append(f"\n{counted(len(reports), 'program')}: {verdicts}.")
    if mistakes := tally(reports):
        lines += ["Commonest mistakes:", *(f"{count:>5}  {kind}" for kind, count in mistakes[:10])]
        lines.append("Check one program alone to see its numbers.")
    if modules:
        lines.append(f"{counted(len(modules), 'file')} that others import got no row: name one to check it.")
    return lines
