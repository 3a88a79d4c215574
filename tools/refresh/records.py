"""Measuring the graphs whose accuracy records are missing or too shallow."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nolibm._analysis.check.inputs import read_cases
from nolibm._analysis.check.measure import MAX_INPUTS, Coverage, measure
from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering, offerings, processor_offerings
from nolibm._analysis.check.records import Findings, Records
from nolibm._analysis.check.report import Report
from nolibm._analysis.check.samples import Batch, Space
from nolibm._analysis.check.subjects import from_graph
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import Accuracy, Graph, OpSet
from nolibm._math.functions import FUNCTIONS
from tools import evidence

EXHAUSTIVE = Coverage(exhaustive=True)
SHALLOW = Coverage(samples=1 << 18)
_BY_ARB = {FLOAT64: 1 << 13, FLOAT32: 1 << 12}  # samples, where each value takes milliseconds
_MOST_USED = ("sin", "cos", "exp", "exp2", "log", "log2")
_OMITTED = ("function", "format", "implementation", "domain", "bound_used", "worst_result", "worst_right")


def shipped(function: str) -> dict[Offering, Graph]:
    everything = *offerings(function), *processor_offerings(function)
    return {offering: graph for offering in everything if (graph := offering.graph()) is not None}


def listed(graphs: dict[Offering, Graph]) -> dict[str, str]:
    """Returns the digests that a file of records lists by name."""
    return {str(offering): graph.digest for offering, graph in graphs.items() if offering.ops in MAIN_OP_SETS}


def wanted(function: str, request: Offering) -> Coverage:
    """Returns how deeply an offering's graph is to be checked."""
    size = Space.of(REFERENCES[function][0], request.fmt).size
    swept = request.is_default or request.ops._processor if request.fmt is FLOAT32 else request.ops in MAIN_OP_SETS
    if FUNCTIONS[function].special and size > 1 << 16:
        if FUNCTIONS[function].arity > 1:
            is_fast = REFERENCES[function][0].wide is not None
            return SHALLOW if is_fast else Coverage(samples=_BY_ARB.get(request.fmt, 1 << 11))
        return EXHAUSTIVE if size <= MAX_INPUTS and request.ops == OpSet.STANDARD else SHALLOW
    if size <= 1 << 16 or (size <= MAX_INPUTS and swept):
        return EXHAUSTIVE
    if request.ops not in MAIN_OP_SETS:
        return SHALLOW
    rounds_pairs = request.ulp < 1 and FUNCTIONS[function].arity == 2 and FUNCTIONS[function].formula
    return Coverage(samples=10**8 if function in _MOST_USED or rounds_pairs else 10**7)


def _deep_enough(record: Findings | None, plan: Coverage) -> bool:
    return record is not None and (record["exhaustive"] or record["inputs"] >= (plan.samples or MAX_INPUTS))


def stale(function: str, graphs: dict[Offering, Graph], records: Records) -> dict[str, tuple[Offering, Coverage]]:
    """Returns, for each digest that needs measuring, the request that asks most of it."""
    found: dict[str, tuple[Offering, Coverage]] = {}
    for request, graph in graphs.items():  # the main op sets come first
        plan, record = wanted(function, request), records.graphs.get(graph.digest)
        if not _deep_enough(record, plan) or (record and record["bound"]["ulp"] != _bound(graphs, graph).ulp):
            found[graph.digest] = (request, plan) if plan == EXHAUSTIVE else found.get(graph.digest, (request, plan))
    return found


def _bound(graphs: dict[Offering, Graph], graph: Graph) -> Accuracy:
    """Returns the tightest bound that any request states for this computation."""
    stated = (g.accuracy for g in graphs.values() if g.digest == graph.digest and g.accuracy)
    return min(stated, key=lambda accuracy: accuracy.ulp or math.inf)


def findings(report: Report, graph: Graph, hard_cases: Batch | None) -> Findings:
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
    graphs, records = shipped(function), evidence.load(function)
    records.requests = listed(graphs)
    digests = {graph.digest for graph in graphs.values()}
    records.graphs = {digest: record for digest, record in records.graphs.items() if digest in digests}
    groups: dict[tuple[Format, Coverage, bool], list[Graph]] = defaultdict(list)
    for digest, (request, plan) in stale(function, graphs, records).items():
        if quick and Space.of(REFERENCES[function][0], request.fmt).size > 1 << 16:
            if digest in records.graphs:
                continue
            plan = SHALLOW
        groups[request.fmt, plan, bool(request.rounding)].append(graphs[request])
    evidence.save(records)
    for (fmt, plan, _), group in sorted(groups.items(), key=lambda item: (item[0][1] != SHALLOW, item[0][0].bits)):
        extra = _hard_cases(hard_cases, function, fmt)
        names = {graph.digest: str(r).partition(", ")[2] for r, graph in reversed(graphs.items())}
        subjects = [from_graph(g, fmt, _bound(graphs, g), names[g.digest]) for g in group]
        space = Space.of(REFERENCES[function][0], fmt)
        reports = measure(function, space, REFERENCES[function], subjects, replace(plan, extra=extra, settle_all=True))
        for graph, report in zip(group, reports, strict=True):
            records.graphs[graph.digest] = findings(report, graph, extra)
        evidence.save(records)
        yield from reports
