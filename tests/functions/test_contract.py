"""What every function promises, measured afresh against MPFR. The accuracy records hold the long sweeps."""

import itertools

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.check.samples import Space, landmarks, random_batch
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS, NARROW_FORMATS
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS

MAIN = [OpSet.STANDARD, OpSet.MINIMAL]
POOREST = OpSet.MINIMAL.without("float64", "int64")
NINE = {"and", "or", "add", "mul", "idiv", "neg", "cmpne", "cmplt", "where"}


@pytest.fixture(scope="module", params=FUNCTIONS)
def function(request):
    """Its tests then run together, while its kernels are still cached."""
    return request.param


def distinct_graphs(function, fmt, tiers, op_sets):
    """Arb judges the functions with a bound of their own, slowly. Their records hold the other op sets."""
    requests = [(None, OpSet.STANDARD)] if FUNCTIONS[function].bound else itertools.product(tiers, op_sets)
    graphs = [nolibm.graph(function, fmt, ulp=ulp, ops=ops) for ulp, ops in requests]
    return {graph.digest: graph for graph in graphs}.values()


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.thinned
def test_bounds_special_values_range_and_exact_cases(function, fmt):
    """The checker adds each binade's ends, subnormals, the edges of overflow and the worst reductions to the sample."""
    for graph in distinct_graphs(function, fmt, (1, 3.5), MAIN if fmt is FLOAT64 else [*MAIN, POOREST]):
        report = nolibm.check(graph, samples=200 if FUNCTIONS[function].bound else 5000, seed=1, threads=1)
        assert report.passed, report


@pytest.mark.parametrize("fmt", NARROW_FORMATS, ids=str)
@pytest.mark.thinned
def test_narrow_formats_round_correctly(function, fmt):
    """On every input, except that more than 2**16 are sampled. The two smaller op sets take turns."""
    record, every = FUNCTIONS[function], np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype).view(fmt.dtype)
    if record.arity == 1:
        arrays = [every]
    elif fmt.bits == 8 and not record.integers and record.arity == 2 and not record.bound:
        arrays = [grid.ravel() for grid in np.meshgrid(every, every)]
    else:
        space = Space.of(REFERENCES[function][0], fmt)
        arrays = random_batch(space, landmarks(space, []), 200 if record.bound else 1 << 15, np.random.default_rng(0))
    smaller = (OpSet.MINIMAL, POOREST)[(len(function) + list(NARROW_FORMATS).index(fmt)) % 2]
    for graph in distinct_graphs(function, fmt, (1,), [OpSet.STANDARD, smaller]):
        report = nolibm.check(graph, inputs=tuple(arrays), threads=1)
        assert report.passed and report.correctly_rounded == 1, report


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.thinned
def test_zeros_infinities_and_nan(function, fmt):
    special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan], fmt.dtype)
    axes = [np.int32([0, -5000, 5000]) if x.type else special for x in FUNCTIONS[function].inputs]
    arrays = [grid.ravel() for grid in np.meshgrid(*axes)]
    for ops in MAIN[:1] if FUNCTIONS[function].bound else MAIN:
        assert_same_bits(getattr(nolibm, function)(*arrays, ops=ops), correctly_rounded(function, fmt, *arrays))


def test_graphs_keep_to_their_op_set(function):
    for fmt in [FLOAT32, FLOAT64] if FUNCTIONS[function].bound else FORMATS.values():
        nodes = list(nolibm.graph(function, fmt, ops=OpSet.MINIMAL if fmt is FLOAT64 else POOREST).every_node())
        assert {node.op for node in nodes} <= NINE | {"input", "const", "cast", "bitcast", "call", "loop"}
        assert fmt is FLOAT64 or max(node.type.bits for node in nodes) <= 32


@pytest.mark.parametrize("ulp", [0.5, 1, 3.5])
@pytest.mark.parametrize("ops", MAIN, ids=str)
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_powers_of_two_are_exact(fmt, ops, ulp):
    k = np.arange(fmt.emin - fmt.mantissa_bits, fmt.emax + 1)
    exponents, powers = k.astype(fmt.dtype), np.ldexp(fmt.dtype.type(1), k)
    assert_same_bits(nolibm.exp2(exponents, ulp=ulp, ops=ops), powers)
    assert_same_bits(nolibm.log2(powers, ulp=ulp, ops=ops), exponents)


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_the_symmetry_of_the_record_holds_to_the_bit(function, fmt):
    record, call = FUNCTIONS[function], getattr(nolibm, function)
    x, *others = (mixed(type.dtype, seed=k) for k, type in enumerate(record.types(fmt)[0]))
    for ops in MAIN if any(output.symmetry for output in record.outputs) else ():
        plus, minus = (np.reshape(call(each, *others, ops=ops), (len(record.outputs), -1)) for each in (x, -x))
        for output, y, mirrored in zip(record.outputs, plus, minus, strict=True):
            if output.symmetry:
                assert_same_bits(mirrored, -y if output.symmetry == "odd" else y)
