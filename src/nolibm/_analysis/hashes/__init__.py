"""Pinned hashes of every function's results, with which a machine confirms that it gets the same bits.

The reference interpreter makes the pins and the JIT confirms them, so neither vouches for itself.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nolibm._analysis.check.offerings import Offering, complex_offerings, offerings
from nolibm._analysis.hashes.inputs import pinned_exponents, pinned_inputs
from nolibm._core.files import write_atomically
from nolibm._core.formats import FORMATS, Array, Complex, Format
from nolibm._core.ir import Graph, OpSet
from nolibm._core.ir.interpreter import interpret
from nolibm._math.functions import COMPLEX, FUNCTIONS
from nolibm._runtime.kernels import compile_graph

PINS = Path(__file__).with_name("pinned.json")


class Confirmation(NamedTuple):
    case: Offering
    pinned: str
    found: str


def row_of(case: Offering) -> str:
    return f"{case.function} {case.type} ulp={case.ulp:g}"


def hash_results(fmt: Format, results: Iterable[Array]) -> str:
    """Returns the SHA-256 of the results' little-endian bit patterns, cut to 64 bits.

    Every NaN counts as the same one.
    """
    digest = hashlib.sha256()
    for result in results:
        if result.dtype != fmt.dtype:
            digest.update(result.astype("<i4").tobytes())
            continue
        bits = result.view(fmt.unsigned.dtype)
        is_nan = bits & (fmt.sign_bit - 1) >= fmt.overflow_bits + fmt.has_infinity
        digest.update(np.where(is_nan, fmt.nan_bits, bits).astype(f"<u{fmt.bits // 8}").tobytes())
    return digest.hexdigest()[:16]


def cases(functions: Iterable[str], formats: Collection[Format | Complex] = FORMATS.values()) -> Iterator[Offering]:
    """Yields the offerings that are pinned. A complex function's graphs are long, so only `standard` has pins."""
    real, others = [f for f in formats if isinstance(f, Format)], [f for f in formats if isinstance(f, Complex)]
    for function in functions:
        for case in offerings(function, real) if function in FUNCTIONS else ():
            if case.is_default and (case.ulp == 1 or not case.fmt.is_narrow):
                yield case
        if function in COMPLEX:
            yield from (case for case in complex_offerings(function, others) if case.ops == OpSet.STANDARD)


def read_pins() -> dict[str, dict[str, str]]:
    """Returns the pins by function, format and bound, and then by op set. A request that is refused has no pin."""
    pins: dict[str, dict[str, str]] = json.loads(PINS.read_text())
    return pins


def confirm(chosen: Iterable[Offering]) -> Iterator[Confirmation]:
    pins = read_pins()
    for case in chosen:
        if (pinned := pins.get(row_of(case), {}).get(str(case.ops))) and (graph := case.graph()) is not None:
            yield Confirmation(case, pinned, _hash(_bare(graph), case.fmt, compiled=True))


def refresh_pins(chosen: Iterable[Offering]) -> int:
    """Rewrite these pins from the present recipes. Returns how many changed."""
    new = {row: hashes for row, hashes in read_pins().items() if row.split()[0] in (*FUNCTIONS, *COMPLEX)}
    changed = 0
    for case in chosen:
        hashes, ops, graph = new.setdefault(row_of(case), {}), str(case.ops), case.graph()
        old = hashes.pop(ops, None)
        if graph is not None:
            hashes[ops] = _hash(_bare(graph), case.fmt, compiled=False)
        changed += hashes.get(ops) != old
    rows = (f"{json.dumps(row)}: {json.dumps(hashes, sort_keys=True)}" for row, hashes in sorted(new.items()) if hashes)
    write_atomically(PINS, ("{\n" + ",\n".join(rows) + "\n}\n").encode())
    return changed


def _bare(graph: Graph) -> Graph:
    """Returns the graph without its stated op set and accuracy, so that op sets and tiers that share a computation
    share a run.
    """
    return Graph(graph.function, graph.nodes, graph.outputs)


@cache
def _hash(graph: Graph, fmt: Format, *, compiled: bool) -> str:
    inputs = pinned_inputs(fmt, sum(type is fmt for type in graph.input_types))
    inputs += [pinned_exponents(fmt, len(inputs[0])) for type in graph.input_types if type is not fmt]
    results = compile_graph(graph)(*inputs) if compiled else interpret(graph, *inputs)
    return hash_results(fmt, results if isinstance(results, tuple) else [results])
