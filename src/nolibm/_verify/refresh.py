"""Measure the graphs whose records are missing or too shallow: `python -m nolibm._verify.records [FUNCTION...]`."""

from __future__ import annotations

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nolibm import _catalog
from nolibm._errors import NolibmError, RequestError
from nolibm._formats import FLOAT32, FLOAT64, FORMATS, Format
from nolibm._functions import FUNCTIONS, parse_function
from nolibm._ir import Accuracy, Graph, OpSet
from nolibm._ir.opset import TARGET_DEFAULTS, numeric_variants
from nolibm._verify.inputs import read_cases
from nolibm._verify.measure import MAX_INPUTS, Plan, measure
from nolibm._verify.records import MAIN_OP_SETS, TIERS, Record, Records, Request
from nolibm._verify.report import Report
from nolibm._verify.samples import Batch, Space
from nolibm._verify.subjects import from_graph
from nolibm._verify.table import update_page
from nolibm._verify.wide import REFERENCES

POOR_OP_SETS = (
    *(ops for ops in numeric_variants() if ops != OpSet.STANDARD),
    OpSet.STANDARD.without("lookup"),
    *(OpSet.MINIMAL.without(*types) for types in (["float64"], ["int64"], ["float64", "int64"])),
)
EXHAUSTIVE = Plan(exhaustive=True)
SHALLOW = Plan(samples=1 << 18)
_MOST_USED = ("sin", "cos", "exp", "exp2", "log", "log2")
_OMITTED = ("function", "format", "implementation", "domain", "bound_used", "worst_result", "worst_right")


def shipped(function: str) -> dict[Request, Graph]:
    """Every request that a recipe serves."""
    graphs = {}
    for fmt in FORMATS.values():
        for ops in (*MAIN_OP_SETS, *POOR_OP_SETS):
            for ulp in TIERS if ops in MAIN_OP_SETS or not fmt.is_narrow else [1.0]:
                with suppress(RequestError):
                    graphs[Request(fmt, ulp, ops)] = _catalog.graph(function, fmt, ulp=ulp, ops=ops)
    return graphs


def wanted(function: str, request: Request) -> Plan:
    """How deeply a request's graph is to be checked."""
    size = Space(request.fmt, FUNCTIONS[function].arity).size
    if size <= 1 << 16 or (size <= MAX_INPUTS and request.ops in MAIN_OP_SETS):
        return EXHAUSTIVE
    if size <= MAX_INPUTS and request.fmt is FLOAT32 and request.ops in TARGET_DEFAULTS:
        return EXHAUSTIVE
    if request.ops not in MAIN_OP_SETS:
        return SHALLOW
    if request.fmt is FLOAT64 and not REFERENCES[function][0].long_double:  # MPFR does it all
        return Plan(samples=10**6)
    return Plan(samples=10**8 if function in _MOST_USED else 10**7)


def _deep_enough(record: Record | None, plan: Plan) -> bool:
    return record is not None and (record["exhaustive"] or record["inputs"] >= (plan.samples or MAX_INPUTS))


def stale(function: str, graphs: dict[Request, Graph], records: Records) -> dict[str, tuple[Request, Plan]]:
    """For each digest that needs measuring, the request that asks most of it."""
    found: dict[str, tuple[Request, Plan]] = {}
    for request, graph in graphs.items():  # the main op sets come first
        plan, record = wanted(function, request), records.graphs.get(graph.digest)
        if not _deep_enough(record, plan) or (record and record["bound"] != {"ulp": _bound(graphs, graph)}):
            found[graph.digest] = (request, plan) if plan == EXHAUSTIVE else found.get(graph.digest, (request, plan))
    return found


def _bound(graphs: dict[Request, Graph], graph: Graph) -> float:
    """The tightest that any request states for this computation."""
    return min(g.accuracy.ulp for g in graphs.values() if g.digest == graph.digest and g.accuracy and g.accuracy.ulp)


def _record(report: Report, graph: Graph, hard_cases: Batch | None) -> Record:
    entries = report.to_dict() | {"operations": graph.operations, "hard_cases": len(hard_cases[0]) if hard_cases else 0}
    kept = ("passed", "exhaustive", "max_ulp")
    record = {name: value for name, value in entries.items() if (value or name in kept) and name not in _OMITTED}
    return record | {
        name: float(f"{record[name]:.6g}") for name in ("mean_ulp", "max_abs", "max_rel") if name in record
    }


def _hard_cases(directory: Path | None, function: str, fmt: Format) -> Batch | None:
    path = directory and directory / f"{REFERENCES[function][0].name}.txt"
    return (
        read_cases(path, FUNCTIONS[function].arity).rounded(fmt) if path and path.exists() and fmt is FLOAT64 else None
    )


def refresh(function: str, hard_cases: Path | None = None, quick: bool = False) -> Iterator[Report]:
    """Measure and save in groups, cheapest first. The graphs of a group share one pass of the reference."""
    graphs, records = shipped(function), Records.load(function)
    records.requests = {str(request): graph.digest for request, graph in graphs.items() if request.ops in MAIN_OP_SETS}
    digests = {graph.digest for graph in graphs.values()}
    records.graphs = {digest: record for digest, record in records.graphs.items() if digest in digests}
    groups: dict[tuple[Format, Plan], list[Graph]] = defaultdict(list)
    for digest, (request, plan) in stale(function, graphs, records).items():
        if quick and Space(request.fmt, FUNCTIONS[function].arity).size > 1 << 16:
            if digest in records.graphs:
                continue
            plan = SHALLOW
        groups[request.fmt, plan].append(graphs[request])
    records.save()
    for (fmt, plan), group in sorted(groups.items(), key=lambda item: (item[0][1] != SHALLOW, item[0][0].bits)):
        extra = _hard_cases(hard_cases, function, fmt)
        names = {graph.digest: f"ulp {r.ulp:g}, {r.ops}" for r, graph in reversed(graphs.items())}
        subjects = [from_graph(g, fmt, Accuracy(_bound(graphs, g)), names[g.digest]) for g in group]
        space = Space(fmt, FUNCTIONS[function].arity)
        reports = measure(function, space, REFERENCES[function], subjects, replace(plan, extra=extra, patient=True))
        for graph, report in zip(group, reports, strict=True):
            records.graphs[graph.digest] = _record(report, graph, extra)
        records.save()
        yield from reports


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m nolibm._verify.records", description="Refresh the accuracy records.")
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="all, unless some are named")
    parser.add_argument("--hard-cases", type=Path, metavar="FOLDER", help="also try the float64 in its FUNCTION.txt")
    parser.add_argument("--quick", action="store_true", help="only take a small sample of each graph with no record")
    parser.add_argument("--stale", action="store_true", help="only list what needs measuring")
    options = parser.parse_args(arguments)
    if options.hard_cases and not options.hard_cases.is_dir():
        parser.error(f"{options.hard_cases} is not a folder")
    try:
        functions = [parse_function(name).name for name in options.functions or FUNCTIONS]
        if options.stale:
            found = [(f, request) for f in functions for request, _ in stale(f, shipped(f), Records.load(f)).values()]
            print(*(f"{function}: {request}" for function, request in found), f"{len(found)} stale", sep="\n")
            return int(bool(found))
        return max([_refresh_aloud(function, options.hard_cases, options.quick) for function in functions])
    except NolibmError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from here", file=sys.stderr)
        return 130


def _refresh_aloud(function: str, hard_cases: Path | None, quick: bool) -> int:
    start, count = time.process_time(), 0
    for report in refresh(function, hard_cases, quick):
        count += 1
        if not report.passed:
            print(report, flush=True)
    update_page()
    failed = sum(not record["passed"] for record in Records.load(function).graphs.values())
    print(f"{function}: measured {count} graphs in {time.process_time() - start:.0f} CPU s; {failed} fail", flush=True)
    return int(bool(failed))
