"""The record of what `nolibm prove` showed, by the digest of each graph. Reading it needs no prover."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering
from nolibm._core.files import write_atomically
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS

PATH = Path(__file__).with_name("proofs.json")
WITH_SLOW_PATH = [name for name, function in FUNCTIONS.items() if "slow path" in function.proofs]

ASSUMPTIONS = {
    "IEEE 754": "the back end and the processor give each operation its standard result, rounding to nearest",
    "classical theorems": "rounding is odd and monotonic; Sterbenz's lemma, Fast2Sum, 2Sum and the exact product",
    "the prover": "Arb, z3, Gappa and nolibm's own walk of the graph are right; the walk is tested, not verified",
    "the last rounding": "the slow path's words are rounded once, and results beyond its range are right (tested)",
    "hard cases": "no true value is nearer to a midpoint than the slow path's error (searched, or a matter of chance)",
    "the slow path": "the inputs that leave the fast path are rounded rightly (tested on samples and hard cases)",
}


def wanted(function: str) -> Iterator[Offering]:
    """Yields the offerings that have a proof on record."""
    for ops in MAIN_OP_SETS:
        if str(ops) in FUNCTIONS[function].proofs:
            yield Offering(function, FLOAT64, 1.0, ops)
    rounded = Offering(function, FLOAT64, 0.5, OpSet.STANDARD)
    if FUNCTIONS[function].formula and rounded.graph() is not None:
        yield rounded


def load() -> dict[str, dict[str, Any]]:
    records: dict[str, dict[str, Any]] = json.loads(PATH.read_text(encoding="utf-8"))
    return records


def save(records: dict[str, dict[str, Any]]) -> None:
    order = sorted(records, key=lambda digest: [records[digest][name] for name in ("function", "ulp", "ops")])
    lines = (f"{json.dumps(digest)}:{json.dumps(records[digest], separators=(',', ':'))}" for digest in order)
    write_atomically(PATH, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
