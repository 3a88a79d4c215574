"""A domain removes operations, and changes no bit inside it."""

import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._analysis.check.samples import Space, from_ranks
from nolibm._core.formats import BOOL, FLOAT16, FLOAT32, FLOAT64, INT32, INT64, UINT16, UINT32, parse_format
from nolibm._core.ir import Graph, Node, maximum, minimum, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.structure import call, loop
from nolibm._math.catalog.domain import ends_in, restrict
from nolibm._math.catalog.intervals import Span, analyse, ranks
from nolibm._math.functions import FUNCTIONS

DOMAINS = [(-1, 1), (0.25, 100), (-80, -1e-3), (0, math.inf), (-1e30, 1e6)]


def inside(fmt, domain, count, seed):
    """Both ends, floats of every size between them, and evenly spread ones."""
    rng, space = np.random.default_rng(seed), Space(fmt, 1, ends_in(fmt, domain))
    low, high = np.clip(space.domain, -1e3, 1e3)
    ranked = np.concatenate([space.span, rng.integers(*space.span, count, endpoint=True)])
    x = np.concatenate([from_ranks(fmt, ranked), rng.uniform(low, high, count).astype(fmt.dtype)])
    return rng.permutation(x)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.thinned(each_function=False)
def test_no_bit_changes_inside(name):
    variants = [
        ("float32", 1, "standard"),
        ("float64", 3.5, "standard"),
        ("float32", 3.5, "minimal"),
        ("f16", 1, "standard"),
    ]
    for k, domain in enumerate(DOMAINS):
        fmt, ulp, ops = variants[(k + len(name)) % len(variants)]
        if FUNCTIONS[name].bound:
            fmt, ulp, ops = "float64", None, "standard"
        whole, part = (nolibm.graph(name, fmt, ulp=ulp, ops=ops, domain=d) for d in (None, domain))
        x = [inside(parse_format(fmt), domain, 1000, seed) for seed in range(FUNCTIONS[name].arity)]
        x = [np.arange(len(each)) - 1000 if k in FUNCTIONS[name].integers else each for k, each in enumerate(x)]
        assert_same_bits(interpret(part, *x), interpret(whole, *x))
        assert part.operations <= whole.operations
        assert part.accuracy.domain == domain


@pytest.mark.parametrize(
    ("name", "domain"), [("sin", (-100, 100)), ("exp2", (-100, 100)), ("exp", (-10, 0)), ("log2", (1e-30, 1e30))]
)
@pytest.mark.parametrize("fmt", ["float32", "float64"])
@pytest.mark.parametrize("bound", [{}, {"ulp": 3.5}, {"rtol": 1e-4}], ids=str)
def test_rare_paths_go(name, domain, fmt, bound):
    assert any(node.rare for node in nolibm.graph(name, fmt, **bound).nodes)
    assert not any(node.rare for node in nolibm.graph(name, fmt, domain=domain, **bound).nodes)


def test_a_reduction_that_cannot_move_the_argument_goes():
    graph = nolibm.graph("sin", "float32", atol=1e-3, domain=(-1.5, 1.5))
    assert {node.op for node in graph.nodes} == {"input", "const", "mul", "fma"}


@pytest.mark.parametrize("name", ["sin", "log2", "exp", "erf", "atan"])
def test_any_input_is_safe_outside(name):
    x = np.random.default_rng(0).integers(0, 1 << 32, 4096, dtype=np.uint32).view(np.float32)
    assert getattr(nolibm, name)(x, domain=(0.5, 3)).shape == x.shape


def test_the_clamp_before_a_conversion_stays():
    graph = trace("whole", lambda x: minimum(maximum(x, -9), 9).cast(INT32).cast(FLOAT32), [FLOAT32])
    assert restrict(graph, FLOAT32, (0, 1)).nodes == graph.nodes


def test_rounded_ends_and_both_zeros_are_inside():
    assert ends_in(FLOAT32, (0, 0.1)) == (0, float(np.float32(0.1)))
    assert math.copysign(1, ends_in(FLOAT32, (0, 1))[0]) == -1
    assert nolibm.log2(np.float32(-0.0), domain=(0, 1)) == -math.inf


def test_a_single_point_gives_a_constant():
    assert nolibm.exp2(np.full(19, 3, np.float32), domain=(3, 3)).tolist() == [8] * 19


FLOAT_OPS = {
    "add": 2,
    "sub": 2,
    "mul": 2,
    "div": 2,
    "fma": 3,
    "min": 2,
    "max": 2,
    "abs": 1,
    "neg": 1,
    "sqrt": 1,
    "rint": 1,
}
INTEGER_OPS = {"add": 2, "sub": 2, "mul": 2, "and": 2, "or": 2, "xor": 2, "min": 2, "max": 2, "neg": 1}
SIGNATURES = [
    *((op, t, [t] * n) for op, n in FLOAT_OPS.items() for t in (FLOAT32, FLOAT64)),
    *((op, t, [t] * n) for op, n in INTEGER_OPS.items() for t in (INT32, UINT32)),
    *((op, BOOL, [t, t]) for op in ("cmplt", "cmple", "cmpeq", "cmpne") for t in (FLOAT32, INT32)),
    *(("bitcast", a, [b]) for a in (FLOAT32, INT32, UINT32) for b in (FLOAT32, INT32, UINT32) if a is not b),
    *(("cast", a, [b]) for a, b in [(FLOAT16, FLOAT32), (FLOAT64, FLOAT32), (FLOAT32, INT32), (UINT16, INT32)]),
    ("cast", INT64, [UINT32]),
    ("lookup", FLOAT32, [INT32]),
    ("where", FLOAT32, [BOOL, FLOAT32, FLOAT32]),
]


@pytest.mark.parametrize(("op", "result", "types"), SIGNATURES, ids=str)
@settings(max_examples=2, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32))
def test_a_span_holds_every_result(op, result, types, seed):
    """Each box is two of four nearby or special patterns; the operands are all four that lie in it."""
    rng, boxes, tries = np.random.default_rng(seed), 400, 16
    spans, operands = [], []
    for type in types:
        top = 1 << type.bits
        marks = [
            0,
            top // 2,
            top // 4,
            *([type.overflow_bits, type.overflow_bits + top // 2] if type.kind == "float" else []),
        ]
        near = rng.choice(np.array(marks, object), (boxes, 4)) + rng.integers(-2, 3, (boxes, 4)).astype(object)
        anywhere = rng.integers(0, top, (boxes, 4), dtype=np.uint64).astype(object)
        bits = np.where(rng.random((boxes, 4)) < 0.6, near, anywhere) % top
        bits = np.take_along_axis(bits, np.argsort(ranks(bits, type)), axis=1)
        first, last = np.sort(rng.integers(0, 4, (2, boxes)), axis=0)
        rows = np.arange(boxes)
        spans.append(Span(type, ranks(bits[rows, first], type), ranks(bits[rows, last], type)))
        picked = bits[rows, rng.integers(first, last + 1, (tries, boxes))]
        operands.append(picked.astype(f"u{type.dtype.itemsize}").view(type.dtype))
    table = tuple(map(FLOAT32.encode, (1, -2, 3, 0.5))) if op == "lookup" else ()
    inputs = [Node("input", type, position=k) for k, type in enumerate(types)]
    graph = Graph(op, (*inputs, Node(op, result, tuple(range(len(types))), table=table)), (len(types),))
    span, (values,) = analyse(graph, spans)[-1], interpret(graph, *operands)
    found = ranks(values.view(f"u{result.dtype.itemsize}").astype(object), result)
    assert ((span.low <= found) & (found <= span.high)).all()
    assert span.is_single.any()


def test_a_domain_sees_through_calls_and_loops():
    clamp = trace("clamp", lambda x: minimum(8.0, x), [FLOAT32])

    def body(x):
        return loop(3, lambda y: (y > 4, y + y), call(clamp, x))

    whole = trace("doubled", body, [FLOAT32])
    part, x = restrict(whole, FLOAT32, (0.25, 7)), inside(FLOAT32, (0.25, 7), 200, 0)
    assert not part.bodies and "min" not in {node.op for node in part.nodes}
    assert_same_bits(interpret(part, x), interpret(whole, x))
    with pytest.raises(ValueError, match="calls and loops in doubled; flatten it first"):
        analyse(whole, [Span(FLOAT32, np.array([0], object), np.array([1], object))])
