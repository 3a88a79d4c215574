"""`nolibm check`."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nolibm._analysis.check.complex_request import compare_complex, complex_subject
from nolibm._analysis.check.inputs import Cases, read_cases
from nolibm._analysis.check.measure import MAX_INPUTS, Coverage, Interrupted
from nolibm._analysis.check.plot import draw_errors
from nolibm._analysis.check.report import FAULTS, Report, in_hex
from nolibm._analysis.check.request import (
    bound_for,
    by_default,
    compare,
    complex_bound,
    complex_type_for,
    identify,
    subject_for,
)
from nolibm._analysis.check.samples import Space
from nolibm._analysis.check.subjects import Subject
from nolibm._analysis.check.wide import Reference
from nolibm._analysis.figures import require_plotting
from nolibm._analysis.progress import progress_bar
from nolibm._cli.graph_files import is_saved_graph, read_saved_graph
from nolibm._cli.options import Atol, Domain, Json, Ops, Plot, Rounding, Rtol, Ulp, Without, op_set
from nolibm._core.errors import NolibmError, RequestError
from nolibm._core.formats import FORMATS, Format, parse_format
from nolibm._core.ir import Accuracy, OpSet

_INTERRUPTED = 130
_FUNCTION = "A function's name, or a graph's .json file. Or FILE.py:NAME with --reference, or a formula with --of."
_OF = (
    "nolibm, numpy, torch, jax, tinygrad, MODULE:NAME for any array function, or a shared library's symbol such as "
    "libm.so.6:sinf. Repeat it to compare several."
)
_REFERENCE = "What the function should compute, in x (and y and z), such as 'x * ndtr(x)'."


def check(
    function: Annotated[str, typer.Argument(help=_FUNCTION)],
    format: Annotated[
        str | None, typer.Argument(help="A float format, complex64 or complex128.", show_default="all floats")
    ] = None,
    of: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_OF, show_default="nolibm")] = None,
    reference: Annotated[str | None, typer.Option(metavar="FORMULA", help=_REFERENCE)] = None,
    ulp: Ulp = None,
    atol: Atol = None,
    rtol: Rtol = None,
    domain: Domain = None,
    rounding: Rounding = None,
    ops: Ops = None,
    without: Without = None,
    inputs: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Try only these: text with one case a line, .npy, or - for stdin."),
    ] = None,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Try every input, up to 2**32 of them.")] = False,
    samples: Annotated[
        float | None, typer.Option(metavar="N", help="Random inputs besides the hard ones.", show_default="2**20")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the random inputs.")] = 0,
    threads: Annotated[int | None, typer.Option(help="Threads to use.", show_default="all cores")] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Measure a function's error against MPFR or MPC. Exits with 1 if it breaks its bound."""
    count = int(samples) if samples is not None and samples.is_integer() else samples
    coverage = Coverage(exhaustive, count, seed, threads=threads, profile=plot is not None)  # type: ignore[arg-type]
    graph = read_saved_graph(function) if is_saved_graph(function) else None
    names: list[Any] = list(dict.fromkeys(name for entry in of or () for name in entry.split(",")))
    if complex_type := complex_type_for(function, format, graph, reference):
        if plot:
            raise RequestError(f"--plot draws errors along the real axis, so it cannot show {complex_type}")
        name, asked = graph.function if graph else function, complex_bound(graph, ulp, atol, rtol, domain, rounding)
        with redirect_stdout(sys.stderr):
            every = [graph, *names] if graph else names or ["nolibm"]
            subjects = [complex_subject(each, name, complex_type, asked, op_set(ops, without)) for each in every]

            def run(show: Callable[..., None]) -> list[Report]:
                own = replace(coverage, progress=partial(show, f"{name} {complex_type}"))
                return compare_complex(name, complex_type, subjects, own, inputs)

            reports, interrupted = _measure([run])
        _finish(reports, interrupted, as_json, None)
    if graph is not None:
        function, names = graph.function, [graph, *names]
        format = format or next((type.name for type in graph.input_types), None)
    elif ":" in function:
        if reference is None:
            raise RequestError(f"to check {function}, give the formula that it should compute, as --reference")
        names = [function, *names]
    function, references = identify(function, None if names in ([], ["nolibm"]) else names[0], reference)
    bound = bound_for(graph, ulp, atol, rtol, domain, rounding)
    if plot:
        require_plotting(plot)
    with redirect_stdout(sys.stderr):  # what a checked function prints must not spoil the JSON
        bounds = {fmt: bound if ulp or graph else by_default(bound, function, fmt) for fmt in FORMATS.values()}
        groups = _subjects(names or ["nolibm"], function, format, bounds, op_set(ops, without), references)
        cases = None if inputs is None else read_cases(inputs, references[0].arity)
        runs = [partial(_compare, function, references, group, coverage, cases, len(groups) == 1) for group in groups]
        reports, interrupted = _measure(runs)
    _finish(reports, interrupted, as_json, plot)


def _finish(reports: list[Report], interrupted: bool, as_json: bool, plot: Path | None) -> NoReturn:
    if as_json:
        print(json.dumps([report.to_dict() for report in reports], indent=2))
    elif reports:
        _show(reports, Console(highlight=False, markup=False))
    if interrupted:
        raise typer.Exit(_INTERRUPTED)
    if plot:
        draw_errors(reports, plot)
    raise typer.Exit(0 if all(report.passed for report in reports) else 1)


def _subjects(
    names: list[Any],
    function: str,
    format: str | None,
    bounds: dict[Format, Accuracy],
    ops: OpSet,
    references: Sequence[Reference],
) -> list[list[Subject]]:
    """Returns the subjects of each format. Each is called once, so that a wrong one is found before any measuring.

    With no format named, each implementation is checked in those that it has.
    """
    groups: dict[Format, list[Subject]] = {fmt: [] for fmt in ([parse_format(format)] if format else FORMATS.values())}
    for name in names:
        refusals = {}
        for fmt, group in groups.items():
            try:
                subject = subject_for(name, function, fmt, bounds[fmt], ops, references)
                subject(Space.of(references[0], fmt, bounds[fmt].domain).part(0, 1))
                group.append(subject)
            except NolibmError as error:
                refusals[fmt] = error
        if len(refusals) == len(groups):
            raise refusals[parse_format(format or "float32")]
        for fmt, refusal in refusals.items():
            print(f"skipped {fmt}: {str(refusal).splitlines()[0]}", file=sys.stderr)
    return [group for group in groups.values() if group]


def _compare(
    function: str,
    references: Sequence[Reference],
    group: list[Subject],
    coverage: Coverage,
    cases: Cases | None,
    is_only_format: bool,
    show: Callable[..., None],
) -> list[Report]:
    space = Space.of(references[0], group[0].fmt, group[0].bound.domain)
    exhaustive = coverage.exhaustive and (is_only_format or space.size <= MAX_INPUTS)
    own = replace(coverage, exhaustive=exhaustive, progress=partial(show, f"{function} {space.fmt}"))
    return compare(function, references, group, own, cases)


def _measure(runs: Sequence[Callable[..., list[Report]]]) -> tuple[list[Report], bool]:
    """Returns the reports, and whether Ctrl-C cut them short. Each run takes what shows its progress."""
    reports: list[Report] = []
    try:
        with progress_bar() as show:
            for run in runs:
                reports += run(show)
    except KeyboardInterrupt as stop:
        print("interrupted; this is what was found so far", file=sys.stderr)
        return reports + (stop.reports if isinstance(stop, Interrupted) else []), True
    return reports, False


def _show(reports: Sequence[Report], console: Console) -> None:
    """Prints a table of the figures, then each report's worst input and faults."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.show_edge, table.collapse_padding = False, True
    several = len({report.implementation for report in reports}) > 1
    by_format = not several or len({report.format for report in reports}) > 1
    table.add_column(
        Text(reports[0].function if by_format else f"{reports[0].function} {reports[0].format}"), overflow="fold"
    )
    for heading in ("inputs", "max ULP", "mean ULP", "max abs", "max rel", "correctly\nrounded"):
        table.add_column(heading, justify="right", overflow="fold")
    for report in reports:
        share = "100%" if report.correctly_rounded == 1 else f"{min(report.correctly_rounded, 0.99999):.3%}"
        errors = f"{report.max_ulp:.5g}", f"{report.mean_ulp:.3g}", f"{report.max_abs:.2e}", f"{report.max_rel:.2e}"
        labels = [report.format] if by_format else []
        if several:
            labels.append(report.implementation.removesuffix(" standard"))
        inputs = f"all {report.inputs:,}" if report.exhaustive else f"{report.inputs:,}"
        table.add_row(Text(" ".join(labels)), inputs, *errors, share, style=None if report.passed else "red")
    console.print(table)
    for report in reports:
        console.print(_details(report), soft_wrap=True)


def _details(report: Report) -> Text:
    success = "no fault so far" if report.interrupted else "passed"
    verdict = (success, "green") if report.passed else ("FAILED", "bold red")
    heading = f"{report.format}, {report.implementation}"
    text = Text.assemble("\n", (heading, "bold"), ": ", verdict, f", {report.bound}")
    if report.interrupted:
        text.append(" (interrupted)")
    if report.worst:
        text.append(f"\n  worst: {report.describe(report.worst)}")
        text.append(f"\n         at {', '.join(map(in_hex, report.worst.input))}", "dim")
    for name, fault in report.faults.items():
        example = f", such as {report.describe(fault.example)}" if fault.example else ""
        text.append(f"\n  {FAULTS[name]}: {fault.count:,}{example}", "red" if name in report.failures else "dim")
    if report.unsettled:
        text.append(f"\n  judged without MPFR, though within its reference's error of a verdict: {report.unsettled:,}")
    return text
