"""The spellings of fma, div and sqrt, against the processor's instructions.

NOLIBM_TEST_SLOW=all tries 10**8 operands.
"""

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from selection import EVERYTHING

import nolibm
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.operations import OPERATIONS
from nolibm._core.ir.tracer import apply
from nolibm._math.emulation import legalize, subroutine
from nolibm._runtime.kernels import compile_graph

SIZE = 1 << 15
ROUNDS = 512 if EVERYTHING else 1  # of seven kinds of operand


def sparse(random, fmt, low, high):
    """Floats whose mantissas are a few runs of ones, so that sums and products often lie on or beside a tie."""
    mantissa = np.zeros(SIZE, np.uint64)
    for _ in range(4):
        mantissa ^= ((np.uint64(1) << random.integers(0, fmt.precision, SIZE, np.uint64)) - 1) * (
            random.random(SIZE) < 0.6
        )
    size = 1 + mantissa * 2.0**-fmt.mantissa_bits
    return np.ldexp(size * random.choice([-1, 1], SIZE), random.integers(low, high + 1, SIZE)).astype(fmt.dtype)


def operands(fmt, seed):
    """Triples for fma. div and sqrt take the first of them."""
    random, p, lowest = np.random.default_rng(seed), fmt.precision, fmt.emin - fmt.precision
    yield [mixed(fmt.dtype, SIZE, 3 * seed + k) for k in range(3)]
    edges = np.array([0, fmt.smallest, fmt.smallest_normal, 0.5, 1, 3, fmt.largest, np.inf, np.nan], fmt.dtype)
    yield [random.choice([*edges, *-edges], SIZE) for _ in range(3)]
    yield [sparse(random, fmt, 0, 0), sparse(random, fmt, 0, 0), sparse(random, fmt, -2 * p - 3, p + 3)]
    a, b = sparse(random, fmt, lowest, fmt.emax), sparse(random, fmt, lowest, fmt.emax)
    yield [a, b, -(a * b) * sparse(random, fmt, -1, 0)]
    a, b = sparse(random, fmt, lowest, fmt.emin), sparse(random, fmt, fmt.emax // 2, fmt.emax)
    a, b = random.permuted([a, b], axis=0)  # a subnormal factor does not split into halves as others do
    yield [a, b, -(a * b) * sparse(random, fmt, -1, 0)]
    half = lowest // 2
    yield [
        *(sparse(random, fmt, half - 4, half + 2 * p) for _ in range(2)),
        sparse(random, fmt, lowest, lowest + 4 * p),
    ]
    top = fmt.emax // 2
    yield [*(sparse(random, fmt, top - p, top + 1) for _ in range(2)), sparse(random, fmt, fmt.emax - 1, fmt.emax)]


def assert_is_the_instruction(kernel, op, fmt):
    graph = trace(op, lambda *xs: apply(op, *xs), [fmt] * OPERATIONS[op].arity)
    for seed in range(ROUNDS):
        with np.errstate(all="ignore"):
            triples = list(operands(fmt, seed))
        for triple in triples:
            xs = triple[: OPERATIONS[op].arity]
            assert_same_bits(kernel(*xs), compile_graph(graph)(*xs) if host().has_fma else interpret(graph, *xs)[0])


@pytest.mark.parametrize("op", ["fma", "div", "sqrt"])
@pytest.mark.parametrize(
    ("fmt", "ops"),
    [(FLOAT32, OpSet.MINIMAL), (FLOAT32, OpSet.MINIMAL.without("float64", "int64")), (FLOAT64, OpSet.MINIMAL)],
    ids=str,
)
def test_the_nine_operations_give_the_instructions_bits(op, fmt, ops):
    graph = legalize(trace(op, lambda *xs: apply(op, *xs), [fmt] * OPERATIONS[op].arity), ops)
    assert all(node.op in ops for node in graph.nodes)
    assert_is_the_instruction(compile_graph(graph), op, fmt)


@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_the_quick_fma(fmt):
    graph = subroutine("fma", fmt, OpSet.STANDARD, branches=True)
    assert any(node.rare for node in graph.nodes) and all(node.op != "fma" for node in graph.nodes)
    assert_is_the_instruction(compile_graph(graph), "fma", fmt)


@pytest.mark.skipif(host().arch != "x86_64", reason="only x86-64 has processors without FMA")
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_the_jit_without_fma(fmt):
    assert_is_the_instruction(compile_graph(nolibm.graph("fma", fmt), host().capped("sse2")), "fma", fmt)


def test_a_saved_graph_keeps_its_bits_in_any_op_set():
    saved = nolibm.Graph.from_json(nolibm.graph("asin", "float32").to_json())
    assert {"fma", "sqrt"} <= {node.op for node in saved.nodes}
    minimal = nolibm.Graph.from_json(nolibm.emit(saved, to="json", ops="minimal"))
    assert all(node.op in OpSet.MINIMAL for node in minimal.nodes)
    x = mixed("f4", 20_000)
    assert_same_bits(minimal(x), nolibm.asin(x))
