"""Pinned hashes of every function's results, with which a machine confirms that it gets the same bits.

The reference interpreter makes the pins and the JIT confirms them, so neither vouches for itself.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nolibm import _catalog
from nolibm._arrays.kernels import compile_graph
from nolibm._backends.llvm.machine import host
from nolibm._errors import RequestError
from nolibm._files import write_atomically
from nolibm._formats import FLOAT64, FORMATS, Format
from nolibm._functions import FUNCTIONS
from nolibm._hashes.inputs import pinned_inputs
from nolibm._ir import Graph, OpSet
from nolibm._ir.interpreter import Array, interpret
from nolibm._ir.opset import TARGET_DEFAULTS

PINS = Path(__file__).with_name("pinned.json")

# The two named op sets, and the default of each target that `emit` has.
OP_SETS = (OpSet.MINIMAL, OpSet.STANDARD, *TARGET_DEFAULTS)
_TIERS = (0.5, 1, 3.5)


class Case(NamedTuple):
    function: str
    format: Format
    ulp: float
    ops: OpSet

    @property
    def row(self) -> str:
        return f"{self.function} {self.format} ulp={self.ulp:g}"

    def graph(self) -> Graph:
        return _catalog.graph(self.function, self.format, ulp=self.ulp, ops=self.ops)


class Outcome(NamedTuple):
    case: Case
    pinned: str
    found: str | None  # None where this processor cannot run the op set


def hash_results(fmt: Format, results: Iterable[Array]) -> str:
    """SHA-256 of the results' little-endian bit patterns, cut to 64 bits. Every NaN counts as the same one."""
    digest = hashlib.sha256()
    for result in results:
        bits = result.view(fmt.unsigned.dtype)
        is_nan = bits & (fmt.sign_bit - 1) >= fmt.overflow_bits + fmt.has_infinity
        digest.update(np.where(is_nan, fmt.nan_bits, bits).astype(f"<u{fmt.bits // 8}").tobytes())
    return digest.hexdigest()[:16]


def cases(functions: Iterable[str], formats: Sequence[Format] = tuple(FORMATS.values())) -> Iterator[Case]:
    for function in functions:
        for fmt in formats:
            op_sets = [ops for ops in OP_SETS if fmt is not FLOAT64 or "float64" in ops]
            yield from (Case(function, fmt, ulp, ops) for ulp in ((1,) if fmt.is_narrow else _TIERS) for ops in op_sets)


def read_pins() -> dict[str, dict[str, str]]:
    """By function, format and bound, and then by op set. A request that is refused has no pin."""
    pins: dict[str, dict[str, str]] = json.loads(PINS.read_text())
    return pins


def confirm(chosen: Iterable[Case]) -> Iterator[Outcome]:
    pins = read_pins()
    for case in chosen:
        if pinned := pins.get(case.row, {}).get(str(case.ops)):
            graph = case.graph()
            runnable = host().has_fma or all(node.op != "fma" for node in graph.nodes)
            yield Outcome(case, pinned, _hash(_bare(graph), case.format, compiled=True) if runnable else None)


def refresh(chosen: Iterable[Case]) -> int:
    """Rewrite these pins from the present recipes. Returns how many changed."""
    old = read_pins()
    new = {row: dict(hashes) for row, hashes in old.items() if row.split()[0] in FUNCTIONS}
    changed = 0
    for case in chosen:
        hashes, ops = new.setdefault(case.row, {}), str(case.ops)
        try:
            hashes[ops] = _hash(_bare(case.graph()), case.format, compiled=False)
        except RequestError:
            if case.ulp >= 1:  # only correct rounding is not offered everywhere
                raise
            hashes.pop(ops, None)
        changed += hashes.get(ops) != old.get(case.row, {}).get(ops)
    rows = (f"{json.dumps(row)}: {json.dumps(hashes, sort_keys=True)}" for row, hashes in sorted(new.items()) if hashes)
    write_atomically(PINS, ("{\n" + ",\n".join(rows) + "\n}\n").encode())
    return changed


def _bare(graph: Graph) -> Graph:
    """Without what it states, so that op sets and tiers that share a computation share a run."""
    return Graph(graph.function, graph.nodes, graph.outputs)


@cache
def _hash(graph: Graph, fmt: Format, *, compiled: bool) -> str:
    inputs = pinned_inputs(fmt, len(graph.input_types))
    results = compile_graph(graph)(*inputs) if compiled else interpret(graph, *inputs)
    return hash_results(fmt, results if isinstance(results, tuple) else [results])
