"""Proving the graphs whose proofs are missing from the record."""

from nolibm._analysis.check import proofs
from nolibm._analysis.check.offerings import Offering
from nolibm._analysis.prove import require_provers
from nolibm._math.functions import FUNCTIONS

_KEPT = ("function", "format", "ulp", "ops", "proved_ulp", "margin_used", "slow_path_error")


def stale(function: str) -> tuple[dict[str, Offering], list[str]]:
    """Returns what lacks a proof, by digest, and the records that no graph has any more."""
    records = proofs.load()
    wanted = {graph.digest: request for request in proofs.wanted(function) if (graph := request.graph()) is not None}
    unused = [digest for digest, entry in records.items() if entry["function"] == function and digest not in wanted]
    return {digest: request for digest, request in wanted.items() if digest not in records}, unused


def refresh(function: str, *, quick: bool = False) -> None:
    """A failing proof raises. With `quick`, old records only go."""
    missing, unused = stale(function)
    if unused:
        proofs.save({digest: entry for digest, entry in proofs.load().items() if digest not in unused})
    for request in () if quick else missing.values():
        record(request)


def record(request: Offering) -> None:
    require_provers()
    from nolibm._analysis.prove.proof import prove

    print(f"{request.function}: proving {request}", flush=True)
    proof = prove(FUNCTIONS[request.function], request.fmt, request.ulp, request.ops)
    kept = {name: value for name in _KEPT if (value := getattr(proof, name)) is not None}
    proofs.save(proofs.load() | {proof.digest: kept | {"assumptions": proof.assumed}})
