"""The work of `nolibm check`: every format and implementation asked for, with a progress bar and tables."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from nolibm._analysis.check.inputs import Cases, read_cases
from nolibm._analysis.check.measure import MAX_INPUTS, Coverage, Interrupted
from nolibm._analysis.check.plot import plot
from nolibm._analysis.check.report import FAULTS, Report
from nolibm._analysis.check.request import bound_for, compare, identify, subject_for
from nolibm._analysis.check.samples import Space
from nolibm._analysis.check.subjects import Subject
from nolibm._analysis.check.wide import Reference
from nolibm._analysis.figures import require_plotting
from nolibm._cli.graph_files import is_saved_graph, read_saved_graph
from nolibm._core.errors import NolibmError, RequestError
from nolibm._core.formats import FORMATS, parse_format
from nolibm._core.ir import OpSet

_INTERRUPTED = 130


@dataclass(frozen=True)
class Job:
    function: str
    references: Sequence[Reference]
    groups: list[list[Subject]]
    """One for each format."""
    cases: Cases | None


def prepare(
    function: str,
    format: str | None,
    of: list[str],
    reference: str | None,
    accuracy: tuple[Any, ...],
    ops: OpSet,
    inputs: str | None,
) -> Job:
    """Find every wrong argument before any measuring starts."""
    names: list[Any] = list(dict.fromkeys(name for entry in of for name in entry.split(","))) or ["nolibm"]
    graph = read_saved_graph(function) if is_saved_graph(function) else None
    if graph is not None:
        function, format = graph.function, format or next((type.name for type in graph.input_types), None)
        names = [graph, *names[: len(names) * bool(of)]]
    elif ":" in function:
        if reference is None:
            raise RequestError(f"to check {function}, give the formula that it should compute, as --reference")
        names = [function, *names[: len(names) * bool(of)]]
    function, references = identify(function, None if names == ["nolibm"] else names[0], reference)
    bound = bound_for(graph, *accuracy)
    groups, refusals = [], []
    for fmt in [parse_format(format)] if format else FORMATS.values():
        group = []
        for name in names:
            try:
                subject = subject_for(name, function, fmt, bound, ops, references)
                subject(Space.of(references[0], fmt, bound.domain).part(0, 1))
                group.append(subject)
            except NolibmError as error:
                if format:
                    raise
                refusals.append((name, fmt, error))
        groups += [group] * bool(group)
    # With no format named, each implementation is checked in those that it has.
    for name, fmt, refusal in refusals:
        if sum(other == name for other, _, _ in refusals) == len(FORMATS):
            raise next(error for other, its_format, error in refusals if other == name and its_format.bits == 32)
        print(f"skipped {fmt}: {str(refusal).splitlines()[0]}", file=sys.stderr)
    return Job(function, references, groups, None if inputs is None else read_cases(inputs, references[0].arity))


def run(job: Job, plan: Coverage, picture: Path | None, as_json: bool) -> int:
    """Measure, print and draw. Returns the exit status."""
    if picture:
        require_plotting(picture)
    reports: list[Report] = []
    interrupted = False
    try:
        with redirect_stdout(sys.stderr):  # what a checked function prints must not spoil the JSON
            _measure(job, plan, reports)
    except KeyboardInterrupt as stop:
        reports += stop.reports if isinstance(stop, Interrupted) else []
        interrupted = True
        print("interrupted; this is what was found so far", file=sys.stderr)
    if as_json:
        print(json.dumps([report.to_dict() for report in reports], indent=2))
    elif reports:
        show(reports, Console(highlight=False, markup=False))
    if picture and reports and not interrupted:
        plot(reports, picture)
    return _INTERRUPTED if interrupted else int(not all(report.passed for report in reports))


def _measure(job: Job, plan: Coverage, reports: list[Report]) -> None:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("")
        for group in job.groups:
            space = Space.of(job.references[0], group[0].fmt, group[0].bound.domain)
            bar.reset(task, description=f"{job.function} {space.fmt}")
            its_plan = replace(
                plan,
                exhaustive=plan.exhaustive and (len(job.groups) == 1 or space.size <= MAX_INPUTS),
                progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
            reports += compare(job.function, job.references, group, its_plan, job.cases)


def show(reports: Sequence[Report], console: Console) -> None:
    """A table of the figures, then each report's worst input and faults."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.show_edge, table.collapse_padding = False, True
    several = len({report.implementation for report in reports}) > 1
    by_format = not several or len({report.format for report in reports}) > 1
    table.add_column(Text(reports[0].function + f" {reports[0].format}" * (not by_format)), overflow="fold")
    for heading in ("inputs", "max ULP", "mean ULP", "max abs", "max rel", "correctly\nrounded"):
        table.add_column(heading, justify="right", overflow="fold")
    for report in reports:
        share = "100%" if report.correctly_rounded == 1 else f"{min(report.correctly_rounded, 0.99999):.3%}"
        errors = f"{report.max_ulp:.5g}", f"{report.mean_ulp:.3g}", f"{report.max_abs:.2e}", f"{report.max_rel:.2e}"
        label = " ".join([report.format] * by_format + [report.implementation.removesuffix(" standard")] * several)
        inputs = f"{'all ' * report.exhaustive}{report.inputs:,}"
        table.add_row(Text(label), inputs, *errors, share, style=None if report.passed else "red")
    console.print(table)
    for report in reports:
        console.print(_details(report), soft_wrap=True)


def _details(report: Report) -> Text:
    verdict = (
        ("no fault so far" if report.interrupted else "passed", "green") if report.passed else ("FAILED", "bold red")
    )
    text = Text.assemble(
        "\n", (f"{report.format}, {report.implementation}", "bold"), ": ", verdict, f", {report.bound}"
    )
    if report.interrupted:
        text.append(" (interrupted)")
    if report.worst:
        text.append(f"\n  worst: {report.describe(report.worst)}")
        text.append(f"\n         at {', '.join(x.hex() for x in report.worst.input)}", "dim")
    for name, fault in report.faults.items():
        example = f", such as {report.describe(fault.example)}" if fault.example else ""
        text.append(f"\n  {FAULTS[name]}: {fault.count:,}{example}", "red" if name in report.failures else "dim")
    if report.unsettled:
        text.append(f"\n  judged without MPFR, though within its reference's error of a verdict: {report.unsettled:,}")
    return text
