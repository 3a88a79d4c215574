"""Finding the graphs that give every subnormal argument back, or give it the result of zero."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from nolibm._codegen.llvm.subnormals import KNOWN
from nolibm._core.files import write_atomically
from nolibm._core.formats import BFLOAT16, FLOAT32, FLOAT64, Array, Format, parse_format
from nolibm._core.ir import Graph
from nolibm._core.ir.interpreter import interpret
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.kernels import compile_graph
from tools.speed.targets import INEXACT
from tools.tuning.kernels import Kernel

_ALL = 1 << 23  # as many as float32 has of each sign
_FEW = 1 << 6


def subnormals() -> None:
    """Store what each graph gives on subnormals: on all of them, or in float64 on 2**24."""
    found = {graph.digest: result for graph in graphs() if (result := on_subnormals(graph))}
    write_atomically(KNOWN, json.dumps(found, indent=0, sort_keys=True).encode() + b"\n")
    print(f"{len(found)} graphs need not compute on subnormals")


def graphs() -> Iterator[Graph]:
    names = (name for name in INEXACT if FUNCTIONS[name].arity == 1)
    requests = [(BFLOAT16, 1.0), *product((FLOAT32, FLOAT64), (0.5, 1.0, 3.5))]
    for name, (fmt, ulp) in product(names, requests):
        if ulp >= 1 or not FUNCTIONS[name].special:
            yield from {g.digest: g for g in Kernel(name, fmt, ulp).by_kind.values() if len(g.outputs) == 1}.values()


def on_subnormals(graph: Graph, count: int = _ALL) -> str | None:
    """Returns "x", or "f(0)", if the graph gives just that on every subnormal tried."""
    fmt = parse_format(graph.input_types[0])
    unsigned, few = fmt.unsigned.dtype, arguments(fmt, _FEW)
    (y,), (at_zero,) = interpret(graph, few), interpret(graph, np.zeros(1, fmt.dtype))
    for name, expected in (("x", lambda x: x), ("f(0)", lambda x: at_zero)):
        if (y.view(unsigned) == expected(few).view(unsigned)).all():
            if count <= _FEW:
                return name
            x = arguments(fmt, count)
            y, _ = compile_graph(replace(graph, outputs=graph.outputs * 2))(x)  # a digest that has no shortcut
            return name if (y.view(unsigned) == expected(x).view(unsigned)).all() else None
    return None


def arguments(fmt: Format, count: int) -> Array:
    """Returns subnormals of both signs: all, or else the least, the greatest, and some of every size."""
    end, rng = 1 << fmt.mantissa_bits, np.random.default_rng(0)
    bits = np.arange(1, min(count, end))
    if count < end:
        between = rng.integers(end // 2, end, count // 2) >> rng.integers(0, fmt.mantissa_bits, count // 2)
        bits = np.r_[bits[: count // 4], end - bits[: count // 4], between]
    sizes = bits.astype(fmt.unsigned.dtype)
    return np.concatenate([sizes, sizes | fmt.sign_bit]).view(fmt.dtype)
