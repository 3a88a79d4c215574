"""The graphs that WGSL and GLSL run, and their arrays."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from emit.cases import assert_same_bits, blank_outputs, inputs, probes, routines
from selection import EVERYTHING, SLOW

import nolibm
from nolibm._codegen.routine import Routine
from nolibm._core.ir import parse_ops
from nolibm._core.legalize import missing_features
from nolibm._math.functions import FUNCTIONS

PLAIN = parse_ops("standard without fma, div, sqrt, float64, int64")
TOO_LONG = [("tgamma", "float64"), ("lgamma", "float64")]  # for lavapipe to compile in soft-float
EXAMPLES = Path(__file__).parents[2] / "examples"


def load_example(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        return runpy.run_path(str(EXAMPLES / name))


def plain_graphs(to, share):
    """Those that run on the device's own floats."""
    return [graph for _, graph in routines(to, share=share) if not missing_features(graph, PLAIN)]


def soft_graphs(to):
    """A driver inlines every call, so these take seconds each to compile. By default each language takes a few."""
    if EVERYTHING:
        requests = [(name, fmt) for fmt in ("float32", "float64") for name in FUNCTIONS]
        return [*probes(), *(nolibm.graph(*request) for request in requests if request not in TOO_LONG)]
    names = {"wgsl": ("on_int64", "narrow", "structured"), "glsl": ("on_int32", "nested", "carried")}[to]
    function = {"wgsl": ("exp2", "float64"), "glsl": ("exp2", "float32")}[to]
    more = [nolibm.graph(name, "float64") for name in ("sin", "asin")] if SLOW else []  # with div and sqrt
    return [*(graph for graph in probes() if graph.function in names), nolibm.graph(*function), *more]


def as_words(array):
    if array.itemsize >= 4:
        return array.view(np.uint32)
    return array.view(f"{'i' if array.dtype.kind == 'i' else 'u'}{array.itemsize}").astype(np.uint32)


def check_on_device(graph, dispatch, bindings):
    """`dispatch(graph, arrays)` returns what the arrays then hold. A probe has more than a shader can bind."""
    arity, results = len(graph.input_types), []
    for start in range(0, len(graph.outputs), bindings - arity):
        part = nolibm.Graph(graph.function, graph.nodes, graph.outputs[start : start + bindings - arity])
        outputs = blank_outputs(part)
        words = dispatch(part, list(map(as_words, [*inputs(graph), *outputs])))[arity:]
        results += [w.astype(f"u{min(y.itemsize, 4)}").view(y.dtype) for w, y in zip(words, outputs, strict=True)]
    assert_same_bits(Routine(f"{graph!r}", graph), results)
