"""The first stages of correct rounding that suit one kind of processor. They may change the time, and no bit."""

import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm
from nolibm._analysis.bench.arguments import draw
from nolibm._analysis.bench.cases import Case
from nolibm._analysis.check import request
from nolibm._analysis.check.offerings import Offering, processor_offerings
from nolibm._analysis.hashes.inputs import pinned_inputs
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from nolibm._core.ir import Accuracy, Graph, OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._math import catalog
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.elementwise import CatalogFunction
from nolibm._runtime.kernels import Kernel
from tools import evidence
from tools.refresh import proofs, records
from tools.refresh.narrow import needs_cast

ON_AVX512 = OpSet.STANDARD._on("avx512")


def wide_offerings(*names):
    return [offering for name in names for offering in processor_offerings(name) if not offering.fmt.is_narrow]


def share_failing(graph, *inputs):
    doubt = graph.nodes[graph.outputs[0]].args[0]
    return interpret(Graph("doubt", graph.nodes[: doubt + 1], (doubt,)), *inputs)[0].mean()


@pytest.mark.thinned(each_function=False)
@pytest.mark.parametrize("offering", wide_offerings(*FUNCTIONS), ids=lambda o: f"{o.function} {o}")
def test_a_stage_settles_most_inputs_with_the_portable_bits(offering):
    function, fmt = offering.function, offering.fmt
    graph, portable = offering.graph(), offering._replace(ops=OpSet.STANDARD).graph()
    typical = draw(function, fmt, "ordinary", 4000)
    inputs = [np.r_[pair] for pair in zip(typical, pinned_inputs(fmt, len(typical), 2048), strict=True)]
    assert graph.digest != portable.digest
    assert_same_bits(interpret(graph, *inputs)[0], interpret(portable, *inputs)[0])
    assert share_failing(graph, *typical) < 0.03


@pytest.mark.parametrize(
    "offering", [o for o in wide_offerings("expm1", "tanh") if not o.rounding], ids=lambda o: f"{o.function} {o}"
)
def test_a_stage_settles_small_arguments(offering):
    for reach in (0.02, 0.05):
        assert share_failing(offering.graph(), np.linspace(-reach, reach, 4000, dtype=offering.fmt.dtype)) < 0.02


@pytest.mark.thinned(each_function=False)
@pytest.mark.parametrize(
    "offering",
    [offering for name in FUNCTIONS for offering in processor_offerings(name) if offering.fmt.is_narrow],
    ids=lambda o: f"{o.function} {o}",
)
def test_a_narrow_format_has_the_portable_bits_on_every_input(offering):
    x = np.arange(1 << 16, dtype=np.uint16).view(offering.fmt.dtype)
    assert_same_bits(interpret(offering.graph(), x), interpret(offering._replace(ops=OpSet.STANDARD).graph(), x))


def test_a_tie_that_goes_up_keeps_the_cast_to_bfloat16():
    x = np.arange(1 << 16, dtype=np.uint16).view(BFLOAT16.dtype)
    for factor, has_ties in ((2.0, False), (1.5, True)):
        graph = trace("times", lambda x, k=factor: (x.cast(FLOAT32) * k).cast(BFLOAT16), [BFLOAT16], OpSet.STANDARD)
        assert needs_cast(graph, {"nudges": [], "misses": []}, x, interpret(graph, x)) is has_ties


@pytest.mark.parametrize(
    ("function", "fmt", "accuracy", "ops", "processor"),
    [
        ("exp", FLOAT32, Accuracy(1.0), OpSet.STANDARD, "avx512"),
        ("exp", FLOAT32, Accuracy(0.5, rounding="up"), OpSet.MINIMAL, "avx512"),
        ("exp", FLOAT32, Accuracy(0.5), OpSet.MINIMAL, "avx512"),
        ("exp", FLOAT32, Accuracy(0.5), OpSet.STANDARD.without("fma"), "avx512"),
        ("exp", FLOAT32, Accuracy(0.5), OpSet.STANDARD, ""),
        ("exp", FLOAT16, Accuracy(0.5, domain=(0.0, 1.0), rounding="up"), OpSet.STANDARD, "avx512"),
        ("exp", FLOAT16, Accuracy(None, rtol=0.01), OpSet.STANDARD, "avx512"),
        ("exp", FLOAT16, Accuracy(1.0, domain=(0.0, 1.0)), OpSet.STANDARD, "avx512"),
        ("pow", BFLOAT16, Accuracy(1.0), OpSet.STANDARD, "avx512"),
        ("digamma", BFLOAT16, Accuracy(1.0), OpSet.STANDARD, "avx512"),
        ("exp", FLOAT64, Accuracy(0.5), OpSet.STANDARD, "avx2"),
        ("floor", FLOAT32, Accuracy(0.5), OpSet.STANDARD, "avx512"),
    ],
)
def test_other_requests_keep_the_portable_graph(function, fmt, accuracy, ops, processor):
    assert catalog.suited(FUNCTIONS[function], fmt, accuracy, ops, processor) is ops


@pytest.mark.skipif(not host().kind, reason="this processor has no first stages of its own")
@pytest.mark.parametrize(
    ("fmt", "ulp", "rounding"),
    [(FLOAT32, 0.5, None), (FLOAT16, 1.0, None), (BFLOAT16, 1.0, None), (FLOAT32, 0.5, "down")],
    ids=str,
)
def test_calls_and_their_measurements_take_the_processors_graph_and_a_saved_graph_does_not(
    monkeypatch, fmt, ulp, rounding
):
    accuracy, ops = Accuracy(ulp, rounding=rounding), OpSet.STANDARD._on(host().kind)
    monkeypatch.setattr(Kernel, "of_request", lambda request, build: build())
    monkeypatch.setattr(request, "from_graph", lambda graph, *_: graph)
    compiled, _ = CatalogFunction("exp", accuracy).compile((fmt,), OpSet.STANDARD)
    assert compiled.digest == Offering("exp", fmt, 0.5, ops, rounding=rounding).graph().digest
    assert compiled.digest == request.subject_for(None, "exp", fmt, accuracy, OpSet.STANDARD, []).digest
    assert compiled.digest == Case("exp", fmt.name, ulp, rounding=rounding).graph().digest
    assert compiled.digest != nolibm.graph("exp", fmt, ulp=ulp, rounding=rounding).digest


@pytest.mark.parametrize("rounding", [None, "up"])
def test_a_stage_needs_a_sweep_or_a_proof_of_its_own(rounding):
    single, double = (Offering("exp2", fmt, 0.5, ON_AVX512, rounding=rounding) for fmt in (FLOAT32, FLOAT64))
    assert double in proofs.wanted("exp2")
    known = evidence.load("exp2")
    del known.graphs[single.graph().digest]
    assert list(records.stale("exp2", {single: single.graph()}, known).values()) == [(single, records.EXHAUSTIVE)]
