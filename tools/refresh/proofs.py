"""The record of what `nolibm prove` showed, by the digest of each graph. Only adding to it needs the provers."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering, processor_offerings
from nolibm._analysis.prove import require_provers
from nolibm._analysis.prove.traces import trace_of
from nolibm._core.files import write_atomically
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS

PATH = Path(__file__).parents[2] / "evidence" / "proofs.json"
_KEPT = ("function", "format", "ulp", "ops", "proved_ulp", "margin_used")


def wanted(function: str) -> Iterator[Offering]:
    """Yields the offerings that have a proof on record."""
    for ops in MAIN_OP_SETS:
        if str(ops) in FUNCTIONS[function].proofs:
            yield Offering(function, FLOAT64, 1.0, ops)
    if FUNCTIONS[function].formula:
        yield Offering(function, FLOAT64, 0.5, OpSet.STANDARD)
    for offering in processor_offerings(function):  # the directions share their test, so one stands for them all
        if offering.fmt is FLOAT64 and offering.rounding in (None, "up"):
            yield offering


def load() -> dict[str, dict[str, Any]]:
    records: dict[str, dict[str, Any]] = json.loads(PATH.read_text(encoding="utf-8"))
    return records


def save(records: dict[str, dict[str, Any]]) -> None:
    order = sorted(records, key=lambda digest: [records[digest][name] for name in ("function", "ulp", "ops")])
    lines = (f"{json.dumps(digest)}:{json.dumps(records[digest], separators=(',', ':'))}" for digest in order)
    write_atomically(PATH, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def stale(function: str) -> tuple[dict[str, Offering], list[str]]:
    """Returns what lacks a proof, by digest, and the records that no graph has any more."""
    records = load()
    graphs = {graph.digest: request for request in wanted(function) if (graph := request.graph()) is not None}
    unused = [digest for digest, entry in records.items() if entry["function"] == function and digest not in graphs]
    return {digest: request for digest, request in graphs.items() if digest not in records}, unused


def refresh(function: str, *, quick: bool = False) -> None:
    """A failing proof raises. With `quick`, old records only go."""
    missing, unused = stale(function)
    if unused:
        save({digest: entry for digest, entry in load().items() if digest not in unused})
    for request in () if quick else missing.values():
        record(request)


def record(request: Offering) -> None:
    require_provers()
    from nolibm._analysis.prove.proof import prove_trace

    print(f"{request.function}: proving {request}", flush=True)
    trace = trace_of(FUNCTIONS[request.function], request.fmt, request.ulp, request.ops, request.rounding)
    proof = prove_trace(trace, request.ulp, slow_path=False)
    kept = {name: value for name in _KEPT if (value := getattr(proof, name)) is not None}
    if request.rounding:
        kept["rounding"] = request.rounding
    save(load() | {proof.digest: kept | {"assumptions": proof.assumed}})
