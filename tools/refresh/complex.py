"""Measuring the complex functions' graphs whose accuracy records are missing."""

from collections.abc import Iterator

from nolibm._analysis.check.complex_request import compare_complex, complex_subject
from nolibm._analysis.check.measure import Coverage
from nolibm._analysis.check.offerings import Offering, complex_offerings
from nolibm._analysis.check.records import Records, complex_key
from nolibm._analysis.check.report import Report
from nolibm._core.formats import COMPLEX_TYPES
from nolibm._core.ir import Graph, OpSet
from tools import evidence
from tools.refresh.records import findings, listed

SAMPLES, QUICK_SAMPLES = 1 << 16, 1 << 12  # MPC takes up to a millisecond for each


def shipped(function: str) -> dict[Offering, Graph]:
    return {offering: graph for offering in complex_offerings(function) if (graph := offering.graph()) is not None}


def stale(graphs: dict[Offering, Graph], records: Records) -> dict[str, Offering]:
    """Returns a request for each digest that needs measuring. Some inputs of a function of two are not judged."""
    inputs = {digest: found["inputs"] for digest, found in records.graphs.items()}
    return {g.digest: request for request, g in reversed(graphs.items()) if inputs.get(g.digest, 0) < SAMPLES // 2}


def refresh(function: str, quick: bool) -> Iterator[Report]:
    """The graphs of one type share one pass of MPC."""
    graphs, records = shipped(function), evidence.load(complex_key(function))
    digests = {graph.digest for graph in graphs.values()}
    records.requests = listed(graphs)
    records.graphs = {digest: found for digest, found in records.graphs.items() if digest in digests}
    for type in COMPLEX_TYPES.values():
        if group := [graphs[request] for request in stale(graphs, records).values() if request.type is type]:
            subjects = [complex_subject(graph, function, type, graph.accuracy, OpSet.STANDARD) for graph in group]
            reports = compare_complex(
                function, type, subjects, Coverage(samples=QUICK_SAMPLES if quick else SAMPLES), None
            )
            records.graphs |= {g.digest: findings(report, g, None) for g, report in zip(group, reports, strict=True)}
            yield from reports
        evidence.save(records)
