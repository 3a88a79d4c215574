"""Making a float32 evaluation round correctly to a narrow format on every input.

A few true values lie so near a midpoint of the narrow format that float32's own error carries them across. The
generator tries every input against MPFR. It first moves coefficients by a few ulps to remove such near misses, and
lists any that remain; those inputs take a rare path. Its findings are keyed by the digest of the untuned graph.
"""

from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

from nolibm._core.errors import RequestError
from nolibm._core.formats import BFLOAT16, FLOAT32, UINT32
from nolibm._core.ir import Graph, Tracer, Value, rare, where
from nolibm._math.constants import read
from nolibm._math.functions import Function, folder_of


def tuning_file(function: Function) -> Path:
    return folder_of(function) / "tuning" / f"{function.name}.json"


def make_correctly_rounded(function: Function, graph: Graph, *, for_processor: bool = False) -> Graph:
    if (tuning := read(tuning_file(function)).get(graph.digest)) is None:
        raise RequestError(f"{function.name}'s recipe has changed; run `python -m tools.refresh {function.name}`")
    tuned = apply_tuning(graph, tuning)
    return round_plainly(tuned) if for_processor and not tuning.get("needs_cast") else tuned


def round_plainly(graph: Graph) -> Graph:
    """Rounds to bfloat16 by one addition and a shift, which leaves out a cast's care for ties and NaN.

    The generator tries this on every input too, and sets `needs_cast` in the tuning if any result changes.
    """
    if graph.input_types[0] is not BFLOAT16:
        return graph
    tracer = Tracer()
    results = tracer.inline(graph, [tracer.input(BFLOAT16, 0)])
    patterns = ((Value(tracer, result.node.args[0]).bits + 0x7FFF) >> 16 for result in results)
    return tracer.finish(graph.function, [bits.cast(BFLOAT16.unsigned).bitcast(BFLOAT16) for bits in patterns])


def apply_tuning(graph: Graph, tuning: dict[str, Any]) -> Graph:
    """`nudges` lists (constant's node, ulps to add); `misses` lists (output, input, right result)."""
    nodes = list(graph.nodes)
    for i, ulps in tuning["nudges"]:
        nodes[i] = nodes[i]._replace(bits=nodes[i].bits + ulps)
    fmt, tracer = graph.input_types[0], Tracer()
    x = tracer.input(fmt, 0)
    results = list(tracer.inline(Graph(graph.function, tuple(nodes), graph.outputs), [x]))
    pattern = x.cast(FLOAT32).bitcast(UINT32)
    for k, result in enumerate(results):
        misses = [(FLOAT32.encode(float.fromhex(a)), float.fromhex(b)) for out, a, b in tuning["misses"] if out == k]
        if misses:
            unrounded = Value(tracer, result.node.args[0])
            hits = [(pattern == bits, right) for bits, right in misses]
            results[k] = rare(reduce(or_, (hit for hit, _ in hits)), unrounded, partial(_right_value, hits)).cast(fmt)
    return tracer.finish(graph.function, results)


def _right_value(hits: list[tuple[Value, float]]) -> Value:
    (first, value), *others = hits
    chosen = first.const(value, FLOAT32)
    for hit, right in others:
        chosen = where(hit, right, chosen)
    return chosen
