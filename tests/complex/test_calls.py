"""Calls on arrays, whose parts lie in turn."""

import pickle

import numpy as np
import pytest
from complex.points import assert_same, hard, interpreted, ordinary, parts
from hypothesis import given
from hypothesis import strategies as st
from selection import slow

import nolibm
from nolibm._analysis import hashes
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import COMPLEX_TYPES
from nolibm._math.functions import COMPLEX
from nolibm._runtime.kernels import compile_graph


@slow
@pytest.mark.parametrize("name", [name for name in COMPLEX if name not in nolibm._math.functions.FUNCTIONS])
def test_the_pins_of_the_functions_that_are_only_complex_hold(name):
    outcomes = list(hashes.confirm(hashes.cases([name], COMPLEX_TYPES.values())))
    assert len(outcomes) >= 2
    assert [outcome for outcome in outcomes if outcome.found != outcome.pinned] == []


@pytest.mark.parametrize(("name", "dtype"), [("sqrt", "c8"), ("divide", "c16"), ("absolute", "c16"), ("cis", "c8")])
def test_a_call_has_the_interpreters_bits_however_many_lanes_are_rare(name, dtype):
    rare = hard(name, dtype)
    sparse = [
        (ordinary(dtype, 40 * len(x), seed=k) if x.dtype.kind == "c" else np.ones(40 * len(x), x.dtype))
        for k, x in enumerate(rare)
    ]
    for many, few in zip(sparse, rare, strict=True):
        many[::40] = few
    for operands in (rare, sparse):
        assert_same(getattr(nolibm, name)(*operands), interpreted(nolibm.graph(name, np.dtype(dtype)))(*operands))


@slow
@pytest.mark.skipif(host().arch != "x86_64", reason="the instruction sets are x86's")
@pytest.mark.parametrize("isa", ["avx2", "sse2"])
def test_the_vector_width_changes_no_bit(isa):
    for name, dtype in (("log", "complex64"), ("divide", "complex128")):
        graph, operands = nolibm.graph(name, dtype), hard(name, dtype)
        assert_same(compile_graph(graph, host().capped(isa))(*operands), interpreted(graph)(*operands))


@given(st.integers(0, 300), st.sampled_from([1, 2, -1, -3]), st.integers(0, 7), st.booleans())
def test_the_layout_changes_no_bit(count, step, offset, in_place):
    z, w = ordinary(complex, 300)[:count], 0.5 - 3j
    expected = nolibm.divide(z, np.full(count, w))
    view = np.zeros(16 * 900 + 8, np.uint8)[offset : offset + 16 * 900].view(complex)[::step][:count]
    view[...] = z
    assert_same(nolibm.divide(view, w, view if in_place else None), expected)


def test_threads_and_streaming_stores_change_no_bit():
    z = ordinary("c8", 1000)
    assert_same(nolibm.sqrt(np.tile(z, 2200)[1:], threads=3), np.tile(nolibm.sqrt(z), 2200)[1:])


@pytest.mark.parametrize("other", ["f2", "f4", "f8", "i1", "i2", "i4", "u8", "?", "c8", "c16", 2, 2.5, 2j])
def test_types_promote_as_in_numpy(other):
    other = np.ones(2, other) if isinstance(other, str) else other
    for z in (np.ones(2, "c8"), np.ones(2, "c16"), 1j):
        assert_same(nolibm.multiply(z, other), np.multiply(z, other))


def test_real_operands_give_real_results():
    x = np.float32([-2, -0.0, 3, np.nan])
    assert_same(nolibm.absolute(x), abs(x))
    assert_same(nolibm.angle(x), np.angle(x))
    assert_same(nolibm.divide(x, 3), x / 3)
    assert_same(nolibm.cis(x).imag, nolibm.sin(x))
    assert_same(nolibm.sqrt([-4, 9], dtype="complex64"), np.complex64([2j, 3]))


def test_out_and_where():
    z, out = ordinary("c8", 6), np.zeros(6, complex)
    nolibm.sqrt(z, out, where=z.real > 0)
    assert_same(out, np.where(z.real > 0, nolibm.sqrt(z), 0).astype(complex))
    for wrong in (np.zeros(6), np.zeros(6, "c8")):
        with pytest.raises(TypeError, match="cannot hold sqrt's complex128 result; use complex128"):
            nolibm.sqrt(z.astype(complex), wrong)
        assert not wrong.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nolibm.erf(1j), "erf takes real numbers, not complex"),
        (lambda: nolibm.cis(np.ones(2, "c8")), "cis takes real numbers"),
        (lambda: nolibm.exp(1j, dtype="float64"), "would drop the imaginary part"),
        (lambda: nolibm.graph("exp", "float64")(1j), "cannot hold a Python complex"),
        (lambda: nolibm.graph("exp", "complex64")(np.ones(2, complex)), "cannot hold complex128"),
    ],
)
def test_no_imaginary_part_is_lost(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_a_graph_takes_numbers_or_their_parts_and_keeps_that_when_saved():
    z, graph = ordinary("c8", 50), nolibm.graph("sqrt", "complex64")
    for copy in (nolibm.Graph.from_json(graph.to_json()), pickle.loads(pickle.dumps(graph))):
        assert copy == graph
        assert_same(copy(z), nolibm.sqrt(z))
    assert_same(np.array(graph(z.real, z.imag)), np.array(parts(nolibm.sqrt(z))))
    with pytest.raises(ValueError, match="complex inputs must be pairs"):
        nolibm.Graph.from_json(graph.to_json().replace('"inputs": [0]', '"inputs": [1]'))
